//! From the differences that a hunt has seen to those that are reported: confirm, shrink, explain, and join alike ones.

use morphcheck::explain::{self, Explanation};
use morphcheck::random::Stream;
use morphcheck_formula::{Case, Halt};
use morphcheck_run::Deadline;
use morphcheck_run::guided::Search;
use morphcheck_run::shrink::Shrinker;
use morphcheck_subject::Session;

use crate::chance::{varies, varies_by_import};
use crate::condition::{Marks, features, marks, options};
use crate::difference::{Aspect, Difference, Symptom};
use crate::hunt::{Hunt, Kind, Sighting, Watched, is_fair, places_run};
use crate::inputs::Inputs;
use crate::observation::{Observation, Outcome};
use crate::pair::{Pair, Trial};
use crate::request::OLD;

/// Of each aspect so many differences are reported, from so many attempts.
const MOST_FOUND: usize = 4;
const MOST_ATTEMPTS: usize = 16;
const PROBES: u64 = 160;
const MOST_REPLAYS: usize = 80;

/// A trial on which the versions differ.
#[derive(Clone)]
pub struct Witness {
    pub trial: Trial,
    pub outcomes: [Outcome; 2],
    pub difference: Difference,
}

pub struct Found {
    pub witness: Witness,
    pub kind: Kind,
    /// The calls that have to come first.
    pub earlier: Vec<Trial>,
    /// By version: whether its answers to this call vary.
    pub varies: [bool; 2],
    pub options: Marks,
    pub explanation: Option<Explanation>,
    /// How many of the hunt's trials it stands for.
    pub count: u64,
}

#[derive(Default)]
pub struct Investigated {
    pub found: Vec<Found>,
    /// Some results differ that vary in both versions anyway.
    pub is_random: bool,
    /// Some difference did not show again.
    pub has_fluke: bool,
}

pub struct Investigator<'a, 'p, 's> {
    pub pair: &'a mut Pair<'p, 's>,
    pub maker: &'a mut Session<'s>,
    pub inputs: &'a Inputs<'a>,
    pub search: &'a Search<'a>,
    pub watched: &'a Watched,
    pub deadline: Deadline,
    pub stream: Stream,
}

fn includes(general: &Kind, special: &Kind) -> bool {
    general.symptom == special.symptom && general.marks.is_subset(&special.marks) && general.ran.is_subset(&special.ran)
}

