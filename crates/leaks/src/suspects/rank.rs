use finding::{Area, Confidence};

use super::{Case, Lead, Nature};

const MOST_LEADS: usize = 6;

/// The likeliest cause first. `leads` come with loaders before threads, and both before plain memory.
pub fn ordered(leads: Vec<Lead>, case: Case<'_>) -> Vec<Lead> {
    let mut kept: Vec<Lead> = Vec::new();
    for mut lead in leads {
        match kept.iter_mut().find(|earlier| explains(earlier, &lead)) {
            Some(earlier) => earlier.score = earlier.score.max(lead.score + 0.01),
            None => {
                // Loaders that pin threads, or are pinned by them, are the finding; the threads are its holders.
                if lead.finding.area == Some(Area::Threads) {
                    lead.score = lead.score.min(0.99);
                }
                kept.push(lead);
            }
        }
    }
    kept.sort_by(|a, b| b.score.total_cmp(&a.score));
    // Several cohorts of loaders must not push a large part of the heap off the screen.
    if let Some(at) = kept.iter().position(|lead| lead.finding.area == Some(Area::Heap) && lead.score >= 0.3) {
        kept[at.min(1)..=at].rotate_right(1);
    }
    // Beside a known cause only another one, or much of the heap, is worth the reader's time.
    let is_settled = kept.first().is_some_and(|first| first.nature != Nature::Open);
    let mut place = 0;
    kept.retain(|lead| {
        place += 1;
        lead.nature != Nature::Open
            || lead.score >= 0.25
            || (!is_settled && (lead.score >= 0.1 || (place <= 2 && !lead.is_shared)))
    });
    kept.truncate(MOST_LEADS);
    if let Some(first) = kept.first_mut().filter(|first| first.finding.area.is_some_and(|area| case.ran_out_of(area))) {
        let is_most = first.score >= 0.5 || first.nature == Nature::Spike;
        first.finding.confidence =
            first.finding.confidence.max(if is_most { Confidence::Likely } else { Confidence::Possible });
    }
    kept
}

/// Whether `later` only restates `earlier`: the same holders, or memory that hangs on the leaked loaders or threads.
fn explains(earlier: &Lead, later: &Lead) -> bool {
    let (Some(freed), Some(freed_later)) = (earlier.finding.frees, later.finding.frees) else { return false };
    let is_known = |name: &str| earlier.finding.holders.iter().any(|holder| holder.name == name);
    let holders = &later.finding.holders;
    let has_same_holders = !holders.is_empty() && holders.iter().all(|holder| is_known(&holder.name));
    let is_finalizer_list = earlier.finding.kind == super::finalizers::FINALIZERS
        && holders.iter().any(|holder| holder.name.starts_with("java.lang.ref.Finalizer."));
    let is_per_copy = later.finding.kind == super::contents::PER_LOADER && freed.bytes >= freed_later.bytes / 2;
    let is_larger_elsewhere = earlier.finding.area == Some(Area::Direct) && freed.native_bytes < freed_later.bytes;
    (has_same_holders && !is_larger_elsewhere) || is_finalizer_list || is_per_copy
}
