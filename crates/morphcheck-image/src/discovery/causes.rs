//! Causes that only a function of images has: certain widths or heights, the border, and drift.

use morphcheck_formula::Halt;
use morphcheck_formula::discovery::{Cause, Compared, Profile, Purpose, Sample, Study, Suspect, When};
use morphcheck_formula::functions::pad;
use morphcheck_plain::causes::{Count, FRESH, Found, Sweep, favourites, spread};
use morphcheck_plain::results::SCALAR;
use morphcheck_value::Value;

use super::results::{LABELS, PICTURE, RESIZED};

/// Ties are rare in a small image, so that it holding proves little.
const TELLING_PIXELS: usize = 200;
const DRIFTS: [(i32, i32); 10] =
    [(1, 1), (-1, -1), (0, 1), (0, -1), (1, 0), (-1, 0), (1, -1), (-1, 1), (2, 2), (-2, -2)];

pub const CAUSES: &[Cause] = &[
    Cause { name: "sides", guesses: favourites, find: sides },
    Cause { name: "border", guesses: favourites, find: border },
    Cause { name: "drift", guesses: |profile| profile.favourites[..1].into(), find: drift },
];

fn framed(sample: &Sample, profile: &Profile) -> Option<Sample> {
    let wider = pad(sample.x().as_array()?, &Value::Int(4), "constant", &Value::Int(0)).ok()?;
    Some(sample.with(wider.into(), profile))
}

fn sides(study: &mut dyn Study, candidate: usize, guess: usize) -> Found {
    let Some(sweep) = Sweep::confirm(study, candidate, guess, TELLING_PIXELS)? else { return Ok(None) };
    if may_have_a_grid(study, candidate, guess, &sweep)? || minds_only_lines(study, candidate, &sweep.inside.failed)? {
        return Ok(None);
    }
    sweep.suspect(study)
}

/// A function that works in blocks, or keeps every other pixel, is rightly lopsided where the last block is cut.
/// One that treats every place alike has no such excuse, nor has one that spoils even a constant image.
fn may_have_a_grid(study: &mut dyn Study, candidate: usize, guess: usize, sweep: &Sweep) -> Result<bool, Halt> {
    let (is_picture, constants) = (study.profile().has(PICTURE), study.watched("constant"));
    if study.profile().has(RESIZED) {
        let Some(&constant) = constants.first() else { return Ok(true) };
        return Ok((0..2).any(|axis| sweep.period(axis).is_some())
            || !Count::swept(study, constant, guess, &spread(&sweep.bad, 8))?.fails_at_least(0.75, 4)
            || !Count::swept(study, constant, guess, &spread(&sweep.good, 8))?.always_holds(4));
    }
    if constants.contains(&candidate) {
        return Ok(true);
    }
    let (moved, result) = ("f(roll(z := pad(interior(x, 14), 14), (1, 2), (0, 1)))", "roll(f(z), (1, 2), (0, 1))");
    let moves_along = if study.profile().has(LABELS) {
        study.question(&format!("relabel({moved}) == relabel({result})"), Compared::Labels)?
    } else if is_picture {
        study.question(&format!("interior({moved}, 6) == interior({result}, 6)"), Compared::Results)?
    } else {
        study.question(&format!("{moved} == f(z)"), Compared::Results)?
    };
    for side in [48, 49, 64] {
        let sample = study.sample(guess, &[side, side], Purpose::Typical)?;
        let outcome = study.outcome(moves_along, &sample)?;
        if outcome.holds() || (is_picture && outcome.gap().is_some_and(|gap| !gap.is_gross())) {
            return Ok(false);
        }
    }
    Ok(true)
}

/// Whatever is in a single row is a straight line, at the very angle where a measure of direction jumps. If most
/// failures are lines that fail in a wider image too, their size is not to blame.
fn minds_only_lines(study: &mut dyn Study, candidate: usize, failed: &[Sample]) -> Result<bool, Halt> {
    let lines = failed.iter().filter(|it| it.shortest_side() == 1);
    let lines = Vec::from_iter(lines.filter_map(|it| framed(it, study.profile())));
    Ok(!study.profile().has(PICTURE) && 2 * Count::judged(study, candidate, &lines)?.failed.len() > failed.len())
}

