//! The profile reader on whole, cut, reformatted and damaged input.

use std::io::{Read, Write};

use flate2::{Compression, read::GzDecoder, write::GzEncoder};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use whyoom_bazel::Outline;
use whyoom_bazel::simulate::{Rule, build};

fn profile() -> String {
    build(&[Rule::new("_a_impl", 2, 10), Rule::new("_b_impl", 80, 10)], 400, true).profile
}

fn whole_events(text: &[u8]) -> u64 {
    text.windows(8).filter(|window| window == br#""tid":7}"#).count() as u64
}

#[test]
fn a_whole_profile_is_complete() {
    let outline = Outline::read(profile().as_bytes());
    assert_eq!((outline.calls(), outline.damaged, outline.complete, outline.is_full()), (601, 0, true, true));
    assert_eq!(outline.events, 601 + outline.pauses.len() as u64);
}

#[test]
fn an_empty_file_has_nothing() {
    assert_eq!(Outline::read(&b""[..]), Outline::default());
}

#[test]
fn layout_does_not_matter() {
    let value: serde_json::Value = serde_json::from_str(&profile()).unwrap();
    let windows = format!("\u{feff}{}", profile().replace('\n', "\r\n"));
    for text in [value.to_string(), serde_json::to_string_pretty(&value).unwrap(), windows] {
        assert_eq!(Outline::read(text.as_bytes()), Outline::read(profile().as_bytes()));
    }
}

#[test]
fn brackets_and_quotes_in_strings_are_text() {
    let text = profile().replace("/base", "/b[{").replace("_a_impl", r#"}]\"{\\"#);
    let outline = Outline::read(text.as_bytes());
    assert_eq!((outline.calls(), outline.damaged, outline.complete), (601, 0, true));
}

#[test]
fn dropped_or_merged_calls_are_noticed() {
    let rules = [Rule::new("_a_impl", 2, 10), Rule::new("_b_impl", 80, 10)];
    assert!(!Outline::read(build(&rules, 400, false).profile.as_bytes()).is_full());
    assert!(!Outline::read(profile().replacen("_a_impl", "merged 12 events", 1).as_bytes()).is_full());
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 48, rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

    #[test]
    fn cut_json_keeps_every_whole_event(share in 0.0..0.999f64) {
        let text = profile();
        let kept = &text.as_bytes()[..(text.len() as f64 * share) as usize];
        let outline = Outline::read(kept);
        prop_assert_eq!((outline.events, outline.damaged, outline.complete), (whole_events(kept), 0, false));
    }

    #[test]
    fn cut_gzip_keeps_what_inflates(share in 0.0..0.99f64) {
        let mut packer = GzEncoder::new(Vec::new(), Compression::fast());
        packer.write_all(profile().as_bytes()).unwrap();
        let packed = packer.finish().unwrap();
        let kept = &packed[..(packed.len() as f64 * share) as usize];
        let mut inflated = Vec::new();
        prop_assert!(GzDecoder::new(kept).read_to_end(&mut inflated).is_err());
        let outline = Outline::read(GzDecoder::new(kept));
        prop_assert_eq!((outline.events, outline.complete), (whole_events(&inflated), false));
    }

    #[test]
    fn a_damaged_byte_costs_at_most_two_events(
        damage in prop::collection::vec((0.01..1.0f64, prop::sample::select(&b"{}[]\"\\,\n\0\xff9e-"[..])), 1..12),
    ) {
        let mut bytes = profile().into_bytes();
        let all = whole_events(&bytes);
        for &(share, byte) in &damage {
            let at = (bytes.len() as f64 * share) as usize;
            bytes[at] = byte;
        }
        prop_assert!(Outline::read(&bytes[..]).events + 2 * damage.len() as u64 >= all);
    }
}
