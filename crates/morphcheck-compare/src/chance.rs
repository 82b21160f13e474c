//! Tells answers that vary by themselves from answers that differ between the versions.

use morphcheck_formula::Halt;
use morphcheck_subject::Session;
use morphcheck_value::Value;

use crate::observation::Outcome;
use crate::pair::{Pair, Trial};
use crate::request::{NEW, OLD};

const MOST_EARLIER: usize = 24;
/// What memory is filled with before each repeat of a call. As floats these are far apart, and none is tiny.
const FILLINGS: [i128; 4] = [0x41, 0xc3, 0x55, 0xd7];
/// A function that draws random numbers gets so many seeds on each of so many inputs.
const SEEDS: u64 = 40;
const SEEDED_INPUTS: usize = 8;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Randomness {
    None,
    /// Given one seed, the versions answer alike.
    Seeded,
    /// They differ even so.
    Unruly,
}

fn differ(pair: &mut Pair, trial: &Trial, outcomes: [&Outcome; 2]) -> Result<bool, Halt> {
    Ok(pair.judge(trial, outcomes)?.is_some_and(|it| !it.differences.is_empty()))
}

fn soil(pair: &mut Pair, filling: i128) -> Result<(), Halt> {
    for (version, session) in pair.versions.iter().zip(&mut *pair.sessions) {
        version.describer.map(|it| it.ask(session, "soil", [Value::Int(filling)])).transpose()?;
    }
    Ok(())
}

/// By version, whether its answers to this trial vary with the worker, the seed, what memory held before, or `earlier`
/// calls.
pub fn varies(pair: &mut Pair, trial: &Trial, earlier: &[Trial], first: &[Outcome; 2]) -> Result<[bool; 2], Halt> {
    let mut found = [false; 2];
    for (turn, filling) in (1..).zip(FILLINGS) {
        pair.refresh()?;
        let earlier = earlier.iter().rev().take(if turn == FILLINGS.len() { MOST_EARLIER } else { 0 });
        // Traced, since then a long call is broken off and not waited for.
        pair.observe(&Vec::from_iter(earlier), true)?;
        soil(pair, filling)?;
        let again = pair.observe(&[&trial.reseeded(turn as u64)], false)?.remove(0);
        for side in [OLD, NEW] {
            found[side] |= differ(pair, trial, [&first[side], &again[side].outcome])?;
        }
    }
    pair.refresh()?;
    Ok(found)
}

/// By version, whether it answers otherwise after another import, which may draw a number or read the clock.
pub fn varies_by_import(
    pair: &mut Pair,
    other: &mut Session,
    trial: &Trial,
    first: &[Outcome; 2],
) -> Result<[bool; 2], Halt> {
    let mut found = [false; 2];
    for side in [OLD, NEW] {
        other.refresh()?;
        let again = pair.versions[side].observe(other, &[(&trial.calls[side], trial.seed)], false)?.remove(0);
        found[side] = differ(pair, trial, [&first[side], &again.outcome])?;
    }
    Ok(found)
}

/// Of a few of these trials, on which the versions have agreed, each that varies gets more seeds.
pub fn randomness(pair: &mut Pair, history: &[Trial]) -> Result<Randomness, Halt> {
    let some = history.iter().step_by(history.len().div_ceil(SEEDED_INPUTS).max(1));
    let some = Vec::from_iter(some.filter(|it| it.calls[OLD].driver.is_none()));
    let reseeded = Vec::from_iter(some.iter().map(|it| it.reseeded(1)));
    pair.refresh()?;
    let firsts = pair.observe(&some, true)?;
    pair.refresh()?;
    soil(pair, FILLINGS[0])?;
    let (seconds, mut found) = (pair.observe(&Vec::from_iter(&reseeded), true)?, Randomness::None);
    for ((trial, first), second) in some.into_iter().zip(firsts).zip(seconds) {
        let mut is_varied = false;
        for (one, other) in first.iter().zip(&second).filter(|it| it.0.outcome.result().is_some()) {
            is_varied |= differ(pair, trial, [&one.outcome, &other.outcome])?;
        }
        if is_varied {
            found = Randomness::Seeded;
            let seeded = Vec::from_iter((1..=SEEDS).map(|it| trial.reseeded(it)));
            soil(pair, FILLINGS[1])?;
            for (trial, seen) in seeded.iter().zip(pair.observe(&Vec::from_iter(&seeded), false)?) {
                if differ(pair, trial, seen.each_ref().map(|it| &it.outcome))? {
                    return Ok(Randomness::Unruly);
                }
            }
        }
    }
    Ok(found)
}
