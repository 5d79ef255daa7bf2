//! The instances of a class.

use heap::parallel::each_chunk;
use heap::{Bits, Heap, ObjectId, Strength, Tally};
use serde::Serialize;

use crate::row::reading;
use crate::top::Top;
use crate::{ObjectRow, Page, Result, lookup};

#[derive(Debug, Serialize)]
pub struct Instances {
    pub class: String,
    /// The class object's address, or one for each loader that defines such a class.
    pub class_objects: Vec<String>,
    /// These two count reachable instances, shown or not.
    pub objects: u64,
    pub shallow: u64,
    pub unreachable_objects: u64,
    pub instances: Vec<ObjectRow>,
}

#[derive(Clone, Copy, Debug)]
pub enum Choice {
    /// By retained size.
    Largest(Page),
    /// So many, evenly spread over all in address order.
    Sample(usize),
}

pub fn of(heap: &Heap, class: &str, choice: Choice) -> Result<Instances> {
    let named = lookup::class(heap, class)?;
    let mask = named.mask(heap);
    let is_wanted = |object| mask[heap.class_id(object).index()] && heap.strength(object) != Strength::Unreachable;
    let chosen = match choice {
        Choice::Largest(page) => page.of(largest(heap, page.end(), is_wanted)).collect(),
        Choice::Sample(size) => spread(&Bits::from_fn(heap.count(), is_wanted)?, size),
    };
    let totals = || named.classes.iter().map(|class| heap.totals().of(*class));
    let reachable: Tally = totals().map(heap::ClassTotals::reachable).sum();
    let class_objects = named.classes.iter().filter_map(|class| heap.classes()[*class].object);
    Ok(Instances {
        class_objects: class_objects.map(|object| heap.address(object).to_string()).collect(),
        objects: reachable.objects,
        shallow: reachable.bytes,
        unreachable_objects: totals().map(|class| class.with(Strength::Unreachable).objects).sum(),
        instances: reading(heap, |java| chosen.into_iter().map(|object| ObjectRow::of(java, object)).collect())?,
        class: named.name,
    })
}

fn largest(heap: &Heap, most: usize, is_wanted: impl Fn(ObjectId) -> bool + Sync) -> Vec<ObjectId> {
    let parts = each_chunk(
        heap.count(),
        || Top::new(most),
        |top, range| {
            for object in range.map(ObjectId::from_index).filter(|object| is_wanted(*object)) {
                top.offer(heap.retained(object), object);
            }
        },
    );
    Top::merged(most, parts).objects()
}

/// The middle one of each of `size` equal parts.
fn spread(members: &Bits, size: usize) -> Vec<ObjectId> {
    let count = u128::from(members.count());
    let size = count.min(size as u128);
    let mut ranks = (0..size).map(|part| ((2 * part + 1) * count / (2 * size)) as usize).peekable();
    members.iter().enumerate().filter(|(rank, _)| ranks.next_if_eq(rank).is_some()).map(|(_, object)| object).collect()
}
