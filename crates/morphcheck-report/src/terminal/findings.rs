//! What `discover` found.

use std::cmp::Reverse;

use itertools::Itertools;
use morphcheck::results::Verdict;
use morphcheck::words::counted;

use super::wrap::{Breaks, wrap};
use super::{BOLD, GREEN, Page, RED, Screen, Style, YELLOW};
use crate::{Discovery, Finding, Frequency, Level, Parameter, RelationReport, Status, SuiteReport};

/// The terminal isn't the place for a large array's every value.
const LONGEST_SCRIPT: usize = 3000;

impl Page {
    pub(super) fn finding(&mut self, Finding { level, failure, reproduction, also_in, .. }: &Finding) {
        let (style, label) = match level {
            Level::Fault => (RED, "FAULT"),
            Level::Suspect => (RED, "SUSPECT"),
            Level::Difference => (RED, "DIFFERS"),
            Level::Refusal => (YELLOW, "refusal"),
        };
        self.gap();
        self.case(style, label, failure);
        self.condition("when", failure);
        match level {
            Level::Difference => self.prose(&failure.origin),
            // The counts of its condition have said it.
            _ if failure.when.is_some() && failure.frequency == failure.confirmation.map(Frequency::from) => {}
            _ => self.prose(&failure.how_often().unwrap_or_default()),
        }
        self.remark("the same in ", &also_in.join(", "));
        self.gap();
        match reproduction.len() {
            ..=LONGEST_SCRIPT => self.script(reproduction),
            _ => self.prose("the Python that reproduces it is long; --json has it as `reproduction`"),
        }
        self.gap();
    }

    /// Names after a remark, or nothing if there are no names.
    fn list<'a>(&mut self, style: Style, label: &str, remark: &str, mut names: impl Iterator<Item = &'a String>) {
        let names = names.join(", ");
        if !names.is_empty() {
            self.item(style, label, &format!("{remark}{names}"));
        }
    }

    /// What each was given, and then those that never varied.
    fn parameters(&mut self, parameters: &[Parameter]) {
        let varied = || parameters.iter().filter(|it| it.varied);
        let width = varied().map(|it| it.name.chars().count()).max().unwrap_or(0);
        let room = self.room().saturating_sub(width + 2);
        let line = |Parameter { name, tried, refused, .. }: &Parameter| {
            let refused =
                if refused.is_empty() { String::new() } else { format!("; it refuses {}", refused.join(", ")) };
            let lines = wrap(&format!("{tried}{refused}"), room, Breaks::Prose).join("\n");
            format!("{name:width$}  {}", lines.replace('\n', &format!("\n{:width$}  ", "")))
        };
        match varied().next() {
            Some(_) if self.screen.is_verbose => self.item(BOLD, "tried", &varied().map(line).join("\n")),
            _ => self.list(BOLD, "varied", "", varied().map(|it| &it.name)),
        }
        let fixed =
            |it: &Parameter| if it.tried.is_empty() { it.name.clone() } else { format!("{} ({})", it.name, it.tried) };
        let fixed = Vec::from_iter(parameters.iter().filter(|it| !it.varied).map(fixed));
        self.list(YELLOW, "fixed", "never varied: ", fixed.iter());
    }

    /// Relations that hold in the same way share an item.
    fn holding(&mut self, relations: &[RelationReport]) {
        let held = || relations.iter().filter(|it| it.verdict == Verdict::Held);
        for way in held().map(|it| it.reason.as_deref()).unique().sorted_by_key(Option::is_some) {
            let names = held().filter(|it| it.reason.as_deref() == way).map(|it| &it.name).join(", ");
            self.pair(GREEN, "holds", &names, way.unwrap_or_default());
        }
    }

    fn profile(&mut self, Discovery { takes, returns, families, parameters, .. }: &Discovery) {
        self.short_item(BOLD, "takes", takes);
        if self.screen.is_verbose {
            self.item(BOLD, "returns", returns);
        }
        self.list(BOLD, "family", "", families.iter());
        if parameters.len() > 1 {
            self.parameters(parameters);
        }
    }
}

impl Screen {
    pub(crate) fn finding(self, finding: &Finding) -> String {
        let mut page = Page::new(self);
        page.finding(finding);
        page.text
    }

    pub(super) fn discovery(self, suite: &SuiteReport) -> String {
        let named = |verdict| suite.relations.iter().filter(move |it| it.verdict == verdict).map(|it| &it.name);
        let totals =
            format!("{}, {}, {:.1} s", counted(suite.cases, "input"), counted(suite.calls, "call"), suite.seconds);
        let held = counted(named(Verdict::Held).count() as u64, "relation");
        let mut page = Page::titled(self, &suite.name, &format!("{held} held ({totals})"));
        suite.discovery.iter().for_each(|discovery| page.profile(discovery));
        if self.is_verbose {
            page.holding(&suite.relations);
            page.list(YELLOW, "n/a", "", named(Verdict::Inapplicable));
        }
        page.list(YELLOW, "open", "not settled: ", named(Verdict::Inconclusive));
        page.notes(suite.stopped.iter().chain(&suite.notes));
        // The gravest last, next to the closing line.
        suite.findings.iter().sorted_by_key(|it| Reverse(it.level)).for_each(|finding| page.finding(finding));
        page.finish()
    }

    /// A line for each finding in these functions, the gravest first; then the other functions, and those left out.
    pub fn ranking(self, suites: &[SuiteReport], left_out: &[String]) -> String {
        let mut page = Page::new(self);
        page.title(BOLD, &counted(suites.len() as u64, "function"), "");
        page.gap();
        let mut findings =
            Vec::from_iter(suites.iter().flat_map(|suite| suite.findings.iter().map(move |it| (suite, it))));
        findings.sort_by_key(|(_, finding)| finding.level);
        for (suite, Finding { level, failure, also_in, .. }) in findings {
            let what =
                if failure.relations.is_empty() { failure.kind.name().into() } else { failure.relations.join(", ") };
            let when = failure.when.as_ref().map(|when| format!(", when {when}")).unwrap_or_default();
            let style = if *level == Level::Refusal { YELLOW } else { RED };
            page.pair(
                style,
                level.name(),
                &[&suite.name].into_iter().chain(also_in).join(", "),
                &format!("{what}{when}"),
            );
        }
        for (style, label, is_open) in [(GREEN, "quiet", false), (YELLOW, "open", true)] {
            let chosen = suites.iter().filter(|it| it.findings.is_empty() && it.status != Status::Failed);
            let chosen = chosen.filter(|it| it.stopped.is_some() == is_open);
            page.list(style, label, "", chosen.map(|it| &it.name));
        }
        let is_cut = |it: &&SuiteReport| it.discovery.as_ref().is_some_and(|it| !it.cut_short.is_empty());
        let cut = suites.iter().filter(is_cut).map(|it| &it.name);
        page.list(YELLOW, "note", "the budget cut the work on these short; a larger --budget allows it:\n", cut);
        if suites.iter().any(|it| it.status == Status::Interrupted) {
            page.item(YELLOW, "note", "interrupted; any further functions were not tried");
        }
        page.list(
            YELLOW,
            "note",
            "no call was found that these answer; --example or --calls can give one:\n",
            left_out.iter(),
        );
        page.text
    }
}
