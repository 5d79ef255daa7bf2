//! The course that the floor took: what was left after each collection of the old generation.

use finding::trend::{self, Shape, Trend};
use finding::{Line, Point};
use logs::gc::{Clock, Run, Sample};

const HOUR: f64 = 3600.0;
pub(super) const DAY: f64 = 24.0 * HOUR;
/// Fewer floors than this make no trend.
const MIN_FLOORS: usize = 4;
/// Without a trend of floors, it takes this many collections of any kind to call a heap steady.
const MIN_SAMPLES: usize = 8;
/// Growth counts from these shares of the heap limit and of the floor itself.
const MIN_GROWTH_OF_LIMIT: f64 = 0.03;
const MIN_GROWTH_OF_FLOOR: f64 = 0.10;
/// The heap is full at this share of its limit; at the lower share if it collects in full again and again.
/// Serial and Parallel give the old generation only two thirds.
const FULL: f64 = 0.80;
const FULL_WHEN_THRASHING: f64 = 0.62;
/// A floor below this share of the limit leaves ample room.
const ROOMY: f64 = 0.5;

pub(super) enum Course<'a> {
    /// The floor was still rising at the end, or rose until the heap was full.
    Rising {
        from: f64,
        to: f64,
        line: Line,
        over: f64,
        full_at: Option<&'a Sample>,
    },
    /// The floor is steady and too close to the limit.
    Crowded {
        level: f64,
    },
    /// The floor leapt from its usual level to the limit.
    Burst {
        usual: f64,
        peak: &'a Sample,
        recovered: bool,
    },
    /// The JVM made its last try with plenty of room left: one object was too large.
    Oversized {
        at: &'a Sample,
    },
    Steady {
        level: f64,
    },
    /// The heap is full, and the log does not show how it got there.
    AlreadyFull {
        at: &'a Sample,
    },
    /// The floor fell and rose again, in a log too short to cancel a daily cycle.
    Swinging,
    /// Too few old collections to tell.
    Unknown,
}

pub(super) fn point(sample: &Sample) -> Point {
    Point { x: sample.time, y: sample.used as f64 }
}

/// A trend from which the daily or weekly cycle of a long log has been taken out.
pub(super) fn trend_of(points: &[Point], clock: Clock, min_growth: f64) -> Option<Trend> {
    let span = points.last()?.x - points.first()?.x;
    let period = if span > 21.0 * DAY { 7.0 * DAY } else { DAY };
    let is_dense = clock != Clock::Ordinal && points.len() as f64 >= 4.0 * span / period;
    let cyclic = is_dense.then(|| trend::judge_cyclic(points, period, min_growth)).flatten();
    cyclic.or_else(|| trend::judge(points, min_growth))
}

pub(super) fn of(run: &Run) -> Course<'_> {
    let floors: Vec<&Sample> = run.samples.iter().filter(|sample| sample.is_floor).collect();
    let heap = Heap { run, floors, limit: run.max_heap() as f64 };
    match heap.floors.iter().rposition(|floor| heap.is_full(floor)).filter(|_| heap.is_distressed()) {
        Some(last_full) => heap.under_pressure(last_full),
        None => heap.at_ease(),
    }
}

struct Heap<'a> {
    run: &'a Run,
    floors: Vec<&'a Sample>,
    limit: f64,
}

impl<'a> Heap<'a> {
    fn is_full(&self, floor: &Sample) -> bool {
        // Shenandoah keeps a twentieth of the heap in reserve.
        let usable = if self.run.collector == Some("Shenandoah") { 0.95 * self.limit } else { self.limit };
        floor.used as f64 >= usable * if floor.is_back_to_back { FULL_WHEN_THRASHING } else { FULL }
    }

