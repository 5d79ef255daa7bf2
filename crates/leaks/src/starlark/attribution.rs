//! Gives each object to the nearest configured target or aspect.
//!
//! Dominators fail here: a depset is shared by every dependent, so none of them retains it. But the target that
//! made a depset node is fewer references away from it than any dependent is.

use std::collections::VecDeque;

use heap::{Bits, Cuts, Heap, ObjectId, Via};

use super::layout;
use super::owners::Owner;

/// What an owner holds through one provider or action, or through neither.
pub struct Share {
    pub owner: usize,
    pub part: Option<ObjectId>,
    pub bytes: u64,
    /// Its largest object.
    pub example: ObjectId,
}

pub struct Attribution {
    pub shares: Vec<Share>,
    /// What owners do not get: what Bazel reaches without them, such as packages and loaded files.
    common: Bits,
}

impl Attribution {
    pub fn new(heap: &Heap, owners: &[Owner]) -> heap::Result<Self> {
        let mut cuts = Cuts::default();
        owners.iter().flat_map(Owner::objects).for_each(|object| cuts.remove(object));
        // A running implementation sees all the data of its dependencies, and must not take it from them.
        for thread in heap.threads() {
            let locals = heap.references(thread.object).filter(|reference| matches!(reference.via, Via::Local { .. }));
            locals.for_each(|local| cuts.clear(thread.object, local));
        }
        let common = heap.paths_without(&cuts)?.reached().filter(|_| true)?;
        Ok(Self { shares: spread(heap, owners, &common, |_, _| {})?, common })
    }

    /// The objects that were given to the owners that pass `test`.
    pub fn objects_of(&self, heap: &Heap, owners: &[Owner], test: impl Fn(&Owner) -> bool) -> heap::Result<Bits> {
        let mut objects = Bits::new(heap.count())?;
        spread(heap, owners, &self.common, |owner, object| {
            if test(&owners[owner]) {
                objects.insert(object);
            }
        })?;
        Ok(objects)
    }
}

/// Searches breadth first from all owners at once.
fn spread(
    heap: &Heap,
    owners: &[Owner],
    common: &Bits,
    mut visit: impl FnMut(usize, ObjectId),
) -> heap::Result<Vec<Share>> {
    let classes = heap.classes();
    let is_part = |(id, _)| classes.extends(id, layout::INFO) || classes.extends(id, layout::ACTION);
    let is_part: Vec<bool> = classes.iter().map(is_part).collect();
    let mut seen = Bits::new(heap.count())?;
    let mut shares = Vec::new();
    let mut queue = VecDeque::new();
    for (number, owner) in owners.iter().enumerate() {
        queue.extend(owner.objects().filter(|object| seen.insert(*object)).map(|object| (object, number)));
        shares.push(Share { owner: number, part: None, bytes: 0, example: owner.value });
    }
    while let Some((object, mut number)) = queue.pop_front() {
        let owner = shares[number].owner;
        if shares[number].part.is_none() && is_part[heap.class_id(object).index()] {
            number = shares.len();
            shares.push(Share { owner, part: Some(object), bytes: 0, example: object });
        }
        let (share, size) = (&mut shares[number], heap.shallow(object));
        share.bytes += size;
        if size > heap.shallow(share.example) {
            share.example = object;
        }
        visit(owner, object);
        let unclaimed = heap.targets(object).iter().filter(|next| !common.contains(**next) && seen.insert(**next));
        queue.extend(unclaimed.map(|next| (*next, number)));
    }
    Ok(shares)
}
