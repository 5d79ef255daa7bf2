use heap::{ObjectId, ValueType};

use crate::Java;

/// Enough for any name that a report shows.
const LONGEST_NAME: usize = 200;

impl Java<'_> {
    /// Up to `most` characters of a `String`, a `StringBuilder` or a `char[]`.
    pub fn text(&mut self, object: ObjectId, most: usize) -> Option<String> {
        let class = &self.heap.class(object).name;
        let (array, start, length, is_utf16) = match class.as_str() {
            "char[]" => (object, 0, most, false),
            "java.lang.String" | "java.lang.StringBuilder" | "java.lang.StringBuffer" => {
                let mut number =
                    |field| self.reader.integer(object, field).and_then(|value| usize::try_from(value).ok());
                let (start, length, coder) = (number("offset"), number("count"), number("coder"));
                (
                    self.heap.follow(object, "value")?,
                    start.unwrap_or(0),
                    length.unwrap_or(most).min(most),
                    coder == Some(1),
                )
            }
            _ => return None,
        };
        let scale = if is_utf16 { 2 } else { 1 };
        let range = start * scale..start.saturating_add(length).saturating_mul(scale);
        let (array, bytes) = self.reader.array_bytes(array, range)?;
        let utf16 = |unit: fn([u8; 2]) -> u16| {
            String::from_utf16_lossy(&bytes.as_chunks().0.iter().map(|pair| unit(*pair)).collect::<Vec<_>>())
        };
        match array.element {
            ValueType::Char => Some(utf16(u16::from_be_bytes)),
            // These are in the machine's byte order, which is little-endian but for a few servers.
            ValueType::Byte if is_utf16 => Some(utf16(u16::from_le_bytes)),
            ValueType::Byte => Some(bytes.iter().copied().map(char::from).collect()),
            _ => None,
        }
    }

    /// The text at the end of a chain of fields, if it is short enough to be a name and was not redacted.
    pub fn name_at(&mut self, object: ObjectId, fields: &[&str]) -> Option<String> {
        let text = fields.iter().try_fold(object, |at, field| self.heap.follow(at, field))?;
        self.text(text, LONGEST_NAME).filter(|name| name.contains(|c| c != '\0'))
    }

    /// The value of a system property.
    pub fn property(&mut self, name: &str) -> Option<String> {
        const MOST_PROPERTIES: usize = 10_000;
        let properties = self.heap.follow_static("java.lang.System", "props")?;
        let entries = self.entries(properties, MOST_PROPERTIES)?;
        let mut is_named = |key: ObjectId| self.text(key, name.len() + 1).is_some_and(|key| key == name);
        let entry = entries.into_iter().find(|entry| entry.key.is_some_and(&mut is_named))?;
        self.text(entry.value?, 4096)
    }
}
