use std::sync::Arc;

use heap::Heap;
use rusqlite::Result;

use super::{Column, REFS, Relation, Request, Rows};
use crate::links::{Link, links};
use crate::session::Session;
use crate::value::Cell;

const SOURCE: usize = 0;
const TARGET: usize = 1;
const KIND: usize = 2;
const FIELD: usize = 3;
const DECLARED_BY: usize = 4;

/// Links with their places among those of their source.
type Links<'a> = Box<dyn Iterator<Item = (usize, Link)> + 'a>;

pub struct Refs(pub Arc<Session>);

impl Relation for Refs {
    fn columns(&self) -> Vec<Column> {
        REFS.declared()
    }

    fn row_count(&self) -> usize {
        3 * self.0.heap().count()
    }

    fn rows_per_value(&self, column: usize) -> Option<usize> {
        match column {
            SOURCE => Some(3),
            TARGET => Some(5),
            _ => None,
        }
    }

    fn can_sort(&self, columns: &[usize]) -> bool {
        columns == [SOURCE]
    }

    fn rows(&self, request: Request<'_>) -> Result<Box<dyn Rows + '_>> {
        let (catalog, heap) = (&*self.0.catalog, self.0.heap());
        let out_of = move |source| links(heap, source).enumerate();
        let links: Links<'_> = match request {
            Request::Sorted(_) => Box::new(catalog.objects().flat_map(out_of)),
            Request::Equal(column, address) => match (column, catalog.object_at(address)) {
                (TARGET, Some(target)) => {
                    let mut sources = catalog.by_target()?.of(target.index()).to_vec();
                    sources.sort();
                    sources.dedup();
                    Box::new(sources.into_iter().flat_map(out_of).filter(move |(_, link)| link.target == target))
                }
                (_, source) => Box::new(source.into_iter().flat_map(out_of)),
            },
        };
        Ok(Box::new(LinkRows { heap, links, current: None }))
    }
}

struct LinkRows<'a> {
    heap: &'a Heap,
    links: Links<'a>,
    current: Option<(usize, Link)>,
}

impl Rows for LinkRows<'_> {
    fn advance(&mut self) -> bool {
        self.current = self.links.next();
        self.current.is_some()
    }

    fn cell(&self, column: usize) -> Result<Cell<'_>> {
        let (heap, Some((_, link))) = (self.heap, &self.current) else { return Ok(Cell::Null) };
        Ok(match column {
            SOURCE => heap.address(link.source).into(),
            TARGET => heap.address(link.target).into(),
            KIND => link.kind().into(),
            FIELD => link.field(heap).map(|(_, name)| name).into(),
            DECLARED_BY => link.field(heap).map(|(class, _)| heap.classes()[class].name.as_str()).into(),
            _ => link.strength.name().into(),
        })
    }

    fn id(&self) -> i64 {
        self.current.map_or(0, |(place, link)| (link.source.index() as i64) << 32 | place as i64)
    }
}
