//! Whom the kernel killed, under which limit, and who else used the memory.

use finding::{Area, Bytes, Category, Confidence, Finding, counted};
use logs::{Kill, Settings, Task};

use super::{LogFile, NO_DUMP_ON_KILL};
use crate::advice::{self, Setup};
use crate::opinion::{Basis, Opinion};

pub(super) struct Report<'a> {
    kill: &'a Kill,
    file: &'a LogFile,
    /// The evidence that names the victim's pid.
    victims_file: Option<&'a LogFile>,
    /// Whether the victim is not the JVM that the other evidence is about.
    is_bystander: bool,
}

/// The kill of a process that other evidence names; else the latest of a JVM; else the latest.
pub(super) fn most_relevant(files: &[LogFile]) -> Option<Report<'_>> {
    let names_a_pid = files.iter().any(|file| file.pid.is_some());
    let kills = files.iter().flat_map(|file| file.log.kills.iter().map(move |kill| (file, kill)));
    let reports = kills.map(|(file, kill)| {
        let victims_file = files.iter().find(|other| other.pid == Some(kill.victim.pid));
        let is_bystander = victims_file.is_none() && !kill.is_cut && (names_a_pid || !is_jvm(&kill.victim));
        Report { kill, file, victims_file, is_bystander }
    });
    reports.max_by_key(|report| (report.victims_file.is_some(), !report.kill.is_manual, is_jvm(&report.kill.victim)))
}

fn is_jvm(task: &Task) -> bool {
    task.name.starts_with("java") || task.name.starts_with("bazel") || task.name == "jsvc"
}

fn named(task: &Task) -> String {
    format!("{} (pid {})", task.name, task.pid)
}

