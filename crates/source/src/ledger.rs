//! The limits on what one file may unpack to, and the warnings gathered on the way.

use std::io;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

const MAX_NESTING: usize = 16;
const MAX_MEMBERS: u64 = 100_000;
/// The first bytes of every member stay in memory.
const MAX_HEAD_BYTES: u64 = 1 << 30;
/// Above what one layer of zstd reaches on zeros (about 32,000), so only stacked compression meets it.
const MAX_EXPANSION: u64 = 40_000;
const FREE_EXPANSION: u64 = 256 << 20;

/// Shared by everything inside one file.
#[derive(Default)]
struct Totals {
    packed: AtomicU64,
    unpacked: AtomicU64,
    members: AtomicU64,
    heads: AtomicU64,
}

/// The account of one file or archive member.
#[derive(Default)]
pub(crate) struct Ledger {
    totals: Arc<Totals>,
    furthest: AtomicU64,
    warnings: Mutex<Vec<String>>,
}

impl Ledger {
    /// The account of a member, which inherits what was said of its archive.
    pub fn member(&self) -> Self {
        Self { totals: self.totals.clone(), furthest: AtomicU64::new(0), warnings: Mutex::new(self.warnings()) }
    }

    /// Says a thing once, however often the bytes are read.
    pub fn warn(&self, warning: impl Into<String>) {
        let (warning, mut warnings) = (warning.into(), lock(&self.warnings));
        if !warnings.contains(&warning) {
            warnings.push(warning);
        }
    }

    pub fn warnings(&self) -> Vec<String> {
        lock(&self.warnings).clone()
    }

    /// Counts bytes of the outermost file.
    pub fn count_packed(&self, bytes: u64) {
        self.totals.packed.fetch_add(bytes, Relaxed);
    }

    /// Counts unpacking up to `position`. Reading the same bytes again is free.
    pub fn reach(&self, position: u64) -> io::Result<()> {
        let new = position.saturating_sub(self.furthest.fetch_max(position, Relaxed));
        let allowed = self.totals.packed.load(Relaxed).saturating_mul(MAX_EXPANSION).max(FREE_EXPANSION);
        within(add(&self.totals.unpacked, new) <= allowed, || format!("unpacks to over {MAX_EXPANSION} times its size"))
    }

    pub fn count_member(&self) -> io::Result<()> {
        within(add(&self.totals.members, 1) <= MAX_MEMBERS, || format!("holds over {MAX_MEMBERS} files"))
    }

    pub fn count_head(&self, bytes: usize) -> io::Result<()> {
        within(add(&self.totals.heads, bytes as u64) <= MAX_HEAD_BYTES, || "holds too many large files".into())
    }
}

pub(crate) fn check_nesting(depth: usize) -> io::Result<()> {
    within(depth <= MAX_NESTING, || format!("is nested over {MAX_NESTING} wrappers deep"))
}

/// No lock in this crate guards state that a panic could leave half changed.
pub(crate) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

fn add(total: &AtomicU64, amount: u64) -> u64 {
    total.fetch_add(amount, Relaxed) + amount
}

fn within(holds: bool, excess: impl FnOnce() -> String) -> io::Result<()> {
    if holds {
        return Ok(());
    }
    let reason = format!("it {}, which is past the limit; if you trust it, unpack the files that you need", excess());
    Err(io::Error::new(io::ErrorKind::QuotaExceeded, reason))
}
