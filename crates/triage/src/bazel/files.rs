//! Picks what Bazel wrote out of the evidence.

use std::path::Path;

use bazel::{Collection, Crash, CrashReader, Profile, RuleStat, RuleStatsReader, Span};
use finding::{Evidence, counted};
use logs::{Log, Tool};
use source::Input;

use super::sweep::state::{Attempt, State};
use crate::Error;

/// Words near the start of a console log, or of `bazel dump --rules`.
const CONSOLE_SIGNS: [&str; 5] =
    ["Bazel server", "packages loaded", "INFO: Analyzed ", "INFO: Build completed", " ACTIONS"];

#[derive(Default)]
pub(crate) struct Files {
    pub(super) profiles: Vec<Profile>,
    pub(super) gc_logs: Vec<GcLog>,
    pub(super) consoles: Vec<Console>,
    pub(super) attempts: Vec<Attempt>,
    pub(super) evidence: Vec<Evidence>,
}

pub(super) struct GcLog {
    pub file: String,
    pub collections: Vec<Collection>,
    pub stated_limit: Option<u64>,
    /// The largest size that the heap took.
    pub capacity: u64,
}

pub(super) struct Console {
    pub file: String,
    pub crash: Option<Crash>,
    /// Whether Bazel reported the end of a command.
    pub has_ending: bool,
    pub rule_stats: Vec<RuleStat>,
}

impl Files {
    /// Takes a file that only Bazel or a sweep writes.
    pub(crate) fn claim(&mut self, input: &Input) -> Result<bool, Error> {
        let (kind, summary) = if bazel::is_profile(input.head()) || is_lost_profile(input) {
            let profile = Profile::read(input.clone())?;
            let summary = describe(&profile);
            self.profiles.push(profile);
            ("bazel-profile", summary)
        } else if let Some(state) = State::parse(input.head()) {
            self.attempts.extend(&state.runs);
            ("bazel-sweep", counted(state.runs.len() as u64, "run"))
        } else {
            return Ok(false);
        };
        self.evidence.push(Evidence { file: input.name().to_owned(), kind: kind.to_owned(), summary });
        Ok(true)
    }

    /// Notes what a log would add if there turns out to be evidence of Bazel.
    pub(crate) fn look_at(&mut self, input: &Input, log: &Log) -> Result<(), Error> {
        self.gc_logs.extend(log.gc_runs.iter().map(|run| GcLog::new(input.name(), run)));
        // Without its zeros, UTF-16 reads as ASCII.
        let head = String::from_utf8_lossy(input.head()).replace('\0', "");
        if log.tool == Some(Tool::Bazel) || CONSOLE_SIGNS.iter().any(|sign| head.contains(sign)) {
            self.consoles.push(Console::read(input)?);
        }
        Ok(())
    }
}

/// A crash may leave no more than a gzip header, which cannot be opened. It stands for an empty profile.
pub(crate) fn lost_profile(path: &Path) -> Option<Vec<Input>> {
    const GZIP_HEADER: u64 = 10;
    let empty = Input::from_bytes(path.display().to_string(), Vec::new());
    (path.metadata().ok()?.len() <= GZIP_HEADER && is_lost_profile(&empty)).then(|| vec![empty])
}

/// With no content, only the name tells.
fn is_lost_profile(input: &Input) -> bool {
    let name = input.name().rsplit(['/', '\\']).next().unwrap_or_default().to_ascii_lowercase();
    input.head().is_empty() && name.contains("profile")
}

fn describe(profile: &Profile) -> String {
    let outline = &profile.outline;
    let mut parts = vec![counted(outline.events, "event"), counted(outline.calls(), "Starlark call")];
    parts.push(counted(outline.pauses.len() as u64, "collection"));
    parts.extend((!outline.complete).then(|| "cut short".to_owned()));
    parts.join(", ")
}

impl GcLog {
    fn new(file: &str, run: &logs::gc::Run) -> Self {
        let collection = |pause: &logs::gc::Pause| Collection {
            span: Span { start: pause.time - pause.seconds, end: pause.time },
            heap_after: pause.used_after,
        };
        let timed = run.pauses.iter().filter(|_| run.clock != logs::gc::Clock::Ordinal);
        Self {
            file: file.to_owned(),
            collections: timed.map(collection).collect(),
            stated_limit: run.stated_max_heap,
            capacity: run.largest_capacity,
        }
    }
}

impl Console {
    fn read(input: &Input) -> Result<Self, Error> {
        let (mut crash, mut rules, mut has_ending) = (CrashReader::default(), RuleStatsReader::default(), false);
        let read = |number, line: &str| {
            crash.read(number, line);
            rules.read(line);
            has_ending |= line.contains("Elapsed time: ") || line.contains("Build completed");
        };
        logs::each_line(input.stream()?, read).map_err(|cause| Error::Io { path: input.name().into(), cause })?;
        Ok(Self { file: input.name().to_owned(), crash: crash.finish(), has_ending, rule_stats: rules.stats })
    }

    pub fn evidence(&self) -> Evidence {
        let (kind, summary) = match &self.crash {
            Some(crash) => ("console-log", format!("Bazel's crash at line {}", crash.line)),
            None if self.rule_stats.is_empty() => ("console-log", "a Bazel command that ended".to_owned()),
            None => ("bazel-rule-stats", counted(self.rule_stats.len() as u64, "row")),
        };
        Evidence { file: self.file.clone(), kind: kind.to_owned(), summary }
    }
}
