//! In the dump of a Bazel server, the memory of each rule and aspect implementation.
//!
//! Everything there hangs in Skyframe's graph, so the ordinary holder is true and of no use.

mod attribution;
mod ending;
mod findings;
mod in_flight;
mod layout;
mod owners;
mod verdict;
mod weights;

pub use verdict::SHRINK_RULE;

use finding::{Diagnosis, counted};
use heap::{ObjectId, Result};

use crate::scene::Scene;
use attribution::Attribution;
use ending::Ending;
use findings::Server;
use owners::Owners;

const UNKNOWN_LAYOUT: &str = "This is a Bazel server, but no analysed target could be read: it had analysed nothing, \
    or its layout is unlike those of Bazel 7 and 9. This is the ordinary diagnosis, without Starlark functions.";

/// What a Bazel server has analysed, and the memory of each part of it.
pub struct Analysis {
    runtime: ObjectId,
    owners: Owners,
    attribution: Attribution,
}

impl Analysis {
    /// `None` for any program but a Bazel server.
    pub fn find(scene: &Scene<'_>) -> Result<Option<Self>> {
        // Bazel's workers load some of its classes too, but only the server has a runtime.
        let Some(&runtime) = layout::alive(scene.heap, layout::RUNTIME).first() else { return Ok(None) };
        let mut java = scene.java()?;
        let owners = Owners::find(&mut java);
        java.reader.finish()?;
        Ok(Some(Self { runtime, attribution: Attribution::new(scene.heap, &owners.all)?, owners }))
    }
}

/// Gives the `ordinary` diagnosis for any program but Bazel, and for a Bazel whose memory is not in its targets.
pub fn diagnose(
    scene: &Scene<'_>,
    analysis: Option<Analysis>,
    ordinary: impl FnOnce() -> Result<Diagnosis>,
) -> Result<Diagnosis> {
    let Some(Analysis { runtime, owners, attribution }) = analysis else { return ordinary() };
    let mut java = scene.java()?;
    let (ending, calls) = (Ending::find(&mut java, runtime), in_flight::find(&mut java));
    let server = Server::new(scene, &owners, &attribution);
    let conclusion = verdict::reach(&server, &ending, calls)?;

    let mut diagnosis = conclusion.verdict.map_or_else(ordinary, |verdict| Ok(Diagnosis::new(verdict)))?;
    if owners.all.is_empty() && conclusion.findings.is_empty() {
        diagnosis.warnings.push(UNKNOWN_LAYOUT.to_owned());
    } else if owners.unread * 10 > owners.all.len() {
        let unread = counted(owners.unread as u64, "analysed target");
        diagnosis.warnings.push(format!("The rule or aspect of {unread} could not be read; their memory is left out."));
    }
    diagnosis.findings.extend(conclusion.findings);
    diagnosis.cleared.extend(conclusion.cleared);
    java.reader.finish()?;
    Ok(diagnosis)
}
