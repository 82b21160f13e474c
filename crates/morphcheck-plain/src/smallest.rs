//! The cause of a wrong result for one item, one row or one column, where two are right.

use morphcheck::condition::{Measure, Test};
use morphcheck_formula::discovery::{Purpose, Size, Study, When};

use crate::causes::{Count, FRESH, Found, spread};

pub fn find(study: &mut dyn Study, candidate: usize, guess: usize) -> Found {
    let seen = study.seen(candidate);
    let broken = || seen.iter().filter(|(_, outcome)| outcome.gap().is_some());
    let own = broken().filter(|(it, outcome)| it.guess == guess && outcome.clearly_fails());
    let bad = Vec::from_iter(own.map(|(it, _)| it.size.clone()));
    if bad.is_empty() || !broken().all(|(it, _)| it.purpose == Purpose::Tiny && it.size.contains(&1)) {
        return Ok(None);
    }
    let widened = |least: usize| bad.iter().map(move |size| Size::from_iter(size.iter().map(|&it| it.max(least))));
    let beside = Vec::from_iter(widened(2).chain(widened(3)));
    let inside = Count::swept(study, candidate, guess, &spread(&bad, FRESH / 2))?;
    let outside = Count::swept(study, candidate, guess, &spread(&beside, FRESH))?;
    if !inside.fails_at_least(0.75, FRESH / 4) || !outside.always_holds(FRESH / 3) {
        return Ok(None);
    }
    let sides = study.profile().form().sides;
    let is_to_blame = |axis: usize| {
        bad.iter().any(|size| size.iter().enumerate().all(|(other, &side)| (side == 1) == (other == axis)))
    };
    let blamed = (0..sides.len()).rev().filter(|&axis| is_to_blame(axis));
    let when = match Vec::from_iter(blamed.map(|axis| (sides[axis], Test::OneOf(vec![Measure::Int(1)])))) {
        tests if tests.is_empty() => When::Words(format!("{} == 1", sides.join(" and "))),
        tests => When::Sides(tests),
    };
    Ok(inside.suspect(&outside, when, |_, sample| Ok(sample.size.contains(&1))))
}
