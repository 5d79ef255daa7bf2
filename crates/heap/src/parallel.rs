//! Work on all cores with one state per core.

use std::ops::Range;
use std::sync::atomic::{AtomicUsize, Ordering};

use rayon::prelude::*;

/// Objects per task: a multiple of 64, so that no two tasks share a word of a bitmap.
pub(crate) const CHUNK: usize = 1 << 15;

/// Hands out the tasks `0..count` in order. Which state sees which task varies from run to run.
pub fn each_task<S: Send>(count: usize, new: impl Fn() -> S + Sync, work: impl Fn(&mut S, usize) + Sync) -> Vec<S> {
    let next = AtomicUsize::new(0);
    let worker = |_| {
        let mut state = new();
        loop {
            let task = next.fetch_add(1, Ordering::Relaxed);
            if task >= count {
                return state;
            }
            crate::memory::keep_to_limit();
            work(&mut state, task);
        }
    };
    (0..rayon::current_num_threads().min(count).max(1)).into_par_iter().with_max_len(1).map(worker).collect()
}

/// Like [`each_task`], over the chunks of `0..length`.
pub fn each_chunk<S: Send>(
    length: usize,
    new: impl Fn() -> S + Sync,
    work: impl Fn(&mut S, Range<usize>) + Sync,
) -> Vec<S> {
    // Each scattered read maps many pages of a file, and the limit is checked between tasks.
    let chunk = if crate::memory::is_limited() { CHUNK / 16 } else { CHUNK };
    each_task(length.div_ceil(chunk), new, |state, task| work(state, task * chunk..length.min((task + 1) * chunk)))
}
