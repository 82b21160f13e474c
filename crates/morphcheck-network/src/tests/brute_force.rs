//! A second network, written from the manual, which shares no code with the first. Time passes a tick at a time, nothing
//! is merged or absorbed, and a fair cycle is looked for from each state in turn.

use std::collections::{BTreeSet, HashMap, HashSet};

use super::protocol::{INIT, Protocol, TIMERS};
use crate::faults::UNLIMITED;

const MOST_STATES: usize = 400;
const MOST_FLIGHTS: usize = 8;
/// With unlimited duplicates, further ones are left out, or a retry would make states without end.
const MOST_EQUAL: usize = 4;

/// The sender, the receiver and the body.
type Envelope = (usize, usize, usize);

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
struct Flight {
    envelope: Envelope,
    soonest: u32,
    latest: u32,
    has_arrived: bool,
}

#[derive(Clone, Default, PartialEq, Eq, Hash)]
struct State {
    nodes: Vec<usize>,
    flights: Vec<Flight>,
    budgets: [u32; 4],
    /// The node that is cut off. There are at most three.
    alone: Option<usize>,
    requests: BTreeSet<Envelope>,
}

#[derive(Clone, Default)]
struct Label {
    is_fault: bool,
    is_tick: bool,
    arrived: Option<Envelope>,
    /// The node whose requests it answers.
    answers: Option<usize>,
}

#[derive(Clone)]
struct Step<'a> {
    protocol: &'a Protocol,
    state: State,
    label: Label,
}

impl Step<'_> {
    fn is_spared(&self, (_, _, body): Envelope) -> bool {
        body >= TIMERS || self.protocol.spared == Some(body)
    }

    fn stays(&self, envelope: Envelope) -> bool {
        self.protocol.keeps_messages() && !self.is_spared(envelope)
    }

    fn fault(&self, kind: usize) -> Option<Self> {
        let mut own = self.clone();
        own.label.is_fault = true;
        if own.state.budgets[kind] != UNLIMITED {
            own.state.budgets[kind] = own.state.budgets[kind].checked_sub(1)?;
        }
        Some(own)
    }

    fn tell(mut self, node: usize, event: usize) -> Self {
        let protocol = self.protocol;
        let (next, outputs) = &protocol.answers[node][self.state.nodes[node]][event];
        self.state.nodes[node] = *next;
        for output in outputs {
            let (envelope, is_timer) = ((node, output.dest, output.body), output.body >= TIMERS);
            self.state.requests.extend((output.body == 0).then_some(envelope));
            let queue = self.state.flights.iter().filter(|it| it.envelope.1 == output.dest && it.envelope.2 < TIMERS);
            if !is_timer && Some(queue.count()) == protocol.capacity {
                self.label.is_fault = true;
                continue;
            }
            self.state.flights.retain(|it| it.envelope != envelope || !(is_timer || it.has_arrived));
            if self.stays(envelope)
                && self.state.flights.iter().filter(|it| it.envelope == envelope).count() == MOST_EQUAL
            {
                continue;
            }
            let (soonest, latest) =
                protocol.delay.map_or((0, 0), |it| if is_timer { (output.after, output.after) } else { it });
            self.state.flights.push(Flight { envelope, soonest, latest, has_arrived: false });
        }
        self
    }

    fn arrive(mut self, envelope @ (_, dest, body): Envelope) -> Self {
        self.label.arrived = Some(envelope);
        if body == 1 {
            self.label.answers = Some(dest);
            self.state.requests.retain(|it| it.0 != dest);
        }
        self.tell(dest, body)
    }

    fn without(mut self, at: usize) -> Self {
        self.state.flights.remove(at);
        self
    }

    fn of_flight(&self, at: usize) -> Vec<Self> {
        let Flight { envelope: envelope @ (src, dest, body), soonest, has_arrived, .. } = self.state.flights[at];
        let fault = |kind| self.fault(kind).filter(|_| !self.is_spared(envelope));
        let mut all = Vec::from_iter(fault(0).map(|it| it.without(at)));
        let is_ahead = |it: &Flight| (it.envelope.0, it.envelope.1) == (src, dest) && it.envelope.2.max(body) < TIMERS;
        if soonest > 0 || (self.protocol.is_ordered && self.state.flights[..at].iter().any(is_ahead)) {
            return all;
        }
        let mut own = self.clone();
        if self.state.alone.is_some_and(|it| (src == it) != (dest == it)) && !self.is_spared(envelope) {
            all.push(own.without(at));
        } else if self.stays(envelope) && self.state.flights.iter().filter(|it| it.envelope == envelope).count() == 1 {
            own.label.is_fault |= has_arrived;
            own.state.flights[at].has_arrived = true;
            all.push(own.arrive(envelope));
        } else {
            all.push(own.without(at).arrive(envelope));
            all.extend(fault(1).filter(|_| !self.stays(envelope)).map(|it| it.arrive(envelope)));
        }
        all
    }

    fn all(&self) -> Vec<Self> {
        let mut all = Vec::from_iter((0..self.state.flights.len()).flat_map(|at| self.of_flight(at)));
        if self.protocol.delay.is_some() && self.state.flights.iter().all(|it| it.latest > 0) {
            let mut own = self.clone();
            own.label.is_tick = true;
            for flight in &mut own.state.flights {
                (flight.soonest, flight.latest) = (flight.soonest.saturating_sub(1), flight.latest - 1);
            }
            all.push(own);
        }
        for node in 0..self.state.nodes.len() {
            if let Some(mut own) = self.fault(2) {
                own.state.nodes[node] = 0;
                own.state.flights.retain(|it| it.envelope.1 != node || it.envelope.2 < TIMERS);
                all.push(own.tell(node, INIT));
            }
            if let Some(mut own) = self.fault(3).filter(|_| self.state.alone.is_none()) {
                own.state.alone = Some(node);
                all.push(own);
            }
        }
        if self.state.alone.is_some() {
            all.push(Self { state: State { alone: None, ..self.state.clone() }, ..self.clone() });
        }
        all
    }

    fn sorted(mut self) -> (Label, State) {
        let is_ordered = self.protocol.is_ordered;
        self.state.flights.sort_by_key(|&it| match it.envelope {
            (src, dest, body) if is_ordered && body < TIMERS => Ok((src, dest)),
            _ => Err(it),
        });
        (self.label, self.state)
    }
}

