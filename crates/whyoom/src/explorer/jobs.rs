//! Work that may outlast a request. The browser asks again until it is done.

use std::collections::HashMap;
use std::sync::mpsc::{Receiver, RecvTimeoutError, channel};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use query::Interrupt;

use super::lock;

/// How long a request waits before it shows progress instead.
const PATIENCE: Duration = Duration::from_millis(500);
/// A job that nobody has asked about for this long is dropped. A hidden tab may ask only once a minute.
const ABANDONED: Duration = Duration::from_secs(75);

pub struct Jobs<T> {
    /// A job is taken out while a request waits for it.
    unclaimed: Mutex<HashMap<String, Job<T>>>,
}

struct Job<T> {
    result: Receiver<T>,
    interrupt: Interrupt,
    started: Instant,
    last_asked: Instant,
}

impl<T> Drop for Job<T> {
    fn drop(&mut self) {
        self.interrupt.raise();
    }
}

impl<T: Send + 'static> Jobs<T> {
    pub fn start() -> Arc<Self> {
        let jobs = Arc::new(Self { unclaimed: Mutex::default() });
        let watched = Arc::downgrade(&jobs);
        std::thread::spawn(move || {
            while let Some(jobs) = watched.upgrade() {
                lock(&jobs.unclaimed).retain(|_, job| job.last_asked.elapsed() < ABANDONED);
                std::thread::sleep(ABANDONED / 10);
            }
        });
        jobs
    }

    /// Starts `work` unless a job of that name is under way. The error is the time that it has taken so far.
    pub fn result(
        &self,
        name: String,
        work: impl FnOnce(Interrupt) -> T + Send + 'static,
        after_panic: fn() -> T,
    ) -> Result<T, Duration> {
        let known = lock(&self.unclaimed).remove(&name);
        let mut job = known.unwrap_or_else(|| {
            let ((sender, result), interrupt) = (channel(), Interrupt::default());
            let theirs = interrupt.clone();
            std::thread::spawn(move || drop(sender.send(work(theirs))));
            Job { result, interrupt, started: Instant::now(), last_asked: Instant::now() }
        });
        match job.result.recv_timeout(PATIENCE) {
            Ok(result) => Ok(result),
            Err(RecvTimeoutError::Disconnected) => Ok(after_panic()),
            Err(RecvTimeoutError::Timeout) => {
                job.last_asked = Instant::now();
                let elapsed = job.started.elapsed();
                lock(&self.unclaimed).insert(name, job);
                Err(elapsed)
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_slow_job_runs_once_and_is_collected_later() {
        let (jobs, (release, gate)) = (Jobs::start(), channel());
        assert!(jobs.result("a".into(), move |_| gate.recv().unwrap(), || 0).is_err());
        release.send(7).unwrap();
        assert_eq!(std::iter::repeat_with(|| jobs.result("a".into(), |_| 1, || 0)).find_map(Result::ok), Some(7));
    }
}
