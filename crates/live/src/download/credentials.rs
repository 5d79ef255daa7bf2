//! Finds the `Authorization` header for a server. Nothing here implements `Debug` or `Display`.

use std::env;
use std::path::PathBuf;

use base64::prelude::{BASE64_STANDARD, Engine};

use super::Url;

#[derive(Clone, Default)]
pub struct Login {
    pub user: String,
    pub password: String,
}

pub fn authorization(url: &Url) -> Option<String> {
    let variable = |name| env::var(name).ok().filter(|value| !value.is_empty());
    let pair = |user, password| Some(Login { user: variable(user)?, password: variable(password)? });
    let basic = |Login { user, password }| format!("Basic {}", BASE64_STANDARD.encode(format!("{user}:{password}")));
    // The variables of the Jenkins command line are not for other servers.
    let jenkins = || pair("JENKINS_USER_ID", "JENKINS_API_TOKEN").filter(|_| url.path.contains("/heapDump"));
    let given = url.login.clone().or_else(|| pair("WHYOOM_USER", "WHYOOM_PASSWORD")).map(basic);
    let token = || variable("WHYOOM_TOKEN").map(|token| format!("Bearer {}", token.trim()));
    given.or_else(token).or_else(|| jenkins().or_else(|| netrc_login(&netrc()?, &url.host)).map(basic))
}

fn netrc() -> Option<String> {
    let in_home =
        || [".netrc", "_netrc"].iter().filter_map(|name| Some(env::home_dir()?.join(name))).find(|file| file.exists());
    let bytes = std::fs::read(env::var_os("NETRC").map(PathBuf::from).or_else(in_home)?).ok()?;
    Some(String::from_utf8_lossy(&bytes).into_owned())
}

fn netrc_login(netrc: &str, host: &str) -> Option<Login> {
    let mut words = netrc_words(netrc).into_iter();
    let mut found: Option<Login> = None;
    while let Some(keyword) = words.next() {
        let value = if keyword == "default" { String::new() } else { words.next().unwrap_or_default() };
        match (keyword.as_str(), &mut found) {
            ("machine" | "default", Some(_)) => break,
            ("machine", None) if !value.eq_ignore_ascii_case(host) => {}
            ("machine" | "default", None) => found = Some(Login::default()),
            ("login", Some(login)) => login.user = value,
            ("password", Some(login)) => login.password = value,
            _ => {}
        }
    }
    found
}

/// Leaves out comments and macros, and undoes quoting.
fn netrc_words(netrc: &str) -> Vec<String> {
    let mut words: Vec<String> = Vec::new();
    let mut lines = netrc.trim_start_matches('\u{feff}').lines();
    while let Some(line) = lines.next() {
        let mut rest = line.trim_start();
        if rest.starts_with("macdef") {
            lines.find(|line| line.trim().is_empty());
            continue;
        }
        while !rest.is_empty() && (!rest.starts_with('#') || words.last().is_some_and(|word| word == "password")) {
            let (word, after) = first_word(rest);
            words.push(word);
            rest = after.trim_start();
        }
    }
    words
}

fn first_word(text: &str) -> (String, &str) {
    let Some(quoted) = text.strip_prefix('"') else {
        let (word, rest) = text.split_once(char::is_whitespace).unwrap_or((text, ""));
        return (word.to_owned(), rest);
    };
    let (mut word, mut characters) = (String::new(), quoted.chars());
    while let Some(character) = characters.next().filter(|character| *character != '"') {
        word.extend(if character == '\\' { characters.next() } else { Some(character) });
    }
    (word, characters.as_str())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn netrc_gives_each_host_its_own_login() {
        let netrc = "\u{feff}# machine b.example login no\r\nmachine a.example login machine password #1 # note\r\n\
            macdef init\r\nmachine b.example login no\r\n\r\nmachine B.example\r\n\tlogin bo\r\n\tpassword \"x \\\"y\"\r\n";
        let login =
            |netrc: &str, host| netrc_login(netrc, host).map(|login| format!("{}:{}", login.user, login.password));
        assert_eq!(login(netrc, "a.example").unwrap(), "machine:#1");
        assert_eq!(login(netrc, "b.example").unwrap(), "bo:x \"y");
        assert_eq!(login(netrc, "c.example"), None);
        assert_eq!(login(&format!("{netrc}default login any password z"), "c.example").unwrap(), "any:z");
    }
}
