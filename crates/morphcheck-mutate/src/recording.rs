//! The unmutated subject on a run of cases: what each call returned, which probes it passed, and how long it took.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::sync::Arc;
use std::time::Duration;

use morphcheck_formula::formula::agree;
use morphcheck_formula::{Answer, Call, Caller, Case, Halt, Judgement, Problem, Reply, Tolerance};
use morphcheck_run::batch::{self, Part, own_cases};
use morphcheck_subject::{Session, Word};
use morphcheck_value::Value;

use crate::observation::{Observation, attempt, probe_memory};
use crate::tape::Tape;
use morphcheck_suite::Suite;

/// Past this, cases are built again when they are needed, and calls are made again.
const MOST_KEPT_BYTES: usize = 512 << 20;
/// Of the calls that are taken on trust, one in this many is made again.
const REPEAT_INTERVAL: usize = 16;
const MOST_CONFIRMED: usize = 64;

/// The number of a set of probes.
pub type Reach = usize;

pub struct Known {
    pub call: Arc<Call>,
    pub reply: Reply,
    pub reach: Reach,
    /// The round and the relation that first made it. One that only served a comparison has no relation.
    pub round: usize,
    pub relation: Option<usize>,
    /// Its arguments are inputs, as they are.
    pub is_direct: bool,
    /// A second try gave another answer.
    pub is_flaky: bool,
}

impl Known {
    /// Bit for bit.
    pub fn is_answered_by(&self, reply: &Reply) -> bool {
        self.reply.answer == reply.answer && self.reply.args_after == reply.args_after
    }
}

/// One group's case, and the relations that it was put to.
pub struct RecordedPart {
    pub group: usize,
    case: Option<Case>,
    pub asked: Vec<(usize, Reach)>,
}

/// The cases with one index, which share their calls.
pub struct Round {
    pub index: u64,
    pub parts: Vec<RecordedPart>,
    /// The most that one of its calls took.
    pub steps: u64,
    pub weight: usize,
}

#[derive(Clone, Default)]
pub struct RelationRecord {
    pub checked: u64,
    pub skipped: u64,
    pub calls: u64,
    /// The checked cases in which it made a direct call.
    pub direct: u64,
    pub probes: BTreeSet<u32>,
    /// The first failure, after which it was not asked again, and the index of its case.
    pub failure: Option<(u64, Judgement)>,
}

#[derive(Default)]
pub struct Recording {
    pub rounds: Vec<Round>,
    pub known: Vec<Known>,
    /// Calls that differ only in their keywords' names, or in a header, share a digest.
    by_digest: HashMap<u64, Vec<usize>>,
    reaches: Vec<Vec<u32>>,
    reach_numbers: HashMap<Vec<u32>, Reach>,
    /// The probes that were passed on loading, or on a first call and not on its repeat. What they leave behind,
    /// such as a table or a cache, may reach any later call.
    lasting: BTreeSet<u32>,
    /// Some of those were a call's.
    pub fills_a_cache: bool,
    /// The most steps that such work took.
    pub warm_up: u64,
    pub most_steps: u64,
    pub slowest: Duration,
    /// By relation.
    pub outcomes: Vec<RelationRecord>,
    /// The time ran out before the cases did.
    pub is_cut_short: bool,
    kept_bytes: usize,
}

fn digest(call: &Call) -> u64 {
    let mut hasher = DefaultHasher::new();
    (call.callee, call.inspected, call.repeated, call.turn).hash(&mut hasher);
    call.values().for_each(|value| value.feed(&mut hasher));
    hasher.finish()
}

fn bytes<'a>(values: impl IntoIterator<Item = &'a Value>) -> usize {
    let own = |value: &Value| value.as_array().map_or_else(|| 16 * value.weight(), |array| array.bytes().len());
    values.into_iter().map(|value| 128 + own(value)).sum()
}

/// Whether two replies to a call say the same, within what the suite's relations allow. `caller` gives either.
pub fn are_alike(suite: &Suite, call: &Call, [a, b]: [&Reply; 2], caller: &mut dyn Caller) -> Result<bool, Halt> {
    let (tolerance, after) = (strictest(suite, call.callee), |it: &Reply| {
        Value::tuple(it.args_after.iter().flatten().take(call.values().count()).cloned())
    });
    Ok(match (&a.answer, &b.answer) {
        (Answer::Returned(x), Answer::Returned(y)) => {
            agree([x, y], call, &tolerance, |call| caller.result(call))?
                && (!call.inspected || agree([&after(a), &after(b)], call, &tolerance, |_| Ok::<_, Halt>(None))?)
        }
        (Answer::Failed(x), Answer::Failed(y)) => (x.kind, &x.raised) == (y.kind, &y.raised),
        (x, y) => std::mem::discriminant(x) == std::mem::discriminant(y),
    })
}

