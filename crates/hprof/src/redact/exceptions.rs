//! Finds the few values that are kept for what refers to them, such as the characters of a thread's name.
//!
//! There is no index. Each round follows one more reference, and reads only the pieces that may hold its targets.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use rayon::prelude::*;
use rustc_hash::FxHashMap;
use source::Stored;

use super::Result;
use super::classes::Classes;
use super::policy::{Keep, THREAD_NAME, TRAILS, Trail};
use super::survey::{ClassFilter, Content, Digest, Survey, address_of, each_entry};
use crate::{Address, Entry, FileOffset, Item, ValueType};

/// Longer text is no name.
const LONGEST_NAME: usize = 4096;

#[derive(Default)]
pub struct Exceptions {
    /// Bytes of the input to put back, by their offset.
    pub patches: BTreeMap<FileOffset, Vec<u8>>,
    pub texts: BTreeSet<String>,
}

#[derive(Clone, PartialEq)]
enum Want {
    Follow(Trail),
    /// The array of a string. Before Java 7 a string may use only part of it.
    Characters {
        keep: Keep,
        part: Range<usize>,
        is_utf16: bool,
    },
}

/// What one round finds in one piece.
#[derive(Default)]
struct Harvest {
    found: Exceptions,
    next: Vec<(Address, Want)>,
}

struct Search<'a> {
    file: &'a Stored,
    survey: &'a Survey,
    classes: &'a Classes,
}

impl Exceptions {
    pub fn find(file: &Stored, survey: &Survey, classes: &Classes, strict: bool) -> Result<Self> {
        let search = Search { file, survey, classes };
        let mut all = search.start(strict)?;
        if !strict {
            all.next.extend(survey.threads.iter().map(|thread| (*thread, Want::Follow(THREAD_NAME))));
        }
        while !all.next.is_empty() {
            let wants = std::mem::take(&mut all.next);
            all = all.merge(search.round(wants)?);
        }
        Ok(all.found)
    }
}

impl Harvest {
    fn merge(mut self, other: Self) -> Self {
        self.found.patches.extend(other.found.patches);
        self.found.texts.extend(other.found.texts);
        self.next.extend(other.next);
        self
    }
}

