//! Diagnostic commands: over HotSpot's attach socket on Unix, through `jcmd` elsewhere.

#[cfg(any(test, not(unix)))]
mod jcmd;
#[cfg(unix)]
mod socket;

use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

#[cfg(not(unix))]
use jcmd as transport;
#[cfg(unix)]
use socket as transport;

use crate::process::{self, State};
use crate::{Error, Jvm, flags};

const POLL: Duration = Duration::from_millis(20);
/// Collecting and walking a heap takes time in which the JVM says nothing.
const SECONDS_PER_GIB: u64 = 10;

/// How long to wait for a JVM or server that shows no progress, and a switch that ends the wait.
#[derive(Clone, Debug)]
pub struct Patience {
    pub timeout: Duration,
    pub interrupted: Arc<AtomicBool>,
}

impl Default for Patience {
    fn default() -> Self {
        Self { timeout: Duration::from_secs(20), interrupted: Arc::default() }
    }
}

impl Patience {
    pub fn is_interrupted(&self) -> bool {
        self.interrupted.load(Ordering::Relaxed)
    }
}

/// A JVM that is ready for commands.
pub struct Attached<'a> {
    pub(crate) jvm: &'a Jvm,
    patience: &'a Patience,
}

#[derive(Clone, Copy)]
enum Request<'a> {
    Command(&'a str),
    /// The path is as the JVM sees it.
    Dump(&'a Path),
}

impl<'a> Attached<'a> {
    pub fn new(jvm: &'a Jvm, patience: &'a Patience) -> Result<Self, Error> {
        Self::check(jvm)?;
        transport::prepare(jvm, patience)?;
        Ok(Self { jvm, patience })
    }

    /// Finds, by reading alone, the reasons for which attaching would fail.
    pub fn check(jvm: &Jvm) -> Result<(), Error> {
        if jvm.status()?.state == State::Stopped {
            return Err(Error::Stopped(jvm.pid));
        }
        let counters = jvm.counters().unwrap_or_default();
        let disabled = counters.text("sun.rt.jvmCapabilities").map(|bits| bits.starts_with('0'));
        if disabled.unwrap_or_else(|| flags::is_on(&jvm.flags, "DisableAttachMechanism")) {
            return Err(Error::AttachDisabled(jvm.pid));
        }
        // From Java 11 on, a JVM also listens to root.
        let major =
            jvm.java_version.as_deref().and_then(|version| version.split(['.', '-']).next()?.parse::<u32>().ok());
        let is_welcome_root = process::own_user() == 0 && major >= Some(11);
        if jvm.home.user != process::own_user() && !is_welcome_root {
            return Err(Error::OtherUser { pid: jvm.pid, user: jvm.home.user });
        }
        Ok(())
    }

    /// Runs a diagnostic command, such as `VM.flags`, and gives its reply.
    pub fn command(&self, command: &str) -> Result<String, Error> {
        transport::ask(Request::Command(command), &mut self.wait(command, &|| 0))
    }

    /// `written` tells how far the dump has come; the wait goes on while that changes.
    pub(crate) fn request_dump(&self, path: &Path, written: &dyn Fn() -> u64) -> Result<(), Error> {
        let mut wait = self.wait("a heap dump", written);
        let reply = transport::ask(Request::Dump(path), &mut wait)?;
        // A dump that fails has the status of one that worked.
        if reply.contains("Heap dump file created") {
            Ok(())
        } else {
            Err(wait.refused(reply.trim().lines().last().unwrap_or_default()))
        }
    }

    fn wait<'w>(&'w self, command: &'w str, progress: &'w dyn Fn() -> u64) -> Wait<'w> {
        let gibibytes = self.jvm.resident().unwrap_or(0) >> 30;
        let timeout = self.patience.timeout.saturating_add(Duration::from_secs(gibibytes * SECONDS_PER_GIB));
        Wait { jvm: self.jvm, patience: self.patience, command, timeout, progress, last: (0, Instant::now()) }
    }
}

/// The wait for one reply.
struct Wait<'a> {
    jvm: &'a Jvm,
    patience: &'a Patience,
    command: &'a str,
    timeout: Duration,
    progress: &'a dyn Fn() -> u64,
    last: (u64, Instant),
}

impl Wait<'_> {
    fn go_on(&mut self) -> Result<(), Error> {
        if self.patience.is_interrupted() {
            return Err(Error::Interrupted);
        }
        self.jvm.status()?;
        let progress = (self.progress)();
        if progress != self.last.0 {
            self.last = (progress, Instant::now());
        }
        if self.last.1.elapsed() > self.timeout {
            let seconds = self.timeout.as_secs();
            return Err(Error::NoAnswer { pid: self.jvm.pid, command: self.command.to_owned(), seconds });
        }
        Ok(())
    }

    fn refused(&self, reply: &str) -> Error {
        let reply = if reply.trim().is_empty() { "it hung up without a reply" } else { reply.trim() };
        Error::Refused { pid: self.jvm.pid, command: self.command.to_owned(), reply: reply.to_owned() }
    }
}
