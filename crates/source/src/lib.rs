//! Bytes out of files, pipes, gzip, zstd, zip and tar, as a stream or by offset. Internal to whyoom.
//!
//! [`open`] recognises wrappers by content and gives an [`Input`] for each file inside them.

mod ahead;
mod archive;
mod decode;
mod draft;
mod fingerprint;
mod foreign;
mod input;
mod ledger;
mod lookahead;
mod members;
mod open;
mod scratch;
mod spool;
mod stored;
mod terminal;
mod wrapper;
mod zip;

use std::io::{self, Read};

pub use draft::Draft;
pub use foreign::{Foreign, describe};
pub use input::Input;
pub use open::open;
pub use scratch::{cache_folder, scratch_file};
pub use stored::Stored;

type Reader = Box<dyn Read + Send>;

/// Why a file could not be read.
#[derive(Debug, thiserror::Error)]
#[error("cannot read {name}: {cause}")]
pub struct Error {
    name: String,
    pub cause: io::Error,
}

fn invalid(reason: impl Into<String>) -> io::Error {
    io::Error::new(io::ErrorKind::InvalidData, reason.into())
}
