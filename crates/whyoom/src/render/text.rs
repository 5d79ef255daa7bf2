//! A diagnosis for the terminal.

use anstyle::Style;
use finding::{Category, Citation, Confidence, Diagnosis, Finding, Holder, Verdict, counted};

use super::screen::{Rank, Screen, columns};
use super::words;
use crate::term::{BOLD, CYAN, DIM, GREEN, RED, YELLOW, chart, clip, paint, safe, width, wrap};

/// The findings whose holders always show.
const LEADING: usize = 2;
/// No more than this of any list is considered for one screen.
const LISTED: usize = 8;

// What is left out last comes first. Each later item of a list ranks `LATER` lower than the one before.
const ALWAYS: Rank = 0;
const ESSENTIAL: Rank = 1;
const NEXT_STEP: Rank = 5;
const WARNING: Rank = 8;
const DESCRIPTION: Rank = 10;
const CITATION: Rank = 14;
const DETAIL: Rank = 15;
const CLEARED: Rank = 20;
const BUDGET: Rank = 24;
const CHART: Rank = 28;
const LATER: Rank = 10;
const LATER_FINDING: Rank = 22;

/// One screen, or everything if `verbose`.
pub fn text(diagnosis: &Diagnosis, verbose: bool) -> String {
    let mut page = Page { screen: Screen::default(), verdict: diagnosis.verdict.category, verbose, is_partial: false };
    let restated = diagnosis.findings.first().filter(|first| same_sentence(&first.title, &diagnosis.verdict.headline));
    page.verdict(&diagnosis.verdict, restated.map(|first| first.confidence));
    for (index, finding) in page.listed(&diagnosis.findings, LISTED) {
        page.finding(index, finding, index > 0 || restated.is_none());
    }
    page.charts(diagnosis);
    page.remarks(diagnosis);
    if verbose {
        page.evidence(diagnosis);
    }
    page.next_steps(&diagnosis.verdict.next_steps);
    if verbose { page.screen.whole() } else { page.screen.fitted(&footer(diagnosis), page.is_partial) }
}

fn footer(diagnosis: &Diagnosis) -> String {
    let totals = [(diagnosis.findings.len(), "finding"), (diagnosis.warnings.len(), "warning")];
    let totals: Vec<String> = totals.iter().filter(|(n, _)| *n > 1).map(|(n, noun)| counted(*n as u64, noun)).collect();
    let totals = if totals.is_empty() { String::new() } else { format!(" ({} in all)", totals.join(" and ")) };
    paint(DIM, format!("--verbose shows the rest{totals}."))
}

struct Page {
    screen: Screen,
    verdict: Category,
    verbose: bool,
    is_partial: bool,
}

impl Page {
    fn listed<'a, T>(&mut self, items: &'a [T], most: usize) -> impl Iterator<Item = (usize, &'a T)> + use<'a, T> {
        let most = if self.verbose { items.len() } else { most };
        self.is_partial |= items.len() > most;
        items.iter().take(most).enumerate()
    }

    /// `confidence` is that of a first finding whose title the headline stands in for.
    fn verdict(&mut self, verdict: &Verdict, confidence: Option<Confidence>) {
        let style = match verdict.category {
            Category::Leak | Category::OsMemory => RED,
            Category::Undersized | Category::Spike => YELLOW,
            Category::Healthy => GREEN,
            Category::Undetermined => BOLD,
        };
        let label = paint(style, words::verdict(verdict) + ":");
        let is_cause = !matches!(verdict.category, Category::Healthy | Category::Undetermined);
        let doubt = confidence.filter(|_| is_cause).map(|it| format!(" ({})", it.name())).unwrap_or_default();
        let lines = |headline: &str| wrap(&format!("{label} {}{doubt}", paint(BOLD, headline)), columns());
        let headline = safe(verdict.headline.trim());
        self.screen.paragraph();
        self.screen.add_or(ESSENTIAL, lines(&headline), lines(&clip(&headline, 160)));
    }

    fn finding(&mut self, index: usize, finding: &Finding, is_titled: bool) {
        let later = index * LATER_FINDING;
        self.screen.paragraph();
        if index >= LEADING && !self.verbose {
            self.is_partial |= !finding.details.is_empty() || !finding.citations.is_empty();
            return self.screen.add(later, brief(finding));
        }
        let lead = if index == 0 { "  " } else { "  Also: " };
        if is_titled {
            let title = words::title(finding);
            let short = format!("{lead}{}", clip(&safe(&title), columns() - lead.len()));
            self.screen.add_or(ESSENTIAL + 1, hang(lead, BOLD, &title), vec![short]);
        }
        self.holders(index, finding);
        for (at, detail) in self.listed(&finding.details, LISTED) {
            self.screen.add(DETAIL + later + at * LATER, hang("  - ", DIM, detail));
        }
        for (at, citation) in self.listed(&finding.citations, 4) {
            self.screen.add(CITATION + later + at * LATER, cited(citation, self.verbose));
        }
    }

    fn holders(&mut self, index: usize, finding: &Finding) {
        if let Some(sentence) = words::held_by(finding) {
            self.screen.add(ESSENTIAL + 2, hang("  ", DIM, &sentence));
        }
        let names: Vec<String> = finding.holders.iter().map(|holder| safe(&holder.name)).collect();
        let mut whole = Vec::new();
        let mut short = Vec::new();
        for (at, holder) in finding.holders.iter().enumerate() {
            let (name, rest) = holder_lines(at + 1, holder, words::is_fault(finding, self.verdict), self.verbose);
            whole.push(name.clone());
            whole.extend(rest);
            short.push(name);
        }
        // A long list of holders falls back to their names, several to a line.
        if names.len() > LISTED {
            short = wrap(&names.join(", "), columns() - 4).iter().map(|line| format!("    {line}")).collect();
        }
        self.screen.add_or(DESCRIPTION + index * LATER, whole, short);
        if let Some(sentence) = words::frees(finding) {
            self.screen.add(ESSENTIAL + 1 + index, hang("  ", DIM, &sentence));
        }
    }

    fn charts(&mut self, diagnosis: &Diagnosis) {
        let rows = if self.verbose { 9 } else { 7 };
        let charts: Vec<_> =
            diagnosis.series.iter().map(|series| chart(series, rows)).filter(|c| !c.is_empty()).collect();
        for (_, lines) in self.listed(&charts, 1) {
            self.screen.paragraph();
            self.screen.add(CHART, lines.iter().map(|line| format!("  {line}")).collect());
        }
    }

    fn remarks(&mut self, diagnosis: &Diagnosis) {
        let lead = &format!("  {}: ", words::cleared(&diagnosis.verdict));
        self.screen.paragraph();
        if let Some(budget) = &diagnosis.budget {
            self.screen.add(BUDGET, hang("  Budget: ", DIM, &words::budget(budget)));
        }
        for (at, sentence) in self.listed(&diagnosis.cleared, LISTED) {
            self.screen.add(CLEARED + at * LATER, hang(lead, DIM, sentence));
        }
        for (at, warning) in self.listed(&diagnosis.warnings, LISTED) {
            self.screen.add(WARNING + at * LATER, hang("  Warning: ", YELLOW, warning));
        }
    }

    fn evidence(&mut self, diagnosis: &Diagnosis) {
        self.screen.paragraph();
        for (at, evidence) in diagnosis.evidence.iter().enumerate() {
            let sentence = words::evidence(evidence);
            self.screen.add(ALWAYS, hang(if at == 0 { "  Evidence: " } else { "            " }, BOLD, &sentence));
        }
    }

    fn next_steps(&mut self, steps: &[String]) {
        self.screen.paragraph();
        for (at, step) in self.listed(steps, LISTED) {
            let lead = match (at, steps.len()) {
                (_, 1) => "Next: ",
                (0, _) => "Next: - ",
                _ => "      - ",
            };
            self.screen.add(if at == 0 { ESSENTIAL } else { NEXT_STEP * at }, hang(lead, BOLD, step));
        }
    }
}

