//! What the JDK's objects mean: strings, collections, threads and loaders. Internal to whyoom.
//!
//! Classes are probed for their fields, so nothing here depends on a version.

mod buffers;
mod collections;
mod loaders;
mod metaspace;
mod names;
mod previews;
mod references;
mod roles;
mod strings;
mod threads;

pub use buffers::NativeMemory;
pub use collections::Entry;
use heap::{Heap, Reader};
pub use loaders::{LoaderIdentity, classes_by_loader};
pub use metaspace::estimated_metaspace;
pub use names::{is_jdk_class, package_of, simple_name, without_numbers};
pub use previews::literal;
pub use references::{Link, frame_words, link};
pub use roles::{Role, Roles};

/// Reads the meaning of a heap's objects. Each thread needs its own.
pub struct Java<'h> {
    pub heap: &'h Heap,
    pub reader: Reader<'h>,
}

impl<'h> Java<'h> {
    pub fn new(heap: &'h Heap) -> heap::Result<Self> {
        Ok(Self { heap, reader: heap.reader()? })
    }
}
