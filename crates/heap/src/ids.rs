use bytemuck::{Pod, Zeroable};
use serde::{Deserialize, Serialize};

/// Object numbers have 32 bits, less a few that stand for "none" and "root".
pub const MAX_OBJECTS: u64 = u32::MAX as u64 - 15;

/// An object's rank in address order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Pod, Zeroable, Serialize, Deserialize)]
#[repr(transparent)]
pub struct ObjectId(pub(crate) u32);

impl ObjectId {
    /// `index` is below the heap's object count.
    #[inline]
    pub fn from_index(index: usize) -> Self {
        Self(index as u32)
    }

    #[inline]
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

/// A class's place in [`Classes`](crate::Classes). A superclass comes before its subclasses.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub struct ClassId(pub(crate) u32);

impl ClassId {
    #[inline]
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

/// What lies above an object in the dominator tree, or in a tree of paths.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Parent {
    Unreached,
    Root,
    Object(ObjectId),
}

impl Parent {
    /// Unreached is zero, so that a fresh column needs no filling.
    #[inline]
    pub(crate) fn pack(self) -> u32 {
        match self {
            Self::Unreached => 0,
            Self::Root => 1,
            Self::Object(object) => object.0 + 2,
        }
    }

    #[inline]
    pub(crate) fn unpack(packed: u32) -> Self {
        match packed {
            0 => Self::Unreached,
            1 => Self::Root,
            _ => Self::Object(ObjectId(packed - 2)),
        }
    }

    #[inline]
    pub fn object(self) -> Option<ObjectId> {
        match self {
            Self::Object(object) => Some(object),
            Self::Unreached | Self::Root => None,
        }
    }
}
