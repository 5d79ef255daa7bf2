//! Weighs the leads of a dump into one verdict, with what to do next.

use finding::{Area, Bytes, Category, Census, Diagnosis, Finding, Remedy, Verdict};

use crate::failure::Failure;
use crate::patterns;
use crate::series::Earlier;
use crate::suspects::{Inquiry, Lead, Nature};

pub fn reach(inquiry: Inquiry, census: &Census, earlier: Option<&Earlier<'_>>, failure: Option<&Failure>) -> Diagnosis {
    let Inquiry { mut leads, mut cleared } = inquiry;
    let file = shell_word(&census.file);
    let verdict = match leads.first() {
        Some(lead) => of_lead(lead, census, failure, &file),
        None => without_lead(census, earlier, failure, &file),
    };
    if let (Some(first), Some(failure)) = (leads.first_mut(), failure) {
        let caveat = if first.nature == Nature::Spike { "" } else { ", which need not be the culprit" };
        first.finding.details.insert(0, format!("{}{caveat}.", failure.sentence()));
    }
    if let (Some(first), Some(_)) =
        (leads.first_mut().filter(|first| first.finding.kind == "heap"), earlier.filter(|it| it.all().len() == 1))
    {
        first
            .finding
            .details
            .push("Two dumps cannot rule out a cache that is still warming up; a third would.".to_owned());
    }
    cleared.extend(weakly_held(census));
    let mut diagnosis = Diagnosis::new(verdict);
    diagnosis.findings = leads.into_iter().map(|lead| lead.finding).collect();
    diagnosis.cleared = cleared;
    diagnosis
}

fn of_lead(lead: &Lead, census: &Census, failure: Option<&Failure>, file: &str) -> Verdict {
    let finding = &lead.finding;
    let advice = patterns::advice(finding).map(str::to_owned);
    let look = format!("`whyoom {}`, or `whyoom open {file}`, shows more.", closer_look(finding, file));
    let (category, area, headline, next_steps) = match (lead.nature, failure) {
        (Nature::Leak, _) => {
            let fix = advice.unwrap_or_else(|| general_advice(finding));
            (
                Category::Leak,
                finding.area,
                finding.title.clone(),
                vec![format!("{fix} {}", more_memory(finding.area)), look],
            )
        }
        (Nature::Spike, _) => {
            let enough = (census.strong_bytes * 2).next_multiple_of(64 << 20) >> 20;
            let fix = format!(
                "Stream or page that work, so that it holds less at once. If it must, give it room: try -Xmx{enough}m."
            );
            (Category::Spike, Some(Area::Heap), format!("one piece of work holds {}", finding.title), vec![fix, look])
        }
        (Nature::Open, Some(failure)) => {
            let mut steps = vec![format!(
                "If that should not keep growing, it is the leak. {}",
                advice.unwrap_or_else(|| general_advice(finding))
            )];
            steps.push(format!(
                "If the program needs it all, raise {}. {}",
                limit_of(failure.area),
                what_settles_it(file)
            ));
            if failure.area == Area::Heap {
                steps.extend([one_allocation(census), look_for_waste(file)]);
            }
            (Category::Undetermined, Some(failure.area), format!("it ran out with {}", finding.title), steps)
        }
        (Nature::Open, None) => {
            let headline = "one dump cannot tell a leak from data that is in use. This is what stands out.".to_owned();
            let fix = advice.map(|advice| format!("If it does grow: {advice}"));
            (
                Category::Undetermined,
                None,
                headline,
                [Some(what_settles_it(file)), fix, Some(look)].into_iter().flatten().collect(),
            )
        }
    };
    Verdict { category, area, headline, next_steps }
}

