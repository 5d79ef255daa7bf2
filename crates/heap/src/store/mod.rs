//! Flat arrays that live in memory or in a file.

mod bits;
mod column;
pub mod memory;
mod offsets;
mod pile;
mod region;

pub use bits::Bits;
pub(crate) use column::{Column, Stored, prefetch, stored};
pub(crate) use offsets::Offsets;
pub(crate) use pile::Pile;
pub(crate) use region::Region;
