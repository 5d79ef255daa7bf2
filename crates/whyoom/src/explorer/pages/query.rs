use maud::{Markup, html};
use query::{Database, FUNCTIONS, Interrupt, TABLES, Table, Value};

use super::View;
use crate::explorer::layout::Page;
use crate::explorer::parts::{self, ROWS, notice, text};
use crate::html::Link;

const EXAMPLES: [&str; 3] = [
    "SELECT class, count(*) AS objects, sum(shallow) AS bytes FROM objects GROUP BY class ORDER BY bytes DESC",
    "SELECT address, retained(address) AS bytes, size(address) FROM \"java.util.HashMap\" ORDER BY bytes DESC",
    "SELECT toString(t.name) FROM INSTANCEOF java.lang.Thread t",
];

pub fn page(view: &View, database: &Database, interrupt: &Interrupt) -> Page {
    let (query, page) = (view.here.get("q"), parts::page(view.here, "skip", ROWS));
    let body = html! {
        form action="./query" {
            input type="hidden" name="dump" value=(view.dump);
            textarea name="q" rows="4" aria-label="SQL, or Eclipse MAT's OQL" placeholder="SQL, or Eclipse MAT's OQL" spellcheck="false" { (query) }
            div.tools { button { "Run" } span.quiet { "or Ctrl+Enter" } }
        }
        @if !query.trim().is_empty() {
            @match database.run(query, page.end(), interrupt) {
                Ok(table) => (result(view, &table, page)),
                Err(error) => (notice(&error.to_string())),
            }
        }
        (help(view, query.is_empty()))
    };
    Page::titled("Query", body)
}

fn result(view: &View, table: &Table, page: inspect::Page) -> Markup {
    let is_number = |column: usize| {
        matches!(table.rows.first().and_then(|row| row.get(column)), Some(Value::Integer(_) | Value::Real(_)))
    };
    html! {
        @if let Some(sql) = &table.heading.sql { details { summary { "As SQL" } pre { (text(sql)) } } }
        div.scroll {
            table #result {
                tr { @for (column, title) in table.heading.columns.iter().enumerate() { th.number[is_number(column)] { (text(title)) } } }
                @for row in page.of(&table.rows) {
                    tr { @for (column, value) in row.iter().enumerate() { td.name.number[is_number(column)] { (cell(view, value)) } } }
                }
            }
        }
        @if table.rows.is_empty() { p { "No rows." } }
        nav.pager aria-label="Pages" {
            @if page.skip > 0 { a rel="prev" href=(view.here.with("skip", page.skip.saturating_sub(ROWS))) { "← Previous" } }
            @if table.truncated { a rel="next" href=(view.here.with("skip", page.end())) { "Next →" } }
        }
    }
}

fn cell(view: &View, value: &Value) -> Markup {
    let shown = value.to_string();
    let address = shown.strip_prefix("0x").and_then(|digits| u64::from_str_radix(digits, 16).ok());
    html! {
        @if address.and_then(|address| view.heap.find(heap::Address(address))).is_some() {
            a href=(Link::object(view.dump, &shown)) { (shown) }
        } @else {
            span.quiet[*value == Value::Null] { (text(&shown)) }
        }
    }
}

fn help(view: &View, is_open: bool) -> Markup {
    html! {
        details open[is_open] {
            summary { "Examples, tables and functions" }
            @for example in EXAMPLES { p.name { a.example href=(view.link("query").and("q", example)) { (example) } } }
            table {
                @for table in TABLES {
                    @let columns: Vec<&str> = table.columns.iter().map(|(name, _)| *name).collect();
                    tr { td.name.field { (table.name) } td { (table.about) br; span.name.quiet { (columns.join(", ")) } } }
                }
                @for (call, about) in FUNCTIONS { tr { td.name { (call) } td { (about) } } }
            }
        }
    }
}
