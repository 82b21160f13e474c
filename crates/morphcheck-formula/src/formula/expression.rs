//! A formula that gives a value, of any kind, and calls no subject.

use std::pin::pin;
use std::task::{Context, Poll, Waker};

use super::evaluate::Evaluation;
use super::{Formula, Memo, Scope, Source, Tolerance};
use crate::stop::{Outcome, Stop};
use crate::{Problem, Vocabulary};
use morphcheck_value::Value;

#[derive(Debug)]
pub struct Expression(Formula);

impl Expression {
    pub fn compile(source: &Source, names: &[&str], vocabulary: Vocabulary) -> Result<Self, Problem> {
        Formula::compile_value(source, Scope { vocabulary, inputs: names, callees: &[], bindings: &[] }).map(Self)
    }

    /// One that has to be true or false.
    pub fn compile_claim(source: &Source, names: &[&str], vocabulary: Vocabulary) -> Result<Self, Problem> {
        let scope = Scope { vocabulary, inputs: names, callees: &[], bindings: &[] };
        Formula::compile(source, &[], Tolerance::EXACT, scope).map(Self)
    }

    /// The names that it mentions, by position.
    pub fn inputs(&self) -> &[usize] {
        &self.0.inputs
    }

    /// `values` has one for each name. What would skip a case gives `None`.
    pub fn evaluate(&self, values: &[Value]) -> Result<Value, Problem> {
        self.try_evaluate(values).map(Option::unwrap_or_default)
    }

    /// As `when` would take it.
    pub fn is_true(&self, values: &[Value]) -> Result<bool, Problem> {
        let memo = Memo::default();
        let mut evaluation = Evaluation::new(&self.0, values, &memo, &[]);
        finished(evaluation.condition(&self.0.holds)).map(|truth| truth == Some(true))
    }

    pub fn try_evaluate(&self, values: &[Value]) -> Result<Option<Value>, Problem> {
        let memo = Memo::default();
        let mut evaluation = Evaluation::new(&self.0, values, &memo, &[]);
        finished(evaluation.value(&self.0.holds))
    }
}

/// With no subject to wait for, one poll is enough.
fn finished<T>(work: impl Future<Output = Outcome<T>>) -> Result<Option<T>, Problem> {
    match pin!(work).poll(&mut Context::from_waker(Waker::noop())) {
        Poll::Ready(Ok(value)) => Ok(Some(value)),
        Poll::Ready(Err(Stop::Error(problem))) => Err(*problem),
        _ => Ok(None),
    }
}
