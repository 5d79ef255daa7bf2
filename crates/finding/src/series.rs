use serde::{Deserialize, Serialize};

/// One measure over time, or over runs.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Series {
    /// Such as `heap after old collections`.
    pub name: String,
    /// The file or process that it was measured on.
    pub source: String,
    pub unit: Unit,
    pub axis: Axis,
    pub points: Vec<Point>,
    #[serde(default)]
    pub limit: Option<f64>,
    #[serde(default)]
    pub trend: Option<Line>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Point {
    pub x: f64,
    pub y: f64,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Line {
    pub slope: f64,
    pub intercept: f64,
}

/// What `y` measures.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Unit {
    Bytes,
    Count,
    Seconds,
}

/// What `x` measures.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Axis {
    Seconds,
    /// The number of a run, a collection or a dump.
    Ordinal,
    /// A heap limit.
    Bytes,
}
