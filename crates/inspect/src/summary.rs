//! What a dump is, and how much of it is alive.

use std::collections::BTreeMap;

use heap::{ClassKind, Family, Heap, RootKind, Strength, Tally};
use serde::Serialize;

use crate::row::reading;
use crate::{Amount, Result};

#[derive(Debug, Serialize)]
pub struct Summary {
    pub format: String,
    pub written_ms: u64,
    pub dumps_in_file: usize,
    pub java_version: Option<String>,
    pub vm: Option<String>,
    pub model: &'static str,
    pub layout: Layout,
    pub reachable_objects: u64,
    pub reachable_bytes: u64,
    pub unreachable_objects: u64,
    pub unreachable_bytes: u64,
    pub by_strength: Vec<Amount>,
    pub classes: u64,
    /// Reachable ones, without the boot loader.
    pub loaders: u64,
    pub threads: u64,
    /// Their bytes are what they retain.
    pub roots: Vec<Amount>,
}

#[derive(Debug, Serialize)]
pub struct Layout {
    pub identifier: u64,
    pub header: u64,
    pub reference: u64,
    pub alignment: u64,
    /// False where it is inferred from addresses.
    pub stated: bool,
}

pub fn of(heap: &Heap) -> Result<Summary> {
    let (java_version, vm) = reading(heap, |java| {
        let version = java.property("java.runtime.version").or_else(|| java.property("java.version"));
        (version, java.property("java.vm.name"))
    })?;
    let (totals, layout, header) = (heap.totals(), heap.layout(), heap.header());
    let (reachable, unreachable) = (totals.reachable(), totals.with(Strength::Unreachable));
    let defined =
        heap.classes().iter().filter(|(_, class)| class.kind == ClassKind::Instance && class.object.is_some());
    let loader_classes = heap.classes().iter().filter(|(_, class)| class.family == Family::Loader);
    Ok(Summary {
        format: header.version.clone(),
        written_ms: header.written_ms,
        dumps_in_file: heap.dumps_in_file(),
        java_version,
        vm,
        model: layout.model().name(),
        layout: Layout {
            identifier: header.id_size.bytes() as u64,
            header: layout.header,
            reference: layout.reference,
            alignment: layout.alignment,
            stated: layout.is_stated,
        },
        reachable_objects: reachable.objects,
        reachable_bytes: reachable.bytes,
        unreachable_objects: unreachable.objects,
        unreachable_bytes: unreachable.bytes,
        by_strength: Strength::ALL
            .iter()
            .map(|strength| Amount::new(strength.name(), totals.with(*strength)))
            .collect(),
        classes: defined.count() as u64,
        loaders: loader_classes.map(|(class, _)| totals.of(class).reachable().objects).sum(),
        threads: heap.threads().len() as u64,
        roots: roots(heap),
    })
}

fn roots(heap: &Heap) -> Vec<Amount> {
    let mut by_kind: BTreeMap<RootKind, Tally> = BTreeMap::new();
    for root in heap.roots() {
        by_kind.entry(root.kind).or_default().add(Tally { objects: 1, bytes: heap.retained(root.object) });
    }
    by_kind.into_iter().map(|(kind, tally)| Amount::new(kind.name(), tally)).collect()
}
