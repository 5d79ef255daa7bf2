//! Console, CI and server logs.

mod wordings;

use finding::Area;

use crate::Log;
use crate::scan::Reader;
use crate::text::{Line, Quote, after, between, clipped, integer, pattern, size};
pub(crate) use wordings::area_of_message;
use wordings::{PHRASES, TOOLS, area_of_frame};

/// Signs of one kind and area that differ in subject are kept apart, up to this many.
const MAX_ALIKE: usize = 8;
/// How far below an error its first frame of application code is looked for.
const MAX_FRAMES: u8 = 24;
const LIBRARY_PACKAGES: [&str; 6] = ["java.", "javax.", "jdk.", "sun.", "com.sun.", "kotlin."];

/// Something that a log says about memory or a death. Repeats are counted on the first.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Sign {
    pub kind: SignKind,
    pub area: Option<Area>,
    pub quote: Quote,
    pub count: u64,
    /// The message of an error, the thread or key that a web application left, or the path of a dump.
    pub subject: String,
    pub thread: Option<String>,
    /// The first frame outside the JDK.
    pub frame: Option<String>,
    pub pid: Option<u64>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SignKind {
    OutOfMemory,
    CodeCacheFull,
    /// The operating system refused the JVM memory or a thread.
    Refused,
    /// Gradle stopped its daemon for lack of memory.
    DaemonExpired,
    /// A daemon or a fork ended without a word.
    Vanished,
    /// Exit code 137.
    Sigkill,
    /// Exit code 143.
    Sigterm,
    /// A supervisor says that the process was killed for its memory.
    OomKilled,
    ProbeFailed,
    WebappLeak,
    /// Tomcat undid something that would have been a leak.
    WebappCleaned,
    DumpWritten,
}

/// Ordered from the least specific to the most.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Tool {
    Maven,
    Surefire,
    Gradle,
    GradleTest,
    KotlinDaemon,
    Bazel,
}

#[derive(Default)]
pub(crate) struct ConsoleReader {
    signs: Vec<Sign>,
    tool: Option<Tool>,
    daemon_pid: Option<u64>,
    max_direct: Option<u64>,
    /// An error whose stack trace is being read, and how many frames of it have been.
    tracing: Option<(Sign, u8)>,
    /// Gradle prints the bare message of an error in the few lines after "What went wrong".
    summary_lines: u8,
}

impl Sign {
    fn new(kind: SignKind, area: Option<Area>, quote: Quote, subject: &str) -> Self {
        Self { kind, area, quote, count: 1, subject: clipped(subject), thread: None, frame: None, pid: None }
    }
}

impl ConsoleReader {
    fn record(&mut self, sign: Sign) {
        let alike = |other: &Sign| (other.kind, other.area) == (sign.kind, sign.area);
        let room = self.signs.iter().filter(|other| alike(other)).count() < MAX_ALIKE;
        let apart = room && matches!(sign.kind, SignKind::WebappLeak | SignKind::DumpWritten);
        match self.signs.iter_mut().find(|other| alike(other) && (!apart || other.subject == sign.subject)) {
            Some(first) => {
                first.count += 1;
                first.thread = first.thread.take().or(sign.thread);
                first.frame = first.frame.take().or(sign.frame);
            }
            None => self.signs.push(sign),
        }
    }

    /// Returns whether the line was a frame of the error being traced.
    fn follow_trace(&mut self, line: &Line<'_>) -> bool {
        let Some((mut sign, depth)) = self.tracing.take() else { return false };
        let frames = pattern!(r"(?:^|[ \t])at (?:[^ (/]*/+)*([^ (/]+\.[^ (/]+ ?\([^)]*\))");
        let frame = frames.captures(line.body).map(|found| found.extract::<1>().1[0]);
        if let Some(frame) = frame {
            sign.area = sign.area.or_else(|| area_of_frame(frame).filter(|_| depth == 0));
            sign.frame = Some(clipped(frame)).filter(|_| !LIBRARY_PACKAGES.iter().any(|name| frame.starts_with(name)));
        }
        if frame.is_some() && sign.frame.is_none() && depth < MAX_FRAMES {
            self.tracing = Some((sign, depth + 1));
        } else {
            self.record(sign);
        }
        frame.is_some()
    }

    /// Build tools print the message of an error without its class.
    fn bare_message(&self, line: &Line<'_>) -> Option<Sign> {
        let marked = pattern!(
            r"(?:^ *> |\[ERROR\] |: (?:> )?)(Java heap space|GC overhead limit exceeded|Metaspace|PermGen space|",
            r"Compressed class space|Direct buffer memory|unable to create (?:new )?native thread.*)(?:$| -> \[Help)",
        );
        let in_summary = self.summary_lines > 0;
        let text = if in_summary { &format!(": {}", line.body.trim()) } else { line.body };
        let message = marked.captures(text)?.extract::<1>().1[0];
        // Alone, this word is also the name of a memory pool in all sorts of listings.
        let certain = in_summary || message != "Metaspace" || text.contains(['>']);
        certain.then(|| Sign::new(SignKind::OutOfMemory, area_of_message(message), line.quote(), message))
    }
}

