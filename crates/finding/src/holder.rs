use serde::{Deserialize, Serialize};

/// A reference that keeps memory alive.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Holder {
    /// `pkg.Class.field`, `frame pkg.Class.method`, `thread NAME`, `pkg.Class.finalize` or `starlark FUNCTION`.
    pub name: String,
    /// One example, with a step per reference from a GC root to a suspect.
    pub path: Vec<Step>,
    #[serde(default)]
    pub remedy: Option<Remedy>,
    /// How it holds, in a few words: `static ArrayList, 60 elements -> Module -> its class -> UnitLoader`.
    #[serde(default)]
    pub description: String,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Step {
    /// The reference that leads here: `GC root: thread`, `pkg.Class.field`, `[]`, `its class`.
    pub reference: String,
    /// What it leads to: a class name, or `class pkg.Class` for a class object.
    pub class: String,
    pub address: String,
    /// Whether this is the reference to fix.
    #[serde(default)]
    pub holder: bool,
    /// How many like steps of a linked structure this one stands for, beyond itself.
    #[serde(default)]
    pub repeats: u64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Remedy {
    ClearField,
    EmptyContainer,
    RemoveThreadLocal,
    EndThread,
    ReturnFromFrame,
    RunFinalizers,
    ReleaseRoot,
}

/// What remedies free, as found by marking the heap again without the references.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Frees {
    pub bytes: u64,
    pub objects: u64,
    pub loaders: u64,
    pub classes: u64,
    pub native_bytes: u64,
    pub threads: u64,
}
