//! Checks the oracles against one state.

use std::collections::BTreeSet;
use std::sync::Arc;

use morphcheck_formula::formula::batch::{Ruling, judge_one};
use morphcheck_formula::stop::SkipReason;
use morphcheck_formula::{Call, Caller, Evidence, Formula, Halt, Judgement, Reply};
use morphcheck_value::Value;
use rustc_hash::FxHashMap;

use crate::monitor::{IDLE, MATCHED};
use crate::oracle::{Claim, Meaning, Oracle, meanings};
use crate::state::{State, States};
use crate::table::Id;
use crate::words::with_values;
use crate::world::World;

/// An oracle's cache of judged states is emptied when it has this many.
const MOST_REMEMBERED: usize = 1 << 18;

struct NoSubjects;

impl Caller for NoSubjects {
    fn call(&mut self, _: &[Arc<Call>]) -> Result<Vec<Reply>, Halt> {
        unreachable!("a formula about a state is compiled with no subjects")
    }
}

#[derive(Default)]
struct Memory {
    /// The nodes that the formula speaks of, and whether it speaks of messages.
    nodes: Vec<usize>,
    sees_flights: bool,
    /// By what it speaks of.
    is_false: FxHashMap<Box<[Id]>, bool>,
    was_checked: bool,
    /// It was true somewhere only because there was nothing to compare.
    was_empty: bool,
    /// The first state in which it was neither true nor false, and why.
    undefined: Option<(State, String)>,
}

pub struct Watch {
    meanings: Vec<Meaning>,
    memories: Vec<Memory>,
    key: Vec<Id>,
    /// The latest state in which a formula was in error.
    pub erred_in: Option<State>,
}

/// The messages that an oracle sees on their way. Duplicates end, so where a run ends up they don't count.
fn in_flight(world: &World, state: &State, oracle: usize) -> impl Iterator<Item = Id> {
    let sees_copies = !world.oracles[oracle].is_liveness();
    state
        .flights
        .iter()
        .filter(move |it| world.link(it).is_some() && (sees_copies || !it.is_copy))
        .map(|it| it.envelope)
}

impl Watch {
    pub fn new(world: &World) -> Self {
        let network = &world.network;
        let meanings = Vec::from_iter(meanings(network).into_iter().map(|it| it.1));
        let memory = |oracle: &Oracle| {
            let Some(formula) = oracle.formula() else { return Memory::default() };
            let nodes = |&input: &usize| match meanings[input] {
                Meaning::Node(node) => node..node + 1,
                Meaning::Role(role) => network.roles[role].nodes.clone(),
                Meaning::Nodes => 0..network.nodes.len(),
                Meaning::InFlight => 0..0,
            };
            let sees_flights = oracle.sees_flights(network);
            let nodes = BTreeSet::from_iter(formula.inputs.iter().flat_map(nodes));
            Memory { nodes: nodes.into_iter().collect(), sees_flights, ..Memory::default() }
        };
        let memories = world.oracles.iter().map(memory).collect();
        Self { meanings, memories, key: Vec::new(), erred_in: None }
    }

    fn values(&self, world: &World, state: &State, oracle: usize, formula: &Formula) -> Vec<Value> {
        let local = |node: usize| world.nodes.locals[state.words[node]].value.clone();
        let mut values = vec![Value::None; self.meanings.len()];
        for &input in &formula.inputs {
            values[input] = match self.meanings[input] {
                Meaning::Node(node) => local(node),
                Meaning::Role(role) => Value::list(world.network.roles[role].nodes.clone().map(local)),
                Meaning::Nodes => Value::record(world.network.ids().enumerate().map(|(at, id)| (id, local(at)))),
                Meaning::InFlight => {
                    Value::list(in_flight(world, state, oracle).map(|it| world.nodes.envelopes[it].value.clone()))
                }
            };
        }
        values
    }

    /// The nodes that an oracle's formula speaks of.
    pub fn nodes_of(&self, oracle: usize) -> &[usize] {
        &self.memories[oracle].nodes
    }

