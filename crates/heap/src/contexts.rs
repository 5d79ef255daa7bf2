//! Merges the branches of a tree of objects by a key, such as the class or the field that leads to each object.
//!
//! An object's context is the list of distinct keys from the root down to it. A key that is already in the list
//! is not added again, so sums over a key count nested objects once.

use std::sync::atomic::{AtomicU32, Ordering::Relaxed};
use std::sync::{Mutex, PoisonError};

use rustc_hash::FxHashMap;

use crate::parallel::each_chunk;
use crate::store::{Column, prefetch};
use crate::{Bits, ObjectId, Result};

const AHEAD: usize = 32;
const NEAR: usize = 1 << 14;
const SAMPLE_STEP: usize = 509;
const RECENT_BITS: u32 = 10;

/// Marks an object whose context is longer than its parent's.
const OPENS: u32 = 1 << 31;

/// What the edge into an object does to the context.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Turn {
    Stay,
    Enter(u32),
    /// Back to the empty context.
    Restart,
    RestartWith(u32),
}

/// A place in [`Contexts::all`]. Numbers vary from run to run, but a parent's is below its children's.
pub type ContextId = u32;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Context {
    pub parent: ContextId,
    pub key: u32,
    /// How many edges with this key were taken here, nested ones included.
    pub entries: u64,
    /// The members in this context and below it, and their weight.
    pub members: u64,
    pub weight: u64,
}

pub struct Contexts {
    /// The first is the empty context, whose key means nothing.
    pub all: Vec<Context>,
    /// By object: one more than its context, or zero if it is neither a member nor above one.
    of_object: Column<u32>,
}

#[derive(Default)]
struct Table {
    /// The parent and the key of each context.
    nodes: Vec<(ContextId, u32)>,
    steps: FxHashMap<(ContextId, u32), Step>,
}

#[derive(Clone, Copy)]
struct Step {
    leads_to: ContextId,
    /// The context that has the key: `leads_to`, or one above it.
    counts_for: ContextId,
}

struct Worker {
    /// In front of `steps`, which is in front of the shared table.
    recent: Box<[((ContextId, u32), Step); 1 << RECENT_BITS]>,
    steps: FxHashMap<(ContextId, u32), Step>,
    /// Entries, members and weight, by context. It reaches as far as any step in `recent` leads.
    sums: Vec<[u64; 3]>,
    pending: Vec<ObjectId>,
}

impl Contexts {
    /// `parent` gives the tree; `turn` gets an object's parent, if it has one, and the object.
    pub fn of(
        objects: usize,
        members: &Bits,
        weight: impl Fn(ObjectId) -> u64 + Sync,
        parent: impl Fn(ObjectId) -> Option<ObjectId> + Sync,
        turn: impl Fn(Option<ObjectId>, ObjectId) -> Turn + Sync,
    ) -> Result<Self> {
        let mut of_object = Column::<u32>::zeroed(objects)?;
        let known = of_object.shared();
        let table = Mutex::new(Table { nodes: vec![(0, 0)], ..Table::default() });
        let tree = Tree { members, known, table: &table, parent, turn };
        let workers = each_chunk(objects, Worker::new, |worker, range| {
            // Fetching ahead only costs time where parents lie near their children.
            let is_far = |at: usize| {
                (tree.parent)(ObjectId::from_index(at)).is_some_and(|above| above.index().abs_diff(at) > NEAR)
            };
            let is_scattered = range.clone().step_by(SAMPLE_STEP).any(is_far);
            members.each_in(
                range,
                #[inline(always)]
                |member| {
                    if is_scattered
                        && let Some(above) =
                            (tree.parent)(ObjectId::from_index((member.index() + AHEAD).min(objects - 1)))
                    {
                        prefetch(known, above.index());
                    }
                    let above = (tree.parent)(member);
                    let cell_above = match above.map_or(1, |above| known[above.index()].load(Relaxed)) {
                        0 => worker.resolve(&tree, above),
                        cell => cell,
                    };
                    let (cell, counts_for) = worker.descend(&table, cell_above, (tree.turn)(above, member));
                    known[member.index()].store(cell, Relaxed);
                    if let Some(context) = counts_for {
                        worker.sums[context as usize][0] += 1;
                    }
                    let sums = worker.sums_of((cell & !OPENS) - 1);
                    sums[1] += 1;
                    sums[2] += weight(member);
                },
            );
        });

        let nodes = table.into_inner().unwrap_or_else(PoisonError::into_inner).nodes;
        let mut all: Vec<Context> =
            nodes.into_iter().map(|(parent, key)| Context { parent, key, ..Context::default() }).collect();
        for worker in workers {
            for (context, [entries, members, weight]) in all.iter_mut().zip(worker.sums) {
                context.entries += entries;
                context.members += members;
                context.weight += weight;
            }
        }
        for id in (1..all.len()).rev() {
            let Context { parent, members, weight, .. } = all[id];
            all[parent as usize].members += members;
            all[parent as usize].weight += weight;
        }
        Ok(Self { all, of_object })
    }

