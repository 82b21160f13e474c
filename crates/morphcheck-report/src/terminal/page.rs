//! Text in two columns: a label, and lines that fit beside it.

use anstyle::Style;
use unicode_width::UnicodeWidthStr;

use super::wrap::{Breaks, cut, wrap};
use super::{BOLD, Screen, YELLOW};
use crate::Named;
use crate::grid::lay_out;
use crate::text::inert;

const INDENT: &str = "          ";

/// All of the users' text passes through `inert` here.
pub(super) struct Page {
    pub text: String,
    pub screen: Screen,
}

impl Page {
    pub fn new(screen: Screen) -> Self {
        Self { text: String::new(), screen }
    }

    pub fn finish(self) -> String {
        format!("{}\n", self.text.trim_end())
    }

    /// The columns beside the labels.
    pub fn room(&self) -> usize {
        self.screen.width - INDENT.len()
    }

    /// A line from the margin, which begins with `lead` in this style.
    pub fn title(&mut self, style: Style, lead: &str, rest: &str) {
        let lead = inert(lead);
        let lines = wrap(&format!("{lead}{}", inert(rest)), self.screen.width, Breaks::Prose).join("\n");
        self.text += &lines.strip_prefix(&lead).map_or(lines.clone(), |rest| format!("{style}{lead}{style:#}{rest}"));
        self.text.push('\n');
    }

    pub fn notes<'a>(&mut self, notes: impl IntoIterator<Item = &'a String>) {
        notes.into_iter().for_each(|note| self.item(YELLOW, "note", note));
    }

    pub fn item(&mut self, style: Style, label: &str, text: &str) {
        let text = inert(text);
        let room = self.room() - label.len().saturating_sub(7).min(self.room() / 2);
        let lines = Vec::from_iter(text.split('\n').flat_map(|line| wrap(line, room, Breaks::Prose)));
        let gap = " ".repeat(7_usize.saturating_sub(label.len()));
        self.text += &format!("  {style}{label}{style:#}{gap} {}\n", lines.join(&format!("\n{INDENT}")));
    }

    /// Cut to one line, unless all is asked for.
    pub fn short_item(&mut self, style: Style, label: &str, text: &str) {
        let short = cut(&inert(text).replace('\n', " "), self.room());
        self.item(style, label, if self.screen.is_verbose { text } else { &short });
    }

    /// Two texts with a gap between them, or one under the other.
    pub fn pair(&mut self, style: Style, label: &str, first: &str, second: &str) {
        let fits = first.width() + 4 + second.lines().next().unwrap_or_default().width() <= self.room();
        let gap = match fits {
            _ if first.is_empty() || second.is_empty() => "",
            true => "    ",
            false => "\n",
        };
        self.item(style, label, &format!("{first}{gap}{second}"));
    }

    /// Each line after the prefix, however wide it is.
    pub fn verbatim(&mut self, prefix: &str, text: &str) {
        let line = |line| format!("{}\n", format!("{INDENT}{prefix}{line}").trim_end());
        self.text.extend(inert(text).lines().map(line));
    }

    pub fn wrapped(&mut self, prefix: &str, text: &str, breaks: Breaks) {
        let room = self.room().saturating_sub(prefix.len());
        for line in inert(text).lines() {
            wrap(line, room, breaks).iter().for_each(|part| self.verbatim(prefix, &format!("{part} ")));
        }
    }

    /// Python, from the margin, so that it can be pasted.
    pub fn script(&mut self, source: &str) {
        // A line within a long string looks like code, and is not.
        let room = if source.contains("\"\"\"") || source.contains("'''") { usize::MAX } else { self.screen.width };
        self.text
            .extend(inert(source).lines().flat_map(|line| wrap(line, room, Breaks::Python)).map(|line| line + "\n"));
    }

    pub fn prose(&mut self, text: &str) {
        self.wrapped("", text, Breaks::Prose);
    }

    /// Nothing, if there is no text.
    pub fn remark(&mut self, lead: &str, text: &str) {
        if !text.is_empty() {
            self.prose(&format!("{lead}{text}"));
        }
    }

    pub fn values(&mut self, values: &[Named]) {
        self.wrapped("", &lay_out(values, self.room()).join("\n"), Breaks::Values);
    }

    pub fn gap(&mut self) {
        self.text += if self.text.is_empty() || self.text.ends_with("\n\n") { "" } else { "\n" };
    }

    /// A name in bold, and what is to be said of it.
    pub fn titled(screen: Screen, name: &str, totals: &str) -> Self {
        let mut page = Self::new(screen);
        page.title(BOLD, name, &format!("  {totals}"));
        page
    }
}
