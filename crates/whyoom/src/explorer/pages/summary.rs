use anyhow::Result;
use inspect::Amount;
use maud::{Markup, html};

use super::View;
use crate::explorer::layout::Page;
use crate::explorer::parts::{facts, share_cell, size_cell, text};
use crate::render::heap::{self as words, count};

pub fn page(view: &View) -> Result<Page> {
    let summary = inspect::summary::of(view.heap)?;
    let whole = summary.reachable_bytes + summary.unreachable_bytes;
    let body = html! {
        (facts(words::facts(&summary).into_iter().map(|(label, value)| (label, html! { (text(&value)) }))))
        div.grid {
            div { (amounts("Strength", "Size", &summary.by_strength, whole)) }
            div { (amounts("GC roots", "Retained", &summary.roots, whole)) }
        }
    };
    Ok(Page::titled("Summary", body))
}

fn amounts(title: &str, measure: &str, amounts: &[Amount], whole: u64) -> Markup {
    html! {
        table {
            tr { th { (title) } th.number { "Objects" } th.number { (measure) } th { "Share" } }
            @for amount in amounts {
                tr { td { (amount.name) } td.number { (count(amount.objects)) } (size_cell(amount.bytes)) (share_cell(amount.bytes, whole)) }
            }
        }
    }
}
