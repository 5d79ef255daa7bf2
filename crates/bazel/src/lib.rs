//! What a Bazel build leaves behind, apart from heap dumps, and the statistics over a sweep. Internal to whyoom.

mod align;
mod crash;
mod fit;
mod heatmap;
mod nnls;
mod profile;
mod rule_stats;
mod run;
pub mod simulate;
mod span;
mod study;
mod tally;

pub use align::{Alignment, Collection, align};
pub use crash::{Crash, CrashKind, CrashReader, StarlarkFrame};
pub use profile::{Outline, Profile, is_profile};
pub use rule_stats::{RuleStat, RuleStatsReader};
pub use run::Run;
pub use span::Span;
pub use study::{Basis, Study, Suspect, study};
