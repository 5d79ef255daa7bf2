//! Results that are too large to hold in memory.

use std::fs::File;
use std::io::{self, BufWriter, IsTerminal, Write};
use std::path::Path;

use anyhow::{Context, Result};

use super::destination::{cannot_write, draft_for};
use super::{ClosedPipe, Destination};

impl Destination {
    pub fn is_terminal(&self) -> bool {
        matches!(self, Self::Stdout) && io::stdout().is_terminal()
    }

    /// Writes the bytes that `produce` gives. A file gets its name only if all went well.
    pub fn stream<T>(&self, produce: impl FnOnce(&mut Sink<'_>) -> Result<T>) -> Result<T> {
        match self {
            Self::Stdout => Sink::fill(&mut io::stdout(), Path::new("standard output"), produce),
            Self::Stderr => Sink::fill(&mut io::stderr(), Path::new("standard error"), produce),
            Self::Stream(path) => {
                let mut device = File::options().append(true).open(path).with_context(|| cannot_write(path))?;
                Sink::fill(&mut device, path, produce)
            }
            Self::File(path) => {
                let draft = draft_for(path).with_context(|| cannot_write(path))?;
                let result = Sink::fill(&mut draft.file(), path, produce)?;
                draft.name(path).with_context(|| cannot_write(path))?;
                Ok(result)
            }
        }
    }
}

/// A writer whose errors name the destination.
pub struct Sink<'a> {
    writer: BufWriter<&'a mut dyn Write>,
    path: &'a Path,
}

impl<'a> Sink<'a> {
    fn fill<T>(writer: &'a mut dyn Write, path: &'a Path, produce: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        let mut sink = Self { writer: BufWriter::with_capacity(64 << 10, writer), path };
        let result = produce(&mut sink)?;
        sink.writer.flush().map_err(|error| sink.explain(error))?;
        Ok(result)
    }

    pub fn write(&mut self, bytes: &[u8]) -> Result<()> {
        self.writer.write_all(bytes).map_err(|error| self.explain(error))
    }

    fn explain(&self, error: io::Error) -> anyhow::Error {
        if error.kind() == io::ErrorKind::BrokenPipe {
            return ClosedPipe.into();
        }
        anyhow::Error::new(error).context(cannot_write(self.path))
    }
}
