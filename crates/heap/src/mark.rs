//! Marking over strong references, with some of them cut.

mod weak;

use rustc_hash::FxHashSet;

use crate::graph::Graph;
use crate::parallel::CHUNK;
use crate::roots::Roots;
use crate::store::{Column, Pile, stored};
use crate::{Bits, ObjectId, Parent, Reference, Result, RootKind, Strength, Via};

const AHEAD: usize = 8;

/// References to think away.
#[derive(Clone, Debug, Default)]
pub struct Cuts {
    edges: Vec<(ObjectId, usize)>,
    objects: Vec<ObjectId>,
    emptied: Vec<ObjectId>,
}

impl Cuts {
    /// Clears one of `source`'s references. The one to its class cannot be cleared.
    pub fn clear(&mut self, source: ObjectId, reference: Reference) {
        self.edges.push((source, reference.position));
    }

    /// Clears every reference to the object. A thread ends, and a root is one no more.
    pub fn remove(&mut self, object: ObjectId) {
        self.objects.push(object);
    }

    /// Clears every reference out of an object that is no live thread, but for the one to its class.
    pub fn empty(&mut self, object: ObjectId) {
        self.emptied.push(object);
    }

    pub fn add(&mut self, other: &Self) {
        self.emptied.extend(&other.emptied);
        self.edges.extend(&other.edges);
        self.objects.extend(&other.objects);
    }

    pub fn is_empty(&self) -> bool {
        self.edges.is_empty() && self.objects.is_empty() && self.emptied.is_empty()
    }
}

/// A path from a root to each strongly reachable object.
///
/// Paths that explain more come first: from classes, then from threads' fields, then out of phantom references, and
/// from locals only if there is no other, the outermost frame first. Among equals the path is a shortest one.
#[derive(Default)]
pub struct Paths {
    reached: Bits,
    parents: Column<u32>,
}
stored!(Paths: reached, parents);

impl Paths {
    pub fn reached(&self) -> &Bits {
        &self.reached
    }

    #[inline]
    pub fn parent(&self, object: ObjectId) -> Parent {
        Parent::unpack(self.parents[object.index()])
    }

    /// The object, then those above it up to a root.
    pub fn upward(&self, object: ObjectId) -> impl Iterator<Item = ObjectId> {
        std::iter::successors(Some(object), |object| self.parent(*object).object())
    }

    pub(crate) fn search(graph: &Graph, roots: &Roots, cuts: &Cuts) -> Result<Self> {
        let removed = Bits::of(graph.count(), cuts.objects.iter().copied())?;
        let mut marker = Marker {
            graph,
            cut_edges: cuts.edges.iter().copied().collect(),
            has_cut_edge: Bits::of(graph.count(), cuts.edges.iter().map(|(source, _)| *source))?,
            emptied: Bits::of(graph.count(), cuts.emptied.iter().copied())?,
            has_cuts: !cuts.is_empty(),
            paths: Self { reached: removed.try_clone()?, parents: Column::zeroed(graph.count())? },
            next: Pile::with_bound(graph.count())?,
            phantoms: Some(Vec::new()),
        };
        marker.mark(roots)?;
        Ok(Self { reached: marker.paths.reached.without(&removed)?, parents: marker.paths.parents })
    }
}

struct Marker<'a> {
    graph: &'a Graph,
    cut_edges: FxHashSet<(ObjectId, usize)>,
    has_cut_edge: Bits,
    emptied: Bits,
    has_cuts: bool,
    paths: Paths,
    /// Reached, with their edges still to follow.
    next: Pile<ObjectId>,
    /// Phantom references whose edges wait. A cleaner links all its own, so each owner of one reaches the rest.
    phantoms: Option<Vec<ObjectId>>,
}

