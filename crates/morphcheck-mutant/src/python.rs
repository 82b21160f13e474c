//! Python source with probes and step counters. The `_morphcheck` names are built-ins that the host provides.

use std::ops::Range;

use crate::outline::Shape;
use crate::weave::{Wrap, weave};
use crate::{Language, Mutation, Outline, Source};

/// The statement at the top of a file that holds a mutant: all that has to be compiled for it.
pub struct Unit {
    /// From 0.
    pub lines: Range<usize>,
    /// Mutated, and counting steps.
    pub text: String,
}

fn step_wraps(iterables: &[Range<usize>], turns: &[Range<usize>]) -> Vec<Wrap<()>> {
    let iterable = |range| Wrap::new(range, " _morphcheck_each((", "), _morphcheck_steps)");
    let condition = |range| Wrap::new(range, " _morphcheck_next(_morphcheck_steps) and (", ")");
    iterables.iter().map(iterable).chain(turns.iter().map(condition)).collect()
}

/// Every line stays where it is.
pub fn stepped(source: &Source, outline: &Outline) -> String {
    weave(&source.text, step_wraps(&outline.iterables, &outline.turns)).text
}

/// `first` is the number of the file's first probe.
pub fn probed(source: &Source, outline: &Outline, first: usize) -> String {
    let mut wraps = Vec::new();
    for (probe, statement) in (first..).zip(&outline.statements) {
        let gap = match statement.shape {
            Shape::Compound => format!("\n{}", source.lead(statement.range.start)),
            _ => "; ".into(),
        };
        wraps.push(Wrap::new(&statement.range, format!("_morphcheck_hits[{probe}] = 1{gap}"), ""));
    }
    wraps.extend(step_wraps(&outline.iterables, &outline.turns));
    for (probe, decision) in (first + outline.statements.len()..).step_by(2).zip(&outline.decisions) {
        wraps.push(Wrap::new(decision, format!(" _morphcheck_branch({probe}, ("), "))"));
    }
    weave(&source.text, wraps).text
}

/// Where those of the file's `ranges` that are in `unit` lie in its mutated text. None if the change reaches over one.
fn moved(ranges: &[Range<usize>], unit: &Range<usize>, mutation: &Mutation) -> Option<Vec<Range<usize>>> {
    let Range { start, end } = mutation.range;
    let place = |offset: usize| match offset > start {
        true => offset + mutation.replacement.len() - (end - start) - unit.start,
        false => offset - unit.start,
    };
    let is_clear = |it: &Range<usize>| it.end < start || end < it.start || (it.start < start && end < it.end);
    let own = ranges.iter().filter(|it| unit.contains(&it.start));
    own.map(|it| is_clear(it).then(|| place(it.start)..place(it.end))).collect()
}

/// Parsing it again would take as long as it takes to kill most mutants, and few of them add or remove a loop.
fn stepped_unit(mutated: String, unit: &Range<usize>, outline: &Outline, mutation: &Mutation) -> String {
    let may_add_loop = ["for", "while"].iter().any(|it| mutation.replacement.contains(it));
    match [&outline.iterables, &outline.turns].map(|ranges| moved(ranges, unit, mutation)) {
        [Some(iterables), Some(turns)] if !may_add_loop => weave(&mutated, step_wraps(&iterables, &turns)).text,
        _ => {
            let mutated = Source::new(Language::Python, mutated);
            stepped(&mutated, &Outline::of(&mutated))
        }
    }
}

pub fn unit(source: &Source, outline: &Outline, mutation: &Mutation, counts_steps: bool) -> Unit {
    let holds = |unit: &&Range<usize>| unit.start <= mutation.range.start && mutation.range.end <= unit.end;
    let range = outline.units.iter().find(holds).cloned().unwrap_or(0..source.text.len());
    let first = source.line(range.start) - 1;
    let lines = first..first + source.text[range.clone()].split_inclusive('\n').count();
    let mutated = mutation.apply(source, range.clone());
    Unit { lines, text: if counts_steps { stepped_unit(mutated, &range, outline, mutation) } else { mutated } }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_mutant_counts_the_steps_that_it_would_if_it_were_parsed_again() {
        let text = "LIMIT = 3\n\ndef f(n, rows):\n    total = -n + 10\n    for row in rows[1:n + 1]:\n        \
                    while total < n and not any(it > 2 for it in row[:n - 1]):\n            total += 100\n    \
                    return [it * 2 for it in range(total - 1)] + [1]\n";
        let source = Source::new(Language::Python, text.into());
        let crate::Seeded { outline, mutations } = crate::seed(&source);
        assert!(mutations.len() > 40);
        for mutation in &mutations {
            let plain = Source::new(Language::Python, unit(&source, &outline, mutation, false).text);
            assert_eq!(unit(&source, &outline, mutation, true).text, stepped(&plain, &Outline::of(&plain)));
        }
    }
}
