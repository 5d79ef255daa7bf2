use std::ops::Range;

use serde::{Deserialize, Serialize};

use super::{Column, prefetch, stored};

/// Where each object's edges start. Offsets may pass 32 bits, at four bytes an object.
#[derive(Default, Serialize, Deserialize)]
pub(crate) struct Offsets {
    #[serde(skip)]
    low: Column<u32>,
    /// The indexes at which the offset has passed another multiple of 2^32.
    wraps: Vec<usize>,
}
stored!(Offsets: low);

impl Offsets {
    /// `degrees` has one entry more than there are objects.
    pub fn from_degrees(mut degrees: Column<u32>) -> Self {
        let (mut total, mut wraps) = (0u32, Vec::new());
        for (index, entry) in degrees.iter_mut().enumerate() {
            let (next, has_wrapped) = total.overflowing_add(std::mem::replace(entry, total));
            if has_wrapped {
                wraps.push(index + 1);
            }
            total = next;
        }
        Self { low: degrees, wraps }
    }

    #[inline(always)]
    pub fn start(&self, index: usize) -> usize {
        let high = if self.wraps.is_empty() { 0 } else { self.wraps.partition_point(|wrap| *wrap <= index) as u64 };
        (high << 32 | u64::from(self.low[index])) as usize
    }

    #[inline(always)]
    pub fn range(&self, index: usize) -> Range<usize> {
        let start = self.start(index);
        start..start + self.low[index + 1].wrapping_sub(self.low[index]) as usize
    }

    #[inline(always)]
    pub fn prefetch(&self, index: usize) {
        prefetch(&self.low, index);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn offsets_pass_32_bits() {
        let degrees = [3, u32::MAX, 0, u32::MAX - 1, 5, 0];
        let offsets = Offsets::from_degrees(Column::copy_of(&degrees).unwrap());
        let mut start = 0;
        for (index, degree) in degrees[..5].iter().enumerate() {
            assert_eq!(offsets.range(index), start..start + *degree as usize);
            start += *degree as usize;
        }
        assert!(start > 1 << 33);
    }
}
