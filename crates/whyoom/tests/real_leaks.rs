//! Dumps of real JVMs with a known leak, and of their healthy twins.

use std::path::Path;
use std::process::Command;

use serde_json::Value;

const PROGRAMS: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/programs");
/// No collection runs but those that the program asks for.
const ROOMY: &[&str] = &["-Xms512m", "-Xmn256m"];

fn java(folder: &Path, program: &str, flags: &[&str], arguments: &[&str]) {
    let compiled = Command::new("javac").arg("-d").arg(folder).arg(format!("{PROGRAMS}/{program}.java")).status();
    assert!(compiled.unwrap().success());
    run_compiled(folder, program, flags, arguments);
}

fn run_compiled(folder: &Path, program: &str, flags: &[&str], arguments: &[&str]) {
    let path = std::env::var_os("PATH").unwrap();
    let java = std::env::split_paths(&path).map(|bin| bin.join("java")).find(|java| java.exists()).unwrap();
    let mut command = Command::new(java);
    command.env_clear().current_dir(folder).args(["-XX:TieredStopAtLevel=1", "-cp", "."]).args(flags);
    let done = command.arg(program).args(arguments).output().unwrap();
    assert!(done.status.success(), "{}", String::from_utf8_lossy(&done.stderr));
}

fn diagnose(folder: &Path, files: &[&str]) -> Value {
    let mut whyoom = Command::new(env!("CARGO_BIN_EXE_whyoom"));
    let done = whyoom.current_dir(folder).args(files).args(["--no-cache", "--format", "json"]).output().unwrap();
    assert!(done.status.success(), "{}", String::from_utf8_lossy(&done.stderr));
    serde_json::from_slice(&done.stdout).unwrap()
}

fn holders(finding: &Value) -> Vec<&str> {
    let mut names: Vec<_> =
        finding["holders"].as_array().into_iter().flatten().map(|it| it["name"].as_str().unwrap()).collect();
    names.sort_unstable();
    names
}

/// Gives what the first finding frees.
fn check(scenario: &str, area: &str, expected: &[&str]) -> Value {
    let scratch = tempfile::tempdir().unwrap();
    let folder = scratch.path();
    java(folder, "Leaks", ROOMY, &[scenario, "leak", "1.hprof", "2.hprof"]);
    run_compiled(folder, "Leaks", ROOMY, &[scenario, "healthy", "3.hprof", "4.hprof"]);

    let leaking = diagnose(folder, &["2.hprof", "1.hprof"]);
    assert_eq!(holders(&leaking["findings"][0]), expected, "{:#}", leaking["verdict"]);
    assert_eq!([&leaking["verdict"]["category"], &leaking["verdict"]["area"]], ["leak", area]);
    let names = || leaking["findings"].as_array().unwrap().iter().flat_map(holders);
    assert_eq!(names().find(|name| name.starts_with("jdk.internal.ref")), None, "nobody could fix that");
    let healthy = diagnose(folder, &["3.hprof", "4.hprof"]);
    assert_eq!(healthy["verdict"]["category"], "healthy", "{:#}", healthy["verdict"]);
    leaking["findings"][0]["frees"].clone()
}

macro_rules! scenarios {
    ($($test:ident: $area:literal, $holders:expr, $field:literal in $range:expr;)*) => {$(
        #[test]
        #[ignore = "needs a JDK"]
        fn $test() {
            let frees = check(&stringify!($test).replace('_', "-"), $area, &$holders);
            assert!($range.contains(&frees[$field].as_u64().unwrap()), "{frees}");
        }
    )*};
}

/// 3,000 items of 2,000 bytes, and their share of the structure.
const ITEMS: std::ops::Range<u64> = 6_000_000..10_000_000;

scenarios! {
    forgotten_timeouts: "heap", ["Leaks.timeouts"], "bytes" in ITEMS;
    own_list: "heap", ["Leaks$Journal.head"], "bytes" in ITEMS;
    history_per_user: "heap", ["Leaks$User.history"], "bytes" in ITEMS;
    future_callbacks: "heap", ["Leaks.shutdown"], "bytes" in ITEMS;
    string_builder: "heap", ["Leaks.transcript"], "bytes" in ITEMS;
    delete_on_exit: "heap", ["java.io.DeleteOnExitHook.files"], "bytes" in ITEMS;
    object_stream: "heap", ["Leaks.wire"], "bytes" in ITEMS;
    local_server: "heap", ["Leaks$Server.sessions"], "bytes" in ITEMS;
    shared_cache_class: "heap", ["Leaks.prices"], "bytes" in ITEMS;
    cleaner: "heap", ["thread Cleaner-0"], "bytes" in ITEMS;
    cleaner_just_due: "heap", ["thread Cleaner-0"], "bytes" in ITEMS;
    weak_map_just_due: "heap", ["Leaks.weakly"], "bytes" in ITEMS;
    weak_keys_just_due: "heap", ["Leaks.byWeakKey"], "bytes" in ITEMS;
    finalizable_just_due: "heap", ["Leaks.byWeakKey"], "bytes" in ITEMS;
    soft_cache: "heap", ["Leaks.byWeakKey"], "bytes" in ITEMS;
    security_provider: "metaspace", ["sun.security.jca.ProviderList.configs"], "loaders" in 30..=30;
    handler_chain: "metaspace", ["java.lang.Thread.defaultUncaughtExceptionHandler"], "loaders" in 30..=30;
    backtrace: "metaspace", ["Leaks.failures"], "loaders" in 30..=30;
    three_holders: "metaspace", ["Leaks.listeners", "Leaks.scripts", "Leaks.steps"], "loaders" in 30..=30;
    plugin_timer: "metaspace", ["thread plugin-clock-*"], "loaders" in 30..=30;
    child_loader: "metaspace", ["Leaks.children"], "loaders" in 30..=30;
    executors: "threads", ["thread pool-*-thread-*"], "threads" in 150..=150;
    slices: "direct", ["Leaks.headers"], "native_bytes" in 30 << 20..=30 << 20;
}

#[test]
#[ignore = "needs a JDK"]
fn work_that_only_frames_hold_is_a_spike() {
    let scratch = tempfile::tempdir().unwrap();
    java(scratch.path(), "Spike", &["-Xmx24m", "-XX:+HeapDumpOnOutOfMemoryError", "-XX:HeapDumpPath=oom.hprof"], &[]);
    let diagnosis = diagnose(scratch.path(), &["oom.hprof"]);
    assert_eq!(diagnosis["verdict"]["category"], "spike");
    assert_eq!(holders(&diagnosis["findings"][0]), ["frame Spike.render"]);
}
