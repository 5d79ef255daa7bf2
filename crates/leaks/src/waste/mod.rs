//! Memory that a program could do without, charged to the field that holds it. `docs/waste.md` has the rules.
//!
//! Only strongly held objects count, and each under one kind, so the savings add up.

mod arrays;
mod boxes;
mod collections;
mod ledger;
mod strings;

use heap::{Heap, Result, Strength};
use serde::Serialize;

use crate::scene::Scene;
use ledger::Owners;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Kind {
    DuplicateStrings,
    DuplicateArrays,
    ZeroFilledArrays,
    EmptyCollections,
    OversizedCollections,
    BoxedNumbers,
}

impl Kind {
    pub fn title(self) -> &'static str {
        match self {
            Self::DuplicateStrings => "duplicate strings",
            Self::DuplicateArrays => "duplicate arrays",
            Self::ZeroFilledArrays => "zero-filled arrays",
            Self::EmptyCollections => "empty collections",
            Self::OversizedCollections => "oversized collections",
            Self::BoxedNumbers => "boxed numbers",
        }
    }

    /// The change that the saving assumes.
    pub fn fix(self) -> &'static str {
        match self {
            Self::DuplicateStrings => "keep one copy of each, by intern() or a map",
            Self::DuplicateArrays => "share one copy, if nothing writes to it",
            Self::ZeroFilledArrays => "allocate on first use",
            Self::EmptyCollections => "create on first use, or share List.of()",
            Self::OversizedCollections => "give the real size, trimToSize(), or copy",
            Self::BoxedNumbers => "use primitive fields, arrays or collections",
        }
    }
}

#[derive(Debug, Serialize)]
pub struct Waste {
    /// What is strongly held.
    pub heap_bytes: u64,
    /// What all the fixes save together.
    pub bytes: u64,
    /// The largest comes first, here and in `findings`.
    pub kinds: Vec<Total>,
    pub findings: Vec<Saving>,
    pub warnings: Vec<String>,
}

#[derive(Debug, Serialize)]
pub struct Total {
    pub kind: Kind,
    pub objects: u64,
    pub bytes: u64,
    pub fix: &'static str,
}

/// One kind of waste under one holder.
#[derive(Debug, Serialize)]
pub struct Saving {
    pub kind: Kind,
    /// Named as a diagnosis names it.
    pub holder: String,
    pub objects: u64,
    pub bytes: u64,
    /// The address of the object that wastes most.
    pub example: String,
}

pub fn find(heap: &Heap) -> Result<Waste> {
    let scene = Scene::new(heap)?;
    let owners = Owners::new(&scene)?;
    let strings = strings::survey(&owners)?;
    let mut warnings = heap.warnings().to_vec();
    let mut ledger = collections::survey(&owners)?;
    ledger.add(boxes::survey(&owners));
    if strings.are_blank {
        warnings.push("This dump was redacted, so duplicates and zero-filled arrays cannot be judged.".to_owned());
    } else {
        ledger.add(arrays::survey(&owners, &strings.arrays)?);
        ledger.add(strings.ledger);
    }
    let findings = ledger.into_savings(&owners);
    let bytes = findings.iter().map(|saving| saving.bytes).sum();
    Ok(Waste {
        heap_bytes: heap.totals().with(Strength::Strong).bytes,
        bytes,
        kinds: totals(&findings),
        findings,
        warnings,
    })
}

fn totals(findings: &[Saving]) -> Vec<Total> {
    let mut totals: Vec<Total> = Vec::new();
    for Saving { kind, objects, bytes, .. } in findings {
        match totals.iter_mut().find(|total| total.kind == *kind) {
            Some(total) => (total.objects, total.bytes) = (total.objects + objects, total.bytes + bytes),
            None => totals.push(Total { kind: *kind, objects: *objects, bytes: *bytes, fix: kind.fix() }),
        }
    }
    totals.sort_by_key(|total| std::cmp::Reverse(total.bytes));
    totals
}
