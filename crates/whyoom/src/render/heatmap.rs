//! A Bazel sweep for the terminal. Shades are characters, so they survive without colour.

use finding::{Bytes, Count, HeatCell, HeatRow, Sweep, SweepRun};

use super::plot::duration;
use crate::term::Align::{Left, Right};
use crate::term::{BOLD, DIM, Table, clip, paint};

const SHADES: [&str; 5] = ["·", "░", "▒", "▓", "█"];
const BAR: f64 = 14.0;
const NAME: usize = 32;

/// What the shade of a cell stands for.
#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
pub enum Measure {
    /// Heap growth that the regression gives to the calls
    Bytes,
    Calls,
    Time,
    /// Time that overlaps collection pauses
    Gc,
}

impl Measure {
    fn of(self, cell: &HeatCell) -> f64 {
        match self {
            Self::Bytes => cell.fitted_bytes.unwrap_or(0) as f64,
            Self::Calls => cell.calls as f64,
            Self::Time => cell.seconds,
            Self::Gc => cell.gc_seconds,
        }
    }

    fn amount(self, value: f64) -> String {
        match self {
            Self::Bytes => format!("{} fitted", Bytes(value as u64)),
            Self::Calls => finding::counted(value as u64, "call"),
            Self::Time => duration(value),
            Self::Gc => format!("{} in collections", duration(value)),
        }
    }
}

/// The runs, then the first `top` functions against runs and against the time before the crash.
pub fn heatmap(sweep: &Sweep, measure: Option<Measure>, top: usize) -> String {
    let is_fitted = sweep.runs.iter().any(|run| run.fitted);
    let measure = measure.unwrap_or(if is_fitted { Measure::Bytes } else { Measure::Time });
    let mut rows: Vec<&HeatRow> = sweep.functions.iter().collect();
    rows.sort_by(|a, b| measure.of(&b.peak).total_cmp(&measure.of(&a.peak)));
    rows.truncate(top);
    let mut blocks = vec![runs(&sweep.runs)];
    if rows.is_empty() {
        blocks
            .push("No profile has a Starlark call. Rerun with --record_full_profiler_data --noslim_profile.\n".into());
    } else {
        blocks.push(against_runs(sweep, &rows, measure));
        blocks.extend((!sweep.before_crash.is_empty()).then(|| against_time(sweep, &rows, measure)));
    }
    blocks.join("\n")
}

fn runs(runs: &[SweepRun]) -> String {
    let columns = [("#", Right), ("Heap", Right), ("Result", Left), ("Duration", Right), ("", Left)];
    let mut table =
        Table::new(&[&columns[..], &[("GCs", Right), ("", Left), ("Profile", Left), ("Run", Left)]].concat());
    let longest = runs.iter().map(|run| run.seconds).fold(0.0, f64::max);
    let most_collections = runs.iter().map(|run| run.gc_count as f64).fold(0.0, f64::max);
    let bar = |value: f64, most: f64| "■".repeat((value / most * BAR).ceil() as usize);
    for (run, number) in runs.iter().zip(1..) {
        table.row([
            format!("{number}"),
            run.heap_limit.map_or("?".to_owned(), |limit| Bytes(limit).to_string()),
            if run.crashed { "✕ crashed" } else { "passed" }.to_owned(),
            format!("{:.1} s", run.seconds),
            bar(run.seconds, longest),
            Count(run.gc_count).to_string(),
            bar(run.gc_count as f64, most_collections),
            coverage(run),
            run.name.clone(),
        ]);
    }
    table.to_string()
}

fn coverage(run: &SweepRun) -> String {
    let depth = if run.full_profile { "full" } else { "≥50 ms" };
    match run.profiled_seconds / run.seconds {
        _ if run.profiled_seconds == 0.0 => "empty".to_owned(),
        share @ ..0.98 => format!("{depth}, cut at {:.0}%", 100.0 * share),
        _ => depth.to_owned(),
    }
}

fn against_runs(sweep: &Sweep, rows: &[&HeatRow], measure: Measure) -> String {
    let scale = Scale::new(measure, rows.iter().flat_map(|row| &row.by_run), 3);
    let heading =
        |(run, number): (&SweepRun, usize)| format!("{:<3}", format!("{number}{}", if run.crashed { "✕" } else { "" }));
    let headings: Vec<String> = sweep.runs.iter().zip(1..).map(heading).collect();
    let columns = [("Function", Left), ("Calls", Right), ("Time", Right), ("In GC", Right), ("Fitted", Right)];
    let mut table = Table::new(&[&columns[..], &[(&headings.join(" "), Left)]].concat());
    for row in rows {
        table.row([
            clip(&row.function, NAME),
            Count(row.peak.calls).to_string(),
            format!("{:.1} s", row.peak.seconds),
            format!("{:.1} s", row.peak.gc_seconds),
            row.peak.fitted_bytes.map_or("-".to_owned(), |bytes| Bytes(bytes).to_string()),
            scale.cells(&row.by_run),
        ]);
    }
    format!("{}{table}", scale.title("By run", "figures are the most in any run"))
}

fn against_time(sweep: &Sweep, rows: &[&HeatRow], measure: Measure) -> String {
    let scale = Scale::new(measure, rows.iter().flat_map(|row| &row.before_crash), 4);
    let headings: Vec<String> = sweep.before_crash.iter().map(|band| format!("{:<4.0}", band.from)).collect();
    let mut table = Table::new(&[("Function", Left), (&format!("{} ✕", headings.join(" ")), Left)]);
    for row in rows {
        table.row([clip(&row.function, NAME), scale.cells(&row.before_crash)]);
    }
    format!("{}{table}", scale.title("By seconds before the crash", "crashed runs summed"))
}

struct Scale {
    measure: Measure,
    hottest: f64,
    cell_width: usize,
}

impl Scale {
    fn new<'a>(measure: Measure, cells: impl Iterator<Item = &'a HeatCell>, cell_width: usize) -> Self {
        Self { measure, hottest: cells.map(|cell| measure.of(cell)).fold(0.0, f64::max), cell_width }
    }

    fn title(&self, title: &str, remark: &str) -> String {
        let key = format!("({remark}; █ is {}, blank is no call)", self.measure.amount(self.hottest));
        format!("{} {}\n", paint(BOLD, title), paint(DIM, key))
    }

    fn cells(&self, cells: &[HeatCell]) -> String {
        let shade = |cell: &HeatCell| {
            let level = (self.measure.of(cell) / self.hottest * (SHADES.len() - 1) as f64).round() as usize;
            let is_idle = cell.calls == 0 && cell.seconds == 0.0;
            if is_idle { " " } else { SHADES[level.min(SHADES.len() - 1)] }.repeat(self.cell_width)
        };
        cells.iter().map(shade).collect::<Vec<_>>().join(" ")
    }
}
