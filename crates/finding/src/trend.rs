//! Robust tests of whether a measure keeps growing. Points must be in order of `x`.

use crate::{Line, Point};

/// A series is judged by this many medians, so that a dense stretch weighs no more than a sparse one.
const LEVELS: usize = 24;
/// Fitting is quadratic, so longer series are reduced to this many medians first.
const FITTED: usize = 200;
/// A cycle is sampled this many times: a day by the hour.
const STEPS: usize = 24;
/// The share of a series that may be warm-up.
const WARM_UP: f64 = 0.4;
/// Growth that slows to less than this share of its earlier rate is levelling off.
const STILL_GROWING: f64 = 0.45;
/// A rise that comes mostly from one jump is a step to a new level.
const ONE_STEP: f64 = 0.7;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Shape {
    /// It ends about where it began, or lower.
    Steady,
    /// It grew, by warming up or in one step, and then levelled off.
    Plateau,
    /// It was still growing at the end.
    Rising,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Trend {
    pub shape: Shape,
    /// The fit after the warm-up.
    pub line: Line,
    /// Where the series begins and ends, without noise.
    pub start: f64,
    pub end: f64,
}

impl Trend {
    /// How much further along `x` a rising series reaches `limit`.
    pub fn until(&self, limit: f64) -> Option<f64> {
        (self.shape == Shape::Rising).then(|| ((limit - self.end) / self.line.slope).max(0.0))
    }
}

impl Line {
    pub fn at(self, x: f64) -> f64 {
        self.intercept + self.slope * x
    }
}

/// Judges three points or more. Growth below `min_growth`, in the unit of `y`, does not count.
pub fn judge(points: &[Point], min_growth: f64) -> Option<Trend> {
    let levels = medians(points, LEVELS);
    let warm_up = ((levels.len() as f64 * WARM_UP) as usize).min(levels.len().checked_sub(3)?);
    let (opening, body) = (&levels[..warm_up.max(1)], &levels[warm_up..]);
    let (earlier, later) = (&body[..=body.len() / 2], &body[body.len() / 2..]);
    let (line, tail) = (fit(body)?, fit(later)?);
    let (start, end) = (quantile(heights(opening), 0.0)?, tail.at(later.last()?.x));
    let noise = noise(&levels)?;

    let rise = line.slope * span(body);
    let lasting = rise >= (min_growth / 2.0).max(4.0 * noise) && rise > 0.0;
    let unabated = tail.slope > 0.0 && tail.slope + 1.5 * noise / span(later) >= STILL_GROWING * fit(earlier)?.slope;
    // The upswing of a cycle only returns to where the series has been.
    let new_high = end - quantile(heights(opening), 0.75)? >= min_growth / 2.0;
    let shape = if end - start < min_growth.max(4.0 * noise) {
        Shape::Steady
    } else if lasting && unabated && new_high && !is_one_step(body) {
        Shape::Rising
    } else {
        Shape::Plateau
    };
    Some(Trend { shape, line, start, end })
}

/// The Theil-Sen line: the median slope of all pairs. Outliers do not move it.
pub fn fit(points: &[Point]) -> Option<Line> {
    let points = medians(points, FITTED);
    let pairs = points.iter().enumerate().flat_map(|(at, a)| points[at..].iter().map(move |b| (a, b)));
    let slope = median(pairs.filter(|(a, b)| b.x > a.x).map(|(a, b)| (b.y - a.y) / (b.x - a.x)))?;
    Some(Line { slope, intercept: median(points.iter().map(|point| point.y - slope * point.x))? })
}

/// Judges a series that swings with this `period`, such as a day. `None` unless it covers one and a half periods.
pub fn judge_cyclic(points: &[Point], period: f64, min_growth: f64) -> Option<Trend> {
    let periods = Some(span(points) / period).filter(|periods| (1.5..10_000.0).contains(periods))?;
    let (first, steps) = (points.first()?.x, (periods * STEPS as f64) as usize);
    let levels = medians(points, steps);
    let x_of = |step: usize| first + (step as f64 + 0.5) * period / STEPS as f64;
    let even: Vec<f64> = (0..steps).map(|step| interpolate(&levels, x_of(step))).collect::<Option<_>>()?;

    // The mean over a period cancels the cycle and keeps a trend, but it covers a period less than the series.
    let mean = |(step, window): (usize, &[f64])| Point {
        x: x_of(step).midpoint(x_of(step + STEPS - 1)),
        y: window.iter().sum::<f64>() / STEPS as f64,
    };
    let means: Vec<Point> = even.windows(STEPS).enumerate().map(mean).collect();
    let mut trend = judge(&means, min_growth * (1.0 - 1.0 / periods).max(0.6))?;
    if trend.shape != Shape::Rising {
        return Some(trend);
    }
    // It also smears a step into a ramp. The change since the same time in the last period tells them apart.
    let changes: Vec<f64> = even.iter().zip(&even[STEPS..]).map(|(then, now)| now - then).collect();
    let middle = |changes: &[f64]| median(changes.iter().copied()).unwrap_or(0.0);
    let jumps = changes.windows(STEPS / 2).map(|both| middle(&both[STEPS / 4..]) - middle(&both[..STEPS / 4]));
    let rise = trend.end - means[(means.len() as f64 * WARM_UP) as usize].y;
    let lately = middle(&changes[changes.len() * 4 / 5..]);
    let has_stopped = lately < STILL_GROWING * trend.line.slope * period || lately * periods < min_growth;
    if has_stopped || jumps.fold(0.0, f64::max) > ONE_STEP * rise {
        trend.shape = Shape::Plateau;
    } else {
        trend.end += trend.line.slope * period / 2.0;
    }
    Some(trend)
}

/// At most `count` points: the medians of equal stretches of `x`.
pub fn medians(points: &[Point], count: usize) -> Vec<Point> {
    let Some(first) = points.first().filter(|_| points.len() > count) else { return points.to_vec() };
    let width = span(points) / count as f64;
    let stretch = |point: &Point| (((point.x - first.x) / width) as usize).min(count.saturating_sub(1));
    let middle =
        |part: &[Point]| Some(Point { x: median(part.iter().map(|point| point.x))?, y: median(heights(part))? });
    points.chunk_by(|a, b| stretch(a) == stretch(b)).filter_map(middle).collect()
}

pub fn median(values: impl IntoIterator<Item = f64>) -> Option<f64> {
    quantile(values, 0.5)
}

fn quantile(values: impl IntoIterator<Item = f64>, share: f64) -> Option<f64> {
    let mut values: Vec<f64> = values.into_iter().collect();
    values.sort_by(f64::total_cmp);
    let rank = values.len().checked_sub(1)? as f64 * share;
    Some(values[rank.floor() as usize].midpoint(values[rank.ceil() as usize]))
}

fn interpolate(points: &[Point], x: f64) -> Option<f64> {
    let next = points.partition_point(|point| point.x < x);
    let (a, b) = (points.get(next.saturating_sub(1))?, points.get(next).or(points.last())?);
    Some(if b.x > a.x { a.y + (b.y - a.y) * (x - a.x) / (b.x - a.x) } else { b.y })
}

/// The standard deviation of the scatter, from how far each point lies off the line between its neighbours.
fn noise(points: &[Point]) -> Option<f64> {
    let off = points.windows(3).map(|three| Some((three[1].y - interpolate(&[three[0], three[2]], three[1].x)?).abs()));
    // With few points the bend of a warm-up would pass for scatter.
    let share = if points.len() < 8 { 0.0 } else { 0.5 };
    Some(1.2 * quantile(off.flatten(), share)?)
}

fn is_one_step(points: &[Point]) -> bool {
    let jumps = || points.windows(2).map(|pair| pair[1].y - pair[0].y);
    jumps().fold(0.0, f64::max) > if points.len() > 3 { ONE_STEP } else { 0.9 } * jumps().sum::<f64>()
}

fn heights(points: &[Point]) -> impl Iterator<Item = f64> {
    points.iter().map(|point| point.y)
}

fn span(points: &[Point]) -> f64 {
    points.last().zip(points.first()).map_or(0.0, |(last, first)| last.x - first.x)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn series(count: u32, height: impl Fn(f64) -> f64) -> Vec<Point> {
        (0..count).map(f64::from).map(|x| Point { x, y: height(x) }).collect()
    }

    fn shape(points: &[Point]) -> Option<Shape> {
        judge(points, 10.0).map(|trend| trend.shape)
    }

    fn scatter(x: f64) -> f64 {
        ((x * 12.9898).sin() * 43758.5453).fract() * 20.0
    }

    #[test]
    fn a_ramp_rises_whatever_its_length() {
        for count in [3, 4, 5, 8, 30, 5000] {
            assert_eq!(shape(&series(count, |x| 100.0 + 60.0 * x / f64::from(count))), Some(Shape::Rising), "{count}");
        }
        assert_eq!(shape(&series(2, |x| 100.0 * x)), None);
    }

    #[test]
    fn noise_and_outliers_leave_the_rate_alone() {
        let points = series(1000, |x| 0.1 * x + scatter(x) + if x % 50.0 == 49.0 { 900.0 } else { 0.0 });
        let trend = judge(&points, 10.0).unwrap();
        assert!((trend.line.slope - 0.1).abs() < 0.01, "{trend:?}");
        assert!((trend.until(200.0).unwrap() - 1000.0).abs() < 150.0, "{trend:?}");
        assert_eq!(shape(&series(1000, |x| 100.0 + scatter(x))), Some(Shape::Steady));
    }

    #[test]
    fn warm_up_and_single_steps_are_plateaus() {
        assert_eq!(shape(&series(6, |x| 50.0 * x.min(2.0))), Some(Shape::Plateau));
        assert_eq!(shape(&series(500, |x| 500.0 * (1.0 - (-x / 100.0).exp()))), Some(Shape::Plateau));
        for step in [100.0, 250.0, 400.0] {
            assert_eq!(shape(&series(500, |x| scatter(x) + if x < step { 0.0 } else { 200.0 })), Some(Shape::Plateau));
        }
    }

    #[test]
    fn growth_after_a_large_warm_up_or_a_quiet_start_is_seen() {
        assert_eq!(shape(&series(500, |x| 10.0 * x.min(50.0) + 0.1 * x)), Some(Shape::Rising));
        assert_eq!(shape(&series(500, |x| (x - 330.0).max(0.0) + scatter(x))), Some(Shape::Rising));
    }

    #[test]
    fn a_cycle_is_cancelled_at_any_phase_and_the_trend_under_it_kept() {
        for phase in 0..12 {
            let wave = |x: f64| 200.0 * (x / 100.0 * std::f64::consts::TAU + f64::from(phase) / 2.0).sin() + scatter(x);
            let judged =
                |rate: f64| judge_cyclic(&series(270, |x| wave(x) + rate * x), 100.0, 10.0).map(|trend| trend.shape);
            assert_eq!((judged(0.0), judged(0.4)), (Some(Shape::Steady), Some(Shape::Rising)), "{phase}");
        }
    }
}
