use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Result;
use clap::builder::{PossibleValuesParser, TypedValueParser};
use finding::{Category, Diagnosis};
use serde::Serialize;

use super::{ClosedPipe, Destination, extension, json};
use crate::{html, render};

#[derive(Clone, Copy, clap::ValueEnum)]
enum Format {
    Text,
    Json,
    #[value(alias = "md")]
    Markdown,
    Html,
}

// The flags of a command that ends in a diagnosis. A doc comment would replace the command's help.
#[derive(clap::Args)]
pub struct Report {
    /// [default: by the extension of --output, else text]
    #[arg(long, value_enum, help_heading = "Output")]
    format: Option<Format>,
    /// Write to this file instead of standard output
    #[arg(short, long, value_name = "FILE", help_heading = "Output")]
    output: Option<PathBuf>,
    /// Show every finding, whole paths and the list of evidence
    #[arg(short, long, help_heading = "Output")]
    pub verbose: bool,
    /// Exit with 1 on these verdicts; repeat it or separate them with commas
    #[arg(long, value_name = "CATEGORY", value_delimiter = ',', value_parser = category_parser(), help_heading = "Output")]
    fail_on: Vec<Category>,
}

fn category_parser() -> impl TypedValueParser<Value = Category> {
    PossibleValuesParser::new(Category::ALL.map(Category::name))
        .try_map(|name| Category::ALL.into_iter().find(|category| category.name() == name).ok_or("no such category"))
}

impl Report {
    /// `inputs` are the files and folders that the report must not overwrite.
    pub fn open(&self, inputs: &[PathBuf]) -> Result<Reporter> {
        let implied = match extension(self.output.as_deref()).as_str() {
            "json" => Format::Json,
            "md" | "markdown" => Format::Markdown,
            "html" | "htm" => Format::Html,
            _ => Format::Text,
        };
        Ok(Reporter {
            format: self.format.unwrap_or(implied),
            destination: Destination::open(self.output.as_deref(), inputs)?,
            verbose: self.verbose,
            fail_on: self.fail_on.clone(),
        })
    }
}

pub struct Reporter {
    format: Format,
    destination: Destination,
    verbose: bool,
    fail_on: Vec<Category>,
}

impl Reporter {
    /// Whether other text may go to standard output without spoiling the report.
    pub fn allows_text_on_stdout(&self) -> bool {
        matches!(self.format, Format::Text) || !matches!(self.destination, Destination::Stdout)
    }

    /// For when standard output is another program's.
    pub fn sparing_stdout(self) -> Self {
        if matches!(self.destination, Destination::Stdout) {
            Self { destination: Destination::Stderr, ..self }
        } else {
            self
        }
    }

    /// Writes the diagnosis, and gives the exit status that `--fail-on` asks for.
    pub fn emit(self, diagnosis: &Diagnosis) -> Result<ExitCode> {
        self.emit_after("", diagnosis, diagnosis)
    }

    /// Like `emit`, for a result that holds more than its diagnosis. JSON is all of it; text begins with `preface`,
    /// which stands in for the charts.
    pub fn emit_after(self, preface: &str, diagnosis: &Diagnosis, whole: &impl Serialize) -> Result<ExitCode> {
        let written = self.destination.write(&match self.format {
            Format::Text if preface.is_empty() => render::text(diagnosis, self.verbose),
            Format::Text => {
                preface.to_owned() + &render::text(&Diagnosis { series: Vec::new(), ..diagnosis.clone() }, self.verbose)
            }
            Format::Json => json(whole)?,
            Format::Markdown => render::markdown(diagnosis, self.verbose),
            Format::Html => html::report(diagnosis),
        });
        match written {
            // A reader that left early does not excuse a failing verdict.
            Err(error) if !error.is::<ClosedPipe>() => Err(error),
            _ => Ok(ExitCode::from(u8::from(self.fail_on.contains(&diagnosis.verdict.category)))),
        }
    }
}
