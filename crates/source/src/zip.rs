//! Finds the members of a zip archive: from its directory, or from their own headers when the end is lost.

use std::io;

use memchr::memmem;

use crate::archive::Member;
use crate::decode::Compression;
use crate::ledger::Ledger;
use crate::{Stored, invalid};

const LOCAL: &[u8] = b"PK\x03\x04";
const CENTRAL: &[u8] = b"PK\x01\x02";
const DESCRIPTOR: &[u8] = b"PK\x07\x08";
const END: &[u8] = b"PK\x05\x06";
const END64_LOCATOR: &[u8] = b"PK\x06\x07";
const LOCAL_SIZE: usize = 30;
const CENTRAL_SIZE: usize = 46;
/// The zip64 locator, the end record and the longest comment.
const MAX_TAIL: usize = 20 + 22 + 0xffff;
/// A field with this value has its real one in the zip64 extension.
const WIDE: u64 = 0xffff_ffff;
const ENCRYPTED: u64 = 1;
const SIZE_FOLLOWS_DATA: u64 = 8;

pub(crate) fn recognise(head: &[u8]) -> bool {
    head.starts_with(LOCAL) || head.starts_with(END)
}

pub(crate) fn members(zip: &Stored, ledger: &Ledger) -> io::Result<Vec<Member>> {
    if let Some(members) = from_directory(zip, ledger)? {
        return Ok(members);
    }
    ledger.warn("the zip archive is cut short or damaged; files may be missing");
    let (mut members, mut at) = (Vec::new(), 0);
    while let Some(mut header) = Header::local(zip, at)? {
        ledger.count_member()?;
        at = header.end.saturating_add(header.packed);
        if header.flags & SIZE_FOLLOWS_DATA != 0 {
            (header.packed, header.crc) = (find_descriptor(&zip.slice(header.end, u64::MAX))?, None);
            at = header.end + header.packed;
            at += memmem::find(&zip.bytes(at, 28)?, LOCAL).unwrap_or(0) as u64;
        }
        members.push(header.member(zip, header.end));
    }
    Ok(members)
}

fn from_directory(zip: &Stored, ledger: &Ledger) -> io::Result<Option<Vec<Member>>> {
    let Some((mut at, end)) = find_directory(zip)? else { return Ok(None) };
    let (mut members, mut packed) = (Vec::new(), 0);
    while at < end {
        let Some(header) = Header::central(zip, at)? else { return Ok(None) };
        let Some(local) = Header::local(zip, header.local_at)? else { return Ok(None) };
        ledger.count_member()?;
        let member = header.member(zip, local.end);
        packed += member.packed.len();
        if packed > zip.len() {
            return Err(invalid("the files in the zip archive overlap, so it is damaged"));
        }
        members.push(member);
        at = header.end;
    }
    Ok(Some(members))
}

/// Where the directory starts and ends.
fn find_directory(zip: &Stored) -> io::Result<Option<(u64, u64)>> {
    let tail = zip.bytes(zip.len().saturating_sub(MAX_TAIL as u64), MAX_TAIL)?;
    let Some(end) = memmem::rfind(&tail, END).filter(|end| end + 22 <= tail.len()) else { return Ok(None) };
    let locator = &tail[end.saturating_sub(20)..end];
    let (start, size) = if locator.starts_with(END64_LOCATOR) {
        let record = zip.bytes(number(locator, 8, 8), 56)?;
        (number(&record, 48, 8), number(&record, 40, 8))
    } else {
        (number(&tail, end + 16, 4), number(&tail, end + 12, 4))
    };
    Ok(Some((start, start.saturating_add(size))))
}

/// The offset of the record that follows `data` and repeats its size, or the end if there is none.
fn find_descriptor(data: &Stored) -> io::Result<u64> {
    const WINDOW: usize = 64 << 10;
    for start in (0..data.len()).step_by(WINDOW) {
        let window = data.bytes(start, WINDOW + 12)?;
        let is_its_own = |&at: &usize| number(&window, at + 8, 4) == (start + at as u64) & WIDE;
        if let Some(at) = memmem::find_iter(&window, DESCRIPTOR).find(is_its_own) {
            return Ok(start + at as u64);
        }
    }
    Ok(data.len())
}

/// A little-endian number; 0 when it lies past the end.
fn number(bytes: &[u8], at: usize, width: usize) -> u64 {
    bytes.get(at..at + width).unwrap_or_default().iter().rfold(0, |value, &byte| value << 8 | u64::from(byte))
}

struct Header {
    name: String,
    flags: u64,
    method: u64,
    crc: Option<u32>,
    packed: u64,
    local_at: u64,
    /// The offset after the header.
    end: u64,
}

impl Header {
    fn local(zip: &Stored, at: u64) -> io::Result<Option<Self>> {
        let fixed = zip.bytes(at, LOCAL_SIZE)?;
        if fixed.len() < LOCAL_SIZE || !fixed.starts_with(LOCAL) {
            return Ok(None);
        }
        Self::read(zip, &fixed[6..], at + LOCAL_SIZE as u64, 0).map(Some)
    }

    fn central(zip: &Stored, at: u64) -> io::Result<Option<Self>> {
        let fixed = zip.bytes(at, CENTRAL_SIZE)?;
        if fixed.len() < CENTRAL_SIZE || !fixed.starts_with(CENTRAL) {
            return Ok(None);
        }
        let header = Self::read(zip, &fixed[8..], at + CENTRAL_SIZE as u64, number(&fixed, 42, 4))?;
        let comment = number(&fixed, 32, 2);
        Ok(Some(Self { end: header.end + comment, ..header }))
    }

    /// Both kinds of header have the same `fields`, from the flags to the length of the extensions.
    fn read(zip: &Stored, fields: &[u8], name_at: u64, local_at: u64) -> io::Result<Self> {
        let (name_size, extensions_size) = (number(fields, 20, 2), number(fields, 22, 2));
        let extensions = zip.bytes(name_at + name_size, extensions_size as usize)?;
        let mut wide = zip64_extension(&extensions).chunks(8).map(|value| number(value, 0, 8));
        let [_unpacked, packed, local_at] = [number(fields, 16, 4), number(fields, 12, 4), local_at]
            .map(|value| if value == WIDE { wide.next().unwrap_or(value) } else { value });
        Ok(Self {
            name: String::from_utf8_lossy(&zip.bytes(name_at, name_size as usize)?).into_owned(),
            flags: number(fields, 0, 2),
            method: number(fields, 2, 2),
            crc: Some(number(fields, 8, 4) as u32),
            packed,
            local_at,
            end: name_at + name_size + extensions_size,
        })
    }

    fn member(&self, zip: &Stored, data_at: u64) -> Member {
        let method = match self.method {
            _ if self.flags & ENCRYPTED != 0 => Err("it is encrypted; unzip it with its password"),
            0 => Ok(None),
            8 => Ok(Some(Compression::Deflate(self.crc))),
            9 => Err("it is compressed with Deflate64, as Windows does to large files; extract it with unzip or 7-Zip"),
            93 => Ok(Some(Compression::Zstd)),
            _ => Err("it is compressed with neither deflate nor zstd; extract it with 7-Zip"),
        };
        Member { name: self.name.clone(), packed: zip.slice(data_at, self.packed), method }
    }
}

fn zip64_extension(mut extensions: &[u8]) -> &[u8] {
    while let Some((body, rest)) =
        extensions.get(4..).and_then(|rest| rest.split_at_checked(number(extensions, 2, 2) as usize))
    {
        if number(extensions, 0, 2) == 1 {
            return body;
        }
        extensions = rest;
    }
    &[]
}
