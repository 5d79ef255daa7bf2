use finding::SweepRun;

use crate::{Collection, Outline, Profile, Span};

/// More windows in one run would cost memory and add nothing.
const MOST_SAMPLES: usize = 2000;

/// The evidence of one Bazel command.
pub struct Run {
    pub name: String,
    pub heap_limit: Option<u64>,
    pub crashed: bool,
    pub profile: Profile,
    /// The pauses in its GC log, in order of time.
    pub collections: Vec<Collection>,
    /// The time in that log at which the profile starts.
    pub offset: Option<f64>,
}

/// The heap in use after a collection, on the profile's clock.
#[derive(Clone, Copy)]
pub(crate) struct Sample {
    pub time: f64,
    pub bytes: f64,
}

impl Run {
    pub(crate) fn outline(&self) -> &Outline {
        &self.profile.outline
    }

    /// The length of the run. A crash cuts the profile short, but not the GC log.
    pub(crate) fn seconds(&self) -> f64 {
        let logged = self.collections.last().map_or(0.0, |last| last.span.end - self.offset.unwrap_or(0.0));
        if self.outline().complete { self.outline().seconds } else { self.outline().seconds.max(logged) }
    }

    /// The samples between which the profile says what Starlark did.
    pub(crate) fn samples(&self) -> Vec<Sample> {
        let (Some(offset), Some(starlark)) = (self.offset, self.outline().starlark) else {
            return Vec::new();
        };
        let sample = |pause: &Collection| Sample { time: pause.span.end - offset, bytes: pause.heap_after as f64 };
        let all: Vec<Sample> = self.collections.iter().map(sample).collect();
        let first = all.partition_point(|sample| sample.time < starlark.start).saturating_sub(1);
        // Only a complete profile vouches for the window in which the last call ends.
        let closing = usize::from(self.outline().complete);
        let end = (all.partition_point(|sample| sample.time <= starlark.end) + closing).clamp(first, all.len());
        all[first..end].iter().copied().step_by((end - first).div_ceil(MOST_SAMPLES).max(1)).collect()
    }

    /// The pauses of this command alone: a server's GC log may span many.
    fn pauses(&self) -> Vec<Span> {
        let (offset, seconds) = (self.offset.unwrap_or(0.0), self.seconds());
        let logged = self.collections.iter().map(|collection| collection.span);
        if self.collections.is_empty() || (self.outline().complete && self.offset.is_none()) {
            return self.outline().pauses.clone();
        }
        logged.filter(|pause| (0.0..=seconds).contains(&(pause.end - offset))).collect()
    }

    pub(crate) fn summary(&self, fitted: bool) -> SweepRun {
        let pauses = self.pauses();
        SweepRun {
            name: self.name.clone(),
            heap_limit: self.heap_limit,
            seconds: self.seconds(),
            gc_count: pauses.len() as u64,
            gc_seconds: pauses.iter().fold(0.0, |sum, pause| sum + pause.seconds()),
            crashed: self.crashed,
            profiled_seconds: self.outline().seconds,
            full_profile: self.outline().is_full(),
            fitted,
        }
    }
}
