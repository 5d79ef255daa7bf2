use std::io::Read;

use hprof::{Value, ValueType};
use serde_json::json;

use crate::{Desk, contains, shop};

const SECRET: &[u8; 8] = b"hunter22";

fn desk() -> Desk {
    let (mut dump, number) = (shop("hunter22"), Value::Long(i64::from_be_bytes(*SECRET)));
    for (element, times) in [(ValueType::Char, 1), (ValueType::Long, 1), (ValueType::Byte, 100_000)] {
        dump.primitives(element, &SECRET.repeat(times));
    }
    dump.set_static("shop.Till", "pin", number);
    let card = dump.instance("shop.Card", &[("size", number)]);
    dump.thread("clerk-7", &[("eetop", number)], &[("shop.Till.ring", &[card])]);

    let jar = dump.string("/home/hunter22/plugin.jar");
    let url = dump.instance("java.net.URL", &[("path", jar.into())]);
    let urls = dump.list(&[url]);
    let class_path = dump.instance("jdk.internal.loader.URLClassPath", &[("path", urls.into())]);
    dump.instance("java.lang.ClassLoader", &[("ucp", class_path.into())]);

    // A string literal among the JVM's symbols.
    let symbol = [&[1, 0, 0, 0, 0, 0, 0, 0, 16][..], &[0xEE; 8], SECRET].concat();
    let desk = Desk::new();
    desk.write("a.hprof", &[dump.finish(), symbol].concat());
    desk
}

#[test]
fn only_the_listed_names_survive() {
    let desk = desk();
    let report = desk.json(&["redact", "a.hprof", "-o", "safe.hprof"]);
    assert_eq!(report["kept_text"], json!(["/plugin.jar", "clerk-7"]));
    let copy = desk.read("safe.hprof");
    assert!(!contains(&copy, b"hunt") && contains(&copy, b"clerk-7") && contains(&copy, b"plugin.jar"));

    assert_eq!(desk.json(&["redact", "a.hprof", "-o", "strict.hprof", "--strict"])["kept_text"], json!([]));
    let copy = desk.read("strict.hprof");
    assert!([&b"hunt"[..], b"clerk", b"plugin"].iter().all(|text| !contains(&copy, text)));
}

#[test]
fn a_part_of_a_shared_array_is_kept_without_the_rest() {
    let mut dump = shop("");
    let shared: Vec<u8> = "pass=hunter22;name=web".encode_utf16().flat_map(u16::to_be_bytes).collect();
    let characters = dump.primitives(ValueType::Char, &shared);
    let fields = [("value", characters.into()), ("offset", Value::Int(19)), ("count", Value::Int(3))];
    let name = dump.instance("java.lang.String", &fields);
    dump.instance("java.lang.ClassLoader", &[("name", name.into())]);
    let desk = Desk::with(dump);
    assert_eq!(desk.json(&["redact", "a.hprof", "-o", "safe.hprof"])["kept_text"], json!(["web"]));
    let copy = desk.read("safe.hprof");
    assert!(contains(&copy, b"\0\0\0w\0e\0b") && !contains(&copy, b"h\0u\0n"));
}

#[test]
fn a_compressed_copy_is_the_same_copy() {
    let desk = desk();
    for name in ["safe.hprof", "safe.hprof.gz"] {
        desk.text(&["redact", "a.hprof", "-o", name]);
    }
    let mut unpacked = Vec::new();
    flate2::read::MultiGzDecoder::new(&desk.read("safe.hprof.gz")[..]).read_to_end(&mut unpacked).unwrap();
    assert!(unpacked == desk.read("safe.hprof"));
    let findings = |file| desk.json(&[file])["findings"].clone();
    assert_eq!(findings("safe.hprof.gz"), findings("a.hprof"));
}

#[test]
fn what_cannot_be_parsed_is_refused() {
    let desk = desk();
    let whole = desk.read("a.hprof");
    let segment = |body: &[u8]| {
        [&whole[..31], &[0x1C, 0, 0, 0, 0], &(body.len() as u32).to_be_bytes(), body, &whole[31..]].concat()
    };
    let stray_instance = [&[0x21][..], &[8; 20], &8u32.to_be_bytes(), SECRET].concat();
    let cases = [
        (whole[..whole.len() / 2].to_vec(), "cut short"),
        ([&whole[..], b"password=hunter22"].concat(), "unknown tag"),
        (whole.repeat(2), "several dumps"),
        (segment(b"\x77hunter22"), "unknown tag 0x77"),
        (segment(&stray_instance), "does not match any class"),
    ];
    for (bytes, cause) in cases {
        desk.write("bad.hprof", &bytes);
        desk.assert_refuses(&["redact", "bad.hprof", "-o", "safe.hprof"], cause);
    }
}

#[test]
fn no_file_is_overwritten() {
    let desk = desk();
    desk.write("old.hprof.gz", b"precious");
    desk.assert_refuses(&["redact", "a.hprof", "-o", "./a.hprof"], "one of the inputs");
    desk.assert_refuses(&["redact", "a.hprof", "-o", "old.hprof.gz"], "already exists");
    assert!(contains(&desk.read("a.hprof"), SECRET) && desk.read("old.hprof.gz") == b"precious");
}
