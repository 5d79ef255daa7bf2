//! The sample dump through the whole program: the contract, the cache, limits and saved diagnoses.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Output};

use serde_json::{Value, json};
use tempfile::TempDir;

const SAMPLE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../samples/checkout.hprof.gz");

fn command(cache: &TempDir, arguments: &[&str]) -> Command {
    let mut whyoom = Command::new(env!("CARGO_BIN_EXE_whyoom"));
    whyoom.env("XDG_CACHE_HOME", cache.path()).args(arguments);
    whyoom
}

fn parsed(done: Output) -> Value {
    assert!(done.status.success(), "{}", String::from_utf8_lossy(&done.stderr));
    serde_json::from_slice(&done.stdout).unwrap()
}

fn ask(cache: &TempDir, arguments: &[&str]) -> Value {
    parsed(command(cache, arguments).args(["--format", "json"]).output().unwrap())
}

fn cached(cache: &TempDir, extension: &str) -> Vec<PathBuf> {
    let files = fs::read_dir(cache.path().join("whyoom")).into_iter().flatten().map(|file| file.unwrap().path());
    files.filter(|file| file.extension().is_some_and(|found| found == extension)).collect()
}

fn follows_schema(diagnosis: &Value) -> Result<(), String> {
    let schema = parsed(Command::new(env!("CARGO_BIN_EXE_whyoom")).arg("schema").output().unwrap());
    let (mut compiler, mut schemas) = (boon::Compiler::new(), boon::Schemas::new());
    compiler.add_resource("urn:diagnosis", schema).unwrap();
    let index = compiler.compile("urn:diagnosis", &mut schemas).unwrap();
    schemas.validate(diagnosis, index).map_err(|error| format!("{error:#}"))
}

#[test]
fn both_holders_are_named_on_one_screen() {
    let done = command(&TempDir::new().unwrap(), &[SAMPLE]).output().unwrap();
    let text = String::from_utf8(done.stdout).unwrap();
    assert!(text.contains("1. Checkout$Audit.seen") && text.contains("2. Checkout.open"), "{text}");
    assert!(text.lines().count() <= 40);
}

#[test]
fn diagnoses_follow_the_schema() {
    let cache = TempDir::new().unwrap();
    let log = cache.path().join("console.log");
    fs::write(&log, "Exception in thread \"main\" java.lang.OutOfMemoryError: Java heap space\n").unwrap();
    for evidence in [&[SAMPLE][..], &[log.to_str().unwrap()], &[SAMPLE, log.to_str().unwrap()]] {
        let mut diagnosis = ask(&cache, evidence);
        assert_eq!(follows_schema(&diagnosis), Ok(()));
        diagnosis["findings"][0]["confidence"] = json!("certain");
        assert!(follows_schema(&diagnosis).is_err());
    }
}

#[test]
fn the_answer_does_not_depend_on_cores_memory_or_the_cache() {
    let cache = TempDir::new().unwrap();
    let first = ask(&cache, &[SAMPLE]);
    for flags in [
        &["--no-cache", "--threads", "1"][..],
        &["--no-cache", "--threads", "5"],
        &["--no-cache", "--memory", "64m"],
        &[],
    ] {
        assert_eq!(ask(&cache, &[&[SAMPLE], flags].concat()), first, "{flags:?}");
    }
}

#[test]
fn a_damaged_index_is_rebuilt() {
    let cache = TempDir::new().unwrap();
    let classes = ask(&cache, &["dominators", SAMPLE]);
    let index = &cached(&cache, "index")[0];
    let whole = fs::read(index).unwrap();
    let flipped = |at: usize| [&whole[..at], &[!whole[at]], &whole[at + 1..]].concat();
    for damaged in [flipped(100), flipped(whole.len() - 30), whole[..whole.len() / 2].to_vec(), Vec::new()] {
        fs::write(index, &damaged).unwrap();
        assert_eq!(ask(&cache, &["dominators", SAMPLE]), classes);
        assert_ne!(fs::read(index).unwrap(), damaged);
    }
}

#[test]
fn a_dump_that_is_rewritten_in_place_is_indexed_again() {
    let cache = TempDir::new().unwrap();
    let (dump, bytes) = (cache.path().join("dump.gz"), fs::read(SAMPLE).unwrap());
    let warnings = |bytes: &[u8]| {
        fs::write(&dump, bytes).unwrap();
        ask(&cache, &["summary", dump.to_str().unwrap()])["warnings"].as_array().unwrap().len()
    };
    assert_eq!(warnings(&bytes), 0);
    assert_ne!(warnings(&bytes[..bytes.len() - 20_000]), 0);
}

#[test]
fn runs_at_the_same_time_share_the_cache() {
    let cache = TempDir::new().unwrap();
    let answers = std::thread::scope(|scope| {
        [(); 3].map(|()| scope.spawn(|| ask(&cache, &["classes", SAMPLE]))).map(|run| run.join().unwrap())
    });
    assert!(answers.iter().all(|answer| *answer == answers[0]));
    assert_eq!(fs::read_dir(cache.path().join("whyoom")).unwrap().count(), 1);
}

#[test]
fn the_cache_stays_within_its_capacity_and_is_never_needed() {
    let cache = TempDir::new().unwrap();
    let summary = ask(&cache, &["summary", SAMPLE, "--no-cache"]);
    let with = |name: &str, value: &Path| {
        parsed(command(&cache, &["summary", SAMPLE, "--format", "json"]).env(name, value).output().unwrap())
    };
    assert_eq!(with("WHYOOM_CACHE_MIB", Path::new("0")), summary);
    assert_eq!(with("XDG_CACHE_HOME", Path::new(SAMPLE)), summary);
    assert_eq!(cached(&cache, "index").len(), 0);
}

#[test]
fn a_diagnosis_saved_with_schema_1_stands_in_for_an_earlier_dump() {
    let saved = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/saved/schema-1.json");
    let diagnosis = ask(&TempDir::new().unwrap(), &[SAMPLE, saved]);
    assert_eq!(diagnosis["verdict"]["category"], "leak");
    assert_eq!(diagnosis["findings"][0]["holders"][0]["name"], "Checkout$Audit.seen");
    assert_eq!(follows_schema(&diagnosis), Ok(()));
}

#[test]
fn a_dump_beside_its_own_diagnosis_shows_no_growth() {
    let cache = TempDir::new().unwrap();
    let saved = cache.path().join("saved.json");
    fs::write(&saved, ask(&cache, &[SAMPLE]).to_string()).unwrap();
    let diagnosis = ask(&cache, &[saved.to_str().unwrap(), SAMPLE]);
    assert_eq!(diagnosis["verdict"]["category"], "undetermined");
    assert!(diagnosis["warnings"][0].as_str().unwrap().contains("the same dump"));
}