/// The least that the relations on a subject state, and never less than rounding. A `fraction` excuses wrong values.
fn strictest(suite: &Suite, callee: usize) -> Tolerance {
    let own = suite.relations.iter().filter(|it| it.formula.callees.contains(&callee)).map(|it| it.formula.tolerance);
    let stated = own.map(|it| Tolerance { abs: it.abs.filter(|&abs| abs > 0.0), rel: it.rel, ..Tolerance::default() });
    let least = |a: Tolerance, b: Tolerance| Tolerance {
        noise: false,
        abs: a.abs.zip(b.abs).map(|(a, b)| a.min(b)),
        rel: a.rel.min(b.rel),
        ..a
    };
    stated.reduce(least).unwrap_or_default()
}

/// Observes each new call, and enters it in the recording.
struct Observer<'a, 'b, 'c> {
    recorder: &'a mut Recorder<'b, 'c>,
    /// By the address of the call.
    reaches: HashMap<*const Call, Reach>,
    steps: u64,
}

impl Recorder<'_, '_> {
    /// A second try shows an answer that varies, and probes that fill a cache.
    fn observe(&mut self, call: &Arc<Call>) -> Result<Observation, Halt> {
        let (reply, mut effort) = attempt(self.session, call)?;
        let is_trusted = self.steady_ways.as_ref().is_some_and(|ways| ways.contains(&effort.hits))
            && !self.recording.known.len().is_multiple_of(REPEAT_INTERVAL);
        if is_trusted || reply.fault().is_some_and(|fault| fault.raised.is_none()) {
            return Ok(Observation { reply, effort, is_flaky: false });
        }
        let (again, warm) = attempt(self.session, call)?;
        let is_flaky = !are_alike(self.suite, call, [&reply, &again], self.session)?;
        probe_memory(self.session).take_hits();
        match &mut self.steady_ways {
            Some(ways) if !is_flaky && warm.hits == effort.hits => _ = ways.insert(warm.hits.clone()),
            ways => *ways = None,
        }
        effort.lasting = effort.hits.iter().copied().filter(|it| warm.hits.binary_search(it).is_err()).collect();
        (effort.warm_up, effort.time) = (effort.steps.saturating_sub(warm.steps), effort.time.max(warm.time));
        effort.hits = Vec::from_iter(BTreeSet::from_iter(effort.hits.into_iter().chain(warm.hits)));
        Ok(Observation { reply, effort, is_flaky })
    }

    fn learn(&mut self, call: &Arc<Call>) -> Result<(Reply, Reach, u64), Halt> {
        if let Some(at) = self.recording.find(call).filter(|&at| !self.recording.known[at].is_flaky) {
            return Ok((self.recording.known[at].reply.clone(), self.recording.known[at].reach, self.known_steps[at]));
        }
        let digest = digest(call);
        let observation = match &mut self.tape {
            Tape::Playing(tape) => tape.answer(digest).ok_or_else(|| Problem::new("the tape has other calls"))?,
            _ => self.observe(call)?,
        };
        if let Tape::Writing(writer) = &mut self.tape
            && writer.add(digest, &observation).is_none()
        {
            self.tape = Tape::None;
        }
        let (Observation { reply, effort, is_flaky }, recording) = (observation, &mut self.recording);
        let (reach, steps) = (recording.reach_of(effort.hits), effort.steps);
        recording.fills_a_cache |= !effort.lasting.is_empty();
        recording.lasting.extend(effort.lasting);
        (recording.warm_up, recording.slowest) =
            (recording.warm_up.max(effort.warm_up), recording.slowest.max(effort.time));
        if recording.has_room_for(bytes(call.values().chain(reply.result()))) {
            recording.by_digest.entry(digest).or_default().push(recording.known.len());
            recording.known.push(Known {
                call: call.clone(),
                reply: reply.clone(),
                reach,
                round: recording.rounds.len(),
                relation: None,
                is_direct: false,
                is_flaky,
            });
            self.known_steps.push(steps);
        }
        Ok((reply, reach, steps))
    }