impl Investigator<'_, '_, '_> {
    fn witness(&mut self, trial: &Trial, seen: [Observation; 2], symptom: &Symptom) -> Result<Option<Witness>, Halt> {
        let outcomes = seen.map(|it| it.outcome);
        let judgement = is_fair(self.pair, trial, outcomes.each_ref())
            .then(|| self.pair.judge(trial, outcomes.each_ref()))
            .transpose()?;
        let difference =
            judgement.flatten().and_then(|it| it.differences.into_iter().find(|it| it.symptom == *symptom));
        Ok(difference.map(|difference| Witness { trial: trial.clone(), outcomes, difference }))
    }

    fn afresh(&mut self, earlier: &[&Trial], trial: &Trial, symptom: &Symptom) -> Result<Option<Witness>, Halt> {
        let seen = self.pair.afresh(&[earlier, &[trial]].concat(), false)?;
        self.witness(trial, seen, symptom)
    }

    fn of_case(&mut self, case: &Case, seed: u64, symptom: &Symptom) -> Result<Option<Witness>, Halt> {
        let trials = self.inputs.trials(case, seed, self.pair.versions, self.maker)?;
        for (trial, seen) in trials.iter().zip(self.pair.observe(&Vec::from_iter(&trials), false)?) {
            if let Some(witness) = self.witness(trial, seen, symptom)? {
                return Ok(Some(witness));
            }
        }
        Ok(None)
    }

    /// The fewest of the calls before a trial with which it differs, as where one version keeps a cache.
    fn with_history<'h>(
        &mut self,
        history: &'h [Trial],
        symptom: &Symptom,
    ) -> Result<Option<(Vec<&'h Trial>, Witness)>, Halt> {
        let Some((trial, earlier)) = history.split_last() else { return Ok(None) };
        if let Some(witness) = self.afresh(&[trial], trial, symptom)? {
            return Ok(Some((vec![trial], witness)));
        }
        let mut earlier = Vec::from_iter(earlier);
        let Some(mut witness) = self.afresh(&earlier, trial, symptom)? else { return Ok(None) };
        let (mut size, mut start) = (earlier.len().div_ceil(2), 0);
        for _ in 0..MOST_REPLAYS {
            if start >= earlier.len() {
                (size, start) = (size.min(earlier.len()) / 2, 0);
            }
            if size == 0 || self.deadline.is_past() {
                break;
            }
            let fewer = [&earlier[..start], &earlier[earlier.len().min(start + size)..]].concat();
            match self.afresh(&fewer, trial, symptom)? {
                Some(again) => (earlier, witness) = (fewer, again),
                None => start += size,
            }
        }
        Ok(Some((earlier, witness)))
    }

    fn shrunk(&mut self, case: &Case, first: Witness) -> Result<(Case, Witness), Halt> {
        let (symptom, seed, inputs) = (first.difference.symptom.clone(), first.trial.seed, self.inputs);
        let shrinker = Shrinker { steps: 2500, slow_failures: 2, deadline: self.deadline };
        let is_slow = |it: &Witness| it.outcomes.iter().any(Outcome::is_slow);
        let (smallest, ending) =
            shrinker.shrink(&inputs.cases, case.clone(), |case| self.of_case(case, seed, &symptom), is_slow);
        ending?;
        let Some((smaller, witness)) = smallest else { return Ok((case.clone(), first)) };
        Ok(self.afresh(&[], &witness.trial, &symptom)?.map_or((case.clone(), first), |witness| (smaller, witness)))
    }

    /// From calls near the smallest and the first case, and fresh ones. Those that differ in another way say nothing.
    fn explanation(
        &mut self,
        cases: [&Case; 2],
        witness: &Witness,
        needed: &Marks,
    ) -> Result<Option<Explanation>, Halt> {
        let (signature, inputs, symptom) =
            (&self.pair.versions[OLD].signature, self.inputs, &witness.difference.symptom);
        let observation = |trial: &Trial, failed| explain::Observation {
            calls: vec![features(trial, signature, &inputs.cases)],
            failed,
        };
        let mut round = |number: u64| {
            let (stream, mut trials, mut found) = (self.stream.named(&number.to_string()), Vec::new(), Vec::new());
            for index in (0..PROBES).take_while(|_| !self.deadline.is_past()) {
                let centre = cases[usize::from(index % 4 == 3)];
                let case = match index % 8 {
                    0 | 4 => Some(inputs.cases.probe(stream, index, None)?),
                    1 | 5 => Some(inputs.cases.probe(stream, index, Some(centre))?),
                    _ => self.search.near(centre, &mut stream.at(index)),
                };
                if let Some(case) = case.filter(|it| !inputs.cases.is_filtered_out(it)) {
                    trials.extend(
                        inputs.trials(&case, witness.trial.seed, self.pair.versions, self.maker)?.into_iter().take(1),
                    );
                }
            }
            // Traced, since then a long call is broken off and not waited for.
            for (trial, seen) in trials.iter().zip(self.pair.observe(&Vec::from_iter(&trials), true)?) {
                let outcomes = seen.each_ref().map(|it| &it.outcome);
                let Some(judgement) = self.pair.judge(trial, outcomes)? else { continue };
                let is_own = judgement.differences.iter().any(|it| it.symptom == *symptom)
                    && needed.is_subset(&options(trial, signature));
                if is_own || (judgement.differences.is_empty() && outcomes[OLD].result().is_some()) {
                    found.push(observation(trial, is_own));
                }
            }
            Ok(found)
        };
        let mut halt = None;
        let found = explain::explain(vec![observation(&witness.trial, true)], |number| {
            round(number).map_err(|it| halt = Some(it)).unwrap_or_default()
        });
        halt.map_or(Ok(found), Err)
    }

    /// None if it is no difference after all, or one that is known.
    fn pursue(
        &mut self,
        kind: &Kind,
        sighting: &Sighting,
        history: &[Trial],
        so_far: &mut Investigated,
    ) -> Result<Option<Found>, Halt> {
        let (trial, signature) = (&history[sighting.trial], &self.pair.versions[OLD].signature);
        let (earlier, first) = match self.afresh(&[], trial, &kind.symptom)? {
            Some(first) => (Vec::new(), first),
            // A limit that was met once says more about the machine than about the code.
            None if ["timeout", "memory"].iter().any(|it| kind.symptom.detail.contains(it)) => return Ok(None),
            None if let Some(found) = self.with_history(&history[..=sighting.trial], &kind.symptom)? => found,
            None => {
                so_far.has_fluke = true;
                return Ok(None);
            }
        };
        let is_slow = first.outcomes.iter().any(Outcome::is_slow);
        let alone = if earlier.is_empty() {
            first.outcomes.clone()
        } else {
            self.pair.afresh(&[trial], false)?.map(|it| it.outcome)
        };
        let before = if earlier.is_empty() { &history[..sighting.trial] } else { &[] };
        let varies = if is_slow { [false; 2] } else { varies(self.pair, trial, before, &alone)? };
        let is_chance = matches!(first.difference.aspect, Aspect::Value | Aspect::Shape) || !earlier.is_empty();
        if is_chance
            && !is_slow
            && (varies == [true; 2] || varies_by_import(self.pair, self.maker, trial, &alone)? == [true; 2])
        {
            so_far.is_random = true;
            return Ok(None);
        }
        let (case, witness) = if earlier.is_empty() && !is_slow {
            self.shrunk(&sighting.case, first)?
        } else {
            (sighting.case.clone(), first)
        };
        let ran = if is_slow || !earlier.is_empty() {
            kind.ran.clone()
        } else {
            places_run(self.watched, &self.pair.afresh(&[&witness.trial], true)?)
        };
        let kind = Kind { symptom: kind.symptom.clone(), marks: marks(&witness.trial, signature), ran };
        if let Some(known) = so_far.found.iter_mut().find(|it| includes(&it.kind, &kind)) {
            known.count += sighting.count;
            return Ok(None);
        }
        let options = options(&witness.trial, signature);
        let explanation = (earlier.is_empty() && !is_slow)
            .then(|| self.explanation([&case, &sighting.case], &witness, &options))
            .transpose()?
            .flatten();
        Ok(Some(Found {
            witness,
            kind,
            earlier: earlier.into_iter().cloned().collect(),
            varies,
            options,
            explanation,
            count: sighting.count,
        }))
    }

    /// The plainest of each symptom come first, so that they stand for the others.
    pub fn investigate(&mut self, hunt: &Hunt) -> Result<Investigated, Halt> {
        let mut waiting = Vec::from_iter(&hunt.sightings);
        waiting.sort_by_key(|(kind, it)| (kind.symptom.rank(), kind.marks.len(), it.weight, it.trial));
        let (mut all, mut tried) = (Investigated::default(), Vec::<&Kind>::new());
        for (kind, sighting) in waiting {
            let is_alike = |it: &Symptom| it.rank() == kind.symptom.rank();
            if let Some(known) = all.found.iter_mut().find(|it| includes(&it.kind, kind)) {
                known.count += sighting.count;
                continue;
            }
            let attempts = tried.iter().filter(|it| is_alike(&it.symptom)).count();
            let is_full = attempts >= MOST_ATTEMPTS
                || all.found.iter().filter(|it| is_alike(&it.kind.symptom)).count() >= MOST_FOUND;
            if is_full
                || (attempts > 0 && self.deadline.is_past())
                || (!all.found.is_empty() && tried.iter().any(|it| includes(it, kind)))
            {
                continue;
            }
            tried.push(kind);
            let found = self.pursue(kind, sighting, &hunt.history, &mut all)?;
            all.found.extend(found);
        }
        Ok(all)
    }
}
