use rayon::prelude::*;

use super::{Column, stored};
use crate::parallel::CHUNK;
use crate::{ObjectId, Result};

/// A set of objects, at one bit for each object of the heap.
#[derive(Default)]
pub struct Bits {
    pub(crate) words: Column<u64>,
}
stored!(Bits: words);

impl Bits {
    pub fn new(objects: usize) -> Result<Self> {
        Ok(Self { words: Column::zeroed(objects.div_ceil(64))? })
    }

    /// The objects that pass `test`, which runs on all cores.
    pub fn from_fn(objects: usize, test: impl Fn(ObjectId) -> bool + Sync) -> Result<Self> {
        Self::from_words(objects, |word| {
            let members = word * 64..objects.min(word * 64 + 64);
            members.fold(0, |bits, index| bits | u64::from(test(ObjectId::from_index(index))) << (index % 64))
        })
    }

    /// The objects whose entry in a column passes `test`. It is several times faster than [`Self::from_fn`].
    pub(crate) fn where_value<T: Copy + Sync>(values: &[T], test: impl Fn(T) -> bool + Sync) -> Result<Self> {
        Self::from_words(values.len(), |word| {
            let values = &values[word * 64..values.len().min(word * 64 + 64)];
            values.iter().rev().fold(0, |bits, value| bits << 1 | u64::from(test(*value)))
        })
    }

    pub fn of(objects: usize, members: impl IntoIterator<Item = ObjectId>) -> Result<Self> {
        let mut bits = Self::new(objects)?;
        for member in members {
            bits.insert(member);
        }
        Ok(bits)
    }

    pub(crate) fn from_words(objects: usize, word_at: impl Fn(usize) -> u64 + Sync) -> Result<Self> {
        let mut bits = Self::new(objects)?;
        bits.words.par_iter_mut().with_min_len(CHUNK / 64).enumerate().for_each(|(at, word)| *word = word_at(at));
        Ok(bits)
    }

    #[inline(always)]
    pub fn contains(&self, object: ObjectId) -> bool {
        self.words[object.index() / 64] >> (object.index() % 64) & 1 != 0
    }

    /// Whether the object is new to the set.
    #[inline(always)]
    pub fn insert(&mut self, object: ObjectId) -> bool {
        let (word, bit) = (&mut self.words[object.index() / 64], 1 << (object.index() % 64));
        let is_new = *word & bit == 0;
        *word |= bit;
        is_new
    }

    pub fn count(&self) -> u64 {
        self.words.iter().map(|word| u64::from(word.count_ones())).sum()
    }

    pub fn iter(&self) -> impl Iterator<Item = ObjectId> {
        self.iter_in(0..self.words.len() * 64)
    }

    /// The members in a range that starts at a multiple of 64, and ends at one or at the last object.
    pub fn iter_in(&self, range: std::ops::Range<usize>) -> impl Iterator<Item = ObjectId> {
        (range.start / 64..range.end.div_ceil(64)).flat_map(|at| members_of(at, self.words[at]))
    }

    /// Like [`Self::iter_in`], for loops over all objects: it compiles to far less.
    #[inline(always)]
    pub fn each_in(&self, range: std::ops::Range<usize>, mut work: impl FnMut(ObjectId)) {
        for (at, word) in (range.start / 64..).zip(&self.words[range.start / 64..range.end.div_ceil(64)]) {
            for member in members_of(at, *word) {
                work(member);
            }
        }
    }

    /// Like [`Self::iter_in`], for the members that `other` has too.
    pub fn iter_shared_in(&self, other: &Self, range: std::ops::Range<usize>) -> impl Iterator<Item = ObjectId> {
        (range.start / 64..range.end.div_ceil(64)).flat_map(|at| members_of(at, self.words[at] & other.words[at]))
    }

    pub fn try_clone(&self) -> Result<Self> {
        Self::from_words(self.words.len() * 64, |at| self.words[at])
    }

    pub fn both(&self, other: &Self) -> Result<Self> {
        Self::from_words(self.words.len() * 64, |at| self.words[at] & other.words[at])
    }

    pub fn either(&self, other: &Self) -> Result<Self> {
        Self::from_words(self.words.len() * 64, |at| self.words[at] | other.words[at])
    }

    pub fn without(&self, other: &Self) -> Result<Self> {
        Self::from_words(self.words.len() * 64, |at| self.words[at] & !other.words[at])
    }

    /// The members that pass `test`, which runs on all cores.
    pub fn filter(&self, test: impl Fn(ObjectId) -> bool + Sync) -> Result<Self> {
        Self::from_words(self.words.len() * 64, |at| {
            members_of(at, self.words[at]).fold(0, |bits, object| bits | u64::from(test(object)) << (object.0 % 64))
        })
    }
}

#[inline(always)]
fn members_of(at: usize, mut word: u64) -> impl Iterator<Item = ObjectId> {
    std::iter::from_fn(move || {
        let bit = (word != 0).then(|| word.trailing_zeros())?;
        word &= word - 1;
        Some(ObjectId::from_index(at * 64 + bit as usize))
    })
}
