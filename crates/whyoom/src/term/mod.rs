//! Building blocks of terminal output. Text may be coloured freely: the destination removes what is not wanted.

mod chart;
mod progress;
mod table;
mod text;

use std::fmt::Display;
use std::io::Write;

use anstyle::{AnsiColor, Style};

pub use chart::chart;
pub use progress::Progress;
pub use table::{Align, Table};
pub use text::{clip, is_unsafe, safe, width, wrap};

pub const BOLD: Style = Style::new().bold();
pub const DIM: Style = Style::new().dimmed();
pub const RED: Style = AnsiColor::Red.on_default().bold();
pub const YELLOW: Style = AnsiColor::Yellow.on_default().bold();
pub const GREEN: Style = AnsiColor::Green.on_default().bold();
pub const CYAN: Style = AnsiColor::Cyan.on_default();

pub fn paint(style: Style, text: impl Display) -> String {
    format!("{style}{text}{style:#}")
}

/// Tells the user something on stderr, beside the result.
pub fn note(message: &str) {
    // A closed stderr must not stop the work.
    let _ = writeln!(anstream::stderr(), "{}", safe(message));
}
