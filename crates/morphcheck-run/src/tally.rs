//! What a run has seen so far. It is fed in index order, and its size doesn't depend on the number of cases.

use std::ops::ControlFlow;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;

use morphcheck::covering::Row;
use morphcheck::results::FailureKind;
use morphcheck_formula::stop::SkipReason;
use morphcheck_formula::{Case, Halt, Judgement, Margin, Measures, Problem, Ruling};
use morphcheck_suite::{Share, Suite};

use crate::constant::Trial;
use crate::counts::{Counts, FILLS, FormulaError, MOST_NAMED, RelationTally, Standing, Undecided};
use crate::describe;
use crate::failure::{Origin, RawFailure, Symptom};
use crate::milestones::{ENOUGH_FAILURES, may_stop, milestone};

const MOST_SYMPTOMS: usize = 12;
const MOST_REASONS: usize = 8;
const LONGEST_NAME: usize = 60;
/// A relation stops once its timeouts add up to about this, or after this many have run out of memory.
const SLOW_SECONDS: f64 = 20.0;
const MOST_MEMORY_FAILURES: f64 = 8.0;

pub enum CaseOutcome {
    Held(Margin),
    /// It held only because the subject returned nothing. With whether it is a function that then asserted nothing.
    EmptyAnswer(bool),
    Skipped(SkipReason),
    /// What the subject returned kept the case from being judged.
    Undecided(String, Case),
    Inapplicable(String),
    Failed(Box<RawFailure>),
    Error(Box<Problem>, Case),
}

impl CaseOutcome {
    pub fn of(relation: usize, ruling: Ruling, case: &Case, origin: Origin) -> Self {
        if let Some(symptom) = Symptom::of(&ruling) {
            return Self::Failed(Box::new(RawFailure::new(relation, symptom, origin, case.clone(), ruling)));
        }
        match ruling.judgement {
            Judgement::Held(_) | Judgement::Skipped(_) if let Some(reason) = ruling.undecided => {
                Self::Undecided(reason, case.clone())
            }
            Judgement::Held(_) if ruling.is_empty_answer => Self::EmptyAnswer(false),
            Judgement::Held(margin) => Self::Held(margin),
            Judgement::Skipped(reason) if ruling.is_empty_answer => {
                Self::EmptyAnswer(reason == SkipReason::NoAssertion)
            }
            Judgement::Skipped(reason) => Self::Skipped(reason),
            Judgement::Inapplicable(reason) => Self::Inapplicable(reason),
            Judgement::Error(problem) => Self::Error(problem, case.clone()),
            Judgement::Violated(_) | Judgement::Faulted(..) => unreachable!("a failure has a symptom"),
        }
    }
}

/// Everything about one index.
pub struct CaseResult {
    pub index: u64,
    pub seen: Vec<(usize, CaseOutcome)>,
    /// By group: the measures of each input, and the row of options.
    pub outlines: Vec<(usize, Vec<Measures>, Option<Row>)>,
    pub constants: Vec<Trial>,
}

/// What the threads may stop doing. Whatever they do before they hear of it is ignored, so timing changes nothing.
pub struct Signals {
    pub stopped: Vec<AtomicBool>,
    /// By callee and fill.
    pub refuted: Vec<[AtomicBool; FILLS]>,
    /// Whoever observes a sweep may set it. The sweep then returns once the cases that have begun are counted.
    pub is_paused: AtomicBool,
}

pub struct Tally<'a> {
    suite: &'a Suite,
    pub share: Share,
    pub counts: Counts,
    /// The first of each symptom of each relation, in the order seen.
    pub failures: Vec<RawFailure>,
    pub signals: Arc<Signals>,
    pub halt: Option<Halt>,
    pub notes: Vec<String>,
}

fn assignments(suite: &Suite, relation: usize, case: &Case) -> impl Iterator<Item = String> {
    describe::inputs(suite, relation, case).into_iter().map(|(name, value)| format!("{name} = {value:#}"))
}

