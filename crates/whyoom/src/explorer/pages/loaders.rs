use anyhow::Result;
use finding::counted;
use inspect::loaders::Row;
use maud::{Markup, html};

use super::View;
use crate::explorer::layout::Page;
use crate::explorer::parts::{self, ROWS, choices, pager, size_cell, text};
use crate::html::{Link, Room};
use crate::render::heap::{METASPACE_CAVEAT, count, size};

const DEEPEST_INDENT: usize = 12;

pub fn page(view: &View) -> Result<Page> {
    let here = view.here;
    let loaders = inspect::loaders::of(view.heap, here.get("show") == "each")?;
    let body = html! {
        div.tools {
            (choices(here, "show", &[("", "Like ones together"), ("each", "Each loader")]))
            span.quiet { (counted(loaders.count, "loader")) " and the boot loader define " (counted(loaders.classes, "class")) }
        }
        table {
            tr {
                th { "Loader" }
                @for title in ["Loaders", "Classes", "Duplicates", "Instances", "Retained", "Metaspace"] { th.number { (title) } }
            }
            @for row in parts::page(here, "skip", ROWS).of(&loaders.loaders) {
                tr {
                    td.name { div.branch { @for _ in 0..row.depth.min(DEEPEST_INDENT) { span.indent {} } span { (label(view, row)) } } }
                    @for number in [row.addresses.len().max(1) as u64, row.classes, row.duplicate_classes, row.instances] {
                        td.number { (count(number)) }
                    }
                    @match row.retained { Some(bytes) => (size_cell(bytes)), None => td {} }
                    td.number { @if row.classes > 0 { "~" (size(row.estimated_metaspace)) } }
                }
            }
        }
        (pager(here, "skip", ROWS, loaders.loaders.len() as u64))
        p.quiet { "Duplicates are classes whose name another loader defines too. " (Room::AMPLE.prose(METASPACE_CAVEAT)) }
    };
    Ok(Page::titled("Class loaders", body))
}

fn label(view: &View, row: &Row) -> Markup {
    html! {
        @match row.addresses.first() {
            Some(address) => a href=(Link::object(view.dump, address)) title=(text(&row.class)) {
                (text(java::simple_name(&row.class)))
            },
            None => (row.class),
        }
        @if let Some(purpose) = &row.purpose { " " span.preview { (text(purpose)) } }
        @if row.closed { " " span.badge { "closed" } }
        @if row.strength != "strong" { " " span.badge { (row.strength) } }
    }
}
