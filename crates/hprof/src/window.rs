use std::io::{self, Read};

use crate::FileOffset;

const SMALLEST_READ: usize = 4 << 10;
/// Small enough that the bytes are still in the core's own cache when they are parsed.
const LARGEST_READ: usize = 128 << 10;

/// Where a [`Window`] gets its bytes.
pub trait Fetch {
    /// Fills `buffer`, unless the data ends first.
    fn fetch(&mut self, offset: u64, buffer: &mut [u8]) -> io::Result<usize>;
}

impl Fetch for &source::Stored {
    fn fetch(&mut self, offset: u64, buffer: &mut [u8]) -> io::Result<usize> {
        if offset >= self.len() { Ok(0) } else { self.read_at(offset, buffer) }
    }
}

/// A stream, which can only go forward.
pub struct Sequential<R> {
    reader: R,
    position: u64,
}

impl<R: Read> Sequential<R> {
    pub fn new(reader: R) -> Self {
        Self { reader, position: 0 }
    }
}

impl<R: Read> Fetch for Sequential<R> {
    fn fetch(&mut self, offset: u64, buffer: &mut [u8]) -> io::Result<usize> {
        let gap = offset.checked_sub(self.position).ok_or_else(|| io::Error::other("a stream cannot be read twice"))?;
        self.position += io::copy(&mut self.reader.by_ref().take(gap), &mut io::sink())?;
        let mut filled = 0;
        while filled < buffer.len() {
            match self.reader.read(&mut buffer[filled..]) {
                Ok(0) => break,
                Ok(count) => filled += count,
                Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
                Err(error) => return Err(error),
            }
        }
        self.position += filled as u64;
        Ok(filled)
    }
}

/// A buffer that slides over a dump. Reads grow while they are consecutive and shrink after a jump.
///
/// A failed read looks like the end of the data; [`Window::check`] gives the error afterwards.
pub struct Window<F> {
    origin: F,
    buffer: Vec<u8>,
    start: u64,
    filled: usize,
    read_size: usize,
    failure: Option<io::Error>,
}

impl<F: Fetch> Window<F> {
    pub fn new(origin: F) -> Self {
        Self { origin, buffer: Vec::new(), start: 0, filled: 0, read_size: SMALLEST_READ, failure: None }
    }

    /// `length` bytes, or fewer where the data ends. The caller bounds `length`.
    #[inline(always)]
    pub fn bytes(&mut self, at: FileOffset, length: usize) -> &[u8] {
        let from = at.0.wrapping_sub(self.start);
        if from > self.filled as u64 || self.filled - (from as usize) < length {
            return self.slide(at.0, length);
        }
        &self.buffer[from as usize..from as usize + length]
    }

    /// What can be had from `at` on without reading.
    #[inline(always)]
    pub fn at_hand(&self, at: FileOffset) -> &[u8] {
        let from = usize::try_from(at.0.wrapping_sub(self.start)).unwrap_or(usize::MAX);
        self.buffer.get(from..self.filled).unwrap_or_default()
    }

    #[inline(never)]
    fn slide(&mut self, at: u64, length: usize) -> &[u8] {
        let from = at.wrapping_sub(self.start);
        let is_near = from <= (self.filled + SMALLEST_READ) as u64;
        self.read_size = if is_near { (self.read_size * 2).min(LARGEST_READ) } else { SMALLEST_READ };
        let from = from.min(self.filled as u64) as usize;
        self.buffer.copy_within(from..self.filled, 0);
        (self.start, self.filled) = (at, self.filled - from);

        let wanted = length.max(self.read_size).max(self.filled);
        if self.buffer.len() < wanted {
            self.buffer.resize(wanted, 0);
        }
        match self.origin.fetch(at.saturating_add(self.filled as u64), &mut self.buffer[self.filled..wanted]) {
            Ok(count) => self.filled += count,
            Err(error) => self.failure = Some(error),
        }
        &self.buffer[..length.min(self.filled)]
    }

    pub fn check(&mut self) -> io::Result<()> {
        self.failure.take().map_or(Ok(()), Err)
    }
}
