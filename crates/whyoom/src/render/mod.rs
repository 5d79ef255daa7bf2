//! A diagnosis as text and as Markdown, and the wording that every format shares.

pub mod heap;
pub mod heatmap;
mod markdown;
pub mod plot;
mod screen;
mod text;
pub mod words;

use finding::Category;

pub use markdown::markdown;
pub(crate) use screen::fit_terminal;
pub use text::text;

/// Whether a file that begins so was rendered here. A saved JSON diagnosis is evidence, and does not count.
pub fn is_report(head: &str) -> bool {
    let opening = head.strip_prefix("## ").unwrap_or(head);
    let is_verdict =
        |label: &str| [":", " in ", " at ", " ("].iter().any(|next| opening.starts_with(&format!("{label}{next}")));
    Category::ALL.into_iter().map(words::category).any(is_verdict)
        || head.contains(r#"name="generator" content="whyoom"#)
}
