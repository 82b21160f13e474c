//! Confirms a failure in a fresh worker, rules out a flaky subject, shrinks the case, and explains it.

use std::ops::ControlFlow;
use std::time::Duration;

use morphcheck::results::FailureKind;
use morphcheck_formula::formula::batch::judge_one;
use morphcheck_formula::{Case, Halt, Ruling};
use morphcheck_subject::Limits;

use morphcheck_value::Value;

use crate::failure::{Investigation, RawFailure, Symptom};
use crate::flakiness::{self, Flakiness};
use crate::investigator::Investigator;
use crate::shrink::{Next, Shrinker, Shrunk};
use crate::worker::Worker;
use crate::{explain, history};

const SHRINK_STEPS: usize = 3000;
const SLOW_SHRINKS: usize = 40;
/// Cases that passed are remembered if they weigh no more than this.
const MOST_REMEMBERED: usize = 4096;

struct Thoroughness {
    /// How often the calls of a failure are repeated to see whether their answers change.
    repeats: usize,
    repeats_when_shrunk: usize,
    /// As in `Effort`.
    patience: usize,
}

const THOROUGH: Thoroughness = Thoroughness { repeats: 2, repeats_when_shrunk: 8, patience: 500 };
const FAIL_FAST: Thoroughness = Thoroughness { repeats: 1, repeats_when_shrunk: 1, patience: 40 };

