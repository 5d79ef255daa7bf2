//! One JVM that serves the command: its measurements and its dumps.

use std::fs;
use std::path::{Path, PathBuf};

use live::{Attached, Depth, Jvm, Link, Survivors};
use serde::Serialize;
use tempfile::TempDir;

use super::Plan;
use super::growth;
use crate::watch::Subject;

#[derive(Clone, Debug, Serialize)]
pub struct History {
    #[serde(flatten)]
    pub subject: Subject,
    pub found: Link,
    pub measurements: Vec<Measurement>,
    /// The run after which it was gone.
    pub ended_in_run: Option<u32>,
}

#[derive(Clone, Copy, Debug, Serialize)]
pub struct Measurement {
    pub run: u32,
    #[serde(flatten)]
    pub survivors: Survivors,
}

impl History {
    pub fn reason(&self) -> &'static str {
        match self.found {
            Link::Named => "named with --pid",
            Link::Started => "the command started it",
            Link::Called => "the command connected to it",
            Link::Enlisted => "the command's daemon put it to work",
            Link::SharesFolder => "it is in the command's folder and works only while the command runs",
        }
    }
}

pub(super) struct Server {
    pub jvm: Jvm,
    pub history: History,
    /// Each with the run that it followed.
    pub dumps: Vec<(u32, PathBuf)>,
    /// Deleted with the dumps in it, unless it is taken and kept.
    pub folder: Option<TempDir>,
    pub warnings: Vec<String>,
    is_given_up: bool,
}

impl Server {
    pub fn new(jvm: Jvm, found: Link) -> Self {
        let subject = Subject { pid: jvm.pid, name: jvm.name.clone(), limits: jvm.limits };
        let history = History { subject, found, measurements: Vec::new(), ended_in_run: None };
        Self { jvm, history, dumps: Vec::new(), folder: None, warnings: Vec::new(), is_given_up: false }
    }

    pub fn after_run(&mut self, run: u32, plan: &Plan, tell: &mut dyn FnMut(&str)) {
        if self.is_given_up {
            return;
        }
        let subject = self.history.subject.to_string();
        match Attached::new(&self.jvm, &plan.patience).and_then(|attached| attached.survivors()) {
            Ok(survivors) => self.history.measurements.push(Measurement { run, survivors }),
            Err(error) => return self.give_up(run, &error, tell),
        }
        if let Some(parent) = plan.dumps_in.as_ref().filter(|_| self.needs_dump(run, plan)) {
            let announce = || tell(&format!("{subject} is growing. It pauses now for a heap dump."));
            if let Err(error) = self.dump(run, parent, plan, announce) {
                self.warnings.push(format!("No heap dump of {subject} was taken after run {run}: {error}."));
            }
        }
    }

    fn give_up(&mut self, run: u32, error: &live::Error, tell: &mut dyn FnMut(&str)) {
        self.is_given_up = true;
        let subject = &self.history.subject;
        if self.jvm.is_alive() {
            let warning = format!("{subject} was not measured from run {run} on: {error}.");
            tell(&warning);
            self.warnings.push(warning);
        } else {
            tell(&format!("{subject} has ended."));
            self.history.ended_in_run = Some(run);
        }
    }

    /// The first dump is taken on suspicion, so that runs are left to lie between the two.
    fn needs_dump(&self, run: u32, plan: &Plan) -> bool {
        let is_rising = !growth::rising(&self.history, plan.warm_up).is_empty();
        if run == plan.runs {
            return is_rising;
        }
        let earliest = (plan.runs / 5 * 2).max(plan.warm_up.saturating_add(1)).max(3).min(plan.runs - 1);
        self.dumps.is_empty() && run >= earliest && (is_rising || growth::is_suspect(&self.history))
    }

    fn dump(&mut self, run: u32, parent: &Path, plan: &Plan, announce: impl FnOnce()) -> Result<(), live::Error> {
        let folder = match &self.folder {
            Some(folder) => folder,
            None => self.folder.insert(live::scratch_folder(parent, &format!("whyoom-{}-", self.jvm.pid))?),
        };
        let capture = folder.path().join(format!("after-run-{run}"));
        live::capture(&self.jvm, &capture, Depth::DumpOnly, &plan.patience, announce)?;
        // The diagnosis tells the two apart by their files' names.
        let file = capture.with_extension("hprof");
        let moved = fs::rename(capture.join(live::DUMP_NAME), &file).and_then(|()| fs::remove_dir(&capture));
        moved.map_err(live::Error::io("write", &file))?;
        self.dumps.push((run, file));
        Ok(())
    }
}
