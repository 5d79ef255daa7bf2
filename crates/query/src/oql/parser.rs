use super::lexer::{Kind, Token, tokens};
use crate::Error;

/// The parser recurses, so nesting is bounded.
const DEEPEST: usize = 40;
const KEYWORDS: [&str; 17] = [
    "select",
    "from",
    "where",
    "union",
    "as",
    "and",
    "or",
    "not",
    "like",
    "in",
    "implements",
    "group",
    "order",
    "limit",
    "join",
    "having",
    "on",
];

pub type Result<T> = std::result::Result<T, Error>;

/// The object that a `SELECT` runs over.
pub struct Scope<'q> {
    pub alias: Option<&'q str>,
    /// Its name in the SQL.
    pub table: String,
}

/// A cursor over the tokens. `select`, `expression` and `member` have the grammar.
pub struct Parser<'q> {
    pub query: &'q str,
    pub tokens: Vec<Token<'q>>,
    pub next: usize,
    /// The innermost comes last.
    pub scopes: Vec<Scope<'q>>,
    pub classes: Vec<String>,
    depth: usize,
}

impl<'q> Parser<'q> {
    pub fn new(query: &'q str) -> Self {
        Self { query, tokens: tokens(query), next: 0, scopes: Vec::new(), classes: Vec::new(), depth: 0 }
    }

    pub fn peek(&self) -> Option<Token<'q>> {
        self.tokens.get(self.next).copied()
    }

    /// Whether these keywords or signs come next.
    pub fn sees(&self, words: &[&str]) -> bool {
        (self.next..).zip(words).all(|(at, word)| self.tokens.get(at).is_some_and(|token| token.is(word)))
    }

    pub fn eat(&mut self, word: &str) -> bool {
        let is_there = self.sees(&[word]);
        self.next += usize::from(is_there);
        is_there
    }

    pub fn take(&mut self, kind: Kind) -> Option<Token<'q>> {
        self.peek().filter(|token| token.kind == kind).inspect(|_| self.next += 1)
    }

    /// A word that is no keyword.
    pub fn name(&mut self) -> Option<&'q str> {
        if KEYWORDS.iter().any(|word| self.sees(&[word])) { None } else { Some(self.take(Kind::Word)?.text) }
    }

    pub fn expect(&mut self, word: &str) -> Result<()> {
        if self.eat(word) { Ok(()) } else { Err(self.expected(word)) }
    }

    pub fn expected(&self, what: &str) -> Error {
        let found = self.peek().map_or("the end", |token| token.text);
        self.error(format!("expected {what} in this OQL, but found {found}"))
            .suggest("OQL reads: SELECT * FROM [INSTANCEOF] java.lang.String s WHERE s.@retainedHeapSize > 100")
    }

    /// An error at the next token.
    pub fn error(&self, message: impl ToString) -> Error {
        Error::new(message).at(self.query, self.offset())
    }

    pub fn offset(&self) -> usize {
        self.peek().map_or(self.query.len(), |token| token.at)
    }

    pub fn nested<T>(&mut self, parse: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        if self.depth == DEEPEST {
            return Err(self
                .error("the query is nested too deeply")
                .suggest("Write it in SQL, and name parts with WITH."));
        }
        self.depth += 1;
        let parsed = parse(self);
        self.depth -= 1;
        parsed
    }

    /// A name such as `java.util.HashMap$Node[]`.
    pub fn class_name(&mut self) -> Result<String> {
        let mut name = self.name().ok_or_else(|| self.expected("a class"))?.to_owned();
        while self.eat(".") {
            name = format!("{name}.{}", self.take(Kind::Word).ok_or_else(|| self.expected("a name"))?.text);
        }
        while self.eat("[") {
            self.expect("]")?;
            name += "[]";
        }
        Ok(name)
    }
}
