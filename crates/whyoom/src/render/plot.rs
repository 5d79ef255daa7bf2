//! What the terminal's chart and the page's chart share: ranges, scales and labels.

use finding::{Axis, Bytes, Count, Point, Series, Unit};

/// A limit further above the data than this would flatten it, so it is stated and not drawn.
const LIMIT_REACH: f64 = 4.0;

/// A series that can be drawn. The vertical scale starts at zero, so that noise looks like noise.
pub struct Plot<'a> {
    pub series: &'a Series,
    /// The finite points, from left to right.
    pub points: Vec<Point>,
    pub first: Point,
    pub last: Point,
    pub top: f64,
    /// The limit, if it is within the scale.
    pub limit: Option<f64>,
}

impl<'a> Plot<'a> {
    /// `None` unless there are points at two places.
    pub fn new(series: &'a Series) -> Option<Self> {
        let mut points: Vec<Point> =
            series.points.iter().copied().filter(|point| point.x.is_finite() && point.y.is_finite()).collect();
        points.sort_by(|a, b| a.x.total_cmp(&b.x));
        let (first, last) = (*points.first()?, *points.last()?);
        let peak = points.iter().map(|point| point.y).fold(f64::MIN_POSITIVE, f64::max);
        let limit = series.limit.filter(|limit| *limit > 0.0 && *limit <= peak * LIMIT_REACH);
        let top = limit.unwrap_or(0.0).max(peak);
        (last.x > first.x).then_some(Self { series, points, first, last, top, limit })
    }

    /// Where `x` lies, from 0 at the left to 1 at the right.
    pub fn across(&self, x: f64) -> f64 {
        (x - self.first.x) / (self.last.x - self.first.x)
    }

    pub fn x_at(&self, across: f64) -> f64 {
        self.first.x + across * (self.last.x - self.first.x)
    }

    /// Where `y` lies, from 0 at the bottom to 1 at the top.
    pub fn up(&self, y: f64) -> f64 {
        y / self.top
    }

    pub fn trend_at(&self, x: f64) -> Option<f64> {
        self.series.trend.map(|line| line.intercept + line.slope * x).filter(|y| y.is_finite())
    }

    /// The `x` that is labelled zero. Times since 1970 mean less to a reader than the time since the first point.
    pub fn origin(&self) -> f64 {
        if self.series.axis == Axis::Seconds && self.first.x > 1e9 { self.first.x } else { 0.0 }
    }

    pub fn x_label(&self, x: f64) -> String {
        match self.series.axis {
            Axis::Seconds => duration(x - self.origin()),
            Axis::Ordinal => format!("#{x:.0}"),
            Axis::Bytes => Bytes(x as u64).to_string(),
        }
    }

    pub fn y_label(&self, y: f64) -> String {
        match self.series.unit {
            Unit::Bytes => Bytes(y as u64).to_string(),
            Unit::Count => Count(y.round() as u64).to_string(),
            Unit::Seconds => duration(y),
        }
    }

    /// The slope in words: `+12 MiB per hour`.
    pub fn trend_label(&self) -> Option<String> {
        let slope = self.series.trend.map(|line| line.slope).filter(|slope| slope.is_finite())?;
        let span = self.last.x - self.first.x;
        let (step, per) = match self.series.axis {
            Axis::Seconds if span > 172_800.0 => (86_400.0, "day"),
            Axis::Seconds if span > 3600.0 => (3600.0, "hour"),
            Axis::Seconds if span > 60.0 => (60.0, "minute"),
            Axis::Seconds => (1.0, "second"),
            Axis::Ordinal => (1.0, "step"),
            Axis::Bytes => (f64::from(1 << 30), "GiB"),
        };
        Some(format!("{}{} per {per}", if slope < 0.0 { '-' } else { '+' }, self.y_label(slope.abs() * step)))
    }
}

/// `0.4 s`, `12 min`, `3.5 h`, `4 days`.
pub fn duration(seconds: f64) -> String {
    let (value, unit) = match seconds {
        ..120.0 => (seconds, "s"),
        ..3600.0 => (seconds / 60.0, "min"),
        ..172_800.0 => (seconds / 3600.0, "h"),
        _ => (seconds / 86_400.0, "days"),
    };
    let decimals = if value < 1.0 { 3 } else { i32::from(value < 100.0) };
    let scale = 10f64.powi(decimals);
    format!("{} {unit}", (value * scale).round() / scale)
}
