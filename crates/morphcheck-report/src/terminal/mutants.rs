//! The results of `mutate`, as people read them: the score, and what got through.

use itertools::Itertools;
use morphcheck::words::{counted, grouped};
use morphcheck_value::Value;

use super::tables::percent;
use super::wrap::Breaks;
use super::{BOLD, GREEN, Page, RED, Screen, YELLOW};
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
                self.wrapped(sign, &format!("{} ", line.get(indent..).unwrap_or("")), Breaks::Values);
            }
            self.verbatim(sign, if text.lines().count() > MOST_DIFF_LINES { "..." } else { "" });
        }
    }

    fn mutant(&mut self, mutant: &Mutant) {
        let (style, label) = if mutant.status == MutantStatus::Survived { (RED, "MISSED") } else { (YELLOW, "open") };
        let story = match (mutant.compared, mutant.reached) {
            (Some(0), _) => ", indistinct: no input reached it".into(),
            (Some(calls), _) => format!(", indistinct in {}", counted(calls, "call")),
            (_, Some(false)) => format!(", {}: none of this run's cases reached it", mutant.status.name()),
            _ => format!(", {}", mutant.status.name()),
        };
        self.gap();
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
            lines => self.prose(&lines.join("\n")),
        }
        difference.failure.iter().for_each(|failure| self.remark("the mutant ", failure));
        mutant.suggestion.iter().for_each(|item| self.remark("would be killed by ", item));
    }

    fn undetected(&mut self, mutants: &[Mutant]) {
        let shows_all = self.screen.is_verbose;
        for status in [MutantStatus::Survived, MutantStatus::Untriaged, MutantStatus::Indistinct] {
            let mut found: Vec<_> = mutants.iter().filter(|mutant| mutant.status == status).collect();
            found.sort_by_key(|mutant| mutant.reached == Some(false));
            if status == MutantStatus::Indistinct && !shows_all {
                let (unreached, reached): (Vec<_>, Vec<_>) = found.into_iter().partition(|it| it.compared == Some(0));
                self.places("indistinct, with the original's answer on every input tried", &reached);
                return self.places("indistinct, in code that no input reached", &unreached);
            }
            let shown = if shows_all { found.len() } else { found.len().min(MOST_SHOWN) };
            found[..shown].iter().for_each(|mutant| self.mutant(mutant));
            self.gap();
            if shown < found.len() {
                let rest = grouped(found.len() - shown);
                self.item(YELLOW, "...", &format!("and {rest} more {}; --full shows them", status.name()));
            }
        }
    }

    /// Only where they are, since no input shows anything of them.
    fn places(&mut self, what: &str, mutants: &[&Mutant]) {
        let lines = |file: &String| {
            let own = mutants.iter().filter(|it| it.change.file == *file).map(|it| it.change.line);
            format!("{file}:{}", line_runs(&Vec::from_iter(own.sorted().dedup())))
        };
        if !mutants.is_empty() {
            let places = mutants.iter().map(|it| &it.change.file).unique().map(lines).join("; ");
            let count = grouped(mutants.len());
            self.item(YELLOW, "open", &format!("{count} {what}: {places}"));
        }
    }

    fn coverage<'a>(&mut self, label: &str, files: impl IntoIterator<Item = &'a FileCoverage>) {
        for file in files {
            let text =
                format!("{}: statements {}, branches {}", file.file, share(file.statements), share(file.branches));
            self.item(BOLD, label, &text);
            self.remark("never reached: lines ", &line_runs(&file.unreached_lines));
            self.remark("only one way: lines ", &line_runs(&file.one_way_lines));
        }
    }

    fn advice(&mut self, mutants: &[Mutant]) {
        let kills = suggestions(mutants);
        if !kills.is_empty() {
            let advice = "these held on the original in the cases run; add them to `use` if they are meant to";
            self.item(GREEN, "next", advice);
        }
        for (item, count) in kills {
            self.verbatim("", &format!("{item},  # kills {}", counted(count as u64, "survivor")));
        }
    }

    fn counts(&mut self, mutation: &Mutation) {
        let mut counts =
            mutation.shown_counts().into_iter().map(|(status, count)| format!("{} {status}", grouped(count)));
        self.item(BOLD, "mutants", &counts.join(", "));
        if self.screen.is_verbose {
            mutation.searched.iter().for_each(|bound| self.remark("searched for a difference: ", bound));
            let violated = mutation.by_violation.map(|it| format!("; by a violation {}", share(it)));
            let rest = share(mutation.without_indistinct);
            self.item(BOLD, "rates", &format!("without the indistinct {rest}{}", violated.unwrap_or_default()));
        }
    }
}

impl Screen {
    pub(super) fn mutation(self, suite: &SuiteReport) -> String {
        let mutants = counted(suite.mutants.len() as u64, "mutant");
        let score = suite.mutation.as_ref().map_or(mutants, |it| format!("score {}", share(it.score)));
        let relations = counted(suite.relations.len() as u64, "relation");
        let totals = format!("{score} with {relations} on {}, {:.1} s", counted(suite.cases, "case"), suite.seconds);
        let mut page = Page::titled(self, &suite.name, &totals);
        suite.mutation.iter().for_each(|mutation| page.counts(mutation));
        page.undetected(&suite.mutants);
        if let Some((mutation, tables)) = suite.mutation.as_ref().and_then(|it| Some((it, it.tables.as_ref()?))) {
            page.tables(mutation, tables, &suite.mutants);
        }
        page.coverage("covered", suite.coverage.iter().filter(|it| self.is_verbose || !it.unreached_lines.is_empty()));
        page.advice(&suite.mutants);
        page.notes(suite.stopped.iter().chain(&suite.notes));
        if let (Some(required), Status::Failed) = (suite.mutation.as_ref().and_then(|it| it.required), suite.status) {
            page.item(RED, "FAILED", &format!("the score is under {required} %"));
        }
        page.finish()
    }

    pub fn listing(self, listing: &Listing) -> String {
        let mut page = Page::titled(self, &listing.name, &counted(listing.mutants.len() as u64, "mutant"));
        page.gap();
        for (number, change) in (1..).zip(&listing.mutants) {
            page.item(BOLD, &format!("{number}"), &place(change));
            page.diff(change);
        }
        page.notes(&listing.notes);
        page.text
    }

    pub fn cover(self, cover: &Cover) -> String {
        let mut page = Page::new(self);
        page.coverage("before", &cover.before);
        page.coverage("after", &cover.after);
        page.notes(&cover.notes);
        for (input, files) in &cover.files {
            page.gap();
            let (chosen, added) = (files.chosen.len(), files.added.len());
            page.item(BOLD, "files", &format!("{input}: {chosen} chosen, {added} added for coverage"));
            page.verbatim("", "files = [");
            for (names, remark) in [(&files.chosen, ""), (&files.added, "  # added")] {
                names.iter().for_each(|name| page.verbatim("  ", &format!("{},{remark}", serde_json::json!(name))));
            }
            page.verbatim("", "]");
        }
        format!("\n{}", page.text)
    }
}
