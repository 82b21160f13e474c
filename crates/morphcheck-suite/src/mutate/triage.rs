//! A mutant that no relation noticed: is it the original in other words, or is there an input that tells them apart?

use std::collections::BTreeSet;
use std::ops::ControlFlow;
use std::sync::{Arc, OnceLock};

use morphcheck::random::Stream;
use morphcheck::shrink::shrink;
use morphcheck::space::Space;
use morphcheck::words::counted;
use morphcheck_formula::call::{Answer, Call, Caller, Halt, Reply};
use morphcheck_formula::formula::batch::judge_one;
use morphcheck_formula::inputs::Case;
use morphcheck_report::mutation::Difference;
use morphcheck_subject::{Session, interrupt};
use morphcheck_value::Value;

use super::lab::Lab;
use super::recording::{Known, Recording, Take, are_alike};
use super::small::small_cases;
use super::station::{Mutated, Station};
use crate::Suite;
use crate::check::describe;

/// Of small cases, and again of random ones. A subject that starts a process for each call gets a tenth.
const SEARCHED_CASES: usize = 1000;
const SHRINK_STEPS: usize = 600;
const SLOW_SHRINKS: usize = 6;
const WIDEST_BATCH: usize = 256;

pub enum Finding {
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
    pub lab: &'a Lab<'a>,
    pub baseline: &'a Recording,
    pub relations: &'a [usize],
    /// Recorded when the first mutant needs it.
    pub corpus: OnceLock<Result<Corpus, Halt>>,
}

/// A call, and what the original and the mutant made of it.
struct Witness(Arc<Call>, Reply, Reply);

/// The first of the recorded calls that the mutant answers differently. `compared` counts those that it doesn't.
pub fn first_difference<'a>(
    suite: &Suite,
    recording: &'a Recording,
    affected: &[bool],
    mutated: &mut Mutated,
    most: usize,
    compared: &mut u64,
) -> Result<Option<(&'a Known, Reply)>, Halt> {
    let is_telling = |it: &&Known| {
        affected[it.reach]
            && !it.wavers
            && it.origin.1 != usize::MAX
            && it.reply.fault().map_or(matches!(it.reply.answer, Answer::Returned(_)), |fault| {
                it.call.inspected && fault.raised.is_some()
            })
    };
    let mut telling: Vec<_> = recording.known.iter().filter(is_telling).take(most).collect();
    telling.sort_by_key(|it| !it.is_direct);
    let (mut left, mut width) = (&telling[..], 1);
    while !left.is_empty() {
        interrupt::check()?;
        let batch = &left[..width.min(left.len())];
        mutated.allow(recording, batch.iter().map(|it| recording.rounds[it.origin.0].steps).max().unwrap_or(0));
        let replies = mutated.call(&Vec::from_iter(batch.iter().map(|it| it.call.clone())))?;
        (left, width, *compared) =
            (&left[replies.len()..], WIDEST_BATCH.min(2 * width), *compared + replies.len() as u64);
        for (known, reply) in batch.iter().zip(replies) {
            if !are_alike(suite, &known.call, [&known.reply, &reply], mutated)? {
                return Ok(Some((known, reply)));
            }
        }
    }
    Ok(None)
}

