//! A formula that gives a value, of any kind, and calls no subject.

use std::pin::pin;
use std::task::{Context, Poll, Waker};

use super::evaluate::Evaluation;
use super::{Formula, Memo, Scope, Source};
use crate::domain::Vocabulary;
use crate::problem::Problem;
use crate::stop::Stop;
use crate::value::Value;

pub struct Expression(Formula);

impl Expression {
    pub fn compile(source: &Source, names: &[&str], vocabulary: Vocabulary) -> Result<Self, Problem> {
        Formula::compile_value(source, Scope { vocabulary, inputs: names, callees: &[], bindings: &[] }).map(Self)
    }

    /// `values` has one for each name. What would skip a case gives `None`.
    pub fn evaluate(&self, values: &[Value]) -> Result<Value, Problem> {
        let memo = Memo::default();
        let mut evaluation = Evaluation::new(&self.0, values, &memo, &[]);
        match pin!(evaluation.value(&self.0.holds)).poll(&mut Context::from_waker(Waker::noop())) {
            Poll::Ready(Ok(value)) => Ok(value),
            Poll::Ready(Err(Stop::Error(problem))) => Err(*problem),
            _ => Ok(Value::None),
        }
    }
}
