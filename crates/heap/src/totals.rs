use serde::{Deserialize, Serialize};

use crate::dominators::Dominators;
use crate::graph::Graph;
use crate::parallel::each_chunk;
use crate::{ClassId, Classes, Contexts, ObjectId, Result, Strength, Turn};

/// Contexts smaller than this share of the heap are left out of [`Totals::outline`].
const OUTLINE_PARTS: u64 = 400;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Tally {
    pub objects: u64,
    pub bytes: u64,
}

impl Tally {
    #[inline]
    pub fn add(&mut self, other: Self) {
        self.objects += other.objects;
        self.bytes += other.bytes;
    }
}

impl std::iter::Sum for Tally {
    fn sum<I: Iterator<Item = Self>>(tallies: I) -> Self {
        tallies.fold(Self::default(), |sum, next| Self {
            objects: sum.objects + next.objects,
            bytes: sum.bytes + next.bytes,
        })
    }
}

/// A class's instances. Class objects count under `java.lang.Class`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct ClassTotals {
    by_strength: [Tally; Strength::ALL.len()],
    /// What its instances dominate, with nested ones counted once.
    pub retained: u64,
}

impl ClassTotals {
    pub fn with(&self, strength: Strength) -> Tally {
        self.by_strength[strength as usize]
    }

    pub fn reachable(&self) -> Tally {
        self.by_strength[Strength::Unreachable as usize + 1..].iter().copied().sum()
    }
}

#[derive(Default, Serialize, Deserialize)]
pub struct Totals {
    by_class: Vec<ClassTotals>,
    /// The top of the dominator tree, merged by class: the way down to each node, its instances and what they
    /// retain. Sorted, so that a node follows its parent.
    pub outline: Vec<(Vec<ClassId>, Tally)>,
}

impl Totals {
    pub(crate) fn count(graph: &Graph, classes: &Classes, dominators: &Dominators) -> Result<Self> {
        let none = || vec![ClassTotals::default(); classes.count()];
        let parts = each_chunk(graph.count(), none, |totals, range| {
            for object in range.map(ObjectId::from_index) {
                let class = &mut totals[graph.shape(object).class.index()];
                class.by_strength[dominators.strength(object) as usize]
                    .add(Tally { objects: 1, bytes: graph.size(object) });
            }
        });
        let mut by_class = none();
        for part in parts {
            for (sum, class) in by_class.iter_mut().zip(part) {
                sum.by_strength.iter_mut().zip(class.by_strength).for_each(|(sum, tally)| sum.add(tally));
            }
        }

        let contexts = merge_dominators(graph, dominators, |object| graph.shape(object).class.0)?.all;
        let mut outline = Vec::new();
        for (id, context) in contexts.iter().enumerate().skip(1) {
            by_class[context.key as usize].retained += context.weight;
            if context.weight > contexts[0].weight / OUTLINE_PARTS {
                let upward = std::iter::successors(Some(id), |id| Some(contexts[*id].parent as usize));
                let mut way: Vec<ClassId> =
                    upward.take_while(|id| *id != 0).map(|id| ClassId(contexts[id].key)).take(65).collect();
                way.reverse();
                outline.extend(
                    (way.len() <= 64).then_some((way, Tally { objects: context.entries, bytes: context.weight })),
                );
            }
        }
        outline.sort_by(|a, b| a.0.cmp(&b.0));
        Ok(Self { by_class, outline })
    }

    pub fn of(&self, class: ClassId) -> &ClassTotals {
        &self.by_class[class.index()]
    }

    pub fn with(&self, strength: Strength) -> Tally {
        self.by_class.iter().map(|class| class.with(strength)).sum()
    }

    pub fn reachable(&self) -> Tally {
        self.by_class.iter().map(ClassTotals::reachable).sum()
    }
}

pub(crate) fn merge_dominators(
    graph: &Graph,
    dominators: &Dominators,
    key: impl Fn(ObjectId) -> u32 + Sync,
) -> Result<Contexts> {
    let reachable = dominators.reachable()?;
    let parent = |object| dominators.parent(object).object();
    Contexts::of(graph.count(), &reachable, |object| graph.size(object), parent, |_, object| Turn::Enter(key(object)))
}
