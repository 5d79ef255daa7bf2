//! The verdict on a repetition. Measurements raise the suspicion; two dumps confirm or clear it.

use finding::{Area, Bytes, Category, Confidence, Diagnosis, Finding, Verdict, counted, trend};

use super::growth::{self, FEWEST_RUNS, Gauge, Growth};
use super::server::Server;
use super::{History, Plan, Run};
use crate::{Options, several_jvms};

pub(super) fn assess(servers: &mut [Server], runs: &[Run], plan: &Plan, options: &Options) -> Diagnosis {
    let judgeable = servers.iter_mut().filter(|server| server.history.measurements.len() >= FEWEST_RUNS);
    let each: Vec<Diagnosis> = judgeable.map(|server| assess_one(server, plan, options)).collect();
    let mut diagnosis =
        if each.is_empty() { Diagnosis::new(unjudged(servers, runs)) } else { several_jvms::combine(each) };
    let troubles: Vec<String> = failures(runs).into_iter().chain(endings(servers)).collect();
    if diagnosis.verdict.category == Category::Healthy {
        doubt(&mut diagnosis, servers, runs);
    }
    if runs.len() < plan.runs as usize {
        diagnosis.warnings.push(format!("Interrupted after {} of {} runs.", runs.len(), plan.runs));
    }
    diagnosis
        .warnings
        .splice(..0, troubles.into_iter().chain(servers.iter().flat_map(|server| server.warnings.clone())));
    diagnosis
}

/// Flat lines prove nothing if the work was not done.
fn doubt(diagnosis: &mut Diagnosis, servers: &[Server], runs: &[Run]) {
    let has_survivor = servers.iter().any(|server| server.history.ended_in_run.is_none());
    let (why, step) = if runs.iter().filter(|run| run.exit_code == 0).count() < FEWEST_RUNS {
        (
            "too few runs succeeded to rule a leak out",
            "Make the command pass, then repeat it again. --show-output shows what it prints.",
        )
    } else if !has_survivor {
        ("it did not live to the last run", "Give whyoom its log, to see whether it ran out of memory.")
    } else {
        return;
    };
    let headline = format!("{}, but {why}.", diagnosis.verdict.headline.trim_end_matches('.'));
    diagnosis.verdict =
        Verdict { category: Category::Undetermined, area: None, headline, next_steps: vec![step.to_owned()] };
}

fn assess_one(server: &mut Server, plan: &Plan, options: &Options) -> Diagnosis {
    let mut rising = growth::rising(&server.history, plan.warm_up);
    let files: Vec<_> = server.dumps.iter().map(|(_, file)| file.clone()).collect();
    let dumps = (!rising.is_empty() && !files.is_empty()).then(|| crate::diagnose(&files, options));
    let (mut cleared, mut is_named) = (Vec::new(), false);
    if let (Some(Ok(dumps)), [(first, _), (last, _)]) = (&dumps, &server.dumps[..]) {
        cleared.extend(rising.extract_if(.., |growth| !is_confirmed(growth, dumps, last - first)));
        rising.sort_by_key(|growth| Some(growth.gauge.area()) != dumps.verdict.area);
        is_named = dumps.verdict.category == Category::Leak;
    }
    let mut diagnosis = match rising.iter().find(|growth| is_named || !growth.may_be_a_cache()).or(rising.first()) {
        Some(growth) if !is_named && growth.may_be_a_cache() => doubtful(&server.history, growth, files.len()),
        Some(growth) => leaking(&server.history, growth, plan),
        None => steady(&server.history, &cleared),
    };
    diagnosis.series = growth::all_series(&server.history, &rising);
    if let Some((dumps, folder)) = dumps.filter(|_| !rising.is_empty()).zip(server.folder.take()) {
        several_jvms::add_dumps(&mut diagnosis, dumps);
        let kept = format!("The dumps are kept in {}; delete them when you are done.", folder.keep().display());
        diagnosis.verdict.next_steps.push(kept);
    }
    diagnosis
}

/// A full collection spares what soft references hold, so the measurements also count caches that would give way.
fn is_confirmed(growth: &Growth, dumps: &Diagnosis, runs_between: u32) -> bool {
    let [before, after] = &dumps.dumps[..] else { return true };
    let strongly_held = growth.gauge.in_dump(after).saturating_sub(growth.gauge.in_dump(before));
    let is_named = dumps.verdict.category == Category::Leak && dumps.verdict.area == Some(growth.gauge.area());
    is_named || strongly_held as f64 / f64::from(runs_between) >= growth.gauge.threshold().max(growth.per_run / 2.0)
}