    fn judge(&self, world: &World, state: &State, oracle: usize) -> Result<Ruling, Halt> {
        let formula = world.oracles[oracle].formula().expect("only a formula is true or false of a state");
        let values = self.values(world, state, oracle, formula);
        let ruling = judge_one((formula, &values), &[], &mut NoSubjects)?;
        match ruling.judgement {
            Judgement::Error(problem) => {
                let names = meanings(&world.network);
                Err(with_values(*problem, formula.inputs.iter().map(|&it| (names[it].0, &values[it]))).into())
            }
            _ => Ok(ruling),
        }
    }

    /// How an oracle's formula is false in a state, if it is.
    pub fn violation(&self, world: &World, state: &State, oracle: usize) -> Result<Option<Evidence>, Halt> {
        Ok(if let Judgement::Violated(evidence) = self.judge(world, state, oracle)?.judgement {
            Some(*evidence)
        } else {
            None
        })
    }

    pub fn is_false(&mut self, world: &World, state: &State, oracle: usize) -> Result<bool, Halt> {
        let memory = &self.memories[oracle];
        self.key.clear();
        self.key.extend(memory.nodes.iter().map(|&node| state.words[node]));
        if memory.sees_flights {
            self.key.extend(in_flight(world, state, oracle));
        }
        if let Some(&known) = memory.is_false.get(&self.key[..]) {
            return Ok(known);
        }
        let Ruling { judgement, undecided, .. } =
            self.judge(world, state, oracle).inspect_err(|_| self.erred_in = Some(state.clone()))?;
        let (memory, is_false) = (&mut self.memories[oracle], matches!(judgement, Judgement::Violated(_)));
        memory.was_checked |= matches!(judgement, Judgement::Held(_));
        memory.was_empty |= matches!(judgement, Judgement::Skipped(SkipReason::NothingCompared));
        let reason = match judgement {
            Judgement::Skipped(SkipReason::Other(reason)) => Some(reason),
            _ => undecided.filter(|_| !is_false),
        };
        memory.undefined = memory.undefined.take().or_else(|| reason.map(|it| (state.clone(), it)));
        if memory.is_false.len() == MOST_REMEMBERED {
            memory.is_false.clear();
        }
        memory.is_false.insert(self.key[..].into(), is_false);
        Ok(is_false)
    }

    /// Whether a state breaks an oracle by itself, with no cycle.
    pub fn is_broken(&mut self, world: &World, state: &State, is_at_rest: bool, oracle: usize) -> Result<bool, Halt> {
        let word = state.words[world.monitor_word(oracle)];
        Ok(match &world.oracles[oracle].claim {
            Claim::Watched(monitor) if monitor.needs_answer => is_at_rest && word != IDLE,
            Claim::Watched(_) => word == MATCHED,
            Claim::Always(_) => state.failed.is_none() && self.is_false(world, state, oracle)?,
            Claim::AtRest(_) | Claim::Eventually(_) => is_at_rest && self.is_false(world, state, oracle)?,
        })
    }

    /// A formula such as `7 not in n1.pending` compares nothing where runs end up. It has still checked something, if it
    /// compared something on the way there, where it needn't be true or even make sense.
    pub fn look_on_the_way(&mut self, world: &World, states: &States, oracle: usize) {
        let undefined = self.memories[oracle].undefined.clone();
        for id in 0..states.len() {
            if self.memories[oracle].was_checked || !self.memories[oracle].was_empty {
                break;
            }
            if self.is_false(world, &states.get(id), oracle).unwrap_or(false) {
                self.memories[oracle].was_checked = true;
            }
        }
        self.memories[oracle].undefined = undefined;
    }

    /// A state that it was put to, in which an oracle's formula is neither true nor false, and why.
    pub fn undefined(&self, oracle: usize) -> Option<(State, String)> {
        self.memories[oracle].undefined.clone()
    }

    /// Why an oracle that was not broken was vacuous, if it was.
    pub fn vacuity(&self, world: &World, oracle: usize) -> Option<&'static str> {
        match &world.oracles[oracle].claim {
            Claim::Watched(monitor) => (monitor.patterns.len() > 1 && !world.automata[oracle].has_begun)
                .then_some("its first event never happened"),
            _ if self.memories[oracle].was_checked => None,
            Claim::Always(_) => Some("it had nothing to compare, or `when` was false, in every state"),
            _ => Some("it had nothing to compare, or `when` was false, wherever a run ends up"),
        }
    }
}
