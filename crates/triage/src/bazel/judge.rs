//! One opinion from all that Bazel wrote.

use bazel::{Profile, Study};
use finding::{Area, Category, Confidence, Diagnosis, Evidence, Finding, Verdict, counted};

use super::files::Files;
use super::{advice, crashes, growth, rule_stats, runs};
use crate::Error;
use crate::judge::LogFile;
use crate::opinion::{Basis, Opinion};

const HEAP: [Area; 2] = [Area::Heap, Area::SizeLimit];

impl Files {
    pub(super) fn study(&mut self) -> Result<Option<Study>, Error> {
        let runs = runs::group(std::mem::take(&mut self.profiles), &self.gc_logs, &self.consoles, &self.attempts);
        Ok((!runs.is_empty()).then(|| bazel::study(&runs)).transpose()?)
    }

    /// Adds its opinion, and takes the logs that it speaks for out of `logs`.
    pub(crate) fn judge(mut self, logs: &mut Vec<LogFile>, opinions: &mut Vec<Opinion>) -> Result<(), Error> {
        let warnings: Vec<String> = self.profiles.iter().filter_map(damage).collect();
        let study = self.study()?;
        let has_profiles = study.is_some();
        let Some((mut diagnosis, basis)) = self.diagnose(study) else { return Ok(()) };
        diagnosis.warnings.extend(warnings);
        diagnosis.evidence = self.take_logs(logs, has_profiles);
        match opinions.iter_mut().find(|opinion| attributes_starlark(&opinion.diagnosis)) {
            Some(dump) if diagnosis.verdict.area != Some(Area::SizeLimit) => support(&mut dump.diagnosis, diagnosis),
            _ => opinions.push(Opinion { diagnosis, basis, pid: None }),
        }
        Ok(())
    }

    fn diagnose(&self, study: Option<Study>) -> Option<(Diagnosis, Basis)> {
        let mut crashes: Vec<_> = self.consoles.iter().filter_map(|it| Some((&it.file, it.crash.as_ref()?))).collect();
        // No heap cures a size limit, so that crash leads. After it, one that names something.
        crashes.sort_by_key(|(_, crash)| (!crashes::is_size_limit(crash), crash.label.is_none()));
        let failures = one_per_kind(crashes.iter().map(|(file, crash)| crashes::finding(file, crash)));
        let tables: Vec<Finding> = self.consoles.iter().filter_map(|it| rule_stats::finding(&it.rule_stats)).collect();
        let first = crashes.first().zip(failures.first()).map(|((_, crash), it)| crashes::verdict(crash, &it.title));

        let (mut diagnosis, is_failure) = (study.map(|it| growth::diagnose(it, first.is_some())), first.is_some());
        match (first, &mut diagnosis) {
            (Some(verdict), None) => diagnosis = Some(Diagnosis::new(verdict)),
            (Some(verdict), Some(measured)) if overrules(&verdict, &measured.verdict) => measured.verdict = verdict,
            (None, None) => diagnosis = tables.first().map(|table| Diagnosis::new(table_verdict(table))),
            _ => {}
        }
        let mut diagnosis = diagnosis?;
        diagnosis.findings.extend(failures.into_iter().chain(tables));
        diagnosis.findings.sort_by_key(|finding| finding.area != Some(Area::SizeLimit));
        Some((diagnosis, if is_failure { Basis::Failure } else { Basis::Measure }))
    }

    /// Bazel's heap grows throughout analysis, so its GC log would pass for that of a leak in any other program.
    fn take_logs(mut self, logs: &mut Vec<LogFile>, has_profiles: bool) -> Vec<Evidence> {
        let beside_crash = |file: &str| {
            self.consoles
                .iter()
                .any(|console| console.crash.is_some() && runs::folder(&console.file) == runs::folder(file))
        };
        let gc_logs = self.gc_logs.iter().filter(|log| has_profiles || beside_crash(&log.file)).map(|log| Evidence {
            file: log.file.clone(),
            kind: "gc-log".to_owned(),
            summary: format!("{} of a Bazel server", counted(log.collections.len() as u64, "pause")),
        });
        let consoles =
            self.consoles.iter().filter(|it| it.crash.is_some() || it.has_ending || !it.rule_stats.is_empty());
        self.evidence.extend(consoles.map(|console| console.evidence()).chain(gc_logs));
        logs.retain(|LogFile { name, log, .. }| {
            // The server's own log repeats the crash that the console reports.
            let is_repeat = |sign: &logs::Sign| beside_crash(name) && sign.area.is_none_or(|area| HEAP.contains(&area));
            let says_more = !log.kills.is_empty() || !log.containers.is_empty() || !log.signs.iter().all(is_repeat);
            let is_known = self.evidence.iter().any(|evidence| evidence.file == *name);
            if !says_more && !is_known && !log.signs.is_empty() {
                let summary = "repeats Bazel's crash".to_owned();
                self.evidence.push(Evidence { file: name.clone(), kind: "console-log".to_owned(), summary });
            }
            says_more || (!is_known && log.signs.is_empty())
        });
        self.evidence.retain(|evidence| logs.iter().all(|kept| kept.name != evidence.file));
        self.evidence
    }
}

fn damage(Profile { input, outline }: &Profile) -> Option<String> {
    (outline.damaged > 0).then(|| format!("{}: skipped {}.", input.name(), counted(outline.damaged, "damaged event")))
}

/// A crash outweighs the profiles when no heap would have helped, or when they are of other runs that passed.
fn overrules(crash: &Verdict, measured: &Verdict) -> bool {
    crash.area == Some(Area::SizeLimit) || measured.category == Category::Healthy
}

fn one_per_kind(findings: impl Iterator<Item = Finding>) -> Vec<Finding> {
    let mut kept: Vec<Finding> = Vec::new();
    for finding in findings {
        if kept.iter().all(|other| other.kind != finding.kind) {
            kept.push(finding);
        }
    }
    kept
}

fn table_verdict(table: &Finding) -> Verdict {
    Verdict {
        category: Category::Undetermined,
        area: table.area,
        headline: table.title.clone(),
        next_steps: vec![advice::SWEEP.to_owned(), advice::DUMP.to_owned()],
    }
}

fn attributes_starlark(dump: &Diagnosis) -> bool {
    dump.findings
        .first()
        .is_some_and(|first| ["starlark-memory", "starlark-call", "diffuse-memory"].contains(&&*first.kind))
}

/// A dump shows what the regression only estimates, so its verdict stands and the runs add to it.
fn support(dump: &mut Diagnosis, runs: Diagnosis) {
    let holder = |finding: &Finding| finding.holders.first().map(|holder| holder.name.clone());
    for mut finding in runs.findings {
        let is_estimate = ["starlark-growth", "diffuse-growth"].contains(&&*finding.kind);
        match dump.findings.iter_mut().find(|own| is_estimate && holder(own) == holder(&finding)) {
            Some(own) => own.details.push(format!("The profiles agree: {}.", finding.title)),
            None if finding.kind == "starlark-activity" => {}
            None => {
                finding.confidence = if is_estimate { Confidence::Possible } else { finding.confidence };
                dump.findings.push(finding);
            }
        }
    }
    if let Some(raise) = runs.sweep.as_ref().and_then(|sweep| growth::raise(&sweep.runs, dump.verdict.category)) {
        dump.verdict.next_steps.retain(|step| !step.contains("-Xmx"));
        dump.verdict.next_steps.push(raise);
    }
    dump.warnings.extend(runs.warnings);
    dump.evidence.extend(runs.evidence);
    dump.sweep = runs.sweep;
}
