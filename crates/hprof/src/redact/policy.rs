//! All that a redacted dump keeps of the heap's values. `docs/privacy.md` says the same in words.

use crate::ValueType;

/// Primitive fields by the class that declares them.
const FIELDS: [(&str, &[&str]); 14] = [
    ("java.lang.String", &["coder", "offset", "count"]),
    ("java.lang.AbstractStringBuilder", &["coder", "count"]),
    ("java.lang.Thread", &["tid", "daemon", "priority", "threadStatus"]),
    ("java.lang.Thread$FieldHolder", &["daemon", "priority", "threadStatus"]),
    ("java.lang.VirtualThread", &["state"]),
    ("java.lang.ThreadLocal$ThreadLocalMap", &["size"]),
    ("java.lang.ref.ReferenceQueue", &["queueLength"]),
    ("java.nio.Buffer", &["capacity"]),
    ("java.util.ArrayDeque", &["head", "tail"]),
    ("java.util.concurrent.ConcurrentHashMap$CounterCell", &["value"]),
    ("jdk.internal.vm.StackChunk", &["size"]),
    ("jdk.internal.loader.URLClassPath", &["closed"]),
    ("net.starlark.java.syntax.Location", &["line"]),
    ("sun.misc.URLClassPath", &["closed"]),
];

const COLLECTIONS: [&str; 4] = [
    "java.util.AbstractCollection",
    "java.util.AbstractMap",
    "java.util.Dictionary",
    "java.util.ImmutableCollections$AbstractImmutableMap",
];

pub fn is_collection(class: &str) -> bool {
    COLLECTIONS.contains(&class)
}

pub fn keeps_field(class: &str, field: &str, value_type: ValueType, in_collection: bool) -> bool {
    let is_size = matches!((field, value_type), ("size" | "elementCount" | "count", ValueType::Int))
        || (class, field) == ("java.util.concurrent.ConcurrentHashMap", "baseCount");
    (in_collection && is_size) || FIELDS.iter().any(|(known, fields)| *known == class && fields.contains(&field))
}

/// The constants that say how the JVM lays out objects and strings.
pub fn keeps_static(class: &str, field: &str) -> bool {
    match class {
        "jdk.internal.misc.Unsafe" | "sun.misc.Unsafe" => field.starts_with("ARRAY_") || field == "ADDRESS_SIZE",
        "java.lang.StringUTF16" => field.ends_with("_BYTE_SHIFT"),
        "java.lang.String" => field == "COMPACT_STRINGS",
        _ => false,
    }
}

/// What is kept of the object at the end of a [`Trail`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Keep {
    /// A string's text.
    Name,
    /// A string's text after its last slash, if that has a dot.
    FileName,
    /// An enum constant's name, which its class has as the name of a field anyway.
    Constant,
    /// An `AtomicInteger`'s value.
    Count,
}

/// Fields to follow from an object; `[]` stands for each element.
pub type Trail = (&'static [&'static str], Keep);

/// From each live thread.
pub const THREAD_NAME: Trail = (&["name"], Keep::Name);

/// From each instance of a class or of its subclasses.
pub const TRAILS: [(&str, Trail); 12] = [
    ("java.lang.ClassLoader", (&["name"], Keep::Name)),
    ("java.lang.ClassLoader", (&["contextName"], Keep::Name)),
    ("java.lang.ClassLoader", (&["resources", "context", "name"], Keep::Name)),
    ("java.lang.ClassLoader", (&["ucp", "path", "elementData", "[]", "path"], Keep::FileName)),
    ("java.lang.ClassLoader", (&["state"], Keep::Constant)),
    ("java.util.concurrent.LinkedBlockingQueue", (&["count"], Keep::Count)),
    // In a Bazel server these are what class and method names are elsewhere.
    ("net.starlark.java.eval.StarlarkFunction", (&["rfn", "name"], Keep::Name)),
    ("net.starlark.java.eval.StarlarkFunction", (&["rfn", "location", "file"], Keep::FileName)),
    ("com.google.devtools.build.lib.packages.RuleClass", (&["name"], Keep::Name)),
    ("com.google.devtools.build.lib.packages.RuleClass", (&["ruleClassId", "name"], Keep::Name)),
    ("com.google.devtools.build.lib.packages.StarlarkAspectClass", (&["name"], Keep::Name)),
    ("com.google.devtools.build.lib.packages.StarlarkAspectClass", (&["exportedName"], Keep::Name)),
];

impl Keep {
    pub fn survives_strict(self) -> bool {
        matches!(self, Self::Constant | Self::Count)
    }
}
