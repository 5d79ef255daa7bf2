//! A diagnosis for a ticket. Whatever could be markup, a link or a mention is set as code.

use anstream::adapter::strip_str;
use finding::{Diagnosis, Finding, Holder};

use super::words;
use crate::term::{chart, safe};

/// The report in CommonMark. `verbose` adds the path to each holder and the list of evidence.
pub fn markdown(diagnosis: &Diagnosis, verbose: bool) -> String {
    let verdict = &diagnosis.verdict;
    let mut blocks = vec![format!("## {}: {}", words::verdict(verdict), prose(&verdict.headline))];
    for finding in &diagnosis.findings {
        blocks.extend(finding_blocks(finding, words::is_fault(finding, verdict.category), verbose));
    }
    blocks.extend(section("Memory budget", diagnosis.budget.as_ref().map(words::budget).as_slice()));
    blocks.extend(section(words::cleared(verdict), &diagnosis.cleared));
    blocks.extend(section("Warnings", &diagnosis.warnings));
    blocks.extend(section("Next steps", &verdict.next_steps));
    blocks.extend(diagnosis.series.iter().map(|series| fenced(&chart(series, 9), "")));
    if verbose {
        blocks.extend(section("Evidence", &diagnosis.evidence.iter().map(words::evidence).collect::<Vec<_>>()));
    }
    blocks.retain(|block| !block.is_empty());
    strip_str(&blocks.join("\n\n")).to_string() + "\n"
}

fn finding_blocks(finding: &Finding, is_fault: bool, verbose: bool) -> Vec<String> {
    let mut blocks = vec![format!("### {}", prose(&words::title(finding)))];
    blocks.extend(words::held_by(finding));
    blocks
        .extend(finding.holders.iter().zip(1..).map(|(holder, number)| holder_item(number, holder, is_fault, verbose)));
    blocks.extend(words::frees(finding));
    blocks.push(bullets(&finding.details));
    let cited = finding.citations.iter().map(|line| format!("{}  {}", words::place(line, true), words::quote(line)));
    blocks.push(fenced(&cited.map(|line| safe(&line)).collect::<Vec<_>>(), ""));
    blocks
}

fn holder_item(number: usize, holder: &Holder, is_fault: bool, verbose: bool) -> String {
    let marker = format!("{number}. ");
    let mut item = format!("{marker}{}", code(&safe(&holder.name)));
    if let Some(remedy) = holder.remedy {
        item += &format!(" ({})", words::remedy(remedy));
    }
    if !holder.description.is_empty() {
        item += &format!(": {}", prose(&holder.description));
    }
    if verbose && !holder.path.is_empty() {
        let steps: Vec<String> = holder.path.iter().map(|step| safe(&words::step(step, is_fault))).collect();
        item += &format!("\n{}", fenced(&steps, &" ".repeat(marker.len())));
    }
    item
}

fn section(title: &str, sentences: &[String]) -> Option<String> {
    (!sentences.is_empty()).then(|| format!("### {title}\n\n{}", bullets(sentences)))
}

fn bullets(sentences: &[String]) -> String {
    sentences.iter().map(|sentence| format!("- {}", prose(sentence))).collect::<Vec<_>>().join("\n")
}

fn fenced(lines: &[String], indent: &str) -> String {
    if lines.is_empty() {
        return String::new();
    }
    let body: String = lines.iter().map(|line| format!("{indent}{line}\n")).collect();
    let fence = "`".repeat(longest_backticks(&body).max(2) + 1);
    format!("{indent}{fence}text\n{body}{indent}{fence}")
}

fn longest_backticks(text: &str) -> usize {
    text.split(|c| c != '`').map(str::len).max().unwrap_or(0)
}

fn code(text: &str) -> String {
    let inner = longest_backticks(text);
    let (ticks, pad) = ("`".repeat(inner + 1), if inner > 0 || text.is_empty() { " " } else { "" });
    format!("{ticks}{pad}{text}{pad}{ticks}")
}

/// A sentence whose backticks stay code, and in which nothing else has an effect.
fn prose(sentence: &str) -> String {
    let mut text = String::new();
    for (is_code, span) in words::spans(safe(sentence).trim()) {
        let pieces = if is_code { vec![code(span)] } else { span.split_inclusive(' ').map(inert_word).collect() };
        for piece in pieces {
            if text.ends_with('`') && piece.starts_with('`') {
                text.push(' ');
            }
            text += &piece;
        }
    }
    // At the start of a line these would open a list or draw a rule.
    let digits = text.len() - text.trim_start_matches(|c: char| c.is_ascii_digit()).len();
    if text.starts_with(['-', '+']) || text[digits..].starts_with(". ") || text[digits..].starts_with(") ") {
        text.insert(digits, '\\');
    }
    text
}

fn inert_word(word: &str) -> String {
    let core = word.trim_end_matches([' ', '.', ',', ';', ':']);
    let is_markup = core.contains(|c: char| c.is_ascii_punctuation() && !".,;:()%'\"+-=/?!".contains(c));
    let is_link = core.contains("://") || core.to_ascii_lowercase().contains("www.");
    if (is_markup && core != "->") || is_link { code(core) + &word[core.len()..] } else { word.to_owned() }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn markup_links_and_mentions_become_code() {
        assert_eq!(prose("<b> [a](b), @me #1 http://x.test."), "`<b>` `[a](b)`, `@me` `#1` `http://x.test`.");
    }

    #[test]
    fn a_sentence_cannot_open_a_block_or_close_a_span() {
        assert_eq!([prose("1. a"), prose("---"), prose("`a`*b` c")], [r"1\. a", r"\---", "`a` `` *b` `` c"]);
        assert_eq!(fenced(&["```".to_owned()], ""), "````text\n```\n````");
    }
}
