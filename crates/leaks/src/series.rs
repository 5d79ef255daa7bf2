//! Comparing dumps of one program.

use finding::{Area, Axis, Census, HolderCount, Point, Series, Unit};

use crate::census::SKETCH_SIZE;

/// Why two dumps say nothing about growth.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Mismatch {
    SameDump,
    OtherProgram,
}

pub fn mismatch(a: &Census, b: &Census) -> Option<Mismatch> {
    if (a.written_ms, a.objects, a.strong_bytes) == (b.written_ms, b.objects, b.strong_bytes) {
        return Some(Mismatch::SameDump);
    }
    // A full sketch knows the hashes only up to its last one.
    let known = |census: &Census| census.class_sketch.get(SKETCH_SIZE - 1).copied().unwrap_or(u32::MAX);
    let comparable =
        |census: &Census| census.class_sketch.iter().filter(|hash| **hash <= known(a).min(known(b))).count();
    let shared = a.class_sketch.iter().filter(|hash| b.class_sketch.contains(hash)).count();
    let are_named_apart = a.program.is_some() && b.program.is_some() && a.program != b.program;
    // Another version of a program may have another jar name, but has nearly the same classes.
    let least_shared = comparable(a).min(comparable(b)) as f64 * if are_named_apart { 0.9 } else { 0.3 };
    ((shared as f64) < least_shared || (are_named_apart && shared == 0)).then_some(Mismatch::OtherProgram)
}

/// The dumps before the one that is being diagnosed.
pub struct Earlier<'a> {
    all: &'a [Census],
    pub first: &'a Census,
    pub now: &'a Census,
}

/// How a count changed up to the latest dump.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Growth {
    pub since_first: u64,
    /// With three dumps or more: the last interval added under a fifth of its share.
    pub has_levelled_off: bool,
}

impl<'a> Earlier<'a> {
    pub fn new(all: &'a [Census], now: &'a Census) -> Option<Self> {
        Some(Self { all, first: all.first()?, now })
    }

    pub fn all(&self) -> &'a [Census] {
        self.all
    }

    pub fn growth(&self, now: u64, count: impl Fn(&Census) -> u64) -> Growth {
        let since_first = now.saturating_sub(count(self.first));
        let since_last = now.saturating_sub(self.all.last().map_or(0, count));
        Growth { since_first, has_levelled_off: since_last.saturating_mul(5 * self.all.len() as u64) < since_first }
    }

    pub fn holder_growth(&self, name: &str, bytes_now: u64) -> Growth {
        self.growth(bytes_now, |census| holder(census, name).map_or(census.holder_floor, |holder| holder.bytes))
    }

    pub fn cohort_growth(&self, kind: &str, name: &str, members_now: u64) -> Growth {
        self.growth(members_now, |census| {
            census
                .cohorts
                .iter()
                .find(|cohort| cohort.kind == kind && cohort.name == name)
                .map_or(0, |cohort| cohort.members)
        })
    }

    /// The least growth of one holder that counts: 3% of the heap, but between 1 and 32 MiB.
    pub fn heap_threshold(&self) -> u64 {
        (self.first.strong_bytes / 100 * 3).clamp(1 << 20, 32 << 20)
    }

    /// What the classes that grew have added. A holder that seems to have gained more only took over some paths.
    pub fn added_by_classes(&self) -> u64 {
        let before =
            |name: &str| self.first.histogram.iter().find(|class| class.name == name).map_or(0, |class| class.bytes);
        self.now.histogram.iter().map(|class| class.bytes.saturating_sub(before(&class.name))).sum()
    }

    /// `before.hprof`.
    pub fn first_name(&self) -> &'a str {
        self.first.file.rsplit(['/', '\\']).next().unwrap_or_default()
    }
}

pub fn holder<'a>(census: &'a Census, name: &str) -> Option<&'a HolderCount> {
    census.holders.iter().find(|holder| holder.name == name)
}

/// The measure of `area` over three dumps or more; two make no curve.
pub fn of_dumps(dumps: &[Census], area: Option<Area>) -> Vec<Series> {
    let (name, unit, measure): (_, _, fn(&Census) -> u64) = match area {
        Some(Area::Metaspace) => ("strongly held classes", Unit::Count, |census| census.classes),
        Some(Area::Direct) => ("direct buffers", Unit::Bytes, |census| census.native_bytes),
        Some(Area::Threads) => ("live threads", Unit::Count, |census| census.threads),
        _ => ("strongly held heap", Unit::Bytes, |census| census.strong_bytes),
    };
    let points =
        (1..).zip(dumps).map(|(number, census)| Point { x: f64::from(number), y: measure(census) as f64 }).collect();
    let source = "heap dumps".to_owned();
    let series = Series { name: name.to_owned(), source, unit, axis: Axis::Ordinal, points, limit: None, trend: None };
    if dumps.len() > 2 { vec![series] } else { Vec::new() }
}
