//! Classes that are generated without end into one loader that lives on. No reference can be cut to free them.

use std::collections::BTreeMap;

use finding::{Area, CohortCount, Count, Frees};
use java::without_numbers;

use super::{Case, Inquiry};
use crate::scene::Scene;

const KIND: &str = "generated-classes";
const LEAST_CLASSES: u64 = 1000;
const LEAST_GROWTH: u64 = 200;
/// Fewer are not worth counting.
const LEAST_COUNTED: u64 = 50;

/// Classes of one loader whose names differ only in numbers.
pub(super) fn counts(scene: &Scene<'_>) -> Vec<CohortCount> {
    let mut largest: BTreeMap<String, u64> = BTreeMap::new();
    let busy = scene
        .classes_by_loader
        .iter()
        .filter(|(loader, classes)| scene.is_held(**loader) && classes.len() as u64 >= LEAST_COUNTED);
    for (_, classes) in busy {
        let mut by_name: BTreeMap<String, u64> = BTreeMap::new();
        classes
            .iter()
            .for_each(|class| *by_name.entry(without_numbers(&scene.heap.classes()[*class].name)).or_default() += 1);
        for (name, count) in by_name.into_iter().filter(|(_, count)| *count >= LEAST_COUNTED) {
            let known = largest.entry(name).or_default();
            *known = count.max(*known);
        }
    }
    largest
        .into_iter()
        .map(|(name, members)| CohortCount { kind: KIND.to_owned(), name, members, weight: members })
        .collect()
}

pub(super) fn inquire(case: Case<'_>) -> Inquiry {
    let lead = |family: CohortCount| {
        let growth = case.earlier.map(|earlier| earlier.cohort_growth(KIND, &family.name, family.members));
        if !growth.map_or(family.members >= LEAST_CLASSES, |growth| growth.passes(LEAST_GROWTH)) {
            return None;
        }
        let more = case.more_than_before(Count(growth.map_or(0, |growth| growth.since_first)));
        let title = format!("{} generated classes named {} in one loader{more}", Count(family.members), family.name);
        let mut lead =
            case.lead(KIND, title, Area::Metaspace, if case.ran_out_of(Area::Metaspace) { 3.0 } else { 0.5 });
        lead.finding.frees = Some(Frees::default());
        lead.finding.details.push("A class lives as long as its loader: generate it once and reuse it.".to_owned());
        Some(lead)
    };
    Inquiry { leads: counts(case.scene).into_iter().filter_map(lead).collect(), cleared: Vec::new() }
}
