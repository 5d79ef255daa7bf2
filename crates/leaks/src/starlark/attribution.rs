//! Gives each object to the nearest configured target or aspect.
//!
//! Dominators fail here: a depset is shared by every dependent, so none of them retains it. But the target that
//! made a depset node is fewer references away from it than any dependent is.

use std::collections::VecDeque;

use heap::{Bits, Column, Cuts, Heap, ObjectId, Via};

use super::layout;
use super::owners::Owner;

/// What an owner holds through one provider or action, or through neither.
pub struct Share {
    pub owner: usize,
    pub part: Option<ObjectId>,
    pub bytes: u64,
    /// Its largest object.
    pub example: ObjectId,
    example_bytes: u64,
}

impl Share {
    fn new(owner: usize, part: Option<ObjectId>, example: ObjectId) -> Self {
        Self { owner, part, bytes: 0, example, example_bytes: 0 }
    }

    fn add(&mut self, object: ObjectId, bytes: u64) {
        self.bytes += bytes;
        if bytes > self.example_bytes {
            (self.example, self.example_bytes) = (object, bytes);
        }
    }
}

pub struct Attribution {
    pub shares: Vec<Share>,
    /// By object: one more than its owner's implementation, or zero.
    makers: Column<u32>,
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
        // Owners do not get what Bazel reaches without them, such as packages and loaded files.
        let common = heap.paths_without(&cuts)?.reached().try_clone()?;
        let mut attribution = Self { shares: Vec::new(), makers: Column::zeroed(heap.count())? };
        attribution.spread(heap, owners, common);
        Ok(attribution)
    }

    /// The objects that were given to the owners with that implementation.
    pub fn objects_of(&self, implementation: usize) -> heap::Result<Bits> {
        Bits::from_fn(self.makers.len(), |object| self.makers[object.index()] as usize == implementation + 1)
    }

    /// Searches breadth first from all owners at once.
    fn spread(&mut self, heap: &Heap, owners: &[Owner], mut seen: Bits) {
        const AHEAD: usize = 8;
        let classes = heap.classes();
        let is_part = |(id, _)| classes.extends(id, layout::INFO) || classes.extends(id, layout::ACTION);
        let is_part: Vec<bool> = classes.iter().map(is_part).collect();
        let mut queue = VecDeque::new();
        for (number, owner) in owners.iter().enumerate() {
            queue.extend(owner.objects().filter(|object| seen.insert(*object)).map(|object| (object, number)));
            self.shares.push(Share::new(number, None, owner.value));
        }
        while let Some((object, mut number)) = queue.pop_front() {
            if let Some(((near, _), (far, _))) = queue.get(AHEAD).zip(queue.get(2 * AHEAD)) {
                heap.prefetch(*near, *far);
            }
            let owner = self.shares[number].owner;
            if self.shares[number].part.is_none() && is_part[heap.class_id(object).index()] {
                number = self.shares.len();
                self.shares.push(Share::new(owner, Some(object), object));
            }
            self.shares[number].add(object, heap.shallow(object));
            self.makers[object.index()] = owners[owner].implementation as u32 + 1;
            for &next in heap.targets(object).iter().filter(|next| seen.insert(**next)) {
                queue.push_back((next, number));
            }
        }
    }
}
