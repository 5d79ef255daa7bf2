use std::process::ExitCode;
use std::time::UNIX_EPOCH;

use anyhow::{Context, Result};
use finding::counted;
use serde::Serialize;

use crate::output::Output;
use crate::render::heap::{moment, size};
use crate::term::Align::{Left, Right};
use crate::term::{Table, safe};

/// List or clear the cached indexes of dumps
#[derive(clap::Args)]
#[command(after_help = "Examples:
  whyoom cache
  whyoom cache clear

WHYOOM_CACHE_MIB sets the most that the cache takes; the least recently used files go first.")]
pub struct Args {
    #[arg(value_enum, default_value = "list")]
    action: Action,
    #[command(flatten)]
    output: Output,
}

#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
enum Action {
    List,
    Clear,
}

#[derive(Serialize)]
struct Cache {
    folder: Option<String>,
    capacity: u64,
    bytes: u64,
    /// Whether the entries have just been removed.
    cleared: bool,
    entries: Vec<Entry>,
}

#[derive(Serialize)]
struct Entry {
    file: String,
    kind: &'static str,
    dump: Option<String>,
    model: Option<&'static str>,
    bytes: u64,
    last_used_ms: u64,
}

pub fn run(args: Args) -> Result<ExitCode> {
    let printer = args.output.open(&[])?;
    let cleared = args.action == Action::Clear;
    let files = if cleared { heap::cache::clear().context("cannot clear the cache")? } else { heap::cache::entries() };
    let entry = |file: heap::cache::Entry| Entry {
        file: file.path.display().to_string(),
        kind: if file.is_index { "index" } else { "analysis" },
        model: file.subject.as_ref().map(|(_, model)| model.name()),
        dump: file.subject.map(|(dump, _)| dump),
        bytes: file.bytes,
        last_used_ms: file.last_used.duration_since(UNIX_EPOCH).map_or(0, |since| since.as_millis() as u64),
    };
    let cache = Cache {
        folder: source::cache_folder().map(|folder| folder.display().to_string()),
        capacity: heap::cache::capacity(),
        bytes: files.iter().map(|file| file.bytes).sum(),
        cleared,
        entries: files.into_iter().map(entry).collect(),
    };
    printer.emit(&cache, text)
}

fn text(cache: &Cache) -> String {
    let Some(folder) = cache.folder.as_deref().map(safe) else {
        return "There is no cache: set XDG_CACHE_HOME or HOME.\n".to_owned();
    };
    let files = format!("{}, {}", counted(cache.entries.len() as u64, "file"), size(cache.bytes));
    if cache.cleared {
        return format!("Removed {files}, from {folder}.\n");
    }
    let mut table =
        Table::new(&[("Size", Right), ("Last used", Left), ("Kind", Left), ("Model", Left), ("Dump", Left)]);
    for entry in &cache.entries {
        let dump = entry.dump.as_deref().unwrap_or("(damaged or unfinished)");
        table.row([&size(entry.bytes), &moment(entry.last_used_ms), entry.kind, entry.model.unwrap_or_default(), dump]);
    }
    let table = if cache.entries.is_empty() { String::new() } else { format!("{table}\n") };
    format!("{table}{files} of at most {}, in {folder}.\n", size(cache.capacity))
}
