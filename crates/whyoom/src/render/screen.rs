//! Fits text on one screen by leaving out what matters least.

use std::cmp::Reverse;
use std::sync::OnceLock;

use crate::term::width;

const WIDEST: usize = 100;
/// A chart needs this much.
const NARROWEST: usize = 80;
const ROWS: usize = 40;

static COLUMNS: OnceLock<usize> = OnceLock::new();

/// Makes all later text as narrow as the terminal, if the output is one.
pub fn fit_terminal() {
    let terminal = terminal_size::terminal_size_of(std::io::stdout());
    COLUMNS.get_or_init(|| terminal.map_or(WIDEST, |(width, _)| usize::from(width.0).clamp(NARROWEST, WIDEST)));
}

pub fn columns() -> usize {
    COLUMNS.get().copied().unwrap_or(WIDEST)
}

/// How much a block matters. Rank 0 is never left out; higher ranks go first.
pub type Rank = usize;

/// Lines that are shown together, or replaced together by a shorter form.
struct Block {
    lines: Vec<String>,
    short: Vec<String>,
    rank: Rank,
    is_whole: bool,
}

/// Paragraphs of blocks. A blank line stands between the paragraphs that show anything.
#[derive(Default)]
pub struct Screen {
    paragraphs: Vec<Vec<Block>>,
}

impl Screen {
    pub fn paragraph(&mut self) {
        self.paragraphs.push(Vec::new());
    }

    pub fn add(&mut self, rank: Rank, lines: Vec<String>) {
        self.add_or(rank, lines, Vec::new());
    }

    /// Adds lines, with those that stand in for them when there is no room.
    pub fn add_or(&mut self, rank: Rank, lines: Vec<String>, short: Vec<String>) {
        if let Some(paragraph) = self.paragraphs.last_mut() {
            paragraph.push(Block { lines, short, rank, is_whole: true });
        }
    }

    pub fn whole(&self) -> String {
        self.lines().into_iter().flat_map(|line| [line, "\n"]).collect()
    }

    /// At most one screen. `footer` ends it if anything is left out, or if `is_partial` says that it already was.
    pub fn fitted(mut self, footer: &str, is_partial: bool) -> String {
        if !is_partial && self.rows() <= ROWS {
            return self.whole();
        }
        let order = self.least_important_first();
        let mut shed = Vec::new();
        for at in order {
            if self.rows() < ROWS {
                break;
            }
            self.paragraphs[at.0][at.1].is_whole = false;
            shed.push(at);
        }
        // A tall block may have left room for short ones that went before it.
        for (paragraph, block) in shed.into_iter().rev() {
            self.paragraphs[paragraph][block].is_whole = true;
            self.paragraphs[paragraph][block].is_whole = self.rows() < ROWS;
        }
        self.whole() + footer + "\n"
    }

    fn least_important_first(&self) -> Vec<(usize, usize)> {
        let mut order = Vec::new();
        for (paragraph, blocks) in self.paragraphs.iter().enumerate() {
            order.extend(blocks.iter().enumerate().map(|(index, block)| (block.rank, paragraph, index)));
        }
        order.sort_by_key(|place| Reverse(*place));
        order.into_iter().filter(|(rank, ..)| *rank > 0).map(|(_, paragraph, index)| (paragraph, index)).collect()
    }

    fn lines(&self) -> Vec<&str> {
        let mut lines = Vec::new();
        for blocks in &self.paragraphs {
            let shown = blocks.iter().flat_map(|block| if block.is_whole { &block.lines } else { &block.short });
            let mut shown = shown.map(String::as_str).peekable();
            if !lines.is_empty() && shown.peek().is_some() {
                lines.push("");
            }
            lines.extend(shown);
        }
        lines
    }

    /// The rows that a terminal needs, which folds a line that is too long.
    fn rows(&self) -> usize {
        self.lines().into_iter().map(|line| width(line).div_ceil(columns()).max(1)).sum()
    }
}
