//! One failure, and the calls that `replay` shows.

use anstyle::Style;
use itertools::Itertools;
use morphcheck::results::FailureKind;
use morphcheck::words::counted;

use super::wrap::Breaks;
use super::{BOLD, Page, RED, Screen, YELLOW};
use crate::text::shell_word;
use crate::{CallRecord, Failure, Named};

const MOST_PRINTED_LINES: usize = 30;

impl Page {
    fn printed(&mut self, text: &str) {
        let lines: Vec<_> = text.lines().collect();
        let (first, last) = lines.split_at(lines.len().min(MOST_PRINTED_LINES / 2));
        let skipped = last.len().saturating_sub(MOST_PRINTED_LINES / 2);
        let gap = format!("... {} left out ...", counted(skipped as u64, "line"));
        let kept = [first, &[gap.as_str()][..skipped.min(1)], &last[skipped..]].concat();
        self.wrapped("printed: ", &kept.join("\n"), Breaks::Prose);
    }

    /// The title, the subjects, the values and what went wrong with them.
    pub(super) fn case(&mut self, style: Style, label: &str, failure: &Failure) {
        let is_violation = failure.kind == FailureKind::Violation;
        let title = failure.formula.as_deref().filter(|_| is_violation).unwrap_or(&failure.message);
        // A formula that was given no name is its own.
        let names = failure.relations.join(", ");
        self.pair(style, label, &names, if names == title { "" } else { title });
        self.prose(&failure.places.iter().join("\n"));
        let inputs = failure.inputs.iter().map(|(name, value)| Named { name: name.clone(), value: value.clone() });
        let is_literal = |shown: &Named| shown.value.is_written_as(&shown.name);
        let is_new = |shown: &&Named| !failure.inputs.contains_key(&shown.name) && !is_literal(shown);
        let all = inputs.chain(failure.shown.iter().filter(is_new).cloned());
        let (written, plain): (Vec<_>, Vec<_>) = all.partition(|it| failure.written.contains_key(&it.name));
        for Named { name, .. } in &written {
            // Text that begins with a line break stands below its name.
            let indent = if failure.written[name].starts_with('\n') { 2 } else { name.chars().count() + 2 };
            let hanging = format!("\n{}", " ".repeat(indent));
            self.wrapped("", &format!("{name}: {}", failure.written[name].replace('\n', &hanging)), Breaks::Values);
        }
        self.values(&plain);
        self.prose(if is_violation { &failure.message } else { "" });
        self.prose(&failure.further_narrative().join("\n"));
        self.verbatim("", &failure.traceback);
        self.printed(&failure.printed);
    }

    /// `lead` is the word or two before it.
    pub(super) fn condition(&mut self, lead: &str, failure: &Failure) {
        let counts = failure.evidence().map(|it| format!(" ({it})")).unwrap_or_default();
        failure.when.iter().for_each(|when| self.prose(&format!("{lead} {when}{counts}")));
    }

    pub(super) fn failure(&mut self, failure: &Failure) {
        let (style, label) = match failure.kind {
            _ if failure.expected => (YELLOW, "XFAIL"),
            FailureKind::Flaky => (RED, "FLAKY"),
            _ => (RED, "FAILED"),
        };
        self.gap();
        self.case(style, label, failure);
        if failure.confirmation.is_some() {
            self.condition("fails when", failure);
        }
        if failure.earlier_calls > 0 {
            let calls = counted(failure.earlier_calls as u64, "earlier call");
            self.prose(&format!("shows only after {calls} in the same process"));
        }
        self.prose(&failure.how_often().into_iter().chain([failure.origin.clone()]).join("; "));
        if let Some(path) = failure.saved.as_deref().map(shell_word) {
            let command = "replay: morphcheck replay";
            let fits = !self.screen.has_edge || command.len() + path.chars().count() < self.room();
            let gap = if fits { " " } else { " \\\n  " };
            self.verbatim("", &format!("{command}{gap}{path}"));
        }
        self.gap();
    }
}

impl Screen {
    pub fn failure(self, failure: &Failure) -> String {
        let mut page = Page::new(self);
        page.failure(failure);
        page.text
    }

    /// The calls under a heading, numbered from `first`.
    pub fn calls(self, heading: &str, first: usize, calls: &[CallRecord]) -> String {
        let mut page = Page::new(self);
        page.title(BOLD, heading, "");
        page.gap();
        for (number, call) in (first..).zip(calls) {
            let names = call.arguments.iter().map(|argument| &argument.name).join(", ");
            let fault = call.result.as_ref().err().map(|fault| format!(" {fault}")).unwrap_or_default();
            page.item(BOLD, &format!("call {number}"), &format!("{}({names}){fault}", call.subject));
            let result = call.result.iter().map(|value| Named { name: "result".into(), value: value.clone() });
            page.values(&Vec::from_iter(call.arguments.iter().cloned().chain(result)));
            page.printed(&call.printed);
            page.gap();
        }
        page.text
    }
}
