//! What the operating system says about processes. Linux has procfs; elsewhere a library asks.

#[cfg(target_os = "linux")]
mod linux;
#[cfg(any(test, not(target_os = "linux")))]
mod portable;

use std::path::PathBuf;

#[cfg(target_os = "linux")]
pub use linux::{command_line, home, pids, status, working_folder};
#[cfg(not(target_os = "linux"))]
pub use portable::{command_line, home, pids, status, working_folder};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Status {
    pub parent: u32,
    /// In a unit of the system's. With the pid, it tells a process from a later one.
    pub started: u64,
    pub state: State,
    pub cpu_ms: u64,
    pub resident: u64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum State {
    Running,
    Stopped,
    /// Ended, and not yet collected by its parent.
    Dead,
}

/// Where a confirmed JVM keeps its files.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Home {
    /// Its pid as it sees it.
    pub inner_pid: u32,
    pub user: u32,
    /// Its temporary folder, as we reach it.
    pub temporary: PathBuf,
    pub counters: Option<PathBuf>,
    /// Whether it sees other files than we do.
    pub contained: bool,
}

/// Whether SIGQUIT has a handler, where the system tells.
#[cfg(unix)]
pub fn handles_quit(pid: u32) -> Option<bool> {
    let status = std::fs::read_to_string(format!("/proc/{pid}/status")).ok()?;
    let caught = u64::from_str_radix(status.lines().find_map(|line| line.strip_prefix("SigCgt:"))?.trim(), 16).ok()?;
    Some(caught >> (rustix::process::Signal::QUIT.as_raw() - 1) & 1 == 1)
}

pub fn own_user() -> u32 {
    #[cfg(unix)]
    return rustix::process::geteuid().as_raw();
    #[cfg(not(unix))]
    0
}

#[cfg(all(test, target_os = "linux"))]
mod tests {
    use super::*;
    use crate::Error;

    #[test]
    fn both_sources_agree_about_this_process() {
        let pid = std::process::id();
        assert!(linux::pids().contains(&pid) && portable::pids().contains(&pid));
        assert_eq!(linux::status(pid).unwrap().parent, portable::status(pid).unwrap().parent);
        assert_eq!(linux::command_line(pid), portable::command_line(pid));
        assert_eq!(linux::working_folder(pid), portable::working_folder(pid));
        assert!(matches!((linux::home(pid), portable::home(pid)), (Err(Error::NotAJvm(_)), Err(Error::NotAJvm(_)))));
        assert_eq!(handles_quit(pid), Some(false));
    }
}
