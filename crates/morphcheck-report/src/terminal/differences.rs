//! What `compare` found.

use itertools::Itertools;
use morphcheck::words::counted;

use super::wrap::Breaks;
use super::{BOLD, GREEN, Page, RED, Screen, YELLOW};
use crate::comparison::is_repeat;
use crate::{Presence, Status, SuiteReport};

const MOST_LINES: usize = 20;

impl Page {
    fn heading(&mut self, suite: &SuiteReport) {
        let totals = format!("{}, {:.1} s", counted(suite.cases, "input"), suite.seconds);
        self.gap();
        self.title(BOLD, &suite.name, &format!("  {totals}"));
    }

    fn unreached(&mut self, suite: &SuiteReport) {
        let lines = suite.compared.as_ref().map_or(&[][..], |it| &it.unreached);
        let width = lines.iter().take(MOST_LINES).map(|it| it.place().chars().count()).max().unwrap_or(0);
        for line in lines.iter().take(MOST_LINES) {
            self.wrapped("", &format!("{:width$}  {}", line.place(), line.text), Breaks::Values);
        }
        if lines.len() > MOST_LINES {
            self.prose(&format!("and {} more, which --json lists", lines.len() - MOST_LINES));
        }
    }

    /// The findings on inputs that the old version answered, or those on the others.
    fn differences(&mut self, suites: &[SuiteReport], old_refused: bool) {
        for (at, suite) in suites.iter().enumerate() {
            let own = suite.findings.iter().filter(|it| it.old_refused == old_refused && !is_repeat(suites, at, it));
            for (position, finding) in own.enumerate() {
                if position == 0 {
                    self.heading(suite);
                }
                self.finding(finding);
            }
        }
    }

    fn verdict(&mut self, suite: &SuiteReport) {
        let (style, label) = match (suite.status, suite.compared.as_ref().map(|it| it.presence)) {
            (Status::Failed, _) => (RED, "differs"),
            (Status::Error, _) => (RED, "error"),
            (Status::Inconclusive | Status::Interrupted, _) => (YELLOW, "open"),
            (_, Some(Presence::Both)) if suite.cases > 0 => (GREEN, "same"),
            _ => (YELLOW, "note"),
        };
        self.pair(style, label, &suite.name, &suite.outcome());
        if suite.status == Status::Failed {
            suite.stopped.iter().for_each(|it| self.prose(it));
        }
        self.unreached(suite);
        let remarks = suite.compared.iter().flat_map(|it| it.remarks());
        remarks.chain(suite.notes.iter().cloned()).for_each(|it| self.prose(&it));
    }
}

impl Screen {
    /// The differences, then those on inputs that the old version refused, and then a verdict for each function, the gravest last.
    pub fn comparison(self, suites: &[SuiteReport]) -> String {
        let mut page = Page::new(self);
        for (old, new) in suites.iter().filter_map(|it| it.compared.as_ref()).map(|it| (&it.old, &it.new)).unique() {
            page.title(BOLD, "old:", &format!(" {old}"));
            page.title(BOLD, "new:", &format!(" {new}"));
        }
        page.differences(suites, false);
        if suites.iter().flat_map(|it| &it.findings).any(|it| it.old_refused) {
            page.gap();
            page.title(BOLD, "On inputs that the old version refused", "");
            page.differences(suites, true);
        }
        page.gap();
        suites.iter().sorted_by_key(|it| it.status).for_each(|suite| page.verdict(suite));
        page.text
    }
}
