//! The search of one function: gives both versions each case, and notes what differs and which changed lines ran.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::sync::Arc;
use std::time::Duration;

use morphcheck_discover::is_accident;
use morphcheck_formula::{Case, Halt, Trace};
use morphcheck_run::Deadline;
use morphcheck_run::guided::{Candidate, Search};
use morphcheck_subject::{Session, reads_the_date};
use morphcheck_value::Value;

use crate::changes::Clues;
use crate::condition::{Marks, arguments, marks};
use crate::difference::{Judgement, Symptom};
use crate::inputs::Inputs;
use crate::observation::{Observation, Outcome};
use crate::pair::{Pair, Trial};
use crate::request::{NEW, OLD};

const MOST_KEYED: usize = 8;
const MOST_SIGHTINGS: usize = 2000;
/// So many calls that took too many steps to be traced are made again as they are.
const MOST_LONG_CALLS: usize = 200;
/// A version that hangs where no number or size is past this has changed, and is not merely slower.
const SMALL: f64 = 20.0;

/// Differences that have all this in common are taken for one.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Kind {
    pub symptom: Symptom,
    pub marks: Marks,
    /// The changed places that its calls ran.
    pub ran: BTreeSet<usize>,
}

/// The lightest case of one kind.
pub struct Sighting {
    pub case: Case,
    /// Its trial's place in the history.
    pub trial: usize,
    pub weight: usize,
    /// How many trials were of this kind.
    pub count: u64,
}

#[derive(Default)]
pub struct Hunt {
    pub history: Vec<Trial>,
    pub sightings: BTreeMap<Kind, Sighting>,
    /// The trials that were judged, and those that both versions answered.
    pub compared: u64,
    pub answered: u64,
    /// By version, the probes that calls have passed whose outcomes say something.
    pub passed: [HashSet<u64>; 2],
    pub rounding: Option<f64>,
    /// The first reason why two outcomes could not be called the same, and the first why there were none to compare.
    pub open: Option<String>,
    pub complaint: Option<String>,
    /// The first two messages of one error that are not the same.
    pub rewording: Option<[String; 2]>,
    /// Some call that ran a changed line read the date.
    pub reads_the_date: bool,
    pub is_cut_short: bool,
    pub has_untried_starts: bool,
    /// The changed places that calls with a result have run.
    places: BTreeSet<usize>,
    /// By the parameter that had a key, the weights of the first arguments in the calls that were dwelt on.
    keyed: HashMap<String, Vec<usize>>,
    long_calls: usize,
}

/// By version and probe, the changed places that it stands for.
pub type Watched = [HashMap<u64, Vec<usize>>; 2];

/// What the search is after.
#[derive(Clone, Copy)]
pub struct Aim<'a> {
    pub watched: &'a Watched,
    pub clues: &'a Clues,
}

pub fn places_run(watched: &Watched, seen: &[Observation; 2]) -> BTreeSet<usize> {
    let hits =
        |side: usize| seen[side].trace.iter().flat_map(|it| &it.hits).filter_map(move |it| watched[side].get(&it.0));
    hits(OLD).chain(hits(NEW)).flatten().copied().collect()
}

fn is_small(trial: &Trial) -> bool {
    trial.calls[OLD]
        .values()
        .all(|it| it.weight() < 64 && it.all_numbers().iter().all(|it| it.abs() <= SMALL || !it.is_finite()))
}

/// Whether two outcomes can be held against each other.
pub fn is_fair(pair: &Pair, trial: &Trial, outcomes: [&Outcome; 2]) -> bool {
    // A port has no way to refuse what its reference does.
    let is_refused = |side: usize| pair.versions[side].describer.is_some() && outcomes[side].fault().is_some();
    let is_outside = pair.rules.is_across_languages && (is_refused(OLD) || is_refused(NEW));
    !is_outside && (!outcomes.iter().any(|it| it.is_slow()) || is_small(trial))
}

impl Hunt {
    fn note(&mut self, judgement: Judgement, case: &Case, seen: &[Observation; 2], pair: &Pair, watched: &Watched) {
        let (trial, outcomes) = (&self.history[self.history.len() - 1], seen.each_ref().map(|it| &it.outcome));
        self.compared += 1;
        self.answered += u64::from(outcomes.iter().all(|it| it.result().is_some()));
        self.rounding = self.rounding.into_iter().chain(judgement.rounding).reduce(f64::max);
        self.open = self.open.take().or(judgement.open.filter(|_| judgement.differences.is_empty()));
        if let [Some(old), Some(new)] = outcomes.map(Outcome::fault)
            && judgement.differences.is_empty()
        {
            self.complaint.get_or_insert_with(|| format!("it {}", morphcheck_discover::what_it_did(old)));
            if old.overran_guess || new.overran_guess {
                let words =
                    "it writes past an output that is taken to be as large as the input; give that a `shape` in `args`";
                self.open.get_or_insert_with(|| words.into());
            } else if old.message != new.message && !old.traceback.is_empty() && !(is_accident(old) && is_accident(new))
            {
                self.rewording.get_or_insert_with(|| [old.message.clone(), new.message.clone()]);
            }
        }
        for (side, own) in seen.iter().enumerate() {
            // A line at which both versions only stumble has not been tested.
            let says = !judgement.differences.is_empty()
                || own.outcome.fault().is_none_or(|it| it.raised.is_some() && !is_accident(it));
            self.passed[side].extend(own.trace.iter().filter(|_| says).flat_map(|it| &it.hits).map(|it| it.0));
        }
        let is_dated = seen.iter().flat_map(|it| &it.trace).any(|it| reads_the_date(it));
        self.reads_the_date |= is_dated && !places_run(watched, seen).is_empty();
        for difference in judgement.differences {
            let kind = Kind {
                symptom: difference.symptom,
                marks: marks(trial, &pair.versions[OLD].signature),
                ran: places_run(watched, seen),
            };
            let own = Sighting {
                case: case.clone(),
                trial: self.history.len() - 1,
                weight: case.iter().map(Value::weight).sum(),
                count: 1,
            };
            let has_room = self.sightings.len() < MOST_SIGHTINGS;
            match self.sightings.get_mut(&kind) {
                Some(known) if own.weight < known.weight => *known = Sighting { count: known.count + 1, ..own },
                Some(known) => known.count += 1,
                None if has_room => _ = self.sightings.insert(kind, own),
                None => {}
            }
        }
    }

