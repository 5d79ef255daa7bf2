use std::process::ExitCode;

use anyhow::Result;
use finding::counted;
use inspect::loaders::{Loaders, Row};

use crate::question::Question;
use crate::render::heap::{METASPACE_CAVEAT, count, size};
use crate::term::Align::{Left, Right};
use crate::term::Table;

const DEEPEST_INDENT: usize = 12;

/// Show the tree of class loaders, with their classes, instances and duplicates
#[derive(clap::Args)]
#[command(after_help = "Examples:
  whyoom loaders heap.hprof
  whyoom loaders heap.hprof --each      every loader with its address, for `whyoom paths`")]
pub struct Args {
    /// Give each loader a row, instead of one for all that are alike
    #[arg(long)]
    each: bool,
    /// How many rows of text, those with most classes and their parents [default: 30; all with --each]
    #[arg(long, value_name = "N")]
    top: Option<usize>,
    #[command(flatten)]
    question: Question,
}

pub fn run(args: Args) -> Result<ExitCode> {
    let top = args.question.rows(args.top, if args.each { usize::MAX } else { 30 });
    args.question.answer(|heap| inspect::loaders::of(heap, args.each), |loaders| text(loaders, top))
}

fn text(loaders: &Loaders, top: usize) -> String {
    let numbers =
        ["Loaders", "Classes", "Duplicates", "Instances", "Retained", "Metaspace"].map(|title| (title, Right));
    let mut table = Table::new(&[&numbers[..], &[("Strength", Left), ("Address", Left), ("Loader", Left)]].concat());
    let shown = largest(&loaders.loaders, top);
    for row in &shown {
        let purpose = row.purpose.as_ref().map(|purpose| format!(": {purpose}")).unwrap_or_default();
        let (indent, closed) = ("  ".repeat(row.depth.min(DEEPEST_INDENT)), if row.closed { " (closed)" } else { "" });
        table.row([
            count(row.addresses.len().max(1) as u64),
            count(row.classes),
            count(row.duplicate_classes),
            count(row.instances),
            row.retained.map(size).unwrap_or_default(),
            if row.classes > 0 { format!("~{}", size(row.estimated_metaspace)) } else { String::new() },
            row.strength.to_owned(),
            row.addresses.first().cloned().unwrap_or_default(),
            format!("{indent}{}{purpose}{closed}", java::simple_name(&row.class)),
        ]);
    }
    let hidden = (loaders.loaders.len() - shown.len()) as u64;
    let more = if hidden > 0 { format!(" --top shows {}.", counted(hidden, "smaller row")) } else { String::new() };
    let (all, classes) = (counted(loaders.count, "loader"), counted(loaders.classes, "class"));
    format!("{table}\n{all} and the boot loader define {classes}.{more}\n{METASPACE_CAVEAT}\n")
}

/// The `top` rows with most classes and the rows above them, still in tree order.
fn largest(rows: &[Row], top: usize) -> Vec<&Row> {
    let mut ranked: Vec<usize> = (0..rows.len()).collect();
    ranked.sort_by_key(|at| std::cmp::Reverse((rows[*at].classes, rows[*at].addresses.len())));
    let mut is_large = vec![false; rows.len()];
    ranked.into_iter().take(top).for_each(|at| is_large[at] = true);
    let (mut kept, mut shallowest_kept) = (Vec::new(), 0);
    for (row, is_large) in rows.iter().zip(is_large).rev() {
        if is_large || row.depth < shallowest_kept {
            shallowest_kept = row.depth;
            kept.push(row);
        }
    }
    kept.reverse();
    kept
}
