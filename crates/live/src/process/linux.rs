use std::fs;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use super::{Home, State, Status};
use crate::Error;

fn entry(pid: u32, name: &str) -> PathBuf {
    PathBuf::from(format!("/proc/{pid}/{name}"))
}

/// Names of programs and files need not be UTF-8.
fn read(pid: u32, name: &str) -> std::io::Result<String> {
    fs::read(entry(pid, name)).map(|bytes| String::from_utf8_lossy(&bytes).into_owned())
}

pub fn pids() -> Vec<u32> {
    let entries = fs::read_dir("/proc").into_iter().flatten().flatten();
    entries.filter_map(|entry| entry.file_name().to_str()?.parse().ok()).collect()
}

pub fn status(pid: u32) -> Option<Status> {
    let stat = read(pid, "stat").ok()?;
    // Fields are numbered as in proc_pid_stat(5). The second, in parentheses, may hold anything.
    let fields: Vec<&str> = stat.rsplit_once(") ")?.1.split(' ').collect();
    let number = |field: usize| fields.get(field - 3)?.parse::<u64>().ok();
    let state = match *fields.first()? {
        "Z" | "X" => State::Dead,
        "T" | "t" => State::Stopped,
        _ => State::Running,
    };
    Some(Status {
        parent: u32::try_from(number(4)?).ok()?,
        started: number(22)?,
        state,
        cpu_ms: (number(14)? + number(15)?) * 1000 / rustix::param::clock_ticks_per_second(),
        resident: number(24)? * rustix::param::page_size() as u64,
    })
}

pub fn command_line(pid: u32) -> Vec<String> {
    read(pid, "cmdline").unwrap_or_default().split_terminator('\0').map(String::from).collect()
}

pub fn working_folder(pid: u32) -> Option<PathBuf> {
    fs::read_link(entry(pid, "cwd")).ok()
}

/// Goes by what the process has mapped, so a stale file and a reused pid cannot mislead.
pub fn home(pid: u32) -> Result<Home, Error> {
    let status = read(pid, "status").map_err(|_| Error::NoProcess(pid))?;
    let numbers = |key: &str| -> Vec<u32> {
        let line = status.lines().find_map(|line| line.strip_prefix(key)).unwrap_or_default();
        line.split_whitespace().filter_map(|word| word.parse().ok()).collect()
    };
    let user = *numbers("Uid:").get(1).ok_or(Error::NoProcess(pid))?;
    let inner_pid = numbers("NSpid:").last().copied().unwrap_or(pid);
    let maps = read(pid, "maps").map_err(|error| match error.kind() {
        ErrorKind::PermissionDenied => Error::OtherUser { pid, user },
        _ => Error::NoProcess(pid),
    })?;
    let is_thread = numbers("Tgid:") != [pid];
    if is_thread || !runs_hotspot(&maps) {
        return Err(Error::NotAJvm(pid));
    }
    let root = entry(pid, "root");
    let differs = |link| fs::read_link(entry(pid, link)).ok() != fs::read_link(entry(std::process::id(), link)).ok();
    Ok(Home {
        inner_pid,
        user,
        temporary: root.join("tmp"),
        counters: counters_file(&maps, inner_pid).map(|file| root.join(file)),
        contained: differs("ns/mnt") || differs("root"),
    })
}

/// OpenJ9 has a libjvm.so too, but speaks another protocol and writes a core file on SIGQUIT.
fn runs_hotspot(maps: &str) -> bool {
    let executes = |line: &str| line.split(' ').nth(1).is_some_and(|access| access.contains('x'));
    maps.lines().any(|line| line.contains("/libjvm.so") && executes(line)) && !maps.contains("/libj9vm")
}

/// Relative to the process's root. Monitoring tools also map the files of other JVMs.
fn counters_file(maps: &str, inner_pid: u32) -> Option<&Path> {
    let paths = maps.lines().filter_map(|line| Some(line.split_once(" /")?.1));
    let own = format!("/{inner_pid}");
    paths.filter(|path| path.contains("/hsperfdata_")).find(|path| path.ends_with(&own)).map(Path::new)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_running_hotspot_counts() {
        let hotspot = "7f-80 r-xp 0 fe:00 9   /jdk/lib/server/libjvm.so (deleted)\n";
        assert!(runs_hotspot(hotspot));
        assert!(!runs_hotspot(&hotspot.replace("r-xp", "r--p")));
        assert!(!runs_hotspot(&format!("{hotspot}7f-80 r-xp 0 fe:00 9   /jdk/lib/default/libj9vm29.so")));
    }

    #[test]
    fn the_counters_are_those_of_the_process_itself() {
        let maps = "7f-80 r--s 0 fe:00 9   /tmp/hsperfdata_a/17\n7f-80 rw-s 0 fe:00 9   /tmp/hsperfdata_a/7\n";
        assert_eq!(counters_file(maps, 7), Some(Path::new("tmp/hsperfdata_a/7")));
        assert_eq!(counters_file(maps, 1), None);
    }
}
