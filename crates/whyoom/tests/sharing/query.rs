use serde_json::json;

use crate::{Desk, shop};

const NOTES: &str = r#"SELECT text(note) AS note, count(*) AS n FROM "shop.Order" GROUP BY 1"#;

#[test]
fn text_from_the_dump_stays_text_in_every_format() {
    let desk = Desk::with(shop("=cmd()\x1b[2J"));
    assert_eq!(desk.text(&["query", "a.hprof", NOTES]), "note              n\n=cmd()\\u{1b}[2J  40\n1 row\n");
    assert_eq!(desk.json(&["query", "a.hprof", NOTES])["rows"], json!([["=cmd()\x1b[2J", 40]]));
    desk.text(&["query", "a.hprof", NOTES, "-o", "notes.csv"]);
    assert_eq!(desk.read("notes.csv"), b"note,n\n\"'=cmd()\x1b[2J\",40\n");
}

#[test]
fn json_says_when_it_was_cut_and_is_whole_when_empty() {
    let desk = Desk::with(shop(""));
    let cut = desk.json(&["query", "a.hprof", "VALUES (1), (2)", "--limit", "1"]);
    assert_eq!(cut, json!({"columns": ["column1"], "sql": null, "rows": [[1]], "truncated": true}));
    assert_eq!(desk.json(&["query", "a.hprof", "SELECT 1 WHERE 0"])["rows"], json!([]));
}

#[test]
fn a_query_may_come_from_a_file_that_windows_saved() {
    let desk = Desk::with(shop("paid"));
    let script = format!("\u{feff}-- notes\r\n{NOTES};\r\n");
    for bytes in [script.clone().into_bytes(), script.encode_utf16().flat_map(u16::to_le_bytes).collect()] {
        desk.write("notes.sql", &bytes);
        let file = std::fs::File::open(desk.0.path().join("notes.sql")).unwrap();
        let mut command = desk.command(env!("CARGO_BIN_EXE_whyoom"));
        assert_eq!(
            command.args(["query", "a.hprof", "--format=csv"]).stdin(file).output().unwrap().stdout,
            b"note,n\npaid,40\n"
        );
    }
}

#[test]
fn a_mistake_is_pointed_at() {
    let pointer = "SELECT clas FROM objects\n              ^\n       Did you mean class?";
    Desk::with(shop("")).assert_refuses(&["query", "a.hprof", "SELECT clas FROM objects", "-o", "out.csv"], pointer);
}
