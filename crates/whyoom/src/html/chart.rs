//! A series as an SVG chart, with its limit and its trend.

use finding::{Axis, Point, Series, Unit};
use maud::{Markup, html};

use super::Room;
use crate::render::plot::Plot;

const LEFT: f64 = 66.0;
const RIGHT: f64 = 484.0;
const TOP: f64 = 12.0;
const BOTTOM: f64 = 186.0;
/// Above this many points, dots would merge and only the line is drawn.
const DOTTED: usize = 80;
const BUCKETS: usize = 400;

pub fn charts(series: &[Series], room: Room) -> Markup {
    let plots: Vec<Plot> = room.first(series).iter().filter_map(Plot::new).collect();
    html! {
        @if !plots.is_empty() { div.grid { @for plot in &plots { (chart(plot, &[], room)) } } }
        (room.rest(series))
    }
}

/// `crashes` are points to mark with a cross.
pub fn chart(plot: &Plot, crashes: &[Point], room: Room) -> Markup {
    let name = room.text(&plot.series.name);
    html! {
        figure.chart {
            figcaption { strong { (name) } " " span.quiet { (room.text(&plot.series.source)) } }
            svg viewBox="0 0 510 210" role="img" aria-label=(name) {
                (axes(plot))
                @if let Some(limit) = plot.limit {
                    line.limit x1=(LEFT) x2=(RIGHT) y1=(y(plot, limit)) y2=(y(plot, limit)) {}
                }
                (data(plot, crashes))
                (trend(plot))
            }
            p.key {
                @if let Some(limit) = plot.series.limit {
                    span.limit[plot.limit.is_some()] { "limit " (plot.y_label(limit)) }
                }
                @if let Some(slope) = plot.trend_label() { span.trend { "trend " (slope) } }
                @if !crashes.is_empty() { span { "✕ crashed" } }
            }
        }
    }
}

fn x(plot: &Plot, value: f64) -> f64 {
    ((LEFT + plot.across(value) * (RIGHT - LEFT)) * 10.0).round() / 10.0
}

fn y(plot: &Plot, value: f64) -> f64 {
    ((BOTTOM - plot.up(value) * (BOTTOM - TOP)) * 10.0).round() / 10.0
}

fn axes(plot: &Plot) -> Markup {
    let span = plot.last.x - plot.first.x;
    let x_step = match plot.series.axis {
        Axis::Bytes => binary_step(span),
        Axis::Ordinal => decimal_step(span).max(1.0),
        Axis::Seconds => time_step(span),
    };
    let y_step = match plot.series.unit {
        Unit::Bytes => binary_step(plot.top),
        Unit::Count => decimal_step(plot.top).max(1.0),
        Unit::Seconds => time_step(plot.top),
    };
    html! {
        @for value in ticks(0.0, plot.top, y_step) {
            line.rule x1=(LEFT) x2=(RIGHT) y1=(y(plot, value)) y2=(y(plot, value)) {}
            text x=(LEFT - 8.0) y=(y(plot, value) + 4.0) text-anchor="end" { (plot.y_label(value)) }
        }
        @for value in ticks(plot.first.x - plot.origin(), plot.last.x - plot.origin(), x_step) {
            @let at = x(plot, value + plot.origin());
            line.rule x1=(at) x2=(at) y1=(BOTTOM) y2=(BOTTOM + 5.0) {}
            text x=(at) y=(BOTTOM + 18.0) text-anchor="middle" { (plot.x_label(value + plot.origin())) }
        }
    }
}

fn ticks(from: f64, to: f64, step: f64) -> impl Iterator<Item = f64> {
    (0..8).map(move |n| ((from / step).ceil() + f64::from(n)) * step).filter(move |value| *value <= to)
}

fn binary_step(span: f64) -> f64 {
    (span / 5.0).log2().ceil().exp2().max(1.0)
}

fn decimal_step(span: f64) -> f64 {
    let power = 10f64.powf((span / 5.0).log10().floor());
    power * [1.0, 2.0, 5.0].into_iter().find(|factor| factor * power * 5.0 >= span).unwrap_or(10.0)
}

fn time_step(span: f64) -> f64 {
    let minutes = [0.25, 0.5, 1.0, 2.0, 5.0, 10.0, 15.0, 30.0, 60.0, 120.0, 180.0, 360.0, 720.0];
    match minutes.map(|minutes| minutes * 60.0).into_iter().find(|step| step * 5.0 >= span) {
        _ if span <= 50.0 => decimal_step(span),
        Some(step) => step,
        None => decimal_step(span / 86_400.0) * 86_400.0,
    }
}

fn data(plot: &Plot, crashes: &[Point]) -> Markup {
    let corners: Vec<String> =
        extremes(&plot.points).iter().map(|point| format!("{},{}", x(plot, point.x), y(plot, point.y))).collect();
    html! {
        polyline.data points=(corners.join(" ")) {}
        @for point in plot.points.iter().filter(|point| plot.points.len() <= DOTTED && !crashes.contains(point)) {
            circle cx=(x(plot, point.x)) cy=(y(plot, point.y)) r="2.5" {
                title { (plot.x_label(point.x)) ": " (plot.y_label(point.y)) }
            }
        }
        @for point in crashes {
            path.crash d={ "M" (x(plot, point.x)) " " (y(plot, point.y)) "m-5-5l10 10m0-10l-10 10" } {}
        }
    }
}

/// Thins a long series to the lowest and highest point of each stretch, so that no spike is lost.
fn extremes(points: &[Point]) -> Vec<Point> {
    let mut kept = Vec::new();
    for stretch in points.chunks(points.len().div_ceil(BUCKETS).max(1)) {
        let by_height = |a: &&Point, b: &&Point| a.y.total_cmp(&b.y);
        kept.extend(stretch.iter().min_by(by_height).into_iter().chain(stretch.iter().max_by(by_height)));
    }
    kept.sort_by(|a: &Point, b| a.x.total_cmp(&b.x));
    kept.dedup();
    kept
}

/// The inner SVG clips the line where it leaves the scale.
fn trend(plot: &Plot) -> Markup {
    let height = |at: Point| plot.trend_at(at.x).map(|value| (y(plot, value) - TOP).round());
    html! {
        @if let (Some(from), Some(to)) = (height(plot.first), height(plot.last)) {
            svg x=(LEFT) y=(TOP) width=(RIGHT - LEFT) height=(BOTTOM - TOP) {
                line.trend x1="0" y1=(from) x2=(RIGHT - LEFT) y2=(to) {}
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn thinning_keeps_a_lone_spike() {
        let points: Vec<Point> = (0..100_000).map(|n| Point { x: n.into(), y: (n == 54_321).into() }).collect();
        let kept = extremes(&points);
        assert!(kept.len() <= 2 * BUCKETS && kept.contains(&Point { x: 54_321.0, y: 1.0 }));
    }
}
