//! Archives, as lists of members that are read in place.

use std::io;

use crate::decode::Compression;
use crate::ledger::Ledger;
use crate::{Stored, zip};

#[derive(Clone, Copy)]
pub(crate) enum Archive {
    Tar,
    Zip,
}

pub(crate) struct Member {
    pub name: String,
    pub packed: Stored,
    /// The compression, if any, or why the member cannot be read.
    pub method: Result<Option<Compression>, &'static str>,
}

impl Archive {
    pub fn recognise(head: &[u8]) -> Option<Self> {
        let is_tar = head.get(257..262) == Some(b"ustar") && head[..257].contains(&0);
        zip::recognise(head).then_some(Self::Zip).or(is_tar.then_some(Self::Tar))
    }

    /// The files in the archive, without folders, links and the metadata that macOS adds.
    pub fn members(self, bytes: &Stored, ledger: &Ledger) -> io::Result<Vec<Member>> {
        let mut members = match self {
            Self::Tar => tar_members(bytes, ledger),
            Self::Zip => zip::members(bytes, ledger),
        }?;
        let is_metadata = |part: &str| part == "__MACOSX" || part == ".DS_Store" || part.starts_with("._");
        members.retain(|member| !member.name.ends_with(['/', '\\']) && !member.name.split('/').any(is_metadata));
        Ok(members)
    }
}

/// A jar is no evidence, and listing its classes would bury the files that are.
pub(crate) fn is_java_library(members: &[Member]) -> bool {
    2 * members.iter().filter(|member| member.name.ends_with(".class")).count() > members.len()
}

fn tar_members(bytes: &Stored, ledger: &Ledger) -> io::Result<Vec<Member>> {
    let (mut archive, mut members) = (tar::Archive::new(bytes.cursor()), Vec::new());
    for entry in archive.entries_with_seek()? {
        ledger.count_member()?;
        let Ok(entry) = entry else {
            ledger.warn("the tar archive is cut short or damaged; files may be missing");
            break;
        };
        let name = String::from_utf8_lossy(&entry.path_bytes()).trim_start_matches("./").to_owned();
        let (kind, packed) = (entry.header().entry_type(), bytes.slice(entry.raw_file_position(), entry.size()));
        if kind.is_gnu_sparse() || name.contains("GNUSparseFile.") {
            members.push(Member { name, packed, method: Err("it is stored sparse; extract it with tar") });
        } else if kind.is_file() || kind.is_contiguous() {
            if packed.len() < entry.size() {
                ledger.warn("the tar archive is cut short inside its last file");
            }
            members.push(Member { name, packed, method: Ok(None) });
        }
    }
    Ok(members)
}
