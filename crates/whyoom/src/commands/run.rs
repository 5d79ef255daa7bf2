use std::ffi::OsString;
use std::io::ErrorKind;
use std::path::PathBuf;
use std::process::{Command, ExitCode};

use anyhow::Result;
use triage::run::{Outcome, Stakeout, exit_code};

use super::waiting;
use crate::output::{Report, Reporter};
use crate::relay::relay;
use crate::term::{Progress, note};

/// Run a command with heap dumps and GC logs turned on, and diagnose a JVM of its that runs out of memory
#[derive(clap::Args)]
#[command(
    after_help = "The command's output, signals and exit code are passed on. The diagnosis goes to standard error, or to --output."
)]
pub struct Args {
    /// Where to keep the evidence of a failure [default: the temporary folder]
    #[arg(long, value_name = "FOLDER")]
    dumps: Option<PathBuf>,
    #[command(flatten)]
    report: Report,
    /// The command and its arguments
    #[arg(required = true, trailing_var_arg = true)]
    command: Vec<OsString>,
}

pub fn run(args: Args) -> Result<ExitCode> {
    let reporter = args.report.open(&[])?.sparing_stdout();
    let mut words = args.command.into_iter();
    let program = words.next().unwrap_or_default();
    let mut command = Command::new(&program);
    let stakeout = Stakeout::prepare(command.args(words), &args.dumps.unwrap_or_else(std::env::temp_dir))?;
    let (status, console) = match relay(command) {
        Ok(ended) => ended,
        Err(error) => {
            note(&format!("whyoom: cannot run {}: {error}", program.display()));
            return Ok(ExitCode::from(if error.kind() == ErrorKind::NotFound { 127 } else { 126 }));
        }
    };
    let code = exit_code(status);
    // Whatever becomes of the diagnosis, the command's own failure must reach the caller.
    let own = report(stakeout, code, &console, reporter).unwrap_or_else(|error| {
        note(&format!("whyoom: {error:#}"));
        ExitCode::SUCCESS
    });
    Ok(if code == 0 { own } else { ExitCode::from(code) })
}

fn report(stakeout: Stakeout, code: u8, console: &str, reporter: Reporter) -> Result<ExitCode> {
    let outcome = stakeout.conclude(code, console, &waiting::options(&Progress::start())?)?;
    match outcome {
        Outcome::Uneventful => {}
        Outcome::Crashed(folder) => {
            note(&format!("whyoom: a JVM crashed, not for lack of memory; see {}", folder.display()))
        }
        Outcome::OutOfMemory(diagnosis) => {
            note("");
            return reporter.emit(&diagnosis);
        }
    }
    Ok(ExitCode::SUCCESS)
}
