use std::collections::HashMap;
use std::process::ExitCode;

use anyhow::{Context, Result};
use finding::counted;
use heap::QuickHistogram;
use inspect::Page;
use inspect::classes::{Grouping, Histogram, Order, Request, Row};

use crate::question::{Question, emit};
use crate::render::heap::{count, size};
use crate::term::Align::{Left, Right};
use crate::term::{Progress, Table, safe};

/// Count objects by class, package or loader, with retained sizes
#[derive(clap::Args)]
#[command(after_help = "Examples:
  whyoom classes heap.hprof
  whyoom classes heap.hprof --filter 'com.shop.*Cache' --sort objects
  whyoom classes heap.hprof --group-by package
  ssh host cat heap.hprof.gz | whyoom classes - --quick")]
pub struct Args {
    /// Only classes with this in their name, in any case; * stands for anything
    #[arg(long, value_name = "TEXT")]
    filter: Option<String>,
    /// What comes first; with --quick, retained means shallow
    #[arg(long, value_enum, default_value = "retained")]
    sort: Sort,
    /// What a row stands for
    #[arg(long, value_enum, default_value = "class")]
    group_by: GroupBy,
    /// How many rows [default: 30]
    #[arg(long, value_name = "N")]
    top: Option<usize>,
    /// Count all objects, garbage too, in one pass with no index and no retained sizes
    #[arg(long)]
    quick: bool,
    #[command(flatten)]
    question: Question,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Sort {
    Retained,
    Shallow,
    Objects,
    Name,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum GroupBy {
    Class,
    Package,
    Loader,
}

impl Args {
    fn request(&self) -> Request<'_> {
        Request {
            filter: self.filter.as_deref().unwrap_or_default(),
            order: match self.sort {
                Sort::Retained => Order::Retained,
                Sort::Shallow => Order::Shallow,
                Sort::Objects => Order::Objects,
                Sort::Name => Order::Name,
            },
            grouping: match self.group_by {
                GroupBy::Class => Grouping::Class,
                GroupBy::Package => Grouping::Package,
                GroupBy::Loader => Grouping::Loader,
            },
            page: Page::first(self.question.rows(self.top, 30)),
        }
    }
}

pub fn run(args: Args) -> Result<ExitCode> {
    let (question, request) = (&args.question, args.request());
    let show = |histogram: &Histogram| text(histogram, request.grouping, args.quick);
    if !args.quick {
        return question.answer(|heap| inspect::classes::of(heap, request), show);
    }
    let (printer, progress) = (question.printer()?, Progress::start());
    let (input, options) = question.indexing.find(&question.file, &progress)?;
    let counts = QuickHistogram::count(&input, &options).with_context(|| format!("cannot read {}", input.name()))?;
    drop(progress);
    emit(printer, input.name(), inspect::classes::quick(&counts, request), &counts.warnings, show)
}

pub(super) fn text(histogram: &Histogram, grouping: Grouping, is_quick: bool) -> String {
    if histogram.rows == 0 {
        let names: String = histogram.suggestions.iter().map(|name| format!("  {}\n", safe(name))).collect();
        return format!(
            "No class with instances matches.{}\n{names}",
            if names.is_empty() { "" } else { " Did you mean:" }
        );
    }
    let (title, noun) = match grouping {
        Grouping::Class => ("Class", "class"),
        Grouping::Package => ("Package", "package"),
        Grouping::Loader => ("Loader", "loader"),
    };
    let mut uses: HashMap<&str, usize> = HashMap::new();
    histogram.classes.iter().for_each(|row| *uses.entry(&row.name).or_default() += 1);
    let name = |row: &Row| match &row.loader {
        Some(loader) if grouping == Grouping::Loader => format!("{} {loader}", row.name),
        Some(loader) if uses[row.name.as_str()] > 1 => format!("{} (loader {loader})", row.name),
        _ => row.name.clone(),
    };
    let columns = [("Retained", Right), ("Shallow", Right), ("Objects", Right), (title, Left)];
    let mut table = Table::new(&columns[usize::from(is_quick)..]);
    for row in &histogram.classes {
        table.row(row.retained.map(size).into_iter().chain([size(row.shallow), count(row.objects), name(row)]));
    }
    let objects = counted(histogram.objects, if is_quick { "object" } else { "reachable object" });
    let (shown, rows) = (count(histogram.classes.len() as u64), counted(histogram.rows, noun));
    let garbage = if is_quick { ", garbage included" } else { "" };
    format!("{table}\n{shown} of {rows}. In all {} in {objects}{garbage}.\n", size(histogram.shallow))
}
