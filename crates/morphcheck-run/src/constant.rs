//! Whether a function that ignores its input would pass as well. It is tried on the calls that a case has already
//! made, with their results blanked, so it costs no more of them.

use std::cell::LazyCell;
use std::sync::Arc;

use morphcheck_formula::formula::batch::judge_one;
use morphcheck_formula::{Answer, Call, Caller, Exchange, Halt, Judgement, Question, Reply, Ruling};
use morphcheck_suite::Suite;
use morphcheck_value::selection::Selection;
use morphcheck_value::{Array, Value};

use crate::counts::FILLS;

/// The first few cases are tried whatever their size, and this many if they are small.
const ALWAYS: u64 = 4;
const IF_SMALL: u64 = 2000;
const SMALL_WEIGHT: usize = 10_000;
/// A large array is thinned to so many elements along each axis, or this note would cost more than the verdict.
const THINNED: usize = 64;

#[derive(PartialEq)]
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

fn thinned(value: &Value) -> Value {
    match value {
        _ if !value.is_large() => value.clone(),
        Value::Array(array) => {
            let thin = |kept: Selection, (axis, &length): (usize, &usize)| {
                kept.slice(axis, 0, length.min(THINNED), (length / THINNED).max(1) as isize)
            };
            array.select(&array.shape().iter().enumerate().fold(Selection::whole(array), thin)).into()
        }
        _ => value.map_parts(|part| Ok(thinned(part))).unwrap_or_default(),
    }
}

fn thinned_exchange(Exchange { call, reply }: &Exchange) -> Exchange {
    let answer = reply.result().map_or_else(|| reply.answer.clone(), |result| Answer::Returned(thinned(result)));
    Exchange { call: Arc::new(call.with_each_value(thinned)), reply: Arc::new(answer.into()) }
}

/// What a subject that kept its argument's shape in a real call would return for another shape.
fn reshaped(real: &Exchange, call: &Call) -> Option<Value> {
    let [given, wanted] = [&*real.call, call].map(|call| call.args.first().and_then(Value::as_array));
    let result =
        real.reply.result()?.as_array().filter(|result| given.is_some_and(|it| it.shape() == result.shape()))?;
    Some(Array::zeros(result.dtype(), wanted?.shape().into()).ok()?.into())
}

impl Caller for StandIn<'_> {
    fn call(&mut self, calls: &[Arc<Call>]) -> Result<Vec<Reply>, Halt> {
        let shapes = |call: &Call| {
            Vec::from_iter(call.values().map(|value| value.as_array().map(|array| array.shape().to_vec())))
        };
        let reply = |call: &Arc<Call>| {
            let is_own = |call: &Call| call.callee == self.callee && call.operation.is_none();
            let own = || self.real.iter().filter(|real| is_own(call) && is_own(&real.call));
            let real = self
                .real
                .iter()
                .find(|real| real.call == *call)
                .or_else(|| own().find(|real| shapes(&real.call) == shapes(call)));
            match real.filter(|_| call.operation.is_none()).map(|real| &real.reply.answer) {
                Some(Answer::Returned(value)) if call.callee == self.callee => {
                    Answer::Returned(filled(value, self.fill))
                }
                Some(answer) => answer.clone(),
                None if let Some(value) = own().find_map(|real| reshaped(real, call)) => {
                    Answer::Returned(filled(&value, self.fill))
                }
                // What another subject would make of a constant is unknown, and then nothing is claimed.
                None => Answer::Misused(String::new()),
            }
        };
        Ok(calls.iter().map(reply).map(Reply::from).collect())
    }
}

/// Adds to the trials of one index those on a relation that has been judged. `is_refuted` goes by callee and fill.
pub fn try_constants(
    suite: &Suite,
    index: u64,
    (formula, case): Question,
    real: &Ruling,
    is_refuted: impl Fn(usize, usize) -> bool,
    trials: &mut Vec<Trial>,
) {
    let is_small = || case.iter().all(|value| value.weight() <= SMALL_WEIGHT);
    // A blank flight is not what a blank controller would fly.
    if formula.is_driven || real.is_broken_off() || (index >= ALWAYS && (index >= IF_SMALL || !is_small())) {
        return;
    }
    let thin = LazyCell::new(|| {
        (Vec::from_iter(case.iter().map(thinned)), Vec::from_iter(real.exchanges.iter().map(thinned_exchange)))
    });
    for &callee in formula.callees.iter().filter(|&&callee| !suite.callees[callee].is_helper) {
        for fill in (0..FILLS).filter(|&fill| !is_refuted(callee, fill)) {
            if trials.contains(&Trial { callee, fill, passed: false }) {
                continue;
            }
            let (case, real) =
                if case.iter().any(Value::is_large) { (&thin.0[..], &thin.1) } else { (case, &real.exchanges) };
            let stand_in = &mut StandIn { real, callee, fill };
            match judge_one((formula, case), &suite.callees, stand_in).map(|ruling| ruling.judgement) {
                Ok(Judgement::Skipped(_) | Judgement::Inapplicable(_)) | Err(_) => {}
                Ok(other) => trials.push(Trial { callee, fill, passed: matches!(other, Judgement::Held(_)) }),
            }
        }
    }
}
