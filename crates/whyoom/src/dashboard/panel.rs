//! One measure as a filled chart from zero.

use finding::{Bytes, Count, Series, Unit};

use crate::term::{BOLD, CYAN, DIM, RED, YELLOW, clip, paint, width};

const EIGHTHS: [char; 9] = [' ', '▁', '▂', '▃', '▄', '▅', '▆', '▇', '█'];
const LABEL: usize = 8;
/// Smaller panels have no axis.
const AXIS_FROM: (usize, usize) = (30, 4);

pub struct Panel<'a> {
    pub series: &'a Series,
    /// The time that the width stands for.
    pub seconds: f64,
    pub width: usize,
    pub height: usize,
}

/// The newest value, against the limit if there is one.
pub fn level(series: &Series) -> String {
    let used = series.points.last().map_or("-".to_owned(), |last| amount(series, last.y));
    used + &series.limit.map(|limit| format!(" / {}", amount(series, limit))).unwrap_or_default()
}

fn amount(series: &Series, value: f64) -> String {
    if series.unit == Unit::Bytes { Bytes(value as u64).to_string() } else { Count(value as u64).to_string() }
}

impl Panel<'_> {
    /// A title and the plot, each line `width` wide.
    pub fn lines(&self) -> Vec<String> {
        let has_axis = self.width >= AXIS_FROM.0 && self.height >= AXIS_FROM.1;
        let columns = self.columns(if has_axis { self.width - LABEL - 1 } else { self.width });
        let highest = columns.iter().flatten().copied().fold(1.0, f64::max);
        // A distant limit would flatten the chart.
        let top =
            self.series.limit.filter(|limit| (highest..3.0 * highest).contains(limit)).unwrap_or(highest * 1.25).ceil();
        let rows = self.height.saturating_sub(1);
        let line = |row: usize| {
            let cell = |value: &Option<f64>| {
                let eighths = value.map_or(0, |value| ((value / top * (8 * rows) as f64).round() as usize).max(1));
                EIGHTHS[eighths.saturating_sub(8 * row).min(8)]
            };
            let axis = match row {
                _ if !has_axis => String::new(),
                0 => format!("{:>LABEL$}┤", 0),
                _ if row == rows - 1 => format!("{:>LABEL$}┤", clip(&amount(self.series, top), LABEL)),
                _ => format!("{:LABEL$}│", ""),
            };
            paint(DIM, axis) + &paint(self.colour(), columns.iter().map(cell).collect::<String>())
        };
        [self.title()].into_iter().chain((0..rows).rev().map(line)).collect()
    }

    fn title(&self) -> String {
        let name = self.series.name.as_str();
        let mut level = level(self.series);
        if name.len() + 1 + level.len() > self.width {
            level = level.replace(' ', "").replace("iB", "");
        }
        let level = clip(&level, self.width);
        let room = self.width.saturating_sub(width(&level) + 1);
        let name = if room == 0 { String::new() } else { clip(name, room) + " " };
        let padding = " ".repeat(self.width.saturating_sub(width(&name) + width(&level)));
        name + &paint(BOLD, level) + &padding
    }

    /// The heap fills with garbage as a matter of course, so only other measures warn.
    fn colour(&self) -> anstyle::Style {
        let share = self.series.points.last().zip(self.series.limit).map(|(last, limit)| last.y / limit);
        match share.filter(|_| self.series.name != "heap") {
            Some(0.9..) => RED,
            Some(0.75..) => YELLOW,
            _ => CYAN,
        }
    }

    /// The highest value in each column's time. A value stands until the next.
    fn columns(&self, count: usize) -> Vec<Option<f64>> {
        let mut points = self.series.points.iter().peekable();
        let mut standing = None;
        let column = |at: usize| {
            let until = self.seconds * at as f64 / count as f64;
            let within = std::iter::from_fn(|| points.next_if(|point| point.x <= until));
            within.map(|point| *standing.insert(point.y)).reduce(f64::max).or(standing)
        };
        (1..=count).map(column).collect()
    }
}
