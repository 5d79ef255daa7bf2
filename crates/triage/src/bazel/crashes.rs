//! What each of Bazel's crash texts means.

use bazel::{Crash, CrashKind};
use finding::{Area, Category, Citation, Confidence, Finding, Holder, Verdict};

use super::advice;

pub(super) fn finding(file: &str, crash: &Crash) -> Finding {
    let phase = if crash.in_analysis { " during analysis" } else { "" };
    let (kind, title, detail) = match crash.kind {
        CrashKind::HeapExhausted => (
            "bazel-heap-exhausted",
            format!("Bazel's heap ran out{phase}"),
            "The stack trace shows the allocation that came last, not what filled the heap.",
        ),
        CrashKind::GcThrashing => (
            "bazel-gc-thrashing",
            format!("Bazel stopped itself{phase} for GC thrashing"),
            "Full collections left the heap nearly full. The stack trace shows the detector, not what filled the heap.",
        ),
        CrashKind::ValueTooLong => (
            "bazel-value-too-long",
            format!("One string or list{} outgrew the 2^31 elements that Java allows", for_label(crash)),
            "A string that includes those of its dependencies doubles at every diamond in the graph.",
        ),
        CrashKind::ActionTooLarge => (
            "bazel-action-too-large",
            format!("The content of one action{} is too large for its cache key", for_label(crash)),
            "Analysis passed. Bazel crashed while checking cached actions, as it hashed one huge string.",
        ),
    };
    let mut finding = Finding::new(kind, title, Confidence::Proven, Some(area(crash)));
    finding.details.extend(crash.aspect.iter().map(|aspect| format!("The aspect is {aspect}.")));
    finding.details.extend(last_straw(crash));
    finding.details.push(detail.to_owned());
    finding.holders.extend(crash.frame.iter().filter(|_| is_size_limit(crash)).map(|frame| Holder {
        name: format!("starlark {}", frame.function),
        path: Vec::new(),
        remedy: None,
        description: format!("{}:{}", frame.file, frame.line),
    }));
    finding.citations.push(Citation { file: file.to_owned(), line: crash.line, text: crash.text.clone() });
    finding
}

pub(super) fn verdict(crash: &Crash, title: &str) -> Verdict {
    let (category, ending, steps) = if is_size_limit(crash) {
        (Category::Spike, "more heap does not help", vec![leaks::SHRINK_RULE])
    } else {
        (Category::Undetermined, "the log cannot say what filled it", vec![advice::SWEEP, advice::DUMP])
    };
    Verdict {
        category,
        area: Some(area(crash)),
        headline: format!("{title}; {ending}"),
        next_steps: steps.into_iter().map(str::to_owned).collect(),
    }
}

/// What was running when the heap ran out, if the log says.
fn last_straw(crash: &Crash) -> Option<String> {
    let function = crash.frame.as_ref().map(|frame| format!("{} ({}:{})", frame.function, frame.file, frame.line));
    let what = function.or_else(|| crash.label.as_ref().map(|_| "the work".to_owned()))?;
    (!is_size_limit(crash)).then(|| format!("The last straw was {what}{}.", for_label(crash)))
}

pub(super) fn is_size_limit(crash: &Crash) -> bool {
    matches!(crash.kind, CrashKind::ValueTooLong | CrashKind::ActionTooLarge)
}

fn area(crash: &Crash) -> Area {
    if is_size_limit(crash) { Area::SizeLimit } else { Area::Heap }
}

fn for_label(crash: &Crash) -> String {
    crash.label.as_ref().map(|label| format!(" for {label}")).unwrap_or_default()
}
