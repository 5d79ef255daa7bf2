//! GC logs, judged by what old collections leave behind.

mod course;
mod heap;
mod metaspace;

use finding::{Axis, Bytes, Category, Citation, Line, Point, Series, Unit, counted};
use logs::gc::{Clock, Run, Sample};

use super::LogFile;
use crate::advice::Setup;
use crate::opinion::{Basis, Opinion};

/// A plotted series keeps the lowest and the highest point of this many stretches.
const PLOTTED_STRETCHES: usize = 250;

struct Judge<'a> {
    run: &'a Run,
    files: &'a [LogFile],
    setup: &'a Setup,
}

/// The opinions on the run that tells most: the latest of those in the worst state.
pub(super) fn judge(runs: &[Run], files: &[LogFile], setup_of: &dyn Fn(&LogFile) -> Setup) -> Vec<Opinion> {
    let mut judged: Vec<Vec<Opinion>> = runs.iter().map(|run| judge_run(run, files, setup_of)).collect();
    let state = |opinions: &[Opinion]| opinions.first().map_or(Category::Undetermined, Opinion::category);
    let gravity = |opinions: &[Opinion]| match (opinions.first(), state(opinions)) {
        (_, Category::Leak) => 4,
        (Some(opinion), Category::Undetermined) if opinion.area().is_none() => 0,
        (_, Category::Healthy) => 1,
        (_, Category::Undetermined) => 2,
        _ => 3,
    };
    let Some(worst) = (0..judged.len()).max_by_key(|at| gravity(&judged[*at])) else { return Vec::new() };
    let tally = Category::ALL.iter().filter_map(|category| {
        let count = judged.iter().filter(|opinions| state(opinions) == *category).count();
        (count > 0).then(|| format!("{count} {}", category.name()))
    });
    let tally = tally.collect::<Vec<_>>().join(", ");
    let note =
        format!("The GC logs hold {} ({tally}). Run {} is shown.", counted(runs.len() as u64, "JVM run"), worst + 1);
    let mut opinions = judged.swap_remove(worst);
    if let Some(first) = opinions.first_mut().filter(|_| runs.len() > 1) {
        first.diagnosis.warnings.push(note);
    }
    opinions
}

fn judge_run(run: &Run, files: &[LogFile], setup_of: &dyn Fn(&LogFile) -> Setup) -> Vec<Opinion> {
    let failures = run.heap_failure.iter().chain(&run.metaspace_failure).map(|(source, _)| *source);
    let Some(source) = run.samples.iter().map(|sample| sample.source).chain(failures).next_back() else {
        return Vec::new();
    };
    let setup = setup_of(&files[source]);
    let judge = Judge { run, files, setup: &setup };
    let heap = judge.heap();
    let opinions = match judge.metaspace() {
        None => vec![heap],
        // Leaked classes drag some heap with them, which is no second problem unless the heap ran out.
        Some(metaspace) if heap.basis != Basis::Failure && !judge.fills_heap(&heap) => vec![metaspace],
        Some(metaspace) if metaspace.basis == Basis::Failure => vec![metaspace, heap],
        Some(metaspace) => vec![heap, metaspace],
    };
    opinions.into_iter().map(|opinion| opinion.about(run.pid)).collect()
}

fn size(bytes: f64) -> Bytes {
    Bytes(bytes as u64)
}

impl Judge<'_> {
    fn floors(&self) -> impl DoubleEndedIterator<Item = &Sample> {
        self.run.samples.iter().filter(|sample| sample.is_floor)
    }

    fn ends(&self) -> Vec<&Sample> {
        let mut floors = self.floors();
        floors.next().into_iter().chain(floors.next_back()).collect()
    }

    fn fills_heap(&self, heap: &Opinion) -> bool {
        let is_high = self.floors().any(|floor| floor.used > self.run.max_heap() / 5 * 3);
        is_high && heap.area().is_some()
    }

    fn cite(&self, samples: &[&Sample]) -> Vec<Citation> {
        samples.iter().map(|sample| self.files[sample.source].cite(&sample.quote)).collect()
    }

    fn has_clock(&self) -> bool {
        self.run.clock != Clock::Ordinal
    }

    fn span(&self) -> f64 {
        self.run.last_time() - self.run.first_time()
    }

    fn duration(&self, length: f64) -> String {
        let (count, noun) = self.in_units(length, 2.0);
        match (length / count).round() as u64 {
            0 if self.has_clock() => "under a second".to_owned(),
            units => counted(units, noun),
        }
    }

    /// Per the largest unit of time that the log spans.
    fn rate(&self, slope: f64) -> String {
        let (count, noun) = self.in_units(self.span(), 1.0);
        format!("{} per {noun}", size(slope * count))
    }

    /// The largest unit of which `length` has at least `at_least`.
    fn in_units(&self, length: f64, at_least: f64) -> (f64, &'static str) {
        let units = [(course::DAY, "day"), (3600.0, "hour"), (60.0, "minute")];
        let unit = units.into_iter().find(|(seconds, _)| length >= at_least * seconds).unwrap_or((1.0, "second"));
        if self.has_clock() { unit } else { (1.0, "collection") }
    }

    fn heap_series(&self, trend: Option<Line>) -> Option<Series> {
        let has_floors = self.floors().count() >= 8;
        let samples = self.run.samples.iter().filter(|sample| sample.is_floor || !has_floors);
        let points: Vec<Point> = samples.map(course::point).collect();
        let name = if has_floors { "heap after old collections" } else { "heap after all collections" };
        (points.len() >= 3).then(|| self.series(name, &points, Some(self.run.max_heap()), trend))
    }

    fn series(&self, name: &str, points: &[Point], limit: Option<u64>, trend: Option<Line>) -> Series {
        let mut plotted = Vec::new();
        for stretch in points.chunks(points.len().div_ceil(PLOTTED_STRETCHES).max(1)) {
            let by_height = |a: &&Point, b: &&Point| a.y.total_cmp(&b.y);
            plotted.extend(stretch.iter().min_by(by_height).into_iter().chain(stretch.iter().max_by(by_height)));
        }
        plotted.sort_by(|a: &Point, b| a.x.total_cmp(&b.x));
        plotted.dedup();
        Series {
            name: name.to_owned(),
            source: self.run.samples.last().map(|sample| self.files[sample.source].name.clone()).unwrap_or_default(),
            unit: Unit::Bytes,
            axis: if self.has_clock() { Axis::Seconds } else { Axis::Ordinal },
            points: plotted,
            limit: limit.map(|bytes| bytes as f64),
            trend,
        }
    }
}
