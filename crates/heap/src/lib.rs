//! The object graph of a heap dump: index, dominators, paths and what-if cuts. Internal to whyoom.
//!
//! It knows what the JVM itself knows (see `jvm`), and nothing of what other classes mean.

mod addresses;
mod anchors;
mod build;
pub mod cache;
mod classes;
mod contexts;
mod dominators;
mod graph;
mod heap;
mod ids;
mod index;
mod jvm;
mod mark;
mod options;
pub mod parallel;
mod quick;
mod reader;
mod roots;
mod store;
mod totals;

pub use classes::{Class, ClassKind, Classes, Field, FieldId};
pub use contexts::{Context, ContextId, Contexts, Turn};
pub use graph::{Reference, Via};
pub use heap::Heap;
pub use hprof::{Address, Header, Value, ValueType, is_hprof};
pub use ids::{ClassId, MAX_OBJECTS, ObjectId, Parent};
pub use jvm::{Family, Layout, Model, Strength};
pub use mark::{Cuts, Paths};
pub use options::{Options, Progress};
pub use quick::{QuickHistogram, QuickRow};
pub use reader::{Array, Reader};
pub use roots::{Frame, Root, RootKind, Thread};
pub use store::{Bits, Column, memory};
pub use totals::{ClassTotals, Tally, Totals};

#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// Whoever reports any of these names the file.
    #[error("{}", .0.cause)]
    Source(#[from] source::Error),
    #[error(transparent)]
    Format(#[from] hprof::Error),
    #[error(transparent)]
    Io(#[from] std::io::Error),
    #[error("the index fits neither in memory nor in a temporary file: {0}")]
    NoRoom(std::io::Error),
    #[error(
        "it has more than {MAX_OBJECTS} objects, the most that can be indexed; `whyoom classes --quick` still works"
    )]
    TooManyObjects,
    #[error("it is damaged: {0}")]
    Implausible(&'static str),
    #[error("it changed while it was read; wait until the JVM has finished writing it")]
    Changed,
}

pub type Result<T> = std::result::Result<T, Error>;
