//! The report as people read it. The colours are escape codes, which the caller strips where they aren't wanted.

mod differences;
mod findings;
mod mutants;
mod tables;

use anstyle::{AnsiColor, Style};
use itertools::Itertools;
use morphcheck::explain::Split;
use morphcheck::results::{FailureKind, Verdict};
use morphcheck::words::{brief, counted, grouped};

pub use differences::comparison;
pub(crate) use findings::finding;
pub use findings::{discovery, ranking};
pub use mutants::{cover, listing, mutation};
pub(crate) use tables::percent;

use crate::grid::lay_out;
use crate::text::{inert, shell_word};
use crate::{CallRecord, Failure, Named, RelationReport, SuiteReport};

const RED: Style = AnsiColor::Red.on_default().bold();
const GREEN: Style = AnsiColor::Green.on_default();
const YELLOW: Style = AnsiColor::Yellow.on_default();
const BOLD: Style = Style::new().bold();
const INDENT: &str = "          ";
const MOST_PRINTED_LINES: usize = 30;

#[derive(Default)]
struct Page(String);

impl Page {
    /// One that starts with a name in bold and the totals beside it.
    fn titled(name: &str, totals: &str) -> Self {
        Self(format!("{BOLD}{}{BOLD:#}  {totals}\n\n", inert(name)))
    }

    fn notes<'a>(&mut self, notes: impl IntoIterator<Item = &'a String>) {
        notes.into_iter().for_each(|note| self.item(YELLOW, "note", note));
    }
    /// All of the users' text passes through here or through `lines`.
    fn item(&mut self, style: Style, label: &str, text: &str) {
        let text = inert(text).replace('\n', &format!("\n{INDENT}"));
        self.0 += &format!("  {style}{label}{style:#}{} {text}\n", " ".repeat(7_usize.saturating_sub(label.len())));
    }

    fn lines(&mut self, prefix: &str, text: &str) {
        inert(text).lines().for_each(|line| self.0 += &format!("{}\n", format!("{INDENT}{prefix}{line}").trim_end()));
    }

    fn gap(&mut self) {
        self.0 += if self.0.is_empty() || self.0.ends_with("\n\n") { "" } else { "\n" };
    }

    fn values(&mut self, values: &[Named]) {
        self.lines("", &lay_out(values).join("\n"));
    }

    fn printed(&mut self, text: &str) {
        let lines: Vec<_> = text.lines().collect();
        let (first, last) = lines.split_at(lines.len().min(MOST_PRINTED_LINES / 2));
        let skipped = last.len().saturating_sub(MOST_PRINTED_LINES / 2);
        let gap = format!("... {} left out ...", counted(skipped as u64, "line"));
        self.lines("printed: ", &[first, &[gap.as_str()][..skipped.min(1)], &last[skipped..]].concat().join("\n"));
    }

    /// The title, the values and what went wrong with them.
    fn case(&mut self, style: Style, label: &str, failure: &Failure) {
        let is_violation = failure.kind == FailureKind::Violation;
        let title = failure.formula.as_deref().filter(|_| is_violation).unwrap_or(&failure.message);
        let gap = if failure.relations.is_empty() { "" } else { "    " };
        self.item(style, label, &format!("{}{gap}{title}", failure.relations.join(", ")));
        let inputs = failure.inputs.iter().map(|(name, value)| Named { name: name.clone(), value: value.clone() });
        let is_literal = |shown: &Named| shown.value.is_written_as(&shown.name);
        let is_new = |shown: &&Named| !failure.inputs.contains_key(&shown.name) && !is_literal(shown);
        let all = inputs.chain(failure.shown.iter().filter(is_new).cloned());
        let (written, plain): (Vec<_>, Vec<_>) = all.partition(|it| failure.written.contains_key(&it.name));
        for Named { name, .. } in &written {
            // Text that begins with a line break stands below its name.
            let indent = if failure.written[name].starts_with('\n') { 2 } else { name.chars().count() + 2 };
            let hanging = format!("\n{}", " ".repeat(indent));
            self.lines("", &format!("{name}: {}", failure.written[name].replace('\n', &hanging)));
        }
        self.values(&plain);
        self.lines("", if is_violation { &failure.message } else { "" });
        self.lines("", &failure.narrative.join("\n"));
        self.lines("", &failure.traceback);
        self.printed(&failure.printed);
    }

    fn failure(&mut self, failure: &Failure) {
        let (style, label) = match failure.kind {
            _ if failure.expected => (YELLOW, "XFAIL"),
            FailureKind::Flaky => (RED, "FLAKY"),
            _ => (RED, "FAILED"),
        };
        self.case(style, label, failure);
        if let (Some(when), Some(split)) = (&failure.when, failure.confirmation) {
            self.lines("", &format!("fails when {when} ({})", evidence(split)));
        }
        if failure.earlier_calls > 0 {
            let calls = counted(failure.earlier_calls as u64, "earlier call");
            self.lines("", &format!("shows only after {calls} in the same process"));
        }
        self.lines("", &failure.origin);
        self.lines("", if failure.expected { "the suite expects this failure" } else { "" });
        if let Some(path) = &failure.saved {
            self.lines("", &format!("replay: morphcheck replay {}", shell_word(path)));
        }
        self.0.push('\n');
    }

    /// Relations with the same verdict and the same story share a line.
    fn verdicts(&mut self, relations: &[RelationReport]) {
        let kinds = [
            (Verdict::Held, GREEN, "held"),
            (Verdict::Vacuous, RED, "VACUOUS"),
            (Verdict::Inconclusive, YELLOW, "open"),
            (Verdict::Inapplicable, YELLOW, "n/a"),
        ];
        for (verdict, style, label) in kinds {
            let alike = || relations.iter().filter(|relation| relation.verdict == verdict);
            for summary in alike().map(|it| story(it, false)).unique() {
                let sharing = Vec::from_iter(alike().filter(|it| story(it, false) == summary));
                let names = sharing.iter().map(|relation| &relation.name).join(", ");
                let story = story(sharing[0], sharing.len() > 1);
                let gap = if names.len() + story.len() > 104 { "\n" } else { "    " };
                self.item(style, label, &format!("{names}{gap}{story}"));
                let margins = sharing.iter().filter_map(|relation| relation.largest_error.zip(relation.tolerance));
                let largest = margins.max_by(|a, b| a.0.total_cmp(&b.0));
                if let (Verdict::Held, Some((error, tolerance))) = (verdict, largest) {
                    self.lines("", &format!("largest error {}, tolerance {}", brief(error), brief(tolerance)));
                }
            }
        }
    }
}

