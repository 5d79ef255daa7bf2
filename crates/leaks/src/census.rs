use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use finding::{Census, ClassCount};
use heap::{ClassKind, Heap, Result, Strength};
use java::{is_jdk_class, without_numbers};

use crate::scene::Scene;
use crate::suspects::Suspects;

const HOLDERS_KEPT: usize = 150;
const CLASSES_KEPT: usize = 100;
const COHORTS_KEPT: usize = 200;
pub const SKETCH_SIZE: usize = 32;

pub fn take(scene: &Scene<'_>, suspects: &Suspects<'_>) -> Result<Census> {
    let heap = scene.heap;
    let bytes = |strength| heap.totals().with(strength).bytes;
    let mut holders = suspects.holder_counts();
    let holder_floor = holders.get(HOLDERS_KEPT).map_or(0, |first_left_out| first_left_out.bytes + 1);
    holders.truncate(HOLDERS_KEPT);
    let mut cohorts = suspects.cohort_counts(scene);
    cohorts.sort_by_key(|cohort| Reverse(cohort.members));
    cohorts.truncate(COHORTS_KEPT);
    let is_held_class = |class: &heap::Class| {
        class.kind == ClassKind::Instance && class.object.is_some_and(|object| scene.is_held(object))
    };
    Ok(Census {
        file: heap.name().to_owned(),
        written_ms: heap.header().written_ms,
        program: scene.java()?.property("sun.java.command").and_then(|command| program_name(&command)),
        class_sketch: class_sketch(heap),
        objects: heap.totals().reachable().objects,
        strong_bytes: bytes(Strength::Strong),
        soft_bytes: bytes(Strength::Soft),
        weak_bytes: bytes(Strength::Weak) + bytes(Strength::Phantom),
        finalizer_bytes: bytes(Strength::Finalizer),
        unreachable_bytes: bytes(Strength::Unreachable),
        loaders: scene.classes_by_loader.keys().filter(|loader| scene.is_held(**loader)).count() as u64,
        classes: heap.classes().iter().filter(|(_, class)| is_held_class(class)).count() as u64,
        native_bytes: scene.allocations().map(|(_, bytes)| bytes).sum(),
        threads: heap.threads().len() as u64,
        holders,
        holder_floor,
        histogram: histogram(heap),
        cohorts,
    })
}

/// The main class, jar or source file. Arguments may be secrets, and are dropped.
fn program_name(command: &str) -> Option<String> {
    let mut words = command.split_whitespace();
    let main = words.next()?;
    let main = if main.contains("javac.launcher.") { words.next()? } else { main };
    main.rsplit(['/', '\\']).next().map(str::to_owned)
}

fn class_sketch(heap: &Heap) -> Vec<u32> {
    let own = heap.classes().iter().filter(|(_, class)| class.loader.is_some() && !is_jdk_class(&class.name));
    let hashes: BTreeSet<u32> =
        own.map(|(_, class)| crc32fast::hash(without_numbers(&class.name).as_bytes())).collect();
    hashes.into_iter().take(SKETCH_SIZE).collect()
}

fn histogram(heap: &Heap) -> Vec<ClassCount> {
    let mut by_name: BTreeMap<&str, heap::Tally> = BTreeMap::new();
    for (id, class) in heap.classes().iter() {
        let tally = heap.totals().of(id).with(Strength::Strong);
        if tally.objects > 0 {
            by_name.entry(&class.name).or_default().add(tally);
        }
    }
    let mut rows: Vec<_> = by_name.into_iter().collect();
    rows.sort_by_key(|(_, tally)| Reverse(tally.bytes));
    let row = |(name, tally): (&str, heap::Tally)| ClassCount {
        name: name.to_owned(),
        objects: tally.objects,
        bytes: tally.bytes,
    };
    rows.into_iter().take(CLASSES_KEPT).map(row).collect()
}
