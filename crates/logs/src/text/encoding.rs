use std::io::{self, Cursor, Read};

const SNIFFED: usize = 4096;

/// Whether a file that starts with these bytes is text, in UTF-16 or in any superset of ASCII.
pub fn is_text(head: &[u8]) -> bool {
    // A log that was rotated by truncation starts with a hole of zeros.
    let head = &head[head.iter().take_while(|byte| **byte == 0).count() & !1..];
    let head = &head[..head.len().min(SNIFFED)];
    let binary = head.iter().filter(|byte| matches!(byte, 0..=6 | 14..=26 | 28..=31)).count();
    utf16_order(head).is_some() || binary * 25 <= head.len()
}

/// The stream as UTF-8, if it is UTF-16, and otherwise as it is.
pub fn utf8<'a>(mut input: impl Read + 'a) -> io::Result<Box<dyn Read + 'a>> {
    let mut head = Vec::new();
    input.by_ref().take(SNIFFED as u64).read_to_end(&mut head)?;
    let order = utf16_order(&head);
    let input = Cursor::new(head).chain(input);
    Ok(match order {
        Some(unit) => Box::new(Utf16 { input, unit, undecoded: Vec::new(), decoded: Cursor::default() }),
        None => Box::new(input),
    })
}

type ByteOrder = fn([u8; 2]) -> u16;

/// Logs are mostly ASCII, which gives the byte order away even without a byte order mark.
fn utf16_order(head: &[u8]) -> Option<ByteOrder> {
    let pairs = head.as_chunks::<2>().0;
    [u16::from_le_bytes as ByteOrder, u16::from_be_bytes].into_iter().find(|unit| {
        let ascii = pairs.iter().filter(|pair| matches!(unit(**pair), 9..=126)).count();
        pairs.first().is_some_and(|first| unit(*first) == 0xfeff) || ascii * 4 > pairs.len() * 3
    })
}

struct Utf16<R> {
    input: R,
    unit: ByteOrder,
    undecoded: Vec<u8>,
    decoded: Cursor<String>,
}

impl<R: Read> Read for Utf16<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if self.decoded.position() == self.decoded.get_ref().len() as u64 {
            self.input.by_ref().take(1 << 16).read_to_end(&mut self.undecoded)?;
            let mut units: Vec<u16> = self.undecoded.as_chunks().0.iter().map(|pair| (self.unit)(*pair)).collect();
            // The first half of a surrogate pair waits for its second.
            units.pop_if(|last| (0xd800..0xdc00).contains(last));
            self.undecoded.drain(..2 * units.len());
            self.decoded = Cursor::new(String::from_utf16_lossy(&units));
        }
        self.decoded.read(buffer)
    }
}
