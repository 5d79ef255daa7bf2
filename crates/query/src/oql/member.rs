//! Fields, attributes, elements and functions.

use super::expression::Term;
use super::lexer::Kind;
use super::parser::{Parser, Result};
use super::quoted;
use crate::Error;
use crate::hints::nearest;

pub const FUNCTIONS: [&str; 7] = ["toString", "toHex", "classof", "inbounds", "outbounds", "dominatorof", "dominators"];
const ATTRIBUTES: [&str; 8] =
    ["objectAddress", "usedHeapSize", "retainedHeapSize", "length", "displayName", "clazz", "name", "GCRootInfo"];
const AGGREGATES: [&str; 5] = ["count", "sum", "avg", "min", "max"];

impl Parser<'_> {
    /// An alias, a call, or a field or attribute of the innermost query's object.
    pub fn start_of_path(&mut self) -> Result<Term> {
        if self.sees(&["$", "{"]) {
            return Err(self.no_snapshot());
        }
        let current = Term::Row(self.scopes.last().map(|scope| scope.table.clone()).unwrap_or_default());
        let Some(token) = self.peek() else { return Err(self.expected("a value")) };
        if token.kind == Kind::Attribute {
            return self.member(current);
        }
        if token.kind == Kind::Word && self.sees(&[token.text, "("]) {
            return self.call(token.text);
        }
        let name = self.name().ok_or_else(|| self.expected("a value"))?;
        Ok(match self.scopes.iter().rfind(|scope| scope.alias == Some(name)) {
            Some(scope) => Term::Row(scope.table.clone()),
            None => field(current, name),
        })
    }

    /// Any number of `.field`, `.@attribute` and `[index]`.
    pub fn members(&mut self, mut term: Term) -> Result<Term> {
        loop {
            if self.eat(".") {
                term = self.member(term)?;
            } else if self.eat("[") {
                let index = self.value()?;
                self.expect("]")?;
                term = Term::Value(match term {
                    Term::List(list) => format!("(SELECT item FROM {list} LIMIT 1 OFFSET {index})"),
                    array => format!("element({}, {index})", array.into_sql()),
                });
            } else {
                return Ok(term);
            }
        }
    }

    fn member(&mut self, of: Term) -> Result<Term> {
        let token = self.take(Kind::Attribute).or_else(|| self.take(Kind::Word));
        let token = token.ok_or_else(|| self.expected("a field or an @attribute"))?;
        let name = if let Some(name) = token.text.strip_prefix('@') {
            name
        } else if self.eat("(") {
            // A getter is the attribute of its name.
            let is_bare = self.eat(")");
            let name = token.text.strip_prefix("get").unwrap_or(token.text);
            if !is_bare {
                ""
            } else if name == "size" {
                "length"
            } else {
                name
            }
        } else {
            return Ok(field(of, token.text));
        };
        attribute(of, name).ok_or_else(|| {
            let suggestion = match nearest(name, ATTRIBUTES) {
                Some(meant) => format!("Did you mean @{meant}?"),
                None => "Try SQL: SELECT address, text(address), size(address), field(address, 'name'), \
                         retained(address) FROM \"java.lang.Thread\""
                    .to_owned(),
            };
            Error::new(format!("{} has no translation", token.text)).at(self.query, token.at).suggest(suggestion)
        })
    }

    fn call(&mut self, name: &str) -> Result<Term> {
        if AGGREGATES.iter().any(|aggregate| aggregate.eq_ignore_ascii_case(name)) {
            return Err(self.only_in_sql(&format!("{name}()")));
        }
        let Some(function) = FUNCTIONS.into_iter().find(|known| known.eq_ignore_ascii_case(name)) else {
            return Err(match nearest(name, FUNCTIONS) {
                Some(meant) => {
                    self.error(format!("no such function: {name}")).suggest(format!("Did you mean {meant}?"))
                }
                None => self.only_in_sql(&format!("{name}()")),
            });
        };
        self.next += 2;
        let of = self.value()?;
        self.expect(")")?;
        let neighbours = |wanted: &str, known: &str| {
            Term::List(format!(
                "(SELECT DISTINCT {wanted} AS item FROM refs WHERE {known} = {of} AND strength(source) != 'unreachable')"
            ))
        };
        Ok(match function {
            "toString" => Term::Value(format!("to_string({of})")),
            "toHex" => Term::Value(format!("to_hex({of})")),
            "classof" => Term::ClassOf(of),
            "dominatorof" => Term::Value(format!("dominator({of})")),
            "inbounds" => neighbours("source", "target"),
            "outbounds" => neighbours("target", "source"),
            _ => Term::List(format!("(SELECT address AS item FROM objects WHERE dominator = {of})")),
        })
    }
}

fn field(of: Term, name: &str) -> Term {
    Term::Value(format!("field({}, {})", of.into_sql(), quoted(name)))
}

fn attribute(of: Term, name: &str) -> Option<Term> {
    let name = ATTRIBUTES.into_iter().find(|known| known.eq_ignore_ascii_case(name))?;
    Some(Term::Value(match (name, of) {
        ("clazz", of) => return Some(Term::ClassOf(of.into_sql())),
        ("name", Term::ClassOf(object)) => format!("class_of({object})"),
        ("length", Term::List(list)) => format!("(SELECT count(*) FROM {list})"),
        ("objectAddress", Term::Row(table)) => format!("{table}.address"),
        // The affinity and the collation let it equal a number.
        ("objectAddress", of) => format!("CAST({} AS TEXT) COLLATE address", of.into_sql()),
        ("usedHeapSize", of) => format!("shallow({})", of.into_sql()),
        ("retainedHeapSize", of) => format!("retained({})", of.into_sql()),
        ("length", of) => format!("size({})", of.into_sql()),
        ("name", of) => format!("text({})", of.into_sql()),
        ("GCRootInfo", of) => format!("(SELECT kind FROM roots WHERE address = {})", of.into_sql()),
        (_, of) => format!(
            "(SELECT label(a) || ' @ ' || a || coalesce('  ' || substr(text(a), 1, 256), '') FROM (SELECT {} AS a))",
            of.into_sql()
        ),
    }))
}
