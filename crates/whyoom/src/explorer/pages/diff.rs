use anyhow::{Context, Result};
use finding::Census;
use inspect::diff::{Change, Side, change};
use maud::{Markup, html};

use crate::explorer::layout::Page;
use crate::explorer::parts::{ROWS, notice, text};
use crate::html::Link;
use crate::render::heap::{DIFF_CAVEAT, count, diff_lead, diff_tables, objects_change, signed, size};

const FIRST_ROWS: usize = ROWS / 4;

pub fn page(dumps: &[Census], here: &Link) -> Result<Page> {
    let (before, after) = (here.number("before").unwrap_or(1), here.number("after").unwrap_or(dumps.len()));
    let census = |number: usize| {
        number.checked_sub(1).and_then(|at| dumps.get(at)).context("the evidence has no such heap dump")
    };
    let rows = here.number("rows").unwrap_or(FIRST_ROWS);
    let diff = inspect::diff::of(census(before)?, census(after)?, rows);
    let body = html! {
        p { (text(&diff_lead(&diff))) }
        @if dumps.len() > 2 { div.tools { (choice(dumps, here, "before", before)) (choice(dumps, here, "after", after)) } }
        @for warning in &diff.warnings { (notice(warning)) }
        table {
            tr { th { "Total" } th.number { "Before" } th.number { "After" } th.number { "Change" } }
            @for total in &diff.totals {
                @let show = if total.in_bytes { size } else { count };
                tr {
                    td { (total.name) } td.number { (show(total.before)) } td.number { (show(total.after)) }
                    td.number { strong { (signed(change(total.before, total.after), show)) } }
                }
            }
        }
        @for (titles, changed, show) in diff_tables(&diff) {
            (changes(titles, changed, show))
            @if changed.len() == rows { nav.pager { a href=(here.with("rows", rows.saturating_add(ROWS))) { "More rows" } } }
        }
        p.quiet { (DIFF_CAVEAT) }
    };
    Ok(Page::titled("What changed", body))
}

fn choice(dumps: &[Census], here: &Link, key: &str, chosen: usize) -> Markup {
    html! {
        span { "Dump " (key) }
        span.choices {
            @for (number, dump) in (1..).zip(dumps) {
                a href=(here.with(key, number)) title=(text(&dump.file)) aria-current=[(number == chosen).then_some("true")] { (number) }
            }
        }
    }
}

fn changes([change, objects, name]: [&str; 3], rows: &[Change], show: fn(u64) -> String) -> Markup {
    let side = |side: Option<Side>| side.map_or("–".to_owned(), |side| show(side.size));
    html! {
        table {
            tr { th { (name) } @for title in [objects, "Before", "After", change] { th.number { (title) } } }
            @for row in rows {
                tr {
                    td.name { (text(&row.name)) }
                    @for cell in [objects_change(row), side(row.before), side(row.after)] { td.number { (cell) } }
                    td.number { strong { (signed(row.size_change, show)) } }
                }
            }
        }
    }
}
