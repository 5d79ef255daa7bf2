//! Stands between a command and its caller: output goes up, signals go down.

use std::io::{self, IsTerminal, Read, Write};
use std::process::{Child, Command, ExitStatus};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};
use std::thread;
use std::time::{Duration, Instant};

use triage::run::Excerpt;

const POLL: Duration = Duration::from_millis(10);
/// A daemon that the command started may hold the pipes open for ever, so their end is awaited only this long.
const LINGER: Duration = Duration::from_millis(300);

/// Runs the command to its end. Gives its status, and the parts of its output that are about memory.
pub fn relay(mut command: Command) -> io::Result<(ExitStatus, String)> {
    let taps = tap_output(&mut command)?;
    let mut signals = Forwarder::new()?;
    let mut child = command.spawn()?;
    // It holds the pipes open.
    drop(command);
    let status = loop {
        signals.forward_to(&child);
        match child.try_wait()? {
            Some(status) => break status,
            None => thread::sleep(POLL),
        }
    };
    signals.stand_down();
    Ok((status, taps.into_iter().map(Tap::finish).collect()))
}

fn tap_output(command: &mut Command) -> io::Result<Vec<Tap>> {
    let (reader, writer) = io::pipe()?;
    let mut taps = vec![Tap::new(reader, io::stderr())];
    if io::stdout().is_terminal() {
        // It stays the command's own, so that colours and progress bars do too.
    } else if has_one_output() {
        // One pipe keeps the lines of the two in order.
        command.stdout(writer.try_clone()?);
    } else {
        let (reader, writer) = io::pipe()?;
        command.stdout(writer);
        taps.insert(0, Tap::new(reader, io::stdout()));
    }
    command.stderr(writer);
    Ok(taps)
}

/// As after `2>&1`.
fn has_one_output() -> bool {
    #[cfg(unix)]
    if let (Ok(out), Ok(err)) = (rustix::fs::fstat(io::stdout()), rustix::fs::fstat(io::stderr())) {
        return (out.st_dev, out.st_ino) == (err.st_dev, err.st_ino);
    }
    false
}

/// Copies a pipe to our own output on a thread.
struct Tap {
    thread: thread::JoinHandle<()>,
    excerpt: Arc<Mutex<Excerpt>>,
    is_writing: Arc<AtomicBool>,
}

impl Tap {
    fn new(mut from: impl Read + Send + 'static, mut to: impl Write + Send + 'static) -> Self {
        let (excerpt, is_writing) = (Arc::<Mutex<Excerpt>>::default(), Arc::<AtomicBool>::default());
        let (kept, busy) = (Arc::clone(&excerpt), Arc::clone(&is_writing));
        let thread = thread::spawn(move || {
            let mut buffer = vec![0; 64 << 10];
            while let Ok(length @ 1..) = from.read(&mut buffer) {
                busy.store(true, Ordering::Relaxed);
                let bytes = &buffer[..length];
                kept.lock().into_iter().for_each(|mut excerpt| excerpt.feed(bytes));
                // Closing the pipe tells the command that its reader has left.
                if to.write_all(bytes).and_then(|()| to.flush()).is_err() {
                    break;
                }
                busy.store(false, Ordering::Relaxed);
            }
        });
        Self { thread, excerpt, is_writing }
    }

    fn finish(self) -> String {
        let mut waited = Duration::ZERO;
        while !self.thread.is_finished() && waited < LINGER {
            let since = Instant::now();
            thread::sleep(POLL);
            // Time that a slow reader takes is not lingering.
            if !self.is_writing.load(Ordering::Relaxed) {
                waited += since.elapsed().min(POLL);
            }
        }
        self.excerpt.lock().map(|mut excerpt| std::mem::take(&mut *excerpt).finish()).unwrap_or_default()
    }
}

#[cfg(unix)]
struct Forwarder {
    signals: signal_hook::iterator::SignalsInfo<signal_hook::iterator::exfiltrator::WithOrigin>,
    is_over: Arc<AtomicBool>,
}

#[cfg(unix)]
impl Forwarder {
    fn new() -> io::Result<Self> {
        use signal_hook::consts::{SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2};

        let is_over = Arc::default();
        // A handler would undo the ignoring that nohup hands down to the command.
        let mut passed = vec![SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2];
        passed.retain(|signal| !is_ignored(*signal));
        for &signal in &passed {
            signal_hook::flag::register_conditional_default(signal, Arc::clone(&is_over))?;
        }
        Ok(Self { signals: signal_hook::iterator::SignalsInfo::new(passed)?, is_over })
    }

    fn forward_to(&mut self, child: &Child) {
        use rustix::process::{Pid, Signal, kill_process};

        // What the terminal sends has no sender, and has reached the command already.
        let sent = self.signals.pending().filter(|origin| origin.process.is_some());
        for signal in sent.filter_map(|origin| Signal::from_named_raw(origin.signal)) {
            let _ = kill_process(Pid::from_child(child), signal);
        }
    }

    /// From here on a signal is meant for us.
    fn stand_down(self) {
        self.is_over.store(true, Ordering::Relaxed);
    }
}

#[cfg(unix)]
fn is_ignored(signal: i32) -> bool {
    let status = std::fs::read_to_string("/proc/self/status").unwrap_or_default();
    let mask = status.lines().find_map(|line| u64::from_str_radix(line.strip_prefix("SigIgn:")?.trim(), 16).ok());
    mask.is_some_and(|mask| mask >> (signal - 1) & 1 == 1)
}

/// A console sends Ctrl-C to all of its processes, so we need only outlive it.
#[cfg(not(unix))]
struct Forwarder(signal_hook::SigId);

#[cfg(not(unix))]
impl Forwarder {
    fn new() -> io::Result<Self> {
        signal_hook::flag::register(signal_hook::consts::SIGINT, Arc::default()).map(Self)
    }

    fn forward_to(&mut self, _: &Child) {}

    fn stand_down(self) {
        signal_hook::low_level::unregister(self.0);
    }
}
