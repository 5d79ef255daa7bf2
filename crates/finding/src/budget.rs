use serde::{Deserialize, Serialize};

/// What a process may use or did use, against the memory that it was given.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Budget {
    pub limit: u64,
    /// Such as `container limit` or `physical memory`.
    pub limit_name: String,
    pub parts: Vec<BudgetPart>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct BudgetPart {
    /// Such as `heap` or `thread stacks`.
    pub name: String,
    pub bytes: u64,
    /// Where the figure comes from: `-Xmx`, `measured` or `assumed`.
    pub basis: String,
}

impl Budget {
    pub fn total(&self) -> u64 {
        self.parts.iter().fold(0, |sum, part| sum.saturating_add(part.bytes))
    }
}
