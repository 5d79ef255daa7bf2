//! Names a holder, applies its remedy and marks again, until the suspects are free.

use finding::{Holder, Remedy};
use heap::parallel::each_chunk;
use heap::{Bits, Cuts, ObjectId, Paths, Result, Tally, Turn, Via};
use java::{Role, is_jdk_class};
use rustc_hash::FxHashSet;

use super::remedy::{self, role};
use super::{LinkKind, Pick, Routes, bookkeeping, path};
use crate::scene::Scene;

const MOST_ROUNDS: usize = 6;

pub struct SuspectSet<'a> {
    pub members: &'a Bits,
    /// What all members weigh.
    pub total: u64,
    pub kind: Members<'a>,
}

#[derive(Clone, Copy)]
pub enum Members<'a> {
    /// The contents of a holder that is known from the routes to the whole heap. They weigh their bytes.
    Contents { routes: &'a Routes<'a>, pick: &'a Pick },
    /// Loaders or buffers. References out of the objects that are `inside` are part of the set, and hold nothing.
    Counted { inside: &'a Bits, weight: &'a (dyn Fn(ObjectId) -> u64 + Sync) },
}

pub struct Held {
    pub holders: Vec<Holder>,
    /// What is no longer strongly reachable once all remedies are applied.
    pub freed: Bits,
    /// Whether most of the set is among that.
    pub is_complete: bool,
}

/// A holder and its remedy.
struct Fix {
    holder: Holder,
    kind: LinkKind,
    cuts: Cuts,
    /// Ending the threads through which it holds, if it does.
    thread: Option<Box<Fix>>,
    owners: usize,
}

struct Search<'a> {
    scene: &'a Scene<'a>,
    set: &'a SuspectSet<'a>,
    total: u64,
    fixes: Vec<Fix>,
    /// Locals and the JDK's bookkeeping, where they hold what a holder does. They go away by themselves.
    passing: Cuts,
    /// Threads' fields that were cleared: a path that still takes such an edge takes a local.
    cleared: FxHashSet<(ObjectId, ObjectId)>,
}

pub fn find(scene: &Scene<'_>, set: &SuspectSet<'_>) -> Result<Held> {
    let mut search = Search {
        scene,
        set,
        total: set.total,
        fixes: Vec::new(),
        passing: Cuts::default(),
        cleared: FxHashSet::default(),
    };
    match set.kind {
        Members::Contents { routes, pick } => search.add(routes, scene.heap.paths(), pick)?,
        Members::Counted { .. } => search.add_next(scene.heap.paths())?,
    }
    let mut paths = search.mark(&search.fixes)?;
    for _ in 1..MOST_ROUNDS {
        if search.is_small(search.weigh(&paths)) {
            break;
        }
        search.add_next(&paths)?;
        paths = search.mark(&search.fixes)?;
    }
    let paths = search.simplify(paths)?;
    Ok(Held {
        is_complete: search.is_small(search.weigh(&paths)),
        freed: scene.heap.freed(&paths)?,
        holders: search.fixes.into_iter().map(|fix| fix.holder).collect(),
    })
}

/// Each holder has nodes of its own, which say nothing about who else holds the elements.
pub fn content_weight(role: Role, objects: Tally) -> u64 {
    if role == Role::Node { objects.objects } else { objects.bytes }
}

