use std::ops::{Deref, DerefMut};

use bytemuck::Pod;

use super::Column;
use super::region::Writes;
use crate::{Error, Result};

const COMMIT_STEP: usize = 4 << 20;

/// A column that grows up to a known bound, and never moves while it does.
pub(crate) struct Pile<T> {
    column: Column<T>,
    length: usize,
    committed: usize,
}

impl<T: Pod> Pile<T> {
    pub fn with_bound(bound: usize) -> Result<Self> {
        Ok(Self { column: Column::reserve(bound, Writes::InOrder)?, length: 0, committed: 0 })
    }

    #[inline(always)]
    pub fn push(&mut self, value: T) -> Result<()> {
        if self.length == self.committed {
            self.make_room(1)?;
        }
        self.column[self.length] = value;
        self.length += 1;
        Ok(())
    }

    pub fn extend(&mut self, values: &[T]) -> Result<()> {
        if self.length + values.len() > self.committed {
            self.make_room(values.len())?;
        }
        self.column[self.length..][..values.len()].copy_from_slice(values);
        self.length += values.len();
        Ok(())
    }

    #[inline(always)]
    pub fn pop(&mut self) -> Option<T> {
        self.length = self.length.checked_sub(1)?;
        Some(self.column[self.length])
    }

    /// Hands back the memory of values that were popped.
    #[cold]
    pub fn release_spare(&mut self) {
        self.column.region.discard(self.length * size_of::<T>()..self.committed * size_of::<T>());
    }

    pub fn drop_front(&mut self, count: usize) {
        self.copy_within(count.., 0);
        self.length -= count;
    }

    pub fn into_column(mut self) -> Column<T> {
        self.column.truncate(self.length);
        self.column
    }

    #[cold]
    fn make_room(&mut self, more: usize) -> Result<()> {
        // Bounds come from an earlier pass over the same dump.
        if self.length + more > self.column.len() {
            return Err(Error::Changed);
        }
        self.committed = self.column.len().min(self.length + more + COMMIT_STEP);
        self.column.commit(self.length, self.committed)
    }
}

impl<T: Pod> Deref for Pile<T> {
    type Target = [T];

    #[inline(always)]
    fn deref(&self) -> &[T] {
        &self.column[..self.length]
    }
}

impl<T: Pod> DerefMut for Pile<T> {
    #[inline(always)]
    fn deref_mut(&mut self) -> &mut [T] {
        &mut self.column[..self.length]
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn releasing_spare_memory_keeps_every_value() {
        let (all, kept) = (3_000_000u64, 700_001u64);
        let mut pile = Pile::with_bound(all as usize).unwrap();
        (1..=all).for_each(|value| pile.push(value).unwrap());
        (kept..all).for_each(|_| _ = pile.pop());
        pile.release_spare();
        (kept + 1..=all).for_each(|value| pile.push(value).unwrap());
        assert!(pile.iter().copied().eq(1..=all));
    }
}
