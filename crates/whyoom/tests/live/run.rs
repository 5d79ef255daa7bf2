use std::fs;

use rustix::process::Signal;
use tempfile::tempdir;

use crate::support::*;

#[test]
fn output_and_exit_code_pass_through_and_nothing_is_left() {
    let folder = tempdir().unwrap();
    for (ending, code) in [("exit 0", 0), ("exit 7", 7), ("kill -TERM $$", 143)] {
        let script = format!("printf 'out\\377'; echo err >&2; {ending}");
        let output = whyoom(folder.path(), &["run", "--", "sh", "-c", &script]).output().unwrap();
        assert_eq!(
            (output.status.code(), &output.stdout[..], &output.stderr[..]),
            (Some(code), &b"out\xff"[..], &b"err\n"[..])
        );
    }
    assert_eq!(whyoom(folder.path(), &["run", "--", "./missing"]).output().unwrap().status.code(), Some(127));
    assert_eq!(names_in(folder.path()), [""; 0]);
}

#[test]
fn a_signal_reaches_the_command() {
    let folder = tempdir().unwrap();
    let script = "trap 'exit 42' TERM; touch ready; while [ -e ready ]; do sleep 0.05; done";
    let mut child = whyoom(folder.path(), &["run", "--", "sh", "-c", script]).spawn().unwrap();
    until(|| folder.path().join("ready").exists());
    signal(&child, Signal::TERM);
    assert_eq!(child.wait().unwrap().code(), Some(42));
}

#[test]
fn a_daemon_that_keeps_the_pipes_is_not_waited_for() {
    let folder = tempdir().unwrap();
    let script = "touch alive; while [ -e alive ]; do sleep 0.05; done & echo started";
    assert_eq!(whyoom(folder.path(), &["run", "--", "sh", "-c", script]).output().unwrap().stdout, b"started\n");
}

#[test]
#[ignore = "needs a JDK"]
fn a_jvm_that_dies_of_memory_is_diagnosed() {
    let folder = tempdir().unwrap();
    let words = ["run", "--dumps", "Ann's dumps", "-o", "report.json", "--"];
    let output = whyoom(folder.path(), &words).args(java_line(&[], "die")).output().unwrap();
    assert!(
        output.status.code() == Some(1) && text(&output.stderr).contains("java.lang.OutOfMemoryError"),
        "{}",
        text(&output.stderr)
    );
    let report: serde_json::Value =
        serde_json::from_slice(&fs::read(folder.path().join("report.json")).unwrap()).unwrap();
    assert_eq!([&report["verdict"]["area"], &report["findings"][0]["holders"][0]["name"]], ["heap", "Subject.kept"]);
    assert!(report["evidence"].to_string().contains("gc-log"), "{report}");
}
