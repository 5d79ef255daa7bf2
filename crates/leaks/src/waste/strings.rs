//! Strings with the same text.

use heap::{Bits, ObjectId, Result};
use java::Java;
use rayon::slice::ParallelSliceMut;

use super::Kind;
use super::arrays::contents;
use super::ledger::{Ledger, Owners};

pub struct Strings {
    pub ledger: Ledger,
    /// The arrays that hold their characters.
    pub arrays: Bits,
    /// Whether most hold only zeros, as in a redacted dump.
    pub are_blank: bool,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Text {
    hash: [u64; 2],
    array: ObjectId,
    string: ObjectId,
    is_blank: bool,
}

pub fn survey(owners: &Owners<'_>) -> Result<Strings> {
    let heap = owners.heap;
    let note = |texts: &mut Vec<Text>, java: &mut Java<'_>, string| texts.extend(read(java, string));
    let mut texts = owners.visit(|class| class.name == "java.lang.String", note)?.concat();
    texts.par_sort_unstable();

    // An array is freed only if no string that stays uses it, and only once.
    let groups = || texts.chunk_by(|a, b| a.hash == b.hash);
    let mut arrays = Bits::of(heap.count(), groups().map(|equals| equals[0].array))?;
    let mut ledger = Ledger::default();
    for copy in groups().flat_map(|equals| &equals[1..]) {
        let characters = if arrays.insert(copy.array) { heap.shallow(copy.array) } else { 0 };
        ledger.charge(owners, Kind::DuplicateStrings, copy.string, heap.shallow(copy.string) + characters);
    }
    let are_blank = texts.iter().filter(|text| text.is_blank).count() > texts.len() / 2;
    Ok(Strings { ledger, arrays, are_blank })
}

fn read(java: &mut Java<'_>, string: ObjectId) -> Option<Text> {
    let (mut array, mut coder, mut offset, mut count) = (None, 0, 0, usize::MAX);
    for (field, value) in java.reader.fields(string) {
        let number = || usize::try_from(value.integer()?).ok();
        match java.heap.classes().field(field).name.as_str() {
            "value" => array = java.reader.resolve(value),
            "coder" => coder = number()?,
            "offset" => offset = number()?,
            "count" => count = number()?,
            _ => {}
        }
    }
    let found = contents(&mut java.reader, array?, offset..offset.saturating_add(count), coder as u64)?;
    Some(Text { hash: found.hash, array: array?, string, is_blank: found.is_zero && found.length > 0 })
}
