//! HotSpot does not write `Class.classValueMap`, so each `ClassValueMap` looks like garbage.
//!
//! Making them all roots would pin every loader whose own classes have such a map. So a map is given to the
//! class that its values speak of, and is a root only if they speak of none, or of copies of one class.

use rustc_hash::FxHashSet;

use crate::{ClassId, ObjectId, Reader, Value};

const ENTRIES_READ: usize = 64;
const OBJECTS_PER_VALUE: usize = 16;

/// The class that most likely owns `map`.
pub(crate) fn owner(reader: &mut Reader<'_>, map: ObjectId) -> Option<ClassId> {
    // JDK 8 says it outright.
    if let Some(class) = reader.reference(map, "type").and_then(|object| reader.as_class(object)) {
        return Some(class);
    }
    let values = values(reader, map);
    let mut mentioned: Vec<ClassId> = values.iter().filter_map(|value| nearest_class(reader, *value)).collect();
    mentioned.sort_by_key(|class| reader.classes()[*class].loader.is_none());
    mentioned
        .extend(values.iter().map(|value| reader.class_of(*value)).filter(|id| reader.classes()[*id].loader.is_some()));

    let distinct: FxHashSet<ClassId> = mentioned.iter().copied().collect();
    let names: FxHashSet<&str> = distinct.iter().map(|class| reader.classes()[*class].name.as_str()).collect();
    mentioned.first().copied().filter(|_| names.len() == distinct.len())
}

fn values(reader: &mut Reader<'_>, map: ObjectId) -> Vec<ObjectId> {
    let Some(table) = reader.reference(map, "table") else { return Vec::new() };
    let mut entries: Vec<ObjectId> = reader.elements(table, 0..4096).into_iter().flatten().collect();
    let mut values = Vec::new();
    for _ in 0..ENTRIES_READ {
        let Some(entry) = entries.pop() else { break };
        entries.extend(reader.reference(entry, "next").filter(|next| *next != entry));
        values.extend(reader.reference(entry, "value").and_then(|versioned| reader.reference(versioned, "value")));
    }
    values
}

fn nearest_class(reader: &mut Reader<'_>, value: ObjectId) -> Option<ClassId> {
    let mut queue = vec![value];
    for at in 0..OBJECTS_PER_VALUE {
        let fields = reader.fields(*queue.get(at)?);
        for target in fields.into_iter().filter_map(|(_, value): (_, Value)| reader.resolve(value)) {
            if let Some(class) = reader.as_class(target) {
                return Some(class);
            }
            queue.push(target);
        }
    }
    None
}
