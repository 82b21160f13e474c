//! Tells a fault from what only looks like one: a tie, an undefined result, another scale for another dtype.

use morphcheck_formula::call::Halt;
use morphcheck_value::{Array, DType, Value};

use super::law::{Role, SYMMETRIES};
use super::outcome::Gap;
use super::profile::{Returns, magnitude, numbers};
use super::study::{Purpose, Sample, Study};

/// Sums in another order differ by less.
const LEAST_DIFFERENCE: f64 = 1e-3;
/// Results that rounding can't take so far apart, as shares of their magnitude and of their number.
const WIDE_APART: f64 = 0.05;
const LEAST_CORRELATION: f64 = 0.9;

/// Whether this break of a law is the function's fault.
pub fn stands(study: &mut Study, law: usize, sample: &Sample, gap: Gap) -> Result<bool, Halt> {
    let (name, holds) = (study.laws[law].name, study.laws[law].holds.clone());
    if study.laws[law].role == Role::Required {
        return Ok(!is_unstable(study, sample, true)?);
    }
    Ok(match name {
        "finite" => has_a_limit(study, sample)?,
        "dtype-widening" => overflows(study, sample)?,
        "layout" | "byte-order" | "read-only" => {
            gap.relative > LEAST_DIFFERENCE
                && !is_scan_order(study, &holds, sample)?
                && !is_unstable(study, sample, false)?
        }
        _ => true,
    })
}

fn with_numbers(x: &Value, dtype: DType, numbers: &[f64]) -> Option<Value> {
    let array = x.array().ok()?;
    let changed = Array::from_floats(dtype, array.shape().to_vec(), numbers).ok()?;
    Some(changed.with_header(array.header.clone()).into())
}

