//! hs_err files, and the copy of their header that the JVM prints to the console.

use finding::Area;

use crate::Log;
use crate::console::area_of_message;
use crate::scan::{Reader, push_latest};
use crate::text::{Line, Quote, after, between, clipped, decimal, integer, pattern, size};

const MAX_CRASHES: usize = 16;
/// How long to wait after a header for the rest of a report, and after that for its end.
const HEADER_PATIENCE: u32 = 20;
const REPORT_PATIENCE: u32 = 200_000;
const NO_MEMORY: &str = "There is insufficient memory for the Java Runtime";
const FATAL: &str = "error has been detected by";
const SECTIONS: [&str; 5] = ["S U M M A R Y", "T H R E A D", "P R O C E S S", "S Y S T E M", "/proc/meminfo:"];

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Crash {
    pub cause: CrashCause,
    /// The line that states the cause.
    pub quote: Quote,
    pub pid: Option<u64>,
    /// Whether the report itself was read, and not only its header.
    pub has_report: bool,
    pub report_path: Option<String>,
    pub thread: Option<String>,
    /// The method being compiled, or the frame that crashed.
    pub culprit: Option<Quote>,
    pub uptime: Option<f64>,
    pub is_32_bit: bool,
    pub is_windows: bool,
    pub machine: Machine,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub enum CrashCause {
    /// The operating system refused memory.
    Allocation {
        bytes: Option<u64>,
    },
    Thread,
    /// `-XX:+CrashOnOutOfMemoryError`.
    JavaError {
        area: Option<Area>,
    },
    /// A signal or an internal error: not about memory.
    Fault,
    /// The header is missing.
    #[default]
    Unknown,
}

/// The state of the machine and of the process, in bytes or as counts, each with the line that gave it.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Machine {
    pub physical: Option<(u64, Quote)>,
    pub available: Option<(u64, Quote)>,
    pub swap_free: Option<(u64, Quote)>,
    pub commit_limit: Option<(u64, Quote)>,
    pub committed: Option<(u64, Quote)>,
    pub resident: Option<(u64, Quote)>,
    pub virtual_size: Option<(u64, Quote)>,
    pub address_space_limit: Option<(u64, Quote)>,
    pub data_limit: Option<(u64, Quote)>,
    pub process_limit: Option<(u64, Quote)>,
    pub container_limit: Option<(u64, Quote)>,
    pub container_usage: Option<(u64, Quote)>,
    pub mappings: Option<(u64, Quote)>,
    pub max_mappings: Option<(u64, Quote)>,
}

impl Machine {
    fn read(&mut self, line: &Line<'_>) {
        let text = line.body.trim_start();
        let found = |value: Option<&str>| Some((size(value?)?, line.quote()));
        let Some((key, value)) = text.split_once(':') else { return };
        match key {
            "MemTotal" => self.physical = found(Some(value)),
            "MemAvailable" => self.available = found(Some(value)),
            "CommitLimit" => self.commit_limit = found(Some(value)),
            "Committed_AS" => self.committed = found(Some(value)),
            "Resident Set Size" => self.resident = found(Some(value)),
            "Virtual Size" => self.virtual_size = found(Some(value)),
            "memory_limit_in_bytes" => self.container_limit = found(Some(value)),
            "memory_usage_in_bytes" => self.container_usage = found(Some(value)),
            "Total number of mappings" => self.mappings = found(Some(value)),
            "Memory" => {
                let free = |name| found(after(value, name).and_then(|rest| after(rest, "(")));
                self.physical = self.physical.take().or_else(|| found(after(value, "physical ")));
                self.available = self.available.take().or_else(|| free("physical "));
                self.swap_free = free("swap ");
            }
            _ if key.starts_with("TotalPageFile") => self.swap_free = found(after(value, "size ")),
            _ if key.starts_with("/proc/sys/vm/max_map_count") => self.max_mappings = found(Some(value)),
            _ if key.starts_with("rlimit") => {
                self.address_space_limit = found(after(value, " AS "));
                self.data_limit = found(after(value, " DATA "));
                self.process_limit = found(after(value, " NPROC "));
            }
            _ => {}
        }
    }
}

