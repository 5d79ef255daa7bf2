//! The memory controller of a Linux control group, version 1 or 2.

use std::fs;
use std::path::{Path, PathBuf};

const LIMIT: [&str; 2] = ["memory.max", "memory.limit_in_bytes"];
const USAGE: [&str; 2] = ["memory.current", "memory.usage_in_bytes"];
const PEAK: [&str; 2] = ["memory.peak", "memory.max_usage_in_bytes"];
const EVENTS: [&str; 2] = ["memory.events", "memory.oom_control"];
/// Version 1 writes "no limit" as a number near 2^63.
const UNLIMITED: u64 = 1 << 62;

#[derive(Clone, Debug)]
pub struct Cgroup {
    /// The group's folder, then those of the groups around it.
    folders: Vec<PathBuf>,
}

impl Cgroup {
    pub fn of(pid: u32) -> Option<Self> {
        Self::locate(&fs::read_to_string(format!("/proc/{pid}/cgroup")).ok()?, Path::new("/sys/fs/cgroup"))
    }

    /// `membership` is the text of /proc/PID/cgroup.
    pub fn locate(membership: &str, mount: &Path) -> Option<Self> {
        let groups = || membership.lines().filter_map(|line| line.split_once(':')?.1.split_once(':'));
        let first = groups().find(|(controllers, _)| controllers.split(',').any(|name| name == "memory"));
        let second = || groups().find(|(controllers, _)| controllers.is_empty());
        let (controllers, path) = first.or_else(second)?;
        // A container may see its own group at the mount point, under a longer name.
        let folders =
            Path::new(path.trim_start_matches('/')).ancestors().map(|path| mount.join(controllers).join(path));
        let folders: Vec<_> = folders.filter(|folder| read(folder, EVENTS).is_some()).collect();
        (!folders.is_empty()).then_some(Self { folders })
    }

    /// How many of its processes the kernel has killed for lack of memory.
    pub fn kills(&self) -> Option<u64> {
        read(self.folders.first()?, EVENTS)?.lines().find_map(|line| line.strip_prefix("oom_kill ")?.parse().ok())
    }

    /// The tightest limit of the group and those around it.
    pub fn limit(&self) -> Option<u64> {
        let limits = self.folders.iter().filter_map(|folder| read(folder, LIMIT)?.trim().parse().ok());
        limits.min().filter(|limit| *limit < UNLIMITED)
    }

    /// Lines as `grep . memory.*` prints them.
    pub(crate) fn report(&self) -> String {
        let mut report = String::new();
        for name in [LIMIT, USAGE, PEAK, EVENTS].concat() {
            let text = self.folders.first().and_then(|folder| fs::read_to_string(folder.join(name)).ok());
            report.extend(text.unwrap_or_default().lines().map(|line| format!("{name}:{line}\n")));
        }
        report
    }
}

fn read(folder: &Path, names: [&str; 2]) -> Option<String> {
    names.iter().find_map(|name| fs::read_to_string(folder.join(name)).ok())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read_back(membership: &str, files: &[(&str, &str)]) -> (Option<u64>, Option<u64>) {
        let mount = tempfile::tempdir().unwrap();
        for (name, text) in files {
            let path = mount.path().join(name);
            fs::create_dir_all(path.parent().unwrap()).unwrap();
            fs::write(path, text).unwrap();
        }
        let cgroup = Cgroup::locate(membership, mount.path()).unwrap();
        (cgroup.kills(), cgroup.limit())
    }

    #[test]
    fn version_2_inherits_its_limit() {
        let files = [
            ("ci/job/memory.events", "oom 3\noom_kill 2\noom_group_kill 0\n"),
            ("ci/job/memory.max", "max\n"),
            ("ci/memory.events", "oom_kill 9\n"),
            ("ci/memory.max", "1024\n"),
        ];
        assert_eq!(read_back("0::/ci/job\n", &files), (Some(2), Some(1024)));
    }

    #[test]
    fn version_1_in_a_container_is_at_the_mount_point() {
        let files = [
            ("memory/memory.oom_control", "oom_kill_disable 0\nunder_oom 0\noom_kill 1\n"),
            ("memory/memory.limit_in_bytes", "9223372036854771712\n"),
        ];
        assert_eq!(read_back("4:memory:/docker/f00\n0::/\n", &files), (Some(1), None));
    }
}
