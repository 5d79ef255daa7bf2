//! Numbers, sizes and times inside a line.

use super::pattern;

/// Larger sizes mean "no limit" or damage. Refusing them keeps every later sum from overflowing.
const MAX_SIZE: f64 = (1u64 << 50) as f64;

pub(crate) fn after<'a>(text: &'a str, marker: &str) -> Option<&'a str> {
    text.split_once(marker).map(|(_, rest)| rest)
}

pub(crate) fn between<'a>(text: &'a str, open: &str, close: &str) -> Option<&'a str> {
    after(text, open)?.split_once(close).map(|(inside, _)| inside)
}

/// The whole number at the start of the text.
pub(crate) fn integer(text: &str) -> Option<u64> {
    let digits = text.trim_start().split(|c: char| !c.is_ascii_digit()).next()?;
    digits.parse().ok().filter(|number| (*number as f64) < MAX_SIZE)
}

/// A number with a decimal point or comma.
pub(crate) fn decimal(text: &str) -> Option<f64> {
    text.replace(',', ".").parse().ok().filter(|number: &f64| number.is_finite())
}

/// The size at the start of the text: `512m`, `214,9M`, `44.00 MB`, `1Gi`, or plain bytes.
pub(crate) fn size(text: &str) -> Option<u64> {
    let text = text.trim_start();
    let (number, unit) = text.split_at(text.find(|c| !matches!(c, '0'..='9' | '.' | ',')).unwrap_or(text.len()));
    let unit = unit.strip_prefix(' ').unwrap_or(unit).split(|c: char| !c.is_ascii_alphabetic()).next()?;
    let shift = match unit.trim_end_matches(['b', 'B']).trim_end_matches('i') {
        "k" | "K" => 10,
        "m" | "M" => 20,
        "g" | "G" => 30,
        "t" | "T" => 40,
        _ => 0,
    };
    let bytes = decimal(number.trim_end_matches(['.', ',']))? * (1u64 << shift) as f64;
    (bytes < MAX_SIZE).then_some(bytes as u64)
}

/// The last ISO 8601 time in the text, in seconds since 1970. One without a zone is taken as UTC.
pub(crate) fn epoch_seconds(text: &str) -> Option<f64> {
    let times = pattern!(r"\d{4}-\d\d-\d\d[T ]\d\d:\d\d:\d\d(?:[.,]\d+)?(?:[+-]\d\d:?\d\d)?");
    let time = times.find_iter(text).last()?.as_str();
    let field = |from: usize, to: usize| time.get(from..to)?.parse::<i64>().ok();
    let days = days_since_1970(field(0, 4)?, field(5, 7)?, field(8, 10)?);
    let zone_at = time[17..].find(['+', '-']).map_or(time.len(), |at| at + 17);
    let zone = time[zone_at..].replace(':', "").parse::<i64>().map_or(0, |zone| zone / 100 * 60 + zone % 100);
    let minutes = (days * 24 + field(11, 13)?) * 60 + field(14, 16)? - zone;
    Some(minutes as f64 * 60.0 + decimal(&time[17..zone_at])?)
}

fn days_since_1970(year: i64, month: i64, day: i64) -> i64 {
    // Years that start in March have their leap day last.
    let (year, month) = if month > 2 { (year, month - 3) } else { (year - 1, month + 9) };
    365 * year + year / 4 - year / 100 + year / 400 + (153 * month + 2) / 5 + day - 719_469
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn sizes_are_read_in_every_spelling() {
        for text in ["1536k,", "1,5M(2,0M)", "1.50 MB (98%)", "1536 kB", "1572864, limit", "1572864 bytes", "1.5Mi"] {
            assert_eq!(size(text), Some(1536 << 10), "{text}");
        }
        assert_eq!([size("unlimited"), size("-1"), size("9007199254740988kB")], [None; 3]);
    }

    #[test]
    fn times_respect_their_zone() {
        assert_eq!(epoch_seconds("1970-01-01T00:00:01.500Z"), Some(1.5));
        assert_eq!(epoch_seconds("[2024-02-29T05:30:00,000+0530]"), Some(1_709_164_800.0));
        assert_eq!(epoch_seconds("2024-02-28T16:00:00-08:00"), Some(1_709_164_800.0));
    }
}