/// Its files; or else its inputs, if they are short.
fn case_name(suite: &Suite, relation: usize, index: u64, case: &Case) -> String {
    let origins = suite.group_of(relation).origins(index);
    let files = Vec::from_iter(origins.iter().map(|file| suite.file.input_name(file)));
    match Vec::from_iter(assignments(suite, relation, case)).join(" and ") {
        _ if !files.is_empty() => files.join(" and "),
        inputs if inputs.len() <= LONGEST_NAME => inputs,
        _ => format!("case {index}"),
    }
}

impl<'a> Tally<'a> {
    pub fn new(suite: &'a Suite, share: Share) -> Self {
        let stopped = suite.relations.iter().map(|_| AtomicBool::default()).collect();
        let relations = vec![RelationTally::default(); suite.relations.len()];
        let counts =
            Counts { relations, constants: vec![Default::default(); suite.callees.len()], ..Counts::default() };
        let refuted = suite.callees.iter().map(|_| Default::default()).collect();
        let signals = Arc::new(Signals { stopped, refuted, is_paused: AtomicBool::default() });
        Self { suite, share, counts, failures: Vec::new(), signals, halt: None, notes: Vec::new() }
    }

    /// Takes up a journal's counts.
    pub fn restore(&mut self, counts: Counts) {
        self.signals.stopped.iter().zip(&counts.relations).for_each(|(flag, it)| flag.store(it.is_stopped(), Relaxed));
        self.counts = Counts { failed_fast: counts.failed_fast || self.counts.failed_fast, ..counts };
    }

    pub fn add_failure(&mut self, raw: RawFailure) {
        let (relation, kind) = (raw.relation, raw.symptom.kind);
        let is_allowed = self.suite.expects(relation, kind) || self.suite.relations[relation].tolerates(kind);
        self.counts.failed_fast |= self.suite.options.fail_fast && !is_allowed;
        let is_alike = |other: &&RawFailure| (other.relation, other.symptom.kind) == (raw.relation, raw.symptom.kind);
        let earlier = || self.failures.iter().filter(is_alike);
        if earlier().count() < MOST_SYMPTOMS && earlier().all(|other| other.symptom != raw.symptom) {
            self.failures.push(raw);
        }
    }

    fn note_undecided(&mut self, relation: usize, index: u64, reason: String, case: &Case) {
        let inputs = || Vec::from_iter(assignments(self.suite, relation, case)).join(", ");
        let undecided = &mut self.counts.relations[relation].undecided;
        undecided.get_or_insert_with(|| Undecided { count: 0, index, reason, inputs: inputs() }).count += 1;
    }

    fn note_error(&mut self, relation: usize, index: u64, problem: Problem, case: &Case) {
        let (file, name) = (&self.suite.file, &self.suite.relations[relation].name);
        let mut message = format!("{}\nin the relation `{name}`", problem.message.trim_end());
        message.extend(assignments(self.suite, relation, case).map(|it| format!("\n  {it}")));
        let (gist, text) = (file.render(&problem), file.render(&Problem { message, ..problem }));
        self.counts.relations[relation].error = Some(FormulaError { index, gist, text });
        self.signals.stopped[relation].store(true, Relaxed);
    }

    /// What has come of a case that is not one of the suite's indices, and so isn't counted among them.
    pub fn add_further(&mut self, relation: usize, outcome: CaseOutcome) {
        match outcome {
            CaseOutcome::Failed(raw) => self.add_failure(*raw),
            CaseOutcome::Error(problem, case) => self.note_error(relation, 0, *problem, &case),
            CaseOutcome::Undecided(reason, case) if self.counts.relations[relation].undecided.is_none() => {
                self.note_undecided(relation, 0, reason, &case)
            }
            _ => {}
        }
    }

    pub fn is_over(&self) -> bool {
        let has_ended = |(index, stopped): (usize, &AtomicBool)| {
            stopped.load(Relaxed) || self.counts.done >= self.share.count(self.suite.group_of(index).plan.count)
        };
        self.counts.failed_fast || self.signals.stopped.iter().enumerate().all(has_ended)
    }

