use heap::{Frame, ObjectId};

use crate::Java;

impl Java<'_> {
    /// A virtual thread often has no name of its own, and is then called by its number.
    pub fn thread_name(&mut self, thread: ObjectId) -> String {
        self.name_at(thread, &["name"]).unwrap_or_else(|| {
            let kind = if self.is_virtual(thread) { "virtual" } else { "unnamed" };
            format!("{kind}-{}", self.reader.integer(thread, "tid").unwrap_or_default())
        })
    }

    pub fn is_virtual(&self, thread: ObjectId) -> bool {
        self.heap.class(thread).name == "java.lang.VirtualThread"
    }

    /// `pkg.Class.method`.
    pub fn method_name(&self, frame: &Frame) -> String {
        let class = frame.class.map_or("unknown", |class| &self.heap.classes()[class].name);
        format!("{class}.{}", frame.method)
    }
}
