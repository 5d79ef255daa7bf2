//! What would be freed if some references were cleared.

use std::cmp::Reverse;

use finding::Frees;
use heap::parallel::each_chunk;
use heap::{Bits, ClassId, ClassKind, Cuts, Family, FieldId, Heap, ObjectId, Tally, ValueType, Via};
use java::{Java, NativeMemory};
use rustc_hash::FxHashMap;
use serde::Serialize;

use crate::row::reading;
use crate::{Amount, Error, Result, lookup, paths};

#[derive(Debug, Serialize)]
pub struct WhatIf {
    pub cleared: Vec<Cleared>,
    /// What is strongly reachable now, and would be no longer.
    pub frees: Frees,
    pub strong_bytes: u64,
    /// The largest classes among what is freed.
    pub classes: Vec<Amount>,
    /// A path that remains to something that a cleared reference led to.
    pub still_held: Option<Vec<paths::Step>>,
}

#[derive(Debug, Serialize)]
pub struct Cleared {
    pub name: String,
    /// How many such references are set in strongly reachable objects; 1 for an address.
    pub references: u64,
}

#[derive(Default)]
struct Plan {
    cuts: Cuts,
    targets: Vec<ObjectId>,
}

/// Each of `clear` is `Class.field`, `ADDRESS.field`, or an `ADDRESS` for every reference to that object.
pub fn of(heap: &Heap, clear: &[String], top: usize) -> Result<WhatIf> {
    let mut plan = Plan::default();
    let cleared = clear.iter().map(|typed| plan.add(heap, typed.trim())).collect::<Result<_>>()?;
    let after = heap.paths_without(&plan.cuts)?;
    let freed = heap.freed(&after)?;
    let survivor = survivor(heap, &after, plan.targets);
    let by_class = tally(heap, &freed);
    reading(heap, |java| WhatIf {
        cleared,
        frees: frees(java, &freed, &by_class),
        strong_bytes: heap.totals().with(heap::Strength::Strong).bytes,
        classes: largest(heap, &by_class, top),
        still_held: survivor.map(|object| paths::to(java, &after, object)),
    })
}

impl Plan {
    fn add(&mut self, heap: &Heap, typed: &str) -> Result<Cleared> {
        if lookup::address(typed).is_some() {
            let object = lookup::object(heap, typed)?;
            self.cuts.remove(object);
            let name = format!("every reference to {} {}", heap.label(object), heap.address(object));
            return Ok(Cleared { name, references: 1 });
        }
        let (owner, field) = typed.rsplit_once(['.', '#']).ok_or_else(|| Error::NotAField(typed.to_owned()))?;
        let (owner, classes, only) = if owner.starts_with("0x") {
            let object = lookup::object(heap, owner)?;
            let class = heap.as_class(object).unwrap_or(heap.class_id(object));
            (format!("{} {}", heap.label(object), heap.address(object)), vec![class], Some(object))
        } else {
            let named = lookup::class(heap, owner)?;
            (named.name, named.classes, None)
        };
        let vias: Vec<Via> =
            classes.iter().filter_map(|class| Some(fields(heap, *class).find(|(name, _)| *name == field)?.1)).collect();
        if vias.is_empty() {
            return Err(no_field(heap, owner, &classes, field));
        }
        let before = self.targets.len();
        for source in
            sources(heap, &classes, only, &vias).into_iter().filter(|source| heap.paths().reached().contains(*source))
        {
            if let Some(reference) = heap.references(source).find(|reference| vias.contains(&reference.via)) {
                self.cuts.clear(source, reference);
                self.targets.push(reference.target);
            }
        }
        let name = if only.is_some() { format!("{field} of {owner}") } else { format!("{owner}.{field}") };
        Ok(Cleared { name, references: (self.targets.len() - before) as u64 })
    }
}

/// A class's reference fields: its instances' own and inherited ones, and its statics.
fn fields(heap: &Heap, class: ClassId) -> impl Iterator<Item = (&str, Via)> {
    let classes = heap.classes();
    let of_instances =
        classes.reference_fields(class).map(|field| (classes.field(field).name.as_str(), Via::Field(field)));
    let statics =
        (0..=u16::MAX).zip(&classes[class].statics).filter(|(_, (_, value))| value.value_type() == ValueType::Object);
    statics
        .map(move |(position, (name, _))| (name.as_str(), Via::Static(FieldId { class, position })))
        .chain(of_instances)
}

