use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Result;

use crate::output::Report;

/// Diagnose dumps, logs and folders (the default command)
#[derive(clap::Args)]
pub struct Args {
    /// Heap dumps, logs, archives or folders, recognised by content; - is standard input
    #[arg(required = true)]
    evidence: Vec<PathBuf>,
    #[command(flatten)]
    report: Report,
}

pub fn run(args: Args) -> Result<ExitCode> {
    let reporter = args.report.open(&args.evidence)?;
    let diagnosis = triage::diagnose(&args.evidence, &triage::Options::default())?;
    reporter.emit(&diagnosis)
}
