//! Bytes out of files, as a stream or by offset. Internal to whyoom.

mod foreign;

use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::sync::Arc;

pub use foreign::{Foreign, describe};

#[derive(Debug, thiserror::Error)]
#[error("cannot read {name}: {cause}")]
pub struct Error {
    name: String,
    cause: io::Error,
}

pub fn open(path: &Path) -> Result<Vec<Input>, Error> {
    let name = path.display().to_string();
    let read = || {
        let mut bytes = if name == "-" { io::stdin().lock().bytes().collect() } else { std::fs::read(path) }?;
        if bytes.starts_with(b"\x1f\x8b") {
            let packed = std::mem::take(&mut bytes);
            flate2::read::MultiGzDecoder::new(&packed[..]).read_to_end(&mut bytes)?;
        }
        Ok(bytes)
    };
    let bytes = read().map_err(|cause| Error { name: name.clone(), cause })?;
    Ok(vec![Input { path: Some(path.to_owned()), ..Input::from_bytes(name, bytes) }])
}

#[derive(Clone, Debug)]
pub struct Input {
    name: String,
    path: Option<PathBuf>,
    bytes: Arc<[u8]>,
}

impl Input {
    pub fn from_bytes(name: impl Into<String>, bytes: Vec<u8>) -> Self {
        Self { name: name.into(), path: None, bytes: bytes.into() }
    }
    pub fn name(&self) -> &str {
        &self.name
    }
    pub fn path(&self) -> Option<&Path> {
        self.path.as_deref()
    }
    pub fn head(&self) -> &[u8] {
        &self.bytes[..self.bytes.len().min(64 << 10)]
    }
    pub fn warnings(&self) -> Vec<String> {
        Vec::new()
    }
    pub fn stream(&self) -> Result<Box<dyn Read + Send>, Error> {
        Ok(Box::new(io::Cursor::new(self.bytes.clone())))
    }
    pub fn stored(&self) -> Result<Stored, Error> {
        Ok(Stored(self.bytes.clone()))
    }
    pub fn fingerprint(&self) -> Option<u128> {
        None
    }
}

#[derive(Clone, Debug)]
pub struct Stored(Arc<[u8]>);

impl Stored {
    pub fn len(&self) -> u64 {
        self.0.len() as u64
    }
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }
    pub fn read_at(&self, offset: u64, buf: &mut [u8]) -> io::Result<usize> {
        self.0.get(offset as usize..).unwrap_or_default().read(buf)
    }
}

pub fn cache_folder() -> Option<PathBuf> {
    let base = std::env::var_os("XDG_CACHE_HOME").map(PathBuf::from);
    Some(base.or_else(|| Some(std::env::home_dir()?.join(".cache")))?.join("whyoom"))
}

pub fn scratch_file() -> io::Result<std::fs::File> {
    tempfile::tempfile()
}
