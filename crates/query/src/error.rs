use std::fmt;

use serde::Serialize;

/// Why a query gave no answer.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Error {
    pub message: String,
    pub position: Option<Position>,
    /// A sentence that says what to write instead.
    pub suggestion: Option<String>,
    pub interrupted: bool,
}

/// A place in the query. Lines and columns count characters from 1; the offset counts them from 0.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
pub struct Position {
    pub line: usize,
    pub column: usize,
    pub offset: usize,
}

impl Error {
    pub(crate) fn new(message: impl ToString) -> Self {
        Self { message: message.to_string(), position: None, suggestion: None, interrupted: false }
    }

    /// Places it `byte` bytes into `query`.
    pub(crate) fn at(self, query: &str, byte: impl Into<Option<usize>>) -> Self {
        let position = byte.into().and_then(|byte| query.get(..byte)).map(|before| Position {
            line: 1 + before.matches('\n').count(),
            column: 1 + before.chars().rev().take_while(|c| *c != '\n').count(),
            offset: before.chars().count(),
        });
        Self { position, ..self }
    }

    pub(crate) fn suggest(self, suggestion: impl Into<String>) -> Self {
        Self { suggestion: Some(suggestion.into()), ..self }
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)?;
        if let Some(Position { line, column, .. }) = self.position {
            write!(f, " (line {line}, column {column})")?;
        }
        self.suggestion.iter().try_for_each(|suggestion| write!(f, ". {suggestion}"))
    }
}

impl std::error::Error for Error {}

/// A failure inside a table or a function, in the form that SQLite passes on.
pub(crate) fn failure(cause: impl ToString) -> rusqlite::Error {
    rusqlite::Error::ModuleError(cause.to_string())
}