    /// Concurrent collectors leave garbage in a floor, so a high one means little unless the program had to wait.
    fn is_distressed(&self) -> bool {
        let forced = self.floors.iter().any(|floor| floor.is_forced && self.is_full(floor));
        let mostly_full = 2 * self.floors.iter().filter(|floor| self.is_full(floor)).count() > self.floors.len();
        // An unstated limit is the largest size so far, which a young heap has yet to outgrow.
        let is_limit_known = self.run.stated_max_heap.is_some() || self.floors.len() >= MIN_SAMPLES;
        self.run.heap_failure.is_some() || forced || self.run.stalls > 0 || mostly_full && is_limit_known
    }

    fn trend(&self, samples: &[&Sample]) -> Option<Trend> {
        let points: Vec<Point> = samples.iter().map(|sample| point(sample)).collect();
        let level = trend::median(points.iter().map(|point| point.y))?;
        let min_growth = (MIN_GROWTH_OF_LIMIT * self.limit).max(MIN_GROWTH_OF_FLOOR * level);
        trend_of(&points, self.run.clock, min_growth).filter(|_| points.len() >= MIN_FLOORS)
    }

    fn rising(&self, trend: Trend, full_at: Option<&'a Sample>) -> Course<'a> {
        let over = full_at.or(self.floors.last().copied()).map_or(0.0, |last| last.time - self.run.first_time());
        Course::Rising { from: trend.start, to: trend.end, line: trend.line, over, full_at }
    }

    fn at_ease(&self) -> Course<'a> {
        let trend = self.trend(&self.floors);
        let Some(last) = self.floors.last() else { return self.by_young_collections() };
        // The collections of start-up say nothing about the hours after it.
        let (first_time, last_time) = (self.run.first_time(), self.run.last_time());
        let reach_the_end = last.time >= first_time + 0.5 * (last_time - first_time);
        let failed_with_room =
            self.run.heap_failure.is_some() && self.floors.len() >= 3 && last.used as f64 <= ROOMY * self.limit;
        let last_resort =
            self.floors.iter().rev().find(|floor| floor.is_last_resort).or(failed_with_room.then_some(last));
        match (trend, last_resort) {
            (Some(trend), _) if trend.shape == Shape::Rising && reach_the_end && self.is_growing_live_data(trend) => {
                if self.may_be_a_cycle(trend) {
                    Course::Swinging
                } else {
                    self.rising(trend, None)
                }
            }
            (_, Some(at)) if self.run.metaspace_failure.is_none() => Course::Oversized { at },
            _ if !reach_the_end => self.by_young_collections(),
            (Some(trend), _) => Course::Steady { level: trend.end.max(0.0) },
            _ => {
                let growth = last.used.saturating_sub(self.floors.first().map_or(0, |first| first.used)) as f64;
                let is_calm = self.run.samples.len() >= MIN_SAMPLES
                    && last.used as f64 <= ROOMY * self.limit
                    && growth <= 0.1 * self.limit;
                if is_calm { Course::Steady { level: last.used as f64 } } else { Course::Unknown }
            }
        }
    }

    /// Floors also swell with garbage as a collector relaxes. Live data that grows lifts even the lowest of them.
    fn is_growing_live_data(&self, trend: Trend) -> bool {
        let latest = self.floors.iter().rev().take((self.floors.len() / 8).max(1)).map(|floor| floor.used).min();
        let is_long = self.run.last_time() - self.run.first_time() > HOUR;
        is_long || latest.is_some_and(|lowest| lowest as f64 - trend.start >= 0.1 * self.limit)
    }

    fn may_be_a_cycle(&self, trend: Trend) -> bool {
        let points: Vec<Point> = self.floors.iter().map(|floor| point(floor)).collect();
        let (mut high, mut fall) = (0.0, 0.0);
        for level in trend::medians(&points, 12) {
            high = level.y.max(high);
            fall = (high - level.y).max(fall);
        }
        let span = self.run.last_time() - self.run.first_time();
        (8.0 * HOUR..1.5 * DAY).contains(&span) && fall > 0.1 * trend.line.slope * span
    }

