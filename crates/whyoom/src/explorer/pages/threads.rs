use anyhow::Result;
use finding::counted;
use inspect::threads::Thread;
use maud::{Markup, html};

use super::View;
use crate::explorer::layout::Page;
use crate::explorer::parts::{self, object_link, pager, search, text};
use crate::html::Link;
use crate::render::heap::{count, size, thread_traits};

const THREADS: usize = 25;

pub fn page(view: &View) -> Result<Page> {
    let here = view.here;
    let found = inspect::threads::of(view.heap, here.get("filter"), parts::page(here, "skip", THREADS))?;
    let body = html! {
        div.tools {
            (search(here, "filter", "Part of a thread's name", "Filter", &["dump"]))
            span.quiet {
                (counted(found.count, "thread"))
                @if found.virtual_count > 0 { ", " (count(found.virtual_count)) " of them virtual" }
                ", by what they retain"
            }
        }
        div.threads { @for (at, each) in found.threads.iter().enumerate() { (thread(view, each, at == 0)) } }
        (pager(here, "skip", THREADS, found.count))
    };
    Ok(Page::titled("Threads", body))
}

fn thread(view: &View, thread: &Thread, is_open: bool) -> Markup {
    html! {
        details.thread open[is_open] {
            summary {
                strong { (text(&thread.name)) } " " span.quiet { (thread_traits(thread)) }
                span.number { (size(thread.retained)) }
            }
            p.name {
                a href=(Link::object(view.dump, &thread.address)) { (text(&thread.class)) " " (thread.address) }
                @if let Some(loader) = &thread.context_loader { ", context loader " (object_link(view.dump, loader)) }
            }
            table {
                @for frame in &thread.frames {
                    tr { td.name { "at " (text(&frame.at)) } td.number { @if frame.retained > 0 { (size(frame.retained)) } } }
                    @for local in &frame.locals {
                        tr { td.name { div.local { (object_link(view.dump, local)) " " span.quiet { (size(local.retained)) } } } td {} }
                    }
                }
            }
        }
    }
}
