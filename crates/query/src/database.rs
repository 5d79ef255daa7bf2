use std::ops::ControlFlow;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use heap::Heap;
use rusqlite::config::DbConfig;
use rusqlite::hooks::{AuthAction, AuthContext, Authorization};
use rusqlite::{Connection, Statement};
use serde::Serialize;

use crate::session::{Catalog, Session};
use crate::tables::{self, Instances};
use crate::{Error, Value, address, functions, hints, oql};

/// How many of SQLite's instructions pass between two looks at the interrupt.
const STEPS_PER_LOOK: i32 = 1_000;

/// A heap that answers queries. Threads may share it; it keeps the indexes that its queries build.
pub struct Database {
    pub(crate) catalog: Arc<Catalog>,
}

/// Stops the queries that were given it or a clone of it.
#[derive(Clone, Default)]
pub struct Interrupt(Arc<AtomicBool>);

impl Interrupt {
    pub fn raise(&self) {
        self.0.store(true, Relaxed);
    }

    pub fn is_raised(&self) -> bool {
        self.0.load(Relaxed)
    }
}

impl From<Arc<AtomicBool>> for Interrupt {
    fn from(flag: Arc<AtomicBool>) -> Self {
        Self(flag)
    }
}

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Heading {
    pub columns: Vec<String>,
    /// The SQL that ran, if the query was OQL.
    pub sql: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Table {
    #[serde(flatten)]
    pub heading: Heading,
    pub rows: Vec<Vec<Value>>,
    /// Whether there were more rows than the limit.
    pub truncated: bool,
}

impl Database {
    pub fn new(heap: Arc<Heap>) -> Self {
        Self { catalog: Arc::new(Catalog::new(heap)) }
    }

    /// Runs SQL or OQL, and keeps the first `limit` rows.
    pub fn run(&self, query: &str, limit: usize, interrupt: &Interrupt) -> Result<Table, Error> {
        let (mut rows, mut truncated) = (Vec::new(), false);
        let heading = self.stream(query, interrupt, |_, row| {
            truncated = rows.len() == limit;
            rows.extend((!truncated).then_some(row));
            if truncated { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
        })?;
        Ok(Table { heading, rows, truncated })
    }

    /// Runs SQL or OQL, and hands over each row as it comes.
    pub fn stream(
        &self,
        query: &str,
        interrupt: &Interrupt,
        mut take: impl FnMut(&Heading, Vec<Value>) -> ControlFlow<()>,
    ) -> Result<Heading, Error> {
        let session = Arc::new(Session::new(self.catalog.clone()));
        let connection = connect(&session, interrupt.clone()).map_err(Error::new)?;
        let mut compiler =
            Compiler { connection: &connection, session: &session, query, tables: Vec::new(), columns: Vec::new() };
        let (mut statement, sql) = compiler.compile()?;
        let heading = Heading { columns: statement.column_names().map(Into::into).collect(), sql };

        let explain = |error| {
            if interrupt.is_raised() {
                return Error { interrupted: true, ..Error::new("the query was interrupted") };
            }
            hints::explain(&self.catalog, query, &[], &error)
        };
        let mut rows = statement.raw_query();
        while let Some(row) = rows.next().map_err(explain)? {
            let values = (0..heading.columns.len()).map(|column| row.get_ref(column).map(Value::from));
            if take(&heading, values.collect::<Result<_, _>>().map_err(explain)?).is_break() {
                break;
            }
        }
        session.finish().map_err(|error| Error::new(format!("cannot read the dump: {error}")))?;
        Ok(heading)
    }

    /// The columns of a class's table.
    pub fn columns_of(&self, class: &str) -> Result<Vec<String>, Error> {
        hints::check_class(&self.catalog, class, class)?;
        Ok(Instances::new(Arc::new(Session::new(self.catalog.clone())), class).column_names().collect())
    }
}

fn connect(session: &Arc<Session>, interrupt: Interrupt) -> rusqlite::Result<Connection> {
    let mut connection = Connection::open_in_memory()?;
    // Otherwise a mistyped "column" would silently be text.
    connection.set_db_config(DbConfig::SQLITE_DBCONFIG_DQS_DML, false)?;
    connection.create_collation(address::COLLATION, address::compare)?;
    tables::register_all(&connection, session)?;
    functions::register(&connection, session)?;
    connection.progress_handler(STEPS_PER_LOOK, Some(move || interrupt.is_raised()))?;
    connection.authorizer(Some(|request: AuthContext<'_>| match request.action {
        AuthAction::Function { function_name: "load_extension" | "fts3_tokenizer" } => Authorization::Deny,
        AuthAction::Select | AuthAction::Read { .. } | AuthAction::Function { .. } | AuthAction::Recursive => {
            Authorization::Allow
        }
        _ => Authorization::Deny,
    }))?;
    Ok(connection)
}

struct Compiler<'a> {
    connection: &'a Connection,
    session: &'a Arc<Session>,
    query: &'a str,
    /// The classes' tables that the query names, and their columns.
    tables: Vec<String>,
    columns: Vec<String>,
}

impl<'a> Compiler<'a> {
    /// Whatever is valid SQL is SQL. Gives the translation too, if the query is OQL.
    fn compile(&mut self) -> Result<(Statement<'a>, Option<String>), Error> {
        let (catalog, query) = (&*self.session.catalog, self.query);
        match self.prepare(query) {
            Ok(statement) => Ok((statement, None)),
            Err(_) if oql::looks_like_oql(query) => {
                let translation = oql::translate(query)?;
                translation.classes.iter().try_for_each(|class| hints::check_class(catalog, query, class))?;
                let statement = self.prepare(&translation.sql).map_err(|error| Error { position: None, ..error })?;
                Ok((statement, Some(translation.sql)))
            }
            Err(error) => Err(error),
        }
    }

    fn prepare(&mut self, sql: &str) -> Result<Statement<'a>, Error> {
        let catalog = &*self.session.catalog;
        loop {
            let error = match self.connection.prepare(sql) {
                Ok(statement) => return hints::check_statement(sql, &statement).map(|()| statement),
                Err(error) => error,
            };
            // A dump has tens of thousands of classes, so each gets its table when SQLite misses it.
            let message = hints::message_of(&error);
            let class =
                message.strip_prefix("no such table: ").filter(|name| !self.tables.iter().any(|known| known == name));
            let Some(class) = class.filter(|name| catalog.class_rank(name).is_some()) else {
                return Err(hints::explain(catalog, sql, &self.columns, &error));
            };
            hints::check_case(catalog, sql, class)?;
            let table = Instances::new(self.session.clone(), class);
            self.columns.extend(table.column_names());
            self.tables.push(class.to_owned());
            tables::register(self.connection, class, Arc::new(table)).map_err(Error::new)?;
        }
    }
}
