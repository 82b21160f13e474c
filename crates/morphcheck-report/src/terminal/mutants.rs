//! The results of `mutate`, as people read them: what got through first, and the score last.

use morphcheck::words::{counted, grouped};

use morphcheck_value::Value;

use super::tables::percent;
use super::{BOLD, GREEN, Page, RED, YELLOW};
use crate::mutation::{Change, Cover, FileCoverage, Listing, Mutant, MutantStatus, Mutation, Rate, suggestions};
use crate::{Named, Status, SuiteReport};

/// Of each status, unless all is asked for.
const MOST_SHOWN: usize = 12;
const MOST_DIFF_LINES: usize = 8;

pub(super) fn place(change: &Change) -> String {
    let function = change.function.as_ref().map(|name| format!(" in {name}")).unwrap_or_default();
    format!("{}:{}  {}{function}", change.file, change.line, change.operator)
}

fn share(rate: Rate) -> String {
    format!("{} ({} of {})", percent(rate), grouped(rate.count), grouped(rate.of))
}

fn line_runs(lines: &[usize]) -> String {
    morphcheck::words::runs(lines.iter().map(|&it| it as u64))
}

/// Of a long record, the first few fields in which it differs from another.
fn unlike(value: &Value, other: &Value) -> Value {
    match (value, other) {
        (Value::Record(own), Value::Record(other))
            if own.fields.len() > 8 && own.fields.len() == other.fields.len() =>
        {
            let differing = own.fields.iter().zip(&other.fields).filter(|(a, b)| a != b);
            Value::dict(differing.take(3).map(|(field, _)| field.clone()).collect())
        }
        _ => value.clone(),
    }
}

impl Page {
    pub(super) fn diff(&mut self, change: &Change) {
        let lines = || change.before.lines().chain(change.after.lines()).filter(|line| !line.trim().is_empty());
        let indent = lines().map(|line| line.len() - line.trim_start_matches([' ', '\t']).len()).min().unwrap_or(0);
        for (sign, text) in [("- ", &change.before), ("+ ", &change.after)] {
            for line in text.lines().take(MOST_DIFF_LINES) {
                self.lines(sign, &format!("{} ", line.get(indent..).unwrap_or("")));
            }
            self.lines(sign, if text.lines().count() > MOST_DIFF_LINES { "..." } else { "" });
        }
    }

    fn mutant(&mut self, mutant: &Mutant) {
        let (style, label) = if mutant.status == MutantStatus::Survived { (RED, "MISSED") } else { (YELLOW, "open") };
        let story = match (mutant.compared, mutant.reached) {
            (Some(0), _) => ", indistinct: no input reached it".into(),
            (Some(calls), _) => format!(", indistinct in {}", counted(calls, "call")),
            (_, Some(false)) => format!(", {}: the suite's inputs never reach it", mutant.status.name()),
            _ => format!(", {}", mutant.status.name()),
        };
        self.item(style, label, &(place(&mutant.change) + &story));
        self.diff(&mutant.change);
        let Some(difference) = &mutant.difference else { return };
        let named = |name: &str, value: &Value| Named { name: name.into(), value: value.clone() };
        let (original, changed) = (&difference.original, &difference.mutant);
        let mut values = difference.arguments.clone();
        values.push(named(&format!("original {}", difference.subject), &unlike(original, changed)));
        values.extend(difference.failure.is_none().then(|| named("mutant", &unlike(changed, original))));
        match &difference.narrative[..] {
            [] => self.values(&values),
            lines => self.lines("", &lines.join("\n")),
        }
        difference.failure.iter().for_each(|failure| self.lines("the mutant ", failure));
        mutant.suggestion.iter().for_each(|item| self.lines("would be killed by ", item));
        self.0.push('\n');
    }

    fn undetected(&mut self, mutants: &[Mutant], shows_all: bool) {
        for status in [MutantStatus::Survived, MutantStatus::Untriaged, MutantStatus::Indistinct] {
            let mut found: Vec<_> = mutants.iter().filter(|mutant| mutant.status == status).collect();
            found.sort_by_key(|mutant| mutant.reached == Some(false));
            let shown = if shows_all { found.len() } else { found.len().min(MOST_SHOWN) };
            found[..shown].iter().for_each(|mutant| self.mutant(mutant));
            if shown < found.len() {
                let rest = grouped(found.len() - shown);
                self.item(YELLOW, "...", &format!("and {rest} more {}; --full shows them", status.name()));
            }
            self.gap();
        }
    }

