//! Sorts profiles, GC logs and consoles into the Bazel commands that wrote them.

use std::path::Path;

use bazel::{Profile, Run, align};
use finding::Bytes;

use super::files::{Console, GcLog};
use super::sweep::state::{Attempt, run_name};

/// The runs by rising heap limit. `attempts` are what a sweep's state says of the runs in its subfolders.
pub(super) fn group(profiles: Vec<Profile>, logs: &[GcLog], consoles: &[Console], attempts: &[Attempt]) -> Vec<Run> {
    let names: Vec<String> = profiles.iter().map(|profile| profile.input.name().to_owned()).collect();
    let build = |profile: Profile| {
        let file = profile.input.name();
        let is_alone = names.iter().filter(|other| folder(other) == folder(file)).count() == 1;
        let belongs = |other: &str| folder(other) == folder(file) && (is_alone || numbers(other) == numbers(file));
        let name = short_name(file, is_alone);
        let (log, offset) = matching_log(&profile, logs, belongs).unzip();
        let attempt = attempts.iter().find(|attempt| run_name(attempt.heap_limit) == name);
        let own_consoles = || consoles.iter().filter(|console| belongs(&console.file));
        let crashed = match attempt {
            Some(attempt) => !attempt.passed(),
            None if own_consoles().any(|console| console.crash.is_some()) => true,
            // A build that reports its own end, with or without errors, did not crash.
            None if own_consoles().any(|console| console.has_ending) => false,
            None => !profile.outline.complete || profile.outline.abandoned,
        };
        Run {
            heap_limit: attempt.map(|attempt| attempt.heap_limit).or_else(|| heap_limit(&name, log, crashed)),
            collections: log.map(|log| log.collections.clone()).unwrap_or_default(),
            offset: offset.flatten(),
            profile,
            crashed,
            name,
        }
    };
    let mut runs: Vec<Run> = profiles.into_iter().map(build).collect();
    runs.sort_by(|a, b| (a.heap_limit.unwrap_or(u64::MAX), &a.name).cmp(&(b.heap_limit.unwrap_or(u64::MAX), &b.name)));
    runs
}

/// A log beside the profile is its own even if a crash left too few pauses to align them. A log from elsewhere
/// has to prove itself, since a long one can match a few pauses by chance.
fn matching_log<'a>(
    profile: &Profile,
    logs: &'a [GcLog],
    belongs: impl Fn(&str) -> bool,
) -> Option<(&'a GcLog, Option<f64>)> {
    let pauses = &profile.outline.pauses;
    let (own, others): (Vec<&GcLog>, _) = logs.iter().partition(|log| belongs(&log.file));
    let best = |logs: &[&'a GcLog], least: f64| {
        let aligned = logs.iter().filter_map(|log| Some((*log, align(pauses, &log.collections)?)));
        let best =
            aligned.filter(|(_, it)| it.agreement >= least).max_by(|a, b| a.1.agreement.total_cmp(&b.1.agreement));
        best.map(|(log, alignment)| (log, Some(alignment.offset)))
    };
    match own[..] {
        [] => best(&others, 0.5).filter(|_| pauses.len() >= 15),
        [only] => best(&own, 0.0).or(Some((only, None))),
        _ => best(&own, 0.0),
    }
}

/// `-Xlog:gc` alone does not state the limit. Then a name such as `xmx-512m` may, or the size at which the heap stuck.
fn heap_limit(name: &str, log: Option<&GcLog>, crashed: bool) -> Option<u64> {
    let capacity = log.map_or(0, |log| log.capacity);
    let words =
        name.split(|c: char| !c.is_ascii_alphanumeric()).map(|word| word.trim_start_matches(char::is_alphabetic));
    let sizes = words.filter(|word| word.ends_with(char::is_alphabetic)).filter_map(|word| word.parse::<Bytes>().ok());
    // The JVM rounds its limit up to whole regions.
    let named = sizes.map(|size| size.0).find(|size| *size >= (capacity - capacity / 10).max(1 << 24));
    log.and_then(|log| log.stated_limit).or(named).or((crashed && capacity > 0).then_some(capacity))
}

pub(super) fn folder(file: &str) -> Option<&Path> {
    Path::new(file).parent()
}

/// In a folder of several runs, `profile-512m-2.gz` goes with `gc-512m-2.log`.
fn numbers(file: &str) -> Vec<&str> {
    let name = Path::new(file).file_name().and_then(|name| name.to_str()).unwrap_or(file);
    name.split(|c: char| !c.is_ascii_digit()).filter(|number| !number.is_empty()).collect()
}

fn short_name(file: &str, is_alone: bool) -> String {
    let of_folder = folder(file).and_then(Path::file_name).filter(|_| is_alone && numbers(file).is_empty());
    of_folder.or(Path::new(file).file_stem()).map_or(file.into(), |name| name.to_string_lossy()).into_owned()
}
