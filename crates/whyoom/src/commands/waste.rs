use std::process::ExitCode;

use anyhow::Result;
use finding::{Bytes, Count, counted};
use leaks::waste::Waste;

use crate::question::{Question, warning_lines};
use crate::term::Align::{Left, Right};
use crate::term::{BOLD, Table, paint};

const ROWS: usize = 15;

/// Find memory that could be stored in less: duplicates, empty and oversized collections, boxes, unused arrays
#[derive(clap::Args)]
pub struct Args {
    /// How many holders [default: 15 as text, else all]
    #[arg(long, value_name = "N")]
    top: Option<usize>,
    #[command(flatten)]
    question: Question,
}

pub fn run(args: Args) -> Result<ExitCode> {
    let (question, printer) = (&args.question, args.question.printer()?);
    let mut waste = leaks::waste::find(&question.indexing.open(&question.file)?)?;
    let all = waste.findings.len();
    waste.findings.truncate(args.top.unwrap_or(all));
    let rows = question.rows(args.top, ROWS);
    printer.emit(&waste, |waste| text(waste, rows, all))
}

fn text(waste: &Waste, rows: usize, all: usize) -> String {
    let warnings = warning_lines(&waste.warnings);
    if waste.bytes == 0 {
        return format!("No waste was found in {} of heap.\n{warnings}", Bytes(waste.heap_bytes));
    }
    let share = 100.0 * waste.bytes as f64 / waste.heap_bytes.max(1) as f64;
    let lead = format!("{} of {} ({share:.0}%) could be saved.", Bytes(waste.bytes), Bytes(waste.heap_bytes));
    let amounts = |bytes, objects| [Bytes(bytes).to_string(), Count(objects).to_string()];

    let mut kinds = Table::new(&[("Saves", Right), ("Objects", Right), ("Waste", Left), ("Fix", Left)]);
    for total in &waste.kinds {
        kinds
            .row(amounts(total.bytes, total.objects).iter().map(String::as_str).chain([total.kind.title(), total.fix]));
    }
    let columns = [("Saves", Right), ("Objects", Right), ("Waste", Left), ("Example", Left), ("Held by", Left)];
    let mut holders = Table::new(&columns);
    for saving in waste.findings.iter().take(rows) {
        let words = [saving.kind.title(), &saving.example, &saving.holder];
        holders.row(amounts(saving.bytes, saving.objects).iter().map(String::as_str).chain(words));
    }
    let more = match all.saturating_sub(rows) {
        0 => String::new(),
        hidden => format!("--top shows {}. ", counted(hidden as u64, "more row")),
    };
    format!(
        "{}\n\n{kinds}\n{holders}\n{more}`whyoom object DUMP ADDRESS` shows an example.\n{warnings}",
        paint(BOLD, lead)
    )
}
