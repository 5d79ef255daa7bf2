use std::ops::Range;

use hprof::{Address, Entry, FileOffset, IdSize, Item, Value, ValueType, Window, read_entry};

use crate::addresses::AddressMap;
use crate::anchors::{Anchors, OBJECTS_PER_ANCHOR};
use crate::graph::Graph;
use crate::{ClassId, Classes, FieldId, ObjectId};

/// Reads objects' contents from the dump. It is fastest when objects are asked for in rising order.
///
/// What cannot be read is absent; [`Reader::finish`] tells whether that was for an error.
pub struct Reader<'a> {
    window: Window<&'a source::Stored>,
    end: FileOffset,
    id_size: IdSize,
    classes: &'a Classes,
    addresses: &'a AddressMap,
    anchors: &'a Anchors,
    graph: &'a Graph,
    /// The object that was read last, and its offset.
    last: Option<(ObjectId, FileOffset)>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Array {
    pub element: ValueType,
    pub length: usize,
}

impl<'a> Reader<'a> {
    pub(crate) fn new(
        file: &'a source::Stored,
        id_size: IdSize,
        classes: &'a Classes,
        addresses: &'a AddressMap,
        anchors: &'a Anchors,
        graph: &'a Graph,
    ) -> Self {
        let (window, end) = (Window::new(file), FileOffset(file.len()));
        Self { window, end, id_size, classes, addresses, anchors, graph, last: None }
    }

    pub fn classes(&self) -> &'a Classes {
        self.classes
    }

    pub fn class_of(&self, object: ObjectId) -> ClassId {
        self.graph.shape(object).class
    }

    pub(crate) fn as_class(&self, object: ObjectId) -> Option<ClassId> {
        self.graph.as_class(object)
    }

    /// The object that a value refers to.
    pub fn resolve(&self, value: Value) -> Option<ObjectId> {
        self.addresses.find(value.address()?)
    }

    /// An instance's fields, its own before inherited ones.
    pub fn fields(&mut self, object: ObjectId) -> Vec<(FieldId, Value)> {
        self.values(object).map(Iterator::collect).unwrap_or_default()
    }

    /// The field of that name that is declared nearest to the object's class.
    pub fn field(&mut self, object: ObjectId, name: &str) -> Option<Value> {
        let classes = self.classes;
        self.values(object)?.find(|(field, _)| classes.field(*field).name == name).map(|(_, value)| value)
    }

    pub fn integer(&mut self, object: ObjectId, name: &str) -> Option<i64> {
        self.field(object, name)?.integer()
    }

    /// What a field refers to, whatever the strength.
    pub fn reference(&mut self, object: ObjectId, name: &str) -> Option<ObjectId> {
        self.field(object, name).and_then(|value| self.resolve(value))
    }

    pub fn array(&mut self, object: ObjectId) -> Option<Array> {
        as_array(&self.entry(object)?)
    }

    /// The big-endian bytes of the elements in `range` that the array has.
    pub fn array_bytes(&mut self, object: ObjectId, range: Range<usize>) -> Option<(Array, &[u8])> {
        let entry = self.entry(object)?;
        let array = as_array(&entry)?;
        let width = array.element.width(self.id_size);
        let offset = |index: usize| entry.body.plus((index.min(array.length) * width) as u64).min(entry.end);
        let start = offset(range.start);
        Some((array, self.window.bytes(start, offset(range.end).0.saturating_sub(start.0) as usize)))
    }

    pub fn array_values(&mut self, object: ObjectId, range: Range<usize>) -> Vec<Value> {
        let id_size = self.id_size;
        let Some((Array { element, .. }, bytes)) = self.array_bytes(object, range) else { return Vec::new() };
        bytes.chunks_exact(element.width(id_size)).map(|bytes| element.read(bytes, 0, id_size)).collect()
    }

    /// The elements of an object array in `range`, with `None` for null.
    pub fn elements(&mut self, object: ObjectId, range: Range<usize>) -> Vec<Option<ObjectId>> {
        self.array_values(object, range).into_iter().map(|value| self.resolve(value)).collect()
    }

    pub fn finish(mut self) -> std::io::Result<()> {
        self.window.check()
    }

    fn values(&mut self, object: ObjectId) -> Option<impl Iterator<Item = (FieldId, Value)>> {
        let entry = self.entry(object).filter(|entry| matches!(entry.item, Item::Instance { .. }))?;
        let (class, id_size) = (self.class_of(object), self.id_size);
        let bytes = self.window.bytes(entry.body, (entry.end.0 - entry.body.0) as usize);
        Some(self.classes.fields(class).scan(0, move |at, (id, field)| {
            let start = std::mem::replace(at, *at + field.value_type.width(id_size));
            Some((id, field.value_type.read(bytes, start, id_size)))
        }))
    }

    fn entry(&mut self, object: ObjectId) -> Option<Entry> {
        let is_near = |(last, _): &(ObjectId, FileOffset)| *last <= object && object.0 - last.0 < 4;
        if let Some(entry) = self.last.filter(is_near).and_then(|(last, at)| self.scan(last, at, object)) {
            return Some(entry);
        }
        let (anchored, at) = self.anchors.before(object)?;
        self.scan(anchored, at, object)
    }

    /// Steps over the records from that of `first` to that of `object`, if the file has them in that order.
    fn scan(&mut self, first: ObjectId, mut at: FileOffset, object: ObjectId) -> Option<Entry> {
        let mut entry = read_entry(&mut self.window, at, self.end, self.id_size).ok()?;
        for _ in 0..(object.0 - first.0).min(OBJECTS_PER_ANCHOR) {
            at = entry.end;
            entry = read_entry(&mut self.window, at, self.end, self.id_size).ok()?;
        }
        (self.addresses.find(address_of(&entry)?)? == object).then(|| {
            self.last = Some((object, at));
            entry
        })
    }
}

fn address_of(entry: &Entry) -> Option<Address> {
    match entry.item {
        Item::Instance { address, .. } | Item::ObjectArray { address, .. } | Item::PrimitiveArray { address, .. } => {
            Some(address)
        }
        Item::Class(_) | Item::Root(_) | Item::Marker => None,
    }
}

fn as_array(entry: &Entry) -> Option<Array> {
    match entry.item {
        Item::ObjectArray { length, .. } => Some(Array { element: ValueType::Object, length: length as usize }),
        Item::PrimitiveArray { element, length, .. } => Some(Array { element, length: length as usize }),
        _ => None,
    }
}
