//! The SQL functions. Each gives null for an address that has no object, or no such thing.

use std::sync::Arc;

use heap::{Cuts, Family, Heap, ObjectId, Value};
use java::Java;
use regex::Regex;
use rusqlite::functions::{Aggregate, Context, FunctionFlags};
use rusqlite::types::ValueRef;
use rusqlite::{Connection, Result};

use crate::address;
use crate::error::failure;
use crate::session::Session;
use crate::value::Cell;

/// Each function's call and meaning.
pub const FUNCTIONS: [(&str, &str); 16] = [
    ("text(address)", "the text of a string, builder, char[], box or enum; a thread's or a class's name"),
    ("size(address)", "the number of entries of a JDK collection, or the length of an array"),
    ("field(address, 'name')", "a field, or a path such as 'owner.name'; of a class, a static"),
    ("element(address, index)", "an element of an array"),
    ("shallow(address)", "the object's own bytes"),
    ("retained(address)", "the bytes that only this object keeps alive"),
    ("dominator(address)", "the nearest object that every path to it passes"),
    ("strength(address)", "strong, soft, weak, finalizer, phantom or unreachable"),
    ("class_of(address)", "the name of its class"),
    ("class_address(address)", "the address of its class"),
    ("label(address)", "the name of its class, or 'class NAME' for a class"),
    ("instance_of(address, 'name')", "whether its class is that one or extends it"),
    ("subclass_of(address, 'name')", "the same for the address of a class"),
    ("to_string(value)", "text() of an object; any other value as text"),
    ("to_hex(number)", "a number in the form of an address"),
    ("retained_set(address)", "aggregate: a JSON array of these objects and all that only they keep alive"),
];

/// Longer text is cut, since a cell is held in memory whole.
const LONGEST_TEXT: usize = 16 << 20;
const FLAGS: FunctionFlags = FunctionFlags::SQLITE_UTF8.union(FunctionFlags::SQLITE_DETERMINISTIC);

