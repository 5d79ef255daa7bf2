use std::process::ExitCode;

use anyhow::Result;
use inspect::Amount;
use inspect::summary::Summary;

use crate::question::Question;
use crate::render::heap::{count, facts, size};
use crate::term::Align::{Left, Right};
use crate::term::{BOLD, Table, paint, safe};

/// Show what a dump is: the JVM, the object layout, totals by strength, and roots
#[derive(clap::Args)]
#[command(after_help = "Examples:
  whyoom summary heap.hprof
  whyoom summary heap.hprof --model mat      the totals that Eclipse MAT shows")]
pub struct Args {
    #[command(flatten)]
    question: Question,
}

pub fn run(args: Args) -> Result<ExitCode> {
    args.question.answer(inspect::summary::of, text)
}

fn text(summary: &Summary) -> String {
    let line = |(label, value): (&str, String)| format!("{}{}\n", paint(BOLD, format!("{label:11}")), safe(&value));
    let facts: String = facts(summary).into_iter().map(line).collect();
    let strengths = amounts(["Strength", "Objects", "Size"], &summary.by_strength);
    format!("{facts}\n{strengths}\n{}", amounts(["GC roots", "Objects", "Retained"], &summary.roots))
}

fn amounts([name, objects, bytes]: [&str; 3], amounts: &[Amount]) -> Table {
    let mut table = Table::new(&[(name, Left), (objects, Right), (bytes, Right)]);
    amounts.iter().for_each(|amount| table.row([amount.name.clone(), count(amount.objects), size(amount.bytes)]));
    table
}
