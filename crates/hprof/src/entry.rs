use serde::{Deserialize, Serialize};

use crate::value::u32_at;
use crate::{Address, ClassDump, Fetch, FileOffset, IdSize, ValueType, Window};

pub(crate) const CLASS: u8 = 0x20;
pub(crate) const INSTANCE: u8 = 0x21;
pub(crate) const OBJECT_ARRAY: u8 = 0x22;
pub(crate) const PRIMITIVE_ARRAY: u8 = 0x23;
const ANDROID_UNREACHABLE: u8 = 0x90;
const ANDROID_ARRAY_WITHOUT_DATA: u8 = 0xC3;
const ANDROID_HEAP_INFO: u8 = 0xFE;

const LONGEST_HEAD: usize = 25;
/// A class with 65,535 long fields needs half a MiB.
const LARGEST_INSTANCE: u32 = 16 << 20;

/// One record inside the heap data. Its body is not read.
#[derive(Debug)]
pub struct Entry {
    pub item: Item,
    /// Where the field values or elements start.
    pub body: FileOffset,
    pub end: FileOffset,
}

#[derive(Debug)]
pub enum Item {
    Instance {
        address: Address,
        class: Address,
    },
    ObjectArray {
        address: Address,
        class: Address,
        length: u32,
    },
    PrimitiveArray {
        address: Address,
        element: ValueType,
        length: u32,
    },
    Class(Box<ClassDump>),
    Root(Root),
    /// Android's notes on which part of the heap follows.
    Marker,
}

#[derive(Clone, Copy, Debug)]
pub struct Root {
    pub kind: RootKind,
    pub address: Address,
    /// The serial number of the thread, for the kinds that have one.
    pub thread: u32,
    /// For a local, the depth of its frame; for a thread, the serial number of its stack trace.
    pub detail: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub enum RootKind {
    StickyClass,
    JniGlobal,
    Thread,
    JavaFrame,
    JniLocal,
    NativeStack,
    ThreadBlock,
    Monitor,
    Unknown,
    /// One of Android's own kinds.
    Runtime,
}

/// Why heap data cannot be read further.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Damage {
    #[error("a record is cut short")]
    Cut,
    #[error("a record has the unknown tag {0:#04x}")]
    UnknownTag(u8),
    #[error("a value has the unknown type {0}")]
    UnknownType(u8),
    #[error("an instance claims {0} bytes, over the limit of 16 MiB")]
    Oversized(u32),
}

/// Reads the record at `at`, which must end by `limit`.
#[inline(always)]
pub fn read_entry<F: Fetch>(
    window: &mut Window<F>,
    at: FileOffset,
    limit: FileOffset,
    id_size: IdSize,
) -> Result<Entry, Damage> {
    let head = window.bytes(at, LONGEST_HEAD);
    let (id, available) = (id_size.bytes(), head.len());
    // Most records are instances, and a head of known length needs no further checks.
    if let Some(head @ [INSTANCE, ..]) = head.first_chunk::<LONGEST_HEAD>() {
        let (size, body) = (u32_at(head, 2 * id + 5), at.plus(2 * id as u64 + 9));
        let end = body.plus(size.into());
        if size <= LARGEST_INSTANCE && end <= limit {
            let (address, class) = (Address(id_size.read(head, 1)), Address(id_size.read(head, id + 5)));
            return Ok(Entry { item: Item::Instance { address, class }, body, end });
        }
    }
    let address = Address(id_size.read(head, 1));
    let (item, head_size, body_size) = match *head.first().ok_or(Damage::Cut)? {
        INSTANCE => {
            let size = u32_at(head, 2 * id + 5);
            if size > LARGEST_INSTANCE {
                return Err(Damage::Oversized(size));
            }
            (Item::Instance { address, class: Address(id_size.read(head, id + 5)) }, 2 * id + 9, u64::from(size))
        }
        OBJECT_ARRAY => {
            let (length, class) = (u32_at(head, id + 5), Address(id_size.read(head, id + 9)));
            (Item::ObjectArray { address, class, length }, 2 * id + 9, u64::from(length) * id as u64)
        }
        tag @ (PRIMITIVE_ARRAY | ANDROID_ARRAY_WITHOUT_DATA) => {
            let (length, code) = (u32_at(head, id + 5), *head.get(id + 9).ok_or(Damage::Cut)?);
            let element = ValueType::from_tag(code).filter(|element| *element != ValueType::Object);
            let element = element.ok_or(Damage::UnknownType(code))?;
            let width = if tag == PRIMITIVE_ARRAY { element.width(id_size) } else { 0 };
            (Item::PrimitiveArray { address, element, length }, id + 10, u64::from(length) * width as u64)
        }
        CLASS => {
            let (class, end) = ClassDump::read(window, at.plus(1), limit, id_size)?;
            return Ok(Entry { item: Item::Class(class), body: end, end });
        }
        tag => {
            let (item, size) = read_root(tag, head, id_size)?;
            (item, size, 0)
        }
    };
    let body = at.plus(head_size as u64);
    let end = body.plus(body_size);
    if available < head_size || end > limit { Err(Damage::Cut) } else { Ok(Entry { item, body, end }) }
}

/// If `bytes` start with a whole instance: its address and its class's, its fields, and what follows.
#[inline(always)]
pub fn split_instance(bytes: &[u8], id_size: IdSize) -> Option<([Address; 2], &[u8], &[u8])> {
    let id = id_size.bytes();
    let (head @ [INSTANCE, ..], body) = bytes.split_at_checked(2 * id + 9)? else { return None };
    let (fields, rest) = body.split_at_checked(u32_at(head, 2 * id + 5) as usize)?;
    Some(([1, id + 5].map(|at| Address(id_size.read(head, at))), fields, rest))
}

#[inline(never)]
fn read_root(tag: u8, head: &[u8], id_size: IdSize) -> Result<(Item, usize), Damage> {
    let id = id_size.bytes();
    let (kind, further) = match tag {
        0x01 => (RootKind::JniGlobal, id),
        0x02 => (RootKind::JniLocal, 8),
        0x03 => (RootKind::JavaFrame, 8),
        0x04 => (RootKind::NativeStack, 4),
        0x05 => (RootKind::StickyClass, 0),
        0x06 => (RootKind::ThreadBlock, 4),
        0x07 => (RootKind::Monitor, 0),
        0x08 => (RootKind::Thread, 8),
        0x89..=0x8D => (RootKind::Runtime, 0),
        0x8E => (RootKind::Runtime, 8),
        0xFF => (RootKind::Unknown, 0),
        ANDROID_UNREACHABLE => return Ok((Item::Marker, 1 + id)),
        ANDROID_HEAP_INFO => return Ok((Item::Marker, 5 + id)),
        _ => return Err(Damage::UnknownTag(tag)),
    };
    let detail = if further == 8 { u32_at(head, id + 5) } else { u32::MAX };
    let root = Root { kind, address: Address(id_size.read(head, 1)), thread: u32_at(head, id + 1), detail };
    Ok((Item::Root(root), 1 + id + further))
}
