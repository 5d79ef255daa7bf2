use std::process::ExitCode;

use anyhow::Result;
use finding::counted;
use inspect::Page;
use inspect::threads::{Frame, Thread, Threads};

use crate::question::Question;
use crate::render::heap::{count, described, size, thread_traits};
use crate::term::{BOLD, DIM, paint, safe};

/// The frames at the top of a stack, which are always shown.
const INNERMOST: usize = 6;
/// A frame or a local that holds less is not worth a line of its own.
const NOTABLE_BYTES: u64 = 16 << 10;

/// List threads with their states, their stacks and the memory that each frame holds
#[derive(clap::Args)]
#[command(after_help = "Examples:
  whyoom threads heap.hprof
  whyoom threads heap.hprof --filter http-nio --verbose      whole stacks, with every local")]
pub struct Args {
    /// Only threads with this in their name, in any case; * stands for anything
    #[arg(long, value_name = "TEXT")]
    filter: Option<String>,
    /// How many threads, those that retain most first [default: 10]
    #[arg(long, value_name = "N")]
    top: Option<usize>,
    #[command(flatten)]
    question: Question,
}

pub fn run(args: Args) -> Result<ExitCode> {
    let (filter, page) = (args.filter.unwrap_or_default(), Page::first(args.question.rows(args.top, 10)));
    let verbose = args.question.output.verbose;
    args.question.answer(|heap| inspect::threads::of(heap, &filter, page), |threads| text(threads, verbose))
}

fn text(threads: &Threads, verbose: bool) -> String {
    let mut text = counted(threads.count, "thread");
    if threads.virtual_count > 0 {
        text += &format!(", {} of them virtual", count(threads.virtual_count));
    }
    if threads.count > threads.threads.len() as u64 {
        text += &format!(". The {} that retain most (--top shows more)", threads.threads.len());
    }
    threads.threads.iter().fold(text + ".\n", |text, thread| text + "\n" + &thread_text(thread, verbose))
}

fn thread_text(thread: &Thread, verbose: bool) -> String {
    let name = paint(BOLD, format!("\"{}\"", safe(&thread.name)));
    let mut text = format!("{name} {}  retains {}  {}\n", thread_traits(thread), size(thread.retained), thread.address);
    if thread.frames.is_empty() && thread.is_virtual {
        text += &format!("{:12}(this JVM wrote no stack for it, so what its locals hold may show as garbage)\n", "");
    }
    let is_notable = |frame: &Frame| {
        frame.retained >= NOTABLE_BYTES || frame.locals.iter().any(|local| local.retained >= NOTABLE_BYTES << 6)
    };
    let shown: Vec<(bool, &Frame)> = thread
        .frames
        .iter()
        .enumerate()
        .map(|(depth, frame)| (verbose || depth < INNERMOST || is_notable(frame), frame))
        .collect();
    for run in shown.chunk_by(|a, b| !a.0 && !b.0) {
        text += &match run {
            [(_, frame)] => frame_text(frame, verbose),
            hidden => format!("{:12}{}\n", "", paint(DIM, format!("... {}", counted(hidden.len() as u64, "frame")))),
        };
    }
    text
}

fn frame_text(frame: &Frame, verbose: bool) -> String {
    let held = if frame.retained > 0 { size(frame.retained) } else { String::new() };
    let locals = frame.locals.iter().filter(|local| verbose || local.retained >= NOTABLE_BYTES);
    let line = |local: &inspect::ObjectRow| {
        format!("{:16}local {} {}, retains {}\n", "", local.address, safe(&described(local)), size(local.retained))
    };
    format!("{held:>10}  at {}\n{}", safe(&frame.at), locals.map(line).collect::<String>())
}
