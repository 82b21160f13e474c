//! Which of a survey's failures are findings: it rules out what the catalog excuses, shrinks, and confirms.

use morphcheck::explain::Split;
use morphcheck::shrink::{Edits, Shrink, Stage, within};
use morphcheck_formula::discovery::Reading;
use morphcheck_formula::{Halt, Judgement, Ruling};
use morphcheck_report::{Failure, Finding, Level};
use morphcheck_run::shrink::Shrinker;
use morphcheck_run::{Investigation, Origin, RawFailure, Symptom, describe};
use morphcheck_suite::catalog::entries::Gravity;
use morphcheck_value::Value;

use super::placing::Placing;
use super::script::Writing;
use super::trials::{ORDINARY, Outcome, Sample, Trials};
use crate::runner::what_it_did;

const SHRINK_STEPS: usize = 300;
/// The failures that are looked into, before a relation is given up.
const MOST_TRIED: usize = 4;
/// A relation that is blamed for a content must have held on so many ordinary objects.
const FEWEST_HELD: usize = 24;
/// An order that the library leaves open may differ by chance, but not so often in a row.
const REPEATS: usize = 5;

struct Smaller<'a>(&'a Reading, usize);

impl Shrink<Value> for Smaller<'_> {
    fn edits<'a>(&'a self, object: &'a Value, stage: Stage) -> Edits<'a, Value> {
        let Self(Reading { input, contents, .. }, content) = self;
        within(input.edits(object, stage), move |new| {
            (new != *object && input.admits(&new, &[]) && (contents[*content].is_in)(&new)).then_some(new)
        })
    }
}

/// What an object has to show: the trial's outcome, and questions that must hold or must not.
struct Showing {
    relation: usize,
    outcome: Outcome,
    holding: Vec<usize>,
    excuse: Option<usize>,
}

