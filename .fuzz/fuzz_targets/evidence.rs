//! Any text, through every log format, recordings and saved diagnoses, to the verdict.
#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let input = source::Input::from_bytes("fuzz", bytes.to_vec());
    drop(triage::diagnose_inputs(vec![input], &triage::Options::default()));
});
