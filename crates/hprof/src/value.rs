use std::fmt;

use serde::{Deserialize, Serialize};

/// An object's identifier in a dump: with HotSpot, its address. Zero is null.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Address(pub u64);

impl Address {
    pub const NULL: Self = Self(0);

    pub fn is_null(self) -> bool {
        self.0 == 0
    }
}

impl fmt::Display for Address {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&format!("{:#x}", self.0))
    }
}

/// A position in the unpacked dump.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct FileOffset(pub u64);

impl FileOffset {
    #[inline]
    #[must_use]
    pub fn plus(self, bytes: u64) -> Self {
        Self(self.0.saturating_add(bytes))
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum IdSize {
    Four = 4,
    Eight = 8,
}

impl IdSize {
    #[inline]
    pub fn bytes(self) -> usize {
        self as usize
    }

    /// The identifier at `at`, or zero where `bytes` is too short.
    #[inline(always)]
    pub fn read(self, bytes: &[u8], at: usize) -> u64 {
        match self {
            Self::Four => u64::from(u32_at(bytes, at)),
            Self::Eight => u64::from_be_bytes(array_at(bytes, at)),
        }
    }
}

#[inline(always)]
pub(crate) fn u32_at(bytes: &[u8], at: usize) -> u32 {
    u32::from_be_bytes(array_at(bytes, at))
}

#[inline(always)]
pub(crate) fn array_at<const N: usize>(bytes: &[u8], at: usize) -> [u8; N] {
    bytes.get(at..at.wrapping_add(N)).and_then(|slice| slice.try_into().ok()).unwrap_or([0; N])
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum ValueType {
    Object = 2,
    Boolean = 4,
    Char = 5,
    Float = 6,
    Double = 7,
    Byte = 8,
    Short = 9,
    Int = 10,
    Long = 11,
}

impl ValueType {
    pub const PRIMITIVES: [Self; 8] =
        [Self::Boolean, Self::Char, Self::Float, Self::Double, Self::Byte, Self::Short, Self::Int, Self::Long];

    #[inline]
    pub fn from_tag(tag: u8) -> Option<Self> {
        match tag {
            2 => Some(Self::Object),
            _ => Self::PRIMITIVES.get(usize::from(tag.wrapping_sub(4))).copied(),
        }
    }

    /// The bytes that a value takes in the file.
    #[inline]
    pub fn width(self, id_size: IdSize) -> usize {
        match self {
            Self::Object => id_size.bytes(),
            // The low two bits of a primitive's tag are the logarithm of its size.
            primitive => 1 << (primitive as u8 & 3),
        }
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::Object => "object",
            Self::Boolean => "boolean",
            Self::Char => "char",
            Self::Float => "float",
            Self::Double => "double",
            Self::Byte => "byte",
            Self::Short => "short",
            Self::Int => "int",
            Self::Long => "long",
        }
    }

    /// The value at `at`, or zero where `bytes` is too short.
    pub fn read(self, bytes: &[u8], at: usize, id_size: IdSize) -> Value {
        match self {
            Self::Object => Value::Object(Address(id_size.read(bytes, at))),
            Self::Boolean => Value::Boolean(array_at(bytes, at) != [0]),
            Self::Char => Value::Char(u16::from_be_bytes(array_at(bytes, at))),
            Self::Float => Value::Float(f32::from_be_bytes(array_at(bytes, at))),
            Self::Double => Value::Double(f64::from_be_bytes(array_at(bytes, at))),
            Self::Byte => Value::Byte(i8::from_be_bytes(array_at(bytes, at))),
            Self::Short => Value::Short(i16::from_be_bytes(array_at(bytes, at))),
            Self::Int => Value::Int(i32::from_be_bytes(array_at(bytes, at))),
            Self::Long => Value::Long(i64::from_be_bytes(array_at(bytes, at))),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Value {
    Object(Address),
    Boolean(bool),
    Char(u16),
    Float(f32),
    Double(f64),
    Byte(i8),
    Short(i16),
    Int(i32),
    Long(i64),
}

impl Value {
    pub fn value_type(self) -> ValueType {
        match self {
            Self::Object(_) => ValueType::Object,
            Self::Boolean(_) => ValueType::Boolean,
            Self::Char(_) => ValueType::Char,
            Self::Float(_) => ValueType::Float,
            Self::Double(_) => ValueType::Double,
            Self::Byte(_) => ValueType::Byte,
            Self::Short(_) => ValueType::Short,
            Self::Int(_) => ValueType::Int,
            Self::Long(_) => ValueType::Long,
        }
    }

    /// Any whole number, whatever its width; a boolean is 0 or 1.
    pub fn integer(self) -> Option<i64> {
        match self {
            Self::Boolean(value) => Some(value.into()),
            Self::Char(value) => Some(value.into()),
            Self::Byte(value) => Some(value.into()),
            Self::Short(value) => Some(value.into()),
            Self::Int(value) => Some(value.into()),
            Self::Long(value) => Some(value),
            Self::Object(_) | Self::Float(_) | Self::Double(_) => None,
        }
    }

    pub fn address(self) -> Option<Address> {
        match self {
            Self::Object(address) if !address.is_null() => Some(address),
            _ => None,
        }
    }
}
