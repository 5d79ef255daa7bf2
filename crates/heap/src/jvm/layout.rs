use hprof::{Address, IdSize, ValueType};
use serde::{Deserialize, Serialize};

use crate::{Classes, Model};

/// How objects lie in memory, in bytes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Layout {
    pub header: u64,
    pub reference: u64,
    pub alignment: u64,
    /// Where the elements of a `byte[]` start.
    pub array_base: u64,
    /// Whether the dump states the layout. Otherwise it is inferred from addresses.
    pub is_stated: bool,
    model: Model,
}

/// What the addresses in a dump say about its layout.
#[derive(Clone, Copy, Debug)]
pub(crate) struct LayoutHints {
    addresses: u64,
    any_bits: u64,
    common_bits: u64,
    /// Whether an object array starts where the one before it would still be if references took 8 bytes.
    arrays_overlap: bool,
    first_array: Option<Address>,
    last_array: (u64, u64),
}

impl Default for LayoutHints {
    fn default() -> Self {
        Self {
            addresses: 0,
            any_bits: 0,
            common_bits: u64::MAX,
            arrays_overlap: false,
            first_array: None,
            last_array: (0, 0),
        }
    }
}

impl LayoutHints {
    #[inline(always)]
    pub fn see(&mut self, address: Address) {
        self.addresses += 1;
        self.any_bits |= address.0;
        self.common_bits &= address.0;
    }

    #[inline(always)]
    pub fn see_object_array(&mut self, address: Address, length: u32) {
        self.arrays_overlap |= self.last_array.0 < address.0 && address.0 < self.last_array.1;
        self.first_array.get_or_insert(address);
        self.last_array = (address.0, address.0.saturating_add(16 + 8 * u64::from(length)));
    }

    /// Adds the hints of the part of the file that comes next.
    pub fn append(&mut self, next: &Self) {
        self.addresses += next.addresses;
        self.any_bits |= next.any_bits;
        self.common_bits &= next.common_bits;
        self.arrays_overlap |= next.arrays_overlap;
        if let Some(first) = next.first_array {
            self.see_object_array(first, 0);
            self.last_array = next.last_array;
        }
    }

    /// False for the old hprof agent, whose identifiers are serial numbers.
    pub fn are_addresses(&self) -> bool {
        self.any_bits.is_multiple_of(8)
    }
}

impl Layout {
    pub(crate) fn new(model: Model, id_size: IdSize, hints: &LayoutHints, classes: &Classes) -> Self {
        let id = id_size.bytes() as u64;
        let alignment_of = |bits: u64| 1 << bits.trailing_zeros().clamp(3, 8);
        if model == Model::Mat {
            let reference = if hints.arrays_overlap { 4 } else { id };
            let (header, alignment) = (id + reference, alignment_of(hints.any_bits ^ hints.common_bits));
            let array_base = (header + 4).next_multiple_of(reference);
            return Self { header, reference, alignment, array_base, is_stated: false, model };
        }
        let stated = stated_by_unsafe(classes);
        let (array_base, reference) = stated.unwrap_or(match id_size {
            IdSize::Four => (12, 4),
            IdSize::Eight if hints.arrays_overlap || hints.any_bits < 1 << 35 => (16, 4),
            IdSize::Eight => (24, 8),
        });
        // A few addresses may share their low bits by chance. A JVM has thousands of objects before it starts.
        let alignment = if hints.addresses < 1000 { 8 } else { alignment_of(hints.any_bits) };
        let header = (array_base - 4).min(16);
        Self { header, reference, alignment, array_base, is_stated: stated.is_some(), model }
    }

    pub fn model(&self) -> Model {
        self.model
    }

    /// The bytes that a field or an element takes.
    #[inline]
    pub fn width(&self, value_type: ValueType) -> u64 {
        match value_type {
            ValueType::Object => self.reference,
            primitive => primitive.width(IdSize::Eight) as u64,
        }
    }

    #[inline]
    pub fn align(&self, bytes: u64) -> u64 {
        (bytes + self.alignment - 1) & !(self.alignment - 1)
    }

    #[inline]
    pub fn array_size(&self, element: ValueType, length: u64) -> u64 {
        // Aligning the start of the elements to their width never changes the aligned total.
        let base = match (self.model, element) {
            (Model::Mat, ValueType::Object) => self.header + 4,
            _ => self.array_base,
        };
        self.align(base + length * self.width(element))
    }

    /// A virtual thread's frames follow the fields of its chunk, with a bit for each possible reference.
    pub(crate) fn stack_size(&self, stack_words: u64) -> u64 {
        stack_words * 8 + (stack_words * 8 / self.reference).div_ceil(64) * 8
    }
}

/// The array base and the reference size, from the constants that `Unsafe` got from the JVM.
fn stated_by_unsafe(classes: &Classes) -> Option<(u64, u64)> {
    ["jdk.internal.misc.Unsafe", "sun.misc.Unsafe"].into_iter().find_map(|name| {
        let class = classes.named(name)?;
        let constant = |name: &str| u64::try_from(classes.static_value(class, name)?.integer()?).ok();
        let stated = (constant("ARRAY_BYTE_BASE_OFFSET")?, constant("ARRAY_OBJECT_INDEX_SCALE")?);
        matches!(stated, (12 | 16 | 20 | 24, 4 | 8)).then_some(stated)
    })
}
