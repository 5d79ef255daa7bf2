use hprof::builder::DumpBuilder;
use hprof::{Address, Value, ValueType};

use crate::{Desk, empty_dump};

fn list(dump: &mut DumpBuilder, element: Address, size: usize, capacity: usize) -> Address {
    let slots = dump.array(&[vec![element; size], vec![Address::NULL; capacity - size]].concat());
    dump.instance("java.util.ArrayList", &[("elementData", slots.into()), ("size", Value::Int(size as i32))])
}

/// Three rows that waste in every way, beside fields that look alike and waste nothing.
fn wasteful() -> DumpBuilder {
    let mut dump = empty_dump();
    let (shared, shared_text) = (dump.string("shared"), dump.primitives(ValueType::Byte, b"one array"));
    let row = |number: u8| {
        let fields = [
            ("city", dump.string("Leeds")),
            ("alias", dump.instance("java.lang.String", &[("value", shared_text.into())])),
            ("flags", dump.primitives(ValueType::Byte, &[1; 24])),
            ("buffer", dump.zeros(1_000)),
            ("errors", list(&mut dump, shared, 0, 10)),
            ("tags", list(&mut dump, shared, 2, 100)),
            ("total", dump.instance("java.lang.Long", &[("value", Value::Long(number.into()))])),
            ("country", shared),
            ("name", dump.string(&number.to_string())),
            ("key", dump.primitives(ValueType::Byte, &[number + 2; 24])),
            ("lines", list(&mut dump, shared, 6, 10)),
        ];
        dump.string("Leeds");
        dump.instance("Row", &fields.map(|(name, object)| (name, object.into())))
    };
    let rows: Vec<Address> = (0..3).map(row).collect();
    let rows = dump.list(&rows);
    dump.set_static("Sheet", "rows", rows.into());
    dump
}

fn savings(desk: &Desk, file: &str) -> Vec<String> {
    let line =
        |row: &serde_json::Value| format!("{} {} {} {}", row["holder"], row["kind"], row["objects"], row["bytes"]);
    desk.json(&["waste", file])["findings"].as_array().unwrap().iter().map(|row| line(row).replace('"', "")).collect()
}

#[test]
fn each_kind_is_charged_to_its_field() {
    let expected = [
        "Row.buffer zero-filled-arrays 3 3048",
        "Row.tags oversized-collections 3 1176",
        "Row.errors empty-collections 3 240",
        "Row.city duplicate-strings 2 96",
        "Row.flags duplicate-arrays 2 80",
        "Row.total boxed-numbers 3 60",
        "Row.alias duplicate-strings 2 48",
    ];
    assert_eq!(savings(&Desk::with(wasteful()), "a.hprof"), expected);
}

#[test]
fn the_zeros_of_a_redacted_dump_are_not_taken_for_waste() {
    let desk = Desk::with(wasteful());
    desk.text(&["redact", "a.hprof", "-o", "safe.hprof"]);
    assert_eq!(savings(&desk, "safe.hprof").len(), 3);
    assert!(desk.text(&["waste", "safe.hprof"]).contains("was redacted"));
}
