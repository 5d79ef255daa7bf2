//! The histogram.

use std::cmp::Reverse;

use heap::{Heap, QuickHistogram, Tally};
use rustc_hash::FxHashMap;
use serde::Serialize;

use crate::lookup::{Filter, alike};
use crate::{Page, Result};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Order {
    Retained,
    Shallow,
    Objects,
    Name,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Grouping {
    Class,
    Package,
    Loader,
}

#[derive(Clone, Copy, Debug)]
pub struct Request<'a> {
    /// Part of a class name; `*` stands for anything.
    pub filter: &'a str,
    pub order: Order,
    pub grouping: Grouping,
    pub page: Page,
}

#[derive(Debug, Serialize)]
pub struct Histogram {
    pub classes: Vec<Row>,
    /// These three count all that the filter lets through, shown or not.
    pub rows: u64,
    pub objects: u64,
    pub shallow: u64,
    /// Names like a filter that matches nothing.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub suggestions: Vec<String>,
}

#[derive(Clone, Debug, Serialize)]
pub struct Row {
    pub name: String,
    /// The loader's address; `None` for the boot loader and for a package.
    pub loader: Option<String>,
    pub objects: u64,
    pub shallow: u64,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub retained: Option<u64>,
}

/// One class's instances.
struct Counted<'a> {
    name: &'a str,
    loader: Option<heap::Address>,
    loader_class: &'a str,
    tally: Tally,
}

/// Reachable objects.
pub fn of(heap: &Heap, request: Request) -> Result<Histogram> {
    let counted = heap.classes().iter().map(|(id, class)| Counted {
        name: &class.name,
        loader: class.loader.map(|loader| heap.address(loader)),
        loader_class: class.loader.map_or("", |loader| &heap.class(loader).name),
        tally: heap.totals().of(id).reachable(),
    });
    let (mut rows, row_of_class) = group(counted, request);
    if request.grouping == Grouping::Class {
        for ((class, _), row) in heap.classes().iter().zip(row_of_class) {
            row.into_iter().for_each(|row| rows[row].retained = Some(heap.totals().of(class).retained));
        }
    } else {
        let row_of = |object| row_of_class[heap.class_id(object).index()].unwrap_or(rows.len()) as u32;
        let retained = heap.retained_by_group(rows.len() + 1, row_of)?;
        rows.iter_mut().zip(retained).for_each(|(row, retained)| row.retained = Some(retained));
    }
    Ok(arrange(rows, request, heap.classes().iter().map(|(_, class)| class.name.as_str())))
}

/// All objects, reachable or not, with no retained sizes.
pub fn quick(histogram: &QuickHistogram, request: Request) -> Histogram {
    let counted = histogram.rows.iter().map(|row| Counted {
        name: &row.class,
        loader: (!row.loader.is_null()).then_some(row.loader),
        loader_class: "loader",
        tally: row.instances,
    });
    arrange(group(counted, request).0, request, histogram.rows.iter().map(|row| row.class.as_str()))
}

/// The rows, and for each class the row that it went into.
fn group<'a>(classes: impl Iterator<Item = Counted<'a>>, request: Request) -> (Vec<Row>, Vec<Option<usize>>) {
    let filter = Filter::new(request.filter);
    let (mut rows, mut places) = (Vec::<Row>::new(), FxHashMap::default());
    let place = |(index, class): (usize, Counted<'a>)| {
        if class.tally.objects == 0 || !filter.matches(class.name) {
            return None;
        }
        let (name, loader, apart) = match (request.grouping, java::package_of(class.name)) {
            (Grouping::Class, _) => (class.name, class.loader, index),
            (Grouping::Package, "") => ("(no package)", None, 0),
            (Grouping::Package, package) => (package, None, 0),
            (Grouping::Loader, _) => {
                (class.loader.map_or(crate::loaders::BOOT, |_| class.loader_class), class.loader, 0)
            }
        };
        let at = *places.entry((name, loader, apart)).or_insert(rows.len());
        if at == rows.len() {
            let loader = loader.map(|address| address.to_string());
            rows.push(Row { name: name.to_owned(), loader, objects: 0, shallow: 0, retained: None });
        }
        rows[at].objects += class.tally.objects;
        rows[at].shallow += class.tally.bytes;
        Some(at)
    };
    let row_of_class = classes.enumerate().map(place).collect();
    (rows, row_of_class)
}

fn arrange<'a>(mut rows: Vec<Row>, request: Request, names: impl Iterator<Item = &'a str>) -> Histogram {
    let rank = |row: &Row| match request.order {
        Order::Retained => Reverse(row.retained.unwrap_or(row.shallow)),
        Order::Shallow => Reverse(row.shallow),
        Order::Objects => Reverse(row.objects),
        Order::Name => Reverse(0),
    };
    rows.sort_by(|a, b| (rank(a), &a.name, &a.loader).cmp(&(rank(b), &b.name, &b.loader)));
    Histogram {
        rows: rows.len() as u64,
        objects: rows.iter().map(|row| row.objects).sum(),
        shallow: rows.iter().map(|row| row.shallow).sum(),
        suggestions: if rows.is_empty() { alike(request.filter, names) } else { Vec::new() },
        classes: request.page.of(rows).collect(),
    }
}
