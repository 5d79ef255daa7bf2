use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::Result;
use finding::Census;
use inspect::diff::{Change, Diff, Side, change};

use crate::indexing::Indexing;
use crate::output::Output;
use crate::question::warning_lines;
use crate::render::heap::{DIFF_CAVEAT, count, diff_lead, diff_tables, objects_change, signed, size};
use crate::term::Align::{Left, Right};
use crate::term::{Progress, Table, safe};

/// Compare two dumps by holder, class and loader
#[derive(clap::Args)]
#[command(after_help = "Examples:
  whyoom diff before.hprof after.hprof
  whyoom diff before.json after.hprof      where `whyoom before.hprof -o before.json` saved the first

`whyoom before.hprof after.hprof` says whether the growth is a leak.")]
pub struct Args {
    /// The earlier dump, or its diagnosis saved as JSON
    before: PathBuf,
    /// The later one
    after: PathBuf,
    /// How many rows of each table [default: 10]
    #[arg(long, value_name = "N")]
    top: Option<usize>,
    #[command(flatten)]
    output: Output,
    #[command(flatten)]
    indexing: Indexing,
}

pub fn run(args: Args) -> Result<ExitCode> {
    let printer = args.output.open(&[args.before.clone(), args.after.clone()])?;
    let (before, theirs) = census(&args.before, &args.indexing)?;
    let (after, ours) = census(&args.after, &args.indexing)?;
    let mut diff =
        inspect::diff::of(&before, &after, args.top.unwrap_or(if args.output.verbose { usize::MAX } else { 10 }));
    diff.warnings.extend(theirs.into_iter().chain(ours));
    printer.emit(&diff, text)
}

/// With the warnings about its file.
fn census(path: &Path, indexing: &Indexing) -> Result<(Census, Vec<String>)> {
    let (progress, inputs) = (Progress::start(), source::open(path)?);
    let (input, heap) = match inputs.as_slice() {
        [saved] if triage::dumps::is_saved_diagnosis(saved.head()) => (saved.clone(), indexing.options(&progress)?),
        _ => indexing.choose(path, &inputs, &progress)?,
    };
    let (census, warnings) = triage::dumps::census(&input, &triage::Options { heap })?;
    Ok((census, warnings.into_iter().map(|warning| format!("{}: {warning}", input.name())).collect()))
}

fn text(diff: &Diff) -> String {
    let mut totals = Table::new(&[("Change", Right), ("Before", Right), ("After", Right), ("Total", Left)]);
    for total in &diff.totals {
        let show = if total.in_bytes { size } else { count };
        totals.row([
            &signed(change(total.before, total.after), show),
            &show(total.before),
            &show(total.after),
            total.name,
        ]);
    }
    let mut text = format!("{}\n\n{totals}", safe(&diff_lead(diff)));
    for (titles, rows, show) in diff_tables(diff) {
        text += &format!("\n{}", changes(titles, rows, show));
    }
    if diff.holders.iter().chain(&diff.classes).any(|row| row.before.is_none() || row.after.is_none()) {
        text += &format!("\n{DIFF_CAVEAT}\n");
    }
    text + &warning_lines(&diff.warnings)
}

fn changes([change, objects, name]: [&str; 3], rows: &[Change], show: fn(u64) -> String) -> Table {
    let mut table = Table::new(&[(change, Right), ("Before", Right), ("After", Right), (objects, Right), (name, Left)]);
    let side = |side: Option<Side>| side.map_or("-".to_owned(), |side| show(side.size));
    for row in rows {
        table.row([
            &signed(row.size_change, show),
            &side(row.before),
            &side(row.after),
            &objects_change(row),
            &row.name,
        ]);
    }
    table
}
