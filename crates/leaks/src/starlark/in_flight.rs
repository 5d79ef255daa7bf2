//! The Starlark calls that were running when the dump was written.

use heap::{ObjectId, Thread};
use java::Java;

use super::layout::{self, Function, probe};

const DEEPEST_STACK: usize = 200;

pub struct InFlight {
    pub thread: ObjectId,
    /// The outermost comes first. Built-ins are left out.
    pub functions: Vec<Function>,
    /// What only its Java thread holds, which includes values that are still being built.
    pub bytes: u64,
}

/// The heaviest comes first.
pub fn find(java: &mut Java<'_>) -> Vec<InFlight> {
    let heap = java.heap;
    let mut found: Vec<InFlight> = heap.threads().iter().filter_map(|thread| evaluating(java, thread)).collect();
    found.sort_by_key(|call| std::cmp::Reverse(call.bytes));
    found
}

fn evaluating(java: &mut Java<'_>, thread: &Thread) -> Option<InFlight> {
    let heap = java.heap;
    // The interpreter's own frames may be compiled down to holding only a Starlark frame.
    let candidates = thread.locals.iter().flat_map(|(_, local)| [Some(*local), heap.follow(*local, "thread")]);
    let starlark = candidates.flatten().find(|object| heap.class(*object).name == layout::STARLARK_THREAD)?;
    let frames = java.entries(heap.follow(starlark, "callstack")?, DEEPEST_STACK)?;
    let called = frames.iter().filter_map(|frame| probe(heap, frame.value?, &["fn"]));
    let functions: Vec<Function> = called.filter_map(|function| layout::function(java, function)).collect();
    (!functions.is_empty()).then(|| InFlight { thread: thread.object, functions, bytes: heap.retained(thread.object) })
}
