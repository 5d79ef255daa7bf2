//! Bazel's evidence and the `bazel` commands, on simulated builds.

use std::fs;
use std::path::Path;
use std::process::{Command, Output};

use bazel::simulate::{Rule, build};
use serde_json::Value;
use tempfile::TempDir;

const CRASH: &str = "Analyzing: 600 targets (9 packages loaded)\n\
    FATAL: bazel ran out of memory and crashed. Printing stack trace:\n\
    net.starlark.java.eval.Starlark$UncheckedEvalError: OutOfMemoryError thrown during Starlark evaluation (//a:b)\n\
    \tat <starlark>._a_impl(/ws/a.bzl:4)\nCaused by: java.lang.OutOfMemoryError: Java heap space\n";
const SUCCESS: &str = "INFO: Analyzed 600 targets\nINFO: Build completed successfully\n";
const SLOW: [&str; 9] =
    ["_a_impl", "_b_impl", "_c_impl", "_d_impl", "_e_impl", "_f_impl", "_g_impl", "_h_impl", "_i_impl"];

fn slow_rules(kib: u64) -> Vec<Rule> {
    SLOW.map(|name| Rule::new(name, 90, kib)).to_vec()
}

/// It needs about 200 MiB.
fn with_hoarder() -> Vec<Rule> {
    [slow_rules(20), vec![Rule { helper: Some("_copy"), ..Rule::new("_hoard_impl", 2, 3000) }]].concat()
}

fn record(folder: &Path, rules: &[Rule], heap_mib: u64, full: bool) {
    let (run, simulated) = (folder.join(format!("{heap_mib}m")), build(rules, heap_mib, full));
    fs::create_dir_all(&run).unwrap();
    fs::write(run.join("profile.gz"), simulated.profile).unwrap();
    fs::write(run.join("gc.log"), simulated.gc_log).unwrap();
    fs::write(run.join("console.log"), if simulated.crashed { CRASH } else { SUCCESS }).unwrap();
}

fn recorded(rules: &[Rule], heaps: &[u64], full: bool) -> TempDir {
    let folder = TempDir::new().unwrap();
    heaps.iter().for_each(|heap| record(folder.path(), rules, *heap, full));
    folder
}

fn whyoom(folder: &Path, words: &[&str]) -> Output {
    let mut command = Command::new(env!("CARGO_BIN_EXE_whyoom"));
    command.current_dir(folder).env("XDG_CACHE_HOME", folder.join(".cache")).args(words).output().unwrap()
}

fn text(folder: &Path, words: &[&str]) -> String {
    let output = whyoom(folder, words);
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap()
}

fn diagnose(folder: &TempDir) -> Value {
    serde_json::from_str(&text(folder.path(), &[".", "--format", "json"])).unwrap()
}

/// The category, then each holder with its confidence.
fn gist(diagnosis: &Value) -> String {
    let mut gist = diagnosis["verdict"]["category"].as_str().unwrap().to_owned();
    for finding in diagnosis["findings"].as_array().unwrap() {
        for holder in finding["holders"].as_array().unwrap() {
            gist += &format!(", {} {}", finding["confidence"].as_str().unwrap(), holder["name"].as_str().unwrap());
        }
    }
    gist
}

#[test]
fn the_hoarder_is_named_and_neither_its_helper_nor_the_last_straw() {
    let diagnosis = diagnose(&recorded(&with_hoarder(), &[100, 300, 400], true));
    assert_eq!(gist(&diagnosis), "leak, likely starlark _hoard_impl");
    assert!(diagnosis["findings"][1]["details"][0] == "The last straw was _a_impl (/ws/a.bzl:4) for //a:b.");
}

#[test]
fn a_helper_that_many_rules_share_is_named() {
    let sharing = SLOW.map(|name| [Rule::new(name, 90, 20), Rule { helper: Some("_copy"), ..Rule::new(name, 9, 700) }]);
    let diagnosis = diagnose(&recorded(sharing.as_flattened(), &[100, 300, 400], true));
    assert_eq!(gist(&diagnosis), "leak, likely starlark _copy");
}

#[test]
fn diffuse_growth_accuses_nobody() {
    let diagnosis = diagnose(&recorded(&slow_rules(300), &[100, 300, 400], true));
    assert_eq!(gist(&diagnosis), "undersized");
    assert!(diagnosis["verdict"]["next_steps"][0].as_str().unwrap().contains("-Xmx384m"));
}

#[test]
fn passing_runs_raise_no_alarm() {
    assert_eq!(gist(&diagnose(&recorded(&slow_rules(300), &[300, 400], true))), "healthy");
}

