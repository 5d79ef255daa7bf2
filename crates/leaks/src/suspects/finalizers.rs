//! Objects that are dead, but wait for a finalizer that does not keep up.

use std::collections::BTreeMap;

use finding::{Area, Bytes, Confidence, Frees, Holder, Remedy, Step, counted};
use heap::{ObjectId, Result, Strength};
use java::{Java, simple_name};

use super::{Case, Inquiry, Lead, Nature};
use crate::holders::steps;

pub const FINALIZERS: &str = "finalizer-backlog";

/// A collection queues all that it finds at once, so a short queue is no backlog.
const LEAST_QUEUED: i64 = 500;
const LEAST_BYTES: u64 = 1 << 20;

pub(super) fn inquire(case: Case<'_>) -> Result<Inquiry> {
    let leads = backlog(case, &mut case.scene.java()?).into_iter().collect();
    Ok(Inquiry { leads, cleared: Vec::new() })
}

fn backlog(case: Case<'_>, java: &mut Java<'_>) -> Option<Lead> {
    let heap = case.scene.heap;
    let waiting = heap.totals().with(Strength::Finalizer);
    let queued = heap
        .follow_static("java.lang.ref.Finalizer", "queue")
        .and_then(|queue| java.reader.integer(queue, "queueLength"));
    let frames = heap.threads().iter().flat_map(|thread| &thread.frames);
    let running = frames.filter(|frame| frame.method == "finalize").map(|frame| java.method_name(frame)).next_back();
    let growth = case.earlier.map(|earlier| earlier.growth(waiting.bytes, |census| census.finalizer_bytes));
    let share = waiting.bytes as f64 / (waiting.bytes + case.strong_bytes()) as f64;
    let is_stuck = queued >= Some(LEAST_QUEUED)
        || (running.is_some() && queued > Some(0))
        || (case.failure.is_some() && share > 0.25);
    if !is_stuck || !growth.map_or(waiting.bytes >= LEAST_BYTES, |growth| growth.passes(LEAST_BYTES)) {
        return None;
    }

    let mut by_class: BTreeMap<&str, (u64, ObjectId, ObjectId)> = BTreeMap::new();
    for (finalizer, object, strength) in heap.referents() {
        if strength == Strength::Finalizer && heap.strength(object) == Strength::Finalizer {
            by_class.entry(&heap.class(object).name).or_insert((0, finalizer, object)).0 += 1;
        }
    }
    let (class, (count, finalizer, object)) = by_class.into_iter().max_by_key(|(_, (count, ..))| *count)?;
    let mut path = steps(java, heap.paths(), finalizer, object);
    let (reference, address) = ("java.lang.ref.Reference.referent".to_owned(), heap.address(object).to_string());
    path.push(Step { reference, class: class.to_owned(), address, holder: true, repeats: 0 });
    let state = if running.is_some() { "the Finalizer thread is inside this method, and " } else { "" };
    let holder = Holder {
        name: running.unwrap_or_else(|| format!("{class}.finalize")),
        path,
        remedy: Some(Remedy::RunFinalizers),
        description: format!("{state}{} wait for it", counted(count, "object")),
    };

    let more = case.more_than_before(Bytes(growth.map_or(0, |growth| growth.since_first)));
    let title = format!(
        "{} in dead objects that wait to be finalized, mostly {}{more}",
        Bytes(waiting.bytes),
        simple_name(class)
    );
    let mut lead = case.lead(FINALIZERS, title, Area::Heap, 2.0 * share);
    if case.ran_out_of(Area::Heap) && share > 0.5 {
        (lead.nature, lead.finding.confidence) = (Nature::Leak, Confidence::Likely);
    }
    lead.finding.holders.push(holder);
    lead.finding.frees = Some(Frees { bytes: waiting.bytes, objects: waiting.objects, ..Frees::default() });
    Some(lead)
}
