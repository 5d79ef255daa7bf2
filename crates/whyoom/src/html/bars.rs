//! Tables with a bar in each row: growth between dumps, and the memory budget.

use std::cmp::Reverse;

use finding::{Budget, Bytes, Census, Count};
use maud::{Markup, html};

use super::{Room, percent};
use crate::render::words;

const ROWS: usize = 10;

/// A size in two dumps. The first dump lists only its largest, so `before` may be unknown.
struct Change<'a> {
    name: &'a str,
    before: Option<u64>,
    after: u64,
}

pub fn growth(first: &Census, last: &Census, room: Room) -> Markup {
    let holders = last.holders.iter().map(|now| {
        let before = first.holders.iter().find(|then| then.name == now.name).map(|then| then.bytes);
        Change { name: &now.name, before, after: now.bytes }
    });
    let classes = last.histogram.iter().map(|now| {
        let before = first.histogram.iter().find(|then| then.name == now.name).map(|then| then.bytes);
        Change { name: &now.name, before, after: now.bytes }
    });
    let class_floor = first.histogram.iter().map(|class| class.bytes).min().unwrap_or(0);
    html! {
        (totals([first, last], room))
        (changes("Holder", holders.collect(), first.holder_floor, room))
        (changes("Class", classes.collect(), class_floor, room))
    }
}

fn totals(dumps: [&Census; 2], room: Room) -> Markup {
    html! {
        table {
            tr {
                th { "Dump" }
                @for title in ["Strongly held", "Native", "Objects", "Loaders", "Classes", "Threads"] {
                    th.number { (title) }
                }
            }
            @for dump in dumps {
                tr {
                    td.name { (room.text(&dump.file)) }
                    @for bytes in [dump.strong_bytes, dump.native_bytes] { td.number { (Bytes(bytes)) } }
                    @for count in [dump.objects, dump.loaders, dump.classes, dump.threads] {
                        td.number { (Count(count)) }
                    }
                }
            }
        }
    }
}

/// What grew most. `floor` is the most that an unlisted name can have had before.
fn changes(title: &str, mut rows: Vec<Change>, floor: u64, room: Room) -> Markup {
    let grown = |row: &Change| row.after.saturating_sub(row.before.unwrap_or(floor));
    rows.retain(|row| grown(row) > 0);
    rows.sort_by_key(|row| Reverse(grown(row)));
    rows.truncate(ROWS);
    let scale = rows.iter().map(|row| row.after).max().unwrap_or(0);
    html! {
        @if !rows.is_empty() {
            table.bars {
                tr { th { (title) } th.number { "Before" } th.number { "After" } th.number { "Growth" } th.bar {} }
                @for row in &rows {
                    @let is_bound = row.before.is_none() && floor > 0;
                    tr {
                        td.name { (room.text(row.name)) }
                        td.number { @if is_bound { "≤ " } (Bytes(row.before.unwrap_or(floor))) }
                        td.number { (Bytes(row.after)) }
                        td.number { @if is_bound { "≥ " } "+" (Bytes(grown(row))) }
                        (bar(row.after - grown(row), grown(row), scale, None))
                    }
                }
            }
        }
    }
}

/// Each part starts where the one before ends, so the reader sees which one crosses the limit.
pub fn budget(budget: &Budget, room: Room) -> Markup {
    let scale = budget.total().max(budget.limit);
    let mut sum = 0u64;
    let stacked = room.first(&budget.parts).iter().map(|part| {
        let start = sum;
        sum = sum.saturating_add(part.bytes);
        (start, part)
    });
    html! {
        p { (room.text(&words::balance(budget))) "." }
        table.bars {
            tr { th { "Part" } th { "From" } th.number { "Size" } th.bar { "Running total; the line is the limit" } }
            @for (start, part) in stacked {
                tr {
                    td { (room.text(&part.name)) }
                    td.quiet { (room.text(&part.basis)) }
                    td.number { (Bytes(part.bytes)) }
                    (bar(start, part.bytes, scale, Some(budget.limit)))
                }
            }
        }
        (room.rest(&budget.parts))
    }
}

fn bar(base: u64, added: u64, scale: u64, limit: Option<u64>) -> Markup {
    let share = |bytes: u64| percent(bytes as f64 / scale as f64);
    html! {
        td.bar {
            svg aria-hidden="true" {
                rect.base width=(share(base)) height="100%" {}
                rect.added x=(share(base)) width=(share(added)) height="100%" {}
                @if let Some(limit) = limit { line.limit x1=(share(limit)) x2=(share(limit)) y1="-7" y2="19" {} }
            }
        }
    }
}