#[test]
fn weak_evidence_is_called_so_and_gets_the_flags() {
    let without_gc_log = recorded(&with_hoarder(), &[100], true);
    fs::remove_file(without_gc_log.path().join("100m/gc.log")).unwrap();
    let cases = [
        (without_gc_log, "no GC log"),
        (recorded(&with_hoarder(), &[100, 300], false), "under 50 ms"),
        (recorded(&with_hoarder(), &[100, 150], true), "no run with a full profile and a GC log passed"),
    ];
    for (folder, weakness) in cases {
        let diagnosis = diagnose(&folder);
        let verdict = diagnosis["verdict"].to_string();
        assert!(verdict.contains(weakness) && verdict.contains("--record_full_profiler_data"), "{verdict}");
        assert!(gist(&diagnosis).starts_with("undetermined") && !gist(&diagnosis).contains("likely"));
    }
}

#[test]
fn runs_in_one_folder_are_paired_by_their_numbers_or_pauses() {
    let folder = recorded(&with_hoarder(), &[100, 300], true);
    for (heap, log) in [("100m", "gc-100m.log"), ("300m", "server.log")] {
        let rename = |from: &str, to: &str| fs::rename(folder.path().join(heap).join(from), folder.path().join(to));
        rename("profile.gz", &format!("xmx{heap}.json")).unwrap();
        rename("console.log", &format!("out-{heap}.txt")).unwrap();
        rename("gc.log", log).unwrap();
    }
    let diagnosis = diagnose(&folder);
    assert_eq!(gist(&diagnosis), "leak, likely starlark _hoard_impl");
    let run = &diagnosis["sweep"]["runs"][1];
    assert_eq!((run["heap_limit"].as_u64(), run["fitted"].as_bool()), (Some(300 << 20), Some(true)));
}

#[test]
fn the_heatmap_counts_every_call_and_keeps_a_run_whose_profile_is_empty() {
    let folder = recorded(&with_hoarder(), &[80, 100, 300], true);
    fs::write(folder.path().join("80m/profile.gz"), b"\x1f\x8b\x08\0\0\0\0\0\0\xff").unwrap();
    let sweep: Value = serde_json::from_str(&text(folder.path(), &["bazel", "heatmap", ".", "--format=json"])).unwrap();
    let crashed: Vec<_> = sweep["runs"].as_array().unwrap().iter().map(|run| run["crashed"] == true).collect();
    assert_eq!(crashed, [true, true, false]);
    let row = &sweep["functions"][0];
    let calls = |heap| build(&with_hoarder(), heap, true).profile.matches("_hoard_impl").count() as u64;
    let cells = |key: &str| row[key].as_array().unwrap().iter().map(|cell| cell["calls"].as_u64().unwrap());
    assert_eq!(cells("by_run").collect::<Vec<_>>(), [0, calls(100), calls(300)]);
    assert_eq!(cells("before_crash").sum::<u64>(), calls(100));
    let each = row["peak"]["fitted_bytes"].as_u64().unwrap() / calls(300);
    assert!((2700..3300).contains(&(each >> 10)), "{each}");
    let shown = text(folder.path(), &["bazel", "heatmap", "."]);
    assert!(shown.contains("✕ crashed") && shown.contains("empty") && shown.contains("███"), "{shown}");
}

#[test]
fn damage_in_a_profile_is_reported() {
    let folder = recorded(&with_hoarder(), &[300], true);
    let profile = folder.path().join("300m/profile.gz");
    fs::write(&profile, fs::read_to_string(&profile).unwrap().replacen("\"ts\":", "\"ts\":?", 2)).unwrap();
    assert!(diagnose(&folder)["warnings"][0].as_str().unwrap().ends_with("skipped 2 damaged events."));
}

#[test]
fn a_console_alone_accuses_only_at_a_size_limit() {
    let folder = TempDir::new().unwrap();
    fs::write(folder.path().join("ci.log"), CRASH).unwrap();
    assert_eq!(gist(&diagnose(&folder)), "undetermined");
    fs::write(folder.path().join("ci.log"), CRASH.replace("Java heap space", "String length out of range")).unwrap();
    let diagnosis = diagnose(&folder);
    assert_eq!(gist(&diagnosis), "spike, proven starlark _a_impl");
    assert_eq!(diagnosis["verdict"]["area"], "size-limit");
}

#[test]
fn rule_statistics_come_with_their_caveat() {
    let folder = TempDir::new().unwrap();
    let table = "RULE COUNT ACTIONS BYTES EACH\nlib 9 9 900 100\ngen 1 1 2,700 2,700\n";
    fs::write(folder.path().join("rules.txt"), table).unwrap();
    let shown = text(folder.path(), &["rules.txt"]);
    assert!(shown.contains("rule gen has 75%") && shown.contains("can show 0 bytes"), "{shown}");
}

#[cfg(unix)]
mod sweep {
    use std::os::unix::fs::PermissionsExt;

    use super::*;

