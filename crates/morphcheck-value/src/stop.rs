//! The ways in which an evaluation ends without a value.

use crate::problem::Problem;

#[derive(Clone, Debug, PartialEq)]
pub enum Stop {
    /// The case says nothing about the relation. The reason reads after "skipped because".
    Skip(String),
    /// The formula is at fault.
    Error(Box<Problem>),
    /// The latest call failed.
    Fault,
    /// The relation can't be put to this kind of subject.
    Inapplicable(String),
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
    Err(Stop::Skip(reason.into()))
}
