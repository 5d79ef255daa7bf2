use std::process::ExitCode;

use anyhow::Result;
use inspect::object::{Member, Object, Request};
use inspect::{ObjectRow, Page};

use crate::question::Question;
use crate::render::heap::{count, described, size};
use crate::term::Align::{Left, Right};
use crate::term::{BOLD, Table, paint, safe};

/// Show objects: their fields, statics, contents and referrers
#[derive(clap::Args)]
#[command(after_help = "Examples:
  whyoom object heap.hprof 0x7ff001230
  whyoom object heap.hprof 0x7ff001230 --top 100 --skip 5000      a part of a large collection
  whyoom object heap.hprof 0x7ff001230 --verbose                  a whole string")]
pub struct Args {
    /// As the other commands print them
    #[arg(required = true, index = 2, value_name = "ADDRESS")]
    addresses: Vec<String>,
    /// How many elements, entries and referrers [default: 10]
    #[arg(long, value_name = "N")]
    top: Option<usize>,
    /// Leave out the first N elements or entries
    #[arg(long, value_name = "N", default_value_t = 0)]
    skip: usize,
    #[command(flatten)]
    question: Question,
}

pub fn run(args: Args) -> Result<ExitCode> {
    let size = args.question.rows(args.top, 10);
    let longest_text = args.question.rows(None, 1000);
    let request = Request { contents: Page { skip: args.skip, size }, referrers: Page::first(size), longest_text };
    args.question.answer(
        |heap| inspect::object::of(heap, &args.addresses, request),
        |found| found.objects.iter().map(|object| text(object, args.skip)).collect::<Vec<_>>().join("\n"),
    )
}

fn text(object: &Object, skip: usize) -> String {
    let length = object.length.unwrap_or_default();
    let sections = [
        members("Field", &object.fields, 0),
        members("Static", &object.statics, 0),
        if object.text.is_some() { None } else { members("Element", &object.elements, length) },
        entries(object, skip),
        referrers(object),
    ];
    sections.into_iter().flatten().fold(heading(object), |text, section| format!("{text}\n{section}"))
}

fn heading(object: &Object) -> String {
    let row = &object.row;
    let is_class = row.class.starts_with("class ");
    let dominator = object.dominator_class.as_ref().zip(object.dominator.as_ref());
    let more = if object.text_is_cut { "… (--verbose shows all)" } else { "" };
    let facts = [
        ("Size", Some(format!("{} shallow, {} retained", size(row.shallow), size(row.retained)))),
        ("Strength", Some(row.strength.to_owned())),
        ("GC root", object.root.map(str::to_owned)),
        ("Dominator", dominator.map(|(class, address)| format!("{class} {address}"))),
        (if is_class { "Extends" } else { "Class" }, object.class_object.clone()),
        ("Loader", object.loader.as_ref().map(|loader| format!("{} {}", described(loader), loader.address))),
        ("Value", object.text.as_ref().map(|text| format!("\"{text}\"{more}")).or_else(|| row.preview.clone())),
    ];
    let lines = facts.into_iter().filter_map(|(label, value)| Some(format!("  {label:11}{}\n", safe(&value?))));
    format!("{}\n{}", paint(BOLD, format!("{} {}", safe(&row.class), row.address)), lines.collect::<String>())
}

fn table(title: &str) -> Table {
    Table::new(&[(title, Left), ("Retained", Right), ("Value", Left)])
}

fn cells(name: String, object: Option<&ObjectRow>, otherwise: &str) -> [String; 3] {
    match object {
        Some(object) => [name, size(object.retained), format!("{} {}", object.address, described(object))],
        None => [name, String::new(), otherwise.to_owned()],
    }
}

/// The table, unless it is empty, and how much of the whole it shows.
fn section(table: &Table, shown: usize, whole: u64) -> Option<String> {
    let rest =
        if whole > shown as u64 { format!("({shown} of {}; --top shows more)\n", count(whole)) } else { String::new() };
    (shown > 0).then(|| format!("{table}{rest}"))
}

fn members(title: &str, members: &[Member], whole: u64) -> Option<String> {
    let mut table = table(title);
    members.iter().for_each(|member| table.row(cells(member.name.clone(), member.object.as_ref(), &member.value)));
    section(&table, members.len(), whole)
}

fn entries(object: &Object, skip: usize) -> Option<String> {
    let mut table = table("Entry");
    for (at, entry) in object.entries.iter().enumerate() {
        let label = format!("[{}]", skip + at);
        if entry.key.is_some() {
            table.row(cells(format!("{label} key"), entry.key.as_ref(), "null"));
            table.row(cells(format!("{} value", " ".repeat(label.len())), entry.value.as_ref(), "null"));
        } else {
            table.row(cells(label, entry.value.as_ref(), "null"));
        }
    }
    section(&table, object.entries.len(), object.length.unwrap_or_default())
}

fn referrers(object: &Object) -> Option<String> {
    let mut table = Table::new(&[("Referrer", Left), ("Retained", Right), ("Reference", Left)]);
    for referrer in &object.referrers {
        let (row, reference) = (&referrer.row, &referrer.reference);
        table.row([row.address.clone(), size(row.retained), format!("{reference} of {}", described(row))]);
    }
    section(&table, object.referrers.len(), object.referrer_count)
}
