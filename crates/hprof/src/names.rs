use std::borrow::Cow;
use std::ops::Range;

use rustc_hash::FxHashMap;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct NameId(pub u64);

/// The dump's table of class, field, method and file names.
#[derive(Default)]
pub struct Names {
    text: Vec<u8>,
    places: FxHashMap<NameId, Range<usize>>,
}

impl Names {
    pub(crate) fn insert(&mut self, id: NameId, text: &[u8]) {
        self.places.insert(id, self.text.len()..self.text.len() + text.len());
        self.text.extend_from_slice(text);
    }

    pub fn get(&self, id: NameId) -> Option<Cow<'_, str>> {
        self.places.get(&id).map(|place| String::from_utf8_lossy(&self.text[place.clone()]))
    }
}

/// A class name as in Java source: `[Ljava/util/Map$Entry;` becomes `java.util.Map$Entry[]`.
pub fn source_name(name: &str) -> String {
    let element = name.trim_start_matches('[');
    let dimensions = name.len() - element.len();
    let element = match element {
        _ if dimensions == 0 => element,
        "Z" => "boolean",
        "C" => "char",
        "F" => "float",
        "D" => "double",
        "B" => "byte",
        "S" => "short",
        "I" => "int",
        "J" => "long",
        _ => element.strip_prefix('L').and_then(|rest| rest.strip_suffix(';')).unwrap_or(element),
    };
    element.replace('/', ".") + &"[]".repeat(dimensions)
}

#[cfg(test)]
mod tests {
    #[test]
    fn descriptors_become_source_names() {
        let names = ["[[I", "[Ljava/util/Map$Entry;", "a/B", "I", "int[]"].map(super::source_name);
        assert_eq!(names, ["int[][]", "java.util.Map$Entry[]", "a.B", "I", "int[]"]);
    }
}
