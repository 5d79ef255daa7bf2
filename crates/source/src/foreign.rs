//! Files that people mistake for evidence, and what to do about each.

use std::fmt;

use memchr::memmem;

/// Something that whyoom cannot read. It prints as `NAME. ADVICE`, to follow the words "FILE is".
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Foreign {
    /// A noun with its article: "a JFR recording".
    pub name: &'static str,
    /// What to do instead, in whole sentences.
    pub advice: &'static str,
}

impl fmt::Display for Foreign {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}. {}", self.name, self.advice)
    }
}

const UNPACK: &str = "Unpack it first; whyoom unpacks gzip, zstd, zip and tar by itself.";
const COPY_AGAIN: &str = "The bytes cannot be restored. Copy the dump again as a binary file: with `kubectl cp`, \
                          `scp` or `curl -o FILE`, or with `>` in cmd.exe.";
const CORE: &str = "If it is a JVM's, turn it into a heap dump with the JDK that crashed: \
                    `jhsdb jmap --binaryheap --dumpfile heap.hprof --exe JAVA --core FILE`. \
                    whyoom also reads the hs_err_pid log beside it.";
const OPENJ9: &str =
    "whyoom reads HPROF dumps, which OpenJ9 does not write. Open it in Eclipse MAT with the DTFJ plug-in.";

struct Kind {
    fits: fn(&[u8]) -> bool,
    name: &'static str,
    advice: &'static str,
}

const KINDS: &[Kind] = &[
    Kind {
        fits: <[u8]>::is_empty,
        name: "an empty file (0 bytes)",
        advice: "If a JVM was to write it, check that the disk had room and that the JVM was not killed first.",
    },
    Kind {
        fits: is_utf16_dump,
        name: "a heap dump re-encoded as UTF-16 text, as PowerShell's `>` does",
        advice: COPY_AGAIN,
    },
    Kind { fits: is_utf8_dump, name: "a heap dump re-encoded as UTF-8 text", advice: COPY_AGAIN },
    Kind {
        fits: is_html,
        name: "an HTML page, perhaps a login or error page saved in place of the download",
        advice: "Download the file again while signed in; `curl --fail --location` reports such failures.",
    },
    Kind {
        fits: |head| head.starts_with(b"\0\x12portable heap dump"),
        name: "an OpenJ9 portable heap dump (PHD)",
        advice: OPENJ9,
    },
    Kind {
        fits: |head| head.starts_with(b"FLR\0"),
        name: "a Java Flight Recorder (JFR) recording",
        advice: "Open it in JDK Mission Control, or run `jfr print --events jdk.OldObjectSample FILE`. \
                 For whyoom, take a heap dump with `whyoom capture PID -o FOLDER`.",
    },
    Kind { fits: is_elf_core, name: "an ELF core file", advice: CORE },
    Kind { fits: is_mach_core, name: "a Mach-O core file", advice: CORE },
    Kind { fits: |head| head.starts_with(b"MDMP\x93\xa7"), name: "a Windows minidump (a core file)", advice: CORE },
    Kind {
        fits: is_v8_snapshot,
        name: "a V8 heap snapshot, from Node.js or a browser",
        advice: "Load it in the Memory panel of Chrome DevTools.",
    },
    Kind { fits: |head| head.starts_with(b"\xfd7zXZ\0"), name: "an xz file", advice: UNPACK },
    Kind {
        fits: |head| matches!(head, [b'B', b'Z', b'h', _, b'1', b'A', b'Y', ..]),
        name: "a bzip2 file",
        advice: UNPACK,
    },
    Kind { fits: |head| head.starts_with(b"\x04\x22\x4d\x18"), name: "an LZ4 file", advice: UNPACK },
    Kind { fits: |head| head.starts_with(b"7z\xbc\xaf\x27\x1c"), name: "a 7z archive", advice: UNPACK },
    Kind { fits: |head| head.starts_with(b"Rar!\x1a\x07"), name: "a RAR archive", advice: UNPACK },
    Kind {
        fits: |head| head.starts_with(b"version https://git-lfs.github.com/spec/"),
        name: "a Git LFS pointer, not the file itself",
        advice: "Run `git lfs pull` to fetch the file.",
    },
];

/// Names a file that whyoom cannot read, from its first bytes.
///
/// Ask before parsing a dump: one that was re-encoded as UTF-8 still starts like a sound one.
pub fn describe(head: &[u8]) -> Option<Foreign> {
    KINDS.iter().find(|kind| (kind.fits)(head)).map(|kind| Foreign { name: kind.name, advice: kind.advice })
}

pub(crate) const DUMP_MAGIC: &[u8] = b"JAVA PROFILE 1.0.";
const UTF8_MARK: &[u8] = b"\xef\xbb\xbf";

fn is_utf16_dump(head: &[u8]) -> bool {
    let text = head.strip_prefix(b"\xff\xfe").or(head.strip_prefix(b"\xfe\xff")).unwrap_or(head);
    let text = text.strip_prefix(b"\0").unwrap_or(text);
    let is_gzip = text.len() < head.len() && matches!(text, [0x1f, 0, _, _, 8, 0, ..]);
    is_gzip || text.iter().step_by(2).take(DUMP_MAGIC.len()).eq(DUMP_MAGIC)
}

fn is_utf8_dump(head: &[u8]) -> bool {
    let text = head.strip_prefix(UTF8_MARK).unwrap_or(head);
    if text.starts_with(b"\x1f\xef\xbf\xbd\x08") || text.starts_with(b"\x1f\xc2\x8b\x08") {
        return true;
    }
    // A dump's addresses and time stamps are never this much valid UTF-8. The head may end inside a character.
    let is_text = || str::from_utf8(text).err().is_none_or(|fault| fault.error_len().is_none());
    let is_wide = || text.iter().filter(|byte| !byte.is_ascii()).count() > 256;
    text.starts_with(DUMP_MAGIC) && (text.len() < head.len() || is_text() && is_wide())
}

fn is_html(head: &[u8]) -> bool {
    let text = head.strip_prefix(UTF8_MARK).unwrap_or(head).trim_ascii_start();
    let start = text[..text.len().min(1024)].to_ascii_lowercase();
    let has = |tag: &str| memmem::find(&start, tag.as_bytes()).is_some();
    start.starts_with(b"<") && ["<!doctype html", "<html", "<head>", "<body"].into_iter().any(has)
}

fn is_elf_core(head: &[u8]) -> bool {
    head.starts_with(b"\x7fELF") && matches!(head.get(16..18), Some([4, 0] | [0, 4]))
}

fn is_mach_core(head: &[u8]) -> bool {
    matches!(head, [0xce | 0xcf, 0xfa, 0xed, 0xfe, ..]) && matches!(head.get(12..16), Some([4, 0, 0, 0]))
}

fn is_v8_snapshot(head: &[u8]) -> bool {
    let start: Vec<u8> = head.iter().copied().filter(|byte| !byte.is_ascii_whitespace()).take(256).collect();
    start.starts_with(b"{\"snapshot\":") && memmem::find(&start, b"\"node_fields\"").is_some()
}
