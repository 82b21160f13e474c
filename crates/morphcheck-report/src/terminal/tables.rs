//! The tables of a kill matrix.

use morphcheck::words::{counted, grouped};

use super::mutants::place;
use super::{BOLD, Page};
use crate::grid::table;
use crate::mutation::{Mutant, Mutation, Rate, Side, Tables};
use crate::text::inert;

const MOST_COMPARED: usize = 10;

/// Never rounded up to 100.
pub(crate) fn percent(rate: Rate) -> String {
    rate.percent.map_or("-".into(), |percent| {
        format!("{:.1} %", if rate.count < rate.of { percent.min(99.9) } else { percent })
    })
}

fn row<const N: usize>(first: [&str; N], rest: impl IntoIterator<Item = String>) -> Vec<String> {
    first.into_iter().map(inert).chain(rest).collect()
}

impl Page {
    fn table(&mut self, title: &str, head: Vec<String>, rows: impl IntoIterator<Item = Vec<String>>) {
        self.gap();
        self.title(BOLD, &format!("  {title}"), "");
        self.text += &table(&Vec::from_iter([head].into_iter().chain(rows)));
        self.gap();
    }

    /// Those that were asked for.
    pub(super) fn tables(&mut self, mutation: &Mutation, tables: &Tables, mutants: &[Mutant]) {
        let Tables { relations, operators, .. } = tables;
        let (all, is_full) = (mutation.without_indistinct, self.screen.is_verbose);
        if all.of == 0 {
            return;
        }
        let numbered = |at: usize| format!("{:>2} {}", at + 1, relations[at].name);
        let numbers = || (1..=relations.len()).map(|number| number.to_string());
        let power = |rate: Rate, violated: usize| [grouped(rate.count), percent(rate), grouped(violated)];
        let each = relations.iter().enumerate().map(|(at, it)| {
            row([&numbered(at)], power(it.detected, it.violated).into_iter().chain([grouped(it.alone)]))
        });
        let combined = row(
            ["   combined"],
            power(all, mutation.by_violation.map_or(0, |it| it.count)).into_iter().chain([String::new()]),
        );
        let title = format!("Detection by relation, of {} (the indistinct left out)", counted(all.of as u64, "mutant"));
        // The table by input knows the relations by their numbers here.
        if is_full || tables.inputs.is_some() {
            self.table(
                &title,
                row(["   relation", "detected", "rate", "violated", "alone"], []),
                each.chain([combined]),
            );
        }
        if is_full {
            let cells = |rate: Rate| [grouped(rate.count), percent(rate)];
            let each = operators.iter().map(|it| row([&it.name], [cells(it.share), cells(it.detected)].concat()));
            self.table("Detection by operator", row(["operator", "mutants", "share", "detected", "rate"], []), each);
            let whole = |count: usize, of: usize| {
                let rounded = (100 * count + of / 2).checked_div(of);
                rounded.map_or("-".into(), |percent| percent.min(if count < of { 99 } else { 100 }).to_string())
            };
            let each = (0..relations.len())
                .map(|at| row([&numbered(at)], operators.iter().map(|it| whole(it.by_relation[at], it.detected.of))));
            let head = row([""], operators.iter().map(|it| it.name.clone()));
            self.table("Detection by relation and operator, in %", head, each);
            let each = relations.iter().enumerate().map(|(at, it)| row([&numbered(at)], it.beyond.iter().map(grouped)));
            self.table("Mutants that the row detects and the column misses", row([""], numbers()), each);
            let subsuming = relations.iter().enumerate().filter(|(_, it)| !it.subsumes.is_empty());
            let each = subsuming.map(|(at, it)| row([&numbered(at), &it.subsumes.join(", ")], []));
            if each.clone().next().is_some() {
                self.table("Subsumption", row(["   relation", "detects all that these do"], []), each);
            }
        }
        if let Some(inputs) = &tables.inputs {
            let each =
                inputs.iter().map(|it| row([&it.name, &percent(it.detected)], it.by_relation.iter().map(grouped)));
            self.table("Mutants detected on each input, by relation", row(["input", "combined"], numbers()), each);
        }
        if let Some([first, second]) = &tables.comparison {
            self.side(first, second, mutants);
            self.side(second, first, mutants);
        }
        if is_full && !tables.smallest_set.is_empty() {
            let names: Vec<_> = tables.smallest_set.iter().map(|it| serde_json::json!(it.name).to_string()).collect();
            let which = if tables.is_smallest { "the smallest" } else { "a small" };
            let advice = "strongest first; for --fail-fast, paste at the top of the suite:";
            self.item(BOLD, "enough", &format!("{which} set with the same power, {advice}"));
            self.verbatim("", &format!("only = [{}]", names.join(", ")));
        }
    }

    fn side(&mut self, own: &Side, other: &Side, mutants: &[Mutant]) {
        let missed = counted(own.only.len() as u64, "mutant");
        let text = format!("{} detects {}, with {missed} that {} misses", own.name, percent(own.detected), other.name);
        self.item(BOLD, "compare", &text);
        let shown = if self.screen.is_verbose { own.only.len() } else { own.only.len().min(MOST_COMPARED) };
        for change in own.only[..shown].iter().map(|&at| &mutants[at].change) {
            self.prose(&place(change));
            self.diff(change);
        }
        self.prose(if shown < own.only.len() { "... --full shows the rest" } else { "" });
        self.gap();
    }
}
