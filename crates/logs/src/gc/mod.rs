//! GC logs. Each dialect turns its lines into collections; `recorder` reduces those to one series per process run.

mod legacy;
mod openj9;
mod recorder;
mod run;
mod unified;

pub use run::{Clock, Pause, Run, Sample, chain};

use crate::Log;
use crate::scan::Reader;
use crate::text::Line;
use recorder::Recorder;

/// One collection, as a dialect read it. Sizes are of the whole heap, in bytes.
#[derive(Clone, Debug, Default)]
struct Collection {
    kind: Kind,
    cause: Cause,
    time: Time,
    before: u64,
    after: u64,
    capacity: u64,
    metaspace: Option<u64>,
    pause_seconds: f64,
    quote: crate::Quote,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
enum Kind {
    #[default]
    Young,
    /// The end of G1's marking. What it found is freed by the mixed collections that follow.
    Marking,
    Mixed,
    /// A whole concurrent cycle.
    Concurrent,
    Full,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
enum Cause {
    #[default]
    Allocation,
    /// Before JDK 8, causes are mostly left out.
    Unstated,
    /// Anything but a lack of heap: `System.gc()`, a heap dump, a timer, growing metaspace.
    Requested,
    /// The last attempt before `OutOfMemoryError: Metaspace`.
    MetaspaceFull,
}

impl Cause {
    fn of(text: &str) -> Self {
        const REQUESTS: [&str; 10] = [
            "System",
            "Heap Dump",
            "Heap Insp",
            "Diagnostic",
            "Jvmti",
            "Metadata",
            "CodeCache",
            "Periodic",
            "WhiteBox",
            "explicit",
        ];
        if text.contains("Metadata GC Clear Soft") || text.contains("Last ditch") {
            Self::MetaspaceFull
        } else if REQUESTS.iter().any(|words| text.contains(words)) {
            Self::Requested
        } else {
            Self::Allocation
        }
    }
}

/// In seconds: since the JVM started, and since 1970.
#[derive(Clone, Copy, Debug, Default)]
struct Time {
    uptime: Option<f64>,
    wall: Option<f64>,
}

#[derive(Default)]
pub(crate) struct GcReader {
    unified: unified::Unified,
    legacy: legacy::Legacy,
    openj9: openj9::OpenJ9,
    recorder: Recorder,
}

impl Reader for GcReader {
    fn triggers(&self) -> Vec<&'static str> {
        [unified::TRIGGERS, legacy::TRIGGERS, openj9::TRIGGERS].concat()
    }

    fn is_following(&self) -> bool {
        self.legacy.is_following()
    }

    fn read(&mut self, line: &Line<'_>) {
        if line.body.trim_start().starts_with('<') {
            self.openj9.read(line, &mut self.recorder);
        } else if !self.unified.read(line, &mut self.recorder) {
            self.legacy.read(line, &mut self.recorder);
        }
    }

    fn finish(mut self: Box<Self>, log: &mut Log) {
        self.unified.flush(&mut self.recorder);
        self.legacy.flush(&mut self.recorder);
        self.recorder.finish(log);
    }
}
