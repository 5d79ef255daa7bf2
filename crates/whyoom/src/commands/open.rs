use std::io::Write;
use std::path::PathBuf;
use std::process::{Command, ExitCode, Stdio};
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Result, bail};
use live::Jvm;

use super::waiting;
use crate::explorer::{Live, Server, Session};
use crate::indexing::Indexing;
use crate::term::{Progress, note};

/// Evidence that cannot be read usually shows it by then, and needs no server to say so.
const FIRST_LOOK: Duration = Duration::from_millis(300);

/// Explore evidence, or a running JVM, in the browser
#[derive(clap::Args)]
#[command(after_help = "Examples:
  whyoom open heap.hprof
  whyoom open before.hprof after.hprof gc.log
  whyoom open 4242                                     live charts, and a button that captures a dump
  whyoom open heap.hprof --port 7070 --no-browser      on a server; then ssh -L 7070:127.0.0.1:7070 HOST")]
pub struct Args {
    /// Heap dumps, logs, archives or folders, or the pid of one JVM
    #[arg(required = true, value_name = "EVIDENCE|PID")]
    evidence: Vec<PathBuf>,
    /// The port on 127.0.0.1 [default: any that is free]
    #[arg(long, default_value_t = 0, hide_default_value = true)]
    port: u16,
    /// Only print the address
    #[arg(long)]
    no_browser: bool,
    /// Where each dump that is captured from a JVM gets its folder
    #[arg(long, value_name = "FOLDER", default_value = ".")]
    dumps: PathBuf,
    #[command(flatten)]
    indexing: Indexing,
}

pub fn run(args: Args) -> Result<ExitCode> {
    let patience = waiting::patience(None)?;
    let options = args.indexing.options(&Progress::start())?;
    let session = match pid(&args.evidence) {
        Some(pid) => {
            Session::of_jvm(Live::start(Jvm::open(pid)?, std::path::absolute(args.dumps)?, patience.clone())?, options)
        }
        None => Session::of_files(args.evidence, options),
    };
    if let Some(error) = session.failure_within(FIRST_LOOK) {
        bail!(error);
    }
    let server = Server::start(Arc::clone(&session), args.port)?;
    // The server is of use even if nobody reads this.
    let _ = writeln!(std::io::stdout(), "{}", server.url);
    note("Whoever has this address can read the evidence. Ctrl-C stops the server.");
    if !args.no_browser {
        open_browser(&server.single_use_url);
    }
    while !patience.is_interrupted() {
        std::thread::sleep(triage::watch::POLL);
    }
    session.live.iter().for_each(|live| drop(live.outcome_of_capture()));
    Ok(ExitCode::SUCCESS)
}

fn pid(evidence: &[PathBuf]) -> Option<u32> {
    let [only] = evidence else { return None };
    only.to_str()?.parse().ok().filter(|_| !only.exists())
}

/// Without a desktop it does nothing, and the printed address serves.
fn open_browser(url: &str) {
    let has_desktop = ["DISPLAY", "WAYLAND_DISPLAY"].iter().any(|name| std::env::var_os(name).is_some());
    let opener = match std::env::consts::OS {
        "macos" => Some("open"),
        "windows" => Some("explorer"),
        _ => has_desktop.then_some("xdg-open"),
    };
    let Some(program) = std::env::var_os("BROWSER").or(opener.map(Into::into)) else { return };
    match Command::new(program).arg(url).stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null()).spawn() {
        Ok(mut browser) => drop(std::thread::spawn(move || browser.wait())),
        Err(error) => note(&format!("No browser could be started ({error}). Open the address yourself.")),
    }
}
