//! Patterns in the history of messages. A monitor keeps only the matches that have begun, so states still merge.

use std::collections::hash_map::Entry;

use morphcheck_formula::{Expression, Problem};
use morphcheck_value::Value;
use rustc_hash::FxHashMap;

use crate::nodes::Envelope;
use crate::table::{Id, Table};
use crate::words::with_values;

pub const EVENT_NAMES: [&str; 4] = ["sent", "received", "lost", "seen"];
/// The state with no partial match, and the one in which the last pattern has just matched.
pub const IDLE: Id = 0;
pub const MATCHED: Id = Id::MAX;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum EventKind {
    Sent,
    Received,
    Dropped,
    Overflowed,
    Cut,
}

impl EventKind {
    /// Why the message was lost, if it was.
    fn reason(self) -> Option<&'static str> {
        match self {
            Self::Sent | Self::Received => None,
            Self::Dropped => Some("dropped"),
            Self::Overflowed => Some("full"),
            Self::Cut => Some("partition"),
        }
    }
}

pub type Event = (EventKind, Id);

#[derive(Debug)]
pub struct Pattern {
    /// The index in `EVENT_NAMES` of the event that it tests.
    pub kind: usize,
    /// It speaks of `seen`.
    pub looks_back: bool,
    pub test: Expression,
}

#[derive(Debug)]
pub struct Monitor {
    pub patterns: Vec<Pattern>,
    pub unless: Option<Pattern>,
    /// If so, the first pattern must be followed by the second. If not, the whole sequence must never happen.
    pub needs_answer: bool,
    /// As written. Without one, a request is answered by a reply to its `msg_id`.
    pub answer: Option<String>,
}

/// A partial match: the envelopes that have matched the first patterns.
type Begun = Vec<Id>;

pub struct Move {
    pub next: Id,
    /// The requests that it answers or calls off.
    pub closed: Box<[Id]>,
}

/// One monitor's states and the moves between them, as far as they are known.
pub struct Automaton {
    states: Table<Vec<Begun>>,
    moves: FxHashMap<(Id, Event), Move>,
    pub has_begun: bool,
}

impl Pattern {
    fn fits(&self, (kind, envelope): Event, begun: &[Id], envelopes: &Table<Envelope>) -> Result<bool, Problem> {
        if self.kind != (kind as usize).min(2) {
            return Ok(false);
        }
        let mut values = [const { Value::None }; EVENT_NAMES.len()];
        values[self.kind] = match (&envelopes[envelope].value, kind.reason()) {
            (Value::Record(record), Some(reason)) => {
                let reason = ["reason", reason].map(Value::text);
                Value::dict(record.fields.iter().cloned().chain([reason.into()]).collect())
            }
            (value, _) => value.clone(),
        };
        if self.looks_back {
            values[3] = Value::list(begun.iter().map(|&it| envelopes[it].value.clone()));
        }
        self.test.is_true(&values).map_err(|it| with_values(it, [(EVENT_NAMES[self.kind], &values[self.kind])]))
    }
}

impl Default for Automaton {
    fn default() -> Self {
        let mut states = Table::default();
        states.enter(Vec::new(), Vec::new);
        Self { states, moves: FxHashMap::default(), has_begun: false }
    }
}

impl Automaton {
    pub fn advance(
        &mut self,
        monitor: &Monitor,
        state: Id,
        event: Event,
        envelopes: &Table<Envelope>,
    ) -> Result<&Move, Problem> {
        Ok(match self.moves.entry((state, event)) {
            Entry::Occupied(known) => known.into_mut(),
            Entry::Vacant(place) if state == MATCHED => place.insert(Move { next: MATCHED, closed: [].into() }),
            Entry::Vacant(place) => {
                let own = monitor.work_out(&mut self.states, state, event, envelopes)?;
                self.has_begun |= own.next != IDLE;
                place.insert(own)
            }
        })
    }

    /// The requests that these events close, which it has been shown from this state before.
    pub fn closed_by(&self, mut state: Id, events: &[Event]) -> impl Iterator<Item = Id> {
        events.iter().flat_map(move |&event| {
            let own = &self.moves[&(state, event)];
            state = own.next;
            own.closed.iter().copied()
        })
    }

    /// The first envelopes of what has begun.
    pub fn waiting(&self, state: Id) -> impl Iterator<Item = Id> {
        let begun = if state == MATCHED { &[][..] } else { &self.states[state] };
        begun.iter().map(|it| it[0])
    }
}

impl Monitor {
    fn work_out(
        &self,
        states: &mut Table<Vec<Begun>>,
        state: Id,
        event: Event,
        envelopes: &Table<Envelope>,
    ) -> Result<Move, Problem> {
        let Self { patterns, unless, needs_answer, answer } = self;
        // Which envelope it was is kept only if something will ask.
        let remembers = *needs_answer || patterns.iter().chain(unless).any(|it| it.looks_back);
        let (mut all, mut closed) = (Vec::new(), Vec::new());
        // Any node may reply for another. But where one id went to several, each replies only for itself.
        let is_addressee = |begun: &Begun| envelopes[begun[0]].dest == envelopes[event.1].src;
        let mut is_own_reply = false;
        for begun in states[state].iter().filter(|it| *needs_answer && answer.is_none() && is_addressee(it)) {
            is_own_reply |= patterns[1].fits(event, begun, envelopes)?;
        }
        for begun in states[state].iter().chain([&Begun::new()]) {
            let fits = |pattern: &Pattern| pattern.fits(event, begun, envelopes);
            let is_called_off = !begun.is_empty() && unless.as_ref().map_or(Ok(false), fits)?;
            let is_for_another = is_own_reply && !begun.is_empty() && !is_addressee(begun);
            let goes_on = !is_called_off && !is_for_another && fits(&patterns[begun.len()])?;
            let is_complete = goes_on && begun.len() + 1 == patterns.len();
            if is_complete && !needs_answer {
                return Ok(Move { next: MATCHED, closed: [].into() });
            }
            if is_complete || is_called_off {
                closed.push(begun[0]);
                continue;
            }
            if goes_on {
                all.push([&begun[..], &[if remembers { event.1 } else { 0 }]].concat());
            }
            if !begun.is_empty() {
                all.push(begun.clone());
            }
        }
        all.sort_unstable();
        all.dedup();
        let key = all.iter().flat_map(|it| it.iter().chain([&Id::MAX])).flat_map(|it| it.to_le_bytes()).collect();
        Ok(Move { next: states.enter(key, || all), closed: closed.into() })
    }
}
