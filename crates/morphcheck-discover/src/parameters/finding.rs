//! From a suspicion to a finding: confirm it in a fresh worker, shrink its call, and put it in the report's words.

use morphcheck_formula::formula::syntax::Tree;
use morphcheck_formula::{Halt, Judgement, Problem};
use morphcheck_report::{Failure, Finding, Level};
use morphcheck_run::shrink::Shrinker;
use morphcheck_run::{Investigation, Origin, RawFailure, Symptom, describe};
use morphcheck_suite::{Relation, one_line};
use morphcheck_value::Value;

use super::blame::Condition;
use super::gap::Gap;
use super::inquiry::{Inquiry, Outcome};
use super::probe::{Answered, Probed, WHOLE, probe_arguments};
use super::reproduction::Script;
use super::shrink::Smaller;
use super::spelling::{Spelling, variable};
use super::suspicion::{Counterpart, Suspicion};
use crate::runner::what_it_did;
use crate::signature::Arguments;

/// Or shrinking would end where the bug only just shows.
const KEPT_GAP: f64 = 0.1;
const SHRINK_STEPS: usize = 400;
/// On shorter axes, a relation that only some functions obey may fail for reasons of its own.
const LEAST_SIDE: usize = 3;
/// A result that varies by chance has to be seen to vary so often.
pub const REPEATS: usize = 3;

/// Whether a formula can have it in the place of a name.
pub fn is_literal(value: &Value) -> bool {
    let is_plain = match value {
        Value::Float(number) => number.is_finite(),
        Value::Tuple(items) | Value::List(items) => items.iter().all(is_literal),
        _ => matches!(value, Value::None | Value::Bool(_) | Value::Int(_) | Value::Text(_)),
    };
    is_plain && value.weight() < 40
}

