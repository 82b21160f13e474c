//! One exploration from start to end: the prefix, the search, the traces, and whether the nodes can be believed.

use std::sync::Arc;
use std::time::Instant;

use morphcheck_formula::{Call, Caller, Evidence, Fault, Halt, Problem};
use morphcheck_value::Value;

use crate::flakiness::find_flakiness;
use crate::network::Network;
use crate::nodes::Question;
use crate::oracle::Oracle;
use crate::script::Script;
use crate::search::{Explorer, Way};
use crate::state::State;
use crate::trace::Trace;
use crate::world::World;

const MOST_OFFERED: usize = 12;
const MOST_TWINS: u8 = 3;

#[derive(Clone, Debug, Default)]
pub struct Plan {
    pub deadline: Option<Instant>,
    /// The bytes that the search may take.
    pub memory: Option<u64>,
    pub most_states: Option<u64>,
    /// The oracles whose failure ends it; one past the last stands for a node that fails.
    pub stops_at: Vec<usize>,
    /// Only these steps are taken, in place of the prefix and the search.
    pub only: Option<Script>,
    /// Whether to make sure that the nodes are deterministic.
    pub checks_flakiness: bool,
    /// How many of the first questions to give back, with their answers.
    pub kept_answers: usize,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Ending {
    Complete,
    /// The failures that it had found left no reason to go on.
    Settled,
    OutOfTime,
    OutOfMemory,
    /// Of the steps that it was given, the one with this number couldn't be taken.
    Blocked(usize),
    Halted(Halt),
}

#[derive(Clone, Debug)]
pub enum Trouble {
    /// `end` says how the run ends up, for an oracle that speaks of that.
    Broke {
        oracle: usize,
        evidence: Evidence,
        end: Option<&'static str>,
    },
    Failed {
        node: String,
        call: Call,
        fault: Fault,
        printed: String,
    },
    Flaky {
        node: String,
        call: Call,
        answers: [Value; 2],
    },
}

#[derive(Clone, Debug)]
pub struct Counterexample {
    pub trouble: Trouble,
    pub trace: Trace,
}

#[derive(Clone, Debug)]
pub enum Unjudged {
    Vacuous(String),
    /// The bounds don't decide it.
    Open(String),
}

#[derive(Clone, Debug)]
pub struct Exploration {
    pub counterexamples: Vec<Counterexample>,
    /// By oracle: why it did not hold, though nothing broke it.
    pub unjudged: Vec<Option<Unjudged>>,
    pub ending: Ending,
    /// If a limit ended it: what seems to make states without end.
    pub advice: Option<String>,
    pub states: u64,
    pub transitions: u64,
    pub depth: u32,
    pub unfollowed: u64,
    /// The distinct pairs of a state and an event, and the calls, which count repeats too.
    pub questions: u64,
    pub calls: u64,
    /// It changes if any answer does.
    pub digest: u64,
    /// Each is a state, an event and an answer.
    pub answers: Vec<[Value; 3]>,
}

fn impossible(world: &World, state: &State, number: usize) -> Problem {
    let mut offered =
        Vec::from_iter(world.steps(state).into_iter().map(|it| format!("\n  {}", world.describe(state, it).0)));
    offered.dedup();
    offered.truncate(MOST_OFFERED);
    let help = if offered.is_empty() { "no step can".into() } else { format!("these can:{}", offered.concat()) };
    Problem::new("this step can't be taken here").at(&world.network.prefix[number].1).help(help)
}

fn search_after_prefix(explorer: &mut Explorer) -> Result<Ending, Halt> {
    let specs = Vec::from_iter(explorer.world.network.prefix.iter().map(|it| it.0.clone()));
    let mut walk = explorer.begin()?;
    match explorer.follow(&mut walk, &specs)? {
        _ if walk.end().failed.is_some() => {
            explorer.counts.states = walk.steps.len() as u64 + 1;
            explorer.judge_end(&walk).map(|()| Ending::Settled)
        }
        Some(number) => Err(impossible(&explorer.world, walk.end(), number).into()),
        None => match explorer.search(walk.steps.clone(), walk.end()) {
            // A formula may be in error only because the nodes have gone wrong.
            Err(Halt::Broken(mut problem)) if let Some(state) = explorer.watch.erred_in.take() => {
                problem.message += &after_steps(explorer, &state)?;
                Ok(Ending::Halted(problem.into()))
            }
            ending => Ok(ending.unwrap_or_else(Ending::Halted)),
        },
    }
}

/// The steps that lead to a state, as the end of a sentence.
fn after_steps(explorer: &mut Explorer, state: &State) -> Result<String, Halt> {
    let Some(id) = explorer.states.find(state).filter(|&it| it > 0) else { return Ok(String::new()) };
    let way = Way { steps: explorer.steps_to(id, true)?, ..Way::default() };
    Ok(format!("\nafter these steps:\n{}", explorer.world.trace(&way)?.0.lines.join("\n")))
}

/// With unlimited duplicates, equal messages that are on their way together count as one, which keeps the states few.
/// That hides no failure, but may make one up. If it has, the search starts again, and counts one more of them.
fn search_until_exact<'a>(mut explorer: Explorer<'a>) -> Result<(Explorer<'a>, Ending), Halt> {
    loop {
        let ending = search_after_prefix(&mut explorer)?;
        let mut is_exact = true;
        for (way, _) in explorer.ways.iter().zip(&*explorer.world.oracles.clone()).filter(|it| it.1.is_liveness()) {
            is_exact &= way.as_ref().map_or(Ok(None), |it| explorer.world.uncounted_message(it))?.is_none();
        }
        if is_exact || explorer.world.most_twins == MOST_TWINS || !matches!(ending, Ending::Complete | Ending::Settled)
        {
            return Ok((explorer, ending));
        }
        explorer.world.most_twins += 1;
        explorer = explorer.afresh();
    }
}

