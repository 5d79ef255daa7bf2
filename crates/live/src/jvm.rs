use std::fs::File;
use std::io::Read;
use std::time::{Duration, Instant, SystemTime, UNIX_EPOCH};

use crate::process::{self, Home, State, Status};
use crate::{Counters, Error, Limits, Sample, flags, names};

/// The largest value that -XX:PerfDataMemorySize takes.
const LARGEST_COUNTERS_FILE: u64 = 2 << 20;
/// How long a launched process may still be its shell, and then a launcher.
const BEFORE_EXEC: Duration = Duration::from_millis(300);
const START_UP: Duration = Duration::from_secs(5);

/// A process that was confirmed to be a HotSpot JVM. Nothing here disturbs it.
#[derive(Clone, Debug)]
pub struct Jvm {
    pub pid: u32,
    /// Such as `Gradle daemon`.
    pub name: String,
    /// The main class or jar, without arguments.
    pub main: String,
    pub flags: Vec<String>,
    pub java_version: Option<String>,
    pub limits: Limits,
    began_ms: Option<u64>,
    started: u64,
    pub(crate) home: Home,
}

impl Jvm {
    /// Every JVM that this user may look at, by pid.
    pub fn all() -> Vec<Self> {
        let mut all: Vec<Self> = process::pids().into_iter().filter_map(|pid| Self::open(pid).ok()).collect();
        all.sort_by_key(|jvm| jvm.pid);
        all
    }

    pub fn open(pid: u32) -> Result<Self, Error> {
        let status = process::status(pid).filter(|status| status.state != State::Dead).ok_or(Error::NoProcess(pid))?;
        let home = process::home(pid)?;
        let counters = read_counters(&home).unwrap_or_default();
        let (given_flags, given_command) = flags::split_command_line(&process::command_line(pid));
        // The counter adds flags from the environment and from files, but is cut at 1,024 bytes.
        let mut flags = flags::split_joined(counters.text("java.rt.vmArgs").unwrap_or_default());
        flags.retain(|flag| !given_flags.iter().any(|given| given.starts_with(flag) && given != flag));
        let beyond_the_cut: Vec<String> = given_flags.into_iter().filter(|flag| !flags.contains(flag)).collect();
        flags.extend(beyond_the_cut.into_iter().filter(|flag| !flag.starts_with('@')));
        let main = names::main_of(counters.text("sun.rt.javaCommand").unwrap_or(&given_command)).to_owned();
        Ok(Self {
            pid,
            name: names::readable(&main),
            main,
            java_version: counters.text("java.property.java.version").map(String::from),
            limits: Limits::new(&counters, &flags),
            flags,
            began_ms: counters.number("sun.rt.createVmBeginTime"),
            started: status.started,
            home,
        })
    }

    /// Gives a JVM that a script has only just launched the time to come up.
    pub fn open_once_started(pid: u32) -> Result<Self, Error> {
        let since = Instant::now();
        loop {
            let opened = Self::open(pid);
            let is_starting = match &opened {
                Ok(jvm) => jvm.is_starting(),
                Err(Error::NotAJvm(_)) if since.elapsed() < BEFORE_EXEC => true,
                Err(Error::NotAJvm(_)) => process::command_line(pid).first().is_some_and(|name| name.ends_with("java")),
                Err(_) => false,
            };
            if !is_starting || since.elapsed() > START_UP {
                return opened;
            }
            std::thread::sleep(START_UP / 100);
        }
    }

    fn is_starting(&self) -> bool {
        let is_mute = flags::is_on(&self.flags, "PerfDisableSharedMem")
            || self.flags.iter().any(|flag| flag == "-XX:-UsePerfData");
        !is_mute && (self.java_version.is_none() || self.limits.old.is_none())
    }

    /// The JVM with this pid, or those whose name or main class holds this text.
    pub fn find(target: &str) -> Result<Vec<Self>, Error> {
        if let Ok(pid) = target.parse() {
            return Ok(vec![Self::open_once_started(pid)?]);
        }
        let wanted = target.to_lowercase();
        let mut found = Self::all();
        found.retain(|jvm| [&jvm.name, &jvm.main].iter().any(|text| text.to_lowercase().contains(&wanted)));
        if found.is_empty() || wanted.is_empty() { Err(Error::NoSuchName(target.to_owned())) } else { Ok(found) }
    }

    pub fn sample(&self) -> Result<Sample, Error> {
        let counters = self.counters();
        let status = self.status()?;
        Ok(Sample::new(&counters.ok_or(Error::NoCounters(self.pid))?, Some(status.resident)))
    }

    pub fn is_alive(&self) -> bool {
        self.status().is_ok()
    }

    pub fn resident(&self) -> Option<u64> {
        self.status().ok().map(|status| status.resident)
    }

    pub fn uptime(&self) -> Option<Duration> {
        SystemTime::now().duration_since(UNIX_EPOCH.checked_add(Duration::from_millis(self.began_ms?))?).ok()
    }

    /// Whether it runs in a container, or otherwise sees other files than we do.
    pub fn is_contained(&self) -> bool {
        self.home.contained
    }

    /// Fails once the JVM has ended, even if another process has taken its pid.
    pub(crate) fn status(&self) -> Result<Status, Error> {
        let is_ours = |status: &Status| status.started == self.started && status.state != State::Dead;
        process::status(self.pid).filter(is_ours).ok_or(Error::Ended(self.pid))
    }

    pub(crate) fn counters(&self) -> Option<Counters> {
        read_counters(&self.home)
    }
}

impl PartialEq for Jvm {
    fn eq(&self, other: &Self) -> bool {
        (self.pid, self.started) == (other.pid, other.started)
    }
}

fn read_counters(home: &Home) -> Option<Counters> {
    let path = home.counters.as_ref().filter(|path| path.is_file())?;
    let mut bytes = Vec::new();
    File::open(path).ok()?.take(LARGEST_COUNTERS_FILE).read_to_end(&mut bytes).ok()?;
    Counters::parse(&bytes).ok()
}
