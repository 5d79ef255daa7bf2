//! Undoes what happens to a log between the JVM and the file: encodings, colours, prefixes and JSON.

mod encoding;
mod json;
mod values;

use std::borrow::Cow;

pub use encoding::{is_text, utf8};
pub(crate) use values::{after, between, decimal, epoch_seconds, integer, size};

/// A longer line is read in pieces of this many bytes, which share its line number.
pub const MAX_LINE: usize = 1 << 20;
const MAX_QUOTE: usize = 300;

/// A regular expression, compiled on first use. Classes such as `\d` are ASCII unless the pattern says otherwise.
macro_rules! pattern {
    ($($part:expr),+ $(,)?) => {{
        static PATTERN: std::sync::LazyLock<regex::Regex> =
            std::sync::LazyLock::new(|| $crate::text::compile(concat!($($part),+)));
        &*PATTERN
    }};
}
pub(crate) use pattern;

pub(crate) fn compile(pattern: &str) -> regex::Regex {
    // The Unicode forms of these take milliseconds to compile, and no log needs them.
    let ascii = pattern.replace(r"\d", "[0-9]").replace(r"\w", "[0-9A-Za-z_]").replace(r"\b", r"(?-u:\b)");
    regex::Regex::new(&ascii).expect("patterns are constants that the tests compile")
}

/// A line that something rests on.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Quote {
    pub line: u64,
    pub text: String,
}

pub(crate) struct Line<'a> {
    pub number: u64,
    pub text: &'a str,
    /// The text without what CI systems, Docker and syslog put in front. Indentation is kept.
    pub body: &'a str,
}

impl Line<'_> {
    pub fn quote(&self) -> Quote {
        self.quote_from(0)
    }

    /// A quote that holds the byte `at` of the body, however long the line is.
    pub fn quote_from(&self, at: usize) -> Quote {
        let start = if at > MAX_QUOTE / 2 { self.body.floor_char_boundary(at - 40) } else { 0 };
        Quote { line: self.number, text: clipped(self.body[start..].trim()) }
    }
}

/// Text that is short enough to keep.
pub(crate) fn clipped(text: &str) -> String {
    text[..text.floor_char_boundary(MAX_QUOTE)].replace(char::is_control, " ")
}

/// Shows each line of the original output that this line of the file holds.
pub(crate) fn unwrap(number: u64, raw: &[u8], show: &mut dyn FnMut(&Line<'_>)) {
    unwrap_text(number, &String::from_utf8_lossy(raw), 0, show);
}

fn unwrap_text(number: u64, text: &str, depth: u8, show: &mut dyn FnMut(&Line<'_>)) {
    let plain = without_colours(text);
    for text in plain.trim_start_matches('\u{feff}').trim_end().split(['\r', '\n']) {
        let body = without_prefixes(text);
        match (depth < 3).then(|| inner_texts(body)).flatten() {
            Some(texts) => texts.iter().for_each(|text| unwrap_text(number, text, depth + 1, show)),
            None => show(&Line { number, text, body }),
        }
    }
}

/// The fields of a JSON record, or the lines of a stack trace that was escaped to fit on one line.
fn inner_texts(body: &str) -> Option<Vec<String>> {
    let escaped = || body.contains("\\n\\tat ") || body.contains("#012");
    let unescaped = || body.replace("\\n", "\n").replace("\\t", "\t").replace("#012", "\n").replace("#011", "\t");
    json::texts(body).or_else(|| escaped().then(|| vec![unescaped()]))
}

fn without_colours(text: &str) -> Cow<'_, str> {
    if !text.contains('\x1b') {
        return text.into();
    }
    // The first form is a Jenkins console note, whose hidden text goes too.
    pattern!(r"\x1b\[8mha:[^\x1b]*\x1b\[0m|\x1b\[[0-9;?]*[ -/]*[@-~]|\x1b\][^\x07\x1b]*(?:\x07|\x1b\\)|\x1b\(B")
        .replace_all(text, "")
}

fn without_prefixes(text: &str) -> &str {
    let prefixes = pattern!(
        r"^(?:(?:",
        r"(?:[^\t]+\t[^\t]+\t)?\d{4}-\d\d-\d\d[T ]\d\d:\d\d:\d\d(?:[.,]\d+)?(?:Z|[+-]\d\d:?\d\d)?", // GitHub, Azure, docker -t
        r"(?: std(?:out|err) [FP]| \d\d[OE]| [^ ]+ [^ ]+\[\d+\]:| [^ ]+ kernel:)?", // CRI, GitLab, journalctl
        r"|\[\d{4}-\d\d-\d\d[T ]\d\d:\d\d:\d\d(?:[.,]\d+)?Z?\]|\[?\d\d:\d\d:\d\d(?:[.,]\d+)?(?:\][A-Za-z ]?:?)?", // Jenkins, TeamCity
        r"|[A-Z][a-z]{2} [ \d]\d \d\d:\d\d:\d\d(?:\.\d+)? [^ ]+ [^ ]+:", // syslog
        r"|[\w.-]+[-_]\d+ +\||\[pod/[^ \]]+\]|#\d+ \d+\.\d+",            // docker compose, kubectl --prefix, BuildKit
        r")(?:[ \t]|$))+",
    );
    prefixes.find(text).map_or(text, |found| &text[found.end()..])
}

/// A line of a document that spans lines, which must not be taken for JSON records.
pub(crate) fn without_decoration(text: &str) -> String {
    without_prefixes(without_colours(text).trim_start_matches('\u{feff}')).to_owned()
}
