//! Lays the panels of all JVMs out on one screen.

use std::time::Duration;

use finding::counted;
use triage::watch::{Measure, Track};

use super::panel::Panel;
use crate::term::{BOLD, DIM, RED, YELLOW, clip, paint, safe};

const GAP: usize = 2;
/// A heading, and two rows of panels with a title and one line of plot each.
const FEWEST_ROWS: usize = 5;

/// Exactly `rows` lines, each narrower than `columns`: a full line would make some terminals wrap.
pub fn frame(tracks: &[&Track], elapsed: Duration, news: Option<&str>, (columns, rows): (usize, usize)) -> Vec<String> {
    let (columns, rows) = (columns.saturating_sub(1), rows.saturating_sub(1));
    let shown = tracks.len().min(rows / FEWEST_ROWS).max(1);
    let sections = tracks.iter().take(shown).flat_map(|track| section(track, elapsed, columns, rows / shown));
    let mut lines: Vec<String> = sections.collect();
    lines.resize(rows, String::new());
    let hidden = tracks.len().saturating_sub(shown) as u64;
    let hidden = if hidden > 0 { format!(" No room for {}.", counted(hidden, "more JVM")) } else { String::new() };
    let help = format!("Charts span {}. Ctrl-C stops and gives the verdict.{hidden}", clock(elapsed));
    let (style, footer) = news.map_or((DIM, help), |news| (YELLOW, safe(news)));
    lines.push(paint(style, clip(&footer, columns)));
    lines
}

fn section(track: &Track, elapsed: Duration, columns: usize, rows: usize) -> Vec<String> {
    let across = if rows >= 16 { 2 } else { 3 };
    let down = Measure::ALL.len() / across;
    let (width, height) = (columns.saturating_sub(GAP * (across - 1)) / across, rows.saturating_sub(1) / down);
    let mut lines = vec![heading(track, columns)];
    for measures in Measure::ALL.chunks(across) {
        let draw = |measure: &Measure| {
            Panel { series: &track.series(*measure), seconds: elapsed.as_secs_f64(), width, height }.lines()
        };
        let panels: Vec<Vec<String>> = measures.iter().map(draw).collect();
        let row = |at: usize| {
            panels.iter().filter_map(|panel| panel.get(at).cloned()).collect::<Vec<_>>().join(&" ".repeat(GAP))
        };
        lines.extend((0..height).map(row));
    }
    lines
}

fn heading(track: &Track, columns: usize) -> String {
    let name = clip(&safe(&track.subject.to_string()), columns);
    let last = track.readings.last().map(|reading| reading.sample).unwrap_or_default();
    let (young, full, paused) = (last.young_collections, last.full_collections, last.paused_ms as f64 / 1000.0);
    let (style, state) = match track.has_ended {
        true => (RED, "  ended".to_owned()),
        false => (DIM, format!("  GC: {young} young, {full} full, {paused:.1} s paused")),
    };
    let has_room = crate::term::width(&name) + state.len() <= columns;
    paint(BOLD, name) + &paint(style, if has_room { &state } else { "" })
}

pub fn clock(elapsed: Duration) -> String {
    let seconds = elapsed.as_secs();
    format!("{}:{:02}:{:02}", seconds / 3600, seconds / 60 % 60, seconds % 60)
}

#[cfg(test)]
mod tests {
    use live::{Limits, Sample};
    use triage::watch::{Reading, Subject};

    use super::*;

    #[test]
    fn a_frame_fits_any_screen() {
        let limits = Limits { heap: Some(1 << 30), ..Limits::default() };
        let mut track = Track::new(Subject { pid: 7, name: "日本語\x1b[2J".repeat(9), limits });
        track
            .readings
            .extend((0..500).map(|n| Reading { ms: n * 1000, sample: Sample { heap: n << 21, ..Sample::default() } }));
        for size in [(80, 24), (200, 60), (40, 10), (20, 3)] {
            for count in [1, 2, 3, 9] {
                let lines = frame(&vec![&track; count], Duration::from_secs(500), None, size);
                assert_eq!(lines.len(), size.1);
                assert!(
                    lines.iter().all(|line| crate::term::width(line) < size.0 && !line.contains("\x1b[2J")),
                    "{size:?}"
                );
            }
        }
    }
}
