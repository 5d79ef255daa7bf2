//! The dominator tree: what would go if an object went.

mod by_class;
mod by_object;

pub use by_class::by_class;
pub use by_object::by_object;
use heap::{Heap, ObjectId, Parent};
use serde::Serialize;

use crate::row::reading;
use crate::{ObjectRow, Page, Result, lookup};

/// It bounds the recursion over a result.
pub const DEEPEST: usize = 64;

#[derive(Clone, Copy, Debug)]
pub struct Request<'a> {
    /// An address, or `None` for the root.
    pub from: Option<&'a str>,
    pub depth: usize,
    /// Of the first level.
    pub page: Page,
    /// How many children a deeper node shows.
    pub width: usize,
    /// Addresses whose children are shown at any depth.
    pub opened: &'a [String],
}

#[derive(Debug, Serialize)]
pub struct Tree {
    /// `None` for the root.
    pub from: Option<ObjectRow>,
    pub retained: u64,
    #[serde(flatten)]
    pub below: Level,
}

/// The children of a node, the largest first.
#[derive(Debug, Default, Serialize)]
pub struct Level {
    pub children: Vec<Node>,
    /// The objects that are left out, and what they retain.
    pub other_objects: u64,
    pub other_retained: u64,
}

/// An object or, grouped by class, several.
#[derive(Debug, Serialize)]
pub struct Node {
    pub class: String,
    /// `None` for a group of several.
    pub address: Option<String>,
    pub objects: u64,
    pub shallow: u64,
    pub retained: u64,
    pub preview: Option<String>,
    #[serde(flatten)]
    pub below: Level,
}

impl Node {
    /// Whether it dominates anything, shown or not.
    pub fn has_children(&self) -> bool {
        self.retained > self.shallow
    }
}

fn start(heap: &Heap, request: Request) -> Result<Parent> {
    request.from.map_or(Ok(Parent::Root), |typed| lookup::object(heap, typed).map(Parent::Object))
}

fn tree(heap: &Heap, from: Option<ObjectId>, below: Level) -> Result<Tree> {
    let from = from.map(|object| reading(heap, |java| ObjectRow::of(java, object))).transpose()?;
    let retained = from.as_ref().map_or(heap.totals().reachable().bytes, |from| from.retained);
    Ok(Tree { from, retained, below })
}
