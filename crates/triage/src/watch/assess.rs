//! The verdict on one watched JVM.

use finding::{Area, Bytes, Category, Confidence, Count, Diagnosis, Finding, Series, Unit, Verdict, counted};

use super::course::{Course, FEWEST_POINTS, Sign, courses, last};
use super::{Measure, Track};
use crate::several_jvms::rank;

pub(super) fn assess(track: &Track) -> Diagnosis {
    let mut courses = courses(track);
    let verdicts = courses.iter().enumerate().filter_map(|(at, course)| Some((at, verdict(course, track)?)));
    let mut diagnosis = match verdicts.min_by_key(|(_, verdict)| rank(verdict)) {
        Some((at, verdict)) => {
            courses[..=at].rotate_right(1);
            Diagnosis { findings: vec![finding(&courses[0], &verdict, track)], ..Diagnosis::new(verdict) }
        }
        None => Diagnosis::new(calm(track)),
    };
    diagnosis.series.extend(courses.into_iter().map(|course| course.series));
    diagnosis.series.extend([Measure::Heap, Measure::Classes].map(|measure| track.series(measure)));
    diagnosis
}

fn verdict(course: &Course, track: &Track) -> Option<Verdict> {
    let (series, subject) = (&course.series, &track.subject);
    let (first, end) = (series.points.first()?, series.points.last()?);
    let limit = series.limit.map(|limit| format!(" of {}", amount(series, limit))).unwrap_or_default();
    let (level, time) = (amount(series, end.y) + &limit, duration(end.x - first.x));
    let rose = format!("rose from {} to {level} in {time}", amount(series, first.y));
    let doubt = |why| (Category::Undetermined, format!("{rose}, {why}"), watch_longer(subject.pid));
    let (category, what, step) = match course.sign? {
        Sign::Leaking if course.area == Area::Native => (Category::Leak, rose, TRACK_NATIVE_MEMORY.to_owned()),
        Sign::Leaking => (Category::Leak, rose, find_the_holder(track)),
        Sign::PerhapsWarming => doubt("which may be warm-up"),
        Sign::Untested => doubt("but no old collection has tested that"),
        Sign::Dormant => doubt("before the JVM went quiet"),
        Sign::Spiked => (Category::Spike, format!("{rose}, nearly all at the end"), find_the_holder(track)),
        Sign::FullThroughout => (Category::Undersized, format!("stayed near {level} for {time}"), raise(course.area)),
        Sign::Filled => (Category::Undetermined, format!("reached {level}"), find_the_holder(track)),
    };
    let fate = if track.has_ended { ", and the JVM has ended" } else { "" };
    let headline = format!("the {} of {subject} {what}{fate}.", noun(course));
    Some(Verdict { category, area: Some(course.area), headline, next_steps: vec![step] })
}

fn finding(course: &Course, verdict: &Verdict, track: &Track) -> Finding {
    let confidence = if verdict.category == Category::Leak { Confidence::Likely } else { Confidence::Possible };
    let kind = if course.series.trend.is_some() { "growth" } else { "near-limit" };
    let mut finding = Finding::new(kind, verdict.headline.trim_end_matches('.'), confidence, verdict.area);
    finding.details.extend(outlook(&course.series, track).filter(|_| course.sign != Some(Sign::Dormant)));
    finding.details.push(format!("{} were seen.", collections(track)));
    finding
}

fn outlook(series: &Series, track: &Track) -> Option<String> {
    let per_second = series.trend.map(|line| line.slope).filter(|slope| *slope > 0.0)?;
    let left = series.limit.filter(|_| !track.has_ended).map(|limit| (limit - last(series)) / per_second);
    let left = left.map(|seconds| format!(", which reaches the limit in about {}", duration(seconds)));
    Some(format!("It grows by {} a minute{}.", amount(series, per_second * 60.0), left.unwrap_or_default()))
}

fn noun(course: &Course) -> &'static str {
    match course.area {
        Area::Heap if course.sign == Some(Sign::Untested) => "old generation",
        Area::Heap => "live heap",
        Area::Metaspace => "metaspace",
        Area::Threads => "thread count",
        _ => "resident memory",
    }
}

fn amount(series: &Series, value: f64) -> String {
    if series.unit == Unit::Bytes { Bytes(value as u64).to_string() } else { Count(value as u64).to_string() }
}

const TRACK_NATIVE_MEMORY: &str =
    "Restart it with -XX:NativeMemoryTracking=summary and compare two outputs of `jcmd PID VM.native_memory`.";

fn raise(area: Area) -> String {
    let flag = if area == Area::Heap { "-Xmx" } else { "-XX:MaxMetaspaceSize" };
    format!("Raise {flag} by half and watch again. If it fills that too, a leak had reached the limit already.")
}

