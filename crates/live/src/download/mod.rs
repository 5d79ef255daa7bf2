//! Fetches a heap dump from Jenkins' `/heapDump`, Spring's `/actuator/heapdump` or the like.

mod credentials;
mod url;

use std::io::{Read, Seek, SeekFrom, Write};
use std::path::Path;
use std::sync::mpsc::{self, RecvTimeoutError, SyncSender};
use std::time::{Duration, Instant};

use ureq::http::Response;
use ureq::tls::{RootCerts, TlsConfig};
use ureq::{Agent, Body};
pub use url::Url;

use crate::dump::DUMP_NAME;
use crate::staging::{Staging, require_space};
use crate::{Capture, Error, Patience, create_private_file};

const MOST_REDIRECTS: usize = 10;
const CHUNK: u64 = 256 << 10;
const HOW_TO_LOG_IN: &str = "Set WHYOOM_USER and WHYOOM_PASSWORD (for Jenkins, an administrator's API token) or \
    WHYOOM_TOKEN, or add the host to ~/.netrc";

pub struct Download<'a> {
    pub url: &'a Url,
    pub folder: &'a Path,
    pub patience: &'a Patience,
}

/// What the thread that talks to the server passes on.
enum Piece {
    /// The length if the server gave one, and whether a cut would be noticed.
    Start {
        length: Option<u64>,
        is_framed: bool,
    },
    Data(Vec<u8>),
    End,
    Failure(String),
}

impl Download<'_> {
    /// Calls `before_pause` once nothing here stands in the way, and before the server is asked.
    pub fn run(&self, before_pause: impl FnOnce()) -> Result<Capture, Error> {
        let staging = Staging::new(self.folder, 0)?;
        before_pause();
        self.receive(&staging.path().join(DUMP_NAME))?;
        Capture::commit(staging, self.folder, Vec::new())
    }

    fn receive(&self, path: &Path) -> Result<(), Error> {
        // On its own thread, a stalled read cannot keep us from giving up.
        let (sender, receiver) = mpsc::sync_channel(4);
        let url = self.url.clone();
        std::thread::spawn(move || sender.send(fetch(&url, &sender).map_or_else(Piece::Failure, |()| Piece::End)));
        let mut file = create_private_file(path)?;
        let (mut heard, mut is_trusted) = (Instant::now(), false);
        while !self.patience.is_interrupted() {
            match receiver.recv_timeout(Duration::from_millis(50)) {
                Ok(Piece::Start { length, is_framed }) => {
                    require_space(path.parent().unwrap_or(path), length.unwrap_or(0))?;
                    is_trusted = is_framed;
                }
                Ok(Piece::Data(bytes)) => file.write_all(&bytes).map_err(Error::io("write", path))?,
                Ok(Piece::End) if is_trusted || !lacks_its_end(path).map_err(Error::io("read", path))? => return Ok(()),
                Ok(Piece::End) | Err(RecvTimeoutError::Disconnected) => {
                    return Err(self.failed("the dump was cut short"));
                }
                Ok(Piece::Failure(why)) => return Err(self.failed(&why)),
                Err(RecvTimeoutError::Timeout) if heard.elapsed() < self.patience.timeout => continue,
                Err(RecvTimeoutError::Timeout) => {
                    let seconds = self.patience.timeout.as_secs();
                    return Err(self.failed(&format!("nothing came for {seconds} s; --timeout waits longer")));
                }
            }
            heard = Instant::now();
        }
        Err(Error::Interrupted)
    }

    fn failed(&self, why: &str) -> Error {
        Error::Download { url: self.url.to_string(), why: why.to_owned() }
    }
}

fn fetch(url: &Url, sender: &SyncSender<Piece>) -> Result<(), String> {
    let response = follow_redirects(url)?;
    let length = response.body().content_length();
    let is_framed = length.is_some() || response.headers().contains_key("transfer-encoding");
    let mut body = response.into_body().into_reader();
    let mut next = |most| {
        let mut bytes = Vec::new();
        let outcome = body.by_ref().take(most).read_to_end(&mut bytes);
        outcome.map(|_| bytes).map_err(|error| format!("the dump was cut short ({error})"))
    };
    let send = |piece| sender.send(piece).map_err(|error| error.to_string());
    let mut bytes = next(512)?;
    require_dump(&bytes)?;
    send(Piece::Start { length, is_framed })?;
    while !bytes.is_empty() {
        send(Piece::Data(bytes))?;
        bytes = next(CHUNK)?;
    }
    Ok(())
}

