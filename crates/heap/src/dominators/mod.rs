//! Dominators and retained sizes, by Semi-NCA over the objects that need it.
//!
//! Small trees with one way in and no way out (a string and its bytes) are folded into their owner first.

mod fold;
mod search;
mod semi_nca;
mod unfold;

pub(crate) use fold::Referrers;
pub(crate) use search::Search;

use crate::graph::look_up_large;
use crate::store::{Column, stored};
use crate::{Bits, ObjectId, Parent, Result, Strength};

/// In place of a retained size that is in the table of large ones.
const LARGE: u32 = u32::MAX;

#[derive(Default)]
pub(crate) struct Dominators {
    pub parents: Column<u32>,
    /// In words of 8 bytes.
    retained: Column<u32>,
    large: Column<[u64; 2]>,
    strengths: Column<u8>,
}
stored!(Dominators: parents, retained, large, strengths);

impl Dominators {
    pub fn reachable(&self) -> Result<Bits> {
        Bits::where_value(&self.strengths, |strength| strength != Strength::Unreachable as u8)
    }

    #[inline]
    pub fn parent(&self, object: ObjectId) -> Parent {
        Parent::unpack(self.parents[object.index()])
    }

    #[inline]
    pub fn retained(&self, object: ObjectId) -> u64 {
        match self.retained[object.index()] {
            LARGE => look_up_large(&self.large, object),
            words => u64::from(words) * 8,
        }
    }

    #[inline]
    pub fn strength(&self, object: ObjectId) -> Strength {
        Strength::from_code(self.strengths[object.index()])
    }
}
