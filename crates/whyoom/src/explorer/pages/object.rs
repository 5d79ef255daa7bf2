use anyhow::{Context, Result};
use inspect::ObjectRow;
use inspect::object::{Member, Object, Request};
use maud::{Markup, html};

use super::View;
use crate::explorer::layout::Page;
use crate::explorer::parts::{self, ROWS, class_name, facts, object_link, pager, size_cell, text};
use crate::html::{Link, section};
use crate::render::heap::size;
use crate::term::safe;

const LONGEST_TEXT: usize = 20_000;
const REFERRERS: usize = 20;

pub fn page(view: &View) -> Result<Page> {
    let here = view.here;
    let (contents, referrers) = (parts::page(here, "skip", ROWS), parts::page(here, "referrers", REFERRERS));
    let request = Request { contents, referrers, longest_text: LONGEST_TEXT };
    let object = inspect::object::of(view.heap, &[here.get("address")], request)?.objects.pop().context("no object")?;
    let more = pager(here, "skip", ROWS, object.length.unwrap_or_default());
    let body = html! {
        (heading(view, &object))
        @if let Some(value) = &object.text {
            pre { @for line in value.lines() { (safe(line)) "\n" } @if object.text_is_cut { "…" } }
        }
        (section("Entries", html! { @if !object.entries.is_empty() { (entries(view, &object, contents.skip)) (more) } }))
        (section("Elements", html! { @if !object.elements.is_empty() { (members(view, "Index", &object.elements)) (more) } }))
        (section("Fields", members(view, "Field", &object.fields)))
        (section("Statics", members(view, "Field", &object.statics)))
        (section("Referrers", self::referrers(view, &object)))
    };
    Ok(Page::titled(&format!("{} {}", object.row.class, object.row.address), body))
}

fn heading(view: &View, object: &Object) -> Markup {
    let row = &object.row;
    let own_class = row.class.strip_prefix("class ");
    let dominator = object.dominator.as_ref().zip(object.dominator_class.as_ref());
    let known = [
        ("Size", Some(html! { (size(row.shallow)) " shallow, " strong { (size(row.retained)) " retained" } })),
        ("Value", row.preview.as_ref().filter(|_| object.text.is_none()).map(|value| html! { (text(value)) })),
        ("Strength", Some(html! { (row.strength) @if let Some(kind) = object.root { "; a GC root: " (kind) } })),
        (
            "Dominator",
            dominator.map(
                |(address, class)| html! { a.name href=(Link::object(view.dump, address)) { (class_name(class)) } },
            ),
        ),
        ("Loader", object.loader.as_ref().map(|loader| html! { span.name { (object_link(view.dump, loader)) } })),
    ];
    html! {
        div.tools {
            a #paths href=(view.link("paths").and("target", &row.address)) { "Paths from GC roots" }
            a href=(view.link("dominators").and("from", &row.address)) { "What it retains" }
            a href=(view.link("instances").and("class", own_class.unwrap_or(&row.class))) { "All instances" }
            @if let Some(class) = &object.class_object {
                a href=(Link::object(view.dump, class)) { @if own_class.is_some() { "Superclass" } @else { "Class and statics" } }
            }
        }
        (facts(known.into_iter().filter_map(|(label, value)| Some((label, value?)))))
    }
}

/// Two cells: the value, and what it retains.
fn value(view: &View, object: Option<&ObjectRow>, otherwise: &str) -> Markup {
    html! {
        @match object {
            Some(object) => { td.name { (object_link(view.dump, object)) } (size_cell(object.retained)) },
            None => { td.name.quiet[otherwise == "null"] { (text(otherwise)) } td {} },
        }
    }
}

fn members(view: &View, title: &str, members: &[Member]) -> Markup {
    html! {
        @if !members.is_empty() {
            table {
                tr { th.field { (title) } th { "Value" } th.number { "Retained" } }
                @for member in members {
                    tr { td.name { (text(&member.name)) } (value(view, member.object.as_ref(), &member.value)) }
                }
            }
        }
    }
}

fn entries(view: &View, object: &Object, skip: usize) -> Markup {
    let is_map = object.entries.iter().any(|entry| entry.key.is_some());
    html! {
        table {
            tr { th.number { "#" } @if is_map { th { "Key" } th.number { "Retained" } } th { "Value" } th.number { "Retained" } }
            @for (at, entry) in object.entries.iter().enumerate() {
                tr {
                    td.number.quiet { (skip + at) }
                    @if is_map { (value(view, entry.key.as_ref(), "null")) }
                    (value(view, entry.value.as_ref(), "null"))
                }
            }
        }
    }
}

fn referrers(view: &View, object: &Object) -> Markup {
    html! {
        @if object.referrer_count > 0 {
            table {
                tr { th { "Reference" } th { "From" } th.number { "Retained" } }
                @for referrer in &object.referrers {
                    tr { td.name { (text(&referrer.reference)) } (value(view, Some(&referrer.row), "")) }
                }
            }
            (pager(view.here, "referrers", REFERRERS, object.referrer_count))
        }
    }
}
