//! A running JVM: its readings, and the dumps that are captured from it.

use std::path::PathBuf;
use std::sync::{Arc, Mutex, OnceLock};
use std::time::Duration;

use anyhow::Result;
use finding::Diagnosis;
use live::{Depth, Jvm, Patience};
use triage::watch::{POLL, Watch};

use super::{Session, lock};
use crate::term::note;

const INTERVAL: Duration = Duration::from_secs(1);

type Outcome = Arc<OnceLock<Result<(), String>>>;

pub struct Live {
    pub jvm: Jvm,
    /// Each capture is a new folder in this one.
    pub parent: PathBuf,
    patience: Patience,
    watch: Mutex<Watch>,
    latest_capture: Mutex<Option<Outcome>>,
    dumps: Mutex<Vec<PathBuf>>,
}

impl Live {
    /// It only reads, until a capture is asked for.
    pub fn start(jvm: Jvm, parent: PathBuf, patience: Patience) -> Result<Arc<Self>> {
        let watch = Mutex::new(Watch::new(vec![jvm.clone()], INTERVAL)?);
        let live =
            Arc::new(Self { jvm, parent, patience, watch, latest_capture: Mutex::default(), dumps: Mutex::default() });
        let followed = Arc::clone(&live);
        std::thread::spawn(move || {
            while !followed.has_ended() {
                lock(&followed.watch).poll(&mut note);
                std::thread::sleep(POLL);
            }
        });
        Ok(live)
    }

    pub fn has_ended(&self) -> bool {
        lock(&self.watch).is_over()
    }

    pub fn diagnosis(&self) -> Diagnosis {
        lock(&self.watch).diagnosis(&triage::Options::default())
    }

    /// Starts a capture, unless one is under way. The session then explores all the dumps so far, as a series.
    pub fn capture(self: &Arc<Self>, session: &Arc<Session>) {
        let mut latest = lock(&self.latest_capture);
        if latest.as_ref().is_none_or(|outcome| outcome.get().is_some()) {
            let (outcome, live, session) =
                (Arc::clone(latest.insert(Outcome::default())), Arc::clone(self), Arc::clone(session));
            std::thread::spawn(move || drop(outcome.set(live.capture_into(&session))));
        }
    }

    /// Waits for the latest capture, if there is one.
    pub fn outcome_of_capture(&self) -> Result<(), String> {
        let latest = lock(&self.latest_capture).clone();
        latest.map_or(Ok(()), |outcome| outcome.wait().clone())
    }

    fn capture_into(&self, session: &Session) -> Result<(), String> {
        let mut names = (1..).map(|number| self.parent.join(format!("whyoom-{}-{number}", self.jvm.pid)));
        let folder = names.find(|folder| !folder.exists()).unwrap_or_default();
        let capture = || live::capture(&self.jvm, &folder, Depth::Full, &self.patience, || ());
        session
            .during("The JVM is writing its heap", capture)
            .map_err(|error| format!("no dump was captured: {error}"))?;
        note(&format!("Captured {} in {}.", self.jvm.name, folder.display()));
        let mut dumps = lock(&self.dumps);
        dumps.retain(|dump| dump.exists());
        dumps.push(folder.join(live::DUMP_NAME));
        session.switch_to(&dumps)
    }
}
