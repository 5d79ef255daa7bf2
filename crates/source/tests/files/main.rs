mod damage;
mod foreign;
mod make;

use std::io::Write;

use make::*;
use whyoom_source::open;

#[track_caller]
fn assert_reads(file: &[u8], expected: &[&[u8]], warning: &str) {
    let (contents, warnings) = read(file).unwrap();
    assert!(contents == expected, "other content; {warnings}");
    assert!(warnings.contains(warning) && warning.is_empty() == warnings.is_empty(), "{warnings}");
}

fn refusal(file: &[u8]) -> String {
    read(file).map(|_| ()).unwrap_err().to_string()
}

#[test]
fn wrappers_come_off_in_any_order() {
    let data = dump(1_300_000);
    let http = b"HTTP/1.1 100 Continue\r\n\r\nHTTP/1.1 302 Found\r\nLocation: /a\r\n\r\nHTTP/2 200 \r\na: b\r\n\r\n";
    for file in [
        data.clone(),
        gzip_members(&data),
        [gzip(&data), vec![0; 70_000]].concat(),
        [zstd(&data[..9]), zstd(&data[9..])].concat(),
        [&http[..], &data].concat(),
        [&http[..], &gzip(&zstd(&data))].concat(),
        gzip(&tar(&[("a", &zip(Zip::Deflated, &[("b", &gzip(&data))]))])),
    ] {
        assert_reads(&file, &[&data], "");
    }
    assert_reads(b"", &[b""], "");
    assert_reads(&[&gzip(&data)[..], b"exit 0"].concat(), &[&data], "other bytes");
    assert_reads(b"HTTP/2 401\r\n\r\ndenied", &[b"denied"], "status 401");
}

#[test]
fn a_header_inside_a_member_is_not_taken_for_a_member() {
    let block = [&dump(10_000)[..], b"\x10\0\0\0", &gzip(b"decoy")].concat();
    assert_reads(&gzip_at(0, &block).repeat(40), &[&block.repeat(40)], "");
}

#[test]
fn archives_give_their_files() {
    let (data, long) = (dump(100_000), "folder/".repeat(30) + "log");
    let files: [(&str, &[u8]); 4] = [("a", &data), ("__MACOSX/._a", b"x"), (&long, b"text"), ("empty", b"")];
    assert_reads(&tar(&files), &[&data, b"text", b""], "");
    for style in [Zip::Stored, Zip::Deflated, Zip::Streamed, Zip::Wide] {
        let whole = zip(style, &files);
        assert_reads(&whole, &[&data, b"text", b""], "");
        assert_reads(&whole[..whole.len() - 30], &[&data, b"text", b""], "cut short");
    }
    let jar = zip(Zip::Deflated, &[("A.class", b"code")]);
    assert_reads(&tar(&[("a.jar", &jar)]), &[&jar], "");
}

#[test]
fn an_encrypted_member_is_named() {
    let mut file = zip(Zip::Stored, &[("secret", b"a"), ("open", b"b")]);
    let directory = memchr::memmem::find(&file, b"PK\x01\x02").unwrap();
    file[directory + 8] = 1;
    assert_reads(&file, &[b"b"], "secret is skipped: it is encrypted");
}

#[test]
fn terminal_damage_is_undone() {
    let data = [&dump(200_000)[..], b"\r"].concat();
    for file in [data.clone(), gzip(&data), zstd(&data), zip(Zip::Deflated, &[("a", &data)])] {
        assert_reads(&through_terminal(&file), &[&data], "CRLF");
        let chatter = b"Defaulted container \"app\" out of: app, sidecar\n";
        assert_reads(&[&chatter[..], &through_terminal(&file)].concat(), &[&data], "terminal");
    }
}

#[test]
fn windows_text_stored_in_an_archive_is_not_terminal_damage() {
    let log = "d\u{e9}marrage\r\n".repeat(10_000).into_bytes();
    assert_reads(&zip(Zip::Stored, &[("a", &log)]), &[&log], "");
    assert_reads(&gzip_at(0, &log), &[&log], "");
}

#[test]
fn limits_are_named() {
    assert!(refusal(&(0..17).fold(b"a".to_vec(), |data, _| gzip(&data))).contains("nested"));
    assert!(refusal(&tar(&[("a", b"")])[..512].repeat(100_001)).contains("100000 files"));
    let bomb = saved(&zstd(&zstd(&vec![0; 16 << 20]).repeat(1000)));
    assert!(open(bomb.path()).unwrap()[0].stored().unwrap_err().to_string().contains("times its size"));
}

#[test]
fn a_file_that_changes_is_noticed() {
    let mut file = saved(&dump(100_000));
    let input = open(file.path()).unwrap().remove(0);
    assert_eq!(input.fingerprint().unwrap(), open(file.path()).unwrap()[0].fingerprint().unwrap());
    file.write_all(b"more").unwrap();
    assert!(input.warnings().concat().contains("still being written"));
    assert_ne!(input.fingerprint(), open(file.path()).unwrap()[0].fingerprint());
    let stored = input.stored().unwrap();
    file.as_file().set_len(10).unwrap();
    assert!(stored.read_at(0, &mut [0; 100]).unwrap_err().to_string().contains("shrank"));
}

#[test]
fn members_of_one_name_have_different_fingerprints() {
    let inputs = open(saved(&tar(&[("a", b"1"), ("a", b"2")])).path()).unwrap();
    assert_ne!(inputs[0].fingerprint(), inputs[1].fingerprint());
}

#[cfg(unix)]
#[test]
fn a_pipe_streams_once_unless_it_is_stored() {
    let data = dump(1_300_000);
    let piped = || {
        let ((reader, mut writer), packed) = (std::io::pipe().unwrap(), gzip_members(&data));
        std::thread::spawn(move || writer.write_all(&packed));
        open(format!("/dev/fd/{}", std::os::fd::AsRawFd::as_raw_fd(&reader)).as_ref()).unwrap().remove(0)
    };
    let input = piped();
    assert!(streamed(&input) == data && input.fingerprint().is_none());
    assert!(input.stored().unwrap_err().to_string().contains("only once"));
    let input = piped();
    assert!(input.stored().unwrap().len() == data.len() as u64 && streamed(&input) == data);
}
