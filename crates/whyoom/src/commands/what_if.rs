use std::process::ExitCode;

use anyhow::Result;
use finding::counted;
use inspect::what_if::WhatIf;

use crate::question::Question;
use crate::render::heap::{count, freed, path_text, size};
use crate::term::Align::{Left, Right};
use crate::term::{BOLD, Table, paint, safe};

/// Show what would be freed if some references were cleared
#[derive(clap::Args)]
#[command(after_help = "Examples:
  whyoom what-if heap.hprof --clear com.shop.Prices.cache
  whyoom what-if heap.hprof --clear Host.actions Metrics.meters      both at once
  whyoom what-if heap.hprof --clear 0x7ff001230.listeners            in one object only
  whyoom what-if heap.hprof --clear 0x7ff004560                      drop an object, or end a thread")]
pub struct Args {
    /// Class.field in every instance, ADDRESS.field in one, or every reference to an ADDRESS
    #[arg(long, required = true, num_args = 1.., value_name = "REFERENCE")]
    clear: Vec<String>,
    /// How many of the freed classes to list [default: 10]
    #[arg(long, value_name = "N")]
    top: Option<usize>,
    #[command(flatten)]
    question: Question,
}

pub fn run(args: Args) -> Result<ExitCode> {
    let top = args.question.rows(args.top, 10);
    args.question.answer(|heap| inspect::what_if::of(heap, &args.clear, top), text)
}

fn text(what_if: &WhatIf) -> String {
    let mut text = paint(BOLD, freed(&what_if.frees, what_if.strong_bytes)) + "\n\n";
    for cleared in &what_if.cleared {
        text += &format!("Cleared {} ({})\n", safe(&cleared.name), counted(cleared.references, "reference"));
    }
    if !what_if.classes.is_empty() {
        let mut table = Table::new(&[("Freed", Right), ("Objects", Right), ("Class", Left)]);
        what_if.classes.iter().for_each(|class| table.row([&size(class.bytes), &count(class.objects), &class.name]));
        text += &format!("\n{table}");
    }
    if let Some(steps) = &what_if.still_held {
        text += &format!("\nWhat a cleared reference led to is still held:\n{}", path_text(steps));
    }
    text
}
