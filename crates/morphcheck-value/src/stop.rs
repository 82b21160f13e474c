//! The ways in which an evaluation ends without a value.

use std::fmt;

use crate::problem::{Problem, Span};

#[derive(Clone, Debug, PartialEq)]
pub enum Stop {
    /// The case says nothing about the relation.
    Skip(SkipReason),
    /// The formula is at fault.
    Error(Box<Problem>),
    /// The latest call failed.
    Fault,
    /// The relation can't be put to this kind of subject.
    Inapplicable(String),
}

impl Stop {
    /// Gives an error its place in the suite, unless a more exact one is known.
    pub fn at(self, span: &Span) -> Self {
        match self {
            Self::Error(problem) => problem.at(span).into(),
            other => other,
        }
    }
}

/// It reads after "skipped because".
#[derive(Clone, Debug, PartialEq)]
pub enum SkipReason {
    /// The index has no case, since an input's `where` is false of it.
    Filtered,
    WhenFalse,
    NothingCompared,
    /// A relation in Python came to its end without one.
    NoAssertion,
    /// The budget ended while the formula was computing.
    BrokenOff,
    Other(String),
}

impl fmt::Display for SkipReason {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str(match self {
            Self::Filtered => "`where` shut the case out",
            Self::WhenFalse => "`when` was false",
            Self::NothingCompared => "there was nothing to compare",
            Self::NoAssertion => "no assertion ran",
            Self::BrokenOff => "the budget ended while its formula was computing",
            Self::Other(reason) => reason,
        })
    }
}

impl From<&str> for SkipReason {
    fn from(reason: &str) -> Self {
        Self::Other(reason.into())
    }
}

pub type Outcome<T> = Result<T, Stop>;

impl From<Problem> for Stop {
    fn from(problem: Problem) -> Self {
        Self::Error(Box::new(problem))
    }
}

pub fn error<T>(message: impl Into<String>) -> Outcome<T> {
    Err(Problem::new(message).into())
}

pub fn skip<T>(reason: impl Into<String>) -> Outcome<T> {
    Err(Stop::Skip(SkipReason::Other(reason.into())))
}
