//! What Python says of pairs of objects. A comparison notes those that it lacks, and is made again once they are known.

use std::collections::BTreeMap;

use crate::formula::expr::Comparison;
use morphcheck_value::Value;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Said {
    Yes,
    No,
    /// No, and rounding in their floats may be why.
    Near,
    /// It can't be asked, or gave no plain answer.
    Nothing,
    NotYet,
}

#[derive(Default)]
pub struct Questions {
    pub can_be_asked: bool,
    /// By fingerprint.
    known: BTreeMap<u64, Vec<(Value, Said)>>,
    waiting: Vec<(u64, usize)>,
}

impl Questions {
    pub(super) fn said(&mut self, comparison: Comparison, a: &Value, b: &Value, is_exact: bool) -> Said {
        if !self.can_be_asked {
            return Said::Nothing;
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
        alike.iter().find(|(other, _)| *other == question).map(|(_, said)| *said).unwrap_or_else(|| {
            self.waiting.push((fingerprint, alike.len()));
            alike.push((question, Said::NotYet));
            Said::NotYet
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
                Some(Value::Bool(true)) => Said::Yes,
                Some(Value::Bool(false)) => Said::No,
                Some(Value::Text(_)) => Said::Near,
                _ => Said::Nothing,
            };
        }
    }
}
