use std::path::PathBuf;
use std::process::ExitCode;
use std::time::Duration;

use anyhow::Result;
use live::{Jvm, Patience};
use triage::watch::{DumpAt, POLL, Watch};

use super::waiting;
use crate::dashboard::View;
use crate::output::Report;
use crate::term::Progress;

/// Chart the memory of running JVMs, and end with a verdict. It only reads
#[derive(clap::Args)]
pub struct Args {
    /// Pids, or parts of names from `whyoom ps`, such as gradle
    #[arg(required = true, value_name = "PID|NAME")]
    targets: Vec<String>,
    /// Stop after this long [default: at Ctrl-C, or when the JVMs have ended]
    #[arg(long = "for", value_name = "DURATION", value_parser = waiting::duration)]
    duration: Option<Duration>,
    /// The time between readings
    #[arg(long, value_name = "DURATION", default_value = "1s", value_parser = waiting::duration)]
    interval: Duration,
    /// Save the readings to a new file, which `whyoom FILE` reads
    #[arg(long, value_name = "FILE")]
    record: Option<PathBuf>,
    /// Capture a JVM once, pausing it, when long-lived data fills this much of its heap or metaspace, such as 90%
    #[arg(long, value_name = "PERCENT", value_parser = share)]
    dump_at: Option<f64>,
    /// Where --dump-at makes its folder
    #[arg(long, value_name = "FOLDER", default_value = ".", requires = "dump_at")]
    dumps: PathBuf,
    /// Give up on a capture when the JVM does nothing for this long [default: 20s]
    #[arg(long, value_name = "DURATION", value_parser = waiting::duration, requires = "dump_at")]
    timeout: Option<Duration>,
    #[command(flatten)]
    report: Report,
}

fn share(text: &str) -> Result<f64, String> {
    let percent = text.trim_end_matches('%').trim().parse().ok().filter(|percent| (1.0..=100.0).contains(percent));
    percent.map(|percent: f64| percent / 100.0).ok_or_else(|| "expected a percentage from 1% to 100%".to_owned())
}

pub fn run(args: Args) -> Result<ExitCode> {
    let patience = waiting::patience(args.timeout)?;
    let mut watch = Watch::new(find(&args.targets)?, args.interval)?;
    if let Some(share) = args.dump_at {
        watch.dump_at(DumpAt { share, parent: args.dumps.clone(), patience: patience.clone() })?;
    }
    args.report.open(&[])?;
    if let Some(file) = &args.record {
        watch.record_to(file)?;
    }
    // Only now does the recording exist, to be told apart from the report's file.
    let reporter = args.report.open(args.record.as_slice())?;
    follow(&mut watch, &args, &patience, View::open(reporter.allows_text_on_stdout()));
    let diagnosis = watch.diagnosis(&waiting::options(&Progress::start())?);
    reporter.emit(&diagnosis)
}

fn find(targets: &[String]) -> Result<Vec<Jvm>> {
    let mut jvms = Vec::new();
    for target in targets {
        let found = Jvm::find(target)?;
        jvms.extend(found.into_iter().filter(|jvm| !jvms.contains(jvm)).collect::<Vec<_>>());
    }
    Ok(jvms)
}

fn follow(watch: &mut Watch, args: &Args, patience: &Patience, mut view: View) {
    let mut shown = None;
    loop {
        watch.poll(&mut |news| view.tell(news));
        let slot = Some(watch.elapsed().as_millis() / args.interval.as_millis().max(1));
        let is_read = std::mem::replace(&mut shown, slot) == slot || view.show(watch).is_ok();
        let is_time = args.duration.is_some_and(|duration| watch.elapsed() >= duration);
        if !is_read || is_time || watch.is_over() || patience.is_interrupted() {
            return;
        }
        std::thread::sleep(POLL.min(args.interval));
    }
}
