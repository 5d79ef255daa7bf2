//! Cleaning actions that are due, and wait for a `Cleaner` that does not keep up.

use std::collections::BTreeMap;

use finding::{Area, Holder, Remedy, counted};
use heap::{Bits, Cuts, Family, Heap, ObjectId, Result, Strength, Thread};

use super::spent::is_loose;
use super::{Case, Inquiry, Lead};
use crate::holders::{Held, steps};
use crate::scene::Scene;

const CLEANABLE: &str = "jdk.internal.ref.PhantomCleanable";

/// A collection queues all that it finds at once, so a short queue is no backlog.
const LEAST_QUEUED: i64 = 500;
const LEAST_BYTES: u64 = 1 << 20;

pub struct Backlog<'a> {
    thread: &'a Thread,
    cleanables: Vec<ObjectId>,
    /// What only their actions hold.
    held: Bits,
}

pub fn backlogs<'a>(scene: &Scene<'a>) -> Result<Vec<Backlog<'a>>> {
    let (heap, mut java) = (scene.heap, scene.java()?);
    let mut backlogs = Vec::new();
    for (list, cleanables) in due_by_list(heap) {
        let Some((thread, cleaner)) = owner_of(heap, list) else { continue };
        let queued = heap.follow(cleaner, "queue").and_then(|queue| java.reader.integer(queue, "queueLength"));
        let actions = || cleanables.iter().filter_map(|it| Some((*it, heap.follow(*it, "action")?)));
        let is_held_up = queued > Some(0)
            && thread.frames.iter().any(|frame| frame.method == "performCleanup")
            && actions().map(|(_, action)| heap.retained(action)).sum::<u64>() >= LEAST_BYTES;
        if queued < Some(LEAST_QUEUED) && !is_held_up {
            continue;
        }
        let mut cuts = Cuts::default();
        for (cleanable, action) in actions() {
            heap.references(cleanable).filter(|way| way.target == action).for_each(|way| cuts.clear(cleanable, way));
        }
        backlogs.push(Backlog { thread, held: heap.freed(&heap.paths_without(&cuts)?)?, cleanables });
    }
    Ok(backlogs)
}

pub(super) fn inquire(case: Case<'_>, backlogs: &[Backlog<'_>]) -> Result<Inquiry> {
    let leads = backlogs.iter().map(|backlog| backlog.lead(case)).collect::<Result<_>>()?;
    Ok(Inquiry { leads, cleared: Vec::new() })
}

impl Backlog<'_> {
    pub fn objects(&self, heap: &Heap) -> Result<Bits> {
        self.held.either(&Bits::of(heap.count(), self.cleanables.iter().copied())?)
    }

    fn lead(&self, case: Case<'_>) -> Result<Lead> {
        let (heap, thread, mut java) = (case.scene.heap, self.thread.object, case.scene.java()?);
        let holder = Holder {
            name: format!("thread {}", java.thread_name(thread)),
            path: steps(&mut java, heap.paths(), thread, thread),
            remedy: Some(Remedy::RunFinalizers),
            description: "it runs the cleaning actions one by one, and is blocked or too slow".to_owned(),
        };
        let held = Held { holders: vec![holder], freed: self.held.try_clone()?, is_complete: true };
        let title = format!("{} that wait for their Cleaner", counted(self.cleanables.len() as u64, "cleaning action"));
        let mut lead = case.lead("cleaner-backlog", title, Area::Heap, 0.0).held(case.scene, held)?;
        lead.score = 2.0 * case.share_of_heap(lead.finding.frees.map_or(0, |frees| frees.bytes));
        Ok(lead)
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
    // One that has run has lost its node, or links to itself.
    let is_registered = |it| heap.follow(it, "node").or_else(|| heap.follow(it, "prev")).is_some_and(|link| link != it);
    let mut by_list: BTreeMap<ObjectId, Vec<ObjectId>> = BTreeMap::new();
    for cleanable in cleanables.into_iter().filter(|it| is_loose(heap, *it) && is_registered(*it)) {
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
