//! Address to object number and back: an object's number is the rank of its bit in a bitmap of addresses.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Mutex, PoisonError};

use hprof::Address;
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use crate::store::{Column, prefetch, stored};
use crate::{Error, MAX_OBJECTS, ObjectId, Result};

/// The bitmap comes in pages, since address ranges can lie far apart.
const PAGE_SHIFT: u32 = 15;
const PAGE_WORDS: usize = 1 << (PAGE_SHIFT - 6);
/// Pages at most this far apart share a directory, until the holes add up to [`MOST_HOLES`].
const LARGEST_HOLE: u64 = 1 << 16;
const MOST_HOLES: u64 = 1 << 20;
const NO_PAGE: u32 = u32::MAX;
/// A word and a bit outside the bitmap.
const NOWHERE: (usize, u32) = (usize::MAX, 0);

#[derive(Default, Serialize, Deserialize)]
pub(crate) struct AddressMap {
    /// One bit stands for `1 << shift` bytes.
    shift: u32,
    main_range: PageRange,
    other_ranges: Vec<PageRange>,
    /// In address order.
    pages: Vec<Page>,
    pub count: usize,
    #[serde(skip)]
    words: Column<u64>,
    /// The number of the first object in each pair of words.
    #[serde(skip)]
    ranks: Column<u32>,
}
stored!(AddressMap: words, ranks);

#[derive(Default, Serialize, Deserialize)]
struct PageRange {
    first: u64,
    slots: Vec<u32>,
}

impl PageRange {
    #[inline(always)]
    fn slot(&self, page: u64) -> Option<u32> {
        self.slots.get(usize::try_from(page.wrapping_sub(self.first)).ok()?).copied()
    }
}

#[derive(Clone, Copy, Serialize, Deserialize)]
struct Page {
    number: u64,
    slot: u32,
    first_rank: u32,
}

/// The word of the bitmap that was looked at last.
pub(crate) struct Neighbourhood {
    number: u64,
    word: u64,
    first_rank: u32,
}

impl Default for Neighbourhood {
    fn default() -> Self {
        Self { number: u64::MAX, word: 0, first_rank: 0 }
    }
}

impl AddressMap {
    /// The object that a reference points to, if it is not null and is in the dump.
    #[inline(always)]
    pub fn resolve(&self, address: Address) -> Option<ObjectId> {
        if address.is_null() { None } else { self.find(address) }
    }

    #[inline(always)]
    pub fn find(&self, address: Address) -> Option<ObjectId> {
        rank(&self.words, &self.ranks, self.place(address)?)
    }

    /// Like [`Self::resolve`], and faster where one address follows another, as those of records do.
    #[inline(always)]
    pub fn resolve_near(&self, address: Address, last: &mut Neighbourhood) -> Option<ObjectId> {
        let bit = address.0 >> self.shift;
        let before = |word: u64| (word & ((1 << (bit % 64)) - 1)).count_ones();
        if bit >> 6 == last.number && (last.word >> (bit % 64) & 1 != 0) && bit << self.shift == address.0 && bit != 0 {
            return Some(ObjectId(last.first_rank + before(last.word)));
        }
        let (object, word) = (self.resolve(address)?, self.words[self.place(address)?.0]);
        *last = Neighbourhood { number: bit >> 6, word, first_rank: object.0 - before(word) };
        Some(object)
    }

    /// Replaces each of `objects` by the one at its address, if there is one. Working in two rounds over a
    /// stretch lets the cache misses of one address overlap with those of the others.
    #[inline(always)]
    pub fn resolve_all(&self, addresses: &[Address], objects: &mut [ObjectId]) {
        const STRETCH: usize = 128;
        let (words, ranks) = (&*self.words, &*self.ranks);
        let mut places = [NOWHERE; STRETCH];
        for (addresses, objects) in addresses.chunks(STRETCH).zip(objects.chunks_mut(STRETCH)) {
            for (address, place) in addresses.iter().zip(&mut places) {
                *place = self.place(*address).filter(|_| !address.is_null()).unwrap_or(NOWHERE);
                prefetch(words, place.0);
                prefetch(ranks, place.0 / 2);
            }
            for (object, place) in objects.iter_mut().zip(&places) {
                *object = rank(words, ranks, *place).unwrap_or(*object);
            }
        }
    }