impl Search<'_> {
    fn weight(&self, member: ObjectId) -> u64 {
        match self.set.kind {
            Members::Counted { weight, .. } => weight(member),
            Members::Contents { .. } => {
                content_weight(role(self.scene, member), Tally { objects: 1, bytes: self.scene.heap.shallow(member) })
            }
        }
    }

    /// The weight of the members that `paths` reach.
    fn weigh(&self, paths: &Paths) -> u64 {
        let parts = each_chunk(self.scene.heap.count(), u64::default, |sum, range| {
            let reached = self.set.members.iter_shared_in(paths.reached(), range);
            *sum += reached.map(|member| self.weight(member)).sum::<u64>();
        });
        parts.into_iter().sum()
    }

    /// A small remainder is in use, not held by a further holder. Contents often share some data with the rest.
    fn is_small(&self, remainder: u64) -> bool {
        match self.set.kind {
            Members::Contents { .. } => remainder * 5 <= self.total * 2,
            Members::Counted { .. } => remainder * 4 <= self.total || (remainder == 1 && self.total > 1),
        }
    }

    fn mark<'f>(&self, fixes: impl IntoIterator<Item = &'f Fix>) -> Result<Paths> {
        let mut cuts = self.passing.clone();
        fixes.into_iter().for_each(|fix| cuts.add(&fix.cuts));
        self.scene.heap.paths_without(&cuts)
    }

    /// Adds the main holder of the members that `paths` still reach.
    fn add_next(&mut self, paths: &Paths) -> Result<()> {
        let (heap, links) = (self.scene.heap, &self.scene.links);
        let inside = match self.set.kind {
            Members::Contents { .. } => self.set.members,
            Members::Counted { inside, .. } => inside,
        };
        let turn = |parent: Option<ObjectId>, object: ObjectId| match parent {
            Some(parent) if inside.contains(parent) && heap.thread(parent).is_none() => Turn::Stay,
            Some(parent) if self.cleared.contains(&(parent, object)) => links.frame_turn(parent, object),
            _ => links.turn(parent, object),
        };
        let left = self.set.members.both(paths.reached())?;
        let routes = Routes::new(heap, links, paths, &left, |member| self.weight(member), turn)?;
        let Some(mut holder) = routes.main_holder() else { return Ok(()) };
        if !self.fixes.is_empty()
            && let Some(member) = self.member_below(&routes, &routes.pick(holder))
            && bookkeeping::holds(heap, paths, member)
        {
            self.passing.add(&bookkeeping::cuts(heap));
            return Ok(());
        }
        // One member alone does not show where the set would fan out, but a container on its path does.
        if routes.get(holder).members == 1 {
            let is_container = |id: &u32| {
                routes
                    .entered(&routes.pick(*id))
                    .is_ok_and(|all| all.iter().all(|held| role(self.scene, *held) == Role::Container))
            };
            holder = routes.upward(holder).take(4).find(is_container).unwrap_or(holder);
        }
        self.add(&routes, paths, &routes.pick(holder))
    }

    fn add(&mut self, routes: &Routes<'_>, paths: &Paths, pick: &Pick) -> Result<()> {
        let mut fix = self.fix(routes, paths, pick)?;
        let thread = pick.contexts.first().and_then(|id| routes.upward(*id).skip(1).last());
        if let Some(thread) = thread.filter(|id| routes.link(*id).kind == LinkKind::Thread) {
            fix.thread = Some(Box::new(self.fix(routes, paths, &routes.pick(thread))?));
        }
        let is_counted = matches!(self.set.kind, Members::Counted { .. });
        match fix.thread.take_if(|thread| fix.kind.is_frame() && is_counted && thread.owners > 1) {
            Some(threads) => self.fixes.push(*threads),
            None if fix.kind.is_frame() && !self.fixes.is_empty() => self.let_locals_pass(routes, paths, pick)?,
            None => match self.fixes.iter_mut().find(|known| known.holder.name == fix.holder.name) {
                Some(known) => known.cuts.add(&fix.cuts),
                None => self.fixes.push(fix),
            },
        }
        Ok(())
    }

    fn let_locals_pass(&mut self, routes: &Routes<'_>, paths: &Paths, pick: &Pick) -> Result<()> {
        let heap = self.scene.heap;
        let entered: FxHashSet<ObjectId> = routes.entered(pick)?.into_iter().collect();
        for thread in heap.threads().iter().filter(|thread| paths.reached().contains(thread.object)) {
            for local in heap.references(thread.object).filter(|way| matches!(way.via, Via::Local { .. })) {
                if entered.contains(&local.target) || self.set.members.contains(local.target) {
                    self.passing.clear(thread.object, local);
                }
            }
        }
        Ok(())
    }

    fn fix(&mut self, routes: &Routes<'_>, paths: &Paths, pick: &Pick) -> Result<Fix> {
        let (scene, heap, link) = (self.scene, self.scene.heap, routes.links.get(pick.key));
        let entered = routes.entered(pick)?;
        let weight: u64 = pick.contexts.iter().map(|id| routes.get(*id).weight).sum();
        let retained =
            |held: &ObjectId| if heap.dominator(*held) == paths.parent(*held) { heap.retained(*held) } else { 0 };
        let is_sealed = matches!(self.set.kind, Members::Contents { .. })
            && entered.iter().map(retained).sum::<u64>() >= weight / 100 * 99;
        let (remedy, cuts) = remedy::apply(scene, paths, link.kind, &entered, is_sealed);
        if remedy == Remedy::ClearField {
            self.cleared.extend(
                entered.iter().filter_map(|held| Some((heap.thread(paths.parent(*held).object()?)?.object, *held))),
            );
        }

        let mut holder =
            Holder { name: link.name.clone(), path: Vec::new(), remedy: Some(remedy), description: String::new() };
        if let Some([held, end]) = self.example(routes, paths, pick, &entered) {
            let mut java = scene.java()?;
            holder.path = path::steps(&mut java, paths, end, held);
            holder.description = path::phrase(scene, &mut java, paths, link.kind, &entered, [held, end]);
        }
        Ok(Fix { holder, kind: link.kind, cuts, thread: None, owners: entered.len() })
    }

    /// An object that the link leads to, and a suspect below it.
    fn example(&self, routes: &Routes<'_>, paths: &Paths, pick: &Pick, entered: &[ObjectId]) -> Option<[ObjectId; 2]> {
        if let Members::Contents { .. } = self.set.kind {
            let held = *entered.iter().max_by_key(|held| self.scene.heap.retained(**held))?;
            return Some([held, path::typical_element(self.scene, paths, held)]);
        }
        let end = self.member_below(routes, pick)?;
        Some([paths.upward(end).find(|above| entered.binary_search(above).is_ok())?, end])
    }

    fn member_below(&self, routes: &Routes<'_>, pick: &Pick) -> Option<ObjectId> {
        let is_below = routes.below(pick, &[]);
        self.set
            .members
            .iter()
            .find(|member| routes.contexts.context_of(*member).is_some_and(|id| is_below[id as usize]))
    }

    /// Drops the holders that prove needless, and names the thread where it holds the set in several ways.
    fn simplify(&mut self, mut paths: Paths) -> Result<Paths> {
        let remainder = self.weigh(&paths);
        let tolerated = remainder + self.total.saturating_sub(remainder) / 10;
        // The last one was added because the others did not suffice, so it is tried last.
        let mut at = 0;
        while at < self.fixes.len() && self.fixes.len() > 1 {
            let without = self.mark(self.fixes[..at].iter().chain(&self.fixes[at + 1..]))?;
            if self.weigh(&without) <= tolerated {
                self.fixes.remove(at);
                paths = without;
            } else {
                at += 1;
            }
        }
        if let Some(thread) = self.common_thread() {
            let ended = self.mark([thread])?;
            if self.weigh(&ended) <= tolerated {
                self.fixes = self.fixes.pop().and_then(|fix| fix.thread).map(|thread| *thread).into_iter().collect();
                return Ok(ended);
            }
        }
        Ok(paths)
    }

    /// Two fields of the program's own, on one long-lived thread, say more than that thread's name does.
    fn common_thread(&self) -> Option<&Fix> {
        let thread = self.fixes.last().filter(|_| self.fixes.len() > 1)?.thread.as_deref()?;
        let is_shared =
            self.fixes.iter().all(|fix| fix.thread.as_deref().unwrap_or(fix).holder.name == thread.holder.name);
        let are_own_fields =
            self.fixes.iter().all(|fix| fix.kind != LinkKind::Thread && !is_jdk_class(&fix.holder.name));
        (is_shared && (thread.owners > 1 || !are_own_fields)).then_some(thread)
    }
}
