//! The layers that can lie around a single file.

use std::io::{self, Read};
use std::sync::Arc;

use crate::Reader;
use crate::decode::{Compression, Decoder};
use crate::ledger::Ledger;
use crate::terminal::{self, CrlfRepair};

#[derive(Clone, Copy, Debug)]
pub(crate) enum Wrapper {
    /// So many bytes of headers or messages.
    Prefix(u64),
    Crlf,
    Compressed(Compression),
}

impl Wrapper {
    /// The outermost wrapper of the content that starts with `head`.
    pub fn recognise(head: &[u8], ledger: &Ledger) -> Option<Self> {
        if terminal::has_crlf_damage(head) {
            ledger.warn(
                "a terminal turned every LF into CRLF, as `kubectl exec -t` does; the damage is undone here, \
                 but other tools need a copy made without -t",
            );
            Some(Self::Crlf)
        } else if let Some(compression) = Compression::recognise(head) {
            Some(Self::Compressed(compression))
        } else if let Some((length, status)) = http_headers(head) {
            if status >= 300 {
                ledger.warn(format!("this is an HTTP response with status {status}, so the download probably failed"));
            }
            Some(Self::Prefix(length as u64))
        } else {
            let length = terminal::chatter_length(head)?;
            ledger.warn(format!("{length} bytes of text before the data are skipped"));
            Some(Self::Prefix(length as u64))
        }
    }

    pub fn peel(self, mut reader: Reader, ledger: &Arc<Ledger>) -> io::Result<Reader> {
        Ok(match self {
            Self::Prefix(length) => {
                io::copy(&mut reader.by_ref().take(length), &mut io::sink())?;
                reader
            }
            Self::Crlf => Box::new(CrlfRepair::new(reader)),
            Self::Compressed(compression) => Box::new(Decoder::new(compression, reader, ledger.clone())?),
        })
    }
}

/// The length of all the header blocks that `curl -i` kept, and the last one's status.
fn http_headers(head: &[u8]) -> Option<(usize, u16)> {
    let (mut length, mut status) = http_block(head)?;
    while let Some(next) = http_block(&head[length..]) {
        (length, status) = (length + next.0, next.1);
    }
    Some((length, status))
}

fn http_block(bytes: &[u8]) -> Option<(usize, u16)> {
    if !bytes.starts_with(b"HTTP/") {
        return None;
    }
    let mut lines = bytes.split_inclusive(|&byte| byte == b'\n');
    let first = lines.next()?;
    let code = first.split(u8::is_ascii_whitespace).nth(1).filter(|code| code.len() == 3)?;
    let (mut length, status) = (first.len(), str::from_utf8(code).ok()?.parse().ok()?);
    for line in lines {
        length += line.len();
        if line.trim_ascii().is_empty() {
            return Some((length, status));
        }
        if !line.contains(&b':') && !line.starts_with(b" ") && !line.starts_with(b"\t") {
            break;
        }
    }
    None
}
