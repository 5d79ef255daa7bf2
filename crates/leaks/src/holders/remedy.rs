//! What fixing a link does to the heap.

use finding::Remedy;
use heap::{ClassKind, Cuts, ObjectId, Paths, Via};
use java::Role;
use rustc_hash::FxHashSet;

use super::LinkKind;
use crate::scene::Scene;

/// The remedy for a link of that `kind` into each of `targets`, and the references that it clears.
///
/// `is_sealed` says that the targets dominate what they hold, so that nothing else can lead into a container.
pub fn apply(
    scene: &Scene<'_>,
    paths: &Paths,
    kind: LinkKind,
    targets: &[ObjectId],
    is_sealed: bool,
) -> (Remedy, Cuts) {
    let mut cuts = Cuts::default();
    let holds_containers = targets.first().is_some_and(|target| role(scene, *target) == Role::Container);
    for &target in targets {
        match (kind, paths.parent(target).object()) {
            (_, None) => cuts.remove(target),
            (LinkKind::Frame | LinkKind::LastingFrame, Some(thread)) => {
                return_from_frame(scene, thread, target, &mut cuts)
            }
            (_, Some(owner)) => {
                let is_link = |via: Via| matches!(via, Via::Field(_) | Via::Static(_) | Via::ClassValues);
                let ways = scene.heap.references(owner).filter(|way| way.target == target && is_link(way.via));
                ways.for_each(|way| cuts.clear(owner, way));
                if !is_sealed && role(scene, target) == Role::Container {
                    empty_container(scene, target, &mut cuts);
                }
            }
        }
    }
    let remedy = match kind {
        LinkKind::Field | LinkKind::Static if holds_containers => Remedy::EmptyContainer,
        LinkKind::Field | LinkKind::Static => Remedy::ClearField,
        LinkKind::ThreadLocal => Remedy::RemoveThreadLocal,
        LinkKind::Thread => Remedy::EndThread,
        LinkKind::Frame | LinkKind::LastingFrame => Remedy::ReturnFromFrame,
        LinkKind::Root if holds_containers => Remedy::EmptyContainer,
        LinkKind::Root => Remedy::ReleaseRoot,
    };
    (remedy, cuts)
}

/// Clears the locals of the outermost frame that has `local`, and those of the frames that it called.
fn return_from_frame(scene: &Scene<'_>, thread: ObjectId, local: ObjectId, cuts: &mut Cuts) {
    let depth_of = |via: Via| match via {
        Via::Local { depth } => Some(depth.wrapping_add(1)),
        _ => None,
    };
    let locals = || scene.heap.references(thread).filter_map(|way| Some((depth_of(way.via)?, way)));
    let outermost = locals().filter(|(_, way)| way.target == local).map(|(depth, _)| depth).max();
    locals().filter(|(depth, _)| Some(*depth) <= outermost).for_each(|(_, way)| cuts.clear(thread, way));
}

/// Empties the container's own structure, which others may hold too: a running `put` has the table, and a pool's
/// workers have its queue. Elements are left whole, even if they are containers.
fn empty_container(scene: &Scene<'_>, container: ObjectId, cuts: &mut Cuts) {
    let heap = scene.heap;
    let (mut pending, mut seen) = (vec![container], FxHashSet::from_iter([container]));
    while let Some(part) = pending.pop() {
        cuts.empty(part);
        let holds_elements = role(scene, part) == Role::Node || heap.class(part).kind != ClassKind::Instance;
        for &inner in heap.targets(part) {
            let is_structure = match role(scene, inner) {
                Role::Node => true,
                Role::Container => !holds_elements,
                Role::Ordinary | Role::Carrier => false,
            };
            if is_structure && seen.insert(inner) {
                pending.push(inner);
            }
        }
    }
}

pub fn role(scene: &Scene<'_>, object: ObjectId) -> Role {
    scene.links.roles.of_instances(scene.heap.class_id(object))
}