    /// Whether the subject answers a sample of a tape's calls as the tape does, and passes no other probes. Another
    /// machine may round otherwise, or lack a cache.
    pub fn confirms_tape(&mut self, keeps_state: bool) -> Result<bool, Halt> {
        let Recording { known, reaches, lasting, slowest, .. } = &mut self.recording;
        let count = (known.len() / REPEAT_INTERVAL).clamp(1, MOST_CONFIRMED);
        let stride = if keeps_state { 1 } else { (known.len() / count).max(1) };
        for known in known.iter().step_by(stride).take(count).filter(|it| !it.is_flaky) {
            let (reply, effort) = attempt(self.session, &known.call)?;
            // A fault's words may name a scratch folder.
            let is_same = match known.reply.fault().zip(reply.fault()) {
                Some((old, new)) => (old.kind, &old.raised) == (new.kind, &new.raised),
                None => known.is_answered_by(&reply),
            };
            if !is_same || !effort.hits.iter().all(|it| reaches[known.reach].contains(it) || lasting.contains(it)) {
                return Ok(false);
            }
            *slowest = effort.time.max(*slowest);
        }
        Ok(true)
    }
}

impl Caller for Observer<'_, '_, '_> {
    fn call(&mut self, calls: &[Arc<Call>]) -> Result<Vec<Reply>, Halt> {
        let mut replies = Vec::new();
        for call in calls {
            let (reply, reach, steps) = self.recorder.learn(call)?;
            self.reaches.insert(Arc::as_ptr(call), reach);
            self.steps = self.steps.max(steps);
            replies.push(reply);
        }
        Ok(replies)
    }
}

/// A recording that is being made.
pub struct Recorder<'a, 'b> {
    suite: &'a Suite,
    session: &'a mut Session<'b>,
    /// Those that have not failed.
    pub relations: Vec<usize>,
    pub recording: Recording,
    pub tape: Tape,
    known_steps: Vec<u64>,
    /// If second tries may be spared: the sets of probes that one has confirmed. None once any has shown a change.
    steady_ways: Option<HashSet<Vec<u32>>>,
}

impl<'a, 'b> Recorder<'a, 'b> {
    /// The session must not have been used.
    pub fn begin(suite: &'a Suite, relations: Vec<usize>, session: &'a mut Session<'b>) -> Result<Self, Halt> {
        session.load()?;
        let recording = Recording {
            lasting: probe_memory(session).take_hits().into_iter().collect(),
            warm_up: probe_memory(session).get(Word::Steps),
            outcomes: vec![RelationRecord::default(); suite.relations.len()],
            ..Recording::default()
        };
        Ok(Self { suite, session, relations, recording, tape: Tape::None, known_steps: Vec::new(), steady_ways: None })
    }

    /// For a subject that is known to be steady: most calls that take a known way through the code are made only once.
    pub fn spare_repeats(&mut self) {
        self.steady_ways = Some(HashSet::new());
    }

    /// Keeps only the probes, for a run that is all about those.
    pub fn forget(&mut self) {
        let Recording { rounds, known, by_digest, kept_bytes, .. } = &mut self.recording;
        (*rounds, *known, *by_digest, *kept_bytes, self.known_steps) = Default::default();
    }

    /// The suite's own cases with these indices.
    pub fn add_own(&mut self, indices: std::ops::Range<u64>) -> Result<(), Halt> {
        for index in indices {
            let cases = own_cases(self.suite, index, |it| self.relations.contains(&it))?;
            if cases.is_empty() {
                break;
            }
            self.add(index, cases, true)?;
        }
        Ok(())
    }

    /// A group's case, for those of its relations that have not failed.
    pub fn part(&self, group: usize, case: Case) -> Part {
        let relations = self.suite.groups[group].relations.iter().copied().filter(|it| self.relations.contains(it));
        Part { case, relations: relations.collect() }
    }

