//! The depth-first search that numbers the objects for Semi-NCA, one strength after the other.

use bytemuck::{Pod, Zeroable};

use super::Referrers;
use crate::graph::Graph;
use crate::store::Pile;
use crate::{Bits, ObjectId, Result, Root, Strength};

/// In place of an object, for the virtual root that starts each strength.
pub(super) const VIRTUAL_ROOT: ObjectId = ObjectId(u32::MAX);

const STACK_STEP: usize = 1 << 19;

/// An edge from a numbered object. Its target is an object at first, and a number later.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C, align(8))]
pub(super) struct Edge {
    pub source: u32,
    pub target: u32,
}

pub(crate) struct Search {
    pub(super) folded: Bits,
    /// Edges to roots and to folded objects decide nothing.
    ignored: Bits,
    pub(super) visited: Bits,
    /// By number: the object, and the number of its parent in the search.
    pub(super) objects: Pile<ObjectId>,
    pub(super) parents: Pile<u32>,
    /// By number. Such edges are half of a doubly linked list, and need no sorting.
    pub(super) refers_to_parent: Bits,
    /// The other edges outside the search tree.
    pub(super) further_edges: Pile<Edge>,
    /// The first number of each strength, from the strongest down.
    pub(super) strength_starts: Vec<u32>,
}

/// The referents that wait for the search of each strength.
type Waiting = [Vec<ObjectId>; Strength::ALL.len()];

impl Search {
    pub fn prepare(graph: &Graph, roots: &[Root], referrers: Referrers) -> Result<Self> {
        let roots = Bits::of(graph.count(), roots.iter().map(|root| root.object))?;
        let folded = referrers.foldable(graph, &roots)?;
        let numbers = graph.count() - folded.count() as usize + Strength::ALL.len();
        Ok(Self {
            ignored: folded.either(&roots)?,
            folded,
            visited: Bits::new(graph.count())?,
            objects: Pile::with_bound(numbers)?,
            parents: Pile::with_bound(numbers)?,
            refers_to_parent: Bits::new(numbers)?,
            further_edges: Pile::with_bound(most_edges(graph))?,
            strength_starts: Vec::new(),
        })
    }

    pub fn run(mut self, graph: &Graph, roots: &[Root]) -> Result<Self> {
        let mut stack = Pile::with_bound(most_edges(graph))?;
        let mut waiting = Waiting::default();
        waiting[Strength::Strong as usize] = roots.iter().map(|root| root.object).collect();
        for strength in Strength::ALL.into_iter().filter(|strength| *strength != Strength::Unreachable) {
            let root = self.objects.len() as u32;
            self.strength_starts.push(root);
            self.objects.push(VIRTUAL_ROOT)?;
            self.parents.push(0)?;
            while let Some(object) = waiting[strength as usize].pop() {
                stack.push(Edge { source: root, target: object.0 })?;
                self.descend(graph, &mut stack, strength, &mut waiting)?;
            }
        }
        Ok(self)
    }

    /// All of an object's edges are stacked at once, so that their targets can be fetched ahead.
    fn descend(
        &mut self,
        graph: &Graph,
        stack: &mut Pile<Edge>,
        strength: Strength,
        waiting: &mut Waiting,
    ) -> Result<()> {
        while let Some(edge) = stack.pop() {
            // Most of a deep stack ends among the further edges, and must not take memory in both.
            if stack.len() % STACK_STEP == STACK_STEP - 1 {
                stack.release_spare();
            }
            let object = ObjectId(edge.target);
            if !self.visited.insert(object) {
                self.further_edges.push(edge)?;
                continue;
            }
            if let Some([far, _, near, _]) = stack.last_chunk() {
                graph.prefetch_object(ObjectId(far.target));
                graph.prefetch_edges(ObjectId(near.target));
            }
            let source = self.objects.len() as u32;
            self.objects.push(object)?;
            self.parents.push(edge.source)?;
            let shape = graph.shape(object);
            if let Some(class) = shape.class_edge {
                self.follow(graph, stack, source, class)?;
            }
            let parent = self.objects[edge.source as usize];
            for &target in graph.edges(object) {
                if target == parent {
                    self.refers_to_parent.insert(ObjectId(source));
                } else {
                    self.follow(graph, stack, source, target)?;
                }
            }
            if let Some(kind) = shape.referent {
                waiting[kind.min(strength) as usize].extend(graph.referent(object));
            }
        }
        Ok(())
    }

    #[inline(always)]
    fn follow(&mut self, graph: &Graph, stack: &mut Pile<Edge>, source: u32, target: ObjectId) -> Result<()> {
        if self.ignored.contains(target) {
            Ok(())
        } else if self.visited.contains(target) {
            self.further_edges.push(Edge { source, target: target.0 })
        } else {
            graph.prefetch_object(target);
            stack.push(Edge { source, target: target.0 })
        }
    }
}

/// Every edge, and for every object one to its class and one as a root or a reference.
fn most_edges(graph: &Graph) -> usize {
    graph.edges.len() + graph.count() + graph.referents.len() + 1
}