impl Trials<'_> {
    /// The failures that the relation's rules would count, the plainest first.
    fn suspects(&mut self, trial: usize) -> Result<Vec<(Sample, Outcome)>, Halt> {
        let (own, contents) = (&self.all[trial], self.reading.contents);
        let (held, failed) = own.count(Some(ORDINARY));
        let is_sound = |name: &String| {
            self.all.iter().filter(|it| it.instance.name == name).all(|it| it.count(Some(ORDINARY)).1 == 0)
        };
        let is_meant = own.rules.needs.iter().all(is_sound)
            && own.rules.most_failing.is_none_or(|share| failed as f64 <= share * (held + failed) as f64);
        let counts = |(sample, outcome): &&(Sample, Outcome)| {
            let content = &contents[sample.content];
            let is_edge = own.rules.edges.iter().any(|it| it == content.name) && (content.is_in)(&sample.object);
            let is_blamed = own.level().is_some() || (is_edge && own.holds_ordinarily(1));
            *outcome == Outcome::Crashed || (*outcome == Outcome::Broken && is_meant && is_blamed)
        };
        let mut suspects = Vec::from_iter(own.rows.iter().filter(counts).cloned());
        suspects.sort_by_key(|(it, outcome)| (*outcome != Outcome::Crashed, it.content, it.object.weight()));
        if own.level().is_none() && suspects.first().is_some_and(|it| it.1 == Outcome::Broken) {
            // It may only be rare among the ordinary ones.
            let further = self.make(ORDINARY, 2 * self.reading.samples)?;
            self.run(&[trial], &further)?;
            suspects.retain(|_| self.all[trial].holds_ordinarily(FEWEST_HELD.max(held + 1)));
        }
        Ok(suspects)
    }

    fn shown_by(&mut self, showing: &Showing, object: &Value) -> Result<Option<Ruling>, Halt> {
        let ruling = self.runner.judge(showing.relation, vec![object.clone()])?;
        let mut is_shown = Outcome::of(&ruling) == showing.outcome;
        for &question in &showing.holding {
            is_shown = is_shown && self.holds(question, object)?;
        }
        for &excuse in showing.excuse.iter() {
            is_shown = is_shown && !self.holds(excuse, object)?;
        }
        Ok(is_shown.then_some(ruling))
    }

    fn showing(&mut self, trial: usize, outcome: Outcome) -> Result<Showing, Halt> {
        let (rules, relation) = (self.all[trial].rules, self.all[trial].loose);
        if outcome == Outcome::Crashed {
            return Ok(Showing { relation, outcome, holding: Vec::new(), excuse: None });
        }
        let is_needed = |name: &str| rules.needs.iter().any(|it| it == name);
        let mut holding = Vec::from_iter(self.all.iter().filter(|it| is_needed(it.instance.name)).map(|it| it.loose));
        holding.extend(rules.only_if.as_ref().map(|it| self.question(trial, it)).transpose()?);
        let excuse = rules.unless.as_ref().map(|it| self.question(trial, it)).transpose()?;
        Ok(Showing { relation, outcome, holding, excuse })
    }

    fn smallest(&mut self, showing: &Showing, sample: &Sample) -> Result<Option<(Value, Ruling)>, Halt> {
        let unexcused = Showing { excuse: None, holding: showing.holding.clone(), ..*showing };
        if self.shown_by(&unexcused, &sample.object)?.is_none() {
            return Ok(None);
        }
        // A large object may have its excuse by accident, and lose it as it shrinks.
        let kept = if self.shown_by(showing, &sample.object)?.is_some() { showing } else { &unexcused };
        let shrinker = Shrinker { steps: SHRINK_STEPS, slow_failures: 12, deadline: self.runner.deadline };
        let (space, is_slow) = (Smaller(self.reading, sample.content), showing.outcome == Outcome::Crashed);
        let (found, ending) = shrinker.shrink(&space, sample.object.clone(), |it| self.shown_by(kept, it), |_| is_slow);
        ending?;
        for object in found.map(|it| it.0).into_iter().chain([sample.object.clone()]) {
            let all = (0..REPEATS).map(|_| self.shown_by(showing, &object)).collect::<Result<Option<Vec<_>>, _>>()?;
            if let Some(ruling) = all.and_then(|mut all| all.pop()) {
                return Ok(Some((object, ruling)));
            }
        }
        Ok(None)
    }

    /// For which content it fails, if it doesn't on ordinary ones.
    fn condition(&self, trial: usize, content: usize, placing: &Placing) -> (String, Option<Split>) {
        let own = &self.all[trial];
        let [(inside_held, inside_failed), (outside_held, outside_failed)] =
            [content, ORDINARY].map(|it| own.count(Some(it))).map(|(held, failed)| (held as u64, failed as u64));
        let (inside, outside) = (inside_held + inside_failed, outside_held + outside_failed);
        let split = Split { inside, inside_failed, outside, outside_failed };
        let words = Vec::from_iter([self.reading.contents[content].words.into()].into_iter().chain(placing.words()));
        (words.join(" and "), Some(split).filter(|_| content != ORDINARY && inside_failed > 0))
    }

    /// With the object that shows it.
    pub fn finding(&mut self, trial: usize, writing: &Writing) -> Result<Option<(Finding, Value)>, Halt> {
        let mut suspects = self.suspects(trial)?;
        // One of each content comes first, since an excuse tends to cover all of one.
        let turns = Vec::from_iter(
            (0..suspects.len())
                .map(|at| suspects[..at].iter().filter(|it| it.0.content == suspects[at].0.content).count()),
        );
        let mut turns = turns.into_iter();
        suspects.sort_by_cached_key(|_| turns.next());
        for (sample, outcome) in suspects.into_iter().take(MOST_TRIED) {
            let showing = self.showing(trial, outcome)?;
            let Some((object, ruling)) = self.smallest(&showing, &sample)? else { continue };
            let Some(symptom) = Symptom::of(&ruling) else { continue };
            let raw =
                RawFailure::new(showing.relation, symptom, Origin::Index(0), vec![object.clone()], ruling.clone());
            let mut failure =
                describe::failure(&self.runner.suite, self.runner.plan.subjects, &Investigation::new(raw));
            let (when, confirmation) = self.condition(trial, sample.content, writing.placing);
            failure = Failure { when: Some(when), confirmation, origin: String::new(), ..failure };
            if let Judgement::Faulted(_, fault) = &ruling.judgement {
                failure.message = format!("it {}", what_it_did(fault));
                (failure.relations, failure.formula) = Default::default();
            }
            let is_fault = outcome == Outcome::Crashed || matches!(self.all[trial].level(), Some(Gravity::Fault));
            let level = if is_fault { Level::Fault } else { Level::Suspect };
            let reproduction = self.reproduction(trial, &object, &ruling, writing)?;
            let blamed = self.reading.parameters.iter().chain(&writing.placing.varied);
            let parameters = blamed.map(|&at| writing.placing.signature.parameters[at].name.clone()).collect();
            return Ok(Some((Finding { parameters, ..Finding::new(level, failure, reproduction) }, object)));
        }
        Ok(None)
    }
}
