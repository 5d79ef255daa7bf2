//! What `bazel dump --rules` suggests.

use std::cmp::Reverse;

use bazel::RuleStat;
use finding::{Area, Bytes, Confidence, Finding, counted};

const LISTED: usize = 4;
const ZERO_BYTES: &str = "This table can show 0 bytes for the culprit, so it clears nobody.";
const NO_TRACKER: &str = "It has no BYTES column: the server ran without the allocation instrumenter and \
    `--host_jvm_args=-DRULE_MEMORY_TRACKER=1`. Even with them, it can show 0 bytes for the culprit.";

pub(super) fn finding(stats: &[RuleStat]) -> Option<Finding> {
    let mut ranked: Vec<&RuleStat> = stats.iter().collect();
    ranked.sort_by_key(|stat| Reverse((stat.bytes, stat.actions, stat.count)));
    let first = ranked.first()?;
    let total: f64 = stats.iter().filter_map(|stat| stat.bytes).map(|bytes| bytes as f64).sum();
    let lead = match first.bytes.filter(|bytes| *bytes > 0) {
        Some(bytes) => format!("{:.0}% of the tracked bytes", 100.0 * bytes as f64 / total),
        None => "the most actions".to_owned(),
    };
    let title = format!("In `bazel dump --rules`, {} has {lead}", name(first));
    let mut finding = Finding::new("bazel-rule-stats", title, Confidence::Possible, Some(Area::Heap));
    finding.details.push(if first.bytes.is_some() { ZERO_BYTES } else { NO_TRACKER }.to_owned());
    finding.details.extend(ranked.iter().take(LISTED).map(|stat| row(stat)));
    let unmeasured = ranked.iter().skip(LISTED).filter(|stat| stat.bytes == Some(0) && stat.actions > 0);
    finding.details.extend(unmeasured.take(2).map(|stat| row(stat)));
    Some(finding)
}

fn name(stat: &RuleStat) -> String {
    format!("{} {}", if stat.is_aspect { "aspect" } else { "rule" }, stat.name)
}

fn row(stat: &RuleStat) -> String {
    let bytes = stat.bytes.map(|bytes| format!("{}, ", Bytes(bytes))).unwrap_or_default();
    format!("{}: {bytes}{}, {}.", name(stat), counted(stat.count, "target"), counted(stat.actions, "action"))
}
