use std::process::ExitCode;

use anyhow::Result;
use finding::Bytes;
use live::Jvm;
use serde::Serialize;

use crate::output::Output;
use crate::term::{Align, DIM, Table, clip, paint};

/// The flags that bear on memory hold one of these.
const ABOUT_MEMORY: [&str; 8] = ["-Xm", "-Xss", "GC", "Heap", "Metaspace", "Memory", "RAM", "CodeCache"];

/// List the running JVMs with their memory and limits
#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    output: Output,
}

#[derive(Serialize)]
struct Listing {
    jvms: Vec<Row>,
}

#[derive(Serialize)]
struct Row {
    pid: u32,
    name: String,
    main: String,
    java_version: Option<String>,
    in_container: bool,
    uptime_seconds: Option<u64>,
    heap_used: Option<u64>,
    heap_limit: Option<u64>,
    metaspace_used: Option<u64>,
    metaspace_limit: Option<u64>,
    resident: Option<u64>,
    flags: Vec<String>,
}

pub fn run(args: Args) -> Result<ExitCode> {
    let printer = args.output.open(&[])?;
    let listing = Listing { jvms: Jvm::all().into_iter().map(Row::new).collect() };
    printer.emit(&listing, |listing| text(&listing.jvms, args.output.verbose))
}

impl Row {
    fn new(jvm: Jvm) -> Self {
        let sample = jvm.sample().ok();
        Self {
            pid: jvm.pid,
            in_container: jvm.is_contained(),
            uptime_seconds: jvm.uptime().map(|uptime| uptime.as_secs()),
            heap_used: sample.map(|sample| sample.heap),
            heap_limit: jvm.limits.heap,
            metaspace_used: sample.and_then(|sample| sample.metaspace),
            metaspace_limit: jvm.limits.metaspace,
            resident: jvm.resident(),
            name: jvm.name,
            main: jvm.main,
            java_version: jvm.java_version,
            flags: jvm.flags,
        }
    }

    fn cells(&self, verbose: bool) -> [String; 7] {
        let size = |bytes: Option<u64>| bytes.map_or("-".to_owned(), |bytes| Bytes(bytes).to_string());
        let against = |used, limit: Option<u64>| {
            size(used) + &limit.map(|limit| format!(" / {}", Bytes(limit))).unwrap_or_default()
        };
        let is_shown =
            |flag: &&str| verbose || (flag.starts_with("-X") && ABOUT_MEMORY.iter().any(|word| flag.contains(word)));
        let flags = self.flags.iter().map(String::as_str).filter(is_shown).collect::<Vec<_>>().join(" ");
        [
            self.pid.to_string(),
            clip(&self.name, 32) + if self.in_container { " (container)" } else { "" },
            self.java_version.clone().unwrap_or_else(|| "-".to_owned()),
            against(self.heap_used, self.heap_limit),
            against(self.metaspace_used, self.metaspace_limit),
            size(self.resident),
            if verbose { flags } else { clip(&flags, 40) },
        ]
    }
}

fn text(rows: &[Row], verbose: bool) -> String {
    use Align::{Left, Right};
    if rows.is_empty() {
        return "No JVM of yours is running.\n".to_owned();
    }
    let columns = [
        ("PID", Right),
        ("NAME", Left),
        ("JAVA", Left),
        ("HEAP", Right),
        ("METASPACE", Right),
        ("RESIDENT", Right),
        ("FLAGS", Left),
    ];
    let mut table = Table::new(&columns);
    rows.iter().for_each(|row| table.row(row.cells(verbose)));
    let mut text = table.to_string();
    if rows.iter().any(|row| row.metaspace_used.is_none()) {
        text += &(paint(DIM, "-: the JVM has not collected garbage yet, or shares no counters.") + "\n");
    }
    text
}