fn results(study: &mut Study, x: Option<Value>) -> Result<Option<Vec<f64>>, Halt> {
    Ok(x.map(|x| study.lab.result(&x)).transpose()?.flatten().as_ref().map(numbers))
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
/// on a threshold. Zeros stay, so that a mask does.
pub fn is_unstable(study: &mut Study, sample: &Sample, may_widen: bool) -> Result<bool, Halt> {
    let taken = study.profile.taken[sample.kind].clone();
    let floats = study.profile.taken.iter().find(|it| it.kind.dtype.is_float() && it.kind.form == taken.kind.form);
    let dtype = match floats.filter(|it| it.telling == Some("noise")) {
        Some(_) if taken.kind.dtype.is_float() => taken.kind.dtype,
        Some(floats) if may_widen && taken.kind.dtype != DType::Bool => floats.kind.dtype,
        _ => return Ok(false),
    };
    let (levels, mut rng) = (numbers(sample.x()), study.lab.rng());
    let Some(plain) = results(study, with_numbers(sample.x(), dtype, &levels))? else { return Ok(false) };
    let step = if dtype == DType::F64 { 1e-7 } else { 1e-5 };
    for _ in 0..3 {
        let nudged = Vec::from_iter(levels.iter().map(|level| level * (1.0 - step * rng.f64())));
        let Some(other) = results(study, with_numbers(sample.x(), dtype, &nudged))? else { continue };
        // A function that truncates its input to integers loses one level, and no more.
        let allowed = magnitude(&plain).max(magnitude(&other)).max(taken.typical / 20.0) * WIDE_APART;
        if differing(&plain, &other, allowed) > 0.0 {
            return Ok(true);
        }
    }
    Ok(false)
}

/// Whether the function only walks a view in the order of its memory, and so breaks ties or numbers regions otherwise.
fn is_scan_order(study: &mut Study, holds: &str, sample: &Sample) -> Result<bool, Halt> {
    let Some((viewed, _)) = holds.strip_prefix("same(").and_then(|it| it.rsplit_once(", f(x)")) else {
        return Ok(false);
    };
    let is_picture = study.profile.returns.is_picture();
    if study.profile.returns == Returns::Labels
        && study.ask(&format!("relabel({viewed}) == relabel(f(x))"), sample)?.holds()
    {
        return Ok(study.profile.part.is_none() || !study.ask(&format!("same({viewed}, f(x))"), sample)?.holds());
    }
    let (turned, needed) = match (viewed.contains("fortran"), viewed.contains("reversed"), is_picture) {
        (true, _, true) => ("f(x.T).T", &SYMMETRIES[2..3]),
        (true, _, false) => ("f(x.T)", &SYMMETRIES[2..3]),
        (_, true, true) => ("flip(f(flip(x)))", &SYMMETRIES[..2]),
        (_, true, false) => ("f(flip(x))", &SYMMETRIES[..2]),
        _ => return Ok(false),
    };
    // To a function with a direction, the turned image is another image.
    let often_holds = |law: usize, kind: usize| {
        let typical = study.seen(law).filter(|(it, _)| it.purpose == Purpose::Typical && it.kind == kind);
        let (held, all) = typical.fold((0, 0), |(held, all), (_, it)| (held + usize::from(it.holds()), all + 1));
        held * 4 > all
    };
    let is_symmetric = needed.iter().all(|name| {
        let laws = study.find(|law| law.name == *name && law.role == Role::Watched);
        laws.iter().any(|&law| (0..study.profile.taken.len()).any(|kind| often_holds(law, kind)))
    });
    Ok(is_symmetric && study.ask(&format!("same({viewed}, {turned})"), sample)?.holds())
}

/// Whether inputs next to this one all give nearly the same finite result, which then is the one that it should have.
/// Where the result is undefined, as the z-score of equal values is, they don't agree.
fn has_a_limit(study: &mut Study, sample: &Sample) -> Result<bool, Halt> {
    let own = study.profile.taken[sample.kind].clone();
    let mut floats = study.profile.taken.iter().filter(|it| it.kind.form == own.kind.form && it.kind.dtype.is_float());
    let Some(widest) = floats.clone().max_by_key(|it| it.kind.dtype).map(|it| it.kind.dtype) else { return Ok(false) };
    let takes_negatives = floats.any(|it| it.kind.range.0 < 0.0);
    let Some(given) = results(study, Some(sample.x().clone()))? else { return Ok(false) };
    let (levels, mut rng, (low, high)) = (numbers(sample.x()), study.lab.rng(), own.kind.range);
    let count = levels.len() as f64;
    let (mut nearby, mut scale) = (Vec::<Vec<f64>>::new(), 0.0_f64);
    // The first four touch every value, and must give finite results. The others may leave the trouble as it is.
    for way in 0..7 {
        let step = (high - low) * [1e-5, 1e-6, 1e-5, 1e-6, 1e-5, 1e-5, 1e-5][way];
        let nudge = |(at, level): (usize, &f64)| {
            let share = match way {
                0 | 3 => 0.01 + rng.f64(),
                1 => 0.01 + rng.f64().powi(8),
                2 => 0.01 + (at as f64 / count).powi(2),
                4 => f64::from(at == 0),
                5 => f64::from(at == 0 || at + 1 == levels.len()),
                _ => f64::from(rng.u8(..4) == 0),
            };
            let goes_down = *level >= high || (way == 3 && (takes_negatives || *level > low));
            level + step * if goes_down { -share } else { share }
        };
        let nudged = Vec::from_iter(levels.iter().enumerate().map(nudge));
        let found = results(study, with_numbers(sample.x(), widest, &nudged))?.filter(|it| it.len() == given.len());
        let there =
            |found: &Vec<f64>| Vec::from_iter(found.iter().zip(&given).filter(|it| !it.1.is_finite()).map(|it| *it.0));
        match found.as_ref().map(there).filter(|there| there.iter().all(|it| it.is_finite())) {
            Some(there) => nearby.push(there),
            None if way < 4 => return Ok(false),
            None => {}
        }
        scale = scale.max(found.as_deref().map_or(0.0, magnitude));
    }
    let allowed = 2.0 * LEAST_DIFFERENCE * scale.max(own.typical);
    Ok(nearby.iter().all(|other| differing(other, &nearby[0], allowed) == 0.0))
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
/// blamed only if wider integers agree with floats, or if a grey result bears no likeness to that for floats.
fn overflows(study: &mut Study, sample: &Sample) -> Result<bool, Halt> {
    let (x, levels, dtype) = (sample.x(), numbers(sample.x()), study.profile.taken[sample.kind].kind.dtype);
    let (Some(result), Some((_, top))) = (study.lab.result(x)?, dtype.int_range()) else { return Ok(false) };
    let (narrow, limits) = (numbers(&result), result.as_array().and_then(|array| array.dtype().int_range()));
    let Some(floats) = results(study, with_numbers(x, DType::F64, &levels))? else { return Ok(false) };
    let clipped = |values: &[f64], scale: f64| {
        let (low, high) = limits.map_or((f64::MIN, f64::MAX), |(low, high)| (low as f64, high as f64));
        Vec::from_iter(values.iter().map(|it| (it * scale).clamp(low, high)))
    };
    let is_grey = !matches!(study.profile.returns, Returns::Mask | Returns::Labels);
    let rounding = if limits.is_some() && is_grey { 3.0 } else { 0.0 };
    let scale = magnitude(&floats);
    if !floats.iter().all(|it| it.is_finite()) || floats.is_empty() {
        return Ok(false);
    }
    let mut wide = results(study, with_numbers(x, DType::I64, &levels))?;
    if wide.is_none() && dtype.size() < 4 {
        wide = results(study, with_numbers(x, DType::I32, &levels))?;
    }
    if let Some(wide) = wide
        && differing(&wide, &floats, rounding + LEAST_DIFFERENCE * scale) == 0.0
    {
        let apart = differing(&narrow, &clipped(&floats, 1.0), rounding + WIDE_APART * scale);
        return Ok(apart > if is_grey { 0.0 } else { WIDE_APART });
    }
    let is_narrowest = study.profile.taken.iter().all(|it| it.kind.dtype == DType::Bool || it.kind.dtype >= dtype);
    if study.profile.returns != Returns::Image || sample.content != "noise" || narrow.len() < 36 || !is_narrowest {
        return Ok(false);
    }
    let shares = Vec::from_iter(levels.iter().map(|level| level / top as f64));
    let unit = results(study, with_numbers(x, DType::F64, &shares))?.unwrap_or_default();
    let is_like = |other: &Vec<f64>| {
        let spread = other.iter().fold(0.0_f64, |most, it| most.max((it - other[0]).abs()));
        other.len() == narrow.len() && correlation(&narrow, other) >= LEAST_CORRELATION
            || (limits.is_some() && spread < 16.0 && differing(&narrow, other, rounding) == 0.0)
    };
    let forms = [clipped(&floats, 1.0), clipped(&unit, 1.0), clipped(&unit, top as f64), floats, unit];
    Ok(!forms.iter().any(is_like))
}
