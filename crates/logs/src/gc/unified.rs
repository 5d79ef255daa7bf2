//! `-Xlog:gc` and `-Xlog:gc*`, from JDK 9 on, with any decorators or none.

use super::recorder::Recorder;
use super::{Cause, Collection, Kind, Time};
use crate::text::{Line, after, between, decimal, epoch_seconds, integer, pattern, size};

pub(super) const TRIGGERS: &[&str] = &["GC(", "[gc", "Out Of Memory (", " Stall (", "Max Capacity: ", "Metaspace: "];

const COLLECTORS: [(&str, &str); 7] = [
    ("Using G1", "G1"),
    ("Using Serial", "Serial"),
    ("Using Parallel", "Parallel"),
    ("Using Concurrent Mark Sweep", "CMS"),
    ("Using The Z Garbage Collector", "ZGC"),
    ("Initializing The Z Garbage Collector", "ZGC"),
    ("Using Shenandoah", "Shenandoah"),
];

#[derive(Default)]
pub(super) struct Unified {
    /// Stated on a line before the collection's summary.
    metaspace: Option<u64>,
    /// CMS has swept, so the next young collection shows the floor.
    swept: bool,
    /// Shenandoah: the number of the last cycle seen, and its lowest cleanup so far.
    cycle: Option<(u64, Collection)>,
    last_number: u64,
}

impl Unified {
    /// Returns whether the line was one of this dialect.
    pub fn read(&mut self, line: &Line<'_>, recorder: &mut Recorder) -> bool {
        let numbered = line.text.split_once("GC(").and_then(|(decorators, rest)| {
            let (number, message) = rest.split_once(") ")?;
            Some((decorators, number.parse().ok()?, message.trim_start()))
        });
        match numbered {
            Some((decorators, number, message)) => self.read_numbered(line, decorators, number, message, recorder),
            None => return self.read_other(line, recorder),
        }
        true
    }

    pub fn flush(&mut self, recorder: &mut Recorder) {
        if let Some((_, cycle)) = self.cycle.take() {
            recorder.record(cycle);
        }
    }

    fn read_other(&mut self, line: &Line<'_>, recorder: &mut Recorder) -> bool {
        let undecorated = || line.body.rsplit_once("] ").map_or(line.body, |(_, message)| message).trim_start();
        let message = if line.body.starts_with('[') || line.text.contains("[gc") { undecorated() } else { line.body };
        if let Some((_, collector)) = COLLECTORS.iter().find(|(words, _)| message == *words) {
            self.flush(recorder);
            recorder.start_jvm();
            recorder.run.collector = Some(collector);
        } else if let Some(max) = message.strip_prefix("Heap Max Capacity: ").or(message.strip_prefix("Max Capacity: "))
        {
            recorder.run.stated_max_heap = size(max);
        } else if let Some(max) = message.strip_prefix("Heap address: ").and_then(|rest| after(rest, "size: ")) {
            recorder.run.stated_max_heap = size(max);
        } else if message.starts_with("Out Of Memory (") || message.starts_with("GC Overhead Limit exceeded") {
            recorder.heap_failed(line.quote());
        } else if message.starts_with("Allocation Stall (") {
            recorder.run.stalls += 1;
        } else if let Some(bytes) = message.strip_prefix("Metaspace: ").and_then(metaspace) {
            self.flush(recorder);
            recorder.amend_metaspace(bytes);
        } else if message.starts_with("Trigger") && message.contains("Metadata GC Clear Soft")
            || message.starts_with("Metaspace (") && message.contains("allocation failed")
        {
            recorder.metaspace_failed(line.quote());
        } else {
            return false;
        }
        true
    }

    fn read_numbered(
        &mut self,
        line: &Line<'_>,
        decorators: &str,
        number: u64,
        message: &str,
        recorder: &mut Recorder,
    ) {
        let message = ["Y: ", "y: ", "O: "].iter().find_map(|tag| message.strip_prefix(tag)).unwrap_or(message);
        if let Some(sizes) = message.strip_prefix("Metaspace: ") {
            // Shenandoah states it after the cycle's last cleanup, the others before their summary.
            match &mut self.cycle {
                Some((open, cycle)) if *open == number => cycle.metaspace = metaspace(sizes),
                _ => self.metaspace = metaspace(sizes),
            }
        } else if let Some(max) = message.strip_prefix("Max Capacity: ") {
            recorder.run.stated_max_heap = size(max);
        } else if message == "Concurrent Sweep" || message == "Pause Initial Mark" {
            recorder.run.collector = Some("CMS");
        } else if message.starts_with("Concurrent Sweep ") {
            self.swept = true;
        } else if message.starts_with("GC Overhead Limit exceeded") {
            recorder.heap_failed(line.quote());
        } else if let Some((kind, mut collection)) = kind_of(message).zip(summary(message)) {
            (collection.kind, collection.time, collection.quote) = (kind, time(decorators), line.quote());
            collection.metaspace = self.metaspace.take();
            self.record(number, message, collection, recorder);
            recorder.run.pid = recorder.run.pid.or_else(|| pid(decorators));
        }
    }

