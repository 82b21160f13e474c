//! A state of the whole network, and the steps that lead from it.

use std::hash::{Hash, Hasher};
use std::sync::Arc;

use morphcheck_formula::{Halt, Problem};

use crate::monitor::{Automaton, Event, EventKind, IDLE, MATCHED};
use crate::network::{Network, UNLIMITED};
use crate::nodes::{FRESH, Nodes, Posting, Question, Response};
use crate::oracle::Oracle;
use crate::script::Action;
use crate::table::Id;

/// A message on its way, or a timer that is set.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Flight {
    pub envelope: Id,
    /// The ticks until it has to arrive; 0 where time isn't counted.
    pub left: u32,
}

#[derive(Clone, Debug)]
pub struct State {
    /// Each node's state, each oracle's monitor, and then what is left of the three budgets.
    pub words: Box<[Id]>,
    pub flights: Vec<Flight>,
    /// The step that led here failed, and nothing follows.
    pub failed: Option<Question>,
    /// Of the first way here, which is a shortest one. It doesn't tell states apart.
    pub depth: u32,
}

impl PartialEq for State {
    fn eq(&self, other: &Self) -> bool {
        self.words == other.words && self.flights == other.flights && self.failed == other.failed
    }
}

impl Hash for State {
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        (&self.words, self.failed).hash(hasher);
        self.flights.iter().for_each(|it| hasher.write_u64(u64::from(it.envelope) << 32 | u64::from(it.left)));
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Step {
    pub action: Action,
    /// Among the flights, or for a crash among the nodes.
    pub at: usize,
    pub wait: u32,
}

pub struct World {
    pub network: Arc<Network>,
    pub oracles: Arc<[Oracle]>,
    pub nodes: Nodes,
    pub automata: Vec<Automaton>,
    /// What happened to messages in the latest step.
    pub events: Vec<Event>,
    has_monitors: bool,
}

impl World {
    pub fn new(network: Arc<Network>, oracles: Arc<[Oracle]>, nodes: Nodes) -> Self {
        Self {
            has_monitors: oracles.iter().any(|it| it.monitor().is_some()),
            network,
            automata: oracles.iter().map(|_| Automaton::default()).collect(),
            oracles,
            nodes,
            events: Vec::new(),
        }
    }

    pub fn monitor_word(&self, oracle: usize) -> usize {
        self.network.nodes.len() + oracle
    }

    fn budget_word(&self, action: Action) -> Option<usize> {
        let at = [Action::Drop, Action::Duplicate, Action::Crash].iter().position(|it| *it == action)?;
        Some(self.monitor_word(self.oracles.len()) + at)
    }

    /// Every node has had its `init`, or has its preset state.
    pub fn start(&mut self) -> Result<State, Halt> {
        let network = self.network.clone();
        let preset = |node: usize| network.nodes[node].start.clone().map_or(FRESH, |it| self.nodes.local(node, it));
        let presets = (0..network.nodes.len()).map(preset);
        let words = presets.chain(self.oracles.iter().map(|_| IDLE)).chain(network.budgets).collect();
        let mut state = State { words, flights: Vec::new(), failed: None, depth: 0 };
        self.events.clear();
        for (message, span) in &network.messages {
            let flawed = |flaw| Problem::new(format!("this is a message {flaw}")).at(span);
            let posting = self.nodes.posting(None, message).map_err(flawed)?;
            self.post(&mut state, posting);
        }
        for node in (0..network.nodes.len()).filter(|&it| network.nodes[it].start.is_none()) {
            let question = (FRESH, self.nodes.init(node, false));
            self.nodes.learn([question].into_iter())?;
            self.respond(&mut state, node, question);
            if state.failed.is_some() {
                break;
            }
        }
        self.settle(state)
    }

    /// Timers have no link, and come last.
    fn link(&self, flight: &Flight) -> Option<(usize, usize)> {
        Some(&self.nodes.envelopes[flight.envelope]).filter(|it| !it.is_timer).map(|it| (it.src, it.dest))
    }

