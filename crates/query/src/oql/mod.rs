//! Translates the common forms of Eclipse MAT's OQL into SQL, in one pass and without a heap.

mod expression;
mod lexer;
mod member;
mod parser;
mod select;

use lexer::{Kind, Token};
use parser::Parser;

use crate::Error;

#[derive(Debug, PartialEq, Eq)]
pub struct Translation {
    pub sql: String,
    /// The classes that the query names in full, for the caller to check.
    pub classes: Vec<String>,
}

/// What has no translation gets an error that suggests SQL.
pub fn translate(query: &str) -> Result<Translation, Error> {
    let mut parser = Parser::new(query);
    let sql = parser.whole_query()?;
    Ok(Translation { sql, classes: parser.classes })
}

/// Whether a query has something that only OQL has.
pub fn looks_like_oql(query: &str) -> bool {
    let tokens = lexer::tokens(query);
    let has_sign = |at: usize| is_sign(&tokens[at..]) || (tokens[at].is("from") && is_source(&tokens[at + 1..]));
    tokens.first().is_some_and(|first| first.is("select")) && (0..tokens.len()).any(has_sign)
}

fn is_sign(tokens: &[Token<'_>]) -> bool {
    match tokens {
        [first, ..] if first.kind == Kind::Attribute || first.is("instanceof") || first.is("implements") => true,
        [first, next, ..] if first.is("retained") => next.is("set"),
        [first, next, ..] if first.is("$") => next.is("{"),
        [first, next, after, ..] if next.is("objects") => {
            (first.is("select") || first.is("distinct")) && !after.is(".")
        }
        [first, next, ..] if next.is("(") => member::FUNCTIONS.iter().any(|name| first.is(name)),
        [dot, name, next, ..] if dot.is(".") => {
            name.kind == Kind::Word && ["(", ".", "["].iter().any(|sign| next.is(sign))
        }
        _ => false,
    }
}

fn is_source(tokens: &[Token<'_>]) -> bool {
    match tokens {
        [first, ..] if first.kind == Kind::Number => true,
        [first, ..] if first.kind == Kind::Text => first.text.contains(['*', '\\', '|', '?']),
        // SQL has a table called objects too.
        [first, next, rest @ ..] if first.is("objects") => {
            next.kind != Kind::Word && (next.is("(") || next.kind != Kind::Sign)
                || rest.first().is_some_and(|dot| dot.is("."))
        }
        [first, next, ..] => first.kind == Kind::Word && (next.is(".") || next.is("[")),
        _ => false,
    }
}

fn quoted(text: &str) -> String {
    format!("'{}'", text.replace('\'', "''"))
}

/// A Java pattern matches the whole text; `REGEXP` looks for a part.
fn whole(pattern: &str) -> String {
    quoted(&format!("^(?:{pattern})$"))
}