fn border(study: &mut dyn Study, candidate: usize, guess: usize) -> Found {
    let profile = study.profile();
    let fails_within = study.seen(candidate).into_iter().any(|(it, outcome)| {
        it.guess == guess && it.purpose == Purpose::Sweep && outcome.gap().is_some_and(|gap| !gap.is_only_at_edges)
    });
    let is_possible = profile.has(SCALAR) || (profile.has(PICTURE) && !profile.has(RESIZED) && !fails_within);
    if !is_possible || !Count::seen(study, candidate, guess, &[Purpose::Typical]).fails_at_least(0.3, 2) {
        return Ok(None);
    }
    let fresh = study.typical(guess, FRESH)?;
    let padded = Vec::from_iter(fresh.iter().filter_map(|it| framed(it, study.profile())));
    let (inside, outside) = (Count::judged(study, candidate, &fresh)?, Count::judged(study, candidate, &padded)?);
    if !inside.fails_at_least(0.3, 5) || !outside.always_holds(FRESH / 2) {
        return Ok(None);
    }
    let is_innocent = if study.profile().has(PICTURE) {
        let is_gross =
            study.judge(candidate, &inside.failed)?.iter().all(|it| it.gap().is_some_and(|it| it.is_gross()));
        // By an element with no centre, an opening is symmetric only within the image.
        let is_opening = "interior(f(f(pad(x, 8))), 8) == interior(f(pad(x, 8)), 8)";
        !is_gross || !inside.fails_at_least(0.75, 5) || study.holds(is_opening, &fresh[0])?
    } else {
        // A function that only reads a corner sees nothing of a framed image.
        let results = padded.iter().take(8).map(|it| study.result(it, it.x().clone()));
        results.collect::<Result<Vec<_>, _>>()?.windows(2).all(|pair| pair[0] == pair[1])
    };
    let when = When::Words("the picture touches the border: within a margin of zeros it holds".into());
    let suspect = inside.suspect(&outside, when, move |study, sample| {
        framed(sample, study.profile()).map_or(Ok(false), |it| Ok(study.outcome(candidate, &it)?.holds()))
    });
    Ok(suspect.filter(|_| !is_innocent))
}

/// As where an opening uses one anchor for both steps, and the element has no centre.
fn drift(study: &mut dyn Study, candidate: usize, guess: usize) -> Found {
    if study.profile().has(RESIZED) {
        return Ok(None);
    }
    let fresh = study.typical(guess, FRESH / 2)?;
    let inside = Count::judged(study, candidate, &fresh)?;
    for (down, across) in DRIFTS.into_iter().filter(|_| inside.fails_at_least(0.75, 4)) {
        let moved_back = |text: &str| format!("interior(roll({text}, ({}, {}), (0, 1)), 16)", -down, -across);
        let only_moves = format!("{} == interior(f(pad(x, 16)), 16)", moved_back("f(f(pad(x, 16)))"));
        if !study.holds(&only_moves, &inside.failed[0])? {
            continue;
        }
        let only_moves = study.question(&only_moves, Compared::Results)?;
        let outside = Count::judged(study, only_moves, &fresh)?;
        let mut is_always = |operator: &str| {
            let holds = format!("(y := {}) {operator} match(x, y)", moved_back("f(pad(x, 16))"));
            inside.failed.iter().take(3).try_fold(true, |all, it| Ok::<_, Halt>(all && study.holds(&holds, it)?))
        };
        // One that only moves the picture does so on purpose.
        let order = match (is_always("<=")?, is_always(">=")?, outside.always_holds(FRESH / 3)) {
            (true, false, true) => "anti-extensive",
            (false, true, true) => "extensive",
            _ => return Ok(None),
        };
        let when =
            format!("it is applied again: each time moves the picture by ({down}, {across}), and changes nothing else");
        let suspect = inside.suspect(&outside, When::Words(when), |_, _| Ok(true));
        return Ok(suspect.map(|it| Suspect { also: Some(order), ..it }));
    }
    Ok(None)
}
