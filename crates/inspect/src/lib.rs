//! Answers to what a user asks of a heap by hand. Internal to whyoom: only their JSON form is stable.
//!
//! Each is a plain value that the terminal and the explorer both render. None sorts or copies the whole heap.

pub mod classes;
pub mod diff;
pub mod dominators;
pub mod instances;
pub mod loaders;
mod lookup;
pub mod object;
pub mod paths;
mod row;
pub mod summary;
pub mod threads;
mod top;
pub mod what_if;

pub use row::{Amount, ObjectRow};
pub use top::Page;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    Heap(#[from] heap::Error),
    #[error("the dump could not be read: {0}")]
    Io(#[from] std::io::Error),
    #[error("'{0}' is not an address such as 0x7ff001230")]
    NotAnAddress(String),
    #[error("no object starts at {0}; addresses differ from one dump to the next")]
    NoObject(heap::Address),
    #[error("there is no class '{typed}' in this dump{}", listed(". Did you mean:", alike))]
    NoClass { typed: String, alike: Vec<String> },
    #[error("'{typed}' is short for several classes{}", listed(". Choose one:", meanings))]
    Ambiguous { typed: String, meanings: Vec<String> },
    #[error("{owner} has no reference field '{typed}'{}", listed(". Did you mean:", alike))]
    NoField { owner: String, typed: String, alike: Vec<String> },
    #[error("'{0}' is none of Class.field, ADDRESS.field and ADDRESS")]
    NotAField(String),
}

pub type Result<T> = std::result::Result<T, Error>;

fn listed(lead: &str, names: &[String]) -> String {
    if names.is_empty() { String::new() } else { format!("{lead}\n{}", names.join("\n")) }
}
