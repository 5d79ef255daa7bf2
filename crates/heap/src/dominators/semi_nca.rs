//! Semi-NCA (Georgiadis, Tarjan and Werneck) on search numbers, with no recursion.

use bytemuck::{Pod, Zeroable};

use super::search::Edge;
use crate::Result;
use crate::store::{Column, prefetch};

const AHEAD: usize = 16;

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Link {
    ancestor: u32,
    /// The least semidominator on the way up to, but without, `ancestor`.
    least: u32,
}

/// Turns the search tree's `parents` into immediate dominators. `edges` are the others, sorted by target.
pub(super) fn dominate(parents: &mut [u32], edges: Column<Edge>) -> Result<()> {
    let semidominators = semidominators(parents, &edges)?;
    drop(edges);
    for number in 1..parents.len() {
        let mut dominator = parents[number];
        while dominator > semidominators[number] {
            dominator = parents[dominator as usize];
        }
        parents[number] = dominator;
    }
    Ok(())
}

fn semidominators(parents: &[u32], edges: &[Edge]) -> Result<Column<u32>> {
    let mut semidominators = Column::<u32>::zeroed(parents.len())?;
    let mut links = Column::<Link>::zeroed(parents.len())?;
    let (links, results) = (&mut *links, &mut *semidominators);
    let mut left = edges.len();
    for number in (1..parents.len()).rev() {
        let mut least = parents[number];
        while left > 0 && edges[left - 1].target as usize == number {
            left -= 1;
            if left >= 2 * AHEAD {
                prefetch(links, edges[left - 2 * AHEAD].source as usize);
                prefetch(links, links[edges[left - AHEAD].source as usize].ancestor as usize);
            }
            if least > 0 {
                least = least.min(evaluate(links, edges[left].source, number as u32));
            }
        }
        results[number] = least;
        links[number] = Link { ancestor: parents[number], least };
    }
    Ok(semidominators)
}

/// The best candidate that an edge from `source` gives. Numbers above `current` are linked. Halves the path.
#[inline(always)]
fn evaluate(links: &mut [Link], source: u32, current: u32) -> u32 {
    let (mut at, mut least) = (source, source);
    while at > current {
        let mut link = links[at as usize];
        if link.ancestor > current {
            let above = links[link.ancestor as usize];
            link = Link { ancestor: above.ancestor, least: link.least.min(above.least) };
            links[at as usize] = link;
        }
        (at, least) = (link.ancestor, least.min(link.least));
    }
    least
}