pub(crate) fn story(relation: &RelationReport, is_shared: bool) -> String {
    if let Some(reason) = &relation.reason {
        return reason.clone();
    }
    if let Some(rate) = &relation.rate {
        return rate.lines().join("\n");
    }
    if relation.states.is_some() {
        return format!("in all {}", relation.coverage);
    }
    let each = if is_shared { " each" } else { "" };
    let scope = if relation.exhaustive { "exhaustive" } else { "sampled" };
    let skipped = if relation.skipped > 0 { format!(", {} skipped", grouped(relation.skipped)) } else { String::new() };
    let colon = if relation.coverage.is_empty() { "" } else { ": " };
    format!("{}{each}{skipped}, {scope}{colon}{}", counted(relation.checked, "case"), relation.coverage)
}

pub fn suite(suite: &SuiteReport) -> String {
    let extent = suite.network.map_or_else(|| counted(suite.cases, "case"), |it| counted(it.states, "state"));
    let totals = format!("{extent}, {}, {:.1} s", counted(suite.calls, "call"), suite.seconds);
    let mut page = Page::titled(&suite.name, &totals);
    suite.failures.iter().for_each(|failure| page.failure(failure));
    suite.unmet.iter().for_each(|unmet| page.item(RED, "XPASS", unmet));
    page.verdicts(&suite.relations);
    page.notes(suite.stopped.iter().chain(&suite.notes));
    suite.scope.iter().for_each(|scope| page.item(BOLD, "scope", &scope.lines().join("\n")));
    format!("{}\n", page.0.trim_end())
}

pub fn failure(failure: &Failure) -> String {
    let mut page = Page::default();
    page.failure(failure);
    page.0
}

/// The calls under a heading, numbered from `first`.
pub fn calls(heading: &str, first: usize, calls: &[CallRecord]) -> String {
    let mut page = Page(format!("{BOLD}{}{BOLD:#}\n\n", inert(heading)));
    for (number, call) in (first..).zip(calls) {
        let names: Vec<_> = call.arguments.iter().map(|argument| argument.name.as_str()).collect();
        let fault = call.result.as_ref().err().map(|fault| format!(" {fault}")).unwrap_or_default();
        page.item(BOLD, &format!("call {number}"), &format!("{}({}){fault}", call.subject, names.join(", ")));
        let result = call.result.iter().map(|value| Named { name: "result".into(), value: value.clone() });
        page.values(&Vec::from_iter(call.arguments.iter().cloned().chain(result)));
        page.printed(&call.printed);
        page.0.push('\n');
    }
    page.0
}

/// How many cases failed inside a condition, and outside it.
pub(crate) fn evidence(split: Split) -> String {
    let [failed, inside, also, outside] =
        [split.inside_failed, split.inside, split.outside_failed, split.outside].map(grouped);
    let others = if split.outside > 0 { format!(", {also} of {outside} others") } else { String::new() };
    format!("{failed} of {inside} such cases{others}")
}