fn without_lead(census: &Census, earlier: Option<&Earlier<'_>>, failure: Option<&Failure>, file: &str) -> Verdict {
    let held = Bytes(census.strong_bytes);
    let waste = look_for_waste(file);
    let (category, headline, next_steps) = match (earlier, failure) {
        (Some(earlier), None) => {
            let (before, threshold) = (Bytes(earlier.first.strong_bytes), Bytes(earlier.heap_threshold()));
            let headline = format!(
                "nothing keeps growing. The live heap went from {before} to {held}; no holder is gaining {threshold} or more."
            );
            (Category::Healthy, headline, Vec::new())
        }
        (Some(_), Some(failure)) => (
            Category::Undersized,
            format!("it ran out, though no holder grew; the live heap is {held}."),
            vec![format!("Raise {} by half.", limit_of(failure.area)), waste],
        ),
        (None, Some(failure)) => (
            Category::Undetermined,
            format!("no one reference holds much of the {held} that is live. {}.", failure.sentence()),
            vec![one_allocation(census), what_settles_it(file), waste],
        ),
        (None, None) => {
            (Category::Healthy, format!("nothing stands out in the {held} that is strongly held."), Vec::new())
        }
    };
    Verdict { category, area: failure.map(|failure| failure.area), headline, next_steps }
}

fn look_for_waste(file: &str) -> String {
    format!("`whyoom waste {file}` shows what could be stored in less.")
}

/// A dump does not state the limit.
fn one_allocation(census: &Census) -> String {
    format!("If {} is far below the limit, the one allocation that failed was too large.", Bytes(census.strong_bytes))
}

/// What a histogram would blame, though the collector can take it.
fn weakly_held(census: &Census) -> impl Iterator<Item = String> {
    let all = census.strong_bytes + census.soft_bytes + census.weak_bytes + census.unreachable_bytes;
    let parts = [
        (census.soft_bytes, "is held only by soft references, which the JVM clears before it runs out"),
        (census.weak_bytes, "is held only by weak references"),
        (census.unreachable_bytes, "of the dump is unreachable, and is garbage or held from inside the JVM"),
    ];
    parts
        .into_iter()
        .filter(move |(bytes, _)| *bytes >= (all / 10).max(1 << 20))
        .map(|(bytes, what)| format!("{} {what}.", Bytes(bytes)))
}

fn general_advice(finding: &Finding) -> String {
    let when =
        if finding.area == Some(Area::Metaspace) { "when the code is unloaded" } else { "once they are done with" };
    match finding.holders.first().and_then(|holder| holder.remedy) {
        Some(Remedy::EmptyContainer) => format!("Remove the entries {when}, or give the collection a bound."),
        Some(Remedy::RemoveThreadLocal) => "Call remove() on the ThreadLocal in a finally block.".to_owned(),
        Some(Remedy::EndThread) => "Stop the threads when their owner is done, or share one pool.".to_owned(),
        Some(Remedy::ReturnFromFrame) => "Keep less in that method's local variables.".to_owned(),
        Some(Remedy::RunFinalizers) => {
            "Release the resource with close(), and never block in a finalizer or cleaner.".to_owned()
        }
        Some(Remedy::ReleaseRoot) => "Release the references in the native code that made them.".to_owned(),
        Some(Remedy::ClearField) => "Clear the field when its object is done with.".to_owned(),
        None => "Cache what generates the classes.".to_owned(),
    }
}

fn limit_of(area: Area) -> &'static str {
    match area {
        Area::Metaspace => "-XX:MaxMetaspaceSize",
        Area::Direct => "-XX:MaxDirectMemorySize",
        Area::Threads => "the thread limit",
        _ => "-Xmx",
    }
}

fn more_memory(area: Option<Area>) -> String {
    format!("Raising {} only delays the failure.", limit_of(area.unwrap_or(Area::Heap)))
}

fn what_settles_it(file: &str) -> String {
    format!("A GC log, or a dump from another moment of the run, would settle it: `whyoom OTHER.hprof {file}`.")
}

fn closer_look(finding: &Finding, file: &str) -> String {
    let suspect = finding.holders.first().and_then(|holder| holder.path.last());
    match (finding.area, suspect) {
        (Some(Area::Threads), _) => format!("threads {file}"),
        (Some(Area::Metaspace), None) => format!("loaders {file}"),
        (_, Some(step)) => format!("paths {file} {}", step.address),
        (_, None) => format!("classes {file}"),
    }
}

/// A file name as it can be pasted into a shell, and as it can stand between backticks.
fn shell_word(name: &str) -> String {
    let is_plain = |c: char| c.is_alphanumeric() || "/._-+:@".contains(c);
    match name {
        _ if name.contains('`') => "DUMP".to_owned(),
        _ if name.chars().all(is_plain) => name.to_owned(),
        _ => format!("'{}'", name.replace('\'', r"'\''")),
    }
}
