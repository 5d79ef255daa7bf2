//! Memory flags and limits, wherever a log happens to state them.

use crate::Log;
use crate::scan::Reader;
use crate::text::{Line, after, between, decimal, integer, pattern, size};

/// What a process was allowed. Sizes are in bytes; `None` means that the evidence does not say.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Settings {
    pub max_heap: Option<u64>,
    pub max_ram_percentage: Option<f64>,
    pub max_metaspace: Option<u64>,
    pub class_space: Option<u64>,
    pub max_direct: Option<u64>,
    pub code_cache: Option<u64>,
    pub thread_stack: Option<u64>,
    pub threads: Option<u64>,
    pub container_limit: Option<u64>,
    pub physical_memory: Option<u64>,
}

impl Settings {
    /// These settings, with what they lack taken from `other`.
    pub fn or(&self, other: &Self) -> Self {
        // A heap is sized one way or the other; a percentage here overrides a size from elsewhere.
        let heap = if self.max_heap.is_some() || self.max_ram_percentage.is_some() { self } else { other };
        Self {
            max_heap: heap.max_heap,
            max_ram_percentage: heap.max_ram_percentage,
            max_metaspace: self.max_metaspace.or(other.max_metaspace),
            class_space: self.class_space.or(other.class_space),
            max_direct: self.max_direct.or(other.max_direct),
            code_cache: self.code_cache.or(other.code_cache),
            thread_stack: self.thread_stack.or(other.thread_stack),
            threads: self.threads.or(other.threads),
            container_limit: self.container_limit.or(other.container_limit),
            physical_memory: self.physical_memory.or(other.physical_memory),
        }
    }

    /// Takes in the JVM flags in this text. As in the JVM, the last of a kind wins.
    pub fn read_flags(&mut self, text: &str) {
        let flags =
            pattern!(r"(?:-X(mx|ss)|-XX:(\w+)=|\b(?:size_t|uintx|intx|uint64_t|double) (\w+) +:?= )(\d[\d.]*\w*)");
        for (_, [name, value]) in flags.captures_iter(text).map(|found| found.extract()) {
            let bytes = size(value).filter(|bytes| *bytes > 0);
            match name {
                "mx" | "MaxHeapSize" => self.max_heap = bytes,
                "MaxRAMPercentage" => self.max_ram_percentage = decimal(value).filter(|share| *share <= 100.0),
                "MaxMetaspaceSize" => self.max_metaspace = bytes,
                "CompressedClassSpaceSize" => self.class_space = bytes,
                "MaxDirectMemorySize" => self.max_direct = bytes,
                "ReservedCodeCacheSize" => self.code_cache = bytes,
                "ss" => self.thread_stack = bytes,
                "ThreadStackSize" => self.thread_stack = bytes.map(|kib| kib << 10),
                _ => {}
            }
        }
    }
}

type Field = fn(&mut Settings) -> &mut Option<u64>;

/// Words that a size follows, outside of flags.
const STATED: [(&str, Field); 9] = [
    ("max heap space is '", |settings| &mut settings.max_heap),
    ("max metaspace is '", |settings| &mut settings.max_metaspace),
    ("MaxMetaspaceSize: ", |settings| &mut settings.max_metaspace),
    ("CodeCache: size=", |settings| &mut settings.code_cache),
    ("for attributes: stacksize: ", |settings| &mut settings.thread_stack),
    ("memory_limit_in_bytes: ", |settings| &mut settings.container_limit),
    ("Memory Limit is: ", |settings| &mut settings.container_limit),
    (" page, physical ", |settings| &mut settings.physical_memory),
    ("] Memory: ", |settings| &mut settings.physical_memory),
];

impl Reader for Settings {
    fn triggers(&self) -> Vec<&'static str> {
        let others = ["-Xmx", "-Xss", "-XX:", "product}", "_java_thread_list="];
        STATED.iter().map(|(words, _)| *words).chain(others).collect()
    }

    fn read(&mut self, line: &Line<'_>) {
        self.read_flags(line.body);
        // Applications log "Memory:" too.
        let from_application = |words: &str| words == "] Memory: " && !line.text.contains("[gc,init");
        for (words, field) in STATED.into_iter().filter(|(words, _)| !from_application(words)) {
            if let Some(bytes) = after(line.text, words).and_then(size) {
                *field(self) = Some(bytes);
            }
        }
        if line.body.contains("_java_thread_list=") {
            self.threads = between(line.body, "length=", ",").and_then(integer);
        }
    }

    fn finish(self: Box<Self>, log: &mut Log) {
        log.settings = self.or(&log.settings);
    }
}
