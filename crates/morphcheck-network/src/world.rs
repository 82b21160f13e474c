//! Takes a step: from one state of the whole network to the next.

use std::collections::hash_map::Entry;
use std::ops::Range;
use std::sync::Arc;

use morphcheck_formula::{Caller, Halt, Problem};
use rustc_hash::FxHashMap;

use crate::faults::{FaultBound, FaultKind, UNLIMITED};
use crate::monitor::{Automaton, Event, EventKind, IDLE, MATCHED};
use crate::network::Network;
use crate::nodes::{FRESH, Nodes, Posting, Question, Response};
use crate::oracle::Oracle;
use crate::script::Action;
use crate::state::{Flight, State};
use crate::steps::Step;
use crate::table::Id;

pub struct World<'a> {
    pub network: Arc<Network>,
    pub oracles: Arc<[Oracle]>,
    pub nodes: Nodes<'a>,
    pub automata: Vec<Automaton>,
    /// What happened to messages in the latest step, and the timers that it set again before they had fired.
    pub events: Vec<Event>,
    pub restarted: Vec<Id>,
    /// With unlimited duplicates, a state counts only so many of a message's twins. The latest step sent these beyond that.
    pub most_twins: u8,
    pub uncounted: Vec<Id>,
    pub has_monitors: bool,
    pub has_liveness: bool,
    /// Whether messages that change nothing may arrive at once. Not so if a formula could tell.
    pub absorbs: bool,
    /// For each fault with a `when`, and each message that was sent: whether it may be affected.
    affected: FxHashMap<(FaultKind, Id), bool>,
    has_cut: bool,
}

impl<'a> World<'a> {
    pub fn new(network: Arc<Network>, oracles: Arc<[Oracle]>, caller: &'a mut dyn Caller) -> Self {
        let has_liveness = oracles.iter().any(Oracle::is_liveness);
        let would_tell = oracles.iter().any(|it| it.is_liveness() && it.sees_flights(&network));
        Self {
            absorbs: has_liveness && network.keeps_messages() && !would_tell,
            has_monitors: oracles.iter().any(|it| it.monitor().is_some()),
            has_liveness,
            nodes: Nodes::new(network.clone(), caller),
            network,
            automata: oracles.iter().map(|_| Automaton::default()).collect(),
            oracles,
            events: Vec::new(),
            restarted: Vec::new(),
            most_twins: 0,
            uncounted: Vec::new(),
            affected: FxHashMap::default(),
            has_cut: false,
        }
    }

    pub fn monitor_word(&self, oracle: usize) -> usize {
        self.network.nodes.len() + oracle
    }

    pub fn monitor_words(&self) -> Range<usize> {
        self.monitor_word(0)..self.monitor_word(self.oracles.len())
    }

    pub fn budget_word(&self, kind: FaultKind) -> usize {
        self.monitor_words().end + kind as usize
    }

    pub fn may_affect(&self, kind: FaultKind, message: Id) -> bool {
        !self.network.fault(kind).has_when() || self.affected[&(kind, message)]
    }

    /// Whether it stays on its way when it has arrived.
    pub fn is_kept(&self, envelope: Id) -> bool {
        self.network.keeps_messages()
            && !self.nodes.envelopes[envelope].is_timer
            && self.may_affect(FaultKind::Duplicate, envelope)
    }

    /// A fault that is allowed, but whose limits have let it affect no message.
    pub fn unused_fault(&self) -> Option<FaultKind> {
        let is_unused = |bound: &&FaultBound| match bound.kind {
            FaultKind::Partition => !self.has_cut && (bound.has_when() || bound.nodes.len() < self.network.nodes.len()),
            kind => bound.has_when() && !self.affected.iter().any(|(key, &may)| key.0 == kind && may),
        };
        self.network.faults.iter().filter(|it| it.count > 0).find(is_unused).map(|it| it.kind)
    }

