//! Components that draw a diagnosis, and the report that puts them in one file.
//!
//! They use no script and no `style` attribute, so a page can forbid both. `maud` escapes all text.

pub mod bars;
pub mod chart;
pub mod findings;
pub mod icicle;
mod link;
mod page;
pub mod path;
mod room;
pub mod sweep;

pub use link::Link;
pub use page::{diagnosis, report, section};
pub use room::Room;

pub const STYLESHEET: &str = include_str!("style.css");

/// A share of an SVG's width or height, as an attribute.
fn percent(share: f64) -> String {
    format!("{:.2}%", if share.is_finite() { share.clamp(0.0, 1.0) * 100.0 } else { 0.0 })
}
