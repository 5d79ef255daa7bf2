//! The commands that take data out of a dump: query, export, waste, redact and bundle.

mod bundle;
mod export;
mod jvm;
mod query;
mod redact;
mod waste;

use std::fs;
use std::process::{Command, Output};

use hprof::builder::DumpBuilder;
use serde_json::Value;
use tempfile::TempDir;

/// A folder to run commands in.
struct Desk(TempDir);

impl Desk {
    fn new() -> Self {
        Self(TempDir::new().unwrap())
    }

    /// With the dump as `a.hprof`.
    fn with(dump: DumpBuilder) -> Self {
        let desk = Self::new();
        desk.write("a.hprof", &dump.finish());
        desk
    }

    fn write(&self, name: &str, bytes: &[u8]) {
        fs::write(self.0.path().join(name), bytes).unwrap();
    }

    fn read(&self, name: &str) -> Vec<u8> {
        fs::read(self.0.path().join(name)).unwrap()
    }

    fn names(&self) -> Vec<String> {
        let entries = self.0.path().read_dir().unwrap();
        let mut names: Vec<String> = entries.map(|entry| entry.unwrap().file_name().into_string().unwrap()).collect();
        names.sort();
        names
    }

    fn command(&self, program: &str) -> Command {
        let mut command = Command::new(program);
        command.current_dir(&self.0).env("WHYOOM_CACHE_MIB", "0").env_remove("CLICOLOR_FORCE");
        command
    }

    fn run(&self, words: &[&str]) -> Output {
        self.command(env!("CARGO_BIN_EXE_whyoom")).args(words).output().unwrap()
    }

    fn text(&self, words: &[&str]) -> String {
        let output = self.run(words);
        assert!(output.status.success(), "{words:?}: {}", String::from_utf8_lossy(&output.stderr));
        String::from_utf8(output.stdout).unwrap()
    }

    fn json(&self, words: &[&str]) -> Value {
        serde_json::from_str(&self.text(&[words, &["--format", "json"]].concat())).unwrap()
    }

    /// Checks that the command fails for that cause and leaves no file.
    fn assert_refuses(&self, words: &[&str], cause: &str) {
        let before = self.names();
        self.assert_failed(&self.run(words), cause, &before);
    }

    fn assert_failed(&self, output: &Output, cause: &str, before: &[String]) {
        let message = String::from_utf8_lossy(&output.stderr);
        assert!(output.status.code() == Some(2) && message.contains(cause), "expected {cause}: {message}");
        assert_eq!(self.names(), before);
    }
}

/// Its lists are collections, as in a JVM.
fn empty_dump() -> DumpBuilder {
    let mut dump = DumpBuilder::new();
    dump.define("java.util.ArrayList", "java.util.AbstractCollection", hprof::Address::NULL, &[]);
    dump
}

/// A static list of forty large orders, each with a note.
fn shop(note: &str) -> DumpBuilder {
    let mut dump = empty_dump();
    let order = |_| {
        let (note, picture) = (dump.string(note), dump.zeros(300_000));
        dump.instance("shop.Order", &[("note", note.into()), ("picture", picture.into())])
    };
    let orders: Vec<_> = (0..40).map(order).collect();
    let orders = dump.list(&orders);
    dump.set_static("shop.Till", "orders", orders.into());
    dump
}

fn contains(bytes: &[u8], part: &[u8]) -> bool {
    memchr::memmem::find(bytes, part).is_some()
}

/// A limit on the size of files stands in for a full disk.
#[test]
#[cfg(unix)]
fn a_full_disk_leaves_no_partial_file() {
    let desk = Desk::with(shop("note"));
    let commands = [
        &["redact", "a.hprof", "-o", "out"][..],
        &["export", "a.hprof", "-o", "out"],
        &["bundle", "a.hprof", "-o", "out"],
        &["query", "a.hprof", "SELECT * FROM refs", "--format", "csv", "-o", "out"],
    ];
    for words in commands {
        let limited = ["-c", r#"ulimit -f 1; exec "$0" "$@""#, env!("CARGO_BIN_EXE_whyoom")];
        let output = desk.command("sh").args(limited).args(words).output().unwrap();
        desk.assert_failed(&output, "cannot write", &["a.hprof".to_owned()]);
    }
}
