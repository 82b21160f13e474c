//! Whether a function that ignores its input would pass as well. It is tried on the calls that a case has already
//! made, with their results blanked, so it costs no more of them.

use std::sync::Arc;

use morphcheck_formula::formula::batch::judge_set;
use morphcheck_formula::{Answer, Call, Caller, Exchange, Halt, Judgement, Reply};
use morphcheck_suite::Suite;
use morphcheck_value::{Array, Value};

use crate::batch::{Judged, questions};
use crate::counts::FILLS;

/// The first few cases are tried whatever their size, and this many if they are small.
const ALWAYS: u64 = 4;
const IF_SMALL: u64 = 2000;
const SMALL_WEIGHT: usize = 10_000;

pub struct Trial {
    pub callee: usize,
    pub fill: usize,
    pub passed: bool,
}

struct StandIn<'a> {
    real: &'a [Exchange],
    callee: usize,
    fill: usize,
}

fn filled(value: &Value, fill: usize) -> Value {
    match value {
        Value::Bool(_) => Value::Bool(fill == 1),
        Value::Int(_) => fill.into(),
        Value::Float(_) => Value::Float(fill as f64),
        Value::Text(_) => Value::text(&"a".repeat(fill)),
        Value::Bytes(_) => Value::Bytes(vec![0; fill].into()),
        Value::Array(array) => Array::from_ints(array.dtype(), vec![], &[fill as i128])
            .map_or(Value::None, |one| one.broadcast(array.shape()).derived_from(array).into()),
        Value::Object(object) if object.is_plain() => filled(&object.plain, fill),
        Value::Object(_) | Value::Complex(_) => fill.into(),
        _ => value.map_parts(|part| Ok(filled(part, fill))).unwrap_or_default(),
    }
}

impl Caller for StandIn<'_> {
    fn call(&mut self, calls: &[Arc<Call>]) -> Result<Vec<Reply>, Halt> {
        let shapes = |call: &Call| {
            Vec::from_iter(call.values().map(|value| value.as_array().map(|array| array.shape().to_vec())))
        };
        let reply = |call: &Arc<Call>| {
            let is_alike = |real: &&Exchange| {
                call.callee == self.callee
                    && real.call.callee == self.callee
                    && real.call.operation.is_none()
                    && shapes(&real.call) == shapes(call)
            };
            let real = self.real.iter().find(|real| real.call == *call).or_else(|| self.real.iter().find(is_alike));
            match real.filter(|_| call.operation.is_none()).map(|real| &real.reply.answer) {
                Some(Answer::Returned(value)) if call.callee == self.callee => {
                    Answer::Returned(filled(value, self.fill))
                }
                Some(answer) => answer.clone(),
                // What another subject would make of a constant is unknown, and then nothing is claimed.
                None => Answer::Misused(String::new()),
            }
        };
        Ok(calls.iter().map(reply).map(Reply::from).collect())
    }
}

/// `is_refuted` goes by callee and fill.
pub fn try_constants(
    suite: &Suite,
    index: u64,
    judged: &Judged,
    is_refuted: impl Fn(usize, usize) -> bool,
) -> Vec<Trial> {
    let is_small = || judged.parts.iter().flat_map(|part| &part.case).all(|value| value.weight() <= SMALL_WEIGHT);
    if index >= ALWAYS && (index >= IF_SMALL || !is_small()) {
        return Vec::new();
    }
    let questions = questions(suite, judged.parts);
    // A blank flight is not what a blank controller would fly.
    if questions.iter().any(|(formula, _)| formula.is_driven) {
        return Vec::new();
    }
    let (real, mut trials) = (judged.memo.exchanges(), Vec::new());
    for callee in (0..suite.callees.len()).filter(|&callee| !suite.callees[callee].is_helper) {
        for fill in (0..FILLS).filter(|&fill| !is_refuted(callee, fill)) {
            let calling = questions.iter().filter(|(formula, _)| formula.callees.contains(&callee)).copied().collect();
            let rulings =
                judge_set(calling, &suite.callees, &mut StandIn { real: &real, callee, fill }).unwrap_or_default();
            let says = |judgement: &Judgement| match judgement {
                Judgement::Skipped(_) | Judgement::Inapplicable(_) => None,
                other => Some(matches!(other, Judgement::Held(_))),
            };
            let passed = rulings.iter().filter_map(|ruling| says(&ruling.judgement)).reduce(|a, b| a && b);
            trials.extend(passed.map(|passed| Trial { callee, fill, passed }));
        }
    }
    trials
}
