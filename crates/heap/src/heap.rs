use std::sync::OnceLock;

use hprof::{Address, Header};
use rayon::prelude::*;
use source::Input;

use crate::cache::{Key, Writer};
use crate::graph::Graph;
use crate::index::Index;
use crate::parallel::{CHUNK, each_chunk};
use crate::store::{Stored, prefetch};
use crate::totals::merge_dominators;
use crate::{
    Bits, Class, ClassId, Classes, Cuts, Family, Layout, ObjectId, Options, Parent, Paths, Reader, Reference, Result,
    Root, RootKind, Strength, Tally, Thread, Totals, Via, build,
};

/// An indexed heap dump.
pub struct Heap {
    input: Input,
    /// Opened on first use: with a cached index, many questions need no unpacking.
    file: OnceLock<source::Stored>,
    index: Index,
}

impl Heap {
    pub fn open(input: &Input, options: &Options) -> Result<Self> {
        let key = Key::of(input, options);
        if let Some(index) = key.as_ref().and_then(Key::load) {
            return Ok(Self { input: input.clone(), file: OnceLock::new(), index });
        }
        Header::parse(input.head())?;
        options.progress.report("Unpacking", 0, 0);
        let file = input.stored()?;
        let mut cache = Writer::new(key, file.len());
        let mut index = build::index(&file, options, &mut cache)?;
        index.warnings.splice(0..0, input.warnings());
        cache.finish(&index, &index.regions(), input.name());
        Ok(Self { input: input.clone(), file: OnceLock::from(file), index })
    }

    pub fn name(&self) -> &str {
        self.input.name()
    }

    pub fn header(&self) -> &Header {
        &self.index.header
    }

    pub fn dumps_in_file(&self) -> usize {
        self.index.dumps_in_file
    }

    pub fn layout(&self) -> &Layout {
        &self.index.layout
    }

    pub fn warnings(&self) -> &[String] {
        &self.index.warnings
    }

    pub fn classes(&self) -> &Classes {
        &self.index.classes
    }

    pub fn totals(&self) -> &Totals {
        &self.index.totals
    }

    /// One for each root object. A thread's locals are no roots, but references of the thread.
    pub fn roots(&self) -> &[Root] {
        &self.index.roots.roots
    }

    pub fn root_kind(&self, object: ObjectId) -> Option<RootKind> {
        self.roots().binary_search_by_key(&object, |root| root.object).ok().map(|at| self.roots()[at].kind)
    }

    /// The live threads, in the order of their objects.
    pub fn threads(&self) -> &[Thread] {
        &self.index.roots.threads
    }

    pub fn thread(&self, object: ObjectId) -> Option<&Thread> {
        self.threads().binary_search_by_key(&object, |thread| thread.object).ok().map(|at| &self.threads()[at])
    }

    /// How many objects there are, reachable or not.
    #[inline]
    pub fn count(&self) -> usize {
        self.index.graph.count()
    }

    pub fn find(&self, address: Address) -> Option<ObjectId> {
        self.index.addresses.find(address)
    }

    pub fn address(&self, object: ObjectId) -> Address {
        self.index.addresses.address(object)
    }

    /// For a class object this is `java.lang.Class`.
    #[inline]
    pub fn class_id(&self, object: ObjectId) -> ClassId {
        self.index.graph.shape(object).class
    }

    #[inline]
    pub fn class(&self, object: ObjectId) -> &Class {
        &self.index.classes[self.class_id(object)]
    }

    /// The class that a class object stands for.
    #[inline]
    pub fn as_class(&self, object: ObjectId) -> Option<ClassId> {
        self.index.graph.as_class(object)
    }

    /// The object's class name, or `class NAME` for a class object.
    pub fn label(&self, object: ObjectId) -> String {
        let of_class = |class: ClassId| format!("class {}", self.classes()[class].name);
        self.as_class(object).map_or_else(|| self.class(object).name.clone(), of_class)
    }

    #[inline]
    pub fn shallow(&self, object: ObjectId) -> u64 {
        self.index.graph.size(object)
    }

    /// Zero for an unreachable object.
    #[inline]
    pub fn retained(&self, object: ObjectId) -> u64 {
        self.index.dominators.retained(object)
    }

