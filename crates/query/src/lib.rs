//! SQL over a heap, and Parquet export. Internal to whyoom.
//!
//! SQLite is the engine; this crate gives it tables and functions, and turns Eclipse MAT's OQL into SQL.

mod address;
mod database;
mod error;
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
pub use functions::FUNCTIONS;
pub use tables::{TABLES, TableHelp};
pub use value::Value;
