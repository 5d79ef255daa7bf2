//! The phrases that text, Markdown and HTML have in common.

use finding::{
    Area, Budget, Bytes, Category, Citation, Confidence, Evidence, Finding, Frees, Remedy, Step, Verdict, counted,
};

pub fn category(category: Category) -> &'static str {
    match category {
        Category::Leak => "LEAK",
        Category::Undersized => "UNDERSIZED",
        Category::Spike => "SPIKE",
        Category::OsMemory => "OS MEMORY",
        Category::Healthy => "HEALTHY",
        Category::Undetermined => "UNDETERMINED",
    }
}

/// `LEAK in metaspace`.
pub fn verdict(verdict: &Verdict) -> String {
    let place = match verdict.area {
        None => "",
        Some(Area::Heap) => " in the heap",
        Some(Area::Metaspace) => " in metaspace",
        Some(Area::Direct) => " in direct memory",
        Some(Area::Threads) => " in threads",
        Some(Area::CodeCache) => " in the code cache",
        Some(Area::Native) => " in native memory",
        Some(Area::SizeLimit) => " at a size limit",
        Some(Area::Killed) => " (killed)",
    };
    format!("{}{place}", category(verdict.category))
}

pub fn remedy(remedy: Remedy) -> &'static str {
    match remedy {
        Remedy::ClearField => "clear the field",
        Remedy::EmptyContainer => "remove its entries",
        Remedy::RemoveThreadLocal => "call ThreadLocal.remove()",
        Remedy::EndThread => "end the thread",
        Remedy::ReturnFromFrame => "held until the method returns",
        Remedy::RunFinalizers => "let the cleanup run",
        Remedy::ReleaseRoot => "release the GC root",
    }
}

/// The sentence above a finding's holders.
pub fn held_by(finding: &Finding) -> Option<String> {
    let (references, demand) = match finding.holders.len() {
        0 => return None,
        _ if finding.holders.iter().all(|holder| holder.name.starts_with("starlark ")) => {
            return Some("Made by:".to_owned());
        }
        _ if finding.frees.is_none() => return Some("Held by:".to_owned()),
        1 => ("one reference".to_owned(), ""),
        2 => ("two references".to_owned(), ". Both must go"),
        many => (format!("{many} references"), ". All must go"),
    };
    // What is only possibly a leak may be a cache that works as it should.
    let demand = if finding.confidence == Confidence::Possible { "" } else { demand };
    Some(format!("Held by {references}{demand}:"))
}

/// `Releasing both frees 60 loaders, 60 classes and 163 KiB of heap.`
pub fn frees(finding: &Finding) -> Option<String> {
    let them = match finding.holders.len() {
        0 | 1 => "it",
        2 => "both",
        _ => "them all",
    };
    Some(format!("Releasing {them} frees {}.", amounts(&finding.frees?)))
}

/// `60 loaders, 60 classes and 163 KiB of heap (900 objects)`.
pub fn amounts(frees: &Frees) -> String {
    let counts = [(frees.threads, "thread"), (frees.loaders, "loader"), (frees.classes, "class")];
    let mut parts: Vec<String> = counts.iter().filter(|(n, _)| *n > 0).map(|(n, noun)| counted(*n, noun)).collect();
    if frees.native_bytes > 0 {
        parts.push(format!("{} of native memory", Bytes(frees.native_bytes)));
    }
    let heap = format!("{} of heap ({})", Bytes(frees.bytes), counted(frees.objects, "object"));
    match parts.is_empty() {
        true if frees.bytes == 0 => "nothing".to_owned(),
        true => heap,
        false => format!("{} and {heap}", parts.join(", ")),
    }
}

/// Whether the evidence is strong enough to tell the reader to cut the finding's references.
pub fn is_fault(finding: &Finding, verdict: Category) -> bool {
    verdict == Category::Leak && finding.confidence != Confidence::Possible
}

pub fn mark(is_fault: bool) -> &'static str {
    if is_fault { "cut here" } else { "holder" }
}

/// One line of a path: `Cache.entries -> java.util.HashMap 0x7f00`.
pub fn step(step: &Step, is_fault: bool) -> String {
    let repeats =
        if step.repeats > 0 { format!(" (and {} like it)", counted(step.repeats, "step")) } else { String::new() };
    let mark = if step.holder { format!("  <- {}", mark(is_fault)) } else { String::new() };
    format!("{} -> {} {}{repeats}{mark}", step.reference, step.class, step.address)
}

/// Splits a sentence at backticks. The flag says whether a piece was between two.
pub fn spans(sentence: &str) -> impl Iterator<Item = (bool, &str)> {
    let pieces = sentence.matches('`').count() / 2 * 2 + 1;
    sentence.splitn(pieces, '`').enumerate().map(|(index, piece)| (index % 2 == 1, piece))
}

/// `gc.log:12`. A long path is cut to its last part unless it is wanted `whole`.
pub fn place(citation: &Citation, whole: bool) -> String {
    let last_part = citation.file.rsplit(['/', '\\']).next().filter(|_| !whole && citation.file.len() > 30);
    format!("{}:{}", last_part.unwrap_or(&citation.file), citation.line)
}

/// The text of a cited line, on one line.
pub fn quote(citation: &Citation) -> String {
    citation.text.trim().replace('\t', " ")
}

/// `60 class loaders that should be gone (likely)`.
pub fn title(finding: &Finding) -> String {
    format!("{} ({})", finding.title.trim_end_matches('.'), finding.confidence.name())
}

/// The heading of what looks guilty and is not.
pub fn cleared(verdict: &Verdict) -> &'static str {
    if verdict.category == Category::Healthy { "No concern" } else { "Not the cause" }
}

pub fn evidence(evidence: &Evidence) -> String {
    format!("{} ({}): {}", evidence.file, evidence.kind, evidence.summary)
}

/// `576 MiB against the container limit of 512 MiB: 64 MiB over`.
pub fn balance(budget: &Budget) -> String {
    let (total, limit) = (budget.total(), budget.limit);
    let (gap, side) = (Bytes(total.abs_diff(limit)), if total > limit { "over" } else { "to spare" });
    format!("{} against the {} of {}: {gap} {side}", Bytes(total), budget.limit_name, Bytes(limit))
}

/// The parts of a budget as a sum, and its balance.
pub fn budget(budget: &Budget) -> String {
    let parts = budget.parts.iter().map(|part| format!("{} {} ({})", part.name, Bytes(part.bytes), part.basis));
    format!("{} = {}.", parts.collect::<Vec<_>>().join(" + "), balance(budget))
}
