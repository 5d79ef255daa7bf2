//! An HPROF file, through the index to the diagnosis.
#![no_main]

use heap::{Heap, Model, Options, QuickHistogram};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let input = source::Input::from_bytes("fuzz", bytes.to_vec());
    let options = Options { model: if bytes.len() % 4 == 0 { Model::Mat } else { Model::Jvm }, ..Options::default() };
    drop(QuickHistogram::count(&input, &options));
    if let Ok(heap) = Heap::open(&input, &options) {
        leaks::diagnose(&heap, |_| Vec::new()).expect("an indexed dump has a diagnosis");
    }
});
