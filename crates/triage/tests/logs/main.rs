//! Verdicts on made-up logs.

mod console;
mod damage;
mod folders;
mod gc_dialects;
mod gc_long;
mod samples;
mod saved_forms;
mod system;
mod tables;

use finding::{Area, Category, Diagnosis};
use source::Input;
use whyoom_triage::{Options, diagnose_inputs};

/// The files are named `0.log`, `1.log` and so on.
fn diagnose<T: AsRef<[u8]>>(files: &[T]) -> Diagnosis {
    let input = |(at, text): (usize, &T)| Input::from_bytes(format!("{at}.log"), text.as_ref().to_vec());
    diagnose_inputs(files.iter().enumerate().map(input).collect(), &Options::default()).unwrap()
}

fn verdict<T: AsRef<[u8]>>(files: &[T]) -> (Category, Option<Area>) {
    let verdict = diagnose(files).verdict;
    (verdict.category, verdict.area)
}

#[track_caller]
fn assert_says(diagnosis: &Diagnosis, words: &[&str]) {
    let all = format!("{:?}", (&diagnosis.verdict, &diagnosis.findings, &diagnosis.warnings, &diagnosis.cleared));
    for words in words {
        assert!(all.contains(words), "no {words:?} in {all}");
    }
}
