use anstream::adapter::strip_str;
use unicode_width::{UnicodeWidthChar, UnicodeWidthStr};

/// Whether a terminal would obey this character, or reorder or hide text for it.
pub fn is_unsafe(c: char) -> bool {
    c.is_control()
        || matches!(c, '\u{61c}' | '\u{200b}' | '\u{200e}' | '\u{200f}' | '\u{2028}'..='\u{202e}')
        || matches!(c, '\u{2066}'..='\u{2069}' | '\u{feff}')
}

/// Foreign text as one harmless line: control and bidi characters are shown as escapes.
pub fn safe(text: &str) -> String {
    let mut shown = String::with_capacity(text.len());
    for c in text.chars() {
        if is_unsafe(c) { shown.extend(c.escape_default()) } else { shown.push(c) }
    }
    shown
}

/// The columns that text takes, without its colour.
pub fn width(text: &str) -> usize {
    strip_str(text).map(UnicodeWidthStr::width).sum()
}

/// Uncoloured text cut to `columns`, with an ellipsis where it was cut.
pub fn clip(text: &str, columns: usize) -> String {
    if text.width() <= columns {
        return text.to_owned();
    }
    let mut used = 0;
    let fits = |c: &char| {
        used += c.width().unwrap_or(0);
        used < columns
    };
    text.chars().take_while(fits).chain(['…']).collect()
}

/// Breaks text at spaces. A long word or a `quoted command` stays whole, so that it can be pasted.
pub fn wrap(text: &str, columns: usize) -> Vec<String> {
    let mut lines: Vec<String> = Vec::new();
    let mut used = 0;
    for word in words(text) {
        let needed = width(word);
        match lines.last_mut() {
            Some(line) if used + 1 + needed <= columns => {
                line.extend([" ", word]);
                used += 1 + needed;
            }
            _ => {
                lines.push(word.to_owned());
                used = needed;
            }
        }
    }
    lines
}

fn words(text: &str) -> impl Iterator<Item = &str> {
    let mut ticks_left = text.matches('`').count() / 2 * 2;
    let is_break = move |c: char| {
        ticks_left = ticks_left.saturating_sub(usize::from(c == '`'));
        c == ' ' && ticks_left.is_multiple_of(2)
    };
    text.split(is_break).filter(|word| !word.is_empty())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn control_and_bidi_characters_are_shown() {
        assert_eq!(safe("a\x1b[2J\n\u{9b}\u{202e}é\\"), r"a\u{1b}[2J\n\u{9b}\u{202e}é\");
    }

    #[test]
    fn commands_are_not_wrapped() {
        assert_eq!(wrap("run `jcmd 1 GC.run`, then a ` b c", 10), ["run", "`jcmd 1 GC.run`,", "then a ` b", "c"]);
    }

    #[test]
    fn clipping_counts_columns() {
        assert_eq!([clip("日本語です", 6), clip("abc", 3)], ["日本…", "abc"]);
    }
}
