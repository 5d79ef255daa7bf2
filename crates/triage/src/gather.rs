//! Sorts files, archives and folders into kinds of evidence.

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::{fs, io};

use finding::{Diagnosis, Evidence};
use source::Input;

use crate::judge::{self, LogFile};
use crate::opinion::Opinion;
use crate::{Error, Options, kinds, weigh};

pub(crate) struct Pile<'a> {
    options: &'a Options,
    /// The files of each of `kinds::FILES`.
    of_kind: Vec<Vec<Input>>,
    logs: Vec<LogFile>,
    pub bazel: crate::bazel::Files,
    opinions: Vec<Opinion>,
    skipped: Vec<Evidence>,
    warnings: Vec<String>,
    /// Real paths, so that a link or a second mention does not count a file twice.
    seen: HashSet<PathBuf>,
}

impl<'a> Pile<'a> {
    pub fn new(options: &'a Options) -> Self {
        let of_kind = vec![Vec::new(); kinds::FILES.len()];
        Self {
            options,
            of_kind,
            logs: Vec::new(),
            bazel: Default::default(),
            opinions: Vec::new(),
            skipped: Vec::new(),
            warnings: Vec::new(),
            seen: HashSet::new(),
        }
    }

    /// A file that was asked for by name must be usable. One that was merely found is skipped if it is not.
    pub fn add_path(&mut self, path: &Path) -> Result<(), Error> {
        if path.canonicalize().is_ok_and(|real| !self.seen.insert(real)) {
            self.warnings.push(format!("{} is the same file as another, and was read once.", path.display()));
            return Ok(());
        }
        if path.is_dir() {
            return self.add_folder(path);
        }
        let mut inputs = source::open(path).or_else(|error| crate::bazel::lost_profile(path).ok_or(error))?;
        if inputs.len() == 1 {
            return inputs.into_iter().try_for_each(|input| self.add_input(input));
        }
        inputs.sort_by_cached_key(|input| natural_order(input.name()));
        for input in inputs {
            let name = input.name().to_owned();
            self.add_input(input).unwrap_or_else(|error| self.skip(name, &error));
        }
        Ok(())
    }

    fn add_folder(&mut self, folder: &Path) -> Result<(), Error> {
        if let Some(kind) = kinds::FOLDERS.iter().find(|kind| (kind.fits)(folder)) {
            self.opinions.push((kind.diagnose)(folder, self.options)?.into());
            return Ok(());
        }
        let list = || fs::read_dir(folder)?.map(|entry| Ok(entry?.path())).collect::<io::Result<Vec<_>>>();
        let mut paths = list().map_err(|cause| Error::Io { path: folder.to_owned(), cause })?;
        paths.sort_by_cached_key(|path| natural_order(&path.to_string_lossy()));
        for path in paths {
            let name = path.display().to_string();
            let is_hidden = path.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b"."));
            let unusable = |why: &str| Err(Error::Unusable { name: name.clone(), why: why.to_owned() });
            let added = match (path.is_dir(), path.is_file()) {
                (true, _) if is_hidden || path.is_symlink() => {
                    unusable("is a hidden or linked folder; name it to read it")
                }
                // Opening a pipe would wait for a writer.
                (false, false) => unusable("is not a regular file"),
                _ => self.add_path(&path),
            };
            added.unwrap_or_else(|error| self.skip(name, &error));
        }
        Ok(())
    }

    pub fn add_input(&mut self, input: Input) -> Result<(), Error> {
        let (name, head) = (input.name().to_owned(), input.head());
        if let Some(kind) = kinds::FILES.iter().position(|kind| (kind.fits)(head)) {
            self.of_kind[kind].push(input);
            return Ok(());
        }
        if self.bazel.claim(&input)? {
            return Ok(());
        }
        if let Some(foreign) = source::describe(head) {
            return Err(Error::Unusable { name, why: format!("is {foreign}") });
        }
        if !logs::is_text(head) {
            return Err(Error::Unusable { name, why: "is binary, and neither a heap dump nor a log".to_owned() });
        }
        let mut log = logs::read(input.stream()?).map_err(|cause| Error::Io { path: name.clone().into(), cause })?;
        log.warnings.iter_mut().for_each(|warning| *warning = format!("{name}: {warning}"));
        log.warnings.extend(input.warnings());
        self.bazel.look_at(&input, &log)?;
        self.logs.push(LogFile::new(name, log));
        Ok(())
    }

    pub fn dumps(&self) -> Vec<Input> {
        self.of_kind.iter().flatten().filter(|input| crate::dumps::is_dump(input.head())).cloned().collect()
    }

    fn skip(&mut self, file: String, error: &Error) {
        let summary = match error {
            Error::Unusable { why, .. } => why.strip_prefix("is ").unwrap_or(why).to_owned(),
            other => other.to_string(),
        };
        self.skipped.push(Evidence { file, kind: "skipped".to_owned(), summary });
    }

    pub fn diagnose(mut self) -> Result<Diagnosis, Error> {
        let (mut refusal, mut warnings) = (None, std::mem::take(&mut self.warnings));
        for (kind, inputs) in kinds::FILES.iter().zip(&self.of_kind).filter(|(_, inputs)| !inputs.is_empty()) {
            match (kind.diagnose)(inputs, self.options) {
                Ok(diagnosis) => self.opinions.push(diagnosis.into()),
                // A ruined dump must not silence the logs beside it.
                Err(error) => {
                    warnings.push(format!("Left out of the verdict: {error}"));
                    refusal.get_or_insert(error);
                }
            }
        }
        self.bazel.judge(&mut self.logs, &mut self.opinions)?;
        let judged = judge::logs(self.logs);
        self.opinions.extend(judged.opinions);
        if self.opinions.is_empty() {
            let nothing_read = judged.evidence.is_empty().then(|| no_evidence(&self.skipped));
            refusal.or(nothing_read).map_or(Ok(()), Err)?;
        }
        let mut diagnosis = weigh::weigh(self.opinions);
        diagnosis.evidence.extend(judged.evidence.into_iter().chain(self.skipped));
        diagnosis.warnings.extend(warnings.into_iter().chain(judged.warnings));
        Ok(diagnosis)
    }
}

fn no_evidence(skipped: &[Evidence]) -> Error {
    let causes: String = skipped.iter().take(5).map(|file| format!(" {}: {}", file.file, file.summary)).collect();
    let why = if skipped.is_empty() {
        "holds no files".to_owned()
    } else {
        format!("holds no file that can be read.{causes}")
    };
    Error::Unusable { name: "the evidence".to_owned(), why }
}

/// Sorts `2` before `10`, and `before` before `after`, as people name a series.
fn natural_order(name: &str) -> Vec<(usize, Vec<u8>)> {
    let name = name.replace("before", "0").replace("after", "99");
    let parts = name.as_bytes().chunk_by(|a, b| a.is_ascii_digit() && b.is_ascii_digit());
    parts.map(|part| (part.len(), part.to_vec())).collect()
}
