//! `SELECT`, `FROM` and `UNION`.

use super::expression::Term;
use super::lexer::Kind;
use super::parser::{Parser, Result, Scope};
use super::{quoted, whole};
use crate::Error;

const OBJECT_COLUMNS: [&str; 4] = ["address", "class", "shallow", "retained"];
const SQL_ONLY: [&str; 6] = ["group", "order", "limit", "join", "having", ","];

/// A translated query.
pub struct Select {
    pub sql: String,
    /// Whether its rows are objects, in [`OBJECT_COLUMNS`].
    is_objects: bool,
}

impl Select {
    /// The query as the right side of `IN`.
    pub fn into_set(self) -> String {
        if self.is_objects { format!("(SELECT address FROM ({}))", self.sql) } else { format!("({})", self.sql) }
    }
}

enum Source {
    Named(String),
    Pattern(String),
    /// Addresses, as the right side of `IN`.
    Set(String),
}

impl Parser<'_> {
    pub fn whole_query(&mut self) -> Result<String> {
        let select = self.select()?;
        self.eat(";");
        match self.peek() {
            None => Ok(select.sql),
            Some(token) if SQL_ONLY.iter().any(|word| token.is(word)) => Err(self.only_in_sql(token.text)),
            Some(_) => Err(self.expected("the end")),
        }
    }

    /// A query in brackets.
    pub fn subquery(&mut self) -> Result<Select> {
        self.expect("(")?;
        let select = self.nested(Self::select)?;
        self.expect(")")?;
        Ok(select)
    }

    fn select(&mut self) -> Result<Select> {
        let mut select = self.single_select()?;
        while self.eat("union") {
            let other = self.subquery()?;
            select.sql = format!("{} UNION ALL SELECT * FROM ({})", select.sql, other.sql);
            select.is_objects &= other.is_objects;
        }
        Ok(select)
    }

    /// The list needs the alias, so `FROM` and `WHERE` are read first.
    fn single_select(&mut self) -> Result<Select> {
        self.expect("SELECT")?;
        let (list, from) = (self.next, self.find_from()?);
        self.next = from + 1;
        let mut rows = self.from()?;
        if self.eat("where") {
            rows = format!("{rows} AND ({})", self.value()?);
        }
        let end = std::mem::replace(&mut self.next, list);
        let select = self.list(&rows)?;
        if self.next != from {
            return Err(self.expected("FROM"));
        }
        self.scopes.pop();
        self.next = end;
        Ok(select)
    }

    fn find_from(&self) -> Result<usize> {
        let mut depth = 0;
        for (at, token) in self.tokens.iter().enumerate().skip(self.next) {
            depth += i64::from(token.is("(")) - i64::from(token.is(")"));
            if depth == 0 && token.is("from") && !self.tokens[at - 1].is(".") {
                return Ok(at);
            }
        }
        Err(Error::new("this OQL has no FROM").at(self.query, self.query.len()).suggest("Add FROM java.lang.String s"))
    }

    /// Opens a scope, and gives `FROM ... WHERE ...`.
    fn from(&mut self) -> Result<String> {
        let (themselves, with_subclasses) = (self.eat("objects"), self.eat("instanceof"));
        let source = self.source()?;
        let (alias, table) = (self.name(), format!("o{}", self.scopes.len() + 1));
        let test = match (source, with_subclasses) {
            (Source::Named(name), false) if !themselves => format!("class = {}", quoted(&name)),
            (Source::Set(set), false) if themselves => format!("address IN {set}"),
            (source, _) => {
                let column = if themselves { "address" } else { "class_address" };
                format!("{column} IN {}", classes(source, with_subclasses))
            }
        };
        // MAT drops unreachable objects before any query.
        let sql = format!("FROM objects {table} WHERE {table}.{test} AND {table}.strength != 'unreachable'");
        self.scopes.push(Scope { alias, table });
        Ok(sql)
    }

    fn source(&mut self) -> Result<Source> {
        if self.sees(&["$", "{"]) {
            return Err(self.no_snapshot());
        }
        if self.sees(&["("]) {
            return Ok(Source::Set(self.subquery()?.into_set()));
        }
        if let Some(pattern) = self.take(Kind::Text) {
            return Ok(Source::Pattern(pattern.contents().to_owned()));
        }
        let mut addresses = Vec::new();
        while let Some(number) = self.take(Kind::Number) {
            let digits = number.text.strip_prefix("0x").and_then(|digits| u64::from_str_radix(digits, 16).ok());
            let address = digits.ok_or_else(|| {
                let error = Error::new("MAT's object numbers are its own").at(self.query, number.at);
                error.suggest("Use the address: SELECT * FROM objects WHERE address = '0x7f0012a8'")
            })?;
            addresses.push(format!("'{address:#x}'"));
            self.eat(",");
        }
        if !addresses.is_empty() {
            return Ok(Source::Set(format!("({})", addresses.join(", "))));
        }
        let name = self.class_name()?;
        self.classes.push(name.clone());
        Ok(Source::Named(name))
    }

    fn list(&mut self, rows: &str) -> Result<Select> {
        let distinct = if self.eat("distinct") { "DISTINCT " } else { "" };
        let retained_set = self.eat("as");
        if retained_set {
            self.expect("RETAINED")?;
            self.expect("SET")?;
        }
        let table = self.scopes.last().map(|scope| scope.table.clone()).unwrap_or_default();
        let alias = self.scopes.last().and_then(|scope| scope.alias);
        let is_itself = self.eat("*") || alias.is_some_and(|alias| self.sees(&[alias, "from"]) && self.eat(alias));
        let objects = if is_itself {
            format!("SELECT {} {rows}", OBJECT_COLUMNS.map(|column| format!("{table}.{column}")).join(", "))
        } else if self.eat("objects") || retained_set {
            self.objects(distinct, rows)?
        } else {
            return Ok(Select { sql: format!("SELECT {distinct}{} {rows}", self.columns()?), is_objects: false });
        };
        let all = format!("SELECT value FROM json_each((SELECT retained_set(address) FROM ({objects})))");
        let sql = if retained_set {
            format!("SELECT {} FROM objects WHERE address IN ({all})", OBJECT_COLUMNS.join(", "))
        } else {
            objects
        };
        Ok(Select { sql, is_objects: true })
    }

    /// The objects that an expression gives, be it one or a list for each row.
    fn objects(&mut self, distinct: &str, rows: &str) -> Result<String> {
        let addresses = match self.expression()? {
            Term::List(list) => format!("(SELECT json_group_array(item) FROM {list})"),
            single => format!("json_array({})", single.into_sql()),
        };
        let columns = OBJECT_COLUMNS.map(|column| format!("o.{column}")).join(", ");
        Ok(format!(
            "SELECT {distinct}{columns} FROM (SELECT {addresses} AS items {rows}) r \
             CROSS JOIN json_each(r.items) i CROSS JOIN objects o ON o.address = i.value"
        ))
    }

    fn columns(&mut self) -> Result<String> {
        let mut columns = Vec::new();
        loop {
            let start = self.offset();
            let value = self.value()?;
            let mut title = self.query[start..self.offset()].trim();
            if self.eat("as") {
                let name = self.take(Kind::Text).map(|text| text.contents()).or_else(|| self.name());
                title = name.ok_or_else(|| self.expected("a name for the column"))?;
            }
            columns.push(format!("{value} AS \"{}\"", title.replace('"', "\"\"")));
            if !self.eat(",") {
                return Ok(columns.join(", "));
            }
        }
    }

    /// For a query that names a class as OQL does, and uses what only SQL has.
    pub fn only_in_sql(&self, what: &str) -> Error {
        let error = self.error(format!("OQL has no {what}; SQL does, with the class in double quotes"));
        let is_plain = !self.tokens.iter().any(|token| {
            token.kind == Kind::Attribute
                || token.is("instanceof")
                || super::member::FUNCTIONS.iter().any(|name| token.is(name))
        });
        let sql = match self.classes.first() {
            Some(class) if is_plain => self.query.trim().replacen(class, &format!("\"{class}\""), 1),
            class => format!(
                "SELECT text(address), count(*), sum(retained(address)) FROM \"{}\" GROUP BY 1 ORDER BY 3 DESC LIMIT 20",
                class.map_or("java.lang.String", String::as_str)
            ),
        };
        error.suggest(format!("Try: {sql}"))
    }

    pub fn no_snapshot(&self) -> Error {
        self.error("${snapshot} is MAT's own")
            .suggest("Try: SELECT * FROM classes (or roots, threads, loaders or objects)")
    }
}

/// The addresses of the classes that a source names, as the right side of `IN`.
fn classes(source: Source, with_subclasses: bool) -> String {
    let test = match source {
        Source::Named(name) if with_subclasses => {
            return format!("(SELECT address FROM classes WHERE subclass_of(address, {}))", quoted(&name));
        }
        Source::Named(name) => format!("name = {}", quoted(&name)),
        Source::Pattern(pattern) => format!("name REGEXP {}", whole(&pattern)),
        Source::Set(set) => format!("address IN {set}"),
    };
    let named = format!("SELECT address FROM classes WHERE {test}");
    if !with_subclasses {
        return format!("({named})");
    }
    let below = "SELECT c.address FROM family f CROSS JOIN classes c ON c.superclass = f.address";
    format!("(WITH RECURSIVE family(address) AS ({named} UNION {below}) SELECT address FROM family)")
}
