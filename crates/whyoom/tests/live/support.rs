use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Output, Stdio};
use std::sync::LazyLock;
use std::time::{Duration, Instant};

use rustix::process::{Pid, Signal, kill_process};
use serde_json::Value;
use tempfile::TempDir;

pub static JAVA: LazyLock<String> = LazyLock::new(|| {
    let on_path =
        || std::env::split_paths(&std::env::var_os("PATH")?).map(|bin| bin.join("java")).find(|java| java.is_file());
    std::env::var("WHYOOM_TEST_JAVA").ok().or_else(|| Some(on_path()?.display().to_string())).expect("java on PATH")
});

pub static CLASSES: LazyLock<String> = LazyLock::new(|| {
    let folder = concat!(env!("CARGO_TARGET_TMPDIR"), "/live-classes");
    // Test processes that run side by side must not see each other's half-written class.
    let draft = tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR")).unwrap();
    let source = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/live/Subject.java");
    assert!(
        Command::new("javac")
            .args(["--release", "8", "-nowarn", source, "-d"])
            .arg(draft.path())
            .status()
            .unwrap()
            .success()
    );
    fs::create_dir_all(folder).unwrap();
    fs::rename(draft.path().join("Subject.class"), Path::new(folder).join("Subject.class")).unwrap();
    folder.to_owned()
});

pub fn java_line(flags: &[&str], keeps: &str) -> Vec<String> {
    let words = [&[JAVA.as_str(), "-Xmx64m", "-XX:TieredStopAtLevel=1"], flags, &["-cp", &CLASSES, "Subject", keeps]];
    words.concat().into_iter().map(String::from).collect()
}

/// One piece of work for the JVM whose `port` file is in the folder that this runs in.
pub const WORK: &str = "exec 3<> /dev/tcp/127.0.0.1/$(< port); read -u 3";

pub struct Subject {
    pub child: Child,
    pub folder: TempDir,
    pub pid: String,
}

impl Subject {
    pub fn start(flags: &[&str], keeps: &str) -> Self {
        Self::from_words(&java_line(flags, keeps))
    }

    pub fn from_words(words: &[String]) -> Self {
        let folder = tempfile::tempdir().unwrap();
        let mut command = Command::new(&words[0]);
        command.args(&words[1..]).env_clear().current_dir(folder.path()).stdin(Stdio::piped());
        let child = command.stdout(fs::File::create(folder.path().join("stdout")).unwrap()).spawn().unwrap();
        let subject = Self { pid: child.id().to_string(), child, folder };
        until(|| subject.path("port").exists());
        subject
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    pub fn whyoom(&self, words: &[&str]) -> Command {
        whyoom(self.folder.path(), words)
    }

    pub fn was_attached_to(&self) -> bool {
        let threads = fs::read_dir(format!("/proc/{}/task", self.pid)).unwrap().flatten();
        threads
            .filter_map(|thread| fs::read_to_string(thread.path().join("comm")).ok())
            .any(|name| name.contains("Attach"))
    }

    /// It lives, and no stray SIGQUIT made it print its threads.
    pub fn assert_unharmed(&mut self) {
        assert!(self.child.try_wait().unwrap().is_none());
        assert_eq!(fs::read_to_string(self.path("stdout")).unwrap(), "");
    }
}

impl Drop for Subject {
    fn drop(&mut self) {
        let _ = self.child.kill().and_then(|()| self.child.wait());
        let _ = fs::remove_file(format!("/tmp/.java_pid{}", self.pid));
    }
}

/// With an empty environment, so that no dump holds the developer's own.
pub fn whyoom(folder: &Path, words: &[&str]) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_whyoom"));
    command.args(words).env_clear().env("PATH", "/usr/bin:/bin").env("HOME", folder).env("TMPDIR", folder);
    command.current_dir(folder).stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::piped());
    command
}

pub fn text(bytes: &[u8]) -> String {
    String::from_utf8_lossy(bytes).into_owned()
}

pub fn answer(command: &mut Command) -> Value {
    json(&command.output().unwrap(), 0)
}

pub fn json(output: &Output, code: i32) -> Value {
    assert_eq!(output.status.code(), Some(code), "{}{}", text(&output.stdout), text(&output.stderr));
    serde_json::from_slice(&output.stdout).unwrap()
}

pub fn assert_refused(command: &mut Command, cause: &str) {
    let output = command.output().unwrap();
    assert!(output.status.code() == Some(2) && text(&output.stderr).contains(cause), "{}", text(&output.stderr));
}

pub fn signal(child: &Child, signal: Signal) {
    kill_process(Pid::from_child(child), signal).unwrap();
}

pub fn until(mut holds: impl FnMut() -> bool) {
    let since = Instant::now();
    while !holds() {
        assert!(since.elapsed() < Duration::from_secs(120), "it never happened");
        std::thread::sleep(Duration::from_millis(10));
    }
}

pub fn names_in(folder: &Path) -> Vec<String> {
    let mut names: Vec<_> =
        fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().file_name().into_string().unwrap()).collect();
    names.sort();
    names
}