    /// Garbage piles up between old collections, so a rise proves nothing. A level heap does.
    fn by_young_collections(&self) -> Course<'a> {
        let samples: Vec<&Sample> = self.run.samples.iter().collect();
        let is_level = |trend: &Trend| {
            trend.shape != Shape::Rising && samples.len() >= MIN_SAMPLES && trend.end < FULL * self.limit
        };
        self.trend(&samples)
            .filter(is_level)
            .map_or(Course::Unknown, |trend| Course::Steady { level: trend.end.max(0.0) })
    }

    fn under_pressure(&self, last_full: usize) -> Course<'a> {
        let (until_full, afterwards) = self.floors.split_at(last_full + 1);
        let tops = until_full.iter().rev().filter(|floor| self.is_full(floor)).take(5);
        let top = trend::median(tops.map(|floor| floor.used as f64)).unwrap_or(self.limit);
        let episode = &until_full
            [until_full.iter().rposition(|floor| (floor.used as f64) < 0.6 * top).map_or(0, |low| low + 1)..];
        let is_high = |floor: &Sample| floor.used as f64 >= 0.9 * top;
        let stays_high = episode.windows(2).find(|pair| is_high(pair[0]) && is_high(pair[1])).map(|pair| pair[0]);
        let Some(peak) = stays_high.or(episode.last().copied()) else { return Course::Unknown };
        let (early, late) = (self.lowest_since(0.15, peak), self.lowest_since(0.7, peak));

        let began_full =
            early >= 0.75 * top && self.run.samples.first().is_some_and(|first| first.used as f64 >= 0.6 * top);
        // A heap that is too small for the busy hours empties a little each night.
        let recurs = episode.iter().any(|floor| floor.time > peak.time && (floor.used as f64) < 0.85 * top);
        // Shenandoah reuses regions without logging them as freed, so its allocation is undercounted.
        let works_there = self.work_at(top) >= if recurs { 0.25 } else { 0.5 }
            || self.run.collector == Some("Shenandoah") && recurs && self.share_before(peak) < 0.1;
        if began_full || works_there && !self.was_stopped_by_the_limit(top, peak) {
            return self.long_full(top, peak);
        }

        let recovered = afterwards.iter().any(|floor| floor.used as f64 <= early + 0.4 * (top - early));
        let suddenness = (top - late) / (top - early).max(1.0);
        let climb = self.climb(late + 0.1 * (top - late), peak);
        let is_gradual = self.run.clock != Clock::Ordinal && climb.len() >= 8 && peak.time - climb[0].x > HOUR;
        let went_on = self.run.last_time() - until_full[last_full].time > 0.1 * (peak.time - self.run.first_time());
        let is_burst = if recovered { suddenness >= 0.45 || went_on } else { suddenness >= 0.7 && !is_gradual };
        match self.growth_between_bursts(top) {
            Some(trend) if is_burst => self.rising(trend, None),
            _ if is_burst => Course::Burst { usual: self.usual(peak).unwrap_or(early), peak, recovered },
            _ if early >= 0.85 * top => self.long_full(top, peak),
            _ => self.climbed(
                &self.climb(if is_gradual && suddenness >= 0.7 { late + 0.1 * (top - late) } else { 0.0 }, peak),
                top,
                peak,
            ),
        }
    }

    /// A long climb that ends at the very limit and stays there did not level off by itself.
    fn was_stopped_by_the_limit(&self, top: f64, peak: &Sample) -> bool {
        let later = || self.floors.iter().filter(|floor| floor.time > peak.time);
        let stays = 5 * later().filter(|floor| (floor.used as f64) < 0.85 * top).count() <= later().count();
        top >= 0.93 * self.limit && stays && self.share_before(peak) >= 0.35
    }

    /// A burst may be only the last straw on a floor that has long been rising.
    fn growth_between_bursts(&self, top: f64) -> Option<Trend> {
        let calm: Vec<&Sample> = self.floors.iter().copied().filter(|floor| (floor.used as f64) < 0.85 * top).collect();
        let is_long = calm.last()?.time - calm.first()?.time > HOUR && calm.len() >= 3 * MIN_SAMPLES;
        self.trend(&calm).filter(|trend| is_long && trend.shape == Shape::Rising && !self.may_be_a_cycle(*trend))
    }

    /// The heap was full for most of the log.
    fn long_full(&self, level: f64, peak: &'a Sample) -> Course<'a> {
        let Some(trend) = self.trend(&self.floors) else { return Course::AlreadyFull { at: peak } };
        let span = self.run.last_time() - self.run.first_time();
        // The last minutes of a leak look just like a heap that was always too small.
        let is_only_the_end =
            !self.run.has_start && self.run.clock == Clock::Uptime && span < 0.2 * self.run.last_time() && span < HOUR;
        match trend.shape {
            Shape::Rising if !self.may_be_a_cycle(trend) => self.rising(trend, None),
            _ if is_only_the_end => Course::AlreadyFull { at: peak },
            _ => Course::Crowded { level: level.min(trend.end).max(0.0) },
        }
    }

    fn climbed(&self, climb: &[Point], top: f64, peak: &'a Sample) -> Course<'a> {
        // Where old collections began only when the heap was full, they showed that what young ones kept was live.
        let young: Vec<Point> =
            self.run.samples.iter().take_while(|sample| sample.time <= peak.time).map(point).collect();
        let points = if climb.len() >= MIN_FLOORS { climb } else { &young };
        match trend::fit(points).zip(points.first()).filter(|(line, _)| line.slope > 0.0 && points.len() >= MIN_FLOORS)
        {
            Some((line, first)) => {
                Course::Rising { from: first.y, to: top, line, over: peak.time - first.x, full_at: Some(peak) }
            }
            None => Course::AlreadyFull { at: peak },
        }
    }

    /// The floors up to the peak, since the last one at or below `level`.
    fn climb(&self, level: f64, peak: &Sample) -> Vec<Point> {
        let floors: Vec<Point> =
            self.floors.iter().take_while(|floor| floor.time <= peak.time).map(|floor| point(floor)).collect();
        floors[floors.iter().rposition(|floor| floor.y <= level).unwrap_or(0)..].to_vec()
    }

    /// The least in use after this share of the way to the peak. No collection leaves less than is live.
    fn lowest_since(&self, share: f64, peak: &Sample) -> f64 {
        let since = self.run.first_time() + share * (peak.time - self.run.first_time());
        let samples = self.run.samples.iter().filter(|sample| (since..=peak.time).contains(&sample.time));
        samples.map(|sample| sample.used).min().unwrap_or(peak.used) as f64
    }

    fn usual(&self, peak: &Sample) -> Option<f64> {
        let low = self.floors.iter().filter(|floor| floor.used < peak.used / 5 * 3);
        trend::median(low.map(|floor| floor.used as f64))
    }

    /// The share of the program's work that it did with the floor near `top`. Work is the lesser of time and
    /// allocation, because a leak spends its last hours collecting and allocates next to nothing.
    fn work_at(&self, top: f64) -> f64 {
        let (mut time, mut allocated) = (0.0, 0.0);
        for pair in self.floors.windows(2).filter(|pair| pair.iter().all(|floor| floor.used as f64 >= 0.85 * top)) {
            time += pair[1].time - pair[0].time;
            allocated += pair[1].allocated - pair[0].allocated;
        }
        let all_allocated = self.run.samples.last().map_or(0.0, |sample| sample.allocated);
        (time / (self.run.last_time() - self.run.first_time())).min(allocated / all_allocated)
    }

    /// The share of the log's time that lies before `sample`.
    fn share_before(&self, sample: &Sample) -> f64 {
        (sample.time - self.run.first_time()) / (self.run.last_time() - self.run.first_time())
    }
}
