use std::fs;
use std::io::Write;

use rustix::process::Signal;
use serde_json::json;

use crate::support::*;

#[test]
#[ignore = "needs a JDK"]
fn ps_lists_limits_and_jvms_without_counters() {
    let plain = Subject::start(&["-XX:+UseG1GC", "-XX:MaxMetaspaceSize=100m"], "nothing");
    let mute = Subject::start(&["-XX:+PerfDisableSharedMem"], "nothing");
    let listing = answer(&mut plain.whyoom(&["ps", "--format", "json"]));
    let row = |subject: &Subject| {
        listing["jvms"].as_array().unwrap().iter().find(|row| row["pid"] == subject.child.id()).unwrap()
    };
    assert_eq!([&row(&plain)["heap_limit"], &row(&plain)["metaspace_limit"]], [64 << 20, 100 << 20]);
    assert!(row(&plain)["heap_used"].as_u64() > Some(0) && row(&plain)["metaspace_used"].as_u64() > Some(0));
    assert_eq!(
        [&row(&mute)["main"], &row(&mute)["heap_used"], &row(&mute)["flags"][0]],
        [&json!("Subject"), &json!(null), &json!("-Xmx64m")]
    );
    assert_refused(&mut mute.whyoom(&["watch", &mute.pid]), "shares no counters");
}

#[test]
#[ignore = "needs a JDK"]
fn watching_prints_lines_and_only_reads() {
    let (mut one, two) = (Subject::start(&[], "nothing"), Subject::start(&[], "nothing"));
    let printed = text(&one.whyoom(&["watch", &one.pid, &two.pid, "--for", "300ms"]).output().unwrap().stdout);
    for pid in [&one.pid, &two.pid] {
        assert!(printed.contains(&format!("Subject (pid {pid}): heap ")), "{printed}");
    }
    assert!(printed.contains("UNDETERMINED") && !printed.contains('\x1b') && !one.was_attached_to());
    one.assert_unharmed();
}

#[test]
#[ignore = "needs a JDK"]
fn a_leak_is_captured_once_and_its_recording_gives_the_same_verdict() {
    let mut subject = Subject::start(&["-XX:+UseG1GC"], "creep");
    let words = ["--record", "rec", "--interval", "20ms", "--dump-at", "50%", "--format", "json"];
    let watcher = subject.whyoom(&["watch", &subject.pid]).args(words).spawn().unwrap();
    let recording = subject.path("rec");
    for step in 1..=22 {
        until(|| fs::read_to_string(&recording).is_ok_and(|text| text.contains("reading")));
        subject.child.stdin.as_mut().unwrap().write_all(b"+").unwrap();
        // A capture causes collections too, so the kept bytes are the only sure sign of a step.
        let old = |line: &str| serde_json::from_str::<serde_json::Value>(line).ok()?["reading"]["old"].as_u64();
        until(|| fs::read_to_string(&recording).unwrap().lines().filter_map(old).any(|old| old >= step * 2_000_000));
    }
    signal(&watcher, Signal::INT);
    let diagnosis = json(&watcher.wait_with_output().unwrap(), 0);
    assert_eq!([&diagnosis["verdict"]["category"], &diagnosis["verdict"]["area"]], ["leak", "heap"], "{diagnosis}");
    assert_eq!(diagnosis["findings"][0]["holders"][0]["name"], "Subject.kept");
    assert_eq!(names_in(subject.folder.path()).iter().filter(|name| name.starts_with("whyoom-")).count(), 1);
    let replayed = answer(&mut subject.whyoom(&["rec", "--format", "json"]));
    assert_eq!(replayed["verdict"]["headline"], diagnosis["verdict"]["headline"]);
}

#[test]
#[ignore = "needs a JDK"]
fn watching_ends_with_the_jvm() {
    let mut subject = Subject::start(&[], "nothing");
    let watcher = subject.whyoom(&["watch", &subject.pid, "--record", "rec", "--format", "json"]).spawn().unwrap();
    until(|| fs::read_to_string(subject.path("rec")).is_ok_and(|text| text.contains("reading")));
    subject.child.kill().unwrap();
    let diagnosis = json(&watcher.wait_with_output().unwrap(), 0);
    assert!(diagnosis["verdict"]["headline"].as_str().unwrap().contains("ended"), "{diagnosis}");
}
