//! The second pass: each object's class, size and edges.
//!
//! Edges are staged in file order, in runs of neighbouring objects, and put in object order afterwards.

use std::sync::atomic::{AtomicU16, AtomicU32, Ordering::Relaxed};
use std::sync::{Mutex, PoisonError};

use bytemuck::{Pod, Zeroable};
use hprof::{Address, Entry, FileOffset, IdSize, Item, Span, ValueType, Window, read_entry};

use super::plans::{NO_EDGE, Plan, Plans, Special};
use crate::addresses::AddressMap;
use crate::anchors::{BYTES_PER_ANCHOR, OBJECTS_PER_ANCHOR};
use crate::graph::{Extra, LARGE, MASKED_FIELDS, Pair, extras_of};
use crate::store::Pile;
use crate::{Bits, Error, Layout, ObjectId, Result};

const ELEMENTS_AT_ONCE: u64 = 8192;

/// Consecutive objects whose records, and whose staged edges, are consecutive too.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(super) struct Run {
    pub first: ObjectId,
    pub count: u32,
    pub file_offset: u64,
    pub staged_at: u64,
}

pub(super) struct Staged {
    pub edges: Pile<ObjectId>,
    pub runs: Pile<Run>,
}

/// What all threads share.
pub(super) struct Linker<'a> {
    pub id_size: IdSize,
    pub layout: Layout,
    pub plans: &'a Plans,
    pub addresses: &'a AddressMap,
    pub extras: &'a [Extra],
    pub has_extras: &'a Bits,
    pub shape_ids: &'a [AtomicU32],
    pub details: &'a [AtomicU16],
    pub degrees: &'a [AtomicU32],
    pub staged: Mutex<Staged>,
}

/// What one thread has gathered.
#[derive(Default)]
pub(super) struct Gathered {
    edges: Vec<ObjectId>,
    runs: Vec<Run>,
    pub large: Vec<[u64; 2]>,
    pub referents: Vec<Pair>,
    pub class_value_maps: Vec<ObjectId>,
    /// Only for a dump that repeats objects: those that are done, since the first record counts.
    pub done: Option<Bits>,
}

type FileWindow<'a> = Window<&'a source::Stored>;

