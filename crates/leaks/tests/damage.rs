//! Cut and corrupted dumps, from the first byte through to the diagnosis.

use heap::{Address, Heap, Options, QuickHistogram};
use hprof::builder::DumpBuilder;
use proptest::prelude::*;
use proptest::sample::Index;
use proptest::test_runner::{Config, RngSeed};
use source::Input;

fn sample() -> Vec<u8> {
    let mut dump = DumpBuilder::new();
    let mut plugins = Vec::new();
    for number in 0..4 {
        let loader = dump.instance("java.lang.ClassLoader", &[]);
        dump.define("shop.Plugin", "java.lang.Object", loader, &[]);
        let name = dump.string("plugin");
        let plugin = dump.instance("shop.Plugin", &[("name", name.into())]);
        plugins.push(dump.instance("java.lang.ref.SoftReference", &[("referent", plugin.into())]));
        plugins.push(plugin);
        dump.thread(
            &format!("poll-{number}"),
            &[("contextClassLoader", loader.into())],
            &[("shop.Plugin.run", &[plugin])],
        );
    }
    let list = dump.list(&plugins);
    dump.set_static("shop.Shop", "plugins", list.into());
    dump.root(Address(8));
    dump.finish()
}

/// The warnings of the diagnosis, or the cause of the refusal.
fn outcome(bytes: Vec<u8>) -> Result<Vec<String>, String> {
    let input = Input::from_bytes("damaged", bytes);
    let quick = QuickHistogram::count(&input, &Options::default());
    let heap = Heap::open(&input, &Options::default()).map_err(|error| error.to_string())?;
    assert!(quick.is_ok(), "{quick:?}");
    Ok(whyoom_leaks::diagnose(&heap, |_| Vec::new()).map_err(|error| error.to_string())?.warnings)
}

#[test]
fn two_dumps_in_one_file_can_be_told_apart() {
    let input = Input::from_bytes("two", [sample(), DumpBuilder::new().finish()].concat());
    let open = |dump| Heap::open(&input, &Options { dump, ..Options::default() });
    assert_eq!([open(0).unwrap().threads().len(), open(1).unwrap().threads().len()], [4, 0]);
    assert!(open(0).unwrap().warnings()[0].contains("holds 2 dumps"));
    assert!(open(2).err().unwrap().to_string().contains("no number 3"));
}

proptest! {
    #![proptest_config(Config { cases: 400, rng_seed: RngSeed::Fixed(2), failure_persistence: None, ..Config::default() })]

    #[test]
    fn a_cut_is_never_silent(end: Index) {
        let mut bytes = sample();
        bytes.truncate(end.index(bytes.len()));
        match outcome(bytes) {
            Ok(warnings) => prop_assert!(warnings.iter().any(|warning| warning.contains("incomplete"))),
            Err(cause) => prop_assert!(cause.contains("cut short") || cause.contains("JAVA PROFILE"), "{cause}"),
        }
    }

    #[test]
    fn corruption_gives_a_result_or_a_cause(changes in prop::collection::vec(any::<(Index, u8)>(), 1..6)) {
        let mut bytes = sample();
        for (at, byte) in changes {
            *at.get_mut(&mut bytes) = byte;
        }
        prop_assert!(outcome(bytes).err().is_none_or(|cause| cause.starts_with("it")));
    }
}