fn leaking(history: &History, growth: &Growth, plan: &Plan) -> Diagnosis {
    let (area, runs) = (growth.gauge.area(), counted(history.measurements.len() as u64, "run"));
    let title = format!("{} gains {} with each run: {} in {runs}", history.subject, growth.amount(), growth.range());
    let mut finding = Finding::new("growth", &title, Confidence::Likely, Some(area));
    finding.details.extend(outlook(history, area, plan.warm_up));
    let step = match history.ended_in_run {
        None => format!(
            "To name the holder, use `whyoom capture {} -o evidence` and then `whyoom evidence`.",
            history.subject.pid
        ),
        Some(run) => format!(
            "To name the holder, repeat with fewer than {run} runs or more memory, so that it lives to be dumped."
        ),
    };
    let verdict = Verdict { category: Category::Leak, area: Some(area), headline: title + ".", next_steps: vec![step] };
    Diagnosis { findings: vec![finding], ..Diagnosis::new(verdict) }
}

fn doubtful(history: &History, growth: &Growth, dumps: usize) -> Diagnosis {
    let headline =
        format!("{} gains {} with each run, as a cache that is still filling would.", history.subject, growth.amount());
    let step = match dumps {
        0 => "Repeat with heap dumps: two of them tell a leak from a cache.",
        _ => "Repeat with three times the runs: a cache levels off, and the holder of a leak stands out.",
    };
    let next_steps = vec![step.to_owned()];
    Diagnosis::new(Verdict { category: Category::Undetermined, area: Some(growth.gauge.area()), headline, next_steps })
}

/// How long the area lasts.
fn outlook(history: &History, area: Area, warm_up: u32) -> Option<String> {
    let gauge = [Gauge::Heap, Gauge::Metaspace].into_iter().find(|gauge| gauge.area() == area)?;
    let series = gauge.series(history);
    let per_run = trend::fit(growth::judged(&series, warm_up))?.slope;
    let left = series.limit.zip(series.points.last()).map(|(limit, last)| {
        format!(
            ", so its limit of {} is about {} away",
            Bytes(limit as u64),
            counted(((limit - last.y) / per_run) as u64, "run")
        )
    });
    let amount = Growth { gauge, series, per_run }.amount();
    (per_run >= 1.0).then(|| format!("Each run adds {amount}{}.", left.unwrap_or_default()))
}

fn steady(history: &History, cleared: &[Growth]) -> Diagnosis {
    let runs = counted(history.measurements.len() as u64, "run");
    let heap = Bytes(history.measurements.last().map_or(0, |last| last.survivors.heap));
    let headline = format!("{} shows no leak over {runs}, and keeps {heap} of heap.", history.subject);
    let excuse = |growth: &Growth| {
        format!(
            "{} gained {} a run, but two heap dumps show that no strong reference keeps that.",
            history.subject,
            growth.amount()
        )
    };
    let verdict = Verdict { category: Category::Healthy, area: None, headline, next_steps: Vec::new() };
    Diagnosis { cleared: cleared.iter().map(excuse).collect(), ..Diagnosis::new(verdict) }
}

fn unjudged(servers: &[Server], runs: &[Run]) -> Verdict {
    let (headline, step) = if servers.is_empty() && !runs.is_empty() {
        (
            "no JVM was seen to serve the command and outlive it.".to_owned(),
            "Find it with `whyoom ps` and name it with --pid. For a JVM that ends with the command, use `whyoom run`.",
        )
    } else {
        (
            format!("no JVM was measured after {FEWEST_RUNS} runs or more, so there is no trend."),
            "Repeat with more runs, and see that the daemon is reused from one to the next.",
        )
    };
    Verdict { category: Category::Undetermined, area: None, headline, next_steps: vec![step.to_owned()] }
}

fn failures(runs: &[Run]) -> Option<String> {
    let failed: Vec<&Run> = runs.iter().filter(|run| run.exit_code != 0).collect();
    let first = failed.first()?;
    let numbers = listed(failed.iter().map(|run| run.number));
    let is_memory = failed.iter().flat_map(|run| &run.last_words).any(|line| line.contains("OutOfMemoryError"));
    let cause = if is_memory { " and an OutOfMemoryError" } else { "" };
    Some(format!("The command failed in {numbers}, with exit code {}{cause}.", first.exit_code))
}

/// One sentence for all JVMs of a name, since a daemon that is never reused ends in every run.
fn endings(servers: &[Server]) -> Vec<String> {
    let mut histories: Vec<&History> = servers.iter().map(|server| &server.history).collect();
    histories.sort_by_key(|history| &history.subject.name);
    let sentence = |alike: &[&History]| {
        let first = alike.iter().find(|history| history.ended_in_run.is_some())?;
        let when = listed(alike.iter().filter_map(|history| history.ended_in_run));
        let is_successor = |history: &&&History| history.measurements.first().map(|at| at.run) >= first.ended_in_run;
        Some(match alike.iter().find(is_successor) {
            Some(next) => format!(
                "{} restarted in {when}, as pid {}. A restart hides growth, and may be its result.",
                first.subject, next.subject.pid
            ),
            None => format!("{} ended in {when}.", first.subject),
        })
    };
    histories.chunk_by(|a, b| a.subject.name == b.subject.name).filter_map(sentence).collect()
}

fn listed(runs: impl Iterator<Item = u32>) -> String {
    let runs: Vec<String> = runs.map(|run| run.to_string()).collect();
    format!("{} {}", if runs.len() == 1 { "run" } else { "runs" }, runs.join(", "))
}
