//! What `discover` found.

use itertools::Itertools;
use morphcheck::results::Verdict;
use morphcheck::words::counted;

use super::{BOLD, GREEN, Page, RED, Style, YELLOW, evidence};
use crate::{Finding, Level, Parameter, RelationReport, Status, SuiteReport};

const LINE: usize = 108;
/// The terminal isn't the place for a large array's every value.
const LONGEST_SCRIPT: usize = 3000;

fn wrapped<'a>(names: impl IntoIterator<Item = &'a str>) -> String {
    let mut lines = vec![String::new()];
    for name in names {
        match lines.last_mut() {
            Some(line) if line.is_empty() => *line += name,
            Some(line) if line.len() + name.len() < LINE => *line += &format!(", {name}"),
            _ => lines.push(name.into()),
        }
    }
    lines.join(",\n")
}

impl Page {
    pub(super) fn finding(&mut self, Finding { level, failure, reproduction, also_in, .. }: &Finding) {
        let (style, label) = match level {
            Level::Fault => (RED, "FAULT"),
            Level::Suspect => (RED, "SUSPECT"),
            Level::Difference => (RED, "DIFFERS"),
            Level::Refusal => (YELLOW, "refusal"),
        };
        self.case(style, label, failure);
        let counts = failure.confirmation.map(|split| format!(" ({})", evidence(split)));
        failure.when.iter().for_each(|when| self.lines("", &format!("when {when}{}", counts.as_deref().unwrap_or(""))));
        if *level == Level::Difference {
            self.lines("", &failure.origin);
        }
        if !also_in.is_empty() {
            self.lines("", &format!("the same in {}", wrapped(also_in.iter().map(String::as_str))));
        }
        self.gap();
        match reproduction.len() {
            ..=LONGEST_SCRIPT => self.lines("    ", reproduction),
            _ => self.lines("", "the Python that reproduces it is long; --json has it as `reproduction`"),
        }
        self.gap();
    }

    /// Names after a remark, or nothing if there are no names.
    fn list<'a>(&mut self, style: Style, label: &str, remark: &str, names: impl Iterator<Item = &'a String>) {
        let names = wrapped(names.map(String::as_str));
        if !names.is_empty() {
            self.item(style, label, &format!("{remark}{names}"));
        }
    }

    /// What each was given, and then those that never varied.
    fn parameters(&mut self, parameters: &[Parameter]) {
        let varied = || parameters.iter().filter(|it| it.varied);
        let width = varied().map(|it| it.name.chars().count()).max().unwrap_or(0);
        let line = |Parameter { name, tried, refused, .. }: &Parameter| {
            let refused =
                if refused.is_empty() { String::new() } else { format!("; it refuses {}", refused.join(", ")) };
            let lines = wrapped(format!("{tried}{refused}").split(", "));
            format!("{name:width$}  {}", lines.replace('\n', &format!("\n{:width$}  ", "")))
        };
        if varied().next().is_some() {
            self.item(BOLD, "tried", &varied().map(line).join("\n"));
        }
        let fixed =
            |it: &Parameter| if it.tried.is_empty() { it.name.clone() } else { format!("{} ({})", it.name, it.tried) };
        let fixed = Vec::from_iter(parameters.iter().filter(|it| !it.varied).map(fixed));
        self.list(YELLOW, "fixed", "never varied: ", fixed.iter());
    }

    /// Relations that hold in the same way share an item.
    fn holding(&mut self, relations: &[RelationReport]) {
        let held = || relations.iter().filter(|it| it.verdict == Verdict::Held);
        for way in held().map(|it| it.reason.as_ref()).unique().sorted_by_key(Option::is_some) {
            let names = wrapped(held().filter(|it| it.reason.as_ref() == way).map(|it| it.name.as_str()));
            self.item(GREEN, "holds", &way.map_or(names.clone(), |way| format!("{names}    {way}")));
        }
    }
}

pub(crate) fn finding(finding: &Finding) -> String {
    let mut page = Page::default();
    page.finding(finding);
    page.0
}

pub fn discovery(suite: &SuiteReport) -> String {
    let totals = format!("{}, {}, {:.1} s", counted(suite.cases, "input"), counted(suite.calls, "call"), suite.seconds);
    let mut page = Page::titled(&suite.name, &totals);
    if let Some(discovery) = &suite.discovery {
        page.item(BOLD, "takes", &discovery.takes);
        page.item(BOLD, "returns", &discovery.returns);
        if !discovery.families.is_empty() {
            page.item(BOLD, "family", &discovery.families.join(", "));
        }
        if discovery.parameters.len() > 1 {
            page.parameters(&discovery.parameters);
        }
        page.gap();
    }
    suite.findings.iter().for_each(|finding| page.finding(finding));
    page.holding(&suite.relations);
    for (verdict, label) in [(Verdict::Inapplicable, "n/a"), (Verdict::Inconclusive, "open")] {
        page.list(YELLOW, label, "", suite.relations.iter().filter(|it| it.verdict == verdict).map(|it| &it.name));
    }
    page.notes(suite.stopped.iter().chain(&suite.notes));
    format!("{}\n", page.0.trim_end())
}

/// A line for each finding in these functions, the gravest first; then the other functions, and those left out.
pub fn ranking(suites: &[SuiteReport], left_out: &[String]) -> String {
    let mut page = Page(format!("{BOLD}{}{BOLD:#}\n\n", counted(suites.len() as u64, "function")));
    let mut findings = Vec::from_iter(suites.iter().flat_map(|suite| suite.findings.iter().map(move |it| (suite, it))));
    findings.sort_by_key(|(_, finding)| finding.level);
    for (suite, Finding { level, failure, also_in, .. }) in findings {
        let what = if failure.relations.is_empty() { failure.kind.name().into() } else { failure.relations.join(", ") };
        let when = failure.when.as_ref().map(|when| format!(", when {when}")).unwrap_or_default();
        let style = if *level == Level::Refusal { YELLOW } else { RED };
        page.item(
            style,
            level.name(),
            &format!("{}    {what}{when}", [&suite.name].into_iter().chain(also_in).join(", ")),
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
    page.0
}
