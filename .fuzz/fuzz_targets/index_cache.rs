//! A cached index with some bytes changed or cut off gives the same answer as a whole one.
#![no_main]

use std::sync::LazyLock;

use heap::{Heap, Options};

struct Fixture {
    _folder: tempfile::TempDir,
    dump: source::Input,
    index: Vec<u8>,
    answer: Vec<u64>,
}

fn answer(dump: &source::Input) -> Vec<u64> {
    let heap = Heap::open(dump, &Options { cache: true, ..Options::default() }).unwrap();
    (0..heap.count()).map(|index| heap.retained(heap::ObjectId::from_index(index))).collect()
}

static FIXTURE: LazyLock<Fixture> = LazyLock::new(|| {
    let folder = tempfile::tempdir().unwrap();
    // SAFETY: no other thread reads the environment before the first input.
    unsafe { std::env::set_var("XDG_CACHE_HOME", folder.path()) };
    let mut builder = hprof::builder::DumpBuilder::new();
    let name = builder.string("cached");
    builder.thread("main", &[], &[("shop.Shop.main", &[name])]);
    let path = folder.path().join("dump.hprof");
    std::fs::write(&path, builder.finish()).unwrap();
    let dump = source::open(&path).unwrap().remove(0);
    let answer = answer(&dump);
    Fixture { _folder: folder, index: std::fs::read(&heap::cache::entries()[0].path).unwrap(), dump, answer }
});

libfuzzer_sys::fuzz_target!(|input: (Option<u16>, Vec<(u16, u8)>)| {
    let (cut, changes) = input;
    let mut index = FIXTURE.index.clone();
    for (at, byte) in changes {
        index[usize::from(at) % FIXTURE.index.len()] = byte;
    }
    index.truncate(cut.map_or(usize::MAX, usize::from));
    std::fs::write(&heap::cache::entries()[0].path, index).unwrap();
    assert_eq!(answer(&FIXTURE.dump), FIXTURE.answer);
});
