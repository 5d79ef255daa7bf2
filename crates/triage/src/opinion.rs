use finding::{Area, Category, Confidence, Diagnosis, Finding, Verdict};

/// What one piece of evidence would conclude alone.
pub(crate) struct Opinion {
    pub diagnosis: Diagnosis,
    pub basis: Basis,
    /// The process it is about. Opinions about different processes do not explain each other.
    pub pid: Option<u64>,
}

/// What an opinion rests on, from the weakest claim on the verdict to the strongest.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Basis {
    /// Settings and remarks, which show what could happen.
    Hint,
    /// A measurement of memory.
    Measure,
    /// The process was stopped for a stated reason that is not memory, or crashed.
    Stopped,
    /// The process ended, and this evidence does not say why.
    Death,
    /// Memory ran out.
    Failure,
}

/// Linux reuses no process id below this, so a JVM that has one is in a container, where the kernel knows it by another.
const FIRST_HOST_PID: u64 = 300;

impl Opinion {
    /// An opinion whose headline and area are those of its one finding.
    pub fn new(basis: Basis, category: Category, finding: Finding, next_steps: Vec<String>) -> Self {
        let area = finding.area.filter(|_| category != Category::Healthy);
        let mut diagnosis = Diagnosis::new(Verdict { category, area, headline: finding.title.clone(), next_steps });
        diagnosis.findings.extend((category != Category::Healthy).then_some(finding));
        Self { diagnosis, basis, pid: None }
    }

    pub fn about(self, pid: Option<u64>) -> Self {
        Self { pid: host_pid(pid), ..self }
    }

    pub fn category(&self) -> Category {
        self.diagnosis.verdict.category
    }

    pub fn area(&self) -> Option<Area> {
        self.diagnosis.verdict.area
    }

    pub fn headline(&self) -> &str {
        &self.diagnosis.verdict.headline
    }

    pub fn confidence(&self) -> Confidence {
        self.diagnosis.findings.first().map_or(Confidence::Possible, |finding| finding.confidence)
    }
}

impl From<Diagnosis> for Opinion {
    fn from(diagnosis: Diagnosis) -> Self {
        let basis = if diagnosis.verdict.category == Category::OsMemory { Basis::Failure } else { Basis::Measure };
        Self { diagnosis, basis, pid: None }
    }
}

pub(crate) fn host_pid(pid: Option<u64>) -> Option<u64> {
    pid.filter(|pid| *pid >= FIRST_HOST_PID)
}

/// Whether nothing says that these are two processes.
pub(crate) fn may_be_same(a: Option<u64>, b: Option<u64>) -> bool {
    a.zip(b).is_none_or(|(a, b)| a == b)
}
