//! A failure that has been looked into, as plain data: its report, and all that grouping it with others takes.

use morphcheck::condition::{Condition, Features};
use morphcheck::covering::Row;
use morphcheck::random::Stream;
use morphcheck::results::FailureKind;
use morphcheck_formula::{Case, Judgement};
use morphcheck_report::Failure;
use morphcheck_suite::Suite;
use serde::{Deserialize, Serialize};

use crate::describe;
use crate::explain::{features, is_own_follow_up};
use crate::failure::{Interaction, Investigation, Origin, RawFailure, Symptom};
use crate::investigator::Investigator;
use crate::store::files::shown;
use crate::store::saved::Saved;
use crate::worker::Worker;

pub const PROBES: u64 = 32;

/// Saved failures come first, by name; then guided cases; and then cases by index, group and relation: the order of a single run.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Rank {
    index: Option<u64>,
    saved_as: String,
    first_of_group: usize,
    relation: usize,
}

/// Failures with one key are looked into once. A fault at one place in a subject is one bug, whichever relations ran
/// into it, and so has no relation.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct Key {
    relation: Option<usize>,
    symptom: Symptom,
    is_expected: bool,
}

/// The failure that a bug stems from. Of all shards' bugs with one key, those with the least rank count.
#[derive(Clone, Serialize, Deserialize)]
pub struct FirstSeen {
    pub key: Key,
    pub rank: Rank,
}

#[derive(Clone, Serialize, Deserialize)]
pub enum Storage {
    Never,
    Already(String),
    New(Box<Saved>),
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Bug {
    pub source: FirstSeen,
    pub relations: Vec<usize>,
    /// Of the smallest case, as are the next five.
    pub relation: usize,
    pub symptom: Symptom,
    pub case: Case,
    pub row: Option<Row>,
    pub features: Vec<Features>,
    pub has_history: bool,
    #[serde(rename = "wavering_callee")]
    pub flaky_callee: Option<usize>,
    pub is_fluke: bool,
    pub condition: Option<Condition>,
    #[serde(rename = "cause")]
    pub interaction: Option<Interaction>,
    /// The other relations that its case violates, and whether its own fails on each of some fresh cases.
    pub breaks: Vec<usize>,
    pub pattern: Vec<Option<bool>>,
    pub failure: Failure,
    #[serde(rename = "keeping")]
    pub storage: Storage,
}

impl FirstSeen {
    pub fn of(suite: &Suite, &RawFailure { relation, ref symptom, ref origin, .. }: &RawFailure) -> Self {
        let is_expected = suite.expects(relation, symptom.kind);
        let key = Key { relation: symptom.site.is_none().then_some(relation), symptom: symptom.clone(), is_expected };
        let (index, saved_as, first_of_group) = match origin {
            Origin::Saved(path) => (None, path.file_name().unwrap_or_default().display().to_string(), 0),
            // After any file's name.
            Origin::Guided(number) => {
                (None, format!("{}{number:020}", char::MAX), suite.group_of(relation).relations[0])
            }
            Origin::Index(index) => (Some(*index), String::new(), suite.group_of(relation).relations[0]),
        };
        let rank = Rank { index, saved_as, first_of_group, relation };
        Self { key, rank }
    }
}

impl Bug {
    pub fn of(investigator: &Investigator, source: FirstSeen, found: &Investigation) -> Self {
        let (suite, Investigation { first, smallest, .. }) = (investigator.suite, found);
        let (cases, failure) =
            (&suite.group_of(smallest.relation).cases, describe::failure(suite, investigator.subjects, found));
        let storage = match &first.origin {
            _ if !suite.file.saves_failures() => Storage::Never,
            // One case says nothing of a rate.
            _ if suite.relations[first.relation].tolerates(first.symptom.kind) => Storage::Never,
            // One that another call in Python saved would replay that call's relation.
            Origin::Saved(path) if first.case == smallest.case && suite.file.given.is_none() => {
                Storage::Already(shown(path))
            }
            _ => Storage::New(Box::new(Saved::new(suite, &failure, &smallest.history))),
        };
        Self {
            source,
            relations: found.relations.clone(),
            relation: smallest.relation,
            symptom: smallest.symptom.clone(),
            case: smallest.case.clone(),
            row: cases.row(&smallest.case),
            features: features(investigator, cases, &smallest.ruling),
            has_history: !smallest.history.is_empty(),
            flaky_callee: found.flakiness.as_ref().map(|it| it.first.call.callee),
            is_fluke: found.is_fluke,
            condition: found.explanation.as_ref().map(|it| it.condition.clone()),
            interaction: found.interaction.clone(),
            breaks: Vec::new(),
            pattern: Vec::new(),
            failure,
            storage,
        }
    }

    pub fn kind(&self) -> FailureKind {
        self.failure.kind
    }

    /// Whether a violation of that relation might be this bug.
    fn is_kin(&self, suite: &Suite, relation: usize) -> bool {
        let [own, other] = [self.relation, relation].map(|it| &suite.relations[it].formula);
        let is_alike = (&other.callees, &other.inputs) == (&own.callees, &own.inputs);
        self.kind() == FailureKind::Violation && is_alike && !suite.is_slow(relation)
    }

    fn is_breaking(&self, investigator: &Investigator, worker: &mut dyn Worker, relation: usize) -> bool {
        investigator.judge_afresh(worker, relation, &self.case, &[]).is_ok_and(|it| self.symptom.shows_in(&it))
    }

    /// Whether its case shows that failure too, which then needs no shrinking of its own.
    pub fn stands_for(&self, investigator: &Investigator, worker: &mut dyn Worker, other: &RawFailure) -> bool {
        let suite = investigator.suite;
        self.is_kin(suite, other.relation)
            && other.symptom == self.symptom
            && suite.expects(other.relation, other.symptom.kind) == self.failure.expected
            && [self.relation, other.relation].iter().all(|&it| suite.relations[it].may_fail.is_none())
            && self.is_breaking(investigator, worker, other.relation)
    }

    /// Makes the calls by which it is compared with violations of these relations, where one has no condition.
    pub fn compare(&mut self, investigator: &Investigator, worker: &mut dyn Worker, others: &[usize]) {
        let suite = investigator.suite;
        let own = &suite.relations[self.relation].formula;
        let kin = Vec::from_iter(others.iter().copied().filter(|&it| self.is_kin(suite, it)));
        if kin.is_empty() || morphcheck_formula::interrupt::check().is_err() {
            return;
        }
        self.breaks = kin.into_iter().filter(|&it| self.is_breaking(investigator, worker, it)).collect();
        let stream = Stream::new(suite.seed()).named("grouping");
        let fails = |index| {
            let case = suite.group_of(self.relation).cases.probe(stream, index, None).ok()?;
            let ruling = investigator.judge(worker, self.relation, &case).ok()?;
            let failed = self.symptom.shows_in(&ruling);
            ((failed || matches!(ruling.judgement, Judgement::Held(_))) && !is_own_follow_up(&ruling)).then_some(failed)
        };
        let is_wanted = !own.is_driven && !suite.options.fail_fast;
        self.pattern = (0..PROBES).take_while(|_| is_wanted && !investigator.is_late()).map(fails).collect();
    }
}
