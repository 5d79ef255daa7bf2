use crate::Quote;

/// A run with more samples is thinned to a fraction of this.
const MAX_SAMPLES: usize = 16_384;

/// The collections of one process, or of the part of its life that one file covers.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Run {
    pub collector: Option<&'static str>,
    pub pid: Option<u64>,
    pub clock: Clock,
    /// When the JVM started, in seconds since 1970, if the log has both clocks.
    pub started: Option<f64>,
    /// Whether the log begins with the start of the JVM.
    pub has_start: bool,
    pub stated_max_heap: Option<u64>,
    pub largest_capacity: u64,
    /// Pauses and concurrent cycles that state a heap size, not counting those that only end a marking.
    pub collections: u64,
    pub full_collections: u64,
    /// Concurrent marking cycles of G1 and CMS.
    pub markings: u64,
    /// Times that ZGC made a thread wait for memory.
    pub stalls: u64,
    pub pause_seconds: f64,
    pub samples: Vec<Sample>,
    /// The first young, mixed and full pauses of one file, each as it was logged.
    pub pauses: Vec<Pause>,
    /// The first line that says the heap ran out, and the first that says metaspace did, each with its `source`.
    pub heap_failure: Option<(usize, Quote)>,
    pub metaspace_failure: Option<(usize, Quote)>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Pause {
    pub time: f64,
    pub seconds: f64,
    pub used_after: u64,
}

/// What the `time` of a sample is.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Clock {
    Uptime,
    /// Seconds since 1970.
    Wall,
    /// The log has no times, so collections are numbered.
    #[default]
    Ordinal,
}

/// The heap after a collection.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Sample {
    pub time: f64,
    pub used: u64,
    /// Committed where the log says, since that is what the cap limits; otherwise used.
    pub metaspace: Option<u64>,
    /// Bytes allocated since the start of the log: a clock that stops when the program gets no work done.
    pub allocated: f64,
    /// Whether the old generation was collected, so that `used` is close to the live data.
    pub is_floor: bool,
    /// A full collection that a lack of heap forced.
    pub is_forced: bool,
    /// Forced, with no young collection since the last forced one.
    pub is_back_to_back: bool,
    /// Forced on a mostly empty heap just after another: the JVM's last try to place one large object.
    pub is_last_resort: bool,
    /// Which of the logs given to [`chain`] it is from.
    pub source: usize,
    pub quote: Quote,
}

impl Run {
    pub fn max_heap(&self) -> u64 {
        self.stated_max_heap.unwrap_or(self.largest_capacity)
    }

    pub fn first_time(&self) -> f64 {
        self.samples.first().map_or(0.0, |sample| sample.time)
    }

    pub fn last_time(&self) -> f64 {
        self.samples.last().map_or(0.0, |sample| sample.time)
    }

    pub(super) fn push(&mut self, sample: Sample) {
        self.samples.push(sample);
        if self.samples.len() > MAX_SAMPLES {
            self.thin(MAX_SAMPLES / 8);
        }
    }

    /// Keeps, of each stretch of time, the lowest young sample and the lowest, highest and last floor.
    pub(super) fn thin(&mut self, stretches: usize) {
        let (first, width) = (self.first_time(), (self.last_time() - self.first_time()) / stretches as f64);
        let stretch = |sample: &Sample| ((sample.time - first) / width) as usize;
        let mut kept = Vec::new();
        for part in self.samples.chunk_by(|a, b| stretch(a) == stretch(b)) {
            let those = |is_floor| (0..part.len()).filter(move |at| part[*at].is_floor == is_floor);
            let used = |at: &usize| part[*at].used;
            let floors = [those(true).min_by_key(used), those(true).max_by_key(used), those(true).next_back()];
            let mut picks: Vec<usize> = floors.into_iter().chain([those(false).min_by_key(used)]).flatten().collect();
            picks.sort_unstable();
            picks.dedup();
            kept.extend(picks.into_iter().map(|at| part[at].clone()));
        }
        self.samples = kept;
    }

    /// Whether `next` is a later part of the same process, as in a rotated log.
    fn continues_in(&self, next: &Self) -> bool {
        fn agree<T: PartialEq>(a: Option<T>, b: Option<T>) -> bool {
            a.is_none() || b.is_none() || a == b
        }
        // The two clocks drift apart over days.
        let same_start =
            self.started.zip(next.started).is_none_or(|(a, b)| (a - b).abs() < 5.0 + next.first_time() / 500.0);
        !next.has_start
            && self.clock == next.clock
            && (self.clock == Clock::Ordinal || next.first_time() >= self.last_time())
            && same_start
            && agree(self.pid, next.pid)
            && agree(self.collector, next.collector)
            && agree(self.stated_max_heap, next.stated_max_heap)
    }

    fn append(&mut self, next: Self) {
        let allocated = self.samples.last().map_or(0.0, |sample| sample.allocated);
        let numbered = if self.clock == Clock::Ordinal { self.last_time() } else { 0.0 };
        // The first collection of a later part counts all that it finds as newly allocated.
        let carried = next.samples.first().map_or(0.0, |sample| sample.allocated);
        for sample in next.samples {
            self.push(Sample {
                time: numbered + sample.time,
                allocated: allocated + sample.allocated - carried,
                ..sample
            });
        }
        self.collector = self.collector.or(next.collector);
        self.stated_max_heap = self.stated_max_heap.or(next.stated_max_heap);
        self.largest_capacity = self.largest_capacity.max(next.largest_capacity);
        self.collections += next.collections;
        self.full_collections += next.full_collections;
        self.markings += next.markings;
        self.stalls += next.stalls;
        self.pause_seconds += next.pause_seconds;
        self.heap_failure = self.heap_failure.take().or(next.heap_failure);
        self.metaspace_failure = self.metaspace_failure.take().or(next.metaspace_failure);
    }

    fn set_source(&mut self, source: usize) {
        self.samples.iter_mut().for_each(|sample| sample.source = source);
        self.heap_failure.iter_mut().chain(&mut self.metaspace_failure).for_each(|failure| failure.0 = source);
    }
}

/// Joins the runs of several logs, given in any order, into one run per process. Later processes come last.
pub fn chain(logs: impl IntoIterator<Item = Vec<Run>>) -> Vec<Run> {
    let mut parts: Vec<(usize, Run)> = Vec::new();
    for (source, runs) in logs.into_iter().enumerate() {
        for mut run in runs {
            run.set_source(source);
            parts.push((parts.len(), run));
        }
    }
    let place = |run: &Run| if run.clock == Clock::Ordinal { f64::from(!run.has_start) } else { run.first_time() };
    parts.sort_by(|(_, a), (_, b)| place(a).total_cmp(&place(b)));
    let mut runs: Vec<(usize, Run)> = Vec::new();
    for (given, part) in parts {
        let earlier = runs.iter_mut().map(|(_, run)| run).filter(|run| run.continues_in(&part));
        match earlier.max_by(|a, b| a.last_time().total_cmp(&b.last_time())) {
            Some(run) => run.append(part),
            None => runs.push((given, part)),
        }
    }
    let start = |run: &Run| run.started.or((run.clock == Clock::Wall).then(|| run.first_time())).unwrap_or(0.0);
    runs.sort_by(|a, b| start(&a.1).total_cmp(&start(&b.1)).then(a.0.cmp(&b.0)));
    runs.into_iter().map(|(_, run)| run).collect()
}