impl Investigator<'_> {
    fn is_noisy(&self, relation: usize) -> bool {
        self.suite.relations[relation].formula.repeats.is_some()
    }

    fn thoroughness(&self) -> Thoroughness {
        if self.suite.options.fail_fast { FAIL_FAST } else { THOROUGH }
    }

    pub fn investigate(&self, worker: &mut dyn Worker, mut found: Investigation) -> Investigation {
        found.halt = self.pursue(worker, &mut found).err();
        worker.set_limits(self.suite.limits);
        found
    }

    /// Runs the case in a fresh worker, and its calls again. Returns that worker's ruling if it doesn't fail there.
    pub(crate) fn confirm(&self, worker: &mut dyn Worker, found: &mut Investigation) -> Result<Option<Ruling>, Halt> {
        let RawFailure { relation, case, .. } = &found.first;
        if !self.suite.is_slow(*relation) {
            let fresh = self.judge_afresh(worker, *relation, case, &[])?;
            // A failure that the suite expects can't stand for one that it doesn't.
            let is_expected = |it: &Symptom| self.suite.expects(*relation, it.kind);
            let Some(symptom) = Symptom::of(&fresh).filter(|it| !is_expected(it) || is_expected(&found.first.symptom))
            else {
                return Ok(Some(fresh));
            };
            found.smallest = RawFailure { symptom, ruling: fresh, history: Vec::new(), ..found.first.clone() };
            found.flakiness = self.flakiness(worker, &found.smallest, self.thoroughness().repeats)?;
        }
        (self.on_confirmed)(found);
        Ok(None)
    }

    /// Leaves `found` fit to report at every step, since any may be interrupted.
    fn pursue(&self, worker: &mut dyn Worker, found: &mut Investigation) -> Result<(), Halt> {
        let (relation, kind) = (found.first.relation, found.first.symptom.kind);
        if self.suite.relations[relation].tolerates(kind) {
            return Ok(());
        }
        if let Some(fresh) = self.confirm(worker, found)? {
            // What a noisy subject did once needn't happen again, and has been weighed already.
            let is_weighed = self.is_noisy(relation) && kind == FailureKind::Violation;
            return if is_weighed { Ok(()) } else { self.pursue_history(worker, found, &fresh) };
        }
        if self.suite.is_slow(relation) || !self.suite.relations[relation].shrinks() {
            return Ok(());
        }
        if found.flakiness.is_some() {
            return self.shrink_flaky(worker, found);
        }
        self.shrink_claim(worker, found)?;
        self.shrink(worker, found)?;
        found.flakiness = self.flakiness(worker, &found.smallest, self.thoroughness().repeats_when_shrunk)?;
        if found.flakiness.is_none() && found.interaction.is_none() && !self.suite.options.fail_fast {
            worker.set_limits(self.hasty_limits(found.kind()));
            found.explanation = explain::explain(self, worker, found)?;
        }
        Ok(())
    }

    /// A fresh worker passed the case, so earlier calls or chance played a part.
    fn pursue_history(&self, worker: &mut dyn Worker, found: &mut Investigation, fresh: &Ruling) -> Result<(), Halt> {
        let first = &found.first;
        let with_history = match first.history.is_empty() {
            true if first.symptom.kind == FailureKind::Timeout => None,
            true => history::search(self, worker, first)?,
            false => Some(first.clone()),
        };
        let Some(again) = with_history else {
            found.is_fluke = first.symptom.kind == FailureKind::Timeout;
            found.flakiness = flakiness::compare(worker, &first.ruling.exchanges, &fresh.exchanges, None)?;
            return Ok(());
        };
        if again.symptom.kind == FailureKind::Violation {
            let alone = self.judge_afresh(worker, again.relation, &again.case, &[])?;
            found.flakiness = flakiness::compare(worker, &again.ruling.exchanges, &alone.exchanges, None)?;
        }
        found.smallest = again;
        Ok(())
    }

    /// Repeats a failure's calls in a fresh worker.
    pub fn flakiness(
        &self,
        worker: &mut dyn Worker,
        raw: &RawFailure,
        rounds: usize,
    ) -> Result<Option<Flakiness>, Halt> {
        if raw.symptom.kind.is_slow() || raw.symptom.kind == FailureKind::Leak || self.is_noisy(raw.relation) {
            return Ok(None);
        }
        worker.refresh()?;
        let formula = &self.suite.relations[raw.relation].formula;
        // Each of a driven call's many steps is a chance to differ, so one round is enough.
        flakiness::repeat(worker, &raw.ruling.exchanges, &formula.tolerance, if formula.is_driven { 1 } else { rounds })
    }

    /// Limits under which a slow failure shows sooner. What is found under them is confirmed under the real ones.
    fn hasty_limits(&self, kind: FailureKind) -> Limits {
        let Limits { mut timeout, mut memory } = self.suite.limits;
        match kind {
            FailureKind::Timeout => timeout = timeout.min((5 * self.slowest).max(Duration::from_millis(100))),
            FailureKind::Memory => memory = memory.map(|bytes| bytes.min((bytes / 8).max(256 << 20))),
            _ => {}
        }
        Limits { timeout, memory }
    }

    fn shrinker(&self) -> Shrinker {
        Shrinker { steps: SHRINK_STEPS, slow_failures: SLOW_SHRINKS, deadline: self.deadline }
    }

    fn smallest<T>(&self, start: &RawFailure, test: impl FnMut(&Case) -> Result<Option<T>, Halt>) -> Shrunk<Case, T> {
        let cases = &self.suite.group_of(start.relation).cases;
        self.shrinker().shrink(cases, start.case.clone(), test, |_| start.symptom.kind.is_slow())
    }

    /// A head start where calls are slow: `when` may make many more of them than the claim, so it is asked only at the end.
    fn shrink_claim(&self, worker: &mut dyn Worker, found: &mut Investigation) -> Result<(), Halt> {
        let start = found.smallest.clone();
        let formula = &self.suite.relations[start.relation].formula;
        let is_apt = formula.is_driven && found.interaction.is_none() && start.symptom.kind == FailureKind::Violation;
        let Some(claim) = formula.claim_alone().filter(|_| is_apt) else { return Ok(()) };
        let mut steps = Vec::new();
        let test = |case: &Case| {
            let fails = start.symptom.shows_in(&judge_one((&claim, case), &self.suite.callees, worker)?);
            Ok(fails.then(|| steps.push(case.clone())))
        };
        self.smallest(&start, test).1?;
        while let Some(case) = steps.pop() {
            let ruling = self.judge(worker, start.relation, &case)?;
            if start.symptom.shows_in(&ruling) {
                found.smallest = RawFailure { case, ruling, ..start };
                break;
            }
            steps.truncate(steps.len() / 2);
        }
        Ok(())
    }

    fn shrink(&self, worker: &mut dyn Worker, found: &mut Investigation) -> Result<(), Halt> {
        let start = found.smallest.clone();
        worker.set_limits(self.hasty_limits(start.symptom.kind));
        let (cases, mut passed) = (&self.suite.group_of(start.relation).cases, Vec::new());
        // It must not slip into another bug of the same relation.
        let is_own = |case: &Case| found.interaction.as_ref().is_none_or(|it| it.owns(cases, case));
        let test = |next: Next<Case>| {
            let is_open = |(_, case): &(usize, Case)| is_own(case) && !passed.contains(case);
            // Those that run into a limit are no quicker side by side.
            let breadth = if start.symptom.kind.is_slow() { 1 } else { worker.breadth() };
            let (tried, mut first) =
                (Vec::from_iter(std::iter::from_fn(next).enumerate().filter(is_open).take(breadth)), None);
            let mut open = tried.iter();
            self.probe(
                worker,
                start.relation,
                tried.len() as u64,
                |at| Ok(tried[at as usize].1.clone()),
                |case, ruling| {
                    let place = open.next().map_or(0, |it| it.0);
                    if start.symptom.shows_in(ruling) {
                        first = Some((place, case.clone(), ruling.clone()));
                        return ControlFlow::Break(());
                    }
                    if case.iter().map(Value::weight).sum::<usize>() <= MOST_REMEMBERED {
                        passed.push(case.clone());
                    }
                    ControlFlow::Continue(())
                },
            )?;
            Ok(first)
        };
        let (patience, is_slow) = (self.thoroughness().patience, |_: &Ruling| start.symptom.kind.is_slow());
        let (smallest, ending) = self.shrinker().shrink_ahead(cases, start.case.clone(), patience, test, is_slow);
        worker.set_limits(self.suite.limits);
        let Some((case, ruling)) = smallest else { return ending };
        if ending.is_ok() || !start.symptom.kind.is_slow() {
            found.smallest = RawFailure { case, ruling, ..start.clone() };
        }
        ending?;
        match self.judge_afresh(worker, start.relation, &found.smallest.case, &[])? {
            confirmed if start.symptom.shows_in(&confirmed) => found.smallest.ruling = confirmed,
            _ => found.smallest = start,
        }
        Ok(())
    }

    fn shrink_flaky(&self, worker: &mut dyn Worker, found: &mut Investigation) -> Result<(), Halt> {
        let (smallest, ending) = self.smallest(&found.smallest, |case| {
            let ruling = self.judge_afresh(worker, found.smallest.relation, case, &[])?;
            if Symptom::of(&ruling).is_none() {
                return Ok(None);
            }
            let raw = RawFailure { case: case.clone(), ruling, ..found.smallest.clone() };
            Ok(self.flakiness(worker, &raw, THOROUGH.repeats)?.map(|flakiness| (raw, flakiness)))
        });
        if let Some((_, (raw, flakiness))) = smallest {
            (found.smallest, found.flakiness) = (raw, Some(flakiness));
        }
        ending
    }
}
