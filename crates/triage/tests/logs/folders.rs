use std::fs;

use finding::Category;
use whyoom_triage::{Options, diagnose};

use crate::samples::histogram;

#[test]
fn a_folder_is_read_in_natural_order_and_its_junk_listed() {
    let folder = tempfile::tempdir().unwrap();
    let write = |name: &str, bytes: &[u8]| fs::write(folder.path().join(name), bytes).unwrap();
    write("histo-9.txt", histogram(10_000, 1).as_bytes());
    write("histo-10.txt", histogram(30_000, 1).as_bytes());
    write("junk.bin", &[1, 2, 3, 0, 200]);
    write("notes.txt", b"ask about lunch");
    let diagnosis = diagnose(&[folder.path().to_owned()], &Options::default()).unwrap();
    assert_eq!(diagnosis.verdict.category, Category::Leak);
    let kinds: Vec<_> = diagnosis.evidence.iter().map(|evidence| evidence.kind.as_str()).collect();
    assert_eq!(kinds, ["histogram", "histogram", "skipped", "skipped"]);
}

#[test]
fn what_is_no_evidence_is_refused_with_the_cause() {
    let folder = tempfile::tempdir().unwrap();
    let refusal = |path| diagnose(&[path], &Options::default()).unwrap_err().to_string();
    assert!(refusal(folder.path().to_owned()).contains("no files"));
    let files: [(&[u8], &str); 4] =
        [(b"", "empty"), (&[1, 2, 3, 0], "binary"), (&[0; 99], "binary"), (b"<html><body>Sign in", "HTML")];
    for (bytes, cause) in files {
        let path = folder.path().join("file");
        fs::write(&path, bytes).unwrap();
        let message = refusal(path);
        assert!(message.contains(cause), "{message}");
    }
}
