//! Patterns in the history of messages. A monitor keeps only the matches that have begun, so states still merge.

use morphcheck_formula::{Expression, Problem};
use morphcheck_value::Value;
use rustc_hash::FxHashMap;

use crate::nodes::Envelope;
use crate::table::{Id, Table};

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
}

/// A partial match: the envelopes that have matched the first patterns.
type Begun = Vec<Id>;

/// One monitor's states and the moves between them, as far as they are known.
pub struct Automaton {
    states: Table<Vec<Begun>>,
    moves: FxHashMap<(Id, Event), Id>,
    pub has_begun: bool,
}

impl Pattern {
    fn fits(&self, (kind, envelope): Event, begun: &[Id], envelopes: &Table<Envelope>) -> Result<bool, Problem> {
        if self.kind != (kind as usize).min(2) {
            return Ok(false);
        }
        let mut values = [const { Value::None }; EVENT_NAMES.len()];
        values[self.kind] = match (&envelopes[envelope].value, kind) {
            (Value::Record(record), EventKind::Dropped | EventKind::Overflowed) => {
                let reason = ["reason", if kind == EventKind::Dropped { "dropped" } else { "full" }].map(Value::text);
                Value::dict(record.fields.iter().cloned().chain([reason.into()]).collect())
            }
            (value, _) => value.clone(),
        };
        if self.looks_back {
            values[3] = Value::list(begun.iter().map(|&it| envelopes[it].value.clone()));
        }
        self.test.is_true(&values).map_err(|problem| {
            let (name, value) = (EVENT_NAMES[self.kind], &values[self.kind]);
            Problem { message: format!("{}\nwhere {name} = {value:#}", problem.message.trim_end()), ..problem }
        })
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
    pub fn next(
        &mut self,
        monitor: &Monitor,
        state: Id,
        event: Event,
        envelopes: &Table<Envelope>,
    ) -> Result<Id, Problem> {
        if let Some(&known) = self.moves.get(&(state, event)) {
            return Ok(known);
        }
        let next = if state == MATCHED { MATCHED } else { self.work_out(monitor, state, event, envelopes)? };
        self.moves.insert((state, event), next);
        Ok(next)
    }

    fn work_out(
        &mut self,
        monitor: &Monitor,
        state: Id,
        event: Event,
        envelopes: &Table<Envelope>,
    ) -> Result<Id, Problem> {
        let Monitor { patterns, unless, needs_answer } = monitor;
        // Which envelope it was is kept only if something will ask.
        let remembers = *needs_answer || patterns.iter().chain(unless).any(|it| it.looks_back);
        let mut all = Vec::new();
        for begun in self.states[state].iter().chain([&Begun::new()]) {
            let fits = |pattern: &Pattern| pattern.fits(event, begun, envelopes);
            if !begun.is_empty() && unless.as_ref().map_or(Ok(false), fits)? {
                continue;
            }
            let goes_on = fits(&patterns[begun.len()])?;
            match goes_on && begun.len() + 1 == patterns.len() {
                true if *needs_answer => continue,
                true => return Ok(MATCHED),
                false if goes_on => all.push([&begun[..], &[if remembers { event.1 } else { 0 }]].concat()),
                false => {}
            }
            if !begun.is_empty() {
                all.push(begun.clone());
            }
        }
        all.sort_unstable();
        all.dedup();
        self.has_begun |= !all.is_empty();
        let key = all.iter().flat_map(|it| it.iter().chain([&Id::MAX])).flat_map(|it| it.to_le_bytes()).collect();
        Ok(self.states.enter(key, || all))
    }

    /// The first envelopes of what has begun.
    pub fn waiting(&self, state: Id) -> impl Iterator<Item = Id> {
        self.states[state].iter().map(|it| it[0])
    }
}
