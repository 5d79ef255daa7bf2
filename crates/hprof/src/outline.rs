use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use crate::value::u32_at;
use crate::{Address, Error, Fetch, FileOffset, Header, IdSize, NameId, Names, Window, is_hprof, source_name, tag};

const RECORD_HEAD: usize = 9;
/// Names and stack traces are read whole; longer ones are skipped.
const LARGEST_RECORD: u64 = 16 << 20;

/// A stretch of heap data.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Span {
    pub start: FileOffset,
    pub end: FileOffset,
}

#[derive(Clone, Copy, Debug)]
pub struct FrameRecord {
    pub method: NameId,
    pub file: NameId,
    pub class_serial: u32,
    /// Zero or less where the line is unknown or the method is native.
    pub line: i32,
}

#[derive(Clone, Debug)]
pub struct TraceRecord {
    /// The innermost comes first.
    pub frames: Vec<u64>,
}

/// Everything in a dump outside its heap data.
pub struct Outline {
    pub header: Header,
    pub names: Names,
    pub class_names: FxHashMap<Address, NameId>,
    pub class_serials: FxHashMap<u32, Address>,
    pub frames: FxHashMap<u64, FrameRecord>,
    pub traces: FxHashMap<u32, TraceRecord>,
    pub dumps_in_file: usize,
    /// Whether the file ends before the chosen dump does.
    pub is_cut: bool,
    pub warnings: Vec<String>,
}

impl Outline {
    /// Reads the top-level records, and hands each stretch of the `chosen` dump (from 0) to `heap_data`.
    ///
    /// With a file's `length`, spans lie within the file. `heap_data` may read its span, or leave it for later.
    pub fn read<F: Fetch>(
        window: &mut Window<F>,
        length: Option<u64>,
        chosen: usize,
        mut heap_data: impl FnMut(&mut Window<F>, Span, IdSize),
    ) -> Result<Self, Error> {
        let header = Header::parse(window.bytes(FileOffset(0), Header::SIZE));
        window.check()?;
        let mut outline = Self::new(header?);
        let mut at = FileOffset(Header::SIZE as u64);
        let (mut dumps, mut is_open) = (0, false);
        loop {
            let head = window.bytes(at, Header::SIZE);
            if is_hprof(head) {
                let Ok(header) = Header::parse(head) else { break };
                outline.is_cut |= is_open && dumps == chosen + 1;
                if dumps <= chosen {
                    outline = Self::new(header);
                }
                (at, is_open) = (at.plus(Header::SIZE as u64), false);
                continue;
            }
            if head.len() < RECORD_HEAD || !is_record_tag(head[0]) {
                if head.iter().any(|byte| *byte != 0) && (dumps == 0 || is_open) && head.len() >= RECORD_HEAD {
                    outline.warnings.push(format!("The file is damaged at byte {}; the rest was not read.", at.0));
                }
                break;
            }
            let (record, mut size) = (head[0], u64::from(u32_at(head, 5)));
            let is_unfinished = size == 0 && head.get(RECORD_HEAD).is_some_and(|next| !is_frame_of_heap(*next));
            let start = at.plus(RECORD_HEAD as u64);
            let remaining = length.map_or(u64::MAX, |length| length.saturating_sub(start.0));
            match record {
                tag::HEAP_DUMP | tag::SEGMENT => {
                    dumps += usize::from(!is_open);
                    is_open = record == tag::SEGMENT && !is_unfinished;
                    // The writer died before it filled in the length, or the length passed 32 bits.
                    if is_unfinished || (record == tag::HEAP_DUMP && length.is_some() && remaining % (1 << 32) == size)
                    {
                        size = remaining;
                    }
                    if dumps == chosen + 1 {
                        outline.is_cut |= size > remaining;
                        if is_unfinished {
                            outline.warnings.push("The JVM did not finish writing this dump.".to_owned());
                        }
                        heap_data(window, Span { start, end: start.plus(size.min(remaining)) }, outline.header.id_size);
                    }
                }
                tag::HEAP_END => is_open = false,
                _ if dumps > chosen + usize::from(is_open) || size > remaining.min(LARGEST_RECORD) => {}
                _ => outline.note(record, window.bytes(start, size as usize)),
            }
            if size >= remaining {
                break;
            }
            at = start.plus(size);
        }
        window.check()?;
        outline.finish(dumps, chosen, is_open)
    }

    fn new(header: Header) -> Self {
        Self {
            header,
            names: Names::default(),
            class_names: FxHashMap::default(),
            class_serials: FxHashMap::default(),
            frames: FxHashMap::default(),
            traces: FxHashMap::default(),
            dumps_in_file: 0,
            is_cut: false,
            warnings: Vec::new(),
        }
    }

    fn finish(mut self, dumps: usize, chosen: usize, is_open: bool) -> Result<Self, Error> {
        if dumps == 0 {
            return Err(Error::NoHeap);
        }
        if chosen >= dumps {
            return Err(Error::NoSuchDump { wanted: chosen + 1, found: dumps });
        }
        if dumps > 1 {
            let number = chosen + 1;
            self.warnings.push(format!("The file holds {dumps} dumps. This is number {number}; choose with --dump N."));
        }
        self.is_cut |= is_open && dumps == chosen + 1;
        self.dumps_in_file = dumps;
        Ok(self)
    }

    fn note(&mut self, record: u8, body: &[u8]) {
        let id_size = self.header.id_size;
        let id = id_size.bytes();
        let name_at = |at: usize| NameId(id_size.read(body, at));
        match record {
            tag::UTF8 => self.names.insert(name_at(0), body.get(id..).unwrap_or_default()),
            tag::LOAD_CLASS => {
                let address = Address(id_size.read(body, 4));
                self.class_serials.insert(u32_at(body, 0), address);
                self.class_names.insert(address, name_at(id + 8));
            }
            tag::FRAME => {
                let (class_serial, line) = (u32_at(body, 4 * id), u32_at(body, 4 * id + 4).cast_signed());
                let frame = FrameRecord { method: name_at(id), file: name_at(3 * id), class_serial, line };
                self.frames.insert(id_size.read(body, 0), frame);
            }
            tag::TRACE => {
                let frames = body.get(12..).unwrap_or_default().chunks_exact(id).map(|frame| id_size.read(frame, 0));
                self.traces.insert(u32_at(body, 0), TraceRecord { frames: frames.collect() });
            }
            _ => {}
        }
    }

    /// The name of the class at `address`, as in Java source.
    pub fn class_name(&self, address: Address) -> String {
        let name = self.class_names.get(&address).and_then(|name| self.names.get(*name));
        name.map_or_else(|| format!("unknown-name@{address}"), |name| source_name(&name))
    }
}

fn is_record_tag(byte: u8) -> bool {
    matches!(byte, 0x01..=0x0E) || is_frame_of_heap(byte)
}

fn is_frame_of_heap(byte: u8) -> bool {
    matches!(byte, tag::SEGMENT | tag::HEAP_END)
}
