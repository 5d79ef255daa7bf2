//! The vocabulary of a diagnosis. Internal to whyoom: only its JSON form is stable.
//!
//! Saved diagnoses are read back, so every field outside the first schema needs a default.

mod budget;
mod census;
mod diagnosis;
mod dominators;
mod holder;
mod series;
mod sweep;
pub mod trend;
mod units;

pub use budget::{Budget, BudgetPart};
pub use census::{Census, ClassCount, CohortCount, HolderCount};
pub use diagnosis::{Area, Category, Citation, Confidence, Diagnosis, Evidence, Finding, SCHEMA, Verdict};
pub use dominators::DominatorNode;
pub use holder::{Frees, Holder, Remedy, Step};
pub use series::{Axis, Line, Point, Series, Unit};
pub use sweep::{HeatCell, HeatRow, Sweep, SweepRun, TimeBand};
pub use units::{Bytes, Count, counted};
