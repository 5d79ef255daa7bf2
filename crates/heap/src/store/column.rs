use std::marker::PhantomData;
use std::ops::{Deref, DerefMut};
use std::sync::atomic::{AtomicU8, AtomicU16, AtomicU32, AtomicU64};

use bytemuck::Pod;

use super::region::{Region, Writes};
use crate::{Error, Result};

/// An array of plain values, in memory or in a file as the budget allows.
pub struct Column<T> {
    pub(crate) region: Region,
    values: PhantomData<T>,
}

/// A part of the index whose columns go to the cache as they are. The rest of it is serialised.
pub(crate) trait Stored {
    fn regions(&self) -> Vec<&Region>;
    fn regions_mut(&mut self) -> Vec<&mut Region>;
}

/// Implements [`Stored`] for the given fields, which are columns or are stored themselves.
macro_rules! stored {
    ($part:ty: $($field:ident),+) => {
        impl $crate::store::Stored for $part {
            fn regions(&self) -> Vec<&$crate::store::Region> {
                [$($crate::store::Stored::regions(&self.$field)),+].concat()
            }

            fn regions_mut(&mut self) -> Vec<&mut $crate::store::Region> {
                [$($crate::store::Stored::regions_mut(&mut self.$field)),+].into_iter().flatten().collect()
            }
        }
    };
}
pub(crate) use stored;

impl<T> Stored for Column<T> {
    fn regions(&self) -> Vec<&Region> {
        vec![&self.region]
    }

    fn regions_mut(&mut self) -> Vec<&mut Region> {
        vec![&mut self.region]
    }
}

impl<T> Default for Column<T> {
    fn default() -> Self {
        Self { region: Region::default(), values: PhantomData }
    }
}

impl<T: Pod> Column<T> {
    pub fn zeroed(length: usize) -> Result<Self> {
        Self::reserve(length, Writes::Scattered)?.committed()
    }

    /// Like [`Self::zeroed`], for a column that is written about in order, and so does well in a file.
    pub(crate) fn streamed(length: usize) -> Result<Self> {
        Self::reserve(length, Writes::InOrder)?.committed()
    }

    fn committed(mut self) -> Result<Self> {
        self.commit(0, self.len())?;
        Ok(self)
    }

    /// Room for `length` zeros, of which only those that are committed may be written.
    pub(super) fn reserve(length: usize, writes: Writes) -> Result<Self> {
        let region = Region::reserve(length.saturating_mul(size_of::<T>()), writes).map_err(Error::NoRoom)?;
        Ok(Self { region, values: PhantomData })
    }

    /// Makes `length` values writable. If the disk is full, the `used` ones move to memory.
    pub(super) fn commit(&mut self, used: usize, length: usize) -> Result<()> {
        if let Err(error) = self.region.commit(length * size_of::<T>()) {
            let mut moved = Region::unbudgeted(self.region.bytes().len()).map_err(|_| Error::NoRoom(error))?;
            let used = used * size_of::<T>();
            moved.bytes_mut()[..used].copy_from_slice(&self.region.bytes()[..used]);
            self.region = moved;
        }
        Ok(())
    }

    pub fn copy_of(values: &[T]) -> Result<Self> {
        let mut column = Self::zeroed(values.len())?;
        column.copy_from_slice(values);
        Ok(column)
    }

    pub fn truncate(&mut self, length: usize) {
        self.region.truncate(length * size_of::<T>());
    }
}

impl<T: Pod> Deref for Column<T> {
    type Target = [T];

    #[inline(always)]
    fn deref(&self) -> &[T] {
        let bytes = self.region.bytes();
        // SAFETY: regions are aligned to 8, no column's type needs more, and any bytes are a valid `Pod`.
        unsafe { std::slice::from_raw_parts(bytes.as_ptr().cast(), bytes.len() / size_of::<T>()) }
    }
}

impl<T: Pod> DerefMut for Column<T> {
    #[inline(always)]
    fn deref_mut(&mut self) -> &mut [T] {
        let bytes = self.region.bytes_mut();
        // SAFETY: as in `deref`.
        unsafe { std::slice::from_raw_parts_mut(bytes.as_mut_ptr().cast(), bytes.len() / size_of::<T>()) }
    }
}

macro_rules! shared_view {
    ($($plain:ty => $atomic:ty),+) => {$(
        impl Column<$plain> {
            /// A view that several threads can write to.
            pub fn shared(&mut self) -> &[$atomic] {
                // SAFETY: an atomic has the size of its integer, regions are aligned to 8, and the borrow is unique.
                unsafe { &*(&raw mut **self as *const [$atomic]) }
            }
        }
    )+};
}
shared_view!(u8 => AtomicU8, u16 => AtomicU16, u32 => AtomicU32, u64 => AtomicU64);

/// Asks for `values[index]` to be brought into the cache. The index may be out of range.
#[inline(always)]
pub(crate) fn prefetch<T>(values: &[T], index: usize) {
    let address = values.as_ptr().wrapping_add(index);
    #[cfg(target_arch = "x86_64")]
    // SAFETY: a prefetch is a hint that never faults, and every x86-64 processor has it.
    unsafe {
        std::arch::x86_64::_mm_prefetch::<{ std::arch::x86_64::_MM_HINT_T0 }>(address.cast());
    }
    #[cfg(target_arch = "aarch64")]
    // SAFETY: a prefetch is a hint that never faults, and every 64-bit Arm processor has it.
    unsafe {
        std::arch::asm!("prfm pldl1keep, [{0}]", in(reg) address, options(nostack, readonly, preserves_flags));
    }
    let _ = address;
}
