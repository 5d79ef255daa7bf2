//! Next steps: flags with values worked out from the evidence, and commands that collect what is missing.

use finding::{Area, Bytes, Category, Finding, Verdict};
use logs::{Settings, Tool};

use crate::budget;

pub(crate) const KERNEL_LOG: &str = "Ask whether the kernel killed it: `sudo dmesg -T | whyoom -` on the host, or \
                                     `kubectl describe pod POD | whyoom -`, or `docker inspect CONTAINER | whyoom -`.";
pub(crate) const NATIVE_TRACKING: &str = "To see what grows outside the heap, start with `-XX:NativeMemoryTracking=summary`, \
                                          save `jcmd PID VM.native_memory summary` twice, and give whyoom both.";

/// What is known about how a process was started.
#[derive(Clone, Debug, Default)]
pub(crate) struct Setup {
    pub settings: Settings,
    pub tool: Option<Tool>,
}

impl Setup {
    /// Flags as code, followed by where they go.
    pub fn flag(&self, flags: &str) -> String {
        match self.tool {
            None => format!("`{flags}`"),
            Some(Tool::Maven) => format!("`{flags}` in MAVEN_OPTS or .mvn/jvm.config"),
            Some(Tool::Surefire) => format!("`{flags}` in Surefire's argLine"),
            Some(Tool::Gradle) => format!("`{flags}` in org.gradle.jvmargs in gradle.properties"),
            Some(Tool::GradleTest) => format!("`{flags}` in the test task's jvmArgs"),
            Some(Tool::KotlinDaemon) => format!("`{flags}` in kotlin.daemon.jvmargs in gradle.properties"),
            Some(Tool::Bazel) => {
                let options: Vec<_> = flags.split(' ').map(|flag| format!("--host_jvm_args={flag}")).collect();
                format!("`startup {}` in .bazelrc", options.join(" "))
            }
        }
    }

    /// A larger heap, and the container that it then needs.
    pub fn raise_heap(&self, bytes: u64) -> String {
        let heap = round_up(bytes);
        let needed = budget::total_with_heap(&self.settings, heap);
        let room = match budget::limit(&self.settings).filter(|(limit, _)| needed > *limit) {
            Some((limit, name)) => format!(", and the {name} from {} to {}", Bytes(limit), Bytes(round_up(needed))),
            None => String::new(),
        };
        format!("raise the heap with {}{room}", self.flag(&format!("-Xmx{}", flag_size(heap))))
    }

    /// Twice the present cap, or how to get there when it is unknown.
    pub fn double(&self, flag: &str, present: Option<u64>) -> String {
        match present {
            Some(bytes) => self.flag(&format!("{flag}{}", flag_size(round_up(2 * bytes)))),
            None => format!("{} at twice its present value", self.flag(&format!("{flag}SIZE"))),
        }
    }

    pub fn collect_evidence(&self) -> String {
        format!(
            "To tell a leak from too little memory, run again with {} (JDK 8: `-XX:+PrintGCDetails -Xloggc:gc.log`), \
             then give whyoom the GC log and the dump.",
            self.flag("-Xlog:gc*:file=gc.log -XX:+HeapDumpOnOutOfMemoryError")
        )
    }

    pub fn find_holder(&self) -> String {
        format!(
            "Find what holds the memory: `whyoom capture PID -o evidence` while it is high, then `whyoom evidence`. \
             Or let it fail with {}.",
            self.flag("-XX:+HeapDumpOnOutOfMemoryError")
        )
    }

    /// The steps when memory of this area ran out and nothing says why. `message` is the JVM's own.
    pub fn after_failure(&self, area: Option<Area>, message: &str) -> Vec<String> {
        let settings = &self.settings;
        let if_steady = |flag, cap| {
            let raised = self.double(flag, cap);
            format!(
                "If use levels off, {raised} cures it. If it keeps rising, raising or removing the cap only hides a leak."
            )
        };
        let not_the_heap = "Raising -Xmx will not help: this memory is outside the heap.".to_owned();
        match area {
            Some(Area::Heap) => {
                let raise = budget::max_heap(settings).map(|heap| self.raise_heap(2 * heap));
                let raise = raise.unwrap_or_else(|| format!("try {}", self.double("-Xmx", None)));
                vec![self.collect_evidence(), format!("Meanwhile, {raise}. That cures a heap that is too small, and only delays a leak.")]
            }
            Some(Area::Metaspace) => {
                let (flag, cap) = match message {
                    _ if message.contains("PermGen") => ("-XX:MaxPermSize=", None),
                    _ if message.contains("class space") => ("-XX:CompressedClassSpaceSize=", settings.class_space),
                    _ => ("-XX:MaxMetaspaceSize=", settings.max_metaspace),
                };
                vec![self.collect_evidence(), if_steady(flag, cap), not_the_heap]
            }
            Some(Area::Direct) => vec![self.find_holder(), if_steady("-XX:MaxDirectMemorySize=", settings.max_direct)],
            Some(Area::CodeCache) => {
                vec![format!("Set {}.", self.double("-XX:ReservedCodeCacheSize=", settings.code_cache)), not_the_heap]
            }
            Some(Area::Threads) => vec![
                "See whether threads pile up: `whyoom watch PID`, or `jcmd PID Thread.print` twice.".to_owned(),
                "Compare their number with `ulimit -u` and the container's pids.max, and check `ulimit -v`.".to_owned(),
                format!("If memory is short, lower -Xmx or shrink each stack with {}.", self.flag("-Xss512k")),
            ],
            Some(Area::Native) => vec![
                "Check `ulimit -v`, `ulimit -d` and free memory. Raising -Xmx makes this worse: it leaves less for the rest."
                    .to_owned(),
                NATIVE_TRACKING.to_owned(),
            ],
            Some(Area::SizeLimit) => vec![
                "Stream or split the data at the failing call, or fix the size that it computes. No -Xmx helps: an array or \
                 a string cannot exceed 2^31 elements."
                    .to_owned(),
            ],
            Some(Area::Killed) => self.after_kill(None),
            None => vec![self.collect_evidence()],
        }
    }

