//! One run of the command.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom};
use std::process::{Command, Stdio};
use std::time::Instant;

use live::{Finished, Jvm, Link, Tracer};
use serde::Serialize;

use super::Plan;

/// How much of a failed run's output is kept.
const TAIL_BYTES: u64 = 16 << 10;
const TAIL_LINES: usize = 12;

#[derive(Clone, Debug, Serialize)]
pub struct Run {
    pub number: u32,
    pub seconds: f64,
    /// 128 plus the signal's number if a signal ended it.
    pub exit_code: u8,
    /// The end of its output, if it failed.
    #[serde(skip)]
    pub last_words: Vec<String>,
}

impl Run {
    pub(super) fn outcome(&self) -> String {
        let Self { seconds, exit_code, .. } = self;
        let quoted: String = self.last_words.iter().map(|line| format!("\n  | {line}")).collect();
        if *exit_code == 0 {
            format!("{seconds:.1} s")
        } else {
            format!("failed with exit code {exit_code} after {seconds:.1} s{quoted}")
        }
    }
}

pub(super) fn once(
    number: u32,
    plan: &Plan,
    tracer: Option<&mut Tracer>,
) -> Result<(Run, Vec<(Jvm, Link)>), live::Error> {
    let program = plan.command.first().cloned().unwrap_or_default();
    let attempt = || -> io::Result<_> {
        // A file, because a daemon that the command starts would hold a pipe open.
        let mut log = tempfile::tempfile()?;
        let output =
            || if plan.shows_output { Ok(Stdio::from(io::stderr())) } else { log.try_clone().map(Stdio::from) };
        let mut command = Command::new(&program);
        command.args(plan.command.iter().skip(1)).stdin(Stdio::null()).stdout(output()?).stderr(output()?);
        let since = Instant::now();
        let Finished { status, duration, servers } = match tracer {
            Some(tracer) => tracer.run(&mut command)?,
            None => Finished { status: command.status()?, duration: since.elapsed(), servers: Vec::new() },
        };
        let last_words = if status.success() { Vec::new() } else { tail(&mut log)? };
        Ok((
            Run { number, seconds: duration.as_secs_f64(), exit_code: crate::run::exit_code(status), last_words },
            servers,
        ))
    };
    attempt().map_err(live::Error::io("run", program.as_ref()))
}

fn tail(log: &mut File) -> io::Result<Vec<String>> {
    let mut bytes = Vec::new();
    log.seek(SeekFrom::Start(log.metadata()?.len().saturating_sub(TAIL_BYTES)))?;
    log.read_to_end(&mut bytes)?;
    let text = String::from_utf8_lossy(&bytes).replace('\t', "    ");
    let lines: Vec<&str> = text.lines().filter(|line| !line.trim().is_empty()).collect();
    let (earlier, last) = lines.split_at(lines.len().saturating_sub(TAIL_LINES));
    let cause = earlier.iter().find(|line| line.contains("OutOfMemoryError"));
    Ok(cause.into_iter().chain(last).map(|line| (*line).to_owned()).collect())
}
