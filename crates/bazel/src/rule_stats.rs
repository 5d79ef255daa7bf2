//! The tables of `bazel dump --rules`.

/// One row: a rule or an aspect.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct RuleStat {
    pub name: String,
    pub is_aspect: bool,
    pub count: u64,
    pub actions: u64,
    /// `None` unless the server ran with the memory tracker.
    pub bytes: Option<u64>,
    /// Counted from 1.
    pub line: u64,
}

pub fn is_rule_stats(head: &[u8]) -> bool {
    String::from_utf8_lossy(head).lines().any(|line| Header::parse(line).is_some())
}

pub fn read_rule_stats(lines: impl IntoIterator<Item = impl AsRef<str>>) -> Vec<RuleStat> {
    let mut header = None;
    let mut stats = Vec::new();
    for (line, number) in lines.into_iter().zip(1..) {
        header = Header::parse(line.as_ref()).or(header);
        stats.extend(header.and_then(|header| header.row(line.as_ref(), number)));
    }
    stats
}

#[derive(Clone, Copy)]
struct Header {
    is_aspect: bool,
    /// The words before the table's own, such as the timestamp of a CI log.
    prefix: usize,
    has_bytes: bool,
}

impl Header {
    fn parse(line: &str) -> Option<Self> {
        let words: Vec<&str> = line.trim_start_matches('\u{feff}').split_whitespace().collect();
        let prefix = words.windows(3).position(|three| matches!(three, ["RULE" | "ASPECT", "COUNT", "ACTIONS"]))?;
        Some(Self { is_aspect: words[prefix] == "ASPECT", prefix, has_bytes: words.contains(&"BYTES") })
    }

    fn row(self, line: &str, number: u64) -> Option<RuleStat> {
        let mut words = line.split_ascii_whitespace().skip(self.prefix);
        let name = words.next()?.to_owned();
        let (count, actions) = (grouped(words.next()?)?, grouped(words.next()?)?);
        let bytes = if self.has_bytes { Some(grouped(words.next()?)?) } else { None };
        Some(RuleStat { name, is_aspect: self.is_aspect, count, actions, bytes, line: number })
    }
}

/// A whole number with the separators of any locale.
fn grouped(word: &str) -> Option<u64> {
    word.replace([',', '.', '\'', '’', '\u{a0}', '\u{202f}'], "").parse().ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn both_tables_are_read_in_any_locale() {
        let text = "Warning: for developers\n\nRULE  COUNT  ACTIONS  BYTES  EACH\ngen  1,200  30  2.400.000  2.000\n\n\
                    ASPECT  COUNT  ACTIONS  BYTES  EACH\nlint  7  0  0  0\nINFO: done in 3 s\n";
        let stats = read_rule_stats(text.lines());
        let rows: Vec<_> = stats.iter().map(|s| (&*s.name, s.is_aspect, s.count, s.bytes, s.line)).collect();
        assert_eq!(rows, [("gen", false, 1200, Some(2_400_000), 4), ("lint", true, 7, Some(0), 7)]);
        assert!(is_rule_stats(text.as_bytes()) && !is_rule_stats(b"RULE one: COUNT the ACTIONS"));
    }

    #[test]
    fn bytes_are_unknown_without_the_tracker() {
        let stats = read_rule_stats(["12:00 RULE COUNT ACTIONS", "12:00 gen 5 10"]);
        assert_eq!((&*stats[0].name, stats[0].actions, stats[0].bytes), ("gen", 10, None));
    }
}
