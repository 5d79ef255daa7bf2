//! Arrays that are copies of one another, or hold nothing.

use std::ops::Range;

use heap::{Bits, ClassKind, ObjectId, Reader, Result, ValueType};
use java::Role;
use rayon::slice::ParallelSliceMut;
use twox_hash::XxHash3_128;

use super::Kind;
use super::ledger::{Ledger, Owners};

const ELEMENTS_PER_READ: usize = 1 << 16;
/// A short array of zeros is as likely a value, such as a point or a counter, as an unused buffer.
const SHORTEST_BUFFER: usize = 16;

/// What an array holds. Two with the same 128-bit hash are taken as equal.
pub struct Contents {
    pub hash: [u64; 2],
    pub length: usize,
    pub is_zero: bool,
}

pub fn contents(reader: &mut Reader<'_>, array: ObjectId, part: Range<usize>, seed: u64) -> Option<Contents> {
    let (mut hash, mut is_zero, mut start) = ([seed, 0], true, part.start);
    loop {
        let end = part.end.min(start.saturating_add(ELEMENTS_PER_READ));
        let (shape, bytes) = reader.array_bytes(array, start..end)?;
        let next = XxHash3_128::oneshot_with_seed(hash[0] ^ (shape.element as u64) << 8, bytes);
        hash = [next as u64, hash[1].rotate_left(1) ^ (next >> 64) as u64];
        is_zero = is_zero && bytes.iter().all(|byte| *byte == 0);
        if end >= part.end.min(shape.length) {
            return Some(Contents { hash, length: end.min(shape.length).saturating_sub(part.start), is_zero });
        }
        start = end;
    }
}

/// `of_strings` are left out.
pub fn survey(owners: &Owners<'_>, of_strings: &Bits) -> Result<Ledger> {
    let heap = owners.heap;
    let look = |(ledger, hashes): &mut (Ledger, Vec<([u64; 2], ObjectId)>), java: &mut java::Java<'_>, array| {
        if heap.class(array).kind == ClassKind::Array(ValueType::Object) {
            let is_unused = heap.targets(array).is_empty() && !is_part_of_collection(owners, array);
            if is_unused && java.reader.array(array).is_some_and(|shape| shape.length >= SHORTEST_BUFFER) {
                ledger.charge(owners, Kind::ZeroFilledArrays, array, heap.shallow(array));
            }
        } else if !of_strings.contains(array) && !is_lock(owners, array) {
            match contents(&mut java.reader, array, 0..usize::MAX, 0) {
                Some(Contents { is_zero: true, length: SHORTEST_BUFFER.., .. }) => {
                    ledger.charge(owners, Kind::ZeroFilledArrays, array, heap.shallow(array));
                }
                contents => hashes.extend(contents.map(|contents| (contents.hash, array))),
            }
        }
    };
    let (ledgers, hashes): (Vec<_>, Vec<_>) =
        owners.visit(|class| class.kind != ClassKind::Instance, look)?.into_iter().unzip();
    let (mut ledger, mut hashes) = (Ledger::from_iter(ledgers), hashes.concat());
    hashes.par_sort_unstable();
    for (_, copy) in hashes.chunk_by(|a, b| a.0 == b.0).flat_map(|equals| &equals[1..]) {
        ledger.charge(owners, Kind::DuplicateArrays, *copy, heap.shallow(*copy));
    }
    Ok(ledger)
}

fn is_part_of_collection(owners: &Owners<'_>, array: ObjectId) -> bool {
    owners.parent(array).map(|parent| owners.heap.class_id(parent)).is_some_and(|class| {
        owners.heap.classes()[class].kind == ClassKind::Instance
            && owners.scene.links.roles.of_instances(class) != Role::Ordinary
    })
}

/// HotSpot gives each class an empty `int[]` to lock while it is initialised.
fn is_lock(owners: &Owners<'_>, array: ObjectId) -> bool {
    let heap = owners.heap;
    let class = owners.parent(array).and_then(|parent| heap.as_class(parent));
    class
        .and_then(|class| heap.classes().static_value(class, "<init_lock>")?.address())
        .is_some_and(|lock| lock == heap.address(array))
}
