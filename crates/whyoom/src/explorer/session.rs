//! The evidence that is being explored.

use std::path::PathBuf;
use std::sync::{Arc, Mutex, OnceLock};
use std::time::{Duration, Instant};

use anyhow::{Result, anyhow};
use finding::Diagnosis;
use heap::Heap;
use query::Database;
use source::Input;

use super::{Live, lock};

/// A phase, how much of it is done, and how much there is.
pub type Progress = (String, u64, u64);

type Loading = Arc<OnceLock<Result<Arc<Case>, String>>>;

pub struct Session {
    pub live: Option<Arc<Live>>,
    options: triage::Options,
    progress: Arc<Mutex<Option<Progress>>>,
    /// `None` for a JVM of which nothing is captured yet.
    case: Mutex<Option<Loading>>,
}

pub struct Case {
    pub diagnosis: Diagnosis,
    /// The oldest comes first. URLs number them from 1.
    pub dumps: Vec<Dump>,
}

pub struct Dump {
    pub input: Input,
    heap: OnceLock<Result<Arc<Heap>, String>>,
    database: OnceLock<Database>,
}

impl Session {
    /// The evidence is read in the background.
    pub fn of_files(paths: Vec<PathBuf>, options: heap::Options) -> Arc<Self> {
        let loading = Loading::default();
        let session = Self::new(None, Some(Arc::clone(&loading)), options);
        let reader = Arc::clone(&session);
        std::thread::spawn(move || drop(loading.set(reader.read(&paths))));
        session
    }

    pub fn of_jvm(live: Arc<Live>, options: heap::Options) -> Arc<Self> {
        Self::new(Some(live), None, options)
    }

    fn new(live: Option<Arc<Live>>, case: Option<Loading>, options: heap::Options) -> Arc<Self> {
        let progress = Arc::new(Mutex::new(None));
        let shown = Arc::clone(&progress);
        let listener =
            heap::Progress::new(move |phase, done, total| *lock(&shown) = Some((phase.to_owned(), done, total)));
        let options = triage::Options { heap: heap::Options { progress: listener, ..options } };
        Arc::new(Self { live, options, progress, case: Mutex::new(case) })
    }

    /// Replaces the evidence, if the new can be read.
    pub fn switch_to(&self, paths: &[PathBuf]) -> Result<(), String> {
        let case = self.read(paths)?;
        *lock(&self.case) = Some(Arc::new(OnceLock::from(Ok(case))));
        Ok(())
    }

    fn read(&self, paths: &[PathBuf]) -> Result<Arc<Case>, String> {
        let read = self.during("Reading the evidence", || triage::diagnose_with_dumps(paths, &self.options));
        let (diagnosis, inputs) = read.map_err(|error| crate::explain(&error.into()))?;
        let dump = |input| Dump { input, heap: OnceLock::new(), database: OnceLock::new() };
        Ok(Arc::new(Case { diagnosis, dumps: inputs.into_iter().map(dump).collect() }))
    }

    /// Shows `phase`, or the phases that `work` reports, on the pages that wait meanwhile.
    pub fn during<T>(&self, phase: &str, work: impl FnOnce() -> T) -> T {
        self.options.heap.progress.report(phase, 0, 0);
        let result = work();
        *lock(&self.progress) = None;
        result
    }

    pub fn progress(&self) -> Option<Progress> {
        lock(&self.progress).clone()
    }

    pub fn failure_within(&self, time: Duration) -> Option<String> {
        let (loading, start) = (lock(&self.case).clone()?, Instant::now());
        while loading.get().is_none() && start.elapsed() < time {
            std::thread::sleep(time / 30);
        }
        loading.get()?.as_ref().err().cloned()
    }

    /// Waits until the evidence is read.
    pub fn case(&self) -> Result<Arc<Case>> {
        let loading = lock(&self.case).clone().ok_or_else(|| anyhow!("no dump has been captured yet"))?;
        loading.wait().clone().map_err(|error| anyhow!(error))
    }

    pub fn case_if_ready(&self) -> Option<Arc<Case>> {
        lock(&self.case).as_ref()?.get()?.clone().ok()
    }

    pub fn heap<'a>(&self, dump: &'a Dump) -> Result<&'a Arc<Heap>> {
        let open = || self.during("Opening the dump", || Heap::open(&dump.input, &self.options.heap));
        let heap = dump.heap.get_or_init(|| open().map(Arc::new).map_err(|error| error.to_string()));
        heap.as_ref().map_err(|error| anyhow!("cannot read {}: {error}", dump.input.name()))
    }

    pub fn database<'a>(&self, dump: &'a Dump) -> Result<&'a Database> {
        let heap = self.heap(dump)?;
        Ok(dump.database.get_or_init(|| Database::new(Arc::clone(heap))))
    }
}

impl Case {
    /// The number of the dump that the diagnosis's addresses are in.
    pub fn diagnosed_dump(&self) -> Option<usize> {
        let file = &self.diagnosis.dumps.last()?.file;
        self.dumps.iter().rposition(|dump| dump.input.name() == file).map(|at| at + 1)
    }
}
