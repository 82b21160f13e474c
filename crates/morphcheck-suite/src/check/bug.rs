//! A finding as plain data: its report, and all that grouping it with others takes.

use morphcheck::condition::{Condition, Features};
use morphcheck::covering::Row;
use morphcheck::random::Stream;
use morphcheck::results::FailureKind;
use morphcheck_formula::formula::Judgement;
use morphcheck_formula::inputs::Case;
use morphcheck_report::Failure;
use morphcheck_subject::Session;
use serde::{Deserialize, Serialize};

use super::describe;
use super::elusive::Cause;
use super::investigate::{Finding, Inquiry};
use super::probe::{features, is_own_follow_up};
use super::sighting::{Origin, Symptom};
use crate::Suite;
use crate::saved::Saved;
use crate::storage::shown;

pub const PROBES: u64 = 32;

/// Saved failures come first, by name, and then cases by index, group and relation: the order of a single run.
pub type Rank = (Option<u64>, String, usize, usize);

/// The first sighting that a finding stems from. Of all shards' findings with one `key`, those with the least `rank` count.
#[derive(Clone, Serialize, Deserialize)]
pub struct Source {
    pub key: (Option<usize>, Symptom, bool),
    pub rank: Rank,
}

#[derive(Clone, Serialize, Deserialize)]
pub enum Keeping {
    Never,
    Already(String),
    New(Box<Saved>),
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Bug {
    pub source: Source,
    pub relations: Vec<usize>,
    /// Of the smallest case, as are the next five.
    pub relation: usize,
    pub symptom: Symptom,
    pub case: Case,
    pub row: Option<Row>,
    pub features: Vec<Features>,
    pub has_history: bool,
    pub wavering_callee: Option<usize>,
    pub is_fluke: bool,
    pub condition: Option<Condition>,
    pub cause: Option<Cause>,
    /// The other relations that its case violates, and whether its own fails on each of some fresh cases.
    pub breaks: Vec<usize>,
    pub pattern: Vec<Option<bool>>,
    pub failure: Failure,
    pub keeping: Keeping,
}

impl Source {
    /// A fault at one place in a subject is one bug, whichever relations ran into it.
    pub fn of(suite: &Suite, relation: usize, symptom: &Symptom, origin: &Origin) -> Self {
        let key = (symptom.site.is_none().then_some(relation), symptom.clone(), suite.expects(relation, symptom.kind));
        let rank = match origin {
            Origin::Saved(path) => (None, path.file_name().unwrap_or_default().display().to_string(), 0, relation),
            Origin::Index(index) => (Some(*index), String::new(), suite.group_of(relation).relations[0], relation),
        };
        Self { key, rank }
    }
}

impl Bug {
    pub fn of(inquiry: &Inquiry, source: Source, finding: &Finding) -> Self {
        let (suite, Finding { first, smallest, .. }) = (inquiry.suite, finding);
        let (cases, failure) =
            (&suite.group_of(smallest.relation).cases, describe::failure(suite, inquiry.subjects, finding));
        let keeping = match &first.origin {
            _ if suite.file.given.is_some() => Keeping::Never,
            Origin::Saved(path) if first.case == smallest.case => Keeping::Already(shown(path)),
            _ => Keeping::New(Box::new(Saved::new(
                suite,
                failure.kind,
                Vec::new(),
                failure.inputs.clone(),
                &smallest.history,
            ))),
        };
        Self {
            source,
            relations: finding.relations.clone(),
            relation: smallest.relation,
            symptom: smallest.symptom.clone(),
            case: smallest.case.clone(),
            row: cases.row(&smallest.case),
            features: features(inquiry, cases, &smallest.ruling),
            has_history: !smallest.history.is_empty(),
            wavering_callee: finding.wavering.as_ref().map(|it| it.first.call.callee),
            is_fluke: finding.is_fluke,
            condition: finding.explanation.as_ref().map(|it| it.condition.clone()),
            cause: finding.cause.clone(),
            breaks: Vec::new(),
            pattern: Vec::new(),
            failure,
            keeping,
        }
    }

    pub fn kind(&self) -> FailureKind {
        self.failure.kind
    }

    /// Makes the calls by which it is compared with violations of these relations, where one has no condition.
    pub fn compare(&mut self, inquiry: &Inquiry, session: &mut Session, others: &[usize]) {
        let suite = inquiry.suite;
        let own = &suite.relations[self.relation].formula;
        let is_kin = |other: &usize| {
            let formula = &suite.relations[*other].formula;
            (&formula.callees, &formula.inputs) == (&own.callees, &own.inputs) && !suite.is_dear(*other)
        };
        let kin = Vec::from_iter(others.iter().copied().filter(is_kin));
        if self.kind() != FailureKind::Violation || kin.is_empty() {
            return;
        }
        let breaks =
            |&other: &usize| inquiry.afresh(session, other, &self.case, &[]).is_ok_and(|it| self.symptom.shows_in(&it));
        self.breaks = kin.into_iter().filter(breaks).collect();
        let stream = Stream::new(suite.seed()).named("grouping");
        let fails = |index| {
            let case = suite.group_of(self.relation).cases.probe(stream, index, None).ok()?;
            let ruling = inquiry.judge(session, self.relation, &case).ok()?;
            let failed = self.symptom.shows_in(&ruling);
            ((failed || matches!(ruling.judgement, Judgement::Held(_))) && !is_own_follow_up(&ruling)).then_some(failed)
        };
        self.pattern = (0..PROBES).take_while(|_| !own.is_driven && !inquiry.is_late()).map(fails).collect();
    }
}
