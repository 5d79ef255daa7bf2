use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::process::Command;

use rustix::process::Signal;

use crate::support::*;

fn capture(subject: &Subject, more: &[&str]) -> Command {
    subject.whyoom(&[&["capture", &subject.pid, "-o", "my evidence", "--format", "json"], more].concat())
}

#[test]
#[ignore = "needs a JDK"]
fn a_capture_is_private_readable_and_never_overwritten() {
    let mut subject = Subject::start(&[], "heap");
    let output = capture(&subject, &[]).output().unwrap();
    assert!(text(&output.stderr).contains("will pause"));
    let folder = subject.path("my evidence");
    assert_eq!(json(&output, 0)["files"].as_array().unwrap().len(), names_in(&folder).len());
    for name in ["", "heap.hprof", "histogram.txt", "flags.txt", "loaders.txt", "threads.txt", "limits.txt"] {
        assert_eq!(fs::metadata(folder.join(name)).unwrap().permissions().mode() & 0o077, 0, "{name}");
    }
    let diagnosis = answer(&mut subject.whyoom(&["my evidence", "--format", "json"]));
    assert_eq!(diagnosis["dumps"].as_array().unwrap().len(), 1);
    assert_refused(&mut capture(&subject, &[]), "never overwrites");
    subject.assert_unharmed();
}

#[test]
#[ignore = "needs a JDK"]
fn neither_counters_nor_a_signal_handler_are_needed() {
    for flag in ["-XX:+PerfDisableSharedMem", "-Xrs"] {
        let mut subject = Subject::start(&[flag], "nothing");
        answer(&mut capture(&subject, &["--no-dump"]));
        let names = names_in(&subject.path("my evidence")).join(" ");
        assert!(names.contains("histogram.txt") && !names.contains("hprof"), "{names}");
        subject.assert_unharmed();
    }
}

#[test]
#[ignore = "needs a JDK"]
fn a_jvm_that_cannot_answer_is_not_signalled() {
    let mut disabled = Subject::start(&["-XX:+DisableAttachMechanism"], "nothing");
    assert_refused(&mut capture(&disabled, &[]), "DisableAttachMechanism");
    let mut deaf = Subject::start(&["-Xrs"], "nothing");
    until(|| fs::remove_file(format!("/tmp/.java_pid{}", deaf.pid)).is_ok());
    assert_refused(&mut capture(&deaf, &[]), "does not handle SIGQUIT");
    let mut stopped = Subject::start(&[], "nothing");
    signal(&stopped.child, Signal::STOP);
    until(|| fs::read_to_string(format!("/proc/{}/stat", stopped.pid)).unwrap().contains(") T "));
    assert_refused(&mut capture(&stopped, &[]), "is stopped");
    for subject in [&mut disabled, &mut deaf, &mut stopped] {
        subject.assert_unharmed();
        assert_eq!(names_in(subject.folder.path()), ["port", "stdout"]);
    }
}

#[test]
#[ignore = "needs a JDK"]
fn a_jvm_that_never_listens_times_out() {
    let subject = Subject::start(&["-XX:+StartAttachListener"], "nothing");
    // Java 8 does not notice that its socket is gone, and later versions cannot replace a folder.
    let socket = format!("/tmp/.java_pid{}", subject.pid);
    until(|| fs::remove_file(&socket).is_ok());
    fs::create_dir(&socket).unwrap();
    let output = capture(&subject, &["--timeout", "1s"]).output().unwrap();
    fs::remove_dir(&socket).unwrap();
    let _ = fs::remove_file(socket + ".tmp");
    assert!(text(&output.stderr).contains("within 1 s"), "{}", text(&output.stderr));
    assert_eq!(names_in(subject.folder.path()), ["port", "stdout"]);
}

#[test]
#[ignore = "needs a JDK"]
fn a_dump_that_cannot_be_written_whole_leaves_nothing() {
    let limited = ["/bin/sh", "-c", "ulimit -f 400; exec \"$@\"", "sh"].map(String::from);
    let subject = Subject::from_words(&[&limited[..], &java_line(&[], "nothing")].concat());
    assert_refused(&mut capture(&subject, &[]), "File too large");
    assert_eq!(names_in(subject.folder.path()), ["port", "stdout"]);
}

#[test]
#[ignore = "needs a JDK"]
fn a_stale_counters_file_does_not_make_a_process_a_jvm() {
    let subject = Subject::start(&[], "nothing");
    let mut innocent = Command::new("sleep").arg("300").spawn().unwrap();
    let maps = fs::read_to_string(format!("/proc/{}/maps", subject.pid)).unwrap();
    let counters = std::path::Path::new(maps.split_whitespace().find(|word| word.contains("hsperfdata")).unwrap());
    let (pid, stale) = (innocent.id().to_string(), counters.with_file_name(innocent.id().to_string()));
    fs::copy(counters, &stale).unwrap();
    assert_refused(&mut subject.whyoom(&["capture", &pid, "-o", "out"]), "not a HotSpot JVM");
    let _ = fs::remove_file(stale);
    assert!(innocent.try_wait().unwrap().is_none());
    innocent.kill().and_then(|()| innocent.wait()).unwrap();
}

#[test]
#[ignore = "needs a JDK"]
fn a_jvm_in_a_container_is_reached_from_the_host() {
    let unshare = ["unshare", "--map-root-user", "--mount-proc", "--pid", "--fork", "--kill-child"];
    if !Command::new(unshare[0]).args(&unshare[1..]).arg("true").status().is_ok_and(|status| status.success()) {
        return eprintln!("skipped: this system does not let users make namespaces");
    }
    // The working folder is moved into the new /tmp, so that both sides still see it. It gets a copy of the class,
    // since the checkout may be under /tmp too.
    let own_tmp = "cp \"$0/Subject.class\" . && mount -t tmpfs none /tmp && mkdir /tmp/work \
        && mount -c --bind . /tmp/work && cd /tmp/work && exec \"$@\"";
    let words = unshare.into_iter().chain(["/bin/sh", "-c", own_tmp, &CLASSES]).map(String::from);
    let java = java_line(&[], "nothing").into_iter().map(|word| if word == *CLASSES { ".".to_owned() } else { word });
    let mut subject = Subject::from_words(&words.chain(java).collect::<Vec<_>>());
    subject.pid = fs::read_to_string(format!("/proc/{0}/task/{0}/children", subject.pid)).unwrap().trim().to_owned();

    let listing = answer(&mut subject.whyoom(&["ps", "--format", "json"]));
    let row =
        listing["jvms"].as_array().unwrap().iter().find(|row| row["pid"].as_u64() == subject.pid.parse().ok()).unwrap();
    assert!(row["in_container"] == true && row["heap_used"].is_u64(), "{row}");
    answer(&mut capture(&subject, &[]));
    assert!(fs::read(subject.path("my evidence/heap.hprof")).unwrap().starts_with(b"JAVA PROFILE"));
    assert!(names_in(format!("/proc/{}/root/tmp", subject.pid).as_ref()).iter().all(|name| !name.contains("whyoom")));
}