    /// What only soft, weak, finalizer or phantom references reach hangs under the root.
    #[inline]
    pub fn dominator(&self, object: ObjectId) -> Parent {
        self.index.dominators.parent(object)
    }

    #[inline]
    pub fn strength(&self, object: ObjectId) -> Strength {
        self.index.dominators.strength(object)
    }

    /// The targets of an object's strong references but for its class: unlabelled and fast. The object itself may
    /// stand in for null fields.
    #[inline]
    pub fn targets(&self, object: ObjectId) -> &[ObjectId] {
        self.index.graph.edges(object)
    }

    /// For a search that will visit `near` soon and `far` later: has the processor fetch what it needs of them.
    #[inline]
    pub fn prefetch(&self, near: ObjectId, far: ObjectId) {
        self.index.graph.prefetch_object(far);
        self.index.graph.prefetch_edges(near);
        prefetch(&self.index.graph.details, near.index());
    }

    /// An object's strong references, without fields that point to the object itself.
    pub fn references(&self, object: ObjectId) -> impl Iterator<Item = Reference> {
        self.index.graph.references(self.classes(), object)
    }

    /// The first way in which `source` strongly refers to `target`. Of a thread's frames, it is the outermost.
    pub fn via(&self, source: ObjectId, target: ObjectId) -> Option<Via> {
        if matches!(self.class(source).kind, crate::ClassKind::Array(_)) && self.class(source).object != Some(target) {
            return Some(Via::Element);
        }
        let ways =
            self.references(source).filter(|reference| reference.target == target).map(|reference| reference.via);
        ways.min_by_key(|via| match via {
            Via::Local { depth } => 1 + u64::from(depth.wrapping_add(1) ^ u32::MAX),
            _ => 0,
        })
    }

    /// Which of [`Classes::reference_fields`] first holds `target`, if `source` is an instance and one does.
    #[inline]
    pub fn slot_of(&self, source: ObjectId, target: ObjectId) -> Option<usize> {
        self.index.graph.slot_of(source, target)
    }

    /// What a field refers to, whatever the strength. It reads only the index.
    pub fn follow(&self, object: ObjectId, field: &str) -> Option<ObjectId> {
        if field == "referent" && self.index.graph.shape(object).referent.is_some() {
            return self.index.graph.referent(object);
        }
        let (wanted, _) = self.classes().fields(self.class_id(object)).find(|(_, known)| known.name == field)?;
        self.references(object).find(|reference| reference.via == Via::Field(wanted)).map(|reference| reference.target)
    }

    /// What a static field of the class of that name refers to.
    pub fn follow_static(&self, class: &str, field: &str) -> Option<ObjectId> {
        self.find(self.classes().static_value(self.classes().named(class)?, field)?.address()?)
    }

    /// Every `java.lang.ref.Reference` whose referent does not retain, with that referent and its strength.
    pub fn referents(&self) -> impl Iterator<Item = (ObjectId, ObjectId, Strength)> {
        let graph = &self.index.graph;
        graph.referents.iter().filter_map(|pair| Some((pair.source, pair.target, graph.shape(pair.source).referent?)))
    }

    /// The objects that pass `test`, in order. It runs on all cores.
    pub fn select(&self, test: impl Fn(ObjectId) -> bool + Sync) -> Vec<ObjectId> {
        let chunk = |at: usize| (at * CHUNK..self.count().min((at + 1) * CHUNK)).map(ObjectId::from_index);
        let parts: Vec<Vec<ObjectId>> = (0..self.count().div_ceil(CHUNK))
            .into_par_iter()
            .map(|at| chunk(at).filter(|object| test(*object)).collect())
            .collect();
        parts.concat()
    }

    /// The instances, reachable or not, of the classes that pass `test`.
    pub fn instances(&self, test: impl Fn(ClassId, &Class) -> bool) -> Vec<ObjectId> {
        let has_instances = |id| {
            self.totals().of(id).reachable().objects + self.totals().of(id).with(Strength::Unreachable).objects > 0
        };
        let chosen: Vec<bool> = self.classes().iter().map(|(id, class)| test(id, class) && has_instances(id)).collect();
        if !chosen.contains(&true) {
            return Vec::new();
        }
        let Graph { shapes, shape_ids, .. } = &self.index.graph;
        let by_shape: Vec<bool> = shapes.iter().map(|shape| chosen[shape.class.index()]).collect();
        select_by_value(shape_ids, |shape| by_shape[shape as usize])
    }

