//! What grows over a series of tables.

use std::cmp::Reverse;
use std::collections::HashMap;

use finding::trend::{self, Shape};
use finding::{Area, Axis, Bytes, Category, Confidence, Count, Finding, Point, Series, Unit, counted};
use logs::{Row, TableKind};

use super::{Taken, describe, is_filler, is_loader, noun_and_command};
use crate::advice::{self, Setup};
use crate::opinion::{Basis, Opinion};

/// Growth counts from a tenth of the first figure, and from these amounts.
const MIN_BYTES: u64 = 4 << 20;
const MIN_NATIVE_BYTES: u64 = 32 << 20;
const MIN_LOADERS: u64 = 5;
const MIN_THREADS: u64 = 50;
const MIN_EXPORTS: u64 = 100;

/// Something to add up over the rows of a table, and what its growth would be a leak of.
struct Gauge {
    name: &'static str,
    area: Area,
    unit: Unit,
    min_growth: u64,
    of: fn(TableKind, &Row) -> u64,
}

/// Loaders and threads come first: when they leak, bytes grow too.
fn gauges(kind: TableKind) -> Vec<Gauge> {
    let bytes = |name, area, min_growth, of| Gauge { name, area, unit: Unit::Bytes, min_growth, of };
    let count = |name, area, min_growth, of| Gauge { name, area, unit: Unit::Count, min_growth, of };
    let loaders =
        count("class loaders", Area::Metaspace, MIN_LOADERS, |kind, row| row.count * u64::from(is_loader(kind, row)));
    match kind {
        TableKind::Histogram => {
            vec![loaders, bytes("the heap", Area::Heap, MIN_BYTES, |_, row| row.bytes * u64::from(!is_filler(row)))]
        }
        TableKind::Loaders => vec![loaders],
        TableKind::Metaspace => vec![bytes("metaspace", Area::Metaspace, MIN_BYTES, |_, row| row.bytes)],
        TableKind::Exports => vec![count("exported objects", Area::Heap, MIN_EXPORTS, |_, row| row.count)],
        TableKind::NativeMemory => vec![
            count("threads", Area::Threads, MIN_THREADS, |_, row| row.count),
            bytes("memory outside the heap", Area::Native, MIN_NATIVE_BYTES, |_, row| {
                row.bytes * u64::from(row.name != "Java Heap")
            }),
        ],
    }
}

pub(super) struct Comparison<'a> {
    pub tables: &'a [Taken<'a>],
    pub first: Taken<'a>,
    pub last: Taken<'a>,
}

