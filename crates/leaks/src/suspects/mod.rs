//! The sets that may be leaking. Each kind counts itself for the census, and turns into leads.

mod buffers;
mod classes;
mod cleaners;
mod cohorts;
mod contents;
mod finalizers;
mod loaders;
mod rank;
mod spent;
mod threads;

use finding::{Area, CohortCount, Confidence, Finding, HolderCount};
use heap::Result;

use self::cleaners::Backlog;
use self::cohorts::Cohorts;
use self::contents::Contents;
use self::spent::Spent;
use crate::failure::{self, Failure};
use crate::holders::{Held, frees};
use crate::scene::Scene;
use crate::series::{Earlier, Growth};

pub struct Suspects<'a> {
    contents: Contents<'a>,
    cohorts: Cohorts,
    backlogs: Vec<Backlog<'a>>,
    spent: Option<Spent>,
}

/// A finding, before it is ranked.
pub struct Lead {
    pub finding: Finding,
    pub nature: Nature,
    /// About the share of the problem that it explains, from 0 to 1; loaders can pass 1, since they are small.
    pub score: f64,
    /// Whether so many others hold the set too that the remedies free little of it.
    pub is_shared: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Nature {
    /// It grew, or it is known to be of no use.
    Leak,
    /// Only the frames of working threads hold it.
    Spike,
    /// It may be a leak, or data that the program needs.
    Open,
}

#[derive(Default)]
pub struct Inquiry {
    pub leads: Vec<Lead>,
    /// What looks guilty and is not.
    pub cleared: Vec<String>,
}

/// What every kind of suspect is judged against.
#[derive(Clone, Copy)]
struct Case<'a> {
    scene: &'a Scene<'a>,
    earlier: Option<&'a Earlier<'a>>,
    failure: Option<&'a Failure>,
}

impl<'a> Suspects<'a> {
    pub fn gather(scene: &'a Scene<'a>) -> Result<Self> {
        let backlogs = cleaners::backlogs(scene)?;
        // What outlasted the collections before an `OutOfMemoryError` did not go in time.
        let mut spent = if failure::find(scene)?.is_none() { Spent::gather(scene)? } else { None };
        let mut lasting = scene.heap.paths().reached().try_clone()?;
        for backlog in &backlogs {
            lasting = lasting.without(&backlog.objects(scene.heap)?)?;
        }
        if let Some(Spent { objects }) = &mut spent {
            *objects = objects.both(&lasting)?;
            lasting = lasting.without(objects)?;
        }
        let (contents, cohorts) = rayon::join(|| Contents::gather(scene, &lasting), || Cohorts::gather(scene));
        Ok(Self { contents: contents?, cohorts: cohorts?, backlogs, spent })
    }

    /// The largest first.
    pub fn holder_counts(&self) -> Vec<HolderCount> {
        self.contents.counts()
    }

    pub fn cohort_counts(&self, scene: &Scene<'_>) -> Vec<CohortCount> {
        [self.cohorts.counts(scene), threads::counts(scene), classes::counts(scene)].concat()
    }

    pub fn inquire(
        &self,
        scene: &Scene<'_>,
        earlier: Option<&Earlier<'_>>,
        failure: Option<&Failure>,
    ) -> Result<Inquiry> {
        let case = Case { scene, earlier, failure };
        let (contents, loaders) = rayon::join(|| self.contents.inquire(case), || loaders::inquire(case, &self.cohorts));
        let mut all = Inquiry::default();
        for part in [
            loaders?,
            finalizers::inquire(case)?,
            cleaners::inquire(case, &self.backlogs)?,
            buffers::inquire(case)?,
            threads::inquire(case)?,
            classes::inquire(case),
            contents?,
            self.spent.as_ref().map(|spent| spent.inquire(case)).transpose()?.unwrap_or_default(),
        ] {
            all.leads.extend(part.leads);
            all.cleared.extend(part.cleared);
        }
        all.leads = rank::ordered(all.leads, case);
        Ok(all)
    }
}

impl Case<'_> {
    fn strong_bytes(&self) -> u64 {
        self.scene.heap.totals().with(heap::Strength::Strong).bytes.max(1)
    }

    fn share_of_heap(&self, bytes: u64) -> f64 {
        bytes as f64 / self.strong_bytes() as f64
    }

    fn ran_out_of(&self, area: Area) -> bool {
        self.failure.is_some_and(|failure| failure.area == area)
    }

    /// A lead is only made for a set that grew, if there are earlier dumps.
    fn lead(&self, kind: &str, title: String, area: Area, score: f64) -> Lead {
        let (nature, confidence) = match self.earlier {
            Some(_) => (Nature::Leak, Confidence::Likely),
            None => (Nature::Open, Confidence::Possible),
        };
        Lead { finding: Finding::new(kind, title, confidence, Some(area)), nature, score, is_shared: false }
    }

    /// ` (40 more than in before.hprof)`, or nothing for a single dump.
    fn more_than_before(&self, amount: impl std::fmt::Display) -> String {
        self.earlier.map(|earlier| format!(" ({amount} more than in {})", earlier.first_name())).unwrap_or_default()
    }
}

impl Lead {
    fn held(mut self, scene: &Scene<'_>, held: Held) -> Result<Self> {
        self.finding.frees = Some(frees(scene, &held.freed)?);
        self.finding.holders = held.holders;
        self.is_shared = !held.is_complete;
        if self.is_shared {
            self.finding.details.push(
                "Most of it is also in use elsewhere, so that frees little; `whyoom paths` shows where.".to_owned(),
            );
        }
        Ok(self)
    }
}

impl Growth {
    fn passes(self, threshold: u64) -> bool {
        self.since_first >= threshold && !self.has_levelled_off
    }
}
