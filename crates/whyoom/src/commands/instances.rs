use std::process::ExitCode;

use anyhow::Result;
use finding::counted;
use inspect::Page;
use inspect::instances::{Choice, Instances};

use crate::question::Question;
use crate::render::heap::{count, size};
use crate::term::Align::{Left, Right};
use crate::term::{Table, safe};

/// List the largest instances of a class, or a sample of all of them
#[derive(clap::Args)]
#[command(after_help = "Examples:
  whyoom instances heap.hprof java.util.HashMap
  whyoom instances heap.hprof String --sample 50      what all those strings are
  whyoom instances heap.hprof 'byte[]' --top 5")]
pub struct Args {
    /// Its full name, or an end of it that no other class has
    #[arg(index = 2)]
    class: String,
    /// How many of the largest, by retained size [default: 20]
    #[arg(long, value_name = "N")]
    top: Option<usize>,
    /// Instead, this many spread evenly over all of them
    #[arg(long, value_name = "N", num_args = 0..=1, default_missing_value = "20", conflicts_with = "top")]
    sample: Option<usize>,
    #[command(flatten)]
    question: Question,
}

pub fn run(args: Args) -> Result<ExitCode> {
    let largest = Choice::Largest(Page::first(args.question.rows(args.top, 20)));
    let choice = args.sample.map_or(largest, Choice::Sample);
    args.question.answer(|heap| inspect::instances::of(heap, &args.class, choice), |found| text(found, choice))
}

fn text(found: &Instances, choice: Choice) -> String {
    let mut text =
        format!("{}: {}, {}", safe(&found.class), counted(found.objects, "reachable instance"), size(found.shallow));
    if found.unreachable_objects > 0 {
        text += &format!("; {} more already garbage", count(found.unreachable_objects));
    }
    text += &match found.class_objects.as_slice() {
        [] => ".\n".to_owned(),
        [only] => format!(". The class is at {only}.\n"),
        [first, ..] => {
            format!(". {} loaders define it; one copy is at {first}.\n", count(found.class_objects.len() as u64))
        }
    };
    if found.instances.is_empty() {
        return text;
    }
    let mut table =
        Table::new(&[("Retained", Right), ("Shallow", Right), ("Address", Left), ("Strength", Left), ("Value", Left)]);
    for row in &found.instances {
        let value = if row.class == found.class { row.preview.as_deref().unwrap_or_default() } else { &row.class };
        table.row([&size(row.retained), &size(row.shallow), &row.address, row.strength, value]);
    }
    let shown = found.instances.len() as u64;
    let which = match choice {
        _ if shown == found.objects => String::new(),
        Choice::Largest(_) => format!("\nThe {} largest. --sample shows a spread of all.\n", count(shown)),
        Choice::Sample(_) => format!("\nA sample of {}, in address order.\n", count(shown)),
    };
    format!("{text}\n{table}{which}")
}
