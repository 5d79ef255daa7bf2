//! Follows running JVMs by reading their counters.

mod assess;
mod course;
pub(crate) mod recording;
mod track;

use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use finding::{Diagnosis, Evidence};
use live::{Attached, Depth, Jvm, Patience};
use recording::Recorder;
pub use track::{Measure, Reading, Subject, Track};

use crate::{Error, Options, several_jvms};

/// How often to call [`Watch::poll`], so that no collection and no last moment is missed.
pub const POLL: Duration = Duration::from_millis(100);

/// When and where to capture evidence.
#[derive(Clone, Debug)]
pub struct DumpAt {
    /// The share of the heap or of metaspace that long-lived data must fill.
    pub share: f64,
    /// Each capture is a new folder in this one.
    pub parent: PathBuf,
    pub patience: Patience,
}

pub struct Watch {
    followed: Vec<Followed>,
    since: Instant,
    interval: Duration,
    recorder: Option<Recorder>,
    dump_at: Option<DumpAt>,
    warnings: Vec<String>,
}

struct Followed {
    jvm: Jvm,
    track: Track,
    /// The newest reading, if it was not due. It is kept if it turns out to be the last.
    spare: Option<Reading>,
    was_full: bool,
    capture: Option<PathBuf>,
}

impl Watch {
    /// Keeps a reading every `interval`, and one after each collection of the old generation.
    pub fn new(jvms: Vec<Jvm>, interval: Duration) -> Result<Self, Error> {
        let follow = |jvm: Jvm| {
            jvm.sample()?;
            let track = Track::new(Subject { pid: jvm.pid, name: jvm.name.clone(), limits: jvm.limits });
            Ok(Followed { jvm, track, spare: None, was_full: false, capture: None })
        };
        let followed = jvms.into_iter().map(follow).collect::<Result<_, Error>>()?;
        Ok(Self { followed, since: Instant::now(), interval, recorder: None, dump_at: None, warnings: Vec::new() })
    }

    pub fn record_to(&mut self, file: &Path) -> Result<(), Error> {
        self.recorder = Some(Recorder::create(file, self.tracks().map(|track| &track.subject))?);
        Ok(())
    }

    /// Fails now if a capture would fail later.
    pub fn dump_at(&mut self, dump_at: DumpAt) -> Result<(), Error> {
        self.followed.iter().try_for_each(|followed| Attached::check(&followed.jvm))?;
        live::scratch_folder(&dump_at.parent, ".whyoom-")?;
        self.dump_at = Some(dump_at);
        Ok(())
    }

    pub fn tracks(&self) -> impl Iterator<Item = &Track> {
        self.followed.iter().map(|followed| &followed.track)
    }

    pub fn elapsed(&self) -> Duration {
        self.since.elapsed()
    }

    pub fn is_over(&self) -> bool {
        self.tracks().all(|track| track.has_ended)
    }

    /// Reads each JVM once. `tell` hears of deaths and captures as they happen.
    pub fn poll(&mut self, tell: &mut dyn FnMut(&str)) {
        for followed in self.followed.iter_mut().filter(|followed| !followed.track.has_ended) {
            let kept = followed.read(self.since.elapsed(), self.interval);
            if let Some(Err(error)) = self.recorder.as_mut().map(|recorder| recorder.add(&followed.track, kept)) {
                self.warnings.push(format!("The recording stops early: {error}."));
                self.recorder = None;
            }
            if followed.track.has_ended {
                tell(&format!("{} has ended.", followed.track.subject));
            } else if let Some(dump_at) = &self.dump_at {
                self.warnings.extend(followed.capture_if_full(dump_at, tell).err());
            }
        }
    }

    /// The verdict so far. It reads the dumps that were captured, which can take a while.
    pub fn diagnosis(&self, options: &Options) -> Diagnosis {
        let mut diagnosis =
            several_jvms::combine(self.followed.iter().map(|followed| followed.diagnosis(options)).collect());
        diagnosis.warnings.extend(self.warnings.iter().cloned());
        diagnosis
    }
}

impl Followed {
    /// The reading that was added to the track, if any.
    fn read(&mut self, elapsed: Duration, interval: Duration) -> Option<Reading> {
        let Ok(sample) = self.jvm.sample() else {
            // A JVM removes its counters a moment before it exits.
            self.track.has_ended = !self.jvm.is_alive();
            return self.spare.take().inspect(|last| self.track.readings.push(*last));
        };
        let reading = Reading { ms: u64::try_from(elapsed.as_millis()).unwrap_or(u64::MAX), sample };
        let slot = |reading: &Reading| u128::from(reading.ms) / interval.as_millis().max(1);
        let is_due = self
            .track
            .readings
            .last()
            .is_none_or(|last| slot(last) < slot(&reading) || reading.follows_old_collection(last));
        self.spare = (!is_due).then_some(reading);
        is_due.then_some(reading).inspect(|reading| self.track.readings.push(*reading))
    }

    /// The error is a warning for the report.
    fn capture_if_full(&mut self, dump_at: &DumpAt, tell: &mut dyn FnMut(&str)) -> Result<(), String> {
        if self.was_full || self.track.fullness(self.spare.as_ref()) < dump_at.share {
            return Ok(());
        }
        self.was_full = true;
        let subject = &self.track.subject;
        let names = (1..).map(|number| dump_at.parent.join(format!("whyoom-{}-{number}", subject.pid)));
        let folder = names.into_iter().find(|folder| !folder.exists()).unwrap_or_default();
        let announce =
            || tell(&format!("{subject} is {:.0}% full. It pauses now for a heap dump.", dump_at.share * 100.0));
        let outcome = live::capture(&self.jvm, &folder, Depth::Full, &dump_at.patience, announce);
        outcome
            .map_err(|error| format!("No dump of {subject} was captured: {error}."))
            .inspect_err(|warning| tell(warning))?;
        tell(&format!("Captured {subject} in {}.", folder.display()));
        self.capture = Some(folder);
        Ok(())
    }

    fn diagnosis(&self, options: &Options) -> Diagnosis {
        let mut diagnosis = assess::assess(&self.track);
        if let Some(folder) = &self.capture {
            let summary = format!("captured from {}", self.track.subject);
            diagnosis.evidence.push(Evidence {
                file: folder.display().to_string(),
                kind: "capture".to_owned(),
                summary,
            });
            several_jvms::add_dumps(&mut diagnosis, crate::diagnose(&[folder.join(live::DUMP_NAME)], options));
            diagnosis.verdict.next_steps.push(format!("The captured evidence is in {}.", folder.display()));
        }
        diagnosis
    }
}
