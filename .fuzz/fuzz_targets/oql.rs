//! A query in MAT's OQL.
#![no_main]

libfuzzer_sys::fuzz_target!(|text: &str| drop(query::oql::translate(text)));
