//! The tree of class loaders, with like loaders under one parent as one row.

use std::cmp::Reverse;

use heap::{ClassId, ClassKind, Heap, ObjectId, Strength, Tally};
use java::{Java, LoaderIdentity};
use rustc_hash::FxHashMap;
use serde::Serialize;

use crate::Result;
use crate::row::reading;

pub(crate) const BOOT: &str = "boot loader";
/// How far up the dominator tree a loader is looked for among its like.
const FARTHEST_OWNER: usize = 256;

#[derive(Debug, Serialize)]
pub struct Loaders {
    /// Without the boot loader, and with those that are garbage.
    pub count: u64,
    pub classes: u64,
    pub estimated_metaspace: u64,
    /// A row comes after its parent. The first is the boot loader.
    pub loaders: Vec<Row>,
}

#[derive(Debug, Default, Serialize)]
pub struct Row {
    pub depth: usize,
    pub class: String,
    /// What it loads; among like loaders, `*` stands for a number that differs.
    pub purpose: Option<String>,
    pub closed: bool,
    pub strength: &'static str,
    /// One for each loader in the row.
    pub addresses: Vec<String>,
    pub classes: u64,
    /// Its classes whose name another loader defines too.
    pub duplicate_classes: u64,
    /// Reachable instances of its classes.
    pub instances: u64,
    pub shallow: u64,
    /// `None` for the boot loader.
    pub retained: Option<u64>,
    pub estimated_metaspace: u64,
}

/// With `apart`, each loader has its own row.
pub fn of(heap: &Heap, apart: bool) -> Result<Loaders> {
    let mut loaders = heap.loaders();
    // MAT's model invents an object for the boot loader.
    loaders.retain(|loader| !heap.address(*loader).is_null());
    let mut table = Table::new(heap, apart);
    reading(heap, |java| loaders.iter().for_each(|loader| table.place_with_parents(java, *loader)))?;
    table.add_retained();
    let rows = in_tree_order(table.rows, &table.parents);
    Ok(Loaders {
        count: loaders.len() as u64,
        classes: rows.iter().map(|row| row.classes).sum(),
        estimated_metaspace: rows.iter().map(|row| row.estimated_metaspace).sum(),
        loaders: rows,
    })
}

/// What makes loaders alike: the parent's row, the class, the purpose, being closed, and the strength.
type Likeness<'h> = (usize, &'h str, Option<String>, bool, Strength);

struct Table<'h> {
    heap: &'h Heap,
    apart: bool,
    defined: FxHashMap<ObjectId, Vec<ClassId>>,
    definitions: FxHashMap<&'h str, u32>,
    rows: Vec<Row>,
    /// By row; the boot loader is its own.
    parents: Vec<usize>,
    row_of: FxHashMap<ObjectId, usize>,
    row_like: FxHashMap<Likeness<'h>, usize>,
}

impl<'h> Table<'h> {
    fn new(heap: &'h Heap, apart: bool) -> Self {
        let classes =
            || heap.classes().iter().filter(|(_, class)| class.kind == ClassKind::Instance && class.object.is_some());
        let mut definitions = FxHashMap::default();
        classes().for_each(|(_, class)| *definitions.entry(class.name.as_str()).or_default() += 1);
        let mut table = Self {
            heap,
            apart,
            defined: java::classes_by_loader(heap),
            definitions,
            rows: vec![Row { class: BOOT.to_owned(), strength: Strength::Strong.name(), ..Row::default() }],
            parents: vec![0],
            row_of: FxHashMap::default(),
            row_like: FxHashMap::default(),
        };
        let is_boot = |class: &heap::Class| class.loader.is_none_or(|loader| heap.address(loader).is_null());
        table.add_classes(0, &classes().filter(|(_, class)| is_boot(class)).map(|(id, _)| id).collect::<Vec<_>>());
        table
    }

