//! Cut and corrupted logs get a sane answer.

use std::sync::LazyLock;

use finding::Category;
use proptest::prelude::*;
use proptest::sample::Index;
use proptest::test_runner::RngSeed;

use crate::{diagnose, samples};

static SAMPLES: LazyLock<Vec<String>> = LazyLock::new(samples::all);
const SPLICES: [&str; 10] =
    ["\n", "é", "0", "99999999999999", "99999999999999999999999", "-", "(", "->", "\u{1b}[", "1e308"];

fn assert_sane(log: &[u8]) {
    let lines = log.split(|byte| *byte == b'\n').count() as u64;
    let diagnosis = diagnose(&[[b"start ", log].concat()]);
    assert!(diagnosis.verdict.category == Category::Healthy || !diagnosis.verdict.next_steps.is_empty());
    for citation in diagnosis.findings.iter().flat_map(|finding| &finding.citations) {
        assert!((1..=lines).contains(&citation.line) && !citation.text.contains('\x1b'), "{citation:?}");
    }
    assert!(diagnosis.series.iter().flat_map(|series| &series.points).all(|point| (point.x + point.y).is_finite()));
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 128, rng_seed: RngSeed::Fixed(5), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn a_log_cut_at_both_ends(sample: Index, ends: [Index; 2]) {
        let log = sample.get(&SAMPLES).as_bytes();
        let [a, b] = ends.map(|end| end.index(log.len()));
        assert_sane(&log[a.min(b)..a.max(b)]);
    }

    #[test]
    fn a_log_with_foreign_text_spliced_in(sample: Index, splices: [(Index, Index); 12]) {
        let mut log = sample.get(&SAMPLES).as_bytes().to_vec();
        for (place, splice) in splices {
            let at = place.index(log.len());
            log.splice(at..=at, splice.get(&SPLICES).bytes());
        }
        assert_sane(&log);
    }

    #[test]
    fn lines_of_all_formats_shuffled(picks: [(Index, Index); 32]) {
        let line = |(sample, line): (Index, Index)| *line.get(&sample.get(&SAMPLES).lines().collect::<Vec<_>>());
        assert_sane(picks.map(line).join("\n").as_bytes());
    }

    #[test]
    fn any_bytes_as_any_format(format: Index, bytes: Vec<u8>) {
        let log = format.get(&logs::Format::ALL).parse(&bytes).unwrap();
        prop_assert!(log.lines <= bytes.len() as u64);
    }
}
