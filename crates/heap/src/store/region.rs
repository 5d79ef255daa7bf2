use std::fs::File;
use std::io;
use std::sync::{Arc, Mutex, PoisonError, Weak};

use memmap2::{MmapMut, MmapOptions, MmapRaw};

use super::memory;

/// Below this a mapping costs more than it saves.
const SMALL: usize = 256 << 10;

static FILE_MAPS: Mutex<Vec<Weak<MmapRaw>>> = Mutex::new(Vec::new());

/// Zeroed bytes, aligned to 8, that belong to one column.
pub(crate) struct Region {
    start: *mut u8,
    length: usize,
    backing: Backing,
    /// Its number among the columns of the cache file that is being written.
    pub saved_as: Option<usize>,
}

/// Scattered writes to a file cost a page fault each, so those columns have the first call on memory.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Writes {
    Scattered,
    InOrder,
}

enum Backing {
    Allocated { _words: Vec<u64> },
    Anonymous { _map: MmapRaw, claimed: u64 },
    Scratch { _map: Arc<MmapRaw>, file: File },
    ReadOnly { _map: Arc<MmapRaw> },
}

// SAFETY: `start` points into `backing`, which the region owns, and access follows Rust's borrows of the region.
unsafe impl Send for Region {}
// SAFETY: as above; a shared region is only read.
unsafe impl Sync for Region {}

impl Default for Region {
    fn default() -> Self {
        Self::allocated(0)
    }
}

impl Region {
    /// Reserves address space. A part must be [committed](Self::commit) before it is written.
    pub fn reserve(length: usize, writes: Writes) -> io::Result<Self> {
        if length <= SMALL {
            return Ok(Self::allocated(length));
        }
        if (writes == Writes::Scattered || !memory::is_tight()) && memory::claim(length as u64) {
            return Self::anonymous(length, length as u64).or_else(|_| {
                memory::release(length as u64);
                Self::scratch(length)
            });
        }
        Self::scratch(length).or_else(|error| Self::anonymous(length, 0).map_err(|_| error))
    }

    fn allocated(length: usize) -> Self {
        let mut words = vec![0u64; length.div_ceil(8)];
        Self { start: words.as_mut_ptr().cast(), length, backing: Backing::Allocated { _words: words }, saved_as: None }
    }

    /// Memory outside the budget, for when the disk is full.
    pub fn unbudgeted(length: usize) -> io::Result<Self> {
        Self::anonymous(length, 0)
    }

    fn anonymous(length: usize, claimed: u64) -> io::Result<Self> {
        let map: MmapMut = MmapOptions::new().len(length).no_reserve_swap().map_anon()?;
        // A fault per 4 KiB, and TLB misses after it, would be a third of the time. It is only advice.
        #[cfg(target_os = "linux")]
        drop(map.advise(memmap2::Advice::HugePage));
        let map = MmapRaw::from(map);
        Ok(Self { start: map.as_mut_ptr(), length, backing: Backing::Anonymous { _map: map, claimed }, saved_as: None })
    }

    fn scratch(length: usize) -> io::Result<Self> {
        let file = source::scratch_file()?;
        file.set_len(length as u64)?;
        let map = register(MmapOptions::new().len(length).map_raw(&file)?);
        Ok(Self { start: map.as_mut_ptr(), length, backing: Backing::Scratch { _map: map, file }, saved_as: None })
    }

    /// Maps part of a cache file. Those are replaced by renaming and never rewritten, so the bytes stay put.
    pub fn read_only(file: &File, offset: u64, length: usize) -> io::Result<Self> {
        if length == 0 {
            return Ok(Self::default());
        }
        let map = register(MmapOptions::new().offset(offset).len(length).map_raw_read_only(file)?);
        Ok(Self { start: map.as_mut_ptr(), length, backing: Backing::ReadOnly { _map: map }, saved_as: None })
    }

    /// Makes sure that the first `length` bytes can be written: a full disk is an error here, not a bus error later.
    pub fn commit(&self, length: usize) -> io::Result<()> {
        match &self.backing {
            Backing::Scratch { file, .. } if length > 0 => allocate(file, length.min(self.length) as u64),
            _ => Ok(()),
        }
    }

    /// Lets the kernel take the whole huge pages inside `range`, whose contents are of no further use.
    pub fn discard(&mut self, range: std::ops::Range<usize>) {
        const HUGE_PAGE: usize = 2 << 20;
        let start = (self.start.addr() + range.start).next_multiple_of(HUGE_PAGE) - self.start.addr();
        let length = range.end.min(self.length).saturating_sub(start) / HUGE_PAGE * HUGE_PAGE;
        #[cfg(target_os = "linux")]
        if let (Backing::Anonymous { _map: map, .. }, 1..) = (&self.backing, length) {
            // SAFETY: the pages lie inside the mapping, read as zeros afterwards, and the borrow is unique.
            drop(unsafe { map.unchecked_advise_range(memmap2::UncheckedAdvice::DontNeed, start, length) });
        }
        let _ = length;
    }

    pub fn truncate(&mut self, length: usize) {
        self.length = self.length.min(length);
    }

    #[inline(always)]
    pub fn bytes(&self) -> &[u8] {
        // SAFETY: `backing` keeps `length` initialised bytes alive at `start`.
        unsafe { std::slice::from_raw_parts(self.start, self.length) }
    }

    #[inline(always)]
    pub fn bytes_mut(&mut self) -> &mut [u8] {
        debug_assert!(!matches!(self.backing, Backing::ReadOnly { .. }), "a saved column is final");
        // SAFETY: as in `bytes`, and the borrow is unique. Columns are not written once they are saved.
        unsafe { std::slice::from_raw_parts_mut(self.start, self.length) }
    }
}

impl Drop for Region {
    fn drop(&mut self) {
        if let Backing::Anonymous { claimed, .. } = self.backing {
            memory::release(claimed);
        }
    }
}

fn register(map: MmapRaw) -> Arc<MmapRaw> {
    // With huge pages, a few hundred scattered reads would make a gigabyte resident.
    #[cfg(target_os = "linux")]
    if memory::is_limited() {
        drop(map.advise(memmap2::Advice::NoHugePage));
    }
    let map = Arc::new(map);
    let mut maps = FILE_MAPS.lock().unwrap_or_else(PoisonError::into_inner);
    maps.retain(|known| known.strong_count() > 0);
    maps.push(Arc::downgrade(&map));
    map
}

pub(super) fn unmap_file_pages() {
    #[cfg(target_os = "linux")]
    for map in FILE_MAPS.lock().unwrap_or_else(PoisonError::into_inner).iter().filter_map(Weak::upgrade) {
        // SAFETY: these are shared mappings of files, whose pages come back with the same contents.
        drop(unsafe { map.unchecked_advise(memmap2::UncheckedAdvice::DontNeed) });
    }
}

#[cfg(unix)]
fn allocate(file: &File, length: u64) -> io::Result<()> {
    match rustix::fs::fallocate(file, rustix::fs::FallocateFlags::empty(), 0, length) {
        Err(rustix::io::Errno::OPNOTSUPP) => Ok(()),
        result => Ok(result?),
    }
}

/// Elsewhere `set_len` has taken the space already.
#[cfg(not(unix))]
fn allocate(_: &File, _: u64) -> io::Result<()> {
    Ok(())
}
