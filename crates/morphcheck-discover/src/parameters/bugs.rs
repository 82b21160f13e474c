//! Sorts the failures of all the claims into bugs.

use morphcheck_formula::Halt;
use morphcheck_run::Deadline;
use morphcheck_value::Value;

use super::blame::{Clause, Condition};
use super::claims::call_traits;
use super::finding::REPEATS;
use super::inquiry::{Inquiry, Outcome};
use super::probe::{Answered, Part};
use super::space::{CHANCE, Draft};
use super::suspicion::{Counterpart, Suspicion};

pub struct Bug {
    pub suspicion: Suspicion,
    pub condition: Condition,
    pub claims: Vec<usize>,
}

impl Inquiry<'_> {
    /// The function's first answer in a worker differs from its second, which probing would have used up.
    pub fn first_call(&mut self) -> Result<Option<Suspicion>, Halt> {
        let plain = &self.learnt.plain;
        let part = Part { argument: plain.parts[0].0.argument, ..Part::default() };
        let (call, mut outcome) = (Answered { parts: vec![(part, Value::None)], ..plain.clone() }, Outcome::Silent);
        for _ in 0..REPEATS {
            self.runner.refresh()?;
            outcome = self.outcome(0, None, &call)?;
            if !matches!(outcome, Outcome::Broken(..)) || self.outcome(0, None, &call)?.fails() {
                return Ok(None);
            }
        }
        let suspicion =
            Suspicion { claim: 0, draft: self.learnt.roots[0].clone(), call, outcome, counterpart: Counterpart::None };
        Ok(Some(suspicion).filter(|_| !call_traits(self.space, &plain.arguments).contains(&CHANCE)))
    }

    /// Whether a further failure is one of a bug that is known.
    fn is_same_bug(&self, bug: &Bug, suspicion: &Suspicion, condition: &Condition) -> bool {
        let (known, new) = (&self.claims[bug.suspicion.claim], &self.claims[suspicion.claim]);
        let are_of_one = known.own.is_none() || new.own.is_none() || known.own == new.own;
        let explains = |condition: &Condition, draft: &Draft| {
            let is_narrow =
                |it: &Clause| it.is_narrow() && it.factor != self.space.dtype() && it.factor != self.space.shape();
            are_of_one && condition.0.iter().any(is_narrow) && condition.accepts(draft)
        };
        // A view is a part of the condition, which no other claim has.
        if known.view.is_some() != new.view.is_some()
            && known.name != new.name
            && bug.condition.0.iter().chain(&condition.0).all(|it| it.factor >= self.space.count())
        {
            return false;
        }
        let shares_parameter = known.own.is_some()
            && (known.own == new.own
                || (new.own.is_none() && condition.0.iter().any(|it| Some(it.factor) == known.own)));
        let [ours, theirs] = [condition, &bug.condition].map(|it| Vec::from_iter(it.0.iter().map(|it| it.factor)));
        let are_apart =
            ours.iter().all(|it| !theirs.contains(it)) && ours.iter().chain(&theirs).any(|&it| it < self.space.count());
        let are_apart =
            are_apart && !bug.condition.accepts(&suspicion.draft) && !condition.accepts(&bug.suspicion.draft);
        let is_alike = known.name == new.name && bug.suspicion.call.has_failed == suspicion.call.has_failed;
        ((is_alike || shares_parameter) && !are_apart)
            || new.entry.discover.follows.as_deref() == Some(known.name)
            || explains(&bug.condition, &suspicion.draft)
            || explains(condition, &bug.suspicion.draft)
            || (!condition.0.is_empty() && condition.words() == bug.condition.words())
    }

    pub fn bugs(&mut self) -> Result<Vec<Bug>, Halt> {
        self.runner.begin("looking for causes", 0.9);
        let mut failing =
            Vec::from_iter((0..self.claims.len()).filter(|&it| self.table[it].iter().any(|it| it.1.fails())));
        // What must hold, and names a parameter, says most about a bug.
        failing.sort_by_key(|&it| {
            (!self.claims[it].must_hold(), self.claims[it].trial.suspect, self.claims[it].own.is_none())
        });
        // Accidents come last, and go by the baseline.
        let claims = failing.len();
        failing.extend((!self.accidents.is_empty()).then_some(0));
        let (end, mut bugs) = (self.runner.deadline, Vec::<Bug>::new());
        for (done, &claim) in failing.iter().enumerate() {
            self.counts_accidents = done == claims;
            let share = (failing.len() - done).div_ceil(4) as u32;
            self.runner.deadline = Deadline::after(end.clock, Some(end.left() / share));
            let mut first: Option<Condition> = None;
            while let Some(suspicion) = self.triage(claim, first.as_ref())? {
                let is_by_chance = || call_traits(self.space, &suspicion.call.arguments).contains(&CHANCE);
                if self.claims[claim].is_baseline() && !suspicion.call.has_failed && is_by_chance() {
                    break;
                }
                self.runner.deadline =
                    Deadline::after(end.clock, Some(self.runner.deadline.left().max(self.runner.plan.budget / 25)));
                let condition = self.condition(&suspicion)?;
                let is_last = first.replace(condition.clone()).is_some()
                    || condition.0.is_empty()
                    || self.claims[claim].trial.suspect;
                match bugs.iter().position(|bug| self.is_same_bug(bug, &suspicion, &condition)) {
                    Some(known) => bugs[known].claims.extend((!suspicion.call.has_failed).then_some(claim)),
                    None => bugs.push(Bug { suspicion, condition, claims: vec![claim] }),
                }
                // One bug must not hide another that the same relation shows under other options.
                if is_last {
                    break;
                }
            }
        }
        Ok(bugs)
    }
}
