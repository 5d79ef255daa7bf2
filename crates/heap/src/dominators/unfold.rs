//! From search numbers back to objects, folded ones included.

use std::sync::atomic::{AtomicU8, AtomicU32, AtomicU64, Ordering::Relaxed};
use std::sync::{Mutex, PoisonError};

use rayon::prelude::*;

use super::search::{Edge, Search, VIRTUAL_ROOT};
use super::{Dominators, LARGE, semi_nca};
use crate::graph::Graph;
use crate::parallel::{CHUNK, each_chunk};
use crate::store::{Column, Pile, prefetch};
use crate::{Bits, ObjectId, Parent, Result, Strength};

/// The dominator tree of the numbered objects.
pub(crate) struct Tree {
    folded: Bits,
    visited: Bits,
    strength_starts: Vec<u32>,
    /// By object.
    numbers: Column<u32>,
    /// By number.
    objects: Pile<ObjectId>,
    parents: Pile<u32>,
}

impl Search {
    pub fn into_tree(self, object_count: usize) -> Result<Tree> {
        let Self { folded, visited, objects, mut parents, refers_to_parent, further_edges, strength_starts, .. } = self;
        let mut numbers = Column::<u32>::streamed(object_count)?;
        let shared = numbers.shared();
        objects
            .par_iter()
            .with_min_len(CHUNK)
            .enumerate()
            .filter(|(_, object)| **object != VIRTUAL_ROOT)
            .for_each(|(number, object)| shared[object.index()].store(number as u32, Relaxed));
        let edges = by_target(further_edges.into_column(), &numbers, &strength_starts);
        semi_nca::dominate(&mut parents, &refers_to_parent, edges)?;
        Ok(Tree { folded, visited, strength_starts, numbers, objects, parents })
    }
}

impl Tree {
    pub fn unfold(self, graph: &Graph) -> Result<Dominators> {
        let Self { folded, visited, strength_starts, numbers, objects, parents } = self;
        // By number: at first the dominator, then the size, then the retained size.
        let mut sizes = Column::<u64>::zeroed(objects.len())?;
        sizes.par_iter_mut().zip(&*parents).with_min_len(CHUNK).for_each(|(slot, parent)| {
            let dominator = objects[*parent as usize];
            *slot = if dominator == VIRTUAL_ROOT { Parent::Root } else { Parent::Object(dominator) }.pack().into();
        });
        drop(objects);

        // Each number is needed until the retained size takes its place.
        let mut result = Dominators {
            parents: Column::streamed(graph.count())?,
            retained: numbers,
            large: Column::default(),
            strengths: Column::streamed(graph.count())?,
        };
        let writer = Writer {
            graph,
            folded: &folded,
            parents: result.parents.shared(),
            retained: result.retained.shared(),
            strengths: result.strengths.shared(),
            large: Mutex::default(),
        };
        let shared_sizes = sizes.shared();
        for_each_in(&visited, &writer, shared_sizes, |object, number| {
            let slot = &shared_sizes[number as usize];
            let strength = Strength::ALL[strength_starts[1..].iter().take_while(|start| **start <= number).count()];
            slot.store(writer.place_numbered(object, Parent::unpack(slot.load(Relaxed) as u32), strength), Relaxed);
        });
        strength_starts.iter().for_each(|root| sizes[*root as usize] = 0);
        for number in (1..sizes.len()).rev() {
            sizes[parents[number] as usize] += sizes[number];
        }
        drop(parents);
        let shared_sizes = sizes.shared();
        for_each_in(&visited, &writer, shared_sizes, |object, number| {
            writer.retain(object, shared_sizes[number as usize].load(Relaxed));
        });

        let mut large = writer.large.into_inner().unwrap_or_else(PoisonError::into_inner);
        large.sort_unstable();
        result.large = Column::copy_of(&large)?;
        Ok(result)
    }
}

/// Visits the numbered objects in their own order, and fetches their entries of `by_number` ahead.
fn for_each_in(set: &Bits, writer: &Writer<'_>, by_number: &[AtomicU64], work: impl Fn(ObjectId, u32) + Sync) {
    const AHEAD: usize = 64;
    const OBJECTS_BETWEEN_RESTS: usize = 128 * CHUNK;
    let number_at = |index: usize| writer.retained.get(index).map_or(0, |number| number.load(Relaxed));
    each_chunk(
        writer.graph.count(),
        || (),
        |(), range| {
            // The graph is read once from end to end, so its pages need not stay.
            if range.start % OBJECTS_BETWEEN_RESTS == 0 {
                crate::memory::rest();
            }
            set.each_in(range, |object| {
                prefetch(by_number, number_at(object.index() + AHEAD) as usize);
                work(object, number_at(object.index()));
            });
        },
    );
}

/// Numbers the targets and sorts by them. An edge into a stronger object gets target 0, which is never looked at.
fn by_target(mut edges: Column<Edge>, numbers: &[u32], strength_starts: &[u32]) -> Column<Edge> {
    edges.par_chunks_mut(CHUNK).for_each(|edges| {
        for edge in edges {
            let target = numbers[edge.target as usize];
            let crosses = edge.source >= strength_starts[1]
                && strength_starts.iter().any(|start| target < *start && *start <= edge.source);
            edge.target = if crosses { 0 } else { target };
        }
    });
    edges.par_sort_unstable_by_key(|edge| edge.target);
    edges
}

struct Writer<'a> {
    graph: &'a Graph,
    folded: &'a Bits,
    parents: &'a [AtomicU32],
    retained: &'a [AtomicU32],
    strengths: &'a [AtomicU8],
    large: Mutex<Vec<[u64; 2]>>,
}

impl Writer<'_> {
    /// Places the object and what is folded into it, and gives their size.
    /// It recurses no deeper than [`HIGHEST_FOLD`](super::fold::HIGHEST_FOLD), whatever the heap.
    fn place(&self, object: ObjectId, parent: Parent, strength: Strength) -> u64 {
        self.place_with(object, parent, strength, |child| self.place(child, Parent::Object(object), strength))
    }

    /// Most folded trees are one object, which then needs no call.
    #[inline(always)]
    fn place_numbered(&self, object: ObjectId, parent: Parent, strength: Strength) -> u64 {
        self.place_with(
            object,
            parent,
            strength,
            #[inline(always)]
            |child| {
                self.place_with(child, Parent::Object(object), strength, |below| {
                    self.place(below, Parent::Object(child), strength)
                })
            },
        )
    }

    #[inline(always)]
    fn place_with(&self, object: ObjectId, parent: Parent, strength: Strength, place: impl Fn(ObjectId) -> u64) -> u64 {
        self.parents[object.index()].store(parent.pack(), Relaxed);
        self.strengths[object.index()].store(strength as u8, Relaxed);
        let mut size = self.graph.size(object);
        for &child in self.graph.edges(object).iter().filter(|child| self.folded.contains(**child)) {
            let retained = place(child);
            self.retain(child, retained);
            size += retained;
        }
        size
    }

    #[inline(always)]
    fn retain(&self, object: ObjectId, bytes: u64) {
        let words = u32::try_from(bytes / 8).unwrap_or(LARGE);
        self.retained[object.index()].store(words, Relaxed);
        if words == LARGE {
            self.retain_large(object, bytes);
        }
    }

    #[cold]
    fn retain_large(&self, object: ObjectId, bytes: u64) {
        self.large.lock().unwrap_or_else(PoisonError::into_inner).push([object.0.into(), bytes]);
    }
}