    /// A case that is the first to run a changed place is. So are a few, with unlike data, that give a changed entry's
    /// key to a parameter where it has led to new code.
    fn is_worth_dwelling_on(&mut self, trials: &[(Trial, [Observation; 2])], is_first: bool, aim: Aim) -> bool {
        let mut is_worth = false;
        for (trial, seen) in trials.iter().filter(|it| it.1.iter().any(|it| it.outcome.result().is_some())) {
            places_run(aim.watched, seen).into_iter().for_each(|place| is_worth |= self.places.insert(place));
            let Some((name, _)) = arguments(trial).find(|it| aim.clues.keys.contains(it.1)) else { continue };
            if is_first {
                self.keyed.entry(name.clone()).or_default();
            }
            if let Some((known, weight)) =
                self.keyed.get_mut(name).zip(trial.calls[OLD].values().next().map(Value::weight))
                && known.len() < MOST_KEYED
                && !known.contains(&weight)
            {
                known.push(weight);
                is_worth = true;
            }
        }
        is_worth
    }

    /// Judges one case's trials, and returns whether any of them was slow.
    fn settle(
        &mut self,
        pair: &mut Pair,
        candidate: &Candidate,
        is_first: bool,
        trials: Vec<(Trial, [Observation; 2])>,
        watched: &Watched,
    ) -> Result<bool, Halt> {
        let mut was_slow = false;
        for (trial, mut seen) in trials {
            let is_cut = seen.iter().any(Observation::is_cut);
            let is_worth = is_first || candidate.is_unedited || is_small(&trial);
            if is_cut && is_worth && self.long_calls < MOST_LONG_CALLS {
                let plain = pair.afresh(&[&trial], false)?;
                self.long_calls += if plain.iter().any(|it| it.outcome.is_slow()) { MOST_LONG_CALLS / 4 } else { 1 };
                seen.iter_mut().zip(plain).for_each(|(own, plain)| own.outcome = plain.outcome);
            }
            let outcomes = seen.each_ref().map(|it| &it.outcome);
            was_slow |= outcomes.iter().any(|it| it.is_slow()) || (is_cut && !is_worth);
            let judgement =
                is_fair(pair, &trial, outcomes).then(|| pair.judge(&trial, outcomes)).transpose()?.flatten();
            self.history.push(trial);
            match judgement {
                Some(judgement) => self.note(judgement, &candidate.case, &seen, pair, watched),
                None if self.complaint.is_none() => {
                    let words = |it: &&Outcome| {
                        if let Outcome::Unmade(words) = it {
                            Some(words.clone())
                        } else {
                            it.fault().map(|it| it.message.clone())
                        }
                    };
                    self.complaint = outcomes.iter().find_map(words).map(|it| format!("it {it}"));
                }
                None => {}
            }
        }
        Ok(was_slow)
    }

    /// Until the search has no more cases.
    pub fn run(
        &mut self,
        pair: &mut Pair,
        maker: &mut Session,
        inputs: &Inputs,
        search: &mut Search,
        aim: Aim,
        deadline: Deadline,
    ) -> Result<(), Halt> {
        loop {
            let (had_starts, batch) = (search.has_starts(), search.batch()?);
            if batch.is_empty() || (deadline.is_past() && self.compared > 0) {
                self.is_cut_short |= !batch.is_empty();
                self.has_untried_starts = had_starts && !batch.is_empty();
                return Ok(());
            }
            let seeds = self.history.len() as u64..;
            let trials = batch.iter().zip(seeds).map(|(it, seed)| inputs.trials(&it.case, seed, pair.versions, maker));
            let trials = trials.collect::<Result<Vec<_>, _>>()?;
            let began = (deadline.clock)();
            let mut seen = pair.observe(&Vec::from_iter(trials.iter().flatten()), true)?.into_iter();
            let (took, mut was_slow) = ((deadline.clock)() - began, false);
            for (candidate, trials) in batch.iter().zip(trials) {
                let own = Vec::from_iter(trials.into_iter().zip(&mut seen));
                let traces: Vec<Arc<Trace>> =
                    own.iter().flat_map(|it| &it.1).filter_map(|it| it.trace.clone()).collect();
                let is_first = search.observe(candidate, traces);
                if self.is_worth_dwelling_on(&own, is_first, aim) {
                    search.dwell_on(&candidate.case, &aim.clues.literals)?;
                }
                if self.settle(pair, candidate, is_first, own, aim.watched)? {
                    search.avoid(&candidate.case);
                    was_slow = true;
                }
            }
            // Once it is known how long calls take, an edit that makes one far slower isn't waited for.
            if !was_slow || self.answered > 0 {
                pair.limit_calls_to(if was_slow { Duration::ZERO } else { took });
            }
            if deadline.is_past() && self.compared == 0 {
                (self.is_cut_short, self.has_untried_starts) = (true, search.has_starts());
                return Ok(());
            }
        }
    }
}
