use heap::{ClassKind, ObjectId, ValueType};
use rustc_hash::FxHashSet;

use crate::Java;

/// Where the JDK's collections keep their contents or the collection that they wrap, in the order to try.
const CONTENT_FIELDS: [&str; 19] = [
    "map",
    "table",
    "segments",
    "root",
    "elementData",
    "elements",
    "array",
    "queue",
    "items",
    "head",
    "first",
    "m",
    "c",
    "a",
    "q",
    "al",
    "vals",
    "workQueue",
    "e",
];
const SIZE_FIELDS: [&str; 4] = ["size", "elementCount", "count", "baseCount"];
const DEEPEST_WRAPPING: usize = 6;

/// An element of a list or set, or an entry of a map.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Entry {
    pub key: Option<ObjectId>,
    pub value: Option<ObjectId>,
}

impl Java<'_> {
    /// How many elements or entries a collection of the JDK has.
    pub fn size(&mut self, collection: ObjectId) -> Option<u64> {
        self.size_counting_to(collection, usize::MAX)
    }

    /// The size, or `most` if the collection does not state its size and has more nodes than that.
    pub fn size_counting_to(&mut self, collection: ObjectId, most: usize) -> Option<u64> {
        let mut at = collection;
        for _ in 0..DEEPEST_WRAPPING {
            if self.is_object_array(at) {
                let per_entry = if self.has_pairs_in_array(collection) { 2 } else { 1 };
                return (at != collection).then(|| self.heap.targets(at).len() as u64 / per_entry);
            }
            if !self.is_jdk_collection(at) {
                return None;
            }
            if let (None, Some(size)) = (self.heap.follow(at, "map"), self.stated_size(at)) {
                return Some(size);
            }
            let Some(inner) = self.contents(at) else { return Some(self.inline_entries(at).len() as u64) };
            if self.is_node(inner) {
                return self.entries(collection, most).map(|entries| entries.len() as u64);
            }
            at = inner;
        }
        None
    }

    /// Up to `most` entries of a collection of the JDK. Null elements are left out.
    pub fn entries(&mut self, collection: ObjectId, most: usize) -> Option<Vec<Entry>> {
        if !self.is_jdk_collection(collection) || self.is_node(collection) {
            return None;
        }
        let heap = self.heap;
        let is_set =
            heap.classes().lineage(heap.class_id(collection)).any(|class| heap.classes()[class].name.ends_with("Set"));
        let (mut entries, mut pending, mut seen) = (Vec::new(), vec![collection], FxHashSet::default());
        while let (Some(at), true) = (pending.pop(), entries.len() < most) {
            if !seen.insert(at) {
                continue;
            }
            if self.is_node(at) {
                entries.extend(self.entry_of(at, is_set));
                let links: &[&str] =
                    if self.has_field(at, "next") { &["next", "first"] } else { &["right", "left", "node"] };
                pending.extend(links.iter().filter_map(|link| heap.follow(at, link)));
            } else if !self.is_object_array(at) {
                entries.extend(self.inline_entries(at));
                pending.extend(self.contents(at));
            } else if self.has_pairs_in_array(collection) {
                let slots = self.reader.elements(at, 0..most.saturating_mul(16));
                entries.extend(
                    slots
                        .as_chunks()
                        .0
                        .iter()
                        .filter(|[key, _]| key.is_some())
                        .map(|&[key, value]| Entry { key, value }),
                );
            } else if heap.class(at).name.starts_with("java.util.") && heap.class(at).name.contains('$') {
                pending.extend(heap.targets(at).iter().take(most).rev());
            } else {
                entries.extend(
                    heap.targets(at).iter().take(most).map(|element| Entry { key: None, value: Some(*element) }),
                );
            }
        }
        entries.truncate(most);
        Some(entries)
    }

    fn stated_size(&mut self, collection: ObjectId) -> Option<u64> {
        let heap = self.heap;
        let size = SIZE_FIELDS.iter().find_map(|field| {
            self.reader
                .integer(collection, field)
                .or_else(|| self.reader.integer(heap.follow(collection, field)?, "value"))
        })?;
        let cells = heap.follow(collection, "counterCells").map_or(&[][..], |cells| heap.targets(cells));
        let counts = cells.iter().filter_map(|cell| self.reader.integer(*cell, "value"));
        u64::try_from(counts.fold(size, i64::wrapping_add)).ok()
    }

    fn contents(&self, collection: ObjectId) -> Option<ObjectId> {
        let inner = CONTENT_FIELDS.iter().filter_map(|field| self.heap.follow(collection, field));
        inner.into_iter().find(|inner| self.is_object_array(*inner) || self.is_jdk_collection(*inner))
    }

    /// The contents of the collections that have room for just one or two.
    fn inline_entries(&self, collection: ObjectId) -> Vec<Entry> {
        let field = |name: &str| self.heap.follow(collection, name);
        let is_placeholder = |element: &ObjectId| self.heap.class(*element).name == "java.lang.Object";
        let pair = field("k0")
            .or_else(|| field("k"))
            .map(|key| Entry { key: Some(key), value: field("v0").or_else(|| field("v")) });
        let elements = [field("element"), field("e0"), field("e1").filter(|second| !is_placeholder(second))];
        pair.into_iter()
            .chain(elements.into_iter().flatten().map(|value| Entry { key: None, value: Some(value) }))
            .collect()
    }

    fn entry_of(&self, node: ObjectId, is_set: bool) -> Option<Entry> {
        let first_of = |fields: &[&str]| fields.iter().find_map(|field| self.heap.follow(node, field));
        let (key, value) = (first_of(&["key", "referent"]), first_of(&["value", "val", "item", "element"]));
        key.or(value)?;
        Some(if is_set && key.is_some() { Entry { key: None, value: key } } else { Entry { key, value } })
    }

    fn has_field(&self, object: ObjectId, name: &str) -> bool {
        self.heap.classes().fields(self.heap.class_id(object)).any(|(_, field)| field.name == name)
    }

    fn is_object_array(&self, object: ObjectId) -> bool {
        self.heap.class(object).kind == ClassKind::Array(ValueType::Object)
    }

    fn has_pairs_in_array(&self, collection: ObjectId) -> bool {
        let name = &self.heap.class(collection).name;
        name == "java.util.IdentityHashMap" || name == "java.util.ImmutableCollections$MapN"
    }

    pub(crate) fn is_node(&self, object: ObjectId) -> bool {
        let name = &self.heap.class(object).name;
        name.starts_with("java.util.") && ["Node", "Entry", "TreeBin", "Index"].iter().any(|end| name.ends_with(end))
    }

    fn is_jdk_collection(&self, object: ObjectId) -> bool {
        const ENDINGS: [&str; 16] = [
            "List",
            "ListN",
            "List12",
            "Set",
            "SetN",
            "Set12",
            "Map",
            "MapN",
            "Map1",
            "Queue",
            "Deque",
            "Vector",
            "Hashtable",
            "Collection",
            "PoolExecutor",
            "ExecutorService",
        ];
        let is_one = |name: &str| name.starts_with("java.util.") && ENDINGS.iter().any(|end| name.ends_with(end));
        let classes = self.heap.classes();
        self.is_node(object) || classes.lineage(self.heap.class_id(object)).any(|class| is_one(&classes[class].name))
    }
}
