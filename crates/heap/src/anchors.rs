use hprof::FileOffset;

use crate::ObjectId;
use crate::store::{Column, stored};

/// The most objects, and file bytes, from one anchor to the next.
pub(crate) const OBJECTS_PER_ANCHOR: u32 = 64;
pub(crate) const BYTES_PER_ANCHOR: u64 = 32 << 10;

/// Where objects are in the file. Most follow their predecessor, so only some offsets are kept.
#[derive(Default)]
pub(crate) struct Anchors {
    pub objects: Column<ObjectId>,
    pub offsets: Column<u64>,
}
stored!(Anchors: objects, offsets);

impl Anchors {
    /// The nearest anchored object at or before `object`, and its offset.
    pub fn before(&self, object: ObjectId) -> Option<(ObjectId, FileOffset)> {
        let at = self.objects.partition_point(|anchored| *anchored <= object).checked_sub(1)?;
        Some((self.objects[at], FileOffset(self.offsets[at])))
    }
}
