//! A [`Relation`] as one of SQLite's virtual tables.

use std::borrow::Cow;
use std::ffi::{CStr, CString, c_int};
use std::panic::AssertUnwindSafe;
use std::sync::Arc;

use rusqlite::vtab::{
    Context, DistinctMode, Filters, IndexConstraintOp, IndexInfo, Module, VTab, VTabConnection, VTabCursor,
    sqlite3_vtab, sqlite3_vtab_cursor,
};
use rusqlite::{Connection, Result};

use super::{Column, Relation, Request, Rows, Type};
use crate::address::COLLATION;
use crate::error::failure;

/// A plan's number is the column to look up or, from this bit up, the order: a digit for each column, plus one.
const SORTED: c_int = 1 << 24;
const ORDER_BASE: c_int = 64;

pub fn register(connection: &Connection, name: &str, relation: Arc<dyn Relation>) -> Result<()> {
    const MODULE: Module<Table> = Module::eponymous_only_module();
    connection.create_module(name, &MODULE, Some(AssertUnwindSafe(relation)))
}

#[repr(C)]
struct Table {
    base: sqlite3_vtab,
    relation: Arc<dyn Relation>,
}

// SAFETY: the only pointers are those in `base`, which SQLite alone uses, on the thread that has the connection.
unsafe impl Send for Table {}

// SAFETY: the struct is `repr(C)` and starts with `sqlite3_vtab`.
unsafe impl VTab for Table {
    type Aux = AssertUnwindSafe<Arc<dyn Relation>>;
    type Cursor<'a> = Cursor<'a>;

    fn connect(
        _: &mut VTabConnection,
        relation: Option<&Self::Aux>,
        _: &str,
        _: &str,
        _: &str,
        _: &[&str],
    ) -> Result<(Cow<'static, CStr>, Self)> {
        let relation = relation.ok_or_else(|| failure("a table has no source"))?.0.clone();
        let columns: Vec<String> = relation.columns().iter().map(declaration).collect();
        let schema = CString::new(format!("CREATE TABLE x({})", columns.join(",")))?;
        Ok((schema.into(), Self { base: sqlite3_vtab::default(), relation }))
    }

    fn best_index(&self, info: &mut IndexInfo) -> Result<bool> {
        let rows = if let Some((rows, constraint, column)) = self.best_lookup(info) {
            let mut usage = info.constraint_usage(constraint);
            usage.set_argv_index(1);
            usage.set_omit(true);
            info.set_idx_num(column);
            rows
        } else {
            let order = self.order(info).unwrap_or_default();
            info.set_order_by_consumed(!order.is_empty());
            info.set_idx_num(SORTED + order.iter().rfold(0, |code, column| code * ORDER_BASE + *column as c_int + 1));
            self.relation.row_count() + 100
        };
        info.set_estimated_rows(rows.max(1) as i64);
        info.set_estimated_cost(rows.max(1) as f64);
        Ok(true)
    }

    fn open(&self) -> Result<Cursor<'_>> {
        Ok(Cursor { base: sqlite3_vtab_cursor::default(), relation: &*self.relation, rows: None })
    }
}

impl Table {
    /// The number of rows, the constraint and the column of the narrowest lookup.
    fn best_lookup(&self, info: &IndexInfo) -> Option<(usize, usize, c_int)> {
        let lookups = info.constraints().enumerate().filter_map(|(at, constraint)| {
            let is_exact = constraint.operator() == IndexConstraintOp::SQLITE_INDEX_CONSTRAINT_EQ
                && matches!(info.collation(at), Ok("BINARY" | COLLATION));
            let column = usize::try_from(constraint.column()).ok().filter(|_| is_exact && constraint.is_usable())?;
            Some((self.relation.rows_per_value(column)?, at, constraint.column()))
        });
        lookups.min()
    }

    /// The order that ORDER BY or GROUP BY wants, if the relation has it. That spares SQLite a sort.
    fn order(&self, info: &IndexInfo) -> Option<Vec<usize>> {
        // SQLite gives GROUP BY the direction of the query's ORDER BY, though any will do.
        let is_any_direction = info.distinct() == DistinctMode::Grouped;
        let rising = info
            .order_bys()
            .map(|by| usize::try_from(by.column()).ok().filter(|_| is_any_direction || !by.is_order_by_desc()));
        rising.collect::<Option<Vec<usize>>>().filter(|columns| self.relation.can_sort(columns))
    }
}

fn declaration(column: &Column) -> String {
    let (affinity, collation) = match column.value_type {
        Type::Address => ("TEXT", COLLATION),
        Type::Integer => ("INTEGER", "BINARY"),
        Type::Real => ("REAL", "BINARY"),
        Type::Text => ("TEXT", "BINARY"),
    };
    let hidden = if column.is_hidden { "HIDDEN" } else { "" };
    format!("\"{}\" {affinity} {hidden} COLLATE {collation}", column.name.replace('"', "\"\""))
}

#[repr(C)]
struct Cursor<'a> {
    base: sqlite3_vtab_cursor,
    relation: &'a dyn Relation,
    /// `None` at the end.
    rows: Option<Box<dyn Rows + 'a>>,
}

// SAFETY: the struct is `repr(C)` and starts with `sqlite3_vtab_cursor`.
unsafe impl VTabCursor for Cursor<'_> {
    fn filter(&mut self, plan: c_int, _: Option<&CStr>, values: &Filters<'_>) -> Result<()> {
        self.rows = Some(match values.iter().next() {
            Some(value) => self.relation.rows(Request::Equal(plan as usize, value))?,
            None => {
                let codes = std::iter::successors(Some(plan - SORTED), |code| Some(code / ORDER_BASE));
                let order: Vec<usize> = codes.map_while(|code| usize::try_from(code % ORDER_BASE - 1).ok()).collect();
                self.relation.rows(Request::Sorted(&order))?
            }
        });
        self.next()
    }

    fn next(&mut self) -> Result<()> {
        self.rows.take_if(|rows| !rows.advance());
        Ok(())
    }

    fn eof(&self) -> bool {
        self.rows.is_none()
    }

    fn column(&self, context: &mut Context, column: c_int) -> Result<()> {
        self.rows.as_ref().map_or(Ok(()), |rows| context.set_result(rows.cell(column as usize)?))
    }

    fn rowid(&self) -> Result<i64> {
        Ok(self.rows.as_ref().map_or(0, |rows| rows.id()))
    }
}
