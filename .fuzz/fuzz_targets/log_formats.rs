//! Any text, read as each log format by itself.
#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    for format in logs::Format::ALL {
        drop(format.parse(bytes));
    }
});