fn no_field(heap: &Heap, owner: String, classes: &[ClassId], typed: &str) -> Error {
    let names = || classes.iter().take(1).flat_map(|class| fields(heap, *class)).map(|(name, _)| name);
    let mut alike = lookup::alike(typed, names());
    if alike.is_empty() {
        alike.extend(names().filter(|name| !name.starts_with('<')).take(10).map(str::to_owned));
    }
    Error::NoField { owner, typed: typed.to_owned(), alike }
}

/// The objects that have one of the fields: instances, those of subclasses too, or class objects.
fn sources(heap: &Heap, classes: &[ClassId], only: Option<ObjectId>, vias: &[Via]) -> Vec<ObjectId> {
    if vias.iter().all(|via| matches!(via, Via::Static(_))) {
        return classes.iter().filter_map(|class| heap.classes()[*class].object).collect();
    }
    let is_owner =
        |class, _: &_| heap.classes().lineage(class).any(|ancestor| classes.binary_search(&ancestor).is_ok());
    only.map_or_else(|| heap.instances(is_owner), |object| vec![object])
}

/// The largest of the targets that stay alive, unless most of them go.
fn survivor(heap: &Heap, after: &heap::Paths, targets: Vec<ObjectId>) -> Option<ObjectId> {
    let (alive, gone): (Vec<_>, Vec<_>) = targets.into_iter().partition(|target| after.reached().contains(*target));
    let weight =
        |objects: &[ObjectId]| objects.iter().map(|object| heap.retained(*object)).fold(0, u64::saturating_add);
    let matters = alive.len() >= gone.len() || weight(&alive) >= weight(&gone);
    alive.into_iter().filter(|_| matters).max_by_key(|object| (heap.retained(*object), Reverse(*object)))
}

fn tally(heap: &Heap, objects: &Bits) -> Vec<Tally> {
    let none = || vec![Tally::default(); heap.classes().count()];
    let parts = each_chunk(heap.count(), none, |tallies, range| {
        for object in objects.iter_in(range) {
            tallies[heap.class_id(object).index()].add(Tally { objects: 1, bytes: heap.shallow(object) });
        }
    });
    (0..heap.classes().count()).map(|class| parts.iter().map(|part| part[class]).sum()).collect()
}

fn frees(java: &mut Java, freed: &Bits, by_class: &[Tally]) -> Frees {
    let heap = java.heap;
    let all: Tally = by_class.iter().copied().sum();
    let loaders = heap.classes().iter().filter(|(_, class)| class.family == Family::Loader);
    let is_freed = |class: &heap::Class| class.object.is_some_and(|object| freed.contains(object));
    let buffers = java.direct_buffers().into_iter().filter(|buffer| freed.contains(*buffer));
    let allocated = |buffer| match java.native_memory(buffer)? {
        NativeMemory::Allocated(bytes) => Some(bytes),
        NativeMemory::MappedFile(_) => None,
    };
    Frees {
        bytes: all.bytes,
        objects: all.objects,
        loaders: loaders.map(|(class, _)| by_class[class.index()].objects).sum(),
        classes: heap.classes().iter().filter(|(_, class)| class.kind == ClassKind::Instance && is_freed(class)).count()
            as u64,
        native_bytes: buffers.filter_map(allocated).fold(0, u64::saturating_add),
        threads: heap.threads().iter().filter(|thread| freed.contains(thread.object)).count() as u64,
    }
}

fn largest(heap: &Heap, by_class: &[Tally], top: usize) -> Vec<Amount> {
    let mut by_name: FxHashMap<&str, Tally> = FxHashMap::default();
    for ((_, class), tally) in heap.classes().iter().zip(by_class).filter(|(_, tally)| tally.objects > 0) {
        by_name.entry(&class.name).or_default().add(*tally);
    }
    let mut rows: Vec<_> = by_name.into_iter().collect();
    rows.sort_unstable_by_key(|(name, tally)| (Reverse(tally.bytes), *name));
    rows.into_iter().take(top).map(|(name, tally)| Amount::new(name, tally)).collect()
}
