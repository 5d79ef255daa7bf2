use std::ops::Index;

use hprof::{Address, ClassDump, NameId, Outline, Value, ValueType};
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use crate::{ClassId, Error, Family, ObjectId, Result};

/// Real hierarchies are tens of levels deep. The limit bounds the work per class.
const DEEPEST_HIERARCHY: usize = 10_000;

pub(crate) const CLASS: &str = "java.lang.Class";
pub(crate) const LOADER: &str = "java.lang.ClassLoader";
pub(crate) const UNKNOWN: &str = "unknown-class";
pub(crate) const UNKNOWN_ARRAY: &str = "unknown-class[]";

#[derive(Debug, Serialize, Deserialize)]
pub struct Class {
    /// As in Java source, with `$` kept.
    pub name: String,
    pub kind: ClassKind,
    pub family: Family,
    pub superclass: Option<ClassId>,
    /// Its class object. A class that the dump uses but does not define has none.
    pub object: Option<ObjectId>,
    /// `None` for the boot loader.
    pub loader: Option<ObjectId>,
    /// Its own instance fields.
    pub fields: Vec<Field>,
    pub statics: Vec<(String, Value)>,
    pub(crate) address: Address,
    pub(crate) loader_address: Address,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum ClassKind {
    Instance,
    Array(ValueType),
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Field {
    pub name: String,
    pub value_type: ValueType,
}

/// An instance field or a static, by the class that declares it and its place among that class's own.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub struct FieldId {
    pub class: ClassId,
    pub position: u16,
}

#[derive(Default, Serialize, Deserialize)]
pub struct Classes {
    all: Vec<Class>,
}

impl Index<ClassId> for Classes {
    type Output = Class;

    #[inline]
    fn index(&self, id: ClassId) -> &Class {
        &self.all[id.index()]
    }
}

impl Classes {
    /// Orders the records so that superclasses come first, and adds the classes that objects may need.
    /// Afterwards the first classes match `dumps` one for one.
    pub(crate) fn new(outline: &Outline, dumps: &mut Vec<ClassDump>) -> Result<Self> {
        dumps.sort_by_key(|dump| dump.address);
        dumps.dedup_by_key(|dump| dump.address);
        let depths = depths(dumps)?;
        dumps.sort_by_key(|dump| depths[&dump.address]);
        let ids: FxHashMap<Address, ClassId> =
            (0..).zip(&*dumps).map(|(id, dump)| (dump.address, ClassId(id))).collect();

        let name_of = |name: NameId| outline.names.get(name).map_or_else(|| "unknown-name".to_owned(), Into::into);
        let mut classes = Self { all: Vec::with_capacity(dumps.len() + 16) };
        for dump in dumps.iter() {
            let mut class = classes.blank(outline.class_name(dump.address), ids.get(&dump.superclass).copied());
            class.fields =
                dump.fields.iter().map(|&(name, value_type)| Field { name: name_of(name), value_type }).collect();
            class.statics = dump.statics.iter().map(|&(name, value)| (name_of(name), value)).collect();
            (class.address, class.loader_address) = (dump.address, dump.loader);
            classes.all.push(class);
        }
        let object = classes.named("java.lang.Object");
        let arrays = ValueType::PRIMITIVES.map(primitive_array_name);
        for name in arrays.iter().map(String::as_str).chain([CLASS, LOADER, UNKNOWN, UNKNOWN_ARRAY]) {
            if classes.named(name).is_none() {
                classes.all.push(classes.blank(name.to_owned(), object));
            }
        }
        Ok(classes)
    }

    fn blank(&self, name: String, superclass: Option<ClassId>) -> Class {
        let element = |element: &str| ValueType::PRIMITIVES.into_iter().find(|primitive| primitive.name() == element);
        Class {
            kind: name
                .strip_suffix("[]")
                .map_or(ClassKind::Instance, |rest| ClassKind::Array(element(rest).unwrap_or(ValueType::Object))),
            family: Family::of(&name, superclass.map(|superclass| self[superclass].family)),
            name,
            superclass,
            object: None,
            loader: None,
            fields: Vec::new(),
            statics: Vec::new(),
            address: Address::NULL,
            loader_address: Address::NULL,
        }
    }

    pub(crate) fn iter_mut(&mut self) -> impl Iterator<Item = &mut Class> {
        self.all.iter_mut()
    }

    pub fn count(&self) -> usize {
        self.all.len()
    }

    pub fn iter(&self) -> impl Iterator<Item = (ClassId, &Class)> {
        (0..).map(ClassId).zip(&self.all)
    }

    /// Every class of that name, whatever its loader.
    pub fn all_named(&self, name: &str) -> impl Iterator<Item = ClassId> {
        self.iter().filter(move |(_, class)| class.name == name).map(|(id, _)| id)
    }

    /// The class of that name; if there are several, the boot loader's.
    pub fn named(&self, name: &str) -> Option<ClassId> {
        self.all_named(name).min_by_key(|id| !self[*id].loader_address.is_null())
    }

    /// One of the classes that [`Self::new`] adds when they are missing.
    pub(crate) fn basic(&self, name: &str) -> ClassId {
        self.named(name).unwrap_or(ClassId(0))
    }

    /// The class, then its superclasses.
    pub fn lineage(&self, class: ClassId) -> impl Iterator<Item = ClassId> {
        std::iter::successors(Some(class), |class| self[*class].superclass)
    }

    /// Whether the class or one of its superclasses has that name.
    pub fn extends(&self, class: ClassId, name: &str) -> bool {
        self.lineage(class).any(|ancestor| self[ancestor].name == name)
    }

    /// All instance fields in the order of an instance record: its own, then inherited ones.
    pub fn fields(&self, class: ClassId) -> impl Iterator<Item = (FieldId, &Field)> {
        self.lineage(class).flat_map(|class| {
            (0..=u16::MAX).zip(&self[class].fields).map(move |(position, field)| (FieldId { class, position }, field))
        })
    }

    pub fn reference_fields(&self, class: ClassId) -> impl Iterator<Item = FieldId> {
        self.fields(class).filter(|(_, field)| field.value_type == ValueType::Object).map(|(id, _)| id)
    }

    pub fn field(&self, field: FieldId) -> &Field {
        &self[field.class].fields[usize::from(field.position)]
    }

    pub fn static_name(&self, field: FieldId) -> &str {
        &self[field.class].statics[usize::from(field.position)].0
    }

    pub fn static_value(&self, class: ClassId, name: &str) -> Option<Value> {
        self[class].statics.iter().find(|(known, _)| known == name).map(|(_, value)| *value)
    }
}

pub(crate) fn primitive_array_name(element: ValueType) -> String {
    format!("{}[]", element.name())
}

/// How many superclasses each class has in the dump.
fn depths(dumps: &[ClassDump]) -> Result<FxHashMap<Address, usize>> {
    let superclasses: FxHashMap<Address, Address> = dumps.iter().map(|dump| (dump.address, dump.superclass)).collect();
    let mut depths = FxHashMap::default();
    for dump in dumps {
        let mut pending = Vec::new();
        let mut at = dump.address;
        while let (Some(superclass), false) = (superclasses.get(&at), depths.contains_key(&at)) {
            pending.push(at);
            at = *superclass;
            if pending.len() + depths.get(&at).unwrap_or(&0) > DEEPEST_HIERARCHY {
                return Err(Error::Implausible("a class is its own superclass, or has more than 10,000 of them"));
            }
        }
        let known = depths.get(&at).copied().unwrap_or(0);
        depths.extend(pending.into_iter().rev().zip(known + 1..));
    }
    Ok(depths)
}
