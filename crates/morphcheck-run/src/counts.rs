//! What a run has counted. A journal keeps it, and shards add theirs up.

use std::collections::BTreeMap;

use morphcheck::results::FailureKind;
use morphcheck_formula::Margin;
use serde::{Deserialize, Serialize};

use crate::coverage::Coverage;
use crate::option_table::OptionTable;

/// The constants that are tried in a subject's place: zeros and ones.
pub const FILLS: usize = 2;

pub const MOST_NAMED: usize = 1000;

/// An error in a formula, ready to print.
#[derive(Clone, Serialize, Deserialize)]
pub struct FormulaError {
    pub index: u64,
    /// Without its relation and its case, so that an error that several relations share is told once.
    pub gist: String,
    pub text: String,
}

/// The cases that could not be judged because of what the subject returned, and the first of them.
#[derive(Clone, Serialize, Deserialize)]
pub struct Undecided {
    pub count: u64,
    pub index: u64,
    pub reason: String,
    pub inputs: String,
}

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct RelationTally {
    pub checked: u64,
    pub failed: u64,
    pub skipped: u64,
    /// Indices that have no case.
    #[serde(rename = "shut_out")]
    pub filtered: u64,
    #[serde(rename = "ledger")]
    pub options: OptionTable,
    /// Those of its failures.
    pub kinds: Vec<FailureKind>,
    pub reasons: BTreeMap<String, u64>,
    pub inapplicable: Option<String>,
    #[serde(with = "as_bits")]
    pub margin: Margin,
    #[serde(default)]
    pub undecided: Option<Undecided>,
    /// The cases that held because the subject returned nothing.
    #[serde(default, rename = "hollow")]
    pub empty_answers: u64,
    #[serde(default)]
    pub has_unasserted: bool,
    /// Under `may-fail`, the first cases that broke it: each index, and its files or its inputs.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub failing: Vec<(u64, String)>,
    pub coverage: Coverage,
    pub error: Option<FormulaError>,
    /// The share of its patience that slow failures have used.
    pub slowness: f64,
    #[serde(default)]
    pub has_failed_enough: bool,
}

/// A tolerance may be infinite, which JSON can't say.
mod as_bits {
    use super::*;

    pub fn serialize<S: serde::Serializer>(margin: &Margin, out: S) -> Result<S::Ok, S::Error> {
        [margin.error, margin.tolerance].map(f64::to_bits).serialize(out)
    }

    pub fn deserialize<'de, D: serde::Deserializer<'de>>(input: D) -> Result<Margin, D::Error> {
        let [error, tolerance] = <[u64; 2]>::deserialize(input)?.map(f64::from_bits);
        Ok(Margin { error, tolerance })
    }
}

fn add(sum: &mut u64, more: u64) {
    *sum = sum.saturating_add(more);
}

impl RelationTally {
    /// The indices that it has been through.
    pub fn done(&self) -> u64 {
        self.ran().saturating_add(self.filtered)
    }

    pub fn ran(&self) -> u64 {
        self.checked.saturating_add(self.skipped)
    }

    pub fn is_stopped(&self) -> bool {
        self.error.is_some() || self.slowness >= 1.0 || self.has_failed_enough
    }

    pub(crate) fn join(&mut self, other: Self) {
        add(&mut self.checked, other.checked);
        add(&mut self.failed, other.failed);
        add(&mut self.skipped, other.skipped);
        add(&mut self.empty_answers, other.empty_answers);
        add(&mut self.filtered, other.filtered);
        let count = self.undecided.iter().chain(&other.undecided).fold(0, |sum, it| it.count.saturating_add(sum));
        let first = self.undecided.take().into_iter().chain(other.undecided).min_by_key(|it| it.index);
        self.undecided = first.map(|first| Undecided { count, ..first });
        self.has_unasserted |= other.has_unasserted;
        self.kinds.extend(other.kinds);
        self.failing.extend(other.failing);
        self.failing.sort();
        self.failing.truncate(MOST_NAMED);
        other.reasons.into_iter().for_each(|(reason, count)| add(self.reasons.entry(reason).or_default(), count));
        self.inapplicable = self.inapplicable.take().or(other.inapplicable);
        self.margin.widen(other.margin);
        self.coverage.join(&other.coverage);
        self.error = self.error.take().into_iter().chain(other.error).min_by_key(|it| it.index);
        self.slowness = self.slowness.max(other.slowness);
    }
}

/// What became of a constant in a subject's place.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Standing {
    #[default]
    Untried,
    Passing,
    Refuted,
}

/// What the guided searches of a run have done.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub struct Guided {
    pub cases: u64,
    pub reused: u64,
    pub kept: u64,
}

impl Guided {
    pub fn join(&mut self, other: Self) {
        self.cases = self.cases.saturating_add(other.cases);
        self.reused = self.reused.saturating_add(other.reused);
        self.kept = self.kept.saturating_add(other.kept);
    }
}

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Counts {
    pub relations: Vec<RelationTally>,
    /// By callee and fill.
    pub constants: Vec<[Standing; FILLS]>,
    pub done: u64,
    pub calls: u64,
    pub failed_cases: u64,
    pub failed_fast: bool,
    #[serde(default)]
    pub guided: Guided,
    /// One for each that it has passed. A shard notes there the relations that might be stopped, with their counts.
    #[serde(default)]
    pub milestones: Vec<Vec<(usize, RelationTally)>>,
}

impl Counts {
    pub fn join(&mut self, other: Self) {
        self.relations.iter_mut().zip(other.relations).for_each(|(own, other)| own.join(other));
        let pairs = self.constants.as_flattened_mut().iter_mut().zip(other.constants.as_flattened());
        pairs.for_each(|(own, other)| *own = (*own).max(*other));
        add(&mut self.done, other.done);
        add(&mut self.calls, other.calls);
        add(&mut self.failed_cases, other.failed_cases);
        self.failed_fast |= other.failed_fast;
        self.guided.join(other.guided);
    }
}
