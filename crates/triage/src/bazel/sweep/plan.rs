//! Which heap limit to try next. It depends only on the runs so far, so a sweep resumes where it stopped.

use super::state::{Attempt, Outcome};

const MIB: u64 = 1 << 20;
/// Bisection ends when the smallest pass is within this factor of a crash.
const PRECISION: f64 = 1.1;
/// The regression needs passing runs with room to spare: one in each of these multiples of the smallest pass.
const ROOMY: [(f64, f64, f64); 2] = [(1.2, 1.5, 1.75), (1.75, 2.0, 3.0)];

/// The heap limits that a sweep may try, in bytes.
#[derive(Clone, Copy, Debug)]
pub struct Limits {
    pub start: u64,
    pub least: u64,
    pub most: u64,
}

impl Limits {
    pub(super) fn next(&self, attempts: &[Attempt]) -> Option<u64> {
        if attempts.iter().any(|attempt| attempt.outcome == Outcome::TooLarge) {
            return None;
        }
        let limits = |passed| attempts.iter().filter(move |it| it.passed() == passed).map(|it| it.heap_limit as f64);
        let pass = limits(true).reduce(f64::min);
        let crash = limits(false).filter(|crash| pass.is_none_or(|pass| *crash < pass)).reduce(f64::max);
        let search = match (crash, pass) {
            (None, None) => Some(self.start as f64),
            (Some(crash), None) => Some(crash * 2.0),
            (None, Some(pass)) => Some(pass / 2.0),
            (Some(crash), Some(pass)) => (pass > crash * PRECISION).then(|| (crash * pass).sqrt()),
        };
        let roomy = ROOMY.into_iter().filter_map(|(from, aim, to)| {
            let pass = pass?;
            (!attempts.iter().any(|it| (pass * from..pass * to).contains(&(it.heap_limit as f64))))
                .then_some(pass * aim)
        });
        let allowed = |limit: f64| (limit as u64).max(self.least).min(self.most).div_ceil(MIB) * MIB;
        search.into_iter().chain(roomy).map(allowed).find(|limit| attempts.iter().all(|it| it.heap_limit != *limit))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The limits tried, in MiB, on a build that needs so many.
    fn tried(needed: u64, failure: Outcome) -> Vec<u64> {
        let limits = Limits { start: 1024 * MIB, least: 64 * MIB, most: 6000 * MIB };
        let mut attempts = Vec::new();
        while let Some(heap_limit) = limits.next(&attempts) {
            let outcome = if heap_limit >= needed * MIB { Outcome::Passed } else { failure };
            attempts.push(Attempt { heap_limit, outcome, seconds: 1.0 });
        }
        attempts.iter().map(|attempt| attempt.heap_limit / MIB).collect()
    }

    #[test]
    fn the_smallest_pass_is_found_within_a_tenth() {
        for needed in (70..6000).step_by(37) {
            let tried = tried(needed, Outcome::OutOfMemory);
            let smallest = tried.iter().filter(|limit| **limit >= needed).min().unwrap();
            assert!(*smallest * 10 <= needed * 11 && tried.len() <= 10, "{needed}: {tried:?}");
        }
    }

    #[test]
    fn the_bounds_end_the_search() {
        assert_eq!(tried(9000, Outcome::OutOfMemory), [1024, 2048, 4096, 6000]);
        assert_eq!(tried(1, Outcome::OutOfMemory), [1024, 512, 256, 128, 64, 96]);
    }

    #[test]
    fn a_value_too_large_for_any_heap_ends_it_at_once() {
        assert_eq!(tried(9000, Outcome::TooLarge), [1024]);
    }
}
