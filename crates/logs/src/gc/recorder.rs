//! Splits collections into process runs, and finds the floor that each old collection leaves.

use super::{Cause, Clock, Collection, Kind, Pause, Run, Sample, Time};
use crate::scan::push_latest;
use crate::{Log, Quote};

const MAX_RUNS: usize = 64;
const MAX_PAUSES: usize = 20_000;
/// Of a file with many runs, the earlier ones are thinned to this many stretches.
const EARLIER_RUN_STRETCHES: usize = 512;

#[derive(Default)]
pub(super) struct Recorder {
    pub run: Run,
    finished: Vec<Run>,
    dropped_runs: u64,
    cycle: Option<Cycle>,
    last_used: u64,
    last_was_forced: bool,
    allocated: f64,
    allocated_when_forced: Option<f64>,
}

/// A G1 cycle from the end of marking to its last mixed collection. Only its lowest point is a floor.
struct Cycle {
    lowest: Sample,
    /// Whether the one young collection that comes before the mixed ones has been seen.
    is_mixing: bool,
}

impl Recorder {
    /// A JVM announced itself. Its header takes several lines, so a run without collections stays open.
    pub fn start_jvm(&mut self) {
        if self.run.collections > 0 {
            self.end_run();
        }
        self.run.has_start = true;
    }

    pub fn heap_failed(&mut self, quote: Quote) {
        self.run.heap_failure.get_or_insert((0, quote));
    }

    pub fn metaspace_failed(&mut self, quote: Quote) {
        self.run.metaspace_failure.get_or_insert((0, quote));
    }

    /// For logs that state metaspace on a line after the collection's own.
    pub fn amend_metaspace(&mut self, bytes: u64) {
        if let Some(sample) = self.run.samples.last_mut() {
            sample.metaspace.get_or_insert(bytes);
        }
    }

    pub fn record(&mut self, collection: Collection) {
        let time = self.place(collection.time);
        let Collection { kind, cause, before, after, .. } = collection;
        let is_forced = kind == Kind::Full && matches!(cause, Cause::Allocation | Cause::Unstated);
        let is_back_to_back = is_forced && self.last_was_forced;
        self.allocated += before.saturating_sub(self.last_used) as f64;
        let is_repeat =
            self.allocated_when_forced.is_some_and(|then| self.allocated - then <= collection.capacity as f64 / 20.0);
        self.allocated_when_forced = if is_forced { Some(self.allocated) } else { self.allocated_when_forced };
        (self.last_used, self.last_was_forced) = (after, is_forced);
        self.run.collections += u64::from(kind != Kind::Marking);
        self.run.full_collections += u64::from(kind == Kind::Full);
        self.run.pause_seconds += collection.pause_seconds;
        self.run.largest_capacity = self.run.largest_capacity.max(collection.capacity);
        if !matches!(kind, Kind::Marking | Kind::Concurrent) && self.run.pauses.len() < MAX_PAUSES {
            self.run.pauses.push(Pause { time, seconds: collection.pause_seconds, used_after: after });
        }
        if cause == Cause::MetaspaceFull {
            self.metaspace_failed(collection.quote.clone());
        }
        let sample = Sample {
            time,
            used: after,
            metaspace: collection.metaspace,
            allocated: self.allocated,
            is_floor: matches!(kind, Kind::Full | Kind::Concurrent),
            is_forced,
            is_back_to_back,
            is_last_resort: is_forced
                && is_repeat
                && cause == Cause::Allocation
                && (after..collection.capacity / 5 * 3).contains(&before),
            source: 0,
            quote: collection.quote,
        };
        self.file(kind, sample);
    }

    fn file(&mut self, kind: Kind, sample: Sample) {
        match (kind, &mut self.cycle) {
            (Kind::Full | Kind::Concurrent, _) => {
                // It does the work of an open cycle, and does it better.
                self.cycle = None;
                self.run.push(sample);
            }
            (Kind::Young, None) => self.run.push(sample),
            (Kind::Young | Kind::Marking, Some(Cycle { is_mixing: true, .. })) => {
                self.close_cycle();
                self.file(kind, sample);
            }
            (_, Some(cycle)) => {
                cycle.is_mixing |= kind != Kind::Marking;
                let metaspace = sample.metaspace.or(cycle.lowest.metaspace);
                if sample.used <= cycle.lowest.used {
                    cycle.lowest = sample;
                }
                cycle.lowest.metaspace = metaspace;
            }
            (_, None) => self.cycle = Some(Cycle { lowest: sample, is_mixing: kind == Kind::Mixed }),
        }
    }

    fn close_cycle(&mut self) {
        if let Some(cycle) = self.cycle.take() {
            self.run.push(Sample { is_floor: true, ..cycle.lowest });
        }
    }

    /// The time of a collection on its run's clock. A clock that jumps back starts another run.
    fn place(&mut self, time: Time) -> f64 {
        let on = |clock| match clock {
            Clock::Uptime => time.uptime,
            Clock::Wall => time.wall,
            Clock::Ordinal => None,
        };
        let last = self.cycle.as_ref().map_or(self.run.last_time(), |cycle| cycle.lowest.time);
        // Concurrent phases are logged a little out of order.
        if on(self.run.clock).is_some_and(|now| now < last - (last / 2.0).min(30.0)) {
            self.end_run();
        }
        if self.run.samples.is_empty() && self.cycle.is_none() {
            self.run.clock =
                [Clock::Uptime, Clock::Wall].into_iter().find(|clock| on(*clock).is_some()).unwrap_or_default();
            self.run.started = time.wall.zip(time.uptime).map(|(wall, uptime)| wall - uptime);
            return on(self.run.clock).unwrap_or(1.0);
        }
        if self.run.clock == Clock::Ordinal { last + 1.0 } else { on(self.run.clock).map_or(last, |now| now.max(last)) }
    }

    fn end_run(&mut self) {
        // A cycle that the log ends in has not freed what it found, so it is no floor.
        if let Some(cycle) = self.cycle.take() {
            self.run.push(cycle.lowest);
        }
        let run = std::mem::take(&mut self.run);
        (self.last_used, self.last_was_forced, self.allocated, self.allocated_when_forced) = Default::default();
        if run.samples.is_empty() && run.heap_failure.is_none() && run.metaspace_failure.is_none() {
            return;
        }
        if let Some(earlier) = self.finished.last_mut().filter(|run| run.samples.len() > 4 * EARLIER_RUN_STRETCHES) {
            earlier.thin(EARLIER_RUN_STRETCHES);
        }
        self.dropped_runs += u64::from(push_latest(&mut self.finished, run, MAX_RUNS));
    }

    pub fn finish(mut self, log: &mut Log) {
        self.end_run();
        if self.dropped_runs > 0 {
            log.warnings
                .push(format!("only the latest {MAX_RUNS} JVM runs were judged; {} came before", self.dropped_runs));
        }
        log.gc_runs = self.finished;
    }
}
