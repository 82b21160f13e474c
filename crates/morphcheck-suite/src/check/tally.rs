//! What a run has seen so far. It is fed in index order, and its size doesn't depend on the number of cases.

use std::ops::ControlFlow;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;

use morphcheck::covering::Row;
use morphcheck::results::FailureKind;
use morphcheck_formula::call::Halt;
use morphcheck_formula::features::Measures;
use morphcheck_formula::formula::batch::Ruling;
use morphcheck_formula::formula::{Judgement, Margin};
use morphcheck_formula::inputs::Case;
use morphcheck_formula::problem::Problem;
use morphcheck_formula::stop::SkipReason;

use super::constant::{FILLS, Trial};
use super::counts::{Counts, Mistake, RelationTally, Standing, Undecided};
use super::describe;
use super::sighting::{Origin, Sighting, Symptom};
use crate::{Share, Suite};

const MOST_SYMPTOMS: usize = 12;
const MOST_REASONS: usize = 8;
/// A relation stops once its timeouts add up to about this, or after this many failures for want of memory.
const SLOW_SECONDS: f64 = 20.0;
const MOST_MEMORY_FAILURES: f64 = 8.0;

pub enum Seen {
    Held(Margin),
    /// It held only because the subject returned nothing. With whether it is a function that then asserted nothing.
    Hollow(bool),
    Skipped(SkipReason),
    /// What the subject returned kept the case from being judged.
    Undecided(String, Case),
    Inapplicable(String),
    Failed(Box<Sighting>),
    Error(Box<Problem>, Case),
}

impl Seen {
    pub fn of(relation: usize, ruling: Ruling, case: &Case, origin: Origin) -> Self {
        if let Some(symptom) = Symptom::of(&ruling) {
            return Self::Failed(Box::new(Sighting {
                relation,
                symptom,
                origin,
                case: case.clone(),
                ruling,
                history: Vec::new(),
            }));
        }
        match ruling.judgement {
            Judgement::Held(_) | Judgement::Skipped(_) if let Some(reason) = ruling.undecided => {
                Self::Undecided(reason, case.clone())
            }
            Judgement::Held(_) if ruling.is_hollow => Self::Hollow(false),
            Judgement::Held(margin) => Self::Held(margin),
            Judgement::Skipped(reason) if ruling.is_hollow => Self::Hollow(reason == SkipReason::NoAssertion),
            Judgement::Skipped(reason) => Self::Skipped(reason),
            Judgement::Inapplicable(reason) => Self::Inapplicable(reason),
            Judgement::Error(problem) => Self::Error(problem, case.clone()),
            Judgement::Violated(_) | Judgement::Faulted(..) => unreachable!("a failure has a symptom"),
        }
    }
}

/// Everything about one index.
pub struct CaseResult {
    pub seen: Vec<(usize, Seen)>,
    pub calls: u64,
    /// By group: the measures of each input, and the row of options.
    pub outlines: Vec<(usize, Vec<Measures>, Option<Row>)>,
    pub constants: Vec<Trial>,
}

/// What the threads may stop doing. Whatever they do before they hear of it is ignored, so timing changes nothing.
pub struct Signals {
    pub retired: Vec<AtomicBool>,
    /// By callee and fill.
    pub refuted: Vec<[AtomicBool; FILLS]>,
}

pub struct Tally<'a> {
    suite: &'a Suite,
    pub share: Share,
    pub counts: Counts,
    /// The first of each symptom of each relation, in the order seen.
    pub sightings: Vec<Sighting>,
    pub signals: Arc<Signals>,
    pub halt: Option<Halt>,
    pub notes: Vec<String>,
}

impl<'a> Tally<'a> {
    pub fn new(suite: &'a Suite, share: Share) -> Self {
        let retired = suite.relations.iter().map(|_| AtomicBool::default()).collect();
        let counts = Counts {
            relations: vec![RelationTally::default(); suite.relations.len()],
            constants: vec![Default::default(); suite.callees.len()],
            done: 0,
            calls: 0,
            failed_cases: 0,
            failed_fast: false,
        };
        let signals =
            Arc::new(Signals { retired, refuted: suite.callees.iter().map(|_| Default::default()).collect() });
        Self { suite, share, counts, sightings: Vec::new(), signals, halt: None, notes: Vec::new() }
    }

    /// Takes up a journal's counts.
    pub fn restore(&mut self, counts: Counts) {
        self.signals.retired.iter().zip(&counts.relations).for_each(|(flag, it)| flag.store(it.is_retired(), Relaxed));
        self.counts = Counts { failed_fast: counts.failed_fast || self.counts.failed_fast, ..counts };
    }

