use heap::{FieldId, Frame, ObjectId};

use crate::Java;

/// The bits of `threadStatus`, as JVMTI defines them, in the order to try.
const STATUS_BITS: [(i64, &str); 5] =
    [(0x4, "RUNNABLE"), (0x400, "BLOCKED"), (0x10, "WAITING"), (0x20, "TIMED_WAITING"), (0x2, "TERMINATED")];

/// `VirtualThread`'s constants for the states other than runnable. Their numbers differ between releases.
const VIRTUAL_STATES: [(&str, &str); 9] = [
    ("NEW", "NEW"),
    ("PARKED", "WAITING"),
    ("PINNED", "WAITING"),
    ("WAIT", "WAITING"),
    ("TIMED_PARKED", "TIMED_WAITING"),
    ("TIMED_PINNED", "TIMED_WAITING"),
    ("TIMED_WAIT", "TIMED_WAITING"),
    ("BLOCKED", "BLOCKED"),
    ("TERMINATED", "TERMINATED"),
];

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

    /// The name of its `Thread.State`.
    pub fn thread_state(&mut self, thread: ObjectId) -> Option<&'static str> {
        if self.is_virtual(thread) {
            let (state, class) = (self.reader.integer(thread, "state")?, self.heap.class_id(thread));
            let constant = |name: &str| self.heap.classes().static_value(class, name)?.integer();
            let known = VIRTUAL_STATES.iter().find(|(name, _)| constant(name) == Some(state));
            return Some(known.map_or("RUNNABLE", |(_, state)| state));
        }
        let status = self.thread_number(thread, "threadStatus")?;
        let known = STATUS_BITS.iter().find(|(bit, _)| status & bit != 0);
        Some(known.map_or(if status == 0 { "NEW" } else { "RUNNABLE" }, |(_, state)| state))
    }

    pub fn is_daemon(&mut self, thread: ObjectId) -> bool {
        self.is_virtual(thread) || self.thread_number(thread, "daemon") == Some(1)
    }

    /// A field that `Thread` or its `FieldHolder` declares. A subclass may have another of that name.
    fn thread_number(&mut self, thread: ObjectId, name: &str) -> Option<i64> {
        let classes = self.heap.classes();
        let fields = self.reader.fields(thread);
        let own = |name: &str| {
            let is_it =
                |field: FieldId| classes[field.class].name == "java.lang.Thread" && classes.field(field).name == name;
            fields.iter().find(|(field, _)| is_it(*field)).map(|(_, value)| *value)
        };
        match own("holder").and_then(|holder| self.reader.resolve(holder)) {
            Some(holder) => self.reader.integer(holder, name),
            None => own(name)?.integer(),
        }
    }

    /// `pkg.Class.method`.
    pub fn method_name(&self, frame: &Frame) -> String {
        let class = frame.class.map_or("unknown", |class| &self.heap.classes()[class].name);
        format!("{class}.{}", frame.method)
    }
}
