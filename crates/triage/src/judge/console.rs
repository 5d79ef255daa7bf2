//! Errors, deaths and warnings in a console log.

use finding::{Area, Category, Confidence, Finding, counted};
use logs::{Sign, SignKind, Tool};

use super::{LogFile, NO_DUMP_ON_KILL, category_of_failure, title_of_failure};
use crate::advice::{self, Setup};
use crate::opinion::{Basis, Opinion};

pub(super) fn judge(file: &LogFile, setup: &Setup) -> Vec<Opinion> {
    let console = Console { file, setup };
    let mut opinions = console.failures();
    opinions.extend(console.death());
    opinions.extend(console.webapp_leak());
    opinions.into_iter().map(|opinion| opinion.about(file.pid)).collect()
}

struct Console<'a> {
    file: &'a LogFile,
    setup: &'a Setup,
}

impl Console<'_> {
    fn signs(&self, kinds: &[SignKind]) -> Vec<&Sign> {
        self.file.log.signs.iter().filter(|sign| kinds.contains(&sign.kind)).collect()
    }

    fn finding(&self, kind: &str, title: impl Into<String>, confidence: Confidence, signs: &[&Sign]) -> Finding {
        let citations = signs.iter().map(|sign| self.file.cite(&sign.quote)).collect();
        Finding { citations, ..Finding::new(kind, title, confidence, signs.iter().find_map(|sign| sign.area)) }
    }

    /// One opinion per area that ran out, in the order of the log: later errors often follow from the first.
    fn failures(&self) -> Vec<Opinion> {
        use SignKind::{CodeCacheFull, DaemonExpired, OomKilled, OutOfMemory, Refused};
        let log = &self.file.log;
        let mut signs = self.signs(&[OutOfMemory, DaemonExpired, Refused, CodeCacheFull, OomKilled]);
        // A crash report or a container's state says the same, and more.
        signs.retain(|sign| match sign.kind {
            OomKilled => log.kills.is_empty() && !log.containers.iter().any(|container| container.is_oom_killed()),
            Refused => log.crashes.is_empty(),
            _ => true,
        });
        let first_area = signs.iter().filter(|sign| sign.kind != CodeCacheFull).find_map(|sign| sign.area);
        let area_of = |sign: &Sign| sign.area.or(first_area);
        let mut opinions: Vec<Opinion> = Vec::new();
        for area in signs.iter().map(|sign| area_of(sign)) {
            if opinions.iter().all(|opinion| opinion.area() != area) {
                let mut alike: Vec<_> = signs.iter().copied().filter(|sign| area_of(sign) == area).collect();
                alike.sort_by_key(|sign| (sign.area.is_none(), sign.kind != OutOfMemory));
                opinions.push(self.failure(area, &alike));
            }
        }
        opinions
    }

    fn failure(&self, area: Option<Area>, signs: &[&Sign]) -> Opinion {
        let mut finding = self.finding("out-of-memory", title_of_failure(area), Confidence::Proven, signs);
        let errors = || signs.iter().filter(|sign| sign.kind == SignKind::OutOfMemory);
        let category = category_of_failure(area);
        finding.details.extend(errors().find_map(|error| place(error)));
        if errors().next().is_some() && !matches!(area, Some(Area::SizeLimit | Area::CodeCache)) {
            let note = "The thread that failed need not be the culprit: it only asked when nothing was left.";
            finding.details.push(note.to_owned());
        }
        if signs.iter().any(|sign| sign.kind == SignKind::DaemonExpired) {
            finding.details.push("Gradle noticed the shortage and stopped its daemon.".to_owned());
        }
        if area == Some(Area::Killed) {
            finding.details.push(NO_DUMP_ON_KILL.to_owned());
        }
        let message = errors().next().map_or("", |error| &error.subject);
        let mut steps = self.setup.after_failure(area, message);
        if let Some(dump) = self.signs(&[SignKind::DumpWritten]).last().filter(|_| category == Category::Undetermined) {
            steps.insert(0, format!("The JVM wrote a heap dump. Give it to whyoom with this log: {}", dump.subject));
        }
        let is_fatal = signs.iter().any(|sign| sign.kind != SignKind::CodeCacheFull);
        Opinion::new(if is_fatal { Basis::Failure } else { Basis::Measure }, category, finding, steps)
    }

    /// A process that ended without saying why.
    fn death(&self) -> Option<Opinion> {
        use SignKind::{ProbeFailed, Sigkill, Sigterm, Vanished};
        let signs = self.signs(&[ProbeFailed, Vanished, Sigkill, Sigterm]);
        let has = |kind| signs.iter().any(|sign| sign.kind == kind);
        let log = &self.file.log;
        let is_explained = !log.crashes.is_empty()
            || !log.containers.is_empty() && !has(ProbeFailed)
            || log.signs.iter().any(|sign| sign.area == Some(Area::Killed));
        if signs.is_empty() || is_explained {
            return None;
        }
        let who = self.who_died();
        let (title, detail, step) = if has(ProbeFailed) {
            (
                "the container failed its liveness or startup probe; nothing says that it was killed for memory"
                    .to_owned(),
                "Kubernetes kills such a container, which also gives exit code 137. A kill for memory says OOMKilled.",
                format!("Long collections can fail a probe. {}", self.setup.collect_evidence()),
            )
        } else if has(Sigkill) {
            let title = format!("{who} was killed by SIGKILL (exit code 137), and the log does not say by whom");
            let detail =
                "The kernel does this when memory runs out, and so do timeouts and `kill -9`. None leaves a heap dump.";
            (title, detail, advice::KERNEL_LOG.to_owned())
        } else if has(Sigterm) {
            (
                format!("{who} was asked to stop by SIGTERM (exit code 143), which is not a memory error"),
                "The kernel's OOM killer never sends SIGTERM, though earlyoom and some CI runners do when memory is low.",
                "Find who stopped it: a timeout, a deployment, a cancelled job, or the runner's own log.".to_owned(),
            )
        } else {
            let detail =
                "The usual causes are the kernel's OOM killer, a crash that left an hs_err_pid file, and System.exit.";
            (format!("{who} vanished, and the log does not say why"), detail, advice::KERNEL_LOG.to_owned())
        };
        let mut finding = self.finding("unexplained-exit", title, Confidence::Proven, &signs);
        finding.details.push(detail.to_owned());
        let basis = match (has(ProbeFailed), has(Sigkill), has(Sigterm)) {
            (true, ..) => Basis::Stopped,
            // Every orderly shutdown ends with 143.
            (_, false, true) => Basis::Hint,
            _ => Basis::Death,
        };
        Some(Opinion::new(basis, Category::Undetermined, finding, vec![step]))
    }

    fn who_died(&self) -> String {
        let name = match self.file.log.tool {
            Some(Tool::Gradle) => "the Gradle daemon",
            Some(Tool::GradleTest | Tool::Surefire) => "the forked test JVM",
            Some(Tool::KotlinDaemon) => "the Kotlin daemon",
            Some(Tool::Bazel) => "the Bazel server",
            Some(Tool::Maven) | None => "the process",
        };
        self.file.pid.map_or(name.to_owned(), |pid| format!("{name} (pid {pid})"))
    }

    fn webapp_leak(&self) -> Option<Opinion> {
        let signs = self.signs(&[SignKind::WebappLeak]);
        let Some(first) = signs.first() else { return self.webapp_cleaned() };
        let times = signs.iter().map(|sign| sign.count).max()?;
        let title = format!("a stopped web application left {} behind, which pins its class loader", first.subject);
        // A single warning may come from the final shutdown, when it costs nothing.
        let confidence = if times > 1 { Confidence::Likely } else { Confidence::Possible };
        let mut finding = self.finding("webapp-leak", title, confidence, &signs);
        finding
            .details
            .push(format!("Tomcat warned {}. Each reload keeps another copy of the classes.", counted(times, "time")));
        let left: Vec<_> = signs.iter().map(|sign| sign.subject.as_str()).collect();
        let steps = vec![
            format!("Release {} in a ServletContextListener's contextDestroyed.", left.join(" and ")),
            "To confirm, reload a few times, then `whyoom capture PID -o evidence` and `whyoom evidence`.".to_owned(),
            advice::hides_a_leak("MaxMetaspaceSize"),
        ];
        Some(Opinion::new(Basis::Measure, Category::Leak, finding, steps))
    }

    fn webapp_cleaned(&self) -> Option<Opinion> {
        let signs = Some(self.signs(&[SignKind::WebappCleaned])).filter(|signs| !signs.is_empty())?;
        let title = "a web application left a JDBC driver registered, and Tomcat removed it";
        let finding = self.finding("webapp-cleaned", title, Confidence::Proven, &signs);
        let step = "Deregister the driver in a ServletContextListener's contextDestroyed.".to_owned();
        Some(Opinion::new(Basis::Hint, Category::Undetermined, finding, vec![step]))
    }
}

fn place(error: &Sign) -> Option<String> {
    let thread = error.thread.as_ref().map(|name| format!(" in thread \"{name}\""));
    let frame = error.frame.as_ref().map(|frame| format!(" at {frame}"));
    let place: String = thread.into_iter().chain(frame).collect();
    (!place.is_empty()).then(|| format!("Thrown{place}."))
}
