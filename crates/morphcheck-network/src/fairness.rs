//! Which cycles among some states are fair.
//!
//! On a fair run faults end, every message arrives, and every timer fires. Without faults, a message or a timer leaves
//! only by arriving. So a cycle is fair just if all that is on its way in any one of its states arrives in it, or if
//! time passes in it, since then each has a deadline. A strongly connected set of states has a cycle through all of its
//! edges, so it has a fair cycle just if its edges together do that.

use std::collections::VecDeque;

use indexmap::IndexSet;
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};

use crate::graph::Graph;
use crate::monitor::{Event, EventKind};
use crate::state::{State, States};
use crate::steps::Step;
use crate::table::Id;
use crate::world::World;

/// What happens on an edge.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Effect {
    /// An arrival, and then those that were absorbed.
    pub steps: Vec<Step>,
    pub events: Vec<Event>,
    /// The messages and timers of those steps.
    arrived: Vec<Id>,
    is_copy: bool,
    /// The timers that were set again before they had fired. Where time is counted, this decides nothing.
    restarted: Vec<Id>,
}

impl Effect {
    /// Of the step that the world took last, from `state`.
    pub fn of(world: &World, state: &State, step: Step) -> Self {
        let flight = state.flights[step.at];
        let restarted = if world.network.delay.is_none() { world.restarted.clone() } else { Vec::new() };
        let (steps, arrived) = (vec![step], vec![flight.envelope]);
        Self { steps, events: world.events.clone(), arrived, is_copy: flight.is_copy, restarted }
    }

    /// `next` is the state that they led to.
    pub fn absorbing(mut self, next: &State, steps: Vec<Step>) -> Self {
        self.arrived.extend(steps.iter().map(|it| next.flights[it.at].envelope));
        self.steps.extend(steps);
        self
    }

    fn messages(&self, kind: EventKind) -> impl Iterator<Item = Id> {
        self.events.iter().filter(move |it| it.0 == kind).map(|it| it.1)
    }

    fn is_fault(&self) -> bool {
        self.is_copy || self.messages(EventKind::Overflowed).next().is_some()
    }

    /// Takes from what has yet to arrive all that this sees to.
    fn settle(&self, owed: &mut Vec<Id>) {
        owed.retain(|it| self.steps[0].wait == 0 && !self.arrived.contains(it));
    }
}

/// Why the bounds can't tell whether a cycle is fair, or whether any run from some state is.
#[derive(Clone, Copy, Debug)]
pub enum Doubt {
    /// A full queue loses this message again and again.
    Overflow(Id),
    /// Copies of this message arrive for ever, but it is sent for ever too.
    Copies(Id),
    /// This timer is always set again before it fires.
    Restarted(Id),
    /// Steps that take no time never end, so this never comes due.
    NeverDue(Id),
}

/// Strongly connected states, with the arrivals that lead from one to another. A vertex is a position among them.
#[derive(Default)]
pub struct Component {
    pub states: Vec<Id>,
    pub graph: Graph,
    effects: IndexSet<Effect, FxBuildHasher>,
    /// By edge, its effect.
    labels: Vec<u32>,
}

/// Some of a component's vertices, sorted, which the open edges connect strongly.
pub type Part = Vec<Id>;

fn owed(state: &State) -> Vec<Id> {
    state.flights.iter().filter(|it| !it.is_copy).map(|it| it.envelope).collect()
}

impl Component {
    /// With no edges yet.
    pub fn of(states: Vec<Id>) -> Self {
        Self { states, ..Self::default() }
    }

    pub fn add_edge(&mut self, target: Id, effect: Effect) {
        self.graph.targets.push(target);
        self.labels.push(self.effects.insert_full(effect).0 as u32);
    }

    pub fn effect(&self, edge: usize) -> &Effect {
        &self.effects[self.labels[edge] as usize]
    }

    pub fn state(&self, states: &States, vertex: Id) -> State {
        states.get(self.states[vertex as usize])
    }

    fn inner_edges(&self, part: &[Id], open: &[bool]) -> Vec<usize> {
        let edges = part.iter().flat_map(|&it| self.graph.edges(it));
        edges.filter(|&it| open[it] && part.binary_search(&self.graph.targets[it]).is_ok()).collect()
    }

    /// What is on its way all through a part, and arrives on none of these edges.
    fn starved(&self, states: &States, part: &[Id], edges: &[usize]) -> Vec<Id> {
        let mut owed = owed(&self.state(states, part[0]));
        edges.iter().for_each(|&it| self.effect(it).settle(&mut owed));
        owed
    }

