use serde::{Deserialize, Serialize};

/// A pruned dominator tree, in which siblings of one class are merged.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct DominatorNode {
    pub label: String,
    /// How many objects were merged into this node.
    pub objects: u64,
    /// What they retain, which includes the children.
    pub bytes: u64,
    pub children: Vec<DominatorNode>,
}
