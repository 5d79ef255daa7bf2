//! Who may ask. A dump holds secrets, and other users and other sites can reach loopback too.

use std::sync::Mutex;

use anyhow::{Result, anyhow};
use axum::http::header::{HOST, ORIGIN};
use axum::http::{HeaderMap, Method};

use super::lock;

pub const HEADERS: [(&str, &str); 5] = [
    (
        "content-security-policy",
        "default-src 'none'; style-src 'self'; script-src 'self'; connect-src 'self'; img-src 'self'; \
         form-action 'self'; base-uri 'none'; frame-ancestors 'none'",
    ),
    ("cache-control", "no-store"),
    ("cross-origin-resource-policy", "same-origin"),
    ("referrer-policy", "same-origin"),
    ("x-content-type-options", "nosniff"),
];

/// The token is the first part of every path. A cookie would also be sent to every other port of the machine.
pub struct Guard {
    pub token: String,
    /// Stands for the token once, because other users can read the browser's command line.
    ticket: Mutex<Option<String>>,
}

pub enum Admission<'a> {
    Page(&'a str),
    /// The ticket, or the token without its slash.
    ToStart,
    Refused(&'static str),
}

impl Guard {
    /// With its ticket.
    pub fn new() -> Result<(Self, String)> {
        let ticket = secret()?;
        Ok((Self { token: secret()?, ticket: Mutex::new(Some(ticket.clone())) }, ticket))
    }

    pub fn admit<'a>(&self, method: &Method, path: &'a str, headers: &HeaderMap) -> Admission<'a> {
        let host = headers.get(HOST).and_then(|host| host.to_str().ok()).unwrap_or_default();
        if !is_loopback(host) {
            return Admission::Refused("This server answers only to localhost and 127.0.0.1.");
        }
        let is_own = |origin| origin == format!("http://{host}").as_str();
        if !headers.get(ORIGIN).map_or(method.is_safe(), is_own) {
            return Admission::Refused("This request comes from another site.");
        }
        let path = path.trim_start_matches('/');
        match path.split_once('/') {
            Some((token, page)) if is_same(token, &self.token) => Admission::Page(page),
            None if is_same(path, &self.token) => Admission::ToStart,
            None if lock(&self.ticket).take_if(|ticket| is_same(path, ticket)).is_some() => Admission::ToStart,
            _ => Admission::Refused("Use the whole address that `whyoom open` printed."),
        }
    }
}

/// Any port will do: a tunnel may have another than the server.
fn is_loopback(host: &str) -> bool {
    let name = host.rsplit_once(':').filter(|(_, port)| port.parse::<u16>().is_ok()).map_or(host, |(name, _)| name);
    matches!(name, "127.0.0.1" | "localhost" | "[::1]")
}

fn secret() -> Result<String> {
    let mut bytes = [0; 16];
    getrandom::fill(&mut bytes).map_err(|error| anyhow!("the system gives no random numbers for a token: {error}"))?;
    Ok(format!("{:032x}", u128::from_ne_bytes(bytes)))
}

/// In a time that does not tell how much of it was right.
fn is_same(given: &str, secret: &str) -> bool {
    given.len() == secret.len()
        && given.bytes().zip(secret.bytes()).fold(0, |differences, (a, b)| differences | a ^ b) == 0
}
