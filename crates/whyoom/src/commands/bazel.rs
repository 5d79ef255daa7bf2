use std::ffi::OsString;
use std::path::PathBuf;
use std::process::ExitCode;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use finding::Bytes;
use triage::bazel::{Attempt, Limits, Outcome, Sweep, SweepEvent};

use super::{diagnose, waiting};
use crate::indexing::Indexing;
use crate::output::{Output, Report};
use crate::render::heatmap::{Measure, heatmap};
use crate::render::plot::duration;
use crate::term::note;

/// Find the Starlark function that exhausts Bazel's heap
#[derive(clap::Args)]
pub struct Args {
    #[command(subcommand)]
    command: Command,
}

#[derive(clap::Subcommand)]
enum Command {
    Sweep(SweepArgs),
    Heatmap(HeatmapArgs),
}

/// Run Bazel at several heap limits, find the smallest that passes, and diagnose the runs
///
/// It uses an output base of its own, so your server and its cache are left alone. `build` only
/// analyses unless you add --build. Repeat the command to resume an interrupted sweep.
#[derive(clap::Args)]
#[command(after_help = "Example:\n  whyoom bazel sweep --start 4g -- build //...")]
struct SweepArgs {
    /// Where the profiles, the logs and one heap dump go
    #[arg(long, value_name = "FOLDER", default_value = "whyoom-sweep")]
    dir: PathBuf,
    /// The first heap limit; best is one that you know to crash
    #[arg(long, value_name = "SIZE", default_value = "1g")]
    start: Bytes,
    /// Try no smaller limit
    #[arg(long, value_name = "SIZE", default_value = "64m")]
    min_heap: Bytes,
    /// Try no larger limit [default: 3/4 of the available memory, or --start if that is more]
    #[arg(long, value_name = "SIZE")]
    max_heap: Option<Bytes>,
    /// Count a longer run as stalled [default: 2 minutes more than 10 times the slowest pass]
    #[arg(long, value_name = "DURATION", value_parser = waiting::duration)]
    timeout: Option<Duration>,
    /// Bazel's arguments, after the program if it is not `bazel`
    #[arg(last = true, required = true, value_name = "BAZEL_ARGS")]
    command: Vec<OsString>,
    #[command(flatten)]
    report: Report,
    #[command(flatten)]
    indexing: Indexing,
}

/// Show Starlark functions against runs and against the time before the crash
#[derive(clap::Args)]
struct HeatmapArgs {
    /// The folder of a sweep, or profiles with their GC logs and consoles
    #[arg(required = true)]
    evidence: Vec<PathBuf>,
    /// What shades the cells and orders the rows [default: bytes, or time without GC logs]
    #[arg(long, value_enum)]
    by: Option<Measure>,
    /// How many functions to show
    #[arg(long, value_name = "N", default_value_t = 10)]
    top: usize,
    #[command(flatten)]
    output: Output,
}

pub fn run(args: Args) -> Result<ExitCode> {
    match args.command {
        Command::Sweep(args) => sweep(args),
        Command::Heatmap(args) => show_heatmap(&args),
    }
}

fn sweep(args: SweepArgs) -> Result<ExitCode> {
    let roomiest = || (heap::memory::available_bytes() / 4 * 3).max(args.start.0).max(args.min_heap.0);
    let limits =
        Limits { start: args.start.0, least: args.min_heap.0, most: args.max_heap.map_or_else(roomiest, |it| it.0) };
    ensure!(limits.least >= 32 << 20, "--min-heap must be at least 32m, which Bazel needs to start");
    ensure!(limits.least <= limits.most, "--max-heap is below --min-heap");
    let evidence = [args.dir.clone()];
    let reporter = args.report.open(&evidence)?;
    let interrupted = waiting::patience(None)?.interrupted;
    Sweep { command: args.command, folder: args.dir, limits, timeout: args.timeout }.run(&interrupted, narrate)?;
    note(&format!("The evidence is in {0}. See also: whyoom bazel heatmap {0}", evidence[0].display()));
    diagnose::report(&evidence, &args.indexing, reporter)
}

fn narrate(event: SweepEvent) {
    match event {
        SweepEvent::Starting { heap_limit } => note(&format!("Running Bazel with a heap of {}", Bytes(heap_limit))),
        SweepEvent::Finished(attempt) => note(&format!("  {}", result(&attempt))),
        SweepEvent::Resumed(attempt) => {
            note(&format!("Already run: {} {}", Bytes(attempt.heap_limit), result(&attempt)))
        }
        SweepEvent::Untidy(error) => note(&format!("The sweep's output base was left behind: {error}")),
    }
}

fn result(attempt: &Attempt) -> String {
    let outcome = match attempt.outcome {
        Outcome::Passed => "passed",
        Outcome::OutOfMemory => "ran out of memory",
        Outcome::Stalled => "stalled and was stopped",
        Outcome::TooLarge => "hit a size limit that no heap lifts",
    };
    format!("{outcome} after {}", duration(attempt.seconds))
}

fn show_heatmap(args: &HeatmapArgs) -> Result<ExitCode> {
    let printer = args.output.open(&args.evidence)?;
    let sweep = triage::bazel::heatmap(&args.evidence)?
        .context("there is no Bazel trace profile here; `whyoom bazel sweep -- build //...` records some")?;
    printer.emit(&sweep, |sweep| heatmap(sweep, args.by, if args.output.verbose { usize::MAX } else { args.top }))
}
