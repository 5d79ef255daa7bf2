use crate::value::array_at;
use crate::{Address, Damage, Fetch, FileOffset, IdSize, NameId, Value, ValueType, Window};

/// A class record.
#[derive(Clone, Debug, Default)]
pub struct ClassDump {
    pub address: Address,
    pub superclass: Address,
    pub loader: Address,
    pub signers: Address,
    pub protection_domain: Address,
    /// Objects in the constant pool. Only the old hprof agent writes any.
    pub constants: Vec<Address>,
    pub statics: Vec<(NameId, Value)>,
    /// Its own instance fields, in the order of an instance record.
    pub fields: Vec<(NameId, ValueType)>,
}

struct Cursor<'a, F> {
    window: &'a mut Window<F>,
    at: FileOffset,
    end: FileOffset,
    id_size: IdSize,
}

impl<F: Fetch> Cursor<'_, F> {
    fn take(&mut self, length: usize) -> Result<&[u8], Damage> {
        let bytes = self.window.bytes(self.at, length);
        self.at = self.at.plus(length as u64);
        if bytes.len() < length || self.at > self.end { Err(Damage::Cut) } else { Ok(bytes) }
    }

    fn id(&mut self) -> Result<u64, Damage> {
        let id_size = self.id_size;
        Ok(id_size.read(self.take(id_size.bytes())?, 0))
    }

    fn count(&mut self) -> Result<u16, Damage> {
        Ok(u16::from_be_bytes(array_at(self.take(2)?, 0)))
    }

    fn value_type(&mut self) -> Result<ValueType, Damage> {
        let tag = self.take(1)?[0];
        ValueType::from_tag(tag).ok_or(Damage::UnknownType(tag))
    }

    fn value(&mut self) -> Result<Value, Damage> {
        let (value_type, id_size) = (self.value_type()?, self.id_size);
        Ok(value_type.read(self.take(value_type.width(id_size))?, 0, id_size))
    }
}

impl ClassDump {
    /// Reads the record whose tag is just before `at`, and gives the offset after it.
    pub(crate) fn read<F: Fetch>(
        window: &mut Window<F>,
        at: FileOffset,
        end: FileOffset,
        id_size: IdSize,
    ) -> Result<(Box<Self>, FileOffset), Damage> {
        let mut cursor = Cursor { window, at, end, id_size };
        let mut class = Box::new(Self { address: Address(cursor.id()?), ..Self::default() });
        cursor.take(4)?;
        for address in [&mut class.superclass, &mut class.loader, &mut class.signers, &mut class.protection_domain] {
            *address = Address(cursor.id()?);
        }
        // Two reserved identifiers, and an instance size that is the record's and not the JVM's.
        cursor.take(2 * id_size.bytes() + 4)?;
        for _ in 0..cursor.count()? {
            cursor.take(2)?;
            class.constants.extend(cursor.value()?.address());
        }
        for _ in 0..cursor.count()? {
            class.statics.push((NameId(cursor.id()?), cursor.value()?));
        }
        for _ in 0..cursor.count()? {
            class.fields.push((NameId(cursor.id()?), cursor.value_type()?));
        }
        Ok((class, cursor.at))
    }
}
