//! The dominator tree as an icicle: each box is as wide as what it retains, under the box that retains it.

use finding::{Bytes, DominatorNode, counted};
use maud::{Markup, html};

use super::{Link, Room, percent};

const ROW: usize = 26;
const DEEPEST: usize = 12;
const NARROWEST: f64 = 0.003;
const NARROWEST_LABELLED: f64 = 0.04;
/// About how many characters fit the page's width.
const CHARACTERS_ACROSS: f64 = 150.0;

struct Cell<'a> {
    node: &'a DominatorNode,
    /// Which child to take at each level, from the root down to this node.
    way: Vec<usize>,
    left: f64,
    width: f64,
}

/// Gives the URL of the node that a way leads to.
pub type Zoom<'a> = &'a dyn Fn(&[usize]) -> Link;

pub fn icicle(root: &DominatorNode, room: Room, zoom: Option<Zoom>) -> Markup {
    let cells = layout(root, room.items * 16);
    let rows = cells.last().map_or(0, |cell| cell.way.len() + 1);
    html! {
        p.quiet { "Each box is as wide as the memory it retains, and hangs from the box that retains it." }
        svg.icicle width="100%" height=(rows * ROW) role=(if zoom.is_some() { "group" } else { "img" }) aria-label="Dominator tree" {
            @for cell in &cells {
                @match zoom {
                    Some(zoom) => a href=(zoom(&cell.way)) { (draw(cell, room)) },
                    None => (draw(cell, room)),
                }
            }
        }
    }
}

/// Level by level, so that it is the deepest boxes that are left out.
fn layout(root: &DominatorNode, most: usize) -> Vec<Cell<'_>> {
    let mut cells = vec![Cell { node: root, way: Vec::new(), left: 0.0, width: 1.0 }];
    let mut next = 0;
    while let Some(cell) = cells.get(next).filter(|cell| cell.way.len() + 1 < DEEPEST) {
        let (node, way, mut left, right) = (cell.node, cell.way.clone(), cell.left, cell.left + cell.width);
        for (at, child) in node.children.iter().enumerate() {
            let width = (child.bytes as f64 / root.bytes.max(1) as f64).min(right - left);
            if width >= NARROWEST && cells.len() < most {
                cells.push(Cell { node: child, way: [&way[..], &[at]].concat(), left, width });
                left += width;
            }
        }
        next += 1;
    }
    cells
}

/// Each box is an SVG of its own, which clips its label.
fn draw(cell: &Cell, room: Room) -> Markup {
    let (node, label) = (cell.node, room.text(&cell.node.label));
    let short = if cell.width > 0.4 || label.contains(' ') { &label } else { label.rsplit('.').next().unwrap_or("") };
    html! {
        svg x=(percent(cell.left)) y=(cell.way.len() * ROW) width=(percent(cell.width)) height=(ROW) {
            title { (label) ": " (Bytes(node.bytes)) " (" (percent(cell.width)) "), " (counted(node.objects, "object")) }
            rect width="100%" height="100%" fill-opacity=(format!("{:.2}", 0.14 + 0.26 * cell.width)) {}
            @if cell.width >= NARROWEST_LABELLED {
                // A clipped size would read as another.
                @let size_fits = (short.len() + 9) as f64 <= cell.width * CHARACTERS_ACROSS;
                text x="6" y="17" { (short) @if size_fits { " " tspan { (Bytes(node.bytes)) } } }
            }
        }
    }
}
