//! One run of Bazel at one heap limit.

use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, ExitStatus, Stdio};
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use bazel::{Crash, CrashKind};

use super::SweepError;
use super::command::BazelCommand;
use super::state::{Attempt, Outcome, run_name};

const OUT_OF_MEMORY: i32 = 33;
/// Success, failed tests and no tests: the build itself got through.
const BUILT: [i32; 3] = [0, 3, 4];
const SHUTDOWN_PATIENCE: Duration = Duration::from_secs(120);

pub(super) struct Runner<'a> {
    pub command: &'a BazelCommand,
    pub folder: &'a Path,
    pub output_base: &'a Path,
    pub stop: &'a AtomicBool,
}

impl Runner<'_> {
    /// The server is shut down however the run ends.
    pub fn attempt(&self, heap_limit: u64, patience: Option<Duration>) -> Result<Attempt, SweepError> {
        let run = self.folder.join(run_name(heap_limit));
        fs::create_dir_all(&run).map_err(SweepError::at(&run))?;
        let console = run.join("console.log");
        let shut_down = || {
            let mut command = self.command.shut_down(self.output_base, heap_limit);
            let ended =
                self.wait(command.stdout(Stdio::null()).stderr(Stdio::null()), Some(SHUTDOWN_PATIENCE), || false)?;
            ended.ok_or_else(|| SweepError::Stuck { output_base: self.output_base.to_owned() })
        };
        // A killed sweep may have left its server running, and a warm server would measure nothing.
        if self.output_base.join("server/server.pid.txt").exists() {
            shut_down()?;
        }
        let started = Instant::now();
        let mut command = self.command.measure(self.output_base, &run, heap_limit);
        let log = File::create(&console).map_err(SweepError::at(&console))?;
        let status = self.wait(command.stdout(Stdio::null()).stderr(log), patience, || self.is_stopped());
        let seconds = started.elapsed().as_secs_f64();
        let outcome = status.and_then(|status| shut_down().and_then(|_| self.judge(status, &console)));
        if outcome.is_err() {
            // Half a run would pass for a crash when the folder is read.
            fs::remove_dir_all(&run).map_err(SweepError::at(&run))?;
        }
        Ok(Attempt { heap_limit, outcome: outcome?, seconds })
    }

    pub fn is_stopped(&self) -> bool {
        self.stop.load(Ordering::Relaxed)
    }

    /// `None` when the command had to be killed.
    fn wait(
        &self,
        command: &mut Command,
        patience: Option<Duration>,
        give_up: impl Fn() -> bool,
    ) -> Result<Option<ExitStatus>, SweepError> {
        let failed = |cause| SweepError::Start { program: PathBuf::from(&self.command.program), cause };
        let started = Instant::now();
        #[cfg(unix)]
        std::os::unix::process::CommandExt::process_group(command, 0);
        let mut child = command.stdin(Stdio::null()).spawn().map_err(failed)?;
        while !give_up() && patience.is_none_or(|patience| started.elapsed() < patience) {
            if let Some(status) = child.try_wait().map_err(failed)? {
                return Ok(Some(status));
            }
            std::thread::sleep(Duration::from_millis(20));
        }
        kill_with_children(&mut child).and_then(|()| child.wait()).map_err(failed)?;
        Ok(None)
    }

    fn judge(&self, status: Option<ExitStatus>, console: &Path) -> Result<Outcome, SweepError> {
        if self.is_stopped() {
            return Err(SweepError::Interrupted);
        }
        let text = String::from_utf8_lossy(&fs::read(console).map_err(SweepError::at(console))?).into_owned();
        match (status, Crash::find(&text).map(|crash| crash.kind)) {
            (Some(status), _) if status.code().is_some_and(|code| BUILT.contains(&code)) => Ok(Outcome::Passed),
            (_, Some(CrashKind::ValueTooLong | CrashKind::ActionTooLarge)) => Ok(Outcome::TooLarge),
            (_, Some(_)) => Ok(Outcome::OutOfMemory),
            (None, None) => Ok(Outcome::Stalled),
            (Some(status), None) if status.code() == Some(OUT_OF_MEMORY) => Ok(Outcome::OutOfMemory),
            (Some(status), None) => {
                let lines: Vec<&str> = text.lines().collect();
                Err(SweepError::Failed { status, tail: lines[lines.len().saturating_sub(15)..].join("\n") })
            }
        }
    }
}

/// `bazel` is often a wrapper, and the client below it would keep the lock that the shutdown needs.
#[cfg(unix)]
fn kill_with_children(leader: &mut Child) -> io::Result<()> {
    use rustix::process::{Pid, Signal, kill_process_group};

    kill_process_group(Pid::from_child(leader), Signal::KILL).or_else(|_| leader.kill())
}

#[cfg(not(unix))]
fn kill_with_children(child: &mut Child) -> io::Result<()> {
    child.kill()
}