type Function = fn(&Session, ObjectId, &Context<'_>) -> Result<Cell<'static>>;

pub(crate) fn register(connection: &Connection, session: &Arc<Session>) -> Result<()> {
    let functions: [(&str, i32, Function); 13] = [
        ("text", 1, |session, object, _| session.read(|java| text(java, object).into())),
        ("size", 1, |session, object, _| session.read(|java| size(java, object).into())),
        ("field", 2, field),
        ("element", 2, element),
        ("shallow", 1, |session, object, _| Ok(session.heap().shallow(object).into())),
        ("retained", 1, |session, object, _| Ok(session.heap().retained(object).into())),
        ("dominator", 1, |session, object, _| {
            Ok(Cell::object(session.heap(), session.heap().dominator(object).object()))
        }),
        ("strength", 1, |session, object, _| Ok(session.heap().strength(object).name().into())),
        ("class_of", 1, |session, object, _| Ok(session.heap().class(object).name.clone().into())),
        ("class_address", 1, |session, object, _| {
            Ok(Cell::object(session.heap(), session.heap().class(object).object))
        }),
        ("label", 1, |session, object, _| Ok(session.heap().label(object).into())),
        ("instance_of", 2, |session, object, call| {
            extends(session.heap(), Some(session.heap().class_id(object)), call)
        }),
        ("subclass_of", 2, |session, object, call| extends(session.heap(), session.heap().as_class(object), call)),
    ];
    for (name, arguments, function) in functions {
        let session = session.clone();
        connection.create_scalar_function(name, arguments, FLAGS, move |call| {
            let object = session.catalog.object_at(call.get_raw(0));
            object.map_or(Ok(Cell::Null), |object| function(&session, object, call))
        })?;
    }
    connection.create_aggregate_function("retained_set", 1, FLAGS, RetainedSet(session.clone()))?;
    let shared = session.clone();
    connection.create_scalar_function("to_string", 1, FLAGS, move |call| to_string(&shared, call.get_raw(0)))?;
    connection
        .create_scalar_function("to_hex", 1, FLAGS, |call| Ok(address::of(call.get_raw(0)).map(|at| at.to_string())))?;
    connection.create_scalar_function("regexp", 2, FLAGS, regexp)
}

fn text(java: &mut Java<'_>, object: ObjectId) -> Option<String> {
    let (heap, class) = (java.heap, java.heap.class(object));
    if let Some(class) = heap.as_class(object) {
        return Some(heap.classes()[class].name.clone());
    }
    if class.family == Family::Thread {
        return Some(java.thread_name(object));
    }
    if heap.classes().extends(heap.class_id(object), "java.lang.Enum") {
        return java.name_at(object, &["name"]);
    }
    java.text(object, LONGEST_TEXT).or_else(|| match java.reader.field(object, "value")? {
        _ if !class.name.starts_with("java.") => None,
        Value::Boolean(value) => Some(value.to_string()),
        Value::Char(unit) => Some(String::from_utf16_lossy(&[unit])),
        Value::Float(number) => Some(format!("{number:?}")),
        Value::Double(number) => Some(format!("{number:?}")),
        other => other.integer().map(|number| number.to_string()),
    })
}

/// OQL's `toString`, whose argument may be an object or a primitive.
fn to_string(session: &Session, value: ValueRef<'_>) -> Result<Option<String>> {
    match (value, session.catalog.object_at(value)) {
        (ValueRef::Null, _) => Ok(None),
        (ValueRef::Text(_), Some(object)) => session.read(|java| text(java, object)),
        _ => Ok(Some(crate::Value::from(value).to_string())),
    }
}

fn size(java: &mut Java<'_>, object: ObjectId) -> Option<u64> {
    java.reader.array(object).map(|array| array.length as u64).or_else(|| java.size(object))
}

fn field(session: &Session, object: ObjectId, call: &Context<'_>) -> Result<Cell<'static>> {
    let heap = session.heap();
    let path = call.get_or_create_aux(1, |path| checked_path(heap, path))?;
    session.read(|java| {
        let start = Value::Object(heap.address(object));
        let step = |at: Value, name: &String| {
            let at = java.reader.resolve(at)?;
            match heap.as_class(at) {
                Some(class) => heap.classes().static_value(class, name),
                None => java.reader.field(at, name),
            }
        };
        path.iter().try_fold(start, step).into()
    })
}

/// A mistyped field would otherwise look like a column of nulls.
fn checked_path(heap: &Heap, path: ValueRef<'_>) -> Result<Vec<String>, String> {
    let names = path.as_str().map_err(|_| "a field's name must be text")?.split('.');
    let check = |name: &str| {
        let is_known = field_names(heap).any(|known| known == name);
        if is_known { Ok(name.to_owned()) } else { Err(format!("no such field: {name}")) }
    };
    names.map(check).collect()
}

pub(crate) fn field_names(heap: &Heap) -> impl Iterator<Item = &str> {
    heap.classes().iter().flat_map(|(_, class)| {
        class.fields.iter().map(|field| field.name.as_str()).chain(class.statics.iter().map(|(name, _)| name.as_str()))
    })
}

fn element(session: &Session, array: ObjectId, call: &Context<'_>) -> Result<Cell<'static>> {
    let Some(index) = call.get_raw(1).as_i64().ok().and_then(|index| usize::try_from(index).ok()) else {
        return Ok(Cell::Null);
    };
    session.read(|java| java.reader.array_values(array, index..index.saturating_add(1)).pop().into())
}

fn extends(heap: &Heap, class: Option<heap::ClassId>, call: &Context<'_>) -> Result<Cell<'static>> {
    let name = call.get_or_create_aux(1, |name| {
        let name = name.as_str().map_err(|_| "a class's name must be text")?;
        heap.classes().named(name).map(|_| name.to_owned()).ok_or_else(|| format!("no such class: {name}"))
    })?;
    Ok(class.map(|class| u64::from(heap.classes().extends(class, &name))).into())
}

/// SQLite calls this for `text REGEXP pattern`.
fn regexp(call: &mut Context<'_>) -> Result<Option<bool>> {
    if call.get_raw(0) == ValueRef::Null {
        return Ok(None);
    }
    let pattern = call.get_or_create_aux(0, |pattern| Regex::new(&crate::Value::from(pattern).to_string()))?;
    let text = call.get_raw(1);
    Ok((text != ValueRef::Null).then(|| pattern.is_match(&crate::Value::from(text).to_string())))
}

struct RetainedSet(Arc<Session>);

impl Aggregate<Vec<ObjectId>, String> for RetainedSet {
    fn init(&self, _: &mut Context<'_>) -> Result<Vec<ObjectId>> {
        Ok(Vec::new())
    }

    fn step(&self, call: &mut Context<'_>, members: &mut Vec<ObjectId>) -> Result<()> {
        members.extend(self.0.catalog.object_at(call.get_raw(0)));
        Ok(())
    }

    fn finalize(&self, _: &mut Context<'_>, members: Option<Vec<ObjectId>>) -> Result<String> {
        let (heap, members) = (self.0.heap(), members.unwrap_or_default());
        let mut cuts = Cuts::default();
        members.iter().for_each(|member| cuts.remove(*member));
        let mut freed = heap.paths_without(&cuts).and_then(|after| heap.freed(&after)).map_err(failure)?;
        members.into_iter().for_each(|member| _ = freed.insert(member));
        let addresses: Vec<String> = freed.iter().map(|object| format!("\"{}\"", heap.address(object))).collect();
        Ok(format!("[{}]", addresses.join(",")))
    }
}
