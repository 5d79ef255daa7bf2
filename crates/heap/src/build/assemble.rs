//! Runs the second pass and puts its results together into a graph.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Mutex, PoisonError};

use hprof::{Address, IdSize, Window};
use rayon::prelude::*;

use super::Draft;
use super::link::{Gathered, Linker, Run, Staged};
use super::plans::Plans;
use crate::anchors::Anchors;
use crate::cache::Writer;
use crate::classes::{CLASS, LOADER};
use crate::graph::{Extra, Graph, Shape, Size, extras_of};
use crate::jvm::{ClassSizes, NO_GAP, class_values, hidden_edges};
use crate::parallel::{each_chunk, each_task};
use crate::store::{Column, Offsets, Pile};
use crate::{Bits, ClassId, ClassKind, Error, Family, Model, ObjectId, Reader, Result, Root, RootKind, Strength, Via};

impl Draft<'_> {
    pub(super) fn assemble(&mut self, cache: &mut Writer) -> Result<(Graph, Anchors)> {
        let mut graph = Graph {
            extras: self.hidden_edges(),
            shape_ids: Column::streamed(self.addresses.count)?,
            details: Column::streamed(self.addresses.count)?,
            ..Graph::default()
        };
        let mut degrees = Column::<u32>::streamed(self.addresses.count + 1)?;
        let (mut staged, gathered) = match self.header.id_size {
            IdSize::Four => self.link::<4>(&mut graph, &mut degrees)?,
            IdSize::Eight => self.link::<8>(&mut graph, &mut degrees)?,
        };
        staged.runs.par_sort_unstable_by_key(|run| run.first);
        let anchors = anchors_of(&staged.runs)?;
        graph.large = sorted_column(gathered.iter().map(|part| &part.large))?;
        graph.referents = sorted_column(gathered.iter().map(|part| &part.referents))?;

        let unrecorded = self.shape_unrecorded_objects(&mut graph);
        graph.shapes = self.shapes(&graph);
        let maps = sorted_column(gathered.iter().map(|part| &part.class_value_maps))?;
        self.attach_class_values(&mut graph, &anchors, &maps);
        cache.move_out(&mut self.addresses);
        for &object in &unrecorded {
            degrees[object.index()] = graph.extras(object).len() as u32;
        }
        graph.starts = Offsets::from_degrees(degrees);
        graph.edges = put_in_order(&graph, &staged, &unrecorded)?;
        Ok((graph, anchors))
    }

    fn hidden_edges(&self) -> Vec<Extra> {
        let model = self.options.model;
        let mut extras = hidden_edges::of_classes(model, &self.classes, &self.found.classes, &self.addresses);
        extras
            .extend(self.roots.threads.iter().flat_map(|thread| hidden_edges::of_thread(model, &self.classes, thread)));
        extras.sort_by_key(|extra| extra.source);
        extras
    }

    fn link<const ID_BYTES: usize>(
        &self,
        graph: &mut Graph,
        degrees: &mut Column<u32>,
    ) -> Result<(Staged, Vec<Gathered>)> {
        let (count, id_size, pieces) = (self.addresses.count, self.header.id_size, &self.found.pieces);
        let most_edges = self.found.reference_bytes as usize / id_size.bytes() + graph.extras.len() + count;
        let linker = Linker::<ID_BYTES> {
            layout: self.layout,
            plans: &Plans::new(&self.classes, id_size, self.options.model)?,
            addresses: &self.addresses,
            extras: &graph.extras,
            has_extras: &Bits::of(count, graph.extras.iter().map(|extra| extra.source))?,
            shape_ids: graph.shape_ids.shared(),
            details: graph.details.shared(),
            degrees: degrees.shared(),
            staged: Mutex::new(Staged { edges: Pile::with_bound(most_edges)?, runs: Pile::with_bound(count)? }),
        };
        let done = AtomicU64::new(0);
        let new_worker = |done: Option<Bits>| {
            let mut gathered = Gathered::default();
            gathered.done = done;
            (Window::new(self.file), gathered, Ok(()))
        };
        let work = |(window, gathered, outcome): &mut (_, _, Result<()>), task: usize| {
            if outcome.is_ok() {
                *outcome = linker.link(window, pieces[task], gathered);
            }
            self.options.progress.report("Linking references", done.fetch_add(1, Relaxed), pieces.len() as u64);
        };

        let unrecorded: Vec<ObjectId> = self.unrecorded_objects().map(|(object, _)| object).collect();
        let workers = if self.found.objects + unrecorded.len() as u64 == count as u64 {
            each_task(pieces.len(), || new_worker(None), work)
        } else {
            // Some address has two records. On one thread it is certain which comes first.
            let mut worker = new_worker(Some(Bits::of(count, unrecorded)?));
            (0..pieces.len()).for_each(|task| work(&mut worker, task));
            vec![worker]
        };
        let gathered =
            workers.into_iter().map(|(_, gathered, outcome)| outcome.map(|()| gathered)).collect::<Result<_>>()?;
        Ok((linker.staged.into_inner().unwrap_or_else(PoisonError::into_inner), gathered))
    }

    /// The objects that have no instance or array record, with their shapes.
    fn unrecorded_objects(&self) -> impl Iterator<Item = (ObjectId, u32)> {
        let first_class_shape = self.classes.count() as u32;
        let boot_loader = self.addresses.find(Address::NULL).map(|object| (object, self.classes.basic(LOADER).0));
        self.classes
            .iter()
            .filter_map(move |(id, class)| Some((class.object?, first_class_shape + id.0)))
            .chain(boot_loader)
    }

    fn shape_unrecorded_objects(&self, graph: &mut Graph) -> Vec<ObjectId> {
        let shape = |(object, shape): (ObjectId, u32)| {
            graph.shape_ids[object.index()] = shape;
            object
        };
        self.unrecorded_objects().map(shape).collect()
    }

    fn shapes(&self, graph: &Graph) -> Vec<Shape> {
        let sizes = ClassSizes::new(&self.layout, &self.classes, &self.smallest_gaps(graph));
        let mut is_root = vec![false; self.classes.count()];
        // A root of another kind may be cut by a what-if, or be reached last.
        for root in self.roots.roots.iter().filter(|root| root.kind == RootKind::SystemClass) {
            if let Some(class) = (graph.shape_ids[root.object.index()] as usize).checked_sub(is_root.len()) {
                is_root[class] = true;
            }
        }
        let shape = |class: ClassId, size, referent: Option<Strength>| {
            let class_edge = self.classes[class].object.filter(|_| !is_root[class.index()]);
            Shape { class, size, class_edge, referent }
        };
        let instances = self.classes.iter().map(|(id, class)| {
            let fixed = sizes.instance[id.index()];
            match (class.kind, class.family, self.options.model) {
                (ClassKind::Array(_), ..) => shape(id, Size::ARRAY, None),
                (_, Family::StackChunk, _) => shape(id, Size::extended(fixed), None),
                (_, Family::Reference(strength), Model::Jvm) => shape(id, Size::fixed(fixed), Some(strength)),
                _ => shape(id, Size::fixed(fixed), None),
            }
        });
        let class_class = self.classes.basic(CLASS);
        instances.chain(sizes.class_object.iter().map(|size| shape(class_class, Size::fixed(*size), None))).collect()
    }

    /// By shape, the smallest distance from an object to the next.
    fn smallest_gaps(&self, graph: &Graph) -> Vec<u64> {
        let none = || vec![NO_GAP; 2 * self.classes.count()];
        if self.options.model == Model::Mat || !self.found.hints.are_addresses() {
            return none();
        }
        let parts = each_chunk(graph.count(), none, |gaps, range| {
            let mut addresses = self.addresses.starting_at(ObjectId::from_index(range.start));
            let mut here = addresses.next().unwrap_or_default();
            for (shape, next) in graph.shape_ids[range].iter().zip(addresses) {
                let gap = &mut gaps[*shape as usize];
                if next.0 - here.0 < *gap {
                    *gap = next.0 - here.0;
                }
                here = next;
            }
        });
        parts.into_iter().fold(none(), |all, part| all.into_iter().zip(part).map(|(a, b)| a.min(b)).collect())
    }

    fn attach_class_values(&mut self, graph: &mut Graph, anchors: &Anchors, maps: &[ObjectId]) {
        let mut reader = Reader::new(self.file, self.header.id_size, &self.classes, &self.addresses, anchors, graph);
        let owners: Vec<_> = maps.iter().map(|map| class_values::owner(&mut reader, *map)).collect();
        for (&map, owner) in maps.iter().zip(owners) {
            match owner.and_then(|owner| self.classes[owner].object) {
                Some(source) => graph.extras.push(Extra { source, via: Via::ClassValues, target: map }),
                None => self.roots.roots.push(Root { object: map, kind: RootKind::ClassValues }),
            }
        }
        graph.extras.sort_by_key(|extra| extra.source);
    }
}

