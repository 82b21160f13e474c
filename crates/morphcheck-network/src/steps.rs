//! The steps that may be taken from a state.

use crate::faults::FaultKind;
use crate::script::Action;
use crate::state::{Flight, State};
use crate::world::World;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Step {
    pub action: Action,
    /// Among the flights; for a crash, among the nodes; for a partition, its sides.
    pub at: usize,
    pub wait: u32,
}

impl Step {
    /// The message or timer that it takes, if any.
    pub fn flight(self, state: &State) -> Option<Flight> {
        let has_one = matches!(self.action, Action::Deliver | Action::Duplicate | Action::Drop | Action::Cut);
        has_one.then(|| state.flights[self.at])
    }

    /// Whether ticks may pass before it.
    pub fn takes_time(self) -> bool {
        !matches!(self.action, Action::Drop | Action::Partition | Action::Heal)
    }

    /// The fault whose budget it uses.
    pub fn fault(self) -> Option<FaultKind> {
        match self.action {
            Action::Drop => Some(FaultKind::Drop),
            Action::Duplicate => Some(FaultKind::Duplicate),
            Action::Crash => Some(FaultKind::Crash),
            Action::Partition => Some(FaultKind::Partition),
            Action::Deliver | Action::Cut | Action::Heal => None,
        }
    }

    /// Whether a fair run may take it for ever. Any other step is a fault, or the end of one.
    pub fn may_recur(self, state: &State) -> bool {
        self.action == Action::Deliver && state.partition() == 0
    }
}

impl World<'_> {
    /// Whether a partition with these sides keeps a message from arriving.
    pub fn is_cut(&self, sides: u32, flight: &Flight) -> bool {
        if sides == 0 {
            return false;
        }
        let nodes = &self.network.fault(FaultKind::Partition).nodes;
        let side = |node: usize| nodes.iter().position(|&it| it == node).map(|bit| sides >> bit & 1);
        let ends = self.link(flight).and_then(|(src, dest)| side(src).zip(side(dest)));
        ends.is_some_and(|(src, dest)| src != dest) && self.may_affect(FaultKind::Partition, flight.envelope)
    }

    /// In a fixed order: arrivals, the shortest wait first, and then faults.
    pub fn steps(&self, state: &State) -> Vec<Step> {
        if state.failed.is_some() {
            return Vec::new();
        }
        let network = &*self.network;
        let may = |kind| state.words[self.budget_word(kind)] > 0;
        let longest = state.flights.iter().map(|it| it.left).min().unwrap_or(0);
        let spread = network.delay.map_or(0, |(least, most)| most - least);
        let (mut steps, mut faults) = (Vec::with_capacity(state.flights.len()), Vec::new());
        for (at, flight) in state.flights.iter().enumerate() {
            let (link, before) = (self.link(flight), at.checked_sub(1).map(|it| &state.flights[it]));
            let may_suffer = |kind| link.is_some() && may(kind) && self.may_affect(kind, flight.envelope);
            if before == Some(flight) && !network.is_ordered {
                continue;
            }
            if may_suffer(FaultKind::Drop) {
                faults.push(Step { action: Action::Drop, at, wait: 0 });
            }
            if network.is_ordered && link.is_some() && before.is_some_and(|it| self.link(it) == link) {
                continue;
            }
            let waits = flight.left.saturating_sub(if link.is_some() { spread } else { 0 })..=longest;
            if self.is_cut(state.partition(), flight) {
                steps.extend(waits.map(|wait| Step { action: Action::Cut, at, wait }));
                continue;
            }
            steps.extend(waits.clone().map(|wait| Step { action: Action::Deliver, at, wait }));
            if !network.keeps_messages() && may_suffer(FaultKind::Duplicate) {
                faults.extend(waits.map(|wait| Step { action: Action::Duplicate, at, wait }));
            }
        }
        for &at in network.fault(FaultKind::Crash).nodes.iter().filter(|_| may(FaultKind::Crash)) {
            faults.extend((0..=longest).map(|wait| Step { action: Action::Crash, at, wait }));
        }
        // These two take no time, since only the arrivals between them can tell that there was a partition.
        if state.partition() != 0 {
            faults.push(Step { action: Action::Heal, at: 0, wait: 0 });
        } else if may(FaultKind::Partition) {
            // The last node's bit is never set, so each split comes once.
            let splits = 1..1 << (network.fault(FaultKind::Partition).nodes.len() - 1);
            faults.extend(splits.map(|at| Step { action: Action::Partition, at, wait: 0 }));
        }
        steps.append(&mut faults);
        steps
    }

    /// Without the partitions that could cut no message yet. Those may as well begin later.
    pub fn telling_steps(&self, state: &State) -> Vec<Step> {
        let mut steps = self.steps(state);
        if steps.last().is_some_and(|it| it.action == Action::Partition) {
            let arrivals = steps.iter().filter(|it| it.action == Action::Deliver);
            let due = Vec::from_iter(arrivals.map(|it| state.flights[it.at]));
            steps.retain(|it| it.action != Action::Partition || due.iter().any(|own| self.is_cut(it.at as u32, own)));
        }
        steps
    }
}
