//! HPROF records in and out. Internal to whyoom. It knows nothing of graphs.

pub mod builder;
mod class_dump;
mod entry;
mod header;
mod names;
mod outline;
pub mod redact;
mod value;
mod window;

pub use class_dump::ClassDump;
pub use entry::{Damage, Entry, Item, Root, RootKind, read_entry, split_instance};
pub use header::{Header, is_hprof};
pub use names::{NameId, Names, source_name};
pub use outline::{FrameRecord, Outline, Span, TraceRecord};
pub use value::{Address, FileOffset, IdSize, Value, ValueType};
pub use window::{Fetch, Sequential, Window};

/// The tags of top-level records.
pub mod tag {
    pub const UTF8: u8 = 0x01;
    pub const LOAD_CLASS: u8 = 0x02;
    pub const FRAME: u8 = 0x04;
    pub const TRACE: u8 = 0x05;
    pub const HEAP_DUMP: u8 = 0x0C;
    pub const SEGMENT: u8 = 0x1C;
    pub const HEAP_END: u8 = 0x2C;
}

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("it is not an HPROF heap dump: it does not start with \"JAVA PROFILE\"")]
    NotHprof,
    #[error("it is cut short inside its header")]
    CutHeader,
    #[error("its format, {0:?}, is not one of HPROF 1.0.1 to 1.0.3")]
    Version(String),
    #[error("its header is damaged: it gives {0} bytes for an identifier, not 4 or 8")]
    IdSize(u32),
    #[error("it holds no heap data: the dump was cut short before its first object")]
    NoHeap,
    #[error("it holds {found} heap dump(s), so there is no number {wanted}")]
    NoSuchDump { wanted: usize, found: usize },
    #[error(transparent)]
    Io(#[from] std::io::Error),
}
