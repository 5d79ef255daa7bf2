//! References that the JDK keeps for itself and drops by itself. No user could fix them, so they are never holders.

use heap::{Cuts, Family, Heap, ObjectId, Paths, Reference, Via};

const CLEANABLE: &str = "jdk.internal.ref.CleanerImpl$PhantomCleanableRef";

/// Whether the path to `object` takes such a reference.
pub fn holds(heap: &Heap, paths: &Paths, object: ObjectId) -> bool {
    paths.upward(object).any(|at| match paths.parent(at).object() {
        Some(parent) => is_reference(heap, parent) && out_of(heap, parent).any(|way| way.target == at),
        None => is_reference(heap, at),
    })
}

pub fn cuts(heap: &Heap) -> Cuts {
    let mut cuts = Cuts::default();
    for reference in heap.instances(|_, class| matches!(class.family, Family::Reference(_))) {
        out_of(heap, reference).for_each(|way| cuts.clear(reference, way));
    }
    // The head of the collector's list of cleared references, which it has yet to hand to their queues.
    heap.roots().iter().filter(|root| is_reference(heap, root.object)).for_each(|root| cuts.remove(root.object));
    cuts
}

pub fn is_reference(heap: &Heap, object: ObjectId) -> bool {
    matches!(heap.class(object).family, Family::Reference(_))
}

/// The link of that list, and the action with which the JDK closes a Timer or an executor that is forgotten.
fn out_of(heap: &Heap, reference: ObjectId) -> impl Iterator<Item = Reference> {
    heap.references(reference).filter(move |way| match way.via {
        Via::Field(field) => match heap.classes().field(field).name.as_str() {
            "discovered" => true,
            "action" => heap.class(reference).name == CLEANABLE && is_the_jdks(heap, reference).unwrap_or(false),
            _ => false,
        },
        _ => false,
    })
}

fn is_the_jdks(heap: &Heap, cleanable: ObjectId) -> Option<bool> {
    let cleaner = heap.follow(heap.follow_static("jdk.internal.ref.CleanerFactory", "commonCleaner")?, "impl")?;
    Some(heap.targets(cleaner).contains(&heap.follow(cleanable, "list")?))
}
