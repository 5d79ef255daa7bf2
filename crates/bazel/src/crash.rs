//! The ways in which Bazel's console says that memory ran out. They look alike and need different fixes.

use std::sync::LazyLock;

use regex::Regex;

/// How many lines after the banner can belong to its stack trace.
const LONGEST_TRACE: usize = 2000;
const LONGEST_QUOTE: usize = 200;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum CrashKind {
    /// An allocation failed. Whatever was running is only the last straw.
    HeapExhausted,
    /// Bazel gave up because full collections freed too little.
    GcThrashing,
    /// One string or array outgrew what Java can index.
    ValueTooLong,
    /// One action's content is too large to compute its cache key.
    ActionTooLarge,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct StarlarkFrame {
    pub function: String,
    pub file: String,
    pub line: u64,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Crash {
    pub kind: CrashKind,
    /// The line that tells the kind, counted from 1, and its text.
    pub line: u64,
    pub text: String,
    /// Whether the console shows that loading or analysis was still going on.
    pub in_analysis: bool,
    pub label: Option<String>,
    /// As `//pkg:file.bzl%name`.
    pub aspect: Option<String>,
    /// The innermost frame that is not a built-in.
    pub frame: Option<StarlarkFrame>,
}

fn pattern(source: &str) -> Regex {
    Regex::new(source).expect("a fixed pattern")
}

static BANNER: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"FATAL:\S* \w+ (ran out of memory|crashed due to)|Internal error thrown during build"));
static LABEL: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"(?:Starlark evaluation \((?:[^()]* )?|label=)(@{0,2}[\w.+~-]*//[^\s,)}]+)"));
static ASPECT: LazyLock<Regex> = LazyLock::new(|| pattern(r"@{0,2}[\w.+~-]*//[^\s#%]*\.bzl%\w+"));
static FRAME: LazyLock<Regex> = LazyLock::new(|| pattern(r"at <starlark>\.([^(\s]+)\((.+):(\d+)\)"));

/// Finds the first crash for want of memory in a console log or `jvm.out`.
#[derive(Default)]
pub struct CrashReader {
    in_analysis: bool,
    trace: Option<Trace>,
    found: Option<Crash>,
}

impl CrashReader {
    pub fn read(&mut self, number: u64, line: &str) {
        if self.found.is_some() {
            return;
        }
        let is_banner = BANNER.is_match(line);
        self.found = self.trace.take_if(|trace| is_banner || trace.is_over(line)).and_then(Trace::crash);
        if is_banner {
            self.trace = Some(Trace { in_analysis: self.in_analysis, ..Trace::default() });
        }
        match &mut self.trace {
            Some(trace) => trace.add(line, number),
            None if line.contains("Analyzing: ") || line.contains("Loading: ") => self.in_analysis = true,
            None => self.in_analysis &= !line.contains(" Analyzed "),
        }
    }

    pub fn finish(self) -> Option<Crash> {
        self.found.or_else(|| self.trace?.crash())
    }
}

impl Crash {
    pub fn find(text: &str) -> Option<Self> {
        let mut reader = CrashReader::default();
        text.lines().zip(1..).for_each(|(line, number)| reader.read(number, line));
        reader.finish()
    }
}

#[derive(Default)]
struct Trace {
    lines: usize,
    in_analysis: bool,
    /// The most telling line so far.
    sign: Option<(Sign, u64, String)>,
    label: Option<String>,
    aspect: Option<String>,
    frame: Option<StarlarkFrame>,
    failed_to_write: bool,
}

/// From the least telling to the most.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Sign {
    Banner,
    /// Metaspace, threads or direct memory, which are no different in Bazel than in any JVM.
    OtherArea,
    HeapSpace,
    Thrashing,
    TooLong,
    OutOfSpace,
}

impl Trace {
    fn is_over(&self, line: &str) -> bool {
        self.lines >= LONGEST_TRACE || line.contains("Server terminated") || line.contains("Starting local Bazel")
    }

    fn add(&mut self, line: &str, number: u64) {
        self.lines += 1;
        self.failed_to_write |= line.contains("failed to write string");
        if let Some(sign) = self.sign_in(line).filter(|sign| self.sign.as_ref().is_none_or(|known| *sign > known.0)) {
            self.sign = Some((sign, number, line.trim().chars().take(LONGEST_QUOTE).collect()));
        }
        // What requested the failing node is another target.
        let own = line.split("(requested by").next().unwrap_or(line);
        if own.contains("Starlark evaluation") || own.contains("evaluating node") {
            self.label = self.label.take().or_else(|| Some(LABEL.captures(own)?[1].to_owned()));
            self.aspect = self.aspect.take().or_else(|| Some(ASPECT.find(own)?.as_str().to_owned()));
        }
        self.frame = self.frame.take().or_else(|| starlark_frame(line));
    }

    fn sign_in(&self, line: &str) -> Option<Sign> {
        let has = |texts: &[&str]| texts.iter().any(|text| line.contains(text));
        if self.failed_to_write && has(&["OutOfSpaceException"]) {
            Some(Sign::OutOfSpace)
        } else if !has(&["OutOfMemoryError"]) {
            has(&["ran out of memory"]).then_some(Sign::Banner)
        } else if has(&["length out of range", "exceeds VM limit", "Required length exceeds", "Required array length"])
        {
            Some(Sign::TooLong)
        } else if has(&["GcThrashingDetector", "RetainedHeapLimiter", "GcChurningDetector", "GC overhead limit"]) {
            Some(Sign::Thrashing)
        } else if has(&["Metaspace", "class space", "native thread", "irect buffer"]) {
            Some(Sign::OtherArea)
        } else {
            has(&["Java heap space"]).then_some(Sign::HeapSpace)
        }
    }

    fn crash(self) -> Option<Crash> {
        let (sign, line, text) = self.sign?;
        let kind = match sign {
            Sign::OtherArea => return None,
            Sign::Banner | Sign::HeapSpace => CrashKind::HeapExhausted,
            Sign::Thrashing => CrashKind::GcThrashing,
            Sign::TooLong => CrashKind::ValueTooLong,
            Sign::OutOfSpace => CrashKind::ActionTooLarge,
        };
        let Self { in_analysis, label, aspect, frame, .. } = self;
        Some(Crash { kind, line, text, in_analysis, label, aspect, frame })
    }
}

fn starlark_frame(line: &str) -> Option<StarlarkFrame> {
    let found = FRAME.captures(line).filter(|found| &found[2] != "<builtin>")?;
    Some(StarlarkFrame { function: found[1].to_owned(), file: found[2].to_owned(), line: found[3].parse().ok()? })
}
