use std::borrow::Cow;
use std::fmt;

use heap::{Address, Heap, ObjectId};
use rusqlite::types::{Assign, ToSql, ValueRef};
use serde::Serialize;

use crate::address::Spelled;

/// A cell of a result. An address is text.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[serde(untagged)]
pub enum Value {
    Null,
    Integer(i64),
    Real(f64),
    Text(String),
}

impl From<ValueRef<'_>> for Value {
    fn from(value: ValueRef<'_>) -> Self {
        match value {
            ValueRef::Null => Self::Null,
            ValueRef::Integer(number) => Self::Integer(number),
            ValueRef::Real(number) => Self::Real(number),
            ValueRef::Text(text) => Self::Text(String::from_utf8_lossy(text).into_owned()),
            ValueRef::Blob(bytes) => Self::Text(bytes.iter().map(|byte| format!("{byte:02x}")).collect()),
        }
    }
}

impl fmt::Display for Value {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Null => f.write_str("null"),
            Self::Integer(number) => write!(f, "{number}"),
            Self::Real(number) => write!(f, "{number:?}"),
            Self::Text(text) => f.write_str(text),
        }
    }
}

/// A value on its way into SQLite.
#[derive(Clone, Debug)]
pub(crate) enum Cell<'a> {
    Null,
    Integer(i64),
    Real(f64),
    Text(Cow<'a, str>),
    Address(Address),
}

impl<'a> Cell<'a> {
    pub fn object(heap: &Heap, object: Option<ObjectId>) -> Self {
        object.map(|object| heap.address(object)).into()
    }

    pub fn borrowed(&'a self) -> Self {
        if let Self::Text(text) = self { Self::Text(Cow::Borrowed(text)) } else { self.clone() }
    }
}

impl ToSql for Cell<'_> {
    #[inline]
    fn to_sql(&self, slot: Assign) -> rusqlite::Result<()> {
        match self {
            Self::Null => slot.assign_null(),
            Self::Integer(number) => slot.assign_int(*number),
            Self::Real(number) => slot.assign_real(*number),
            Self::Text(text) => slot.assign_transient_text(text),
            Self::Address(address) => ValueRef::Text(Spelled::new(*address).bytes()).to_sql(slot),
        }
    }
}

impl From<u64> for Cell<'_> {
    fn from(number: u64) -> Self {
        Self::Integer(number.cast_signed())
    }
}

impl From<Address> for Cell<'_> {
    fn from(address: Address) -> Self {
        Self::Address(address)
    }
}

impl From<String> for Cell<'_> {
    fn from(text: String) -> Self {
        Self::Text(text.into())
    }
}

impl<'a> From<&'a str> for Cell<'a> {
    fn from(text: &'a str) -> Self {
        Self::Text(text.into())
    }
}

impl<T: Into<Self>> From<Option<T>> for Cell<'_> {
    fn from(value: Option<T>) -> Self {
        value.map_or(Self::Null, Into::into)
    }
}

impl From<heap::Value> for Cell<'_> {
    fn from(value: heap::Value) -> Self {
        match value {
            heap::Value::Object(_) => value.address().into(),
            // By way of its digits, so that 0.1f equals 0.1.
            heap::Value::Float(number) => Self::Real(number.to_string().parse().unwrap_or(f64::NAN)),
            heap::Value::Double(number) => Self::Real(number),
            whole => whole.integer().map_or(Self::Null, Self::Integer),
        }
    }
}
