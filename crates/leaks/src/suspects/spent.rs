//! References to objects that nothing else holds. Their owners drop them, and what they hold, when those objects go.
//!
//! A dump's own collection finds all that died since the last one, so their amount says nothing about growth.

use finding::Bytes;
use heap::{Bits, Cuts, Family, Heap, ObjectId, Reference, Result, Strength, Tally, Via};
use java::{Java, Role};
use rustc_hash::FxHashMap;

use super::{Case, Inquiry};
use crate::holders::is_reference;
use crate::scene::Scene;

/// With this many left from earlier collections, nobody polls the queue.
const NEGLECTED_QUEUE: i64 = 100;
/// A soft cache without a queue keeps its entries, which is harmless only while they are as small as a name.
const LIGHT_ENTRY_BYTES: u64 = 512;
const WORTH_A_PASS: usize = 200;

/// The spent references, their map entries, and what only those hold.
pub struct Spent {
    pub objects: Bits,
}

impl Spent {
    /// Gives nothing where they are too few to be worth marking the heap for.
    pub fn gather(scene: &Scene<'_>) -> Result<Option<Self>> {
        let heap = scene.heap;
        let references = spent_references(scene, &mut scene.java()?);
        let mut owners = [entries(scene, &references)?, references].concat();
        owners.sort_unstable();
        owners.dedup();
        let least = (heap.totals().with(Strength::Strong).bytes / 100).clamp(512 << 10, 16 << 20);
        if owners.iter().map(|owner| own_bytes(scene, *owner)).sum::<u64>() < least {
            return Ok(None);
        }
        let mut cuts = Cuts::default();
        owners.iter().for_each(|owner| payload(scene, *owner).for_each(|way| cuts.clear(*owner, way)));
        let objects = heap.freed(&heap.paths_without(&cuts)?)?.either(&Bits::of(heap.count(), owners)?)?;
        Ok(Some(Self { objects }))
    }

    pub(super) fn inquire(&self, case: Case<'_>) -> Result<Inquiry> {
        let Tally { bytes, .. } = case.scene.heap.tally(&self.objects)?.into_iter().sum();
        let sentence =
            format!("{} is kept for objects that are dead or only softly held, and goes after them.", Bytes(bytes));
        let cleared = (case.share_of_heap(bytes) >= 0.1).then_some(sentence).into_iter().collect();
        Ok(Inquiry { leads: Vec::new(), cleared })
    }
}

/// Whether the referent is cleared, or has no stronger path than this reference.
pub fn is_loose(heap: &Heap, reference: ObjectId) -> bool {
    let Family::Reference(kind) = heap.class(reference).family else { return false };
    heap.follow(reference, "referent").is_none_or(|object| heap.strength(object) <= kind)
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
    let is_cached = |it: ObjectId| {
        heap.class(it).family == Family::Reference(Strength::Soft)
            && heap.follow(it, "referent").is_some()
            && entry_above(scene, it).into_iter().chain([it]).all(|part| own_bytes(scene, part) <= LIGHT_ENTRY_BYTES)
    };
    let mut references = heap.instances(|_, class| matches!(class.family, Family::Reference(_)));
    references.retain(|&it| {
        scene.is_held(it)
            && is_loose(heap, it)
            // That map polls at every use, so it cannot grow without doing so.
            && (heap.class(it).name == "java.util.WeakHashMap$Entry"
                || (will_be_queued(it) && heap.follow(it, "queue").is_some_and(&mut is_polled))
                || is_cached(it))
    });
    references
}

/// The nodes of collections that have one of `references` as their key or value.
fn entries(scene: &Scene<'_>, references: &[ObjectId]) -> Result<Vec<ObjectId>> {
    let heap = scene.heap;
    // The collector's list can be a shorter path to a reference than its entry is.
    let is_reached_by_list = |it: &&ObjectId| {
        heap.paths().parent(**it).object().is_some_and(|above| {
            is_reference(heap, above) && !is_node(scene, above) && heap.follow(above, "discovered") == Some(**it)
        })
    };
    if references.iter().filter(is_reached_by_list).count() < WORTH_A_PASS {
        return Ok(references.iter().filter_map(|it| entry_above(scene, *it)).collect());
    }
    let references = Bits::of(heap.count(), references.iter().copied())?;
    Ok(heap.select(|it| is_entry(scene, it) && heap.targets(it).iter().any(|target| references.contains(*target))))
}

fn entry_above(scene: &Scene<'_>, reference: ObjectId) -> Option<ObjectId> {
    scene.heap.paths().parent(reference).object().filter(|above| is_entry(scene, *above))
}

fn is_entry(scene: &Scene<'_>, object: ObjectId) -> bool {
    is_node(scene, object) && !is_reference(scene.heap, object)
}

fn is_node(scene: &Scene<'_>, object: ObjectId) -> bool {
    scene.links.roles.of_instances(scene.heap.class_id(object)) == Role::Node
}

/// The fields of a reference or entry but those that link it to its neighbours, which may be alive.
fn payload(scene: &Scene<'_>, owner: ObjectId) -> impl Iterator<Item = Reference> {
    scene.heap.references(owner).filter(|way| {
        matches!(way.via, Via::Field(_)) && !is_reference(scene.heap, way.target) && !is_node(scene, way.target)
    })
}

fn own_bytes(scene: &Scene<'_>, owner: ObjectId) -> u64 {
    let heap = scene.heap;
    let alone = payload(scene, owner).filter(|way| heap.dominator(way.target).object() == Some(owner));
    heap.shallow(owner) + alone.map(|way| heap.retained(way.target)).sum::<u64>()
}
