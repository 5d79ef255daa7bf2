//! Recognises evidence and weighs one verdict from all of it. Internal to whyoom.

mod advice;
pub mod bazel;
mod budget;
pub mod dumps;
mod error;
mod gather;
mod judge;
mod kinds;
mod opinion;
pub mod repeat;
pub mod run;
mod several_jvms;
pub mod watch;
mod weigh;

use std::path::PathBuf;

use finding::Diagnosis;
use source::Input;

pub use error::Error;

use gather::Pile;

/// How to read the evidence.
#[derive(Clone, Debug, Default)]
pub struct Options {
    pub heap: heap::Options,
}

/// Diagnoses files, archives and folders. `-` is standard input.
pub fn diagnose(paths: &[PathBuf], options: &Options) -> Result<Diagnosis, Error> {
    let mut pile = Pile::new(options);
    paths.iter().try_for_each(|path| pile.add_path(path))?;
    pile.diagnose()
}

/// Like [`diagnose`], and also gives the heap dumps among the evidence, the oldest first.
pub fn diagnose_with_dumps(paths: &[PathBuf], options: &Options) -> Result<(Diagnosis, Vec<Input>), Error> {
    let mut pile = Pile::new(options);
    paths.iter().try_for_each(|path| pile.add_path(path))?;
    let mut dumps = pile.dumps();
    dumps.sort_by_key(|dump| heap::Header::parse(dump.head()).map_or(0, |header| header.written_ms));
    Ok((pile.diagnose()?, dumps))
}

/// Diagnoses evidence that is already open, or in memory.
pub fn diagnose_inputs(inputs: Vec<Input>, options: &Options) -> Result<Diagnosis, Error> {
    let mut pile = Pile::new(options);
    inputs.into_iter().try_for_each(|input| pile.add_input(input))?;
    pile.diagnose()
}
