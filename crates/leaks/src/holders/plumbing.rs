//! Recognises home-made containers by their use.

use heap::{ClassId, Heap, ObjectId, Strength, Via};
use java::{Role, Roles};
use rustc_hash::{FxHashMap, FxHashSet};

const CONTAINER_ENDINGS: [&str; 9] = ["Cache", "Map", "List", "Set", "Queue", "Deque", "Table", "Stack", "Array"];
const INSTANCES_LOOKED_AT: usize = 100;

/// A class that is named like a container is one if several fields own one each, or if such a container wraps it.
/// Its own field would be the same for all its users, and so would name none of them.
pub fn roles(heap: &Heap) -> Roles {
    let mut roles = Roles::new(heap.classes());
    let instances = heap.instances(|id, class| {
        roles.of_instances(id) == Role::Ordinary
            && !java::is_jdk_class(&class.name)
            && heap.totals().of(id).with(Strength::Strong).objects > 1
            && CONTAINER_ENDINGS.iter().any(|ending| class.name.ends_with(ending))
    });
    let mut samples: FxHashMap<ClassId, Vec<ObjectId>> = FxHashMap::default();
    for instance in instances {
        let sample = samples.entry(heap.class_id(instance)).or_default();
        sample.extend((sample.len() < INSTANCES_LOOKED_AT).then_some(instance));
    }
    let owning_field = |instance: &ObjectId| match heap.via(heap.dominator(*instance).object()?, *instance)? {
        Via::Field(field) if roles.of_fields(field.class) == Role::Ordinary => {
            Some((field.class, field.position, false))
        }
        Via::Static(field) => Some((field.class, field.position, true)),
        _ => None,
    };
    let owners: Vec<(ClassId, FxHashSet<_>)> =
        samples.iter().map(|(class, sample)| (*class, sample.iter().filter_map(owning_field).collect())).collect();

    let shared: FxHashSet<ClassId> =
        owners.iter().filter(|(_, fields)| fields.len() > 1).map(|(class, _)| *class).collect();
    for (class, fields) in &owners {
        if shared.contains(class) || fields.iter().any(|(owner, _, is_static)| !is_static && shared.contains(owner)) {
            roles.make_container(*class);
        }
    }
    roles
}