impl Marker<'_> {
    fn mark(&mut self, roots: &Roots) -> Result<()> {
        let graph = self.graph;
        // Threads are marked first and followed late, so that no path runs through one that need not.
        let mut threads = Vec::new();
        for thread in roots.threads.iter().filter(|thread| self.paths.reached.insert(thread.object)) {
            self.paths.parents[thread.object.index()] = Parent::Root.pack();
            threads.push(thread);
        }
        let (mut running, mut fields, mut locals) = (Vec::new(), Vec::new(), Vec::new());
        for thread in threads {
            let (edges, extras) = (graph.edges(thread.object), graph.extras(thread.object));
            let field_count = edges.len().saturating_sub(extras.len());
            for (position, &target) in edges.iter().enumerate() {
                let edge = (thread.object, target);
                match position.checked_sub(field_count).map(|extra| extras[extra].via) {
                    _ if self.cut_edges.contains(&(thread.object, position)) => {}
                    Some(Via::RunningClass { .. }) => running.push(edge),
                    Some(Via::Local { depth }) => {
                        let height = (thread.frames.len() as u32).checked_sub(depth).unwrap_or(u32::MAX);
                        locals.push((height, edge));
                    }
                    _ => fields.push(edge),
                }
            }
            fields.extend(graph.shape(thread.object).class_edge.map(|class| (thread.object, class)));
        }
        locals.sort_by_key(|(height, _)| *height);

        let from_roots = |kinds: &'static [RootKind]| {
            roots.roots.iter().filter(|root| kinds.contains(&root.kind)).map(|root| (Parent::Root, root.object))
        };
        let from_thread = |(thread, target): (ObjectId, ObjectId)| (Parent::Object(thread), target);
        self.spread(from_roots(&[RootKind::SystemClass]))?;
        self.spread(running.into_iter().map(from_thread))?;
        self.spread(fields.into_iter().map(from_thread))?;
        self.next.extend(&self.phantoms.take().unwrap_or_default())?;
        self.spread(std::iter::empty())?;
        self.spread(from_roots(&[RootKind::JniGlobal, RootKind::ClassValues, RootKind::Other]))?;
        for frames in locals.chunk_by(|a, b| a.0 == b.0) {
            self.spread(frames.iter().map(|(_, edge)| from_thread(*edge)))?;
        }
        self.spread(from_roots(&[RootKind::Thread, RootKind::Local, RootKind::Monitor]))?;
        self.spread(from_roots(&[RootKind::Orphan]))
    }

    /// Marks all that `starts` reach, breadth first.
    fn spread(&mut self, starts: impl Iterator<Item = (Parent, ObjectId)>) -> Result<()> {
        for (parent, object) in starts {
            self.reach(parent.pack(), object)?;
        }
        let mut at = 0;
        while let Some(&object) = self.next.get(at) {
            if let Some(far) = self.next.get(at + 2 * AHEAD) {
                self.graph.prefetch_object(*far);
                self.graph.prefetch_edges(self.next[at + AHEAD]);
            }
            self.follow(object)?;
            at += 1;
            // Moving the rest to the front keeps the queue's memory near its length.
            if at % CHUNK == 0 && 2 * at >= self.next.len() {
                self.next.drop_front(std::mem::take(&mut at));
            }
        }
        self.next.drop_front(at);
        Ok(())
    }

    #[inline(always)]
    fn follow(&mut self, object: ObjectId) -> Result<()> {
        let (graph, parent) = (self.graph, Parent::Object(object).pack());
        let shape = graph.shape(object);
        if shape.referent == Some(Strength::Phantom)
            && let Some(phantoms) = &mut self.phantoms
        {
            phantoms.push(object);
            return Ok(());
        }
        let has_cut_edge = self.has_cuts && self.has_cut_edge.contains(object);
        let edges = if self.has_cuts && self.emptied.contains(object) { &[] } else { graph.edges(object) };
        for (position, &target) in edges.iter().enumerate() {
            if !(has_cut_edge && self.cut_edges.contains(&(object, position))) {
                self.reach(parent, target)?;
            }
        }
        if let Some(class) = shape.class_edge {
            self.reach(parent, class)?;
        }
        Ok(())
    }

    #[inline(always)]
    fn reach(&mut self, parent: u32, object: ObjectId) -> Result<()> {
        if self.paths.reached.contains(object) {
            return Ok(());
        }
        self.paths.reached.insert(object);
        self.paths.parents[object.index()] = parent;
        self.next.push(object)
    }
}
