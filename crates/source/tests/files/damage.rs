//! Seeded property tests of cut and corrupted files.

use proptest::prelude::*;
use proptest::sample::Index;
use proptest::test_runner::RngSeed;

use crate::make::*;

const KINDS: usize = 7;
/// The first kinds have a checksum over all their data.
const CHECKED_KINDS: usize = 2;

fn wrapped(kind: usize, data: &[u8]) -> Vec<u8> {
    match kind {
        0 => gzip(data),
        1 => gzip_members(data),
        2 => zstd(data),
        3 => zip(Zip::Streamed, &[("a", data)]),
        4 => zip(Zip::Wide, &[("a", data)]),
        5 => tar(&[("a", data)]),
        _ => gzip(&tar(&[("a", data)])),
    }
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 400,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn a_cut_file_gives_a_prefix_and_a_warning(kind in 0..KINDS, cut: Index) {
        let data = dump(6000);
        let file = wrapped(kind, &data);
        let cut = 600 + cut.index(file.len() - 600);
        match read(&file[..cut]) {
            Ok((contents, warnings)) => {
                let is_between_members = file[cut..].starts_with(b"\x1f\x8b\x08");
                prop_assert!(data.starts_with(&contents[0]));
                prop_assert!(contents[0] == data || !warnings.is_empty() || is_between_members);
            }
            Err(error) => prop_assert!(error.to_string().contains("cut short"), "{error}"),
        }
    }

    #[test]
    fn corruption_never_panics_nor_passes_a_checksum(kind in 0..KINDS, at: Index, near_end: bool, byte: u8) {
        let data = dump(1500);
        let mut file = wrapped(kind, &data);
        let first = if near_end { file.len() - 200 } else { 3 };
        let at = first + at.index(file.len() - first);
        file[at] = byte;
        if let Ok((contents, warnings)) = read(&file) {
            prop_assert!(kind >= CHECKED_KINDS || contents == [data] || !warnings.is_empty());
        }
    }
}
