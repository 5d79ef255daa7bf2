//! References whose object has just died. Their owners drop them, and what they hold, when they next poll the queue.
//!
//! A dump's own collection finds all that died since the last one, so their amount says nothing about growth.

use finding::Bytes;
use heap::{Bits, Cuts, Family, Heap, ObjectId, Reference, Result, Strength, Tally, Via};
use java::{Java, Role};
use rustc_hash::FxHashMap;

use super::{Case, Inquiry};
use crate::scene::Scene;

/// With this many left from earlier collections, nobody polls the queue.
const NEGLECTED_QUEUE: i64 = 100;

/// The spent references, their map entries, and what only those hold.
pub struct Spent {
    pub objects: Bits,
}

impl Spent {
    /// Gives nothing where they are too few to be worth marking the heap for.
    pub fn gather(scene: &Scene<'_>) -> Result<Option<Self>> {
        let heap = scene.heap;
        let references = spent_references(scene, &mut scene.java()?);
        let entries =
            references.iter().filter_map(|it| heap.paths().parent(*it).object().filter(|it| is_entry(scene, *it)));
        let mut owners: Vec<ObjectId> = entries.chain(references.iter().copied()).collect();
        owners.sort_unstable();
        owners.dedup();

        let own_bytes = |owner: &ObjectId| {
            let alone = payload(scene, *owner).filter(|way| heap.dominator(way.target).object() == Some(*owner));
            heap.shallow(*owner) + alone.map(|way| heap.retained(way.target)).sum::<u64>()
        };
        let least = (heap.totals().with(Strength::Strong).bytes / 100).clamp(512 << 10, 16 << 20);
        if owners.iter().map(own_bytes).sum::<u64>() < least {
            return Ok(None);
        }
        let mut cuts = Cuts::default();
        owners.iter().for_each(|owner| payload(scene, *owner).for_each(|way| cuts.clear(*owner, way)));
        let objects = heap.freed(&heap.paths_without(&cuts)?)?.either(&Bits::of(heap.count(), owners)?)?;
        Ok(Some(Self { objects }))
    }

    pub(super) fn inquire(&self, case: Case<'_>) -> Result<Inquiry> {
        let Tally { bytes, .. } = case.scene.heap.tally(&self.objects)?.into_iter().sum();
        let cleared = (case.share_of_heap(bytes) >= 0.1).then(|| {
            format!(
                "{} belongs to objects that have just died, and goes when their references are processed.",
                Bytes(bytes)
            )
        });
        Ok(Inquiry { leads: Vec::new(), cleared: cleared.into_iter().collect() })
    }
}

/// Whether the collector has cleared the referent, or will, or will hand it to its finalizer.
pub fn is_dead(heap: &Heap, reference: ObjectId) -> bool {
    let Family::Reference(kind) = heap.class(reference).family else { return false };
    heap.follow(reference, "referent").is_none_or(|object| heap.strength(object) <= kind.min(Strength::Weak))
}

fn spent_references(scene: &Scene<'_>, java: &mut Java<'_>) -> Vec<ObjectId> {
    let heap = scene.heap;
    let mut polled: FxHashMap<ObjectId, bool> = FxHashMap::default();
    // A reference that has no queue, or is in it already, points to one of class `Null`.
    let mut is_polled = |queue: ObjectId| {
        *polled.entry(queue).or_insert_with(|| {
            heap.class(queue).name != "java.lang.ref.ReferenceQueue$Null"
                && java.reader.integer(queue, "queueLength").is_some_and(|length| length < NEGLECTED_QUEUE)
        })
    };
    // One that the program cleared itself is not on the collector's list, and is never queued.
    let will_be_queued = |it: ObjectId| heap.follow(it, "referent").or_else(|| heap.follow(it, "discovered")).is_some();
    let mut references = heap.instances(|_, class| matches!(class.family, Family::Reference(_)));
    references.retain(|&it| {
        scene.is_held(it)
            && is_dead(heap, it)
            // That map polls at every use, so it cannot grow without doing so.
            && (heap.class(it).name == "java.util.WeakHashMap$Entry"
                || (will_be_queued(it) && heap.follow(it, "queue").is_some_and(&mut is_polled)))
    });
    references
}

fn is_entry(scene: &Scene<'_>, object: ObjectId) -> bool {
    !is_reference(scene.heap, object) && scene.links.roles.of_instances(scene.heap.class_id(object)) == Role::Node
}

fn is_reference(heap: &Heap, object: ObjectId) -> bool {
    matches!(heap.class(object).family, Family::Reference(_))
}

/// The fields of a reference or entry but those that link it to its neighbours, which may be alive.
fn payload(scene: &Scene<'_>, owner: ObjectId) -> impl Iterator<Item = Reference> {
    scene.heap.references(owner).filter(|way| {
        matches!(way.via, Via::Field(_)) && !is_reference(scene.heap, way.target) && !is_entry(scene, way.target)
    })
}
