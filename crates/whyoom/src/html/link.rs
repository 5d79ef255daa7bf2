use std::fmt::{self, Display};

/// A relative URL of one of the explorer's views.
#[derive(Clone, Debug, Default)]
pub struct Link {
    pub page: String,
    pairs: Vec<(String, String)>,
}

impl Link {
    pub fn parse(page: &str, query: &str) -> Self {
        Self { page: page.to_owned(), pairs: form_urlencoded::parse(query.as_bytes()).into_owned().collect() }
    }

    /// A view of the dump with that number.
    pub fn to(page: &str, dump: usize) -> Self {
        Self::parse(page, "").and("dump", dump)
    }

    pub fn object(dump: usize, address: &str) -> Self {
        Self::to("object", dump).and("address", address)
    }

    pub fn and(mut self, key: &str, value: impl Display) -> Self {
        self.pairs.push((key.to_owned(), value.to_string()));
        self
    }

    /// The same view with another value for `key`.
    pub fn with(&self, key: &str, value: impl Display) -> Self {
        self.without(|known, _| known == key).and(key, value)
    }

    pub fn without(&self, is_dropped: impl Fn(&str, &str) -> bool) -> Self {
        let pairs = self.pairs.iter().filter(|(key, value)| !is_dropped(key, value)).cloned().collect();
        Self { page: self.page.clone(), pairs }
    }

    /// Empty if it is absent.
    pub fn get(&self, key: &str) -> &str {
        self.pairs.iter().find(|(known, _)| known == key).map_or("", |(_, value)| value)
    }

    pub fn all(&self, key: &str) -> Vec<String> {
        self.pairs
            .iter()
            .filter(|(known, value)| known == key && !value.is_empty())
            .map(|(_, value)| value.clone())
            .collect()
    }

    pub fn number(&self, key: &str) -> Option<usize> {
        self.get(key).parse().ok()
    }
}

impl Display for Link {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let query = form_urlencoded::Serializer::new(String::new()).extend_pairs(&self.pairs).finish();
        write!(f, "./{}{}{query}", self.page, if query.is_empty() { "" } else { "?" })
    }
}
