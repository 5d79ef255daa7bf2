//! How the server ended. Bazel writes its dump after the failing thread has unwound, so that thread's data is gone.

use finding::Bytes;
use heap::ObjectId;
use java::Java;

use super::layout::{self, Function, alive, probe, text};

const CRASH_METHODS: [&str; 2] =
    ["com.google.devtools.build.lib.bugreport.BugReport.dumpHeap", "java.lang.OutOfMemoryError.<init>"];
const MOST_ENTRIES: usize = 200;

pub struct Ending {
    /// Whether the dump was written because the heap ran out.
    pub ran_out: bool,
    /// Known if it was set with `--host_jvm_args`.
    pub heap_limit: Option<u64>,
    /// The error that a Starlark call failed with, and the innermost function in its stack trace.
    pub last_straw: Option<(ObjectId, Function)>,
}

impl Ending {
    pub fn find(java: &mut Java<'_>, runtime: ObjectId) -> Self {
        let heap = java.heap;
        let mut frames = heap.threads().iter().flat_map(|thread| &thread.frames);
        Self {
            ran_out: frames.any(|frame| CRASH_METHODS.contains(&java.method_name(frame).as_str())),
            heap_limit: heap_limit(java, runtime),
            last_straw: alive(heap, layout::EVAL_ERROR).into_iter().find_map(|it| Some((it, innermost(java, it)?))),
        }
    }
}

fn heap_limit(java: &mut Java<'_>, runtime: ObjectId) -> Option<u64> {
    let options =
        java.entries(probe(java.heap, runtime, &["startupOptionsProvider.impl.parsedOptions"])?, MOST_ENTRIES)?;
    let mut flags = options.iter().rev().filter_map(|option| text(java, option.value?, &["commandLineForm"]));
    flags.find_map(|flag| flag.strip_prefix("--host_jvm_args=-Xmx")?.parse().ok()).map(|limit: Bytes| limit.0)
}

fn innermost(java: &mut Java<'_>, error: ObjectId) -> Option<Function> {
    let frames = java.reader.elements(java.heap.follow(error, "stackTrace")?, 0..MOST_ENTRIES);
    frames.into_iter().flatten().find_map(|frame| {
        let file = text(java, frame, &["fileName"]).filter(|file| file != "<builtin>")?;
        let place = format!("{file}:{}", java.reader.integer(frame, "lineNumber")?);
        let is_starlark = text(java, frame, &["declaringClass"])? == "<starlark>";
        is_starlark.then_some(Function { name: text(java, frame, &["methodName"])?, place })
    })
}
