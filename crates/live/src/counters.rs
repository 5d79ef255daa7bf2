//! HotSpot's performance counters, from the bytes of an hsperfdata file (layout version 2).

use std::collections::BTreeMap;

const MAGIC: [u8; 4] = [0xca, 0xfe, 0xc0, 0xc0];
const PROLOGUE_LENGTH: usize = 32;
const ENTRY_HEADER_LENGTH: usize = 20;

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Counters(BTreeMap<String, Value>);

#[derive(Clone, Debug, PartialEq, Eq)]
enum Value {
    Number(i64),
    Text(String),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum CountersError {
    #[error("not an hsperfdata file")]
    Foreign,
    #[error("hsperfdata layout {0} is not known")]
    Version(u8),
    #[error("the JVM is still starting")]
    NotReady,
}

impl Counters {
    /// The JVM adds entries while we read, so a damaged entry ends the list and is no error.
    pub fn parse(bytes: &[u8]) -> Result<Self, CountersError> {
        let prologue = bytes.first_chunk::<PROLOGUE_LENGTH>().filter(|prologue| prologue.starts_with(&MAGIC));
        let &[_, _, _, _, byte_order, major, _, accessible, ..] = prologue.ok_or(CountersError::Foreign)?;
        if major != 2 {
            return Err(CountersError::Version(major));
        }
        if accessible == 0 {
            return Err(CountersError::NotReady);
        }
        let file = View { bytes, little_endian: byte_order == 1 };
        let mut rest = file.size(24).and_then(|first| file.split_at(first)).map(|(_, rest)| rest);
        let entries = std::iter::from_fn(|| {
            let length = rest?.size(0).filter(|length| *length >= ENTRY_HEADER_LENGTH)?;
            let (entry, after) = rest?.split_at(length)?;
            rest = Some(after);
            Some(entry)
        });
        Ok(Self(entries.take(file.size(28).unwrap_or(0)).filter_map(View::counter).collect()))
    }

    /// From lines as `jcmd PID PerfCounter.print` gives them.
    #[cfg(test)]
    pub(crate) fn from_text(reply: &str) -> Self {
        let value =
            |text: &str| text.parse().map_or_else(|_| Value::Text(text.trim_matches('"').into()), Value::Number);
        let pairs = reply.lines().filter_map(|line| line.split_once('='));
        Self(pairs.map(|(name, text)| (name.to_owned(), value(text))).collect())
    }

    pub fn number(&self, name: &str) -> Option<u64> {
        match self.0.get(name)? {
            Value::Number(number) => u64::try_from(*number).ok(),
            Value::Text(_) => None,
        }
    }

    pub fn text(&self, name: &str) -> Option<&str> {
        match self.0.get(name)? {
            Value::Text(text) => Some(text),
            Value::Number(_) => None,
        }
    }
}

#[derive(Clone, Copy)]
struct View<'a> {
    bytes: &'a [u8],
    little_endian: bool,
}

impl View<'_> {
    fn split_at(self, at: usize) -> Option<(Self, Self)> {
        let (before, after) = self.bytes.split_at_checked(at)?;
        Some((Self { bytes: before, ..self }, Self { bytes: after, ..self }))
    }

    fn big_endian<const N: usize>(self, at: usize) -> Option<[u8; N]> {
        let mut bytes = *self.bytes.get(at..)?.first_chunk::<N>()?;
        if self.little_endian {
            bytes.reverse();
        }
        Some(bytes)
    }

    fn size(self, at: usize) -> Option<usize> {
        usize::try_from(i32::from_be_bytes(self.big_endian(at)?)).ok()
    }

    fn counter(self) -> Option<(String, Value)> {
        let (name_at, elements, data_at) = (self.size(4)?, self.size(8)?, self.size(16)?);
        let value = match (self.bytes.get(12)?, elements) {
            (b'J', 0) => Value::Number(i64::from_be_bytes(self.big_endian(data_at)?)),
            (b'B', _) => Value::Text(up_to_nul(self.bytes.get(data_at..)?.get(..elements)?)),
            _ => return None,
        };
        Some((up_to_nul(self.bytes.get(name_at..)?), value))
    }
}

