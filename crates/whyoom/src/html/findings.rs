//! A finding, with each holder drawn as the way from a GC root to the suspects.

use finding::{Category, Finding, Holder, Step};
use maud::{Markup, html};

use super::Room;
use super::path::{Mark, Stop, path, ticking};
use crate::render::words;

/// `dump` is the number of the explorer's dump that the paths are in.
pub fn finding(finding: &Finding, verdict: Category, room: Room, dump: Option<usize>) -> Markup {
    let is_fault = words::is_fault(finding, verdict);
    let mark = if is_fault { Mark::Cut } else { Mark::Holder };
    let holders = html! { div.grid { @for each in room.first(&finding.holders) { (holder(each, mark, room, dump)) } } };
    let has_paths = finding.holders.iter().any(|holder| !holder.path.is_empty());
    html! {
        article.finding {
            h3 { (room.heading(&finding.title)) " " span.badge { (finding.confidence.name()) } }
            @if let Some(sentence) = words::frees(finding) { p.frees[is_fault] { (sentence) } }
            (room.list(&finding.details))
            @if let Some(sentence) = words::held_by(finding) {
                p { (sentence) }
                (ticking(dump.filter(|_| has_paths), holders))
                (room.rest(&finding.holders))
            }
            (citations(finding, room))
        }
    }
}

fn citations(finding: &Finding, room: Room) -> Markup {
    html! {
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

fn holder(holder: &Holder, mark: Mark, room: Room, dump: Option<usize>) -> Markup {
    let remedy = holder.remedy.filter(|remedy| mark == Mark::Cut || *remedy == finding::Remedy::ReturnFromFrame);
    html! {
        figure.holder {
            figcaption {
                strong.name { (room.text(&holder.name)) }
                @if let Some(remedy) = remedy { " " span.badge { (words::remedy(remedy)) } }
                p.quiet { (room.prose(&holder.description)) }
            }
            (path(&stops(&holder.path, mark, room), room, dump.filter(|_| holder.path.iter().all(has_address))))
        }
    }
}

fn has_address(step: &Step) -> bool {
    step.address.starts_with("0x")
}

/// A long path keeps its two ends and the holder.
fn stops(steps: &[Step], mark: Mark, room: Room) -> Vec<Stop<'_>> {
    let ends = room.items.div_ceil(8);
    let (mut stops, mut gap) = (Vec::new(), 0u64);
    for (at, step) in steps.iter().enumerate() {
        if at < ends || at + ends >= steps.len() || step.holder {
            stops.push(Stop {
                reference: &step.reference,
                class: &step.class,
                address: &step.address,
                thread: None,
                mark: step.holder.then_some(mark),
                gap: std::mem::take(&mut gap).saturating_add(step.repeats),
                clear: clear(steps[..at].last(), step),
            });
        } else {
            gap = gap.saturating_add(step.repeats).saturating_add(1);
        }
    }
    stops
}

/// A field of the JDK's plumbing is cleared in this one object, and any other field wherever it is.
fn clear(above: Option<&Step>, step: &Step) -> Option<String> {
    let reference = step.reference.trim_start_matches("static ");
    match (above, reference.rsplit_once('.').filter(|_| !reference.contains(' '))) {
        (Some(above), Some((owner, field))) if java::is_jdk_class(owner) && !step.holder => {
            Some(format!("{}.{field}", above.address))
        }
        (_, Some(_)) => Some(reference.to_owned()),
        (_, None) => (step.holder || step.reference == "[]").then(|| step.address.clone()),
    }
}
