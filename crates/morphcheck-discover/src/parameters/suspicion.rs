//! A failure that nothing excuses.

use morphcheck_value::Value;

use super::inquiry::Outcome;
use super::probe::{Answered, Part};
use super::space::Draft;

#[derive(Clone)]
pub struct Suspicion {
    pub claim: usize,
    pub draft: Draft,
    pub call: Answered,
    pub outcome: Outcome,
    pub counterpart: Counterpart,
}

/// What the other side of a contrast was.
#[derive(Clone)]
pub enum Counterpart {
    /// The claim must hold, so there needs to be none.
    None,
    Draft,
    /// Another value of this parameter.
    Choice(usize, Option<Value>),
}

impl Suspicion {
    pub fn part(&self) -> &Part {
        &self.call.parts[if let Outcome::Broken(part, _) = self.outcome { part } else { 0 }].0
    }
}
