use serde::{Deserialize, Serialize};

/// Runs of one Bazel build at several heap limits, and what each Starlark function did in them.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Sweep {
    /// By rising heap limit.
    pub runs: Vec<SweepRun>,
    /// The most suspect function comes first.
    pub functions: Vec<HeatRow>,
    /// The columns of [`HeatRow::before_crash`], earliest first. Empty when no run crashed.
    pub before_crash: Vec<TimeBand>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct SweepRun {
    pub name: String,
    pub heap_limit: Option<u64>,
    pub seconds: f64,
    pub gc_count: u64,
    pub gc_seconds: f64,
    pub crashed: bool,
    /// How many of `seconds` the profile covers: a crash loses its end.
    pub profiled_seconds: f64,
    /// Whether the profile has calls shorter than 50 ms.
    pub full_profile: bool,
    /// Whether the heap growth of this run went into `fitted_bytes`.
    pub fitted: bool,
}

/// From `from` seconds before the crash down to `to` seconds before it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct TimeBand {
    pub from: f64,
    pub to: f64,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct HeatRow {
    pub function: String,
    /// The most of each measure in any one run, which stands for a whole build.
    pub peak: HeatCell,
    /// One cell per run, as in [`Sweep::runs`].
    pub by_run: Vec<HeatCell>,
    /// One cell per time band: the sum over the crashed runs.
    pub before_crash: Vec<HeatCell>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct HeatCell {
    pub calls: u64,
    /// Summed over threads.
    pub seconds: f64,
    /// The part of `seconds` spent in collection pauses.
    pub gc_seconds: f64,
    /// The heap growth that the regression gives to these calls. `None` without a fit.
    pub fitted_bytes: Option<u64>,
}
