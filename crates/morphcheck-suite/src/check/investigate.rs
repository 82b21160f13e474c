//! From a sighting to a finding: confirm it in a fresh worker, rule out a flaky subject, shrink it, and explain it.

use std::ops::ControlFlow;
use std::sync::Arc;
use std::time::{Duration, Instant};

use morphcheck::explain::Explanation;
use morphcheck::results::FailureKind;
use morphcheck::shrink::shrink;
use morphcheck_formula::call::{Answer, Call, Caller, Halt, Reply};
use morphcheck_formula::formula::batch::{Ruling, judge_one};
use morphcheck_formula::formula::{Exchange, agree};
use morphcheck_formula::inputs::Case;
use morphcheck_subject::{Limits, Session, Subjects};

use super::elusive::Cause;
use super::sighting::{Sighting, Symptom};
use super::{history, probe};
use crate::Suite;

const SHRINK_STEPS: usize = 3000;
/// Each success against a slow failure waits for a limit.
const SLOW_SHRINKS: usize = 40;
/// How often the calls of a failure are repeated to see whether their answers change.
const REPEATS: usize = 2;
const REPEATS_WHEN_SHRUNK: usize = 8;

/// Sightings of one symptom at one place, and every relation that showed it.
#[derive(Clone)]
pub struct Lead {
    pub sighting: Sighting,
    pub relations: Vec<usize>,
    pub cause: Option<Cause>,
}

/// Two answers to one call.
#[derive(Clone, Debug)]
pub struct Wavering {
    pub first: Exchange,
    pub second: Arc<Reply>,
}

#[derive(Clone, Debug)]
pub struct Finding {
    pub relations: Vec<usize>,
    pub first: Sighting,
    /// As small as it could be made.
    pub smallest: Sighting,
    pub wavering: Option<Wavering>,
    pub explanation: Option<Explanation>,
    /// It stands in for an explanation.
    pub cause: Option<Cause>,
    /// It ran into a limit once and not again, which says more about the machine than about the subject.
    pub is_fluke: bool,
    /// What cut the investigation short.
    pub halt: Option<Halt>,
}

impl Finding {
    pub fn kind(&self) -> FailureKind {
        if self.wavering.is_some() { FailureKind::Flaky } else { self.smallest.symptom.kind }
    }
}

pub struct Inquiry<'a> {
    pub suite: &'a Suite,
    pub subjects: &'a Subjects,
    /// No call that returned has taken longer.
    pub slowest: Duration,
    pub deadline: Option<Instant>,
}

/// Sends calls singly, so that each one's prints are its own.
struct OneByOne<'a, 'b>(&'a mut Session<'b>);

impl Caller for OneByOne<'_, '_> {
    fn call(&mut self, calls: &[Arc<Call>]) -> Result<Vec<Reply>, Halt> {
        self.0.call(&calls[..1])
    }
}

