//! A table that is small enough to be listed whole when it is first read.

use std::sync::{Arc, OnceLock};

use rusqlite::Result;
use rustc_hash::FxHashMap;

use super::{Column, Relation, Request, Rows, TableHelp, Type};
use crate::address;
use crate::error::failure;
use crate::session::Session;
use crate::value::Cell;

pub type Row = Vec<Cell<'static>>;
pub type Lister = fn(&Session) -> Result<Vec<Row>>;

#[derive(PartialEq, Eq, Hash)]
enum Key {
    Address(heap::Address),
    Text(String),
}

pub struct Listed {
    session: Arc<Session>,
    table: &'static TableHelp,
    list: Lister,
    rows: OnceLock<Result<Vec<Row>, String>>,
    /// For each column, the rows that have each value.
    indexes: Vec<OnceLock<FxHashMap<Key, Vec<usize>>>>,
}

impl Listed {
    pub fn new(session: Arc<Session>, table: &'static TableHelp, list: Lister) -> Self {
        let indexes = table.columns.iter().map(|_| OnceLock::new()).collect();
        Self { session, table, list, rows: OnceLock::new(), indexes }
    }
}

impl Relation for Listed {
    fn columns(&self) -> Vec<Column> {
        self.table.declared()
    }

    fn row_count(&self) -> usize {
        self.session.heap().classes().count()
    }

    fn rows_per_value(&self, column: usize) -> Option<usize> {
        match self.table.columns.get(column)? {
            ("address", _) => Some(1),
            (_, Type::Address) | ("name" | "class", _) => Some(5),
            _ => None,
        }
    }

    fn rows(&self, request: Request<'_>) -> Result<Box<dyn Rows + '_>> {
        let listed = self.rows.get_or_init(|| (self.list)(&self.session).map_err(|error| error.to_string()));
        let rows = listed.as_ref().map_err(failure)?;
        let chosen: Vec<usize> = match request {
            Request::Sorted(_) => (0..rows.len()).collect(),
            Request::Equal(column, value) => {
                let key = match self.table.columns[column].1 {
                    Type::Address => address::of(value).map(Key::Address),
                    _ => value.as_str().ok().map(|text| Key::Text(text.to_owned())),
                };
                let index = self.indexes[column].get_or_init(|| index(rows, column));
                key.and_then(|key| index.get(&key).cloned()).unwrap_or_default()
            }
        };
        Ok(Box::new(ListedRows { rows, chosen: chosen.into_iter(), current: 0 }))
    }
}

fn index(rows: &[Row], column: usize) -> FxHashMap<Key, Vec<usize>> {
    let mut index: FxHashMap<Key, Vec<usize>> = FxHashMap::default();
    for (at, row) in rows.iter().enumerate() {
        let key = match &row[column] {
            Cell::Address(address) => Key::Address(*address),
            Cell::Text(text) => Key::Text(text.to_string()),
            _ => continue,
        };
        index.entry(key).or_default().push(at);
    }
    index
}

struct ListedRows<'a> {
    rows: &'a [Row],
    chosen: std::vec::IntoIter<usize>,
    current: usize,
}

impl Rows for ListedRows<'_> {
    fn advance(&mut self) -> bool {
        self.chosen.next().map(|row| self.current = row).is_some()
    }

    fn cell(&self, column: usize) -> Result<Cell<'_>> {
        Ok(self.rows[self.current][column].borrowed())
    }

    fn id(&self) -> i64 {
        self.current as i64
    }
}
