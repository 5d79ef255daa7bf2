//! The one pass over a file. Most lines concern no reader; they are skipped without being split or decoded.

use std::io::{self, Read};

use aho_corasick::{AhoCorasick, AhoCorasickKind, MatchKind};
use memchr::{memchr, memchr_iter, memrchr};

use crate::Log;
use crate::text::{self, Line, MAX_LINE};

/// Every reader sees this many lines, because a file that starts mid-section has lost its trigger.
const OPENING_LINES: u64 = 200;

pub(crate) trait Reader {
    /// The reader is shown each line that holds one of these.
    fn triggers(&self) -> Vec<&'static str>;
    /// Whether it is inside a section, and must see the next line whatever that holds.
    fn is_following(&self) -> bool {
        false
    }
    fn read(&mut self, line: &Line<'_>);
    fn finish(self: Box<Self>, log: &mut Log);
}

pub(crate) struct Scanner {
    readers: Vec<Box<dyn Reader>>,
    /// Finds the next trigger in raw text. Unlike `sorter` it cannot report overlaps, which lets it use SIMD.
    finder: AhoCorasick,
    sorter: AhoCorasick,
    reader_of_trigger: Vec<usize>,
    lines: u64,
}

impl Scanner {
    pub fn new(readers: Vec<Box<dyn Reader>>) -> io::Result<Self> {
        let (reader_of_trigger, triggers): (Vec<_>, Vec<_>) = (readers.iter().enumerate())
            .flat_map(|(index, reader)| reader.triggers().into_iter().map(move |trigger| (index, trigger)))
            .unzip();
        let build = |matching| {
            let mut builder = AhoCorasick::builder();
            builder.kind(Some(AhoCorasickKind::DFA)).match_kind(matching).build(&triggers).map_err(io::Error::other)
        };
        let (finder, sorter) = (build(MatchKind::LeftmostFirst)?, build(MatchKind::Standard)?);
        Ok(Self { readers, finder, sorter, reader_of_trigger, lines: 0 })
    }

    pub fn scan(mut self, mut input: impl Read) -> io::Result<Log> {
        let mut buffer = Vec::new();
        loop {
            let room = MAX_LINE - buffer.len();
            if input.by_ref().take(room as u64).read_to_end(&mut buffer)? < room {
                break;
            }
            let whole = whole_lines(&buffer);
            self.scan_lines(&buffer[..whole]);
            buffer.drain(..whole);
        }
        if buffer.last().is_some_and(|last| *last != b'\n') {
            buffer.push(b'\n');
        }
        self.scan_lines(&buffer);
        let mut log = Log { lines: self.lines, ..Log::default() };
        self.readers.into_iter().for_each(|reader| reader.finish(&mut log));
        Ok(log)
    }

    fn scan_lines(&mut self, mut rest: &[u8]) {
        while !rest.is_empty() {
            if self.lines >= OPENING_LINES && !self.readers.iter().any(|reader| reader.is_following()) {
                let trigger = self.finder.find(rest).map_or(rest.len(), |found| found.start());
                let (skipped, from_line) = rest.split_at(memrchr(b'\n', &rest[..trigger]).map_or(0, |end| end + 1));
                self.lines += memchr_iter(b'\n', skipped).count() as u64;
                rest = from_line;
                if rest.is_empty() {
                    return;
                }
            }
            let end = memchr(b'\n', rest);
            text::unwrap(self.lines + 1, &rest[..end.unwrap_or(rest.len())], &mut |line| self.show(line));
            self.lines += u64::from(end.is_some());
            rest = end.map_or(&[], |end| &rest[end + 1..]);
        }
    }

    fn show(&mut self, line: &Line<'_>) {
        let found = self.sorter.find_overlapping_iter(line.text);
        let triggered = found.fold(0u32, |set, found| set | 1 << self.reader_of_trigger[found.pattern().as_usize()]);
        for (index, reader) in self.readers.iter_mut().enumerate() {
            if triggered & 1 << index != 0 || line.number <= OPENING_LINES || reader.is_following() {
                reader.read(line);
            }
        }
    }
}

/// How much of a full buffer to scan now. An endless line is cut at a place that is unlikely to split a message.
fn whole_lines(buffer: &[u8]) -> usize {
    let end = memrchr(b'\n', buffer).or_else(|| memrchr(b'\r', buffer));
    end.map(|end| end + 1).unwrap_or_else(|| {
        let tail = buffer.len().saturating_sub(1024);
        let message = memchr::memmem::find(&buffer[tail..], b"java.lang.");
        message.map_or(buffer.len() - b"java.lang.".len(), |at| tail + at)
    })
}

/// Appends to a list that keeps only its latest `limit` items. Returns whether one was dropped.
pub(crate) fn push_latest<T>(items: &mut Vec<T>, item: T, limit: usize) -> bool {
    let full = items.len() >= limit;
    if full {
        items.remove(0);
    }
    items.push(item);
    full
}