    /// Cases that aren't the suite's own can't be built again, and a failure on them stops no relation.
    pub fn add(&mut self, index: u64, mut parts: Vec<Part>, is_own: bool) -> Result<(), Halt> {
        parts.retain(|part| !part.relations.is_empty());
        let (suite, mut observer) = (self.suite, Observer { recorder: self, reaches: HashMap::new(), steps: 0 });
        let mut rulings = batch::judge(suite, &mut observer, &parts)?.into_iter();
        let Observer { reaches, steps, .. } = observer;
        let recording = &mut self.recording;

        let mut round = Round { index, parts: Vec::new(), steps, weight: 0 };
        for Part { case, relations } in parts {
            let mut part = RecordedPart { group: suite.relations[relations[0]].group, case: None, asked: Vec::new() };
            for (relation, ruling) in relations.into_iter().zip(&mut rulings) {
                let (mut probes, mut is_direct) = (BTreeSet::new(), false);
                for call in ruling.exchanges.iter().map(|exchange| &exchange.call) {
                    probes.extend(&recording.reaches[reaches[&Arc::as_ptr(call)]]);
                    let is_plain = call.values().all(|value| case.contains(value));
                    is_direct |= is_plain;
                    if let Some(known) = recording.find(call).map(|at| &mut recording.known[at])
                        && (known.relation.is_none() || (is_plain && !known.is_direct))
                    {
                        (known.round, known.relation, known.is_direct) =
                            (recording.rounds.len(), Some(relation), is_plain);
                    }
                }
                let outcome = &mut recording.outcomes[relation];
                outcome.calls += ruling.exchanges.len() as u64;
                outcome.probes.extend(&probes);
                match ruling.judgement {
                    Judgement::Held(_) => {
                        (outcome.checked, outcome.direct) = (outcome.checked + 1, outcome.direct + u64::from(is_direct))
                    }
                    Judgement::Skipped(_) | Judgement::Inapplicable(_) => outcome.skipped += 1,
                    failure => {
                        if is_own || matches!(&failure, Judgement::Faulted(_, fault) if fault.kind.is_slow()) {
                            self.relations.retain(|&other| other != relation);
                        }
                        outcome.failure.get_or_insert((index, failure));
                    }
                }
                if !ruling.exchanges.is_empty() {
                    part.asked.push((relation, recording.reach_of(probes.into_iter().collect())));
                }
            }
            round.weight += case.iter().map(Value::weight).sum::<usize>();
            part.case = (recording.has_room_for(bytes(&case)) || !is_own).then_some(case);
            round.parts.push(part);
        }
        recording.most_steps = recording.most_steps.max(steps);
        recording.rounds.push(round);
        Ok(())
    }
}

impl Recording {
    fn has_room_for(&mut self, bytes: usize) -> bool {
        self.kept_bytes = self.kept_bytes.saturating_add(bytes);
        self.kept_bytes <= MOST_KEPT_BYTES
    }

    fn reach_of(&mut self, probes: Vec<u32>) -> Reach {
        *self.reach_numbers.entry(probes).or_insert_with_key(|probes| {
            self.reaches.push(probes.clone());
            self.reaches.len() - 1
        })
    }

    pub fn find(&self, call: &Call) -> Option<usize> {
        self.by_digest.get(&digest(call))?.iter().copied().rfind(|&at| *self.known[at].call == *call)
    }

    /// Whether a mutant behind this probe, or behind none, may act on loading or through what it leaves behind.
    pub fn reaches_every_call(&self, probe: Option<u32>) -> bool {
        probe.is_none_or(|probe| self.lasting.contains(&probe))
    }

    /// By reach: whether a mutant behind this probe could change it.
    pub fn affected(&self, probe: Option<u32>) -> Vec<bool> {
        let probe = probe.filter(|_| !self.reaches_every_call(probe));
        self.reaches.iter().map(|probes| probe.is_none_or(|probe| probes.binary_search(&probe).is_ok())).collect()
    }

    /// The calls by which a mutant that affects these reaches can be told from the original, with their positions.
    pub fn telling<'a>(&'a self, affected: &[bool]) -> impl Iterator<Item = (usize, &'a Known)> {
        self.known.iter().enumerate().filter(|(_, it)| {
            let has_raised = it.call.inspected && it.reply.fault().is_some_and(|fault| fault.raised.is_some());
            affected[it.reach] && !it.is_flaky && it.relation.is_some() && (has_raised || it.reply.result().is_some())
        })
    }

    /// Those that made calls: first the ones that pass the inputs as they are, and of those the ones with fewest calls.
    pub fn plainest_first(&self, relations: &[usize]) -> Vec<usize> {
        let mut ranked = Vec::from_iter(relations.iter().copied().filter(|&it| self.outcomes[it].calls > 0));
        ranked.sort_by_key(|&it| {
            let RelationRecord { checked, calls, direct, .. } = self.outcomes[it];
            (direct == 0 || direct != checked, calls / checked.max(1))
        });
        ranked
    }

    pub fn is_flaky(&self) -> bool {
        self.known.iter().any(|it| it.is_flaky)
    }

    /// Every probe that was passed.
    pub fn covered(&self) -> BTreeSet<u32> {
        self.reaches.iter().flatten().chain(&self.lasting).copied().collect()
    }
}

impl Round {
    pub fn case(&self, suite: &Suite, part: &RecordedPart) -> Result<Case, Halt> {
        let group = &suite.groups[part.group];
        part.case.clone().map_or_else(|| Ok(group.case(self.index)?), Ok)
    }
}
