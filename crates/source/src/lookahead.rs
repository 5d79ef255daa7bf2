//! A buffered reader that can look any distance ahead.

use std::io::{self, Read};

use crate::Reader;

const LEAST_READ: usize = 32 << 10;

pub(crate) struct Lookahead {
    reader: Reader,
    buffer: Vec<u8>,
    start: usize,
    end: usize,
    ended: bool,
}

impl Lookahead {
    pub fn new(reader: Reader) -> Self {
        Self { reader, buffer: Vec::new(), start: 0, end: 0, ended: false }
    }

    /// The unread bytes at hand: at least `least` of them, unless the end comes first.
    pub fn peek(&mut self, least: usize) -> io::Result<&[u8]> {
        if self.end - self.start < least && !self.ended {
            self.refill(least)?;
        }
        Ok(&self.buffer[self.start..self.end])
    }

    pub fn consume(&mut self, count: usize) {
        self.start = (self.start + count).min(self.end);
    }

    fn refill(&mut self, least: usize) -> io::Result<()> {
        self.buffer.copy_within(self.start..self.end, 0);
        (self.start, self.end) = (0, self.end - self.start);
        self.buffer.resize(self.buffer.len().max(least + LEAST_READ), 0);
        while self.end < least && !self.ended {
            match self.reader.read(&mut self.buffer[self.end..]) {
                Ok(count) => (self.end, self.ended) = (self.end + count, count == 0),
                Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
                Err(error) => return Err(error),
            }
        }
        Ok(())
    }
}

impl Read for Lookahead {
    fn read(&mut self, buf: &mut [u8]) -> io::Result<usize> {
        if self.start == self.end && !self.ended {
            return self.reader.read(buf);
        }
        let count = self.peek(0)?.read(buf)?;
        self.consume(count);
        Ok(count)
    }
}
