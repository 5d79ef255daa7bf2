//! SQL over a heap, and Parquet export. Internal to whyoom.
//!
//! SQLite is the engine; this crate gives it tables and functions, and turns Eclipse MAT's OQL into SQL.

mod address;
mod database;
mod error;
mod export;
mod functions;
mod groups;
mod hints;
mod links;
pub mod oql;
mod session;
mod tables;
mod value;

pub use database::{Database, Heading, Interrupt, Table};
pub use error::{Error, Position};
pub use export::{ExportError, ParquetTable};
pub use functions::FUNCTIONS;
pub use tables::{TABLES, TableHelp, Type};
pub use value::Value;
