//! What `check` found in one suite. Its failures come last, next to the closing line.

use itertools::Itertools;
use morphcheck::results::Verdict;
use morphcheck::words::{brief, counted, grouped};

use super::{BOLD, GREEN, Page, RED, Screen, YELLOW};
use crate::{RelationReport, SuiteReport};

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

/// Such as "16 relations held, 4 failed".
pub(crate) fn tally(relations: &[RelationReport]) -> String {
    let kinds: [(&[Verdict], _); 4] = [
        (&[Verdict::Held], "held"),
        (&[Verdict::Failed], "failed"),
        (&[Verdict::Vacuous, Verdict::Inconclusive], "left open"),
        (&[Verdict::Inapplicable], "did not apply"),
    ];
    let count = |verdicts: &[Verdict]| relations.iter().filter(|it| verdicts.contains(&it.verdict)).count() as u64;
    let counts = kinds.into_iter().map(|(verdicts, word)| (count(verdicts), word)).filter(|it| it.0 > 0);
    let part =
        |(at, (count, word))| format!("{} {word}", if at == 0 { counted(count, "relation") } else { grouped(count) });
    Some(counts.enumerate().map(part).join(", ")).filter(|it| !it.is_empty()).unwrap_or("no relation ran".into())
}

impl Page {
    /// Relations with the same verdict and the same story share a line.
    fn verdicts(&mut self, relations: &[RelationReport]) {
        let kinds = [
            (Verdict::Held, GREEN, "held"),
            (Verdict::Inapplicable, YELLOW, "n/a"),
            (Verdict::Inconclusive, YELLOW, "open"),
            (Verdict::Vacuous, RED, "VACUOUS"),
        ];
        let is_verbose = self.screen.is_verbose;
        let is_news = |it: &&RelationReport| {
            is_verbose || it.verdict != Verdict::Held || it.reason.is_some() || it.rate.is_some()
        };
        for (verdict, style, label) in kinds {
            let alike = || relations.iter().filter(|relation| relation.verdict == verdict).filter(is_news);
            for summary in alike().map(|it| story(it, false)).unique() {
                let sharing = Vec::from_iter(alike().filter(|it| story(it, false) == summary));
                let names = sharing.iter().map(|relation| &relation.name).join(", ");
                self.pair(style, label, &names, &story(sharing[0], sharing.len() > 1));
                let margins = sharing.iter().filter_map(|relation| relation.largest_error.zip(relation.tolerance));
                let largest = margins.max_by(|a, b| a.0.total_cmp(&b.0));
                if let (Verdict::Held, Some((error, tolerance))) = (verdict, largest) {
                    self.prose(&format!("largest error {}, tolerance {}", brief(error), brief(tolerance)));
                }
            }
        }
    }
}

impl Screen {
    pub(super) fn checked(self, suite: &SuiteReport) -> String {
        let extent = suite.network.map_or_else(|| counted(suite.cases, "case"), |it| counted(it.states, "state"));
        let totals = format!("{extent}, {}, {:.1} s", counted(suite.calls, "call"), suite.seconds);
        let mut page = Page::titled(self, &suite.name, &format!("{} ({totals})", tally(&suite.relations)));
        if !self.is_verbose {
            suite.scope_in_short().iter().for_each(|scope| page.short_item(BOLD, "scope", scope));
        }
        page.verdicts(&suite.relations);
        if self.is_verbose {
            suite.scope.iter().for_each(|scope| page.item(BOLD, "scope", &scope.lines().join("\n")));
        }
        page.notes(suite.stopped.iter().chain(&suite.notes));
        suite.unmet.iter().for_each(|unmet| page.item(RED, "XPASS", unmet));
        suite.failures.iter().sorted_by_key(|it| !it.expected).for_each(|failure| page.failure(failure));
        page.finish()
    }
}