impl Report<'_> {
    pub fn jvm_file(&self) -> &LogFile {
        self.victims_file.unwrap_or(self.file)
    }

    pub fn limits(&self) -> Settings {
        let limit = self.kill.limit.as_ref().map(|(bytes, _)| *bytes).filter(|_| !self.is_bystander);
        let (container_limit, physical_memory) = if self.kill.in_cgroup { (limit, None) } else { (None, limit) };
        Settings { container_limit, physical_memory, ..Settings::default() }
    }

    pub fn judge(&self, setup: &Setup) -> Opinion {
        let kill = self.kill;
        let mut finding = Finding::new("kernel-kill", self.title(), Confidence::Proven, Some(Area::Killed));
        let quotes = [
            Some(&kill.quote),
            kill.limit.as_ref().map(|limit| &limit.1),
            kill.invoker.as_ref().map(|invoker| &invoker.1),
        ];
        finding.citations = quotes.into_iter().flatten().map(|quote| self.file.cite(quote)).collect();
        if kill.is_manual {
            finding.area = None;
            let step = "Find who pressed SysRq+F or wrote `f` to /proc/sysrq-trigger.".to_owned();
            return Opinion::new(Basis::Hint, Category::Undetermined, finding, vec![step]);
        }
        finding.details = self.details();
        let basis = if self.is_bystander { Basis::Measure } else { Basis::Failure };
        Opinion::new(basis, Category::OsMemory, finding, self.steps(setup)).about(Some(kill.victim.pid))
    }

    fn title(&self) -> String {
        let kill = self.kill;
        let victim = if kill.is_cut { "a process whose name is cut off".to_owned() } else { named(&kill.victim) };
        let limit = kill.limit.as_ref().map(|(bytes, _)| Bytes(*bytes));
        let why = match (kill.in_cgroup, limit) {
            _ if kill.is_manual => "on a manual request, not for lack of memory".to_owned(),
            (true, Some(limit)) => format!("when its cgroup reached the limit of {limit}"),
            (true, None) => "when its cgroup reached its memory limit".to_owned(),
            (false, Some(limit)) => format!("when the machine's {limit} ran out"),
            (false, None) => "for lack of memory".to_owned(),
        };
        format!("the kernel killed {victim} {why}")
    }

    fn others(&self) -> Vec<&Task> {
        let largest = self.kill.tasks.first().map_or(0, |task| task.resident);
        self.kill
            .tasks
            .iter()
            .filter(|task| task.pid != self.kill.victim.pid && task.resident >= largest / 50)
            .collect()
    }

    fn details(&self) -> Vec<String> {
        let kill = self.kill;
        let mut details = Vec::new();
        details.extend(self.victims_file.map(|file| format!("It is the process of {}: the pids match.", file.name)));
        let others: Vec<_> =
            self.others().iter().take(4).map(|task| format!("{} {}", named(task), Bytes(task.resident))).collect();
        if kill.victim.resident > 0 {
            let rest =
                if others.is_empty() { String::new() } else { format!(" Also in memory: {}.", others.join(", ")) };
            details.push(format!("It had {} resident.{rest}", Bytes(kill.victim.resident)));
        }
        details.extend(
            kill.chosen.map(|pid| format!("The kernel chose process {pid}, and killed this child in its place.")),
        );
        if let Some((invoker, _)) = kill.invoker.as_ref().filter(|(name, _)| *name != kill.victim.name) {
            details.push(format!(
                "\"{invoker}\" invoked the killer by asking for a page; that does not make it the cause."
            ));
        }
        details.push(
            if self.is_bystander && !is_jvm(&kill.victim) { "The victim is not a JVM." } else { NO_DUMP_ON_KILL }
                .to_owned(),
        );
        details.extend((kill.swap_free == Some(0) && !kill.in_cgroup).then(|| "No swap was free.".to_owned()));
        details.extend(kill.cgroup.as_ref().map(|path| format!("The cgroup is {path}.")));
        let rest: Vec<_> =
            self.file.log.kills.iter().filter(|other| !std::ptr::eq(*other, kill) && !other.is_cut).collect();
        if !rest.is_empty() {
            let names: Vec<_> = rest.iter().rev().take(4).map(|other| named(&other.victim)).collect();
            details.push(format!("The log has {}: {}.", counted(rest.len() as u64, "other kill"), names.join(", ")));
        }
        details
    }

    fn steps(&self, setup: &Setup) -> Vec<String> {
        let kill = self.kill;
        let others = self.others().iter().fold(0u64, |sum, task| sum.saturating_add(task.resident));
        let place = if kill.in_cgroup { "the cgroup's limit" } else { "the machine's memory" };
        let limit = kill.limit.as_ref().map(|(bytes, _)| *bytes).filter(|bytes| *bytes < 1 << 50);
        let to = limit.map_or(String::new(), |limit| format!(" to {}", Bytes(advice::round_up(limit + limit / 2))));
        let jvms =
            kill.tasks.iter().filter(|task| is_jvm(task) && task.resident >= kill.victim.resident / 4).count() as u64;
        match limit {
            _ if !kill.is_cut && !is_jvm(&kill.victim) && self.victims_file.is_none() => {
                vec![format!("Limit the memory of {}, or raise {place}{to}.", kill.victim.name)]
            }
            Some(limit) if jvms > 1 => {
                let each = advice::flag_size(advice::round_down(limit / 10 * 6 / jvms));
                let heap = setup.flag(&format!("-Xmx{each}"));
                vec![format!(
                    "{jvms} large JVMs share {}. Cap each heap, as with {heap}; run fewer; or raise {place}{to}.",
                    Bytes(limit)
                )]
            }
            _ if others > kill.victim.resident => {
                vec![format!(
                    "Other processes used more than the JVM ({}). Move or limit them, or raise {place}{to}.",
                    Bytes(others)
                )]
            }
            _ => {
                let settings = setup.settings.or(&Self { is_bystander: false, ..*self }.limits());
                Setup { settings, tool: setup.tool }.after_kill(Some(kill.victim.resident).filter(|bytes| *bytes > 0))
            }
        }
    }
}
