//! The first pass: it accounts for every byte, or refuses the file.

use std::hash::BuildHasher;

use rayon::prelude::*;
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};
use source::Stored;

use super::{Error, Result, unparsed};
use crate::value::u32_at;
use crate::{
    Address, ClassDump, Entry, FileOffset, Header, IdSize, Item, NameId, Names, RootKind, Span, Window, is_hprof,
    read_entry, tag,
};

pub const RECORD_HEAD: usize = 9;
/// Small enough to stay in a core's cache while it is rewritten.
const PIECE: u64 = 256 << 10;
const LARGEST_RECORD: u64 = 16 << 20;

/// A stretch of the file that can be rewritten by itself.
pub struct Piece {
    pub span: Span,
    pub content: Content,
}

pub enum Content {
    /// The header, the head of a segment or of a large array, or part of a large array of references.
    Structure,
    /// Part of a large array of primitives.
    Data,
    /// Whole records outside the heap data.
    Records,
    /// Whole records of heap data.
    Objects(Box<Digest>),
}

/// What a piece may hold, so that a search can skip it.
pub struct Digest {
    pub lowest: Address,
    pub highest: Address,
    pub classes: ClassFilter,
}

/// A set of classes that may give false hits.
#[derive(Default)]
pub struct ClassFilter([u64; 32]);

impl ClassFilter {
    #[inline]
    pub fn insert(&mut self, class: Address) {
        let hash = FxBuildHasher.hash_one(class) as usize;
        self.0[hash / 64 % 32] |= 1 << (hash % 64);
    }

    pub fn meets(&self, other: &Self) -> bool {
        self.0.iter().zip(other.0).any(|(ours, theirs)| ours & theirs != 0)
    }
}

#[derive(Default)]
struct HeapParts {
    pieces: Vec<Piece>,
    classes: Vec<ClassDump>,
    threads: Vec<Address>,
}

pub struct Survey {
    pub id_size: IdSize,
    /// In order, and without gaps.
    pub pieces: Vec<Piece>,
    pub names: Names,
    /// The names of classes, fields and stack frames. HotSpot writes all its symbols, string literals included.
    pub used_names: FxHashSet<NameId>,
    pub class_names: FxHashMap<Address, NameId>,
    pub classes: Vec<ClassDump>,
    pub threads: Vec<Address>,
}

impl Survey {
    pub fn take(file: &Stored) -> Result<Self> {
        let mut window = Window::new(file);
        let mut survey = Self {
            id_size: Header::parse(window.bytes(FileOffset(0), Header::SIZE))?.id_size,
            pieces: Vec::new(),
            names: Names::default(),
            used_names: FxHashSet::default(),
            class_names: FxHashMap::default(),
            classes: Vec::new(),
            threads: Vec::new(),
        };
        let segments = survey.read_records(&mut window, file.len());
        window.check()?;
        let (segments, id_size) = (segments?, survey.id_size);
        if segments.is_empty() {
            return Err(crate::Error::NoHeap.into());
        }
        let parts: Vec<_> = segments.into_par_iter().map(|segment| HeapParts::read(file, segment, id_size)).collect();
        for part in parts {
            let part = part?;
            survey.pieces.extend(part.pieces);
            survey.classes.extend(part.classes);
            survey.threads.extend(part.threads);
        }
        survey.pieces.sort_by_key(|piece| piece.span.start);
        for class in &survey.classes {
            survey.used_names.extend(class.fields.iter().map(|(name, _)| *name));
            survey.used_names.extend(class.statics.iter().map(|(name, _)| *name));
        }
        Ok(survey)
    }

    /// Gives the stretches of heap data.
    fn read_records(&mut self, window: &mut Window<&Stored>, length: u64) -> Result<Vec<Span>> {
        let mut at = FileOffset(Header::SIZE as u64);
        self.pieces.push(Piece { span: Span { start: FileOffset(0), end: at }, content: Content::Structure });
        let (mut segments, mut has_ended) = (Vec::new(), false);
        while at.0 < length {
            let (head, body) = (window.bytes(at, Header::SIZE), at.plus(RECORD_HEAD as u64));
            let (record, mut size) = (head.first().copied().unwrap_or(0), u64::from(u32_at(head, 5)));
            let is_heap = matches!(record, tag::HEAP_DUMP | tag::SEGMENT);
            if is_hprof(head) || (is_heap && has_ended) {
                return Err(Error::SeveralDumps);
            }
            // Old JVMs let the length pass 32 bits.
            if record == tag::HEAP_DUMP && length.saturating_sub(body.0) % (1 << 32) == size {
                size = length.saturating_sub(body.0);
            }
            let end = body.plus(size);
            if !matches!(record, 0x01..=0x07 | 0x0A..=0x0E | tag::SEGMENT | tag::HEAP_END) {
                return Err(unparsed(at, format!("a record has the unknown tag {record:#04x}")));
            } else if end.0 > length {
                return Err(unparsed(at, "a record is cut short"));
            } else if is_heap {
                self.pieces.push(Piece { span: Span { start: at, end: body }, content: Content::Structure });
                segments.push(Span { start: body, end });
            } else if size <= LARGEST_RECORD && self.note(record, window.bytes(body, size as usize)) {
                self.add_record(Span { start: at, end });
            } else {
                return Err(unparsed(at, "a record has the wrong length"));
            }
            has_ended |= matches!(record, tag::HEAP_DUMP | tag::HEAP_END);
            at = end;
        }
        Ok(segments)
    }

