//! The one pass over a file. Most lines concern no reader; they are skipped without being split or decoded.

use std::io::{self, Read};
use std::sync::LazyLock;

use aho_corasick::{AhoCorasick, AhoCorasickKind, MatchKind};
use memchr::{memchr, memchr_iter, memrchr};

use crate::text::{self, Line, MAX_LINE};
use crate::{Format, Log};

/// Every reader sees this many lines, because a file that starts mid-section has lost its trigger.
const OPENING_LINES: u64 = 200;
const OPENING_BYTES: usize = 256 << 10;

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

/// The triggers of all formats.
struct Triggers {
    /// Finds the next trigger in raw text.
    finder: AhoCorasick,
    /// Finds all the triggers in a line, even those that overlap.
    sorter: AhoCorasick,
    formats: Vec<Format>,
}

static TRIGGERS: LazyLock<Triggers> = LazyLock::new(|| {
    let of_format = |format: Format| format.reader().triggers().into_iter().map(move |trigger| (format, trigger));
    let (formats, triggers): (Vec<_>, Vec<_>) = Format::ALL.into_iter().flat_map(of_format).unzip();
    let build = |matching| {
        let automaton = AhoCorasick::builder().kind(Some(AhoCorasickKind::DFA)).match_kind(matching).build(&triggers);
        automaton.expect("the triggers are a few short constants")
    };
    Triggers { finder: build(MatchKind::LeftmostFirst), sorter: build(MatchKind::Standard), formats }
});

pub(crate) struct Scanner {
    readers: Vec<(Format, Box<dyn Reader>)>,
    lines: u64,
    bytes_shown: usize,
}

impl Scanner {
    pub fn new(formats: &[Format]) -> Self {
        Self { readers: formats.iter().map(|format| (*format, format.reader())).collect(), lines: 0, bytes_shown: 0 }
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
        self.readers.into_iter().for_each(|(_, reader)| reader.finish(&mut log));
        Ok(log)
    }

    fn scan_lines(&mut self, mut rest: &[u8]) {
        while !rest.is_empty() {
            if !self.is_opening() && !self.readers.iter().any(|(_, reader)| reader.is_following()) {
                let line_start = |at| memrchr(b'\n', &rest[..at]).map_or(0, |end| end + 1);
                let (skipped, from_line) =
                    rest.split_at(TRIGGERS.finder.find(rest).map_or(rest.len(), |found| line_start(found.start())));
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

    fn is_opening(&self) -> bool {
        self.lines < OPENING_LINES && self.bytes_shown < OPENING_BYTES
    }

    fn show(&mut self, line: &Line<'_>) {
        let is_opening = self.is_opening();
        self.bytes_shown = self.bytes_shown.saturating_add(line.text.len());
        let found = TRIGGERS.sorter.find_overlapping_iter(line.text);
        let triggered = found.fold(0u32, |set, found| set | 1 << TRIGGERS.formats[found.pattern().as_usize()] as u8);
        for (format, reader) in &mut self.readers {
            if triggered & 1 << *format as u8 != 0 || is_opening || reader.is_following() {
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