    fn place_with_parents(&mut self, java: &mut Java, loader: ObjectId) {
        let (mut pending, mut above) = (Vec::new(), Some(loader));
        // Marking them on the way up ends a cycle of parents.
        while let Some(loader) = above.filter(|loader| !self.row_of.contains_key(loader)) {
            self.row_of.insert(loader, 0);
            pending.push(loader);
            above = self
                .heap
                .follow(loader, "parent")
                .filter(|parent| self.heap.class(*parent).family == heap::Family::Loader);
        }
        let top = above.map_or(0, |loader| self.row_of[&loader]);
        pending.into_iter().rev().fold(top, |parent, loader| self.place(java, loader, parent));
    }

    fn place(&mut self, java: &mut Java, loader: ObjectId, parent: usize) -> usize {
        let (heap, classes) = (self.heap, self.defined.remove(&loader).unwrap_or_default());
        let identity = java.loader_identity(loader, &classes);
        let (class, purpose, strength) = (&heap.class(loader).name, purpose(&identity), heap.strength(loader));
        let general = purpose.as_deref().map(java::without_numbers);
        let likeness = (parent, class.as_str(), general.clone(), identity.is_closed, strength);
        let at = if self.apart { self.rows.len() } else { *self.row_like.entry(likeness).or_insert(self.rows.len()) };
        if at == self.rows.len() {
            let (depth, closed, strength) = (self.rows[parent].depth + 1, identity.is_closed, strength.name());
            self.rows.push(Row { depth, class: class.clone(), purpose, closed, strength, ..Row::default() });
            self.parents.push(parent);
        } else if self.rows[at].purpose != purpose {
            self.rows[at].purpose = general;
        }
        self.rows[at].addresses.push(heap.address(loader).to_string());
        self.row_of.insert(loader, at);
        self.add_classes(at, &classes);
        at
    }

    fn add_classes(&mut self, row: usize, classes: &[ClassId]) {
        let (heap, row) = (self.heap, &mut self.rows[row]);
        let instances: Tally = classes.iter().map(|class| heap.totals().of(*class).reachable()).sum();
        let is_duplicate = |class: &&ClassId| self.definitions.get(heap.classes()[**class].name.as_str()) > Some(&1);
        row.classes += classes.len() as u64;
        row.duplicate_classes += classes.iter().filter(is_duplicate).count() as u64;
        row.instances += instances.objects;
        row.shallow += instances.bytes;
        row.estimated_metaspace += java::estimated_metaspace(heap, classes);
    }

    /// A loader that one of its like dominates is counted with that one.
    fn add_retained(&mut self) {
        let heap = self.heap;
        for (&loader, &row) in &self.row_of {
            let owners = std::iter::successors(Some(loader), |object| heap.dominator(*object).object());
            let is_nested = owners.skip(1).take(FARTHEST_OWNER).any(|owner| self.row_of.get(&owner) == Some(&row));
            *self.rows[row].retained.get_or_insert(0) += if is_nested { 0 } else { heap.retained(loader) };
        }
    }
}

/// The application's own loader has a class path of hundreds of jars, and is better known by its name.
fn purpose(identity: &LoaderIdentity) -> Option<String> {
    identity.name.clone().filter(|name| name == "app" || name == "platform").or_else(|| identity.purpose())
}

/// Depth first; among siblings, the one with most classes in and below it comes first.
fn in_tree_order(rows: Vec<Row>, parents: &[usize]) -> Vec<Row> {
    let mut weights: Vec<u64> = rows.iter().map(|row| row.classes).collect();
    let mut children = vec![Vec::new(); rows.len()];
    for row in (1..rows.len()).rev() {
        weights[parents[row]] += weights[row];
        children[parents[row]].push(row);
    }
    let mut rows: Vec<Option<Row>> = rows.into_iter().map(Some).collect();
    let (mut ordered, mut pending) = (Vec::new(), vec![0]);
    while let Some(row) = pending.pop() {
        ordered.extend(rows[row].take());
        children[row].sort_by_key(|child| (weights[*child], Reverse(*child)));
        pending.append(&mut children[row]);
    }
    ordered
}