    #[inline(always)]
    fn place(&self, address: Address) -> Option<(usize, u32)> {
        let bit = address.0 >> self.shift;
        let number = bit >> PAGE_SHIFT;
        let slot = match self.main_range.slot(number) {
            Some(slot) => slot,
            None => self.slot_elsewhere(number)?,
        };
        (slot != NO_PAGE && bit << self.shift == address.0)
            .then(|| (slot as usize * PAGE_WORDS + (bit >> 6) as usize % PAGE_WORDS, bit as u32 % 64))
    }

    #[inline(never)]
    fn slot_elsewhere(&self, page: u64) -> Option<u32> {
        let after = self.other_ranges.partition_point(|range| range.first <= page);
        self.other_ranges.get(after.wrapping_sub(1))?.slot(page)
    }

    pub fn address(&self, object: ObjectId) -> Address {
        self.starting_at(object).next().unwrap_or_default()
    }

    /// The addresses of `object` and of all after it.
    pub fn starting_at(&self, object: ObjectId) -> impl Iterator<Item = Address> {
        let mut page = self.pages.partition_point(|page| page.first_rank <= object.0).saturating_sub(1);
        let first_pair = self.pages.get(page).map_or(0, |page| page.slot as usize * PAGE_WORDS / 2);
        let ranks = &self.ranks[first_pair..][..PAGE_WORDS / 2];
        let pair = ranks.partition_point(|rank| *rank <= object.0).saturating_sub(1);
        let (mut next_word, mut word, mut base) = (pair * 2, 0u64, 0);
        let addresses = std::iter::from_fn(move || {
            while word == 0 {
                if next_word == PAGE_WORDS {
                    (page, next_word) = (page + 1, 0);
                }
                let Page { number, slot, .. } = *self.pages.get(page)?;
                word = self.words[slot as usize * PAGE_WORDS + next_word];
                base = (number << PAGE_SHIFT) + next_word as u64 * 64;
                next_word += 1;
            }
            let bit = base + u64::from(word.trailing_zeros());
            word &= word - 1;
            Some(Address(bit << self.shift))
        });
        addresses.skip((object.0 - ranks[pair]) as usize)
    }
}

#[inline(always)]
fn rank(words: &[u64], ranks: &[u32], (at, bit): (usize, u32)) -> Option<ObjectId> {
    let word = *words.get(at)?;
    let before_in_pair = words[at & !1].count_ones() * (at as u32 & 1);
    (word >> bit & 1 != 0).then(|| ObjectId(ranks[at / 2] + before_in_pair + (word & ((1 << bit) - 1)).count_ones()))
}

/// Collects addresses from several threads.
pub(crate) struct AddressSet {
    shift: u32,
    words: Column<u64>,
    slots: FxHashMap<u64, u32>,
}

pub(crate) struct SharedSet<'a> {
    shift: u32,
    words: &'a [AtomicU64],
    slots: Mutex<&'a mut FxHashMap<u64, u32>>,
}

impl AddressSet {
    /// A set of multiples of `1 << shift`, whose bitmap takes at most `room` bytes.
    pub fn new(shift: u32, room: u64) -> Result<Self> {
        let pages = usize::try_from(room).unwrap_or(usize::MAX) / (PAGE_WORDS * 8) + 1;
        Ok(Self { shift, words: Column::zeroed(pages * PAGE_WORDS)?, slots: FxHashMap::default() })
    }

