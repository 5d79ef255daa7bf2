//! The verdict on the metaspace of one run. Classes are unloaded only by old collections.

use finding::trend::{self, Shape};
use finding::{Area, Bytes, Category, Confidence, Finding, Line, Point};
use logs::gc::Sample;

use super::course::trend_of;
use super::{Judge, size};
use crate::advice::hides_a_leak;
use crate::judge::title_of_failure;
use crate::opinion::{Basis, Opinion};

const MIN_GROWTH: f64 = (8 << 20) as f64;
/// Start-up triggers a handful of old collections as metaspace passes each threshold.
const MIN_FLOORS: usize = 6;
/// A program may load classes for this many seconds just to start.
const START_UP: f64 = 300.0;

fn points<'a>(samples: impl Iterator<Item = &'a Sample>) -> Vec<Point> {
    samples.filter_map(|sample| Some(Point { x: sample.time, y: sample.metaspace? as f64 })).collect()
}

impl Judge<'_> {
    /// `None` if metaspace gives no cause for concern.
    pub fn metaspace(&self) -> Option<Opinion> {
        let floors = points(self.floors());
        let level = trend::median(floors.iter().map(|point| point.y)).unwrap_or(0.0);
        let trend =
            trend_of(&floors, self.run.clock, MIN_GROWTH.max(0.1 * level)).filter(|_| floors.len() >= MIN_FLOORS);
        let rising = trend.filter(|trend| trend.shape == Shape::Rising);
        let Some((source, failure)) = &self.run.metaspace_failure else {
            let reach_the_end = floors.last()?.x >= self.run.first_time() + 0.6 * self.span();
            return rising.filter(|_| reach_the_end).map(|trend| self.metaspace_leak(&floors, trend.line));
        };
        let all = points(self.run.samples.iter());
        let mut opinion = match rising {
            Some(trend) => self.metaspace_leak(&floors, trend.line),
            None => self.metaspace_exhausted(&all),
        };
        opinion
            .diagnosis
            .findings
            .iter_mut()
            .for_each(|finding| finding.citations.push(self.files[*source].cite(failure)));
        Some(Opinion { basis: Basis::Failure, ..opinion })
    }

    fn metaspace_exhausted(&self, all: &[Point]) -> Opinion {
        let top = all.iter().map(|point| point.y).fold(0.0, f64::max);
        let (climb, plateau) = all.split_at(all.iter().position(|point| point.y >= 0.9 * top).unwrap_or(0));
        let climb = &all[..(climb.len() + 1).min(all.len())];
        let span = |points: &[Point]| points.last().zip(points.first()).map_or(0.0, |(last, first)| last.x - first.x);
        let climbed = climb.len() >= 3 && climb[0].y <= 0.75 * top;
        // Once it is full, the JVM may go on failing for hours; only time spent well counts as a plateau.
        let failed_at = self
            .run
            .samples
            .iter()
            .find(|sample| self.run.metaspace_failure.as_ref().is_some_and(|(_, quote)| *quote == sample.quote));
        let calm: Vec<Point> =
            plateau.iter().copied().filter(|point| failed_at.is_none_or(|failed| point.x < failed.time)).collect();
        let cap = self.setup.settings.max_metaspace.or(Some(top as u64).filter(|top| *top > 0));
        if calm.len() >= MIN_FLOORS && span(&calm) > (2.0 * span(climb)).max(0.5 * self.run.first_time()) {
            let title = format!("metaspace was steady at about {}, just under its cap, until it ran out", size(top));
            let step = format!(
                "Nothing is leaking, so raising or removing the cap cures it: {}.",
                self.setup.double("-XX:MaxMetaspaceSize=", cap)
            );
            let finding = Finding::new("metaspace-too-small", title, Confidence::Likely, Some(Area::Metaspace));
            return self.with_series(
                Opinion::new(Basis::Failure, Category::Undersized, finding, vec![step]),
                all,
                None,
            );
        }
        if let Some(line) = trend::fit(climb).filter(|line| climbed && line.slope > 0.0) {
            return self.metaspace_leak(all, line);
        }
        let area = Some(Area::Metaspace);
        let mut finding = Finding::new("out-of-memory", title_of_failure(area), Confidence::Proven, area);
        let detail = "The GC log does not show how it filled. That takes -Xlog:gc*, or on JDK 8 -XX:+PrintHeapAtGC.";
        finding.details.push(detail.to_owned());
        let mut setup = self.setup.clone();
        setup.settings.max_metaspace = cap;
        Opinion::new(Basis::Failure, Category::Undetermined, finding, setup.after_failure(area, ""))
    }

    fn metaspace_leak(&self, points: &[Point], line: Line) -> Opinion {
        let [first, last] =
            [points.first(), points.last()].map(|point| point.copied().unwrap_or(Point { x: 0.0, y: 0.0 }));
        let title = format!(
            "metaspace rose from {} to {} in {}, and old collections did not free it",
            size(first.y),
            size(last.y),
            self.duration(last.x - first.x)
        );
        let mut finding = Finding::new("metaspace-growth", title, Confidence::Likely, Some(Area::Metaspace));
        let outlook = match self.setup.settings.max_metaspace {
            _ if self.run.metaspace_failure.is_some() => " until it ran out".to_owned(),
            Some(cap) => format!(
                " and would reach its cap of {} in another {}",
                Bytes(cap),
                self.duration(((cap as f64 - last.y) / line.slope).max(0.0))
            ),
            None => String::new(),
        };
        finding.details.push(format!("It grew by {}{outlook}.", self.rate(line.slope)));
        finding.citations = self.cite(&self.ends());
        let mut steps = vec![self.setup.find_holder(), hides_a_leak("MaxMetaspaceSize")];
        if self.has_clock() && self.span() < START_UP {
            finding.confidence = Confidence::Possible;
            let raised =
                self.setup.double("-XX:MaxMetaspaceSize=", self.setup.settings.max_metaspace.or(Some(last.y as u64)));
            steps.push(format!("Only if the program was still starting is this growth normal. Then set {raised}."));
        }
        self.with_series(Opinion::new(Basis::Measure, Category::Leak, finding, steps), points, Some(line))
    }

    fn with_series(&self, mut opinion: Opinion, points: &[Point], trend: Option<Line>) -> Opinion {
        opinion.diagnosis.series.push(self.series(
            "metaspace after collections",
            points,
            self.setup.settings.max_metaspace,
            trend,
        ));
        opinion
    }
}