impl Inquiry<'_> {
    fn shown_by(&mut self, known: &Suspicion, arguments: &Arguments) -> Result<Option<(Answered, Outcome)>, Halt> {
        // Arrays whose shapes have come to agree would be taken to belong together.
        let claim = &self.claims[known.claim];
        if claim.peers(arguments) != claim.peers(&known.call.arguments) {
            return Ok(None);
        }
        let mut both = vec![Some(arguments.clone())];
        if let Counterpart::Choice(parameter, value) = &known.counterpart {
            both.push_mut(Some(arguments.clone())).iter_mut().for_each(|it| it[*parameter] = value.clone());
        }
        let mut calls = probe_arguments(&mut self.runner, self.space, both)?.into_iter().map(Probed::attempted);
        let Some(call) = calls.next().flatten().filter(|it| it.has_failed == known.call.has_failed) else {
            return Ok(None);
        };
        let mut outcome = Outcome::Silent;
        for _ in 0..if self.claims[known.claim].is_baseline() { REPEATS } else { 1 } {
            outcome = self.outcome(known.claim, None, &call)?;
            let is_alike = match (&outcome, &known.outcome) {
                (Outcome::Raised(one), Outcome::Raised(other)) => one.site == other.site,
                (Outcome::Broken(_, one), Outcome::Broken(_, other)) => {
                    std::mem::discriminant(one) == std::mem::discriminant(other)
                        && one.size() >= KEPT_GAP * other.size()
                }
                _ => false,
            };
            if !is_alike {
                return Ok(None);
            }
        }
        let has_contrast = match calls.next() {
            Some(Some(other)) => self.outcome(known.claim, None, &other)?.holds(),
            Some(None) => false,
            None => true,
        };
        Ok((has_contrast && !self.is_excused(known.claim, &call, &outcome)?).then_some((call, outcome)))
    }

    pub fn shown_afresh(&mut self, known: &Suspicion) -> Result<Option<(Answered, Outcome)>, Halt> {
        self.runner.refresh()?;
        self.shown_by(known, &known.call.arguments)
    }

    /// None if a fresh worker doesn't show it again.
    pub fn shrunk(&mut self, known: &Suspicion) -> Result<Option<Suspicion>, Halt> {
        let Some(first) = self.shown_afresh(known)? else { return Ok(None) };
        let own = &self.claims[known.claim];
        let is_free = matches!(known.counterpart, Counterpart::None) && own.trial.same_work && !own.trial.suspect;
        let smaller = Smaller { least: if is_free { 2 } else { LEAST_SIDE }, may_tie: is_free };
        let shrinker = Shrinker { steps: SHRINK_STEPS, slow_failures: 1, deadline: self.runner.deadline };
        let (found, ending) =
            shrinker.shrink(&smaller, known.call.arguments.clone(), |it| self.shown_by(known, it), |_| false);
        let (call, outcome) = found.map_or(first, |it| it.1);
        ending.map(|()| Some(Suspicion { call, outcome, ..known.clone() }))
    }

    /// With every argument written out, and the plain ones as they are.
    pub fn spelling<'s>(&'s self, suspicion: &'s Suspicion, arguments: &Arguments, peers: &'s [usize]) -> Spelling<'s> {
        let written = |(at, value): (usize, &Option<Value>)| {
            value.as_ref().map(|it| if is_literal(it) { it.to_string() } else { variable(self.space, at) })
        };
        Spelling {
            space: self.space,
            claim: &self.claims[suspicion.claim],
            written: arguments.iter().enumerate().map(written).collect(),
            has_rest: false,
            is_array: arguments.iter().map(|it| it.as_ref().is_some_and(|it| it.as_array().is_some())).collect(),
            peers,
            part: if self.claims[suspicion.claim].is_of_arguments() { &WHOLE } else { suspicion.part() },
        }
    }

    /// As `check` would describe it.
    fn failure(&mut self, suspicion: &Suspicion, arguments: &Arguments) -> Result<Option<Failure>, Halt> {
        let claim = self.claims[suspicion.claim].clone();
        let holds = self
            .spelling(suspicion, arguments, &claim.peers(arguments))
            .formula(if suspicion.call.has_failed { "f(x) == None" } else { claim.holds })?;
        let [left, right] = Tree::parse(&holds)?.sides().ok_or_else(|| Problem::new("a trial must be an equation"))?;
        let case = self.case(arguments, |_| true);
        // The first tells where the numbers differ, and the second that the shapes do.
        for comparison in ["same", "identical"] {
            let formula = self.compile(&format!("{comparison}({left}, {right})"), None)?;
            let relation =
                self.runner.suite.add(Relation::new(claim.name, one_line(&format!("{left} == {right}")), formula))?;
            let ruling = self.runner.judge(relation, case.clone())?;
            let Some(symptom) = Symptom::of(&ruling) else { continue };
            let message = match &ruling.judgement {
                Judgement::Faulted(_, fault) => Some(format!("it {}", what_it_did(fault))),
                _ if matches!(suspicion.outcome, Outcome::Broken(_, Gap::Undefined)) => {
                    Some("one side has a NaN or an infinity where the other has a number".into())
                }
                _ => claim.trial.message.clone(),
            };
            let found = Investigation::new(RawFailure::new(relation, symptom, Origin::Index(0), case.clone(), ruling));
            let failure = describe::failure(&self.runner.suite, self.runner.plan.subjects, &found);
            return Ok(Some(Failure { message: message.unwrap_or(failure.message), origin: String::new(), ..failure }));
        }
        Ok(None)
    }

    pub fn finding(
        &mut self,
        suspicion: &Suspicion,
        condition: &Condition,
        script: &Script,
    ) -> Result<Option<Finding>, Halt> {
        let (claim, space) = (self.claims[suspicion.claim].clone(), self.space);
        let Some(arguments) = claim.arguments(space, &suspicion.call.arguments) else { return Ok(None) };
        let Some(mut failure) = self.failure(suspicion, &arguments)? else { return Ok(None) };
        failure.when = Some(
            claim
                .view
                .iter()
                .map(|it| it.when.replace("the array", space.name(claim.x)))
                .chain(Some(condition.words()).filter(|_| claim.view.is_none() || !condition.0.is_empty()))
                .collect::<Vec<_>>()
                .join(" and "),
        );
        failure.confirmation = Some(self.split(suspicion.claim, condition)).filter(|it| it.inside_failed > 0);
        if suspicion.call.has_failed {
            (failure.relations, failure.formula) = Default::default();
        }
        let is_sure = claim.is_required || (claim.must_hold() && !claim.trial.suspect && !suspicion.call.has_failed);
        let is_fault = suspicion.outcome.is_crash() || is_sure;
        let reproduction = self.reproduction(suspicion, &arguments, script)?;
        let is_blamed = |&at: &usize| {
            let is_of_data =
                at == claim.x && (claim.own.is_none() || condition.0.iter().any(|it| it.factor >= space.count()));
            is_of_data
                || Some(at) == claim.own
                || condition.0.iter().any(|it| it.factor == at)
                || claim.peers(&arguments).contains(&at)
        };
        let parameters = (0..space.count()).filter(is_blamed).map(|at| space.name(at).into()).collect();
        let level = if is_fault { Level::Fault } else { Level::Suspect };
        Ok(Some(Finding { parameters, ..Finding::new(level, failure, reproduction) }))
    }
}