fn up_to_nul(bytes: &[u8]) -> String {
    String::from_utf8_lossy(bytes.split(|byte| *byte == 0).next().unwrap_or_default()).into_owned()
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    fn file(counters: &Counters, little_endian: bool) -> Vec<u8> {
        let ordered = |mut bytes: Vec<u8>| {
            if little_endian {
                bytes.reverse();
            }
            bytes
        };
        let int = |value: usize| ordered((value as i32).to_be_bytes().to_vec());
        let flags = vec![u8::from(little_endian), 2, 0, 1];
        let mut bytes = [MAGIC.to_vec(), flags, vec![0; 16], int(PROLOGUE_LENGTH), int(counters.0.len())].concat();
        for (name, value) in &counters.0 {
            let (kind, elements, data) = match value {
                Value::Number(number) => (b'J', 0, ordered(number.to_be_bytes().to_vec())),
                Value::Text(text) => (b'B', text.len() + 3, [text.as_bytes(), &[0; 3]].concat()),
            };
            let data_at = ENTRY_HEADER_LENGTH + name.len() + 1;
            let sizes = [int(data_at + data.len()), int(ENTRY_HEADER_LENGTH), int(elements)].concat();
            bytes.extend([sizes, vec![kind, 0, 0, 0], int(data_at), name.clone().into_bytes(), vec![0], data].concat());
        }
        bytes
    }

    fn counters() -> impl Strategy<Value = Counters> {
        let value = prop_oneof![any::<i64>().prop_map(Value::Number), "[ -~]{0,20}".prop_map(Value::Text)];
        prop::collection::btree_map("[a-z.]{1,20}", value, 0..12).prop_map(Counters)
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

        #[test]
        fn either_byte_order_reads_back(counters in counters(), little_endian: bool) {
            prop_assert_eq!(Counters::parse(&file(&counters, little_endian)), Ok(counters));
        }

        #[test]
        fn a_cut_file_gives_only_true_counters(counters in counters(), cut: prop::sample::Index) {
            let bytes = file(&counters, true);
            let cut = cut.index(bytes.len());
            match Counters::parse(&bytes[..cut]) {
                Ok(read) => prop_assert!(read.0.iter().all(|(name, value)| counters.0.get(name) == Some(value))),
                Err(_) => prop_assert!(cut < PROLOGUE_LENGTH),
            }
        }

        #[test]
        fn damage_spares_the_counters_before_it(
            counters in counters(),
            damage in prop::collection::vec(any::<(prop::sample::Index, u8)>(), 1..20),
        ) {
            let mut all = counters;
            all.0.insert("!first".into(), Value::Number(7));
            all.0.insert("~last".into(), Value::Number(8));
            let spared = file(&Counters::from_text("!first=7"), true).len();
            let mut bytes = file(&all, true);
            for (at, byte) in damage {
                *at.get_mut(&mut bytes[spared..]) = byte;
            }
            prop_assert_eq!(Counters::parse(&bytes).unwrap().number("!first"), Some(7));
        }

        #[test]
        fn noise_after_the_magic_ends(noise in prop::collection::vec(prop_oneof![Just(0), any::<u8>()], 24..400)) {
            let bytes = [&MAGIC[..], &[1, 2, 0, 1], &noise].concat();
            prop_assert!(Counters::parse(&bytes).unwrap().0.len() <= bytes.len() / ENTRY_HEADER_LENGTH);
        }
    }

    #[test]
    fn refusals_name_their_cause() {
        let with = |at: usize, byte| {
            let mut bytes = file(&Counters::default(), true);
            bytes[at] = byte;
            Counters::parse(&bytes).unwrap_err()
        };
        let expected = [CountersError::Foreign, CountersError::Version(1), CountersError::NotReady];
        assert_eq!([with(0, 0), with(5, 1), with(7, 0)], expected);
    }
}
