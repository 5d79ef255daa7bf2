use std::path::PathBuf;
use std::process::ExitCode;
use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};
use finding::Bytes;
use live::{Capture, Depth, Download, Jvm, Url};

use super::waiting;
use crate::output::{Format, Printer};
use crate::term::{Align, Table, note, safe};

/// A server sends nothing until it has written the whole dump.
const SERVER_TIMEOUT: Duration = Duration::from_secs(600);

/// Save a heap dump and reports from a running JVM, or download a dump from Jenkins or Spring
#[derive(clap::Args)]
#[command(after_help = "Credentials for a URL come from WHYOOM_USER and WHYOOM_PASSWORD, WHYOOM_TOKEN, \
    JENKINS_USER_ID and JENKINS_API_TOKEN, or ~/.netrc.")]
pub struct Args {
    /// A pid, a name from `whyoom ps`, or the URL of Jenkins' /heapDump or Spring's /actuator/heapdump
    #[arg(value_name = "PID|NAME|URL")]
    target: String,
    /// The folder to fill; it must be new or empty
    #[arg(short, long, value_name = "FOLDER")]
    output: PathBuf,
    /// Leave out the heap dump: a shorter pause, and none of the program's data
    #[arg(long)]
    no_dump: bool,
    /// Give up when nothing happens for this long [default: 20s, and 10m for a URL]
    #[arg(long, value_name = "DURATION", value_parser = waiting::duration)]
    timeout: Option<Duration>,
    /// How to list the files that were saved
    #[arg(long, value_enum, default_value = "text")]
    format: Format,
}

pub fn run(args: Args) -> Result<ExitCode> {
    let capture = if args.target.contains("://") { download(&args)? } else { attach(&args)? };
    Printer::to_stdout(args.format).emit(&capture, text)
}

fn download(args: &Args) -> Result<Capture> {
    // The text may hold a password, so it is not quoted.
    let url = Url::parse(&args.target).context("the address is not a valid http:// or https:// URL")?;
    ensure!(!args.no_dump, "a URL gives nothing but a heap dump, so --no-dump leaves nothing to save");
    let patience = waiting::patience(args.timeout.or(Some(SERVER_TIMEOUT)))?;
    let announce = || note(&format!("Asking {url} for a heap dump. Its JVM will pause while it writes one."));
    Ok(Download { url: &url, folder: &args.output, patience: &patience }.run(announce)?)
}

fn attach(args: &Args) -> Result<Capture> {
    let found = Jvm::find(&args.target)?;
    let [jvm] = &found[..] else {
        let names: Vec<String> = found.iter().map(|jvm| format!("{} (pid {})", jvm.name, jvm.pid)).collect();
        bail!("'{}' fits {}; give one pid", args.target, names.join(", "));
    };
    let (depth, work) =
        if args.no_dump { (Depth::NoDump, "counts its objects") } else { (Depth::Full, "writes its heap") };
    let announce = || note(&format!("{} (pid {}) will pause while it collects garbage and {work}.", jvm.name, jvm.pid));
    Ok(live::capture(jvm, &args.output, depth, &waiting::patience(args.timeout)?, announce)?)
}

fn text(capture: &Capture) -> String {
    let folder = safe(&capture.folder.display().to_string());
    let mut table = Table::new(&[("SIZE", Align::Right), ("FILE", Align::Left)]);
    capture.files.iter().for_each(|file| table.row([&Bytes(file.bytes).to_string(), &file.name]));
    let mut text = table.to_string() + "\n";
    text.extend(capture.warnings.iter().map(|warning| format!("Warning: {}\n", safe(warning))));
    if capture.files.iter().any(|file| file.name == live::DUMP_NAME) {
        text += "The dump holds the program's data, passwords included. Only you can read it.\n";
    }
    text + &format!("Next: `whyoom {folder}`\n")
}
