//! Writes the profile and the GC log of an imagined build, for tests here and in the crates above.

use std::fmt::Write;

/// A rule's implementation in the imagined build.
#[derive(Clone, Copy)]
pub struct Rule {
    pub function: &'static str,
    pub millis: u64,
    /// What each call keeps.
    pub kib: u64,
    /// A function that it calls for most of its time.
    pub helper: Option<&'static str>,
}

impl Rule {
    pub const fn new(function: &'static str, millis: u64, kib: u64) -> Self {
        Self { function, millis, kib, helper: None }
    }
}

pub struct Simulated {
    pub profile: String,
    pub gc_log: String,
    pub crashed: bool,
}

const TARGETS: usize = 600;
/// The age of the server, in microseconds, when the profile starts.
const SERVER_AGE: u64 = 2_500_000;

/// Analyses targets of random rules on one thread, until all are done or the heap is full.
pub fn build(rules: &[Rule], heap_mib: u64, full_profile: bool) -> Simulated {
    let mut build = Build { random: heap_mib, heap_mib, full_profile, kept_kib: 20 << 10, ..Build::default() };
    build.analyse(Rule::new("<toplevel>", 1, 0));
    let mut until_collection = 0;
    for _ in 0..TARGETS {
        if until_collection == 0 {
            build.collect();
            until_collection = 4 + build.below(8);
        }
        until_collection -= 1;
        let rule = rules[build.below(rules.len() as u64) as usize];
        build.analyse(rule);
        if build.kept_kib > heap_mib << 10 {
            return build.finish(true);
        }
    }
    build.finish(false)
}

#[derive(Default)]
struct Build {
    random: u64,
    heap_mib: u64,
    full_profile: bool,
    micros: u64,
    kept_kib: u64,
    collections: u64,
    events: Vec<String>,
    gc_log: String,
}

impl Build {
    fn below(&mut self, bound: u64) -> u64 {
        self.random = self.random.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1);
        (self.random >> 33) % bound
    }

    fn event(&mut self, category: &str, name: &str, start: u64, length: u64) {
        let fields = format!(r#""cat":"{category}","name":"{name}","ph":"X","ts":{start},"dur":{length}"#);
        self.events.push(format!(r#"    {{{fields},"pid":1,"tid":7}}"#));
    }

    fn analyse(&mut self, rule: Rule) {
        let length = rule.millis * 1000;
        if self.full_profile || rule.millis >= 50 {
            if let Some(helper) = rule.helper {
                self.event("Starlark user function call", helper, self.micros + 1, length - 2);
            }
            self.event("Starlark user function call", rule.function, self.micros, length);
        }
        self.micros += length + 10;
        self.kept_kib += rule.kib;
    }

    fn collect(&mut self) {
        let millis = 5 + self.below(90);
        self.event("gc notification", "minor GC", self.micros, millis * 1000);
        self.micros += millis * 1000;
        let (limit, after) = (self.heap_mib, ((self.kept_kib >> 10) + self.below(2)).min(self.heap_mib));
        let (uptime, number) = ((self.micros + SERVER_AGE) as f64 / 1e6, self.collections);
        let pause = format!("Pause Young (Normal) (G1 Evacuation Pause) {limit}M->{after}M({limit}M) {millis}.000ms");
        let _ = writeln!(self.gc_log, "[{uptime:.3}s][info][gc] GC({number}) {pause}");
        self.collections += 1;
    }

    fn finish(self, crashed: bool) -> Simulated {
        let header = r#"{"otherData":{"bazel_version":"release 7.7.1","output_base":"/base"},"traceEvents":["#;
        let ending = if crashed { ",\n    {\"cat\":\"Starl" } else { "\n  ]\n}" };
        Simulated {
            profile: format!("{header}\n{}{ending}", self.events.join(",\n")),
            gc_log: format!("[0.010s][info][gc] Using G1\n{}", self.gc_log),
            crashed,
        }
    }
}
