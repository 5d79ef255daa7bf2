//! What each area of a watched JVM does over time.

use finding::trend::{self, Shape};
use finding::{Area, Point, Series};

use super::{Measure, Track};

pub const FEWEST_POINTS: usize = 5;
const MIB: f64 = (1 << 20) as f64;
/// Growth that is seen for less time may be warm-up, unless it is large.
const LONG_ENOUGH_SECONDS: f64 = 60.0;
const LARGE_SHARE_OF_LIMIT: f64 = 0.1;
const MANY_THREADS: f64 = 200.0;
/// Growth below this share of the starting level is not worth a word.
const LEAST_SHARE_OF_LEVEL: f64 = 0.05;
/// Collectors give up before the last byte is used.
const FULL: f64 = 0.85;
/// What a JVM ordinarily needs beside its heap and metaspace.
const NATIVE_OVERHEAD: f64 = 512.0 * MIB;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Sign {
    Leaking,
    /// Rising, but briefly, by little or ever more slowly.
    PerhapsWarming,
    /// Rising, but no old collection has had the chance to take it back.
    Untested,
    /// Rising, until the JVM went quiet.
    Dormant,
    Spiked,
    FullThroughout,
    Filled,
}

pub struct Course {
    pub area: Area,
    /// It has a trend if it rises.
    pub series: Series,
    pub sign: Option<Sign>,
}

pub fn courses(track: &Track) -> Vec<Course> {
    let metaspace = Series { points: track.floor(|sample| sample.metaspace), ..track.series(Measure::Metaspace) };
    let resident = track.series(Measure::Resident);
    // Resident memory also rises as the heap's pages are first touched.
    let accounted = track.subject.limits.heap.map_or(f64::MAX, |heap| heap as f64 + last(&metaspace) + NATIVE_OVERHEAD);
    let least_native = if last(&resident) > accounted { 64.0 * MIB } else { f64::MAX };
    vec![
        Course::new(track, Area::Heap, track.series(Measure::Floor), 2.0 * MIB),
        Course::new(track, Area::Metaspace, metaspace, 2.0 * MIB),
        Course::new(track, Area::Threads, track.series(Measure::Threads), 20.0),
        Course::new(track, Area::Native, resident, least_native),
    ]
}

pub fn last(series: &Series) -> f64 {
    series.points.last().map_or(0.0, |point| point.y)
}

impl Course {
    fn new(track: &Track, area: Area, mut series: Series, least_growth: f64) -> Self {
        let least =
            series.points.first().map_or(least_growth, |first| least_growth.max(LEAST_SHARE_OF_LEVEL * first.y));
        let judged = until_full(&series);
        series.trend = rises(judged, least).then(|| trend::judge(judged, least)).flatten().map(|trend| trend.line);
        Self { area, sign: sign(track, area, &series), series }
    }
}

fn sign(track: &Track, area: Area, series: &Series) -> Option<Sign> {
    let (first, end) = (*series.points.first()?, *series.points.last()?);
    let is_tested = track.old_collections() > 0 || matches!(area, Area::Threads | Area::Native);
    let fills = |point: Point, share: f64| is_tested && series.limit.is_some_and(|limit| point.y >= share * limit);
    let large =
        if area == Area::Threads { Some(MANY_THREADS) } else { series.limit.map(|limit| LARGE_SHARE_OF_LIMIT * limit) };
    let is_telling = end.x - first.x >= LONG_ENOUGH_SECONDS || large.is_some_and(|large| end.y - first.y >= large);
    let was_full = series.points.len() >= FEWEST_POINTS && fills(first, FULL - LARGE_SHARE_OF_LIMIT);
    Some(match (series.trend.is_some(), fills(end, FULL)) {
        (_, true) if is_sudden(&series.points) => Sign::Spiked,
        (true, true) => Sign::Leaking,
        (true, false) if !is_tested => Sign::Untested,
        (true, false) if track.seconds() - end.x > end.x - first.x => Sign::Dormant,
        (true, false) if is_telling => Sign::Leaking,
        (true, false) => Sign::PerhapsWarming,
        (false, true) if was_full => Sign::FullThroughout,
        (false, true) => Sign::Filled,
        (false, false) if large.is_some_and(|large| climbs(&series.points, large)) => Sign::PerhapsWarming,
        (false, false) => return None,
    })
}

/// A JVM that struggles at its limit has not stopped leaking.
fn until_full(series: &Series) -> &[Point] {
    let is_full = |point: &Point| series.limit.is_some_and(|limit| point.y >= FULL * limit);
    let full_since = series.points.iter().rposition(|point| !is_full(point)).map_or(0, |at| at + 1);
    series.points.get(..=full_since).filter(|before| before.len() >= FEWEST_POINTS).unwrap_or(&series.points)
}

/// By the clock, or else by the count of points: a leak follows the work, and work comes in bursts.
fn rises(points: &[Point], least: f64) -> bool {
    let is_rising = |points: &[Point]| trend::judge(points, least).is_some_and(|trend| trend.shape == Shape::Rising);
    let by_count = || (0..).zip(points).map(|(at, point)| Point { x: f64::from(at), y: point.y }).collect::<Vec<_>>();
    points.len() >= FEWEST_POINTS && (is_rising(points) || is_rising(&by_count()))
}

/// Whether the last quarter stands well above the two before it, whatever the shape.
fn climbs(points: &[Point], large: f64) -> bool {
    matches!(trend::medians(points, 4)[..], [_, second, third, last] if last.y - second.y >= large && last.y - third.y >= large / 3.0)
}

/// Whether it lay flat and low until the last tenth of the time.
fn is_sudden(points: &[Point]) -> bool {
    let [first, .., end] = points else { return false };
    let calm: Vec<_> = points.iter().take_while(|point| point.x <= end.x - (end.x - first.x) / 10.0).collect();
    let is_low = |point: &&Point| point.y - first.y < (end.y - first.y) / 10.0;
    end.y > 1.5 * first.y && calm.len() >= FEWEST_POINTS && calm.iter().all(is_low)
}
