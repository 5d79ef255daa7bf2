//! In SQL an address is text such as `0x7f0012a8`, so that it still looks like one after any expression.

use std::cmp::Ordering;

use heap::Address;
use rusqlite::types::ValueRef;

/// Columns of addresses have this collation, under which they sort as numbers and equal a bare `0x7f0012a8`.
pub const COLLATION: &str = "address";

pub fn of(value: ValueRef<'_>) -> Option<Address> {
    match value {
        ValueRef::Integer(number) => Some(Address(number.cast_unsigned())),
        ValueRef::Text(text) => parse(str::from_utf8(text).ok()?),
        _ => None,
    }
}

/// SQLite turns a number into decimal text before it compares it with a column of text.
fn parse(text: &str) -> Option<Address> {
    match text.strip_prefix("0x").or_else(|| text.strip_prefix("0X")) {
        Some(digits) => u64::from_str_radix(digits, 16).ok().map(Address),
        None => text.parse().ok().map(i64::cast_unsigned).map(Address),
    }
}

pub fn compare(left: &str, right: &str) -> Ordering {
    let key = |text| parse(text).ok_or(text);
    if left == right { Ordering::Equal } else { key(left).cmp(&key(right)) }
}

/// An address as text, without an allocation.
pub struct Spelled {
    bytes: [u8; 18],
    start: usize,
}

impl Spelled {
    pub fn new(Address(mut rest): Address) -> Self {
        let (mut bytes, mut start) = ([b'0'; 18], 18);
        while rest != 0 || start == 18 {
            start -= 1;
            bytes[start] = b"0123456789abcdef"[rest as usize & 15];
            rest >>= 4;
        }
        bytes[start - 1] = b'x';
        Self { bytes, start: start - 2 }
    }

    pub fn bytes(&self) -> &[u8] {
        &self.bytes[self.start..]
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn spelling_agrees_with_every_other_command() {
        for address in [0, 8, 0x7_0000_0a10, u64::MAX].map(Address) {
            assert_eq!(Spelled::new(address).bytes(), address.to_string().as_bytes());
        }
    }

    #[test]
    fn addresses_compare_as_numbers() {
        assert_eq!([compare("0xff", "0x100"), compare("0xFF", "255")], [Ordering::Less, Ordering::Equal]);
    }
}
