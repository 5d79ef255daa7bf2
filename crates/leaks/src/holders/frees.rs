use finding::Frees;
use heap::parallel::each_chunk;
use heap::{Bits, Tally};

use crate::scene::Scene;

/// Counts the objects that are no longer strongly reachable.
pub fn frees(scene: &Scene<'_>, freed: &Bits) -> Frees {
    let heap = scene.heap;
    let parts = each_chunk(heap.count(), Tally::default, |tally, range| {
        freed.iter_in(range).for_each(|object| tally.add(Tally { objects: 1, bytes: heap.shallow(object) }));
    });
    let Tally { objects, bytes } = parts.into_iter().sum();
    let loaders = || scene.classes_by_loader.iter().filter(|(loader, _)| freed.contains(**loader));
    Frees {
        bytes,
        objects,
        loaders: loaders().count() as u64,
        classes: loaders().map(|(_, classes)| classes.len() as u64).sum(),
        native_bytes: scene.allocations().filter(|(buffer, _)| freed.contains(*buffer)).map(|(_, bytes)| bytes).sum(),
        threads: heap.threads().iter().filter(|thread| freed.contains(thread.object)).count() as u64,
    }
}