    /// Every node has had its `init`, or has its preset state.
    pub fn start(&mut self) -> Result<State, Halt> {
        let network = self.network.clone();
        let preset = |node: usize| network.nodes[node].start.clone().map_or(FRESH, |it| self.nodes.local(node, it));
        let presets = (0..network.nodes.len()).map(preset);
        let budgets = network.faults.iter().map(|it| it.count);
        let words = presets.chain(self.oracles.iter().map(|_| IDLE)).chain(budgets).chain([0]).collect();
        let mut state = State { words, flights: Vec::new(), failed: None };
        self.forget_step();
        for (message, span) in &network.messages {
            let flawed = |flaw| Problem::new(format!("this is a message {flaw}")).at(span);
            let posting = self.nodes.posting(None, message).map_err(flawed)?;
            self.post(&mut state, posting)?;
        }
        for node in (0..network.nodes.len()).filter(|&it| network.nodes[it].start.is_none()) {
            let question = (FRESH, self.nodes.init(node, false));
            self.nodes.learn([question].into_iter())?;
            self.respond(&mut state, node, question)?;
            if state.failed.is_some() {
                break;
            }
        }
        self.watched(state)
    }

    fn forget_step(&mut self) {
        self.events.clear();
        self.restarted.clear();
        self.uncounted.clear();
    }

    /// Timers have no link, and come last.
    pub fn link(&self, flight: &Flight) -> Option<(usize, usize)> {
        Some(&self.nodes.envelopes[flight.envelope]).filter(|it| !it.is_timer).map(|it| (it.src, it.dest))
    }

    /// What a step asks of which node, unless it reaches none.
    pub fn question(&mut self, state: &State, step: Step) -> Result<Option<(usize, Question)>, Problem> {
        Ok(match step.action {
            Action::Crash => {
                let kept = self.nodes.durable(step.at, state.words[step.at])?;
                Some((step.at, (kept, self.nodes.init(step.at, true))))
            }
            Action::Deliver | Action::Duplicate => {
                let envelope = state.flights[step.at].envelope;
                let node = self.nodes.envelopes[envelope].dest;
                (node < self.network.nodes.len()).then(|| (node, (state.words[node], envelope)))
            }
            _ => None,
        })
    }

    /// Without the steps that are known to be idle. One that leads back to the same state in another way is among them.
    pub fn successors(&mut self, state: &State) -> Result<Vec<(Step, State)>, Halt> {
        let steps = self.telling_steps(state);
        let mut open = Vec::with_capacity(steps.len());
        for step in steps {
            let question = self.question(state, step)?;
            if !question.map_or(Ok(false), |it| self.is_idle(state, step, it))? {
                open.push((step, question));
            }
        }
        self.nodes.learn(open.iter().filter_map(|it| Some(it.1?.1)))?;
        open.into_iter().map(|(step, question)| Ok((step, self.follow(state, step, question)?))).collect()
    }

    pub fn take(&mut self, state: &State, step: Step) -> Result<State, Halt> {
        let question = self.question(state, step)?;
        self.nodes.learn(question.iter().map(|it| it.1))?;
        self.follow(state, step, question)
    }

