//! The rows of the small tables, in the order of their columns.

use heap::{Class, ClassId, Root, Strength, Thread};
use java::Java;
use rusqlite::Result;

use super::listed::Row;
use crate::session::Session;
use crate::value::Cell;

pub fn classes(session: &Session) -> Result<Vec<Row>> {
    let heap = session.heap();
    let row = |(id, class): (ClassId, &Class)| {
        let totals = heap.totals().of(id);
        let (reachable, unreachable) = (totals.reachable(), totals.with(Strength::Unreachable));
        let mut row = vec![
            Cell::object(heap, class.object),
            class.name.clone().into(),
            Cell::object(heap, class.superclass.and_then(|superclass| heap.classes()[superclass].object)),
            Cell::object(heap, class.loader),
        ];
        let numbers = [reachable.objects, reachable.bytes, totals.retained, unreachable.objects, unreachable.bytes];
        row.extend(numbers.map(Cell::from));
        row
    };
    Ok(heap.classes().iter().map(row).collect())
}

pub fn roots(session: &Session) -> Result<Vec<Row>> {
    let heap = session.heap();
    let row = |root: &Root| {
        vec![heap.address(root.object).into(), heap.class(root.object).name.clone().into(), root.kind.name().into()]
    };
    Ok(heap.roots().iter().map(row).collect())
}

pub fn loaders(session: &Session) -> Result<Vec<Row>> {
    let heap = session.heap();
    let defined = java::classes_by_loader(heap);
    let row = |java: &mut Java<'_>, loader| {
        let classes = defined.get(&loader).map_or(&[][..], Vec::as_slice);
        let identity = java.loader_identity(loader, classes);
        vec![
            heap.address(loader).into(),
            heap.class(loader).name.clone().into(),
            identity.name.clone().or_else(|| identity.purpose()).into(),
            Cell::object(heap, heap.follow(loader, "parent")),
            (classes.len() as u64).into(),
            heap.retained(loader).into(),
            heap.strength(loader).name().into(),
        ]
    };
    session.read(|java| heap.loaders().into_iter().map(|loader| row(java, loader)).collect())
}

pub fn threads(session: &Session) -> Result<Vec<Row>> {
    let heap = session.heap();
    let row = |java: &mut Java<'_>, thread: &Thread| {
        vec![
            heap.address(thread.object).into(),
            java.thread_name(thread.object).into(),
            heap.class(thread.object).name.clone().into(),
            (thread.frames.len() as u64).into(),
            heap.retained(thread.object).into(),
        ]
    };
    session.read(|java| heap.threads().iter().map(|thread| row(java, thread)).collect())
}

pub fn frames(session: &Session) -> Result<Vec<Row>> {
    session.read(|java| {
        let mut rows = Vec::new();
        for thread in java.heap.threads() {
            rows.extend((0u64..).zip(&thread.frames).map(|(depth, frame)| {
                vec![
                    java.heap.address(thread.object).into(),
                    depth.into(),
                    java.method_name(frame).into(),
                    frame.file.clone().into(),
                    frame.line.map(u64::from).into(),
                ]
            }));
        }
        rows
    })
}
