//! Inflates the members of a gzip file side by side.
//!
//! Nothing says where a member starts, so starts are guessed from the header's bytes. A guess counts only when the
//! member before it ends exactly there with the right checksum.

use std::io::{self, Read};
use std::sync::Mutex;
use std::thread;

use flate2::{Decompress, FlushDecompress, Status};
use memchr::memmem;

use crate::ledger::lock;
use crate::lookahead::Lookahead;

/// HotSpot's members hold 1 MiB each.
const BATCH_PER_THREAD: usize = 4 << 20;
const PACKED_PER_THREAD: usize = 2 << 20;
const MAX_BATCH_MEMBERS: usize = 1024;
/// The magic, the method and no flags: how HotSpot starts every member but the first.
const HEADER: &[u8] = b"\x1f\x8b\x08\x00";

/// The inflated bytes of some consecutive members.
#[derive(Default)]
pub(crate) struct Batch {
    bytes: Vec<u8>,
    start: usize,
    end: usize,
}

struct Guess<'a> {
    packed: &'a [u8],
    size: usize,
    verified: bool,
}

impl Batch {
    pub fn is_empty(&self) -> bool {
        self.start == self.end
    }

    pub fn take(&mut self, buf: &mut [u8]) -> io::Result<usize> {
        let count = (&self.bytes[self.start..self.end]).read(buf)?;
        self.start += count;
        Ok(count)
    }

    /// Inflates and consumes the members at the front of `input`, and tells whether there were any that it could.
    pub fn refill(&mut self, input: &mut Lookahead) -> io::Result<bool> {
        let threads = rayon::current_num_threads();
        let mut guesses = guess_members(input.peek(threads * PACKED_PER_THREAD)?, threads * BATCH_PER_THREAD);
        let size = guesses.iter().map(|guess| guess.size).sum();
        self.bytes.resize(self.bytes.len().max(size), 0);
        inflate_all(&mut guesses, &mut self.bytes, threads);
        let verified = || guesses.iter().take_while(|guess| guess.verified);
        (self.start, self.end) = (0, verified().map(|guess| guess.size).sum());
        let packed = verified().map(|guess| guess.packed.len()).sum();
        input.consume(packed);
        Ok(packed > 0)
    }
}

fn guess_members(window: &[u8], mut room: usize) -> Vec<Guess<'_>> {
    let (mut guesses, mut start) = (Vec::new(), 0);
    for end in memmem::find_iter(window, HEADER).filter(|&end| end > 0).take(MAX_BATCH_MEMBERS) {
        // A member's last four bytes are its inflated size.
        let packed = &window[start..end];
        let Some(size) = packed.last_chunk().map(|size| u32::from_le_bytes(*size) as usize) else { break };
        let Some(left) = room.checked_sub(size) else { break };
        guesses.push(Guess { packed, size, verified: false });
        (start, room) = (end, left);
    }
    guesses
}

/// Uses threads of its own: the pool's may all be waiting for these very bytes.
fn inflate_all(guesses: &mut [Guess], mut out: &mut [u8], threads: usize) {
    let helpers = threads.min(guesses.len()).saturating_sub(1);
    let jobs = Mutex::new(guesses.iter_mut().map_while(|guess| Some((out.split_off_mut(..guess.size)?, guess))));
    let next = || lock(&jobs).next();
    let work = || {
        while let Some((out, guess)) = next() {
            guess.verified = inflates_exactly(guess.packed, out);
        }
    };
    thread::scope(|scope| {
        for _ in 0..helpers {
            // A helper that cannot start only costs speed.
            thread::Builder::new().spawn_scoped(scope, work).ok();
        }
        work();
    });
}

fn inflates_exactly(packed: &[u8], out: &mut [u8]) -> bool {
    let mut inflater = Decompress::new_gzip(15);
    let status = inflater.decompress(packed, out, FlushDecompress::Finish);
    matches!(status, Ok(Status::StreamEnd)) && inflater.total_in() == packed.len() as u64
}