    /// The steps after a kill for memory. `resident` is what the JVM used at that moment.
    pub fn after_kill(&self, resident: Option<u64>) -> Vec<String> {
        let Some((limit, name)) = budget::limit(&self.settings) else {
            let cap = self.flag("-XX:MaxRAMPercentage=65");
            return vec![
                format!("Leave a third of the memory limit to what is not heap: {cap}, with no -Xmx."),
                KERNEL_LOG.to_owned(),
            ];
        };
        let fitting = budget::heap_that_fits(&self.settings, limit);
        let lower = self.flag(&format!("-Xmx{}", flag_size(fitting)));
        match budget::max_heap(&self.settings) {
            Some(heap) if heap > fitting => {
                let needed = Bytes(round_up(budget::total_with_heap(&self.settings, heap).max(limit + limit / 4)));
                vec![format!(
                    "Lower the heap from {} with {lower}, or raise the {name} from {} to {needed}.",
                    Bytes(heap),
                    Bytes(limit)
                )]
            }
            Some(heap) => {
                let used = Bytes(resident.unwrap_or(limit));
                let room = format!(
                    "The heap can be at most {} of the {used} in use, so lowering -Xmx is unlikely to cure this.",
                    Bytes(heap)
                );
                vec![NATIVE_TRACKING.to_owned(), room]
            }
            None => vec![
                format!(
                    "Keep the heap within the {name} of {}: {lower}. Or raise it to {}.",
                    Bytes(limit),
                    Bytes(round_up(limit + limit / 2))
                ),
                NATIVE_TRACKING.to_owned(),
            ],
        }
    }
}

/// The steps once a log has shown that what a dump's finding holds is leaking.
pub(crate) fn release(finding: &Finding, dump: &Verdict) -> Vec<String> {
    let names: Vec<_> = finding.holders.iter().map(|holder| holder.name.as_str()).collect();
    let fix = format!(
        "Make {} let go of what is no longer needed. More memory only delays the failure.",
        names.join(" and ")
    );
    let explores = |step: &&String| step.contains("whyoom paths") || step.contains("whyoom open");
    [fix].into_iter().chain(dump.next_steps.iter().filter(explores).cloned()).collect()
}

/// Says what removing a cap that was hit would do, unless a step already names it.
pub(crate) fn add_cap_note(verdict: &mut Verdict) {
    let cap = match verdict.area {
        Some(Area::Metaspace) => "MaxMetaspaceSize",
        Some(Area::Direct) => "MaxDirectMemorySize",
        _ => return,
    };
    if verdict.category == Category::Leak && !verdict.next_steps.iter().any(|step| step.contains(cap)) {
        verdict.next_steps.push(hides_a_leak(cap));
    }
}

pub(crate) fn hides_a_leak(cap: &str) -> String {
    format!("Raising or removing {cap} only hides the leak: the process then grows until the system kills it.")
}

/// The next size that people would write: 1, 1.25, 1.5 or 1.75 times a power of two.
pub(crate) fn round_up(bytes: u64) -> u64 {
    bytes.next_multiple_of(step(bytes))
}

pub(crate) fn round_down(bytes: u64) -> u64 {
    // Finer steps, since what is rounded away here is memory that goes unused.
    let step = (step(bytes) / 4).max(1 << 20);
    (bytes / step).max(1) * step
}

fn step(bytes: u64) -> u64 {
    1 << bytes.max(4 << 20).ilog2() >> 2
}

pub(crate) fn flag_size(bytes: u64) -> String {
    if bytes.is_multiple_of(1 << 30) { format!("{}g", bytes >> 30) } else { format!("{}m", bytes.div_ceil(1 << 20)) }
}