impl Search<'_> {
    /// Takes the first step from each instance at which a trail starts.
    fn start(&self, strict: bool) -> Result<Harvest> {
        let (mut starts, mut filter) = (FxHashMap::<Address, Vec<Want>>::default(), ClassFilter::default());
        for class in self.classes.addresses() {
            for (from, trail) in TRAILS {
                if (!strict || trail.1.survives_strict()) && self.classes.extends(class, from) {
                    starts.entry(class).or_default().push(Want::Follow(trail));
                    filter.insert(class);
                }
            }
        }
        self.scan(
            |digest| digest.classes.meets(&filter),
            |item| match item {
                Item::Instance { class, .. } => starts.get(class),
                _ => None,
            },
        )
    }

    fn round(&self, wants: Vec<(Address, Want)>) -> Result<Harvest> {
        let mut by_address: BTreeMap<Address, Vec<Want>> = BTreeMap::new();
        for (address, want) in wants {
            let known = by_address.entry(address).or_default();
            known.extend((!known.contains(&want)).then_some(want));
        }
        self.scan(
            |digest| by_address.range(digest.lowest..).next().is_some_and(|(first, _)| *first <= digest.highest),
            |item| by_address.get(&address_of(item)?),
        )
    }

    fn scan<'w>(
        &self,
        may_hold: impl Fn(&Digest) -> bool + Sync,
        wants_of: impl Fn(&Item) -> Option<&'w Vec<Want>> + Sync,
    ) -> Result<Harvest> {
        let pieces = self.survey.pieces.par_iter();
        let harvests = pieces
            .filter(|piece| matches!(&piece.content, Content::Objects(digest) if may_hold(digest)))
            .map(|piece| {
                let mut harvest = Harvest::default();
                each_entry(self.file, piece.span, self.survey.id_size, |at, entry, bytes| {
                    for want in wants_of(&entry.item).into_iter().flatten() {
                        self.visit(entry, &bytes[(entry.body.0 - at.0) as usize..], want, &mut harvest);
                    }
                    Ok(())
                })?;
                Ok(harvest)
            });
        harvests.try_reduce(Harvest::default, |a, b| Ok(a.merge(b)))
    }

    fn visit(&self, entry: &Entry, body: &[u8], want: &Want, harvest: &mut Harvest) {
        let id_size = self.survey.id_size;
        match (&entry.item, want) {
            (Item::Instance { class, .. }, Want::Follow(([], Keep::Count))) => {
                let is_counter = self.classes.name(*class) == "java.util.concurrent.atomic.AtomicInteger";
                if is_counter && body.len() == 4 {
                    harvest.found.patches.insert(entry.body, body.to_vec());
                }
            }
            (Item::Instance { class, .. }, Want::Follow(trail)) => harvest.next.extend(self.step(*class, body, *trail)),
            (Item::ObjectArray { .. }, Want::Follow((["[]", rest @ ..], keep))) => {
                let elements = body.chunks_exact(id_size.bytes()).map(|id| Address(id_size.read(id, 0)));
                harvest.next.extend(elements.filter(|at| !at.is_null()).map(|at| (at, Want::Follow((rest, *keep)))));
            }
            // Before Java 8 a thread's name is a bare array.
            (Item::PrimitiveArray { element: ValueType::Char, .. }, Want::Follow(([], keep @ Keep::Name))) => {
                self.visit(
                    entry,
                    body,
                    &Want::Characters { keep: *keep, part: 0..usize::MAX, is_utf16: false },
                    harvest,
                );
            }
            (Item::PrimitiveArray { element, .. }, Want::Characters { keep, part, is_utf16 }) => {
                if let Some((bytes, text)) = kept_characters(body, *element, *is_utf16, part, *keep) {
                    harvest.found.patches.insert(entry.body.plus(bytes.start as u64), body[bytes].to_vec());
                    harvest.found.texts.insert(text);
                }
            }
            _ => {}
        }
    }

    fn step(&self, class: Address, body: &[u8], (fields, keep): Trail) -> Option<(Address, Want)> {
        let field = |name: &str| self.classes.field(class, body, name);
        let number = |name: &str| usize::try_from(field(name)?.integer()?).ok();
        let (name, want) = match fields {
            [name, rest @ ..] => (*name, Want::Follow((rest, keep))),
            [] if keep == Keep::Constant => {
                self.classes.extends(class, "java.lang.Enum").then_some(("name", Want::Follow((&[], Keep::Name))))?
            }
            [] if self.classes.name(class) == "java.lang.String" => {
                let start = number("offset").unwrap_or(0);
                let part = start..number("count").map_or(usize::MAX, |count| start.saturating_add(count));
                ("value", Want::Characters { keep, part, is_utf16: number("coder") == Some(1) })
            }
            [] => return None,
        };
        Some((field(name)?.address()?, want))
    }
}

/// Which bytes of a string's array are kept, and their text.
fn kept_characters(
    body: &[u8],
    element: ValueType,
    is_utf16: bool,
    part: &Range<usize>,
    keep: Keep,
) -> Option<(Range<usize>, String)> {
    let (width, unit): (usize, fn(&[u8]) -> u16) = match element {
        ValueType::Char => (2, |pair| u16::from_be_bytes([pair[0], pair[1]])),
        ValueType::Byte if is_utf16 => (2, |pair| u16::from_le_bytes([pair[0], pair[1]])),
        ValueType::Byte => (1, |byte| byte[0].into()),
        _ => return None,
    };
    let units: Vec<u16> = body.chunks_exact(width).take(part.end).skip(part.start).map(unit).collect();
    let kept = if keep == Keep::FileName { file_name(&units)? } else { 0..units.len() };
    let bytes = (part.start + kept.start) * width..(part.start + kept.end) * width;
    (1..=LONGEST_NAME).contains(&kept.len()).then(|| (bytes, String::from_utf16_lossy(&units[kept])))
}

/// The last part of a path, with the slashes around it.
fn file_name(path: &[u16]) -> Option<Range<usize>> {
    let [slash, bang, dot] = [b'/', b'!', b'.'].map(u16::from);
    let last = path.iter().rposition(|unit| ![slash, bang].contains(unit))?;
    let start = path[..last].iter().rposition(|unit| *unit == slash).unwrap_or(0);
    path[start..].contains(&dot).then_some(start..path.len())
}
