//! The same on dumps that a real JVM wrote.

use crate::{Desk, contains};

/// Runs `Store.java` with an environment of one secret, and gives what it printed.
fn run_store(desk: &Desk, mode: &str) -> String {
    let source = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/sharing/Store.java");
    assert!(desk.command("javac").args(["--release", "8", "-nowarn", "-d", ".", source]).status().unwrap().success());
    let on_path = std::env::split_paths(&std::env::var_os("PATH").unwrap())
        .map(|bin| bin.join("java"))
        .find(|java| java.is_file());
    let java = std::env::var("WHYOOM_TEST_JAVA").unwrap_or_else(|_| on_path.unwrap().display().to_string());
    // Without the dead ratio a full collection leaves fillers, which the histogram counts.
    let flags = ["-Xmx256m", "-XX:+UseSerialGC", "-XX:MarkSweepDeadRatio=0", "-Dpassword=hunter22", "-cp", "."];
    let output =
        desk.command(&java).env_clear().env("TOKEN", "hunter22").args(flags).args(["Store", mode]).output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap()
}

#[test]
#[ignore = "needs a JDK"]
fn each_fix_saves_what_was_promised() {
    let desk = Desk::new();
    let measured = run_store(&desk, "waste");
    let waste = desk.json(&["waste", "a.hprof"]);
    let fixes: Vec<_> = measured.lines().filter_map(|line| line.split_once(' ')).skip(2).collect();
    assert_eq!(fixes.len(), 6);
    for (field, saved) in fixes {
        let holder = format!("Store$Row.{field}");
        let rows = waste["findings"].as_array().unwrap().iter().filter(|row| row["holder"] == holder);
        let (promised, saved): (f64, f64) =
            (rows.map(|row| row["bytes"].as_f64().unwrap()).sum(), saved.parse().unwrap());
        println!("{field}: promised {promised}, saved {saved}");
        assert!((promised - saved).abs() <= saved / 100.0, "{field}: promised {promised}, saved {saved}");
    }
}

#[test]
#[ignore = "needs a JDK"]
fn a_redacted_dump_has_no_secret_and_gives_the_same_answers() {
    let desk = Desk::new();
    run_store(&desk, "secrets");
    desk.text(&["redact", "a.hprof", "-o", "b.hprof"]);
    let (original, copy) = (desk.read("a.hprof"), desk.read("b.hprof"));
    let wide: Vec<u8> = "hunter22".encode_utf16().flat_map(u16::to_le_bytes).take(15).collect();
    for secret in [&b"hunter22"[..], &wide, b"TOKEN"] {
        assert!(contains(&original, secret) && !contains(&copy, secret));
    }

    let diagnose = |file: &str| {
        let mut diagnosis = desk.json(&[file]);
        // The main class comes from a system property.
        diagnosis["dumps"][0]["program"].take();
        diagnosis.to_string().replace(file, "DUMP")
    };
    assert!(diagnose("a.hprof").contains("Store.kept"));
    assert_eq!(diagnose("a.hprof"), diagnose("b.hprof"));
    let sizes = "SELECT class, sum(shallow), sum(retained), sum(size(address)) FROM objects GROUP BY 1";
    for query in [sizes, "SELECT * FROM threads", "SELECT * FROM loaders", "SELECT * FROM frames"] {
        assert_eq!(desk.json(&["query", "a.hprof", query]), desk.json(&["query", "b.hprof", query]), "{query}");
    }
}
