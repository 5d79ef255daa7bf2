//! Jenkins' `dumpExportTable` page: the objects that one side of an agent connection keeps for the other.

use crate::Log;
use crate::scan::Reader;
use crate::table::{OpenTable, Row, TableKind};
use crate::text::{Line, clipped, pattern};

/// Frames of the export mechanism itself, which say nothing about who exported.
const PLUMBING: [&str; 6] = ["hudson.remoting.", "java.", "jdk.", "sun.", "com.sun.", "org.jenkinsci.remoting."];
const PATIENCE: u32 = 400;

/// A row is named `CLASS exported by METHOD`, or `CLASS` if its stack trace was not recorded.
#[derive(Default)]
pub(crate) struct ExportReader {
    open: Option<OpenTable>,
    /// An entry whose place of export is still being looked for.
    entry: Option<Row>,
    patience: u32,
}

impl ExportReader {
    fn close_entry(&mut self) {
        if let Some((open, entry)) = self.open.as_mut().zip(self.entry.take()) {
            open.add(entry);
        }
    }
}

impl Reader for ExportReader {
    fn triggers(&self) -> Vec<&'static str> {
        vec![" (ref."]
    }

    fn is_following(&self) -> bool {
        self.entry.is_some() && self.patience > 0
    }

    fn read(&mut self, line: &Line<'_>) {
        let text = line.body.trim_start();
        self.patience = self.patience.saturating_sub(1);
        if text.contains(" (ref.")
            && let Some(found) = pattern!(r"#\d+ \(ref\.-?\d+\) : (?:object=)?").find(text)
        {
            self.close_entry();
            let object = &text[found.end()..];
            let class = object.rsplit_once(" type=").map_or(object, |(_, class)| class);
            let name = clipped(class.split([' ', '@']).next().unwrap_or(class));
            self.open.get_or_insert_with(|| OpenTable::new(TableKind::Exports, line));
            (self.entry, self.patience) = (Some(Row { name, count: 1, line: line.number, ..Row::default() }), PATIENCE);
        } else if let Some((entry, frame)) = self.entry.as_mut().zip(text.strip_prefix("at ")) {
            let method = frame.split('(').next().unwrap_or(frame);
            let method = method.rsplit('/').next().unwrap_or(method);
            if !PLUMBING.iter().any(|package| method.starts_with(package)) {
                entry.name = format!("{} exported by {}", entry.name, clipped(method));
                self.close_entry();
            }
        } else if text.starts_with("Released at") {
            self.close_entry();
        }
    }

    fn finish(mut self: Box<Self>, log: &mut Log) {
        self.close_entry();
        if let Some(open) = self.open {
            open.close_into(&mut log.tables, true);
        }
    }
}
