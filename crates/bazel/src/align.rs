//! Puts a GC log on the clock of a profile. The profile's own date is up to a second off, so the pauses are matched.

use crate::Span;

/// How many of the profile's pauses are matched. The longest are the most distinctive.
const PROBES: usize = 100;
/// How much the delay of a GC notification varies, in seconds.
const JITTER: f64 = 0.03;

/// A pause that a GC log reports, on the log's clock.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Collection {
    pub span: Span,
    /// The bytes in use afterwards.
    pub heap_after: u64,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Alignment {
    /// The time in the log at which the profile starts.
    pub offset: f64,
    /// The share of the probed pauses that the log has at that offset.
    pub agreement: f64,
}

/// `None` when the log is of another run, or when there are too few pauses to tell.
pub fn align(pauses: &[Span], log: &[Collection]) -> Option<Alignment> {
    let mut probes = pauses.to_vec();
    probes.sort_by(|a, b| b.seconds().total_cmp(&a.seconds()));
    probes.truncate(PROBES);
    let mut votes = Vec::new();
    for probe in &probes {
        let alike = log.iter().filter(|collection| same_length(collection.span, *probe));
        votes.extend(alike.map(|collection| collection.span.start - probe.start));
    }
    votes.sort_by(f64::total_cmp);
    let near = |first: usize| first..votes.partition_point(|vote| *vote <= votes[first] + JITTER);
    let peak = (0..votes.len()).map(near).max_by_key(|peak| peak.len())?;
    let agreement = (peak.len() as f64 / probes.len() as f64).min(1.0);
    (peak.len() >= 3 && agreement >= 0.3).then(|| Alignment { offset: votes[peak.start + peak.len() / 2], agreement })
}

fn same_length(a: Span, b: Span) -> bool {
    (a.seconds() - b.seconds()).abs() < 0.003 + 0.05 * b.seconds()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn pauses(step: u32) -> Vec<Span> {
        let span = |n: u32| {
            let start = f64::from(n) + f64::from(n * step % 7) / 10.0;
            Span { start, end: start + f64::from(10 + n * step % 60) / 1000.0 }
        };
        (0..40).map(span).collect()
    }

    fn log(pauses: &[Span], offset: f64) -> Vec<Collection> {
        let shifted = |span: &Span| Span { start: span.start + offset, end: span.end + offset };
        pauses.iter().map(|span| Collection { span: shifted(span), heap_after: 0 }).collect()
    }

    #[test]
    fn part_of_a_long_log_is_found() {
        let found = align(&pauses(13)[25..], &log(&pauses(13), 3600.25)).unwrap();
        assert!((found.offset - 3600.25).abs() < 1e-6 && found.agreement == 1.0, "{found:?}");
    }

    #[test]
    fn the_log_of_another_run_is_refused() {
        assert_eq!(align(&pauses(13), &log(&pauses(17), 2.0)), None);
        assert_eq!(align(&[], &log(&pauses(17), 2.0)), None);
    }
}
