//! An hsperfdata file.
#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| drop(live::Counters::parse(bytes)));
