//! Why objects are alive: paths from a GC root.

mod fold;
mod merge;

use heap::{Bits, Heap, ObjectId, Strength, Tally};
use java::Java;
use rustc_hash::FxHashSet;
use serde::Serialize;

use crate::row::reading;
use crate::{Amount, Page, Result, lookup};
use java::link;

/// How many of an object's referrers are looked at for a further path.
const MOST_REFERRERS: usize = 1000;

#[derive(Clone, Copy, Debug)]
pub struct Request<'a> {
    /// An address or a class.
    pub target: &'a str,
    /// Whether a path may pass soft, weak, finalizer and phantom references.
    pub weak: bool,
    pub page: Page,
}

#[derive(Debug, Serialize)]
pub struct Paths {
    pub class: String,
    /// `None` if the target is a class.
    pub address: Option<String>,
    /// How many of the targets have a path.
    pub objects: u64,
    pub paths: Vec<Path>,
    /// How many paths there are, shown or not.
    pub path_count: u64,
    /// The targets without a path, by strength.
    pub without_path: Vec<Amount>,
}

/// One example for all the targets that the same fields lead to.
#[derive(Debug, Serialize)]
pub struct Path {
    pub objects: u64,
    pub shallow: u64,
    pub steps: Vec<Step>,
}

#[derive(Debug, Serialize)]
pub struct Step {
    /// The reference that leads here: `GC root: thread`, `pkg.Class.field`, `[]`, `its class`.
    pub reference: String,
    pub class: String,
    pub address: String,
    pub thread: Option<String>,
    /// What to give `what-if` to cut this reference.
    pub clear: Option<String>,
    /// How many steps of a long path are left out after this one.
    pub skipped: u64,
}

pub fn of(heap: &Heap, request: Request) -> Result<Paths> {
    let any_strength = request.weak.then(|| heap.paths_of_any_strength()).transpose()?;
    let tree = any_strength.as_ref().unwrap_or(heap.paths());
    if lookup::address(request.target).is_some() && heap.classes().named(request.target).is_none() {
        to_object(heap, tree, request)
    } else {
        to_class(heap, tree, request)
    }
}

/// The best path, then one through each other kind of referrer.
fn to_object(heap: &Heap, tree: &heap::Paths, request: Request) -> Result<Paths> {
    let object = lookup::object(heap, request.target)?;
    let (is_reached, shallow) = (tree.reached().contains(object), heap.shallow(object));
    let best = tree.parent(object).object();
    let referrers =
        crate::object::referrers(heap, &[object], MOST_REFERRERS)?.into_values().flat_map(|top| top.objects());
    let mut kinds: FxHashSet<String> = best.iter().map(|source| kind_of(heap, *source, object)).collect();
    let others = referrers.filter(|source| {
        tree.reached().contains(*source)
            && (request.weak || heap.via(*source, object).is_some())
            && kinds.insert(kind_of(heap, *source, object))
            && tree.upward(*source).all(|above| above != object)
    });
    let sources: Vec<Option<ObjectId>> = is_reached.then_some(best).into_iter().chain(others.map(Some)).collect();
    let alone = Amount::new(heap.strength(object).name(), Tally { objects: 1, bytes: shallow });
    reading(heap, |java| Paths {
        class: heap.label(object),
        address: Some(heap.address(object).to_string()),
        objects: is_reached.into(),
        path_count: sources.len() as u64,
        paths: (request.page.of(sources))
            .map(|source| Path { objects: 1, shallow, steps: steps(java, tree, source, object) })
            .collect(),
        without_path: (!is_reached).then_some(alone).into_iter().collect(),
    })
}

fn kind_of(heap: &Heap, source: ObjectId, target: ObjectId) -> String {
    format!("{} {}", heap.label(source), link(heap, source, target).words)
}

fn to_class(heap: &Heap, tree: &heap::Paths, request: Request) -> Result<Paths> {
    let named = lookup::class(heap, request.target)?;
    let mask = named.mask(heap);
    let members: Bits = tree.reached().filter(|object| mask[heap.class_id(object).index()])?;
    let groups = merge::by_fields(heap, tree, &members)?;
    let amount = |strength: &Strength| {
        Amount::new(strength.name(), named.classes.iter().map(|class| heap.totals().of(*class).with(*strength)).sum())
    };
    let unreached = if request.weak { &[Strength::Unreachable] } else { &Strength::ALL[1..] };
    reading(heap, |java| Paths {
        class: named.name.clone(),
        address: None,
        objects: members.count(),
        path_count: groups.len() as u64,
        paths: (request.page.of(groups))
            .map(|(example, Tally { objects, bytes })| Path { objects, shallow: bytes, steps: to(java, tree, example) })
            .collect(),
        without_path: unreached.iter().map(amount).filter(|amount| amount.objects > 0).collect(),
    })
}

/// The path that `tree` has to an object.
pub(crate) fn to(java: &mut Java, tree: &heap::Paths, object: ObjectId) -> Vec<Step> {
    steps(java, tree, tree.parent(object).object(), object)
}

/// The path to `source`, then the step from it to `object`.
fn steps(java: &mut Java, tree: &heap::Paths, source: Option<ObjectId>, object: ObjectId) -> Vec<Step> {
    let above = source.into_iter().flat_map(|source| tree.upward(source));
    let kept = fold::fold(java.heap, std::iter::once(object).chain(above));
    let step = |kept: fold::Kept| {
        let source = if kept.object == object { source } else { tree.parent(kept.object).object() };
        describe(java, source, kept)
    };
    kept.into_iter().map(step).collect()
}

fn describe(java: &mut Java, source: Option<ObjectId>, fold::Kept { object, skipped, .. }: fold::Kept) -> Step {
    let heap = java.heap;
    let address = heap.address(object).to_string();
    let (reference, clear) = match source.map(|source| (source, link(heap, source, object))) {
        None => {
            let kind = heap.root_kind(object).unwrap_or(heap::RootKind::Other);
            let kind = if heap.thread(object).is_some() { heap::RootKind::Thread } else { kind };
            (format!("GC root: {}", kind.name()), (kind != heap::RootKind::SystemClass).then(|| address.clone()))
        }
        Some((source, link)) => {
            let clear = link.field.map(|field| {
                if is_plumbing(heap, source) {
                    format!("{}.{}", heap.address(source), field)
                } else {
                    link.words.clone()
                }
            });
            let is_loose = matches!(heap.via(source, object), Some(heap::Via::Element | heap::Via::Local { .. }));
            (link.words, clear.or_else(|| is_loose.then(|| address.clone())))
        }
    };
    let thread = (heap.class(object).family == heap::Family::Thread).then(|| java.thread_name(object));
    Step { reference, class: heap.label(object), address, thread, clear, skipped }
}

/// Nobody wants to clear `HashMap.table` in every map.
fn is_plumbing(heap: &Heap, source: ObjectId) -> bool {
    heap.as_class(source).is_none() && java::is_jdk_class(&heap.class(source).name)
}
