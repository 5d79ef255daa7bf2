//! What every command shares: exit statuses, formats and safe writes.

use std::fs;
use std::process::{Command, Output};

use tempfile::TempDir;

const LOG: &str = "Exception in thread \"main\" java.lang.OutOfMemoryError: Java heap space\n";

fn folder() -> TempDir {
    let folder = TempDir::new().unwrap();
    fs::write(folder.path().join("app.log"), LOG).unwrap();
    folder
}

fn command(folder: &TempDir, line: &str) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_whyoom"));
    command.args(line.split(' ')).current_dir(folder).env_remove("CLICOLOR_FORCE");
    command
}

fn run(folder: &TempDir, line: &str) -> Output {
    command(folder, line).output().unwrap()
}

fn refusal(folder: &TempDir, line: &str) -> String {
    let output = run(folder, line);
    assert_eq!((output.status.code(), output.stdout.len()), (Some(2), 0), "{line}");
    String::from_utf8(output.stderr).unwrap()
}

#[test]
fn the_extension_chooses_the_format_and_a_report_can_be_written_again() {
    let folder = folder();
    for (file, start) in [("r.html", "<!DOCTYPE"), ("r.html", "<!DOCTYPE"), ("r.md", "## "), ("r.json", "{")] {
        assert!(run(&folder, &format!("-o {file} .")).status.success());
        assert!(fs::read_to_string(folder.path().join(file)).unwrap().starts_with(start));
    }
}

#[test]
fn evidence_is_never_overwritten() {
    let folder = folder();
    for line in ["app.log -o ./app.log", ". -o app.log"] {
        assert!(refusal(&folder, line).contains("one of the inputs"));
    }
    assert_eq!(fs::read_to_string(folder.path().join("app.log")).unwrap(), LOG);
}

#[test]
fn a_failure_names_its_cause_safely_and_leaves_no_file() {
    let folder = folder();
    assert!(refusal(&folder, "gone\u{202e}.log -o r.html").contains(r"gone\u{202e}.log"));
    assert!(refusal(&folder, "app.log -o no/r.html").contains("folder does not exist"));
    assert!(refusal(&folder, "diagnsoe app.log").contains("whyoom diagnose"));
    assert_eq!(fs::read_dir(&folder).unwrap().count(), 1);
}

#[test]
fn only_a_listed_verdict_fails() {
    let folder = folder();
    assert_eq!(run(&folder, "app.log --fail-on healthy").status.code(), Some(0));
    let line = "--fail-on leak,spike diagnose app.log --fail-on undersized,undetermined";
    assert_eq!(run(&folder, line).status.code(), Some(1));
}

#[test]
fn a_pipe_gets_no_colour_and_may_close() {
    let folder = folder();
    let printed = run(&folder, "app.log -o /dev/stdout").stdout;
    assert!(!printed.is_empty() && !printed.contains(&0x1b));
    let (_, closed) = std::io::pipe().unwrap();
    let output = command(&folder, "app.log").stdout(closed).output().unwrap();
    assert!(output.status.success() && output.stderr.is_empty());
}