impl Comparison<'_> {
    pub fn judge(&self, setup: &Setup) -> Opinion {
        let kind = self.last.table.kind;
        let gauges = gauges(kind);
        if let Some(gauge) = gauges.iter().find(|gauge| self.grows(gauge)) {
            return self.leak(gauge, setup);
        }
        let spans: Vec<_> = gauges.iter().rev().map(|gauge| format!("{} {}", gauge.name, self.change(gauge))).collect();
        let tables = counted(self.tables.len() as u64, noun_and_command(kind).0);
        let title = format!("nothing keeps growing over {tables}: {}", spans.join(", "));
        Opinion::new(
            Basis::Measure,
            Category::Healthy,
            Finding::new("steady", title, Confidence::Likely, None),
            Vec::new(),
        )
    }

    fn points(&self, gauge: &Gauge) -> Vec<Point> {
        let point = |(taken, number): (&Taken<'_>, u32)| Point {
            x: number.into(),
            y: taken.sum(|row| (gauge.of)(taken.table.kind, row)) as f64,
        };
        self.tables.iter().zip(1..).map(point).collect()
    }

    fn ends(&self, gauge: &Gauge) -> [u64; 2] {
        [self.first, self.last].map(|taken| taken.sum(|row| (gauge.of)(taken.table.kind, row)))
    }

    fn change(&self, gauge: &Gauge) -> String {
        let [from, to] = self
            .ends(gauge)
            .map(|value| if gauge.unit == Unit::Bytes { Bytes(value).to_string() } else { Count(value).to_string() });
        format!("from {from} to {to}")
    }

    fn grows(&self, gauge: &Gauge) -> bool {
        let [from, to] = self.ends(gauge);
        let min_growth = gauge.min_growth.max(from / 10);
        let rising =
            trend::judge(&self.points(gauge), min_growth as f64).is_none_or(|trend| trend.shape == Shape::Rising);
        // In a histogram a loader is known only by its name; a real one brings classes with it.
        let classes = |taken: Taken<'_>| taken.sum(|row| if row.name == "java.lang.Class" { row.count } else { 0 });
        let is_guessed = gauge.area == Area::Metaspace && self.last.table.kind == TableKind::Histogram;
        let growth = to.saturating_sub(from);
        growth >= min_growth
            && rising
            && (!is_guessed || classes(self.last).saturating_sub(classes(self.first)) >= growth / 2)
    }

    /// How much each row grew, the largest by this gauge first.
    fn growers(&self, gauge: &Gauge) -> Vec<Row> {
        let before: HashMap<&str, &Row> = self.first.table.rows.iter().map(|row| (row.name.as_str(), row)).collect();
        let growth = |row: &Row| match before.get(row.name.as_str()) {
            Some(old) => Row {
                count: row.count.saturating_sub(old.count),
                bytes: row.bytes.saturating_sub(old.bytes),
                classes: row.classes.saturating_sub(old.classes),
                ..row.clone()
            },
            None => row.clone(),
        };
        let size = |row: &Row| (gauge.of)(self.last.table.kind, row);
        let mut rows: Vec<Row> = self.last.table.rows.iter().map(growth).filter(|row| size(row) > 0).collect();
        rows.sort_by_key(|row| Reverse(size(row)));
        rows
    }

    fn leak(&self, gauge: &Gauge, setup: &Setup) -> Opinion {
        let (kind, rows) = (self.last.table.kind, self.growers(gauge));
        // Arrays and nodes always lead; the first class of the program's own says whose they are.
        let own = rows.iter().take(20).find(|row| gauge.area == Area::Heap && !is_of_the_jdk(row));
        let lead = if kind == TableKind::NativeMemory { "most of all under" } else { "with more" };
        let more = own.or(rows.first()).map_or(String::new(), |row| format!(", {lead} {}", describe(kind, row)));
        let title = format!("{} grew {}{more}", gauge.name, self.change(gauge));
        let mut finding = Finding::new("growth", title, Confidence::Likely, Some(gauge.area));
        let listed: Vec<_> = rows.iter().take(4).map(|row| describe(kind, row)).collect();
        finding.details.push(format!("Added: {}.", listed.join(", ")));
        if gauge.area == Area::Native && rows.first().is_some_and(|row| row.name == "Other") {
            finding.details.push("The JVM counts direct buffers and Unsafe.allocateMemory under Other.".to_owned());
        }
        if self.tables.len() == 2 {
            finding
                .details
                .push("Two samples cannot rule out warm-up, or garbage that was not yet collected.".to_owned());
        }
        finding.citations = own
            .or(rows.first())
            .into_iter()
            .flat_map(|row| {
                self.tables
                    .iter()
                    .filter(|taken| taken.table.rows.iter().any(|other| other.name == row.name))
                    .map(|taken| taken.cite(row))
            })
            .collect();
        let steps = match (kind, gauge.area) {
            (TableKind::Exports, _) => {
                vec!["Update or report the plugin that exports them. Reconnecting the agent frees them.".to_owned()]
            }
            (_, Area::Native) => vec![native_step(rows.first().map_or("", |row| &row.name), setup)],
            (_, Area::Metaspace) => vec![setup.find_holder(), advice::hides_a_leak("MaxMetaspaceSize")],
            _ => vec![setup.find_holder()],
        };
        let mut opinion = Opinion::new(Basis::Measure, Category::Leak, finding, steps);
        let (name, source, points) = (gauge.name.to_owned(), self.last.file.name.clone(), self.points(gauge));
        let series = Series { name, source, unit: gauge.unit, axis: Axis::Ordinal, points, limit: None, trend: None };
        opinion.diagnosis.series.extend((self.tables.len() > 2).then_some(series));
        opinion
    }
}

fn native_step(category: &str, setup: &Setup) -> String {
    match category {
        "Compiler" | "Arena Chunk" => format!(
            "Update the JDK: its compiler is growing. To confirm, run with {}.",
            setup.flag("-XX:TieredStopAtLevel=1")
        ),
        "Other" | "Internal" | "Class" | "Metaspace" => setup.find_holder(),
        _ => format!(
            "Find the call site: start with {}, then `jcmd PID VM.native_memory detail`.",
            setup.flag("-XX:NativeMemoryTracking=detail")
        ),
    }
}

fn is_of_the_jdk(row: &Row) -> bool {
    let primitive = row.name.ends_with("[]") && !row.name.contains(|c: char| c.is_ascii_uppercase());
    primitive || ["java.", "jdk.", "sun.", "<"].iter().any(|start| row.name.starts_with(start))
}
