use std::ffi::OsString;
use std::path::PathBuf;
use std::process::ExitCode;
use std::time::Duration;

use anyhow::Result;
use finding::{Bytes, Count};
use live::Survivors;
use triage::repeat::{History, Plan, Repetition, Run};

use super::waiting;
use crate::output::Report;
use crate::term::{Align, BOLD, Progress, Table, chart, note, paint, safe};

/// Run a command several times, and find what the JVMs that serve it keep
#[derive(clap::Args)]
#[command(after_help = "Example:\n  whyoom repeat --runs 10 --fail-on leak -- ./gradlew build --rerun-tasks")]
pub struct Args {
    /// How often to run it
    #[arg(long, value_name = "N", default_value_t = 10, value_parser = clap::value_parser!(u32).range(1..))]
    runs: u32,
    /// How many of a JVM's first runs are not judged
    #[arg(long, value_name = "N", default_value_t = 2)]
    warm_up: u32,
    /// Measure this JVM instead of finding the ones that serve the command; may be repeated
    #[arg(long = "pid", value_name = "PID", value_delimiter = ',')]
    pids: Vec<u32>,
    /// Where to keep the heap dumps of a JVM that leaks [default: the temporary folder]
    #[arg(long, value_name = "FOLDER")]
    dumps: Option<PathBuf>,
    /// Take no heap dumps, and so name no holder
    #[arg(long, conflicts_with = "dumps")]
    no_dump: bool,
    /// Pass the command's output on to standard error
    #[arg(long)]
    show_output: bool,
    /// Give up on a JVM that does nothing for this long [default: 20s]
    #[arg(long, value_name = "DURATION", value_parser = waiting::duration)]
    timeout: Option<Duration>,
    #[command(flatten)]
    report: Report,
    /// The command and its arguments
    #[arg(required = true, trailing_var_arg = true)]
    command: Vec<OsString>,
}

pub fn run(args: Args) -> Result<ExitCode> {
    let reporter = args.report.open(&[])?;
    let plan = Plan {
        command: args.command,
        runs: args.runs,
        warm_up: args.warm_up,
        pids: args.pids,
        dumps_in: (!args.no_dump).then(|| args.dumps.unwrap_or_else(std::env::temp_dir)),
        shows_output: args.show_output,
        patience: waiting::patience(args.timeout)?,
    };
    let repetition =
        triage::repeat::repeat(&plan, &waiting::options(&Progress::start())?, &mut |news| news.lines().for_each(note))?;
    let measured = repetition.jvms.iter().filter(|history| history.measurements.len() > 1);
    let sections: String = measured.map(|history| section(history, &repetition)).collect();
    reporter.emit_after(&sections, &repetition.diagnosis, &repetition)
}

fn section(history: &History, repetition: &Repetition) -> String {
    let subject = history.subject.to_string();
    let titles = ["RUN", "TIME", "HEAP", "METASPACE", "CLASSES", "LOADERS", "THREADS", "RESIDENT", ""];
    let mut table = Table::new(&titles.map(|title| (title, Align::Right)));
    for run in &repetition.runs {
        let measurements = history.measurements.iter().filter(|measurement| measurement.run == run.number);
        measurements.for_each(|measurement| table.row(cells(run, &measurement.survivors)));
    }
    let telling = repetition.diagnosis.series.iter().find(|series| series.source == subject);
    let chart = telling.map(|series| chart(series, 7).join("\n") + "\n\n");
    let heading = paint(BOLD, safe(&subject));
    format!("{heading}, after each run and a full collection\n{table}\n{}", chart.unwrap_or_default())
}

fn cells(run: &Run, left: &Survivors) -> [String; 9] {
    let size = |bytes: Option<u64>| bytes.map_or("-".to_owned(), |bytes| Bytes(bytes).to_string());
    let count = |count: Option<u64>| count.map_or("-".to_owned(), |count| Count(count).to_string());
    [
        run.number.to_string(),
        format!("{:.1} s", run.seconds),
        size(Some(left.heap)),
        size(left.metaspace),
        count(left.classes),
        count(left.loaders),
        count(left.threads),
        size(left.resident),
        if run.exit_code == 0 { "" } else { "failed" }.to_owned(),
    ]
}
