use std::io::{Cursor, Write};
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anstream::adapter::strip_str;
use anyhow::{Context, Result, ensure};
use finding::{Bytes, Diagnosis};
use heap::Heap;
use inspect::Page;
use inspect::classes::{Grouping, Order};
use serde::Serialize;
use source::Input;
use zip::ZipWriter;
use zip::write::SimpleFileOptions;

use super::{classes, paths, stopping};
use crate::indexing::Indexing;
use crate::output::{Destination, Format, Printer, json};
use crate::question::warning_lines;
use crate::term::Align::{Left, Right};
use crate::term::{Progress, Table, safe};
use crate::{html, render};

const CLASSES_WITH_PATHS: usize = 10;
const PATHS_PER_CLASS: usize = 3;
const PRIVACY: &str = "\
It has the names of classes, fields, methods, threads, loaders and files, and the log lines that the diagnosis quotes.
It has no dump, no whole log, and no other text or value from the heap.";

/// Pack what a bug report needs into a small zip, when the dump is too large or too private to send
#[derive(clap::Args)]
pub struct Args {
    /// Heap dumps, logs, archives or folders, as for a diagnosis
    #[arg(required = true)]
    evidence: Vec<PathBuf>,
    /// The zip file to write
    #[arg(short, long, value_name = "FILE")]
    output: PathBuf,
    /// How to list what it includes
    #[arg(long, value_enum, default_value = "text")]
    format: Format,
    #[command(flatten)]
    indexing: Indexing,
}

#[derive(Serialize)]
struct Bundle {
    file: String,
    members: Vec<Member>,
    warnings: Vec<String>,
}

#[derive(Serialize)]
struct Member {
    name: &'static str,
    about: &'static str,
    bytes: u64,
    #[serde(skip)]
    text: String,
}

impl Member {
    fn new(name: &'static str, about: &'static str, text: &str) -> Self {
        let text = strip_str(text).to_string();
        Self { name, about, bytes: text.len() as u64, text }
    }
}

pub fn run(args: Args) -> Result<ExitCode> {
    let destination = Destination::open(Some(&args.output), &args.evidence)?;
    ensure!(!matches!(destination, Destination::Stdout), "standard output is for the list; give -o a file");
    let progress = Progress::start();
    let options = triage::Options { heap: args.indexing.options(&progress)? };
    let diagnosis = triage::diagnose(&args.evidence, &options)?;
    let mut bundle =
        Bundle { file: args.output.display().to_string(), members: of_diagnosis(&diagnosis)?, warnings: Vec::new() };
    if let Some(latest) = diagnosis.dumps.last() {
        match reopen(&latest.file, &args.evidence) {
            Some(input) => bundle.members.extend(of_heap(&Heap::open(&input, &options.heap)?)?),
            None => bundle.warnings.push(format!("The histogram and the paths need {} as a file.", latest.file)),
        }
    }
    drop(progress);

    let contents = format!("Made by whyoom {}.\n\n{}", env!("CARGO_PKG_VERSION"), listing(&bundle));
    bundle.members.insert(0, Member::new("README.txt", "this list", &contents));
    let archive = zip(&bundle.members).context("cannot pack the bundle")?;
    stopping::interrupt()?;
    destination.stream(|sink| sink.write(&archive))?;
    let lead = format!("Wrote {} ({}).", safe(&bundle.file), Bytes(archive.len() as u64));
    Printer::to_stdout(args.format).emit(&bundle, |bundle| format!("{lead}\n\n{}", listing(bundle)))
}

fn of_diagnosis(diagnosis: &Diagnosis) -> Result<Vec<Member>> {
    Ok(vec![
        Member::new("diagnosis.md", "the diagnosis, to paste into an issue", &render::markdown(diagnosis, true)),
        Member::new("diagnosis.html", "the same as a page with charts", &html::report(diagnosis)),
        Member::new("diagnosis.json", "the same for programs, and for `whyoom diff`", &json(diagnosis)?),
    ])
}

/// The dump of that name, which may be a member of an archive. A saved diagnosis may name one that was not given.
fn reopen(name: &str, evidence: &[PathBuf]) -> Option<Input> {
    let file = Path::new(name).ancestors().find(|path| path.is_file())?;
    let inputs = evidence.iter().any(|given| file.starts_with(given)).then(|| source::open(file).ok())??;
    inputs.into_iter().find(|input| input.name() == name && heap::is_hprof(input.head()))
}

fn of_heap(heap: &Heap) -> Result<Vec<Member>> {
    let (grouping, page) = (Grouping::Class, Page::first(usize::MAX));
    let histogram =
        inspect::classes::of(heap, inspect::classes::Request { filter: "", order: Order::Retained, grouping, page })?;
    // Paths to class objects say nothing.
    let mut targets: Vec<&str> = Vec::new();
    for row in histogram.classes.iter().filter(|row| row.name != "java.lang.Class") {
        if targets.len() < CLASSES_WITH_PATHS && !targets.contains(&row.name.as_str()) {
            targets.push(&row.name);
        }
    }
    let sample = |target| {
        let request = inspect::paths::Request { target, weak: false, page: Page::first(PATHS_PER_CLASS) };
        Ok(paths::text(&inspect::paths::of(heap, request)?))
    };
    let samples = targets.into_iter().map(sample).collect::<Result<Vec<_>>>()?;
    Ok(vec![
        Member::new("histogram.txt", "objects and sizes by class", &classes::text(&histogram, grouping, false)),
        Member::new("histogram.json", "the same for programs", &json(&histogram)?),
        Member::new("paths.txt", "sample paths from GC roots to the classes that retain most", &samples.join("\n\n")),
    ])
}

fn zip(members: &[Member]) -> zip::result::ZipResult<Vec<u8>> {
    let mut archive = ZipWriter::new(Cursor::new(Vec::new()));
    for member in members {
        archive.start_file(member.name, SimpleFileOptions::default())?;
        archive.write_all(member.text.as_bytes())?;
    }
    Ok(archive.finish()?.into_inner())
}

fn listing(bundle: &Bundle) -> String {
    let mut table = Table::new(&[("File", Left), ("Size", Right), ("What", Left)]);
    for member in &bundle.members {
        table.row([member.name, &Bytes(member.bytes).to_string(), member.about]);
    }
    let warnings = warning_lines(&bundle.warnings);
    format!("{table}\n{PRIVACY}\n{warnings}")
}
