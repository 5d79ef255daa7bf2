use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::sync::Arc;

use anyhow::{Context, Result};
use finding::{Count, Diagnosis, Finding, Frees};
use heap::Heap;
use live::Staging;
use query::Type::{Integer, Text};
use query::{Database, ExportError, ParquetTable, TABLES, TableHelp, Value};
use rayon::prelude::*;
use serde::Serialize;

use super::stopping;
use crate::indexing::Indexing;
use crate::output::{Format, Printer};
use crate::question::warning_lines;
use crate::term::{Align, Table, safe};

/// Write a dump's objects, references, classes and findings as Parquet, for DuckDB, Spark or Trino
#[derive(clap::Args)]
#[command(after_help = "Example:
  whyoom export web-1.hprof -o exports/web-1 --id web-1
  duckdb -c \"SELECT dump_id, sum(shallow) FROM 'exports/*/classes.parquet' GROUP BY 1\"")]
pub struct Args {
    /// A heap dump
    #[arg(value_name = "DUMP")]
    file: PathBuf,
    /// A new or empty folder
    #[arg(short, long, value_name = "FOLDER")]
    output: PathBuf,
    /// The dump_id of every row [default: the dump's time and its number of objects]
    #[arg(long, value_name = "NAME")]
    id: Option<String>,
    /// How to list what was written
    #[arg(long, value_enum, default_value = "text")]
    format: Format,
    #[command(flatten)]
    indexing: Indexing,
}

const FINDINGS: TableHelp = TableHelp {
    name: "findings",
    about: "a row for each finding and holder, or one with only the verdict",
    columns: &[
        ("category", Text),
        ("headline", Text),
        ("rank", Integer),
        ("kind", Text),
        ("title", Text),
        ("confidence", Text),
        ("area", Text),
        ("holder", Text),
        ("frees_bytes", Integer),
        ("frees_objects", Integer),
        ("frees_loaders", Integer),
        ("frees_native_bytes", Integer),
    ],
};

#[derive(Serialize)]
struct Export {
    dump_id: String,
    files: Vec<Written>,
    warnings: Vec<String>,
}

#[derive(Serialize)]
struct Written {
    file: String,
    rows: u64,
}

pub fn run(args: Args) -> Result<ExitCode> {
    // This fails early on a folder that is in use, and leaves nothing while the dump is indexed.
    drop(Staging::new(&args.output, 0)?);
    let heap = Arc::new(args.indexing.open(&args.file)?);
    let diagnosis = leaks::diagnose(&heap, |_| Vec::new())?;
    let dump_id = args.id.unwrap_or_else(|| default_id(&heap));

    let (interrupt, staging) = (stopping::interrupt()?, Staging::new(&args.output, 0)?);
    let (database, folder) = (Database::new(heap), staging.path());
    let write = |table: &'static TableHelp| {
        let rows = match table.name == FINDINGS.name {
            true => write_findings(&diagnosis, folder, &dump_id),
            false => database.export(table, folder, &dump_id, &interrupt),
        };
        let file = args.output.join(format!("{}.parquet", table.name)).display().to_string();
        Ok(Written { rows: rows.with_context(|| format!("cannot write {file}"))?, file })
    };
    let tables = [&TABLES[..], &[&FINDINGS]].concat();
    let files = tables.into_par_iter().with_max_len(1).map(write).collect::<Result<_>>()?;
    staging.commit()?;
    Printer::to_stdout(args.format).emit(&Export { dump_id, files, warnings: diagnosis.warnings }, text)
}

/// The same for a dump and for its compressed or redacted copy, and different for two dumps of one instant.
fn default_id(heap: &Heap) -> String {
    format!("{}-{}", heap.header().written_ms, heap.count())
}

fn write_findings(diagnosis: &Diagnosis, folder: &Path, dump_id: &str) -> Result<u64, ExportError> {
    let mut file = ParquetTable::create(&FINDINGS, folder, dump_id)?;
    let verdict = [diagnosis.verdict.category.name(), &diagnosis.verdict.headline].map(|text| Value::Text(text.into()));
    for (rank, finding) in (1..).zip(&diagnosis.findings) {
        let holders = finding.holders.iter().map(|holder| Some(holder.name.as_str()));
        for holder in holders.chain(finding.holders.is_empty().then_some(None)) {
            file.push(&[&verdict[..], &[Value::Integer(rank)], &finding_cells(finding, holder)].concat())?;
        }
    }
    if diagnosis.findings.is_empty() {
        file.push(&verdict)?;
    }
    file.finish()
}

fn finding_cells(finding: &Finding, holder: Option<&str>) -> Vec<Value> {
    let Finding { kind, title, confidence, area, frees, .. } = finding;
    let texts = [Some(kind.as_str()), Some(title), Some(confidence.name()), area.map(|area| area.name()), holder];
    let numbers =
        frees.map(|Frees { bytes, objects, loaders, native_bytes, .. }| [bytes, objects, loaders, native_bytes]);
    let texts = texts.map(|text| text.map_or(Value::Null, |text| Value::Text(text.to_owned())));
    texts.into_iter().chain(numbers.into_iter().flatten().map(|number| Value::Integer(number.cast_signed()))).collect()
}

fn text(export: &Export) -> String {
    let mut table = Table::new(&[("Rows", Align::Right), ("File", Align::Left)]);
    export.files.iter().for_each(|written| table.row([&Count(written.rows).to_string(), &written.file]));
    let warnings = warning_lines(&export.warnings);
    format!("{table}\nEvery row has the dump_id {}.\n{warnings}", safe(&export.dump_id))
}
