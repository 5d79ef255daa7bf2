//! The first pass: which addresses, classes and roots there are.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use hprof::{ClassDump, Damage, FileOffset, IdSize, Item, Outline, Root, Span, Window, read_entry};

use crate::addresses::{AddressSet, Inserter};
use crate::jvm::LayoutHints;
use crate::parallel::each_task;
use crate::{Error, Options, Result};

/// The second pass works in pieces of about this size, however large the dump's segments are.
const PIECE_BYTES: u64 = 1 << 20;

pub(super) struct Survey {
    pub outline: Outline,
    pub addresses: AddressSet,
    pub found: Found,
}

/// What a stretch of the dump holds, in file order.
#[derive(Default)]
pub(super) struct Found {
    pub classes: Vec<ClassDump>,
    pub roots: Vec<Root>,
    /// They hold whole records only.
    pub pieces: Vec<Span>,
    pub hints: LayoutHints,
    /// Instance and array records.
    pub objects: u64,
    /// The bytes of their fields and object elements, which bound the number of edges.
    pub reference_bytes: u64,
    /// A bit for each type of primitive array.
    pub primitive_types: u16,
    pub damage: Option<(FileOffset, Damage)>,
}

impl Survey {
    pub fn take(file: &source::Stored, options: &Options) -> Result<Self> {
        let mut spans = Vec::new();
        let outline =
            Outline::read(&mut Window::new(file), Some(file.len()), options.dump, |_, span, _| spans.push(span))?;
        // A bit stands for 8 bytes of heap, so the first size does for a heap that is up to 8 times the file.
        let (mut shift, mut room) = (3, file.len() / 8 + (1 << 20));
        let most_room = 2 * file.len() + (256 << 20);
        loop {
            let mut addresses = AddressSet::new(shift, room)?;
            let (found, has_overflowed) = read_spans(file, &spans, outline.header.id_size, &mut addresses, options)?;
            if shift > 0 && !found.hints.are_addresses() {
                shift = 0;
            } else if !has_overflowed {
                return Ok(Self { outline, addresses, found });
            } else if room == most_room {
                return Err(Error::Implausible("its addresses are scattered as in no JVM's heap"));
            } else {
                room = most_room;
            }
        }
    }
}

fn read_spans(
    file: &source::Stored,
    spans: &[Span],
    id_size: IdSize,
    addresses: &mut AddressSet,
    options: &Options,
) -> Result<(Found, bool)> {
    let (shared, done) = (addresses.shared(), AtomicU64::new(0));
    let report = |bytes: u64| options.progress.report("Reading objects", done.fetch_add(bytes, Relaxed), file.len());
    let workers = each_task(
        spans.len(),
        || (Window::new(file), Inserter::new(&shared), Vec::new()),
        |(window, inserter, results), task| {
            results.push((task, read_span(window, spans[task], id_size, inserter, &report)));
        },
    );
    let (mut parts, mut has_overflowed) = (Vec::new(), false);
    for (mut window, mut inserter, results) in workers {
        window.check()?;
        inserter.flush();
        has_overflowed |= inserter.has_overflowed;
        parts.extend(results);
    }
    parts.sort_unstable_by_key(|(task, _)| *task);
    let mut all = Found::default();
    parts.into_iter().for_each(|(_, part)| all.append(part));
    Ok((all, has_overflowed))
}

fn read_span(
    window: &mut Window<&source::Stored>,
    span: Span,
    id_size: IdSize,
    inserter: &mut Inserter<'_>,
    report: &impl Fn(u64),
) -> Found {
    // Each arm is compiled for its size.
    match id_size {
        IdSize::Four => read_entries(window, span, IdSize::Four, inserter, report),
        IdSize::Eight => read_entries(window, span, IdSize::Eight, inserter, report),
    }
}

#[inline(always)]
fn read_entries(
    window: &mut Window<&source::Stored>,
    span: Span,
    id_size: IdSize,
    inserter: &mut Inserter<'_>,
    report: &impl Fn(u64),
) -> Found {
    let mut found = Found::default();
    let mut at = span.start;
    while at < span.end && found.damage.is_none() {
        let (start, piece_end) = (at, span.end.min(at.plus(PIECE_BYTES)));
        while at < piece_end {
            let entry = match read_entry(window, at, span.end, id_size) {
                Ok(entry) => entry,
                Err(damage) => {
                    found.damage = Some((at, damage));
                    break;
                }
            };
            at = entry.end;
            let address = match entry.item {
                Item::Instance { address, .. } => {
                    found.reference_bytes += entry.end.0 - entry.body.0;
                    address
                }
                Item::ObjectArray { address, length, .. } => {
                    found.reference_bytes += entry.end.0 - entry.body.0;
                    found.hints.see_object_array(address, length);
                    address
                }
                Item::PrimitiveArray { address, element, .. } => {
                    found.primitive_types |= 1 << element as u8;
                    address
                }
                Item::Class(class) if !class.address.is_null() => {
                    found.hints.see(class.address);
                    inserter.insert(class.address);
                    found.classes.push(*class);
                    continue;
                }
                Item::Root(root) => {
                    found.roots.push(root);
                    continue;
                }
                Item::Class(_) | Item::Marker => continue,
            };
            if !address.is_null() {
                found.objects += 1;
                found.hints.see(address);
                inserter.insert(address);
            }
        }
        found.pieces.push(Span { start, end: at });
        report(at.0 - start.0);
    }
    found
}

impl Found {
    fn append(&mut self, next: Self) {
        self.classes.extend(next.classes);
        self.roots.extend(next.roots);
        self.pieces.extend(next.pieces);
        self.hints.append(&next.hints);
        self.objects += next.objects;
        self.reference_bytes += next.reference_bytes;
        self.primitive_types |= next.primitive_types;
        self.damage = self.damage.or(next.damage);
    }
}
