use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use heap::{Heap, ObjectId, Strength};
use java::Java;
use rusqlite::types::ValueRef;

use crate::address;
use crate::error::failure;
use crate::groups::Groups;

/// In the order of their names, as SQL sorts them.
pub const STRENGTHS: [Strength; 6] =
    [Strength::Finalizer, Strength::Phantom, Strength::Soft, Strength::Strong, Strength::Unreachable, Strength::Weak];

/// A heap and the indexes that queries have needed so far.
pub struct Catalog {
    pub heap: Arc<Heap>,
    /// Sorted, and each once however many loaders define it.
    pub class_names: Vec<String>,
    by_class: OnceLock<heap::Result<Groups>>,
    by_dominator: OnceLock<heap::Result<Groups>>,
    by_target: OnceLock<heap::Result<Groups>>,
}

impl Catalog {
    pub fn new(heap: Arc<Heap>) -> Self {
        let mut class_names: Vec<String> = heap.classes().iter().map(|(_, class)| class.name.clone()).collect();
        class_names.sort_unstable();
        class_names.dedup();
        Self { heap, class_names, by_class: OnceLock::new(), by_dominator: OnceLock::new(), by_target: OnceLock::new() }
    }

    pub fn class_rank(&self, name: &str) -> Option<usize> {
        self.class_names.binary_search_by(|known| known.as_str().cmp(name)).ok()
    }

    pub fn object_at(&self, value: ValueRef<'_>) -> Option<ObjectId> {
        self.heap.find(address::of(value)?)
    }

    pub fn objects(&self) -> impl Iterator<Item = ObjectId> + use<> {
        (0..self.heap.count()).map(ObjectId::from_index)
    }

    /// The key is six times the rank of the class's name, plus the place in [`STRENGTHS`].
    pub fn by_class(&self) -> rusqlite::Result<&Groups> {
        let heap = &*self.heap;
        let build = || {
            let ranks: Vec<usize> =
                heap.classes().iter().map(|(_, class)| self.class_rank(&class.name).unwrap_or(0)).collect();
            let mut places = [0; STRENGTHS.len()];
            STRENGTHS.iter().enumerate().for_each(|(place, strength)| places[*strength as usize] = place);
            let key =
                |object| ranks[heap.class_id(object).index()] * places.len() + places[heap.strength(object) as usize];
            Groups::new(self.class_names.len() * places.len(), || self.objects().map(|object| (key(object), object)))
        };
        self.by_class.get_or_init(build).as_ref().map_err(failure)
    }

    /// The key is one more than the dominator's number, or zero without one.
    pub fn by_dominator(&self) -> rusqlite::Result<&Groups> {
        let key = |object| self.heap.dominator(object).object().map_or(0, |dominator| dominator.index() + 1);
        let build = || Groups::new(self.heap.count() + 1, || self.objects().map(|object| (key(object), object)));
        self.by_dominator.get_or_init(build).as_ref().map_err(failure)
    }

    /// The objects that refer to each object in any way, once for each reference.
    pub fn by_target(&self) -> rusqlite::Result<&Groups> {
        let heap = &*self.heap;
        let pairs = || {
            let strong = self.objects().flat_map(|source| {
                heap.targets(source)
                    .iter()
                    .chain(&heap.class(source).object)
                    .map(move |target| (target.index(), source))
            });
            strong.chain(heap.referents().map(|(source, target, _)| (target.index(), source)))
        };
        self.by_target.get_or_init(|| Groups::new(heap.count(), pairs)).as_ref().map_err(failure)
    }
}

type LazyJava<'h> = Option<Java<'h>>;

// SQLite's callbacks must own what they use, and a reader borrows its heap.
self_cell::self_cell!(
    struct Contents {
        owner: Arc<Heap>,
        #[covariant]
        dependent: LazyJava,
    }
);

/// What the tables and functions of one query share.
pub struct Session {
    pub catalog: Arc<Catalog>,
    contents: Mutex<Contents>,
}

impl Session {
    pub fn new(catalog: Arc<Catalog>) -> Self {
        Self { contents: Mutex::new(Contents::new(catalog.heap.clone(), |_| None)), catalog }
    }

    pub fn heap(&self) -> &Heap {
        &self.catalog.heap
    }

    /// Reads from the dump itself, which is opened only for the queries that need it.
    pub fn read<T>(&self, work: impl FnOnce(&mut Java<'_>) -> T) -> rusqlite::Result<T> {
        self.contents.lock().unwrap_or_else(PoisonError::into_inner).with_dependent_mut(|heap, java| {
            let java = match java {
                Some(java) => java,
                None => java.insert(Java::new(heap).map_err(failure)?),
            };
            Ok(work(java))
        })
    }

    /// Tells whether any read failed.
    pub fn finish(&self) -> std::io::Result<()> {
        let mut contents = self.contents.lock().unwrap_or_else(PoisonError::into_inner);
        contents.with_dependent_mut(|_, java| java.take().map_or(Ok(()), |java| java.reader.finish()))
    }
}
