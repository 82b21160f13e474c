//! A report as text, laid out like the command's.

use std::fmt::{self, Debug, Display, Formatter};

use super::when::When;
use super::{Counts, Failure, Report};
use crate::results::Verdict;
use crate::words::{counted, grouped};

/// Writes `text` beside `label`, with its further lines underneath.
fn entry(out: &mut Formatter, mut label: &str, text: &str) -> fmt::Result {
    for line in text.lines() {
        writeln!(out, "{}", format!("  {label:<7} {line}").trim_end())?;
        label = "";
    }
    Ok(())
}

/// One value to a line, or side by side if any is a table.
fn shown(values: &[(&str, String)]) -> String {
    if values.iter().all(|(_, value)| !value.contains('\n')) {
        return values.iter().map(|(name, value)| format!("{name} = {value}\n")).collect();
    }
    let columns: Vec<Vec<_>> = values.iter().map(|(name, value)| name.lines().chain(value.lines()).collect()).collect();
    let mut rows = vec![String::new(); columns.iter().map(Vec::len).max().unwrap_or(0)];
    for column in columns {
        let width = column.iter().map(|line| line.chars().count()).max().unwrap_or(0) + 4;
        for (at, row) in rows.iter_mut().enumerate() {
            *row += &format!("{:<width$}", column.get(at).unwrap_or(&""));
        }
    }
    rows.join("\n")
}

impl<C: Debug> Display for Failure<C> {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        let case = self.case.iter().map(|case| ("case", format!("{case:?}")));
        entry(out, "FAILED", &format!("{}    {}", self.relation, self.evidence.formula))?;
        entry(out, "", &shown(&case.chain(self.evidence.sides.iter().cloned()).collect::<Vec<_>>()))?;
        entry(out, "", &self.evidence.message)?;
        if let Some(When { condition, split, is_whole }) = &self.when {
            let (inside, outside) = (grouped(split.inside), counted(split.outside, "other"));
            let scope = if *is_whole { "in this whole space" } else { "of the cases tried" };
            let evidence = format!("{scope}, all {inside} such cases fail so, and none of {outside}");
            entry(out, "", &format!("fails when {condition}\n  {evidence}"))?;
        }
        entry(out, "", &self.origin)
    }
}

impl<C> Report<C> {
    fn coverage(&self) -> String {
        let total = self.total.map_or("more than 10^38".into(), grouped);
        let (ran, space) = (counted(self.cases + self.rejected, "case"), &self.space);
        let mut text = match self.seed {
            _ if self.exhaustive => format!("{ran}, exhaustive: {space}"),
            Some(seed) => format!("{ran} of {total}, sampled with seed {seed}: {space}"),
            None => format!("the first {ran} of {total}: {space}"),
        };
        if self.rejected > 0 {
            text += &format!("\na filter rejected {}, which left {}", grouped(self.rejected), grouped(self.cases));
        }
        if let Some(size) = self.largest_size.filter(|_| !self.exhaustive) {
            text += &format!("\nthe largest size completed is {size}");
        }
        if self.replayed > 0 {
            text += &format!("\nreplayed first: {}", counted(self.replayed, "saved case"));
        }
        text
    }

    fn ruled_out(&self) -> String {
        let held = self.counts.iter().filter(|(name, counts)| self.verdict(name, counts) == Verdict::Held);
        let names = held.map(|(name, _)| name.as_str()).collect::<Vec<_>>().join(", ");
        let place = match self.largest_size {
            _ if names.is_empty() => return "ruled out: nothing".into(),
            _ if self.exhaustive => "anywhere in this space".into(),
            Some(size) => format!("up to size {size}"),
            None => "in those cases only".into(),
        };
        format!("ruled out, {place}: a violation, panic or hang of {names}")
    }
}

impl<C: Debug> Display for Report<C> {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        writeln!(out, "{}, {:.1} s\n", counted(self.cases, "case"), self.time.as_secs_f64())?;
        self.failures.iter().try_for_each(|failure| writeln!(out, "{failure}"))?;
        for (name, counts @ Counts { checked, failed, skipped }) in &self.counts {
            let cases = counted(*checked, "case");
            let (label, words) = match self.verdict(name, counts) {
                Verdict::Held => ("held", cases),
                Verdict::Inconclusive if let Some(count) = self.few_distinct => (
                    "open",
                    format!(
                        "{cases}, of which only {count} differed: make the cases with `map`, in place of a selective filter"
                    ),
                ),
                Verdict::Failed if *failed == 0 => ("failed", format!("a saved case, and none of {cases}")),
                Verdict::Failed => ("failed", format!("{} of {cases}", grouped(*failed))),
                Verdict::Vacuous => ("VACUOUS", "it checked no case".into()),
                _ => ("open", format!("the run was cut short after {cases}")),
            };
            let skipped = if *skipped > 0 { format!(", {} skipped", grouped(*skipped)) } else { String::new() };
            entry(out, label, &format!("{name}    {words}{skipped}"))?;
        }
        self.stale.iter().try_for_each(|words| entry(out, "STALE", words))?;
        entry(out, "scope", &format!("{}\n{}", self.coverage(), self.ruled_out()))
    }
}
