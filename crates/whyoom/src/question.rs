//! What the commands that ask one question of one dump share.

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Result;
use heap::Heap;
use serde::Serialize;

use crate::indexing::Indexing;
use crate::output::{Output, Printer};
use crate::term::{YELLOW, paint, safe};

// A doc comment would replace the command's help.
#[derive(clap::Args)]
pub struct Question {
    /// A heap dump, plain, compressed or in an archive; - is standard input
    #[arg(value_name = "DUMP", index = 1)]
    pub file: PathBuf,
    #[command(flatten)]
    pub output: Output,
    #[command(flatten)]
    pub indexing: Indexing,
}

#[derive(Serialize)]
struct Answer<'a, T> {
    dump: &'a str,
    #[serde(flatten)]
    value: T,
    warnings: &'a [String],
}

impl Question {
    pub fn printer(&self) -> Result<Printer> {
        self.output.open(std::slice::from_ref(&self.file))
    }

    pub fn answer<T: Serialize>(
        &self,
        ask: impl FnOnce(&Heap) -> inspect::Result<T>,
        text: impl FnOnce(&T) -> String,
    ) -> Result<ExitCode> {
        let printer = self.printer()?;
        let heap = self.indexing.open(&self.file)?;
        emit(printer, heap.name(), ask(&heap)?, heap.warnings(), text)
    }

    /// How many rows to show: as many as were asked for, else all with `--verbose`, else `usual`.
    pub fn rows(&self, asked: Option<usize>, usual: usize) -> usize {
        asked.unwrap_or(if self.output.verbose { usize::MAX } else { usual })
    }
}

pub fn emit<T: Serialize>(
    printer: Printer,
    dump: &str,
    value: T,
    warnings: &[String],
    text: impl FnOnce(&T) -> String,
) -> Result<ExitCode> {
    printer.emit(&Answer { dump, value, warnings }, |answer| text(&answer.value) + &warning_lines(warnings))
}

pub fn warning_lines(warnings: &[String]) -> String {
    warnings.iter().map(|warning| format!("\n{} {}\n", paint(YELLOW, "Warning:"), safe(warning))).collect()
}
