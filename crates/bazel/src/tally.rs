//! The second pass over a profile: spreads each call over the windows between collections and over time bands.

use finding::HeatCell;
use rustc_hash::FxHashMap;

use crate::profile::{Function, Kind, is_anonymous, read_events};
use crate::run::Sample;
use crate::{Outline, Run, Span};

/// How many functions are followed.
const MOST_FUNCTIONS: usize = 400;

/// A function that is followed through all runs.
pub(crate) struct Tracked {
    pub name: String,
    /// Whether other Starlark functions make most of its calls.
    pub is_helper: bool,
    /// Its calls in the run that has most.
    pub most_calls: u64,
}

impl Tracked {
    /// The functions that Bazel itself calls, then their helpers, each by time.
    pub fn choose<'a>(outlines: impl Iterator<Item = &'a Outline>) -> Vec<Self> {
        let mut sums: FxHashMap<&str, (Function, u64)> = FxHashMap::default();
        for function in outlines.flat_map(|outline| &outline.functions) {
            let (sum, most_calls) = sums.entry(&function.name).or_default();
            sum.calls += function.calls;
            sum.nested_calls += function.nested_calls;
            sum.seconds += function.seconds;
            *most_calls = function.calls.max(*most_calls);
        }
        let timed = |(name, (sum, most_calls)): (&str, (Function, u64))| {
            (sum.seconds, Self { name: name.to_owned(), is_helper: sum.nested_calls * 2 > sum.calls, most_calls })
        };
        let mut all: Vec<(f64, Self)> = sums.into_iter().map(timed).collect();
        all.sort_by(|(a_seconds, a), (b_seconds, b)| {
            a.is_helper.cmp(&b.is_helper).then(b_seconds.total_cmp(a_seconds)).then_with(|| a.name.cmp(&b.name))
        });
        all.into_iter().take(MOST_FUNCTIONS).map(|(_, tracked)| tracked).collect()
    }

    pub fn can_be_named(&self) -> bool {
        !is_anonymous(&self.name)
    }
}

/// What the tracked functions did in one run.
pub(crate) struct Tally {
    pub samples: Vec<Sample>,
    /// The calls that were running at each sample.
    pub in_flight: Vec<f64>,
    pub functions: Vec<Activity>,
}

#[derive(Clone)]
pub(crate) struct Activity {
    pub total: HeatCell,
    /// Calls, in fractions by duration: before the first sample, in each window, and after the last sample.
    pub by_window: Vec<f64>,
    pub by_band: Vec<HeatCell>,
}

impl Tally {
    /// `bands` are on the profile's clock, in order.
    pub fn read(run: &Run, tracked: &[Tracked], bands: &[Span]) -> Result<Self, source::Error> {
        let samples = run.samples();
        let idle = Activity {
            total: HeatCell::default(),
            by_window: vec![0.0; samples.len() + 1],
            by_band: vec![HeatCell::default(); bands.len()],
        };
        let mut tally = Self { in_flight: vec![0.0; samples.len()], samples, functions: vec![idle; tracked.len()] };
        let profile = &run.profile;
        if profile.outline.calls() == 0 {
            return Ok(tally);
        }
        let numbers: FxHashMap<&str, usize> = tracked.iter().map(|function| &*function.name).zip(0..).collect();
        read_events(profile.input.stream()?, |event| {
            if let (Kind::StarlarkCall, Some(&number)) = (event.kind, numbers.get(event.name)) {
                tally.spread(number, event.span, tracked[number].is_helper);
                tally.functions[number].count(event.span, &profile.outline.pauses, bands);
            }
        });
        Ok(tally)
    }

    fn spread(&mut self, function: usize, call: Span, is_helper: bool) {
        let by_window = &mut self.functions[function].by_window;
        let mut window = self.samples.partition_point(|sample| sample.time <= call.start);
        let mut done = 0.0;
        while let Some(sample) = self.samples.get(window).filter(|sample| sample.time < call.end) {
            let reached = ((sample.time - call.start) / call.seconds()).clamp(done, 1.0);
            by_window[window] += reached - done;
            self.in_flight[window] += f64::from(!is_helper);
            (window, done) = (window + 1, reached);
        }
        by_window[window] += 1.0 - done;
    }
}

impl Activity {
    fn count(&mut self, call: Span, pauses: &[Span], bands: &[Span]) {
        self.total.calls += 1;
        self.total.seconds += call.seconds();
        self.total.gc_seconds += paused(call, pauses);
        for (band, cell) in bands.iter().zip(&mut self.by_band) {
            cell.calls += u64::from(band.start < call.end && call.end <= band.end);
            if call.overlap(*band) > 0.0 {
                let part = Span { start: call.start.max(band.start), end: call.end.min(band.end) };
                cell.seconds += part.seconds();
                cell.gc_seconds += paused(part, pauses);
            }
        }
    }
}

fn paused(call: Span, pauses: &[Span]) -> f64 {
    let first = pauses.partition_point(|pause| pause.start < call.start).saturating_sub(1);
    let near = pauses[first..].iter().take_while(|pause| pause.start < call.end);
    near.fold(0.0, |sum, pause| sum + pause.overlap(call)).min(call.seconds())
}
