//! What `mutate` adds to the report, field for field as it is written in JSON.

use std::collections::BTreeMap;

use itertools::Itertools;
pub use morphcheck_mutant::matrix::MutantStatus;
use morphcheck_value::Value;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::Named;

/// Both from 1, and the column in letters.
#[derive(Clone, Copy, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Position {
    pub line: usize,
    pub column: usize,
}

/// A mutated file.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct SourceFile {
    /// As the suite's mutants name it.
    pub name: String,
    /// Relative to where the command ran, and so the same for every suite.
    pub path: String,
    pub language: String,
    pub text: String,
}

/// A change to a source file.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Change {
    pub operator: String,
    /// Relative to the suite.
    pub file: String,
    /// Where the text first differs.
    pub line: usize,
    pub function: Option<String>,
    /// `replacement` stands for the text from `start` up to `end`.
    pub start: Position,
    pub end: Position,
    pub replacement: String,
    /// The lines that differ.
    pub before: String,
    pub after: String,
}

/// What `mutate --list` reports for one suite.
#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct Listing {
    pub name: String,
    pub mutants: Vec<Change>,
    pub notes: Vec<String>,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Mutant {
    #[serde(flatten)]
    pub change: Change,
    pub status: MutantStatus,
    /// The relations that it violated. Without `tables`, only the one that stopped it.
    pub killed_by: Vec<String>,
    /// Those under which it only crashed, raised or timed out.
    pub crashed_by: Vec<String>,
    /// Whether any of the suite's cases runs the changed code. Unknown without probes.
    pub reached: Option<bool>,
    /// How it first crashed, or why it doesn't build.
    pub reason: Option<String>,
    pub difference: Option<Difference>,
    /// An item for `use` that holds on the original and kills it.
    pub suggestion: Option<String>,
    /// How many calls that reach it gave the original's answer, if it is indistinct.
    pub compared: Option<u64>,
    /// By relation, the inputs that revealed it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub inputs: Option<BTreeMap<String, Revealing>>,
}

impl Mutant {
    pub(crate) fn got_through(&self) -> bool {
        self.status.is_scored() && !self.status.is_detected()
    }
}

#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
pub struct Revealing {
    pub violated: Vec<String>,
    pub crashed: Vec<String>,
}

/// Each suggested item for `use` with the number of mutants that it would kill, the most first.
pub(crate) fn suggestions(mutants: &[Mutant]) -> Vec<(&String, usize)> {
    let counts = mutants.iter().flat_map(|mutant| &mutant.suggestion).counts();
    counts.into_iter().sorted_by_key(|&(item, count)| (std::cmp::Reverse(count), item)).collect()
}

/// A call that a mutant answers differently.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Difference {
    /// The case that led to the call.
    pub inputs: BTreeMap<String, Value>,
    pub subject: String,
    pub arguments: Vec<Named>,
    pub original: Value,
    /// Its answer, unless `failure` says what it did instead.
    pub mutant: Value,
    pub failure: Option<String>,
    /// For a network, the two answers in words. They are shown in place of the values.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub narrative: Vec<String>,
}

/// A percentage, with what it was worked out from.
#[derive(Clone, Copy, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Rate {
    pub count: usize,
    pub of: usize,
    /// None of nothing.
    pub percent: Option<f64>,
}

impl Rate {
    pub fn new(count: usize, of: usize) -> Self {
        Self { count, of, percent: (of > 0).then(|| 100.0 * count as f64 / of as f64) }
    }
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Mutation {
    pub counts: BTreeMap<MutantStatus, usize>,
    pub score: Rate,
    pub without_indistinct: Rate,
    /// Null with `--first-kill`, where `killed` and `crashed` say only which came first.
    pub by_violation: Option<Rate>,
    /// The score that `--fail-under` asked for.
    pub required: Option<f64>,
    /// What triage tried beyond the suite's own cases.
    pub searched: Option<String>,
    /// Absent when rows were cut short by `--fail-fast` or `--first-kill`.
    pub tables: Option<Tables>,
}

impl Mutation {
    /// The statuses that occur, with their counts. Where a crash ended a row, the killed can't be told from the crashed.
    pub(crate) fn shown_counts(&self) -> Vec<(String, usize)> {
        let name = |status: &MutantStatus| match status.is_detected() && self.by_violation.is_none() {
            true => "detected".into(),
            false => status.name(),
        };
        let named = self.counts.iter().filter(|it| *it.1 > 0).map(|(status, &count)| (name(status), count));
        named.coalesce(|a, b| if a.0 == b.0 { Ok((a.0, a.1.saturating_add(b.1))) } else { Err((a, b)) }).collect()
    }
}

/// Every rate here leaves out the indistinct mutants, as the papers do.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Tables {
    pub relations: Vec<RelationPower>,
    pub operators: Vec<OperatorYield>,
    /// Strongest first, each with how many mutants it adds.
    pub smallest_set: Vec<Gain>,
    /// False if the search for a smaller set was given up.
    pub is_smallest: bool,
    pub comparison: Option<[Side; 2]>,
    pub inputs: Option<Vec<InputPower>>,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct RelationPower {
    pub name: String,
    pub detected: Rate,
    pub violated: usize,
    /// What no other relation detects.
    pub alone: usize,
    /// For each relation, how many this one detects that that one misses.
    pub beyond: Vec<usize>,
    pub subsumes: Vec<String>,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct OperatorYield {
    pub name: String,
    pub share: Rate,
    pub detected: Rate,
    /// For each relation, how many of these mutants it detects.
    pub by_relation: Vec<usize>,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Gain {
    pub name: String,
    pub adds: usize,
}

/// One of two sets of relations.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Side {
    pub name: String,
    pub relations: Vec<String>,
    pub detected: Rate,
    /// The positions in `mutants` of those that the other set misses.
    pub only: Vec<usize>,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct InputPower {
    pub name: String,
    pub detected: Rate,
    /// For each relation, how many mutants it detects on this input.
    pub by_relation: Vec<usize>,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct FileCoverage {
    pub file: String,
    pub statements: Rate,
    pub branches: Rate,
    /// Where a statement begins that never ran.
    pub unreached_lines: Vec<usize>,
    /// Where a condition only ever went one way.
    pub one_way_lines: Vec<usize>,
}

/// What `inputs --cover` reports.
#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct Cover {
    pub before: Vec<FileCoverage>,
    pub after: Vec<FileCoverage>,
    /// By input.
    pub files: BTreeMap<String, CoveringFiles>,
    pub notes: Vec<String>,
}

#[derive(Clone, Debug, Default, Serialize, JsonSchema)]
pub struct CoveringFiles {
    pub chosen: Vec<String>,
    pub added: Vec<String>,
}
