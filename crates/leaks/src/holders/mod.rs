//! From a set of suspects to the references that hold it.

mod bookkeeping;
mod frees;
mod links;
mod path;
mod plumbing;
mod remedy;
mod routes;
mod search;

pub use bookkeeping::is_reference;
pub use frees::frees;
pub use links::{LinkKind, Links};
pub use path::steps;
pub use routes::{Pick, Routes};
pub use search::{Held, Members, SuspectSet, content_weight, find};
