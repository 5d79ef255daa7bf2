//! The words for a reference.

use heap::{Heap, ObjectId, Via};

/// How one object refers to another.
pub struct Link {
    pub words: String,
    /// The bare name, if it is a strong field.
    pub field: Option<String>,
}

pub fn link(heap: &Heap, source: ObjectId, target: ObjectId) -> Link {
    let via = heap.via(source, target);
    let classes = heap.classes();
    let method = |depth: u32| {
        let frame = heap.thread(source)?.frames.get(depth as usize)?;
        Some(frame_words(heap, frame))
    };
    let words = match via {
        Some(Via::Field(field)) => format!("{}.{}", classes[field.class].name, classes.field(field).name),
        Some(Via::Static(field)) => format!("{}.{}", classes[field.class].name, classes.static_name(field)),
        Some(Via::Element) => "[]".to_owned(),
        Some(Via::Class) => "its class".to_owned(),
        Some(Via::Superclass) => "its superclass".to_owned(),
        Some(Via::Loader) => "its loader".to_owned(),
        Some(Via::DefinedClass) => "a class that it defined".to_owned(),
        Some(Via::Signers) => "its signers".to_owned(),
        Some(Via::ProtectionDomain) => "its protection domain".to_owned(),
        Some(Via::Constant) => "its constant pool".to_owned(),
        Some(Via::ClassValues) => "its class values".to_owned(),
        Some(Via::Local { depth }) => {
            method(depth).map_or("a native local".to_owned(), |at| format!("a local in {at}"))
        }
        Some(Via::RunningClass { depth }) => format!("running {}", method(depth).unwrap_or_default()),
        None => match heap.class(source).family {
            heap::Family::Reference(strength) => format!("{} referent", strength.name()),
            _ => "a reference inside the JVM".to_owned(),
        },
    };
    let field = match via {
        Some(Via::Field(field)) => Some(classes.field(field).name.clone()),
        Some(Via::Static(field)) => Some(classes.static_name(field).to_owned()),
        _ => None,
    };
    Link { words, field }
}

/// As a line of a Java stack trace has it, so that an IDE links it.
pub fn frame_words(heap: &Heap, frame: &heap::Frame) -> String {
    let class = frame.class.map_or("unknown", |class| &heap.classes()[class].name);
    let place = match (frame.file.as_deref().filter(|file| !file.is_empty()), frame.line) {
        (Some(file), Some(line)) => format!("{file}:{line}"),
        (file, _) => file.unwrap_or("Unknown Source").to_owned(),
    };
    format!("{class}.{}({place})", frame.method)
}
