//! `sweep.json`: the finished runs of a sweep.

use std::fs;
use std::io::ErrorKind;
use std::path::Path;

use serde::{Deserialize, Serialize};

use super::SweepError;

pub(super) const FILE: &str = "sweep.json";
const VERSION: u32 = 1;

#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct State {
    /// The version of this format. Its key tells the file from other JSON.
    whyoom_sweep: u32,
    /// A digest of the command and its folder. The command itself may hold secrets.
    command: String,
    pub runs: Vec<Attempt>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Attempt {
    pub heap_limit: u64,
    pub outcome: Outcome,
    pub seconds: f64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Outcome {
    Passed,
    OutOfMemory,
    /// It was stopped for taking too long, as a heap that is all but full does.
    Stalled,
    /// One value was too large for any heap.
    TooLarge,
}

impl Attempt {
    pub fn passed(&self) -> bool {
        self.outcome == Outcome::Passed
    }
}

/// A limit as `-Xmx` takes it, which is also the name of its run's folder.
pub(crate) fn run_name(heap_limit: u64) -> String {
    format!("{}m", heap_limit >> 20)
}

impl State {
    /// `None` for any other file, and for a version that this one cannot read.
    pub fn parse(bytes: &[u8]) -> Option<Self> {
        serde_json::from_slice(bytes).ok().filter(|state: &Self| state.whyoom_sweep == VERSION)
    }

    /// The state of the sweep of this command in `folder`, or a new one if the folder is empty.
    pub(super) fn open(folder: &Path, command: String) -> Result<Self, SweepError> {
        let refuse = |why| SweepError::Folder { folder: folder.to_owned(), why };
        match fs::read(folder.join(FILE)) {
            Ok(bytes) => match Self::parse(&bytes) {
                Some(state) if state.command == command => Ok(state),
                Some(_) => Err(refuse("holds a sweep of another command or workspace")),
                None => Err(refuse("has a sweep.json that is damaged or from a newer whyoom")),
            },
            Err(cause) if cause.kind() != ErrorKind::NotFound => Err(SweepError::at(folder)(cause)),
            Err(_) if fs::read_dir(folder).map_err(SweepError::at(folder))?.next().is_some() => {
                Err(refuse("is not empty and holds no sweep"))
            }
            Err(_) => Ok(Self { whyoom_sweep: VERSION, command, runs: Vec::new() }),
        }
    }

    /// Replaces the file in one step, so that an interruption loses no run.
    pub(super) fn save(&self, folder: &Path) -> Result<(), SweepError> {
        let draft = folder.join("sweep.json.new");
        let write = || {
            fs::write(&draft, serde_json::to_vec_pretty(self)?)?;
            fs::rename(&draft, folder.join(FILE))
        };
        write().map_err(SweepError::at(folder))
    }
}
