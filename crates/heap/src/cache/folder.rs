use std::fs::{DirBuilder, File};
use std::io;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use super::file::Contents;
use crate::Model;

pub(super) const INDEX: &str = "index";
pub(super) const NOTE: &str = "note";
/// What an interrupted run leaves where files cannot be unnamed.
const PARTIAL: &str = "partial";

const DEFAULT_CAPACITY_MIB: u64 = 20 << 10;

/// A file in the cache.
#[derive(Clone, Debug)]
pub struct Entry {
    pub path: PathBuf,
    pub bytes: u64,
    pub last_used: SystemTime,
    pub is_index: bool,
    /// The dump's name and the model, unless the file is damaged.
    pub subject: Option<(String, Model)>,
}

/// The most bytes that the cache takes: `WHYOOM_CACHE_MIB`, or 20 GiB.
pub fn capacity() -> u64 {
    let mebibytes = std::env::var("WHYOOM_CACHE_MIB").ok().and_then(|text| text.parse().ok());
    mebibytes.unwrap_or(DEFAULT_CAPACITY_MIB).saturating_mul(1 << 20)
}

/// The cache's files, the most recently used first.
pub fn entries() -> Vec<Entry> {
    let subject =
        |path: &Path| Contents::read_any(&File::open(path).ok()?).map(|contents| (contents.dump, contents.model));
    files().into_iter().map(|entry| Entry { subject: subject(&entry.path), ..entry }).collect()
}

/// Removes the cache's files, and gives those that it removed.
pub fn clear() -> io::Result<Vec<Entry>> {
    entries().into_iter().map(|entry| std::fs::remove_file(&entry.path).map(|()| entry)).collect()
}

fn files() -> Vec<Entry> {
    let describe = |path: PathBuf| {
        let extension = path.extension()?.to_str().filter(|extension| [INDEX, NOTE, PARTIAL].contains(extension))?;
        let (is_index, file) = (extension == INDEX, path.metadata().ok()?);
        Some(Entry { bytes: file.len(), last_used: file.modified().ok()?, is_index, subject: None, path })
    };
    let listing = source::cache_folder().and_then(|folder| folder.read_dir().ok());
    let mut entries: Vec<Entry> =
        listing.into_iter().flatten().filter_map(|entry| describe(entry.ok()?.path())).collect();
    entries.sort_by_key(|entry| std::cmp::Reverse(entry.last_used));
    entries
}

/// Removes the least recently used files until `bytes` more fit.
pub(super) fn make_room(bytes: u64) {
    let (mut total, capacity) = (bytes, capacity());
    for entry in files() {
        total += entry.bytes;
        if total > capacity {
            drop(std::fs::remove_file(entry.path));
        }
    }
}

pub(super) fn mark_used(file: &File) {
    drop(file.set_modified(SystemTime::now()));
}

/// Makes the folder, private to the user, and says whether its disk has `bytes` free.
pub(super) fn prepare(folder: &Path, bytes: u64) -> bool {
    let mut builder = DirBuilder::new();
    #[cfg(unix)]
    std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
    builder.recursive(true).create(folder).is_ok() && free_bytes(folder).is_none_or(|free| free > bytes)
}

#[cfg(unix)]
fn free_bytes(folder: &Path) -> Option<u64> {
    rustix::fs::statvfs(folder).ok().map(|disk| disk.f_bavail.saturating_mul(disk.f_frsize))
}

#[cfg(not(unix))]
fn free_bytes(_: &Path) -> Option<u64> {
    None
}
