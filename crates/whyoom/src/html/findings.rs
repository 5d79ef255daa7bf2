//! A finding, with each holder drawn as the way from a GC root to the suspects.

use finding::{Finding, Holder, Step, counted};
use maud::{Markup, html};

use super::Room;
use crate::render::words;

pub fn finding(finding: &Finding, room: Room) -> Markup {
    html! {
        article.finding {
            h3 { (room.prose(&finding.title)) " " span.badge { (finding.confidence.name()) } }
            @if let Some(sentence) = words::frees(finding) { p.frees { (sentence) } }
            (room.list(&finding.details))
            @if let Some(sentence) = words::held_by(finding) {
                p { (sentence) }
                div.grid { @for each in room.first(&finding.holders) { (holder(each, room)) } }
                (room.rest(&finding.holders))
            }
            @if !finding.citations.is_empty() {
                dl.cited {
                    @for line in room.first(&finding.citations) {
                        dt title=(room.text(&line.file)) { (room.text(&words::place(line, false))) }
                        dd { (room.text(&words::quote(line))) }
                    }
                }
                (room.rest(&finding.citations))
            }
        }
    }
}

fn holder(holder: &Holder, room: Room) -> Markup {
    html! {
        figure.holder {
            figcaption {
                strong.name { (room.text(&holder.name)) }
                @if let Some(remedy) = holder.remedy { " " span.badge { (words::remedy(remedy)) } }
                p.quiet { (room.prose(&holder.description)) }
            }
            (path(&holder.path, room))
        }
    }
}

/// A long path keeps its two ends and the reference to cut.
pub fn path(steps: &[Step], room: Room) -> Markup {
    let cut = steps.iter().position(|step| step.holder);
    let ends = room.items.div_ceil(8);
    let shown = (0..steps.len()).filter(|&at| at < ends || at + ends >= steps.len() || Some(at) == cut);
    let mut next = 0;
    let with_gaps = shown.map(|at| (at - std::mem::replace(&mut next, at + 1), at));
    html! {
        ol.path {
            @for (gap, at) in with_gaps {
                @if gap > 0 { li { div.reference { "… " (counted(gap as u64, "more step")) } } }
                li.cut[steps[at].holder].freed[cut.is_some_and(|cut| at > cut)] { (step(&steps[at], room)) }
            }
        }
    }
}

fn step(step: &Step, room: Room) -> Markup {
    html! {
        div.reference {
            (room.text(&step.reference))
            @if step.repeats > 0 { ", and " (counted(step.repeats, "step")) " like it" }
            @if step.holder { " " mark { "cut here" } }
        }
        div.object { (room.text(&step.class)) " " span.quiet { (room.text(&step.address)) } }
    }
}