    fn record(&mut self, number: u64, message: &str, mut collection: Collection, recorder: &mut Recorder) {
        let is_cleanup = message.starts_with("Concurrent cleanup");
        match &mut self.cycle {
            Some((open, cycle)) if *open == number && is_cleanup => {
                return *cycle = Collection { before: cycle.before, ..collection };
            }
            _ => self.flush(recorder),
        }
        // A major collection of ZGC ends after minor ones with higher numbers.
        let has_restarted = number == 0 && self.last_number > 0 && !message.starts_with("Major");
        if has_restarted || number == 0 && !recorder.run.has_start {
            recorder.start_jvm();
        }
        self.last_number = number;
        recorder.run.markings += u64::from(message.starts_with("Pause Remark"));
        if message.contains(" Collection (") && !message.starts_with("Pause") {
            recorder.run.collector = Some("ZGC");
        }
        if is_cleanup {
            recorder.run.collector = Some("Shenandoah");
            self.cycle = Some((number, collection));
            return;
        }
        match collection.kind {
            // CMS also has a remark, but frees nothing until it sweeps.
            Kind::Marking if recorder.run.collector == Some("CMS") => return,
            Kind::Young if self.swept => (collection.kind, self.swept) = (Kind::Concurrent, false),
            Kind::Full => self.swept = false,
            _ => {}
        }
        recorder.record(collection);
    }
}

fn kind_of(message: &str) -> Option<Kind> {
    const KINDS: [(&str, Kind); 12] = [
        ("Pause Young (Mixed)", Kind::Mixed),
        ("Pause Young", Kind::Young),
        ("Pause Mixed", Kind::Mixed),
        ("Pause Initial Mark (", Kind::Young),
        ("Pause Remark", Kind::Marking),
        ("Pause Cleanup", Kind::Marking),
        ("Pause Full", Kind::Full),
        ("Pause Degenerated", Kind::Full),
        ("Concurrent cleanup", Kind::Concurrent),
        ("Garbage Collection (", Kind::Concurrent),
        ("Major Collection (", Kind::Concurrent),
        ("Minor Collection (", Kind::Young),
    ];
    let (_, kind) = KINDS.iter().find(|(words, _)| message.starts_with(words))?;
    Some(if *kind == Kind::Concurrent && message.contains("(Young)") { Kind::Young } else { *kind })
}

/// `… 58M->52M(64M) 50.738ms`, or ZGC's `… 30M(31%)->26M(27%)`.
fn summary(message: &str) -> Option<Collection> {
    let (left, right) = message.rsplit_once("->")?;
    let (before, after) = (size(left.rsplit(' ').next()?)?, size(right)?);
    let bracket = between(right, "(", ")")?;
    let capacity = match bracket.strip_suffix('%') {
        // A small percentage is rounded too coarsely to scale up.
        Some(_) => {
            [(before, left), (after, right)].into_iter().filter_map(scaled_to_whole).max_by_key(|pair| pair.0)?.1
        }
        None => size(bracket)?,
    };
    let pause = right.strip_suffix("ms").filter(|_| message.starts_with("Pause"));
    let pause_seconds = pause.and_then(|text| decimal(text.rsplit(' ').next()?)).unwrap_or(0.0) / 1000.0;
    Some(Collection { cause: Cause::of(left), before, after, capacity, pause_seconds, ..Collection::default() })
}

/// A percentage, and the whole that `bytes` is that share of. The whole errs on the small side.
fn scaled_to_whole((bytes, text): (u64, &str)) -> Option<(u64, u64)> {
    let percent = integer(text.rsplit_once('(')?.1)?;
    Some((percent, bytes * 200 / (2 * percent + 1).min(200)))
}

/// `326K(512K)->326K(512K) …`, JDK 11's `6531K->6530K(1056768K)`, or ZGC's `2M used, 3M committed, …`.
fn metaspace(sizes: &str) -> Option<u64> {
    if let Some((before, _)) = sizes.split_once(" committed") {
        return size(before.rsplit(' ').next()?);
    }
    let (before, after) = sizes.split_once("->")?;
    size(if before.ends_with(')') { between(after, "(", ")")? } else { after })
}

fn time(decorators: &str) -> Time {
    let mut time = Time::default();
    for field in decorators.split(['[', ']']).map(str::trim) {
        let units = [("ms", 1e-3), ("ns", 1e-9), ("s", 1.0)];
        match units.iter().find_map(|(unit, scale)| Some(decimal(field.strip_suffix(unit)?)? * scale)) {
            Some(seconds) if seconds > 1e9 => time.wall = Some(seconds),
            // `timenanos` counts from the machine's start, so a real uptime is the smaller.
            Some(seconds) => time.uptime = Some(time.uptime.map_or(seconds, |other| other.min(seconds))),
            // The JVM writes its zone as `+0000`. Other timestamps were added by whatever collected the output.
            None if matches!(field.as_bytes(), [.., b'+' | b'-', _, _, _, _]) => {
                time.wall = epoch_seconds(field).or(time.wall)
            }
            None => {}
        }
    }
    time
}

/// Only when a thread id follows is a bare number known to be the process id.
fn pid(decorators: &str) -> Option<u64> {
    integer(pattern!(r"\[(\d+) *\]\[\d+ *\]").captures(decorators)?.get(1)?.as_str())
}
