//! Numbers that have an object each.

use heap::parallel::each_chunk;
use heap::{ObjectId, ValueType};
use rustc_hash::FxHashSet;

use super::Kind;
use super::ledger::{Ledger, Owners};

const BOXES: [(&str, ValueType); 7] = [
    ("java.lang.Byte", ValueType::Byte),
    ("java.lang.Character", ValueType::Char),
    ("java.lang.Short", ValueType::Short),
    ("java.lang.Integer", ValueType::Int),
    ("java.lang.Long", ValueType::Long),
    ("java.lang.Float", ValueType::Float),
    ("java.lang.Double", ValueType::Double),
];

/// The fix frees the box, and puts the number where the reference was.
pub fn survey(owners: &Owners<'_>) -> Ledger {
    let (heap, layout) = (owners.heap, owners.heap.layout());
    let width = |name: &str| BOXES.iter().find(|(known, _)| *known == name).map(|(_, inner)| layout.width(*inner));
    let widths: Vec<Option<u64>> = heap.classes().iter().map(|(_, class)| width(&class.name)).collect();
    let cached = cached(owners);
    let ledgers = each_chunk(heap.count(), Ledger::default, |ledger, range| {
        for object in heap.paths().reached().iter_in(range) {
            if let Some(width) = widths[heap.class_id(object).index()].filter(|_| !cached.contains(&object)) {
                let saved = (heap.shallow(object) + layout.reference).saturating_sub(width);
                ledger.charge(owners, Kind::BoxedNumbers, object, saved);
            }
        }
    });
    ledgers.into_iter().collect()
}

/// The JDK keeps a box for each small number, whatever the program does.
fn cached(owners: &Owners<'_>) -> FxHashSet<ObjectId> {
    let cache = |name: &str| owners.heap.follow_static(&format!("{name}${}Cache", java::simple_name(name)), "cache");
    BOXES.iter().filter_map(|(name, _)| cache(name)).flat_map(|array| owners.heap.targets(array)).copied().collect()
}
