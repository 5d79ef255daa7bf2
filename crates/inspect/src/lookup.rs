//! From what a user types to objects and classes.

use std::collections::BTreeSet;

use heap::{Address, ClassId, Heap, ObjectId};

use crate::{Error, Result};

const MOST_SUGGESTIONS: usize = 5;

/// Hexadecimal with `0x`, or without it as some tools print it.
pub fn address(typed: &str) -> Option<Address> {
    let typed = typed.trim().trim_start_matches('@');
    let digits = typed.strip_prefix("0x").or_else(|| typed.strip_prefix("0X"));
    let is_bare = typed.len() >= 6 && typed.contains(|c: char| c.is_ascii_digit());
    u64::from_str_radix(digits.or(is_bare.then_some(typed))?, 16).ok().map(Address)
}

pub fn object(heap: &Heap, typed: &str) -> Result<ObjectId> {
    let address = address(typed).ok_or_else(|| Error::NotAnAddress(typed.to_owned()))?;
    heap.find(address).ok_or(Error::NoObject(address))
}

/// The classes of one name, whatever their loader.
pub struct Named {
    pub name: String,
    pub classes: Vec<ClassId>,
}

impl Named {
    /// By class index.
    pub fn mask(&self, heap: &Heap) -> Vec<bool> {
        let mut mask = vec![false; heap.classes().count()];
        self.classes.iter().for_each(|class| mask[class.index()] = true);
        mask
    }
}

/// A class by its full name, or by an end of it that no other has. `.` may stand for `$`.
pub fn class(heap: &Heap, typed: &str) -> Result<Named> {
    let typed = typed.trim();
    let name = match heap.classes().named(typed) {
        Some(_) => typed.to_owned(),
        None => full_name(heap.classes().iter().map(|(_, class)| class.name.as_str()).collect(), typed)?,
    };
    Ok(Named { classes: heap.classes().all_named(&name).collect(), name })
}

fn full_name(names: BTreeSet<&str>, typed: &str) -> Result<String> {
    let dotted = |name: &str| format!(".{}", name.replace(['$', '/'], "."));
    let (exact, loose) = (format!(".{typed}"), dotted(typed));
    let mut meanings: Vec<&str> = names.iter().copied().filter(|name| name.ends_with(&exact)).collect();
    if meanings.is_empty() {
        meanings.extend(names.iter().filter(|name| dotted(name).ends_with(&loose)));
    }
    let typed = typed.to_owned();
    match meanings[..] {
        [] => Err(Error::NoClass { alike: alike(&typed, names), typed }),
        [only] => Ok(only.to_owned()),
        _ => Err(Error::Ambiguous { typed, meanings: meanings.into_iter().take(20).map(str::to_owned).collect() }),
    }
}

/// The names that `typed` may have been meant for, the likeliest first.
pub fn alike<'a>(typed: &str, names: impl IntoIterator<Item = &'a str>) -> Vec<String> {
    let typed = typed.to_lowercase();
    let (package, short) = (java::package_of(&typed), java::simple_name(&typed));
    let likeness = |name: &str| {
        let name = name.to_lowercase();
        let simple = java::simple_name(&name);
        let inner = simple.rsplit('$').next().unwrap_or(simple);
        let spelling = [simple, inner].map(|end| strsim::normalized_damerau_levenshtein(short, end));
        let containment = if short.len() > 2 && simple.contains(short) { 0.6 + spelling[0] / 4.0 } else { 0.0 };
        let same_package = if java::package_of(&name) == package { 0.05 } else { 0.0 };
        spelling[0].max(spelling[1]).max(containment) + same_package
    };
    let mut scored: Vec<(f64, &str)> =
        names.into_iter().map(|name| (likeness(name), name)).filter(|(score, _)| *score > 0.6).collect();
    scored.sort_by(|a, b| b.0.total_cmp(&a.0).then(a.1.cmp(b.1)));
    scored.dedup();
    scored.into_iter().take(MOST_SUGGESTIONS).map(|(_, name)| name.to_owned()).collect()
}

/// Part of a name, in any case, where `*` stands for anything.
pub struct Filter(Vec<String>);

impl Filter {
    pub fn new(pattern: &str) -> Self {
        Self(pattern.trim().split('*').filter(|part| !part.is_empty()).map(str::to_lowercase).collect())
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn matches(&self, name: &str) -> bool {
        self.is_empty()
            || self.0.iter().try_fold(&*name.to_lowercase(), |rest, part| Some(rest.split_once(part)?.1)).is_some()
    }
}
