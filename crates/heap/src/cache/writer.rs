use std::io::{self, Seek, SeekFrom, Write};
use std::path::PathBuf;

use serde::Serialize;
use source::Draft;

use super::file::{BLOCK_BYTES, Contents, Place, this_build};
use super::{Key, folder};
use crate::Model;
use crate::store::{Region, Stored};

/// Writes one cache file, which gets its name only once it is whole. After any failure it does nothing.
pub(crate) struct Writer(Option<Open>);

struct Open {
    file: Draft,
    path: PathBuf,
    model: Model,
    end: u64,
    columns: Vec<Place>,
}

impl Writer {
    pub fn new(key: Option<Key>, dump_bytes: u64) -> Self {
        // An index is seldom larger than its dump. The cache never takes the last of a disk.
        let has_room = |key: &Key| key.stem.parent().is_some_and(|folder| folder::prepare(folder, 2 * dump_bytes));
        Self(key.filter(has_room).and_then(|key| Open::new(&key, folder::INDEX)))
    }

    pub(super) fn for_note(key: Key) -> Self {
        Self(key.stem.parent().filter(|folder| folder::prepare(folder, 0)).and_then(|_| Open::new(&key, folder::NOTE)))
    }

    /// Replaces the part's columns by written ones, which the kernel can drop from memory and fetch again.
    /// One column at a time, so that the page cache can take the pages that the last one gave up.
    pub fn move_out(&mut self, part: &mut impl Stored) {
        for region in part.regions_mut().into_iter().filter(|region| region.saved_as.is_none()) {
            if self.0.as_mut().is_some_and(|open| open.move_out(region).is_err()) {
                self.0 = None;
            }
        }
    }

    /// `columns` are those of `value`, in the order in which they are loaded.
    pub fn finish(self, value: &impl Serialize, columns: &[&Region], dump: &str) {
        let Some(mut open) = self.0 else { return };
        let places = columns.iter().map(|region| Some(open.columns[region.saved_as?].clone()));
        if let Some(places) = places.collect() {
            open.columns = places;
            // Losing the cache costs only time.
            drop(open.finish(value, dump));
        }
    }
}

impl Open {
    fn new(key: &Key, extension: &str) -> Option<Self> {
        let file = Draft::new(key.stem.parent()?, true).ok()?;
        Some(Self { file, path: key.path(extension), model: key.model, end: 0, columns: Vec::new() })
    }

    fn move_out(&mut self, region: &mut Region) -> io::Result<()> {
        let place = self.append(region.bytes())?;
        *region = place.map(self.file.file())?;
        region.saved_as = Some(self.columns.len());
        self.columns.push(place);
        Ok(())
    }

    fn append(&mut self, bytes: &[u8]) -> io::Result<Place> {
        // A large column starts on a block, so that the kernel can map it in huge pages.
        let offset = self.end.next_multiple_of(if bytes.len() > 4 * BLOCK_BYTES { BLOCK_BYTES as u64 } else { 64 });
        self.end = offset + bytes.len() as u64;
        if self.end > folder::capacity() {
            return Err(io::ErrorKind::QuotaExceeded.into());
        }
        let mut file = self.file.file();
        file.seek(SeekFrom::Start(offset))?;
        let checksums = bytes.chunks(BLOCK_BYTES).map(|block| file.write_all(block).map(|()| crc32fast::hash(block)));
        Ok(Place { offset, length: bytes.len(), checksums: checksums.collect::<io::Result<_>>()? })
    }

    fn finish(mut self, value: &impl Serialize, dump: &str) -> io::Result<()> {
        let value = self.append(&postcard::to_stdvec(value).map_err(io::Error::other)?)?;
        let contents =
            Contents { build: this_build(), dump: dump.to_owned(), model: self.model, columns: self.columns, value };
        let table = contents.to_bytes()?;
        self.file.file().write_all(&table)?;
        folder::make_room(self.end + table.len() as u64);
        self.file.name(&self.path)
    }
}
