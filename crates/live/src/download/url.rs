use std::fmt;

use ureq::http::Uri;

use super::credentials::Login;

/// An HTTP address. It prints without its login and its query, which may hold secrets.
#[derive(Clone)]
pub struct Url {
    scheme: String,
    pub(super) host: String,
    port: Option<u16>,
    pub(super) path: String,
    query: Option<String>,
    pub(super) login: Option<Login>,
}

impl Url {
    pub fn parse(text: &str) -> Option<Self> {
        let uri: Uri = text.parse().ok()?;
        let login = uri.authority()?.as_str().rsplit_once('@').map(|(login, _)| {
            let (user, password) = login.split_once(':').unwrap_or((login, ""));
            let decode = |text| percent_encoding::percent_decode_str(text).decode_utf8_lossy().into_owned();
            Login { user: decode(user), password: decode(password) }
        });
        Some(Self {
            scheme: uri.scheme_str().filter(|scheme| matches!(*scheme, "http" | "https"))?.to_owned(),
            host: uri.host().filter(|host| !host.is_empty())?.to_ascii_lowercase(),
            port: uri.port_u16(),
            path: uri.path().to_owned(),
            query: uri.query().map(String::from),
            login,
        })
    }

    fn origin(&self) -> String {
        let port = self.port.map(|port| format!(":{port}")).unwrap_or_default();
        format!("{}://{}{port}", self.scheme, self.host)
    }

    pub(super) fn with_query(&self) -> String {
        self.query.as_ref().map_or_else(|| self.to_string(), |query| format!("{self}?{query}"))
    }

    pub(super) fn is_encrypted(&self) -> bool {
        self.scheme == "https"
    }

    /// Whether what is meant for this address may go to `other`: the same server, or its upgrade to HTTPS.
    pub(super) fn trusts(&self, other: &Self) -> bool {
        let service = |url: &Self| (url.is_encrypted(), url.port.unwrap_or(if url.is_encrypted() { 443 } else { 80 }));
        let services = (service(self), service(other));
        self.host == other.host && (services.0 == services.1 || services == ((false, 80), (true, 443)))
    }

    /// Where a `Location` header leads.
    pub(super) fn join(&self, location: &str) -> Option<Self> {
        let folder = self.path.rsplit_once('/').map_or("", |(folder, _)| folder);
        let has_scheme = location.split_once("://").is_some_and(|(scheme, _)| scheme.chars().all(char::is_alphabetic));
        Self::parse(&match location {
            _ if has_scheme => location.to_owned(),
            _ if location.starts_with("//") => format!("{}:{location}", self.scheme),
            _ if location.starts_with('/') => format!("{}{location}", self.origin()),
            _ => format!("{}{folder}/{location}", self.origin()),
        })
    }
}

impl fmt::Display for Url {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}{}", self.origin(), self.path)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn url(text: &str) -> Url {
        Url::parse(text).unwrap()
    }

    #[test]
    fn secrets_are_not_printed() {
        let url = url("https://ann:p%40ss@ci.example:8443/heapDump?token=t");
        assert_eq!(url.to_string(), "https://ci.example:8443/heapDump");
        assert_eq!(url.login.unwrap().password, "p@ss");
    }

    #[test]
    fn redirects_resolve() {
        let join = |location| url("http://a.example/ci/heapDump/").join(location).map(|url| url.with_query());
        assert_eq!(join("heapdump.hprof").unwrap(), "http://a.example/ci/heapDump/heapdump.hprof");
        assert_eq!(join("/login?from=http://x").unwrap(), "http://a.example/login?from=http://x");
        assert_eq!(join("//b.example/x").unwrap(), "http://b.example/x");
        assert_eq!(join("ftp://b.example/x"), None);
    }

    #[test]
    fn trust_ends_at_the_server() {
        let trusts = |from, to| url(from).trusts(&url(to));
        assert!(
            trusts("http://a.example/x", "https://A.example/y") && trusts("https://a.example", "https://a.example:443")
        );
        for other in ["http://a.example", "https://a.example:8443", "https://b.example", "https://a.example@b.example"]
        {
            assert!(!trusts("https://a.example", other), "{other}");
        }
    }
}
