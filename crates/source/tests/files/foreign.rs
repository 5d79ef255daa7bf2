use whyoom_source::describe;

use crate::make::dump;

#[test]
fn foreign_files_are_named() {
    let text = String::from_utf8_lossy(&dump(9000)).into_owned();
    let utf16: Vec<u8> = format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    let cases: [(&[u8], &str); 11] = [
        (b"", "empty"),
        (&utf16, "UTF-16"),
        (text.as_bytes(), "UTF-8"),
        (b"\n<!DOCTYPE HTML><title>Sign in</title>", "HTML"),
        (b"\0\x12portable heap dump\0", "PHD"),
        (b"FLR\0\0\x02", "JFR"),
        (b"\x7fELF\x02\x01\x01\0\0\0\0\0\0\0\0\0\x04\0", "core"),
        (b"{\"snapshot\":{\"meta\":{\"node_fields\":[", "V8"),
        (b"\xfd7zXZ\0", "xz"),
        (b"BZh91AY&SY", "bzip2"),
        (b"version https://git-lfs.github.com/spec/v1\n", "LFS"),
    ];
    for (head, word) in cases {
        assert!(describe(head).is_some_and(|foreign| foreign.name.contains(word)), "{word}");
    }
}

#[test]
fn evidence_is_not_foreign() {
    for head in [&dump(9000)[..], &dump(19), b"<init> failed: java.lang.OutOfMemoryError", b"{\"schema\":1}"] {
        assert_eq!(describe(head), None);
    }
}
