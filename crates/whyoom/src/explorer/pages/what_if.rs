use anyhow::Result;
use finding::counted;
use inspect::what_if::WhatIf;
use maud::{Markup, html};

use super::View;
use crate::explorer::layout::Page;
use crate::explorer::parts::{class_name, or_notice, path_card, search, share_cell, size_cell, text};
use crate::html::path::ticking;
use crate::html::section;
use crate::render::heap::{count, freed};

const CLASSES: usize = 12;

pub fn page(view: &View) -> Result<Page> {
    let mut clear = [view.here.all("clear"), view.here.all("add")].concat();
    let mut seen = std::collections::HashSet::new();
    clear.retain(|reference| seen.insert(reference.clone()));
    let here = clear.iter().fold(view.link("what-if"), |link, reference| link.and("clear", reference));
    let outcome = (!clear.is_empty())
        .then(|| inspect::what_if::of(view.heap, &clear, CLASSES).map(|what_if| outcome(view, &clear, &what_if)));
    // A mistyped reference stays in its field, to be mended.
    let form = if matches!(outcome, Some(Err(_))) { view.here } else { &here };
    let body = html! {
        div.tools { (search(form, "add", "Class.field, ADDRESS.field or ADDRESS", "Clear this too", &["dump", "clear"])) }
        @match outcome {
            Some(outcome) => (or_notice(outcome)),
            None => p.quiet { "Name a reference here, or tick some on any path, to see what clearing them would free." },
        }
    };
    Ok(Page::titled("What if", body))
}

fn outcome(view: &View, clear: &[String], what_if: &WhatIf) -> Markup {
    let references = html! {
        @for (typed, cleared) in clear.iter().zip(&what_if.cleared) {
            p {
                label.name { input type="checkbox" name="clear" value=(typed) checked; " " (text(&cleared.name)) }
                " " span.quiet { (counted(cleared.references, "reference")) }
            }
        }
        @if let Some(steps) = &what_if.still_held { (path_card(view.dump, "Still held by this path", steps)) }
    };
    html! {
        header.verdict { h3 #frees { (freed(&what_if.frees, what_if.strong_bytes)) } }
        (section("Cleared", ticking(Some(view.dump), references)))
        @if !what_if.classes.is_empty() { (section("Freed", classes(view, what_if))) }
    }
}

fn classes(view: &View, what_if: &WhatIf) -> Markup {
    html! {
        table {
            tr { th { "Class" } th.number { "Objects" } th.number { "Size" } th { "Share" } }
            @for class in &what_if.classes {
                tr {
                    td.name { a href=(view.link("instances").and("class", &class.name)) { (class_name(&class.name)) } }
                    td.number { (count(class.objects)) }
                    (size_cell(class.bytes)) (share_cell(class.bytes, what_if.frees.bytes))
                }
            }
        }
    }
}