impl Crash {
    fn read_header(&mut self, line: &Line<'_>, text: &str, previous: &str) {
        let faults = pattern!(r"^(?:SIG[A-Z]+|EXCEPTION_\w+|Internal Error) \(");
        let cause = if let Some(message) = after(text, "OutOfMemory encountered: ") {
            Some(CrashCause::JavaError { area: area_of_message(message) })
        } else if text.contains("Native memory allocation") || text.contains("Out of swap space?") {
            let amount = pattern!(r"(\d+) bytes").find(text);
            Some(CrashCause::Allocation { bytes: amount.and_then(|amount| integer(amount.as_str())) })
        } else if text.starts_with("Cannot create") && text.contains("thread") {
            Some(CrashCause::Thread)
        } else if text.contains(NO_MEMORY) {
            Some(CrashCause::Allocation { bytes: None })
        } else {
            (self.cause == CrashCause::Unknown && faults.is_match(text)).then_some(CrashCause::Fault)
        };
        if let Some(cause) = cause {
            (self.cause, self.quote) = (cause, line.quote());
        }
        self.pid = self.pid.or_else(|| after(text, "pid=").and_then(integer));
        self.is_32_bit |= text.starts_with("Java VM:") && !text.contains("64");
        self.is_windows |= text.starts_with("Java VM:") && text.contains("windows");
        if previous.starts_with("Problematic frame") {
            self.culprit = Some(line.quote());
        } else if previous.starts_with("An error report file") {
            self.report_path = Some(clipped(text));
        }
    }

    fn read_report(&mut self, line: &Line<'_>, previous: &str) {
        let text = line.body;
        if text.starts_with("Current thread") {
            self.thread = between(text, "\"", "\"").map(clipped);
        } else if previous.starts_with("Current CompileTask") && self.cause != CrashCause::Fault {
            self.culprit = Some(line.quote());
        } else if let Some(seconds) = between(text, "elapsed time: ", " ") {
            self.uptime = decimal(seconds);
        } else {
            self.machine.read(line);
        }
    }
}

#[derive(Default)]
pub(crate) struct CrashReader {
    crashes: Vec<Crash>,
    patience: u32,
    previous: String,
}

impl Reader for CrashReader {
    fn triggers(&self) -> Vec<&'static str> {
        [NO_MEMORY, FATAL].into_iter().chain(SECTIONS).collect()
    }

    fn is_following(&self) -> bool {
        self.patience > 0
    }

    fn read(&mut self, line: &Line<'_>) {
        // A build tool may have put its own words in front of the header.
        let in_header = !self.crashes.last().is_some_and(|crash| crash.has_report && self.patience > 0);
        let comment = if in_header { after(line.body, "#") } else { line.body.strip_prefix('#') };
        let begins = line.body.contains(NO_MEMORY) || line.body.contains(FATAL) && comment.is_some();
        let section = SECTIONS.iter().any(|title| line.body.contains(title));
        if begins || self.patience == 0 && section && line.body.starts_with("---") {
            push_latest(&mut self.crashes, Crash { quote: line.quote(), ..Crash::default() }, MAX_CRASHES);
            self.patience = HEADER_PATIENCE;
        }
        let Some(crash) = self.crashes.last_mut().filter(|_| self.patience > 0) else { return };
        self.patience -= 1;
        let text = comment.unwrap_or(line.body).trim();
        if section || line.body.starts_with("OS:") || line.body.starts_with("Current thread (") {
            (crash.has_report, self.patience) = (true, REPORT_PATIENCE);
        }
        if crash.has_report {
            crash.read_report(line, &self.previous);
        } else if comment.is_some() || begins {
            crash.read_header(line, text, &self.previous);
            self.patience = HEADER_PATIENCE;
        }
        if text == "END." {
            self.patience = 0;
        }
        text.clone_into(&mut self.previous);
    }

    fn finish(self: Box<Self>, log: &mut Log) {
        log.crashes = self.crashes;
    }
}
