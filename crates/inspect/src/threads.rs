//! Threads, their stacks, and the memory that each frame holds.

use std::cmp::Reverse;

use heap::{Heap, ObjectId, Parent, Strength};
use java::Java;
use rustc_hash::FxHashSet;
use serde::Serialize;

use crate::lookup::Filter;
use crate::row::reading;
use crate::{ObjectRow, Page, Result};
use java::frame_words;

#[derive(Debug, Serialize)]
pub struct Threads {
    /// These two count all that the filter lets through, shown or not.
    pub count: u64,
    pub virtual_count: u64,
    /// Those that retain most come first.
    pub threads: Vec<Thread>,
}

#[derive(Debug, Serialize)]
pub struct Thread {
    pub name: String,
    pub address: String,
    pub class: String,
    pub state: Option<&'static str>,
    pub daemon: bool,
    #[serde(rename = "virtual")]
    pub is_virtual: bool,
    pub retained: u64,
    pub context_loader: Option<ObjectRow>,
    /// The innermost comes first.
    pub frames: Vec<Frame>,
}

#[derive(Debug, Serialize)]
pub struct Frame {
    /// As in a Java stack trace.
    pub at: String,
    /// What only this thread holds through these locals. An object counts for the outermost frame that has it.
    pub retained: u64,
    pub locals: Vec<ObjectRow>,
}

/// `filter` is part of a thread's name; `*` stands for anything.
pub fn of(heap: &Heap, filter: &str, page: Page) -> Result<Threads> {
    let filter = Filter::new(filter);
    reading(heap, |java| {
        let mut threads: Vec<ObjectId> = heap.threads().iter().map(|thread| thread.object).collect();
        threads.extend(unlisted_virtual_threads(java));
        threads.retain(|thread| filter.is_empty() || filter.matches(&java.thread_name(*thread)));
        threads.sort_by_key(|thread| Reverse(heap.retained(*thread)));
        Threads {
            count: threads.len() as u64,
            virtual_count: threads.iter().filter(|thread| java.is_virtual(**thread)).count() as u64,
            threads: page.of(threads).map(|thread| describe(java, thread)).collect(),
        }
    })
}

/// Some JVMs write no stack, and no root, for a virtual thread.
fn unlisted_virtual_threads(java: &mut Java) -> Vec<ObjectId> {
    let heap = java.heap;
    let mut threads = heap.instances(|_, class| class.name == "java.lang.VirtualThread");
    threads.retain(|thread| {
        heap.thread(*thread).is_none()
            && heap.strength(*thread) == Strength::Strong
            && !matches!(java.thread_state(*thread), Some("NEW" | "TERMINATED"))
    });
    threads
}

fn describe(java: &mut Java, thread: ObjectId) -> Thread {
    let heap = java.heap;
    Thread {
        name: java.thread_name(thread),
        address: heap.address(thread).to_string(),
        class: heap.label(thread),
        state: java.thread_state(thread),
        daemon: java.is_daemon(thread),
        is_virtual: java.is_virtual(thread),
        retained: heap.retained(thread),
        context_loader: heap.follow(thread, "contextClassLoader").map(|loader| ObjectRow::of(java, loader)),
        frames: heap.thread(thread).map(|thread| frames(java, thread)).unwrap_or_default(),
    }
}

fn frames(java: &mut Java, thread: &heap::Thread) -> Vec<Frame> {
    let heap = java.heap;
    let empty = |at| Frame { at, retained: 0, locals: Vec::new() };
    let mut frames: Vec<Frame> = thread.frames.iter().map(|frame| empty(frame_words(heap, frame))).collect();
    let mut locals = thread.locals.clone();
    locals.retain(|(_, local)| *local != thread.object);
    locals.iter_mut().for_each(|(depth, _)| *depth = (*depth).min(thread.frames.len() as u32));
    locals.sort_by_key(|&(depth, local)| (Reverse((depth, heap.retained(local))), local));
    locals.dedup();
    let mut counted = FxHashSet::default();
    for (depth, local) in locals {
        if depth as usize == frames.len() {
            frames.push(empty("(native code)".to_owned()));
        }
        let frame = &mut frames[depth as usize];
        if is_private(heap, thread.object, local) && counted.insert(local) {
            frame.retained += heap.retained(local);
        }
        frame.locals.push(ObjectRow::of(java, local));
    }
    frames
}

fn is_private(heap: &Heap, thread: ObjectId, local: ObjectId) -> bool {
    heap.dominator(local) == Parent::Object(thread)
}
