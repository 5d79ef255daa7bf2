use std::collections::BTreeMap;

use heap::{ClassId, Heap, ObjectId, Result};
use java::{Java, NativeMemory, without_numbers};
use rustc_hash::FxHashMap;

use crate::holders::Links;

/// What every line of inquiry needs to know about a heap.
pub struct Scene<'h> {
    pub heap: &'h Heap,
    pub links: Links<'h>,
    /// The live threads by family. The name has `*` for numbers, unless the thread is alone.
    pub thread_families: BTreeMap<String, Vec<ObjectId>>,
    pub classes_by_loader: FxHashMap<ObjectId, Vec<ClassId>>,
    /// The strongly held buffers that own memory outside the heap, in order.
    pub buffers: Vec<(ObjectId, NativeMemory)>,
}

impl<'h> Scene<'h> {
    pub fn new(heap: &'h Heap) -> Result<Self> {
        let mut java = Java::new(heap)?;
        let mut families: BTreeMap<String, (String, Vec<ObjectId>)> = BTreeMap::new();
        for thread in heap.threads() {
            let name = java.thread_name(thread.object);
            families.entry(without_numbers(&name)).or_insert((name, Vec::new())).1.push(thread.object);
        }
        let name_family = |(family, (first, threads)): (String, (String, Vec<_>))| {
            (if threads.len() > 1 { family } else { first }, threads)
        };
        let thread_families = families.into_iter().map(name_family).collect();
        let held = java.direct_buffers().into_iter().filter(|buffer| heap.paths().reached().contains(*buffer));
        let buffers = held.filter_map(|buffer| Some((buffer, java.native_memory(buffer)?))).collect();
        let links = Links::new(&java, &thread_families);
        java.reader.finish()?;
        Ok(Self { heap, links, thread_families, classes_by_loader: java::classes_by_loader(heap), buffers })
    }

    pub fn java(&self) -> Result<Java<'h>> {
        Java::new(self.heap)
    }

    pub fn is_held(&self, object: ObjectId) -> bool {
        self.heap.paths().reached().contains(object)
    }

    /// The buffers with memory of their own that is no mapped file, and its size.
    pub fn allocations(&self) -> impl Iterator<Item = (ObjectId, u64)> {
        self.buffers.iter().filter_map(|(buffer, memory)| match memory {
            NativeMemory::Allocated(bytes) => Some((*buffer, *bytes)),
            NativeMemory::MappedFile(_) => None,
        })
    }

    pub fn classes_of(&self, loader: ObjectId) -> &[ClassId] {
        self.classes_by_loader.get(&loader).map_or(&[], Vec::as_slice)
    }
}