    pub fn shared(&mut self) -> SharedSet<'_> {
        SharedSet { shift: self.shift, words: self.words.shared(), slots: Mutex::new(&mut self.slots) }
    }

    pub fn contains(&self, address: Address) -> bool {
        let bit = address.0 >> self.shift;
        let word = |slot: &u32| self.words[*slot as usize * PAGE_WORDS + (bit >> 6) as usize % PAGE_WORDS];
        self.slots.get(&(bit >> PAGE_SHIFT)).is_some_and(|slot| word(slot) >> (bit % 64) & 1 != 0)
    }

    pub fn into_map(mut self) -> Result<AddressMap> {
        self.words.truncate(self.slots.len() * PAGE_WORDS);
        let mut pages: Vec<Page> =
            self.slots.iter().map(|(&number, &slot)| Page { number, slot, first_rank: 0 }).collect();
        pages.sort_unstable_by_key(|page| page.number);
        let mut ranks = Column::<u32>::zeroed(self.words.len() / 2)?;
        let mut ranges: Vec<PageRange> = Vec::new();
        let (mut count, mut holes_left) = (0u64, MOST_HOLES);
        for page in &mut pages {
            page.first_rank = count as u32;
            for pair in (0..PAGE_WORDS / 2).map(|pair| page.slot as usize * PAGE_WORDS / 2 + pair) {
                ranks[pair] = count as u32;
                count += u64::from(self.words[2 * pair].count_ones() + self.words[2 * pair + 1].count_ones());
            }
            match ranges.last_mut() {
                Some(range) if page.number - range.first <= range.slots.len() as u64 + LARGEST_HOLE.min(holes_left) => {
                    holes_left -= page.number - range.first - range.slots.len() as u64;
                    range.slots.resize((page.number - range.first) as usize, NO_PAGE);
                    range.slots.push(page.slot);
                }
                _ => ranges.push(PageRange { first: page.number, slots: vec![page.slot] }),
            }
        }
        if count > MAX_OBJECTS {
            return Err(Error::TooManyObjects);
        }
        let largest = (0..ranges.len()).max_by_key(|at| ranges[*at].slots.len());
        let main_range = largest.map(|at| ranges.remove(at)).unwrap_or_default();
        Ok(AddressMap {
            shift: self.shift,
            main_range,
            other_ranges: ranges,
            pages,
            count: count as usize,
            words: self.words,
            ranks,
        })
    }
}

/// One thread's way into a [`SharedSet`]. Neighbouring addresses are gathered into one write.
pub(crate) struct Inserter<'a> {
    set: &'a SharedSet<'a>,
    known_slots: FxHashMap<u64, u32>,
    word_number: u64,
    word: u64,
    /// Whether an address was dropped for lack of room.
    pub has_overflowed: bool,
}

impl<'a> Inserter<'a> {
    pub fn new(set: &'a SharedSet<'a>) -> Self {
        Self { set, known_slots: FxHashMap::default(), word_number: 0, word: 0, has_overflowed: false }
    }

    #[inline(always)]
    pub fn insert(&mut self, address: Address) {
        let bit = address.0 >> self.set.shift;
        if bit >> 6 != self.word_number {
            self.flush();
            self.word_number = bit >> 6;
        }
        self.word |= 1 << (bit % 64);
    }

    pub fn flush(&mut self) {
        let word = std::mem::take(&mut self.word);
        if word == 0 || self.has_overflowed {
            return;
        }
        let page = self.word_number >> (PAGE_SHIFT - 6);
        let slot = *self.known_slots.entry(page).or_insert_with(|| {
            let mut slots = self.set.slots.lock().unwrap_or_else(PoisonError::into_inner);
            let next = slots.len() as u32;
            *slots.entry(page).or_insert(next)
        });
        match self.set.words.get(slot as usize * PAGE_WORDS + self.word_number as usize % PAGE_WORDS) {
            Some(shared) => drop(shared.fetch_or(word, Relaxed)),
            None => self.has_overflowed = true,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn numbers_follow_address_order_across_distant_ranges() {
        let addresses = [8, 16, 1024, 1032, 0x4_0000, 1 << 40, (1 << 40) + 512, u64::MAX - 7].map(Address);
        let mut set = AddressSet::new(3, 1 << 20).unwrap();
        let shared = set.shared();
        let mut inserter = Inserter::new(&shared);
        addresses.iter().rev().for_each(|address| inserter.insert(*address));
        inserter.flush();
        let map = set.into_map().unwrap();
        for (index, address) in addresses.into_iter().enumerate() {
            assert_eq!(map.find(address), Some(ObjectId::from_index(index)));
            assert_eq!(map.address(ObjectId::from_index(index)), address);
        }
        assert_eq!([9, 24, 1 << 39].map(|absent| map.find(Address(absent))), [None; 3]);
    }
}
