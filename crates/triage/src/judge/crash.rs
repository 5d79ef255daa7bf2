//! Why the JVM gave up, from an hs_err file.

use finding::{Area, Bytes, Category, Confidence, Count, Finding};
use logs::{Crash, CrashCause, Quote};

use super::{LogFile, category_of_failure, title_of_failure};
use crate::advice::{self, Setup, flag_size, round_down, round_up};
use crate::budget;
use crate::opinion::{Basis, Opinion};

/// An allocation this large on a compiler thread is the compiler's own runaway, not the last straw.
const RUNAWAY_ALLOCATION: u64 = 32 << 20;

pub(super) fn judge(crash: &Crash, file: &LogFile, setup: &Setup) -> Opinion {
    let mut opinion = match crash.cause {
        CrashCause::Allocation { bytes } => refused(crash, Area::Native, bytes.unwrap_or(0), file, setup),
        CrashCause::Thread => refused(crash, Area::Threads, 0, file, setup),
        CrashCause::JavaError { area } => {
            let mut finding = Finding::new("out-of-memory", title_of_failure(area), Confidence::Proven, area);
            finding.details.push("The JVM crashed on purpose, as -XX:+CrashOnOutOfMemoryError asks.".to_owned());
            Opinion::new(
                Basis::Failure,
                category_of_failure(area),
                finding,
                setup.after_failure(area, &crash.quote.text),
            )
        }
        CrashCause::Fault => {
            let title = "the JVM crashed, but not for lack of memory";
            let mut finding = Finding::new("crash", title, Confidence::Likely, None);
            finding.citations.extend(crash.culprit.iter().map(|frame| file.cite(frame)));
            let step = "Start from the problematic frame: suspect native code or Unsafe first, then update the JDK.";
            Opinion::new(Basis::Stopped, Category::Undetermined, finding, vec![step.to_owned()])
        }
        CrashCause::Unknown => {
            let finding = Finding::new(
                "crash",
                "the crash report has lost the lines that state its cause",
                Confidence::Proven,
                None,
            );
            Opinion::new(
                Basis::Hint,
                Category::Undetermined,
                finding,
                vec!["Give whyoom the whole hs_err file.".to_owned()],
            )
        }
    };
    opinion.diagnosis.findings.iter_mut().for_each(|finding| finding.citations.insert(0, file.cite(&crash.quote)));
    opinion.about(crash.pid)
}

/// A reason for a refusal.
struct Reason<'a> {
    words: String,
    quotes: Vec<&'a Quote>,
    step: String,
}

fn refused(crash: &Crash, area: Area, asked: u64, file: &LogFile, setup: &Setup) -> Opinion {
    let refusal = Refusal { crash, asked, setup };
    let tests = [
        Refusal::compiler,
        Refusal::rlimit,
        Refusal::mappings,
        Refusal::container,
        Refusal::exhausted,
        Refusal::overcommit,
    ];
    let reasons: Vec<Reason<'_>> = tests.iter().filter_map(|test| test(&refusal)).collect();
    let what = if asked > 0 {
        format!("the operating system refused the JVM {}", Bytes(asked))
    } else {
        title_of_failure(Some(area)).to_owned()
    };
    let title = reasons.first().map_or(what.clone(), |reason| format!("{what}: {}", reason.words));
    let confidence = if reasons.is_empty() { Confidence::Possible } else { Confidence::Likely };
    let mut finding = Finding::new("native-allocation", title, confidence, Some(area));
    finding.details.extend(reasons.iter().skip(1).map(|reason| format!("Also, {}.", reason.words)));
    finding.citations = reasons.iter().flat_map(|reason| &reason.quotes).map(|quote| file.cite(quote)).collect();
    let mut steps: Vec<String> = reasons.into_iter().take(2).map(|reason| reason.step).collect();
    if steps.is_empty() {
        if let Some((free, quote)) = &crash.machine.available {
            finding
                .details
                .push(format!("The machine had {} available, which points to a limit on the process.", Bytes(*free)));
            finding.citations.push(file.cite(quote));
        }
        if let Some((limit, quote)) = crash.machine.process_limit.as_ref().filter(|_| area == Area::Threads) {
            finding.details.push(format!("All processes of its user may have {} threads together.", Count(*limit)));
            finding.citations.push(file.cite(quote));
        }
        let report = crash.report_path.as_ref().filter(|_| !crash.has_report);
        steps.extend(report.map(|path| format!("The crash report says why. Give it to whyoom: {path}")));
        steps.extend(setup.after_failure(Some(area), ""));
    }
    Opinion::new(Basis::Failure, Category::OsMemory, finding, steps)
}

struct Refusal<'a> {
    crash: &'a Crash,
    asked: u64,
    setup: &'a Setup,
}

