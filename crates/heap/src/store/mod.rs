//! Flat arrays that live in memory or in a file.

mod bits;
mod column;
pub mod memory;
mod offsets;
mod pile;
mod region;

pub use bits::Bits;
pub use column::Column;
pub(crate) use column::{Stored, prefetch, stored};
pub(crate) use offsets::Offsets;
pub(crate) use pile::Pile;
pub(crate) use region::Region;
