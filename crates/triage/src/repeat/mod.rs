//! Runs a command again and again, and measures what the JVMs that serve it keep.

mod assess;
mod growth;
mod run;
mod server;

use std::ffi::OsString;
use std::path::PathBuf;

use finding::Diagnosis;
use live::{Attached, Jvm, Link, Patience, Tracer};
pub use run::Run;
use serde::Serialize;
use server::Server;
pub use server::{History, Measurement};

use crate::{Error, Options};

pub struct Plan {
    pub command: Vec<OsString>,
    pub runs: u32,
    /// How many of a JVM's first runs are not judged.
    pub warm_up: u32,
    /// The JVMs to measure. If there are none, they are found.
    pub pids: Vec<u32>,
    /// Where to make a folder for heap dumps, if they are wanted.
    pub dumps_in: Option<PathBuf>,
    pub shows_output: bool,
    pub patience: Patience,
}

#[derive(Serialize)]
pub struct Repetition {
    #[serde(flatten)]
    pub diagnosis: Diagnosis,
    pub runs: Vec<Run>,
    pub jvms: Vec<History>,
}

/// `tell` hears of each run, of each JVM that is found, and of each dump before it is taken.
pub fn repeat(plan: &Plan, options: &Options, tell: &mut dyn FnMut(&str)) -> Result<Repetition, Error> {
    let mut servers = named_servers(plan)?;
    let mut tracer = plan.pids.is_empty().then(Tracer::begin);
    let mut runs = Vec::new();
    for number in 1..=plan.runs {
        let (run, found) = run::once(number, plan, tracer.as_mut())?;
        if plan.patience.is_interrupted() {
            break;
        }
        tell(&format!("Run {number} of {}: {}", plan.runs, run.outcome()));
        runs.push(run);
        for (jvm, link) in found {
            if !servers.iter().any(|server| server.jvm == jvm) {
                let server = Server::new(jvm, link);
                tell(&format!("Measuring {}: {}.", server.history.subject, server.history.reason()));
                servers.push(server);
            }
        }
        servers.iter_mut().for_each(|server| server.after_run(number, plan, tell));
    }
    let diagnosis = assess::assess(&mut servers, &runs, plan, options);
    Ok(Repetition { diagnosis, runs, jvms: servers.into_iter().map(|server| server.history).collect() })
}

/// Fails before the first run if one of them cannot be measured.
fn named_servers(plan: &Plan) -> Result<Vec<Server>, Error> {
    let mut servers: Vec<Server> = Vec::new();
    for &pid in &plan.pids {
        let jvm = Jvm::open_once_started(pid)?;
        Attached::new(&jvm, &plan.patience)?;
        if !servers.iter().any(|server| server.jvm == jvm) {
            servers.push(Server::new(jvm, Link::Named));
        }
    }
    Ok(servers)
}
