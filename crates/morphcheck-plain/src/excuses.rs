//! Tells a fault from what only looks like one: a tie, an undefined result, another scale for another dtype.

use morphcheck::random::Rng;
use morphcheck_formula::Halt;
use morphcheck_formula::discovery::{Excuse, Sample, Study};
use morphcheck_value::{Array, DType, magnitude};

use crate::forms::NOISE;
use crate::results::{CLASSES, LEVELS};
use crate::rounding::LEAST_DIFFERENCE;

/// Results that rounding can't take so far apart, as shares of their magnitude and of their number.
const WIDE_APART: f64 = 0.05;
const LEAST_CORRELATION: f64 = 0.9;

pub const ALL: &[Excuse] = &[
    Excuse { name: "undefined", applies: |study, it| Ok(!has_a_limit(study, it.sample)?) },
    Excuse { name: "other-units", applies: |study, it| Ok(!overflows(study, it.sample)?) },
    Excuse {
        name: "order-of-work",
        applies: |study, it| Ok(it.gap.relative <= LEAST_DIFFERENCE || is_unstable(study, it.sample, false)?),
    },
];

/// The numbers in the result for a sample with these in place of its own.
fn results(study: &mut dyn Study, sample: &Sample, dtype: DType, numbers: &[f64]) -> Result<Option<Vec<f64>>, Halt> {
    // Two numbers stand for each complex one, and no excuse takes them apart.
    if sample.x().has_array(&|array| array.dtype().is_complex()) {
        return Ok(None);
    }
    let changed = sample.x().array().and_then(|array| {
        Ok(Array::from_floats(dtype, array.shape().to_vec(), numbers)?.with_header(array.header.clone()))
    });
    let Ok(changed) = changed else { return Ok(None) };
    Ok(study.result(sample, changed.into())?.map(|result| result.all_numbers()))
}

/// The share of the values that differ by more than `allowed`.
fn differing(a: &[f64], b: &[f64], allowed: f64) -> f64 {
    let is_near = |(a, b): &(&f64, &f64)| a == b || (*a - *b).abs() <= allowed || (a.is_nan() && b.is_nan());
    if a.len() != b.len() {
        1.0
    } else {
        a.iter().zip(b).filter(|pair| !is_near(pair)).count() as f64 / a.len().max(1) as f64
    }
}

/// Whether a change in the last digits of the input changes the result outright, as where two levels tie, or one lies
/// on a threshold. Zeros stay, so that a mask does. With `may_widen`, integers are tried as floats.
pub fn is_unstable(study: &mut dyn Study, sample: &Sample, may_widen: bool) -> Result<bool, Halt> {
    let own = study.profile().guesses[sample.guess].clone();
    let floats = study.profile().guesses.iter().find(|it| it.dtype.is_float() && it.form == own.form);
    let dtype = match floats.filter(|it| it.telling == Some(NOISE)) {
        Some(_) if own.dtype.is_float() => own.dtype,
        Some(floats) if may_widen && own.dtype != DType::Bool => floats.dtype,
        _ => return Ok(false),
    };
    let (levels, mut rng) = (sample.x().all_numbers(), study.rng());
    let Some(plain) = results(study, sample, dtype, &levels)? else { return Ok(false) };
    let step = if dtype == DType::F64 { 1e-7 } else { 1e-5 };
    for _ in 0..3 {
        let nudged = Vec::from_iter(levels.iter().map(|level| level * (1.0 - step * rng.f64())));
        let Some(other) = results(study, sample, dtype, &nudged)? else { continue };
        // A function that truncates its input to integers loses one level, and no more.
        let allowed = magnitude(&plain).max(magnitude(&other)).max(own.typical / 20.0) * WIDE_APART;
        if differing(&plain, &other, allowed) > 0.0 {
            return Ok(true);
        }
    }
    Ok(false)
}

/// A way to move an input's values a little.
struct Nudge {
    /// How far the value at a position goes, of so many, as a share of the range.
    step: fn(usize, usize, &mut Rng) -> f64,
    goes_down: bool,
    /// It must then give finite results. One that moves only some may leave the trouble as it is.
    moves_all: bool,
}

const NUDGES: [Nudge; 7] = [
    Nudge { step: |_, _, rng| 1e-5 * (0.01 + rng.f64()), goes_down: false, moves_all: true },
    Nudge { step: |_, _, rng| 1e-6 * (0.01 + rng.f64().powi(8)), goes_down: false, moves_all: true },
    Nudge { step: |at, of, _| 1e-5 * (0.01 + (at as f64 / of as f64).powi(2)), goes_down: false, moves_all: true },
    Nudge { step: |_, _, rng| 1e-6 * (0.01 + rng.f64()), goes_down: true, moves_all: true },
    Nudge { step: |at, _, _| 1e-5 * f64::from(at == 0), goes_down: false, moves_all: false },
    Nudge { step: |at, of, _| 1e-5 * f64::from(at == 0 || at + 1 == of), goes_down: false, moves_all: false },
    Nudge { step: |_, _, rng| 1e-5 * f64::from(rng.u8(..4) == 0), goes_down: false, moves_all: false },
];