    /// In a fixed order: arrivals, the shortest wait first, and then faults.
    pub fn steps(&self, state: &State) -> Vec<Step> {
        let network = &*self.network;
        let may = |action| self.budget_word(action).is_some_and(|word| state.words[word] > 0);
        let longest = state.flights.iter().map(|it| it.left).min().unwrap_or(0);
        let spread = network.delay.map_or(0, |(least, most)| most - least);
        let (mut steps, mut faults) = (Vec::with_capacity(state.flights.len()), Vec::new());
        for (at, flight) in state.flights.iter().enumerate().filter(|_| state.failed.is_none()) {
            let (link, before) = (self.link(flight), at.checked_sub(1).map(|it| &state.flights[it]));
            if before == Some(flight) && !network.is_ordered {
                continue;
            }
            if link.is_some() && may(Action::Drop) {
                faults.push(Step { action: Action::Drop, at, wait: 0 });
            }
            if network.is_ordered && link.is_some() && before.is_some_and(|it| self.link(it) == link) {
                continue;
            }
            let waits = flight.left.saturating_sub(if link.is_some() { spread } else { 0 })..=longest;
            steps.extend(waits.clone().map(|wait| Step { action: Action::Deliver, at, wait }));
            if link.is_some() && may(Action::Duplicate) && !network.keeps_messages() {
                faults.extend(waits.map(|wait| Step { action: Action::Duplicate, at, wait }));
            }
        }
        for at in (0..network.nodes.len()).filter(|_| may(Action::Crash) && state.failed.is_none()) {
            faults.extend((0..=longest).map(|wait| Step { action: Action::Crash, at, wait }));
        }
        steps.append(&mut faults);
        steps
    }

    /// What a step asks of which node, unless it reaches none.
    pub fn question(&mut self, state: &State, step: Step) -> Result<Option<(usize, Question)>, Problem> {
        if step.action == Action::Crash {
            let kept = self.nodes.durable(step.at, state.words[step.at])?;
            return Ok(Some((step.at, (kept, self.nodes.init(step.at, true)))));
        }
        let envelope = state.flights[step.at].envelope;
        let node = Some(self.nodes.envelopes[envelope].dest)
            .filter(|&it| step.action != Action::Drop && it < self.network.nodes.len());
        Ok(node.map(|node| (node, (state.words[node], envelope))))
    }

    /// Whether a step is known to change nothing. Where timers come round and messages stay, most are such, and this
    /// spares making their states.
    fn is_idle(&self, state: &State, step: Step, (node, question @ (_, envelope)): (usize, Question)) -> bool {
        if step.action != Action::Deliver || self.network.delay.is_some() || self.has_monitors {
            return false;
        }
        let Some(Response::Next(local, postings)) = self.nodes.known(question) else { return false };
        let keeps = self.network.keeps_messages();
        let is_there = |&(envelope, after): &Posting| {
            (keeps || after.is_some()) && state.flights.iter().any(|it| it.envelope == envelope)
        };
        let stays =
            || if self.nodes.envelopes[envelope].is_timer { postings.iter().any(|it| it.0 == envelope) } else { keeps };
        *local == state.words[node] && stays() && postings.iter().all(is_there)
    }

    pub fn successors(&mut self, state: &State) -> Result<Vec<(Step, State)>, Halt> {
        let steps = self.steps(state);
        let mut open = Vec::with_capacity(steps.len());
        for step in steps {
            let question = self.question(state, step)?;
            if !question.is_some_and(|it| self.is_idle(state, step, it)) {
                open.push((step, question));
            }
        }
        self.nodes.learn(open.iter().filter_map(|it| Some(it.1?.1)))?;
        let mut all = Vec::with_capacity(open.len());
        for (step, question) in open {
            let next = self.follow(state, step, question)?;
            if next != *state {
                all.push((step, next));
            }
        }
        Ok(all)
    }

    /// Whether no arrival and no timer would change a node or what is on its way. Clocks and monitors don't count, and
    /// faults needn't happen, so they keep nothing going.
    pub fn is_at_rest(&mut self, state: &State, successors: &[(Step, State)]) -> Result<bool, Halt> {
        let nodes = ..self.network.nodes.len();
        let is_alike = |next: &State| {
            next.failed.is_none()
                && next.words[nodes] == state.words[nodes]
                && next.flights.iter().map(|it| it.envelope).eq(state.flights.iter().map(|it| it.envelope))
        };
        if state.failed.is_some()
            || successors.iter().any(|(step, next)| step.action == Action::Deliver && !is_alike(next))
        {
            return Ok(false);
        }
        // What is not yet due has no step. The earliest comes first, so that no node is asked what it never would be.
        let mut later = Vec::from_iter((0..state.flights.len()).filter(|_| self.network.delay.is_some()));
        later.sort_by_key(|&at| state.flights[at].left);
        for at in later {
            if self.link(&state.flights[at]).is_some()
                || !is_alike(&self.take(state, Step { action: Action::Deliver, at, wait: 0 })?)
            {
                return Ok(false);
            }
        }
        Ok(true)
    }