    /// Those of these edges that no run takes for ever, even if queues lose messages for ever: a message that is sent
    /// for ever does arrive, and one that arrives for ever is sent for ever.
    fn impossible(&self, edges: &[usize]) -> Vec<usize> {
        let effects = || edges.iter().map(|&it| self.effect(it));
        let sent = FxHashSet::from_iter(effects().flat_map(|it| it.messages(EventKind::Sent)));
        let arrived = FxHashSet::from_iter(effects().flat_map(|it| it.arrived.iter().copied()));
        let is_impossible = |effect: &Effect| {
            (effect.is_copy && !sent.contains(&effect.arrived[0]))
                || effect.messages(EventKind::Overflowed).any(|it| !arrived.contains(&it))
        };
        edges.iter().copied().filter(|&it| is_impossible(self.effect(it))).collect()
    }

    /// The parts with a fair cycle. It closes the edges that are faults.
    pub fn fair_parts(&self, states: &States, open: &mut [bool]) -> Vec<Part> {
        (0..open.len()).for_each(|edge| open[edge] = open[edge] && !self.effect(edge).is_fault());
        let mut parts = self.graph.cyclic_components(|edge| open[edge]);
        parts.retain(|part| self.starved(states, part, &self.inner_edges(part, open)).is_empty());
        parts
    }

    /// The parts with a cycle that is fair if it has the benefit of a doubt.
    pub fn doubtful_parts(&self, states: &States, mut open: Vec<bool>) -> Vec<(Part, Doubt)> {
        if self.effects.iter().all(|it| !it.is_fault() && it.restarted.is_empty()) {
            return Vec::new();
        }
        let parts = loop {
            let parts = self.graph.cyclic_components(|edge| open[edge]);
            let closed = Vec::from_iter(parts.iter().flat_map(|it| self.impossible(&self.inner_edges(it, &open))));
            if closed.is_empty() {
                break parts;
            }
            closed.into_iter().for_each(|edge| open[edge] = false);
        };
        let doubt = |part: &Part| {
            let edges = self.inner_edges(part, &open);
            let effects = || edges.iter().map(|&it| self.effect(it));
            let starved = self.starved(states, part, &edges);
            if !starved.iter().all(|timer| effects().any(|it| it.restarted.contains(timer))) {
                return None;
            }
            let overflow = || effects().find_map(|it| it.messages(EventKind::Overflowed).next()).map(Doubt::Overflow);
            let copies = || effects().find(|it| it.is_copy).map(|it| Doubt::Copies(it.arrived[0]));
            starved.first().copied().map(Doubt::Restarted).or_else(overflow).or_else(copies)
        };
        parts.into_iter().filter_map(|part| doubt(&part).map(|doubt| (part, doubt))).collect()
    }

    /// Of a component that no arrival leaves: what keeps every run in it from being fair, if anything does.
    pub fn dead_end(&self, states: &States) -> Option<Doubt> {
        let edges = Vec::from_iter(0..self.labels.len());
        let arrived = FxHashSet::from_iter(self.effects.iter().flat_map(|it| it.arrived.iter().copied()));
        let mut lost = self.effects.iter().flat_map(|it| it.messages(EventKind::Overflowed));
        let never_due = || self.starved(states, &[0], &edges).first().copied().map(Doubt::NeverDue);
        lost.find(|it| !arrived.contains(it)).map(Doubt::Overflow).or_else(never_due)
    }

    /// The edges of a shortest way within a part, of which the last is wanted.
    fn way(&self, part: &[Id], open: &[bool], start: Id, is_wanted: impl Fn(usize) -> bool) -> Vec<usize> {
        let (mut queue, mut entered_by) = (VecDeque::from([start]), FxHashMap::default());
        while let Some(vertex) = queue.pop_front() {
            for edge in self.graph.edges(vertex).filter(|&it| open[it]) {
                let target = self.graph.targets[edge];
                if part.binary_search(&target).is_err() {
                    continue;
                }
                if is_wanted(edge) {
                    let back = std::iter::successors(Some((vertex, edge)), |(from, _)| entered_by.get(from).copied());
                    let mut edges = Vec::from_iter(back.map(|it| it.1));
                    edges.reverse();
                    return edges;
                }
                if target != start && !entered_by.contains_key(&target) {
                    entered_by.insert(target, (vertex, edge));
                    queue.push_back(target);
                }
            }
        }
        unreachable!("a fair part is strongly connected, and has the edge")
    }

    /// A short fair cycle from a vertex of a fair part: to the nearest arrival that is owed, until none is, and back.
    pub fn cycle(&self, states: &States, part: &[Id], open: &[bool], start: Id) -> Vec<Step> {
        let (mut owed, mut vertex, mut steps) = (owed(&self.state(states, start)), start, Vec::new());
        while !owed.is_empty() || vertex != start {
            let is_wanted = |edge: usize| {
                let mut left = owed.clone();
                self.effect(edge).settle(&mut left);
                if owed.is_empty() { self.graph.targets[edge] == start } else { left.len() < owed.len() }
            };
            for edge in self.way(part, open, vertex, is_wanted) {
                self.effect(edge).settle(&mut owed);
                steps.extend(&self.effect(edge).steps);
                vertex = self.graph.targets[edge];
            }
        }
        steps
    }
}
