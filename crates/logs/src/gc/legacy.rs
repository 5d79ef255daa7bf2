//! `-XX:+PrintGC` and `-XX:+PrintGCDetails`, up to JDK 8. Other output can break into the middle of a collection's line.

use super::recorder::Recorder;
use super::{Cause, Collection, Kind, Time};
use crate::text::{Line, after, decimal, epoch_seconds, pattern, size};

pub(super) const TRIGGERS: &[&str] =
    &["[GC", "[Full GC", "[CMS-concurrent-sweep:", "CommandLine flags:", "GCTimeLimit", HEAP_AT_GC];

/// From `-XX:+PrintHeapAtGC`, the only place where G1 and CMS state metaspace outside a full collection.
const HEAP_AT_GC: &str = " Metaspace       used ";
/// How many lines the sizes of a collection may come after its start. G1's details take about thirty.
const PATIENCE: u32 = 120;
const MAX_TEXT: usize = 4096;
const COLLECTORS: [(&str, &str); 6] = [
    ("[PS", "Parallel"),
    ("[ParNew", "CMS"),
    ("[CMS", "CMS"),
    ("[DefNew", "Serial"),
    ("[Tenured", "Serial"),
    ("[GC pause", "G1"),
];

#[derive(Default)]
pub(super) struct Legacy {
    open: Option<Open>,
    /// CMS has swept, so the next young collection shows the floor.
    swept: bool,
    /// Without details CMS does not log its sweep, only two pauses with a single size. This counts them.
    bare_pauses: u32,
    has_collections: bool,
    /// From a header, for the run that the next collection belongs to.
    max_heap: Option<u64>,
}

struct Open {
    collection: Collection,
    /// Its lines so far that matter.
    text: String,
    has_sizes: bool,
    patience: u32,
}

impl Legacy {
    pub fn is_following(&self) -> bool {
        self.open.is_some()
    }

    pub fn read(&mut self, line: &Line<'_>, recorder: &mut Recorder) {
        let text = line.body;
        if text.contains("GCTimeLimit of") {
            recorder.heap_failed(line.quote());
        }
        if let Some(flags) = after(text, "CommandLine flags:") {
            self.flush(recorder);
            // Each file of a rotated set repeats the header, so only the clock tells of a new JVM.
            self.max_heap = after(flags, "-XX:MaxHeapSize=").and_then(size);
        } else if let Some(start) = pattern!(r"\[(?:Full GC|GC)(?:--| pause| cleanup| remark)? *[(\[\d-]").find(text) {
            self.flush(recorder);
            self.has_collections = true;
            let pause = &text[start.start()..];
            recorder.run.markings += u64::from(
                pause.starts_with("[GC remark") || pause.contains("Final Remark") || pause.contains("CMS-remark"),
            );
            self.begin(line, start.start());
        } else if let Some(open) = &mut self.open {
            open.patience -= 1;
            if (text.contains("->") || text.starts_with([',', ':'])) && open.text.len() < MAX_TEXT {
                open.text.push_str(text);
            }
        }
        self.swept |= text.contains("[CMS-concurrent-sweep:");
        if let Some(used) = after(text, HEAP_AT_GC).and_then(size).filter(|_| self.has_collections) {
            recorder.amend_metaspace(used);
        }
        if let Some(open) = &mut self.open {
            if text.contains("->") {
                open.read_sizes();
            }
            // G1 states metaspace on the line after a full collection's own.
            let awaits_details = open.collection.kind == Kind::Full && open.collection.metaspace.is_none();
            if open.patience == 0 || open.has_sizes && !(awaits_details && open.patience == PATIENCE) {
                self.flush(recorder);
            }
        }
    }

    fn begin(&mut self, line: &Line<'_>, at: usize) {
        let (stamps, text) = line.body.split_at(at);
        if pattern!(r"^\[GC (?:\(CMS [^)]*\) +)?\d+K\(").is_match(text) {
            self.bare_pauses += 1;
            self.swept |= text.contains("Remark") || !text.contains("CMS") && self.bare_pauses.is_multiple_of(2);
        }
        if text.contains("CMS-initial-mark") || text.contains("[YG occupancy") && text.starts_with("[GC") {
            return;
        }
        let uptime = pattern!(r"(?:^|[ :])(\d+[.,]\d{3}): (?:#\d+: )?$").captures(stamps);
        let uptime = uptime.and_then(|found| decimal(found.get(1)?.as_str()));
        let time = Time { uptime, wall: epoch_seconds(stamps) };
        let stated = text.trim_start_matches(|c: char| c.is_ascii_alphabetic() || "[ -".contains(c)).strip_prefix('(');
        let cause = stated.and_then(|rest| rest.split(')').next()).map_or(Cause::Unstated, Cause::of);
        let collection = Collection { cause, time, quote: line.quote(), ..Collection::default() };
        self.open = Some(Open { collection, text: text.to_owned(), has_sizes: false, patience: PATIENCE });
    }

    pub fn flush(&mut self, recorder: &mut Recorder) {
        let Some(Open { mut collection, text, has_sizes: true, .. }) = self.open.take() else { return };
        if collection.kind != Kind::Marking && std::mem::take(&mut self.swept) && collection.kind == Kind::Young {
            collection.kind = Kind::Concurrent;
        }
        let pauses = pattern!(r", (\d+[.,]\d+) secs\]").captures_iter(&text);
        collection.pause_seconds = pauses.filter_map(|found| decimal(&found[1])).fold(0.0, f64::max);
        let is_early = collection.time.uptime.is_some_and(|uptime| uptime < 3.0);
        recorder.record(collection);
        let run = &mut recorder.run;
        run.has_start |= is_early && run.collections <= 1;
        run.stated_max_heap = self.max_heap.take().or(run.stated_max_heap);
        run.collector =
            run.collector.or(COLLECTORS.iter().find(|(words, _)| text.contains(words)).map(|(_, name)| *name));
    }
}

impl Open {
    fn read_sizes(&mut self) {
        let changes = pattern!(
            r"(Heap: |Metaspace: |Perm ?: |PermGen: |: |)",
            r"([\d.,]+[BKMG])(?:\([\d.,]+[BKMG]\))?->([\d.,]+[BKMG])\(([\d.,]+[BKMG])\)",
        );
        let collection = &mut self.collection;
        for (_, [label, before, after, capacity]) in changes.captures_iter(&self.text).map(|found| found.extract()) {
            let (Some(before), Some(after), Some(capacity)) = (size(before), size(after), size(capacity)) else {
                continue;
            };
            match label {
                // A generation, which is named before a colon.
                ": " => {}
                "" | "Heap: " => {
                    (collection.before, collection.after, collection.capacity) = (before, after, capacity);
                    self.has_sizes = true;
                }
                _ => collection.metaspace = Some(after),
            }
        }
        collection.kind = kind_of(&self.text);
    }
}

fn kind_of(text: &str) -> Kind {
    // Serial and CMS go on to collect the old generation in a pause that they announced as young.
    if text.starts_with("[Full GC") || pattern!(r"\[Tenured|\[CMS[:\d\[ ]|concurrent mode").is_match(text) {
        Kind::Full
    } else if text.contains("(mixed)") || text.contains("(partial)") {
        Kind::Mixed
    } else if text.starts_with("[GC cleanup") {
        Kind::Marking
    } else {
        Kind::Young
    }
}