/// Whether inputs next to this one all give nearly the same finite result, which then is the one that it should have.
/// Where the result is undefined, as the z-score of equal values is, they don't agree.
fn has_a_limit(study: &mut dyn Study, sample: &Sample) -> Result<bool, Halt> {
    // A lone element has no others to be weighed against, so its neighbours agree even on a centre of no mass.
    if sample.x().as_array().is_some_and(|array| array.len() == 1) {
        return Ok(false);
    }
    let own = study.profile().guesses[sample.guess].clone();
    let mut floats = study.profile().guesses.iter().filter(|it| it.form == own.form && it.dtype.is_float());
    let Some(widest) = floats.clone().map(|it| it.dtype).max() else { return Ok(false) };
    let takes_negatives = floats.any(|it| it.range.0 < 0.0);
    let Some(given) = study.result(sample, sample.x().clone())?.map(|it| it.all_numbers()) else { return Ok(false) };
    let (levels, mut rng, (low, high)) = (sample.x().all_numbers(), study.rng(), own.range);
    let (mut nearby, mut scale) = (Vec::<Vec<f64>>::new(), own.typical);
    for nudge in NUDGES {
        let moved = |(at, &level): (usize, &f64)| {
            let step = (high - low) * (nudge.step)(at, levels.len(), &mut rng);
            let goes_down = level >= high || (nudge.goes_down && (takes_negatives || level > low));
            if goes_down { level - step } else { level + step }
        };
        let nudged = Vec::from_iter(levels.iter().enumerate().map(moved));
        let found = results(study, sample, widest, &nudged)?.filter(|it| it.len() == given.len());
        let at_the_trouble =
            |found: &Vec<f64>| Vec::from_iter(found.iter().zip(&given).filter(|it| !it.1.is_finite()).map(|it| *it.0));
        match found.as_ref().map(at_the_trouble).filter(|there| there.iter().all(|it| it.is_finite())) {
            Some(there) => nearby.push(there),
            None if nudge.moves_all => return Ok(false),
            None => {}
        }
        scale = scale.max(found.as_deref().map_or(0.0, magnitude));
    }
    // A number that the input's own dtype can't hold has overflowed, and rightly so.
    if own.dtype.is_float() && nearby.iter().flatten().any(|&it| own.dtype.round(it).is_infinite()) {
        return Ok(false);
    }
    Ok(nearby.iter().all(|other| differing(other, &nearby[0], 2.0 * LEAST_DIFFERENCE * scale) == 0.0))
}

fn correlation(a: &[f64], b: &[f64]) -> f64 {
    let centred = |values: &[f64]| {
        let mean = values.iter().sum::<f64>() / values.len() as f64;
        Vec::from_iter(values.iter().map(|it| it - mean))
    };
    let (a, b, dot) = (centred(a), centred(b), |a: &[f64], b: &[f64]| a.iter().zip(b).map(|(a, b)| a * b).sum::<f64>());
    let found = dot(&a, &b) / (dot(&a, &a) * dot(&b, &b)).sqrt();
    if found.is_nan() { 0.0 } else { found }
}

/// Integers and floats may rightly be treated otherwise, in a histogram's bins or a threshold's units. So the dtype is
/// blamed only if other, wide integers agree with floats, or if a grey result bears no likeness to that for floats.
fn overflows(study: &mut dyn Study, sample: &Sample) -> Result<bool, Halt> {
    let (levels, dtype) = (sample.x().all_numbers(), study.profile().guesses[sample.guess].dtype);
    let (Some(result), Some((_, top))) = (study.result(sample, sample.x().clone())?, dtype.int_range()) else {
        return Ok(false);
    };
    let (narrow, limits) = (result.all_numbers(), result.as_array().and_then(|array| array.dtype().int_range()));
    let Some(floats) = results(study, sample, DType::F64, &levels)? else { return Ok(false) };
    // Positions and ranks of equal values may come in another order for each dtype.
    let sorted = |numbers: &[f64]| {
        let mut numbers = numbers.to_vec();
        numbers.sort_by(f64::total_cmp);
        numbers
    };
    if limits.is_some() && sorted(&narrow) == sorted(&floats) {
        return Ok(false);
    }
    let clipped = |values: &[f64], scale: f64| {
        let (low, high) = limits.map_or((f64::MIN, f64::MAX), |(low, high)| (low as f64, high as f64));
        Vec::from_iter(values.iter().map(|it| (it * scale).clamp(low, high)))
    };
    let is_grey = !study.profile().has(CLASSES);
    let rounding = if limits.is_some() && is_grey { 3.0 } else { 0.0 };
    let scale = magnitude(&floats);
    if !floats.iter().all(|it| it.is_finite()) || floats.is_empty() {
        return Ok(false);
    }
    let mut wide = None;
    for other in [DType::I64, DType::I32].into_iter().filter(|&other| other != dtype) {
        if wide.is_none() {
            wide = results(study, sample, other, &levels)?;
        }
    }
    if let Some(wide) = wide
        && differing(&wide, &floats, rounding + LEAST_DIFFERENCE * scale) == 0.0
    {
        let apart = differing(&narrow, &clipped(&floats, 1.0), rounding + WIDE_APART * scale);
        return Ok(apart > if is_grey { 0.0 } else { WIDE_APART });
    }
    let is_narrowest = study.profile().guesses.iter().all(|it| it.dtype == DType::Bool || it.dtype >= dtype);
    if !study.profile().has(LEVELS) || sample.content != NOISE || narrow.len() < 36 || !is_narrowest {
        return Ok(false);
    }
    let shares = Vec::from_iter(levels.iter().map(|level| level / top as f64));
    let unit = results(study, sample, DType::F64, &shares)?.unwrap_or_default();
    let is_like = |other: &Vec<f64>| {
        let spread = other.iter().fold(0.0_f64, |most, it| most.max((it - other[0]).abs()));
        other.len() == narrow.len() && correlation(&narrow, other) >= LEAST_CORRELATION
            || (limits.is_some() && spread < 16.0 && differing(&narrow, other, rounding) == 0.0)
    };
    let forms = [clipped(&floats, 1.0), clipped(&unit, 1.0), clipped(&unit, top as f64), floats, unit];
    Ok(!forms.iter().any(is_like))
}
