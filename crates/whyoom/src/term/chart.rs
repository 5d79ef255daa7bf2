use finding::Series;

use super::{CYAN, DIM, clip, paint, safe};
use crate::render::plot::Plot;

const WIDTH: usize = 78;
const LABEL: usize = 9;
const COLUMNS: usize = WIDTH - LABEL - 2;
const POINT: &str = "●";
const TREND: &str = "·";
const LIMIT: &str = "╌";

/// A series that fits 80 columns when indented: a title, `rows` lines of plot and an axis. Empty if there is too little to draw.
pub fn chart(series: &Series, rows: usize) -> Vec<String> {
    let Some(plot) = Plot::new(series) else { return Vec::new() };
    let rows = rows.max(2);
    let mut lines = vec![title(&plot)];
    for (row, cells) in grid(&plot, rows).iter().enumerate().rev() {
        let is_labelled = row == 0 || row == rows - 1 || row * 2 == rows - 1;
        let label = if is_labelled { plot.y_label(plot.top * row as f64 / (rows - 1) as f64) } else { String::new() };
        let axis = format!("{label:>LABEL$} {}", if is_labelled { '┤' } else { '│' });
        lines.push(paint(DIM, axis) + &cells.concat().trim_end().replace(POINT, &paint(CYAN, POINT)));
    }
    let (from, to) = (format!(" {} ", plot.x_label(plot.first.x)), format!(" {}", plot.x_label(plot.last.x)));
    lines.push(paint(DIM, format!("{:LABEL$} └{from}{to:─>rest$}", "", rest = COLUMNS.saturating_sub(from.len()))));
    lines
}

fn title(plot: &Plot) -> String {
    let mut key = String::new();
    if let Some(trend) = plot.trend_label() {
        key += &format!("  {TREND}{TREND} trend {trend}");
    }
    if let Some(limit) = plot.series.limit {
        let mark = if plot.limit.is_some() { format!("{LIMIT}{LIMIT} ") } else { String::new() };
        key += &format!("  {mark}limit {}", plot.y_label(limit));
    }
    clip(&safe(&plot.series.name), WIDTH.saturating_sub(key.chars().count())) + &paint(DIM, key)
}

/// The cells, bottom row first. Points cover the trend, which covers the limit.
fn grid(plot: &Plot, rows: usize) -> Vec<[&'static str; COLUMNS]> {
    let mut grid = vec![[" "; COLUMNS]; rows];
    let mut mark = |across: f64, y: f64, symbol| {
        let (row, column) = ((plot.up(y) * (rows - 1) as f64).round(), (across * (COLUMNS - 1) as f64).round());
        if let Some(cell) = grid.get_mut(row as usize).and_then(|cells| cells.get_mut(column as usize))
            && row >= 0.0
        {
            *cell = symbol;
        }
    };
    for across in (0..COLUMNS).map(|column| column as f64 / (COLUMNS - 1) as f64) {
        plot.limit.into_iter().for_each(|limit| mark(across, limit, LIMIT));
        plot.trend_at(plot.x_at(across)).into_iter().for_each(|trend| mark(across, trend, TREND));
    }
    for point in &plot.points {
        mark(plot.across(point.x), point.y, POINT);
    }
    grid
}
