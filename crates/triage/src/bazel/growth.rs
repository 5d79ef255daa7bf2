//! The verdict and the findings of a sweep.

use bazel::{Basis, Study, Suspect};
use finding::{Area, Bytes, Category, Confidence, Diagnosis, Finding, Holder, SweepRun, Verdict, counted};

use super::advice;

/// `ran_out` says that a console confirms what a cut profile only suggests.
pub(super) fn diagnose(study: Study, ran_out: bool) -> Diagnosis {
    let mut diagnosis = Diagnosis::new(verdict(&study, ran_out));
    let suspects = study.ranking.iter().filter_map(|suspect| Some(accusation(suspect, suspect.confidence?, &study)));
    diagnosis.findings.extend(suspects);
    diagnosis.findings.sort_by_key(|finding| std::cmp::Reverse(finding.confidence));
    if diagnosis.findings.is_empty() {
        diagnosis.findings.extend(if study.basis == Basis::Sound { diffuse(&study) } else { weak(&study) });
    }
    diagnosis.sweep = Some(study.sweep);
    diagnosis
}

fn verdict(study: &Study, ran_out: bool) -> Verdict {
    let ending = if ran_out { "Bazel ran out of memory" } else { "Bazel did not finish" };
    let runs = &study.sweep.runs;
    let likely = study.ranking.iter().find(|suspect| suspect.confidence == Some(Confidence::Likely));
    let possible = study.ranking.iter().find(|suspect| suspect.confidence.is_some());
    let (category, headline, steps): (_, _, Vec<String>) = match (likely, possible, study.basis) {
        _ if runs.iter().all(|run| !run.crashed) => (Category::Healthy, passed(runs), Vec::new()),
        (Some(culprit), ..) => {
            let find = format!("Find it with `grep -rn 'def {}(' --include='*.bzl'`.", identifier(&culprit.function));
            let steps = [format!("{find} {}", leaks::SHRINK_RULE), advice::DUMP.to_owned()];
            (Category::Leak, title(culprit), steps.into_iter().chain(raise(runs, Category::Leak)).collect())
        }
        (None, None, Basis::Sound) => {
            let headline = "Bazel's heap is too small for this build: no Starlark function stands out";
            (
                Category::Undersized,
                headline.to_owned(),
                raise(runs, Category::Undersized).into_iter().chain([ECONOMIES.into()]).collect(),
            )
        }
        (None, Some(suspect), Basis::Sound) => {
            let headline = format!("{ending}; the runs hint at {}, but do not settle it", suspect.function);
            (
                Category::Undetermined,
                headline,
                [advice::DUMP.to_owned()].into_iter().chain(raise(runs, Category::Undetermined)).collect(),
            )
        }
        (None, _, basis) => {
            let headline = format!("{ending}, and this is weak evidence of why: {}", weakness(basis));
            (Category::Undetermined, headline, [advice::SWEEP, advice::FLAGS, advice::DUMP].map(str::to_owned).to_vec())
        }
    };
    Verdict { category, area: (category != Category::Healthy).then_some(Area::Heap), headline, next_steps: steps }
}

const ECONOMIES: &str = "To need less, build fewer targets or configurations at once, or pass \
    `--discard_analysis_cache --notrack_incremental_state` and give up incremental builds.";

/// A name from a profile goes into a command that the user may paste.
fn identifier(name: &str) -> String {
    name.replace(|c: char| !c.is_alphanumeric() && c != '_', ".")
}

fn weakness(basis: Basis) -> &'static str {
    match basis {
        Basis::NoCalls => "no profile has a Starlark call",
        Basis::NoHeapSizes => "no GC log matches a profile, so there are no heap sizes",
        Basis::FewCollections => "the profiles cover too few collections",
        Basis::LongCallsOnly => "the profiles lack calls under 50 ms",
        Basis::CrashesOnly | Basis::Sound => "no run with a full profile and a GC log passed",
    }
}

fn smallest_pass(runs: &[SweepRun]) -> Option<u64> {
    runs.iter().filter(|run| !run.crashed).filter_map(|run| run.heap_limit).min()
}

/// The smallest limit above which nothing crashed. Near the edge, a limit passes one time and not the next.
fn safe_limit(runs: &[SweepRun]) -> Option<u64> {
    let crash = runs.iter().filter(|run| run.crashed).filter_map(|run| run.heap_limit).max();
    runs.iter().filter_map(|run| run.heap_limit).filter(|limit| Some(*limit) > crash).min()
}

