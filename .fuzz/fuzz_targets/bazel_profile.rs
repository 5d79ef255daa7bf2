//! A Bazel trace profile.
#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| drop(bazel::Outline::read(bytes)));
