//! What Python says of pairs of objects. A comparison notes those that it lacks, and is made again once they are known.

use std::collections::BTreeMap;

use crate::formula::expr::Comparison;
use morphcheck_value::Value;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum PythonAnswer {
    Yes,
    No,
    /// No, and rounding in their floats may be why.
    Near,
    /// It can't be asked, or gave no plain answer.
    Unavailable,
    Pending,
}

#[derive(Default)]
pub struct Questions {
    pub can_be_asked: bool,
    /// By fingerprint.
    known: BTreeMap<u64, Vec<(Value, PythonAnswer)>>,
    waiting: Vec<(u64, usize)>,
}

impl Questions {
    pub(super) fn ask(&mut self, comparison: Comparison, a: &Value, b: &Value, is_exact: bool) -> PythonAnswer {
        if !self.can_be_asked {
            return PythonAnswer::Unavailable;
        }
        let name = match comparison {
            Comparison::Less => "lt",
            Comparison::AtMost => "le",
            Comparison::Greater => "gt",
            Comparison::AtLeast => "ge",
            _ => "eq",
        };
        let question = Value::tuple([Value::text(name), a.clone(), b.clone(), Value::Bool(is_exact)]);
        let fingerprint = question.fingerprint();
        let alike = self.known.entry(fingerprint).or_default();
        alike.iter().find(|(other, _)| *other == question).map(|it| it.1).unwrap_or_else(|| {
            self.waiting.push((fingerprint, alike.len()));
            alike.push((question, PythonAnswer::Pending));
            PythonAnswer::Pending
        })
    }

    pub fn waiting(&self) -> Option<Value> {
        let question = |(fingerprint, at): &(u64, usize)| self.known[fingerprint][*at].0.clone();
        (!self.waiting.is_empty()).then(|| Value::list(self.waiting.iter().map(question)))
    }

    pub fn answer(&mut self, answers: &Value) {
        let mut answers = answers.parts();
        for (fingerprint, at) in self.waiting.drain(..) {
            self.known.entry(fingerprint).or_default()[at].1 = match answers.next() {
                Some(Value::Bool(true)) => PythonAnswer::Yes,
                Some(Value::Bool(false)) => PythonAnswer::No,
                Some(Value::Text(_)) => PythonAnswer::Near,
                _ => PythonAnswer::Unavailable,
            };
        }
    }
}
