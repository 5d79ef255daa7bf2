//! Cleaning actions that are due. What they hold goes away by itself, unless their `Cleaner` does not keep up.

use std::collections::BTreeMap;

use finding::{Area, Bytes, Holder, Remedy, counted};
use heap::{Bits, Cuts, Family, Heap, ObjectId, Result, Strength, Thread};

use super::{Case, Inquiry, Lead};
use crate::holders::{Held, frees, steps};
use crate::scene::Scene;

const CLEANABLE: &str = "jdk.internal.ref.PhantomCleanable";

/// A collection queues all that it finds at once, so a short queue is no backlog.
const LEAST_QUEUED: i64 = 500;
const LEAST_BYTES: u64 = 1 << 20;

/// The due actions of each `Cleaner` that has enough of them to matter.
pub struct Cleaners<'a> {
    backlogs: Vec<Backlog<'a>>,
}

struct Backlog<'a> {
    thread: &'a Thread,
    queued: i64,
    cleanables: Vec<ObjectId>,
    /// What only their actions hold.
    held: Bits,
}

impl<'a> Cleaners<'a> {
    pub fn gather(scene: &Scene<'a>) -> Result<Self> {
        let (heap, mut java) = (scene.heap, scene.java()?);
        let mut backlogs = Vec::new();
        for (list, cleanables) in due_by_list(heap) {
            let Some((thread, cleaner)) = owner_of(heap, list) else { continue };
            let queue = heap.follow(cleaner, "queue");
            let queued = queue.and_then(|queue| java.reader.integer(queue, "queueLength")).unwrap_or(0);
            let actions = || cleanables.iter().filter_map(|it| Some((*it, heap.follow(*it, "action")?)));
            let bytes: u64 = actions().map(|(_, action)| heap.retained(action)).sum();
            if queued < LEAST_QUEUED && cleanables.len() < LEAST_QUEUED as usize && bytes < LEAST_BYTES {
                continue;
            }
            let mut cuts = Cuts::default();
            for (cleanable, action) in actions() {
                heap.references(cleanable)
                    .filter(|way| way.target == action)
                    .for_each(|way| cuts.clear(cleanable, way));
            }
            backlogs.push(Backlog { thread, queued, held: heap.freed(&heap.paths_without(&cuts)?)?, cleanables });
        }
        Ok(Self { backlogs })
    }

    /// The strongly held objects without those that wait here, if any do.
    pub fn held_otherwise(&self, heap: &Heap) -> Result<Option<Bits>> {
        let mut rest: Option<Bits> = None;
        for backlog in &self.backlogs {
            let waiting = backlog.held.either(&Bits::of(heap.count(), backlog.cleanables.iter().copied())?)?;
            rest = Some(rest.as_ref().unwrap_or(heap.paths().reached()).without(&waiting)?);
        }
        Ok(rest)
    }

    pub(super) fn inquire(&self, case: Case<'_>) -> Result<Inquiry> {
        let mut inquiry = Inquiry::default();
        for backlog in &self.backlogs {
            let bytes = frees(case.scene, &backlog.held)?.bytes;
            let is_in_action = backlog.thread.frames.iter().any(|frame| frame.method == "performCleanup");
            if backlog.queued >= LEAST_QUEUED || (is_in_action && backlog.queued > 0 && bytes >= LEAST_BYTES) {
                inquiry.leads.push(backlog.lead(case, bytes)?);
            } else if case.share_of_heap(bytes) >= 0.1 {
                inquiry.cleared.push(format!("{} goes once the cleaning actions that are due have run.", Bytes(bytes)));
            }
        }
        Ok(inquiry)
    }
}

impl Backlog<'_> {
    fn lead(&self, case: Case<'_>, bytes: u64) -> Result<Lead> {
        let (heap, thread, mut java) = (case.scene.heap, self.thread.object, case.scene.java()?);
        let holder = Holder {
            name: format!("thread {}", java.thread_name(thread)),
            path: steps(&mut java, heap.paths(), thread, thread),
            remedy: Some(Remedy::RunFinalizers),
            description: "it runs the cleaning actions one by one, and is blocked or too slow".to_owned(),
        };
        let held = Held { holders: vec![holder], freed: self.held.try_clone()?, is_complete: true };
        let title = format!("{} that wait for their Cleaner", counted(self.cleanables.len() as u64, "cleaning action"));
        case.lead("cleaner-backlog", title, Area::Heap, 2.0 * case.share_of_heap(bytes)).held(case.scene, held)
    }
}

/// The cleanables whose object is dead, by the list that they are registered in.
///
/// The queue alone would miss those that the dump's own collection found, since no thread has run since.
fn due_by_list(heap: &Heap) -> BTreeMap<ObjectId, Vec<ObjectId>> {
    let classes = heap.classes();
    let cleanables = heap.instances(|id, class| {
        class.family == Family::Reference(Strength::Phantom)
            && classes.fields(id).any(|(field, _)| classes[field.class].name == CLEANABLE)
    });
    let is_dead = |it| heap.follow(it, "referent").is_none_or(|object| heap.strength(object) <= Strength::Phantom);
    // One that has run has lost its node, or links to itself.
    let is_registered = |it| heap.follow(it, "node").or_else(|| heap.follow(it, "prev")).is_some_and(|link| link != it);
    let mut by_list: BTreeMap<ObjectId, Vec<ObjectId>> = BTreeMap::new();
    for cleanable in cleanables.into_iter().filter(|it| is_dead(*it) && is_registered(*it)) {
        if let Some(list) = heap.follow(cleanable, "list").filter(|list| *list != cleanable) {
            by_list.entry(list).or_default().push(cleanable);
        }
    }
    by_list
}

/// The thread that serves a list, and its `CleanerImpl`.
fn owner_of(heap: &Heap, list: ObjectId) -> Option<(&Thread, ObjectId)> {
    let has_list =
        |it: &ObjectId| heap.class(*it).name == "jdk.internal.ref.CleanerImpl" && heap.targets(*it).contains(&list);
    heap.threads().iter().find_map(|thread| Some((thread, thread.locals.iter().map(|(_, it)| *it).find(has_list)?)))
}