impl Triage<'_> {
    /// The relations only serve to make calls, so few will do: for each subject the cheapest that calls it on the inputs
    /// as they are, and then any that reaches more of the code.
    fn callers(&self) -> Vec<usize> {
        let (suite, outcomes) = (self.lab.suite, &self.baseline.outcomes);
        let mut ranked: Vec<_> = self.relations.iter().copied().filter(|&it| outcomes[it].calls > 0).collect();
        let is_direct = |it: usize| outcomes[it].direct > 0 && outcomes[it].direct == outcomes[it].checked;
        ranked.sort_by_key(|&it| (!is_direct(it), outcomes[it].calls / outcomes[it].checked.max(1)));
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
        let (suite, relations) = (self.lab.suite, self.callers());
        let most = SEARCHED_CASES / if suite.subjects.iter().any(|it| it.is_command()) { 10 } else { 1 };
        let groups: Vec<_> = (0..suite.groups.len())
            .filter(|&at| suite.groups[at].relations.iter().any(|it| relations.contains(it)))
            .collect();
        let mut session = self.lab.session(true)?;
        let mut take = Take::begin(suite, relations, &mut session)?;
        let (mut bounds, mut open) = (Vec::new(), Vec::new());
        for &group in &groups {
            let (cases, plan) = (&suite.groups[group].cases, suite.groups[group].plan);
            let is_spent = |count: u128| cases.listed() == 0 && cases.size() == Some(count);
            let small = if is_spent(plan.count.into()) && plan.exhaustive {
                Some((Vec::new(), "every case".into()))
            } else {
                small_cases(cases, most)?
            };
            open.extend(
                small
                    .as_ref()
                    .is_none_or(|(small, _)| !small.is_empty() && !is_spent(small.len() as u128))
                    .then_some(group),
            );
            for (small, words) in small.into_iter() {
                small.into_iter().try_for_each(|case| take.add(0, vec![(group, case)], false))?;
                bounds.extend((!bounds.contains(&words)).then_some(words));
            }
        }
        let stream = Stream::new(suite.seed()).named("triage");
        for index in (0..most as u64).filter(|_| !open.is_empty()) {
            let case = |&group: &usize| {
                let cases = &suite.groups[group].cases;
                Ok((
                    group,
                    if cases.listed() > 0 { cases.probe(stream, index, None)? } else { cases.sample(stream, index)? },
                ))
            };
            take.add(index, open.iter().map(case).collect::<Result<_, Halt>>()?, false)?;
        }
        bounds.extend((!open.is_empty()).then(|| counted(most as u64, "random case")));
        if take.relations.len() < self.callers().len() {
            bounds.push("cut short where the original timed out".into());
        }
        Ok(Corpus { recording: take.recording, bound: bounds.join("; ") })
    }

    /// `original` is an unmutated session of this thread's.
    pub fn examine(&self, station: &mut Station, original: &mut Session, mutant: usize) -> Result<Finding, Halt> {
        let mut compared = 0;
        let mut search = |station: &mut Station, recording: &Recording| {
            let affected = recording.affected(self.lab.probe(mutant));
            if !affected.contains(&true) {
                return Ok(None);
            }
            let found = station.with_mutant(mutant, |mutated| {
                let found = first_difference(self.lab.suite, recording, &affected, mutated, usize::MAX, &mut compared)?;
                found.map(|(known, reply)| self.shrunk(recording, known, reply, mutated, original)).transpose()
            })?;
            Ok::<_, Halt>(
                found.map_or_else(
                    |cause| Some(Finding::Invalid(cause)),
                    |found| found.map(Box::new).map(Finding::Differs),
                ),
            )
        };
        if let Some(finding) = search(station, self.baseline)? {
            return Ok(finding);
        }
        match station.is_same_code(mutant)? {
            Err(cause) => return Ok(Finding::Invalid(cause)),
            Ok(true) => return Ok(Finding::Equivalent),
            Ok(false) => {}
        }
        let corpus = self.corpus.get_or_init(|| self.record()).as_ref().map_err(Halt::clone)?;
        let finding = search(station, &corpus.recording)?;
        Ok(finding.unwrap_or(Finding::Indistinct(compared)))
    }

    /// The plainest of the calls that the original makes on this case and the mutant answers differently.
    fn witness(
        &self,
        relation: usize,
        case: &Case,
        mutated: &mut Mutated,
        original: &mut Session,
    ) -> Result<Option<Witness>, Halt> {
        let suite = self.lab.suite;
        let mut exchanges = judge_one((&suite.relations[relation].formula, case), &suite.callees, original)?.exchanges;
        exchanges.retain(|it| matches!(it.reply.answer, Answer::Returned(_)));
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
        let (suite, (round, relation)) = (self.lab.suite, (&recording.rounds[known.origin.0], known.origin.1));
        let part = round
            .parts
            .iter()
            .find(|part| suite.groups[part.group].relations.contains(&relation))
            .expect("it made the call");
        let (mut best, mut halt, mut slow) = (Witness(known.call.clone(), known.reply.clone(), reply), None, 0);
        let case = shrink(&suite.groups[part.group].cases, round.case(suite, part)?, SHRINK_STEPS, |case| {
            mutated.allow(recording, round.steps);
            match self.witness(relation, case, mutated, original) {
                Ok(None) => return ControlFlow::Continue(false),
                Ok(Some(_)) if slow == SLOW_SHRINKS => return ControlFlow::Break(()),
                Ok(Some(witness)) => best = witness,
                Err(stop) => {
                    halt = Some(stop);
                    return ControlFlow::Break(());
                }
            }
            slow += usize::from(best.2.fault().is_some_and(|fault| fault.kind.is_slow()));
            ControlFlow::Continue(true)
        });
        halt.map_or(Ok(()), Err)?;
        let Witness(call, before, after) = best;
        let (original, mutant) = (describe::result(&before), describe::result(&after));
        Ok(Difference {
            inputs: describe::inputs(suite, relation, &case),
            subject: suite.callees[call.callee].name.clone(),
            arguments: describe::arguments(&self.lab.subjects, &call),
            failure: mutant.clone().err().or((original == mutant).then(|| "leaves its arguments otherwise".into())),
            original: original.unwrap_or_else(|failure| Value::text(&failure)),
            mutant: mutant.unwrap_or_default(),
        })
    }
}
