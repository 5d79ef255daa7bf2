//! Direct buffers, which hold much outside the heap behind little on it.

use finding::{Area, Bytes, counted};
use heap::{Bits, ObjectId, Result};
use java::NativeMemory;
use rustc_hash::FxHashMap;

use super::{Case, Inquiry};
use crate::holders::{self, Members, SuspectSet};

const LEAST_BYTES: u64 = 8 << 20;
const LEAST_GROWTH: u64 = 2 << 20;

pub(super) fn inquire(case: Case<'_>) -> Result<Inquiry> {
    let scene = case.scene;
    let mut inquiry = Inquiry { leads: Vec::new(), cleared: mapped_files(case).into_iter().collect() };
    let sizes: FxHashMap<ObjectId, u64> = scene.allocations().collect();
    let bytes: u64 = sizes.values().sum();
    let growth = case.earlier.map(|earlier| earlier.growth(bytes, |census| census.native_bytes));
    let amount = growth.map_or(bytes, |growth| growth.since_first);
    if !growth.map_or(bytes >= LEAST_BYTES, |growth| growth.passes(LEAST_GROWTH.max(bytes / 30))) {
        inquiry.cleared.extend(
            (bytes >= LEAST_BYTES).then(|| format!("Direct buffers hold {} and are not growing.", Bytes(bytes))),
        );
        return Ok(inquiry);
    }

    let members = Bits::of(scene.heap.count(), sizes.keys().copied())?;
    let weight = |buffer: ObjectId| sizes.get(&buffer).copied().unwrap_or(0);
    let held = holders::find(
        scene,
        &SuspectSet { members: &members, total: bytes, kind: Members::Counted { inside: &members, weight: &weight } },
    )?;
    let title = format!(
        "{} outside the heap in {}{}",
        Bytes(bytes),
        counted(sizes.len() as u64, "direct buffer"),
        case.more_than_before(Bytes(amount))
    );
    let on_heap = case.earlier.map_or(case.strong_bytes(), |earlier| earlier.added_by_classes());
    let share = amount as f64 / (amount + on_heap) as f64;
    let score = if case.failure.is_some() { share / 4.0 } else { 2.0 * share };
    inquiry.leads.push(case.lead("direct-buffers", title, Area::Direct, score).held(scene, held)?);
    Ok(inquiry)
}

fn mapped_files(case: Case<'_>) -> Option<String> {
    let size = |(_, memory): &(ObjectId, NativeMemory)| match memory {
        NativeMemory::MappedFile(bytes) => *bytes,
        NativeMemory::Allocated(_) => 0,
    };
    let bytes: u64 = case.scene.buffers.iter().map(size).sum();
    (bytes >= LEAST_BYTES).then(|| format!("Mapped files cover {}, which the system can page out.", Bytes(bytes)))
}
