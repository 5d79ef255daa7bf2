//! Ranks the functions of a sweep by the heap growth that they explain.

use finding::{Confidence, HeatRow, Sweep};

use crate::fit::Fit;
use crate::tally::{Tally, Tracked};
use crate::{Run, heatmap};

/// The least share of the growth and the least drop-one F for each confidence. `docs/bazel.md` has their hit rate.
const LIKELY: (f64, f64) = (0.25, 6.0);
const POSSIBLE: (f64, f64) = (0.18, 4.0);
/// To stand out, a function keeps this many times as much as the third in rank.
const LEAD: f64 = 2.0;
const RANKED: usize = 5;
const HEATMAP_ROWS: usize = 50;

/// What the ranking rests on, from weakest to strongest.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Basis {
    /// No profile has a Starlark call.
    NoCalls,
    /// No GC log matches a profile, so there are no heap sizes.
    NoHeapSizes,
    /// There are heap sizes, but from too few collections.
    FewCollections,
    /// The profiles lack the short calls, where cheap hoarders hide.
    LongCallsOnly,
    /// No run shows the whole build with room to spare.
    CrashesOnly,
    Sound,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Suspect {
    pub function: String,
    /// Its calls in a whole run, and the bytes that they keep by the fit.
    pub calls: u64,
    pub bytes: u64,
    /// Of the growth of the heap.
    pub share: f64,
    /// How much worse the fit is without it: the drop-one F statistic.
    pub need: f64,
    /// Whether later calls keep far more than early ones.
    pub grows: bool,
    /// `None` when it does not stand out.
    pub confidence: Option<Confidence>,
}

pub struct Study {
    pub sweep: Sweep,
    pub basis: Basis,
    /// The first few functions by fitted bytes.
    pub ranking: Vec<Suspect>,
    /// The intervals between collections that were fitted.
    pub windows: usize,
}

/// Reads every profile a second time. `runs` should be in order of heap limit.
pub fn study(runs: &[Run]) -> Result<Study, source::Error> {
    let tracked = Tracked::choose(runs.iter().map(Run::outline));
    let bands = heatmap::time_bands(runs);
    let tally = |run| Tally::read(run, &tracked, &heatmap::band_spans(run, &bands));
    let tallies = runs.iter().map(tally).collect::<Result<Vec<_>, _>>()?;

    let (chosen, basis) = choose_runs(runs, &tallies);
    let data: Vec<&Tally> = chosen.iter().map(|&run| &tallies[run]).collect();
    let (fit, ranking) = explain(&data, &tracked, basis).unzip();
    let basis = if fit.is_none() && !chosen.is_empty() { Basis::FewCollections } else { basis };

    let row = |(number, function): (usize, &Tracked)| {
        let cost = fit.as_ref().map(|fit| fit.costs[number]);
        heatmap::row(&function.name, number, &tallies, bands.len(), cost)
    };
    let named = tracked.iter().enumerate().filter(|(_, function)| function.can_be_named());
    let functions = hottest(named.map(row).collect());
    let summary = |(number, run): (usize, &Run)| run.summary(fit.is_some() && chosen.contains(&number));
    Ok(Study {
        sweep: Sweep { runs: runs.iter().enumerate().map(summary).collect(), functions, before_crash: bands },
        basis,
        ranking: ranking.unwrap_or_default(),
        windows: fit.map_or(0, |fit| fit.windows()),
    })
}

/// The runs to fit. Profiles without short calls would mislead the fit, so they serve only when there is no other.
fn choose_runs(runs: &[Run], tallies: &[Tally]) -> (Vec<usize>, Basis) {
    let sampled = (0..runs.len()).filter(|&run| tallies[run].samples.len() >= 3);
    let (full, partial): (Vec<usize>, _) = sampled.partition(|&run| runs[run].outline().is_full());
    if full.iter().any(|&run| !runs[run].crashed) {
        (full, Basis::Sound)
    } else if !full.is_empty() {
        (full, Basis::CrashesOnly)
    } else if !partial.is_empty() {
        (partial, Basis::LongCallsOnly)
    } else if runs.iter().map(Run::outline).all(|outline| outline.calls() == 0) {
        (full, Basis::NoCalls)
    } else if runs.iter().any(|run| run.offset.is_some()) {
        (full, Basis::FewCollections)
    } else {
        (full, Basis::NoHeapSizes)
    }
}

/// A helper runs when its caller does, and the two would split the blame. So helpers get a turn only when no
/// caller stands out, as when many rules share the one that hoards.
fn explain(data: &[&Tally], tracked: &[Tracked], basis: Basis) -> Option<(Fit, Vec<Suspect>)> {
    let attempt = |with_helpers| {
        let fit = Fit::new(data, tracked, with_helpers)?;
        let ranking = rank(&fit, tracked, basis);
        Some((fit, ranking))
    };
    let best = |ranking: &[Suspect]| ranking.iter().filter_map(|suspect| suspect.confidence).max();
    let callers = attempt(false)?;
    if best(&callers.1) == Some(Confidence::Likely) {
        return Some(callers);
    }
    attempt(true).filter(|helpers| best(&helpers.1) > best(&callers.1)).or(Some(callers))
}

fn rank(fit: &Fit, tracked: &[Tracked], basis: Basis) -> Vec<Suspect> {
    let bytes = |function: usize| fit.costs[function].of_whole_run();
    let mut order: Vec<usize> =
        (0..tracked.len()).filter(|&at| tracked[at].can_be_named() && bytes(at) > 0.0).collect();
    order.sort_by(|&a, &b| bytes(b).total_cmp(&bytes(a)));
    let third = order.get(2).map_or(0.0, |&function| bytes(function));
    let suspect = |function: usize| {
        let (share, need) = (bytes(function) / fit.growth, fit.need_for(function));
        Suspect {
            function: tracked[function].name.clone(),
            calls: tracked[function].most_calls,
            bytes: bytes(function) as u64,
            share,
            need,
            grows: fit.costs[function].grows(),
            confidence: confidence(share, need, bytes(function) >= LEAD * third, basis),
        }
    };
    order.into_iter().take(RANKED).map(suspect).collect()
}

fn confidence(share: f64, need: f64, leads: bool, basis: Basis) -> Option<Confidence> {
    let reaches = |(least_share, least_need)| share >= least_share && need >= least_need;
    if basis == Basis::Sound && leads && reaches(LIKELY) {
        Some(Confidence::Likely)
    } else {
        reaches(if leads { POSSIBLE } else { LIKELY }).then_some(Confidence::Possible)
    }
}

fn hottest(mut rows: Vec<HeatRow>) -> Vec<HeatRow> {
    rows.sort_by(|HeatRow { peak: a, .. }, HeatRow { peak: b, .. }| {
        b.fitted_bytes.cmp(&a.fitted_bytes).then(b.gc_seconds.total_cmp(&a.gc_seconds))
    });
    rows.truncate(HEATMAP_ROWS);
    rows
}
