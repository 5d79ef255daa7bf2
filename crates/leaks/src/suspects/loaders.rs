//! Class loaders that should be gone. They are small on the heap, so they rank by their classes.

use std::cmp::Reverse;

use finding::{Area, Bytes, Confidence, Count, counted};
use heap::{Bits, ClassId, ObjectId, Result, Strength};
use java::{LoaderIdentity, simple_name};
use rayon::prelude::*;

use super::cohorts::{Cohort, Cohorts, LOADERS};
use super::{Case, Inquiry, Lead, Nature};
use crate::holders::{self, Members, SuspectSet};
use crate::scene::Scene;

const MOST_COHORTS: usize = 3;
/// A cohort is a suspect from this many loaders, or this many more than before.
const LEAST_LOADERS: u64 = 3;
/// One copy fewer will do if the copies bring this many classes.
const MANY_CLASSES: u64 = 200;
const LEAST_FOR_REFLECTION: u64 = 1000;

struct Candidate<'a> {
    cohort: &'a Cohort,
    members: Vec<ObjectId>,
    /// Whether the container that made them has marked them as stopped.
    are_stopped: bool,
    /// How many are suspicious: all of them, or the new ones.
    count: u64,
    classes: u64,
}

pub(super) fn inquire(case: Case<'_>, cohorts: &Cohorts) -> Result<Inquiry> {
    let mut cleared = Vec::new();
    let mut candidates: Vec<Candidate<'_>> = Vec::new();
    for cohort in &cohorts.0 {
        let candidate = Candidate::new(case, cohort, cohorts);
        let is_suspect = candidate.is_suspect();
        cleared.extend(clear(case, cohort, is_suspect).map(|sentence| (Reverse(cohort.loaders.len()), sentence)));
        candidates.extend(is_suspect.then_some(candidate));
    }
    candidates.sort_by_key(|candidate| Reverse((candidate.are_stopped, candidate.importance())));
    candidates.truncate(MOST_COHORTS);
    cleared.sort();
    Ok(Inquiry {
        leads: candidates.par_iter().map(|candidate| candidate.lead(case)).collect::<Result<_>>()?,
        cleared: cleared.into_iter().take(2).map(|(_, sentence)| sentence).collect(),
    })
}

impl<'a> Candidate<'a> {
    fn new(case: Case<'_>, cohort: &'a Cohort, all: &Cohorts) -> Self {
        let scene = case.scene;
        let is_stopped = |identity: &LoaderIdentity| identity.is_closed && identity.state.is_some();
        let are_stopped = cohort.held(scene).any(|(_, identity)| is_stopped(identity));
        let stale = cohort.held(scene).filter(|(_, identity)| is_stopped(identity) == are_stopped);
        let members: Vec<ObjectId> = stale.map(|(loader, _)| *loader).collect();
        let mut count = members.len() as u64;
        if let (Some(earlier), false) = (case.earlier, are_stopped) {
            // A loader changes its cohort when it loads more classes, so its whole kind must have grown too.
            let of_kind = all
                .0
                .iter()
                .filter(|other| other.class == cohort.class)
                .map(|other| other.held(scene).count() as u64)
                .sum();
            let own = if cohort.likeness.is_empty() { of_kind } else { count };
            for growth in [
                earlier.cohort_growth(LOADERS, &cohort.name(), own),
                earlier.cohort_growth(LOADERS, &cohort.class, of_kind),
            ] {
                count = if growth.has_levelled_off { 0 } else { count.min(growth.since_first) };
            }
        }
        let all_classes: u64 = members.iter().map(|loader| scene.classes_of(*loader).len() as u64).sum();
        Self { cohort, are_stopped, count, classes: all_classes * count / members.len().max(1) as u64, members }
    }

    fn is_suspect(&self) -> bool {
        match self.count {
            _ if self.cohort.is_for_reflection() => self.count >= LEAST_FOR_REFLECTION,
            count => {
                self.are_stopped
                    || count >= LEAST_LOADERS
                    || (count + 1 == LEAST_LOADERS && self.classes >= MANY_CLASSES)
            }
        }
    }

    /// About the metaspace that the copies waste, in classes: a loader costs some by itself. Unlike loaders are
    /// more often a program's modules than a leak.
    fn importance(&self) -> u64 {
        let copies = self.count.saturating_sub(1);
        let wasted = self.classes / self.count.max(1) * copies + 5 * copies;
        if self.cohort.likeness.is_empty() { self.count } else { wasted * self.count.min(10) / 10 }
    }

