use heap::{Heap, ObjectId, Tally};
use java::Java;
use serde::Serialize;

use crate::Result;

/// An object as one line of a table.
#[derive(Clone, Debug, Serialize)]
pub struct ObjectRow {
    pub address: String,
    /// `class NAME` for a class object.
    pub class: String,
    pub shallow: u64,
    pub retained: u64,
    pub strength: &'static str,
    pub preview: Option<String>,
}

impl ObjectRow {
    pub(crate) fn of(java: &mut Java, object: ObjectId) -> Self {
        let heap = java.heap;
        Self {
            address: heap.address(object).to_string(),
            class: heap.label(object),
            shallow: heap.shallow(object),
            retained: heap.retained(object),
            strength: heap.strength(object).name(),
            preview: java.preview(object),
        }
    }
}

/// Some objects with a name in common: a strength, a kind of root or a class.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Amount {
    pub name: String,
    pub objects: u64,
    pub bytes: u64,
}

impl Amount {
    pub(crate) fn new(name: &str, tally: Tally) -> Self {
        Self { name: name.to_owned(), objects: tally.objects, bytes: tally.bytes }
    }
}

/// Runs `work` with a reader, and fails if the dump could not be read.
pub(crate) fn reading<T>(heap: &Heap, work: impl FnOnce(&mut Java) -> T) -> Result<T> {
    let mut java = Java::new(heap)?;
    let result = work(&mut java);
    java.reader.finish()?;
    Ok(result)
}
