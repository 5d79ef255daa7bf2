//! A cheap identity for the content of a file, to key caches by.

use std::fs::Metadata;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::io;

use crate::Stored;

const SAMPLES: u64 = 16;
const SAMPLE_BYTES: usize = 4096;

pub(crate) fn of_file(metadata: &Metadata, bytes: &Stored) -> io::Result<u128> {
    let last = bytes.len().saturating_sub(SAMPLE_BYTES as u64);
    let offsets = (0..SAMPLES).map(|sample| last / SAMPLES * sample).chain([last]);
    let samples = offsets.map(|offset| bytes.bytes(offset, SAMPLE_BYTES)).collect::<io::Result<Vec<_>>>()?;
    Ok(hash((metadata.len(), metadata.modified().ok(), inode(metadata), samples)))
}

/// The position tells apart two members of one name.
pub(crate) fn of_member(archive: u128, position: usize, name: &str) -> u128 {
    hash((archive, position, name))
}

/// The hash may change between Rust releases, which costs a cache miss.
fn hash(value: impl Hash) -> u128 {
    let mut hasher = DefaultHasher::new();
    value.hash(&mut hasher);
    let high = hasher.finish();
    value.hash(&mut hasher);
    u128::from(high) << 64 | u128::from(hasher.finish())
}

#[cfg(unix)]
fn inode(metadata: &Metadata) -> impl Hash {
    use std::os::unix::fs::MetadataExt;
    (metadata.dev(), metadata.ino(), metadata.ctime(), metadata.ctime_nsec())
}

#[cfg(not(unix))]
fn inode(metadata: &Metadata) -> impl Hash {
    metadata.created().ok()
}
