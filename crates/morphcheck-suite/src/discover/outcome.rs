//! What one input says of one law, with rounding told apart from a real difference.

use std::sync::Arc;

use morphcheck_formula::call::{Answer, Fault};
use morphcheck_formula::formula::batch::Ruling;
use morphcheck_formula::formula::{Evidence, Judgement, Margin};
use morphcheck_value::Value;
use morphcheck_value::selection::unravel;

use super::profile::{Profile, Returns, is_uniform, magnitude, numbers};

/// As shares of the results' magnitude. Single precision may hide inside a function of doubles.
const FLOAT_ROUNDING: f64 = 1e-4;
const LEVEL_ROUNDING: f64 = 0.01;
const GROSS: f64 = 0.05;
/// Each pass of a separable filter may round once.
const MOST_LEVELS: f64 = 2.0;
const BORDER_WIDTH: usize = 3;

#[derive(Clone, Copy, Debug)]
pub struct Gap {
    /// The largest difference, as a share of the results' magnitude.
    pub relative: f64,
    /// The share of the values that differ.
    pub share: f64,
    pub is_on_border: bool,
}

impl Gap {
    pub fn is_gross(self) -> bool {
        self.relative > GROSS
    }
}

#[derive(Clone, Debug)]
pub enum Outcome {
    /// `is_blank` if every result was of one value throughout.
    Held {
        margin: Margin,
        is_blank: bool,
    },
    Rounded {
        error: f64,
        is_whole: bool,
    },
    Broken(Gap),
    /// Broken by a tie, or by something else that isn't the function's fault.
    Excused,
    Raised(Arc<Fault>),
    Silent,
}

/// Both sides are NaN throughout, as a z-score of a constant image is. That is for `finite` to judge.
fn is_undefined(evidence: &Evidence) -> bool {
    let is_nan =
        |value: &Value| Some(numbers(value)).is_some_and(|all| !all.is_empty() && all.iter().all(|it| it.is_nan()));
    matches!(&evidence.sides[..], [(_, left), (_, right)] if is_nan(left) && is_nan(right))
}

impl Outcome {
    pub fn holds(&self) -> bool {
        matches!(self, Self::Held { .. } | Self::Rounded { .. })
    }

    pub fn gap(&self) -> Option<Gap> {
        if let Self::Broken(gap) = self { Some(*gap) } else { None }
    }

    pub fn of(ruling: &Ruling, profile: &Profile, kind: usize) -> Self {
        match &ruling.judgement {
            Judgement::Held(margin) => {
                let is_blank = |answer: &Answer| matches!(answer, Answer::Returned(value) if is_uniform(value));
                Self::Held { margin: *margin, is_blank: ruling.exchanges.iter().all(|it| is_blank(&it.reply.answer)) }
            }
            Judgement::Violated(evidence) if is_undefined(evidence) => Self::Excused,
            Judgement::Violated(evidence) => Self::of_violation(evidence, profile, kind),
            Judgement::Faulted(_, fault) => Self::Raised(Arc::new(Fault::clone(fault))),
            _ => Self::Silent,
        }
    }

    fn of_violation(evidence: &Evidence, profile: &Profile, kind: usize) -> Self {
        let ([(_, left), (_, right)], Some(distance)) = (&evidence.sides[..], evidence.distance) else {
            return Self::Broken(Gap { relative: f64::INFINITY, share: 1.0, is_on_border: false });
        };
        let taken = &profile.taken[kind];
        let (sides, error) = ([numbers(left), numbers(right)], distance.largest);
        let are_whole =
            |value: &Value| value.as_int().is_some() || value.as_array().is_some_and(|array| !array.dtype().is_float());
        let is_whole = are_whole(left) && are_whole(right);
        let own = magnitude(&sides[0]).max(magnitude(&sides[1]));
        // Sides that were divided by the results' size, or compared with something, are on a scale of their own.
        let is_rescaled = evidence.sides[0].0.contains(" / max(")
            || left.array().is_ok_and(|it| it.dtype().size() == 1 && it.dtype().letter() == 'b');
        let scale = if is_rescaled { own } else { own.max(taken.typical) };
        let has_levels =
            profile.returns == Returns::Image && !is_rescaled && !evidence.sides[0].0.starts_with("relabel");
        // The same call rounds the same way, unless threads reorder its sums; and no rounding touches its argument.
        let speaks_of = |words: &str| evidence.sides.iter().any(|(side, _)| side.contains(words));
        let is_rounding = match is_whole {
            _ if speaks_of(".args[") => false,
            _ if speaks_of("call(f, x).result") => !is_whole && error <= FLOAT_ROUNDING * scale,
            true => {
                has_levels && scale > 16.0 && (error <= MOST_LEVELS || error <= LEVEL_ROUNDING * scale && scale > 255.0)
            }
            false => {
                error
                    <= scale * if has_levels && !taken.kind.dtype.is_float() { LEVEL_ROUNDING } else { FLOAT_ROUNDING }
            }
        };
        if is_rounding {
            return Self::Rounded { error, is_whole };
        }
        let shape = left.as_array().map(|array| array.shape()).filter(|shape| shape.len() >= 2);
        let is_on_border = shape.filter(|_| sides[0].len() == sides[1].len()).is_some_and(|shape| {
            let is_outer = |at: usize| {
                let place = unravel(at, shape);
                (0..2).any(|axis| place[axis] < BORDER_WIDTH || place[axis] + BORDER_WIDTH >= shape[axis])
            };
            let allowed = if is_whole && has_levels { MOST_LEVELS } else { FLOAT_ROUNDING * scale };
            (0..sides[0].len()).all(|at| (sides[0][at] - sides[1][at]).abs() <= allowed || is_outer(at))
        });
        Self::Broken(Gap { relative: error / scale, share: distance.share, is_on_border })
    }
}
