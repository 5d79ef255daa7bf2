use std::fs;
use std::io::{BufRead, BufReader, Write};
use std::net::TcpListener;
use std::process::Command;
use std::sync::mpsc::{Receiver, channel};

use rustix::process::Signal;
use tempfile::{TempDir, tempdir};

use crate::support::*;

const DUMP: &str = "JAVA PROFILE 1.0.2\0\0\0\0\x08\0\0\0\0\0\0\0\0\x2c\0\0\0\0\0\0\0\0";
/// `ann:secret`
const BASIC: &str = "authorization: Basic YW5uOnNlY3JldA==";

/// Gives each reply to one request, and passes the requests on. An empty reply is never sent.
fn server(replies: Vec<String>) -> (String, Receiver<String>) {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let (address, (sender, requests)) = (listener.local_addr().unwrap().to_string(), channel());
    std::thread::spawn(move || {
        for (reply, mut stream) in replies.into_iter().zip(listener.incoming().flatten()) {
            let mut lines = BufReader::new(&stream).lines().map_while(Result::ok);
            let _ = sender.send(lines.by_ref().take_while(|line| !line.is_empty()).collect::<Vec<_>>().join("\n"));
            if reply.is_empty() {
                lines.next();
            }
            let _ = stream.write_all(reply.as_bytes());
        }
    });
    (address, requests)
}

fn reply(status: &str, body: &str) -> String {
    format!("HTTP/1.1 {status}\r\nConnection: close\r\nContent-Length: {}\r\n\r\n{body}", body.len())
}

fn capture(folder: &TempDir, url: &str) -> Command {
    whyoom(folder.path(), &["capture", &format!("http://{url}"), "-o", "out", "--format", "json"])
}

#[test]
fn credentials_follow_a_redirect_within_the_server_and_no_further() {
    let (other, other_requests) = server(vec![reply("200 OK", DUMP)]);
    let away = format!("302 Found\r\nLocation: http://{other}/stored");
    let (address, requests) = server(vec![reply("302 Found\r\nLocation: heapdump.hprof", ""), reply(&away, "")]);
    let folder = tempdir().unwrap();
    let login = [("JENKINS_USER_ID", "ann"), ("JENKINS_API_TOKEN", "secret")];
    answer(capture(&folder, &format!("{address}/heapDump/")).envs(login));
    assert_eq!(fs::read_to_string(folder.path().join("out/heap.hprof")).unwrap(), DUMP);
    let requests: Vec<String> = requests.iter().collect();
    assert!(requests.iter().all(|request| request.contains(BASIC)) && requests[1].contains("/heapDump/heapdump.hprof"));
    assert!(!other_requests.recv().unwrap().contains("authorization"));
}

#[test]
fn each_source_of_credentials_is_used_and_none_is_printed() {
    let folder = tempdir().unwrap();
    fs::write(folder.path().join("netrc"), "machine 127.0.0.1 login ann password secret").unwrap();
    for (in_url, variables, header) in [
        ("ann:secret@", vec![], BASIC),
        ("", vec![("NETRC", "netrc")], BASIC),
        ("", vec![("WHYOOM_USER", "ann"), ("WHYOOM_PASSWORD", "secret")], BASIC),
        ("", vec![("WHYOOM_TOKEN", "secret")], "authorization: Bearer secret"),
    ] {
        let (address, requests) = server(vec![reply("401 Unauthorized", "")]);
        let url = format!("{in_url}{address}/actuator/heapdump?key=secret");
        let said = text(&capture(&folder, &url).envs(variables).output().unwrap().stderr);
        assert!(requests.recv().unwrap().contains(header));
        assert!(said.contains("refused the credentials") && !said.contains("secret"), "{said}");
    }
}

#[test]
fn what_is_no_whole_dump_is_named_and_not_kept() {
    for (reply, cause) in [
        (reply("200 OK", "\n<!DOCTYPE html><title>Sign in</title>"), "login page"),
        (reply("403 Forbidden", ""), "wants a login"),
        (reply("200 OK", "{}"), "not an HPROF heap dump"),
        (reply("200 OK", &DUMP.repeat(50))[..1000].to_owned(), "cut short"),
        (format!("HTTP/1.0 200 OK\r\n\r\n{}", &DUMP[..35]), "cut short"),
    ] {
        let (folder, (address, _)) = (tempdir().unwrap(), server(vec![reply]));
        assert_refused(&mut capture(&folder, &address), cause);
        assert_eq!(names_in(folder.path()), [""; 0]);
    }
}

#[test]
fn a_silent_server_times_out() {
    let (address, _) = server(vec![String::new()]);
    assert_refused(capture(&tempdir().unwrap(), &address).args(["--timeout", "1s"]), "nothing came for 1 s");
}

#[test]
fn an_interrupted_or_killed_capture_leaves_no_folder() {
    for (ending, leftovers) in [(Signal::INT, 0), (Signal::KILL, 1)] {
        let (folder, (address, requests)) = (tempdir().unwrap(), server(vec![String::new()]));
        let mut child = capture(&folder, &address).spawn().unwrap();
        requests.recv().unwrap();
        signal(&child, ending);
        assert!(!child.wait().unwrap().success());
        let names = names_in(folder.path());
        assert!(
            names.len() == leftovers && names.iter().all(|name| name.starts_with(".whyoom-unfinished")),
            "{names:?}"
        );
    }
}
