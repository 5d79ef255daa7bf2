//! Histograms and other jcmd tables. One shows what is large; a series shows what grows.

mod growth;

use std::cmp::Reverse;
use std::collections::HashMap;

use finding::{Bytes, Category, Citation, Confidence, Count, Finding, counted};
use logs::{Row, Table, TableKind};

use super::LogFile;
use crate::advice::Setup;
use crate::opinion::{Basis, Opinion};
use growth::Comparison;

#[derive(Clone, Copy)]
struct Taken<'a> {
    table: &'a Table,
    file: &'a LogFile,
}

/// One opinion for each kind of table and process.
pub(super) fn judge(files: &[LogFile], setup_of: &dyn Fn(&LogFile) -> Setup) -> Vec<Opinion> {
    let mut groups: Vec<Vec<Taken<'_>>> = Vec::new();
    for taken in files.iter().flat_map(|file| file.log.tables.iter().map(move |table| Taken { table, file })) {
        let joins = |other: &Taken<'_>| {
            other.table.kind == taken.table.kind && other.table.pid.zip(taken.table.pid).is_none_or(|(a, b)| a == b)
        };
        match groups.iter_mut().find(|group| group.iter().all(joins)) {
            Some(group) => group.push(taken),
            None => groups.push(vec![taken]),
        }
    }
    groups.into_iter().filter_map(|group| judge_group(group, setup_of)).collect()
}

fn judge_group(mut tables: Vec<Taken<'_>>, setup_of: &dyn Fn(&LogFile) -> Setup) -> Option<Opinion> {
    if tables.iter().all(|taken| taken.table.uptime.is_some()) {
        tables.sort_by(|a, b| a.table.uptime.unwrap_or(0.0).total_cmp(&b.table.uptime.unwrap_or(0.0)));
    }
    let (first, last) = (*tables.first()?, *tables.last()?);
    let setup = setup_of(last.file);
    let mut opinion =
        if tables.len() == 1 { single(last) } else { Comparison { tables: &tables, first, last }.judge(&setup) };
    for cut in tables.iter().filter(|taken| !taken.table.is_complete) {
        opinion
            .diagnosis
            .warnings
            .push(format!("{}: the table at line {} is cut short.", cut.file.name, cut.table.quote.line));
    }
    Some(opinion.about(last.table.pid))
}

/// The collector's padding, which is free space.
fn is_filler(row: &Row) -> bool {
    row.name.starts_with("jdk.internal.vm.Filler")
}

fn is_loader(kind: TableKind, row: &Row) -> bool {
    // The JDK makes a loader per reflected method, and stops when all are warm.
    let is_named =
        kind == TableKind::Loaders || row.name.rsplit(['.', '$']).next().is_some_and(|name| name.ends_with("Loader"));
    let lookalike = ["DelegatingClassLoader", "URLClassPath$", "ServiceLoader", "CacheLoader"];
    is_named && !lookalike.iter().any(|name| row.name.contains(name))
}

fn describe(kind: TableKind, row: &Row) -> String {
    let (name, count, bytes) = (&row.name, row.count, Bytes(row.bytes));
    match kind {
        TableKind::Histogram => format!("{name} ({}, {bytes})", counted(count, "instance")),
        // JDK 17 prints the sizes of loaders in words and others in bytes, so they are left out.
        TableKind::Loaders => format!("{name} ({}, {})", counted(count, "loader"), counted(row.classes, "class")),
        TableKind::Metaspace => {
            format!("{bytes} for {} in {}", counted(row.classes, "class"), counted(count, "loader"))
        }
        TableKind::NativeMemory => format!("{name} ({bytes})"),
        TableKind::Exports => format!("{name} ({})", counted(count, "object")),
    }
}

/// What a kind of table is called, and the command that prints it.
fn noun_and_command(kind: TableKind) -> (&'static str, &'static str) {
    match kind {
        TableKind::Histogram => ("class histogram", "`jcmd PID GC.class_histogram`"),
        TableKind::Loaders => ("class loader table", "`jcmd PID VM.classloader_stats`, after `jcmd PID GC.run`,"),
        TableKind::Metaspace => ("metaspace summary", "`jcmd PID VM.metaspace`, after `jcmd PID GC.run`,"),
        TableKind::NativeMemory => ("native memory summary", "`jcmd PID VM.native_memory summary`"),
        TableKind::Exports => ("export table", "the agent's dumpExportTable page"),
    }
}

impl Taken<'_> {
    fn cite(&self, row: &Row) -> Citation {
        let stated = self.table.rows.iter().find(|other| other.name == row.name).unwrap_or(row);
        Citation { file: self.file.name.clone(), line: stated.line, text: describe(self.table.kind, stated) }
    }

    fn sum(&self, measure: impl Fn(&Row) -> u64) -> u64 {
        self.table.rows.iter().fold(0, |sum, row| sum.saturating_add(measure(row)))
    }
}

fn single(taken: Taken<'_>) -> Opinion {
    let kind = taken.table.kind;
    let (noun, command) = noun_and_command(kind);
    let mut rows: Vec<&Row> = taken.table.rows.iter().filter(|row| !is_filler(row)).collect();
    if kind == TableKind::Loaders {
        rows.sort_by_key(|row| Reverse((is_loader(kind, row), row.count)));
    }
    let top = rows.first().map_or(String::new(), |row| format!("; it is led by {}", describe(kind, row)));
    let mut finding =
        Finding::new("snapshot", format!("one {noun} cannot show growth{top}"), Confidence::Possible, None);
    finding.citations = rows.iter().take(5).map(|row| taken.cite(row)).collect();
    if let Some(row) =
        rows.iter().filter(|row| kind == TableKind::Histogram && row.classes > 2).max_by_key(|row| row.classes)
    {
        finding.details.push(format!(
            "{} is loaded {} times, each by another class loader.",
            row.name,
            Count(row.classes)
        ));
    }
    if kind == TableKind::Exports {
        finding.details.push(exports_by_class(taken.table));
    }
    let step = format!("Save {command} again after more work, and give whyoom both in order.");
    let mut opinion = Opinion::new(Basis::Measure, Category::Undetermined, finding, vec![step]);
    let filler = taken.sum(|row| if is_filler(row) { row.bytes } else { 0 });
    if filler > taken.table.total.bytes / 10 {
        opinion
            .diagnosis
            .cleared
            .push(format!("{} of filler arrays is the collector's padding, not data.", Bytes(filler)));
    }
    opinion
}

fn exports_by_class(table: &Table) -> String {
    let mut classes: HashMap<&str, u64> = HashMap::new();
    for row in &table.rows {
        *classes.entry(row.name.split(' ').next().unwrap_or_default()).or_default() += row.count;
    }
    let mut classes: Vec<_> = classes.into_iter().collect();
    classes.sort_by_key(|(name, count)| (Reverse(*count), *name));
    let top: Vec<_> = classes.iter().take(4).map(|(name, count)| format!("{} {name}", Count(*count))).collect();
    format!("{} in all. By class: {}.", counted(table.total.count, "exported object"), top.join(", "))
}
