//! The second pass: each object's class, size and edges.
//!
//! Edges are staged in file order, in runs of neighbouring objects, and put in object order afterwards.

use std::sync::atomic::{AtomicU16, AtomicU32, Ordering::Relaxed};
use std::sync::{Mutex, MutexGuard, PoisonError};

use bytemuck::{Pod, Zeroable};
use hprof::{Address, Entry, FileOffset, IdSize, Item, Span, ValueType, Window, read_entry, split_instance};

use super::edges::Edges;
use super::plans::{NO_EDGE, Plan, Plans, RecentPlans, Special};
use crate::addresses::{AddressMap, Neighbourhood};
use crate::anchors::{BYTES_PER_ANCHOR, OBJECTS_PER_ANCHOR};
use crate::graph::{Extra, LARGE, MASKED_FIELDS, Pair, extras_of};
use crate::store::Pile;
use crate::{Bits, Error, Layout, ObjectId, Result};

/// A longer object array is staged piece by piece, since it may have half a billion elements.
const LONG_ARRAY_BYTES: u64 = 64 << 10;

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

impl Staged {
    fn take(&mut self, edges: &mut Vec<ObjectId>) -> Result<()> {
        self.edges.extend(edges).map(|()| edges.clear())
    }
}

/// What all threads share. Knowing the size of an identifier when compiling saves a branch at each one.
pub(super) struct Linker<'a, const ID_BYTES: usize> {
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
    edges: Edges,
    neighbourhood: Neighbourhood,
    runs: Vec<Run>,
    pub large: Vec<[u64; 2]>,
    pub referents: Vec<Pair>,
    pub class_value_maps: Vec<ObjectId>,
    /// Only for a dump that repeats objects: those that are done, since the first record counts.
    pub done: Option<Bits>,
}

type FileWindow<'a> = Window<&'a source::Stored>;

