//! Text about a JVM, read into events and series. Internal to whyoom.
//!
//! One file can mix formats: GC lines in a console log, kernel lines in a journal. So a file is not assigned a format.
//! It is scanned once, and each format's reader is shown the lines that concern it.

mod console;
mod container;
mod crash;
mod exports;
pub mod gc;
mod kernel;
mod pod_document;
mod scan;
mod settings;
mod table;
mod text;

use std::io::{self, BufRead, BufReader, Read};

pub use console::{Sign, SignKind, Tool};
pub use container::Container;
pub use crash::{Crash, CrashCause, Machine};
pub use kernel::{Kill, Task};
pub use settings::Settings;
pub use table::{Row, Table, TableKind};
pub use text::{MAX_LINE, Quote, is_text, utf8};

use scan::{Reader, Scanner};

/// Everything about memory that one file says. Each list is in the order of the file, and bounded.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Log {
    pub lines: u64,
    pub signs: Vec<Sign>,
    /// The build tool that wrote the log, which decides where a flag must be set.
    pub tool: Option<Tool>,
    pub gc_runs: Vec<gc::Run>,
    pub crashes: Vec<Crash>,
    pub kills: Vec<Kill>,
    pub containers: Vec<Container>,
    pub tables: Vec<Table>,
    pub settings: Settings,
    pub warnings: Vec<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    Console,
    Gc,
    Crash,
    Kernel,
    Container,
    Jcmd,
    ExportTable,
    Flags,
}

impl Format {
    pub const ALL: [Self; 8] = [
        Self::Console,
        Self::Gc,
        Self::Crash,
        Self::Kernel,
        Self::Container,
        Self::Jcmd,
        Self::ExportTable,
        Self::Flags,
    ];

    fn reader(self) -> Box<dyn Reader> {
        match self {
            Self::Console => Box::<console::ConsoleReader>::default(),
            Self::Gc => Box::<gc::GcReader>::default(),
            Self::Crash => Box::<crash::CrashReader>::default(),
            Self::Kernel => Box::<kernel::KernelReader>::default(),
            Self::Container => Box::<container::DescribeReader>::default(),
            Self::Jcmd => Box::<table::TableReader>::default(),
            Self::ExportTable => Box::<exports::ExportReader>::default(),
            Self::Flags => Box::<Settings>::default(),
        }
    }

    /// Reads any bytes as this format alone. It is the entry point for fuzzing.
    pub fn parse(self, bytes: &[u8]) -> io::Result<Log> {
        read_as(&[self], bytes)
    }
}

/// Reads a file of any of the formats, or a mix of them, in one pass and in bounded memory.
pub fn read(input: impl Read) -> io::Result<Log> {
    read_as(&Format::ALL, input)
}

/// Shows every line with its number, decoded and without colours and prefixes, for formats that other crates read.
pub fn each_line(input: impl Read, mut show: impl FnMut(u64, &str)) -> io::Result<()> {
    let mut input = BufReader::new(text::utf8(input)?);
    let (mut number, mut raw) = (1, Vec::new());
    while input.by_ref().take(MAX_LINE as u64).read_until(b'\n', &mut raw)? > 0 {
        text::unwrap(number, &raw, &mut |line| show(line.number, line.body));
        number += u64::from(raw.ends_with(b"\n"));
        raw.clear();
    }
    Ok(())
}

fn read_as(formats: &[Format], input: impl Read) -> io::Result<Log> {
    let mut input = text::utf8(input)?;
    let document = pod_document::take_document(&mut input)?;
    let mut log = Scanner::new(formats).scan(document.chain(input))?;
    if formats.contains(&Format::Container) {
        log.containers.extend(pod_document::containers(&document));
    }
    Ok(log)
}
