use rayon::prelude::*;

use crate::graph::Graph;
use crate::parallel::CHUNK;
use crate::{Bits, ObjectId, Result};

/// A folded tree is at most this high, and each of its objects has at most this many edges.
pub(super) const HIGHEST_FOLD: usize = 5;
const WIDEST_FOLD: usize = 64;

/// Each core counts into bitmaps of its own; this bounds their memory.
const MOST_COUNTERS: usize = 8;

/// Which objects have a referrer, and which have several.
pub(crate) struct Referrers {
    pub some: Bits,
    several: Bits,
}

impl Referrers {
    pub fn count(graph: &Graph) -> Result<Self> {
        let count = graph.count();
        let part_size = graph.edges.len().div_ceil(rayon::current_num_threads().min(MOST_COUNTERS)).max(CHUNK);
        let count_part = |edges: &[ObjectId]| {
            let mut part = Self { some: Bits::new(count)?, several: Bits::new(count)? };
            let (some, several) = (&mut *part.some.words, &mut *part.several.words);
            for target in edges {
                let (at, bit) = (target.index() / 64, 1 << (target.index() % 64));
                several[at] |= some[at] & bit;
                some[at] |= bit;
            }
            Ok(part)
        };
        let parts = graph.edges.par_chunks(part_size).map(count_part).collect::<Result<Vec<Self>>>()?;
        let merge = |at: usize| {
            parts.iter().fold((0, 0), |(some, several), part| {
                (some | part.some.words[at], several | part.several.words[at] | (some & part.some.words[at]))
            })
        };
        Ok(Self {
            some: Bits::from_words(count, |at| merge(at).0)?,
            several: Bits::from_words(count, |at| merge(at).1)?,
        })
    }

    /// The objects that have one referrer, and refer only to roots and to others like them.
    pub(super) fn foldable(mut self, graph: &Graph, roots: &Bits) -> Result<Bits> {
        let class_objects = graph.shapes.iter().filter_map(|shape| shape.class_edge);
        for object in class_objects.chain(graph.referents.iter().map(|pair| pair.target)) {
            self.several.insert(object);
        }
        let single =
            Bits::from_words(graph.count(), |at| self.some.words[at] & !self.several.words[at] & !roots.words[at])?;
        let mut candidates = single.filter(|object| {
            let shape = graph.shape(object);
            shape.class_edge.is_none() && shape.referent.is_none()
        })?;
        // What has an edge to an object that can never be folded is dropped, so later rounds are short.
        let possible = candidates.either(roots)?;
        candidates = candidates.filter(|object| {
            let edges = graph.edges(object);
            edges.len() <= WIDEST_FOLD && edges.iter().all(|target| possible.contains(*target))
        })?;
        let mut settled = roots.try_clone()?;
        for _ in 0..HIGHEST_FOLD {
            let level =
                candidates.filter(|object| graph.edges(object).iter().all(|target| settled.contains(*target)))?;
            (settled, candidates) = (settled.either(&level)?, candidates.without(&level)?);
        }
        settled.without(roots)
    }
}