    fn coverage(&mut self, label: &str, files: &[FileCoverage]) {
        for file in files {
            let text =
                format!("{}: statements {}, branches {}", file.file, share(file.statements), share(file.branches));
            self.item(BOLD, label, &text);
            self.lines("never reached: lines ", &line_runs(&file.unreached_lines));
            self.lines("only one way: lines ", &line_runs(&file.one_way_lines));
        }
    }

    fn advice(&mut self, mutants: &[Mutant]) {
        let kills = suggestions(mutants);
        if !kills.is_empty() {
            let advice = "these held on the original in the cases run; add them to `use` if they are meant to";
            self.item(GREEN, "next", advice);
        }
        for (item, count) in kills {
            self.lines("", &format!("{item},  # kills {}", counted(count as u64, "survivor")));
        }
    }

    fn score(&mut self, mutation: &Mutation, has_failed: bool) {
        let counts = mutation.shown_counts().into_iter();
        let counts: Vec<_> = counts.map(|(status, count)| format!("{} {status}", grouped(count))).collect();
        self.item(BOLD, "mutants", &counts.join(", "));
        mutation.searched.iter().for_each(|bound| self.lines("searched for a difference: ", bound));
        let [score, rest] = [mutation.score, mutation.without_indistinct].map(share);
        let violated = mutation.by_violation.map(|it| format!("; by a violation {}", share(it))).unwrap_or_default();
        self.item(BOLD, "score", &format!("{score}; without the indistinct {rest}{violated}"));
        if let (Some(required), true) = (mutation.required, has_failed) {
            self.item(RED, "FAILED", &format!("the score is under {required} %"));
        }
    }
}

/// `is_full` adds the wide tables, and leaves out no mutant that got through.
pub fn mutation(suite: &SuiteReport, is_full: bool) -> String {
    let mutants = counted(suite.mutants.len() as u64, "mutant");
    let relations = counted(suite.relations.len() as u64, "relation");
    let totals = format!("{mutants}, {relations}, {}, {:.1} s", counted(suite.cases, "case"), suite.seconds);
    let mut page = Page::titled(&suite.name, &totals);
    page.undetected(&suite.mutants, is_full);
    if let Some((mutation, tables)) = suite.mutation.as_ref().and_then(|it| Some((it, it.tables.as_ref()?))) {
        page.tables(mutation, tables, &suite.mutants, is_full);
    }
    page.coverage("covered", &suite.coverage);
    page.advice(&suite.mutants);
    page.notes(suite.stopped.iter().chain(&suite.notes));
    suite.mutation.iter().for_each(|mutation| page.score(mutation, suite.status == Status::Failed));
    format!("{}\n", page.0.trim_end())
}

pub fn listing(listing: &Listing) -> String {
    let mut page = Page::titled(&listing.name, &counted(listing.mutants.len() as u64, "mutant"));
    for (number, change) in (1..).zip(&listing.mutants) {
        page.item(BOLD, &format!("{number}"), &place(change));
        page.diff(change);
    }
    page.notes(&listing.notes);
    page.0
}

pub fn cover(cover: &Cover) -> String {
    let mut page = Page("\n".into());
    page.coverage("before", &cover.before);
    page.coverage("after", &cover.after);
    page.notes(&cover.notes);
    for (input, files) in &cover.files {
        page.gap();
        let (chosen, added) = (files.chosen.len(), files.added.len());
        page.item(BOLD, "files", &format!("{input}: {chosen} chosen, {added} added for coverage"));
        page.lines("", "files = [");
        for (names, remark) in [(&files.chosen, ""), (&files.added, "  # added")] {
            names.iter().for_each(|name| page.lines("  ", &format!("{},{remark}", serde_json::json!(name))));
        }
        page.lines("", "]");
    }
    page.0
}
