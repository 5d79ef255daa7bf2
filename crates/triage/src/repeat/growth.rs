//! Which of a JVM's measures grow from run to run.

use finding::trend::{self, Shape};
use finding::{Area, Axis, Bytes, Census, Count, Point, Series, Unit};
use live::Survivors;

use super::History;

/// No trend shows in fewer runs.
pub const FEWEST_RUNS: usize = 3;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Gauge {
    Loaders,
    Classes,
    Threads,
    Heap,
    Metaspace,
}

/// Causes come before their effects: loaders hold classes, and both they and threads hold heap.
const JUDGED: [Gauge; 4] = [Gauge::Loaders, Gauge::Classes, Gauge::Threads, Gauge::Heap];

impl Gauge {
    const ALL: [Self; 5] = [Self::Heap, Self::Metaspace, Self::Classes, Self::Loaders, Self::Threads];

    pub fn area(self) -> Area {
        match self {
            Self::Loaders | Self::Classes | Self::Metaspace => Area::Metaspace,
            Self::Threads => Area::Threads,
            Self::Heap => Area::Heap,
        }
    }

    /// The least growth per run that counts. Compiled code's profiles swell metaspace, so classes speak for it.
    pub fn threshold(self) -> f64 {
        match self {
            Self::Loaders | Self::Threads => 0.5,
            Self::Classes => 20.0,
            Self::Heap => 256.0 * 1024.0,
            Self::Metaspace => f64::MAX,
        }
    }

    fn of(self, survivors: &Survivors) -> Option<u64> {
        match self {
            Self::Loaders => survivors.loaders,
            Self::Classes => survivors.classes,
            Self::Threads => survivors.threads,
            Self::Heap => Some(survivors.heap),
            Self::Metaspace => survivors.metaspace,
        }
    }

    /// The same measure in a dump, where only what is strongly held counts.
    pub fn in_dump(self, census: &Census) -> u64 {
        // Reflection makes a loader and a class for each method once it has been called often enough.
        let reflection = census.cohorts.iter().find(|cohort| cohort.name.ends_with("reflect.DelegatingClassLoader"));
        let reflection = reflection.map_or(0, |cohort| cohort.members);
        match self {
            Self::Loaders => census.loaders.saturating_sub(reflection),
            Self::Classes | Self::Metaspace => census.classes.saturating_sub(reflection),
            Self::Threads => census.threads,
            Self::Heap => census.strong_bytes,
        }
    }

    pub fn series(self, history: &History) -> Series {
        let limits = history.subject.limits;
        let (name, unit, limit) = match self {
            Self::Loaders => ("class loaders", Unit::Count, None),
            Self::Classes => ("loaded classes", Unit::Count, None),
            Self::Threads => ("threads", Unit::Count, None),
            Self::Heap => ("heap after GC", Unit::Bytes, limits.heap),
            Self::Metaspace => ("metaspace", Unit::Bytes, limits.metaspace),
        };
        let point = |at: &super::Measurement| Some(Point { x: f64::from(at.run), y: self.of(&at.survivors)? as f64 });
        Series {
            name: name.to_owned(),
            source: history.subject.to_string(),
            unit,
            axis: Axis::Ordinal,
            points: history.measurements.iter().filter_map(point).collect(),
            limit: limit.map(|limit| limit as f64),
            trend: None,
        }
    }
}

pub struct Growth {
    pub gauge: Gauge,
    pub series: Series,
    pub per_run: f64,
}

impl Growth {
    /// Healthy daemons fill soft caches at up to a few times the threshold.
    pub fn may_be_a_cache(&self) -> bool {
        self.gauge != Gauge::Threads && self.per_run < 4.0 * self.gauge.threshold()
    }

    /// Such as `2.9 MiB of heap` or `1 class loader`.
    pub fn amount(&self) -> String {
        let count = |noun| finding::counted(self.per_run.round().max(1.0) as u64, noun);
        match self.gauge {
            Gauge::Loaders => count("class loader"),
            Gauge::Classes => count("class"),
            Gauge::Threads => count("thread"),
            Gauge::Heap => format!("{} of heap", Bytes(self.per_run as u64)),
            Gauge::Metaspace => format!("{} of metaspace", Bytes(self.per_run as u64)),
        }
    }

