//! The sweep's own output base. It lies outside the workspace, where `//...` would find its BUILD files.

use std::fs::{self, File, TryLockError};
use std::io;
use std::path::{Path, PathBuf};

use super::{SweepError, digest};

pub(super) struct OutputBase {
    home: PathBuf,
    pub path: PathBuf,
    /// Held for as long as the sweep runs.
    lock: File,
}

impl OutputBase {
    /// One sweep folder always gets the same base, so that a resumed sweep fetches nothing again.
    pub fn claim(folder: &Path) -> Result<Self, SweepError> {
        let name = format!("bazel-{}", digest([folder.as_os_str()]));
        let home = source::cache_folder().unwrap_or_else(|| folder.with_extension("cache")).join(name);
        let create = || fs::create_dir_all(home.join("base")).and_then(|()| File::create(home.join("lock")));
        let lock = create().map_err(SweepError::at(&home))?;
        match lock.try_lock() {
            Err(TryLockError::WouldBlock) => {
                Err(SweepError::Folder { folder: folder.to_owned(), why: "is in use by another sweep" })
            }
            // A file system without locks is no reason to refuse.
            _ => Ok(Self { path: home.join("base"), home, lock }),
        }
    }

    /// Moves the dump of the last run to `kept`, over that of an earlier run.
    pub fn take_dump(&self, kept: &Path) -> io::Result<()> {
        for entry in fs::read_dir(&self.path)? {
            let dump = entry?.path();
            if dump.extension().is_some_and(|extension| extension == "hprof") && fs::rename(&dump, kept).is_err() {
                fs::copy(&dump, kept).and_then(|_| fs::remove_file(&dump))?;
            }
        }
        Ok(())
    }

    /// `bazel clean --expunge` would also delete the links in the user's workspace.
    pub fn remove(self) -> Result<(), SweepError> {
        drop(self.lock);
        unprotect(&self.home).and_then(|()| fs::remove_dir_all(&self.home)).map_err(SweepError::at(&self.home))
    }
}

/// Bazel makes the folders of its outputs read-only. Links are not followed: some lead into the workspace.
fn unprotect(root: &Path) -> io::Result<()> {
    let mut folders = vec![root.to_owned()];
    while let Some(folder) = folders.pop() {
        #[cfg(unix)]
        fs::set_permissions(&folder, std::os::unix::fs::PermissionsExt::from_mode(0o700))?;
        for entry in fs::read_dir(&folder)? {
            let entry = entry?;
            if entry.file_type()?.is_dir() {
                folders.push(entry.path());
            }
        }
    }
    Ok(())
}
