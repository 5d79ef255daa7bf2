//! A query's result as a table, CSV or JSON, and its errors with a pointer.

use std::ops::ControlFlow;
use std::path::Path;

use anyhow::{Result, anyhow};
use finding::counted;
use query::{Database, Heading, Interrupt, Value};

use crate::output::{Destination, Sink, compact_json, extension};
use crate::term::{Align, DIM, Table, clip, is_unsafe, paint, safe, width};

const TEXT_ROWS: usize = 100;
const TEXT_CELL: usize = 100;

#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
pub enum Format {
    Text,
    Csv,
    Json,
}

impl Format {
    pub fn implied_by(output: Option<&Path>) -> Self {
        clap::ValueEnum::from_str(&extension(output), false).unwrap_or(Self::Text)
    }
}

#[derive(Clone, Copy)]
pub struct Style {
    pub format: Format,
    pub limit: Option<usize>,
    pub verbose: bool,
}

impl Style {
    pub fn answer(
        self,
        database: &Database,
        query: &str,
        interrupt: &Interrupt,
        destination: &Destination,
    ) -> Result<()> {
        if self.format == Format::Text {
            let limit = self.limit.unwrap_or(if self.verbose { usize::MAX } else { TEXT_ROWS });
            let table = database.run(query, limit, interrupt).map_err(|error| explain(&error, query))?;
            return destination.write(&self.text(&table));
        }
        destination.stream(|sink| {
            let mut writer = RowWriter { sink, format: self.format, is_terminal: destination.is_terminal(), rows: 0 };
            let (mut written, mut truncated) = (Ok(()), false);
            let heading = database.stream(query, interrupt, |heading, row| {
                truncated = Some(writer.rows) == self.limit;
                if !truncated {
                    written = writer.row(heading, &row);
                }
                if truncated || written.is_err() { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
            });
            written?;
            writer.finish(&heading.map_err(|error| explain(&error, query))?, truncated)
        })
    }

    fn text(self, result: &query::Table) -> String {
        let align = |column: usize| {
            let is_text = result.rows.iter().any(|row| matches!(row[column], Value::Text(_)));
            if is_text { Align::Left } else { Align::Right }
        };
        let titles = result.heading.columns.iter().enumerate();
        let mut table = Table::new(&titles.map(|(at, title)| (title.as_str(), align(at))).collect::<Vec<_>>());
        let most = if self.verbose { usize::MAX } else { TEXT_CELL };
        for row in &result.rows {
            table.row(row.iter().map(|value| clip(&safe(&value.to_string()), most)));
        }
        let rows = counted(result.rows.len() as u64, "row");
        let mut footer = if result.truncated { format!("The first {rows}; --limit N shows more.") } else { rows };
        footer.extend(result.heading.sql.iter().filter(|_| self.verbose).map(|sql| format!("\nAs SQL: {}", safe(sql))));
        format!("{table}{}\n", paint(DIM, footer))
    }
}

/// Writes CSV or JSON as the rows come.
struct RowWriter<'a, 's> {
    sink: &'a mut Sink<'s>,
    format: Format,
    is_terminal: bool,
    rows: usize,
}

impl RowWriter<'_, '_> {
    fn row(&mut self, heading: &Heading, row: &[Value]) -> Result<()> {
        if self.rows == 0 {
            self.start(heading)?;
        }
        let line = match self.format {
            Format::Json => format!("{}\n    {}", if self.rows == 0 { "" } else { "," }, compact_json(&row)?),
            _ => csv_line(row, self.is_terminal),
        };
        self.rows += 1;
        self.sink.write(line.as_bytes())
    }

    fn start(&mut self, Heading { columns, sql }: &Heading) -> Result<()> {
        let text = match self.format {
            Format::Json => {
                format!(
                    "{{\n  \"columns\": {},\n  \"sql\": {},\n  \"rows\": [",
                    compact_json(columns)?,
                    compact_json(sql)?
                )
            }
            _ => csv_line(&columns.iter().cloned().map(Value::Text).collect::<Vec<_>>(), self.is_terminal),
        };
        self.sink.write(text.as_bytes())
    }

    fn finish(mut self, heading: &Heading, truncated: bool) -> Result<()> {
        if self.rows == 0 {
            self.start(heading)?;
        }
        match self.format {
            Format::Json => self.sink.write(format!("\n  ],\n  \"truncated\": {truncated}\n}}\n").as_bytes()),
            _ => Ok(()),
        }
    }
}

fn csv_line(row: &[Value], is_terminal: bool) -> String {
    let cell = |value: &Value| match value {
        Value::Null => String::new(),
        Value::Text(text) if is_terminal => csv_text(&safe(text)),
        Value::Text(text) => csv_text(text),
        number => number.to_string(),
    };
    row.iter().map(cell).collect::<Vec<_>>().join(",") + "\n"
}

/// An apostrophe keeps a spreadsheet from running a cell. Some split at semicolons and tabs, so those are quoted.
fn csv_text(text: &str) -> String {
    let visible = text.trim_start_matches(|c: char| c.is_whitespace() || is_unsafe(c));
    let is_formula =
        text.starts_with(['\t', '\r']) || visible.starts_with(['=', '+', '-', '@', '＝', '＋', '－', '＠']);
    if is_formula || text.is_empty() || text.contains([',', ';', '"', '\t', '\r', '\n']) {
        format!("\"{}{}\"", if is_formula { "'" } else { "" }, text.replace('"', "\"\""))
    } else {
        text.to_owned()
    }
}

pub fn explain(error: &query::Error, query: &str) -> anyhow::Error {
    const CONTEXT: usize = 50;
    let mut lines = vec![error.message.clone()];
    if let Some(at) = error.position {
        lines[0] += &format!(" (line {}, column {})", at.line, at.column);
        let line = query.lines().nth(at.line - 1).unwrap_or_default().replace('\t', " ");
        let skipped = (at.column - 1).saturating_sub(CONTEXT);
        let shown = |count: usize| safe(&line.chars().skip(skipped).take(count).collect::<String>());
        lines.extend([shown(2 * CONTEXT), format!("{}^", " ".repeat(width(&shown(at.column - 1 - skipped))))]);
    }
    lines.extend(error.suggestion.clone());
    anyhow!(lines.join("\n"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_formula_stays_text_and_a_number_stays_a_number() {
        let texts = ["=1+1", " @SUM(A1)", "-2", "a\"b,c", "", "plain"].map(|text| Value::Text(text.to_owned()));
        let row = [&texts[..], &[Value::Integer(-2), Value::Null]].concat();
        assert_eq!(csv_line(&row, false), "\"'=1+1\",\"' @SUM(A1)\",\"'-2\",\"a\"\"b,c\",\"\",plain,-2,\n");
    }
}
