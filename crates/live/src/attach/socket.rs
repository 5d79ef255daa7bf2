//! Version 1 of the attach protocol, which JDK 8 to 25 speak.

use std::fs;
use std::io::{self, ErrorKind, Read, Write};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::MetadataExt;
use std::os::unix::net::UnixStream;
use std::path::PathBuf;
use std::thread::sleep;
use std::time::Instant;

use rustix::net::{AddressFamily, SocketAddrUnix, SocketType};
use rustix::process::{Pid, Signal};

use super::{POLL, Patience, Request, Wait};
use crate::{Error, Jvm, create_private_file, flags, process};

fn socket_path(jvm: &Jvm) -> PathBuf {
    jvm.home.temporary.join(format!(".java_pid{}", jvm.home.inner_pid))
}

/// Has the JVM open its socket, unless it listens already. A killed JVM leaves a socket that nothing listens on.
pub(super) fn prepare(jvm: &Jvm, patience: &Patience) -> Result<(), Error> {
    if connect(jvm)?.is_some() {
        return Ok(());
    }
    let since = Instant::now();
    let pause = || {
        sleep(POLL);
        jvm.status()?;
        match since.elapsed() > patience.timeout {
            _ if patience.is_interrupted() => Err(Error::Interrupted),
            true => Err(Error::NoSocket { pid: jvm.pid, seconds: patience.timeout.as_secs() }),
            false => Ok(()),
        }
    };
    while jvm.counters().is_some_and(|counters| counters.number("sun.rt.vmInitDoneTime").unwrap_or(0) == 0) {
        pause()?;
    }
    let _trigger = Trigger::create(jvm)?;
    signal(jvm)?;
    while connect(jvm)?.is_none() {
        pause()?;
    }
    Ok(())
}

/// SIGQUIT ends a process that does not handle it.
fn signal(jvm: &Jvm) -> Result<(), Error> {
    let is_reduced = jvm.flags.iter().any(|flag| flag == "-Xrs") || flags::is_on(&jvm.flags, "ReduceSignalUsage");
    if is_reduced || !process::handles_quit(jvm.pid).unwrap_or_else(|| jvm.counters().is_some()) {
        return Err(Error::Unsignalable(jvm.pid));
    }
    let pid = i32::try_from(jvm.pid).ok().and_then(Pid::from_raw).ok_or(Error::NoProcess(jvm.pid))?;
    let failed =
        |cause: rustix::io::Errno| Error::Io { action: format!("signal JVM {}", jvm.pid), cause: cause.into() };
    // A descriptor taken before the last check cannot come to mean another process.
    #[cfg(target_os = "linux")]
    if let Ok(descriptor) = rustix::process::pidfd_open(pid, rustix::process::PidfdFlags::empty()) {
        jvm.status()?;
        return rustix::process::pidfd_send_signal(descriptor, Signal::QUIT).map_err(failed);
    }
    jvm.status()?;
    rustix::process::kill_process(pid, Signal::QUIT).map_err(failed)
}

/// The file that makes SIGQUIT mean "listen" instead of "print the threads". Removed if we made it.
struct Trigger(Option<PathBuf>);

impl Trigger {
    fn create(jvm: &Jvm) -> Result<Self, Error> {
        let name = format!(".attach_pid{}", jvm.home.inner_pid);
        let create = |path: PathBuf| match create_private_file(&path) {
            Ok(_) => Ok(Self(Some(path))),
            Err(Error::Exists(_)) => Ok(Self(None)),
            Err(error) => Err(error),
        };
        let in_working_folder = PathBuf::from(format!("/proc/{}/cwd/{name}", jvm.pid));
        create(jvm.home.temporary.join(name)).or_else(|error| create(in_working_folder).map_err(|_| error))
    }
}

impl Drop for Trigger {
    fn drop(&mut self) {
        if let Some(path) = &self.0 {
            let _ = fs::remove_file(path);
        }
    }
}

fn connect(jvm: &Jvm) -> Result<Option<UnixStream>, Error> {
    let path = socket_path(jvm);
    // A blocking connect never returns once the backlog of a hung JVM is full.
    let attempt = || -> io::Result<UnixStream> {
        let stream = UnixStream::from(rustix::net::socket(AddressFamily::UNIX, SocketType::STREAM, None)?);
        stream.set_nonblocking(true)?;
        rustix::net::connect(&stream, &SocketAddrUnix::new(&path)?)?;
        stream.set_nonblocking(false)?;
        stream.set_read_timeout(Some(POLL))?;
        Ok(stream)
    };
    let stream = match attempt() {
        Ok(stream) => stream,
        Err(error) if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::ConnectionRefused) => return Ok(None),
        Err(error) => return Err(Error::io("connect to", &path)(error)),
    };
    let is_its_own = fs::symlink_metadata(&path).is_ok_and(|file| file.uid() == jvm.home.user);
    #[cfg(target_os = "linux")]
    let is_its_own = is_its_own
        && rustix::net::sockopt::socket_peercred(&stream)
            .is_ok_and(|peer| peer.pid.as_raw_pid().unsigned_abs() == jvm.pid);
    if is_its_own { Ok(Some(stream)) } else { Err(Error::ForeignSocket { pid: jvm.pid, path }) }
}

pub(super) fn ask(request: Request<'_>, wait: &mut Wait<'_>) -> Result<String, Error> {
    wait.go_on()?;
    let path = socket_path(wait.jvm);
    let mut stream = connect(wait.jvm)?.ok_or_else(|| wait.refused("its attach socket is gone"))?;
    let words: [&[u8]; 6] = match request {
        Request::Command(command) => [b"1", b"jcmd", command.as_bytes(), b"", b"", b""],
        Request::Dump(file) => [b"1", b"dumpheap", file.as_os_str().as_bytes(), b"-live", b"", b""],
    };
    stream.write_all(&words.join(&0)).map_err(Error::io("write to", &path))?;
    let mut reply = Vec::new();
    while let Err(error) = stream.read_to_end(&mut reply) {
        wait.go_on()?;
        if !matches!(error.kind(), ErrorKind::WouldBlock | ErrorKind::TimedOut) {
            return Err(Error::io("read from", &path)(error));
        }
    }
    // A JVM that dies while it replies closes the socket like one that is done.
    wait.jvm.status()?;
    match String::from_utf8_lossy(&reply).split_once('\n').unwrap_or_default() {
        ("0", text) => Ok(text.to_owned()),
        (_, text) => Err(wait.refused(text)),
    }
}
