use anyhow::Result;
use finding::counted;
use inspect::paths::{Paths, Request};
use maud::{Markup, html};

use super::View;
use crate::explorer::layout::Page;
use crate::explorer::parts::{self, choices, pager, path_card, search, text};
use crate::html::path::ticking;
use crate::render::heap::{paths_lead, percent, size, without_path};

const PATHS: usize = 6;

pub fn page(view: &View) -> Result<Page> {
    let here = view.here;
    let request = Request {
        target: here.get("target"),
        weak: here.get("follow") == "weak",
        page: parts::page(here, "skip", PATHS),
    };
    let body = html! {
        div.tools {
            (search(here, "target", "A class or an address", "Find paths", &["dump", "follow"]))
            (choices(here, "follow", &[("", "Strong references"), ("weak", "Soft and weak too")]))
        }
        @if request.target.is_empty() {
            p.quiet { "Name a class to see what keeps its instances alive, or an address for one object." }
        } @else {
            (parts::or_notice(inspect::paths::of(view.heap, request).map(|paths| found(view, &paths))))
        }
    };
    Ok(Page::titled("Paths from GC roots", body))
}

fn found(view: &View, paths: &Paths) -> Markup {
    let title = |at: usize, path: &inspect::paths::Path| match paths.address {
        Some(_) => format!("Path {}", view.here.number("skip").unwrap_or(0) + at + 1),
        None => format!(
            "{} ({}), {}",
            counted(path.objects, "instance"),
            percent(path.objects, paths.objects),
            size(path.shallow)
        ),
    };
    let cards = html! { div.grid { @for (at, path) in paths.paths.iter().enumerate() { (path_card(view.dump, &title(at, path), &path.steps)) } } };
    html! {
        p { (text(&paths_lead(paths))) " " (without_path(paths).unwrap_or_default()) }
        @if !paths.paths.is_empty() { (ticking(Some(view.dump), cards)) }
        (pager(view.here, "skip", PATHS, paths.path_count))
    }
}
