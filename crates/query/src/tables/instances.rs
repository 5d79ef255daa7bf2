//! The table of one Java class, whose columns are its fields.

use std::sync::Arc;

use heap::{ClassKind, FieldId, ObjectId, ValueType};
use java::simple_name;
use rusqlite::Result;
use rustc_hash::FxHashSet;

use super::objects::{self, ADDRESS, Selection, object_rows};
use super::{Column, OBJECTS, Relation, Request, Rows, Type};
use crate::session::Session;
use crate::value::Cell;

/// SQLite allows 2,000 columns. Further fields are read with `field()`.
const MOST_FIELDS: usize = 1_900;

enum Origin {
    /// A column of `objects`.
    Object(usize),
    Length,
    /// The field in each class of the table's name that has it.
    Field(Vec<FieldId>),
}

/// The instances of every class of one name, without those of subclasses.
pub struct Instances {
    session: Arc<Session>,
    class: String,
    columns: Vec<(String, Type, Origin)>,
}

impl Instances {
    pub fn new(session: Arc<Session>, class: &str) -> Self {
        let classes = session.heap().classes();
        let mut columns = vec![("address".to_owned(), Type::Address, Origin::Object(ADDRESS))];
        if classes.named(class).is_some_and(|id| classes[id].kind != ClassKind::Instance) {
            columns.push(("length".to_owned(), Type::Integer, Origin::Length));
        }
        for id in classes.all_named(class) {
            // SQL's names ignore case.
            let mut taken = FxHashSet::from_iter(["address".to_owned()]);
            for (field_id, field) in classes.fields(id) {
                let qualified = format!("{}.{}", simple_name(&classes[field_id.class].name), field.name);
                let numbered = (2..).map(|number| format!("{qualified}.{number}"));
                let mut names = [field.name.clone(), qualified.clone()].into_iter().chain(numbered);
                let name = names.find(|name| taken.insert(name.to_ascii_lowercase())).unwrap_or_default();
                add_field(&mut columns, name, field.value_type, field_id);
            }
        }
        for (at, (name, value_type)) in OBJECTS.columns.iter().enumerate() {
            if !columns.iter().any(|(known, ..)| known.eq_ignore_ascii_case(name)) {
                columns.push(((*name).to_owned(), *value_type, Origin::Object(at)));
            }
        }
        Self { session, class: class.to_owned(), columns }
    }

    pub fn column_names(&self) -> impl Iterator<Item = String> {
        self.columns.iter().map(|(name, ..)| name.clone())
    }

    fn cell(&self, object: ObjectId, column: usize) -> Result<Cell<'_>> {
        match &self.columns[column].2 {
            Origin::Object(column) => Ok(objects::cell(self.session.heap(), object, *column)),
            Origin::Length => {
                self.session.read(|java| java.reader.array(object).map(|array| array.length as u64).into())
            }
            Origin::Field(ids) => self.session.read(|java| {
                let mut fields = java.reader.fields(object).into_iter();
                fields.find(|(id, _)| ids.binary_search(id).is_ok()).map(|(_, value)| value).into()
            }),
        }
    }
}

fn add_field(columns: &mut Vec<(String, Type, Origin)>, name: String, value_type: ValueType, id: FieldId) {
    let value_type = match value_type {
        ValueType::Object => Type::Address,
        ValueType::Float | ValueType::Double => Type::Real,
        _ => Type::Integer,
    };
    let has_room = columns.len() < MOST_FIELDS;
    match columns.iter_mut().find(|(known, ..)| known.eq_ignore_ascii_case(&name)) {
        Some((_, _, Origin::Field(ids))) => ids.insert(ids.partition_point(|known| *known < id), id),
        None if has_room => columns.push((name, value_type, Origin::Field(vec![id]))),
        _ => {}
    }
}

impl Relation for Instances {
    fn columns(&self) -> Vec<Column> {
        let column = |(name, value_type, origin): &(String, Type, Origin)| Column {
            name: name.clone(),
            value_type: *value_type,
            is_hidden: matches!(origin, Origin::Object(column) if *column != ADDRESS),
        };
        self.columns.iter().map(column).collect()
    }

    fn row_count(&self) -> usize {
        let heap = self.session.heap();
        heap.classes().all_named(&self.class).map(|class| heap.totals().of(class).reachable().objects as usize).sum()
    }

    fn rows_per_value(&self, column: usize) -> Option<usize> {
        (column == ADDRESS).then_some(1)
    }

    fn rows(&self, request: Request<'_>) -> Result<Box<dyn Rows + '_>> {
        let catalog = &*self.session.catalog;
        let objects: Selection<'_> = match request {
            Request::Sorted(_) => objects::instances(catalog, &self.class)?,
            Request::Equal(_, address) => {
                Box::new(catalog.object_at(address).filter(|at| catalog.heap.class(*at).name == self.class).into_iter())
            }
        };
        Ok(object_rows(objects, |object, column| self.cell(object, column)))
    }
}
