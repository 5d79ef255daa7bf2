//! Bazel: what its crash texts, profiles and GC logs say together, and the sweep that records them.

mod advice;
mod crashes;
mod files;
mod growth;
mod judge;
mod rule_stats;
mod runs;
mod sweep;

use std::path::PathBuf;

pub(crate) use files::{Files, lost_profile};
pub use sweep::{Attempt, Limits, Outcome, Sweep, SweepError, SweepEvent};

use crate::gather::Pile;
use crate::{Error, Options};

/// The runs and functions of a sweep, without reading its heap dump. `None` without a profile.
pub fn heatmap(paths: &[PathBuf]) -> Result<Option<finding::Sweep>, Error> {
    let options = Options::default();
    let mut pile = Pile::new(&options);
    paths.iter().try_for_each(|path| pile.add_path(path))?;
    Ok(pile.bazel.study()?.map(|study| study.sweep))
}
