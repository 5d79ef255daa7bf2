//! Cuts a trace into events by its brackets, so that a cut file or a damaged event costs only itself.

use std::borrow::Cow;
use std::io::{ErrorKind, Read};

use serde::Deserialize;

use crate::Span;

/// A longer event is dropped, which bounds the memory.
const LONGEST_EVENT: usize = 1 << 20;
/// No build takes a year: such a time is damage.
const LONGEST_BUILD: f64 = 365.0 * 24.0 * 3600.0;

pub struct Event<'a> {
    pub kind: Kind,
    pub name: &'a str,
    pub thread: i64,
    pub span: Span,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    StarlarkCall,
    Collection,
    Phase,
    /// What `--slim_profile` leaves of several short events.
    Merged,
    Other,
}

/// How the reading went.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Reading {
    pub events: u64,
    pub damaged: u64,
    /// Whether the list of events was closed.
    pub complete: bool,
}

#[derive(Deserialize)]
struct Fields<'a> {
    #[serde(borrow, default)]
    cat: Cow<'a, str>,
    #[serde(borrow, default)]
    name: Cow<'a, str>,
    #[serde(default)]
    tid: f64,
    ts: Option<f64>,
    dur: Option<f64>,
}

impl Fields<'_> {
    fn event(&self) -> Option<Event<'_>> {
        let start = self.ts? / 1e6;
        let span = Span { start, end: start + self.dur.unwrap_or(0.0) / 1e6 };
        let plausible = start.abs() < LONGEST_BUILD && (0.0..LONGEST_BUILD).contains(&span.seconds());
        plausible.then(|| Event { kind: self.kind(), name: &self.name, thread: self.tid as i64, span })
    }

    fn kind(&self) -> Kind {
        let repeated = self.name.split_once("x ").is_some_and(|(times, _)| times.parse::<u32>().is_ok());
        match &*self.cat {
            "build phase marker" => Kind::Phase,
            _ if self.dur.is_none() => Kind::Other,
            _ if repeated || (self.name.starts_with("merged ") && self.name.ends_with(" events")) => Kind::Merged,
            "Starlark user function call" | "Skylark user function call" => Kind::StarlarkCall,
            "gc notification" => Kind::Collection,
            _ => Kind::Other,
        }
    }
}

/// Visits every timed event. A read error ends the stream as a cut does.
pub fn read_events(mut reader: impl Read, mut visit: impl FnMut(Event<'_>)) -> Reading {
    let mut splitter = Splitter::default();
    let mut reading = Reading::default();
    let mut buffer = vec![0; 64 << 10];
    loop {
        let filled = match reader.read(&mut buffer) {
            Err(error) if error.kind() == ErrorKind::Interrupted => continue,
            Ok(0) | Err(_) => return Reading { complete: splitter.closed, ..reading },
            Ok(filled) => filled,
        };
        for &byte in &buffer[..filled] {
            let Some(text) = splitter.push(byte) else { continue };
            match serde_json::from_slice::<Fields>(text) {
                Ok(fields) => {
                    reading.events += 1;
                    fields.event().map(&mut visit);
                }
                Err(_) => reading.damaged += 1,
            }
        }
    }
}

/// Finds the objects in the first array of a JSON text.
#[derive(Default)]
struct Splitter {
    opened: bool,
    closed: bool,
    /// Braces that are open in the current event.
    depth: usize,
    in_string: bool,
    escaped: bool,
    after_comma: bool,
    at_line_start: bool,
    event: Vec<u8>,
}

impl Splitter {
    /// Gives the text of the event that this byte ends.
    fn push(&mut self, byte: u8) -> Option<&[u8]> {
        if self.depth == 0 {
            self.between_events(byte);
            return None;
        }
        if self.event.len() < LONGEST_EVENT {
            self.event.push(byte);
        }
        if self.in_string {
            self.inside_string(byte);
            // No JSON string has a line break, so a quote was lost.
            if byte == b'\n' {
                self.depth = 0;
            }
        } else if self.starts_next_event(byte) {
            self.between_events(byte);
            return Some(&[]);
        } else {
            match byte {
                b'"' => self.in_string = true,
                b'{' => self.depth += 1,
                b'}' => self.depth -= 1,
                _ => {}
            }
        }
        (self.depth == 0).then_some(&self.event)
    }

    fn between_events(&mut self, byte: u8) {
        match byte {
            _ if self.in_string => self.inside_string(byte),
            b'"' if !self.opened => self.in_string = true,
            b'[' => self.opened = true,
            b']' if self.opened => self.closed = true,
            b'{' if self.opened => {
                (self.depth, self.closed, self.after_comma, self.at_line_start) = (1, false, false, false);
                self.event.clear();
                self.event.push(byte);
            }
            _ => {}
        }
    }

    fn inside_string(&mut self, byte: u8) {
        self.in_string = byte != b'\n' && (self.escaped || byte != b'"');
        self.escaped = self.in_string && !self.escaped && byte == b'\\';
    }

    /// Bazel nests no list of objects in an event, so `,` newline `{` means that a closing brace was lost.
    fn starts_next_event(&mut self, byte: u8) -> bool {
        let starts = byte == b'{' && self.after_comma && self.at_line_start;
        if byte.is_ascii_whitespace() {
            self.at_line_start |= byte == b'\n';
        } else {
            (self.after_comma, self.at_line_start) = (byte == b',', false);
        }
        starts
    }
}