    fn lead(&self, case: Case<'_>) -> Result<Lead> {
        let (scene, heap) = (case.scene, case.scene.heap);
        let members = Bits::of(heap.count(), self.members.iter().copied())?;
        let inside = inside(scene, &members)?;
        let held = holders::find(
            scene,
            &SuspectSet {
                members: &members,
                total: self.members.len() as u64,
                kind: Members::Counted { inside: &inside, weight: &|_| 1 },
            },
        )?;
        let freed: Vec<ObjectId> = self.members.iter().copied().filter(|loader| held.freed.contains(*loader)).collect();

        // Those that the remedies leave are in use.
        let phrase = self.cohort.phrase(if held.is_complete { freed.len() } else { self.members.len() } as u64);
        let title = match (self.are_stopped, case.earlier) {
            (true, _) => format!("{phrase}, stopped but still held"),
            (false, Some(_)) => format!(
                "{phrase} that should be gone{}",
                case.more_than_before(Count(self.count.min(freed.len().max(1) as u64)))
            ),
            (false, None) => phrase,
        };
        let mut lead = case.lead(LOADERS, title, Area::Metaspace, 0.0).held(scene, held)?;
        if self.are_stopped && self.count > 1 {
            (lead.nature, lead.finding.confidence) = (Nature::Leak, Confidence::Proven);
        }
        let freed_bytes = lead.finding.frees.map_or(0, |frees| frees.bytes);
        lead.score = self.score(case, freed.len() as u64).max(case.share_of_heap(freed_bytes));
        lead.finding.details.extend(self.details(scene, &freed, lead.finding.frees.map_or(0, |frees| frees.loaders)));
        if let Some(frees) = &mut lead.finding.frees {
            frees.loaders = freed.len() as u64;
        }
        Ok(lead)
    }

    fn score(&self, case: Case<'_>, freed: u64) -> f64 {
        let size = self.importance() as f64 / (self.importance() as f64 + 1000.0);
        match () {
            () if self.are_stopped || case.ran_out_of(Area::Metaspace) => 3.0 + size,
            () if case.ran_out_of(Area::Heap) || freed.min(self.count) < 5 => size / 10.0,
            () => 1.0 + size,
        }
    }

    fn details(&self, scene: &Scene<'_>, freed: &[ObjectId], all_freed: u64) -> Vec<String> {
        let classes: Vec<ClassId> = freed.iter().flat_map(|loader| scene.classes_of(*loader)).copied().collect();
        let metaspace =
            Bytes(freed.iter().map(|loader| java::estimated_metaspace(scene.heap, scene.classes_of(*loader))).sum());
        let mut details = vec![format!(
            "They are {}, with {} in an estimated {metaspace} of metaspace.",
            simple_name(&self.cohort.class),
            counted(classes.len() as u64, "class"),
        )];
        match (self.cohort.held(scene).count() - freed.len()) as u64 {
            0 => {}
            1 => details.push("One more like them stays in use, as the current generation does.".to_owned()),
            kept => details.push(format!("{} like them stay, held in other ways.", Count(kept))),
        }
        let closed = self.cohort.held(scene).filter(|(_, identity)| identity.is_closed).count() as u64;
        if closed > 0 && !self.are_stopped {
            details.push(format!("{} of them have been closed, so their owner is done with them.", Count(closed)));
        }
        if all_freed > freed.len() as u64 {
            details.push(format!(
                "{} that they hold would go with them.",
                counted(all_freed - freed.len() as u64, "other loader")
            ));
        }
        details
    }
}

/// The loaders, their classes, and the instances of those.
fn inside(scene: &Scene<'_>, loaders: &Bits) -> Result<Bits> {
    let heap = scene.heap;
    let is_theirs: Vec<bool> =
        heap.classes().iter().map(|(_, class)| class.loader.is_some_and(|loader| loaders.contains(loader))).collect();
    let own = Bits::from_fn(heap.count(), |object| {
        is_theirs[heap.as_class(object).unwrap_or_else(|| heap.class_id(object)).index()]
    })?;
    own.either(loaders)
}

/// A sentence for copies that a list of loaders would show, and that are no leak.
fn clear(case: Case<'_>, cohort: &Cohort, is_suspect: bool) -> Option<String> {
    let heap = case.scene.heap;
    let count = |test: fn(Strength) -> bool| {
        cohort.loaders.iter().filter(|(loader, _)| test(heap.strength(*loader))).count() as u64
    };
    let (strong, soft) = (count(|strength| strength == Strength::Strong), count(|strength| strength == Strength::Soft));
    let garbage = count(|strength| strength < Strength::Soft);
    match () {
        () if cohort.is_for_reflection() => None,
        () if soft >= LEAST_LOADERS => {
            Some(format!("{} are held only softly; the JVM frees them before metaspace runs out.", cohort.phrase(soft)))
        }
        () if garbage >= LEAST_LOADERS => {
            Some(format!("{} are garbage that is yet to be collected.", cohort.phrase(garbage)))
        }
        () if case.earlier.is_some() && !is_suspect && strong >= 5 => {
            Some(format!("{} are in use and not multiplying.", cohort.phrase(strong)))
        }
        () => None,
    }
}
