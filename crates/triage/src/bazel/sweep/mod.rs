//! Runs one Bazel command at several heap limits and keeps the evidence of each run.

mod attempt;
mod command;
mod output_base;
mod plan;
pub(super) mod state;

use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};
use std::process::ExitStatus;
use std::sync::atomic::AtomicBool;
use std::time::Duration;
use std::{env, fs, io};

use attempt::Runner;
use command::BazelCommand;
use output_base::OutputBase;
pub use plan::Limits;
use state::State;
pub use state::{Attempt, Outcome};

pub struct Sweep {
    /// The words after `--`.
    pub command: Vec<OsString>,
    pub folder: PathBuf,
    pub limits: Limits,
    /// By default, a multiple of the slowest passing run.
    pub timeout: Option<Duration>,
}

pub enum SweepEvent {
    /// A run of an earlier sweep in the same folder.
    Resumed(Attempt),
    Starting {
        heap_limit: u64,
    },
    Finished(Attempt),
    /// The output base could not be deleted, which costs only disk space.
    Untidy(SweepError),
}

#[derive(Debug, thiserror::Error)]
pub enum SweepError {
    #[error("a sweep needs one of build, test, coverage, cquery, aquery or query, as in `-- build //...`")]
    NoVerb,
    #[error("{} {why}; choose another folder with --dir", folder.display())]
    Folder { folder: PathBuf, why: &'static str },
    #[error("cannot run {}: {cause}", program.display())]
    Start { program: PathBuf, cause: io::Error },
    #[error("Bazel failed ({status}), and not for lack of heap. Its last words:\n{tail}")]
    Failed { status: ExitStatus, tail: String },
    #[error("the server in {} does not shut down; end it, and the same command resumes the sweep", output_base.display())]
    Stuck { output_base: PathBuf },
    #[error("interrupted; the same command resumes the sweep")]
    Interrupted,
    #[error("cannot use {}: {cause}", path.display())]
    Io { path: PathBuf, cause: io::Error },
}

impl SweepError {
    fn at(path: &Path) -> impl Fn(io::Error) -> Self {
        move |cause| Self::Io { path: path.to_owned(), cause }
    }
}

impl Sweep {
    /// Fills the folder with a subfolder per run and one heap dump. Setting `stop` ends it cleanly.
    pub fn run(&self, stop: &AtomicBool, mut report: impl FnMut(SweepEvent)) -> Result<(), SweepError> {
        let command = BazelCommand::parse(&self.command)?;
        let places = || fs::create_dir_all(&self.folder).and_then(|()| Ok((self.real_folder()?, env::current_dir()?)));
        let (folder, workspace) = places().map_err(SweepError::at(&self.folder))?;
        let identity = digest(self.command.iter().map(OsString::as_os_str).chain([workspace.as_os_str()]));
        let mut state = State::open(&folder, identity)?;
        let base = OutputBase::claim(&folder)?;
        state.runs.iter().for_each(|attempt| report(SweepEvent::Resumed(*attempt)));

        let runner = Runner { command: &command, folder: &folder, output_base: &base.path, stop };
        let result = self.complete(&mut state, &runner, &base, &mut report);
        if state.runs.is_empty() {
            // With nothing to resume, the folder is free for a corrected command.
            fs::remove_file(folder.join(state::FILE)).map_err(SweepError::at(&folder))?;
        }
        if (result.is_ok() || state.runs.is_empty())
            && let Err(error) = base.remove()
        {
            report(SweepEvent::Untidy(error));
        }
        result
    }

    fn real_folder(&self) -> io::Result<PathBuf> {
        // The JVM cannot open the verbatim paths that Windows gives as canonical.
        if cfg!(windows) { std::path::absolute(&self.folder) } else { self.folder.canonicalize() }
    }

    fn complete(
        &self,
        state: &mut State,
        runner: &Runner<'_>,
        base: &OutputBase,
        report: &mut impl FnMut(SweepEvent),
    ) -> Result<(), SweepError> {
        state.save(runner.folder)?;
        while let Some(heap_limit) = self.limits.next(&state.runs) {
            if runner.is_stopped() {
                return Err(SweepError::Interrupted);
            }
            report(SweepEvent::Starting { heap_limit });
            let attempt = runner.attempt(heap_limit, self.timeout.or_else(|| patience(&state.runs)))?;
            // Each crash is at a higher limit than the last, so its dump shows more of the build.
            let dump = runner.folder.join("heap.hprof");
            base.take_dump(&dump).map_err(SweepError::at(&dump))?;
            state.runs.push(attempt);
            state.save(runner.folder)?;
            report(SweepEvent::Finished(attempt));
        }
        Ok(())
    }
}

/// A heap that is all but full can collect for hours without crashing.
fn patience(attempts: &[Attempt]) -> Option<Duration> {
    let slowest = attempts.iter().filter(|attempt| attempt.passed()).map(|attempt| attempt.seconds).reduce(f64::max)?;
    Duration::try_from_secs_f64(slowest * 10.0 + 120.0).ok()
}

/// FNV-1a. It is stored, so it must not change with a library's version.
fn digest<'a>(words: impl IntoIterator<Item = &'a OsStr>) -> String {
    let bytes = words.into_iter().flat_map(|word| word.as_encoded_bytes().iter().chain(&[0]));
    let hash = bytes.fold(0xcbf2_9ce4_8422_2325, |hash, byte| (hash ^ u64::from(*byte)).wrapping_mul(0x100_0000_01b3));
    format!("{hash:016x}")
}
