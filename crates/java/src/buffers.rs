use heap::ObjectId;

use crate::Java;

/// Memory outside the heap that is released when its object is collected.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum NativeMemory {
    Allocated(u64),
    MappedFile(u64),
}

impl Java<'_> {
    pub fn direct_buffers(&self) -> Vec<ObjectId> {
        self.heap.instances(|_, class| {
            matches!(class.name.as_str(), "java.nio.DirectByteBuffer" | "java.nio.DirectByteBufferR")
        })
    }

    /// What a direct buffer owns. Slices, duplicates and wrappers of foreign memory have no cleaner and own nothing.
    pub fn native_memory(&mut self, buffer: ObjectId) -> Option<NativeMemory> {
        let cleaner = self.heap.follow(buffer, "cleaner")?;
        let capacity = u64::try_from(self.reader.integer(buffer, "capacity")?).ok()?;
        if self.heap.follow(buffer, "fd").is_some() {
            return Some(NativeMemory::MappedFile(capacity));
        }
        // A cleaner that has run is linked to itself.
        let has_run = self.reader.reference(cleaner, "prev") == Some(cleaner);
        (!has_run).then_some(NativeMemory::Allocated(capacity))
    }
}
