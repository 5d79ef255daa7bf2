//! A holder's example path, as steps and as a phrase.

use finding::{Step, counted};
use heap::{ClassKind, Heap, ObjectId, Paths};
use java::{Java, Role, simple_name};

use super::LinkKind;
use super::remedy::role;
use crate::scene::Scene;

/// Past this the middle of a path is left out.
const MOST_STEPS: usize = 60;
const MOST_PHRASE_PARTS: usize = 6;

/// The steps from a root to `end`. The one into `held` is marked; runs through a linked structure become one.
pub fn steps(java: &mut Java<'_>, paths: &Paths, end: ObjectId, held: ObjectId) -> Vec<Step> {
    let heap = java.heap;
    let is_like_parent = |object: ObjectId| {
        let parent = paths.parent(object).object().filter(|_| object != held && heap.as_class(object).is_none());
        parent.is_some_and(|parent| heap.class_id(parent) == heap.class_id(object))
    };
    let mut kept: Vec<(ObjectId, u64)> = Vec::new();
    for object in paths.upward(end) {
        let is_past_limit = kept.len() >= MOST_STEPS && object != held && paths.parent(object).object().is_some();
        match kept.last_mut() {
            Some((below, repeats)) if is_past_limit || (is_like_parent(*below) && is_like_parent(object)) => {
                *repeats += 1
            }
            _ => kept.push((object, 0)),
        }
    }
    let step = |(object, repeats): (ObjectId, u64)| Step {
        reference: reference_name(java, paths.parent(object).object(), object),
        class: heap.label(object),
        address: heap.address(object).to_string(),
        holder: object == held,
        repeats,
    };
    kept.into_iter().rev().map(step).collect()
}

fn reference_name(java: &mut Java<'_>, parent: Option<ObjectId>, object: ObjectId) -> String {
    let heap = java.heap;
    match (parent, heap.thread(object)) {
        (Some(parent), _) => java::link(heap, parent, object).words,
        (None, Some(_)) => format!("GC root: thread {}", java.thread_name(object)),
        (None, None) => format!("GC root: {}", heap.root_kind(object).map_or("unknown", heap::RootKind::name)),
    }
}

/// From `held` down its own paths to a typical element: the nearest object that is not plumbing.
pub fn typical_element(scene: &Scene<'_>, paths: &Paths, held: ObjectId) -> ObjectId {
    const DEEPEST: usize = 10;
    const CHILDREN_LOOKED_AT: usize = 64;
    let heap = scene.heap;
    let mut at = held;
    for _ in 0..DEEPEST {
        let children = heap.targets(at).iter().take(CHILDREN_LOOKED_AT).copied();
        let own = children.filter(|child| *child != at && paths.parent(*child).object() == Some(at));
        let is_next_node = |child: ObjectId| role(scene, at) == Role::Node && role(scene, child) == Role::Node;
        let is_plumbing = role(scene, at) != Role::Ordinary && heap.class(at).name != "java.lang.String";
        match own.max_by_key(|child| {
            (!is_next_node(*child), heap.retained(*child), !java::is_jdk_class(&heap.class(*child).name))
        }) {
            Some(child) if is_plumbing => at = child,
            _ => break,
        }
    }
    at
}

/// `static ArrayList, 60 elements -> Module -> its class -> UnitLoader`.
pub fn phrase(
    scene: &Scene<'_>,
    java: &mut Java<'_>,
    paths: &Paths,
    kind: LinkKind,
    entered: &[ObjectId],
    ends: [ObjectId; 2],
) -> String {
    let (heap, [held, end]) = (scene.heap, ends);
    let mut opening = short_label(heap, paths, held);
    let size: Option<u64> = entered.iter().take(1000).map(|container| java.size(*container)).sum();
    if let Some(size) = size.filter(|_| entered.len() <= 1000) {
        opening += &format!(", {}", counted(size, if opening.contains("Map") { "entry" } else { "element" }));
    }
    let owners = entered.len() as u64;
    let mut parts = vec![match kind {
        LinkKind::Thread => counted(owners, "live thread"),
        LinkKind::ThreadLocal => format!("ThreadLocal with {}: {opening}", counted(owners, "value")),
        LinkKind::Frame | LinkKind::LastingFrame => format!("local {opening}"),
        _ if owners > 1 => format!("in {}: {opening}", counted(owners, "object")),
        LinkKind::Static => format!("static {opening}"),
        LinkKind::Field | LinkKind::Root => opening,
    }];
    let is_shown = |object: &ObjectId| *object == end || !matches!(role(scene, *object), Role::Container | Role::Node);
    let below = paths.upward(end).take_while(|object| *object != held).filter(is_shown).take(MOST_PHRASE_PARTS);
    let mut below: Vec<String> = below.map(|object| short_label(heap, paths, object)).collect();
    below.dedup();
    parts.extend(below.into_iter().rev());
    parts.join(" -> ")
}

fn short_label(heap: &Heap, paths: &Paths, object: ObjectId) -> String {
    let name = |class: &str| {
        let simple = simple_name(class);
        let inner =
            simple.rsplit('$').next().filter(|inner| inner.starts_with(char::is_uppercase) && *inner != "Lambda");
        inner.unwrap_or(simple).to_owned()
    };
    let parent = paths.parent(object).object();
    match heap.as_class(object) {
        Some(class) if parent.is_some_and(|parent| heap.class_id(parent) == class) => "its class".to_owned(),
        Some(class) => format!("class {}", name(&heap.classes()[class].name)),
        None if heap.class(object).kind == ClassKind::Instance => name(&heap.class(object).name),
        None => simple_name(&heap.class(object).name).to_owned(),
    }
}
