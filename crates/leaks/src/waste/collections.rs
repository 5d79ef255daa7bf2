//! The JDK's collections with nothing in them, or with far more room than they use.

use heap::{ObjectId, Result, ValueType};
use java::Java;

use super::Kind;
use super::ledger::{Ledger, Owners};

#[derive(Clone, Copy)]
enum Storage {
    /// An array in this field, with a slot for each element.
    Slots(&'static str),
    /// A power of two of buckets in the field `table`, at most three quarters full.
    Buckets,
    /// It has no spare room, or its room is its limit.
    Exact,
}

/// Not their subclasses, which may be more than a collection.
fn storage_of(class: &str) -> Option<Storage> {
    Some(match class.strip_prefix("java.util.")? {
        "ArrayList" | "Vector" | "Stack" => Storage::Slots("elementData"),
        "ArrayDeque" => Storage::Slots("elements"),
        "PriorityQueue" => Storage::Slots("queue"),
        "HashMap" | "LinkedHashMap" | "WeakHashMap" | "Hashtable" | "concurrent.ConcurrentHashMap" => Storage::Buckets,
        "HashSet" | "LinkedHashSet" | "TreeSet" | "TreeMap" | "LinkedList" | "IdentityHashMap" => Storage::Exact,
        "concurrent.CopyOnWriteArrayList" | "concurrent.ConcurrentLinkedQueue" => Storage::Exact,
        _ => return None,
    })
}

pub fn survey(owners: &Owners<'_>) -> Result<Ledger> {
    let heap = owners.heap;
    let storages: Vec<Option<Storage>> = heap.classes().iter().map(|(_, class)| storage_of(&class.name)).collect();
    let storage = |object: ObjectId| storages[heap.class_id(object).index()];
    let look = |ledger: &mut Ledger, java: &mut Java<'_>, collection| match java.size(collection) {
        // The map inside an empty set is part of that set.
        Some(0) if owners.parent(collection).and_then(storage).is_some() => {}
        Some(0) => ledger.charge(owners, Kind::EmptyCollections, collection, own_bytes(owners, collection)),
        Some(size) => {
            let spare = storage(collection).and_then(|storage| spare_bytes(java, collection, storage, size));
            ledger.charge(owners, Kind::OversizedCollections, collection, spare.unwrap_or(0));
        }
        None => {}
    };
    Ok(owners.visit(|class| storage_of(&class.name).is_some(), look)?.into_iter().collect())
}

/// A comparator is the program's own, and what it retains stays.
fn own_bytes(owners: &Owners<'_>, collection: ObjectId) -> u64 {
    let heap = owners.heap;
    let sorted = heap.follow(collection, "m").unwrap_or(collection);
    let comparator =
        heap.follow(sorted, "comparator").filter(|comparator| heap.dominator(*comparator).object() == Some(sorted));
    heap.retained(collection).saturating_sub(comparator.map_or(0, |comparator| heap.retained(comparator)))
}

/// Growth by itself leaves up to half of the room unused, so only more than that counts.
fn spare_bytes(java: &mut Java<'_>, collection: ObjectId, storage: Storage, size: u64) -> Option<u64> {
    let heap = java.heap;
    let (field, needed) = match storage {
        Storage::Slots(field) => (field, size),
        Storage::Buckets => ("table", size.checked_mul(4)?.div_ceil(3).checked_next_power_of_two()?),
        Storage::Exact => return None,
    };
    let array = heap.follow(collection, field)?;
    let capacity = java.reader.array(array)?.length as u64;
    (capacity.saturating_sub(1) / 2 >= needed)
        .then(|| heap.shallow(array).saturating_sub(heap.layout().array_size(ValueType::Object, needed)))
}
