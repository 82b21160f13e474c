//! Steps that change nothing, and states in which nothing more can happen.

use morphcheck_formula::Halt;

use crate::monitor::{Event, EventKind, MATCHED};
use crate::nodes::{Posting, Question, Response};
use crate::script::Action;
use crate::state::{Flight, State};
use crate::steps::Step;
use crate::world::World;

impl World<'_> {
    /// Whether no monitor would be moved by this event.
    fn goes_unnoticed(&mut self, state: &State, event: Event) -> Result<bool, Halt> {
        for (at, monitor) in self.oracles.iter().enumerate().filter_map(|(at, it)| Some((at, it.monitor()?))) {
            let word = state.words[self.network.nodes.len() + at];
            let own = self.automata[at].advance(monitor, word, event, &self.nodes.envelopes)?;
            if own.next != word || !own.closed.is_empty() {
                return Ok(false);
            }
        }
        Ok(true)
    }

    /// Whether a step is known to change nothing. Where timers come round and messages stay, most are such, and this
    /// spares making their states.
    pub fn is_idle(&mut self, state: &State, step: Step, (node, question): (usize, Question)) -> Result<bool, Halt> {
        if step.action != Action::Deliver || self.network.delay.is_some() {
            return Ok(false);
        }
        let Some(Response::Next(local, postings)) = self.nodes.known(question) else { return Ok(false) };
        let flight = state.flights[step.at];
        let is_timer = self.link(&flight).is_none();
        let stays = match is_timer {
            true => postings.iter().any(|it| it.0 == flight.envelope),
            false => self.is_kept(flight.envelope) && flight.is_copy == self.has_liveness,
        };
        // A monitor sees a message sent again, and a fair run has to bring it again.
        let is_watched = self.has_monitors || self.has_liveness;
        let is_there = |&(envelope, after): &Posting| match is_watched {
            true => is_timer && envelope == flight.envelope,
            false => {
                (after.is_some() || self.is_kept(envelope)) && state.flights.iter().any(|it| it.envelope == envelope)
            }
        };
        if *local != state.words[node] || !stays || !postings.iter().all(is_there) {
            return Ok(false);
        }
        Ok(!self.has_monitors
            || (!state.words[self.monitor_words()].contains(&MATCHED)
                && (is_timer || self.goes_unnoticed(state, (EventKind::Received, flight.envelope))?)))
    }

    /// Whether the arrival of a message that is kept, and of all that it sends again, would change no node and no
    /// monitor, and leave no more to arrive. It adds the flights that would arrive to `chain`.
    fn is_futile(&mut self, state: &State, at: usize, chain: &mut Vec<usize>) -> Result<bool, Halt> {
        let flight = state.flights[at];
        if !self.is_kept(flight.envelope) || self.is_cut(state.partition(), &flight) {
            return Ok(false);
        }
        chain.push(at);
        if let Some((node, question)) = self.question(state, Step { action: Action::Deliver, at, wait: 0 })? {
            self.nodes.learn([question].into_iter())?;
            let postings = match self.nodes.response(question) {
                Response::Next(local, postings) if *local == state.words[node] => postings.clone(),
                _ => return Ok(false),
            };
            let mut copies = Vec::new();
            for &(envelope, _) in &*postings {
                let is_own = |it: &Flight| it.envelope == envelope && self.is_kept(envelope);
                let Some(own) = state.flights.iter().position(is_own).filter(|it| !chain.contains(it)) else {
                    return Ok(false);
                };
                let Flight { is_copy, twins, .. } = state.flights[own];
                if !(is_copy || twins == self.most_twins) || !self.goes_unnoticed(state, (EventKind::Sent, envelope))? {
                    return Ok(false);
                }
                copies.extend(is_copy.then_some(own));
            }
            for own in copies {
                if chain.contains(&own) || !self.is_futile(state, own, chain)? {
                    return Ok(false);
                }
            }
        }
        self.goes_unnoticed(state, (EventKind::Received, flight.envelope))
    }

    /// With unlimited duplicates: lets each message arrive that a fair run still has to bring, and that is futile.
    /// Whatever could follow without these steps can follow with them, by a duplicate. So no failure is lost, and
    /// states don't multiply by which of such messages have arrived.
    pub fn absorb(&mut self, state: &mut State) -> Result<Vec<Step>, Halt> {
        let (mut steps, mut chain) = (Vec::new(), Vec::new());
        if !self.absorbs || state.failed.is_some() {
            return Ok(steps);
        }
        let mut at = 0;
        while let Some(&flight) = state.flights.get(at) {
            chain.clear();
            if flight.is_copy || !self.is_futile(state, at, &mut chain)? {
                at += 1;
                continue;
            }
            state.flights[at] = Flight { is_copy: true, twins: 0, ..flight };
            let arrivals = chain.repeat(usize::from(flight.twins) + 1);
            steps.extend(arrivals.into_iter().map(|at| Step { action: Action::Deliver, at, wait: 0 }));
            // That may have made an earlier one futile, and the search counts on none being left.
            at = 0;
        }
        Ok(steps)
    }

    /// Whether they have the same nodes, and the same messages and timers on their way.
    pub fn is_alike(&self, state: &State, other: &State) -> bool {
        let nodes = ..self.network.nodes.len();
        state.failed == other.failed
            && state.words[nodes] == other.words[nodes]
            && state.flights.iter().map(|it| it.envelope).eq(other.flights.iter().map(|it| it.envelope))
    }

    /// Whether no message has yet to arrive, and each timer only sets itself or another again. Clocks don't count, and
    /// faults needn't happen, so they keep nothing going.
    pub fn is_at_rest(&mut self, state: &State) -> Result<bool, Halt> {
        let owed = || state.flights.iter().filter(|it| !it.is_copy);
        if state.failed.is_some() || state.partition() != 0 || owed().any(|it| self.link(it).is_some()) {
            return Ok(false);
        }
        // The earliest comes first, so that no node is asked what it never would be.
        let mut timers = Vec::from_iter(owed());
        timers.sort_by_key(|it| it.left);
        for &&Flight { envelope, .. } in &timers {
            let local = state.words[self.nodes.envelopes[envelope].dest];
            self.nodes.learn([(local, envelope)].into_iter())?;
            let Response::Next(next, postings) = self.nodes.response((local, envelope)) else { return Ok(false) };
            let is_set = |posting: &Posting| timers.iter().any(|it| it.envelope == posting.0);
            if *next != local || !postings.iter().all(is_set) || postings.iter().all(|it| it.0 != envelope) {
                return Ok(false);
            }
        }
        Ok(true)
    }
}
