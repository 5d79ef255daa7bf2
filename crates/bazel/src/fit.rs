//! Explains the change in heap between consecutive collections by the calls made between them.
//!
//! Runs near their limit are far noisier than passing ones, and a mixed or full collection frees the garbage of
//! many windows at once. So each run is weighted by its own noise, and outlying windows are weighted down.

use std::ops::Range;

use crate::nnls::{self, Column};
use crate::tally::{Tally, Tracked};

/// A later call may keep more than an early one: the k-th of K calls weighs (k/K)^p for each of these p.
const POWERS: [i32; 4] = [0, 1, 4, 12];
/// A steep column of a rare function would be its last call alone, and would take the blame of whatever ran with it.
const CALLS_PER_POWER: f64 = 4.0;
const REWEIGHTINGS: usize = 2;
/// Windows that miss by more than this many median misses count linearly, not squared (Huber's loss).
const OUTLIER: f64 = 2.25;
/// GC logs give whole MiB, so no run is less noisy than this.
const NOISE_FLOOR: f64 = 1_048_576.0;
const FEWEST_WINDOWS: usize = 20;

/// The bytes that one function keeps, by the number of its calls.
#[derive(Clone, Copy, Default)]
pub(crate) struct Cost {
    coefficients: [f64; POWERS.len()],
    most_calls: f64,
}

impl Cost {
    /// What the calls keep that follow the first `calls.start` ones.
    pub fn of(&self, calls: Range<f64>) -> f64 {
        POWERS
            .iter()
            .zip(self.coefficients)
            .map(|(&p, coefficient)| coefficient * weigh(&calls, self.most_calls, p))
            .sum()
    }

    pub fn of_whole_run(&self) -> f64 {
        self.of(0.0..self.most_calls)
    }

    /// Whether the later half of the calls keeps far more than the earlier half.
    pub fn grows(&self) -> bool {
        self.of(0.0..self.most_calls / 2.0) < 0.3 * self.of_whole_run()
    }
}

fn weigh(calls: &Range<f64>, most_calls: f64, power: i32) -> f64 {
    let integral = |calls: f64| (calls / most_calls).powi(power + 1) * most_calls / f64::from(power + 1);
    integral(calls.end) - integral(calls.start)
}

pub(crate) struct Fit {
    /// One per tracked function.
    pub costs: Vec<Cost>,
    /// The growth over a whole run: as fitted, or as observed if that is more.
    pub growth: f64,
    problem: Problem,
    weights: Vec<f64>,
    error: f64,
    free_windows: usize,
}

impl Fit {
    /// `None` when there are too few windows to say anything.
    pub fn new(tallies: &[&Tally], tracked: &[Tracked], with_helpers: bool) -> Option<Self> {
        let problem = Problem::new(tallies, tracked, with_helpers);
        if problem.changes.len() < FEWEST_WINDOWS {
            return None;
        }
        let mut weights = vec![1.0; problem.changes.len()];
        for _ in 0..REWEIGHTINGS {
            weights = problem.reweigh(&problem.solve(&weights, None).residuals);
        }
        let solution = problem.solve(&weights, None);
        let cost = |(function, chunk): (&Tracked, &[f64; POWERS.len()])| Cost {
            coefficients: *chunk,
            most_calls: function.most_calls as f64,
        };
        let costs: Vec<Cost> = tracked.iter().zip(solution.coefficients.as_chunks().0).map(cost).collect();
        let observed = problem.runs.iter().map(|run| problem.changes[run.clone()].iter().sum());
        let used = solution.coefficients.iter().filter(|coefficient| **coefficient > 0.0).count();
        Some(Self {
            growth: observed.fold(costs.iter().map(Cost::of_whole_run).sum(), f64::max).max(NOISE_FLOOR),
            costs,
            error: solution.error(&weights),
            free_windows: problem.changes.len().saturating_sub(used),
            problem,
            weights,
        })
    }

    pub fn windows(&self) -> usize {
        self.problem.changes.len()
    }