impl Reader for ConsoleReader {
    fn triggers(&self) -> Vec<&'static str> {
        let errors = ["MemoryError", "Java heap space", "GC overhead limit", "> Metaspace", "OOMKilled", " Killed  "];
        let exits = ["ode 137", "ode: 137", "tus 137", "tus: 137", "lue 137", "lue: 137", "(137)", "rror 137", "=137"];
        let stops = ["ode 143", "ode: 143", "tus 143", "tus: 143", "lue 143", "lue: 143", "(143)", "rror 143", "=143"];
        let phrases = PHRASES.iter().map(|(words, ..)| *words).chain(TOOLS.iter().map(|(words, _)| *words));
        phrases.chain(errors).chain(exits).chain(stops).chain(["\": 137", "9/KILL", "xit 137", "xit 143"]).collect()
    }

    fn is_following(&self) -> bool {
        self.tracing.is_some() || self.summary_lines > 0
    }

    fn read(&mut self, line: &Line<'_>) {
        if self.follow_trace(line) {
            return;
        }
        let text = line.body;
        self.tool = TOOLS.iter().filter(|(words, _)| text.contains(words)).map(|(_, tool)| *tool).max().max(self.tool);
        self.daemon_pid = after(text, "Daemon pid: ").and_then(integer).or(self.daemon_pid);
        if let Some(error) = thrown(line) {
            if error.area == Some(Area::Direct) {
                self.max_direct = after(text, "limit: ").or(after(text, "max: ")).and_then(size).or(self.max_direct);
            }
            self.tracing = Some((error, 0));
        } else if let Some(sign) = phrase(line).or_else(|| death(line)).or_else(|| self.bare_message(line)) {
            self.record(sign);
        }
        self.summary_lines = if text.contains("* What went wrong") { 8 } else { self.summary_lines.saturating_sub(1) };
    }

    fn finish(mut self: Box<Self>, log: &mut Log) {
        if let Some((sign, _)) = self.tracing.take() {
            self.record(sign);
        }
        for sign in self.signs.iter_mut().filter(|sign| sign.kind == SignKind::Vanished) {
            sign.pid = self.daemon_pid;
        }
        (log.signs, log.tool, log.settings.max_direct) = (self.signs, self.tool, self.max_direct);
    }
}

/// An OutOfMemoryError that was thrown, as opposed to a flag, a frame or a class that has the word in its name.
fn thrown(line: &Line<'_>) -> Option<Sign> {
    if !line.body.contains("MemoryError") {
        return None;
    }
    let with_message = pattern!(r#"\bOutOf(Direct|)MemoryError(?:: +|" "|\(")(.+)"#);
    let bare = pattern!(
        r#"(?:^ *|: |" |due to |with |\] |Error )java[./]lang[./]OutOfMemoryError(?::?$| thrown from| at | occurred|")"#
    );
    let (at, area, message) = match with_message.captures(line.body) {
        Some(found) => {
            let (_, [direct, message]) = found.extract();
            (found.get(0)?.start(), area_of_message(message).or((!direct.is_empty()).then_some(Area::Direct)), message)
        }
        None => (bare.find(line.body)?.start(), None, ""),
    };
    let kind = if area == Some(Area::Killed) { SignKind::OomKilled } else { SignKind::OutOfMemory };
    let message = message.split(['"', '\t']).next().unwrap_or(message);
    let thread = between(line.body, "in thread \"", "\"").map(clipped);
    Some(Sign { thread, ..Sign::new(kind, area, line.quote_from(at), message) })
}

fn phrase(line: &Line<'_>) -> Option<Sign> {
    let text = line.body;
    let (at, (words, kind, area)) = PHRASES.iter().find_map(|phrase| Some((text.find(phrase.0)?, *phrase)))?;
    let subject = match kind {
        SignKind::DumpWritten => after(text, words).unwrap_or_default().trim_end_matches([' ', '.']).to_owned(),
        SignKind::WebappLeak => left_by_webapp(text),
        _ => String::new(),
    };
    Some(Sign::new(kind, area, line.quote_from(at), &subject))
}

fn left_by_webapp(text: &str) -> String {
    let thread = between(text, "thread named [", "] but").map(|name| {
        // Each reload numbers its threads anew.
        format!("the thread {}", pattern!(r"\d+").replace_all(name, "*"))
    });
    let local = || between(text, "value of type [", "]").map(|class| format!("a ThreadLocal that holds {class}"));
    thread.or_else(local).unwrap_or_else(|| "its classes".to_owned())
}

/// An exit code or a status that tells of a signal.
fn death(line: &Line<'_>) -> Option<Sign> {
    let text = line.body;
    let sign = |kind, area| Sign::new(kind, area, line.quote(), "");
    if text.contains("OOMKilled") && !pattern!(r#"(?i)OOMKilled"?[:= ]+false"#).is_match(text) {
        return Some(sign(SignKind::OomKilled, Some(Area::Killed)));
    }
    if let Some(found) = pattern!(r"(\d+) Killed  |status=9/KILL").captures(text) {
        return Some(Sign { pid: found.get(1).and_then(|pid| integer(pid.as_str())), ..sign(SignKind::Sigkill, None) });
    }
    let codes = pattern!(
        r#"(?:(?:[Ee]xit|[Rr]eturn|non-zero|failed with)[^\d]{0,24}(?:[Cc]ode|[Ss]tatus|value)[ :="]+|"#,
        r"[Ee]xit(?:ed)? \(?|\*\*\* .* Error )(137|143)\b",
    );
    let killed = codes.captures(text)?.extract::<1>().1 == ["137"];
    Some(sign(if killed { SignKind::Sigkill } else { SignKind::Sigterm }, None))
}
