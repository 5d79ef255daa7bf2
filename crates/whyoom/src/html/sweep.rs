//! Bazel runs: what each Starlark function did, and how builds fare as the heap shrinks.

use finding::{Axis, Bytes, HeatCell, HeatRow, Point, Series, Sweep, SweepRun, Unit, counted};
use maud::{Markup, html};

use super::{Room, chart};
use crate::render::plot::{Plot, duration};

const FUNCTIONS: usize = 15;
/// The stylesheet has a class for each shade from 0 to this.
const SHADES: f64 = 4.0;

pub fn heatmaps(sweep: &Sweep, room: Room) -> Markup {
    let runs = room.first(&sweep.runs).iter().map(|run| {
        let name = run.heap_limit.map_or_else(|| room.text(&run.name), |limit| Bytes(limit).to_string());
        if run.crashed { name + " ✕" } else { name }
    });
    let bands =
        room.first(&sweep.before_crash).iter().map(|band| format!("{} to {}", duration(band.from), duration(band.to)));
    let rows = room.first(&sweep.functions[..sweep.functions.len().min(FUNCTIONS)]);
    html! {
        (heatmap("Time in each run (✕ crashed)", runs.collect(), rows, |row| &row.by_run, room))
        (heatmap("Time in the crashed runs, by how long before the crash", bands.collect(), rows, |row| &row.before_crash, room))
    }
}

fn heatmap(
    title: &str,
    columns: Vec<String>,
    rows: &[HeatRow],
    cells: fn(&HeatRow) -> &[HeatCell],
    room: Room,
) -> Markup {
    let hottest = rows.iter().flat_map(cells).map(|cell| cell.seconds).fold(0.0, f64::max);
    html! {
        @if !columns.is_empty() && !rows.is_empty() {
            div.scroll tabindex="0" {
                table.heat {
                    caption { (title) }
                    tr {
                        th { "Function" } th.number { "Fitted heap" }
                        @for column in &columns { th.number { (column) } }
                    }
                    @for row in rows {
                        tr {
                            td.name { (room.text(&row.function)) }
                            td.number { @if let Some(bytes) = row.peak.fitted_bytes { (Bytes(bytes)) } }
                            @for cell in room.first(cells(row)) { (heat(cell, hottest)) }
                        }
                    }
                }
            }
        }
    }
}

fn heat(cell: &HeatCell, hottest: f64) -> Markup {
    let shade = (cell.seconds / hottest * SHADES).round() as u8;
    html! {
        td.number.{ "heat" (shade) } title={
            (counted(cell.calls, "call")) ", " (duration(cell.gc_seconds)) " in collections"
            @if let Some(bytes) = cell.fitted_bytes { ", " (Bytes(bytes)) " fitted" }
        } {
            @if cell.seconds > 0.0 { (duration(cell.seconds)) } @else { "·" }
        }
    }
}

pub fn plots(sweep: &Sweep, room: Room) -> Markup {
    let runs = room.first(&sweep.runs);
    let time = plot(runs, "Duration", Unit::Seconds, |run| run.seconds, room);
    let collections = plot(runs, "Collections", Unit::Count, |run| run.gc_count as f64, room);
    html! { @if let (Some(time), Some(collections)) = (time, collections) { div.grid { (time) (collections) } } }
}

fn plot(runs: &[SweepRun], name: &str, unit: Unit, measure: fn(&SweepRun) -> f64, room: Room) -> Option<Markup> {
    let point = |run: &SweepRun| Some(Point { x: run.heap_limit? as f64, y: measure(run) });
    let series = Series {
        name: name.to_owned(),
        source: "by heap limit".to_owned(),
        unit,
        axis: Axis::Bytes,
        points: runs.iter().filter_map(point).collect(),
        limit: None,
        trend: None,
    };
    let crashes: Vec<Point> = runs.iter().filter(|run| run.crashed).filter_map(point).collect();
    Some(chart::chart(&Plot::new(&series)?, &crashes, room))
}
