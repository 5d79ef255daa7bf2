use anyhow::Result;
use finding::counted;
use inspect::classes::{Grouping, Order, Request, Row};
use maud::{Markup, html};

use super::View;
use crate::explorer::layout::Page;
use crate::explorer::parts::{self, ROWS, choices, class_name, first_page, pager, search, share_cell, size_cell, text};
use crate::html::Link;
use crate::render::heap::{count, size};

const COLUMNS: [(&str, &str, Order); 4] = [
    ("name", "Name", Order::Name),
    ("objects", "Objects", Order::Objects),
    ("shallow", "Shallow", Order::Shallow),
    ("retained", "Retained", Order::Retained),
];

pub fn page(view: &View) -> Result<Page> {
    let here = view.here;
    let order = COLUMNS.iter().find(|(key, ..)| *key == here.get("sort")).map_or(Order::Retained, |column| column.2);
    let grouping = match here.get("group") {
        "package" => Grouping::Package,
        "loader" => Grouping::Loader,
        _ => Grouping::Class,
    };
    let request = Request { filter: here.get("filter"), order, grouping, page: parts::page(here, "skip", ROWS) };
    let (histogram, whole) = (inspect::classes::of(view.heap, request)?, view.heap.totals().reachable().bytes);
    let body = html! {
        div.tools {
            (search(here, "filter", "Part of a class name; * for anything", "Filter", &["dump", "sort", "group"]))
            (choices(here, "group", &[("", "By class"), ("package", "By package"), ("loader", "By loader")]))
            span.quiet { (size(histogram.shallow)) " in " (counted(histogram.objects, "reachable object")) }
        }
        table {
            tr {
                @for (key, title, column) in COLUMNS {
                    @let direction = if column == Order::Name { "ascending" } else { "descending" };
                    th.number[column != Order::Name] aria-sort=[(column == order).then_some(direction)] {
                        a href=(first_page(here).with("sort", key)) { (title) }
                    }
                }
                th { "Share retained" }
            }
            @for row in &histogram.classes {
                @let retained = row.retained.unwrap_or_default();
                tr {
                    td.name { (name(view, row, grouping)) }
                    td.number { (count(row.objects)) }
                    (size_cell(row.shallow)) (size_cell(retained)) (share_cell(retained, whole))
                }
            }
        }
        (pager(here, "skip", ROWS, histogram.rows))
        @if histogram.rows == 0 { p { "No class with instances matches." } }
        @for name in &histogram.suggestions { p { "Did you mean " a href=(here.with("filter", name)) { (text(name)) } "?" } }
    };
    Ok(Page::titled("Classes", body))
}

fn name(view: &View, row: &Row, grouping: Grouping) -> Markup {
    html! {
        @match grouping {
            Grouping::Class => a href=(view.link("instances").and("class", &row.name)) { (class_name(&row.name)) },
            Grouping::Package if !row.name.starts_with('(') => {
                a href=(view.link("classes").and("filter", format!("{}.", row.name))) { (text(&row.name)) }
            },
            _ => (class_name(&row.name)),
        }
        @if let Some(loader) = &row.loader { " " a.address href=(Link::object(view.dump, loader)) { "loader " (loader) } }
    }
}
