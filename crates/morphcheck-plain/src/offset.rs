//! The cause of whole numbers that are all off by a level or two, where floats are right.

use morphcheck_formula::Halt;
use morphcheck_formula::discovery::{Sample, Study, When};
use morphcheck_value::{Array, DType};

use crate::causes::{Count, FRESH, Found, recast};
use crate::forms::NOISE;
use crate::rounding::MOST_LEVELS;

/// How far each of the results lies above that for the same values as floats, but for those that saturate.
fn excess(study: &mut dyn Study, sample: &Sample, floats: usize) -> Result<Vec<f64>, Halt> {
    let Some(wide) = recast(sample, floats, study.profile()) else { return Ok(Vec::new()) };
    let (own, exact) = (study.result(sample, sample.x().clone())?, study.result(&wide, wide.x().clone())?);
    let (Some(own), Some(exact)) = (own, exact) else { return Ok(Vec::new()) };
    let limits = own.as_array().and_then(|array| array.dtype().int_range());
    let is_free = |level: &f64| limits.is_some_and(|(low, high)| *level > low as f64 && *level < high as f64);
    let pairs = own.all_numbers().into_iter().zip(exact.all_numbers());
    Ok(pairs.filter(|(level, _)| is_free(level)).map(|(level, exact)| level - exact).collect())
}

fn mean(numbers: &[f64]) -> f64 {
    numbers.iter().sum::<f64>() / numbers.len() as f64
}

/// Truncation takes a level from a constant whose weights sum to just under 1, too. But of noise it takes only half a
/// level in each pass, and the passes' losses vary apart.
fn may_be_truncation(offset: f64, of_noise: &[f64]) -> bool {
    let (low, high) = of_noise.iter().fold((f64::MAX, f64::MIN), |(low, high), &it| (low.min(it), high.max(it)));
    offset < 0.0 && (mean(of_noise) > offset + 0.25 || high - low > 1.01)
}

pub fn find(study: &mut dyn Study, candidate: usize, guess: usize) -> Found {
    let profile = study.profile().clone();
    let (own, floats) = (&profile.guesses[guess], profile.favourites[0]);
    let is_whole = own.dtype != DType::Bool && !own.dtype.is_inexact();
    if !is_whole || !own.is_main || own.content() != NOISE || !profile.guesses[floats].dtype.is_float() {
        return Ok(None);
    }
    let (noise, (low, high)) = (study.typical(guess, 1)?.remove(0), own.range);
    let constant = |step: usize| {
        let (like, level) =
            (noise.x().as_array()?, (low + (high - low) * step as f64 / (FRESH / 2 + 1) as f64).floor());
        let flat = Array::from_floats(own.dtype, like.shape().into(), &vec![level; like.len()]).ok()?;
        Some(noise.with(flat.with_header(like.header.clone()).into(), &profile))
    };
    let (constants, mut offsets) = (Vec::from_iter((1..=FRESH / 2).filter_map(constant)), Vec::new());
    for sample in &constants {
        let offset = mean(&excess(study, sample, floats)?).round();
        if !(1.0..=MOST_LEVELS).contains(&offset.abs()) || offsets.last().is_some_and(|&last| last != offset) {
            return Ok(None);
        }
        offsets.push(offset);
    }
    let Some(&offset) = offsets.first() else { return Ok(None) };
    let as_floats = Vec::from_iter(constants.iter().filter_map(|it| recast(it, floats, &profile)));
    let (inside, outside) =
        (Count::judged(study, candidate, &constants)?, Count::judged(study, candidate, &as_floats)?);
    if !inside.fails_at_least(1.0, FRESH / 3)
        || !outside.always_holds(FRESH / 3)
        || may_be_truncation(offset, &excess(study, &noise, floats)?)
    {
        return Ok(None);
    }
    let (dtype, other) = (own.dtype, profile.guesses[floats].dtype);
    let when = format!("the dtype is {dtype}: every level is off by {offset:+}, and in {other} none is");
    Ok(inside.suspect(&outside, When::Words(when), move |study, sample| {
        recast(sample, floats, &profile).map_or(Ok(false), |it| Ok(study.outcome(candidate, &it)?.holds()))
    }))
}
