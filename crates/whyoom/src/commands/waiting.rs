//! What the commands that wait for a JVM share: durations on the command line, Ctrl-C, and reading its dumps.

use std::sync::Arc;
use std::time::Duration;

use anyhow::Result;
use live::Patience;
use signal_hook::consts::{SIGINT, SIGTERM};
use signal_hook::flag;

use crate::indexing::Indexing;
use crate::term::Progress;

/// The dumps may be deleted at once, so no index of them is left in the cache.
pub fn options(progress: &Progress) -> Result<triage::Options> {
    Ok(triage::Options { heap: heap::Options { cache: false, ..Indexing::default().options(progress)? } })
}

/// `30s`, `1h 30m`, or a number of seconds.
pub fn duration(text: &str) -> Result<Duration, String> {
    let seconds = text.parse().ok().and_then(|seconds| Duration::try_from_secs_f64(seconds).ok());
    let duration = seconds.or_else(|| humantime::parse_duration(text).ok()).filter(|duration| !duration.is_zero());
    duration.ok_or_else(|| "expected a duration such as 500ms, 30s, 10m or 2h".to_owned())
}

/// The first Ctrl-C or SIGTERM lets the work end in good order, and the second ends the process.
pub fn patience(timeout: Option<Duration>) -> Result<Patience> {
    let default = Patience::default();
    for signal in [SIGINT, SIGTERM] {
        flag::register_conditional_shutdown(signal, 128 + signal, Arc::clone(&default.interrupted))?;
        flag::register(signal, Arc::clone(&default.interrupted))?;
    }
    Ok(Patience { timeout: timeout.unwrap_or(default.timeout), ..default })
}
