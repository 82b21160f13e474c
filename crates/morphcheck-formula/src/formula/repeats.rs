//! Judges a relation on a noisy subject by running each case several times.
//!
//! The test is a sign test. A subject counts as correct on a case if no one way of failing (one comparison, one element,
//! one direction) has a chance over a half. The ways exclude each other, so the chance that any of them shows in `k` of
//! `n` independent runs is at most twice the tail of a fair coin.

use std::cmp::Ordering;

use super::evaluate::Evaluation;
use super::{Evidence, Judgement, Margin};
use morphcheck_value::Value;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Repeats {
    pub runs: u32,
    /// A case fails when this many of its runs fail in one way.
    pub needed: u32,
}

impl Repeats {
    pub const MOST_RUNS: u32 = 1000;

    /// The least demanding test that fails a correct subject on a case with at most this chance.
    pub fn test(runs: u32, chance: f64) -> Option<Self> {
        let tests = (runs / 2 + 2..=runs).map(|needed| Self { runs, needed });
        tests.into_iter().find(|test| test.false_alarm() <= chance)
    }

    pub fn false_alarm(self) -> f64 {
        let (mut exactly, mut tail) = (0.5_f64.powi(self.runs as i32), 0.0);
        for failures in (self.needed..=self.runs).rev() {
            tail += exactly;
            exactly *= f64::from(failures) / f64::from(self.runs - failures + 1);
        }
        2.0 * tail
    }
}

/// The comparison, the turns of the loops around it, its first element that fails, and which side is greater.
#[derive(PartialEq)]
struct FailureMode {
    sides: Vec<String>,
    turns: Vec<usize>,
    element: String,
    direction: Option<Ordering>,
}

/// The element at which two sides of numbers lie furthest apart, and by how much.
fn furthest(evidence: &Evidence) -> Option<(usize, f64)> {
    let numbers = |side: usize| Some(evidence.sides.get(side)?.1.array().ok()?.floats());
    let (left, right) = numbers(0).zip(numbers(1))?;
    let gaps = left.iter().cycle().zip(right.iter().cycle()).take(left.len().max(right.len())).map(|(a, b)| a - b);
    gaps.enumerate().max_by(|a, b| a.1.abs().total_cmp(&b.1.abs()))
}

/// Each side that is a number, over the runs.
fn spread(evidence: &Evidence, seen: &[(u32, Evidence)]) -> Vec<(String, Vec<[f64; 2]>)> {
    let values = |(side, (text, _)): (usize, &(String, Value))| {
        let point = |(run, it): &(u32, Evidence)| {
            let numbers = it.sides.get(side).filter(|own| own.0 == *text)?.1.array().ok()?.floats();
            Some([f64::from(run + 1), *numbers.get(furthest(evidence)?.0.checked_rem(numbers.len())?)?])
        };
        let points = Vec::from_iter(seen.iter().filter_map(point));
        (!points.is_empty()).then(|| (text.clone(), points))
    };
    evidence.sides.iter().enumerate().filter_map(values).collect()
}

impl Evaluation<'_> {
    fn failure_mode(&self, evidence: &Evidence) -> FailureMode {
        FailureMode {
            sides: evidence.sides.iter().map(|(text, _)| text.clone()).collect(),
            turns: self.turning.iter().map(|&slot| self.ordinals[slot]).collect(),
            element: self.first_difference.clone(),
            direction: furthest(evidence).and_then(|(_, gap)| gap.partial_cmp(&0.0)),
        }
    }

    /// Stops as soon as the case can't fail. One that fails gets all its runs, to show their spread.
    pub(super) async fn repeated(&mut self, repeats: Repeats) -> Judgement {
        let mut modes: Vec<(FailureMode, u32, Box<Evidence>)> = Vec::new();
        let mut seen: Vec<(u32, Evidence)> = Vec::new();
        let (mut margin, mut unjudged) = (Margin::default(), None);
        for run in 0..repeats.runs {
            (self.run, self.decisive, self.context.involved) = (run, None, Default::default());
            self.turning.clear();
            match self.once().await {
                Judgement::Held(own) => {
                    margin = own;
                    seen.push((run, self.evidence()));
                }
                Judgement::Violated(evidence) => {
                    seen.push((run, Evidence::clone(&evidence)));
                    let mode = self.failure_mode(&evidence);
                    match modes.iter_mut().find(|it| it.0 == mode) {
                        Some(known) => known.1 += 1,
                        None => modes.push((mode, 1, evidence)),
                    }
                }
                // What was decided before any call will be so in every run.
                other @ (Judgement::Skipped(_) | Judgement::Inapplicable(_)) if !self.exchanges.is_empty() => {
                    unjudged = Some(other)
                }
                other => return other,
            }
            let most = modes.iter().map(|it| it.1).max().unwrap_or(0);
            if most + (repeats.runs - seen.len() as u32) < repeats.needed && !seen.is_empty() {
                return Judgement::Held(margin);
            }
        }
        // Runs that were skipped count neither way, so the test is that for the rest.
        let judged = seen.len() as u32;
        let test = if repeats.needed == 1 { Some(repeats) } else { Repeats::test(judged, repeats.false_alarm()) };
        let Some(test) = test.filter(|_| judged > 0) else {
            let too_few = || Judgement::Skipped("too few of its runs could be judged".into());
            return unjudged.filter(|_| judged == 0).unwrap_or_else(too_few);
        };
        let Some((_, count, mut evidence)) = modes.into_iter().max_by_key(|it| it.1).filter(|it| it.1 >= test.needed)
        else {
            return Judgement::Held(margin);
        };
        (evidence.driven, evidence.spread) = (self.driven.clone(), spread(&evidence, &seen));
        evidence.summary += &format!("; it failed in this way in {count} of {judged} runs");
        Judgement::Violated(evidence)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_test_is_the_two_sided_sign_test() {
        // 2 * (1 + 15 + 105) / 2^15 is 0.0074, and one more term passes 0.01.
        assert_eq!(Repeats::test(15, 0.01), Some(Repeats { runs: 15, needed: 13 }));
        assert_eq!(Repeats { runs: 15, needed: 13 }.false_alarm(), 242.0 / 32768.0);
        assert_eq!(Repeats::test(7, 0.01), None);
        assert_eq!(Repeats::test(1000, 0.01).map(|it| it.needed), Some(542));
    }
}
