//! OpenJ9's verbose GC XML. It has an element per line and is rarely closed, so it is read by line.

use super::recorder::Recorder;
use super::{Cause, Collection, Kind, Time};
use crate::text::{Line, between, decimal, epoch_seconds, integer};

pub(super) const TRIGGERS: &[&str] =
    &["<initialized ", "\"maxHeapSize\"", "<gc-", "<mem-info ", "<sys-start", "<af-", "<concurrent-", "excessive gc"];

#[derive(Default)]
pub(super) struct OpenJ9 {
    started: Option<f64>,
    cause: Cause,
    is_concurrent: bool,
    /// Balanced: marking has ended, and the next partial collections free what it found.
    marked: bool,
    before: u64,
    /// A collection that has ended, whose `mem-info` comes next.
    ending: Option<Collection>,
}

impl OpenJ9 {
    pub fn read(&mut self, line: &Line<'_>, recorder: &mut Recorder) {
        let text = line.body.trim_start();
        let attribute = |name: &str| between(text, &format!(" {name}=\""), "\"");
        let wall = || attribute("timestamp").and_then(epoch_seconds);
        match text.split([' ', '>']).next().unwrap_or(text) {
            "<initialized" => {
                recorder.start_jvm();
                *self = Self { started: wall(), ..Self::default() };
            }
            "<attribute" if attribute("name") == Some("maxHeapSize") => {
                let hex = attribute("value").and_then(|value| value.strip_prefix("0x"));
                recorder.run.stated_max_heap =
                    hex.and_then(|hex| u64::from_str_radix(hex, 16).ok()).filter(|max| *max < 1 << 50);
            }
            "<sys-start" => (self.cause, self.is_concurrent) = (Cause::Requested, false),
            "<af-start" => (self.cause, self.is_concurrent) = (Cause::Allocation, false),
            "<concurrent-collection-start" | "<concurrent-global-final" => self.is_concurrent = true,
            "<af-end" if attribute("success") == Some("false") => recorder.heap_failed(line.quote()),
            "<warning" if text.contains("excessive gc") => recorder.heap_failed(line.quote()),
            "<gc-end" => {
                let time = Time { wall: wall(), uptime: wall().zip(self.started).map(|(now, start)| now - start) };
                let pause_seconds = attribute("durationms").and_then(decimal).unwrap_or(0.0) / 1000.0;
                let (kind, cause) = (self.kind_of(attribute("type").unwrap_or_default()), self.cause);
                self.ending = Some(Collection { kind, cause, time, pause_seconds, ..Collection::default() });
            }
            "<mem-info" => {
                let sizes = attribute("total").and_then(integer).zip(attribute("free").and_then(integer));
                let Some((capacity, free)) = sizes else { return };
                let used = capacity.saturating_sub(free);
                match self.ending.take() {
                    Some(ended) => {
                        recorder.record(Collection {
                            before: self.before,
                            after: used,
                            capacity,
                            quote: line.quote(),
                            ..ended
                        });
                        recorder.run.collector = Some("OpenJ9");
                    }
                    None => self.before = used,
                }
            }
            _ => {}
        }
    }

    fn kind_of(&mut self, name: &str) -> Kind {
        match name {
            "global" | "global garbage collect" if self.is_concurrent => Kind::Concurrent,
            "global" | "global garbage collect" => Kind::Full,
            "partial gc" if std::mem::take(&mut self.marked) => Kind::Mixed,
            _ => {
                self.marked |= name == "global mark phase";
                Kind::Young
            }
        }
    }
}
