//! Whether everything that a JVM may use fits in the memory that it has.

use finding::{Area, Budget, BudgetPart, Bytes, Category, Confidence, Finding};
use logs::Settings;

use crate::advice::{Setup, round_down};
use crate::opinion::{Basis, Opinion};

const MIB: u64 = 1 << 20;
/// What a modest service uses where no flag says. Under a small limit these shrink with it.
const USUAL_METASPACE: u64 = 96 * MIB;
const USUAL_CODE: u64 = 48 * MIB;
const USUAL_THREADS: u64 = 40;

pub(crate) fn limit(settings: &Settings) -> Option<(u64, &'static str)> {
    let container = settings.container_limit.map(|bytes| (bytes, "container limit"));
    let machine = settings.physical_memory.map(|bytes| (bytes, "machine's memory"));
    container.into_iter().chain(machine).filter(|(bytes, _)| *bytes > 0).min_by_key(|(bytes, _)| *bytes)
}

pub(crate) fn max_heap(settings: &Settings) -> Option<u64> {
    settings.max_heap.or_else(|| Some((limit(settings)?.0 as f64 * settings.max_ram_percentage? / 100.0) as u64))
}

pub(crate) fn total_with_heap(settings: &Settings, heap: u64) -> u64 {
    parts(settings, heap).iter().fold(0, |sum, part| sum.saturating_add(part.bytes))
}

/// The largest heap that leaves room for the rest: between a quarter and three quarters of the limit.
pub(crate) fn heap_that_fits(settings: &Settings, limit: u64) -> u64 {
    let rest = total_with_heap(settings, limit) - limit;
    round_down(limit.saturating_sub(rest).clamp(limit / 4, limit / 4 * 3))
}

fn parts(settings: &Settings, heap: u64) -> Vec<BudgetPart> {
    let scale = limit(settings).map_or(1.0, |(limit, _)| (limit as f64 / (768 * MIB) as f64).min(1.0));
    let part = |name: &str, bytes, basis: &str| BudgetPart { name: name.to_owned(), bytes, basis: basis.to_owned() };
    let stated_or = |name, stated: Option<u64>, basis, usual: u64| match stated {
        Some(bytes) => part(name, bytes, basis),
        None => part(name, (usual as f64 * scale) as u64, "assumed"),
    };
    let stack = settings.thread_stack.unwrap_or(MIB).min(1 << 30);
    let stacks = settings.threads.map(|threads| threads.min(1 << 20) * stack);
    let mut parts = vec![
        part("heap", heap, if settings.max_heap.is_some() { "-Xmx" } else { "MaxRAMPercentage" }),
        stated_or("metaspace", settings.max_metaspace, "MaxMetaspaceSize", USUAL_METASPACE),
    ];
    parts.extend(settings.max_direct.map(|bytes| part("direct memory", bytes, "MaxDirectMemorySize")));
    parts.push(stated_or("thread stacks", stacks, "threads times -Xss", USUAL_THREADS * stack));
    parts.push(stated_or("code cache", settings.code_cache, "ReservedCodeCacheSize", USUAL_CODE));
    parts.push(part("collector", heap / 20, "assumed"));
    parts
}

pub(crate) fn of(settings: &Settings) -> Option<Budget> {
    let (limit, name) = limit(settings)?;
    Some(Budget { limit, limit_name: name.to_owned(), parts: parts(settings, max_heap(settings)?) })
}

/// A budget that does not add up explains a silent death, though it proves none.
pub(crate) fn overrun(setup: &Setup) -> Option<Opinion> {
    let budget = of(&setup.settings).filter(|budget| budget.total() > budget.limit)?;
    let (heap, total, limit) = (max_heap(&setup.settings)?, Bytes(budget.total()), Bytes(budget.limit));
    let title =
        format!("a heap of {} lets the JVM grow to {total}, but the {} is {limit}", Bytes(heap), budget.limit_name);
    let confidence = if heap >= budget.limit { Confidence::Likely } else { Confidence::Possible };
    let mut finding = Finding::new("memory-budget", title, confidence, Some(Area::Killed));
    finding.details.push(
        "The heap fills with garbage up to its cap, so the process can be killed with no leak at all.".to_owned(),
    );
    Some(Opinion::new(Basis::Hint, Category::OsMemory, finding, setup.after_kill(None)))
}
