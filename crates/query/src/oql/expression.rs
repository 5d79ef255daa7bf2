//! Operators and literals. OQL binds them as SQL does, so they are passed on in the order that they come.

use super::lexer::Kind;
use super::parser::{Parser, Result};
use super::{quoted, whole};

const PLAIN_OPERATORS: [&str; 11] = ["<", "<=", ">", ">=", "+", "-", "*", "%", "AND", "OR", "<>"];

/// A translated expression, and what is known of its type.
pub enum Term {
    /// A row of `objects`, by its name in the SQL.
    Row(String),
    /// The address of an object's class, by the address of that object.
    ClassOf(String),
    Value(String),
    /// A subquery in brackets whose one column is `item`.
    List(String),
}

impl Term {
    pub fn into_sql(self) -> String {
        match self {
            Self::Row(table) => format!("{table}.address"),
            Self::ClassOf(object) => format!("class_address({object})"),
            Self::Value(sql) => sql,
            Self::List(list) => format!("(SELECT group_concat(item, ' ') FROM {list})"),
        }
    }
}

impl Parser<'_> {
    pub fn value(&mut self) -> Result<String> {
        Ok(self.expression()?.into_sql())
    }

    pub fn expression(&mut self) -> Result<Term> {
        self.nested(|parser| {
            let mut term = parser.operand()?;
            while let Some(rest) = parser.operation()? {
                term = Term::Value(format!("{} {rest}", term.into_sql()));
            }
            Ok(term)
        })
    }

    /// An operator and its right side.
    fn operation(&mut self) -> Result<Option<String>> {
        let not = if self.eat("not") { "NOT " } else { "" };
        if self.eat("like") {
            let pattern = self.take(Kind::Text).ok_or_else(|| self.expected("a regular expression in quotes"))?;
            return Ok(Some(format!("{not}REGEXP {}", whole(pattern.contents()))));
        }
        if self.eat("in") {
            return Ok(Some(format!("{not}IN {}", self.set()?)));
        }
        if !not.is_empty() {
            return Err(self.expected("LIKE or IN"));
        }
        let operator = match self.peek().map_or("", |token| token.text) {
            // In OQL null equals null, and 1 / 2 is a half.
            "=" => "IS",
            "!=" => "IS NOT",
            "/" => "* 1.0 /",
            other => match PLAIN_OPERATORS.iter().find(|operator| operator.eq_ignore_ascii_case(other)) {
                Some(operator) => operator,
                None => return Ok(None),
            },
        };
        self.next += 1;
        Ok(Some(format!("{operator} {}", self.operand()?.into_sql())))
    }

    fn set(&mut self) -> Result<String> {
        if self.sees(&["(", "select"]) {
            return Ok(self.subquery()?.into_set());
        }
        if self.eat("(") {
            let mut values = vec![self.value()?];
            while self.eat(",") {
                values.push(self.value()?);
            }
            self.expect(")")?;
            return Ok(format!("({})", values.join(", ")));
        }
        match self.operand()? {
            Term::List(list) => Ok(list),
            array => Ok(format!("(SELECT target FROM refs WHERE source = {} AND kind = 'element')", array.into_sql())),
        }
    }

    fn operand(&mut self) -> Result<Term> {
        if let Some(prefix) = ["-", "+", "NOT"].into_iter().find(|prefix| self.eat(prefix)) {
            return Ok(Term::Value(format!("{prefix} {}", self.nested(Self::operand)?.into_sql())));
        }
        let start = self.primary()?;
        let term = self.members(start)?;
        if self.eat("implements") { self.implements(&term.into_sql()).map(Term::Value) } else { Ok(term) }
    }

    fn primary(&mut self) -> Result<Term> {
        if let Some(text) = self.take(Kind::Text) {
            // A field of type char is a number.
            let is_char = text.text.starts_with('\'') && text.contents().chars().count() == 1;
            let sql = quoted(text.contents());
            return Ok(Term::Value(if is_char { format!("unicode({sql})") } else { sql }));
        }
        if let Some(number) = self.take(Kind::Number) {
            let suffixes: &[char] =
                if number.text.starts_with("0x") { &['L', 'l'] } else { &['L', 'l', 'F', 'f', 'D', 'd'] };
            return Ok(Term::Value(number.text.trim_end_matches(suffixes).to_owned()));
        }
        if let Some(word) = ["NULL", "TRUE", "FALSE"].into_iter().find(|word| self.eat(word)) {
            return Ok(Term::Value(word.to_owned()));
        }
        if self.sees(&["(", "select"]) {
            return Ok(Term::Value(self.subquery()?.into_set()));
        }
        if self.eat("(") {
            let inner = self.expression()?;
            self.expect(")")?;
            return Ok(if let Term::Value(sql) = inner { Term::Value(format!("({sql})")) } else { inner });
        }
        self.start_of_path()
    }

    /// `IMPLEMENTS` asks which of MAT's own interfaces stands for an object.
    fn implements(&mut self, object: &str) -> Result<String> {
        const PRIMITIVE: &str = r"'^(boolean|char|float|double|byte|short|int|long)\[\]$'";
        let unknown = self.error("a dump does not say which interfaces a class implements");
        let name = self.class_name()?;
        Ok(match name.strip_prefix("org.eclipse.mat.snapshot.model.").unwrap_or(&name) {
            "IObject" => format!("(label({object}) IS NOT NULL)"),
            "IClass" => format!("(label({object}) GLOB 'class *')"),
            "IClassLoader" => format!("instance_of({object}, 'java.lang.ClassLoader')"),
            "IInstance" => format!(r"(label({object}) NOT REGEXP '^class |\[\]$')"),
            "IArray" => format!("(class_of({object}) LIKE '%[]')"),
            "IPrimitiveArray" => format!("(class_of({object}) REGEXP {PRIMITIVE})"),
            "IObjectArray" => {
                format!("(SELECT c LIKE '%[]' AND c NOT REGEXP {PRIMITIVE} FROM (SELECT class_of({object}) c))")
            }
            _ => {
                let sql = "SELECT * FROM objects WHERE instance_of(address, 'java.util.AbstractMap')";
                return Err(unknown.suggest(format!("Test for a superclass: {sql}")));
            }
        })
    }
}