    /// The rise in squared error without this function, over the residual variance: its drop-one F.
    pub fn need_for(&self, function: usize) -> f64 {
        let without = self.problem.solve(&self.weights, Some(function)).error(&self.weights);
        // Rounding to whole MiB alone leaves this variance, which keeps a perfect fit from proving too much.
        let variance = (self.error / self.free_windows.max(1) as f64).max(1.0 / 12.0);
        ((without - self.error) / variance).max(0.0)
    }
}

/// A row per window. The columns are those of each function, then the change in the calls in flight.
struct Problem {
    columns: Vec<Column>,
    changes: Vec<f64>,
    runs: Vec<Range<usize>>,
}

struct Solution {
    coefficients: Vec<f64>,
    residuals: Vec<f64>,
}

impl Solution {
    fn error(&self, weights: &[f64]) -> f64 {
        self.residuals.iter().zip(weights).map(|(miss, weight)| weight * miss * miss).sum()
    }
}

impl Problem {
    fn new(tallies: &[&Tally], tracked: &[Tracked], with_helpers: bool) -> Self {
        let mut problem =
            Self { columns: vec![Column::new(); tracked.len() * POWERS.len()], changes: Vec::new(), runs: Vec::new() };
        let mut in_flight = Column::new();
        for tally in tallies {
            let first_row = problem.changes.len();
            problem.changes.extend(tally.samples.windows(2).map(|pair| pair[1].bytes - pair[0].bytes));
            let rows = first_row..problem.changes.len();
            in_flight.extend(rows.clone().zip(tally.in_flight.windows(2).map(|pair| pair[1] - pair[0])));
            let functions = tracked.iter().zip(&tally.functions).zip(problem.columns.chunks_mut(POWERS.len()));
            for ((function, activity), columns) in functions {
                if with_helpers || !function.is_helper {
                    add_calls(columns, rows.clone(), &activity.by_window, function.most_calls as f64);
                }
            }
            problem.runs.push(rows);
        }
        problem.columns.push(in_flight);
        problem
    }

    fn solve(&self, weights: &[f64], without: Option<usize>) -> Solution {
        let empty = Column::new();
        let kept = |(at, column)| if without == Some(at / POWERS.len()) { &empty } else { column };
        let columns: Vec<&Column> = self.columns.iter().enumerate().map(kept).collect();
        let coefficients = nnls::solve(&columns, &self.changes, weights);
        Solution { residuals: nnls::residuals(&columns, &coefficients, &self.changes), coefficients }
    }

    fn reweigh(&self, residuals: &[f64]) -> Vec<f64> {
        let mut weights = Vec::new();
        for run in &self.runs {
            let variance = residuals[run.clone()].iter().map(|miss| miss * miss).sum::<f64>() / run.len() as f64;
            weights.resize(run.end, 1.0 / (variance + NOISE_FLOOR * NOISE_FLOOR));
        }
        let misses: Vec<f64> =
            residuals.iter().zip(&weights).map(|(miss, weight)| miss.abs() * weight.sqrt()).collect();
        let mut sorted = misses.clone();
        sorted.sort_by(f64::total_cmp);
        let limit = (OUTLIER * sorted[sorted.len() / 2]).max(0.1);
        weights.iter().zip(misses).map(|(weight, miss)| weight * limit / miss.max(limit)).collect()
    }
}

fn add_calls(columns: &mut [Column], rows: Range<usize>, by_window: &[f64], most_calls: f64) {
    let Some((&(mut done), windows)) = by_window.split_first() else { return };
    let is_supported = |power: &i32| *power <= 1 || most_calls >= CALLS_PER_POWER * f64::from(*power);
    for (row, calls) in rows.zip(windows).filter(|(_, calls)| **calls > 0.0) {
        for (column, power) in columns.iter_mut().zip(POWERS.into_iter().take_while(is_supported)) {
            column.push((row, weigh(&(done..done + calls), most_calls, power)));
        }
        done += calls;
    }
}