    /// Such as `from 12 to 20`.
    pub fn range(&self) -> String {
        let amount = |point: Option<&Point>| {
            let value = point.map_or(0, |point| point.y as u64);
            if self.series.unit == Unit::Bytes { Bytes(value).to_string() } else { Count(value).to_string() }
        };
        format!("from {} to {}", amount(self.series.points.first()), amount(self.series.points.last()))
    }
}

/// Warm-up gives way where too few runs would be left.
pub fn judged(series: &Series, warm_up: u32) -> &[Point] {
    &series.points[(warm_up as usize).min(series.points.len().saturating_sub(FEWEST_RUNS))..]
}

pub fn rising(history: &History, warm_up: u32) -> Vec<Growth> {
    let growth = |gauge: Gauge| {
        let series = gauge.series(history);
        let points = judged(&series, warm_up);
        let trend = trend::judge(points, gauge.threshold() * points.len().saturating_sub(1) as f64)?;
        let is_rising = trend.shape == Shape::Rising && trend.line.slope >= gauge.threshold();
        is_rising.then_some(Growth {
            gauge,
            series: Series { trend: Some(trend.line), ..series },
            per_run: trend.line.slope,
        })
    };
    JUDGED.into_iter().filter_map(growth).collect()
}

/// Those that grow come first.
pub fn all_series(history: &History, rising: &[Growth]) -> Vec<Series> {
    let others = Gauge::ALL.into_iter().filter(|gauge| rising.iter().all(|growth| growth.gauge != *gauge));
    rising.iter().map(|growth| growth.series.clone()).chain(others.map(|gauge| gauge.series(history))).collect()
}

/// Whether the latest runs look like growth, however few they are.
pub fn is_suspect(history: &History) -> bool {
    JUDGED.into_iter().any(|gauge| {
        let points = gauge.series(history).points;
        let steps = points.windows(2).rev().take(2).map(|pair| pair[1].y - pair[0].y);
        steps.reduce(f64::min).is_some_and(|least| least >= gauge.threshold())
    })
}

#[cfg(test)]
mod tests {
    use super::super::Measurement;
    use super::*;
    use crate::watch::Subject;

    fn growing(heap_kib: &[u64], loaders: impl Fn(u32) -> u64) -> Vec<Gauge> {
        let measure = |(run, kib): (u32, &u64)| Measurement {
            run,
            survivors: Survivors { heap: kib << 10, loaders: Some(loaders(run)), ..Survivors::default() },
        };
        let subject = Subject { pid: 7, name: "Daemon".into(), limits: live::Limits::default() };
        let measurements = (1..).zip(heap_kib).map(measure).collect();
        let history = History { subject, found: live::Link::Named, measurements, ended_in_run: None };
        rising(&history, 2).iter().map(|growth| growth.gauge).collect()
    }

    #[test]
    fn warm_up_a_step_and_a_trickle_are_no_growth() {
        for heap in [
            [9000, 30_000, 36_000, 38_000, 38_600, 38_800, 38_850, 38_860],
            [9000, 9000, 9000, 9000, 9000, 19_000, 19_000, 19_000],
            [9000, 9050, 9100, 9150, 9200, 9250, 9300, 9350],
        ] {
            assert_eq!(growing(&heap, |run| u64::from(run.min(4))), [], "{heap:?}");
        }
    }

    #[test]
    fn one_loader_a_run_is_growth_and_goes_before_the_heap() {
        let heap = [9000, 30_000, 31_000, 32_100, 32_900, 34_000, 35_000, 36_100];
        assert_eq!(growing(&heap, u64::from), [Gauge::Loaders, Gauge::Heap]);
        assert_eq!(growing(&[1000, 2000, 3000], |_| 3), [Gauge::Heap]);
    }
}
