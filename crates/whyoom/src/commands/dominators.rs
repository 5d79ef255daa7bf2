use std::process::ExitCode;

use anyhow::Result;
use finding::counted;
use inspect::Page;
use inspect::dominators::{DEEPEST, Level, Request, Tree, by_class, by_object};

use crate::question::Question;
use crate::render::heap::{count, described, percent, size};
use crate::term::Align::{Left, Right};
use crate::term::{Table, safe};

/// Show the dominator tree: what each object alone keeps alive
#[derive(clap::Args)]
#[command(after_help = "Examples:
  whyoom dominators heap.hprof
  whyoom dominators heap.hprof 0x7ff001230 --depth 4
  whyoom dominators heap.hprof --group-by class")]
pub struct Args {
    /// Where to start [default: the root]
    #[arg(index = 2)]
    address: Option<String>,
    /// How many levels
    #[arg(long, value_name = "N", default_value_t = 2, value_parser = clap::value_parser!(u8).range(1..=DEEPEST as i64))]
    depth: u8,
    /// How many children of each node [default: 10, then 3 on deeper levels]
    #[arg(long, value_name = "N")]
    top: Option<usize>,
    /// What a row stands for
    #[arg(long, value_enum, default_value = "object")]
    group_by: GroupBy,
    #[command(flatten)]
    question: Question,
}

#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
enum GroupBy {
    Object,
    Class,
}

pub fn run(args: Args) -> Result<ExitCode> {
    let request = Request {
        from: args.address.as_deref(),
        depth: args.depth.into(),
        page: Page::first(args.question.rows(args.top, 10)),
        width: args.question.rows(args.top, 3),
        opened: &[],
    };
    let build = if args.group_by == GroupBy::Class { by_class } else { by_object };
    args.question.answer(|heap| build(heap, request), text)
}

fn text(tree: &Tree) -> String {
    let mut table =
        Table::new(&[("Retained", Right), ("Share", Right), ("Shallow", Right), ("Address", Left), ("Object", Left)]);
    add_rows(&mut table, &tree.below, tree.retained, "");
    let from = tree
        .from
        .as_ref()
        .map_or("The GC roots retain".to_owned(), |from| format!("{} {} retains", described(from), from.address));
    let lead = format!("{} {}", safe(&from), size(tree.retained));
    if tree.below.children.is_empty() {
        format!("{lead}, and no other object.\n")
    } else {
        format!("{lead}.\n\n{table}")
    }
}

fn add_rows(table: &mut Table, level: &Level, whole: u64, indent: &str) {
    for node in &level.children {
        let copies = if node.objects > 1 { format!("{} x ", count(node.objects)) } else { String::new() };
        let label = format!("{indent}{copies}{} {}", node.class, node.preview.as_deref().unwrap_or_default());
        let address = node.address.clone().unwrap_or_default();
        table.row([size(node.retained), percent(node.retained, whole), size(node.shallow), address, label]);
        add_rows(table, &node.below, whole, &format!("{indent}  "));
    }
    if level.other_objects > 0 {
        let label = format!("{indent}({})", counted(level.other_objects, "other object"));
        table.row([
            size(level.other_retained),
            percent(level.other_retained, whole),
            String::new(),
            String::new(),
            label,
        ]);
    }
}
