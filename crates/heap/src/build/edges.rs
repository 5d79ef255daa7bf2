//! One thread's edges, whose targets are looked up in batches to hide the cache misses.

use hprof::Address;

use crate::ObjectId;
use crate::addresses::AddressMap;
use crate::graph::MASKED_FIELDS;

const BATCH: usize = 1024;

/// Between calls the batch has room for an instance's masked fields.
pub(super) struct Edges {
    resolved: Vec<ObjectId>,
    targets: Box<[Address; BATCH]>,
    /// An edge whose target is not in the dump leads back to its source.
    sources: Box<[ObjectId; BATCH]>,
    waiting: usize,
}

impl Default for Edges {
    fn default() -> Self {
        Self {
            resolved: Vec::new(),
            targets: Box::new([Address::NULL; _]),
            sources: Box::new([ObjectId(0); _]),
            waiting: 0,
        }
    }
}

impl Edges {
    #[inline(always)]
    pub fn count(&self) -> usize {
        self.resolved.len() + self.waiting
    }

    /// Adds an edge for each of up to [`MASKED_FIELDS`] targets that is not null, and gives the mask of those.
    /// Which fields are null cannot be predicted, so there is no branch on it.
    #[inline(always)]
    pub fn add_set(&mut self, source: ObjectId, targets: impl Iterator<Item = Address>, map: &AddressMap) -> u16 {
        let (mut mask, mut bit, mut waiting) = (0, 1u16, self.waiting);
        let (all_targets, sources) = (&mut *self.targets, &mut *self.sources);
        for target in targets {
            (all_targets[waiting % BATCH], sources[waiting % BATCH]) = (target, source);
            waiting += usize::from(!target.is_null());
            mask |= bit * u16::from(!target.is_null());
            bit <<= 1;
        }
        self.advance_to(waiting, map);
        mask
    }

    /// Adds an edge even for null.
    #[inline(always)]
    pub fn add(&mut self, source: ObjectId, target: Address, map: &AddressMap) {
        (self.targets[self.waiting], self.sources[self.waiting]) = (target, source);
        self.advance_to(self.waiting + 1, map);
    }

    #[inline(always)]
    fn advance_to(&mut self, waiting: usize, map: &AddressMap) {
        self.waiting = waiting;
        if waiting > BATCH - MASKED_FIELDS {
            self.resolved(map);
        }
    }

    /// All edges so far.
    #[inline(always)]
    pub fn resolved(&mut self, map: &AddressMap) -> &mut Vec<ObjectId> {
        let waiting = std::mem::take(&mut self.waiting);
        map.resolve_all(&self.targets[..waiting], &mut self.sources[..waiting]);
        self.resolved.extend_from_slice(&self.sources[..waiting]);
        &mut self.resolved
    }
}
