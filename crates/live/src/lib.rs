//! Running JVMs: finds them, reads their counters, attaches to them and captures evidence. Internal to whyoom.
//!
//! [`Jvm`] only reads. Whatever can pause a JVM goes through [`Attached`].

mod attach;
mod capture;
mod census;
mod cgroup;
mod counters;
mod download;
mod dump;
mod error;
mod flags;
mod jvm;
mod names;
mod process;
mod sample;
mod serving;
mod staging;

pub use attach::{Attached, Patience};
pub use capture::{Capture, CapturedFile, Depth, capture};
pub use census::Survivors;
pub use cgroup::Cgroup;
pub use counters::{Counters, CountersError};
pub use download::{Download, Url};
pub use dump::DUMP_NAME;
pub use error::Error;
pub use jvm::Jvm;
pub use sample::{Limits, Sample};
pub use serving::{Finished, Link, Tracer};
pub use staging::{Staging, create_private_file, create_private_folder, scratch_folder};
