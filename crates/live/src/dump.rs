//! Gets a heap dump out of a JVM, wherever that JVM can write.

use std::fs::{self, File};
use std::path::{Path, PathBuf};

use crate::staging::require_space;
use crate::{Attached, Error, Jvm, create_private_file, process, scratch_folder};

pub const DUMP_NAME: &str = "heap.hprof";

/// References take 8 bytes in a dump and often 4 in the heap, and class names and fields come on top.
pub fn expected_size(jvm: &Jvm) -> u64 {
    let counted = jvm.sample().ok().map(|sample| sample.heap).filter(|heap| *heap > 0);
    let heap = counted.or_else(|| jvm.resident()).unwrap_or(0);
    heap.saturating_add(heap / 2).saturating_add(16 << 20)
}

impl Attached<'_> {
    /// Writes the live objects to [`DUMP_NAME`] in a private folder, given by its absolute path.
    pub(crate) fn dump(&self, folder: &Path) -> Result<(), Error> {
        let file = folder.join(DUMP_NAME);
        if self.jvm.home.contained || self.jvm.home.user != process::own_user() {
            self.dump_and_fetch(&file)
        } else {
            self.request_dump(&file, &|| size_of_files_in(folder))
        }
    }

    /// The JVM cannot reach our folder, so it writes to its own temporary one.
    fn dump_and_fetch(&self, file: &Path) -> Result<(), Error> {
        let home = &self.jvm.home;
        require_space(&home.temporary, expected_size(self.jvm))?;
        let relay = scratch_folder(&home.temporary, ".whyoom-unfinished-")?;
        #[cfg(unix)]
        std::os::unix::fs::lchown(relay.path(), Some(home.user), None).map_err(Error::io("hand over", relay.path()))?;
        let as_it_sees_it: PathBuf =
            ["/tmp".as_ref(), relay.path().file_name().unwrap_or_default(), DUMP_NAME.as_ref()].iter().collect();
        self.request_dump(&as_it_sees_it, &|| size_of_files_in(relay.path()))?;
        let written = relay.path().join(DUMP_NAME);
        let mut source = open_file_of(home.user, &written).map_err(Error::io("read", &written))?;
        std::io::copy(&mut source, &mut create_private_file(file)?).map(drop).map_err(Error::io("write", file))
    }
}

/// The folder is another user's, who could put a link to a file of ours there.
#[cfg(unix)]
fn open_file_of(user: u32, path: &Path) -> std::io::Result<File> {
    use rustix::fs::{Mode, OFlags};
    use std::os::unix::fs::MetadataExt;

    let file =
        File::from(rustix::fs::open(path, OFlags::NOFOLLOW | OFlags::NONBLOCK | OFlags::CLOEXEC, Mode::empty())?);
    let about = file.metadata()?;
    if about.is_file() && about.uid() == user {
        Ok(file)
    } else {
        Err(std::io::Error::other("the JVM did not write it"))
    }
}

#[cfg(not(unix))]
fn open_file_of(_user: u32, path: &Path) -> std::io::Result<File> {
    File::open(path)
}

/// Recent JDKs write a dump in several parts and join them at the end.
fn size_of_files_in(folder: &Path) -> u64 {
    fs::read_dir(folder).into_iter().flatten().filter_map(|entry| Some(entry.ok()?.metadata().ok()?.len())).sum()
}