    pub fn take(&mut self, state: &State, step: Step) -> Result<State, Halt> {
        let question = self.question(state, step)?;
        self.nodes.learn(question.iter().map(|it| it.1))?;
        self.follow(state, step, question)
    }

    fn follow(&mut self, state: &State, step: Step, question: Option<(usize, Question)>) -> Result<State, Halt> {
        let mut flights = Vec::with_capacity(state.flights.len() + 2);
        flights.extend(state.flights.iter().map(|it| Flight { left: it.left - step.wait, ..*it }));
        let mut next = State { words: state.words.clone(), flights, failed: None, depth: state.depth + 1 };
        self.events.clear();
        // A match is a fault of the step that made it. Its monitor starts again, so that it adds no states.
        let monitors = self.monitor_word(0)..self.monitor_word(self.oracles.len());
        next.words[monitors].iter_mut().filter(|it| **it == MATCHED).for_each(|it| *it = IDLE);
        if let Some(word) = self.budget_word(step.action).filter(|&word| next.words[word] != UNLIMITED) {
            next.words[word] -= 1;
        }
        if step.action == Action::Crash {
            next.flights.retain(|it| self.link(it).is_some() || self.nodes.envelopes[it.envelope].dest != step.at);
        } else {
            let flight = state.flights[step.at];
            let (is_message, is_dropped) = (self.link(&flight).is_some(), step.action == Action::Drop);
            if is_message {
                self.events.push((if is_dropped { EventKind::Dropped } else { EventKind::Received }, flight.envelope));
            }
            if is_dropped || !(step.action == Action::Duplicate || (is_message && self.network.keeps_messages())) {
                next.flights.remove(step.at);
            }
        }
        if let Some((node, question)) = question {
            self.respond(&mut next, node, question);
        }
        self.settle(next)
    }

    fn respond(&mut self, state: &mut State, node: usize, question: Question) {
        match self.nodes.response(question) {
            Response::Next(local, postings) if postings.is_empty() => state.words[node] = *local,
            Response::Next(local, postings) => {
                state.words[node] = *local;
                postings.clone().iter().for_each(|&posting| self.post(state, posting));
            }
            Response::Failed(_) => state.failed = Some(question),
        }
    }

    fn post(&mut self, state: &mut State, (envelope, after): Posting) {
        let network = &*self.network;
        // Setting a timer again restarts it.
        if after.is_some() || network.keeps_messages() {
            state.flights.retain(|it| it.envelope != envelope);
        }
        if after.is_none() {
            self.events.push((EventKind::Sent, envelope));
            let dest = self.nodes.envelopes[envelope].dest;
            let queued = || state.flights.iter().filter(|it| self.link(it).is_some_and(|link| link.1 == dest)).count();
            if network.capacity.is_some_and(|most| queued() >= most) {
                return self.events.push((EventKind::Overflowed, envelope));
            }
        }
        state.flights.push(Flight { envelope, left: network.delay.map_or(0, |(_, most)| after.unwrap_or(most)) });
    }

    /// Shows the events to the monitors, and puts the flights in the one order that equal states share.
    fn settle(&mut self, mut state: State) -> Result<State, Halt> {
        for (at, monitor) in self.oracles.iter().enumerate().filter_map(|(at, it)| Some((at, it.monitor()?))) {
            let word = &mut state.words[self.network.nodes.len() + at];
            for &event in &self.events {
                *word = self.automata[at].next(monitor, *word, event, &self.nodes.envelopes)?;
            }
        }
        match self.network.is_ordered {
            true => state.flights.sort_by_key(|it| self.link(it).ok_or(*it)),
            false => state.flights.sort_unstable(),
        }
        Ok(state)
    }
}
