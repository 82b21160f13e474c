//! A failure: as it was first seen, and once it has been looked into.

use std::path::PathBuf;
use std::sync::Arc;

use morphcheck::combination::Combination;
use morphcheck::explain::{Explanation, Split};
use morphcheck::results::FailureKind;
use morphcheck_formula::{Call, Case, Cases, Halt, Judgement, Ruling};
use serde::{Deserialize, Serialize};

use crate::flakiness::Flakiness;

/// What makes two failures of a relation the same one.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Symptom {
    pub kind: FailureKind,
    /// The callee and the place in it, unless it is a violation.
    pub site: Option<(usize, String)>,
}

impl Symptom {
    pub fn of(ruling: &Ruling) -> Option<Self> {
        match &ruling.judgement {
            Judgement::Violated(_) => Some(Self { kind: FailureKind::Violation, site: None }),
            Judgement::Faulted(callee, fault) => {
                Some(Self { kind: fault.kind, site: Some((*callee, fault.site.clone())) })
            }
            _ => None,
        }
    }

    pub fn shows_in(&self, ruling: &Ruling) -> bool {
        Self::of(ruling).as_ref() == Some(self)
    }
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Origin {
    Saved(PathBuf),
    /// The guided search's case of this number.
    Guided(u64),
    Index(u64),
}

#[derive(Clone, Debug)]
pub struct RawFailure {
    pub relation: usize,
    pub symptom: Symptom,
    pub origin: Origin,
    pub case: Case,
    pub ruling: Ruling,
    /// The calls that have to come first in a fresh worker.
    pub history: Vec<Arc<Call>>,
}

impl RawFailure {
    pub fn new(relation: usize, symptom: Symptom, origin: Origin, case: Case, ruling: Ruling) -> Self {
        Self { relation, symptom, origin, case, ruling, history: Vec::new() }
    }
}

/// The options under which one bug shows.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Interaction {
    /// A fault at one place is one bug, under however many combinations.
    pub(crate) own: Vec<Combination>,
    /// Those of the relation's other bugs.
    pub(crate) others: Vec<Combination>,
    /// A formula.
    pub text: String,
    pub split: Split,
}

impl Interaction {
    pub fn includes(&self, other: &Self) -> bool {
        other.own.iter().all(|part| self.own.iter().any(|whole| whole.includes(part)))
    }

    /// Whether a case shows this bug and no other.
    pub fn owns(&self, cases: &Cases, case: &Case) -> bool {
        cases.row(case).is_some_and(|row| self.owns_row(&row))
    }

    pub fn owns_row(&self, row: &[u8]) -> bool {
        self.own.iter().any(|it| it.accepts(row)) && !self.others.iter().any(|it| it.accepts(row))
    }
}

/// The first failure with one symptom at one place, and all that has been learnt of it so far.
#[derive(Clone, Debug)]
pub struct Investigation {
    /// Every relation that showed it.
    pub relations: Vec<usize>,
    pub first: RawFailure,
    /// As small as it could be made.
    pub smallest: RawFailure,
    pub flakiness: Option<Flakiness>,
    pub explanation: Option<Explanation>,
    /// It stands in for an explanation.
    pub interaction: Option<Interaction>,
    /// It ran into a limit once and not again, which says more about the machine than about the subject.
    pub is_fluke: bool,
    /// What cut the investigation short.
    pub halt: Option<Halt>,
}

impl Investigation {
    pub fn new(first: RawFailure) -> Self {
        Self {
            relations: vec![first.relation],
            smallest: first.clone(),
            first,
            flakiness: None,
            explanation: None,
            interaction: None,
            is_fluke: false,
            halt: None,
        }
    }

    pub fn kind(&self) -> FailureKind {
        if self.flakiness.is_some() { FailureKind::Flaky } else { self.smallest.symptom.kind }
    }
}
