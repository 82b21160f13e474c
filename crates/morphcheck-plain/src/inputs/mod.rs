//! The input kinds of plain data.

mod array;
mod complexes;
mod grid;
mod permutation;
mod record;
mod sequence;
mod set;

pub use array::Arrays;
use morphcheck_formula::{InputKind, Key, Length, Problem, Setting, Takes};

/// Refuses anything but a table with these keys. `example` is shown if it is not a table at all.
fn expect_table(setting: &Setting, keys: &[Key], example: &str) -> Result<(), Problem> {
    setting.entries().map_err(|_| setting.expected(&format!("a table such as {example}")))?;
    setting.within(keys).map(|_| ())
}

pub const KINDS: &[InputKind] = &[
    InputKind {
        keys: &[Key::required("text", Takes::Table(sequence::Sequence::TEXT_KEYS), "Text")],
        parse: |it, _, context| Ok(Box::new(sequence::Sequence::text(it, context)?)),
    },
    InputKind {
        keys: &[Key::required("list", Takes::Table(sequence::Sequence::LIST_KEYS), "Lists")],
        parse: |it, _, context| Ok(Box::new(sequence::Sequence::list(it, context)?)),
    },
    InputKind {
        keys: &[Key::required("record", Takes::Named(&Takes::Input), "Records, with an input for each field")],
        parse: |it, _, context| Ok(Box::new(record::Records::parse(it, context)?)),
    },
    InputKind {
        keys: &[Key::required(
            "permutation",
            Takes::Either(&[Length::TAKES, Takes::List(&Takes::Anything)]),
            "The orders of this many indices, or of these items",
        )],
        parse: |it, _, context| Ok(Box::new(permutation::Permutations::parse(it, context)?)),
    },
    InputKind {
        keys: &[Key::required("set", Takes::Table(set::Sets::KEYS), "Sets")],
        parse: |it, _, context| Ok(Box::new(set::Sets::parse(it, context)?)),
    },
    InputKind {
        keys: &[Key::required("grid", Takes::Table(grid::Grid::KEYS), "Evenly spaced numbers, or points")],
        parse: |it, _, _| Ok(Box::new(grid::Grid::parse(it)?)),
    },
    InputKind {
        keys: &[Key::required("array", Takes::Table(Arrays::KEYS), "Arrays of any number of axes")],
        parse: |it, table, context| Arrays::parse(it, table, context),
    },
];

#[cfg(test)]
mod tests;
