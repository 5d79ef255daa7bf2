//! The kinds of evidence that are diagnosed on their own. Any other text is read as a log.

use std::path::Path;

use finding::Diagnosis;
use source::Input;

use crate::watch::recording;
use crate::{Error, Options, dumps};

/// All files of a kind are diagnosed together, in the order given.
pub(crate) struct FileKind {
    /// Judges by the first bytes.
    pub fits: fn(&[u8]) -> bool,
    pub diagnose: fn(&[Input], &Options) -> Result<Diagnosis, Error>,
}

/// A folder whose files make sense only together.
pub(crate) struct FolderKind {
    pub fits: fn(&Path) -> bool,
    pub diagnose: fn(&Path, &Options) -> Result<Diagnosis, Error>,
}

pub(crate) const FILES: &[FileKind] = &[
    FileKind { fits: |head| dumps::is_dump(head) || dumps::is_saved_diagnosis(head), diagnose: dumps::diagnose },
    FileKind { fits: recording::is_recording, diagnose: recording::diagnose },
];

pub(crate) const FOLDERS: &[FolderKind] = &[];