    /// False if the record is not as long as its kind.
    fn note(&mut self, record: u8, body: &[u8]) -> bool {
        let (id_size, id) = (self.id_size, self.id_size.bytes());
        let name_at = |at: usize| NameId(id_size.read(body, at));
        match record {
            tag::UTF8 => body.get(id..).map(|text| self.names.insert(name_at(0), text)).is_some(),
            tag::LOAD_CLASS => {
                self.class_names.insert(Address(id_size.read(body, 4)), name_at(id + 8));
                self.used_names.insert(name_at(id + 8));
                body.len() == 2 * id + 8
            }
            tag::FRAME => {
                self.used_names.extend([id, 2 * id, 3 * id].map(name_at));
                body.len() == 4 * id + 8
            }
            tag::TRACE => body.len() as u64 == 12 + u64::from(u32_at(body, 8)) * id as u64,
            tag::HEAP_END => body.is_empty(),
            _ => true,
        }
    }

    fn add_record(&mut self, record: Span) {
        match self.pieces.last_mut() {
            Some(Piece { span, content: Content::Records }) if span.end.0 - span.start.0 < PIECE => {
                span.end = record.end
            }
            _ => self.pieces.push(Piece { span: record, content: Content::Records }),
        }
    }
}

impl HeapParts {
    fn read(file: &Stored, segment: Span, id_size: IdSize) -> Result<Self> {
        let (mut parts, mut window, mut at) = (Self::default(), Window::new(file), segment.start);
        while at < segment.end {
            let piece = parts.read_piece(&mut window, Span { start: at, end: segment.end }, id_size);
            window.check()?;
            at = piece?;
        }
        Ok(parts)
    }

    /// Reads from the start of `rest` until a piece is full, and gives the offset of the next.
    fn read_piece(&mut self, window: &mut Window<&Stored>, rest: Span, id_size: IdSize) -> Result<FileOffset> {
        let mut digest = Digest { lowest: Address(u64::MAX), highest: Address::NULL, classes: ClassFilter::default() };
        let (mut at, full) = (rest.start, rest.end.min(rest.start.plus(PIECE)));
        while at < full {
            let entry = read_entry(window, at, rest.end, id_size).map_err(|damage| unparsed(at, damage))?;
            if entry.end.0 - entry.body.0 > PIECE && !matches!(entry.item, Item::Instance { .. }) {
                if at > rest.start {
                    break;
                }
                self.add_large_array(at, &entry);
                return Ok(entry.end);
            }
            if let Some(address) = address_of(&entry.item) {
                (digest.lowest, digest.highest) = (digest.lowest.min(address), digest.highest.max(address));
            }
            match entry.item {
                Item::Instance { class, .. } => digest.classes.insert(class),
                Item::Class(class) => self.classes.push(*class),
                Item::Root(root) if root.kind == RootKind::Thread => self.threads.push(root.address),
                _ => {}
            }
            at = entry.end;
        }
        self.pieces.push(Piece { span: Span { start: rest.start, end: at }, content: Content::Objects(digest.into()) });
        Ok(at)
    }

    fn add_large_array(&mut self, start: FileOffset, array: &Entry) {
        self.pieces.push(Piece { span: Span { start, end: array.body }, content: Content::Structure });
        self.pieces.extend((array.body.0..array.end.0).step_by(PIECE as usize).map(FileOffset).map(|start| Piece {
            span: Span { start, end: start.plus(PIECE).min(array.end) },
            content: if matches!(array.item, Item::ObjectArray { .. }) { Content::Structure } else { Content::Data },
        }));
    }
}

#[inline]
pub fn address_of(item: &Item) -> Option<Address> {
    match item {
        Item::Instance { address, .. } | Item::ObjectArray { address, .. } | Item::PrimitiveArray { address, .. } => {
            Some(*address)
        }
        Item::Class(_) | Item::Root(_) | Item::Marker => None,
    }
}

/// Calls `visit` with each record of a piece of [`Content::Objects`], its offset and its bytes.
#[inline]
pub fn each_entry(
    file: &Stored,
    span: Span,
    id_size: IdSize,
    mut visit: impl FnMut(FileOffset, &Entry, &[u8]) -> Result<()>,
) -> Result<()> {
    let (mut window, mut at) = (Window::new(file), span.start);
    // One read for the whole piece, and for the head of a record after it.
    let length = (span.end.0 - span.start.0) as usize;
    let is_whole = window.bytes(at, length + Header::SIZE).len() >= length;
    window.check()?;
    while at < span.end {
        let entry = read_entry(&mut window, at, span.end, id_size).ok().filter(|_| is_whole);
        let entry = entry.ok_or_else(|| unparsed(at, "the file changed while it was read"))?;
        visit(at, &entry, window.bytes(at, (entry.end.0 - at.0) as usize))?;
        at = entry.end;
    }
    Ok(window.check()?)
}
