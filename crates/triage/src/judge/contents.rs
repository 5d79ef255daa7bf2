//! What a file was taken for.

use finding::{Count, Evidence, counted};
use logs::gc::Run;
use logs::{Log, Settings, SignKind, TableKind};

use super::LogFile;

/// A file that mixes formats has the kind of the first here, and a summary of all.
pub(super) fn describe(file: &LogFile) -> Evidence {
    let log = &file.log;
    let some = |count: usize, noun: &str| (count > 0).then(|| counted(count as u64, noun));
    let tables = |kinds: &[TableKind]| log.tables.iter().filter(|table| kinds.contains(&table.kind)).count();
    let reports = log.crashes.iter().filter(|crash| crash.has_report).count();
    let contents = [
        ("hs-err", some(reports, "crash report")),
        ("gc-log", collections(&log.gc_runs)),
        ("kernel-log", some(log.kills.len(), "kill")),
        ("container", some(log.containers.len(), "container")),
        ("histogram", some(tables(&[TableKind::Histogram]), "class histogram")),
        ("export-table", some(tables(&[TableKind::Exports]), "export table")),
        ("jcmd", some(tables(&[TableKind::Loaders, TableKind::Metaspace, TableKind::NativeMemory]), "memory summary")),
        ("console-log", signs(log)),
        ("console-log", some(log.crashes.len() - reports, "crash")),
    ];
    let (kinds, parts): (Vec<_>, Vec<_>) = contents.into_iter().filter_map(|(kind, part)| Some((kind, part?))).unzip();
    let (kind, summary) = match kinds.first() {
        Some(kind) => (*kind, parts.join("; ")),
        None if log.settings != Settings::default() => ("settings", "memory flags or limits".to_owned()),
        None => ("skipped", "text with nothing about memory".to_owned()),
    };
    Evidence { file: file.name.clone(), kind: kind.to_owned(), summary }
}

fn collections(runs: &[Run]) -> Option<String> {
    let sum = |count: fn(&Run) -> u64| Some(runs.iter().map(count).sum::<u64>()).filter(|sum| *sum > 0);
    let collector = runs.iter().find_map(|run| run.collector).map_or(String::new(), |name| format!("{name} "));
    let parts = [
        Some(counted(sum(|run| run.collections)?, &format!("{collector}collection"))),
        sum(|run| run.full_collections).map(|count| format!("{} of them full", Count(count))),
        sum(|run| run.markings).map(|count| counted(count, "marking cycle")),
        sum(|run| run.stalls).map(|count| counted(count, "allocation stall")),
    ];
    Some(parts.into_iter().flatten().collect::<Vec<_>>().join(", "))
}

fn signs(log: &Log) -> Option<String> {
    let count: u64 = log.signs.iter().filter(|sign| sign.kind != SignKind::DumpWritten).map(|sign| sign.count).sum();
    (count > 0).then(|| format!("{} of note among {}", counted(count, "line"), Count(log.lines)))
}
