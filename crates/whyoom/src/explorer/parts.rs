//! Pieces that several pages have.

use inspect::ObjectRow;
use inspect::paths::Step;
use maud::{Markup, html};

use crate::html::path::{Stop, path};
use crate::html::{Link, Room};
use crate::render::heap::{count, path_text, percent, size};

pub const ROWS: usize = 50;

/// Foreign text, of bounded length, with what would hide or reorder it shown as escapes.
pub fn text(foreign: &str) -> String {
    Room::AMPLE.text(foreign)
}

/// A class name with its package set back.
pub fn class_name(name: &str) -> Markup {
    let (kind, name) = name.strip_prefix("class ").map_or(("", name), |name| ("class ", name));
    let (package, simple) = name
        .split_at_checked(java::package_of(name).len() + 1)
        .filter(|(package, _)| package.ends_with('.'))
        .unwrap_or(("", name));
    html! { (kind) span.package { (text(package)) } (text(simple)) }
}

pub fn object_link(dump: usize, object: &ObjectRow) -> Markup {
    html! {
        a href=(Link::object(dump, &object.address)) { (class_name(&object.class)) " " span.address { (object.address) } }
        @if let Some(preview) = &object.preview { " " span.preview { (text(preview)) } }
        @if object.strength != "strong" { " " span.badge { (object.strength) } }
    }
}

pub fn size_cell(bytes: u64) -> Markup {
    html! { td.number title={ (count(bytes)) " bytes" } { (size(bytes)) } }
}

pub fn share_cell(part: u64, whole: u64) -> Markup {
    html! {
        td.share {
            svg aria-hidden="true" { rect.base width="100%" height="100%" {} rect.added width=(percent(part, whole)) height="100%" {} }
            span { (percent(part, whole)) }
        }
    }
}

pub fn facts<'a>(pairs: impl IntoIterator<Item = (&'a str, Markup)>) -> Markup {
    html! { dl.facts { @for (label, value) in pairs { dt { (label) } dd { (value) } } } }
}

/// The part of a list that the URL's `key` asks for.
pub fn page(here: &Link, key: &str, size: usize) -> inspect::Page {
    inspect::Page { skip: here.number(key).unwrap_or(0), size }
}

pub fn pager(here: &Link, key: &str, size: usize, total: u64) -> Markup {
    let page = page(here, key, size);
    let end = total.min(page.end() as u64);
    html! {
        @if page.skip > 0 || end < total {
            nav.pager aria-label="Pages" {
                @if page.skip > 0 { a rel="prev" href=(here.with(key, page.skip.saturating_sub(size))) { "← Previous" } }
                span.quiet { (count(end.min((page.skip as u64).saturating_add(1)))) "–" (count(end)) " of " (count(total)) }
                @if end < total { a rel="next" href=(here.with(key, end)) { "Next →" } }
            }
        }
    }
}

/// Links that set `key` to each value; the first is the default.
pub fn choices(here: &Link, key: &str, options: &[(&str, &str)]) -> Markup {
    html! {
        span.choices {
            @for (value, title) in options {
                @let is_chosen = here.get(key) == *value;
                a href=(first_page(here).with(key, value)) aria-current=[is_chosen.then_some("true")] { (title) }
            }
        }
    }
}

pub fn first_page(here: &Link) -> Link {
    here.without(|key, _| key == "skip")
}

/// A form that sets `key`, and keeps the URL's values for `kept`.
pub fn search(here: &Link, key: &str, label: &str, action: &str, kept: &[&str]) -> Markup {
    html! {
        form.search action={ "./" (here.page) } {
            @for name in kept { @for value in here.all(name) { input type="hidden" name=(name) value=(value); } }
            input type="search" name=(key) value=(here.get(key)) placeholder=(label) aria-label=(label) spellcheck="false";
            button { (action) }
        }
    }
}

/// A path to tick, with a button that copies it as text.
pub fn path_card(dump: usize, title: &str, steps: &[Step]) -> Markup {
    let gaps = std::iter::once(0).chain(steps.iter().map(|step| step.skipped));
    let stops: Vec<Stop> = (steps.iter().zip(gaps))
        .map(|(step, gap)| Stop {
            reference: &step.reference,
            class: &step.class,
            address: &step.address,
            thread: step.thread.as_deref(),
            mark: None,
            gap,
            clear: step.clear.clone(),
        })
        .collect();
    html! {
        figure.holder {
            figcaption.tools { strong { (title) } button type="button" data-copy=(path_text(steps)) { "Copy" } }
            (path(&stops, Room::AMPLE, Some(dump)))
        }
    }
}

pub fn notice(message: &str) -> Markup {
    let lines: Vec<String> = message.lines().map(|line| text(line.trim())).collect();
    html! { p.notice { (lines.join("\n")) } }
}

/// A mistake in a form is shown under the form.
pub fn or_notice(result: inspect::Result<Markup>) -> Markup {
    result.unwrap_or_else(|error| notice(&error.to_string()))
}