impl Inquiry<'_> {
    pub fn is_late(&self) -> bool {
        self.deadline.is_some_and(|deadline| Instant::now() >= deadline)
    }

    fn is_noisy(&self, relation: usize) -> bool {
        self.suite.relations[relation].formula.repeats.is_some()
    }

    pub fn judge(&self, caller: &mut dyn Caller, relation: usize, case: &Case) -> Result<Ruling, Halt> {
        judge_one((&self.suite.relations[relation].formula, case), &self.suite.callees, caller)
    }

    pub fn afresh(
        &self,
        session: &mut Session,
        relation: usize,
        case: &Case,
        history: &[Arc<Call>],
    ) -> Result<Ruling, Halt> {
        history::restore(session, history)?;
        self.judge(&mut OneByOne(session), relation, case)
    }

    pub fn investigate(&self, session: &mut Session, lead: &Lead) -> Finding {
        let (first, smallest, relations) = (lead.sighting.clone(), lead.sighting.clone(), lead.relations.clone());
        let mut finding = Finding {
            relations,
            first,
            smallest,
            wavering: None,
            explanation: None,
            cause: lead.cause.clone(),
            is_fluke: false,
            halt: None,
        };
        finding.halt = self.pursue(session, &mut finding).err();
        session.limits = self.subjects.limits;
        finding
    }

    /// Leaves `finding` fit to report at every step, since any may be interrupted.
    fn pursue(&self, session: &mut Session, finding: &mut Finding) -> Result<(), Halt> {
        let Sighting { relation, case, .. } = &finding.first;
        if self.suite.is_dear(*relation) {
            return Ok(());
        }
        let fresh = self.afresh(session, *relation, case, &[])?;
        // A failure that the suite expects can't stand for one that it doesn't.
        let is_expected = |it: &Symptom| self.suite.expects(*relation, it.kind);
        let Some(symptom) = Symptom::of(&fresh).filter(|it| !is_expected(it) || is_expected(&finding.first.symptom))
        else {
            // What a noisy subject did once needn't happen again, and has been weighed already.
            let is_weighed = self.is_noisy(*relation) && finding.first.symptom.kind == FailureKind::Violation;
            return if is_weighed { Ok(()) } else { self.pursue_elusive(session, finding, &fresh) };
        };
        finding.smallest = Sighting { symptom, ruling: fresh, history: Vec::new(), ..finding.first.clone() };
        finding.wavering = self.wavering(session, &finding.smallest, REPEATS)?;
        if finding.wavering.is_some() {
            return self.shrink_wavering(session, finding);
        }
        self.shrink_claim(session, finding)?;
        self.shrink(session, finding)?;
        finding.wavering = self.wavering(session, &finding.smallest, REPEATS_WHEN_SHRUNK)?;
        if finding.wavering.is_none() && finding.cause.is_none() {
            session.limits = self.hasty_limits(finding.kind());
            finding.explanation = probe::explain(self, session, finding)?;
        }
        Ok(())
    }

    /// A fresh worker passed the case.
    fn pursue_elusive(&self, session: &mut Session, finding: &mut Finding, fresh: &Ruling) -> Result<(), Halt> {
        let first = &finding.first;
        let found = match first.history.is_empty() {
            true if first.symptom.kind == FailureKind::Timeout => None,
            true => history::search(self, session, first)?,
            false => Some(first.clone()),
        };
        let Some(found) = found else {
            finding.is_fluke = first.symptom.kind == FailureKind::Timeout;
            finding.wavering = self.disagreement(session, first, &fresh.exchanges, true)?;
            return Ok(());
        };
        if found.symptom.kind == FailureKind::Violation {
            let alone = self.afresh(session, found.relation, &found.case, &[])?;
            finding.wavering = self.disagreement(session, &found, &alone.exchanges, true)?;
        }
        finding.smallest = found;
        Ok(())
    }

    /// The first call that `others` answer differently. Rounding is excused unless it `decided` the verdict.
    fn disagreement(
        &self,
        session: &mut Session,
        sighting: &Sighting,
        others: &[Exchange],
        decided: bool,
    ) -> Result<Option<Wavering>, Halt> {
        let (tolerance, own) = (&self.suite.relations[sighting.relation].formula.tolerance, &sighting.ruling.exchanges);
        for first in own {
            for second in others.iter().chain(own).filter(|other| other.call == first.call) {
                let differs = match (&first.reply.answer, &second.reply.answer) {
                    (Answer::Returned(a), Answer::Returned(b)) if decided => {
                        a != b || first.reply.args_after != second.reply.args_after
                    }
                    (Answer::Returned(a), Answer::Returned(b)) => {
                        !agree([a, b], &first.call, tolerance, |call| session.result(call))?
                    }
                    (a, b) => std::mem::discriminant(a) != std::mem::discriminant(b),
                };
                if differs {
                    return Ok(Some(Wavering { first: first.clone(), second: second.reply.clone() }));
                }
            }
        }
        Ok(None)
    }

    /// Repeats a failure's calls, backwards in a fresh worker first, since hidden state depends on their order.
    pub fn wavering(
        &self,
        session: &mut Session,
        sighting: &Sighting,
        rounds: usize,
    ) -> Result<Option<Wavering>, Halt> {
        if sighting.symptom.kind.is_slow()
            || sighting.symptom.kind == FailureKind::Leak
            || self.is_noisy(sighting.relation)
        {
            return Ok(None);
        }
        session.refresh()?;
        let mut calls: Vec<_> = sighting.ruling.exchanges.iter().map(|exchange| exchange.call.clone()).collect();
        // Each of a driven call's many steps is a chance to waver.
        for _ in 0..if self.suite.relations[sighting.relation].formula.is_driven { 1 } else { rounds } {
            calls.reverse();
            let replies = session.call(&calls)?;
            let again: Vec<_> = calls
                .iter()
                .zip(replies)
                .map(|(call, reply)| Exchange { call: call.clone(), reply: Arc::new(reply) })
                .collect();
            if let Some(wavering) = self.disagreement(session, sighting, &again, false)? {
                return Ok(Some(wavering));
            }
        }
        Ok(None)
    }

    /// Limits under which a slow failure shows sooner. What is found under them is confirmed under the real ones.
    fn hasty_limits(&self, kind: FailureKind) -> Limits {
        let Limits { timeout, memory } = self.subjects.limits;
        match kind {
            FailureKind::Timeout => {
                Limits { timeout: timeout.min((5 * self.slowest).max(Duration::from_millis(100))), memory }
            }
            FailureKind::Memory => {
                Limits { timeout, memory: memory.map(|bytes| bytes.min((bytes / 8).max(256 << 20))) }
            }
            _ => self.subjects.limits,
        }
    }

    /// The smallest case that passes `test`, and what ended the search early.
    fn smallest(
        &self,
        sighting: &Sighting,
        mut test: impl FnMut(&Case) -> Result<bool, Halt>,
    ) -> (Case, Result<(), Halt>) {
        let (mut ending, mut successes) = (Ok(()), 0);
        let case = shrink(&self.suite.group_of(sighting.relation).cases, sighting.case.clone(), SHRINK_STEPS, |case| {
            if self.is_late() || (sighting.symptom.kind.is_slow() && successes == SLOW_SHRINKS) {
                return ControlFlow::Break(());
            }
            let fails = test(case).inspect_err(|halt| ending = Err(halt.clone()));
            successes += usize::from(fails == Ok(true));
            fails.map_or(ControlFlow::Break(()), ControlFlow::Continue)
        });
        (case, ending)
    }

    /// A head start where calls are dear: `when` may make many more of them than the claim, so it is asked only at the end.
    fn shrink_claim(&self, session: &mut Session, finding: &mut Finding) -> Result<(), Halt> {
        let start = finding.smallest.clone();
        let formula = &self.suite.relations[start.relation].formula;
        let is_apt = formula.is_driven && finding.cause.is_none() && start.symptom.kind == FailureKind::Violation;
        let Some(claim) = formula.claim_alone().filter(|_| is_apt) else { return Ok(()) };
        let mut steps = Vec::new();
        let test = |case: &Case| {
            let fails = start.symptom.shows_in(&judge_one((&claim, case), &self.suite.callees, session)?);
            steps.extend(fails.then(|| case.clone()));
            Ok(fails)
        };
        self.smallest(&start, test).1?;
        while let Some(case) = steps.pop() {
            let ruling = self.judge(session, start.relation, &case)?;
            if start.symptom.shows_in(&ruling) {
                finding.smallest = Sighting { case, ruling, ..start };
                break;
            }
            steps.truncate(steps.len() / 2);
        }
        Ok(())
    }

    fn shrink(&self, session: &mut Session, finding: &mut Finding) -> Result<(), Halt> {
        let start = finding.smallest.clone();
        session.limits = self.hasty_limits(start.symptom.kind);
        let mut latest = start.ruling.clone();
        let (case, ending) = self.smallest(&start, |case| {
            // It must not slip into another bug of the same relation.
            if finding.cause.as_ref().is_some_and(|cause| !cause.owns(&self.suite.group_of(start.relation).cases, case))
            {
                return Ok(false);
            }
            let ruling = self.judge(session, start.relation, case)?;
            let fails = start.symptom.shows_in(&ruling);
            if fails {
                latest = ruling;
            }
            Ok(fails)
        });
        session.limits = self.subjects.limits;
        if case == start.case {
            return ending;
        }
        if ending.is_ok() || !start.symptom.kind.is_slow() {
            finding.smallest = Sighting { case, ruling: latest, ..start.clone() };
        }
        ending?;
        let confirmed = self.afresh(session, start.relation, &finding.smallest.case, &[])?;
        if start.symptom.shows_in(&confirmed) {
            finding.smallest.ruling = confirmed;
        } else {
            finding.smallest = start;
        }
        Ok(())
    }

    fn shrink_wavering(&self, session: &mut Session, finding: &mut Finding) -> Result<(), Halt> {
        let start = finding.smallest.clone();
        let test = |case: &Case| {
            let sighting = Sighting {
                case: case.clone(),
                ruling: self.afresh(session, start.relation, case, &[])?,
                ..start.clone()
            };
            let wavering = if Symptom::of(&sighting.ruling).is_some() {
                self.wavering(session, &sighting, REPEATS)?
            } else {
                None
            };
            let wavers = wavering.is_some();
            if wavers {
                (finding.smallest, finding.wavering) = (sighting, wavering);
            }
            Ok(wavers)
        };
        self.smallest(&start, test).1
    }
}