impl Linker<'_> {
    pub fn link(&self, window: &mut FileWindow<'_>, piece: Span, gathered: &mut Gathered) -> Result<()> {
        #[cfg(target_arch = "x86_64")]
        if std::arch::is_x86_feature_detected!("popcnt") {
            // SAFETY: the processor has the one feature that the function is compiled for.
            return unsafe { self.link_with_popcnt(window, piece, gathered) };
        }
        self.link_piece(window, piece, gathered)
    }

    #[cfg(target_arch = "x86_64")]
    #[target_feature(enable = "popcnt")]
    fn link_with_popcnt(&self, window: &mut FileWindow<'_>, piece: Span, gathered: &mut Gathered) -> Result<()> {
        self.link_piece(window, piece, gathered)
    }

    #[inline(always)]
    fn link_piece(&self, window: &mut FileWindow<'_>, piece: Span, gathered: &mut Gathered) -> Result<()> {
        let (mut at, mut run_end) = (piece.start, FileOffset(0));
        while at < piece.end {
            let Ok(entry) = read_entry(window, at, piece.end, self.id_size) else {
                window.check()?;
                return Err(Error::Changed);
            };
            let (record, first_edge) = (std::mem::replace(&mut at, entry.end), gathered.edges.len());
            let Some(object) = self.link_object(window, &entry, gathered) else { continue };
            if self.has_extras.contains(object) {
                gathered.edges.extend(extras_of(self.extras, object).iter().map(|extra| extra.target));
            }
            self.degrees[object.index()].store((gathered.edges.len() - first_edge) as u32, Relaxed);
            match gathered.runs.last_mut() {
                Some(run)
                    if run_end == record
                        && run.first.0 + run.count == object.0
                        && run.count < OBJECTS_PER_ANCHOR
                        && record.0 - run.file_offset < BYTES_PER_ANCHOR =>
                {
                    run.count += 1;
                }
                _ => gathered.runs.push(Run {
                    first: object,
                    count: 1,
                    file_offset: record.0,
                    staged_at: first_edge as u64,
                }),
            }
            run_end = at;
        }
        window.check()?;
        self.stage(gathered)
    }

    #[inline(always)]
    fn link_object(&self, window: &mut FileWindow<'_>, entry: &Entry, gathered: &mut Gathered) -> Option<ObjectId> {
        let (Item::Instance { address, .. } | Item::ObjectArray { address, .. } | Item::PrimitiveArray { address, .. }) =
            entry.item
        else {
            return None;
        };
        let object = self.addresses.resolve(address)?;
        if gathered.done.as_mut().is_some_and(|done| !done.insert(object)) {
            return None;
        }
        let (class, detail) = match entry.item {
            Item::Instance { class, .. } => {
                let (plan, fields) =
                    (self.plans.instance(class), window.bytes(entry.body, (entry.end.0 - entry.body.0) as usize));
                (plan.class, self.link_fields(object, plan, fields, gathered))
            }
            Item::ObjectArray { class, length, .. } => {
                self.link_elements(window, entry, &mut gathered.edges);
                (self.plans.object_array(class), self.array_detail(object, ValueType::Object, length, gathered))
            }
            Item::PrimitiveArray { element, length, .. } => {
                (self.plans.primitive_array(element), self.array_detail(object, element, length, gathered))
            }
            _ => return None,
        };
        self.shape_ids[object.index()].store(class.0, Relaxed);
        self.details[object.index()].store(detail, Relaxed);
        Some(object)
    }

    /// Gives the mask of the fields that are set.
    #[inline(always)]
    fn link_fields(&self, object: ObjectId, plan: &Plan, fields: &[u8], gathered: &mut Gathered) -> u16 {
        let mut mask = 0;
        for (slot, &offset) in plan.references.iter().enumerate() {
            let address = if offset == NO_EDGE { 0 } else { self.id_size.read(fields, offset as usize) };
            let target = self.addresses.resolve(Address(address));
            if slot >= MASKED_FIELDS {
                if offset != NO_EDGE && offset as usize + self.id_size.bytes() > fields.len() {
                    break;
                }
                gathered.edges.push(target.unwrap_or(object));
            } else if let Some(target) = target {
                gathered.edges.push(target);
                mask |= 1 << slot;
            }
        }
        if let Some(special) = plan.special {
            self.link_special(object, special, fields, gathered);
        }
        mask
    }

    #[inline(never)]
    fn link_special(&self, object: ObjectId, special: Special, fields: &[u8], gathered: &mut Gathered) {
        match special {
            Special::Referent { offset } => {
                let target = self.addresses.resolve(Address(self.id_size.read(fields, offset as usize)));
                gathered.referents.extend(target.map(|target| Pair { source: object, target }));
            }
            Special::StackWords { offset } => {
                let words = IdSize::Four.read(fields, offset as usize);
                gathered.large.push([object.0.into(), self.layout.align(self.layout.stack_size(words))]);
            }
            Special::ClassValueMap => gathered.class_value_maps.push(object),
        }
    }

    #[inline(always)]
    fn link_elements(&self, window: &mut FileWindow<'_>, entry: &Entry, edges: &mut Vec<ObjectId>) {
        const AHEAD: usize = 16;
        let (mut at, id) = (entry.body, self.id_size.bytes());
        while at < entry.end {
            let length = (entry.end.0 - at.0).min(ELEMENTS_AT_ONCE * id as u64);
            let bytes = window.bytes(at, length as usize);
            let is_long = bytes.len() > 2 * AHEAD * id;
            for offset in (0..bytes.len()).step_by(id) {
                if is_long {
                    self.addresses.prefetch(Address(self.id_size.read(bytes, offset + AHEAD * id)));
                }
                if let Some(target) = self.addresses.resolve(Address(self.id_size.read(bytes, offset))) {
                    edges.push(target);
                }
            }
            at = at.plus(length);
        }
    }

    #[inline(always)]
    fn array_detail(&self, object: ObjectId, element: ValueType, length: u32, gathered: &mut Gathered) -> u16 {
        let size = self.layout.array_size(element, length.into());
        if size / 8 >= u64::from(LARGE) {
            gathered.large.push([object.0.into(), size]);
        }
        (size / 8).min(LARGE.into()) as u16
    }

    fn stage(&self, gathered: &mut Gathered) -> Result<()> {
        let mut staged = self.staged.lock().unwrap_or_else(PoisonError::into_inner);
        for mut run in gathered.runs.drain(..) {
            run.staged_at += staged.edges.len() as u64;
            staged.runs.push(run)?;
        }
        staged.edges.extend(&gathered.edges)?;
        gathered.edges.clear();
        gathered.edges.shrink_to(1 << 20);
        Ok(())
    }
}
