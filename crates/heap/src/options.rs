use std::fmt;
use std::sync::Arc;

use crate::Model;

#[derive(Clone, Debug, Default)]
pub struct Options {
    pub model: Model,
    /// Which dump of a file that holds several, from 0.
    pub dump: usize,
    /// Whether to read and write the index cache.
    pub cache: bool,
    pub progress: Progress,
}

type Listener = dyn Fn(&str, u64, u64) + Send + Sync;

/// Hears the name of a phase, how much of it is done, and how much there is (zero if unknown).
#[derive(Clone, Default)]
pub struct Progress(Option<Arc<Listener>>);

impl Progress {
    pub fn new(listener: impl Fn(&str, u64, u64) + Send + Sync + 'static) -> Self {
        Self(Some(Arc::new(listener)))
    }

    pub fn report(&self, phase: &str, done: u64, total: u64) {
        if let Some(listener) = &self.0 {
            listener(phase, done, total);
        }
    }
}

impl fmt::Debug for Progress {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("Progress")
    }
}
