//! What `watch` shows while it runs: charts on a terminal, plain lines elsewhere.

mod frame;
mod panel;

use std::io::{self, IsTerminal, Write};

use terminal_size::{Height, Width, terminal_size};
use triage::watch::{Measure, Track, Watch};

use crate::term::{note, safe};

const ENTER: &str = "\x1b[?1049h\x1b[?25l";
const LEAVE: &str = "\x1b[?25h\x1b[?1049l";
const HOME: &str = "\x1b[H";
const CLEAR_LINE: &str = "\x1b[2K";
const CLEAR_BELOW: &str = "\x1b[J";
const LAST_ROW: &str = "\x1b[999;1H";

pub enum View {
    /// With the news so far, which is told again when the screen is given back.
    Charts(Vec<String>),
    Lines,
    /// Standard output is taken by a report for programs.
    NewsOnly,
}

impl View {
    pub fn open(may_print_lines: bool) -> Self {
        let is_capable = io::stdout().is_terminal() && std::env::var_os("TERM").is_none_or(|term| term != "dumb");
        match is_capable && write(ENTER).is_ok() {
            true => Self::Charts(Vec::new()),
            false if may_print_lines => Self::Lines,
            false => Self::NewsOnly,
        }
    }

    /// Shows at once, because a capture may follow that blocks the next frame.
    pub fn tell(&mut self, news: &str) {
        let Self::Charts(told) = self else { return note(news) };
        told.push(news.to_owned());
        let _ = write(&format!("{LAST_ROW}{CLEAR_LINE}{}", crate::term::clip(&safe(news), size().0)));
    }

    /// Fails when nobody reads any more.
    pub fn show(&self, watch: &Watch) -> io::Result<()> {
        let tracks: Vec<&Track> = watch.tracks().collect();
        match self {
            Self::Charts(told) => {
                let lines = frame::frame(&tracks, watch.elapsed(), told.last().map(String::as_str), size());
                let is_plain = anstream::AutoStream::choice(&io::stdout()) == anstream::ColorChoice::Never;
                let styled = |line: &String| {
                    if is_plain { anstream::adapter::strip_str(line).to_string() } else { line.clone() }
                };
                let lines: Vec<String> = lines.iter().map(|line| CLEAR_LINE.to_owned() + &styled(line)).collect();
                write(&format!("{HOME}{}{CLEAR_BELOW}", lines.join("\n")))
            }
            Self::Lines => {
                let alive = tracks.iter().filter(|track| !track.has_ended);
                write(
                    &alive
                        .map(|track| format!("{} {}\n", frame::clock(watch.elapsed()), line(track)))
                        .collect::<String>(),
                )
            }
            Self::NewsOnly => Ok(()),
        }
    }
}

impl Drop for View {
    fn drop(&mut self) {
        match self {
            Self::Charts(told) => {
                let _ = write(LEAVE);
                told.iter().for_each(|news| note(news));
            }
            Self::Lines => drop(write("\n")),
            Self::NewsOnly => {}
        }
    }
}

fn line(track: &Track) -> String {
    let levels = Measure::ALL
        .map(|measure| track.series(measure))
        .map(|series| format!("{} {}", series.name, panel::level(&series)));
    format!("{}: {}", safe(&track.subject.to_string()), levels.join(", "))
}

fn size() -> (usize, usize) {
    terminal_size().map_or((80, 24), |(Width(columns), Height(rows))| (columns.into(), rows.into()))
}

fn write(text: &str) -> io::Result<()> {
    let mut stdout = io::stdout().lock();
    stdout.write_all(text.as_bytes())?;
    stdout.flush()
}
