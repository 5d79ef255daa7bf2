//! The flags that say where a result goes and in which format. Open them before the work, to fail early.

mod destination;
mod report;
mod stream;

use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::Result;
use serde::Serialize;

pub use destination::{ClosedPipe, Destination};
pub use report::{Report, Reporter};
pub use stream::Sink;

#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
pub enum Format {
    Text,
    Json,
}

// The flags of a command that reports anything but a diagnosis. A doc comment would replace the command's help.
#[derive(clap::Args)]
pub struct Output {
    /// [default: by the extension of --output, else text]
    #[arg(long, value_enum, help_heading = "Output")]
    format: Option<Format>,
    /// Write to this file instead of standard output
    #[arg(short, long, value_name = "FILE", help_heading = "Output")]
    output: Option<PathBuf>,
    /// Leave nothing out
    #[arg(short, long, help_heading = "Output")]
    pub verbose: bool,
}

impl Output {
    /// `inputs` are the files and folders that the result must not overwrite.
    pub fn open(&self, inputs: &[PathBuf]) -> Result<Printer> {
        let implied = if extension(self.output.as_deref()) == "json" { Format::Json } else { Format::Text };
        let destination = Destination::open(self.output.as_deref(), inputs)?;
        Ok(Printer { format: self.format.unwrap_or(implied), destination })
    }
}

pub struct Printer {
    format: Format,
    destination: Destination,
}

impl Printer {
    /// For a command whose `--output` means something else.
    pub fn to_stdout(format: Format) -> Self {
        Self { format, destination: Destination::Stdout }
    }

    /// Writes `value` as JSON, or as `text` renders it. Colour is removed where it is not wanted.
    pub fn emit<T: Serialize>(self, value: &T, text: impl FnOnce(&T) -> String) -> Result<ExitCode> {
        self.destination.write(&match self.format {
            Format::Text => text(value),
            Format::Json => json(value)?,
        })?;
        Ok(ExitCode::SUCCESS)
    }
}

pub fn extension(path: Option<&Path>) -> String {
    path.and_then(Path::extension).unwrap_or_default().to_string_lossy().to_ascii_lowercase()
}

pub fn json(value: &impl Serialize) -> Result<String> {
    Ok(harmless(&serde_json::to_string_pretty(value)?) + "\n")
}

pub fn compact_json(value: &impl Serialize) -> Result<String> {
    Ok(harmless(&serde_json::to_string(value)?))
}

/// JSON lets DEL, C1 controls and bidi marks stand as they are, but a terminal would obey them.
fn harmless(json: &str) -> String {
    let mut text = String::with_capacity(json.len());
    for c in json.chars() {
        if c != '\n' && crate::term::is_unsafe(c) {
            text += &format!("\\u{:04x}", u32::from(c));
        } else {
            text.push(c);
        }
    }
    text
}
