//! The `whyoom` command. Internal: only its command line and its JSON are stable.

mod cli;
mod commands;
mod dashboard;
mod explorer;
pub mod html;
pub mod indexing;
pub mod output;
mod question;
mod relay;
pub mod render;
pub mod term;

use std::ffi::OsString;
use std::io::Write;
use std::process::ExitCode;

use term::{RED, paint, safe};

/// Runs a command line. Exits with 0 when it answered, 1 under `--fail-on`, and 2 when it could not answer.
pub fn run(arguments: Vec<OsString>) -> ExitCode {
    render::fit_terminal();
    match cli::parse(arguments).and_then(cli::Cli::run) {
        Ok(code) => code,
        Err(error) if error.is::<output::ClosedPipe>() => ExitCode::SUCCESS,
        Err(error) => {
            // There is nowhere left to report a failure of stderr.
            let _ = writeln!(anstream::stderr(), "{} {}", paint(RED, "error:"), explain(&error));
            ExitCode::from(2)
        }
    }
}

/// The error and its causes, without those that an outer message already quotes.
fn explain(error: &anyhow::Error) -> String {
    let mut message = error.to_string();
    for cause in error.chain().skip(1).map(ToString::to_string) {
        if !message.contains(&cause) {
            message = format!("{message}: {cause}");
        }
    }
    message.lines().map(safe).collect::<Vec<_>>().join("\n       ")
}
