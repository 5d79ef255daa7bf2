//! What the second pass needs to know about each class.

use hprof::{Address, IdSize, ValueType};
use rustc_hash::FxHashMap;

use crate::classes::{UNKNOWN, UNKNOWN_ARRAY, primitive_array_name};
use crate::{ClassId, ClassKind, Classes, Error, Family, Model, Result};

/// Bounds the tables below: every class repeats the reference fields that it inherits.
const MOST_INHERITED_FIELDS: usize = 50_000_000;

/// In place of an offset, for a reference field that is no ordinary edge.
pub(super) const NO_EDGE: u32 = u32::MAX;

pub(super) struct Plans {
    instances: FxHashMap<Address, Plan>,
    arrays: FxHashMap<Address, ClassId>,
    unknown: Plan,
    unknown_array: ClassId,
    /// By the tag of the element type.
    primitive_arrays: [ClassId; 12],
}

pub(super) struct Plan {
    pub class: ClassId,
    /// Where the reference fields are in an instance record.
    pub references: Box<[u32]>,
    pub special: Option<Special>,
}

#[derive(Clone, Copy)]
pub(super) enum Special {
    Referent { offset: u32 },
    StackWords { offset: u32 },
    ClassValueMap,
}

impl Plans {
    pub fn new(classes: &Classes, id_size: IdSize, model: Model) -> Result<Self> {
        let mut plans = Self {
            instances: FxHashMap::default(),
            arrays: FxHashMap::default(),
            unknown: Plan { class: classes.basic(UNKNOWN), references: Box::default(), special: None },
            unknown_array: classes.basic(UNKNOWN_ARRAY),
            primitive_arrays: [ClassId(0); 12],
        };
        for element in ValueType::PRIMITIVES {
            plans.primitive_arrays[element as usize] = classes.basic(&primitive_array_name(element));
        }
        let mut fields_seen = 0;
        for (id, class) in classes.iter() {
            if class.kind == ClassKind::Instance {
                plans.instances.insert(class.address, Plan::new(classes, id, id_size, model, &mut fields_seen));
            } else {
                plans.arrays.insert(class.address, id);
            }
            if fields_seen > MOST_INHERITED_FIELDS {
                return Err(Error::Implausible("its classes have more than 50 million fields between them"));
            }
        }
        Ok(plans)
    }

    #[inline(never)]
    fn instance(&self, class: Address) -> &Plan {
        self.instances.get(&class).unwrap_or(&self.unknown)
    }

    #[inline(always)]
    pub fn object_array(&self, class: Address) -> ClassId {
        self.arrays.get(&class).copied().unwrap_or(self.unknown_array)
    }

    #[inline(always)]
    pub fn primitive_array(&self, element: ValueType) -> ClassId {
        self.primitive_arrays[element as usize]
    }
}

/// In front of the table of all plans, since a stretch of a dump has few classes.
pub(super) struct RecentPlans<'a> {
    all: &'a Plans,
    slots: [(Address, &'a Plan); 256],
}

impl<'a> RecentPlans<'a> {
    pub fn new(all: &'a Plans) -> Self {
        Self { all, slots: [(Address::NULL, all.instance(Address::NULL)); _] }
    }

    #[inline(always)]
    pub fn instance(&mut self, class: Address) -> &'a Plan {
        let slot = &mut self.slots[(class.0.wrapping_mul(0x9E37_79B9_7F4A_7C15) >> 56) as usize];
        if slot.0 != class {
            *slot = (class, self.all.instance(class));
        }
        slot.1
    }
}

impl Plan {
    fn new(classes: &Classes, class: ClassId, id_size: IdSize, model: Model, fields_seen: &mut usize) -> Self {
        let family = if model == Model::Jvm { classes[class].family } else { Family::Plain };
        let mut special = (family == Family::ClassValueMap).then_some(Special::ClassValueMap);
        let (mut references, mut offset) = (Vec::new(), 0u32);
        for (id, field) in classes.fields(class) {
            match (family, field.value_type, field.name.as_str()) {
                (Family::Reference(_), ValueType::Object, "referent") if classes[id.class].family == Family::Plain => {
                    special = Some(Special::Referent { offset });
                    references.push(NO_EDGE);
                }
                (Family::StackChunk, ValueType::Int, "size") => special = Some(Special::StackWords { offset }),
                (_, ValueType::Object, _) => references.push(offset),
                _ => {}
            }
            offset = offset.saturating_add(field.value_type.width(id_size) as u32);
            *fields_seen += 1;
        }
        Self { class, references: references.into(), special }
    }
}
