//! Recognises evidence and weighs one verdict from all of it. Internal to whyoom.

mod error;

use std::path::PathBuf;

use finding::{Area, Category, Diagnosis, Verdict};

pub use error::Error;

/// How to read the evidence.
#[derive(Clone, Debug, Default)]
pub struct Options {}

/// Diagnoses files and folders. `-` is standard input.
pub fn diagnose(paths: &[PathBuf], _options: &Options) -> Result<Diagnosis, Error> {
    for path in paths {
        std::fs::metadata(path).map_err(|cause| Error::Io { path: path.clone(), cause })?;
    }
    Ok(Diagnosis::new(Verdict {
        category: Category::Undetermined,
        area: None::<Area>,
        headline: "Nothing in this evidence is about the memory of a JVM.".to_owned(),
        next_steps: vec!["Give the console log, a GC log or a heap dump of the process that failed.".to_owned()],
    }))
}
