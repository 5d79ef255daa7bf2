//! What `jmap -histo` and `jcmd` print: counts and sizes by name, at one moment.

use std::cmp::Reverse;
use std::collections::HashMap;

use crate::Log;
use crate::scan::Reader;
use crate::text::{Line, Quote, after, between, clipped, decimal, integer, pattern, size};

/// Rows beyond this many names count in the totals only.
const MAX_NAMES: usize = 50_000;
/// How many rows of a table are kept, largest first.
const KEPT_ROWS: usize = 2000;
const MAX_TABLES: usize = 96;
/// A table ends after this many lines that are not rows.
const PATIENCE: u32 = 40;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TableKind {
    /// Instances and bytes by class.
    Histogram,
    /// Loaders and the metaspace they use, by the class of the loader.
    Loaders,
    /// One row: loaders and committed metaspace.
    Metaspace,
    /// Committed bytes by category. The row `Thread` also counts threads.
    NativeMemory,
    /// Jenkins remoting: exported objects by class and place of export.
    Exports,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Table {
    pub kind: TableKind,
    pub quote: Quote,
    pub pid: Option<u64>,
    /// From the output of `VM.uptime` above it.
    pub uptime: Option<f64>,
    /// The largest rows. Rows of one name are added up.
    pub rows: Vec<Row>,
    pub total: Row,
    /// Whether its last line was seen.
    pub is_complete: bool,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Row {
    pub name: String,
    pub count: u64,
    pub bytes: u64,
    /// How many classes the row stands for: those of a loader, or namesakes from different loaders.
    pub classes: u64,
    pub line: u64,
}

impl Row {
    fn add(&mut self, other: &Self) {
        self.count = self.count.saturating_add(other.count);
        self.bytes = self.bytes.saturating_add(other.bytes);
        self.classes = self.classes.saturating_add(other.classes);
    }
}

pub(crate) struct OpenTable {
    table: Table,
    rows: HashMap<String, Row>,
}

impl OpenTable {
    pub fn new(kind: TableKind, line: &Line<'_>) -> Self {
        let (rows, total) = Default::default();
        let table = Table { kind, quote: line.quote(), pid: None, uptime: None, rows, total, is_complete: false };
        Self { table, rows: HashMap::new() }
    }

    pub fn add(&mut self, row: Row) {
        self.table.total.add(&row);
        if let Some(namesake) = self.rows.get_mut(&row.name) {
            namesake.add(&row);
        } else if self.rows.len() < MAX_NAMES {
            self.rows.insert(row.name.clone(), row);
        }
    }

    /// Adds the table to a series. A long series loses every other table, and so keeps its span.
    pub fn close_into(mut self, tables: &mut Vec<Table>, is_complete: bool) {
        let mut rows: Vec<Row> = self.rows.into_values().collect();
        rows.sort_by_key(|row| (Reverse((row.bytes, row.count)), row.line));
        rows.truncate(KEPT_ROWS);
        (self.table.rows, self.table.is_complete) = (rows, is_complete);
        let kind = self.table.kind;
        if tables.iter().filter(|table| table.kind == kind).count() >= MAX_TABLES {
            let mut keep = [true, false].into_iter().cycle();
            tables.retain(|table| table.kind != kind || keep.next() == Some(true));
        }
        tables.extend((!self.table.rows.is_empty()).then_some(self.table));
    }
}

#[derive(Default)]
pub(crate) struct TableReader {
    tables: Vec<Table>,
    open: Option<OpenTable>,
    patience: u32,
    pid: Option<u64>,
    uptime: Option<f64>,
    /// The counts of a metaspace row, which come some lines before its size.
    metaspace: Row,
}

const HEADERS: [(&str, TableKind); 4] = [
    ("#instances", TableKind::Histogram),
    ("ChunkSz   BlockSz", TableKind::Loaders),
    ("Total Usage", TableKind::Metaspace),
    ("Native Memory Tracking:", TableKind::NativeMemory),
];

impl TableReader {
    fn begin(&mut self, kind: TableKind, line: &Line<'_>) {
        self.close(false);
        let mut open = OpenTable::new(kind, line);
        (open.table.pid, open.table.uptime) = (self.pid, self.uptime);
        (self.open, self.patience) = (Some(open), PATIENCE);
    }

    fn close(&mut self, is_complete: bool) {
        if let Some(open) = self.open.take() {
            let has_no_last_line = open.table.kind == TableKind::NativeMemory;
            open.close_into(&mut self.tables, is_complete || has_no_last_line);
        }
    }

    fn read_row(&mut self, kind: TableKind, line: &Line<'_>) {
        let text = line.body.trim_start();
        let row = match kind {
            TableKind::Histogram | TableKind::Loaders if text.starts_with("Total ") => return self.close(true),
            TableKind::Histogram => histogram_row(text),
            TableKind::Loaders => loader_row(text),
            TableKind::Metaspace => self.metaspace_row(text),
            TableKind::NativeMemory => self.native_row(text),
            TableKind::Exports => None,
        };
        if let Some((open, row)) = self.open.as_mut().zip(row) {
            open.add(Row { line: line.number, ..row });
            self.patience = PATIENCE;
            if kind == TableKind::Metaspace {
                self.close(true);
            }
        }
    }

    fn metaspace_row(&mut self, text: &str) -> Option<Row> {
        if let Some(loaders) = between(text, "Total Usage - ", " loaders") {
            let classes = after(text, "loaders, ").and_then(integer).unwrap_or(0);
            self.metaspace = Row { name: "metaspace".to_owned(), count: integer(loaders)?, classes, ..Row::default() };
        }
        let committed = between(text, "capacity,", "committed").filter(|_| !text.contains("Class:"))?;
        Some(Row { name: "metaspace".to_owned(), bytes: size(committed)?, ..std::mem::take(&mut self.metaspace) })
    }

    fn native_row(&mut self, text: &str) -> Option<Row> {
        if let Some(threads) = between(text, "(thread", ")") {
            self.open.as_mut()?.rows.get_mut("Thread")?.count = integer(after(threads, "#")?)?;
        }
        let (name, sizes) = text.strip_prefix('-')?.split_once(" (reserved=")?;
        Some(Row { name: clipped(name.trim()), bytes: size(after(sizes, "committed=")?)?, ..Row::default() })
    }
}

impl Reader for TableReader {
    fn triggers(&self) -> Vec<&'static str> {
        HEADERS.iter().map(|(words, _)| *words).collect()
    }

    fn is_following(&self) -> bool {
        self.patience > 0
    }

    fn read(&mut self, line: &Line<'_>) {
        let text = line.body.trim();
        self.patience = self.patience.saturating_sub(1);
        if let Some((_, kind)) = HEADERS.iter().find(|(words, _)| text.contains(words)) {
            self.begin(*kind, line);
        } else if let Some(pid) = text.strip_suffix(':').and_then(|pid| pid.parse().ok()) {
            self.pid = Some(pid);
        } else if let Some(seconds) = text.strip_suffix(" s").and_then(decimal) {
            self.uptime = Some(seconds);
        } else if self.open.is_none() && histogram_row(text).is_some_and(|row| row.name.contains(['.', '[', '<'])) {
            self.begin(TableKind::Histogram, line);
        }
        match &self.open {
            Some(open) if self.patience > 0 => self.read_row(open.table.kind, line),
            _ => self.close(false),
        }
    }

    fn finish(mut self: Box<Self>, log: &mut Log) {
        self.close(false);
        log.tables.append(&mut self.tables);
    }
}

/// `  1:   48208   40312552  [B (java.base@17.0.15)`
fn histogram_row(text: &str) -> Option<Row> {
    let mut words = text.split_whitespace();
    words.next()?.strip_suffix(':')?.parse::<u32>().ok()?;
    let mut number = || words.next().filter(|word| word.bytes().all(|byte| byte.is_ascii_digit())).and_then(integer);
    let (count, bytes) = (number()?, number()?);
    Some(Row { name: source_name(words.next()?), count, bytes, classes: 1, line: 0 })
}

fn loader_row(text: &str) -> Option<Row> {
    let rows = pattern!(r"^(?:0x\w+ +){3}(\d+) +(\d+) +\d+ +(.+)");
    let (_, [classes, bytes, name]) = rows.captures(text)?.extract();
    Some(Row { name: clipped(name), count: 1, bytes: integer(bytes)?, classes: integer(classes)?, line: 0 })
}

/// `[Ljava.lang.String;` as `java.lang.String[]`.
fn source_name(descriptor: &str) -> String {
    let element = descriptor.trim_start_matches('[');
    let dimensions = descriptor.len() - element.len();
    let element = match element {
        _ if dimensions == 0 => element,
        "B" => "byte",
        "C" => "char",
        "D" => "double",
        "F" => "float",
        "I" => "int",
        "J" => "long",
        "S" => "short",
        "Z" => "boolean",
        class => class.strip_prefix('L').unwrap_or(class).trim_end_matches(';'),
    };
    clipped(&format!("{element}{}", "[]".repeat(dimensions)))
}
