//! A mutant that no relation noticed: is it the original in other words, or is there an input that tells them apart?

use std::collections::BTreeSet;
use std::sync::{Arc, OnceLock};

use morphcheck::random::Stream;
use morphcheck::space::Space;
use morphcheck::words::counted;
use morphcheck_formula::{Call, Caller, Case, Halt, Reply};
use morphcheck_report::mutation::Difference;
use morphcheck_subject::{Making, Session, interrupt};
use morphcheck_value::Value;

use crate::build::{MutantBuild, Route};
use crate::equivalence::Equivalence;
use crate::rare::Guide;
use crate::recording::{Known, Recorder, Recording, are_alike};
use crate::runner::{MutantRunner, Mutated};
use crate::small::small_cases;
use morphcheck_run::shrink::Shrinker;
use morphcheck_run::{Deadline, Investigator, describe};
use morphcheck_suite::Suite;

/// Of small cases, and again of random ones. A subject that starts a process for each call gets a tenth.
const SEARCHED_CASES: usize = 1000;
const SHRINKER: Shrinker = Shrinker { steps: 600, slow_failures: 6, deadline: Deadline::NEVER };
const WIDEST_BATCH: usize = 256;
/// A difference must come again in a few of so many repeats; in all, if the original has been seen to vary.
const REPEATS: usize = 12;
const RECURRENCES: usize = 3;

pub enum Triaged {
    Invalid(String),
    Equivalent,
    Differs(Box<Difference>),
    /// With how many calls were compared.
    Indistinct(u64),
}

/// Cases beyond the suite's, and words for them.
pub struct Corpus {
    recording: Recording,
    pub bound: String,
}

pub struct Triage<'a> {
    pub build: &'a MutantBuild<'a>,
    pub baseline: &'a Recording,
    pub relations: &'a [usize],
    pub equivalence: Equivalence<'a>,
    /// Recorded when the first mutant needs it.
    pub corpus: OnceLock<Result<Corpus, Halt>>,
}

/// A call, and what the original and the mutant made of it.
struct Witness(Arc<Call>, Reply, Reply);

/// Whether a difference is the mutant's doing, and not that of a subject that is now and then random.
fn recurs(
    suite: &Suite,
    recording: &Recording,
    known: &Known,
    mutated: &mut Mutated,
    original: &mut Session,
) -> Result<bool, Halt> {
    let is_as_recorded = |caller: &mut dyn Caller| {
        let again = caller.call(std::slice::from_ref(&known.call))?.remove(0);
        are_alike(suite, &known.call, [&known.reply, &again], caller)
    };
    let mut wanted = if recording.is_flaky() { REPEATS } else { RECURRENCES };
    for left in (1..=REPEATS).rev() {
        if wanted == 0 || wanted > left || !is_as_recorded(original)? {
            break;
        }
        // Behind a cache, the mutant may differ only once.
        wanted -= usize::from(recording.fills_a_cache || !is_as_recorded(mutated)?);
    }
    Ok(wanted == 0)
}

/// The first of the recorded calls that the mutant answers differently. `compared` counts those that it doesn't.
/// With `original`, a difference has to recur.
pub fn first_difference<'a>(
    suite: &Suite,
    recording: &'a Recording,
    affected: &[bool],
    mutated: &mut Mutated,
    most: usize,
    compared: &mut u64,
    mut original: Option<&mut Session>,
) -> Result<Option<(&'a Known, Reply)>, Halt> {
    let mut telling: Vec<_> = recording.telling(affected).map(|(_, known)| known).take(most).collect();
    telling.sort_by_key(|it| !it.is_direct);
    let (mut left, mut width) = (&telling[..], 1);
    while !left.is_empty() {
        interrupt::check()?;
        let batch = &left[..width.min(left.len())];
        mutated.allow(recording, batch.iter().map(|it| recording.rounds[it.round].steps).max().unwrap_or(0));
        let replies = mutated.call(&Vec::from_iter(batch.iter().map(|it| it.call.clone())))?;
        (left, width, *compared) =
            (&left[replies.len()..], WIDEST_BATCH.min(2 * width), *compared + replies.len() as u64);
        for (known, reply) in batch.iter().zip(replies) {
            if are_alike(suite, &known.call, [&known.reply, &reply], mutated)? {
                continue;
            }
            let is_slow = reply.fault().is_some_and(|fault| fault.kind.is_slow());
            if let Some(original) = original.as_deref_mut().filter(|_| !is_slow)
                && !recurs(suite, recording, known, mutated, original)?
            {
                continue;
            }
            return Ok(Some((known, reply)));
        }
    }
    Ok(None)
}

