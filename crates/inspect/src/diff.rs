//! What changed between two dumps, by name. It works on censuses, so a saved diagnosis serves as well as a dump.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use finding::Census;
use serde::Serialize;

#[derive(Debug, Serialize)]
pub struct Diff {
    pub before: String,
    pub after: String,
    /// `None` unless both dumps say when they were written.
    pub elapsed_ms: Option<i64>,
    pub totals: Vec<Total>,
    pub holders: Vec<Change>,
    pub classes: Vec<Change>,
    /// Their `objects` are loaders, and their `size` is in classes.
    pub loaders: Vec<Change>,
    pub warnings: Vec<String>,
}

#[derive(Debug, Serialize)]
pub struct Total {
    pub name: &'static str,
    pub in_bytes: bool,
    pub before: u64,
    pub after: u64,
}

/// A side is `None` where the census has no such row, because it is absent or small.
#[derive(Debug, Serialize)]
pub struct Change {
    pub name: String,
    pub before: Option<Side>,
    pub after: Option<Side>,
    /// `None` where a missing side leaves it unknown.
    pub objects_change: Option<i64>,
    /// Where a side is missing, the least that it can be.
    pub size_change: i64,
}

#[derive(Clone, Copy, Debug, Default, Serialize)]
pub struct Side {
    pub objects: u64,
    pub size: u64,
}

/// Each table has the `top` rows that changed most.
pub fn of(before: &Census, after: &Census, top: usize) -> Diff {
    let total = |name, in_bytes, measure: fn(&Census) -> u64| Total {
        name,
        in_bytes,
        before: measure(before),
        after: measure(after),
    };
    Diff {
        before: before.file.clone(),
        after: after.file.clone(),
        elapsed_ms: (before.written_ms > 0 && after.written_ms > 0)
            .then(|| change(before.written_ms, after.written_ms)),
        totals: vec![
            total("strongly held heap", true, |census| census.strong_bytes),
            total("softly held heap", true, |census| census.soft_bytes),
            total("direct buffers", true, |census| census.native_bytes),
            total("objects", false, |census| census.objects),
            total("classes", false, |census| census.classes),
            total("loaders", false, |census| census.loaders),
            total("threads", false, |census| census.threads),
        ],
        holders: changes(holders(before), holders(after), top),
        classes: changes(classes(before), classes(after), top),
        loaders: changes(loaders(before), loaders(after), top),
        warnings: doubt(before, after).into_iter().collect(),
    }
}

struct Listing<'a> {
    /// Names, each with its objects and its size.
    rows: Vec<(&'a str, u64, u64)>,
    /// The most that a name without a row can have.
    floor: u64,
}

fn holders(census: &Census) -> Listing<'_> {
    Listing {
        rows: census.holders.iter().map(|row| (&*row.name, row.objects, row.bytes)).collect(),
        floor: census.holder_floor,
    }
}

fn classes(census: &Census) -> Listing<'_> {
    let sizes = || census.histogram.iter().map(|row| row.bytes);
    let unlisted = sizes().fold(census.strong_bytes, u64::saturating_sub);
    let rows = census.histogram.iter().map(|row| (&*row.name, row.objects, row.bytes)).collect();
    Listing { rows, floor: sizes().fold(unlisted, u64::min) }
}

fn loaders(census: &Census) -> Listing<'_> {
    let loaders = census.cohorts.iter().filter(|cohort| cohort.kind.contains("loader"));
    Listing { rows: loaders.map(|row| (&*row.name, row.members, row.weight)).collect(), floor: 0 }
}

fn changes(before: Listing, after: Listing, top: usize) -> Vec<Change> {
    let floors = [before.floor, after.floor];
    let mut sides: BTreeMap<&str, [Option<Side>; 2]> = BTreeMap::new();
    for (side, rows) in [before.rows, after.rows].into_iter().enumerate() {
        for (name, objects, size) in rows {
            let sum = sides.entry(name).or_default()[side].get_or_insert_default();
            *sum = Side { objects: sum.objects.saturating_add(objects), size: sum.size.saturating_add(size) };
        }
    }
    let compare = |(name, [before, after]): (&str, [Option<Side>; 2])| {
        let (old, new) = (before.unwrap_or_default(), after.unwrap_or_default());
        let is_exact = (before.is_some() || floors[0] == 0) && (after.is_some() || floors[1] == 0);
        let objects_change = is_exact.then(|| change(old.objects, new.objects));
        let size_change = change(
            before.map_or(floors[0].min(new.size), |side| side.size),
            after.map_or(floors[1].min(old.size), |side| side.size),
        );
        Change { name: name.to_owned(), before, after, objects_change, size_change }
    };
    let mut rows: Vec<Change> = sides
        .into_iter()
        .map(compare)
        .filter(|row| row.size_change != 0 || row.objects_change.is_some_and(|change| change != 0))
        .collect();
    rows.sort_by_key(|row| Reverse((row.size_change.unsigned_abs(), row.objects_change.map(i64::unsigned_abs))));
    rows.truncate(top);
    rows
}

pub fn change(before: u64, after: u64) -> i64 {
    (i128::from(after) - i128::from(before)).clamp(i64::MIN.into(), i64::MAX.into()) as i64
}

fn doubt(before: &Census, after: &Census) -> Option<String> {
    match (&before.program, &after.program) {
        (Some(one), Some(other)) if one != other => {
            Some(format!("These are dumps of different programs, {one} and {other}, so a change is not growth."))
        }
        _ if (before.written_ms, &before.histogram) == (after.written_ms, &after.histogram) => {
            Some("This is the same dump twice.".to_owned())
        }
        _ if after.written_ms > 0 && after.written_ms < before.written_ms => {
            Some(format!("{} was written before {}, so growth shows as a loss.", after.file, before.file))
        }
        _ => None,
    }
}
