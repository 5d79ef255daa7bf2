//! The process's memory budget. Columns that would pass it go to temporary files.

use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};
use std::sync::{LazyLock, OnceLock};
use std::time::Duration;

use super::region;

static LIMIT: OnceLock<u64> = OnceLock::new();
static AVAILABLE: LazyLock<u64> = LazyLock::new(available_bytes);
static IS_TIGHT: AtomicBool = AtomicBool::new(false);
static IN_USE: AtomicU64 = AtomicU64::new(0);

/// Keeps the process under `bytes`. Only the first call counts; without one the machine sets the limit.
pub fn limit(bytes: u64) {
    if LIMIT.set(bytes).is_ok() && resident_bytes().is_some() {
        // Without the thread the pages of files stay resident, but the kernel can still take them back.
        drop(std::thread::Builder::new().spawn(|| {
            loop {
                keep_to_limit();
                std::thread::sleep(Duration::from_millis(1));
            }
        }));
    }
}

pub(crate) fn is_limited() -> bool {
    LIMIT.get().is_some()
}

/// Says what indexing will need at most, so that a small budget is kept for the columns that suffer most in a file.
pub(crate) fn expect(bytes: u64) {
    IS_TIGHT.store(bytes > allowance(), Ordering::Relaxed);
}

pub(super) fn is_tight() -> bool {
    IS_TIGHT.load(Ordering::Relaxed)
}

/// The other half is for class tables, buffers and the pages of columns in files.
fn allowance() -> u64 {
    LIMIT.get().unwrap_or_else(|| &AVAILABLE) / 2
}

/// Books `bytes` of anonymous memory, if the budget has them.
pub(super) fn claim(bytes: u64) -> bool {
    let add = |in_use: u64| in_use.checked_add(bytes).filter(|total| *total <= allowance());
    IN_USE.fetch_update(Ordering::Relaxed, Ordering::Relaxed, add).is_ok()
}

pub(super) fn release(bytes: u64) {
    IN_USE.fetch_sub(bytes, Ordering::Relaxed);
}

/// Hands the pages of file-backed columns back to the page cache. They return when they are touched.
pub fn rest() {
    region::unmap_file_pages();
}

/// Workers call it too, since the watching thread may wait for a core while they map pages.
pub(crate) fn keep_to_limit() {
    if LIMIT.get().is_some_and(|limit| resident_bytes().is_some_and(|resident| resident > limit / 4 * 3)) {
        rest();
    }
}

fn resident_bytes() -> Option<u64> {
    kilobytes_in("/proc/self/status", "VmRSS:")
}

pub fn available_bytes() -> u64 {
    const WHEN_UNKNOWN: u64 = 8 << 30;
    let free = kilobytes_in("/proc/meminfo", "MemAvailable:").unwrap_or(WHEN_UNKNOWN);
    cgroup_limits().fold(free, u64::min)
}

/// The limits of this process's control group and of those above it, in either version.
fn cgroup_limits() -> impl Iterator<Item = u64> {
    let membership = std::fs::read_to_string("/proc/self/cgroup").unwrap_or_default();
    let mut files = Vec::new();
    for (_, group) in membership.lines().filter_map(|line| line.split_once(":/")) {
        for folder in std::path::Path::new(group).ancestors() {
            files.push(std::path::Path::new("/sys/fs/cgroup").join(folder).join("memory.max"));
            files.push(std::path::Path::new("/sys/fs/cgroup/memory").join(folder).join("memory.limit_in_bytes"));
        }
    }
    files.into_iter().filter_map(|file| std::fs::read_to_string(file).ok()?.trim().parse().ok())
}

fn kilobytes_in(file: &str, label: &str) -> Option<u64> {
    let text = std::fs::read_to_string(file).ok()?;
    let number = text.lines().find_map(|line| line.strip_prefix(label))?.split_whitespace().next()?;
    number.parse::<u64>().ok().map(|kilobytes| kilobytes << 10)
}
