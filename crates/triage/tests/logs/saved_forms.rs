//! A log as people save it gives the verdict of the clean one.

use crate::{diagnose, samples};

fn each_line(text: &str, change: impl Fn(&str) -> String) -> Vec<u8> {
    text.lines().map(|line| change(line) + "\n").collect::<String>().into_bytes()
}

fn utf16(text: &str, bytes: fn(u16) -> [u8; 2]) -> Vec<u8> {
    text.encode_utf16().flat_map(bytes).collect()
}

fn forms(text: &str) -> Vec<(&'static str, Vec<u8>)> {
    vec![
        ("CRLF", text.replace('\n', "\r\n").into_bytes()),
        ("BOM", format!("\u{feff}{text}").into_bytes()),
        ("UTF-16LE", utf16(&format!("\u{feff}{text}\u{1f600}"), u16::to_le_bytes)),
        ("UTF-16BE without a mark", utf16(text, u16::to_be_bytes)),
        ("no last line end", text.trim_end().into()),
        ("Markdown fence", format!("```\n{text}\n```\n").into_bytes()),
        ("colours", each_line(text, |line| format!("\x1b[1;31m{line}\x1b[0m"))),
        ("GitHub", each_line(text, |line| format!("2025-03-04T11:20:00.1000000Z {line}"))),
        ("Jenkins", each_line(text, |line| format!("[2025-03-04T11:20:00.100Z] {line}"))),
        ("time of day", each_line(text, |line| format!("11:20:00 {line}"))),
        ("syslog", each_line(text, |line| format!("Mar  4 11:20:00 host app[9]: {line}"))),
        ("compose", each_line(text, |line| format!("app-1  | {line}"))),
    ]
}

#[test]
fn encodings_colours_and_prefixes_change_nothing() {
    for sample in samples::all() {
        let clean = diagnose(&[&sample]).verdict;
        for (name, form) in forms(&sample) {
            assert_eq!(diagnose(&[form]).verdict, clean, "{name} of {sample}");
        }
    }
}

#[test]
fn json_lines_and_a_long_preamble_change_nothing() {
    let documents = [samples::POD_JSON, samples::POD_YAML, samples::DOCKER_INSPECT];
    for sample in samples::all().into_iter().filter(|sample| !documents.contains(&sample.as_str())) {
        let docker = each_line(&sample, |line| format!(r#"{{"log":{:?},"stream":"stdout"}}"#, format!("{line}\n")));
        let one_record = format!(r#"{{"message":"it failed","stack_trace":{sample:?}}}"#).into_bytes();
        let late = ("INFO all is well\n".repeat(300) + &sample).into_bytes();
        let clean = diagnose(&[&sample]).verdict;
        for form in [docker, one_record, late] {
            assert_eq!(diagnose(&[&form]).verdict, clean, "{}", String::from_utf8_lossy(&form));
        }
    }
}

#[test]
fn an_error_split_over_json_fields_is_put_together() {
    let record = r#"{"message":"failed","error.type":"java.lang.OutOfMemoryError","error.message":"Metaspace"}"#;
    assert_eq!(diagnose(&[record]).verdict.area, Some(finding::Area::Metaspace));
}

#[test]
fn an_error_is_found_anywhere_in_an_endless_line() {
    for before in [logs::MAX_LINE - 20, logs::MAX_LINE - 5, logs::MAX_LINE + 7] {
        let diagnosis = diagnose(&[".".repeat(before) + "java.lang.OutOfMemoryError: Metaspace"]);
        let citation = &diagnosis.findings[0].citations[0];
        assert!(citation.line == 1 && citation.text.ends_with("Metaspace") && citation.text.len() < 400);
    }
}
