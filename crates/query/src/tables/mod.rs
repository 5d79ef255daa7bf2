//! The tables. Each is a [`Relation`]; `bridge` shows one to SQLite.

mod bridge;
mod instances;
mod listed;
mod listings;
mod objects;
mod refs;

use std::sync::Arc;

use rusqlite::types::ValueRef;
use rusqlite::{Connection, Result};
use serde::Serialize;

use crate::session::Session;
use crate::value::Cell;
use Type::{Address, Integer, Text};
pub(crate) use bridge::register;
pub(crate) use instances::Instances;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Type {
    Address,
    Integer,
    Real,
    Text,
}

/// A table that every dump has.
#[derive(Serialize)]
pub struct TableHelp {
    pub name: &'static str,
    pub about: &'static str,
    pub columns: &'static [(&'static str, Type)],
}

pub const TABLES: [&TableHelp; 7] = [&OBJECTS, &CLASSES, &REFS, &ROOTS, &LOADERS, &THREADS, &FRAMES];

const OBJECTS: TableHelp = TableHelp {
    name: "objects",
    about: "every object, reachable or not",
    columns: &[
        ("address", Address),
        ("class", Text),
        ("shallow", Integer),
        ("retained", Integer),
        ("dominator", Address),
        ("strength", Text),
        ("class_address", Address),
    ],
};

const CLASSES: TableHelp = TableHelp {
    name: "classes",
    about: "a row per class and loader, with the totals of its reachable instances",
    columns: &[
        ("address", Address),
        ("name", Text),
        ("superclass", Address),
        ("loader", Address),
        ("objects", Integer),
        ("shallow", Integer),
        ("retained", Integer),
        ("unreachable_objects", Integer),
        ("unreachable_bytes", Integer),
    ],
};

const REFS: TableHelp = TableHelp {
    name: "refs",
    about: "every reference",
    columns: &[
        ("source", Address),
        ("target", Address),
        ("kind", Text),
        ("field", Text),
        ("declared_by", Text),
        ("strength", Text),
    ],
};

const ROOTS: TableHelp =
    TableHelp { name: "roots", about: "GC roots", columns: &[("address", Address), ("class", Text), ("kind", Text)] };

const LOADERS: TableHelp = TableHelp {
    name: "loaders",
    about: "class loaders",
    columns: &[
        ("address", Address),
        ("class", Text),
        ("name", Text),
        ("parent", Address),
        ("classes", Integer),
        ("retained", Integer),
        ("strength", Text),
    ],
};

const THREADS: TableHelp = TableHelp {
    name: "threads",
    about: "live threads",
    columns: &[("address", Address), ("name", Text), ("class", Text), ("frames", Integer), ("retained", Integer)],
};

const FRAMES: TableHelp = TableHelp {
    name: "frames",
    about: "the threads' stacks; depth 0 is the innermost",
    columns: &[("thread", Address), ("depth", Integer), ("method", Text), ("file", Text), ("line", Integer)],
};

pub(crate) struct Column {
    pub name: String,
    pub value_type: Type,
    /// Left out of `*`.
    pub is_hidden: bool,
}

impl TableHelp {
    fn declared(&self) -> Vec<Column> {
        let column =
            |&(name, value_type): &(&str, Type)| Column { name: name.to_owned(), value_type, is_hidden: false };
        self.columns.iter().map(column).collect()
    }
}

/// Which rows SQLite wants.
pub(crate) enum Request<'a> {
    /// All, sorted by these columns. They are none unless [`Relation::can_sort`] agreed.
    Sorted(&'a [usize]),
    /// Those with this value in a column for which [`Relation::rows_per_value`] gave a number.
    Equal(usize, ValueRef<'a>),
}

pub(crate) trait Relation: Send + Sync {
    fn columns(&self) -> Vec<Column>;
    /// A guess, for the planner.
    fn row_count(&self) -> usize;
    /// A guess for a column that can be looked up, and `None` for the others.
    fn rows_per_value(&self, column: usize) -> Option<usize>;
    fn can_sort(&self, _columns: &[usize]) -> bool {
        false
    }
    fn rows(&self, request: Request<'_>) -> Result<Box<dyn Rows + '_>>;
}

pub(crate) trait Rows {
    /// Moves to the first row, or to the next. False at the end.
    fn advance(&mut self) -> bool;
    fn cell(&self, column: usize) -> Result<Cell<'_>>;
    /// The same for a row however it was found.
    fn id(&self) -> i64;
}

/// One of [`TABLES`].
pub(crate) fn open(table: &'static TableHelp, session: &Arc<Session>) -> Arc<dyn Relation> {
    let list = match table.name {
        "objects" => return Arc::new(objects::Objects(session.clone())),
        "refs" => return Arc::new(refs::Refs(session.clone())),
        "classes" => listings::classes,
        "roots" => listings::roots,
        "loaders" => listings::loaders,
        "threads" => listings::threads,
        _ => listings::frames,
    };
    Arc::new(listed::Listed::new(session.clone(), table, list))
}

pub(crate) fn register_all(connection: &Connection, session: &Arc<Session>) -> Result<()> {
    TABLES.into_iter().try_for_each(|table| register(connection, table.name, open(table, session)))
}
