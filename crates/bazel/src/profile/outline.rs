use std::io::Read;

use rustc_hash::FxHashMap;

use super::events::{Event, Kind, read_events};
use super::nesting::Nesting;
use crate::Span;

/// Without `--record_full_profiler_data`, Bazel drops the calls that take less than 50 ms.
const SHORT_CALL: f64 = 0.049;
const MOST_FUNCTIONS: usize = 50_000;
const LONGEST_NAME: usize = 200;
const MOST_PAUSES: usize = 200_000;

/// What one pass over a profile tells. Its size does not depend on the number of calls.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Outline {
    pub events: u64,
    /// Events that were no valid JSON.
    pub damaged: u64,
    /// Whether Bazel finished writing it.
    pub complete: bool,
    /// Whether a build began to analyse and never reached its last phase.
    pub abandoned: bool,
    /// The end of the last event.
    pub seconds: f64,
    /// In order of time. Bazel rounds their lengths to milliseconds and gives no heap sizes.
    pub pauses: Vec<Span>,
    /// From the first Starlark call to the last.
    pub(crate) starlark: Option<Span>,
    pub(crate) functions: Vec<Function>,
    has_short_calls: bool,
    has_merged_events: bool,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Function {
    pub name: String,
    pub calls: u64,
    /// The calls that came from another Starlark function.
    pub nested_calls: u64,
    pub seconds: f64,
}

impl Outline {
    /// Reads whatever can be read: a crash leaves a cut or an empty file.
    pub fn read(reader: impl Read) -> Self {
        let mut builder = Builder::default();
        let reading = read_events(reader, |event| builder.add(&event));
        let mut outline = builder.outline;
        outline.pauses.sort_by(|a, b| a.start.total_cmp(&b.start));
        Self { events: reading.events, damaged: reading.damaged, complete: reading.complete, ..outline }
    }

    /// Whether short Starlark calls were neither dropped nor merged.
    pub fn is_full(&self) -> bool {
        self.has_short_calls && !self.has_merged_events
    }

    pub fn calls(&self) -> u64 {
        self.functions.iter().map(|function| function.calls).sum()
    }
}

/// Whether this is the body of a file or an expression, such as `<toplevel>`, which nobody can look up.
pub(crate) fn is_anonymous(name: &str) -> bool {
    name.starts_with('<')
}

#[derive(Default)]
struct Builder {
    outline: Outline,
    numbers: FxHashMap<String, usize>,
    nesting: Nesting,
}

impl Builder {
    fn add(&mut self, event: &Event<'_>) {
        self.outline.seconds = self.outline.seconds.max(event.span.end);
        match event.kind {
            Kind::StarlarkCall => self.add_call(event),
            Kind::Collection if self.outline.pauses.len() < MOST_PAUSES => self.outline.pauses.push(event.span),
            Kind::Merged => self.outline.has_merged_events = true,
            Kind::Phase if event.name == "Load and analyze dependencies" => self.outline.abandoned = true,
            Kind::Phase if event.name == "Complete build" => self.outline.abandoned = false,
            Kind::Collection | Kind::Phase | Kind::Other => {}
        }
    }

    fn add_call(&mut self, call: &Event<'_>) {
        self.outline.starlark = Some(self.outline.starlark.unwrap_or(call.span).hull(call.span));
        self.outline.has_short_calls |= call.span.seconds() < SHORT_CALL;
        let Some(number) = self.number(call.name) else { return };
        let functions = &mut self.outline.functions;
        functions[number].calls += 1;
        functions[number].seconds += call.span.seconds();
        // A macro that a BUILD file calls is an entry into Starlark, as a rule's implementation is.
        if !is_anonymous(call.name) {
            self.nesting.ended(call.thread, call.span.start, number, |callee| functions[callee].nested_calls += 1);
        }
    }

    fn number(&mut self, name: &str) -> Option<usize> {
        if let Some(&number) = self.numbers.get(name) {
            return Some(number);
        }
        let number = self.numbers.len();
        (number < MOST_FUNCTIONS && name.len() <= LONGEST_NAME).then(|| {
            self.numbers.insert(name.to_owned(), number);
            self.outline.functions.push(Function { name: name.to_owned(), ..Function::default() });
            number
        })
    }
}
