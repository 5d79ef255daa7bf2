use std::sync::Arc;

use heap::{Heap, ObjectId};
use rusqlite::Result;

use super::{Column, OBJECTS, Relation, Request, Rows};
use crate::session::{Catalog, STRENGTHS, Session};
use crate::value::Cell;

pub const ADDRESS: usize = 0;
const CLASS: usize = 1;
const SHALLOW: usize = 2;
const RETAINED: usize = 3;
const DOMINATOR: usize = 4;
const STRENGTH: usize = 5;
const CLASS_ADDRESS: usize = 6;

pub type Selection<'a> = Box<dyn Iterator<Item = ObjectId> + 'a>;

pub struct Objects(pub Arc<Session>);

impl Relation for Objects {
    fn columns(&self) -> Vec<Column> {
        OBJECTS.declared()
    }

    fn row_count(&self) -> usize {
        self.0.heap().count()
    }

    fn rows_per_value(&self, column: usize) -> Option<usize> {
        match column {
            ADDRESS => Some(1),
            DOMINATOR => Some(4),
            CLASS | CLASS_ADDRESS => Some(10 + self.row_count() / 100),
            _ => None,
        }
    }

    fn can_sort(&self, columns: &[usize]) -> bool {
        matches!(columns, [ADDRESS | CLASS | DOMINATOR | STRENGTH] | [CLASS, STRENGTH] | [STRENGTH, CLASS])
    }

    fn rows(&self, request: Request<'_>) -> Result<Box<dyn Rows + '_>> {
        let (catalog, heap) = (&*self.0.catalog, self.0.heap());
        let objects: Selection<'_> = match request {
            Request::Sorted([CLASS, ..]) => Box::new(catalog.by_class()?.all().iter().copied()),
            Request::Sorted([DOMINATOR]) => Box::new(catalog.by_dominator()?.all().iter().copied()),
            Request::Sorted([STRENGTH, ..]) => by_strength(catalog)?,
            Request::Sorted(_) => Box::new(catalog.objects()),
            Request::Equal(CLASS, name) => instances(catalog, name.as_str().unwrap_or_default())?,
            Request::Equal(column, address) => match (column, catalog.object_at(address)) {
                (DOMINATOR, Some(object)) => Box::new(catalog.by_dominator()?.of(object.index() + 1).iter().copied()),
                (CLASS_ADDRESS, Some(object)) => {
                    let name = heap.as_class(object).map_or("", |class| &heap.classes()[class].name);
                    Box::new(instances(catalog, name)?.filter(move |at| heap.class(*at).object == Some(object)))
                }
                (_, object) => Box::new(object.into_iter()),
            },
        };
        Ok(object_rows(objects, move |object, column| Ok(cell(heap, object, column))))
    }
}

/// The instances of every class of that name.
pub fn instances<'a>(catalog: &'a Catalog, name: &str) -> Result<Selection<'a>> {
    let keys = catalog.class_rank(name).map_or(0..0, |rank| rank * STRENGTHS.len()..(rank + 1) * STRENGTHS.len());
    let groups = catalog.by_class()?;
    Ok(Box::new(keys.flat_map(|key| groups.of(key)).copied()))
}

fn by_strength(catalog: &Catalog) -> Result<Selection<'_>> {
    let (groups, end) = (catalog.by_class()?, catalog.class_names.len() * STRENGTHS.len());
    let keys = (0..STRENGTHS.len()).flat_map(move |strength| (strength..end).step_by(STRENGTHS.len()));
    Ok(Box::new(keys.flat_map(|key| groups.of(key)).copied()))
}

#[inline]
pub fn cell(heap: &Heap, object: ObjectId, column: usize) -> Cell<'_> {
    match column {
        ADDRESS => heap.address(object).into(),
        CLASS => heap.class(object).name.as_str().into(),
        SHALLOW => heap.shallow(object).into(),
        RETAINED => heap.retained(object).into(),
        DOMINATOR => Cell::object(heap, heap.dominator(object).object()),
        STRENGTH => heap.strength(object).name().into(),
        _ => Cell::object(heap, heap.class(object).object),
    }
}

/// A row for each object.
pub fn object_rows<'a>(
    objects: Selection<'a>,
    cell: impl Fn(ObjectId, usize) -> Result<Cell<'a>> + 'a,
) -> Box<dyn Rows + 'a> {
    Box::new(ObjectRows { objects, current: ObjectId::from_index(0), cell })
}

struct ObjectRows<'a, F> {
    objects: Selection<'a>,
    current: ObjectId,
    cell: F,
}

impl<'a, F: Fn(ObjectId, usize) -> Result<Cell<'a>>> Rows for ObjectRows<'a, F> {
    fn advance(&mut self) -> bool {
        self.objects.next().map(|object| self.current = object).is_some()
    }

    fn cell(&self, column: usize) -> Result<Cell<'_>> {
        (self.cell)(self.current, column)
    }

    fn id(&self) -> i64 {
        self.current.index() as i64
    }
}