    pub fn loaders(&self) -> Vec<ObjectId> {
        self.instances(|_, class| class.family == Family::Loader)
    }

    /// The objects that `parent` immediately dominates.
    pub fn dominated_by(&self, parent: Parent) -> Vec<ObjectId> {
        select_by_value(&self.index.dominators.parents, |dominator| dominator == parent.pack())
    }

    /// The objects, reachable or not, with a strong reference to `target` other than the one to their class.
    pub fn referrers(&self, target: ObjectId) -> Vec<ObjectId> {
        self.select(|object| object != target && self.targets(object).contains(&target))
    }

    /// What the objects of each group dominate, with nested ones counted once. `group` is below `groups`.
    pub fn retained_by_group(&self, groups: usize, group: impl Fn(ObjectId) -> u32 + Sync) -> Result<Vec<u64>> {
        let mut retained = vec![0; groups];
        for context in merge_dominators(&self.index.graph, &self.index.dominators, group)?.all.iter().skip(1) {
            retained[context.key as usize] += context.weight;
        }
        Ok(retained)
    }

    /// By class, the objects of a set that are strongly reachable. For a large set it counts the others.
    pub fn tally(&self, set: &Bits) -> Result<Vec<Tally>> {
        let strong = self.paths().reached();
        let is_most = set.count() > strong.count() / 2;
        let counted = if is_most { strong.without(set)? } else { strong.both(set)? };
        let parts = each_chunk(
            self.count(),
            || vec![Tally::default(); self.classes().count()],
            |tallies, range| {
                for object in counted.iter_in(range) {
                    tallies[self.class_id(object).index()].add(Tally { objects: 1, bytes: self.shallow(object) });
                }
            },
        );
        let of_class = |(class, _): (ClassId, _)| {
            let (all, part) = (
                self.totals().of(class).with(Strength::Strong),
                parts.iter().map(|part| part[class.index()]).sum::<Tally>(),
            );
            if is_most { Tally { objects: all.objects - part.objects, bytes: all.bytes - part.bytes } } else { part }
        };
        Ok(self.classes().iter().map(of_class).collect())
    }

    pub fn paths(&self) -> &Paths {
        &self.index.paths
    }

    /// The strong paths, and paths through the strongest possible references to all else that is reachable.
    pub fn paths_of_any_strength(&self) -> Result<Paths> {
        self.paths().through_referents(&self.index.graph)
    }

    /// Marks again without the references in `cuts`.
    pub fn paths_without(&self, cuts: &Cuts) -> Result<Paths> {
        Paths::search(&self.index.graph, &self.index.roots, cuts)
    }

    /// The objects that were strongly reachable and that `after` does not reach.
    pub fn freed(&self, after: &Paths) -> Result<Bits> {
        self.paths().reached().without(after.reached())
    }

    pub fn reader(&self) -> Result<Reader<'_>> {
        let file = match self.file.get() {
            Some(file) => file,
            None => {
                let file = self.input.stored()?;
                self.file.get_or_init(|| file)
            }
        };
        let Index { header, classes, addresses, anchors, graph, .. } = &self.index;
        Ok(Reader::new(file, header.id_size, classes, addresses, anchors, graph))
    }
}

/// The objects whose entry in a column passes `test`. Most stretches have none, and are passed over at once.
fn select_by_value(values: &[u32], test: impl Fn(u32) -> bool + Sync) -> Vec<ObjectId> {
    const STRETCH: usize = 256;
    let stretches = values.par_chunks(STRETCH).enumerate().with_min_len(CHUNK / STRETCH);
    let with_some = stretches.filter(|(_, values)| values.iter().fold(false, |any, value| any | test(*value)));
    let objects =
        with_some.flat_map_iter(|(at, values)| (at * STRETCH..).zip(values).filter(|(_, value)| test(**value)));
    objects.map(|(index, _)| ObjectId::from_index(index)).collect()
}
