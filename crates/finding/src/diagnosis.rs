use serde::{Deserialize, Serialize};

use crate::{Budget, Census, DominatorNode, Frees, Holder, Series, Sweep};

/// The version of the JSON form of a [`Diagnosis`].
pub const SCHEMA: u32 = 1;

/// The answer to "why did it run out of memory?". Every output format renders this value.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Diagnosis {
    pub schema: u32,
    pub verdict: Verdict,
    /// The most likely cause comes first.
    pub findings: Vec<Finding>,
    pub warnings: Vec<String>,
    /// Sentences about what looks guilty and is not.
    #[serde(default)]
    pub cleared: Vec<String>,
    #[serde(default)]
    pub evidence: Vec<Evidence>,
    #[serde(default)]
    pub series: Vec<Series>,
    /// One per heap dump, oldest first. It lets a saved diagnosis stand in for its dumps.
    #[serde(default)]
    pub dumps: Vec<Census>,
    /// The runs and the heatmap, when the evidence has Bazel trace profiles.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub sweep: Option<Sweep>,
    /// What retains the heap of the latest dump.
    #[serde(default)]
    pub dominators: Option<DominatorNode>,
    #[serde(default)]
    pub budget: Option<Budget>,
}

impl Diagnosis {
    pub fn new(verdict: Verdict) -> Self {
        Self {
            schema: SCHEMA,
            verdict,
            findings: Vec::new(),
            warnings: Vec::new(),
            cleared: Vec::new(),
            evidence: Vec::new(),
            series: Vec::new(),
            dumps: Vec::new(),
            sweep: None,
            dominators: None,
            budget: None,
        }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Verdict {
    pub category: Category,
    pub area: Option<Area>,
    /// One sentence. Renderers put the category and the area in front of it.
    pub headline: String,
    pub next_steps: Vec<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Category {
    Leak,
    Undersized,
    Spike,
    OsMemory,
    Healthy,
    Undetermined,
}

impl Category {
    pub const ALL: [Self; 6] =
        [Self::Leak, Self::Undersized, Self::Spike, Self::OsMemory, Self::Healthy, Self::Undetermined];

    /// The name in JSON and on the command line.
    pub fn name(self) -> &'static str {
        match self {
            Self::Leak => "leak",
            Self::Undersized => "undersized",
            Self::Spike => "spike",
            Self::OsMemory => "os-memory",
            Self::Healthy => "healthy",
            Self::Undetermined => "undetermined",
        }
    }
}

/// What ran out.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Area {
    Heap,
    Metaspace,
    Direct,
    Threads,
    CodeCache,
    Native,
    SizeLimit,
    Killed,
}

impl Area {
    /// The name in JSON.
    pub fn name(self) -> &'static str {
        match self {
            Self::Heap => "heap",
            Self::Metaspace => "metaspace",
            Self::Direct => "direct",
            Self::Threads => "threads",
            Self::CodeCache => "code-cache",
            Self::Native => "native",
            Self::SizeLimit => "size-limit",
            Self::Killed => "killed",
        }
    }
}

/// Ordered from weakest to strongest.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Confidence {
    Possible,
    Likely,
    Proven,
}

impl Confidence {
    pub fn name(self) -> &'static str {
        match self {
            Self::Possible => "possible",
            Self::Likely => "likely",
            Self::Proven => "proven",
        }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Finding {
    /// A stable kebab-case word for programs, such as `class-loaders`.
    pub kind: String,
    pub title: String,
    pub confidence: Confidence,
    pub holders: Vec<Holder>,
    /// What the remedies of all holders free together. `None` without a heap dump.
    pub frees: Option<Frees>,
    #[serde(default)]
    pub area: Option<Area>,
    /// Sentences of reasoning, the most telling first.
    #[serde(default)]
    pub details: Vec<String>,
    #[serde(default)]
    pub citations: Vec<Citation>,
}

impl Finding {
    pub fn new(kind: &str, title: impl Into<String>, confidence: Confidence, area: Option<Area>) -> Self {
        Self {
            kind: kind.to_owned(),
            title: title.into(),
            confidence,
            holders: Vec::new(),
            frees: None,
            area,
            details: Vec::new(),
            citations: Vec::new(),
        }
    }
}

/// A line of a log that a finding rests on.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Citation {
    pub file: String,
    pub line: u64,
    pub text: String,
}

/// A file that was given, and what it was taken for.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Evidence {
    pub file: String,
    /// Such as `heap-dump`, `gc-log` or `skipped`.
    pub kind: String,
    pub summary: String,
}
