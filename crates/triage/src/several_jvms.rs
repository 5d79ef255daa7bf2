//! Joins what `watch` and `repeat` found in each JVM, by its counters and in its dumps.

use finding::{Area, Category, Diagnosis, Verdict};

use crate::Error;

/// Lower is more worth telling.
pub fn rank(verdict: &Verdict) -> u8 {
    match (verdict.category, verdict.area) {
        // Leaked loaders and threads hold heap too.
        (Category::Leak, Some(Area::Metaspace | Area::Threads)) => 0,
        (Category::Leak, _) => 1,
        (Category::OsMemory | Category::Spike | Category::Undersized, _) => 2,
        (Category::Undetermined, Some(_)) => 3,
        (Category::Undetermined, None) => 4,
        (Category::Healthy, _) => 5,
    }
}

/// The worst verdict leads, and the others follow as findings and remarks.
pub fn combine(mut each: Vec<Diagnosis>) -> Diagnosis {
    each.sort_by_key(|diagnosis| rank(&diagnosis.verdict));
    let headline = "no JVM was measured.".to_owned();
    let nothing =
        || Diagnosis::new(Verdict { category: Category::Undetermined, area: None, headline, next_steps: Vec::new() });
    each.into_iter().reduce(append).unwrap_or_else(nothing)
}

fn append(mut all: Diagnosis, other: Diagnosis) -> Diagnosis {
    match other.verdict.category {
        Category::Healthy => all.cleared.push(other.verdict.headline),
        _ if other.findings.is_empty() => all.warnings.push(other.verdict.headline),
        _ => all.verdict.next_steps.extend(other.verdict.next_steps.last().cloned()),
    }
    all.findings.extend(other.findings);
    all.warnings.extend(other.warnings);
    all.cleared.extend(other.cleared);
    all.evidence.extend(other.evidence);
    all.series.extend(other.series);
    all
}

/// Lets a JVM's dumps name the holder of what its counters showed.
pub fn add_dumps(diagnosis: &mut Diagnosis, dumps: Result<Diagnosis, Error>) {
    let mut dumps = match dumps {
        Ok(dumps) => dumps,
        Err(error) => return diagnosis.warnings.push(format!("The heap dump could not be analysed: {error}.")),
    };
    let verdict = &mut diagnosis.verdict;
    if dumps.verdict.category == Category::Leak {
        (verdict.category, verdict.area) = (Category::Leak, dumps.verdict.area);
    }
    dumps.findings.sort_by_key(|finding| finding.area != verdict.area);
    if let Some(finding) =
        dumps.findings.first_mut().filter(|finding| finding.area == verdict.area && !finding.holders.is_empty())
    {
        // The finding from the counters only repeats the headline.
        finding.details.splice(..0, diagnosis.findings.drain(..).flat_map(|finding| finding.details).take(1));
        verdict.next_steps = match dumps.verdict.category {
            Category::Undetermined if verdict.category == Category::Leak => {
                vec![format!(
                    "Have {} let go of what is no longer needed. More memory only delays the failure.",
                    finding.holders[0].name
                )]
            }
            _ => dumps.verdict.next_steps,
        };
        diagnosis.cleared.extend(dumps.cleared);
    }
    diagnosis.findings.extend(dumps.findings);
    diagnosis.warnings.extend(dumps.warnings);
    diagnosis.evidence.extend(dumps.evidence);
    diagnosis.dumps = dumps.dumps;
}
