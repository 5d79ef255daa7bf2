//! Fills a folder with evidence from a running JVM. The text files are what `jcmd` would print.

use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};

use serde::Serialize;

use crate::dump::expected_size;
use crate::staging::Staging;
use crate::{Attached, Cgroup, Error, Jvm, Patience, create_private_file};

/// A file, and the commands whose replies it holds. The histogram goes first because it collects garbage.
const REPORTS: [(&str, &[&str]); 6] = [
    ("histogram.txt", &["GC.class_histogram"]),
    ("flags.txt", &["VM.command_line", "VM.flags", "VM.version", "VM.uptime"]),
    ("heap-info.txt", &["GC.heap_info"]),
    ("loaders.txt", &["VM.classloader_stats"]),
    ("metaspace.txt", &["VM.metaspace"]),
    ("threads.txt", &["Thread.print"]),
];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Depth {
    Full,
    NoDump,
    DumpOnly,
}

#[derive(Clone, Debug, Serialize)]
pub struct Capture {
    pub folder: PathBuf,
    pub files: Vec<CapturedFile>,
    pub warnings: Vec<String>,
}

#[derive(Clone, Debug, Serialize)]
pub struct CapturedFile {
    pub name: String,
    pub bytes: u64,
}

/// Calls `before_pause` once nothing stands in the way, and before the JVM is touched.
pub fn capture(
    jvm: &Jvm,
    folder: &Path,
    depth: Depth,
    patience: &Patience,
    before_pause: impl FnOnce(),
) -> Result<Capture, Error> {
    Attached::check(jvm)?;
    let staging = Staging::new(folder, if depth == Depth::NoDump { 0 } else { expected_size(jvm) })?;
    before_pause();
    let attached = Attached::new(jvm, patience)?;
    // A JVM that is about to die may not last for more than one request, and the dump is worth most.
    if depth != Depth::NoDump {
        attached.dump(staging.path())?;
    }
    let mut warnings = Vec::new();
    if depth != Depth::DumpOnly {
        match write_reports(&attached, staging.path()) {
            Err(error) if depth == Depth::Full && !patience.is_interrupted() => {
                warnings.push(format!("The heap dump is whole, but some reports are missing: {error}."));
            }
            outcome => outcome?,
        }
    }
    Capture::commit(staging, folder, warnings)
}

impl Capture {
    pub(crate) fn commit(staging: Staging, folder: &Path, warnings: Vec<String>) -> Result<Self, Error> {
        let describe = |entry: std::io::Result<fs::DirEntry>| {
            let entry = entry?;
            Ok(CapturedFile { name: entry.file_name().to_string_lossy().into_owned(), bytes: entry.metadata()?.len() })
        };
        let files = fs::read_dir(staging.path()).and_then(|entries| entries.map(describe).collect());
        let mut files: Vec<CapturedFile> = files.map_err(Error::io("list", staging.path()))?;
        files.sort_by(|a, b| a.name.cmp(&b.name));
        staging.commit()?;
        Ok(Self { folder: folder.to_owned(), files, warnings })
    }
}

fn write_reports(attached: &Attached<'_>, folder: &Path) -> Result<(), Error> {
    write(&folder.join("limits.txt"), &limits(attached.jvm))?;
    for (name, commands) in REPORTS {
        let mut text = String::new();
        for command in commands {
            match attached.command(command) {
                Ok(reply) => text += &format!("{}:\n{reply}", attached.jvm.pid),
                // Java 8 lacks some of them.
                Err(Error::Refused { reply, .. }) if reply.contains("Unknown diagnostic command") => {}
                Err(error) => return Err(error),
            }
        }
        write(&folder.join(name), &text)?;
    }
    Ok(())
}

fn write(path: &Path, text: &str) -> Result<(), Error> {
    if text.is_empty() {
        return Ok(());
    }
    create_private_file(path)?.write_all(text.as_bytes()).map_err(|error| {
        let _ = fs::remove_file(path);
        Error::io("write", path)(error)
    })
}

fn limits(jvm: &Jvm) -> String {
    let rlimits = fs::read_to_string(format!("/proc/{}/limits", jvm.pid)).unwrap_or_default();
    rlimits + &Cgroup::of(jvm.pid).map(|cgroup| cgroup.report()).unwrap_or_default()
}
