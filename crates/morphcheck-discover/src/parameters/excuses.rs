//! Why a failure may be no fault of the function's: a tie, a varying answer, or something that the catalog names.

use morphcheck::random::{Rng, Stream};
use morphcheck_formula::{Halt, Ruling};
use morphcheck_value::{Array, Complex, DType, Value};

use super::gap::{Gap, MOST_LEVELS, Rounding};
use super::inquiry::{Inquiry, Outcome, Question};
use super::probe::{Answered, probe_arguments};
use crate::signature::Arguments;

const NUDGE: f64 = 1e-6;
const NUDGES: u64 = 4;
/// A nudge that moves a result by this share of the gap could have made the gap.
const SHARE_OF_GAP: f64 = 0.05;

/// Floats of the same values, each moved by a share of itself up to `step`. Zeros stay, unless there is nothing else.
fn nudged(value: &Value, step: f64, rng: &mut Rng) -> Option<Value> {
    if let Value::Float(number) = value {
        return Some(Value::Float(number * (1.0 - step * (2.0 * rng.f64() - 1.0))));
    }
    let Value::Array(array) = value else { return None };
    let (numbers, dtype) = (array.complexes(), if array.dtype().is_inexact() { array.dtype() } else { DType::F64 });
    let offset = f64::from(numbers.iter().all(|it| it.norm() == 0.0));
    let moved = Vec::from_iter(numbers.iter().map(|it| it - (it - offset) * step * rng.f64()));
    let array = match dtype.is_complex() {
        true => Array::from_complexes(dtype, array.shape().to_vec(), &moved),
        false => {
            Array::from_floats(dtype, array.shape().to_vec(), &Vec::from_iter(moved.iter().map(|it: &Complex| it.re)))
        }
    };
    Some(array.ok()?.into())
}

impl Inquiry<'_> {
    /// The results of the calls that a claim makes, once its data and its floats have been moved.
    fn results(&mut self, claim: usize, call: &Answered, step: f64, turn: u64) -> Result<Option<Vec<Value>>, Halt> {
        let (own, mut rng) = (&self.claims[claim], Stream::new(0).at(turn));
        let shape = |at: usize| Some(call.arguments[at].as_ref()?.as_array()?.shape());
        let is_moved = |at: usize, value: &Value| match value.as_array() {
            Some(array) => {
                at == own.x || (Some(at) != own.own && shape(at) == shape(own.x) && array.dtype().is_inexact())
            }
            None => Some(at) != own.own && value.as_float().is_some_and(|it| it.fract() != 0.0),
        };
        let moved = |(at, value): (usize, &Option<Value>)| {
            value
                .as_ref()
                .map(|it| if is_moved(at, it) { nudged(it, step, &mut rng).unwrap_or(it.clone()) } else { it.clone() })
        };
        let arguments: Arguments = call.arguments.iter().enumerate().map(moved).collect();
        let Some(call) = probe_arguments(&mut self.runner, self.space, vec![Some(arguments)])?.remove(0).valid() else {
            return Ok(None);
        };
        let results =
            |_, _, it: &Ruling| Vec::from_iter(it.exchanges.iter().filter_map(|it| it.reply.result().cloned()));
        let question = Question { claim, formula: Some(self.claims[claim].holds), call: &call };
        Ok(self.rulings(&[question], results)?.remove(0).and_then(|it| it.into_iter().next()))
    }

    /// Whether the last digits of the arguments decide the result, as at a tie or where terms cancel.
    fn is_unstable(&mut self, claim: usize, call: &Answered, gap: Gap) -> Result<bool, Halt> {
        let Some(still) = self.results(claim, call, 0.0, 0)? else {
            // It takes no floats, so only a value that comes twice can tell of a tie.
            let numbers = call.arguments[self.claims[claim].x].as_ref().map(Value::all_numbers).unwrap_or_default();
            return Ok(gap != Gap::Shapes
                && numbers.iter().enumerate().any(|(at, it)| numbers[..at].contains(it))
                && !self.claims[claim].must_hold());
        };
        // Integers that stand for fractions are rounded, each time that the function stores them.
        let has_integers = call.parts[0].1.as_array().is_some_and(|it| !it.dtype().is_inexact());
        let has_fractions = still.iter().flat_map(Value::all_numbers).any(|it| it.fract() != 0.0);
        if has_integers && has_fractions && gap.size() <= MOST_LEVELS {
            return Ok(true);
        }
        for turn in 0..NUDGES {
            let Some(moved) = self.results(claim, call, NUDGE, turn)? else { continue };
            let jumps = |(one, other): (&Value, &Value)| {
                let rounding = self.rounding(claim, &call.arguments);
                let moved = if gap.size().is_finite() { Rounding::NONE } else { rounding }.between(one, other);
                moved.is_some_and(|it| it.size() >= SHARE_OF_GAP * gap.size() || !gap.size().is_finite())
            };
            if still.iter().zip(&moved).any(jumps) {
                return Ok(true);
            }
        }
        Ok(false)
    }

    pub fn is_excused(&mut self, claim: usize, call: &Answered, outcome: &Outcome) -> Result<bool, Halt> {
        let own = self.claims[claim].clone();
        let (part, gap) = match *outcome {
            Outcome::Broken(part, gap) => (part, Some(gap)),
            _ if outcome.is_crash() || call.has_failed => return Ok(false),
            _ => (0, None),
        };
        let call = &Answered { parts: call.parts[part..=part].to_vec(), ..call.clone() };
        for formula in own.trial.unless.iter().filter(|_| !own.is_required) {
            if self.outcome(claim, Some(formula), call)?.holds() {
                return Ok(true);
            }
        }
        // An answer that varies has a finding of its own.
        if !own.is_baseline() && self.outcome(0, None, call)?.fails() {
            return Ok(true);
        }
        gap.filter(|_| !own.trial.same_work).map_or(Ok(false), |gap| self.is_unstable(claim, call, gap))
    }
}
