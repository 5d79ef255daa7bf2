//! One verdict from many opinions. A failure says what ran out; a measurement of the same area and process says why.

use std::cmp::Reverse;

use finding::{Area, Category, Confidence, Diagnosis, Finding, Verdict};

use crate::advice;
use crate::opinion::{Basis, Opinion, may_be_same};

pub(crate) fn weigh(mut opinions: Vec<Opinion>) -> Diagnosis {
    if opinions.len() == 1 {
        return opinions.remove(0).diagnosis;
    }
    opinions.sort_by_key(|opinion| Reverse(claim(opinion)));
    absorb_explained_deaths(&mut opinions);
    let Some((lead, others)) = opinions.split_first() else { return nothing_relevant() };
    let cause = others.iter().position(|other| explains(other, lead));
    let mut verdict = lead.diagnosis.verdict.clone();
    if let Some(cause) = cause.map(|at| &others[at]) {
        verdict = explained(lead, cause);
    }
    let conflicts: Vec<String> = others.iter().filter_map(|other| conflict(&verdict, lead, other)).collect();
    let settled_by = cause.map_or(0, |at| at + 1);
    let is_failure = lead.basis == Basis::Failure;
    let holder = name_the_holder(&mut verdict, &mut opinions, settled_by);
    if is_failure {
        advice::add_cap_note(&mut verdict);
    }
    if let Some(at) = holder.or(cause.map(|at| at + 1)) {
        opinions[..=at].rotate_right(1);
    }
    let mut diagnosis =
        opinions.into_iter().map(|opinion| opinion.diagnosis).reduce(merged).unwrap_or_else(nothing_relevant);
    diagnosis.verdict = verdict;
    diagnosis.warnings.splice(0..0, conflicts);
    diagnosis
}

/// Once a failure is known, the silent death of the same process is only more evidence of it.
fn absorb_explained_deaths(opinions: &mut Vec<Opinion>) {
    let Some(pid) = opinions.first().filter(|lead| lead.basis == Basis::Failure).map(|lead| lead.pid) else { return };
    let deaths = opinions.extract_if(1.., |other| other.basis == Basis::Death && may_be_same(other.pid, pid));
    let deaths: Vec<Diagnosis> = deaths.map(|death| death.diagnosis).collect();
    let lead = &mut opinions[0].diagnosis;
    for death in deaths {
        lead.budget = lead.budget.take().or(death.budget);
        if let Some(failure) = lead.findings.first_mut() {
            failure.citations.extend(death.findings.into_iter().flat_map(|finding| finding.citations));
        }
    }
}

/// How strong a claim an opinion has on the verdict. Of equals, the first wins.
fn claim(opinion: &Opinion) -> impl Ord + use<> {
    let category = match opinion.category() {
        Category::Leak => 6,
        Category::OsMemory => 5,
        Category::Undersized => 4,
        Category::Spike => 3,
        Category::Undetermined if opinion.area().is_some() => 2,
        Category::Healthy => 1,
        Category::Undetermined => 0,
    };
    (opinion.basis, category, holders(opinion).next().is_some(), opinion.confidence())
}

fn holders(opinion: &Opinion) -> impl Iterator<Item = &Finding> {
    opinion.diagnosis.findings.iter().filter(|finding| !finding.holders.is_empty())
}

/// Loaders that one dump can only suspect are a leak once metaspace has run out.
fn stale_loaders(opinion: &Opinion) -> Option<&Finding> {
    // Every large program has a few like loaders.
    let is_many = |finding: &Finding| finding.frees.is_none_or(|frees| frees.loaders >= 5 || frees.classes >= 200);
    holders(opinion).find(|finding| finding.area == Some(Area::Metaspace) && is_many(finding))
}

fn explains(cause: &Opinion, lead: &Opinion) -> bool {
    let same_area = lead.area().is_none() || lead.area() == cause.area();
    may_be_same(cause.pid, lead.pid)
        && match (lead.category(), cause.category()) {
            (Category::Undetermined, _) if lead.area() == Some(Area::Metaspace) && stale_loaders(cause).is_some() => {
                true
            }
            (Category::Undetermined, Category::OsMemory) => lead.basis == Basis::Death && cause.basis == Basis::Hint,
            (Category::Undetermined, Category::Leak | Category::Undersized | Category::Spike) => {
                // A full code cache throws nothing, and neither does it end a process.
                same_area && (lead.area().is_some() || cause.area() != Some(Area::CodeCache))
            }
            // The system refuses threads and native memory to a program that leaks them.
            (Category::OsMemory, Category::Leak) => same_area,
            _ => false,
        }
}

fn explained(lead: &Opinion, cause: &Opinion) -> Verdict {
    let is_decided = lead.area() == cause.area() && cause.category() != Category::Undetermined;
    match stale_loaders(cause).filter(|_| lead.area() == Some(Area::Metaspace) && !is_decided) {
        Some(loaders) => Verdict {
            category: Category::Leak,
            area: lead.area(),
            headline: format!("{}; {}", lead.headline(), loaders.title),
            next_steps: advice::release(loaders, &cause.diagnosis.verdict),
        },
        None if lead.basis == Basis::Death => Verdict {
            headline: format!("{}; {}", lead.headline(), cause.headline()),
            ..cause.diagnosis.verdict.clone()
        },
        None => cause.diagnosis.verdict.clone(),
    }
}

