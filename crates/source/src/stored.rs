//! Bytes that any thread can read by offset.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom};
use std::sync::Arc;

/// A range of a file or of memory. Files are never mapped, so one that shrinks gives an error, not a signal.
#[derive(Clone)]
pub struct Stored {
    backing: Arc<Backing>,
    start: u64,
    len: u64,
}

enum Backing {
    File(File),
    Memory(Vec<u8>),
}

impl Stored {
    pub(crate) fn in_file(file: File, len: u64) -> Self {
        Self { backing: Arc::new(Backing::File(file)), start: 0, len }
    }

    pub(crate) fn in_memory(bytes: Vec<u8>) -> Self {
        Self { len: bytes.len() as u64, backing: Arc::new(Backing::Memory(bytes)), start: 0 }
    }

    pub fn len(&self) -> u64 {
        self.len
    }

    pub fn is_empty(&self) -> bool {
        self.len == 0
    }

    /// Fills `buf` unless the end comes first, and returns how many bytes it read.
    pub fn read_at(&self, offset: u64, buf: &mut [u8]) -> io::Result<usize> {
        let range = self.slice(offset, buf.len() as u64);
        let buf = &mut buf[..range.len as usize];
        match &*self.backing {
            Backing::File(file) => fill_from(file, range.start, buf)?,
            Backing::Memory(bytes) => buf.copy_from_slice(&bytes[range.start as usize..][..buf.len()]),
        }
        Ok(buf.len())
    }

    /// As much of the range as there is.
    pub(crate) fn slice(&self, offset: u64, len: u64) -> Self {
        let offset = offset.min(self.len);
        Self { backing: self.backing.clone(), start: self.start + offset, len: len.min(self.len - offset) }
    }

    /// A copy of as much of the range as there is.
    pub(crate) fn bytes(&self, offset: u64, len: usize) -> io::Result<Vec<u8>> {
        let mut bytes = vec![0; self.slice(offset, len as u64).len as usize];
        self.read_at(offset, &mut bytes)?;
        Ok(bytes)
    }

    pub(crate) fn cursor(&self) -> Cursor {
        Cursor { stored: self.clone(), position: 0 }
    }
}

impl std::fmt::Debug for Stored {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Stored").field("len", &self.len).finish_non_exhaustive()
    }
}

fn fill_from(file: &File, mut offset: u64, mut buf: &mut [u8]) -> io::Result<()> {
    while !buf.is_empty() {
        #[cfg(unix)]
        let read = std::os::unix::fs::FileExt::read_at(file, buf, offset);
        #[cfg(windows)]
        let read = std::os::windows::fs::FileExt::seek_read(file, buf, offset);
        match read {
            Ok(0) => return Err(io::Error::other("the file shrank while it was being read; is it being rewritten?")),
            Ok(count) => (offset, buf) = (offset + count as u64, &mut buf[count..]),
            Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
            Err(error) => return Err(error),
        }
    }
    Ok(())
}

pub(crate) struct Cursor {
    stored: Stored,
    position: u64,
}

impl Read for Cursor {
    fn read(&mut self, buf: &mut [u8]) -> io::Result<usize> {
        let count = self.stored.read_at(self.position, buf)?;
        self.position += count as u64;
        Ok(count)
    }
}

impl Seek for Cursor {
    fn seek(&mut self, to: SeekFrom) -> io::Result<u64> {
        let position = match to {
            SeekFrom::Start(offset) => Some(offset),
            SeekFrom::Current(step) => self.position.checked_add_signed(step),
            SeekFrom::End(step) => self.stored.len.checked_add_signed(step),
        };
        self.position = position.ok_or(io::ErrorKind::InvalidInput)?;
        Ok(self.position)
    }
}