    #[inline]
    pub fn context_of(&self, object: ObjectId) -> Option<ContextId> {
        (self.of_object[object.index()] & !OPENS).checked_sub(1)
    }

    /// The objects whose context is one of the `chosen`.
    pub fn objects_in(&self, chosen: &[bool]) -> Result<Bits> {
        let by_cell = [&[false], chosen].concat();
        Bits::where_value(&self.of_object, |cell| by_cell[(cell & !OPENS) as usize])
    }

    /// The objects with whose edge one of the `chosen` contexts starts.
    pub fn objects_opening(&self, chosen: &[bool]) -> Result<Bits> {
        let by_cell = [&[false], chosen].concat();
        Bits::where_value(&self.of_object, |cell| (cell & OPENS != 0) & by_cell[(cell & !OPENS) as usize])
    }
}

/// What all workers share.
struct Tree<'a, P, T> {
    members: &'a Bits,
    known: &'a [AtomicU32],
    table: &'a Mutex<Table>,
    parent: P,
    turn: T,
}

impl Worker {
    fn new() -> Self {
        let none = ((ContextId::MAX, 0), Step { leads_to: 0, counts_for: 0 });
        Self { recent: Box::new([none; _]), steps: FxHashMap::default(), sums: Vec::new(), pending: Vec::new() }
    }

    #[cold]
    fn recall(&mut self, table: &Mutex<Table>, slot: usize, context: ContextId, key: u32) {
        let step = self.steps.entry((context, key)).or_insert_with(|| Table::step(table, context, key));
        self.recent[slot] = ((context, key), *step);
        self.sums_of(self.recent[slot].1.leads_to);
    }

    /// Walks up from `start` to an object whose context is known, then down again. Gives the cell of `start`.
    #[inline(never)]
    fn resolve<P, T>(&mut self, tree: &Tree<'_, P, T>, start: Option<ObjectId>) -> u32
    where
        P: Fn(ObjectId) -> Option<ObjectId>,
        T: Fn(Option<ObjectId>, ObjectId) -> Turn,
    {
        let mut above = start;
        let mut cell = loop {
            let cell = above.map_or(1, |above| tree.known[above.index()].load(Relaxed));
            let Some(unknown) = above.filter(|_| cell == 0) else { break cell };
            self.pending.push(unknown);
            above = (tree.parent)(unknown);
        };
        while let Some(object) = self.pending.pop() {
            let (known, counts_for);
            (cell, counts_for) = self.descend(tree.table, cell, (tree.turn)(above, object));
            (known, above) = (&tree.known[object.index()], Some(object));
            // A member is counted at its own visit. Of two threads on the same way down, one counts the others.
            match counts_for.filter(|_| !tree.members.contains(object)) {
                Some(context) => self.sums[context as usize][0] += u64::from(known.swap(cell, Relaxed) == 0),
                None => known.store(cell, Relaxed),
            }
        }
        cell
    }

    /// The cell below that one, and the context for which the edge is an entry.
    #[inline(always)]
    fn descend(&mut self, table: &Mutex<Table>, cell_above: u32, turn: Turn) -> (u32, Option<ContextId>) {
        let (context, key) = match turn {
            Turn::Stay => return (cell_above & !OPENS, None),
            Turn::Restart => return (1, None),
            Turn::Enter(key) => ((cell_above & !OPENS) - 1, key),
            Turn::RestartWith(key) => (0, key),
        };
        let slot = (context.wrapping_mul(0x9E37_79B1) ^ key).wrapping_mul(0x85EB_CA6B) as usize >> (32 - RECENT_BITS);
        if self.recent[slot].0 != (context, key) {
            self.recall(table, slot, context, key);
        }
        let Step { leads_to, counts_for } = self.recent[slot].1;
        ((leads_to + 1) | if leads_to == context { 0 } else { OPENS }, Some(counts_for))
    }

    #[inline(always)]
    fn sums_of(&mut self, context: ContextId) -> &mut [u64; 3] {
        if context as usize >= self.sums.len() {
            self.sums.resize(context as usize + 1, [0; 3]);
        }
        &mut self.sums[context as usize]
    }
}

impl Table {
    #[cold]
    fn step(table: &Mutex<Self>, from: ContextId, key: u32) -> Step {
        let Self { nodes, steps } = &mut *table.lock().unwrap_or_else(PoisonError::into_inner);
        *steps.entry((from, key)).or_insert_with(|| {
            let mut above = from;
            while above != 0 && nodes[above as usize].1 != key {
                above = nodes[above as usize].0;
            }
            if above != 0 {
                return Step { leads_to: from, counts_for: above };
            }
            nodes.push((from, key));
            let new = nodes.len() as ContextId - 1;
            Step { leads_to: new, counts_for: new }
        })
    }
}
