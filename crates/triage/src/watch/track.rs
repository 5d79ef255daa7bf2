//! The readings of one JVM, and the series that they give.

use std::fmt;

use finding::{Axis, Point, Series, Unit};
use live::{Limits, Sample};
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Subject {
    pub pid: u32,
    pub name: String,
    #[serde(default)]
    pub limits: Limits,
}

impl fmt::Display for Subject {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} (pid {})", self.name, self.pid)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Reading {
    /// Since watching began.
    pub ms: u64,
    pub sample: Sample,
}

impl Reading {
    pub(super) fn follows_old_collection(&self, earlier: &Self) -> bool {
        let (now, then) = (&self.sample, &earlier.sample);
        // G1 on Java 8 does not count its cycles, but nothing else shrinks the old generation.
        let has_cycled = now
            .concurrent_collections
            .map_or(now.old < then.old, |_| now.concurrent_collections > then.concurrent_collections);
        now.full_collections > then.full_collections || has_cycled
    }

    fn point(&self, y: u64) -> Point {
        Point { x: self.ms as f64 / 1000.0, y: y as f64 }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Measure {
    Heap,
    Floor,
    Metaspace,
    Classes,
    Threads,
    Resident,
}

impl Measure {
    pub const ALL: [Self; 6] = [Self::Heap, Self::Floor, Self::Metaspace, Self::Classes, Self::Threads, Self::Resident];
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Track {
    pub subject: Subject,
    pub readings: Vec<Reading>,
    pub has_ended: bool,
}

impl Track {
    pub fn new(subject: Subject) -> Self {
        Self { subject, readings: Vec::new(), has_ended: false }
    }

    pub(super) fn seconds(&self) -> f64 {
        self.readings.last().map_or(0.0, |last| last.point(0).x)
    }

    pub fn series(&self, measure: Measure) -> Series {
        let limits = self.subject.limits;
        let each = |value: fn(&Sample) -> Option<u64>| {
            self.readings.iter().filter_map(|reading| Some(reading.point(value(&reading.sample)?))).collect()
        };
        let (name, unit, points, limit) = match measure {
            Measure::Heap => ("heap", Unit::Bytes, each(|sample| Some(sample.heap)), limits.heap),
            Measure::Floor => ("heap after GC", Unit::Bytes, self.floor(|sample| Some(sample.old)), limits.old),
            Measure::Metaspace => ("metaspace", Unit::Bytes, each(|sample| sample.metaspace), limits.metaspace),
            Measure::Classes => ("loaded classes", Unit::Count, each(|sample| Some(sample.classes)), None),
            Measure::Threads => ("threads", Unit::Count, each(|sample| Some(sample.threads)), None),
            Measure::Resident => ("resident memory", Unit::Bytes, each(|sample| sample.resident), None),
        };
        let (name, source, limit) = (name.to_owned(), self.subject.to_string(), limit.map(|limit| limit as f64));
        Series { name, source, unit, axis: Axis::Seconds, points, limit, trend: None }
    }

    /// The readings before the first old collection, then those from each to the next.
    fn cycles(&self) -> impl DoubleEndedIterator<Item = &[Reading]> {
        self.readings.chunk_by(|earlier, later| !later.follows_old_collection(earlier))
    }

    pub(super) fn old_collections(&self) -> usize {
        self.cycles().count().saturating_sub(1)
    }

    /// What collections leave of a measure: its lowest value from each old collection to the next.
    /// Before the first there is only its value after young ones, which cannot be more than that first one leaves.
    pub(super) fn floor(&self, value: fn(&Sample) -> Option<u64>) -> Vec<Point> {
        let point = |reading: &Reading| Some(reading.point(value(&reading.sample)?));
        let lowest = |cycle: &[Reading]| cycle.iter().filter_map(point).min_by(|a, b| a.y.total_cmp(&b.y));
        let mut cycles = self.cycles();
        let opening = cycles.next().unwrap_or_default();
        let lows: Vec<Point> = cycles.filter_map(lowest).collect();
        let cap = lows.first().map_or(f64::MAX, |first| first.y);
        let young = opening.chunk_by(|a, b| a.sample.young_collections == b.sample.young_collections);
        let young = young.filter_map(<[Reading]>::first).filter(|reading| reading.sample.old > 0).filter_map(point);
        young.map(|point| Point { y: point.y.min(cap), ..point }).chain(lows).collect()
    }

    /// The larger of the shares of the old generation and of metaspace that collections do not free.
    pub(super) fn fullness(&self, newest: &Sample) -> f64 {
        let limits = self.subject.limits;
        let mut cycles = self.cycles();
        let last_cycle = cycles.next_back().filter(|_| cycles.next().is_some()).unwrap_or_default();
        let floor = last_cycle.iter().map(|reading| reading.sample.old).min();
        let old = if limits.old_is_kept_low { Some(newest.old) } else { floor };
        let share =
            |used: Option<u64>, limit: Option<u64>| Some(used? as f64 / limit.filter(|limit| *limit > 0)? as f64);
        [share(old, limits.old), share(newest.metaspace, limits.metaspace)].into_iter().flatten().fold(0.0, f64::max)
    }
}

#[cfg(test)]
pub(super) mod tests {
    use super::*;

    pub const MIB: u64 = 1 << 20;

    /// A reading each second, of a JVM with 100 MiB for old objects and 100 MiB of metaspace.
    pub fn track(seconds: u64, sample: impl Fn(u64) -> Sample) -> Track {
        let limit = Some(100 * MIB);
        let limits = Limits { heap: limit, old: limit, metaspace: limit, old_is_kept_low: false };
        let readings = (0..seconds).map(|second| Reading { ms: second * 1000, sample: sample(second) }).collect();
        Track { subject: Subject { pid: 7, name: "Shop".into(), limits }, readings, has_ended: false }
    }

    /// A young collection each second promotes 3 MiB of garbage, and a full one every tenth frees it.
    pub fn busy(second: u64, live: u64) -> Sample {
        let old = (live + second % 10 * 3 * MIB).min(100 * MIB);
        let (metaspace, full_collections) = (Some(20 * MIB), second / 10);
        Sample {
            heap: old,
            old,
            metaspace,
            classes: 5000,
            threads: 20,
            young_collections: second,
            full_collections,
            ..Sample::default()
        }
    }

    #[test]
    fn the_floor_ignores_promoted_garbage() {
        let floor = track(35, |second| busy(second, 8 * MIB)).series(Measure::Floor);
        assert!(floor.points.len() > 3 && floor.points.iter().all(|point| point.y == (8 * MIB) as f64), "{floor:?}");
    }

    #[test]
    fn an_old_generation_full_of_garbage_is_not_full() {
        let fullness = |seconds| track(seconds, |second| busy(second, 70 * MIB)).fullness(&busy(9, 70 * MIB));
        assert_eq!([fullness(10), fullness(20)], [0.2, 0.7]);
    }
}
