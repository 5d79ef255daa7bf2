//! Has a command's JVMs leave evidence, and diagnoses it if one of them runs out of memory.

mod excerpt;
mod flags;

use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitStatus};

pub use excerpt::Excerpt;
use finding::{Area, Bytes, Category, Confidence, Diagnosis, Finding, Verdict};
use live::{Cgroup, Jvm};
use tempfile::TempDir;

use crate::{Error, Options};

const KILLED: u8 = 128 + 9;

/// As a shell gives it: 128 plus the signal's number if a signal ended the process.
pub fn exit_code(status: ExitStatus) -> u8 {
    #[cfg(unix)]
    let signal = std::os::unix::process::ExitStatusExt::signal(&status);
    #[cfg(not(unix))]
    let signal: Option<i32> = None;
    status.code().or(signal.map(|signal| 128 + signal)).and_then(|code| u8::try_from(code).ok()).unwrap_or(u8::MAX)
}

/// Made before the command starts. Its folder is deleted unless there is something to see in it.
pub struct Stakeout {
    folder: TempDir,
    cgroup: Option<Cgroup>,
    kills_before: Option<u64>,
}

pub enum Outcome {
    Uneventful,
    /// A JVM crashed, and not for lack of memory. Its report is in this folder.
    Crashed(PathBuf),
    OutOfMemory(Box<Diagnosis>),
}

impl Stakeout {
    /// The evidence goes to a new folder in `parent`.
    pub fn prepare(command: &mut Command, parent: &Path) -> Result<Self, Error> {
        let folder = live::scratch_folder(parent, "whyoom-run-")?;
        flags::add(command, folder.path());
        let cgroup = Cgroup::of(std::process::id());
        Ok(Self { folder, kills_before: cgroup.as_ref().and_then(Cgroup::kills), cgroup })
    }

    /// `console` is what the [`Excerpt`]s of the command's output hold.
    pub fn conclude(self, exit_code: u8, console: &str, options: &Options) -> Result<Outcome, Error> {
        let kills = self.cgroup.as_ref().and_then(Cgroup::kills).zip(self.kills_before);
        let was_killed = exit_code != 0 && kills.is_some_and(|(now, before)| now > before);
        // A command that passes may well print the error's name, as a test's name or in a message.
        let has_complained = exit_code != 0 && !console.is_empty();
        let entries = fs::read_dir(self.folder.path()).into_iter().flatten().flatten();
        let files: Vec<PathBuf> = entries.map(|entry| entry.path()).collect();
        if !(was_killed || has_complained || files.iter().any(|file| tells_of_memory(file))) {
            return Ok(self.stand_down(&files));
        }
        let folder = self.folder.keep();
        let diagnosis = diagnose(evidence(&folder, files, console)?, options);
        let mut diagnosis = match was_killed {
            true => killed(diagnosis.ok(), self.cgroup.and_then(|cgroup| cgroup.limit()), exit_code),
            false => diagnosis.map_err(|error| Error::Unusable {
                name: folder.display().to_string(),
                why: format!("holds the evidence, which could not be diagnosed: {error}"),
            })?,
        };
        let kept = format!("The evidence is kept in {}; delete it when you are done.", folder.display());
        diagnosis.verdict.next_steps.push(kept);
        Ok(Outcome::OutOfMemory(Box::new(diagnosis)))
    }

    fn stand_down(mut self, files: &[PathBuf]) -> Outcome {
        if files.iter().any(|file| file_name(file).starts_with("hs_err")) {
            return Outcome::Crashed(self.folder.keep());
        }
        // A daemon hands our flags down, and a JVM does not start if it cannot open its log.
        let name = file_name(self.folder.path());
        let is_in_use = Jvm::all().iter().flat_map(|jvm| &jvm.flags).any(|flag| flag.contains(&name));
        self.folder.disable_cleanup(is_in_use);
        Outcome::Uneventful
    }
}

/// A JVM that is killed while it dumps leaves a ruin, which must not silence the logs.
fn diagnose(mut files: Vec<PathBuf>, options: &Options) -> Result<Diagnosis, Error> {
    crate::diagnose(&files, options).or_else(|error| {
        files.retain(|file| file.extension().is_some_and(|extension| extension == "log"));
        let Ok(mut diagnosis) = crate::diagnose(&files, options) else { return Err(error) };
        diagnosis.warnings.push(format!("Left out of the verdict: {error}"));
        Ok(diagnosis)
    })
}

