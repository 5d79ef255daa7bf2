use finding::{Diagnosis, Evidence, Verdict};
use maud::{DOCTYPE, Markup, PreEscaped, html};

use super::{Room, STYLESHEET, bars, chart, findings, icicle, sweep};
use crate::render::words;

const LARGEST: usize = 2_000_000;
const POLICY: &str = "default-src 'none'; style-src 'unsafe-inline'; base-uri 'none'; form-action 'none'";
const GENERATOR: &str = concat!("whyoom ", env!("CARGO_PKG_VERSION"));

/// One file that needs no network, of less than 2 MB.
pub fn report(diagnosis: &Diagnosis) -> String {
    let mut room = Room::AMPLE;
    loop {
        let page = page(diagnosis, room).into_string();
        match room.halved() {
            Some(less) if page.len() >= LARGEST => room = less,
            _ => return page,
        }
    }
}

fn page(diagnosis: &Diagnosis, room: Room) -> Markup {
    html! {
        (DOCTYPE)
        html lang="en" {
            head {
                meta charset="utf-8";
                meta name="generator" content=(GENERATOR);
                meta http-equiv="Content-Security-Policy" content=(POLICY);
                meta name="viewport" content="width=device-width, initial-scale=1";
                title { (words::verdict(&diagnosis.verdict)) ": " (room.text(&diagnosis.verdict.headline)) }
                style { (PreEscaped(STYLESHEET)) }
            }
            body {
                main { (self::diagnosis(diagnosis, room, None)) }
                footer { "Written by " (GENERATOR) }
            }
        }
    }
}

/// `dump` is the number of the explorer's dump that the addresses are in.
pub fn diagnosis(diagnosis: &Diagnosis, room: Room, dump: Option<usize>) -> Markup {
    html! { (answer(diagnosis, room, dump)) (measurements(diagnosis, room)) }
}

fn answer(diagnosis: &Diagnosis, room: Room, dump: Option<usize>) -> Markup {
    html! {
        (verdict(&diagnosis.verdict, room))
        (section("Warnings", room.list(&diagnosis.warnings)))
        (section("Findings", html! {
            @for finding in room.first(&diagnosis.findings) {
                (findings::finding(finding, diagnosis.verdict.category, room, dump))
            }
            (room.rest(&diagnosis.findings))
        }))
        (section(words::cleared(&diagnosis.verdict), room.list(&diagnosis.cleared)))
    }
}

fn measurements(diagnosis: &Diagnosis, room: Room) -> Markup {
    html! {
        (section("Measurements", chart::charts(&diagnosis.series, room)))
        @if let [first, .., last] = &diagnosis.dumps[..] {
            (section("Growth between dumps", bars::growth(first, last, room)))
        }
        @if let Some(budget) = &diagnosis.budget { (section("Memory budget", bars::budget(budget, room))) }
        @if let Some(runs) = &diagnosis.sweep {
            (section("Starlark functions", sweep::heatmaps(runs, room)))
            (section("Builds by heap limit", sweep::plots(runs, room)))
        }
        @if let Some(root) = &diagnosis.dominators { (section("What retains the heap", icicle::icicle(root, room, None))) }
        (section("Evidence", evidence(&diagnosis.evidence, room)))
    }
}

/// Nothing, if there is no content.
pub fn section(title: &str, content: Markup) -> Markup {
    html! { @if !content.0.is_empty() { section { h2 { (title) } (content) } } }
}

fn verdict(verdict: &Verdict, room: Room) -> Markup {
    html! {
        header.verdict.(verdict.category.name()) {
            p.category { (words::verdict(verdict)) }
            h1 { (room.heading(&verdict.headline)) }
            @if !verdict.next_steps.is_empty() { h2 { "Next" } (room.list(&verdict.next_steps)) }
        }
    }
}

fn evidence(files: &[Evidence], room: Room) -> Markup {
    html! {
        @if !files.is_empty() {
            table {
                tr { th { "File" } th { "Read as" } th { "Contents" } }
                @for file in room.first(files) {
                    tr {
                        td.name { (room.text(&file.file)) }
                        td.word { (room.text(&file.kind)) }
                        td { (room.prose(&file.summary)) }
                    }
                }
            }
            (room.rest(files))
        }
    }
}
