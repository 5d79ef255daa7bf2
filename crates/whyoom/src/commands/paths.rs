use std::process::ExitCode;

use anyhow::Result;
use finding::counted;
use inspect::Page;
use inspect::paths::{Paths, Request};

use crate::question::Question;
use crate::render::heap::{path_text, paths_lead, percent, size, without_path};
use crate::term::{BOLD, paint, safe};

/// Show why an object, or the instances of a class, are alive: paths from a GC root
#[derive(clap::Args)]
#[command(after_help = "Examples:
  whyoom paths heap.hprof 0x7ff001230
  whyoom paths heap.hprof com.shop.Session        merged, with a count for each path
  whyoom paths heap.hprof PluginLoader --weak     also what only soft or weak references hold")]
pub struct Args {
    /// An address, or a class by its full name or an end of it
    #[arg(index = 2, value_name = "ADDRESS|CLASS")]
    target: String,
    /// Where no strong path exists, pass soft, weak, finalizer and phantom references
    #[arg(long)]
    weak: bool,
    /// How many paths [default: 3]
    #[arg(long, value_name = "N")]
    top: Option<usize>,
    #[command(flatten)]
    question: Question,
}

pub fn run(args: Args) -> Result<ExitCode> {
    let request = Request { target: &args.target, weak: args.weak, page: Page::first(args.question.rows(args.top, 3)) };
    args.question.answer(|heap| inspect::paths::of(heap, request), text)
}

pub(super) fn text(paths: &Paths) -> String {
    let mut text = safe(&paths_lead(paths)) + "\n";
    for (number, path) in (1..).zip(&paths.paths) {
        let (objects, share) = (counted(path.objects, "instance"), percent(path.objects, paths.objects));
        let title = match paths.address {
            Some(_) => format!("Path {number}:"),
            None => format!("{objects} ({share}), {}:", size(path.shallow)),
        };
        text += &format!("\n{}\n{}", paint(BOLD, title), path_text(&path.steps));
    }
    let hidden = paths.path_count - paths.paths.len() as u64;
    if hidden > 0 {
        text += &format!("\n--top shows {}.\n", counted(hidden, "more path"));
    }
    if let Some(sentence) = without_path(paths) {
        let has_weak = paths.without_path.iter().any(|amount| amount.name != "unreachable");
        text += &format!("\n{sentence}{}\n", if has_weak { " --weak follows such references." } else { "" });
    }
    text
}