fn follow_redirects(first: &Url) -> Result<Response<Body>, String> {
    let tls = TlsConfig::builder().root_certs(RootCerts::PlatformVerifier);
    #[expect(deprecated, reason = "ring lacks post-quantum key exchange, but builds in seconds")]
    let tls = tls.unversioned_rustls_crypto_provider(rustls::crypto::ring::default_provider().into()).build();
    let config = Agent::config_builder().max_redirects(0).http_status_as_error(false).tls_config(tls);
    let agent = config.user_agent(concat!("whyoom/", env!("CARGO_PKG_VERSION"))).build().new_agent();
    let authorization = credentials::authorization(first);
    let mut url = first.clone();
    for _ in 0..MOST_REDIRECTS {
        let mut request = agent.get(url.with_query());
        let offered = authorization.as_ref().filter(|_| first.trusts(&url));
        if let Some(authorization) = offered {
            request = request.header("authorization", authorization);
        }
        let response = request.call().map_err(|error| match error {
            // This one quotes the address.
            ureq::Error::BadUri(_) => "the address is not valid".to_owned(),
            error => error.to_string(),
        })?;
        let status = response.status();
        match status.as_u16() {
            200 => return Ok(response),
            301..=303 | 307 | 308 => url = redirected(&url, &response)?,
            401 | 403 if offered.is_some() => {
                return Err(format!("the server refused the credentials ({status}). {HOW_TO_LOG_IN}"));
            }
            401 | 403 if !first.trusts(&url) => {
                return Err(format!(
                    "it leads to {url}, which wants a login ({status}); credentials go to no other host"
                ));
            }
            401 | 403 => return Err(format!("the server wants a login ({status}). {HOW_TO_LOG_IN}")),
            404 => {
                return Err(format!(
                    "{status}. Jenkins serves /heapDump, and Spring /actuator/heapdump if it is exposed"
                ));
            }
            _ => return Err(format!("the server answered {status}")),
        }
    }
    Err(format!("it redirects without end, as login pages do. {HOW_TO_LOG_IN}"))
}

fn redirected(from: &Url, response: &Response<Body>) -> Result<Url, String> {
    let location = response.headers().get("location").and_then(|location| location.to_str().ok());
    match location.and_then(|location| from.join(location)) {
        Some(to) if from.is_encrypted() && !to.is_encrypted() => {
            Err(format!("it leads to {to}, which is not encrypted"))
        }
        Some(to) => Ok(to),
        None => Err("the server redirects to no HTTP address".to_owned()),
    }
}

fn require_dump(head: &[u8]) -> Result<(), String> {
    let text = String::from_utf8_lossy(head);
    if head.starts_with(b"JAVA PROFILE") || head.starts_with(&[0x1f, 0x8b]) {
        Ok(())
    } else if text.trim_start_matches('\u{feff}').trim_start().starts_with('<') {
        Err(format!("a web page came back instead of a heap dump, most likely a login page. {HOW_TO_LOG_IN}"))
    } else {
        Err("what came back is not an HPROF heap dump".to_owned())
    }
}

/// A dump in segments ends with an empty record of tag 0x2c. Other kinds have no such mark.
fn lacks_its_end(path: &Path) -> std::io::Result<bool> {
    let (mut file, mut head, mut tail) = (std::fs::File::open(path)?, [0; 18], [0; 9]);
    if file.read_exact(&mut head).is_err() {
        return Ok(true);
    }
    file.seek(SeekFrom::End(-9))?;
    file.read_exact(&mut tail)?;
    Ok(&head == b"JAVA PROFILE 1.0.2" && !matches!(tail, [0x2c, _, _, _, _, 0, 0, 0, 0]))
}
