//! The readings of one JVM, and the series that they give.

use std::fmt;

use finding::{Axis, Point, Series, Unit};
use live::{Limits, Sample};
use serde::{Deserialize, Serialize};

const COUNTS_PER_CYCLE: usize = 3;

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
            .map_or(now.old < then.old - then.old / 100, |_| now.concurrent_collections > then.concurrent_collections);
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
    pub(super) fn floor(&self, value: fn(&Sample) -> Option<u64>) -> Vec<Point> {
        let point = |reading: &Reading| Some(reading.point(value(&reading.sample)?));
        let by_height = |a: &Point, b: &Point| a.y.total_cmp(&b.y);
        let mut cycles = self.cycles();
        let opening = cycles.next().unwrap_or_default();
        let lows: Vec<Point> = cycles.filter_map(|cycle| cycle.iter().filter_map(point).min_by(by_height)).collect();
        // A concurrent cycle counts several times before it frees anything, so a low that is soon undercut was none.
        let holds = |at: usize| lows[at..].iter().take(COUNTS_PER_CYCLE).all(|later| later.y >= 0.9 * lows[at].y);
        let lows: Vec<Point> = (0..lows.len()).filter(|at| holds(*at)).map(|at| lows[at]).collect();

        // Before that there are only young collections. What they left counts if the first old one found it live.
        let young = opening.chunk_by(|a, b| a.sample.young_collections == b.sample.young_collections);
        let young = young.filter_map(<[Reading]>::first).filter(|reading| reading.sample.old > 0).filter_map(point);
        let cap = lows.first().map_or(f64::MAX, |first| first.y);
        let was_live = young.clone().all(|point| 0.75 * point.y <= cap);
        young.filter(|_| was_live).map(|point| Point { y: point.y.min(cap), ..point }).chain(lows).collect()
    }

    /// The larger of the shares of the old generation and of metaspace that collections do not free.
    /// `spare` is a reading that is newer than the track's.
    pub(super) fn fullness(&self, spare: Option<&Reading>) -> f64 {
        let Some(newest) = spare.or(self.readings.last()) else { return 0.0 };
        let limits = self.subject.limits;
        let old = if limits.old_is_kept_low { Some(newest.sample.old) } else { self.old_after_collection(spare) };
        let share =
            |used: Option<u64>, limit: Option<u64>| Some(used? as f64 / limit.filter(|limit| *limit > 0)? as f64);
        let shares = [share(old, limits.old), share(newest.sample.metaspace, limits.metaspace)];
        shares.into_iter().flatten().fold(0.0, f64::max)
    }

    /// It takes two readings, because a JVM counts a collection a moment before it shows the result.
    fn old_after_collection(&self, spare: Option<&Reading>) -> Option<u64> {
        let mut cycles = self.cycles();
        let (last, earlier) = (cycles.next_back()?, cycles.next_back()?);
        let second_opinion = if last.len() > 1 || spare.is_some() { &[] } else { earlier };
        last.iter().chain(spare).chain(second_opinion).map(|reading| reading.sample.old).min()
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
        let floor = track(45, |second| busy(second, 8 * MIB)).series(Measure::Floor);
        assert!(floor.points.len() > 3 && floor.points.iter().all(|point| point.y == (8 * MIB) as f64), "{floor:?}");
    }

    #[test]
    fn a_collection_that_is_counted_before_it_frees_misleads_neither_floor_nor_fullness() {
        let early =
            |second: u64| Sample { full_collections: (second + 1) / 10 + second / 10, ..busy(second, 70 * MIB) };
        assert!(track(45, early).series(Measure::Floor).points.iter().all(|point| point.y == (70 * MIB) as f64));
        assert_eq!(track(20, early).fullness(None), 0.7);
    }

    #[test]
    fn an_old_generation_full_of_garbage_is_not_full() {
        let fullness = |seconds| track(seconds, |second| busy(second, 70 * MIB)).fullness(None);
        assert_eq!([fullness(10), fullness(20)], [0.2, 0.7]);
    }
}
