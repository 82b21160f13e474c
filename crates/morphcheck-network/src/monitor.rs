//! Patterns in the history of messages. A monitor keeps only the matches that have begun, so states still merge.

use morphcheck_formula::formula::Expression;
use morphcheck_formula::problem::Problem;
use morphcheck_value::Value;
use rustc_hash::FxHashMap;

use crate::nodes::Letter;
use crate::table::{Id, Table};

pub const EVENT_NAMES: [&str; 4] = ["sent", "received", "lost", "seen"];
/// The state in which nothing has begun, and that in which a pattern has just come whole.
pub const IDLE: Id = 0;
pub const MATCHED: Id = Id::MAX;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Fate {
    Sent,
    Received,
    Dropped,
    Overflowed,
}

pub type Event = (Fate, Id);

#[derive(Debug)]
pub struct Pattern {
    /// Among the names.
    pub kind: usize,
    /// It speaks of `seen`.
    pub looks_back: bool,
    pub test: Expression,
}

#[derive(Debug)]
pub struct Monitor {
    pub patterns: Vec<Pattern>,
    pub unless: Option<Pattern>,
    /// Its second pattern must come, where otherwise its last must not.
    pub is_duty: bool,
}

/// The letters that have met the first patterns.
type Begun = Vec<Id>;

/// One monitor's states and the moves between them, as far as they are known.
pub struct Automaton {
    states: Table<Vec<Begun>>,
    moves: FxHashMap<(Id, Event), Id>,
    pub has_begun: bool,
}

impl Pattern {
    fn fits(&self, (fate, letter): Event, begun: &[Id], letters: &Table<Letter>) -> Result<bool, Problem> {
        if self.kind != (fate as usize).min(2) {
            return Ok(false);
        }
        let mut values = [const { Value::None }; EVENT_NAMES.len()];
        values[self.kind] = match (&letters[letter].value, fate) {
            (Value::Record(record), Fate::Dropped | Fate::Overflowed) => {
                let reason = ["reason", if fate == Fate::Dropped { "dropped" } else { "full" }].map(Value::text);
                Value::dict(record.fields.iter().cloned().chain([reason.into()]).collect())
            }
            (value, _) => value.clone(),
        };
        if self.looks_back {
            values[3] = Value::list(begun.iter().map(|&it| letters[it].value.clone()));
        }
        self.test.is_true(&values).map_err(|problem| Problem {
            message: format!(
                "{}\nwhere {} = {:#}",
                problem.message.trim_end(),
                EVENT_NAMES[self.kind],
                values[self.kind]
            ),
            ..problem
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
    pub fn next(&mut self, monitor: &Monitor, state: Id, event: Event, letters: &Table<Letter>) -> Result<Id, Problem> {
        if let Some(&known) = self.moves.get(&(state, event)) {
            return Ok(known);
        }
        let next = if state == MATCHED { MATCHED } else { self.work_out(monitor, state, event, letters)? };
        self.moves.insert((state, event), next);
        Ok(next)
    }

    fn work_out(&mut self, monitor: &Monitor, state: Id, event: Event, letters: &Table<Letter>) -> Result<Id, Problem> {
        let Monitor { patterns, unless, is_duty } = monitor;
        // Which letter it was is kept only if something will ask.
        let remembers = *is_duty || patterns.iter().chain(unless).any(|it| it.looks_back);
        let mut all = Vec::new();
        for begun in self.states[state].iter().chain([&Begun::new()]) {
            let fits = |pattern: &Pattern| pattern.fits(event, begun, letters);
            if !begun.is_empty() && unless.as_ref().map_or(Ok(false), fits)? {
                continue;
            }
            let goes_on = fits(&patterns[begun.len()])?;
            match goes_on && begun.len() + 1 == patterns.len() {
                true if *is_duty => continue,
                true => return Ok(MATCHED),
                false => all.extend(goes_on.then(|| [&begun[..], &[if remembers { event.1 } else { 0 }]].concat())),
            }
            all.extend((!begun.is_empty()).then(|| begun.clone()));
        }
        all.sort_unstable();
        all.dedup();
        self.has_begun |= !all.is_empty();
        let key = all.iter().flat_map(|it| it.iter().chain([&Id::MAX])).flat_map(|it| it.to_le_bytes()).collect();
        Ok(self.states.enter(key, || all))
    }

    /// The first letters of what has begun.
    pub fn waiting(&self, state: Id) -> impl Iterator<Item = Id> {
        self.states[state].iter().map(|it| it[0])
    }
}
