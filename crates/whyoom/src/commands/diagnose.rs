use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Result;

use crate::indexing::Indexing;
use crate::output::{Report, Reporter};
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
    report(&args.evidence, &args.indexing, args.report.open(&args.evidence)?)
}

pub fn report(evidence: &[PathBuf], indexing: &Indexing, reporter: Reporter) -> Result<ExitCode> {
    let progress = Progress::start();
    let diagnosis = triage::diagnose(evidence, &triage::Options { heap: indexing.options(&progress)? })?;
    drop(progress);
    reporter.emit(&diagnosis)
}