    /// Stops each relation that has failed often enough, at each milestone that comes before the next index.
    fn pass_milestones(&mut self) {
        let next = self.share.index(self.counts.done);
        while let Some(index) = milestone(self.counts.milestones.len()).filter(|&index| index <= next) {
            let mut noted = Vec::new();
            for (relation, tally) in self.counts.relations.iter_mut().enumerate() {
                let may_stop = may_stop(self.suite, relation, index);
                tally.has_failed_enough |= may_stop && tally.failed >= ENOUGH_FAILURES;
                self.signals.stopped[relation].fetch_or(tally.is_stopped(), Relaxed);
                noted.extend((may_stop && self.share != Share::WHOLE).then(|| (relation, tally.clone())));
            }
            self.counts.milestones.push(noted);
        }
    }

    pub fn absorb(&mut self, result: CaseResult) -> ControlFlow<()> {
        let index = result.index;
        self.counts.done += 1;
        let mut has_failed = false;
        for (relation, seen) in result.seen {
            if self.signals.stopped[relation].load(Relaxed) {
                continue;
            }
            let tally = &mut self.counts.relations[relation];
            if let CaseOutcome::Held(_) | CaseOutcome::EmptyAnswer(_) | CaseOutcome::Failed(_) = seen {
                tally.checked += 1;
                let own = result.outlines.iter().find(|(group, ..)| *group == self.suite.relations[relation].group);
                if let Some((_, outlines, row)) = own {
                    tally.coverage.include(outlines, index);
                    let symptom = if let CaseOutcome::Failed(raw) = &seen { Some(&raw.symptom) } else { None };
                    row.iter().for_each(|row| tally.options.note(row, symptom, index));
                }
            }
            match seen {
                CaseOutcome::Held(margin) => tally.margin.widen(margin),
                CaseOutcome::EmptyAnswer(is_unasserted) => {
                    tally.empty_answers += 1;
                    tally.has_unasserted |= is_unasserted;
                }
                CaseOutcome::Undecided(reason, case) => {
                    tally.skipped += 1;
                    self.note_undecided(relation, index, reason, &case);
                }
                CaseOutcome::Skipped(SkipReason::Filtered) => tally.filtered += 1,
                CaseOutcome::Skipped(reason) => {
                    tally.skipped += 1;
                    tally.has_unasserted |= reason == SkipReason::NoAssertion;
                    let reason = reason.to_string();
                    if tally.reasons.len() < MOST_REASONS || tally.reasons.contains_key(&reason) {
                        *tally.reasons.entry(reason).or_default() += 1;
                    }
                }
                CaseOutcome::Inapplicable(reason) => {
                    tally.skipped += 1;
                    tally.inapplicable = Some(reason);
                }
                CaseOutcome::Error(problem, case) => self.note_error(relation, index, *problem, &case),
                CaseOutcome::Failed(raw) => {
                    let is_counted = self.suite.relations[relation].tolerates(raw.symptom.kind);
                    (tally.failed, has_failed) = (tally.failed + 1, has_failed || !is_counted);
                    if is_counted && tally.failing.len() < MOST_NAMED {
                        tally.failing.push((index, case_name(self.suite, relation, index, &raw.case)));
                    }
                    if !tally.kinds.contains(&raw.symptom.kind) {
                        tally.kinds.push(raw.symptom.kind);
                    }
                    tally.slowness += match raw.symptom.kind {
                        FailureKind::Timeout => {
                            (self.suite.limits.timeout.as_secs_f64() / SLOW_SECONDS).clamp(1.0 / 64.0, 0.34)
                        }
                        FailureKind::Memory => 1.0 / MOST_MEMORY_FAILURES,
                        _ => 0.0,
                    };
                    self.add_failure(*raw);
                }
            }
            self.signals.stopped[relation].store(self.counts.relations[relation].is_stopped(), Relaxed);
        }
        self.counts.failed_cases += u64::from(has_failed);
        for Trial { callee, fill, passed } in result.constants {
            let standing = &mut self.counts.constants[callee][fill];
            *standing = (*standing).max(if passed { Standing::Passing } else { Standing::Refuted });
            self.signals.refuted[callee][fill].fetch_or(!passed, Relaxed);
        }
        self.pass_milestones();
        if self.is_over() { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
    }
}
