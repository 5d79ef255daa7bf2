//! Decides which implementations stand out, and who merely stood by.

use std::cmp::Reverse;

use finding::{Area, Bytes, Category, Confidence, Finding, Verdict, counted};
use heap::Result;

use super::ending::Ending;
use super::findings::Server;
use super::in_flight::InFlight;
use super::weights::Weight;

/// Shares of the strongly reachable heap.
const MOST: f64 = 0.5;
const MUCH: f64 = 0.25;
const NOTABLE: f64 = 0.15;
/// Up to this much for each target, a heavy rule is merely a common one.
const ORDINARY_TARGET: u64 = 32 << 10;

/// What to do about a rule that makes too much.
pub const SHRINK_RULE: &str = "Pass transitive data as depsets, avoid `to_list()` and concatenation over dependencies, and \
    build command lines and file contents with `ctx.actions.args()`.";
const RAISE: &str = "Raise the limit with `startup --host_jvm_args=-Xmx...` in .bazelrc. \
    `whyoom bazel sweep -- build //...` finds the smallest that passes.";

const MEASURE: &str =
    "Nothing shows that it ran out. `whyoom bazel sweep -- build //...` finds the heap that it needs.";

pub struct Conclusion {
    /// `None` when the ordinary diagnosis should decide.
    pub verdict: Option<Verdict>,
    pub findings: Vec<Finding>,
    pub cleared: Vec<String>,
}

pub fn reach(server: &Server<'_>, ending: &Ending, calls: Vec<InFlight>) -> Result<Conclusion> {
    let (heavy, light): (Vec<_>, Vec<_>) = calls.into_iter().partition(|call| server.share(call.bytes) >= MUCH);
    let mut suspects = suspects(server, &heavy)?;
    let emptied = ending.heap_limit.filter(|limit| ending.ran_out && server.heap_bytes < limit / 3);
    let (mut cleared, analysed) = (Vec::new(), server.analysed_share());
    let verdict = match (emptied, suspects.first()) {
        (Some(limit), _) => {
            suspects.iter_mut().for_each(|(_, finding)| finding.confidence = Confidence::Possible);
            suspects.insert(0, (Category::Spike, server.unwound(limit, ending.last_straw.as_ref())?));
            Some((Category::Spike, suspects[0].1.title.clone(), SHRINK_RULE))
        }
        (_, Some((category, finding))) if finding.confidence > Confidence::Possible => {
            Some((*category, finding.title.clone(), SHRINK_RULE))
        }
        _ if analysed >= MUCH => {
            suspects.insert(0, (Category::Undersized, server.diffuse()));
            let (lead, step) = if ending.ran_out {
                ("Bazel's heap is too small for this build", RAISE)
            } else {
                ("this is a Bazel server", MEASURE)
            };
            Some((Category::Undersized, format!("{lead}: no Starlark function stands out"), step))
        }
        _ => {
            let sentence = format!("Bazel's analysed targets hold only {:.0}% of the heap.", 100.0 * analysed);
            cleared.extend((!server.weights.is_empty()).then_some(sentence));
            None
        }
    };
    let findings: Vec<Finding> = suspects.into_iter().map(|(_, finding)| finding).collect();
    cleared.extend(bystanders(&light, ending, &findings));
    let verdict = verdict.map(|(category, headline, step)| Verdict {
        // A server that has not run out may be able to afford what it holds.
        category: if ending.ran_out { category } else { Category::Undetermined },
        area: Some(Area::Heap),
        headline,
        next_steps: vec![step.to_owned()],
    });
    Ok(Conclusion { verdict, findings, cleared })
}

/// The surest comes first, and of those the largest.
fn suspects(server: &Server<'_>, heavy_calls: &[InFlight]) -> Result<Vec<(Category, Finding)>> {
    let mut suspects = Vec::new();
    for &weight in &server.weights {
        if let (Some(function), Some(confidence)) = (server.function(weight), confidence(server, weight)) {
            suspects.push((Category::Leak, server.hoarder(function, weight, confidence)?));
        }
    }
    for (function, call) in heavy_calls.iter().filter_map(|call| Some((call.functions.last()?, call))) {
        suspects.push((Category::Spike, server.running(function, call)?));
    }
    suspects.sort_by_key(|(_, finding)| Reverse((finding.confidence, finding.frees.map(|frees| frees.bytes))));
    Ok(suspects)
}

fn confidence(server: &Server<'_>, weight: Weight) -> Option<Confidence> {
    let leads = server.weights.get(2).is_none_or(|third| weight.bytes >= 2 * third.bytes);
    match server.share(weight.bytes) {
        ..NOTABLE => None,
        _ if !leads || weight.bytes <= weight.targets * ORDINARY_TARGET => Some(Confidence::Possible),
        ..MUCH => Some(Confidence::Possible),
        ..MOST => Some(Confidence::Likely),
        _ => Some(Confidence::Proven),
    }
}

/// The functions that were running, but for those that a finding names.
fn bystanders(calls: &[InFlight], ending: &Ending, findings: &[Finding]) -> Vec<String> {
    let holders = || findings.iter().flat_map(|finding| &finding.holders);
    let is_innocent = |name: &str| holders().all(|holder| holder.name.strip_prefix("starlark ") != Some(name));
    let mut sentences = Vec::new();
    if let Some((_, function)) = ending.last_straw.as_ref().filter(|(_, function)| is_innocent(&function.name)) {
        sentences
            .push(format!("{} is a bystander: its allocation merely came last ({}).", function.name, function.place));
    }
    let outermost = calls.iter().filter_map(|call| Some((call.functions.first()?.name.as_str(), call.bytes)));
    let (mut names, bytes): (Vec<&str>, Vec<u64>) = outermost.filter(|(name, _)| is_innocent(name)).unzip();
    names.sort_unstable();
    names.dedup();
    names.truncate(6);
    if !names.is_empty() {
        let (threads, bytes) = (counted(bytes.len() as u64, "thread"), Bytes(bytes.iter().sum()));
        sentences.push(format!("Bystanders, running on {threads} with {bytes} in hand: {}.", names.join(", ")));
    }
    sentences
}
