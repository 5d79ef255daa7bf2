use std::collections::BTreeSet;
use std::io::Write;
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Context, Result, bail, ensure};
use finding::{Bytes, counted};
use flate2::Compression;
use flate2::write::GzEncoder;
use hprof::redact::Redaction;
use serde::Serialize;
use source::{Input, Stored};

use super::stopping;
use crate::indexing::Indexing;
use crate::output::{Destination, Format, Printer, extension};
use crate::term::{Progress, safe, wrap};

const NAMES_SHOWN: usize = 40;

/// Copy a heap dump without its data, so that it can be shared and still gives the same diagnosis
#[derive(clap::Args)]
#[command(after_help = "Strings, arrays and numbers become zeros. What remains: every object and reference, array \
lengths, the names of classes, fields and methods, stack traces, collection sizes, and the names of threads, loaders \
and jars, which are listed for you to check.")]
pub struct Args {
    /// A heap dump
    #[arg(value_name = "DUMP")]
    file: PathBuf,
    /// A new file; it is compressed if its name ends in .gz, and - is standard output
    #[arg(short, long, value_name = "FILE")]
    output: PathBuf,
    /// Blank the names of threads, loaders and jars too
    #[arg(long)]
    strict: bool,
    /// How to say what was kept
    #[arg(long, value_enum, default_value = "text")]
    format: Format,
    /// List every name that was kept
    #[arg(short, long)]
    verbose: bool,
}

#[derive(Serialize)]
struct Redacted<'a> {
    file: String,
    bytes: u64,
    /// All the text from the heap that the copy has.
    kept_text: &'a BTreeSet<String>,
}

pub fn run(args: Args) -> Result<ExitCode> {
    let destination = Destination::open(Some(&args.output), std::slice::from_ref(&args.file))?;
    ensure!(!destination.is_terminal(), "a heap dump is not for a terminal; give -o a file");
    // It may be another dump, and the only one.
    let exists = matches!(&destination, Destination::File(path) if path.exists());
    ensure!(!exists, "{} already exists; choose a new name", args.output.display());

    let progress = Progress::start();
    let (input, _) = Indexing::default().find(&args.file, &progress)?;
    let (file, refusal) = (whole(&input)?, || format!("cannot redact {}", input.name()));
    let redaction = Redaction::plan(&file, args.strict).with_context(refusal)?;
    let (interrupt, report) = (stopping::interrupt()?, progress.callback());
    let is_packed = extension(Some(&args.output)) == "gz";
    let bytes = destination.stream(|sink| {
        let mut bytes = 0;
        let copied = redaction.copy(
            |piece| if is_packed { gzip(&piece) } else { Ok(piece) },
            |piece, reached| {
                ensure!(!interrupt.is_raised(), "interrupted; no copy was made");
                report("Redacting", reached.0, file.len());
                bytes += piece.len() as u64;
                sink.write(piece)
            },
        );
        copied.map_err(|error| if error.is::<hprof::redact::Error>() { error.context(refusal()) } else { error })?;
        whole(&input).map(|_| bytes)
    })?;
    drop(progress);

    if matches!(destination, Destination::Stdout) {
        return Ok(ExitCode::SUCCESS);
    }
    let redacted = Redacted { file: args.output.display().to_string(), bytes, kept_text: redaction.kept_text() };
    Printer::to_stdout(args.format).emit(&redacted, |redacted| text(redacted, args.verbose))
}

/// A fault in unpacking could have moved data to where references should be.
fn whole(input: &Input) -> Result<Stored> {
    let file = input.stored()?;
    match input.warnings().first() {
        Some(fault) => bail!("cannot redact {}: {fault}, and a damaged dump cannot be made safe", input.name()),
        None => Ok(file),
    }
}

/// Each piece is a member of its own, as in the JDK's compressed dumps, so that all cores can share the work.
fn gzip(piece: &[u8]) -> std::io::Result<Vec<u8>> {
    if piece.is_empty() {
        return Ok(Vec::new());
    }
    let mut member = GzEncoder::new(Vec::new(), Compression::new(2));
    member.write_all(piece)?;
    member.finish()
}

fn text(redacted: &Redacted<'_>, verbose: bool) -> String {
    let mut text = format!(
        "Wrote {} ({}). Strings, arrays and numbers are zeros.\n\
         It keeps objects, references, lengths, collection sizes, stack traces, and the names of classes and fields.\n",
        safe(&redacted.file),
        Bytes(redacted.bytes)
    );
    if redacted.kept_text.is_empty() {
        return text + "It keeps no text from the heap.\n";
    }
    let shown = if verbose { usize::MAX } else { NAMES_SHOWN };
    let mut names: Vec<String> = redacted.kept_text.iter().take(shown).map(|name| safe(name)).collect();
    let hidden = redacted.kept_text.len() - names.len();
    names.extend((hidden > 0).then(|| format!("and {hidden} more (--verbose lists all)")));
    let count = counted(redacted.kept_text.len() as u64, "name");
    text += &format!("\nIt also keeps {count}, such as those of threads, loaders and jars; --strict blanks them:\n");
    text.extend(wrap(&names.join(", "), 98).iter().map(|line| format!("  {line}\n")));
    text
}
