//! Checks the oracles against one state.

use std::sync::Arc;

use morphcheck_formula::formula::batch::judge_one;
use morphcheck_formula::{Call, Caller, Evidence, Formula, Halt, Judgement, Problem, Reply};
use morphcheck_value::Value;
use rustc_hash::FxHashSet;

use crate::monitor::{IDLE, MATCHED};
use crate::oracle::{Claim, Meaning, meanings};
use crate::table::Id;
use crate::world::{State, World};

/// An oracle's cache of passed states is emptied when it has this many.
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
    /// What it did not fail on.
    passed: FxHashSet<Box<[Id]>>,
    was_checked: bool,
}

pub struct Watch {
    meanings: Vec<Meaning>,
    memories: Vec<Memory>,
    key: Vec<Id>,
    has_rested: bool,
}

impl Watch {
    pub fn new(world: &World) -> Self {
        let network = &world.network;
        let meanings = Vec::from_iter(meanings(network).into_iter().map(|it| it.1));
        let memory = |claim: &Claim| {
            let (Claim::Always(formula) | Claim::AtRest(formula)) = claim else { return Memory::default() };
            let nodes = |&input: &usize| match meanings[input] {
                Meaning::Node(node) => node..node + 1,
                Meaning::Role(role) => network.roles[role].nodes.clone(),
                Meaning::Nodes => 0..network.nodes.len(),
                Meaning::InFlight => 0..0,
            };
            let sees_flights = formula.inputs.iter().any(|&it| matches!(meanings[it], Meaning::InFlight));
            Memory { nodes: formula.inputs.iter().flat_map(nodes).collect(), sees_flights, ..Memory::default() }
        };
        let memories = world.oracles.iter().map(|it| memory(&it.claim)).collect();
        Self { meanings, memories, key: Vec::new(), has_rested: false }
    }

    fn values(&self, world: &World, state: &State, formula: &Formula) -> Vec<Value> {
        let local = |node: usize| world.nodes.locals[state.words[node]].value.clone();
        let mut values = vec![Value::None; self.meanings.len()];
        for &input in &formula.inputs {
            values[input] = match self.meanings[input] {
                Meaning::Node(node) => local(node),
                Meaning::Role(role) => Value::list(world.network.roles[role].nodes.clone().map(local)),
                Meaning::Nodes => Value::record(world.network.ids().enumerate().map(|(at, id)| (id, local(at)))),
                Meaning::InFlight => {
                    let envelopes = state.flights.iter().map(|it| &world.nodes.envelopes[it.envelope]);
                    Value::list(envelopes.filter(|it| !it.is_timer).map(|it| it.value.clone()))
                }
            };
        }
        values
    }

    fn judge(
        &mut self,
        world: &World,
        state: &State,
        oracle: usize,
        formula: &Formula,
    ) -> Result<Option<Evidence>, Halt> {
        let memory = &self.memories[oracle];
        self.key.clear();
        self.key.extend(memory.nodes.iter().map(|&node| state.words[node]));
        self.key.extend(state.flights.iter().filter(|_| memory.sees_flights).map(|it| it.envelope));
        if memory.passed.contains(&self.key[..]) {
            return Ok(None);
        }
        let values = self.values(world, state, formula);
        let memory = &mut self.memories[oracle];
        match judge_one((formula, &values), &[], &mut NoSubjects)?.judgement {
            Judgement::Violated(evidence) => return Ok(Some(*evidence)),
            Judgement::Error(problem) => {
                let names = meanings(&world.network);
                let binding = |&it: &usize| format!("\nwhere {} = {:#}", names[it].0, values[it]);
                let given = String::from_iter(formula.inputs.iter().map(binding));
                return Err(Problem { message: format!("{}{given}", problem.message.trim_end()), ..*problem }.into());
            }
            other => memory.was_checked |= matches!(other, Judgement::Held(_)),
        }
        if memory.passed.len() == MOST_REMEMBERED {
            memory.passed.clear();
        }
        memory.passed.insert(self.key[..].into());
        Ok(None)
    }

    /// How the state breaks the oracle, if it does.
    pub fn violation(
        &mut self,
        world: &World,
        state: &State,
        oracle: usize,
        is_at_rest: bool,
    ) -> Result<Option<Evidence>, Halt> {
        self.has_rested |= is_at_rest;
        let said = |summary: String| Evidence { summary, ..Evidence::default() };
        let word = state.words[world.monitor_word(oracle)];
        Ok(match &world.oracles[oracle].claim {
            Claim::Watched(_) if word == MATCHED => Some(said("the last step completes the pattern".into())),
            _ if state.failed.is_some() => None,
            Claim::Always(formula) => self.judge(world, state, oracle, formula)?,
            Claim::AtRest(formula) if is_at_rest => self.judge(world, state, oracle, formula)?.map(|evidence| {
                Evidence { summary: format!("deadlock: nothing more can happen, and {}", evidence.summary), ..evidence }
            }),
            Claim::Watched(monitor) if monitor.needs_answer && is_at_rest && word != IDLE => {
                let unanswered = |id| ("unanswered".into(), world.nodes.envelopes[id].value.clone());
                let variables = world.automata[oracle].waiting(word).map(unanswered).collect();
                Some(Evidence { variables, ..said("nothing more can happen, and no answer has come".into()) })
            }
            _ => None,
        })
    }

    /// Why an oracle that was not broken was vacuous, if it was.
    pub fn vacuity(&self, world: &World, oracle: usize) -> Option<&'static str> {
        let restless = (!self.has_rested).then_some("the network never came to rest within the bounds");
        let unchecked = (!self.memories[oracle].was_checked)
            .then_some("it had nothing to compare, or `when` was false, in every state");
        let unbegun = (!world.automata[oracle].has_begun).then_some("its first event never happened");
        match &world.oracles[oracle].claim {
            Claim::Always(_) => unchecked,
            Claim::AtRest(_) => restless.or(unchecked),
            Claim::Watched(monitor) if monitor.needs_answer => unbegun.or(restless),
            Claim::Watched(monitor) => unbegun.filter(|_| monitor.patterns.len() > 1),
        }
    }
}
