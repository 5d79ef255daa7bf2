//! A file that gets its name only once it is whole.

use std::fs::{File, OpenOptions};
use std::io;
use std::path::Path;

use tempfile::{Builder, NamedTempFile};

/// On Linux it has no name until then, so not even a kill leaves it behind. Elsewhere it is a hidden `.partial` file.
pub struct Draft(Form);

enum Form {
    #[cfg(target_os = "linux")]
    Unnamed(File),
    Hidden(NamedTempFile),
}

impl Draft {
    /// The umask decides who may read it, unless it `is_private`.
    #[cfg_attr(not(unix), expect(unused_variables))]
    pub fn new(folder: &Path, is_private: bool) -> io::Result<Self> {
        let mut options = OpenOptions::new();
        options.read(true).write(true);
        #[cfg(unix)]
        std::os::unix::fs::OpenOptionsExt::mode(&mut options, if is_private { 0o600 } else { 0o666 });
        #[cfg(target_os = "linux")]
        if let Some(file) = unnamed(options.clone(), folder) {
            return Ok(Self(Form::Unnamed(file)));
        }
        hidden().make_in(folder, |path| options.create_new(true).open(path)).map(|file| Self(Form::Hidden(file)))
    }

    pub fn file(&self) -> &File {
        match &self.0 {
            #[cfg(target_os = "linux")]
            Form::Unnamed(file) => file,
            Form::Hidden(file) => file.as_file(),
        }
    }

    /// Replaces whatever is at `path`, which is in the draft's folder, in one step.
    pub fn name(self, path: &Path) -> io::Result<()> {
        let passing = match self.0 {
            #[cfg(target_os = "linux")]
            Form::Unnamed(file) => {
                use rustix::fs::{AtFlags, CWD, linkat};
                let open = format!("/proc/self/fd/{}", std::os::fd::AsRawFd::as_raw_fd(&file));
                let link = |name: &Path| Ok(linkat(CWD, &open, CWD, name, AtFlags::SYMLINK_FOLLOW)?);
                let folder = path.parent().unwrap_or(path);
                match hidden().make_in(folder, link) {
                    Ok(linked) => linked.into_temp_path(),
                    Err(_) => copy_of(&file, folder)?.into_temp_path(),
                }
            }
            Form::Hidden(file) => file.into_temp_path(),
        };
        passing.persist(path).map_err(|failure| failure.error)
    }
}

fn hidden() -> Builder<'static, 'static> {
    let mut builder = Builder::new();
    builder.prefix(".whyoom-").suffix(".partial");
    builder
}

/// `None` if the file system has no such files, or if it could not be named later.
#[cfg(target_os = "linux")]
fn unnamed(mut options: OpenOptions, folder: &Path) -> Option<File> {
    std::os::unix::fs::OpenOptionsExt::custom_flags(&mut options, rustix::fs::OFlags::TMPFILE.bits() as i32);
    options.open(folder).ok().filter(|_| Path::new("/proc/self/fd").is_dir())
}

/// For a file system that makes unnamed files but cannot name them.
#[cfg(target_os = "linux")]
fn copy_of(mut file: &File, folder: &Path) -> io::Result<NamedTempFile> {
    let mut copy = hidden().tempfile_in(folder)?;
    io::Seek::rewind(&mut file)?;
    io::copy(&mut file, &mut copy)?;
    copy.as_file().set_permissions(file.metadata()?.permissions())?;
    copy.as_file().sync_all()?;
    Ok(copy)
}

#[cfg(test)]
mod tests {
    use std::io::Write;

    use super::*;

    #[test]
    #[cfg(target_os = "linux")]
    fn a_copy_has_the_contents_and_permissions_of_the_draft() {
        let folder = tempfile::tempdir().unwrap();
        let draft = Draft::new(folder.path(), false).unwrap();
        draft.file().write_all(b"whole").unwrap();
        let copy = copy_of(draft.file(), folder.path()).unwrap();
        assert_eq!(std::fs::read(copy.path()).unwrap(), b"whole");
        assert_eq!(copy.as_file().metadata().unwrap().permissions(), draft.file().metadata().unwrap().permissions());
    }

    #[test]
    fn it_replaces_a_file_whole_or_leaves_nothing() {
        let folder = tempfile::tempdir().unwrap();
        let (path, files) = (folder.path().join("report"), || folder.path().read_dir().unwrap().count());
        std::fs::write(&path, "old").unwrap();
        let [dropped, named] = [(); 2].map(|()| Draft::new(folder.path(), false).unwrap());
        named.file().write_all(b"new").unwrap();
        assert!(files() == 1 || !cfg!(target_os = "linux"));
        drop(dropped);
        named.name(&path).unwrap();
        assert_eq!((std::fs::read(&path).unwrap(), files()), (b"new".to_vec(), 1));
    }
}