/// Growth seen in a log and a holder seen in a dump are two halves of one answer. Returns the dump's place.
fn name_the_holder(verdict: &mut Verdict, opinions: &mut [Opinion], settled_by: usize) -> Option<usize> {
    let settler = opinions.get(settled_by)?;
    let growth = holders(settler).next().is_none().then(|| settler.headline().to_owned());
    let fits = |finding: &Finding| !finding.holders.is_empty() && finding.area == verdict.area;
    let at = opinions.iter().position(|opinion| opinion.diagnosis.findings.iter().any(fits))?;
    let dump = &mut opinions[at].diagnosis;
    dump.findings.sort_by_key(|finding| !fits(finding));
    // Where neither can decide, the dump knows more, and knows that a dump need not be asked for.
    if verdict.category == Category::Undetermined
        && (dump.verdict.category, dump.verdict.area) == (verdict.category, verdict.area)
    {
        verdict.clone_from(&dump.verdict);
    }
    if let Some((growth, finding)) =
        growth.filter(|_| verdict.category == Category::Leak).zip(dump.findings.first_mut())
    {
        finding.confidence = finding.confidence.max(Confidence::Likely);
        verdict.headline = format!("{growth}; {}", finding.title);
        verdict.next_steps = advice::release(finding, &dump.verdict);
    }
    Some(at)
}

/// What to tell the reader about an opinion that the verdict goes against.
fn conflict(verdict: &Verdict, lead: &Opinion, other: &Opinion) -> Option<String> {
    let says = other.headline();
    if let Some((theirs, ours)) = other.pid.zip(lead.pid).filter(|(theirs, ours)| theirs != ours) {
        let matters =
            !matches!(other.category(), Category::Healthy | Category::Undetermined) || other.basis >= Basis::Death;
        return matters
            .then(|| format!("The verdict is about process {ours}. Evidence about process {theirs} says: {says}. The two can be one process only if it ran in a container, which has its own pids."));
    }
    let in_the_jvm = matches!(verdict.area, Some(Area::Heap | Area::Metaspace));
    let disagrees = match other.category() {
        _ if other.basis == Basis::Hint => false,
        Category::Healthy => in_the_jvm && verdict.category != Category::Healthy,
        _ if other.area().is_some() && other.area() != verdict.area => {
            other.basis == Basis::Failure || other.category() != Category::Undetermined
        }
        Category::Undetermined => false,
        category => category != verdict.category,
    };
    let name = other.category().name();
    disagrees.then(|| format!("Other evidence disagrees ({name}): {says}. It may be from another run or another time."))
}

fn merged(mut first: Diagnosis, next: Diagnosis) -> Diagnosis {
    if next.verdict.category == Category::Healthy && first.verdict.area.is_some_and(|area| area > Area::Metaspace) {
        first.cleared.push(format!("{}.", next.verdict.headline.trim_end_matches('.')));
    }
    first.findings.extend(next.findings);
    first.warnings.extend(next.warnings);
    first.cleared.extend(next.cleared);
    first.evidence.extend(next.evidence);
    first.series.extend(next.series);
    first.dumps.extend(next.dumps);
    Diagnosis {
        budget: first.budget.or(next.budget),
        sweep: first.sweep.or(next.sweep),
        dominators: first.dominators.or(next.dominators),
        ..first
    }
}

fn nothing_relevant() -> Diagnosis {
    Diagnosis::new(Verdict {
        category: Category::Undetermined,
        area: None,
        headline: "nothing in this evidence is about the memory of a JVM".to_owned(),
        next_steps: vec![
            "Give the console log, GC log, hs_err file or heap dump of the process that failed.".to_owned(),
            advice::KERNEL_LOG.to_owned(),
        ],
    })
}

#[cfg(test)]
mod tests {
    use finding::Holder;

    use super::*;

    fn log(basis: Basis, category: Category, area: Area) -> Opinion {
        let finding = Finding::new("log", "the log's word", Confidence::Likely, Some(area));
        Opinion::new(basis, category, finding, vec!["Take a dump.".to_owned()])
    }

    /// An undetermined dump with a large map and a few stale loaders.
    fn dump() -> Opinion {
        let held = |name: &str, area| Finding {
            holders: vec![Holder { name: name.to_owned(), path: Vec::new(), remedy: None, description: String::new() }],
            ..Finding::new("dump", name, Confidence::Possible, Some(area))
        };
        let steps = vec!["Take a second dump.".to_owned()];
        let mut dump = Opinion::new(Basis::Measure, Category::Undetermined, held("App.cache", Area::Heap), steps);
        dump.diagnosis.findings.push(held("App.plugins", Area::Metaspace));
        dump
    }

    #[test]
    fn a_metaspace_error_brings_the_dumps_loaders_forward() {
        let joined = weigh(vec![dump(), log(Basis::Failure, Category::Undetermined, Area::Metaspace)]);
        assert_eq!((joined.verdict.category, joined.verdict.area), (Category::Leak, Some(Area::Metaspace)));
        assert_eq!(joined.findings[0].title, "App.plugins");
    }

    #[test]
    fn a_rising_floor_makes_the_dumps_holder_a_leak() {
        let joined = weigh(vec![dump(), log(Basis::Measure, Category::Leak, Area::Heap)]);
        assert_eq!((joined.verdict.category, joined.findings[0].confidence), (Category::Leak, Confidence::Likely));
        assert!(joined.verdict.next_steps[0].contains("App.cache"));
    }

    #[test]
    fn a_heap_error_adds_nothing_to_the_dumps_verdict() {
        let joined = weigh(vec![dump(), log(Basis::Failure, Category::Undetermined, Area::Heap)]);
        assert_eq!(joined.verdict, dump().diagnosis.verdict);
    }

    #[test]
    fn a_lone_diagnosis_passes_through_unchanged() {
        assert_eq!(weigh(vec![dump()]), dump().diagnosis);
    }
}
