use std::fs;
use std::path::{Path, PathBuf};

use sysinfo::{Pid, Process, ProcessRefreshKind, ProcessStatus, ProcessesToUpdate, System};

use super::{Home, State, Status, own_user};
use crate::{Counters, Error};

/// How long after its process a JVM may begin. A file from outside this span was left by another process.
const LAUNCH_SECONDS: u64 = 60;

fn ask<T>(pid: u32, question: impl FnOnce(&Process) -> T) -> Option<T> {
    let (mut system, pid) = (System::new(), Pid::from_u32(pid));
    system.refresh_processes_specifics(
        ProcessesToUpdate::Some(&[pid]),
        true,
        ProcessRefreshKind::everything().without_environ(),
    );
    system.process(pid).map(question)
}

pub fn pids() -> Vec<u32> {
    let mut system = System::new();
    system.refresh_processes_specifics(ProcessesToUpdate::All, true, ProcessRefreshKind::nothing());
    system.processes().keys().map(|pid| pid.as_u32()).collect()
}

pub fn status(pid: u32) -> Option<Status> {
    ask(pid, |process| Status {
        parent: process.parent().map_or(0, Pid::as_u32),
        started: process.start_time(),
        state: match process.status() {
            ProcessStatus::Zombie | ProcessStatus::Dead => State::Dead,
            ProcessStatus::Stop => State::Stopped,
            _ => State::Running,
        },
        cpu_ms: process.accumulated_cpu_time(),
        resident: process.memory(),
    })
}

pub fn command_line(pid: u32) -> Vec<String> {
    let words = |process: &Process| process.cmd().iter().map(|word| word.to_string_lossy().into_owned()).collect();
    ask(pid, words).unwrap_or_default()
}

pub fn working_folder(pid: u32) -> Option<PathBuf> {
    ask(pid, |process| process.cwd().map(Path::to_owned))?
}

/// A process is a JVM if it has a counters file that began when it did.
pub fn home(pid: u32) -> Result<Home, Error> {
    let started = status(pid).ok_or(Error::NoProcess(pid))?.started;
    let temporary = std::env::temp_dir();
    let is_current = |file: &PathBuf| {
        let counters = fs::read(file).ok().and_then(|bytes| Counters::parse(&bytes).ok());
        let began = counters.and_then(|counters| counters.number("sun.rt.createVmBeginTime"));
        began.is_some_and(|ms| (started..started + LAUNCH_SECONDS).contains(&(ms / 1000)))
    };
    let entries = fs::read_dir(&temporary).into_iter().flatten().flatten();
    let folders = entries.filter(|entry| entry.file_name().to_string_lossy().starts_with("hsperfdata_"));
    let file = folders.map(|folder| folder.path().join(pid.to_string())).find(is_current).ok_or(Error::NotAJvm(pid))?;
    Ok(Home { inner_pid: pid, user: own_user(), temporary, counters: Some(file), contained: false })
}
