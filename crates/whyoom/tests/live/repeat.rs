use std::process::Command;

use serde_json::Value;

use crate::support::*;

fn repeat(subject: &Subject, flags: &[&str], script: &str) -> Command {
    subject.whyoom(&[&["repeat", "--runs", "6", "--format", "json"], flags, &["--", "bash", "-c", script]].concat())
}

fn column(rows: &Value, key: &str) -> Vec<Value> {
    rows.as_array().unwrap().iter().map(|row| row[key].clone()).collect()
}

#[test]
#[ignore = "needs a JDK"]
fn the_jvm_that_serves_is_found_and_its_neighbour_left_alone() {
    let (server, mut bystander) = (Subject::start(&[], "heap"), Subject::start(&[], "heap"));
    let script = format!("cd {}; {WORK}", server.folder.path().display());
    let report = json(&repeat(&bystander, &["--fail-on", "leak"], &script).output().unwrap(), 1);
    assert_eq!(column(&report["jvms"], "pid"), [server.child.id()]);
    assert_eq!(report["verdict"]["area"], "heap");
    assert_eq!(column(&report["findings"][0]["holders"], "name"), ["Subject.kept"]);
    assert_eq!((report["dumps"].as_array().unwrap().len(), report["runs"].as_array().unwrap().len()), (2, 6));
    assert!(!bystander.was_attached_to());
    bystander.assert_unharmed();
}

#[test]
#[ignore = "needs a JDK"]
fn loaders_are_measured_without_counters_or_explicit_collections() {
    let subject = Subject::start(&["-XX:+PerfDisableSharedMem", "-XX:+DisableExplicitGC"], "loaders");
    let report = answer(&mut repeat(&subject, &["--pid", &subject.pid], WORK));
    assert_eq!([&report["verdict"]["category"], &report["verdict"]["area"]], ["leak", "metaspace"]);
    assert_eq!(column(&report["findings"][0]["holders"], "name"), ["Subject.kept"]);
    assert!(report["jvms"][0]["measurements"][5]["classes"].as_u64() > Some(600));
}

#[test]
#[ignore = "needs a JDK"]
fn a_clean_jvm_is_healthy_and_a_failed_run_is_told() {
    let subject = Subject::start(&[], "nothing");
    let script = format!("{WORK}; echo noise; [ -e failed ] || {{ touch failed; exit 3; }}");
    let report = answer(&mut repeat(&subject, &["--pid", &subject.pid, "--fail-on", "leak"], &script));
    assert_eq!(report["verdict"]["category"], "healthy");
    assert_eq!(report["warnings"][0], "The command failed in run 1, with exit code 3.");
    assert_eq!(names_in(subject.folder.path()), ["failed", "port", "stdout"]);
}

#[test]
#[ignore = "needs a JDK"]
fn a_daemon_that_the_command_starts_and_restarts_is_followed() {
    let folder = tempfile::tempdir().unwrap();
    let stop = "rm port; while kill -0 $(< pid); do sleep 0.05; done";
    let start = "(setsid \"$@\" & echo $! > pid); until [ -e port ]; do sleep 0.05; done";
    let script =
        format!("echo >> runs; if [ $(wc -l < runs) = 2 ]; then {stop}; fi; [ -e port ] || {{ {start}; }}; {WORK}");
    let words = ["repeat", "--runs", "5", "--format", "json", "--", "bash", "-c", &script, "bash"];
    let report = answer(whyoom(folder.path(), &words).args(java_line(&[], "nothing")));
    assert_eq!(column(&report["jvms"], "found"), ["started", "started"]);
    assert!(report["warnings"][0].as_str().unwrap().contains("restarted in run 2"), "{report}");
    assert_eq!(report["verdict"]["category"], "healthy");
}

#[test]
fn a_command_without_a_jvm_decides_nothing() {
    let folder = tempfile::tempdir().unwrap();
    let report = answer(&mut whyoom(folder.path(), &["repeat", "--runs", "3", "--format", "json", "--", "true"]));
    assert_eq!(report["verdict"]["category"], "undetermined");
    assert_refused(&mut whyoom(folder.path(), &["repeat", "--", "./missing"]), "cannot run ./missing");
}
