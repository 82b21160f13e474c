//! What a function of numbers was found to take and return.

use morphcheck::words::listed;
use morphcheck_formula::discovery::{Answers, Guess, Profile};
use morphcheck_value::DType;

use crate::forms::NOISE;

/// Traits that the code goes by. The catalog describes them.
pub const LEVELS: &str = "levels";
pub const CLASSES: &str = "classes";
pub const SCALAR: &str = "scalar";

pub fn conclude(profile: &mut Profile, answers: &Answers) -> Result<(), &'static str> {
    if answers.iter().all(|(_, result)| result.all_numbers().is_empty()) {
        return Err("its results hold no numbers");
    }
    let (traits, noun): (&[_], _) = match &answers[0].1 {
        first if first.numbers().is_ok_and(|it| it.shape().is_empty()) || first.as_float().is_some() => {
            (&[SCALAR], "a scalar")
        }
        first if first.as_array().is_some() => (&["vector"], "an array"),
        _ => (&["compound"], "a record"),
    };
    let form = profile.form();
    let plural = if form.sides.len() == 1 && !profile.takes_lists { "arrays with one axis" } else { form.plural };
    let least = if profile.least > 1 { format!(", {} or longer", profile.least) } else { String::new() };
    profile.returns = noun.into();
    profile.traits.extend(traits);
    describe(profile, &format!("{plural}{least}"));
    Ok(())
}

/// Chooses the guesses that get the most inputs, and words what it takes.
pub fn describe(profile: &mut Profile, plural: &str) {
    let (form, all) = (profile.form(), profile.guesses.clone());
    // Grey levels don't survive in booleans.
    let needs_levels = profile.has(LEVELS) && all.iter().any(|it| it.telling == Some(NOISE) && it.dtype != DType::Bool);
    for (at, guess) in profile.guesses.iter_mut().enumerate() {
        // A dtype comes a second time with negative values.
        let is_repeat = all[..at].iter().any(|it| (it.form, it.dtype) == (form, guess.dtype));
        // Much of the catalog speaks of an order, which complex numbers don't have.
        let is_unfit = (needs_levels && guess.dtype == DType::Bool) || (guess.dtype.is_complex() && at > 0);
        guess.is_main = guess.form == form && !is_repeat && !is_unfit;
    }
    // Code often has one path for floats, and another for integers.
    let first = |is_float| {
        profile.guesses.iter().position(|it| it.is_main && it.telling.is_some() && it.dtype.is_float() == is_float)
    };
    let favourites = Vec::from_iter([true, false].into_iter().filter_map(first));
    profile.favourites = if favourites.is_empty() { vec![0] } else { favourites };

    let (own, mut others): (Vec<_>, Vec<_>) = all.iter().partition(|it| it.form == form);
    others.dedup_by_key(|it| it.form);
    let others = listed(others.iter().map(|it| it.form.plural), "and");
    let also = if others.is_empty() { others } else { format!("; also {others}") };
    profile.takes = format!("{plural} ({}){also}", dtypes_and_ranges(own));
}

/// "uint8 or uint16; float64 from 0 to 1, or negative".
fn dtypes_and_ranges(mut guesses: Vec<&Guess>) -> String {
    let count = guesses.len();
    guesses.sort_by_key(|it| it.dtype);
    guesses.dedup_by_key(|it| it.dtype);
    let mut groups: Vec<(String, Vec<DType>)> = Vec::new();
    for &&Guess { dtype, range: (low, high), .. } in &guesses {
        let is_open = low == 0.0 && dtype.int_range().is_some_and(|(_, top)| high >= top.min(65535) as f64);
        let range = if is_open { String::new() } else { format!(" from {low} to {high}") };
        match groups.iter_mut().find(|(other, _)| *other == range) {
            Some((_, dtypes)) => dtypes.push(dtype),
            None => groups.push((range, vec![dtype])),
        }
    }
    let groups = Vec::from_iter(groups.iter().map(|(range, dtypes)| listed(dtypes, "or") + range));
    groups.join("; ") + if guesses.len() < count { ", or negative" } else { "" }
}
