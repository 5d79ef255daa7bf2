//! Families of like threads. Each thread has a stack outside the heap.

use std::collections::BTreeMap;

use finding::{Area, CohortCount, Count, Holder, Remedy, counted};
use heap::{Cuts, ObjectId, Result};
use java::{Java, is_jdk_class};

use super::{Case, Inquiry, Lead};
use crate::holders::{Held, steps};
use crate::scene::Scene;

const KIND: &str = "threads";
const LEAST_THREADS: u64 = 100;
const LEAST_GROWTH: u64 = 20;
/// Virtual threads are meant to be many.
const VIRTUAL_FACTOR: u64 = 50;
const MOST_FAMILIES: usize = 2;

pub(super) fn counts(scene: &Scene<'_>) -> Vec<CohortCount> {
    let families = scene.thread_families.iter().filter(|(_, threads)| threads.len() > 1);
    families
        .map(|(name, threads)| CohortCount {
            kind: KIND.to_owned(),
            name: name.clone(),
            members: threads.len() as u64,
            weight: 0,
        })
        .collect()
}

pub(super) fn inquire(case: Case<'_>) -> Result<Inquiry> {
    let (mut inquiry, mut java) = (Inquiry::default(), case.scene.java()?);
    let mut families: Vec<_> = case.scene.thread_families.iter().collect();
    families.sort_by_key(|(_, threads)| std::cmp::Reverse(threads.len()));
    for (name, threads) in families {
        let (count, factor) = (threads.len() as u64, if java.is_virtual(threads[0]) { VIRTUAL_FACTOR } else { 1 });
        let growth = case.earlier.map(|earlier| earlier.cohort_growth(KIND, name, count));
        let is_suspect = growth
            .map_or(count >= LEAST_THREADS * factor, |growth| growth.passes((LEAST_GROWTH * factor).max(count / 10)));
        if is_suspect && inquiry.leads.len() < MOST_FAMILIES {
            inquiry.leads.push(lead(
                case,
                &mut java,
                name,
                threads,
                growth.map_or(count, |growth| growth.since_first),
            )?);
        } else if !is_suspect && count >= LEAST_THREADS * factor {
            inquiry.cleared.push(format!("{} threads named {name} are not multiplying.", Count(count)));
        }
    }
    Ok(inquiry)
}

fn lead(case: Case<'_>, java: &mut Java<'_>, name: &str, threads: &[ObjectId], amount: u64) -> Result<Lead> {
    let heap = case.scene.heap;
    let mut cuts = Cuts::default();
    threads.iter().for_each(|thread| cuts.remove(*thread));
    let holder = Holder {
        name: format!("thread {name}"),
        path: steps(java, heap.paths(), threads[0], threads[0]),
        remedy: Some(Remedy::EndThread),
        description: commonest_place(java, threads),
    };
    let held = Held { holders: vec![holder], freed: heap.freed(&heap.paths_without(&cuts)?)?, is_complete: true };
    let title = format!(
        "{} named {name}{}",
        counted(threads.len() as u64, "live thread"),
        case.more_than_before(Count(amount))
    );
    let share = amount as f64 / (amount + LEAST_THREADS) as f64;
    let score = if case.failure.is_some() { share / 4.0 } else { 0.5 + share / 2.0 };
    case.lead(KIND, title, Area::Threads, score).held(case.scene, held)
}

/// `600 of them are in shop.Poller.run`.
fn commonest_place(java: &Java<'_>, threads: &[ObjectId]) -> String {
    let mut places: BTreeMap<String, u64> = BTreeMap::new();
    for thread in threads.iter().filter_map(|thread| java.heap.thread(*thread)) {
        let methods = || thread.frames.iter().map(|frame| java.method_name(frame));
        let own = methods()
            .find(|method| !is_jdk_class(method) || method.ends_with(".getTask") || method.ends_with(".mainLoop"));
        if let Some(place) = own.or_else(|| methods().next()) {
            *places.entry(place).or_default() += 1;
        }
    }
    let commonest = places.into_iter().max_by_key(|(_, count)| *count);
    commonest.map(|(place, count)| format!("{} of them are in {place}", Count(count))).unwrap_or_default()
}
