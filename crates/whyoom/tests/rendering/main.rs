//! The renderers of a diagnosis. `INSTA_UPDATE=always cargo test` rewrites the snapshots.

mod samples;

use anstream::adapter::strip_str;
use finding::{Category, Diagnosis, Line, Point};
use insta::assert_snapshot;
use whyoom::{html, render, term};

fn text(diagnosis: &Diagnosis, verbose: bool) -> String {
    strip_str(&render::text(diagnosis, verbose)).to_string()
}

#[test]
fn a_leak_in_each_form() {
    let leak = samples::loader_leak();
    assert_snapshot!("leak", text(&leak, false));
    assert_snapshot!("leak_verbose", text(&leak, true));
    assert_snapshot!("leak_markdown", render::markdown(&leak, true));
}

#[test]
fn no_form_says_to_cut_what_may_be_in_use() {
    let mut open = samples::loader_leak();
    open.verdict.category = Category::Undetermined;
    for shown in [text(&open, true), render::markdown(&open, true)] {
        assert!(shown.contains("<- holder") && !shown.contains("cut here"), "{shown}");
    }
    assert!(!html::report(&open).contains("cut here"));
}

#[test]
fn the_budget_reads_as_a_sum() {
    assert!(text(&samples::measured(), false).contains("Budget: heap 400 MiB (-Xmx) + metaspace 96 MiB (measured) +"));
}

#[test]
fn a_restated_title_leaves_its_confidence_on_the_verdict() {
    let mut leak = samples::loader_leak();
    leak.verdict.headline = leak.findings[0].title.clone();
    assert!(text(&leak, false).starts_with("LEAK in metaspace: 60 loaders that should be gone (likely)\n\n  Held by"));
}

#[test]
fn a_healthy_process_gets_one_line() {
    let healthy = samples::plain(Category::Healthy, None, "Nothing grows.", &[]);
    assert_eq!(text(&healthy, false), "HEALTHY: Nothing grows.\n");
}

#[test]
fn any_diagnosis_fits_one_screen_with_its_leading_holders() {
    for (count, words) in [(1, 5), (3, 30), (8, 10), (8, 400), (30, 60)] {
        let screen = text(&samples::crowded(count, &"word ".repeat(words)), false);
        assert!(screen.lines().count() <= 40 && screen.lines().all(|line| term::width(line) <= 100), "{screen}");
        for (finding, at) in (0..count.min(2)).flat_map(|finding| (0..count).map(move |at| (finding, at))) {
            assert!(screen.contains(&format!("app.Owner{finding}.field{at}")), "{screen}");
        }
        assert_eq!(screen.contains("--verbose shows the rest"), count > 1, "{screen}");
    }
}

#[test]
fn foreign_text_stays_text() {
    let diagnosis = samples::crowded(2, "<script>\"\x1b[2J\u{202e}\n# title");
    let page = html::report(&diagnosis);
    for shown in [&render::text(&diagnosis, true), &render::markdown(&diagnosis, true), &page] {
        assert!(!shown.contains("\x1b[2J") && !shown.contains(['\u{202e}']) && !shown.contains("\n# title"));
        assert!(shown.contains(r"\u{1b}[2J\u{202e}\n#"));
    }
    assert!(!page.contains("<script"));
}

#[test]
fn the_page_draws_every_measurement_and_needs_nothing_else() {
    let page = html::report(&samples::measured());
    std::fs::write(concat!(env!("CARGO_TARGET_TMPDIR"), "/report.html"), &page).unwrap();
    for part in ["cut here", "+24 MiB per hour", "+4.0 MiB", "64 MiB over", "256 MiB ✕", "app.Meter: 5.0 MiB"] {
        assert!(page.contains(part), "{part}");
    }
    assert!(page.contains("default-src 'none'") && render::is_report(&page[..1024]));
    assert!(["href=", "src=", "url(", "style="].iter().all(|outside| !page.contains(outside)));
}

#[test]
fn the_page_stays_under_two_megabytes() {
    let page = html::report(&samples::crowded(20, &"<\"".repeat(300)));
    assert!(page.len() < 2_000_000 && page.contains("more in <code>--format json"));
}

#[test]
fn degenerate_series_are_drawn_or_skipped() {
    for heights in [&[][..], &[1.0], &[0.0, 0.0], &[f64::NAN, 1.0, f64::INFINITY, -5.0]] {
        let mut diagnosis = samples::loader_leak();
        diagnosis.series[0].points = heights.iter().zip(0..).map(|(&y, x)| Point { x: x.into(), y }).collect();
        diagnosis.series[0].trend = Some(Line { slope: f64::NAN, intercept: 0.0 });
        assert_eq!(text(&diagnosis, false).contains('┤'), heights.len() > 1);
        assert!(!html::report(&diagnosis).contains("NaN"));
    }
}
