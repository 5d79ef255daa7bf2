//! The index cache: one file per dump and model, and beside it a note that a higher layer may keep.
//!
//! Nothing here fails a command. A file that cannot be written is skipped, and one that is stale or damaged is
//! ignored and replaced.

mod file;
mod folder;
mod writer;

use std::fs::File;
use std::path::PathBuf;

pub use folder::{Entry, capacity, clear, entries};
use serde::Serialize;
use serde::de::DeserializeOwned;
use source::Input;
pub(crate) use writer::Writer;

use self::file::Contents;
use crate::Options;
use crate::index::Index;
use crate::store::Stored;

/// Names the cache files of one dump, as read with one set of options.
pub struct Key {
    stem: PathBuf,
    model: crate::Model,
}

impl Key {
    /// `None` if the cache is off, or if the input cannot be recognised again.
    pub fn of(input: &Input, options: &Options) -> Option<Self> {
        if !options.cache {
            return None;
        }
        let name = format!("{:032x}-{}-{}", input.fingerprint()?, options.model.name(), options.dump);
        Some(Self { stem: source::cache_folder()?.join(name), model: options.model })
    }

    pub(crate) fn load(&self) -> Option<Index> {
        let file = File::open(self.path(folder::INDEX)).ok()?;
        let contents = Contents::read(&file)?;
        let mut index: Index = postcard::from_bytes(&contents.value(&file)?).ok()?;
        if !contents.columns_are_whole(&file) || contents.columns.len() != index.regions().len() {
            return None;
        }
        for (region, place) in index.regions_mut().into_iter().zip(&contents.columns) {
            *region = place.map(&file).ok()?;
        }
        folder::mark_used(&file);
        Some(index)
    }

    pub fn load_note<T: DeserializeOwned>(&self) -> Option<T> {
        let file = File::open(self.path(folder::NOTE)).ok()?;
        folder::mark_used(&file);
        postcard::from_bytes(&Contents::read(&file)?.value(&file)?).ok()
    }

    pub fn save_note(self, note: &impl Serialize, dump: &str) {
        Writer::for_note(self).finish(note, &[], dump);
    }

    fn path(&self, extension: &str) -> PathBuf {
        self.stem.with_extension(extension)
    }
}
