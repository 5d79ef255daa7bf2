//! Functions against runs, and against the time before the crash.

use finding::{HeatCell, HeatRow, TimeBand};

use crate::fit::Cost;
use crate::tally::{Activity, Tally};
use crate::{Run, Span};

const MOST_BANDS: f64 = 12.0;

/// Equal bands of a round length that cover the longest crashed run.
pub(crate) fn time_bands(runs: &[Run]) -> Vec<TimeBand> {
    let longest = runs.iter().filter(|run| run.crashed).map(Run::seconds).fold(0.0, f64::max);
    let round = [1.0, 2.0, 3.0, 5.0, 10.0, 15.0, 30.0, 60.0].into_iter().find(|step| step * MOST_BANDS >= longest);
    let step = round.unwrap_or((longest / MOST_BANDS / 60.0).ceil() * 60.0);
    let count = (longest / step).ceil().min(MOST_BANDS) as u32;
    (0..count).rev().map(|n| TimeBand { from: f64::from(n + 1) * step, to: f64::from(n) * step }).collect()
}

/// Where the bands lie on the clock of this run's profile. A passing run has none.
pub(crate) fn band_spans(run: &Run, bands: &[TimeBand]) -> Vec<Span> {
    let crash = run.seconds();
    bands.iter().filter(|_| run.crashed).map(|band| Span { start: crash - band.from, end: crash - band.to }).collect()
}

pub(crate) fn row(name: &str, function: usize, tallies: &[Tally], bands: usize, cost: Option<Cost>) -> HeatRow {
    let fitted = |before: u64, calls: u64| cost.map(|cost| cost.of(before as f64..(before + calls) as f64) as u64);
    let activities: Vec<&Activity> = tallies.iter().map(|tally| &tally.functions[function]).collect();
    let whole = |activity: &&Activity| HeatCell { fitted_bytes: fitted(0, activity.total.calls), ..activity.total };
    let by_run: Vec<HeatCell> = activities.iter().map(whole).collect();
    let mut before_crash = vec![HeatCell { fitted_bytes: fitted(0, 0), ..HeatCell::default() }; bands];
    for activity in activities {
        let mut before = 0;
        for (sum, cell) in before_crash.iter_mut().zip(&activity.by_band) {
            let cell = HeatCell { fitted_bytes: fitted(before, cell.calls), ..*cell };
            *sum = combine(*sum, cell, u64::saturating_add, |a, b| a + b);
            before += cell.calls;
        }
    }
    let peak = by_run.iter().copied().reduce(|a, b| combine(a, b, u64::max, f64::max)).unwrap_or_default();
    HeatRow { function: name.to_owned(), peak, by_run, before_crash }
}

fn combine(a: HeatCell, b: HeatCell, counts: fn(u64, u64) -> u64, times: fn(f64, f64) -> f64) -> HeatCell {
    HeatCell {
        calls: counts(a.calls, b.calls),
        seconds: times(a.seconds, b.seconds),
        gc_seconds: times(a.gc_seconds, b.gc_seconds),
        fitted_bytes: a.fitted_bytes.zip(b.fitted_bytes).map(|(a, b)| counts(a, b)),
    }
}
