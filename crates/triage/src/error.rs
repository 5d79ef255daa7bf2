use std::io;
use std::path::PathBuf;

/// Why there is no answer. Each message is complete, cause included.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("cannot read {}: {cause}", path.display())]
    Io { path: PathBuf, cause: io::Error },
    #[error(transparent)]
    Source(#[from] source::Error),
    /// A file that cannot serve as evidence. `why` continues a sentence that starts with its name.
    #[error("{name} {why}")]
    Unusable { name: String, why: String },
    #[error("cannot read {name}: {cause}")]
    Dump { name: String, cause: heap::Error },
    #[error(transparent)]
    Live(#[from] live::Error),
}