fn same_sentence(title: &str, headline: &str) -> bool {
    headline.to_lowercase().contains(title.trim_end_matches('.').to_lowercase().as_str())
}

/// Foreign text wrapped behind a label, with its commands picked out.
fn hang(lead: &str, style: Style, text: &str) -> Vec<String> {
    let indent = " ".repeat(lead.len());
    let lines = wrap(&safe(text), columns() - lead.len());
    let line = |(at, line): (usize, &String)| {
        let spans =
            words::spans(line).map(|(is_code, s)| if is_code { format!("`{}`", paint(CYAN, s)) } else { s.into() });
        (if at == 0 { paint(style, lead) } else { indent.clone() }) + &spans.collect::<String>()
    };
    lines.iter().enumerate().map(line).collect()
}

/// A lesser finding, in a sentence.
fn brief(finding: &Finding) -> Vec<String> {
    let names: Vec<&str> = finding.holders.iter().map(|holder| holder.name.as_str()).collect();
    let held = if names.is_empty() { String::new() } else { format!(", held by {}", names.join(", ")) };
    hang("  Also: ", BOLD, &format!("{}{held} ({})", finding.title.trim_end_matches('.'), finding.confidence.name()))
}

/// The line that names a holder, and the lines below it.
fn holder_lines(number: usize, holder: &Holder, is_fault: bool, verbose: bool) -> (String, Vec<String>) {
    const INDENT: &str = "       ";
    let mut name = format!("{number:>5}. {}", paint(CYAN.bold(), safe(&holder.name)));
    let mut rest = hang(INDENT, DIM, &holder.description);
    if let Some(remedy) = holder.remedy.map(|remedy| format!("({})", words::remedy(remedy))) {
        match width(&name) + 2 + remedy.len() <= columns() {
            true => name += &format!("  {remedy}"),
            false => rest.push(format!("{INDENT}{remedy}")),
        }
    }
    for step in holder.path.iter().filter(|_| verbose) {
        rest.push(format!(
            "{INDENT}  {}",
            paint(if step.holder { BOLD } else { DIM }, safe(&words::step(step, is_fault)))
        ));
    }
    (name, rest)
}

/// A line of a log behind its place, on at most two lines unless `verbose`.
fn cited(citation: &Citation, verbose: bool) -> Vec<String> {
    let (place, quote) = (safe(&words::place(citation, verbose)), safe(&words::quote(citation)));
    if verbose {
        return vec![format!("    {}  {quote}", paint(DIM, place))];
    }
    let place = clip(&place, 60);
    let room = columns() - 6 - width(&place);
    let lines = wrap(&quote, room);
    let Some((first, rest)) = lines.split_first() else { return Vec::new() };
    let mut shown = vec![format!("    {}  {}", paint(DIM, &place), clip(first, room))];
    if !rest.is_empty() {
        shown.push(" ".repeat(columns() - room) + &clip(&rest.join(" "), room));
    }
    shown
}