    /// Plays back the recorded run nearest to its limit, but fails or hangs at the limit in `fail-at` or `hang-at`.
    const FAKE_BAZEL: &str = r#"#!/bin/sh
for word; do
  case $word in
    --output_base=*) base=${word#*=} ;;
    --profile=*) run=$(dirname "${word#*=}") ;;
    --host_jvm_args=-Xlog*) log=${word#*\"}; : > "${log%\"*}" ;;
    --host_jvm_args=-Xmx*) heap=${word#*Xmx}; heap=${heap%m} ;;
  esac
done
echo "${word#//} $heap" >> calls
[ "$word" = shutdown ] && exit 0
if [ "$heap" = "$(cat fail-at 2>/dev/null)" ]; then echo "ERROR: no such package" >&2; exit 1; fi
if [ "$heap" = "$(cat hang-at 2>/dev/null)" ]; then sh -c 'echo $$ > client; exec sleep 600'; fi
[ "$heap" -ge 200 ] && from=recorded/400m || from=recorded/100m
cp $from/profile.gz $from/gc.log "$run"; cat $from/console.log >&2
mkdir -p "$base/out/locked"; chmod 555 "$base/out"
[ "$heap" -ge 200 ] && exit 0
echo "dump at $heap" > "$base/$heap.heapdump.hprof"; exit 33
"#;
    const SWEEP: [&str; 5] = ["bazel", "sweep", "--start=400m", "--max-heap=1g", "--format=json"];

    fn workspace() -> TempDir {
        let folder = TempDir::new().unwrap();
        [100, 400].into_iter().for_each(|heap| record(&folder.path().join("recorded"), &with_hoarder(), heap, true));
        fs::write(folder.path().join("fake-bazel"), FAKE_BAZEL).unwrap();
        fs::set_permissions(folder.path().join("fake-bazel"), fs::Permissions::from_mode(0o755)).unwrap();
        folder
    }

    fn sweep(folder: &TempDir, flags: &[&str], verb: &str) -> Output {
        whyoom(folder.path(), &[&SWEEP[..], flags, &["--", "./fake-bazel", verb, "//all"]].concat())
    }

    /// The limits at which it built. Each build must be followed by a shutdown.
    fn builds(folder: &TempDir) -> Vec<u64> {
        let calls = fs::read_to_string(folder.path().join("calls")).unwrap();
        let calls: Vec<_> = calls.lines().map(|line| line.split_once(' ').unwrap()).collect();
        assert!(calls.chunks(2).all(|pair| pair[1] == ("shutdown", pair[0].1)), "{calls:?}");
        calls.iter().step_by(2).map(|(_, heap)| heap.parse().unwrap()).collect()
    }

    fn refusal(output: Output) -> String {
        assert_eq!(output.status.code(), Some(2));
        String::from_utf8(output.stderr).unwrap()
    }

    #[test]
    fn it_bisects_keeps_one_dump_and_tidies_up() {
        let folder = workspace();
        let output = sweep(&folder, &[], "build");
        assert_eq!(gist(&serde_json::from_slice(&output.stdout).unwrap()), "leak, likely starlark _hoard_impl");
        assert_eq!(builds(&folder), [400, 200, 100, 142, 169, 184, 300]);
        assert_eq!(fs::read_to_string(folder.path().join("whyoom-sweep/heap.hprof")).unwrap(), "dump at 184\n");
        assert_eq!(fs::read_dir(folder.path().join(".cache/whyoom")).unwrap().count(), 0);
    }

    #[test]
    fn it_resumes_after_a_failure_but_not_with_another_command() {
        let folder = workspace();
        fs::write(folder.path().join("fail-at"), "142").unwrap();
        assert!(refusal(sweep(&folder, &[], "build")).contains("no such package"));
        assert!(refusal(sweep(&folder, &[], "cquery")).contains("another command"));
        fs::remove_file(folder.path().join("fail-at")).unwrap();
        assert!(sweep(&folder, &[], "build").status.success());
        assert_eq!(builds(&folder), [400, 200, 100, 142, 142, 169, 184, 300]);
    }

    #[test]
    fn a_run_that_hangs_is_stopped_with_the_client_below_its_wrapper() {
        let folder = workspace();
        fs::write(folder.path().join("hang-at"), "400").unwrap();
        sweep(&folder, &["--timeout=2s", "--min-heap=400m"], "build");
        let state = fs::read_to_string(folder.path().join("whyoom-sweep/sweep.json")).unwrap();
        assert_eq!(serde_json::from_str::<Value>(&state).unwrap()["runs"][0]["outcome"], "stalled");
        if let Ok(status) = fs::read_to_string(folder.path().join("client"))
            .and_then(|pid| fs::read_to_string(format!("/proc/{}/status", pid.trim())))
        {
            assert!(!status.contains("sleeping"), "{status}");
        }
    }

    #[test]
    fn a_folder_with_other_files_is_left_alone() {
        let folder = workspace();
        assert!(refusal(sweep(&folder, &["--dir=recorded"], "build")).contains("not empty"));
        assert!(!folder.path().join("calls").exists());
    }
}
