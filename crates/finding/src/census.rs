use serde::{Deserialize, Serialize};

/// A heap dump reduced to counts by name. Addresses move between dumps; names do not.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Census {
    pub file: String,
    /// When the dump was written, in milliseconds since 1970.
    pub written_ms: u64,
    /// The main class or jar, without arguments.
    pub program: Option<String>,
    /// The smallest hashes of the names of its own classes, which tell whether two dumps are of one program.
    pub class_sketch: Vec<u32>,
    pub objects: u64,
    pub strong_bytes: u64,
    pub soft_bytes: u64,
    pub weak_bytes: u64,
    pub finalizer_bytes: u64,
    pub unreachable_bytes: u64,
    /// Strongly held loaders, and their classes with those of the boot loader.
    pub loaders: u64,
    pub classes: u64,
    pub native_bytes: u64,
    pub threads: u64,
    /// The largest holders. One that is left out holds less than `holder_floor` bytes.
    pub holders: Vec<HolderCount>,
    pub holder_floor: u64,
    /// The largest classes, by strongly reachable bytes.
    pub histogram: Vec<ClassCount>,
    /// Like loaders, like threads and other sets that are counted by member.
    pub cohorts: Vec<CohortCount>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct HolderCount {
    pub name: String,
    /// How many references of this name there are.
    pub owners: u64,
    /// The objects whose shortest path from a root runs through it, and their size.
    pub objects: u64,
    pub bytes: u64,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct ClassCount {
    pub name: String,
    pub objects: u64,
    pub bytes: u64,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct CohortCount {
    /// The `kind` of the finding that it would give.
    pub kind: String,
    pub name: String,
    pub members: u64,
    /// Classes for loaders, native bytes for direct buffers.
    pub weight: u64,
}
