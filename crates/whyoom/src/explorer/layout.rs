//! What surrounds every page.

use std::time::Duration;

use maud::{DOCTYPE, Markup, html};

use super::Session;
use super::parts::text;
use super::session::Case;
use crate::html::Link;

/// Each with the pages that belong under it.
const DUMP_TABS: [(&str, &[&str]); 8] = [
    ("Summary", &["summary"]),
    ("Classes", &["classes", "instances", "object"]),
    ("Dominators", &["dominators", "picture"]),
    ("Paths", &["paths"]),
    ("What if", &["what-if"]),
    ("Loaders", &["loaders"]),
    ("Threads", &["threads"]),
    ("Query", &["query"]),
];

pub struct Page {
    pub title: String,
    pub body: Markup,
}

impl Page {
    /// With its title as a heading.
    pub fn titled(title: &str, body: Markup) -> Self {
        Self { title: title.to_owned(), body: html! { h1 { (text(title)) } (body) } }
    }
}

pub fn document(session: &Session, here: &Link, page: &Page) -> Markup {
    frame(session, here, page, false)
}

pub fn waiting(session: &Session, here: &Link, elapsed: Duration) -> Markup {
    let (phase, done, total) = session.progress().unwrap_or_else(|| ("Working".to_owned(), 0, 0));
    let body = html! {
        div.waiting role="status" {
            h1 { (text(&phase)) "…" }
            progress value=[(total > 0).then_some(done)] max=(total.max(1)) aria-label="Progress" {}
            p.quiet { (elapsed.as_secs()) " s" }
        }
    };
    frame(session, here, &Page { title: phase, body }, true)
}

fn frame(session: &Session, here: &Link, page: &Page, asks_again: bool) -> Markup {
    html! {
        (DOCTYPE)
        html lang="en" {
            head {
                meta charset="utf-8";
                meta name="viewport" content="width=device-width, initial-scale=1";
                @if asks_again { meta http-equiv="refresh" content="0"; }
                title { (text(&page.title)) " · whyoom" }
                link rel="stylesheet" href="./style.css";
                link rel="icon" href="./icon.svg";
                script type="module" src="./script.js" {}
            }
            body.explorer {
                a.skip href="#content" { "Skip to the content" }
                (navigation(session, here))
                main #content { (page.body) }
            }
        }
    }
}

/// The number of the dump that a URL is about.
pub fn dump_number(case: &Case, here: &Link) -> usize {
    here.number("dump").unwrap_or(case.dumps.len())
}

fn navigation(session: &Session, here: &Link) -> Markup {
    let tab = |title: &str, link: Link, pages: &[&str]| {
        html! { a href=(link) aria-current=[pages.contains(&here.page.as_str()).then_some("page")] { (title) } }
    };
    let plain = |title: &str, page: &str| tab(title, Link::parse(page, ""), &[page]);
    html! {
        nav.tabs aria-label="Views" {
            strong { "whyoom" }
            @if session.live.is_some() { (plain("Live", "live")) }
            @if let Some(case) = session.case_if_ready() {
                (plain("Diagnosis", ""))
                @for (title, pages) in DUMP_TABS.iter().filter(|_| !case.dumps.is_empty()) {
                    (tab(title, Link::to(pages[0], dump_number(&case, here)), pages))
                }
                @if case.diagnosis.dumps.len() > 1 { (plain("Diff", "diff")) }
                @if DUMP_TABS.iter().any(|(_, pages)| pages.contains(&here.page.as_str())) { (dumps(&case, here)) }
            }
        }
    }
}

/// Addresses mean nothing in another dump, so a view of one gives way to the classes.
fn dumps(case: &Case, here: &Link) -> Markup {
    let has_address = here.to_string().contains("=0x");
    let in_dump = |number| if has_address { Link::to("classes", number) } else { here.with("dump", number) };
    html! {
        span.dumps {
            @for (number, dump) in (1..).zip(&case.dumps) {
                @let name = dump.input.name();
                a href=(in_dump(number)) title=(text(name)) aria-current=[(number == dump_number(case, here)).then_some("true")] {
                    @if case.dumps.len() > 1 { (number) ": " }
                    (text(name.rsplit(['/', '\\']).next().unwrap_or(name)))
                }
            }
        }
    }
}
