//! Semi-NCA (Georgiadis, Tarjan and Werneck) on search numbers, with no recursion.

use bytemuck::{Pod, Zeroable};

use super::search::Edge;
use crate::store::{Column, prefetch};
use crate::{Bits, ObjectId, Result};

const AHEAD: usize = 16;

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Link {
    ancestor: u32,
    /// The least semidominator on the way up to, but without, `ancestor`.
    least: u32,
}

/// Turns the search tree's `parents` into immediate dominators. `edges` are those outside it, sorted by target.
pub(super) fn dominate(parents: &mut [u32], refers_to_parent: &Bits, edges: Column<Edge>) -> Result<()> {
    let semidominators = semidominators(parents, refers_to_parent, &edges)?;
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

fn semidominators(parents: &[u32], refers_to_parent: &Bits, edges: &[Edge]) -> Result<Column<u32>> {
    let mut semidominators = Column::<u32>::streamed(parents.len())?;
    let mut links = Column::<Link>::zeroed(parents.len())?;
    let (links, results) = (&mut *links, &mut *semidominators);
    let mut left = edges.len();
    for number in (1..parents.len()).rev() {
        // Until its turn, a result is the complement of the best candidate from the children, so zero is none.
        let mut least = parents[number].min(!results[number]);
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
        if refers_to_parent.contains(ObjectId::from_index(number)) {
            let candidate = &mut results[parents[number] as usize];
            *candidate = (!least).max(*candidate);
        }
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
