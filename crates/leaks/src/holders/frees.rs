use finding::Frees;
use heap::{Bits, Result, Tally};

use crate::scene::Scene;

/// Counts the objects that are no longer strongly reachable.
pub fn frees(scene: &Scene<'_>, freed: &Bits) -> Result<Frees> {
    let heap = scene.heap;
    let Tally { objects, bytes } = heap.tally(freed)?.into_iter().sum();
    let loaders = || scene.classes_by_loader.iter().filter(|(loader, _)| freed.contains(**loader));
    Ok(Frees {
        bytes,
        objects,
        loaders: loaders().count() as u64,
        classes: loaders().map(|(_, classes)| classes.len() as u64).sum(),
        native_bytes: scene.allocations().filter(|(buffer, _)| freed.contains(*buffer)).map(|(_, bytes)| bytes).sum(),
        threads: heap.threads().iter().filter(|thread| freed.contains(thread.object)).count() as u64,
    })
}
