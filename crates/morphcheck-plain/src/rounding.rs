//! Tells rounding from a real difference, by the size of the results.

use morphcheck_formula::Evidence;
use morphcheck_formula::discovery::{Compared, Gap, Outcome, Profile, Sample};
use morphcheck_value::{DType, Value, magnitude};

use crate::results::LEVELS;

/// As shares of the results' magnitude. Single precision may hide inside a function of doubles.
const FLOAT_ROUNDING: f64 = 1e-4;
const LEVEL_ROUNDING: f64 = 0.01;
/// Sums in another order differ by less.
pub const LEAST_DIFFERENCE: f64 = 1e-3;
/// Each pass of a separable filter may round once.
const MOST_LEVELS: f64 = 2.0;

/// Two sides that differ by more than rounding.
pub struct Difference {
    pub sides: [Vec<f64>; 2],
    /// What rounding may do to one element.
    pub allowed: f64,
    pub gap: Gap,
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
        return Err(Outcome::Excused);
    }
    let distance = evidence.distance.ok_or(Outcome::Broken(Gap::WHOLE))?;
    let are_whole = |side: &Value| side.as_int().is_some() || side.as_array().is_some_and(|it| !it.dtype().is_float());
    let (error, is_whole) = (distance.largest, are_whole(left) && are_whole(right));
    // Sides that were divided by the results' size, or compared with something, are on a scale of their own.
    let is_rescaled = compared == Compared::Rescaled || left.array().is_ok_and(|it| it.dtype() == DType::Bool);
    let scale = magnitude(&sides[0]).max(magnitude(&sides[1])).max(if is_rescaled { 0.0 } else { guess.typical });
    let has_levels = profile.has(LEVELS) && !is_rescaled && compared != Compared::Labels;
    let is_rounding = match compared {
        Compared::Arguments => false,
        // The same call rounds the same way, unless threads reorder its sums.
        Compared::Repeats => !is_whole && error <= FLOAT_ROUNDING * scale,
        _ if is_whole => {
            has_levels && scale > 16.0 && (error <= MOST_LEVELS || (error <= LEVEL_ROUNDING * scale && scale > 255.0))
        }
        _ => error <= scale * if has_levels && !guess.dtype.is_float() { LEVEL_ROUNDING } else { FLOAT_ROUNDING },
    };
    if is_rounding {
        return Err(Outcome::Rounded { error, is_whole });
    }
    let relative = error / scale;
    Ok(Difference {
        sides,
        allowed: if is_whole && has_levels { MOST_LEVELS } else { FLOAT_ROUNDING * scale },
        gap: Gap { relative, share: distance.share, is_only_at_edges: false, is_clear: relative > LEAST_DIFFERENCE },
    })
}