fn anchors_of(runs: &[Run]) -> Result<Anchors> {
    let mut anchors = Anchors { objects: Column::zeroed(runs.len())?, offsets: Column::zeroed(runs.len())? };
    for (at, run) in runs.iter().enumerate() {
        (anchors.objects[at], anchors.offsets[at]) = (run.first, run.file_offset);
    }
    Ok(anchors)
}

fn sorted_column<'a, T: bytemuck::Pod + Ord + Send>(parts: impl Iterator<Item = &'a Vec<T>>) -> Result<Column<T>> {
    let mut column = Column::copy_of(&parts.flatten().copied().collect::<Vec<T>>())?;
    column.par_sort_unstable();
    Ok(column)
}

fn put_in_order(graph: &Graph, staged: &Staged, unrecorded: &[ObjectId]) -> Result<Column<ObjectId>> {
    const RUNS_PER_TASK: usize = 4096;
    let mut edges = Column::<ObjectId>::streamed(graph.starts.start(graph.count()))?;
    let mut tasks = Vec::new();
    let mut rest = &mut *edges;
    for runs in staged.runs.chunks(RUNS_PER_TASK).rev() {
        let base = graph.starts.start(runs[0].first.index());
        let (before, part) = rest.split_at_mut(base);
        tasks.push((runs, base, part));
        rest = before;
    }
    tasks
        .into_par_iter()
        .try_for_each(|(runs, base, part)| {
            runs.iter().try_for_each(|run| {
                let start = graph.starts.start(run.first.index());
                let length = graph.starts.start(run.first.index() + run.count as usize) - start;
                let from = staged.edges.get(run.staged_at as usize..run.staged_at as usize + length)?;
                part.get_mut(start - base..start - base + length)?.copy_from_slice(from);
                Some(())
            })
        })
        .ok_or(Error::Changed)?;
    for &object in unrecorded {
        for (edge, extra) in edges[graph.starts.range(object.index())].iter_mut().zip(extras_of(&graph.extras, object))
        {
            *edge = extra.target;
        }
    }
    Ok(edges)
}
