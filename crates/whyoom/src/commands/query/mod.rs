mod formats;
mod prompt;

use std::io::{IsTerminal, Read};
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::sync::Arc;

use anyhow::{Context, Result, ensure};
use query::{Database, FUNCTIONS, TABLES};

use super::stopping;
use crate::indexing::Indexing;
use crate::output::Destination;
use crate::term::note;
use formats::{Format, Style};

const EXAMPLES: &str = r#"Examples:
  whyoom query heap.hprof "SELECT class, count(*), sum(shallow) FROM objects GROUP BY 1 ORDER BY 3 DESC"
  whyoom query heap.hprof 'SELECT address, size, retained FROM "java.util.HashMap" ORDER BY size DESC'
  whyoom query heap.hprof 'SELECT toString(t.name) FROM INSTANCEOF java.lang.Thread t'
  whyoom query heap.hprof -o maps.csv < maps.sql
  whyoom query heap.hprof                  a prompt; .help lists the tables and functions"#;

/// Ask a heap dump anything, in SQL or in Eclipse MAT's OQL
#[derive(clap::Args)]
#[command(after_help = EXAMPLES, after_long_help = format!("{}\n{EXAMPLES}", reference()))]
pub struct Args {
    /// A heap dump
    #[arg(value_name = "DUMP")]
    file: PathBuf,
    /// The query [default: a prompt, or standard input if that is no terminal]
    query: Option<String>,
    /// The most rows [default: 100 as text, else all]
    #[arg(long, value_name = "N")]
    limit: Option<usize>,
    /// [default: by the extension of --output, else text]
    #[arg(long, value_enum, help_heading = "Output")]
    format: Option<Format>,
    /// Write to this file instead of standard output
    #[arg(short, long, value_name = "FILE", help_heading = "Output")]
    output: Option<PathBuf>,
    /// Show all rows, long cells in full, and the SQL for an OQL query
    #[arg(short, long, help_heading = "Output")]
    verbose: bool,
    #[command(flatten)]
    indexing: Indexing,
}

pub fn run(args: Args) -> Result<ExitCode> {
    let destination = Destination::open(args.output.as_deref(), std::slice::from_ref(&args.file))?;
    let format = args.format.unwrap_or_else(|| Format::implied_by(args.output.as_deref()));
    let style = Style { format, limit: args.limit, verbose: args.verbose };
    let query = match &args.query {
        Some(query) => Some(query.clone()),
        None => piped_query(&args)?,
    };
    let heap = args.indexing.open(&args.file)?;
    heap.warnings().iter().for_each(|warning| note(&format!("warning: {warning}")));
    let database = Database::new(Arc::new(heap));
    match query {
        Some(query) => style.answer(&database, &query, &stopping::interrupt()?, &destination)?,
        None => prompt::run(&database, style)?,
    }
    Ok(ExitCode::SUCCESS)
}

/// `None` where a person can type.
fn piped_query(args: &Args) -> Result<Option<String>> {
    ensure!(args.file != Path::new("-"), "standard input is the dump, so give the query as an argument");
    if std::io::stdin().is_terminal() {
        ensure!(args.output.is_none(), "--output needs a query");
        return Ok(None);
    }
    let mut bytes = Vec::new();
    logs::utf8(std::io::stdin())?.read_to_end(&mut bytes).context("cannot read the query")?;
    Ok(Some(String::from_utf8_lossy(&bytes).trim_start_matches('\u{feff}').to_owned()))
}

/// The tables and the functions.
fn reference() -> String {
    let mut text = "Tables:\n".to_owned();
    for table in TABLES {
        let columns: Vec<&str> = table.columns.iter().map(|(name, _)| *name).collect();
        text += &format!("  {:9}{}\n  {:9}({})\n", table.name, table.about, "", columns.join(", "));
    }
    text += "  Each class is a table too, with its fields as columns: \"java.util.HashMap\"\n\nFunctions:\n";
    text.extend(FUNCTIONS.map(|(call, about)| format!("  {call:30}{about}\n")));
    text
}
