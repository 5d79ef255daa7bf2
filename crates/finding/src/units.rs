use std::fmt;
use std::str::FromStr;

/// A size that prints as people read it (`163 KiB`, `1.5 GiB`) and parses as the JVM does (`256m`).
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Bytes(pub u64);

impl fmt::Display for Bytes {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.0 < 1024 {
            return f.pad(&format!("{} B", self.0));
        }
        let (mut value, mut unit) = (self.0 as f64 / 1024.0, "KiB");
        for larger in ["MiB", "GiB", "TiB"] {
            if value >= 1023.5 {
                (value, unit) = (value / 1024.0, larger);
            }
        }
        let decimals = usize::from(value < 9.95);
        f.pad(&format!("{value:.decimals$} {unit}"))
    }
}

impl FromStr for Bytes {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let wrong = || format!("'{text}' is not a size such as 512m or 2GiB");
        let lower = text.trim().to_ascii_lowercase();
        let (number, unit) = lower.split_at(lower.find(|c: char| c.is_ascii_alphabetic()).unwrap_or(lower.len()));
        let shift = match unit.trim_end_matches('b').trim_end_matches('i') {
            "" => 0,
            "k" => 10,
            "m" => 20,
            "g" => 30,
            "t" => 40,
            _ => return Err(wrong()),
        };
        let value: f64 = number.trim().parse().ok().filter(|value| *value >= 0.0).ok_or_else(wrong)?;
        Ok(Self((value * (1u64 << shift) as f64) as u64))
    }
}

/// A number that prints with commas between thousands.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Count(pub u64);

impl fmt::Display for Count {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut text = self.0.to_string();
        for at in (1..text.len()).rev().skip(2).step_by(3) {
            text.insert(at, ',');
        }
        f.pad(&text)
    }
}

/// A number with its noun: `1 class`, `1,200 classes`.
pub fn counted(count: u64, noun: &str) -> String {
    let plural = match noun.strip_suffix('y') {
        _ if count == 1 => noun.to_owned(),
        Some(stem) if !stem.ends_with(['a', 'e', 'o']) => format!("{stem}ies"),
        _ if noun.ends_with(['s', 'x']) || noun.ends_with("sh") => format!("{noun}es"),
        _ => format!("{noun}s"),
    };
    format!("{} {plural}", Count(count))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn sizes_print_in_the_largest_unit_that_fits() {
        let printed = [1023, 1536, 166_912, 1_048_575, 5 << 30].map(|bytes| Bytes(bytes).to_string());
        assert_eq!(printed, ["1023 B", "1.5 KiB", "163 KiB", "1.0 MiB", "5.0 GiB"]);
    }

    #[test]
    fn sizes_parse_in_jvm_and_kubernetes_spelling() {
        for text in ["256m", "256M", "256Mi", "256 MiB", "0.25g", "268435456"] {
            assert_eq!(text.parse(), Ok(Bytes(256 << 20)), "{text}");
        }
        assert!("-1m".parse::<Bytes>().is_err() && "lots".parse::<Bytes>().is_err());
    }

    #[test]
    fn nouns_agree_with_their_number() {
        let said = [counted(1, "class"), counted(1_234_567, "class"), counted(100, "entry"), counted(1000, "array")];
        assert_eq!(said, ["1 class", "1,234,567 classes", "100 entries", "1,000 arrays"]);
    }
}
