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
}

#[derive(Default)]
pub struct RuleStatsReader {
    header: Option<Header>,
    pub stats: Vec<RuleStat>,
}

impl RuleStatsReader {
    pub fn read(&mut self, line: &str) {
        if let Some(header) = Header::parse(line) {
            self.header = Some(header);
        } else if !line.trim().is_empty() {
            let row = self.header.and_then(|header| header.row(line));
            // The first other line ends the table.
            self.header = self.header.filter(|_| row.is_some());
            self.stats.extend(row);
        }
    }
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
        let words: Vec<&str> = line.contains("ACTIONS").then(|| line.split_whitespace().collect())?;
        let prefix = words.windows(3).position(|three| matches!(three, ["RULE" | "ASPECT", "COUNT", "ACTIONS"]))?;
        Some(Self { is_aspect: words[prefix] == "ASPECT", prefix, has_bytes: words.contains(&"BYTES") })
    }

    fn row(self, line: &str) -> Option<RuleStat> {
        let mut words = line.split_ascii_whitespace().skip(self.prefix);
        let name = words.next()?.to_owned();
        let (count, actions) = (grouped(words.next()?)?, grouped(words.next()?)?);
        let bytes = if self.has_bytes { Some(grouped(words.next()?)?) } else { None };
        Some(RuleStat { name, is_aspect: self.is_aspect, count, actions, bytes })
    }
}

/// A whole number with the separators of any locale.
fn grouped(word: &str) -> Option<u64> {
    word.replace([',', '.', '\'', '’', '\u{a0}', '\u{202f}'], "").parse().ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(text: &str) -> Vec<RuleStat> {
        let mut reader = RuleStatsReader::default();
        text.lines().for_each(|line| reader.read(line));
        reader.stats
    }

    #[test]
    fn both_tables_are_read_in_any_locale() {
        let text = "Warning: for developers\n\nRULE  COUNT  ACTIONS  BYTES  EACH\ngen  1,200  30  2.400.000  2.000\n\n\
                    ASPECT  COUNT  ACTIONS  BYTES  EACH\nlint  7  0  0  0\nINFO: done\nnot 1 2 3 4";
        let stats = read(text);
        let rows: Vec<_> = stats.iter().map(|s| (&*s.name, s.is_aspect, s.count, s.bytes)).collect();
        assert_eq!(rows, [("gen", false, 1200, Some(2_400_000)), ("lint", true, 7, Some(0))]);
    }

    #[test]
    fn bytes_are_unknown_without_the_tracker() {
        let stats = read("ci> RULE COUNT ACTIONS\nci> gen 5 10");
        assert_eq!((&*stats[0].name, stats[0].actions, stats[0].bytes), ("gen", 10, None));
    }
}
