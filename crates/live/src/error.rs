use std::io;
use std::path::{Path, PathBuf};

use finding::Bytes;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("there is no process {0}; `whyoom ps` lists the running JVMs")]
    NoProcess(u32),
    #[error("process {0} is not a HotSpot JVM, so it was left alone; `whyoom ps` lists the running JVMs")]
    NotAJvm(u32),
    #[error("no running JVM is named like '{0}'; `whyoom ps` lists them")]
    NoSuchName(String),
    #[error("JVM {0} has ended")]
    Ended(u32),
    #[error("process {pid} belongs to another user; run whyoom as that user, such as with sudo -u '#{user}'")]
    OtherUser { pid: u32, user: u32 },
    #[error(
        "JVM {0} shares no counters: it runs with -XX:+PerfDisableSharedMem or -XX:-UsePerfData, or its hsperfdata \
         file was deleted. `whyoom capture` and `whyoom repeat` do not need them"
    )]
    NoCounters(u32),
    #[error("JVM {0} runs with -XX:+DisableAttachMechanism; restart it without that flag, or use `whyoom watch`")]
    AttachDisabled(u32),
    #[error(
        "JVM {0} does not handle SIGQUIT (-Xrs) and has no attach socket; the signal could end it, so none was sent"
    )]
    Unsignalable(u32),
    #[error("JVM {0} is stopped and cannot answer; `kill -CONT {0}` resumes it")]
    Stopped(u32),
    #[error(
        "JVM {pid} did not open its attach socket within {seconds} s. It may hang, or the socket was deleted from \
         its temporary folder; --timeout waits longer"
    )]
    NoSocket { pid: u32, seconds: u64 },
    #[error("the attach socket {} does not belong to JVM {pid}, so it was not used", path.display())]
    ForeignSocket { pid: u32, path: PathBuf },
    #[error("JVM {pid} did not answer {command} within {seconds} s. It may hang; --timeout waits longer")]
    NoAnswer { pid: u32, command: String, seconds: u64 },
    #[error("JVM {pid} could not do {command}: {reply}")]
    Refused { pid: u32, command: String, reply: String },
    #[error("{} already exists, and whyoom never overwrites evidence; choose a new name", .0.display())]
    Exists(PathBuf),
    #[error("{} has {free} free, and the dump needs about {needed}", folder.display())]
    NoSpace { folder: PathBuf, free: Bytes, needed: Bytes },
    #[error("cannot download {url}: {why}")]
    Download { url: String, why: String },
    #[error("interrupted")]
    Interrupted,
    #[error("cannot {action}: {cause}")]
    Io { action: String, cause: io::Error },
}

impl Error {
    /// For `map_err`: `Error::io("write", path)` says "cannot write PATH: CAUSE".
    pub fn io(verb: &str, path: &Path) -> impl FnOnce(io::Error) -> Self + use<> {
        let action = format!("{verb} {}", path.display());
        move |cause| Self::Io { action, cause }
    }
}
