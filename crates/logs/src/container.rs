//! The state of a container, and the output of `kubectl describe pod`.

use crate::scan::{Reader, push_latest};
use crate::text::{Line, Quote, clipped, decimal, integer, size};
use crate::{Log, Settings};

const MAX_CONTAINERS: usize = 1024;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Container {
    pub name: String,
    /// How it last ended, in the runtime's word: `OOMKilled`, `Error`, `Completed`.
    pub reason: Option<String>,
    pub exit_code: Option<u64>,
    /// The lines that give the reason, the exit code and the limit.
    pub quotes: Vec<Quote>,
    pub restarts: u64,
    /// Its memory limit, and the JVM flags in its command and environment.
    pub settings: Settings,
}

impl Container {
    pub fn is_oom_killed(&self) -> bool {
        self.reason.as_deref() == Some("OOMKilled")
    }
}

/// A Kubernetes quantity, in which `1G` is a power of ten and `1Gi` a power of two.
pub(crate) fn quantity(text: &str) -> Option<u64> {
    let scales = [('m', 1e-3), ('k', 1e3), ('M', 1e6), ('G', 1e9), ('T', 1e12)];
    match scales.iter().find_map(|(unit, scale)| Some((text.strip_suffix(*unit)?, scale))) {
        Some((number, scale)) => size(&(decimal(number)? * scale).to_string()),
        None => size(text),
    }
}

#[derive(Default)]
pub(crate) struct DescribeReader {
    containers: Vec<Container>,
    in_list: bool,
    in_limits: bool,
    terminated: bool,
}

impl DescribeReader {
    fn begin(&mut self, name: &str) {
        push_latest(&mut self.containers, Container { name: clipped(name), ..Container::default() }, MAX_CONTAINERS);
        (self.in_list, self.in_limits, self.terminated) = (true, false, false);
    }

    fn read_field(&mut self, line: &Line<'_>, key: &str, value: &str) {
        let Some(container) = self.containers.last_mut() else { return };
        container.settings.read_flags(line.body);
        match key {
            // A kill for memory is not forgotten because the container has since ended in another way.
            "State" | "Last State" => self.terminated = value == "Terminated" && !container.is_oom_killed(),
            "Limits" | "Requests" => self.in_limits = key == "Limits",
            "Restart Count" => container.restarts = integer(value).unwrap_or(0),
            _ => {}
        }
        match key {
            "Reason" if self.terminated => container.reason = Some(clipped(value)),
            "Exit Code" if self.terminated => container.exit_code = integer(value),
            "memory" if self.in_limits => container.settings.container_limit = quantity(value),
            _ => return,
        }
        push_latest(&mut container.quotes, line.quote(), 5);
    }
}

impl Reader for DescribeReader {
    fn triggers(&self) -> Vec<&'static str> {
        vec!["Containers:", "    Last State:"]
    }

    fn is_following(&self) -> bool {
        self.in_list
    }

    fn read(&mut self, line: &Line<'_>) {
        let text = line.body.trim_start();
        let (key, value) = text.split_once(':').map_or((text, ""), |(key, value)| (key, value.trim()));
        match line.body.len() - text.len() {
            _ if text.is_empty() => {}
            0 => self.in_list = matches!(text, "Containers:" | "Init Containers:"),
            2 if self.in_list && text.ends_with(':') => self.begin(key),
            _ if self.in_list => self.read_field(line, key, value),
            _ if key == "Last State" || key == "State" && value == "Terminated" => {
                self.begin("");
                self.read_field(line, key, value);
            }
            _ => {}
        }
    }

    fn finish(mut self: Box<Self>, log: &mut Log) {
        self.containers.retain(|container| !container.quotes.is_empty());
        log.containers = self.containers;
    }
}
