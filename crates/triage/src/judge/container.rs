//! How Kubernetes or Docker says that a container ended.

use finding::{Area, Bytes, Category, Confidence, Finding, counted};
use logs::{Container, SignKind};

use super::{LogFile, NO_DUMP_ON_KILL};
use crate::advice::{self, Setup};
use crate::opinion::{Basis, Opinion};

pub(super) fn most_relevant(containers: &[Container]) -> Option<&Container> {
    containers.iter().rev().max_by_key(|container| {
        let is_jvm = container.settings.max_heap.is_some() || container.settings.max_ram_percentage.is_some();
        (container.is_oom_killed(), container.exit_code.is_some_and(|code| code != 0), is_jvm)
    })
}

pub(super) fn judge(file: &LogFile, setup: &Setup) -> Option<Opinion> {
    let container = most_relevant(&file.log.containers)?;
    let who = format!("the container {}", container.name).trim_end().to_owned();
    let citations = container.quotes.iter().map(|quote| file.cite(quote)).collect();
    if !container.is_oom_killed() {
        // A failed probe or an eviction among its events says more.
        let has_signs =
            file.log.signs.iter().any(|sign| matches!(sign.kind, SignKind::ProbeFailed | SignKind::OomKilled));
        return (!has_signs).then(|| not_for_memory(container, &who, citations, setup));
    }
    let limit = container.settings.container_limit;
    let at = limit.map_or(String::new(), |limit| format!(" at its limit of {}", Bytes(limit)));
    let title = format!("{who} was OOMKilled{at}");
    let mut finding =
        Finding { citations, ..Finding::new("container-killed", title, Confidence::Proven, Some(Area::Killed)) };
    finding.details.push(NO_DUMP_ON_KILL.to_owned());
    if container.restarts > 0 {
        finding.details.push(format!("It has restarted {}.", counted(container.restarts, "time")));
    }
    Some(Opinion::new(Basis::Failure, Category::OsMemory, finding, setup.after_kill(None)))
}

fn not_for_memory(container: &Container, who: &str, citations: Vec<finding::Citation>, setup: &Setup) -> Opinion {
    let logs =
        "Give whyoom its log: `kubectl logs --previous POD | whyoom -`, or `docker logs CONTAINER 2>&1 | whyoom -`.";
    let (basis, title, step) = match container.exit_code {
        Some(137) => (
            Basis::Stopped,
            format!("{who} ended with code 137, but is not marked OOMKilled"),
            advice::KERNEL_LOG.to_owned(),
        ),
        Some(code @ 1..) => {
            (Basis::Hint, format!("{who} ended with code {code}; it was not killed for memory"), logs.to_owned())
        }
        _ => (Basis::Hint, format!("{who} has not been killed"), setup.collect_evidence()),
    };
    let finding = Finding { citations, ..Finding::new("container-state", title, Confidence::Proven, None) };
    Opinion::new(basis, Category::Undetermined, finding, vec![step])
}
