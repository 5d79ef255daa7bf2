//! Turns what the logs say into opinions, each about one process.

mod console;
mod container;
mod contents;
mod crash;
mod gc;
mod kernel;
mod tables;

use finding::{Area, Category, Citation, Confidence, Evidence, Finding};
use logs::{Log, Quote, Settings};

use crate::advice::Setup;
use crate::budget;
use crate::opinion::{Basis, Opinion, host_pid, may_be_same};

pub(crate) struct LogFile {
    pub name: String,
    pub log: Log,
    /// The JVM that the file is about, if it says.
    pid: Option<u64>,
}

pub(crate) struct Judged {
    pub opinions: Vec<Opinion>,
    pub evidence: Vec<Evidence>,
    pub warnings: Vec<String>,
}

pub(crate) fn logs(mut files: Vec<LogFile>) -> Judged {
    let evidence = files.iter().map(contents::describe).collect();
    let warnings = files.iter_mut().flat_map(|file| std::mem::take(&mut file.log.warnings)).collect();
    files.retain(|file| file.log != Log { lines: file.log.lines, ..Log::default() });
    let runs = logs::gc::chain(files.iter_mut().map(|file| std::mem::take(&mut file.log.gc_runs)).collect::<Vec<_>>());
    let files = files.as_slice();
    let kill = kernel::most_relevant(files);
    let limits = kill.as_ref().map(kernel::Report::limits).unwrap_or_default();
    let setup_of = |file: &LogFile| file.setup_among(files, &limits);

    let mut opinions: Vec<Opinion> = kill.iter().map(|kill| kill.judge(&setup_of(kill.jvm_file()))).collect();
    opinions.extend(gc::judge(&runs, files, &setup_of));
    for file in files {
        let setup = setup_of(file);
        opinions.extend(file.log.crashes.last().map(|crash| crash::judge(crash, file, &setup)));
        opinions.extend(container::judge(file, &setup));
        opinions.extend(console::judge(file, &setup));
    }
    opinions.extend(tables::judge(files, &setup_of));
    if let Some(file) = files.iter().find(|file| file.states_heap()) {
        add_budget(&mut opinions, &setup_of(file), file.pid);
    }
    Judged { opinions: without_repeats(opinions), evidence, warnings }
}

fn add_budget(opinions: &mut Vec<Opinion>, setup: &Setup, pid: Option<u64>) {
    let overrun = budget::overrun(setup).map(|opinion| opinion.about(pid));
    let is_relevant = overrun.is_some()
        || setup.settings.container_limit.is_some()
        || opinions.iter().any(|opinion| opinion.category() == Category::OsMemory);
    if opinions.iter().all(|opinion| opinion.basis == Basis::Hint) {
        opinions.push(only_settings(setup));
    }
    opinions.extend(overrun);
    if let Some(first) = opinions.first_mut().filter(|_| is_relevant) {
        first.diagnosis.budget = budget::of(&setup.settings);
    }
}

fn only_settings(setup: &Setup) -> Opinion {
    let title = "the evidence has the JVM's settings, but no failure and no measurement";
    let finding = Finding::new("settings", title, Confidence::Possible, None);
    Opinion::new(Basis::Measure, Category::Undetermined, finding, vec![setup.collect_evidence()])
}

/// Files that say the same about the same process make one opinion, with the citations of all.
fn without_repeats(opinions: Vec<Opinion>) -> Vec<Opinion> {
    let mut kept: Vec<Opinion> = Vec::new();
    for opinion in opinions {
        let same = |other: &&mut Opinion| other.headline() == opinion.headline() && may_be_same(other.pid, opinion.pid);
        match kept.iter_mut().find(same).and_then(|other| other.diagnosis.findings.first_mut()) {
            Some(first) => {
                first.citations.extend(opinion.diagnosis.findings.into_iter().flat_map(|finding| finding.citations))
            }
            None => kept.push(opinion),
        }
    }
    kept
}

impl LogFile {
    pub fn new(name: String, mut log: Log) -> Self {
        if let Some(container) = container::most_relevant(&log.containers) {
            // The flags of the file as a whole may be those of another container.
            log.settings = container.settings.clone();
        }
        log.settings.max_heap = log.gc_runs.last().and_then(|run| run.stated_max_heap).or(log.settings.max_heap);
        let pids = log.signs.iter().map(|sign| sign.pid).chain(log.crashes.iter().map(|crash| crash.pid));
        let pids = pids.chain(log.tables.iter().map(|table| table.pid)).chain(log.gc_runs.iter().map(|run| run.pid));
        Self { name, pid: host_pid(pids.flatten().last()), log }
    }

    fn cite(&self, quote: &Quote) -> Citation {
        Citation { file: self.name.clone(), line: quote.line, text: quote.text.clone() }
    }

    fn states_heap(&self) -> bool {
        self.log.settings.max_heap.is_some() || self.log.settings.max_ram_percentage.is_some()
    }

    /// This file's settings, completed from the other files about the same process.
    fn setup_among(&self, files: &[Self], limits: &Settings) -> Setup {
        let peers = || files.iter().filter(|other| may_be_same(other.pid, self.pid));
        let settings = peers().fold(self.log.settings.clone(), |known, other| known.or(&other.log.settings));
        Setup {
            settings: settings.or(limits),
            tool: self.log.tool.or_else(|| peers().find_map(|other| other.log.tool)),
        }
    }
}

/// What an error in this area means when nothing else is known.
fn category_of_failure(area: Option<Area>) -> Category {
    match area {
        Some(Area::Threads | Area::Native | Area::Killed) => Category::OsMemory,
        Some(Area::SizeLimit) => Category::Spike,
        Some(Area::CodeCache) => Category::Undersized,
        Some(Area::Heap | Area::Metaspace | Area::Direct) | None => Category::Undetermined,
    }
}

fn title_of_failure(area: Option<Area>) -> &'static str {
    match area {
        Some(Area::Heap) => "the Java heap ran out",
        Some(Area::Metaspace) => "the space for class metadata ran out, not the heap",
        Some(Area::Direct) => "direct buffer memory reached its cap",
        Some(Area::Threads) => "the operating system refused to start a thread",
        Some(Area::CodeCache) => "the code cache is full, so the JVM stopped compiling",
        Some(Area::Native) => "the operating system refused the JVM memory",
        Some(Area::SizeLimit) => "an array or string was to be longer than any heap allows",
        Some(Area::Killed) => "the process was killed for using too much memory",
        None => "the JVM ran out of memory, and the log does not say of which kind",
    }
}

const NO_DUMP_ON_KILL: &str = "A kill from outside throws no OutOfMemoryError, so no heap dump is written.";
