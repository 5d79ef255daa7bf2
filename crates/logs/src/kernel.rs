//! Reports of the Linux OOM killer, from dmesg, the journal or syslog.

use std::cmp::Reverse;

use crate::Log;
use crate::scan::{Reader, push_latest};
use crate::text::{Line, Quote, after, between, clipped, integer, pattern, size};

const MAX_KILLS: usize = 256;
const MAX_TASKS: usize = 32;
/// A report that has not named a victim after this many lines, not counting its table, was cut.
const PATIENCE: u32 = 500;

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Kill {
    /// Its `resident` is zero if the report does not say.
    pub victim: Task,
    /// Whether the report ends before it names a victim.
    pub is_cut: bool,
    pub quote: Quote,
    /// The thread whose allocation set the killer off.
    pub invoker: Option<(String, Quote)>,
    /// The process that scored highest, when a child was killed in its place.
    pub chosen: Option<u64>,
    /// Triggered through SysRq, not by memory pressure.
    pub is_manual: bool,
    pub in_cgroup: bool,
    pub cgroup: Option<String>,
    /// The limit of the cgroup, or else the memory of the machine.
    pub limit: Option<(u64, Quote)>,
    pub swap_free: Option<u64>,
    /// The largest processes, largest first.
    pub tasks: Vec<Task>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Task {
    pub pid: u64,
    pub name: String,
    pub resident: u64,
}

#[derive(Default)]
pub(crate) struct KernelReader {
    kills: Vec<Kill>,
    /// The report being read. Its tasks and the machine's memory are in pages until it ends.
    open: Kill,
    ram_pages: Option<(u64, Quote)>,
    patience: u32,
    dropped: u64,
}

impl KernelReader {
    fn read_context(&mut self, line: &Line<'_>) {
        let (text, kill) = (line.body, &mut self.open);
        let rows = pattern!(r"\[ *(\d+)\] +\d+ +\d+ +\d+ +(\d+)(?: +-?\d+)+ +([^ ].*)$");
        if let Some((_, [pid, pages, name])) = rows.captures(text).map(|found| found.extract()) {
            let task =
                Task { pid: integer(pid).unwrap_or(0), name: clipped(name), resident: integer(pages).unwrap_or(0) };
            kill.tasks.push(task);
            kill.tasks.sort_by_key(|task| Reverse(task.resident));
            kill.tasks.truncate(MAX_TASKS);
            self.patience = PATIENCE;
        } else if text.contains("memory: usage ") {
            kill.in_cgroup = true;
            kill.limit = after(text, "limit ").and_then(size).map(|limit| (limit, line.quote()));
        } else if let Some(pages) = text.strip_suffix(" pages RAM") {
            self.ram_pages = pages.rsplit(' ').next().and_then(integer).map(|pages| (pages, line.quote()));
        } else if let Some(free) = after(text, "Free swap  = ") {
            kill.swap_free = size(free);
        } else if let Some(path) = after(text, "as a result of limit of ").or(between(text, "oom_memcg=", ",")) {
            (kill.in_cgroup, kill.cgroup) = (true, Some(clipped(path)));
        }
    }

    fn close(&mut self) {
        let mut kill = std::mem::take(&mut self.open);
        let page = page_size(&kill);
        kill.tasks.iter_mut().for_each(|task| task.resident = task.resident.saturating_mul(page));
        let ram = self.ram_pages.take().map(|(pages, quote)| (pages.saturating_mul(page), quote));
        kill.limit = kill.limit.or(ram.filter(|_| !kill.in_cgroup));
        self.dropped += u64::from(push_latest(&mut self.kills, kill, MAX_KILLS));
        self.patience = 0;
    }

    fn close_if_cut(&mut self) {
        if self.open.invoker.is_some() || self.open.chosen.is_some() {
            self.open.is_cut = self.open.chosen.take().is_none();
            self.close();
        }
    }
}

/// The report does not state it, but gives the victim's size both in pages and in bytes.
fn page_size(kill: &Kill) -> u64 {
    let listed = kill.tasks.iter().find(|task| task.pid == kill.victim.pid);
    match listed.and_then(|task| kill.victim.resident.checked_div(task.resident)) {
        Some(48_000..) => 64 << 10,
        Some(12_000..) => 16 << 10,
        _ => 4 << 10,
    }
}

impl Reader for KernelReader {
    fn triggers(&self) -> Vec<&'static str> {
        vec!["invoked oom-killer", "Killed process ", "Kill process ", "memory: usage ", "oom-kill:", "total_vm"]
    }

    fn is_following(&self) -> bool {
        self.patience > 0
    }

    fn read(&mut self, line: &Line<'_>) {
        let text = line.body;
        self.patience = if self.triggers().iter().any(|words| text.contains(words)) { PATIENCE } else { self.patience };
        let Some(patience) = self.patience.checked_sub(1) else { return };
        self.patience = patience;
        let victims = pattern!(r"Kill(ed|) process (\d+)(?:, UID \d+,)? \((.*?)\)(?:[ ,.]|$)");
        if let Some((before, _)) = text.split_once(" invoked oom-killer") {
            self.close_if_cut();
            let name = pattern!(r"^.*(?:\] |kernel: |\d,-;)").replace(before, "");
            let (invoker, is_manual) = (Some((clipped(name.trim()), line.quote())), text.contains("order=-1"));
            self.open = Kill { invoker, is_manual, quote: line.quote(), ..Kill::default() };
            self.patience = PATIENCE;
        } else if let Some((_, [done, pid, name])) = victims.captures(text).map(|found| found.extract()) {
            let kill = &mut self.open;
            let resident =
                ["anon-rss:", "file-rss:", "shmem-rss:"].iter().filter_map(|key| size(after(text, key)?)).sum();
            kill.victim = Task { pid: integer(pid).unwrap_or(0), name: clipped(name), resident };
            kill.quote = line.quote();
            kill.in_cgroup |= text.contains("Memory cgroup out of memory");
            if done.is_empty() {
                kill.chosen = Some(kill.victim.pid);
            } else if kill.invoker.is_some() || text.contains("total-vm") || text.contains("ut of memory") {
                kill.chosen.take_if(|pid| *pid == kill.victim.pid);
                self.close();
            }
        } else {
            self.read_context(line);
        }
    }

    fn finish(mut self: Box<Self>, log: &mut Log) {
        self.close_if_cut();
        if self.dropped > 0 {
            log.warnings.push(format!("only the latest {MAX_KILLS} kills were kept; {} came before", self.dropped));
        }
        log.kills = self.kills;
    }
}