fn passed(runs: &[SweepRun]) -> String {
    let limit = smallest_pass(runs).map(|limit| format!(", down to a heap of {}", Bytes(limit))).unwrap_or_default();
    format!("Bazel did not run out of memory in {}{limit}", counted(runs.len() as u64, "profiled run"))
}

pub(super) fn raise(runs: &[SweepRun], category: Category) -> Option<String> {
    let verb = if category == Category::Undersized { "Raise" } else { "Meanwhile, raise" };
    let limit = safe_limit(runs)?;
    let roomy = ((limit >> 20) * 5 / 4).next_multiple_of(16);
    let flag = format!("`startup --host_jvm_args=-Xmx{roomy}m`");
    Some(format!("{verb} the limit in .bazelrc: {flag} is a quarter above the {} that passed.", Bytes(limit)))
}

fn title(suspect: &Suspect) -> String {
    format!(
        "Starlark function {} explains {:.0}% of the growth of Bazel's heap",
        suspect.function,
        100.0 * suspect.share
    )
}

fn accusation(suspect: &Suspect, confidence: Confidence, study: &Study) -> Finding {
    let mut finding = Finding::new("starlark-growth", title(suspect), confidence, Some(Area::Heap));
    let each = match suspect.grows {
        true => "later calls keep more than early ones, as when data of dependencies is copied".to_owned(),
        false => format!("{} each", Bytes(suspect.bytes / suspect.calls.max(1))),
    };
    finding.holders.push(Holder {
        name: format!("starlark {}", suspect.function),
        path: Vec::new(),
        remedy: None,
        description: format!("{} keep about {}; {each}", counted(suspect.calls, "call"), Bytes(suspect.bytes)),
    });
    if study.basis != Basis::Sound {
        finding.details.push(format!("This is weak evidence: {}.", weakness(study.basis)));
    }
    finding.details.push(format!(
        "{} Without this function the fit is worse by F = {:.0}.",
        method(study),
        suspect.need
    ));
    finding.details.extend(shares("Next come", study.ranking.iter().filter(|other| other.confidence.is_none())));
    finding.details.push("A profile has bare names, so functions of one name in different files count as one.".into());
    finding
}

fn method(study: &Study) -> String {
    let runs = counted(study.sweep.runs.iter().filter(|run| run.fitted).count() as u64, "run");
    format!(
        "Fitted to the calls and the growth in {} between collections, in {runs}.",
        counted(study.windows as u64, "window")
    )
}

fn shares<'a>(lead: &str, suspects: impl Iterator<Item = &'a Suspect>) -> Option<String> {
    let listed: Vec<String> =
        suspects.take(3).map(|it| format!("{} ({:.0}%)", it.function, 100.0 * it.share)).collect();
    (!listed.is_empty()).then(|| format!("{lead} {}.", listed.join(", ")))
}

fn diffuse(study: &Study) -> Option<Finding> {
    let mut finding =
        Finding::new("diffuse-growth", "No Starlark function stands out", Confidence::Likely, Some(Area::Heap));
    finding.details.extend(shares("The largest shares of the growth are those of", study.ranking.iter()));
    finding.details.push(method(study));
    Some(finding)
}

/// Time and overlap with collections point at the culprit only when it is also slow, so nobody is named as a holder.
fn weak(study: &Study) -> Option<Finding> {
    let mut rows: Vec<_> = study.sweep.functions.iter().collect();
    rows.sort_by(|a, b| {
        b.peak.gc_seconds.total_cmp(&a.peak.gc_seconds).then(b.peak.seconds.total_cmp(&a.peak.seconds))
    });
    let title = "The functions that ran most during collections, which are often slow but innocent";
    let mut finding = Finding::new("starlark-activity", title, Confidence::Possible, Some(Area::Heap));
    finding.details.extend(rows.iter().take(3).map(|row| {
        let (calls, peak) = (counted(row.peak.calls, "call"), row.peak);
        format!("{}: {calls}, {:.1} s, of which {:.1} s in collections.", row.function, peak.seconds, peak.gc_seconds)
    }));
    (!rows.is_empty()).then_some(finding)
}