    fn follow(&mut self, state: &State, step: Step, question: Option<(usize, Question)>) -> Result<State, Halt> {
        let mut flights = Vec::with_capacity(state.flights.len() + 2);
        flights.extend(state.flights.iter().map(|it| Flight { left: it.left - step.wait, ..*it }));
        let mut next = State { words: state.words.clone(), flights, failed: None };
        self.forget_step();
        self.has_cut |= step.action == Action::Cut;
        // A match is a fault of the step that made it. Its monitor starts again, so that it adds no states.
        next.words[self.monitor_words()].iter_mut().filter(|it| **it == MATCHED).for_each(|it| *it = IDLE);
        if let Some(word) = step.fault().map(|it| self.budget_word(it)).filter(|&it| next.words[it] != UNLIMITED) {
            next.words[word] -= 1;
        }
        match step.action {
            Action::Crash => {
                next.flights.retain(|it| self.link(it).is_some() || self.nodes.envelopes[it.envelope].dest != step.at);
            }
            Action::Partition => next.set_partition(step.at as u32),
            Action::Heal => next.set_partition(0),
            Action::Duplicate => self.events.push((EventKind::Received, state.flights[step.at].envelope)),
            Action::Deliver | Action::Drop | Action::Cut => {
                let flight = state.flights[step.at];
                let kind = match step.action {
                    Action::Drop => EventKind::Dropped,
                    Action::Cut => EventKind::Cut,
                    _ => EventKind::Received,
                };
                self.events.extend(self.link(&flight).map(|_| (kind, flight.envelope)));
                if flight.twins > 0 {
                    next.flights[step.at].twins -= 1;
                } else if step.action == Action::Deliver && self.is_kept(flight.envelope) {
                    next.flights[step.at].is_copy = self.has_liveness;
                } else {
                    next.flights.remove(step.at);
                }
            }
        }
        if let Some((node, question)) = question {
            self.respond(&mut next, node, question)?;
        }
        self.watched(next)
    }

    fn respond(&mut self, state: &mut State, node: usize, question: Question) -> Result<(), Problem> {
        match self.nodes.response(question) {
            Response::Next(local, postings) if postings.is_empty() => state.words[node] = *local,
            Response::Next(local, postings) => {
                state.words[node] = *local;
                postings.clone().iter().try_for_each(|&posting| self.post(state, posting))?;
            }
            Response::Failed(_) => state.failed = Some(question),
        }
        Ok(())
    }

    fn post(&mut self, state: &mut State, (envelope, after): Posting) -> Result<(), Problem> {
        let network = &*self.network;
        if after.is_none() {
            for bound in network.faults.iter().filter(|it| it.has_when()) {
                if let Entry::Vacant(place) = self.affected.entry((bound.kind, envelope)) {
                    place.insert(bound.may_affect(&self.nodes.envelopes[envelope].value)?);
                }
            }
            self.events.push((EventKind::Sent, envelope));
            let dest = self.nodes.envelopes[envelope].dest;
            let queued = || state.flights.iter().filter(|it| self.link(it).is_some_and(|link| link.1 == dest)).count();
            if network.capacity.is_some_and(|most| queued() >= most) {
                self.events.push((EventKind::Overflowed, envelope));
                return Ok(());
            }
        }
        let left = network.delay.map_or(0, |(_, most)| after.unwrap_or(most));
        let merges = after.is_some() || self.is_kept(envelope);
        match state.flights.iter_mut().take_while(|_| merges).find(|it| it.envelope == envelope) {
            None => {
                // Equal states have their flights in one order. Only on an ordered link does it matter which came first.
                let flight = Flight { envelope, left, is_copy: false, twins: 0 };
                let rank = |it: &Flight| self.link(it).filter(|_| network.is_ordered).ok_or((it.envelope, it.left));
                state.flights.insert(state.flights.partition_point(|it| rank(it) <= rank(&flight)), flight);
            }
            // Setting a timer again restarts it.
            Some(timer) if after.is_some() => {
                timer.left = left;
                self.restarted.push(envelope);
            }
            Some(message) if message.is_copy || !self.has_liveness => message.is_copy = false,
            Some(message) if message.twins < self.most_twins => message.twins += 1,
            Some(_) => self.uncounted.push(envelope),
        }
        Ok(())
    }

    /// Shows the events to the monitors.
    fn watched(&mut self, mut state: State) -> Result<State, Halt> {
        for (at, monitor) in self.oracles.iter().enumerate().filter_map(|(at, it)| Some((at, it.monitor()?))) {
            let word = &mut state.words[self.network.nodes.len() + at];
            for &event in &self.events {
                *word = self.automata[at].advance(monitor, *word, event, &self.nodes.envelopes)?.next;
            }
        }
        Ok(state)
    }
}
