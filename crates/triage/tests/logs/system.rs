//! The kernel, containers, crashes and the budget.

use finding::Area::{Killed, Metaspace, Native};
use finding::Category::{OsMemory, Undetermined};

use crate::samples::{DOCKER_INSPECT, HS_ERR, KERNEL_KILL, POD_DESCRIPTION, POD_JSON, VANISHED_DAEMON, WRAPPED_ERROR};
use crate::samples::{POD_YAML, gc_log, unified_line};
use crate::{assert_says, diagnose, verdict};

#[test]
fn a_kill_names_victim_invoker_limit_and_neighbours() {
    let diagnosis = diagnose(&[KERNEL_KILL]);
    assert_eq!(diagnosis.evidence[0].summary, "1 kill");
    assert_says(&diagnosis, &["java (pid 5120)", "limit of 2.0 GiB", "VM Thread", "node (pid 5001) 100 MiB"]);
}

#[test]
fn a_vanished_daemon_is_joined_to_the_kill_of_its_pid_only() {
    let other_kill = KERNEL_KILL.replace("5120", "6000");
    let joined = diagnose(&[VANISHED_DAEMON, &(KERNEL_KILL.to_owned() + &other_kill)]);
    assert_eq!((joined.verdict.category, joined.findings.len()), (OsMemory, 1));
    assert!(joined.verdict.headline.contains("5120"));

    let apart = diagnose(&[VANISHED_DAEMON, &other_kill]);
    assert_eq!(apart.verdict.category, Undetermined);
    assert_says(&apart, &["Evidence about process 6000"]);
}

#[test]
fn the_kill_of_another_program_does_not_outweigh_the_jvms_own_error() {
    assert_eq!(verdict(&[WRAPPED_ERROR, &KERNEL_KILL.replace("java", "mysqld")]), (Undetermined, Some(Metaspace)));
}

#[test]
fn every_form_of_a_container_gives_its_limit_and_budget() {
    for form in [POD_DESCRIPTION, POD_JSON, &POD_JSON.replace('\n', ""), POD_YAML, DOCKER_INSPECT] {
        let diagnosis = diagnose(&[form]);
        assert_eq!(diagnosis.verdict.headline, "the container billing was OOMKilled at its limit of 2.0 GiB");
        assert_says(&diagnosis, &["-Xmx1536m"]);
        let budget = diagnosis.budget.unwrap();
        assert!(budget.limit == 2 << 30 && budget.total() > budget.limit);
    }
}

#[test]
fn code_137_without_oomkilled_is_not_called_a_kill_for_memory() {
    let probe = POD_DESCRIPTION.replace("OOMKilled", "Error") + "Container billing failed liveness probe\n";
    let docker = DOCKER_INSPECT.replace("true", "false");
    let pod = POD_JSON.replace("OOMKilled", "Error");
    for form in [probe, docker, pod] {
        assert_eq!(verdict(&[&form]), (Undetermined, None), "{form}");
    }
}

#[test]
fn a_heap_larger_than_the_machine_explains_a_silent_death() {
    let daemon_log = "daemonOpts=-Xmx8g\nMemory: 4k page, physical 7340032k(5000000k free), swap 0k(0k free)";
    assert_eq!(verdict(&[VANISHED_DAEMON, daemon_log]), (OsMemory, Some(Killed)));
    assert_eq!(verdict(&[VANISHED_DAEMON, &daemon_log.replace("8g", "2g")]), (Undetermined, None));
    assert_eq!(verdict(&[daemon_log]), (Undetermined, None));
}

#[test]
fn a_steady_heap_is_cleared_of_a_kill() {
    let diagnosis = diagnose(&[POD_DESCRIPTION, &gc_log(|_| 36, unified_line)]);
    assert_eq!(diagnosis.verdict.category, OsMemory);
    assert!(diagnosis.cleared[0].contains("steady at 36 MiB"));
}

#[test]
fn a_refused_allocation_gets_its_cause() {
    let compiling = "JavaThread \"C2 CompilerThread0\"\nCurrent CompileTask:\nC2: 9 8  4  app.Big::run (9 bytes)\n";
    let causes = [
        ("AS infinity/", "AS 6300000k/", "ulimit -v"),
        ("MemAvailable:    8388608", "MemAvailable:    1024", "other processes used about 14 GiB"),
        ("Committed_AS:    4194304", "Committed_AS:    8380000", "overcommit"),
        ("JavaThread \"main\"", compiling, "exclude,app.Big::run"),
    ];
    for (normal, changed, words) in causes {
        let diagnosis = diagnose(&[HS_ERR.replace(normal, changed)]);
        assert_eq!((diagnosis.verdict.category, diagnosis.verdict.area), (OsMemory, Some(Native)));
        assert_says(&diagnosis, &[words]);
    }
    assert_eq!(diagnose(&[HS_ERR]).verdict.headline, "the operating system refused the JVM 64 MiB");
}

#[test]
fn a_segmentation_fault_is_not_about_memory() {
    let log =
        "# A fatal error has been detected by the Java Runtime Environment:\n#\n#  SIGSEGV (0xb) at pc=0x0, pid=7001\n";
    assert_eq!(verdict(&[log]), (Undetermined, None));
    assert_says(&diagnose(&[log]), &["not for lack of memory"]);
}
