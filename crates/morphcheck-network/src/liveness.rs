//! Checks an oracle against the runs that stay in one component for ever.

use std::collections::BTreeSet;

use morphcheck_formula::Halt;

use crate::fairness::{Component, Doubt, Part};
use crate::oracle::Claim;
use crate::state::States;
use crate::steps::Step;
use crate::table::Id;
use crate::watch::Watch;
use crate::world::World;

/// A fair cycle that breaks an oracle.
pub struct Livelock {
    /// The state at which it starts and ends.
    pub entry: Id,
    pub cycle: Vec<Step>,
    /// The request that it never answers, if the oracle is about requests.
    pub request: Option<Id>,
}

pub enum Outcome {
    Sound,
    Broken(Livelock),
    Doubtful(Doubt),
}

/// The cycles that would break an oracle: those that keep to the open edges, and pass a vertex that is bad.
struct Suspects {
    open: Vec<bool>,
    bad: Vec<bool>,
    request: Option<Id>,
}

pub struct Liveness<'a> {
    component: &'a Component,
    states: &'a States,
    /// Those that may lie on a fair cycle. A formula needn't make sense in any other.
    recurring: Vec<Id>,
}

impl<'a> Liveness<'a> {
    pub fn new(component: &'a Component, states: &'a States) -> Self {
        let all = vec![true; component.graph.targets.len()];
        let mut recurring = component.fair_parts(states, &mut all.clone()).concat();
        recurring.extend(component.doubtful_parts(states, all).into_iter().flat_map(|it| it.0));
        recurring.sort_unstable();
        recurring.dedup();
        Self { component, states, recurring }
    }

    /// `keeps` is given a bad vertex, and one of its edges.
    fn among(&self, bad: Vec<bool>, request: Option<Id>, keeps: impl Fn(Id, usize) -> bool) -> Suspects {
        let mut open = vec![false; self.component.graph.targets.len()];
        for &vertex in self.recurring.iter().filter(|&&it| bad[it as usize]) {
            self.component.graph.edges(vertex).for_each(|edge| open[edge] = keeps(vertex, edge));
        }
        Suspects { open, bad, request }
    }

    fn false_states(&self, world: &World, watch: &mut Watch, oracle: usize) -> Result<Suspects, Halt> {
        let mut bad = vec![false; self.component.states.len()];
        for &vertex in &self.recurring {
            bad[vertex as usize] = watch.is_false(world, &self.component.state(self.states, vertex), oracle)?;
        }
        Ok(match world.oracles[oracle].claim {
            Claim::AtRest(_) => self.among(bad, None, |_, _| true),
            _ => Suspects { open: vec![true; self.component.graph.targets.len()], bad, request: None },
        })
    }

    /// For each request that is open somewhere, the steps that leave it open.
    fn open_requests(&self, world: &World, oracle: usize) -> impl Iterator<Item = Suspects> {
        let automaton = &world.automata[oracle];
        let word = |&state: &Id| self.states.get(state).words[world.monitor_word(oracle)];
        let words = Vec::from_iter(self.component.states.iter().map(word));
        let requests = BTreeSet::from_iter(self.recurring.iter().flat_map(|&it| automaton.waiting(words[it as usize])));
        requests.into_iter().map(move |request| {
            let bad = words.iter().map(|&word| automaton.waiting(word).any(|it| it == request)).collect();
            // One step may answer a request and make it again.
            let keeps = |vertex: Id, edge: usize| {
                !automaton
                    .closed_by(words[vertex as usize], &self.component.effect(edge).events)
                    .any(|it| it == request)
            };
            self.among(bad, Some(request), keeps)
        })
    }

    fn examine(&self, Suspects { open, bad, request }: Suspects) -> Outcome {
        let (component, states) = (self.component, self.states);
        if !bad.contains(&true) {
            return Outcome::Sound;
        }
        let first_bad = |part: &Part| part.iter().copied().find(|&it| bad[it as usize]);
        let mut faultless = open.clone();
        let parts = component.fair_parts(states, &mut faultless);
        if let Some((start, part)) = parts.iter().filter_map(|it| Some((first_bad(it)?, it))).min() {
            let cycle = component.cycle(states, part, &faultless, start);
            return Outcome::Broken(Livelock { entry: component.states[start as usize], cycle, request });
        }
        let doubtful = component.doubtful_parts(states, open);
        doubtful.iter().find(|it| first_bad(&it.0).is_some()).map_or(Outcome::Sound, |it| Outcome::Doubtful(it.1))
    }

    pub fn judge(&self, world: &World, watch: &mut Watch, oracle: usize) -> Result<Outcome, Halt> {
        if !world.oracles[oracle].is_request() {
            return Ok(self.examine(self.false_states(world, watch, oracle)?));
        }
        let outcomes = self.open_requests(world, oracle).map(|it| self.examine(it));
        let rank = |outcome: &Outcome| match outcome {
            Outcome::Broken(livelock) => (0, livelock.entry),
            Outcome::Doubtful(_) => (1, 0),
            Outcome::Sound => (2, 0),
        };
        Ok(outcomes.min_by_key(rank).unwrap_or(Outcome::Sound))
    }
}
