//! Writes and reads back the files under test.

use std::io::{Read, Write};

use flate2::write::{DeflateEncoder, GzEncoder};
use flate2::{Compression, Crc};
use whyoom_source::{Error, Input, open};

/// Bytes that start like a dump and compress somewhat.
pub fn dump(len: usize) -> Vec<u8> {
    let mut state = 1u64;
    let noise = std::iter::repeat_with(|| {
        state = state.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1);
        if state >> 63 == 0 { 0 } else { (state >> 40) as u8 }
    });
    b"JAVA PROFILE 1.0.2\0\r\n\r\r\n".iter().copied().chain(noise).take(len).collect()
}

pub fn gzip_at(level: u32, data: &[u8]) -> Vec<u8> {
    let mut encoder = GzEncoder::new(Vec::new(), Compression::new(level));
    encoder.write_all(data).unwrap();
    encoder.finish().unwrap()
}

pub fn gzip(data: &[u8]) -> Vec<u8> {
    gzip_at(1, data)
}

pub fn gzip_members(data: &[u8]) -> Vec<u8> {
    data.chunks(data.len() / 20 + 1).flat_map(gzip).collect()
}

pub fn zstd(data: &[u8]) -> Vec<u8> {
    zstd::encode_all(data, 1).unwrap()
}

pub fn through_terminal(data: &[u8]) -> Vec<u8> {
    data.split(|&byte| byte == b'\n').collect::<Vec<_>>().join(&b"\r\n"[..])
}

pub fn tar(files: &[(&str, &[u8])]) -> Vec<u8> {
    let mut builder = tar::Builder::new(Vec::new());
    for (name, data) in files {
        let mut header = tar::Header::new_gnu();
        header.set_size(data.len() as u64);
        builder.append_data(&mut header, name, *data).unwrap();
    }
    builder.into_inner().unwrap()
}

#[derive(Clone, Copy, PartialEq)]
pub enum Zip {
    Stored,
    Deflated,
    /// With sizes after the data, as Java writes.
    Streamed,
    Wide,
}

fn fields(values: &[(usize, usize)]) -> Vec<u8> {
    values.iter().flat_map(|&(value, width)| (value as u128).to_le_bytes().into_iter().take(width)).collect()
}

pub fn zip(style: Zip, files: &[(&str, &[u8])]) -> Vec<u8> {
    let (mut out, mut directory) = (Vec::new(), Vec::new());
    let narrow = |value| (if style == Zip::Wide { 0xffff_ffff } else { value }, 4);
    for &(name, data) in files {
        let (mut crc, mut encoder) = (Crc::new(), DeflateEncoder::new(Vec::new(), Compression::fast()));
        crc.update(data);
        encoder.write_all(data).unwrap();
        let (method, packed) = if style == Zip::Stored { (0, data.to_vec()) } else { (8, encoder.finish().unwrap()) };
        let wide = fields(&[(1, 2), (24, 2), (data.len(), 8), (packed.len(), 8), (out.len(), 8)]);
        let start = fields(&[(45, 2), (if style == Zip::Streamed { 8 } else { 0 }, 2), (method, 2), (0, 4)]);
        let sizes = fields(&[(crc.sum() as usize, 4), narrow(packed.len()), narrow(data.len())]);
        let (lengths, name) = (fields(&[(name.len(), 2), (wide.len(), 2)]), name.as_bytes());
        let place = fields(&[(0, 10), narrow(out.len())]);
        directory.extend([b"PK\x01\x02\0\0", &start[..], &sizes, &lengths, &place, name, &wide].concat());
        let early = if style == Zip::Streamed { &[0; 12] } else { &sizes[..] };
        out.extend([b"PK\x03\x04", &start[..], early, &lengths, name, &wide, &packed].concat());
        if style == Zip::Streamed {
            out.extend([b"PK\x07\x08", &sizes[..]].concat());
        }
    }
    let (start, size, count) = (out.len(), directory.len(), files.len());
    out.extend(directory);
    if style == Zip::Wide {
        let record = fields(&[(44, 8), (0, 12), (count, 8), (count, 8), (size, 8), (start, 8)]);
        out.extend([b"PK\x06\x06", &record[..], b"PK\x06\x07", &fields(&[(0, 4), (start + size, 8), (1, 4)])].concat());
    }
    let end = fields(&[(0, 4), (count, 2), (count, 2), narrow(size), narrow(start), (0, 2)]);
    [&out[..], b"PK\x05\x06", &end].concat()
}

pub fn saved(bytes: &[u8]) -> tempfile::NamedTempFile {
    let mut file = tempfile::NamedTempFile::new().unwrap();
    file.write_all(bytes).unwrap();
    file
}

pub fn streamed(input: &Input) -> Vec<u8> {
    let mut bytes = Vec::new();
    input.stream().unwrap().read_to_end(&mut bytes).unwrap();
    bytes
}

/// The content of each input, which is the same by every means of reading, and all the warnings.
pub fn read(bytes: &[u8]) -> Result<(Vec<Vec<u8>>, String), Error> {
    let file = saved(bytes);
    let (mut contents, mut warnings) = (Vec::new(), Vec::new());
    for input in open(file.path())? {
        let (content, stored) = (streamed(&input), input.stored()?);
        let mut by_offset = vec![0; content.len() + 1];
        assert_eq!(stored.read_at(0, &mut by_offset).unwrap(), content.len());
        assert!(by_offset.starts_with(&content) && content.starts_with(input.head()));
        contents.push(content);
        warnings.extend(input.warnings());
    }
    Ok((contents, warnings.join("\n")))
}
