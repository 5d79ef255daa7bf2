//! Who descends from whom. A daemon's parent exits, so on Linux we have its orphans handed to us.

use std::collections::HashMap;

use crate::process::{self, State};

pub struct Family {
    /// Each process's parent when we first saw it, which is all that tells of an orphan's origin elsewhere.
    parents: HashMap<u32, u32>,
}

impl Family {
    pub fn found() -> Self {
        adopt_orphans(true);
        Self { parents: HashMap::new() }
    }

    /// Also collects our adopted children that have ended: a build tool may wait for its old daemon's pid to go.
    /// The caller collects `awaited` itself.
    pub fn descendants_of(&mut self, ancestor: u32, awaited: Option<u32>) -> Vec<u32> {
        self.refresh();
        let mut family = vec![ancestor];
        let mut next = 0;
        while let Some(&member) = family.get(next) {
            let children = self.parents.iter().filter(|(pid, parent)| **parent == member && **pid != ancestor);
            family.extend(children.map(|(pid, _)| *pid));
            next += 1;
        }
        family.remove(0);
        for &pid in family.iter().filter(|pid| Some(**pid) != awaited) {
            if process::status(pid).is_some_and(|status| status.state == State::Dead) {
                collect(pid);
            }
        }
        family
    }

    /// Where orphans come to us, the system's own word is complete, and no reused pid can pass for a relative.
    pub fn start_afresh(&mut self) {
        if cfg!(target_os = "linux") {
            self.parents.clear();
        }
    }

    fn refresh(&mut self) {
        let before = std::mem::take(&mut self.parents);
        let look_up = |pid| process::status(pid).map(|status| status.parent);
        let known = |pid| Some((pid, before.get(&pid).copied().or_else(|| look_up(pid))?));
        let mut parents: HashMap<u32, u32> = process::pids().into_iter().filter_map(known).collect();
        let orphans: Vec<(u32, u32)> = parents
            .iter()
            .filter(|(_, parent)| **parent != 0 && !parents.contains_key(parent))
            .map(|(pid, parent)| (*pid, *parent))
            .collect();
        for (pid, parent) in orphans {
            let guardian = if cfg!(target_os = "linux") { look_up(pid) } else { before.get(&parent).copied() };
            parents.insert(pid, guardian.unwrap_or(0));
        }
        self.parents = parents;
    }
}

impl Drop for Family {
    fn drop(&mut self) {
        adopt_orphans(false);
    }
}

#[cfg(target_os = "linux")]
fn adopt_orphans(adopt: bool) {
    let _ = rustix::process::set_child_subreaper(adopt.then(rustix::process::getpid));
}

#[cfg(target_os = "linux")]
fn collect(pid: u32) {
    use rustix::process::{Pid, WaitOptions, waitpid};

    if let Some(pid) = i32::try_from(pid).ok().and_then(Pid::from_raw) {
        let _ = waitpid(Some(pid), WaitOptions::NOHANG);
    }
}

#[cfg(not(target_os = "linux"))]
fn adopt_orphans(_: bool) {}

#[cfg(not(target_os = "linux"))]
fn collect(_: u32) {}
