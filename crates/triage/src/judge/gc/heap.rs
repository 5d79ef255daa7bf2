//! The verdict on the heap of one run.

use finding::{Area, Bytes, Category, Confidence, Finding, Line, counted};
use logs::gc::Sample;

use super::course::{self, Course, DAY};
use super::{Judge, size};
use crate::opinion::{Basis, Opinion};

impl Judge<'_> {
    pub fn heap(&self) -> Opinion {
        let (run, setup) = (self.run, self.setup);
        let course = course::of(run);
        let limit = Bytes(run.max_heap());
        let line = if let Course::Rising { line, .. } = course { Some(line) } else { None };
        let mut opinion = match course {
            Course::Rising { from, to, line, over, full_at } => self.leak(from, to, line, over, full_at),
            Course::Crowded { level } => {
                let title = format!("live data is steady at {}, too much for a heap of {limit}", size(level));
                let step = format!("Nothing is leaking, so {}.", setup.raise_heap((2.0 * level) as u64));
                self.opinion(Category::Undersized, "heap-too-small", title, &self.ends(), vec![step])
            }
            Course::Burst { usual, peak, recovered } => self.burst(usual, peak, recovered),
            Course::Oversized { at } => {
                let title = format!("an allocation did not fit although only {} of {limit} was in use", Bytes(at.used));
                let steps = vec![
                    "Find the one large array in the stack trace of the OutOfMemoryError, and stream or split it."
                        .to_owned(),
                    format!("If it must be that large, {}.", setup.raise_heap(2 * limit.0)),
                ];
                self.opinion(Category::Spike, "large-allocation", title, &[at], steps)
            }
            Course::Steady { level } if run.heap_failure.is_none() => {
                let title = format!(
                    "the heap is steady at {} of {limit} after collections, over {}",
                    size(level),
                    self.duration(self.span())
                );
                self.opinion(Category::Healthy, "steady", title, &[], Vec::new())
            }
            Course::AlreadyFull { at } => self.out_of_heap(&[at]),
            Course::Steady { .. } | Course::Swinging | Course::Unknown if run.heap_failure.is_some() => {
                self.out_of_heap(&[])
            }
            Course::Steady { .. } | Course::Unknown => self.too_short(),
            Course::Swinging => {
                let title = format!(
                    "the heap after old collections fell and rose in {}, as it would in a daily cycle",
                    self.duration(self.span())
                );
                let step = "Give whyoom two days of this log, so that it can compare like times of day.".to_owned();
                self.opinion(Category::Undetermined, "heap-swing", title, &self.ends(), vec![step])
            }
        };
        opinion.diagnosis.series.extend(self.heap_series(line));
        if let Some(((source, quote), finding)) = run.heap_failure.as_ref().zip(opinion.diagnosis.findings.first_mut())
        {
            finding.citations.push(self.files[*source].cite(quote));
            opinion.basis = Basis::Failure;
        }
        opinion
    }

    fn opinion(
        &self,
        category: Category,
        kind: &str,
        title: String,
        samples: &[&Sample],
        steps: Vec<String>,
    ) -> Opinion {
        let mut finding = Finding::new(kind, title, Confidence::Likely, Some(Area::Heap));
        finding.citations = self.cite(samples);
        finding.details.extend(self.strain());
        Opinion::new(Basis::Measure, category, finding, steps)
    }

    fn leak(&self, from: f64, to: f64, line: Line, over: f64, full_at: Option<&Sample>) -> Opinion {
        let limit = self.run.max_heap() as f64;
        let title = format!(
            "the heap after old collections rose from {} to {} of {} in {}",
            size(from),
            size(to.min(limit)),
            size(limit),
            self.duration(over)
        );
        let samples: Vec<_> = self.floors().next().into_iter().chain(full_at.or(self.floors().next_back())).collect();
        let steps = vec![self.setup.find_holder(), "Raising -Xmx only delays the failure.".to_owned()];
        let mut opinion = self.opinion(Category::Leak, "heap-growth", title, &samples, steps);
        let outlook = match full_at {
            Some(_) => "until the heap was full".to_owned(),
            None if self.run.stated_max_heap.is_none() => "and the log does not state the limit".to_owned(),
            None => {
                format!("and would fill the heap in another {}", self.duration(((limit - to) / line.slope).max(0.0)))
            }
        };
        for finding in &mut opinion.diagnosis.findings {
            finding.details.insert(0, format!("It grew by {} {outlook}.", self.rate(line.slope)));
            if full_at.is_none() && self.span() < DAY {
                finding.confidence = Confidence::Possible;
                finding
                    .details
                    .push("In less than a day, a cache that is warming or a daily cycle looks the same.".to_owned());
            }
        }
        opinion
    }

    fn burst(&self, usual: f64, peak: &Sample, recovered: bool) -> Opinion {
        let limit = self.run.max_heap();
        let outcome = if recovered { ", then fell back" } else { "" };
        let title = format!(
            "the heap leapt from its usual {} to {} of {}{outcome}",
            size(usual),
            Bytes(peak.used),
            Bytes(limit)
        );
        let dump = self.setup.flag("-XX:+HeapDumpOnOutOfMemoryError");
        let steps = vec![
            format!(
                "Find the work that ran at the cited line, and bound or stream it. With {dump}, whyoom names its frame."
            ),
            format!("If it must run as it is, {}.", self.setup.raise_heap(2 * limit)),
        ];
        self.opinion(Category::Spike, "heap-spike", title, &[peak], steps)
    }

    fn out_of_heap(&self, samples: &[&Sample]) -> Opinion {
        let state = if self.run.heap_failure.is_some() { "ran out" } else { "is nearly full" };
        let title = format!("the heap {state}, and the log does not show how it filled");
        let steps = vec![
            "Give whyoom the GC log from the JVM's start, with its rotated files.".to_owned(),
            self.setup.find_holder(),
        ];
        self.opinion(Category::Undetermined, "heap-full", title, samples, steps)
    }

    fn too_short(&self) -> Opinion {
        let floors = counted(self.floors().count() as u64, "collection");
        let title = format!("the GC log has {floors} of the old generation, too few to show a trend");
        let mut finding = Finding::new("gc-log-short", title, Confidence::Possible, None);
        finding
            .details
            .push("Between old collections the heap rises with garbage, which is no sign of a leak.".to_owned());
        let step =
            "Log for longer, or force a few old collections some minutes apart with `jcmd PID GC.run`.".to_owned();
        Opinion::new(Basis::Measure, Category::Undetermined, finding, vec![step])
    }

    /// What collecting cost the program, where that is worth a word.
    fn strain(&self) -> Option<String> {
        let run = self.run;
        let share = run.pause_seconds / self.span();
        let paused = (self.has_clock() && (0.1..=1.0).contains(&share))
            .then(|| format!("{:.0}% of the time in pauses", 100.0 * share));
        let fulls = (run.full_collections > 0).then(|| counted(run.full_collections, "full collection"));
        let stalls = (run.stalls > 0).then(|| counted(run.stalls, "stall"));
        let parts: Vec<_> = [fulls, stalls, paused].into_iter().flatten().collect();
        (!parts.is_empty()).then(|| format!("The log has {}.", parts.join(", ")))
    }
}