impl<'a> Refusal<'a> {
    fn compiler(&self) -> Option<Reason<'a>> {
        let thread = self.crash.thread.as_ref().filter(|name| name.contains("CompilerThread"))?;
        let task = self.crash.culprit.as_ref().filter(|_| self.asked >= RUNAWAY_ALLOCATION)?;
        let method = task.text.split(' ').find(|word| word.contains("::"))?;
        let exclude = self.setup.flag(&format!("-XX:CompileCommand=exclude,{method}"));
        Some(Reason {
            words: format!("{thread} ran away while compiling {method}"),
            quotes: vec![task],
            step: format!("Update the JDK, since this is a compiler bug. Until then, set {exclude}."),
        })
    }

    fn rlimit(&self) -> Option<Reason<'a>> {
        let machine = &self.crash.machine;
        if self.crash.is_32_bit {
            let words = "a 32-bit process has only 2 to 4 GiB of address space".to_owned();
            return Some(Reason { words, quotes: Vec::new(), step: "Run it on a 64-bit JVM.".to_owned() });
        }
        let size = machine.virtual_size.as_ref().map(|(bytes, _)| bytes + self.asked);
        let limits = [(&machine.data_limit, "ulimit -d"), (&machine.address_space_limit, "ulimit -v")];
        limits.into_iter().find_map(|(limit, command)| {
            let (limit, quote) = limit.as_ref().filter(|(limit, _)| size.is_none_or(|size| size >= limit / 10 * 9))?;
            Some(Reason {
                words: format!("the rlimit set by `{command}` is {}", Bytes(*limit)),
                quotes: vec![quote],
                step: format!(
                    "Lift the limit with `{command} unlimited` before starting, or in the service's unit file."
                ),
            })
        })
    }

    fn mappings(&self) -> Option<Reason<'a>> {
        let (count, counted) = self.crash.machine.mappings.as_ref()?;
        let (most, stated) = self.crash.machine.max_mappings.as_ref().filter(|(most, _)| *count >= most / 20 * 19)?;
        Some(Reason {
            words: format!("the process has {} memory mappings of {} allowed", Count(*count), Count(*most)),
            quotes: vec![counted, stated],
            step: format!(
                "Run `sudo sysctl vm.max_map_count={}`, and look for mapped files or threads that pile up.",
                4 * most
            ),
        })
    }

    fn container(&self) -> Option<Reason<'a>> {
        let (limit, stated) = self.crash.machine.container_limit.as_ref()?;
        let (used, measured) =
            self.crash.machine.container_usage.as_ref().filter(|(used, _)| used + self.asked >= limit / 20 * 19)?;
        Some(Reason {
            words: format!("its container used {} of {}", Bytes(*used), Bytes(*limit)),
            quotes: vec![stated, measured],
            step: self.setup.after_kill(Some(*used)).into_iter().next()?,
        })
    }

    /// Memory and swap were gone. Who had them is known only if the report gives the JVM's own size or its cap.
    fn exhausted(&self) -> Option<Reason<'a>> {
        let machine = &self.crash.machine;
        let ((total, _), (available, quote)) = machine.physical.as_ref().zip(machine.available.as_ref())?;
        let swap = machine.swap_free.as_ref().map(|(bytes, _)| *bytes);
        // Windows calls its commit limit swap, and refuses when that is reached whatever is free.
        let free = if self.crash.is_windows { swap? } else { available + swap.unwrap_or(0) };
        if free > self.asked + total / 50 {
            return None;
        }
        let heap = budget::max_heap(&self.setup.settings);
        let own = machine.resident.as_ref().map(|(bytes, _)| *bytes).or(heap.map(|heap| heap + heap / 4));
        let others =
            own.map(|own| total.saturating_sub(*available).saturating_sub(own)).filter(|others| *others > total / 2);
        let quotes = [Some(quote), machine.resident.as_ref().map(|(_, quote)| quote)].into_iter().flatten().collect();
        let fits = own.map_or(total / 2, |own| (own.min(*total) + free) / 3 * 2);
        let lower =
            self.setup.flag(&format!("-Xmx{}", flag_size(round_down(fits.min(heap.unwrap_or(*total) / 4 * 3)))));
        let (words, step) = match others {
            Some(others) => (
                format!("other processes used about {} of the machine's {}", Bytes(others), Bytes(*total)),
                format!("Find them with `ps aux --sort=-rss | head`, and move or limit them. Or make do with {lower}."),
            ),
            None if heap.zip(own).is_some_and(|(heap, own)| own > 2 * heap) => (
                format!("the JVM had grown to {}, far beyond its heap", Bytes(own?)),
                advice::NATIVE_TRACKING.to_owned(),
            ),
            None => (
                format!("only {} of the machine's {} was left", Bytes(free), Bytes(*total)),
                format!(
                    "Lower the heap with {lower}, or raise memory and swap to {}.",
                    Bytes(round_up(total + total / 2))
                ),
            ),
        };
        Some(Reason { words, quotes, step })
    }

    /// The kernel exceeds its commit limit freely unless overcommit is off, so only a refusal right at it counts.
    fn overcommit(&self) -> Option<Reason<'a>> {
        let machine = &self.crash.machine;
        let ((limit, stated), (committed, measured)) = machine.commit_limit.as_ref().zip(machine.committed.as_ref())?;
        (*committed <= limit + limit / 50 && committed + self.asked >= limit - limit / 50).then(|| Reason {
            words: format!("{} of the commit limit of {} was already promised", Bytes(*committed), Bytes(*limit)),
            quotes: vec![stated, measured],
            step:
                "Check `sysctl vm.overcommit_memory`. If it is 2, add swap, raise vm.overcommit_ratio, or lower -Xms."
                    .to_owned(),
        })
    }
}
