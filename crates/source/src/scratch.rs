//! Where whyoom keeps its own files.

use std::fs::{DirBuilder, File};
use std::path::{Path, PathBuf};
use std::{env, io};

/// `$XDG_CACHE_HOME/whyoom`, else whyoom's folder in the platform's cache. It may not exist yet.
pub fn cache_folder() -> Option<PathBuf> {
    let named = |variable| env::var_os(variable).map(PathBuf::from).filter(|path| path.is_absolute());
    let platform = || match env::consts::OS {
        "windows" => named("LOCALAPPDATA"),
        "macos" => Some(env::home_dir()?.join("Library/Caches")),
        _ => Some(env::home_dir()?.join(".cache")),
    };
    Some(named("XDG_CACHE_HOME").or_else(platform)?.join("whyoom"))
}

/// An empty private file with no name, which vanishes however the process ends. It is on a disk where there is one.
pub fn scratch_file() -> io::Result<File> {
    scratch_files()
        .next()
        .ok_or_else(|| io::Error::other("no folder takes temporary files; set TMPDIR to one that does"))
}

/// A scratch file in each folder that takes one, best first.
pub(crate) fn scratch_files() -> impl Iterator<Item = File> {
    let cache = cache_folder().filter(|folder| create_private(folder).is_ok());
    let mut folders: Vec<_> = cache.into_iter().chain([env::temp_dir(), "/var/tmp".into()]).collect();
    folders.sort_by_cached_key(|folder| drawbacks(folder));
    folders
        .into_iter()
        .filter_map(|folder| tempfile::tempfile_in(folder).ok())
        .filter(|file| make_private(file).is_ok())
}

fn create_private(folder: &Path) -> io::Result<()> {
    let mut builder = DirBuilder::new();
    #[cfg(unix)]
    std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
    builder.recursive(true).create(folder)
}

#[cfg(unix)]
fn make_private(file: &File) -> io::Result<()> {
    file.set_permissions(std::os::unix::fs::PermissionsExt::from_mode(0o600))
}

#[cfg(not(unix))]
fn make_private(_: &File) -> io::Result<()> {
    Ok(())
}

/// Whether the folder is full, and whether it is in memory.
#[cfg(target_os = "linux")]
fn drawbacks(folder: &Path) -> (bool, bool) {
    const TMPFS: rustix::fs::FsWord = 0x0102_1994;
    rustix::fs::statfs(folder).map_or((true, true), |disk| (disk.f_bavail == 0, disk.f_type == TMPFS))
}

#[cfg(not(target_os = "linux"))]
fn drawbacks(_: &Path) -> (bool, bool) {
    (false, false)
}