fn find_the_holder(track: &Track) -> String {
    let pid = track.subject.pid;
    if track.has_ended {
        "To name the holder, start it again and use `whyoom watch PID --dump-at 90%`.".to_owned()
    } else {
        format!("To name the holder, use `whyoom capture {pid} -o evidence` and then `whyoom evidence`.")
    }
}

fn watch_longer(pid: u32) -> String {
    format!(
        "Watch for longer while it works, or use `whyoom repeat --pid {pid} -- COMMAND`, which collects garbage itself."
    )
}

/// The verdict when nothing grows and nothing is full.
fn calm(track: &Track) -> Verdict {
    let subject = &track.subject;
    let time = duration(track.seconds());
    let floor = track.series(Measure::Floor);
    let undetermined =
        |headline, step| Verdict { category: Category::Undetermined, area: None, headline, next_steps: vec![step] };
    if track.has_ended {
        let step = "If it was not meant to end, give whyoom its console log and the output of `dmesg`: the last moment falls between readings.";
        undetermined(format!("{subject} ended after {time}, with room left when last seen."), step.to_owned())
    } else if floor.points.len() < FEWEST_POINTS {
        undetermined(
            format!("{subject} collected garbage too seldom in {time} to show a trend."),
            watch_longer(subject.pid),
        )
    } else {
        let level = Bytes(last(&floor) as u64);
        let headline = format!("nothing kept growing in {subject} over {time}; its heap after GC is {level}.");
        Verdict { category: Category::Healthy, area: None, headline, next_steps: Vec::new() }
    }
}

fn collections(track: &Track) -> String {
    let young = |reading: &super::Reading| reading.sample.young_collections;
    let young = track.readings.last().map_or(0, young).saturating_sub(track.readings.first().map_or(0, young));
    format!("{} and {}", counted(young, "young collection"), counted(track.old_collections() as u64, "old one"))
}

fn duration(seconds: f64) -> String {
    match seconds.max(0.0) {
        seconds @ ..120.0 => format!("{seconds:.0} s"),
        ..7200.0 => format!("{:.0} min", seconds / 60.0),
        _ => format!("{:.0} h", seconds / 3600.0),
    }
}

#[cfg(test)]
mod tests {
    use live::Sample;

    use super::super::track::tests::{MIB, busy, track};
    use super::*;

    fn verdict(seconds: u64, sample: impl Fn(u64) -> Sample) -> (Category, Option<Area>) {
        let verdict = assess(&track(seconds, sample)).verdict;
        (verdict.category, verdict.area)
    }

    #[test]
    fn a_sawtooth_and_a_warm_up_are_healthy() {
        assert_eq!(verdict(200, |second| busy(second, 20 * MIB)), (Category::Healthy, None));
        assert_eq!(verdict(200, |second| busy(second, (10 + second.min(40)) * MIB)), (Category::Healthy, None));
    }

    #[test]
    fn growth_is_a_leak_in_its_area() {
        let leak = |area| (Category::Leak, Some(area));
        assert_eq!(verdict(200, |second| busy(second, 10 * MIB + second * MIB / 5)), leak(Area::Heap));
        assert_eq!(
            verdict(200, |second| Sample { metaspace: Some(MIB + second * MIB / 5), ..busy(second, MIB) }),
            leak(Area::Metaspace)
        );
        assert_eq!(verdict(200, |second| Sample { threads: 20 + second, ..busy(second, MIB) }), leak(Area::Threads));
        assert_eq!(
            verdict(200, |second| Sample { resident: Some((500 + 2 * second) * MIB), ..busy(second, MIB) }),
            leak(Area::Native)
        );
    }

    #[test]
    fn a_leak_that_sits_at_its_limit_is_still_a_leak() {
        assert_eq!(
            verdict(400, |second| busy(second, (10 + second).min(98) * MIB)),
            (Category::Leak, Some(Area::Heap))
        );
    }

    #[test]
    fn growth_that_ended_with_the_work_is_no_leak() {
        let loads_then_rests = |second: u64| busy(second.min(70), (10 + second.min(70) / 2) * MIB);
        assert_eq!(verdict(300, loads_then_rests), (Category::Undetermined, Some(Area::Heap)));
    }

    #[test]
    fn full_from_the_start_is_undersized_and_full_at_once_is_a_spike() {
        assert_eq!(verdict(200, |second| busy(second, 95 * MIB)).0, Category::Undersized);
        assert_eq!(
            verdict(201, |second| busy(second, if second < 190 { 20 * MIB } else { 97 * MIB })).0,
            Category::Spike
        );
    }

    #[test]
    fn little_evidence_decides_nothing() {
        assert_eq!(verdict(100, |_| busy(0, 20 * MIB)), (Category::Undetermined, None));
        assert_eq!(verdict(10, |second| busy(second, 20 * MIB)), (Category::Undetermined, Some(Area::Heap)));
        assert_eq!(verdict(0, |_| Sample::default()), (Category::Undetermined, None));
    }
}
