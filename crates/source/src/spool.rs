//! Keeps a stream so that it can be read by offset: on the first disk that holds it, else in memory.

use std::fs::{self, File};
use std::io::{self, BufRead, Read, Seek, SeekFrom, Write};

use crate::ahead::ReadAhead;
use crate::scratch::scratch_files;
use crate::{Reader, Stored};

/// Less than this is not worth a file.
const SMALL: u64 = 1 << 20;
/// Where the system does not say.
const ASSUMED_FREE_MEMORY: u64 = 4 << 30;

pub(crate) fn spool(mut reader: Reader) -> io::Result<Stored> {
    let mut start = Vec::new();
    if (reader.by_ref().take(SMALL).read_to_end(&mut start)? as u64) < SMALL {
        return Ok(Stored::in_memory(start));
    }
    keep(Stored::in_memory(start), &mut ReadAhead::new(reader)?, scratch_files(), || free_memory() / 2)
}

/// Stores `kept` followed by `rest`. When a disk fills, what it took moves on to the next place.
fn keep(
    mut kept: Stored,
    rest: &mut impl BufRead,
    files: impl Iterator<Item = File>,
    memory: impl FnOnce() -> u64,
) -> io::Result<Stored> {
    for file in files {
        let mut sink = Sink { file, len: 0 };
        if sink.pour(&mut io::BufReader::with_capacity(SMALL as usize, kept.cursor()))? {
            let is_whole = sink.pour(rest)?;
            kept = Stored::in_file(sink.file, sink.len);
            if is_whole {
                return Ok(kept);
            }
        }
    }
    let (mut bytes, room) = (Vec::new(), memory());
    if kept.len() >= room || kept.cursor().chain(rest).take(room).read_to_end(&mut bytes)? as u64 == room {
        let reason = "there is no room to unpack it, on disk or in memory; set TMPDIR to a folder with more space";
        return Err(io::Error::new(io::ErrorKind::StorageFull, reason));
    }
    Ok(Stored::in_memory(bytes))
}

struct Sink {
    file: File,
    len: u64,
}

impl Sink {
    /// Tells whether the file took all of `source`. What it did not take stays unread.
    fn pour(&mut self, source: &mut impl BufRead) -> io::Result<bool> {
        loop {
            let chunk = source.fill_buf()?;
            if chunk.is_empty() || self.append(chunk).is_err() {
                return Ok(chunk.is_empty());
            }
            let count = chunk.len();
            source.consume(count);
        }
    }

    /// Leaves a hole for zeros, which fill many dumps.
    fn append(&mut self, chunk: &[u8]) -> io::Result<()> {
        static ZEROS: [u8; 4096] = [0; 4096];
        let end = self.len + chunk.len() as u64;
        if chunk.chunks(ZEROS.len()).all(|page| ZEROS.starts_with(page)) {
            self.file.set_len(end)?;
            self.file.seek(SeekFrom::Start(end))?;
        } else {
            self.file.write_all(chunk)?;
        }
        self.len = end;
        Ok(())
    }
}

fn free_memory() -> u64 {
    let number_after = |path: &str, label: &str| {
        fs::read_to_string(path).ok()?.split_once(label)?.1.split_whitespace().next()?.parse::<u64>().ok()
    };
    let machine = number_after("/proc/meminfo", "MemAvailable:").map(|kib| kib.saturating_mul(1024));
    let container = ["/sys/fs/cgroup/memory.max", "/sys/fs/cgroup/memory/memory.limit_in_bytes"];
    container.iter().filter_map(|path| number_after(path, "")).chain(machine).min().unwrap_or(ASSUMED_FREE_MEMORY)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn keep_after_an_unwritable_file(more: Option<File>, memory: u64) -> io::Result<Vec<u8>> {
        let unwritable = File::open(tempfile::NamedTempFile::new()?.path())?;
        let files = [unwritable].into_iter().chain(more);
        keep(Stored::in_memory(b"start".to_vec()), &mut &[0u8; 3][..], files, || memory)?.bytes(0, 100)
    }

    #[test]
    fn a_disk_that_takes_nothing_gives_way_to_the_next_then_to_memory() {
        assert_eq!(keep_after_an_unwritable_file(tempfile::tempfile().ok(), 0).unwrap(), b"start\0\0\0");
        assert_eq!(keep_after_an_unwritable_file(None, 100).unwrap(), b"start\0\0\0");
        assert!(keep_after_an_unwritable_file(None, 6).unwrap_err().to_string().contains("no room"));
    }
}