impl Triage<'_> {
    /// The relations only serve to make calls, so few will do: for each subject the cheapest that calls it on the inputs
    /// as they are, and then any that reaches more of the code.
    fn callers(&self) -> Vec<usize> {
        let (suite, outcomes) = (self.build.suite, &self.baseline.outcomes);
        let mut ranked = self.baseline.plainest_first(self.relations);
        let (mut called, mut reached): (BTreeSet<usize>, BTreeSet<u32>) = Default::default();
        ranked.retain(|&it| {
            let before = (called.len(), reached.len());
            called.extend(&suite.relations[it].formula.callees);
            reached.extend(&outcomes[it].probes);
            (called.len(), reached.len()) != before
        });
        ranked
    }

    fn record(&self) -> Result<Corpus, Halt> {
        let (suite, relations) = (self.build.suite, self.callers());
        let most = SEARCHED_CASES / if suite.subjects.iter().any(|it| it.is_command()) { 10 } else { 1 };
        let groups: Vec<_> = (0..suite.groups.len())
            .filter(|&at| suite.groups[at].relations.iter().any(|it| relations.contains(it)))
            .collect();
        let mut session = self.build.session(true)?;
        let mut recorder = Recorder::begin(suite, relations, &mut session)?;
        if self.build.is_steady(self.baseline) {
            recorder.spare_repeats();
        }
        let (mut bounds, mut open) = (Vec::new(), Vec::new());
        for &group in &groups {
            let (cases, plan) = (&suite.groups[group].cases, suite.groups[group].plan);
            let is_spent = |count: u128| cases.listed() == 0 && cases.size() == Some(count);
            let small = if is_spent(plan.count.into()) && plan.exhaustive {
                Some((Vec::new(), "every case".into()))
            } else {
                small_cases(cases, most)?
            };
            if small.as_ref().is_none_or(|(small, _)| !small.is_empty() && !is_spent(small.len() as u128)) {
                open.push(group);
            }
            let Some((small, words)) = small else { continue };
            small.into_iter().try_for_each(|case| recorder.add(0, vec![recorder.part(group, case)], false))?;
            if !bounds.contains(&words) {
                bounds.push(words);
            }
        }
        let stream = Stream::new(suite.seed()).named("triage");
        for index in (0..most as u64).filter(|_| !open.is_empty()) {
            let case = |&group: &usize| {
                let cases = &suite.groups[group].cases;
                let case =
                    if cases.listed() > 0 { cases.probe(stream, index, None)? } else { cases.sample(stream, index)? };
                Ok(recorder.part(group, case))
            };
            recorder.add(index, open.iter().map(case).collect::<Result<_, Halt>>()?, false)?;
        }
        bounds.extend((!open.is_empty()).then(|| counted(most as u64, "random case")));
        let mut guided = 0;
        if !open.is_empty()
            && let Some(guide) = Guide::new(self.build)?
        {
            for &group in &open {
                let (cases, tried) = guide.cases(&recorder.part(group, Case::new()).relations)?;
                cases.into_iter().try_for_each(|case| recorder.add(0, vec![recorder.part(group, case)], false))?;
                guided += tried;
            }
        }
        bounds.extend((guided > 0).then(|| format!("the best of {}", counted(guided, "guided case"))));
        if recorder.relations.len() < self.callers().len() {
            bounds.push("cut short where the original timed out".into());
        }
        Ok(Corpus { recording: recorder.recording, bound: bounds.join("; ") })
    }

    /// `original` is an unmutated session of this thread's. `is_unchanged` is as the mutant's row has found it.
    pub fn examine(
        &self,
        runner: &mut MutantRunner,
        original: &mut Session,
        mutant: usize,
        is_unchanged: bool,
    ) -> Result<Triaged, Halt> {
        let affected = self.baseline.affected(self.build.probe(mutant));
        let mut compared = if is_unchanged { self.baseline.telling(&affected).count() as u64 } else { 0 };
        let mut search = |runner: &mut MutantRunner, recording: &Recording| -> Result<_, Halt> {
            let (suite, affected) = (self.build.suite, recording.affected(self.build.probe(mutant)));
            if !affected.contains(&true) {
                return Ok(None);
            }
            let found = runner.with_mutant(mutant, |mutated| {
                let can_repeat = !self.build.side_effects.keeps_state || recording.is_flaky();
                let again = can_repeat.then_some(&mut *original);
                let found = first_difference(suite, recording, &affected, mutated, usize::MAX, &mut compared, again)?;
                let found = found.map(|(known, reply)| self.shrunk(recording, known, reply, mutated, original));
                Ok(found.transpose()?.map(|difference| Triaged::Differs(Box::new(difference))))
            })?;
            Ok(found.unwrap_or_else(|cause| Some(Triaged::Invalid(cause))))
        };
        if !is_unchanged && let Some(triaged) = search(runner, self.baseline)? {
            return Ok(triaged);
        }
        let compare = |runner: &mut MutantRunner| -> Result<_, Halt> {
            Ok(match self.equivalence.holds(runner, mutant)? {
                Err(cause) => Some(Triaged::Invalid(cause)),
                Ok(is_same) => is_same.then_some(Triaged::Equivalent),
            })
        };
        // Behind a switch the search costs less than a run of the `build` command.
        let is_built = self.build.targets.get(mutant).0.making == Making::Built;
        let searches_first = is_built && self.build.routes[mutant] == Route::Switch;
        if !searches_first && let Some(triaged) = compare(runner)? {
            return Ok(triaged);
        }
        let corpus = self.corpus.get_or_init(|| self.record()).as_ref().map_err(Halt::clone)?;
        let triaged = match search(runner, &corpus.recording)? {
            None if searches_first => compare(runner)?,
            found => found,
        };
        Ok(triaged.unwrap_or(Triaged::Indistinct(compared)))
    }

    /// The plainest of the calls that the original makes on this case and the mutant answers differently.
    fn witness(
        &self,
        relation: usize,
        case: &Case,
        mutated: &mut Mutated,
        original: &mut Session,
    ) -> Result<Option<Witness>, Halt> {
        let suite = self.build.suite;
        let mut exchanges = Investigator::new(suite, None).judge(original, relation, case)?.exchanges;
        exchanges.retain(|it| it.reply.result().is_some());
        exchanges.sort_by_key(|it| {
            (!it.call.values().all(|value| case.contains(value)), it.call.values().map(Value::weight).sum::<usize>())
        });
        let replies = mutated.call(&Vec::from_iter(exchanges.iter().map(|it| it.call.clone())))?;
        for (it, reply) in exchanges.into_iter().zip(replies) {
            if !are_alike(suite, &it.call, [&it.reply, &reply], original)? {
                return Ok(Some(Witness(it.call, Reply::clone(&it.reply), reply)));
            }
        }
        Ok(None)
    }

    fn shrunk(
        &self,
        recording: &Recording,
        known: &Known,
        reply: Reply,
        mutated: &mut Mutated,
        original: &mut Session,
    ) -> Result<Difference, Halt> {
        let (suite, round) = (self.build.suite, &recording.rounds[known.round]);
        let relation = known.relation.expect("only a relation's calls are compared");
        let part = round.parts.iter().find(|it| it.group == suite.relations[relation].group).expect("it made the call");
        let start = round.case(suite, part)?;
        let test = |case: &Case| {
            mutated.allow(recording, round.steps);
            self.witness(relation, case, mutated, original)
        };
        let is_slow = |witness: &Witness| witness.2.fault().is_some_and(|fault| fault.kind.is_slow());
        let (smallest, ending) = SHRINKER.shrink(&suite.group_of(relation).cases, start.clone(), test, is_slow);
        ending?;
        let (case, Witness(call, before, after)) =
            smallest.unwrap_or((start, Witness(known.call.clone(), known.reply.clone(), reply)));
        let (original, mutant) = (describe::result(&before), describe::result(&after));
        let results = original.as_ref().ok().zip(mutant.as_ref().ok());
        let narrative = call.search.as_ref().zip(results).map(|(search, (old, new))| search.0.narrate(old, new));
        Ok(Difference {
            narrative: narrative.unwrap_or_default(),
            inputs: describe::inputs(suite, relation, &case),
            subject: suite.callees[call.callee].name.clone(),
            arguments: describe::arguments(Some(&self.build.subjects), &call),
            failure: mutant.clone().err().or((original == mutant).then(|| "leaves its arguments otherwise".into())),
            original: original.unwrap_or_else(|failure| Value::text(&failure)),
            mutant: mutant.unwrap_or_default(),
        })
    }
}
