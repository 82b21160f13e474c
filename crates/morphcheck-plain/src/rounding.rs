//! Tells rounding from a real difference, by its size and by its pattern.

use std::cmp::Ordering;
use std::collections::BTreeSet;

use morphcheck_formula::discovery::{Compared, Gap, Outcome, Profile, Sample};
use morphcheck_formula::{Comparison, Evidence};
use morphcheck_value::{DType, Value, magnitude};

use crate::forms::NOISE;
use crate::results::LEVELS;

/// As shares of the results' magnitude. Single precision may hide inside a function of doubles.
const FLOAT_ROUNDING: f64 = 1e-4;
const LEVEL_ROUNDING: f64 = 0.01;
/// Sums in another order differ by less.
pub const LEAST_DIFFERENCE: f64 = 1e-3;
/// Each pass of a separable filter may round once.
pub(crate) const MOST_LEVELS: f64 = 2.0;
/// The terms of a sum may be this much larger than its usual result.
const MOST_SPREAD: f64 = 1e3;
/// So many elements don't round alike by chance.
const LEAST_RUN: usize = 16;

/// Two sides that differ by more than rounding.
pub struct Difference {
    pub sides: [Vec<f64>; 2],
    /// What rounding may do to one element.
    pub allowed: f64,
    pub gap: Gap,
    /// It is as small as rounding, and too regular for that.
    pub is_offset: bool,
}

pub fn weigh(evidence: &Evidence, compared: Compared, profile: &Profile, sample: &Sample) -> Outcome {
    difference(evidence, compared, profile, sample).map_or_else(|outcome| outcome, |it| Outcome::Broken(it.gap))
}

/// The error is the outcome where there is none to measure.
pub fn difference(
    evidence: &Evidence,
    compared: Compared,
    profile: &Profile,
    sample: &Sample,
) -> Result<Difference, Outcome> {
    let [(_, left), (_, right)] = &evidence.sides[..] else { return Err(Outcome::Broken(Gap::WHOLE)) };
    let (sides, guess) = ([left.all_numbers(), right.all_numbers()], &profile.guesses[sample.guess]);
    // NaN throughout, as in the z-score of equal values, is for the relation of finite results to judge.
    if sides.iter().all(|side| !side.is_empty() && side.iter().all(|it| it.is_nan())) {
        return Err(Outcome::Undefined);
    }
    let distance = evidence.distance.ok_or(Outcome::Broken(Gap::WHOLE))?;
    let are_whole =
        |side: &Value| side.as_int().is_some() || side.as_array().is_some_and(|it| !it.dtype().is_inexact());
    let (error, is_whole) = (distance.largest, are_whole(left) && are_whole(right));
    // Sides that were divided by the results' size, or compared with something, are on a scale of their own.
    let is_rescaled = matches!(compared, Compared::Rescaled | Compared::Sizes)
        || left.array().is_ok_and(|it| it.dtype() == DType::Bool);
    let scale = magnitude(&sides[0]).max(magnitude(&sides[1])).max(if is_rescaled { 0.0 } else { guess.typical });
    let has_levels = profile.has(LEVELS) && !is_rescaled && compared != Compared::Labels;
    // An input of whole numbers may be rounded on the way, and a level of it is worth this share of the results.
    let rounds_levels = has_levels && !guess.dtype.is_inexact() && compared != Compared::Flat;
    let of_levels = if rounds_levels { LEVEL_ROUNDING.min(MOST_LEVELS / (guess.range.1 - guess.range.0)) } else { 0.0 };
    let share = FLOAT_ROUNDING.max(of_levels);
    let is_equation = !evidence.comparison.is_some_and(Comparison::is_order);
    let is_small = match compared {
        Compared::Arguments | Compared::Sizes => false,
        // The same call rounds the same way, unless threads reorder its sums.
        Compared::Repeats => !is_whole && is_within(FLOAT_ROUNDING, &sides, error, scale, sample),
        _ if is_whole => has_levels && scale > 16.0 && error <= MOST_LEVELS.max(share * scale),
        _ => is_within(share, &sides, error, scale, sample),
    };
    let (is_offset, is_lopsided) = match (is_small && is_whole, compared) {
        (false, _) => (false, false),
        (true, Compared::Flat) => (distance.share == 1.0, true),
        _ if !is_equation => (false, distance.share > 0.5 || sides.iter().any(|side| side.len() == 1)),
        _ => {
            (sample.content == NOISE && has_shifted_line(left, &sides), sample.content == NOISE && is_one_sided(&sides))
        }
    };
    let relative = error / scale;
    if is_small && !is_offset && !is_lopsided {
        return Err(Outcome::Rounded { error, relative, is_whole });
    }
    let is_clear = is_offset || (!is_small && relative > LEAST_DIFFERENCE);
    Ok(Difference {
        sides,
        allowed: if is_whole && has_levels && !is_small { MOST_LEVELS } else { FLOAT_ROUNDING * scale },
        gap: Gap { relative, share: distance.share, is_only_at_edges: false, is_clear },
        is_offset,
    })
}

/// Whether no difference is more than this share of the results' magnitude. A few huge results don't count towards
/// that of the others, or they would hide any error.
fn is_within(share: f64, [left, right]: &[Vec<f64>; 2], error: f64, scale: f64, sample: &Sample) -> bool {
    if error > share * scale {
        return false;
    }
    let mut sizes = Vec::from_iter(left.iter().chain(right).map(|it| it.abs()).filter(|it| it.is_finite()));
    let middle = sizes.len() / 2;
    let median = if sizes.is_empty() { 0.0 } else { *sizes.select_nth_unstable_by(middle, f64::total_cmp).1 };
    let usual = scale.min(MOST_SPREAD * median.max(magnitude(&sample.x().all_numbers())).max(1.0));
    let is_apart = |(a, b): (&f64, &f64)| (a - b).abs() > share * usual.max(a.abs()).max(b.abs());
    error <= share * usual || (left.len() == right.len() && !left.iter().zip(right).any(is_apart))
}

/// Rounding goes both ways.
fn is_one_sided([left, right]: &[Vec<f64>; 2]) -> bool {
    let count = |order| left.iter().zip(right).filter(|(a, b)| a.partial_cmp(b) == Some(order)).count();
    let (below, above) = (count(Ordering::Less), count(Ordering::Greater));
    left.len() == right.len() && below.min(above) == 0 && below.max(above) >= 2 * LEAST_RUN
}

/// Rounding varies with the values. So it doesn't move a whole row or column of different values by the same amount.
fn has_shifted_line(side: &Value, [left, right]: &[Vec<f64>; 2]) -> bool {
    let Some(shape) = side.as_array().map(|array| array.shape()).filter(|_| left.len() == right.len()) else {
        return false;
    };
    (0..shape.len()).filter(|&axis| shape[axis] >= LEAST_RUN).any(|axis| {
        let stride = shape[axis + 1..].iter().product::<usize>();
        (0..left.len()).filter(|at| at / stride % shape[axis] == 0).any(|start| {
            let (line, shift) = ((0..shape[axis]).map(|step| start + step * stride), left[start] - right[start]);
            shift != 0.0
                && line.clone().all(|at| left[at] - right[at] == shift)
                && BTreeSet::from_iter(line.map(|at| left[at].to_bits())).len() >= LEAST_RUN / 4
        })
    })
}
