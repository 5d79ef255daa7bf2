//! Words for what is in a heap, shared by the terminal and the explorer.

use std::time::Duration;

use finding::{Bytes, Count, Frees, counted};
use inspect::ObjectRow;
use inspect::diff::{Change, Diff};
use inspect::paths::{Paths, Step};

use crate::term::safe;

pub fn size(bytes: u64) -> String {
    Bytes(bytes).to_string()
}

pub fn count(number: u64) -> String {
    Count(number).to_string()
}

pub fn percent(part: u64, whole: u64) -> String {
    format!("{:.1}%", 100.0 * part as f64 / whole.max(1) as f64)
}

/// A change with its sign.
pub fn signed(change: i64, show: fn(u64) -> String) -> String {
    match change.signum() {
        0 => "0".to_owned(),
        sign => format!("{}{}", if sign > 0 { '+' } else { '-' }, show(change.unsigned_abs())),
    }
}

/// An object's class, its preview, and its strength unless that is strong.
pub fn described(object: &ObjectRow) -> String {
    let strength = (object.strength != "strong").then(|| format!("({})", object.strength));
    [Some(object.class.clone()), object.preview.clone(), strength].into_iter().flatten().collect::<Vec<_>>().join(" ")
}

pub fn freed(frees: &Frees, strong_bytes: u64) -> String {
    if frees.objects == 0 {
        return "Nothing would be freed.".to_owned();
    }
    let (share, objects) = (percent(frees.bytes, strong_bytes), counted(frees.objects, "object"));
    let mut parts = vec![format!("{} in {objects} ({share} of the strongly held heap)", size(frees.bytes))];
    let others = [(frees.loaders, "loader"), (frees.classes, "class"), (frees.threads, "thread")];
    parts.extend(others.into_iter().filter(|(number, _)| *number > 0).map(|(number, noun)| counted(number, noun)));
    parts.extend((frees.native_bytes > 0).then(|| format!("{} of direct buffers", size(frees.native_bytes))));
    format!("This would free {}.", parts.join(", "))
}

/// What a set of paths is about, in a sentence.
pub fn paths_lead(paths: &Paths) -> String {
    let ways = counted(paths.path_count, "path");
    match &paths.address {
        Some(address) if paths.objects == 0 => format!("No path leads to {} {address}.", paths.class),
        Some(address) => format!("{ways} to {} {address}.", paths.class),
        None if paths.objects == 0 => format!("No path leads to an instance of {}.", paths.class),
        None => format!("{ways} to {} of {}.", counted(paths.objects, "instance"), paths.class),
    }
}

/// Why some targets have no path.
pub fn without_path(paths: &Paths) -> Option<String> {
    let part = |amount: &inspect::Amount| match amount.name.as_str() {
        "unreachable" => format!("{} already garbage", count(amount.objects)),
        strength => format!("{} held only by {strength} references", count(amount.objects)),
    };
    let parts: Vec<String> = paths.without_path.iter().map(part).collect();
    (!parts.is_empty()).then(|| format!("Without a path: {}.", parts.join(", ")))
}

/// One line for each reference, in plain ASCII, to paste into a bug report.
pub fn path_text(steps: &[Step]) -> String {
    let mut text = String::new();
    for (at, step) in steps.iter().enumerate() {
        let thread = step.thread.as_ref().map(|name| format!(" \"{name}\"")).unwrap_or_default();
        let indent = if at == 0 { "  " } else { "    " };
        text += &safe(&format!("{indent}{} -> {}{thread} {}", step.reference, step.class, step.address));
        text.push('\n');
        if step.skipped > 0 {
            text += &format!("    ... {} left out\n", counted(step.skipped, "step"));
        }
    }
    text
}

/// `2024-05-01 12:30:05 UTC`.
pub fn moment(milliseconds: u64) -> String {
    let (days, seconds) = (milliseconds / 86_400_000, milliseconds / 1000 % 86_400);
    // Years that start in March put the leap day last; 146,097 days are 400 of them.
    let (era, day) = ((days + 719_468) / 146_097, (days + 719_468) % 146_097);
    let year = (day - day / 1460 + day / 36_524 - day / 146_096) / 365;
    let day = day - (365 * year + year / 4 - year / 100);
    let month = (5 * day + 2) / 153;
    let (year, month, day) =
        (era * 400 + year + u64::from(month >= 10), (month + 2) % 12 + 1, day - (153 * month + 2) / 5 + 1);
    format!("{year}-{month:02}-{day:02} {:02}:{:02}:{:02} UTC", seconds / 3600, seconds / 60 % 60, seconds % 60)
}

