//! One failure of one relation, as it was first seen.

use std::path::PathBuf;
use std::sync::Arc;

use morphcheck::results::FailureKind;
use morphcheck_formula::call::Call;
use morphcheck_formula::formula::Judgement;
use morphcheck_formula::formula::batch::Ruling;
use morphcheck_formula::inputs::Case;
use serde::{Deserialize, Serialize};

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
    Index(u64),
}

#[derive(Clone, Debug)]
pub struct Sighting {
    pub relation: usize,
    pub symptom: Symptom,
    pub origin: Origin,
    pub case: Case,
    pub ruling: Ruling,
    /// The calls that have to come first in a fresh worker.
    pub history: Vec<Arc<Call>>,
}
