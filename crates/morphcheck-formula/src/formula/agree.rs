//! Whether two answers to one call are the same, rounding aside.

use super::Tolerance;
use super::compare::{Context, Difference, Leeway, compare, trace};
use super::expr::Comparison;
use super::nudge::Moved;
use super::sensitivity::Measurement;
use crate::Call;
use crate::stop::Stop;
use morphcheck_value::Value;

fn difference(sides: [&Value; 2], call: &Call, tolerance: &Tolerance, leeway: Leeway) -> (Option<Difference>, Context) {
    let mut context = Context::default();
    call.values().for_each(|argument| context.involved.note(argument));
    let found = compare(Comparison::Same, sides, tolerance, leeway, &mut context).ok();
    (found.filter(|it| it.holds(tolerance) && it.spread == [None; 2]), context)
}

/// How two values differ, rounding included.
pub struct Mismatch {
    pub summary: String,
    /// The largest difference between two numbers, if they can be set side by side.
    pub largest: Option<f64>,
}

/// None if they hold the same values, in whatever types. The error says why they can't be compared.
pub fn mismatch(sides: [&Value; 2]) -> Result<Option<Mismatch>, String> {
    match compare(Comparison::Same, sides, &Tolerance::EXACT, Leeway::None, &mut Context::default()) {
        Ok(found) if found.holds(&Tolerance::EXACT) && found.spread == [None; 2] => Ok(None),
        Ok(found) => Ok(Some(Mismatch {
            summary: found.summary(Comparison::Same),
            largest: found.distance().map(|it| it.largest),
        })),
        Err(Stop::Error(problem)) => Err(problem.message),
        Err(_) => Err("they can't be compared".into()),
    }
}

/// By the rule for relations. `again` gives the answer to a call with nudged arguments, if there is one.
pub fn agree<E>(
    [a, b]: [&Value; 2],
    call: &Call,
    tolerance: &Tolerance,
    mut again: impl FnMut(Call) -> Result<Option<Value>, E>,
) -> Result<bool, E> {
    if a == b {
        return Ok(true);
    }
    let (Some(found), mut context) = difference([a, b], call, tolerance, Leeway::Doubting) else { return Ok(false) };
    if found.doubts.is_empty() {
        return Ok(true);
    }
    let Some(base) = trace(Comparison::Same, [a, b]) else { return Ok(false) };
    let mut measurement = Measurement::new(found.doubts, base, context.involved.scale(), tolerance);
    while let Some(nudge) = measurement.next_nudge() {
        let (mut nudged, mut moved) = (call.clone(), Moved::default());
        for (position, value) in nudged.values_mut().enumerate() {
            *value = nudge.argument(value, position as u64, &mut moved);
        }
        let answer = if call.driver.is_none() && nudged != *call { again(nudged)? } else { None };
        measurement.record(answer.and_then(|answer| Some((trace(Comparison::Same, [a, &answer])?, moved))));
    }
    Ok(difference([a, b], call, tolerance, Leeway::Measured(&measurement.tolerances())).0.is_some())
}
