use serde::{Deserialize, Serialize};

use crate::value::{array_at, u32_at};
use crate::{Error, IdSize};

const MAGIC: &[u8] = b"JAVA PROFILE ";

pub fn is_hprof(head: &[u8]) -> bool {
    head.starts_with(MAGIC)
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Header {
    /// Such as `1.0.2`.
    pub version: String,
    pub id_size: IdSize,
    /// Milliseconds since 1970.
    pub written_ms: u64,
}

impl Header {
    pub const SIZE: usize = 31;

    pub fn parse(bytes: &[u8]) -> Result<Self, Error> {
        if !is_hprof(bytes) {
            return Err(Error::NotHprof);
        }
        let bytes = bytes.get(..Self::SIZE).ok_or(Error::CutHeader)?;
        let version = String::from_utf8_lossy(&bytes[MAGIC.len()..18]).into_owned();
        if !matches!(&bytes[MAGIC.len()..19], b"1.0.1\0" | b"1.0.2\0" | b"1.0.3\0") {
            return Err(Error::Version(version));
        }
        let id_size = match u32_at(bytes, 19) {
            4 => IdSize::Four,
            8 => IdSize::Eight,
            other => return Err(Error::IdSize(other)),
        };
        Ok(Self { version, id_size, written_ms: u64::from_be_bytes(array_at(bytes, 23)) })
    }
}
