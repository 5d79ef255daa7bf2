//! One file, with the way to its unwrapped bytes.

use std::fs::{self, File};
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use crate::ahead::ReadAhead;
use crate::ledger::{Ledger, lock};
use crate::spool::spool;
use crate::wrapper::Wrapper;
use crate::{Error, Reader, Stored, invalid};

pub(crate) const HEAD: usize = 64 << 10;

/// A file, a pipe or a member of an archive. Clones share their warnings and unpacked bytes.
#[derive(Clone)]
pub struct Input {
    pub(crate) label: Label,
    pub(crate) head: Arc<[u8]>,
    pub(crate) ledger: Arc<Ledger>,
    pub(crate) content: Arc<Mutex<Content>>,
}

#[derive(Clone)]
pub(crate) struct Label {
    pub name: String,
    pub file: Option<DiskFile>,
    pub fingerprint: Option<u128>,
}

/// A regular file and its size when it was first opened.
#[derive(Clone)]
pub(crate) struct DiskFile {
    pub path: PathBuf,
    pub len: u64,
}

impl DiskFile {
    fn open(&self) -> io::Result<Stored> {
        Ok(Stored::in_file(File::open(&self.path)?, self.len))
    }
}

pub(crate) enum Content {
    /// Opened on each use, since a folder may hold more files than a process may keep open.
    File(DiskFile, Vec<Wrapper>),
    Range(Stored, Vec<Wrapper>),
    /// Already unwrapped; gone once it is read.
    Pipe(Option<Reader>),
}

pub(crate) enum Access {
    InPlace(Stored),
    Stream(Reader),
}

impl Access {
    pub fn into_reader(self) -> Reader {
        match self {
            Self::InPlace(stored) => Box::new(stored.cursor()),
            Self::Stream(reader) => reader,
        }
    }
}

impl Content {
    pub fn access(&mut self, ledger: &Arc<Ledger>) -> io::Result<Access> {
        let (bytes, wrappers) = match self {
            Self::File(file, wrappers) => (file.open()?, wrappers),
            Self::Range(stored, wrappers) => (stored.clone(), wrappers),
            Self::Pipe(reader) => {
                let spent = || invalid("a pipe can be read only once; save it to a file first");
                return reader.take().map(Access::Stream).ok_or_else(spent);
            }
        };
        wrappers.iter().try_fold(Access::InPlace(bytes), |access, wrapper| match (access, wrapper) {
            (Access::InPlace(bytes), Wrapper::Prefix(length)) => Ok(Access::InPlace(bytes.slice(*length, u64::MAX))),
            (access, _) => wrapper.peel(access.into_reader(), ledger).map(Access::Stream),
        })
    }

    /// Unpacks at most once.
    pub fn store(&mut self, ledger: &Arc<Ledger>) -> io::Result<Stored> {
        match self.access(ledger)? {
            Access::InPlace(stored) => Ok(stored),
            Access::Stream(reader) => spool(reader).inspect(|stored| *self = Self::Range(stored.clone(), Vec::new())),
        }
    }
}

impl Input {
    /// The bytes as they are: nothing is unwrapped.
    pub fn from_bytes(name: impl Into<String>, bytes: Vec<u8>) -> Self {
        Self {
            label: Label { name: name.into(), file: None, fingerprint: None },
            head: bytes[..bytes.len().min(HEAD)].into(),
            ledger: Arc::default(),
            content: Arc::new(Mutex::new(Content::Range(Stored::in_memory(bytes), Vec::new()))),
        }
    }

    /// The path as given, and for a member `ARCHIVE/MEMBER`. It may hold any character.
    pub fn name(&self) -> &str {
        &self.label.name
    }

    /// The regular file that this is, or is a member of.
    pub fn path(&self) -> Option<&Path> {
        self.label.file.as_ref().map(|file| file.path.as_path())
    }

    /// The first 64 KiB, unwrapped.
    pub fn head(&self) -> &[u8] {
        &self.head
    }

    /// What was repaired or lost so far, without the input's name. Ask after reading.
    pub fn warnings(&self) -> Vec<String> {
        let has_changed = |file: &DiskFile| fs::metadata(&file.path).is_ok_and(|now| now.len() != file.len);
        if self.label.file.as_ref().is_some_and(has_changed) {
            self.ledger.warn("the file changed size while it was read, so it is probably still being written");
        }
        self.ledger.warnings()
    }

    /// The unwrapped bytes from the start. A pipe gives them once, unless [`Self::stored`] came first.
    pub fn stream(&self) -> Result<Box<dyn Read + Send>, Error> {
        let reader = lock(&self.content).access(&self.ledger).and_then(|access| match access {
            Access::Stream(reader) => Ok(Box::new(ReadAhead::new(reader)?) as Reader),
            in_place => Ok(in_place.into_reader()),
        });
        reader.map_err(|cause| self.error(cause))
    }

    /// The unwrapped bytes by offset. Unpacked ones are kept until this input and the result are dropped.
    pub fn stored(&self) -> Result<Stored, Error> {
        lock(&self.content).store(&self.ledger).map_err(|cause| self.error(cause))
    }

    /// Whether [`Self::stored`] costs nothing, as for a plain file.
    pub fn is_in_place(&self) -> bool {
        match &*lock(&self.content) {
            Content::File(_, wrappers) | Content::Range(_, wrappers) => {
                wrappers.iter().all(|wrapper| matches!(wrapper, Wrapper::Prefix(_)))
            }
            Content::Pipe(_) => false,
        }
    }

    /// Changes when the content does. A pipe has none.
    pub fn fingerprint(&self) -> Option<u128> {
        self.label.fingerprint
    }

    fn error(&self, cause: io::Error) -> Error {
        Error { name: self.label.name.clone(), cause }
    }
}

impl std::fmt::Debug for Input {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Input").field("name", &self.name()).finish_non_exhaustive()
    }
}
