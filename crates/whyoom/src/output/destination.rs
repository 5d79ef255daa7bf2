use std::fmt;
use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};

use anstream::adapter::strip_str;
use anyhow::{Context, Result, ensure};
use source::Draft;

use crate::render::is_report;

/// Whoever read the output has stopped, as `head` does. That is no failure.
#[derive(Debug)]
pub struct ClosedPipe;

impl fmt::Display for ClosedPipe {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("the reader closed the pipe")
    }
}

impl std::error::Error for ClosedPipe {}

/// Where a result goes.
pub enum Destination {
    Stdout,
    Stderr,
    /// A device or a pipe, which is written in place.
    Stream(PathBuf),
    /// A file, which is replaced whole or not at all.
    File(PathBuf),
}

impl Destination {
    /// Checks that `path` can be written and is none of `inputs`. Nothing is created yet.
    pub fn open(path: Option<&Path>, inputs: &[PathBuf]) -> Result<Self> {
        match path.filter(|path| *path != Path::new("-") && *path != Path::new("/dev/stdout")) {
            Some(path) => Self::at(path, inputs).with_context(|| cannot_write(path)),
            None => Ok(Self::Stdout),
        }
    }

    fn at(path: &Path, inputs: &[PathBuf]) -> Result<Self> {
        ensure!(!path.is_dir(), "it is a folder");
        let is_descriptor = path.starts_with("/dev/fd") || path == Path::new("/dev/stderr");
        if is_descriptor || (path.exists() && !path.is_file()) {
            return Ok(Self::Stream(path.to_owned()));
        }
        // Resolving links keeps a link in place and replaces what it points to.
        let target = path.canonicalize().unwrap_or_else(|_| path.to_owned());
        if target.exists() {
            refuse_evidence(&target, inputs)?;
        }
        ensure!(folder_of(&target).is_dir(), "its folder does not exist");
        draft_for(&target)?;
        Ok(Self::File(target))
    }

    /// Writes text. Its colour is kept only on a terminal, and only without `NO_COLOR`.
    pub fn write(&self, text: &str) -> Result<()> {
        let plain = || strip_str(text).to_string();
        let (written, path) = match self {
            Self::Stdout => (print(text), Path::new("standard output")),
            Self::Stderr => (anstream::stderr().write_all(text.as_bytes()), Path::new("standard error")),
            Self::Stream(path) => (append(path, &plain()), path.as_path()),
            Self::File(path) => (replace(path, &plain()), path.as_path()),
        };
        match written {
            Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Err(ClosedPipe.into()),
            other => other.with_context(|| cannot_write(path)),
        }
    }
}

pub(super) fn cannot_write(path: &Path) -> String {
    format!("cannot write {}", path.display())
}

fn folder_of(file: &Path) -> &Path {
    file.parent().filter(|parent| !parent.as_os_str().is_empty()).unwrap_or(Path::new("."))
}

/// In a folder of evidence, only an earlier report may be replaced. A heap dump never is.
fn refuse_evidence(target: &Path, inputs: &[PathBuf]) -> Result<()> {
    let mut head = Vec::new();
    File::open(target)?.take(1024).read_to_end(&mut head)?;
    let named = inputs.iter().map(|input| if input == Path::new("-") { Path::new("/dev/stdin") } else { input });
    for input in named.filter_map(|input| input.canonicalize().ok()) {
        let is_input = target == input || (target.starts_with(&input) && !is_report(&String::from_utf8_lossy(&head)));
        ensure!(!is_input, "it is one of the inputs; choose another name");
    }
    ensure!(!head.starts_with(b"JAVA PROFILE"), "it is a heap dump; choose another name");
    Ok(())
}

fn print(text: &str) -> io::Result<()> {
    let mut stdout = anstream::stdout().lock();
    stdout.write_all(text.as_bytes())?;
    stdout.flush()
}

fn append(path: &Path, text: &str) -> io::Result<()> {
    File::options().append(true).open(path)?.write_all(text.as_bytes())
}

pub(super) fn draft_for(path: &Path) -> io::Result<Draft> {
    let draft = Draft::new(folder_of(path), false)?;
    if let Ok(earlier) = fs::metadata(path) {
        draft.file().set_permissions(earlier.permissions())?;
    }
    Ok(draft)
}

fn replace(path: &Path, text: &str) -> io::Result<()> {
    let draft = draft_for(path)?;
    draft.file().write_all(text.as_bytes())?;
    draft.file().sync_all()?;
    draft.name(path)
}
