//! One exploration from start to end: the prefix, the search, the traces, and whether the nodes can be believed.

use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, mpsc};
use std::time::{Duration, Instant};

use morphcheck_formula::{Call, Caller, Evidence, Fault, Halt, Problem};
use morphcheck_value::Value;

use crate::flakiness::find_flakiness;
use crate::network::Network;
use crate::nodes::{Ask, Nodes, Question};
use crate::oracle::Oracle;
use crate::script::StepSpec;
use crate::search::{Explorer, MOST_ORACLES, search};
use crate::trace::Trace;
use crate::world::{State, Step, World};

const MOST_OFFERED: usize = 12;
/// Formulas nest deeply.
const STACK_BYTES: usize = 16 << 20;

#[derive(Clone, Debug, Default)]
pub struct Plan {
    pub deadline: Option<Instant>,
    /// The bytes that the search may take.
    pub memory: Option<u64>,
    pub most_states: Option<u64>,
    /// The oracles whose failure ends it; one past the last stands for a node that fails.
    pub stops_at: Vec<usize>,
    /// Only these steps are taken, in place of the prefix and the search.
    pub only: Option<Vec<Value>>,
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
    Broke { oracle: usize, evidence: Evidence },
    Failed { node: String, call: Call, fault: Fault, printed: String },
    Flaky { node: String, call: Call, answers: [Value; 2] },
}

#[derive(Clone, Debug)]
pub struct Counterexample {
    pub trouble: Trouble,
    pub trace: Trace,
}

#[derive(Clone, Debug)]
pub struct Exploration {
    pub counterexamples: Vec<Counterexample>,
    /// By oracle: why it was vacuous, if it was.
    pub idle: Vec<Option<&'static str>>,
    pub ending: Ending,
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

impl Oracle {
    pub const MOST: usize = MOST_ORACLES;
}

/// `progress` is told the number of states now and then.
pub fn explore(
    network: &Arc<Network>,
    oracles: &Arc<[Oracle]>,
    plan: Plan,
    caller: &mut dyn Caller,
    progress: &dyn Fn(u64),
) -> Result<Exploration, Halt> {
    // Stateright owns its model and its thread, so the calls come back to this one, which has the workers.
    let ((to_caller, calls), (to_search, replies)) = (mpsc::channel::<Vec<Arc<Call>>>(), mpsc::channel());
    let ask: Ask = Box::new(move |batch| {
        to_caller.send(batch).ok().and_then(|()| replies.recv().ok()).unwrap_or(Err(Halt::Interrupted))
    });
    let states = Arc::new(AtomicU64::new(0));
    let world = World::new(network.clone(), oracles.clone(), Nodes::new(network.clone(), ask));
    let explorer = Explorer::new(world, plan.clone(), states.clone());
    let thread = std::thread::Builder::new().stack_size(STACK_BYTES).spawn(move || run(explorer, &plan));
    let thread = thread.map_err(morphcheck_subject::system_error)?;
    let mut told = 0;
    loop {
        match calls.recv_timeout(Duration::from_millis(100)) {
            Ok(batch) => _ = to_search.send(caller.call(&batch)),
            Err(mpsc::RecvTimeoutError::Timeout) => {}
            Err(mpsc::RecvTimeoutError::Disconnected) => break,
        }
        if std::mem::replace(&mut told, states.load(Relaxed)) != told {
            progress(told);
        }
    }
    thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
}

/// For each broken property, its index and the steps that first broke it.
type Ways = Vec<(usize, Vec<Step>)>;

/// Takes the scripted steps for as long as it can, and judges each state that it leaves.
fn follow(explorer: &mut Explorer, specs: &[StepSpec], steps: &mut Vec<Step>, ways: &mut Ways) -> Result<State, Halt> {
    let mut state = explorer.world.start()?;
    for spec in specs {
        ways.extend(explorer.judge(&state)?.into_iter().map(|place| (place, steps.clone())));
        let world = &mut explorer.world;
        let Some(step) = world.find_step(&state, spec) else { break };
        state = world.take(&state, step)?;
        steps.push(step);
    }
    Ok(state)
}

fn impossible(world: &World, state: &State, number: usize) -> Problem {
    let mut offered =
        Vec::from_iter(world.steps(state).into_iter().map(|it| format!("\n  {}", world.describe(state, it).0)));
    offered.dedup();
    offered.truncate(MOST_OFFERED);
    let help = if offered.is_empty() { "no step can".into() } else { format!("these can:{}", offered.concat()) };
    Problem::new("this step can't be taken here").at(&world.network.prefix[number].1).help(help)
}

fn run(mut explorer: Explorer, plan: &Plan) -> Result<Exploration, Halt> {
    let network = explorer.world.network.clone();
    let specs = match &plan.only {
        Some(steps) => {
            let read: Option<_> = steps.iter().map(StepSpec::read).collect();
            read.ok_or(Problem::new("the saved trace has something that is no step"))?
        }
        None => Vec::from_iter(network.prefix.iter().map(|it| it.0.clone())),
    };
    let (mut steps, mut ways) = (Vec::new(), Ways::new());
    let state = follow(&mut explorer, &specs, &mut steps, &mut ways)?;
    let blocked = (steps.len() < specs.len()).then_some(steps.len());
    if plan.only.is_some() || state.failed.is_some() {
        ways.extend(explorer.judge(&state)?.into_iter().map(|place| (place, steps.clone())));
        let otherwise = blocked.map_or(Ending::Complete, |it| Ending::Blocked(it + 1));
        explorer.ending = Some(if state.failed.is_some() { Ending::Settled } else { otherwise });
        explorer.counts.states = steps.len() as u64 + 1;
    } else if let Some(number) = blocked {
        return Err(impossible(&explorer.world, &state, number).into());
    } else {
        let found;
        (explorer, found) = search(explorer, &state);
        ways.extend(found.into_iter().map(|(place, own)| (place, [&steps[..], &own].concat())));
    }
    let mut ending = explorer.ending.take().unwrap_or(Ending::Complete);
    let mut counterexamples = Vec::new();
    for (place, steps) in ways {
        counterexamples.push(counterexample(&mut explorer, place, &steps, plan.checks_flakiness)?);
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
    let Explorer { world, watch, counts, .. } = explorer;
    let idle = (0..world.oracles.len()).map(|oracle| watch.vacuity(&world, oracle)).collect();
    let nodes = &world.nodes;
    let answer = |&it: &Question| nodes.with_answer(it, nodes.answer(nodes.response(it)));
    let answers = nodes.asked.iter().take(plan.kept_answers).map(answer).collect();
    Ok(Exploration {
        answers,
        counterexamples,
        idle,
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
    steps: &[Step],
    wants_prints: bool,
) -> Result<Counterexample, Halt> {
    let world = &mut explorer.world;
    let (trace, state) = world.trace(steps)?;
    let trouble = match world.fault(&state).filter(|_| place == world.oracles.len()) {
        None => Trouble::Broke { oracle: place, evidence: explorer.violations[place].take().unwrap_or_default() },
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
