use std::sync::OnceLock;

use rustc_hash::FxHashMap;

use super::survey::Survey;
use super::{Error, Result, policy};
use crate::{Address, ClassDump, IdSize, NameId, Value, ValueType, source_name};

/// Real hierarchies are tens of levels deep; this ends a cycle.
const DEEPEST_HIERARCHY: usize = 10_000;

struct Class {
    name: String,
    superclass: Address,
    fields: Vec<(String, ValueType)>,
    /// A byte for each of an instance record's: all ones where it is kept. It is made on first use.
    mask: OnceLock<Option<Vec<u8>>>,
}

/// The layout of each class's instance records.
pub struct Classes {
    id_size: IdSize,
    by_address: FxHashMap<Address, Class>,
}

impl Classes {
    pub fn new(survey: &Survey) -> Result<Self> {
        let text = |name: &NameId| survey.names.get(*name).unwrap_or_default().into_owned();
        let class = |dump: &ClassDump| Class {
            name: source_name(&survey.class_names.get(&dump.address).map(text).unwrap_or_default()),
            superclass: dump.superclass,
            fields: dump.fields.iter().map(|(name, value_type)| (text(name), *value_type)).collect(),
            mask: OnceLock::new(),
        };
        let mut by_address: FxHashMap<Address, Class> = FxHashMap::default();
        for dump in &survey.classes {
            let (new, known) = (class(dump), by_address.get(&dump.address));
            if known.is_some_and(|known| (known.superclass, &known.fields) != (new.superclass, &new.fields)) {
                return Err(Error::Contradiction(new.name));
            }
            by_address.insert(dump.address, new);
        }
        Ok(Self { id_size: survey.id_size, by_address })
    }

    pub fn addresses(&self) -> impl Iterator<Item = Address> {
        self.by_address.keys().copied()
    }

    pub fn name(&self, class: Address) -> &str {
        self.by_address.get(&class).map_or("", |class| &class.name)
    }

    pub fn extends(&self, class: Address, name: &str) -> bool {
        self.lineage(class).any(|class| class.name == name)
    }

    /// `None` if the dump does not define the class.
    #[inline]
    pub fn mask(&self, class: Address) -> Option<&[u8]> {
        self.by_address.get(&class)?.mask.get_or_init(|| self.make_mask(class)).as_deref()
    }

    /// The value of the field of that name that is declared nearest to the class.
    pub fn field(&self, class: Address, body: &[u8], name: &str) -> Option<Value> {
        let mut offset = 0;
        for (known, value_type) in self.lineage(class).flat_map(|class| &class.fields) {
            if known == name {
                return Some(value_type.read(body, offset, self.id_size));
            }
            offset += value_type.width(self.id_size);
        }
        None
    }

    fn lineage(&self, class: Address) -> impl Iterator<Item = &Class> {
        std::iter::successors(self.by_address.get(&class), |class| self.by_address.get(&class.superclass))
            .take(DEEPEST_HIERARCHY)
    }

    fn make_mask(&self, class: Address) -> Option<Vec<u8>> {
        self.lineage(class).last().filter(|top| top.superclass.is_null())?;
        let in_collection = self.lineage(class).any(|class| policy::is_collection(&class.name));
        let mut mask = Vec::new();
        for class in self.lineage(class) {
            for (name, value_type) in &class.fields {
                let is_kept = *value_type == ValueType::Object
                    || policy::keeps_field(&class.name, name, *value_type, in_collection);
                mask.resize(mask.len() + value_type.width(self.id_size), if is_kept { 0xFF } else { 0 });
            }
        }
        Some(mask)
    }
}
