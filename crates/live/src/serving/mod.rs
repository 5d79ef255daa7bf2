//! Runs a command and finds, by reading alone, the JVMs that served it and outlive it.

mod family;
mod sockets;

use std::collections::{HashMap, HashSet};
use std::io;
use std::path::PathBuf;
use std::process::{Command, ExitStatus};
use std::thread::sleep;
use std::time::{Duration, Instant};

use family::Family;
use serde::{Deserialize, Serialize};
use sockets::Connections;

use crate::{Jvm, names, process};

/// CPU time below which a JVM did no more than its housekeeping.
const WORK_MS: u64 = 20;
/// How long a JVM is watched, to see that it rests when the command does not run.
const REST: Duration = Duration::from_millis(500);

/// Why a JVM counts as serving the command.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Link {
    /// The user gave its pid.
    Named,
    /// The command started it.
    Started,
    /// The command connected to it.
    Called,
    /// A build daemon that serves the command put it to work.
    Enlisted,
    /// It is in the command's folder, and works when the command runs and only then.
    SharesFolder,
}

pub struct Finished {
    pub status: ExitStatus,
    pub duration: Duration,
    pub servers: Vec<(Jvm, Link)>,
}

/// While it exists, this process adopts the orphans among its descendants, and collects its children that end.
pub struct Tracer(Family);

/// What was seen during one run.
struct Trace {
    /// The JVMs that were there before, with their CPU time then.
    elders: Vec<(Jvm, u64)>,
    connections: Connections,
    /// The sockets at the far end of the command's connections, and of those of its build daemons.
    called: HashSet<u64>,
    called_by_daemons: HashSet<u64>,
    callees: HashSet<u32>,
    folders: HashSet<PathBuf>,
    ran_a_jvm: bool,
}

impl Tracer {
    pub fn begin() -> Self {
        Self(Family::found())
    }

    pub fn run(&mut self, command: &mut Command) -> io::Result<Finished> {
        self.0.start_afresh();
        let mut trace = Trace::new();
        let since = Instant::now();
        let mut child = command.spawn()?;
        let status = loop {
            trace.look_at(&self.0.descendants_of(std::process::id(), Some(child.id())));
            if let Some(status) = child.try_wait()? {
                break status;
            }
            // A short command has short connections.
            sleep((since.elapsed() / 50).clamp(Duration::from_micros(500), Duration::from_millis(40)));
        };
        let duration = since.elapsed();
        Ok(Finished { status, duration, servers: self.servers(&trace, duration) })
    }

    fn servers(&mut self, trace: &Trace, duration: Duration) -> Vec<(Jvm, Link)> {
        self.0.start_afresh();
        let ours = self.0.descendants_of(std::process::id(), None);
        let mut links: HashMap<u32, Link> = trace.callees.iter().map(|pid| (*pid, Link::Called)).collect();
        links.extend(ours.into_iter().map(|pid| (pid, Link::Started)));
        let jvms = Jvm::all();
        let daemons = || jvms.iter().filter(|jvm| names::is_build_daemon(&jvm.main));
        let serving = daemons().filter(|jvm| links.contains_key(&jvm.pid));
        let mut helpers: Vec<u32> = serving.flat_map(|jvm| self.0.descendants_of(jvm.pid, None)).collect();
        helpers.extend(daemons().map(|jvm| jvm.pid).filter(|pid| sockets::holds_any(*pid, &trace.called_by_daemons)));
        for jvm in jvms.iter().filter(|jvm| helpers.contains(&jvm.pid) && trace.work_ms(jvm) >= WORK_MS) {
            links.entry(jvm.pid).or_insert(Link::Enlisted);
        }
        let mut servers: Vec<_> =
            jvms.into_iter().filter_map(|jvm| links.get(&jvm.pid).map(|link| (jvm, *link))).collect();
        if servers.is_empty() && !trace.ran_a_jvm {
            servers.extend(trace.neighbour(duration).map(|jvm| (jvm.clone(), Link::SharesFolder)));
        }
        servers
    }
}

impl Trace {
    fn new() -> Self {
        let with_cpu_time = |jvm: Jvm| cpu_ms(&jvm).map(|ms| (jvm, ms));
        Self {
            elders: Jvm::all().into_iter().filter_map(with_cpu_time).collect(),
            connections: Connections::new(),
            called: HashSet::new(),
            called_by_daemons: HashSet::new(),
            callees: HashSet::new(),
            folders: HashSet::new(),
            ran_a_jvm: false,
        }
    }

    fn look_at(&mut self, family: &[u32]) {
        let far_ends = self.connections.new_far_ends(family);
        if !far_ends.is_empty() {
            self.called.extend(far_ends);
            let elders = self.elders.iter().map(|(jvm, _)| jvm.pid);
            self.callees.extend(elders.filter(|pid| sockets::holds_any(*pid, &self.called)));
        }
        let daemons = self.elders.iter().map(|(jvm, _)| jvm).filter(|jvm| names::is_build_daemon(&jvm.main));
        let daemons: Vec<u32> = daemons.map(|jvm| jvm.pid).filter(|pid| self.callees.contains(pid)).collect();
        self.called_by_daemons.extend(self.connections.new_far_ends(&daemons));
        self.folders.extend(family.iter().filter_map(|pid| process::working_folder(*pid)));
        self.ran_a_jvm = self.ran_a_jvm || family.iter().any(|pid| process::home(*pid).is_ok());
    }

    fn work_ms(&self, jvm: &Jvm) -> u64 {
        let before = self.elders.iter().find(|(elder, _)| elder == jvm).map_or(0, |(_, ms)| *ms);
        cpu_ms(jvm).unwrap_or(0).saturating_sub(before)
    }

    /// The one JVM that a command without sockets can have reached through files.
    fn neighbour(&self, duration: Duration) -> Option<&Jvm> {
        let is_near = |jvm: &Jvm| {
            process::working_folder(jvm.pid)
                .is_some_and(|folder| folder.parent().is_some() && self.folders.contains(&folder))
        };
        let near = self.elders.iter().map(|(jvm, _)| jvm).filter(|jvm| is_near(jvm));
        let busy: Vec<_> = near.map(|jvm| (jvm, self.work_ms(jvm))).filter(|(_, ms)| *ms >= WORK_MS).collect();
        let [(jvm, worked)] = busy[..] else { return None };
        // Its compilers go on for a moment after the work is done.
        sleep(REST);
        let settled = self.work_ms(jvm);
        sleep(REST);
        let at_rest = self.work_ms(jvm).saturating_sub(settled) as f64 / REST.as_secs_f64();
        // At least 2% of a core, and five times its share at rest.
        (worked as f64 / duration.as_secs_f64() >= (5.0 * at_rest).max(20.0)).then_some(jvm)
    }
}

fn cpu_ms(jvm: &Jvm) -> Option<u64> {
    jvm.status().ok().map(|status| status.cpu_ms)
}
