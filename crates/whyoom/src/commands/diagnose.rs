use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Result;

use crate::indexing::Indexing;
use crate::output::Report;
use crate::term::Progress;

/// Diagnose dumps, logs and folders (the default command)
#[derive(clap::Args)]
pub struct Args {
    /// Heap dumps, logs, archives or folders, recognised by content; - is standard input
    #[arg(required = true)]
    evidence: Vec<PathBuf>,
    #[command(flatten)]
    report: Report,
    #[command(flatten)]
    indexing: Indexing,
}

pub fn run(args: Args) -> Result<ExitCode> {
    let reporter = args.report.open(&args.evidence)?;
    let progress = Progress::start();
    let diagnosis = triage::diagnose(&args.evidence, &triage::Options { heap: args.indexing.options(&progress)? })?;
    drop(progress);
    reporter.emit(&diagnosis)
}