fn unjudged(explorer: &Explorer, oracle: usize) -> Option<Unjudged> {
    let Explorer { world, watch, doubts, .. } = explorer;
    let vacuous = || watch.vacuity(world, oracle).map(|it| Unjudged::Vacuous(it.into()));
    // A slip in a `when` or in `nodes` would otherwise turn the fault off, and let everything hold.
    let unused = || {
        let reason = format!("`{}` is so limited that it affects no message", world.unused_fault()?.plural());
        Some(Unjudged::Vacuous(reason))
    };
    doubts[oracle].clone().map(Unjudged::Open).or_else(vacuous).or_else(unused)
}

/// `progress` is told the number of states now and then.
pub fn explore(
    network: &Arc<Network>,
    oracles: &Arc<[Oracle]>,
    plan: &Plan,
    caller: &mut dyn Caller,
    progress: &dyn Fn(u64),
) -> Result<Exploration, Halt> {
    let mut explorer = Explorer::new(World::new(network.clone(), oracles.clone(), caller), plan, progress);
    let mut ending;
    if let Some(script) = &plan.only {
        explorer.world.most_twins = MOST_TWINS;
        ending = explorer.replay(script)?;
    } else {
        (explorer, ending) = search_until_exact(explorer)?;
    }
    let mut counterexamples = Vec::new();
    for (place, way) in std::mem::take(&mut explorer.ways).into_iter().enumerate() {
        let Some(way) = way else { continue };
        match oracles.get(place).filter(|it| it.is_liveness()).map_or(Ok(None), |_| explorer.world.objection(&way))? {
            Some(objection) => explorer.doubts[place] = Some(objection),
            None => counterexamples.push(counterexample(&mut explorer, place, &way, plan.checks_flakiness)?),
        }
    }
    for oracle in (0..oracles.len()).filter(|&it| oracles[it].is_liveness()) {
        if let Some((state, reason)) = explorer.watch.undefined(oracle) {
            let steps = after_steps(&mut explorer, &state)?;
            explorer.doubts[oracle] =
                Some(format!("a run ends up where it is neither true nor false, because {reason}{steps}"));
        }
    }
    if plan.checks_flakiness && !matches!(ending, Ending::Halted(_)) {
        let early = explorer.flakiness.take();
        match if early.is_some() {
            Ok(early)
        } else {
            find_flakiness(&mut explorer.world, &counterexamples, plan.deadline)
        } {
            Ok(None) => {}
            // What was built on such answers can't be trusted.
            Ok(Some(trouble)) => counterexamples = vec![Counterexample { trouble, trace: Trace::default() }],
            Err(halt) => ending = Ending::Halted(halt),
        }
    }
    let (nodes, counts) = (&explorer.world.nodes, &explorer.counts);
    let answer = |&it: &Question| nodes.with_answer(it, nodes.answer(nodes.response(it)));
    Ok(Exploration {
        answers: nodes.asked.iter().take(plan.kept_answers).map(answer).collect(),
        counterexamples,
        unjudged: (0..oracles.len()).map(|oracle| unjudged(&explorer, oracle)).collect(),
        advice: matches!(ending, Ending::OutOfTime | Ending::OutOfMemory).then(|| explorer.advice()).flatten(),
        ending,
        states: counts.states,
        transitions: counts.transitions,
        depth: counts.depth,
        unfollowed: counts.unfollowed,
        questions: nodes.asked.len() as u64,
        calls: nodes.calls,
        digest: nodes.digest,
    })
}

fn counterexample(
    explorer: &mut Explorer,
    place: usize,
    way: &Way,
    wants_prints: bool,
) -> Result<Counterexample, Halt> {
    let world = &mut explorer.world;
    let (trace, state) = world.trace(way)?;
    let trouble = match world.fault(&state).filter(|_| place == world.oracles.len()) {
        None => {
            let end = world.oracles[place].is_liveness().then_some(match way.cycle.is_empty() {
                true => "deadlock: nothing more can happen",
                false => "livelock: the cycle can go on for ever",
            });
            Trouble::Broke { oracle: place, evidence: explorer.watch.evidence(world, &state, place, way)?, end }
        }
        Some((question, fault)) => {
            let fault = fault.clone();
            // Prints are known only for a call that goes alone.
            let again =
                (wants_prints && !fault.kind.is_slow()).then(|| world.nodes.inquire(&[question]).ok()?.pop()).flatten();
            let printed = again.map(|it| it.0.printed).unwrap_or_default();
            Trouble::Failed { node: world.nodes.asked_of(question), call: world.nodes.call(question), fault, printed }
        }
    };
    Ok(Counterexample { trouble, trace })
}
