use heap::{Family, ObjectId, Value, ValueType};

use crate::Java;

const LONGEST_TEXT: usize = 80;
/// A linked queue does not know its size, and may have millions of nodes.
const MOST_COUNTED: usize = 2000;

const BOXES: [&str; 11] = [
    "java.lang.Boolean",
    "java.lang.Byte",
    "java.lang.Character",
    "java.lang.Double",
    "java.lang.Float",
    "java.lang.Integer",
    "java.lang.Long",
    "java.lang.Short",
    "java.util.concurrent.atomic.AtomicBoolean",
    "java.util.concurrent.atomic.AtomicInteger",
    "java.util.concurrent.atomic.AtomicLong",
];

/// Classes, with their subclasses, that one of their strings describes.
const NAMED_BY: [(&str, &str); 6] = [
    ("java.lang.Enum", "name"),
    ("java.io.File", "path"),
    ("java.net.URL", "path"),
    ("java.net.URI", "string"),
    ("java.lang.Module", "name"),
    ("java.lang.Throwable", "detailMessage"),
];

/// A value as Java source would spell it.
pub fn literal(value: Value) -> String {
    match value {
        Value::Object(address) if address.is_null() => "null".to_owned(),
        Value::Object(address) => address.to_string(),
        Value::Boolean(value) => value.to_string(),
        Value::Char(unit) => {
            char::from_u32(unit.into()).map_or_else(|| format!("'\\u{unit:04x}'"), |c| format!("{c:?}"))
        }
        Value::Float(value) => format!("{value:?}"),
        Value::Double(value) => format!("{value:?}"),
        whole => whole.integer().unwrap_or_default().to_string(),
    }
}

impl Java<'_> {
    /// An object in a few words: a string's start, a number, a name, a size. It may hold secrets.
    pub fn preview(&mut self, object: ObjectId) -> Option<String> {
        let (heap, class) = (self.heap, self.heap.class(object));
        if let Some(text) = self.text(object, LONGEST_TEXT + 1) {
            return Some(quoted(&text));
        }
        if class.family == Family::Thread {
            return Some(quoted(&self.thread_name(object)));
        }
        if BOXES.contains(&class.name.as_str()) {
            return self.reader.field(object, "value").map(literal);
        }
        if let Some((_, field)) = NAMED_BY.iter().find(|(name, _)| heap.classes().extends(heap.class_id(object), name))
        {
            return self.name_at(object, &[field]).map(|name| quoted(&name));
        }
        if class.family == Family::Loader {
            return self.loader_identity(object, &[]).purpose();
        }
        self.array_preview(object).or_else(|| self.size_preview(object))
    }

    fn array_preview(&mut self, object: ObjectId) -> Option<String> {
        let (array, start) = self.reader.array_bytes(object, 0..LONGEST_TEXT / 2)?;
        let is_text = array.element == ValueType::Byte
            && !start.is_empty()
            && start.iter().all(|byte| byte.is_ascii_graphic() || byte.is_ascii_whitespace());
        let more = if start.len() < array.length { "…" } else { "" };
        let text = if is_text { format!(" \"{}{more}\"", String::from_utf8_lossy(start)) } else { String::new() };
        Some(format!("length {}{text}", array.length))
    }

    fn size_preview(&mut self, collection: ObjectId) -> Option<String> {
        if self.is_node(collection) {
            return None;
        }
        match self.size_counting_to(collection, MOST_COUNTED)? {
            size if size == MOST_COUNTED as u64 && self.size_counting_to(collection, MOST_COUNTED + 1)? > size => {
                Some(format!("size over {size}"))
            }
            size => Some(format!("size {size}")),
        }
    }
}

fn quoted(text: &str) -> String {
    match text.char_indices().nth(LONGEST_TEXT) {
        Some((end, _)) => format!("\"{}…\"", &text[..end]),
        None => format!("\"{text}\""),
    }
}
