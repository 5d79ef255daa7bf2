//! Evidence on disk is private, never overwrites, and gets its name only once it is whole.

use std::fs::{self, DirBuilder, File, OpenOptions};
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};

use finding::Bytes;
use tempfile::TempDir;

use crate::Error;

fn creation_failed(path: &Path, error: io::Error) -> Error {
    if error.kind() == ErrorKind::AlreadyExists {
        Error::Exists(path.to_owned())
    } else {
        Error::io("create", path)(error)
    }
}

pub fn create_private_file(path: &Path) -> Result<File, Error> {
    let mut options = OpenOptions::new();
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
    options.write(true).create_new(true).open(path).map_err(|error| creation_failed(path, error))
}

/// Creates the folder and its parents, unless they exist.
pub fn create_private_folder(path: &Path) -> Result<(), Error> {
    let mut builder = DirBuilder::new();
    #[cfg(unix)]
    std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
    builder.recursive(true).create(path).map_err(|error| creation_failed(path, error))
}

/// A new private folder in `parent`, which goes when the value is dropped.
pub fn scratch_folder(parent: &Path, prefix: &str) -> Result<TempDir, Error> {
    create_private_folder(parent)?;
    let mut builder = tempfile::Builder::new();
    #[cfg(unix)]
    builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(0o700));
    builder.prefix(prefix).tempdir_in(parent).map_err(Error::io("write in", parent))
}

pub fn require_space(folder: &Path, needed: u64) -> Result<(), Error> {
    #[cfg(unix)]
    let free = rustix::fs::statvfs(folder).ok().map(|disk| disk.f_bavail.saturating_mul(disk.f_frsize));
    #[cfg(not(unix))]
    let free: Option<u64> = None;
    match free.filter(|free| *free < needed) {
        Some(free) => Err(Error::NoSpace { folder: folder.to_owned(), free: Bytes(free), needed: Bytes(needed) }),
        None => Ok(()),
    }
}

/// A hidden folder whose files become the destination's on `commit`, and are deleted otherwise.
pub struct Staging {
    folder: TempDir,
    destination: PathBuf,
    /// An empty folder that exists may be a mount point, which cannot be replaced.
    is_inside: bool,
}

impl Staging {
    /// The destination must be new or an empty folder. `needed` bytes must be free.
    pub fn new(destination: &Path, needed: u64) -> Result<Self, Error> {
        let is_inside = destination.symlink_metadata().is_ok();
        if is_inside && !fs::read_dir(destination).is_ok_and(|mut entries| entries.next().is_none()) {
            return Err(Error::Exists(destination.to_owned()));
        }
        let destination = std::path::absolute(destination).map_err(Error::io("find", destination))?;
        let parent = destination.parent().filter(|_| !is_inside).unwrap_or(&destination);
        let folder = scratch_folder(parent, ".whyoom-unfinished-")?;
        require_space(parent, needed)?;
        Ok(Self { folder, destination, is_inside })
    }

    pub fn path(&self) -> &Path {
        self.folder.path()
    }

    pub fn commit(mut self) -> Result<(), Error> {
        let failed = || Error::io("move the evidence to", &self.destination);
        if !self.is_inside {
            // This fails if the destination was filled in the meantime.
            fs::rename(self.folder.path(), &self.destination).map_err(failed())?;
            self.folder.disable_cleanup(true);
            return Ok(());
        }
        for entry in fs::read_dir(self.path()).map_err(failed())? {
            let entry = entry.map_err(failed())?;
            let target = self.destination.join(entry.file_name());
            create_private_file(&target)?;
            fs::rename(entry.path(), target).map_err(failed())?;
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn staged(destination: &Path) -> Staging {
        let staging = Staging::new(destination, 0).unwrap();
        fs::write(staging.path().join("a"), "new").unwrap();
        staging
    }

    #[test]
    fn evidence_appears_only_on_commit() {
        let parent = tempfile::tempdir().unwrap();
        drop(staged(&parent.path().join("out")));
        assert_eq!(fs::read_dir(parent.path()).unwrap().count(), 0);
        for destination in [parent.path().to_owned(), parent.path().join("new/out")] {
            staged(&destination).commit().unwrap();
            assert_eq!(fs::read_dir(&destination).unwrap().count(), 1);
            assert!(matches!(Staging::new(&destination, 0), Err(Error::Exists(_))));
        }
    }

    #[test]
    fn a_file_that_appears_meanwhile_is_kept() {
        let parent = tempfile::tempdir().unwrap();
        for destination in [parent.path().to_owned(), parent.path().join("out")] {
            let staging = staged(&destination);
            fs::create_dir_all(&destination).unwrap();
            fs::write(destination.join("a"), "theirs").unwrap();
            assert!(staging.commit().is_err());
            assert_eq!(fs::read(destination.join("a")).unwrap(), b"theirs");
            fs::remove_file(destination.join("a")).unwrap();
        }
    }

    #[test]
    #[cfg(unix)]
    fn too_little_space_is_refused() {
        let parent = tempfile::tempdir().unwrap();
        assert!(matches!(Staging::new(parent.path(), u64::MAX), Err(Error::NoSpace { .. })));
    }
}
