//! What a terminal does to a binary file, as under `kubectl exec -t`: messages first, and CRLF for every LF.

use std::io::{self, Read};

use memchr::{memchr_iter, memmem};

use crate::decode::Compression;
use crate::foreign::DUMP_MAGIC;
use crate::lookahead::Lookahead;
use crate::{Reader, zip};

const MAX_CHATTER: usize = 4096;
const LEAST_LINE_FEEDS: usize = 3;
/// How far before a line feed to look for signs that it is no line's end.
const CONTEXT: usize = 32;

fn is_dump(bytes: &[u8]) -> bool {
    bytes.starts_with(DUMP_MAGIC) && bytes.get(DUMP_MAGIC.len() + 1) == Some(&0)
}

fn is_compressed(bytes: &[u8]) -> bool {
    Compression::recognise(bytes).is_some() || zip::recognise(bytes)
}

fn is_control(byte: &u8) -> bool {
    byte.is_ascii_control() && !b"\t\r\n\x1b".contains(byte)
}

/// The length of the lines of text that precede a dump or a compressed file.
pub(crate) fn chatter_length(head: &[u8]) -> Option<usize> {
    let text = head.iter().take(MAX_CHATTER).take_while(|byte| !is_control(byte)).count();
    memchr_iter(b'\n', &head[..text]).map(|at| at + 1).find(|&at| is_dump(&head[at..]) || is_compressed(&head[at..]))
}

/// Whether every LF follows a CR. Most must lie in binary data: an archive may hold Windows text uncompressed.
pub(crate) fn has_crlf_damage(head: &[u8]) -> bool {
    let dump = is_dump(head);
    if !dump && !is_compressed(head) {
        return false;
    }
    let (mut all, mut binary) = (0, 0);
    for at in memchr_iter(b'\n', head) {
        let before = &head[at.saturating_sub(CONTEXT)..at];
        if !before.ends_with(b"\r") {
            return false;
        }
        all += 1;
        binary += usize::from(before.iter().any(is_control) && (dump || !before.is_ascii()));
    }
    binary >= LEAST_LINE_FEEDS && 2 * binary > all
}

/// Drops the CR before each LF.
pub(crate) struct CrlfRepair(Lookahead);

impl CrlfRepair {
    pub fn new(reader: Reader) -> Self {
        Self(Lookahead::new(reader))
    }
}

impl Read for CrlfRepair {
    fn read(&mut self, buf: &mut [u8]) -> io::Result<usize> {
        let (crlf, mut count) = (memmem::Finder::new(b"\r\n"), 0);
        while count < buf.len() {
            let input = self.0.peek(2)?;
            if input.is_empty() {
                break;
            }
            let dropped = usize::from(input.starts_with(b"\r\n"));
            let input = &input[dropped..input.len().min(dropped + buf.len() - count + 1)];
            // The last byte waits for the next round, since an LF may follow it.
            let run = crlf.find(input).unwrap_or(input.len() - 1).max(1);
            buf[count..count + run].copy_from_slice(&input[..run]);
            self.0.consume(dropped + run);
            count += run;
        }
        Ok(count)
    }
}