    pub fn sight(&mut self, sighting: Sighting) {
        self.counts.failed_fast |=
            self.suite.options.fail_fast && !self.suite.expects(sighting.relation, sighting.symptom.kind);
        let earlier = || {
            self.sightings
                .iter()
                .filter(|other| other.relation == sighting.relation && other.symptom.kind == sighting.symptom.kind)
        };
        if earlier().count() < MOST_SYMPTOMS && earlier().all(|other| other.symptom != sighting.symptom) {
            self.sightings.push(sighting);
        }
    }

    pub fn is_over(&self) -> bool {
        let has_ended = |(index, retired): (usize, &AtomicBool)| {
            retired.load(Relaxed) || self.counts.done >= self.share.count(self.suite.group_of(index).plan.count)
        };
        self.counts.failed_fast || self.signals.retired.iter().enumerate().all(has_ended)
    }

    pub fn absorb(&mut self, result: CaseResult) -> ControlFlow<()> {
        let index = self.share.index(self.counts.done);
        self.counts.done += 1;
        self.counts.calls += result.calls;
        let mut has_failed = false;
        for (relation, seen) in result.seen {
            if self.signals.retired[relation].load(Relaxed) {
                continue;
            }
            let tally = &mut self.counts.relations[relation];
            if let Seen::Held(_) | Seen::Hollow(_) | Seen::Failed(_) = seen {
                tally.checked += 1;
                let own =
                    result.outlines.iter().find(|(group, ..)| self.suite.groups[*group].relations.contains(&relation));
                if let Some((_, outlines, row)) = own {
                    tally.coverage.include(outlines, index);
                    let symptom = if let Seen::Failed(sighting) = &seen { Some(&sighting.symptom) } else { None };
                    row.iter().for_each(|row| tally.ledger.note(row, symptom, index));
                }
            }
            match seen {
                Seen::Held(margin) => tally.margin.widen(margin),
                Seen::Hollow(is_unasserted) => {
                    tally.hollow += 1;
                    tally.has_unasserted |= is_unasserted;
                }
                Seen::Undecided(reason, case) => {
                    tally.skipped += 1;
                    let first = || {
                        let inputs = describe::inputs(self.suite, relation, &case);
                        let inputs = Vec::from_iter(inputs.iter().map(|(name, value)| format!("{name} = {value:#}")));
                        Undecided { count: 0, index, reason, inputs: inputs.join(", ") }
                    };
                    tally.undecided.get_or_insert_with(first).count += 1;
                }
                Seen::Skipped(SkipReason::Filtered) => tally.shut_out += 1,
                Seen::Skipped(reason) => {
                    tally.skipped += 1;
                    tally.has_unasserted |= reason == SkipReason::NoAssertion;
                    let reason = reason.to_string();
                    if tally.reasons.len() < MOST_REASONS || tally.reasons.contains_key(&reason) {
                        *tally.reasons.entry(reason).or_default() += 1;
                    }
                }
                Seen::Inapplicable(reason) => {
                    tally.skipped += 1;
                    tally.inapplicable = Some(reason);
                }
                Seen::Error(problem, case) => {
                    let inputs = describe::inputs(self.suite, relation, &case)
                        .into_iter()
                        .map(|(name, value)| format!("\n  {name} = {value:#}"));
                    let (file, name) = (&self.suite.file, &self.suite.relations[relation].name);
                    let message = format!(
                        "{}\nin the relation `{name}`{}",
                        problem.message.trim_end(),
                        String::from_iter(inputs)
                    );
                    tally.error = Some(Mistake {
                        index,
                        gist: file.render(&problem),
                        text: file.render(&Problem { message, ..*problem }),
                    });
                }
                Seen::Failed(sighting) => {
                    (tally.failed, has_failed) = (tally.failed + 1, true);
                    tally.kinds.extend(Some(sighting.symptom.kind).filter(|kind| !tally.kinds.contains(kind)));
                    tally.slowness += match sighting.symptom.kind {
                        FailureKind::Timeout => {
                            (self.suite.limits.timeout.as_secs_f64() / SLOW_SECONDS).clamp(1.0 / 64.0, 0.34)
                        }
                        FailureKind::Memory => 1.0 / MOST_MEMORY_FAILURES,
                        _ => 0.0,
                    };
                    self.sight(*sighting);
                }
            }
            self.signals.retired[relation].store(self.counts.relations[relation].is_retired(), Relaxed);
        }
        self.counts.failed_cases += u64::from(has_failed);
        for Trial { callee, fill, passed } in result.constants {
            let standing = &mut self.counts.constants[callee][fill];
            *standing = (*standing).max(if passed { Standing::Passing } else { Standing::Refuted });
            self.signals.refuted[callee][fill].fetch_or(!passed, Relaxed);
        }
        if self.is_over() { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
    }
}