impl<const ID_BYTES: usize> Linker<'_, ID_BYTES> {
    const ID_SIZE: IdSize = if ID_BYTES == 4 { IdSize::Four } else { IdSize::Eight };

    pub fn link(&self, window: &mut FileWindow<'_>, piece: Span, gathered: &mut Gathered) -> Result<()> {
        #[cfg(target_arch = "x86_64")]
        if is_x86_feature_detected!("popcnt") && is_x86_feature_detected!("bmi2") {
            // SAFETY: the processor has the features that the function is compiled for.
            return unsafe { self.link_with_bit_instructions(window, piece, gathered) };
        }
        self.link_piece(window, piece, gathered)
    }

    #[cfg(target_arch = "x86_64")]
    #[target_feature(enable = "popcnt,bmi2")]
    fn link_with_bit_instructions(
        &self,
        window: &mut FileWindow<'_>,
        piece: Span,
        gathered: &mut Gathered,
    ) -> Result<()> {
        self.link_piece(window, piece, gathered)
    }

    #[inline(always)]
    fn link_piece(&self, window: &mut FileWindow<'_>, piece: Span, gathered: &mut Gathered) -> Result<()> {
        let (mut at, mut run_end) = (piece.start, FileOffset(0));
        let mut plans = RecentPlans::new(self.plans);
        while at < piece.end {
            let Ok(entry) = read_entry(window, at, piece.end, Self::ID_SIZE) else {
                window.check()?;
                return Err(Error::Changed);
            };
            let (record, first_edge) = (std::mem::replace(&mut at, entry.end), gathered.edges.count());
            let Some(object) = self.link_object(window, &entry, &mut plans, gathered) else { continue };
            if matches!(entry.item, Item::ObjectArray { .. }) {
                if entry.end.0 - entry.body.0 > LONG_ARRAY_BYTES {
                    self.stage_long_array(object, window, record, &entry, gathered)?;
                    continue;
                }
                self.link_elements(object, window.bytes(entry.body, (entry.end.0 - entry.body.0) as usize), gathered);
            }
            if self.has_extras.contains(object) {
                let extras = extras_of(self.extras, object).iter().map(|extra| extra.target);
                gathered.edges.resolved(self.addresses).extend(extras);
            }
            self.degrees[object.index()].store((gathered.edges.count() - first_edge) as u32, Relaxed);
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
            if gathered.done.is_none() {
                at = self.extend_run(window.at_hand(at), Span { start: at, end: piece.end }, &mut plans, gathered);
            }
            run_end = at;
        }
        window.check()?;
        self.stage(gathered).map(drop)
    }

    /// Adds the ordinary instances that follow to the last run, with few checks each. Gives where they end.
    #[inline(always)]
    fn extend_run(&self, bytes: &[u8], span: Span, plans: &mut RecentPlans<'_>, gathered: &mut Gathered) -> FileOffset {
        let Gathered { edges, neighbourhood, runs, .. } = gathered;
        let Some(run) = runs.last_mut() else { return span.start };
        let room = span.end.0.min(run.file_offset + BYTES_PER_ANCHOR).saturating_sub(span.start.0);
        let bytes = &bytes[..bytes.len().min(room as usize)];
        let (mut rest, mut object) = (bytes, ObjectId(run.first.0 + run.count));
        let end = run.first.0.saturating_add(OBJECTS_PER_ANCHOR);
        while object.0 < end
            && let Some(([address, class], fields, after)) = split_instance(rest, Self::ID_SIZE)
            && let plan @ Plan { special: None, .. } = plans.instance(class)
            && plan.references.len() <= MASKED_FIELDS
            && self.addresses.resolve_near(address, neighbourhood) == Some(object)
            && !self.has_extras.contains(object)
        {
            let mask = edges.add_set(object, Self::targets(&plan.references, fields), self.addresses);
            self.shape_ids[object.index()].store(plan.class.0, Relaxed);
            self.details[object.index()].store(mask, Relaxed);
            self.degrees[object.index()].store(mask.count_ones(), Relaxed);
            (rest, object) = (after, ObjectId(object.0 + 1));
        }
        run.count = object.0 - run.first.0;
        span.start.plus((bytes.len() - rest.len()) as u64)
    }

    /// A field that is no edge lies past the end, and so reads as null.
    #[inline(always)]
    fn targets(offsets: &[u32], fields: &[u8]) -> impl Iterator<Item = Address> {
        offsets.iter().map(|offset| Address(Self::ID_SIZE.read(fields, *offset as usize)))
    }

    #[inline(always)]
    fn link_object(
        &self,
        window: &mut FileWindow<'_>,
        entry: &Entry,
        plans: &mut RecentPlans<'_>,
        gathered: &mut Gathered,
    ) -> Option<ObjectId> {
        let (Item::Instance { address, .. } | Item::ObjectArray { address, .. } | Item::PrimitiveArray { address, .. }) =
            entry.item
        else {
            return None;
        };
        let object = self.addresses.resolve_near(address, &mut gathered.neighbourhood)?;
        if gathered.done.as_mut().is_some_and(|done| !done.insert(object)) {
            return None;
        }
        let (class, detail) = match entry.item {
            Item::Instance { class, .. } => {
                let (plan, fields) =
                    (plans.instance(class), window.bytes(entry.body, (entry.end.0 - entry.body.0) as usize));
                (plan.class, self.link_fields(object, plan, fields, gathered))
            }
            Item::ObjectArray { class, length, .. } => {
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
        let (masked, further) = plan.references.split_at(plan.references.len().min(MASKED_FIELDS));
        let mask = gathered.edges.add_set(object, Self::targets(masked, fields), self.addresses);
        let is_there = |offset: &&u32| **offset == NO_EDGE || **offset as usize + ID_BYTES <= fields.len();
        for target in Self::targets(further, fields).take(further.iter().take_while(is_there).count()) {
            gathered.edges.add(object, target, self.addresses);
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
                let target = self.addresses.resolve(Address(Self::ID_SIZE.read(fields, offset as usize)));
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
    fn link_elements(&self, array: ObjectId, elements: &[u8], gathered: &mut Gathered) {
        for elements in elements.chunks(MASKED_FIELDS * ID_BYTES) {
            let targets = elements.chunks_exact(ID_BYTES).map(|element| Address(Self::ID_SIZE.read(element, 0)));
            gathered.edges.add_set(array, targets, self.addresses);
        }
    }

    /// Keeps the lock throughout, so that the array's edges lie together.
    #[inline(always)]
    fn stage_long_array(
        &self,
        array: ObjectId,
        window: &mut FileWindow<'_>,
        record: FileOffset,
        entry: &Entry,
        gathered: &mut Gathered,
    ) -> Result<()> {
        let mut staged = self.stage(gathered)?;
        let first_edge = staged.edges.len();
        for start in (entry.body.0..entry.end.0).step_by(LONG_ARRAY_BYTES as usize) {
            let elements = window.bytes(FileOffset(start), (entry.end.0 - start).min(LONG_ARRAY_BYTES) as usize);
            self.link_elements(array, elements, gathered);
            staged.take(gathered.edges.resolved(self.addresses))?;
        }
        extras_of(self.extras, array).iter().try_for_each(|extra| staged.edges.push(extra.target))?;
        self.degrees[array.index()].store((staged.edges.len() - first_edge) as u32, Relaxed);
        staged.runs.push(Run { first: array, count: 1, file_offset: record.0, staged_at: first_edge as u64 })
    }

    #[inline(always)]
    fn array_detail(&self, object: ObjectId, element: ValueType, length: u32, gathered: &mut Gathered) -> u16 {
        let size = self.layout.array_size(element, length.into());
        if size / 8 >= u64::from(LARGE) {
            gathered.large.push([object.0.into(), size]);
        }
        (size / 8).min(LARGE.into()) as u16
    }

    #[inline(always)]
    fn stage(&self, gathered: &mut Gathered) -> Result<MutexGuard<'_, Staged>> {
        let edges = gathered.edges.resolved(self.addresses);
        let mut staged = self.staged.lock().unwrap_or_else(PoisonError::into_inner);
        for mut run in gathered.runs.drain(..) {
            run.staged_at += staged.edges.len() as u64;
            staged.runs.push(run)?;
        }
        staged.take(edges)?;
        Ok(staged)
    }
}