fn tells_of_memory(file: &Path) -> bool {
    let says_so = |report: Vec<u8>| String::from_utf8_lossy(&report).contains("insufficient memory for the Java");
    let name = file_name(file);
    name.starts_with("java_pid") || (name.starts_with("hs_err") && fs::read(file).is_ok_and(says_so))
}

fn file_name(path: &Path) -> String {
    path.file_name().unwrap_or_default().to_string_lossy().into_owned()
}

/// The files of the JVM that failed last, if one is known to have failed, and the console.
fn evidence(folder: &Path, mut files: Vec<PathBuf>, console: &str) -> Result<Vec<PathBuf>, Error> {
    // The command's own -XX:HeapDumpPath wins over ours.
    let announced = console.lines().filter_map(|line| line.strip_prefix("Dumping heap to ")?.strip_suffix(" ..."));
    let elsewhere: Vec<PathBuf> =
        announced.map(PathBuf::from).filter(|dump| !dump.starts_with(folder) && dump.is_file()).collect();
    let pid = |file: &Path| {
        file_name(file).split(|c: char| !c.is_ascii_digit()).find(|digits| !digits.is_empty()).map(String::from)
    };
    let failures = files.iter().filter(|file| !file_name(file).starts_with("gc-"));
    if let Some(failed) =
        failures.max_by_key(|file| file.metadata().and_then(|about| about.modified()).ok()).map(|file| pid(file))
    {
        files.retain(|file| pid(file) == failed);
    } else {
        files.extend(elsewhere.last().cloned());
    }
    if !console.is_empty() {
        let path = folder.join("console.log");
        live::create_private_file(&path)?.write_all(console.as_bytes()).map_err(live::Error::io("write", &path))?;
        files.push(path);
    }
    files.retain(|file| file.metadata().is_ok_and(|about| about.len() > 0));
    files.sort();
    Ok(files)
}

/// A killed JVM writes nothing, but its GC log may still show a leak that led there.
fn killed(from_logs: Option<Diagnosis>, limit: Option<u64>, exit_code: u8) -> Diagnosis {
    let limit = limit.map_or("the machine's memory ran out".to_owned(), |limit| {
        format!("its control group may use {}", Bytes(limit))
    });
    let title = format!("the kernel killed a process for lack of memory while the command ran; {limit}");
    let confidence = if exit_code == KILLED { Confidence::Proven } else { Confidence::Likely };
    let mut finding = Finding::new("kernel-kill", &title, confidence, Some(Area::Killed));
    finding.details.push(format!("The group's oom_kill count rose, and the command ended with exit code {exit_code}."));
    let step = "Raise the limit, or lower -Xmx until heap, metaspace, thread stacks and buffers of all JVMs fit in it.";
    let verdict = Verdict {
        category: Category::OsMemory,
        area: Some(Area::Killed),
        headline: title + ".",
        next_steps: vec![step.to_owned()],
    };
    let mut diagnosis = from_logs.unwrap_or_else(|| Diagnosis::new(verdict.clone()));
    if diagnosis.verdict.category != Category::Leak {
        diagnosis.findings.clear();
    }
    diagnosis.verdict = verdict;
    diagnosis.findings.insert(0, finding);
    diagnosis
}

#[cfg(test)]
mod tests {
    use super::*;

    fn outcome(kills_during_the_run: u64, exit_code: u8) -> Outcome {
        let (parent, mount) = (tempfile::tempdir().unwrap(), tempfile::tempdir().unwrap());
        fs::write(mount.path().join("memory.events"), format!("oom_kill {}\n", 3 + kills_during_the_run)).unwrap();
        fs::write(mount.path().join("memory.max"), "536870912\n").unwrap();
        let prepared = Stakeout::prepare(&mut Command::new("true"), parent.path()).unwrap();
        let stakeout = Stakeout { cgroup: Cgroup::locate("0::/", mount.path()), kills_before: Some(3), ..prepared };
        stakeout.conclude(exit_code, "", &Options::default()).unwrap()
    }

    #[test]
    fn a_kill_needs_both_the_count_and_a_failure() {
        let Outcome::OutOfMemory(diagnosis) = outcome(1, KILLED) else { panic!("no diagnosis") };
        assert_eq!((diagnosis.verdict.category, diagnosis.verdict.area), (Category::OsMemory, Some(Area::Killed)));
        assert!(diagnosis.verdict.headline.contains("512 MiB"));
        assert!(matches!((outcome(0, KILLED), outcome(1, 0)), (Outcome::Uneventful, Outcome::Uneventful)));
    }
}
