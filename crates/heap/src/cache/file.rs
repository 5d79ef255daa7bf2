//! A cache file: columns, one serialised value, a table of contents, and a trailer that locates the table.

use std::fs::File;
use std::io;
use std::time::SystemTime;

use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use crate::Model;
use crate::store::Region;

/// The format's version is its last byte.
const MAGIC: [u8; 8] = *b"whyoom\0\x01";
const TRAILER_BYTES: u64 = 16;
/// Each block of this size has its own checksum, so that all cores can check them.
pub(super) const BLOCK_BYTES: usize = 2 << 20;

#[derive(Serialize, Deserialize)]
pub(super) struct Contents {
    /// Another build of the program may lay the index out differently, or compute it better.
    pub build: String,
    pub dump: String,
    pub model: Model,
    pub columns: Vec<Place>,
    pub value: Place,
}

#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Place {
    pub(super) offset: u64,
    pub(super) length: usize,
    pub(super) checksums: Vec<u32>,
}

impl Contents {
    /// The contents of a file that this build wrote.
    pub fn read(file: &File) -> Option<Self> {
        Self::read_any(file).filter(|contents| contents.build == this_build())
    }

    pub fn read_any(file: &File) -> Option<Self> {
        let mut trailer = [0; TRAILER_BYTES as usize];
        let table_end = file.metadata().ok()?.len().checked_sub(TRAILER_BYTES)?;
        read_exact_at(file, &mut trailer, table_end).ok()?;
        let [length, checksum]: [u32; 2] = bytemuck::pod_read_unaligned(trailer.strip_suffix(&MAGIC)?);
        let table_start = table_end.checked_sub(length.into())?;
        let mut table = vec![0; length as usize];
        read_exact_at(file, &mut table, table_start).ok()?;
        let contents: Self = postcard::from_bytes(&table).ok().filter(|_| crc32fast::hash(&table) == checksum)?;
        let is_inside = |place: &Place| {
            place.offset.is_multiple_of(8)
                && place.offset.saturating_add(place.length as u64) <= table_start
                && place.checksums.len() == place.length.div_ceil(BLOCK_BYTES)
        };
        (contents.columns.iter().all(is_inside) && is_inside(&contents.value)).then_some(contents)
    }

    /// The table with its trailer.
    pub fn to_bytes(&self) -> io::Result<Vec<u8>> {
        let table = postcard::to_stdvec(self).map_err(io::Error::other)?;
        Ok([&table, bytemuck::bytes_of(&[table.len() as u32, crc32fast::hash(&table)]), &MAGIC].concat())
    }

    pub fn value(&self, file: &File) -> Option<Vec<u8>> {
        let mut bytes = vec![0; self.value.length];
        read_exact_at(file, &mut bytes, self.value.offset).ok()?;
        bytes.chunks(BLOCK_BYTES).map(crc32fast::hash).eq(self.value.checksums.iter().copied()).then_some(bytes)
    }

    pub fn columns_are_whole(&self, file: &File) -> bool {
        let blocks: Vec<(&Place, usize)> =
            self.columns.iter().flat_map(|place| (0..place.checksums.len()).map(move |block| (place, block))).collect();
        blocks.into_par_iter().all(|(place, block)| {
            let start = block * BLOCK_BYTES;
            Region::read_only(file, place.offset + start as u64, BLOCK_BYTES.min(place.length - start))
                .is_ok_and(|region| crc32fast::hash(region.bytes()) == place.checksums[block])
        })
    }
}

impl Place {
    pub(super) fn map(&self, file: &File) -> io::Result<Region> {
        Region::read_only(file, self.offset, self.length)
    }
}

pub(super) fn this_build() -> String {
    let program = std::env::current_exe().and_then(std::fs::metadata).ok();
    let built =
        program.as_ref().and_then(|program| program.modified().ok()?.duration_since(SystemTime::UNIX_EPOCH).ok());
    format!("{} {:?} {built:?}", env!("CARGO_PKG_VERSION"), program.map(|program| program.len()))
}

fn read_exact_at(mut file: &File, buffer: &mut [u8], offset: u64) -> io::Result<()> {
    io::Seek::seek(&mut file, io::SeekFrom::Start(offset))?;
    io::Read::read_exact(&mut file, buffer)
}