pub struct Runs {
    states: Vec<State>,
    /// By state, the steps that are no faults.
    edges: Vec<Vec<(Label, usize)>>,
}

impl Runs {
    /// Unless it is too large.
    pub fn of(protocol: &Protocol) -> Option<Self> {
        let count = protocol.answers.len();
        let state = State { nodes: vec![0; count], budgets: protocol.budgets, ..State::default() };
        let start = (0..count).fold(Step { protocol, state, label: Label::default() }, |it, node| it.tell(node, INIT));
        let mut runs = Self { states: vec![start.sorted().1], edges: Vec::new() };
        let mut numbers = HashMap::from([(runs.states[0].clone(), 0)]);
        while let Some(state) = runs.states.get(runs.edges.len()).cloned() {
            if runs.states.len() > MOST_STATES || state.flights.len() > MOST_FLIGHTS {
                return None;
            }
            let (label, mut edges) = (Label { is_fault: state.alone.is_some(), ..Label::default() }, Vec::new());
            for (label, next) in (Step { protocol, state, label }).all().into_iter().map(Step::sorted) {
                let number = *numbers.entry(next).or_insert_with_key(|next| {
                    runs.states.push(next.clone());
                    runs.states.len() - 1
                });
                edges.extend((!label.is_fault).then_some((label, number)));
            }
            runs.edges.push(edges);
        }
        Some(runs)
    }

    /// Whether some walk leads back to `start`, in which a tick passes or all that is on its way there arrives.
    fn has_fair_cycle(&self, start: usize, allows: impl Fn(&Label, &State) -> bool) -> bool {
        let State { flights, alone: None, .. } = &self.states[start] else { return false };
        let bits =
            |is_set: &dyn Fn(&Flight) -> bool| flights.iter().fold(0, |sum, it| sum << 1 | u32::from(is_set(it)));
        let (mut open, mut seen) = (vec![(start, bits(&|it| !it.has_arrived))], HashSet::new());
        while let Some((at, owed)) = open.pop() {
            if (at, owed) == (start, 0) {
                return true;
            }
            for (label, next) in self.edges[at].iter().filter(|(label, next)| allows(label, &self.states[*next])) {
                let own = (*next, owed & !bits(&|it| label.is_tick || label.arrived == Some(it.envelope)));
                open.extend(seen.insert(own).then_some(own));
            }
        }
        false
    }

    /// Whether `at-rest`, `eventually` and `request` are broken.
    pub fn verdicts(&self) -> [bool; 3] {
        let is_false = |state: &State| state.nodes[0] > state.nodes[1];
        let any = |test: &dyn Fn(usize, &State) -> bool| self.states.iter().enumerate().any(|(at, it)| test(at, it));
        let is_unanswered =
            |at, request: &Envelope| self.has_fair_cycle(at, |label, _| label.answers != Some(request.0));
        [
            any(&|at, state| is_false(state) && self.has_fair_cycle(at, |_, next| is_false(next))),
            any(&|at, state| is_false(state) && self.has_fair_cycle(at, |_, _| true)),
            any(&|at, state| state.requests.iter().any(|it| is_unanswered(at, it))),
        ]
    }
}
