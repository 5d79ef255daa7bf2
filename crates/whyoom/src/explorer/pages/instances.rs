use anyhow::Result;
use finding::counted;
use inspect::instances::Choice;
use maud::html;

use super::View;
use crate::explorer::layout::Page;
use crate::explorer::parts::{self, ROWS, choices, object_link, pager, size_cell};
use crate::html::Link;
use crate::render::heap::{count, size};

const MOST_CLASS_LINKS: usize = 3;

pub fn page(view: &View) -> Result<Page> {
    let (here, is_sample) = (view.here, view.here.get("show") == "sample");
    let choice = if is_sample { Choice::Sample(ROWS) } else { Choice::Largest(parts::page(here, "skip", ROWS)) };
    let found = inspect::instances::of(view.heap, here.get("class"), choice)?;
    let body = html! {
        p {
            (counted(found.objects, "reachable instance")) ", " (size(found.shallow))
            @if found.unreachable_objects > 0 { "; " (count(found.unreachable_objects)) " more already garbage" } "."
            @if found.class_objects.len() > 1 { " " (count(found.class_objects.len() as u64)) " loaders define this class." }
        }
        div.tools {
            (choices(here, "show", &[("", "Largest"), ("sample", "Sample")]))
            a href=(view.link("paths").and("target", &found.class)) { "Paths to all of them" }
            @for class in found.class_objects.iter().take(MOST_CLASS_LINKS) {
                a href=(Link::object(view.dump, class)) { "Statics of " (class) }
            }
        }
        table {
            tr { th { "Object" } th.number { "Shallow" } th.number { "Retained" } }
            @for row in &found.instances {
                tr { td.name { (object_link(view.dump, row)) } (size_cell(row.shallow)) (size_cell(row.retained)) }
            }
        }
        @if !is_sample { (pager(here, "skip", ROWS, found.objects)) }
    };
    Ok(Page::titled(&found.class, body))
}