/// What a dump is, as pairs of a label and a value.
pub fn facts(summary: &inspect::summary::Summary) -> Vec<(&'static str, String)> {
    let layout = &summary.layout;
    let known: Vec<&str> = [&summary.vm, &summary.java_version].into_iter().flatten().map(String::as_str).collect();
    let several = (summary.dumps_in_file > 1).then(|| format!(", one of {} dumps in the file", summary.dumps_in_file));
    let source = match summary.model {
        "mat" => " (MAT's formula)",
        _ if layout.stated => "",
        _ => " (inferred from addresses)",
    };
    let loaded = [(summary.classes, "class"), (summary.loaders, "loader"), (summary.threads, "thread")];
    vec![
        ("JVM", if known.is_empty() { "not stated".to_owned() } else { known.join(" ") }),
        ("Written", if summary.written_ms == 0 { "not stated".to_owned() } else { moment(summary.written_ms) }),
        (
            "Format",
            format!("{}, {}-byte identifiers{}", summary.format, layout.identifier, several.unwrap_or_default()),
        ),
        (
            "Layout",
            format!(
                "{}-byte headers, {}-byte references, aligned to {}{source}",
                layout.header, layout.reference, layout.alignment
            ),
        ),
        ("Reachable", format!("{} in {}", size(summary.reachable_bytes), counted(summary.reachable_objects, "object"))),
        (
            "Garbage",
            format!("{} in {}", size(summary.unreachable_bytes), counted(summary.unreachable_objects, "object")),
        ),
        ("Loaded", loaded.map(|(number, noun)| counted(number, noun)).join(", ")),
    ]
}

pub fn thread_traits(thread: &inspect::threads::Thread) -> String {
    let kind = if thread.is_virtual { Some("virtual") } else { thread.daemon.then_some("daemon") };
    [thread.state, kind].into_iter().flatten().collect::<Vec<_>>().join(", ")
}

pub fn diff_lead(diff: &Diff) -> String {
    let elapsed = diff.elapsed_ms.and_then(|ms| u64::try_from(ms / 1000).ok()).filter(|seconds| *seconds > 0);
    let later = elapsed.map(|seconds| format!(", {} later", humantime::format_duration(Duration::from_secs(seconds))));
    format!("From {} to {}{}.", diff.before, diff.after, later.unwrap_or_default())
}

/// The titles of the change in size, the change in number and the name; the rows; and how to show a size.
type DiffTable<'a> = ([&'static str; 3], &'a [Change], fn(u64) -> String);

/// The tables that have rows.
pub fn diff_tables(diff: &Diff) -> impl Iterator<Item = DiffTable<'_>> {
    let tables: [DiffTable; 3] = [
        (["Change", "Objects", "Holder"], &diff.holders, size),
        (["Change", "Objects", "Class"], &diff.classes, size),
        (["Classes", "Loaders", "Loader"], &diff.loaders, count),
    ];
    tables.into_iter().filter(|(_, rows, _)| !rows.is_empty())
}

pub fn objects_change(row: &Change) -> String {
    row.objects_change.map(|change| signed(change, count)).unwrap_or_default()
}

pub const DIFF_CAVEAT: &str =
    "A dash means absent, or too small to be listed for that dump; the change is at least as shown.";
pub const METASPACE_CAVEAT: &str =
    "Metaspace is an estimate from classes and their fields; `jcmd PID VM.classloader_stats` measures it.";

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn moments_follow_the_calendar() {
        let shown = [0, 1_709_251_199_000, 1_735_689_600_000].map(moment);
        assert_eq!(shown, ["1970-01-01 00:00:00 UTC", "2024-02-29 23:59:59 UTC", "2025-01-01 00:00:00 UTC"]);
    }
}
