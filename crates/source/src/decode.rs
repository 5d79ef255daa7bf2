//! Decompression that keeps what precedes a cut or a fault, and warns of it.

use std::io::{self, Read};
use std::sync::Arc;

use flate2::{Crc, Decompress, FlushDecompress, Status};
use zstd::stream::raw::{self, DParameter, InBuffer, Operation, OutBuffer};

use crate::Reader;
use crate::ledger::Ledger;
use crate::lookahead::Lookahead;
use crate::members::Batch;

/// The most members to read in turn before guessing again.
const MAX_BACKOFF: u32 = 1024;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Compression {
    Gzip,
    Zstd,
    /// A zip member, with its checksum where that is known.
    Deflate(Option<u32>),
}

impl Compression {
    pub fn recognise(head: &[u8]) -> Option<Self> {
        match head {
            [0x1f, 0x8b, 8, ..] => Some(Self::Gzip),
            // The second is a skippable frame, which pzstd writes first.
            [0x28, 0xb5, 0x2f, 0xfd, ..] | [0x50..=0x5f, 0x2a, 0x4d, 0x18, ..] => Some(Self::Zstd),
            _ => None,
        }
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::Gzip => "gzip",
            Self::Zstd => "zstd",
            Self::Deflate(_) => "zip",
        }
    }
}

/// The state of one gzip member, zstd frame or zip member.
enum Frame {
    Flate(Decompress),
    Zstd(raw::Decoder<'static>),
}

struct Step {
    read: usize,
    written: usize,
    /// Whether the frame ended, or what is wrong with it.
    ended: Result<bool, String>,
}

impl Frame {
    fn new(compression: Compression) -> io::Result<Self> {
        Ok(match compression {
            Compression::Gzip => Self::Flate(Decompress::new_gzip(15)),
            Compression::Deflate(_) => Self::Flate(Decompress::new(false)),
            Compression::Zstd => {
                let mut decoder = raw::Decoder::new()?;
                // As `zstd --long=31` writes.
                decoder.set_parameter(DParameter::WindowLogMax(if usize::BITS > 32 { 31 } else { 30 }))?;
                Self::Zstd(decoder)
            }
        })
    }

    fn step(&mut self, input: &[u8], output: &mut [u8]) -> Step {
        match self {
            Self::Flate(flate) => {
                let (read, written) = (flate.total_in(), flate.total_out());
                let status = flate.decompress(input, output, FlushDecompress::None);
                Step {
                    read: (flate.total_in() - read) as usize,
                    written: (flate.total_out() - written) as usize,
                    ended: status
                        .map(|status| status == Status::StreamEnd)
                        .map_err(|fault| fault.message().unwrap_or("invalid data").to_owned()),
                }
            }
            Self::Zstd(zstd) => {
                let (mut input, mut output) = (InBuffer::around(input), OutBuffer::around(output));
                let ended = zstd.run(&mut input, &mut output).map(|left| left == 0).map_err(|fault| fault.to_string());
                Step { read: input.pos(), written: output.pos(), ended }
            }
        }
    }
}

pub(crate) struct Decoder {
    compression: Compression,
    input: Lookahead,
    ledger: Arc<Ledger>,
    frame: Option<Frame>,
    batch: Batch,
    /// Members to read in turn before the next batch, and how many after a batch that fails.
    wait: u32,
    backoff: u32,
    crc: Crc,
    position: u64,
    ended: bool,
}

impl Decoder {
    pub fn new(compression: Compression, reader: Reader, ledger: Arc<Ledger>) -> io::Result<Self> {
        Ok(Self {
            compression,
            input: Lookahead::new(reader),
            ledger,
            frame: Some(Frame::new(compression)?),
            batch: Batch::default(),
            wait: 0,
            backoff: 0,
            crc: Crc::new(),
            position: 0,
            ended: false,
        })
    }

    fn advance(&mut self, buf: &mut [u8]) -> io::Result<usize> {
        if !self.batch.is_empty() {
            return self.batch.take(buf);
        }
        let Some(frame) = &mut self.frame else { return self.start_frame().map(|()| 0) };
        let step = frame.step(self.input.peek(1)?, buf);
        self.input.consume(step.read);
        if let Compression::Deflate(Some(_)) = self.compression {
            self.crc.update(&buf[..step.written]);
        }
        match step.ended {
            Ok(true) => self.end_frame(),
            Ok(false) if step.read + step.written == 0 => {
                self.stop("is cut short; only the part before the cut is read")
            }
            Ok(false) => {}
            Err(fault) => self.stop_damaged(&fault),
        }
        Ok(step.written)
    }

    fn end_frame(&mut self) {
        self.frame = None;
        match self.compression {
            Compression::Deflate(Some(crc)) if crc != self.crc.sum() => self.stop_damaged("wrong checksum"),
            Compression::Deflate(_) => self.ended = true,
            Compression::Gzip | Compression::Zstd => {}
        }
    }

    fn start_frame(&mut self) -> io::Result<()> {
        self.skip_padding()?;
        let next = self.input.peek(4)?;
        if next.is_empty() {
            self.ended = true;
        } else if Compression::recognise(next) != Some(self.compression) {
            self.stop("is followed by other bytes, which are ignored");
        } else if self.compression != Compression::Gzip || !self.try_batch()? {
            self.frame = Some(Frame::new(self.compression)?);
        }
        Ok(())
    }

    fn skip_padding(&mut self) -> io::Result<()> {
        loop {
            match self.input.peek(1)?.iter().take_while(|&&byte| byte == 0).count() {
                0 => return Ok(()),
                zeros => self.input.consume(zeros),
            }
        }
    }

    /// Guesses less often the more often it fails, so that a file that defeats guessing still takes linear time.
    fn try_batch(&mut self) -> io::Result<bool> {
        if self.wait > 0 {
            self.wait -= 1;
            return Ok(false);
        }
        let inflated = self.batch.refill(&mut self.input)?;
        (self.wait, self.backoff) =
            if inflated { (0, 0) } else { (self.backoff, MAX_BACKOFF.min(2 * self.backoff + 1)) };
        Ok(inflated)
    }

    fn stop_damaged(&mut self, fault: &str) {
        self.stop(&format!("is damaged ({fault}); what was read may be incomplete or wrong"));
    }

    fn stop(&mut self, why: &str) {
        self.ledger.warn(format!("the {} data {why}", self.compression.name()));
        self.ended = true;
    }
}

impl Read for Decoder {
    fn read(&mut self, buf: &mut [u8]) -> io::Result<usize> {
        let mut count = 0;
        while count < buf.len() && !self.ended {
            count += self.advance(&mut buf[count..])?;
        }
        self.position += count as u64;
        self.ledger.reach(self.position)?;
        Ok(count)
    }
}
