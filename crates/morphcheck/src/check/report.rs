//! The results of a check.

use std::time::Duration;

use super::Failure;
use super::job::AnyCase;
use crate::results::Verdict;

/// The results of a check. Its `Display` is for people, and its wording may change.
#[derive(Debug)]
pub struct Report<C> {
    pub(super) counts: Vec<(String, Counts)>,
    pub(super) failures: Vec<Failure<C>>,
    pub(super) cases: u64,
    pub(super) rejected: u64,
    pub(super) total: Option<u128>,
    pub(super) space: String,
    /// Present when the cases were sampled.
    pub(super) seed: Option<u64>,
    pub(super) exhaustive: bool,
    pub(super) largest_size: Option<usize>,
    /// The run ended before it had done what was asked.
    pub(super) cut_short: bool,
    /// How many of the samples differed, if that was too few.
    pub(super) few_distinct: Option<usize>,
    pub(super) replayed: u64,
    pub(super) stale: Vec<String>,
    pub(super) time: Duration,
}

/// How one relation fared, in cases.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Counts {
    /// Those on which it held or failed.
    pub checked: u64,
    /// Those on which it was violated, panicked or hung.
    pub failed: u64,
    /// Those to which it didn't apply.
    pub skipped: u64,
}

impl<C> Report<C> {
    /// Whether every relation checked a case and none failed, in a run that wasn't cut short and whose samples varied.
    pub fn passed(&self) -> bool {
        self.counts.iter().all(|(name, counts)| self.verdict(name, counts) == Verdict::Held)
    }

    /// How many cases were run. Those that a filter rejected are not among them.
    pub fn cases(&self) -> u64 {
        self.cases
    }

    /// Whether those were all the cases of the space.
    pub fn exhaustive(&self) -> bool {
        self.exhaustive
    }

    /// The size up to which every case was run; `None` for samples, a space without sizes, or if none was completed.
    pub fn largest_size(&self) -> Option<usize> {
        self.largest_size
    }

    /// How many saved failures were replayed. They are not among the [`cases`](Self::cases) or the counts.
    pub fn replayed(&self) -> u64 {
        self.replayed
    }

    /// For each saved failure that could not be replayed, its file and the reason.
    pub fn stale(&self) -> &[String] {
        &self.stale
    }

    /// The counts of the relation with this name.
    pub fn counts(&self, relation: &str) -> Option<Counts> {
        self.counts.iter().find(|(name, _)| name == relation).map(|&(_, counts)| counts)
    }

    /// The failures, in the order of their relations.
    pub fn failures(&self) -> &[Failure<C>] {
        &self.failures
    }

    pub(super) fn verdict(&self, relation: &str, counts: &Counts) -> Verdict {
        match counts {
            _ if self.failures.iter().any(|failure| failure.relation == relation) => Verdict::Failed,
            _ if self.cut_short || self.few_distinct.is_some() => Verdict::Inconclusive,
            Counts { checked: 0, .. } => Verdict::Vacuous,
            _ => Verdict::Held,
        }
    }
}

impl Report<AnyCase> {
    pub(super) fn typed<C: 'static>(self) -> Report<C> {
        Report {
            failures: self.failures.into_iter().map(Failure::typed).collect(),
            counts: self.counts,
            cases: self.cases,
            rejected: self.rejected,
            total: self.total,
            space: self.space,
            seed: self.seed,
            exhaustive: self.exhaustive,
            largest_size: self.largest_size,
            cut_short: self.cut_short,
            few_distinct: self.few_distinct,
            replayed: self.replayed,
            stale: self.stale,
            time: self.time,
        }
    }
}
