//! Judges a relation on a noisy subject by running each case several times.
//!
//! The test is a sign test. A subject counts as correct on a case if no one way of failing (one comparison, one element,
//! one direction) has a chance over a half. The ways exclude each other, so the chance that any of them shows in `k` of
//! `n` independent runs is at most twice the tail of a fair coin.

use std::cmp::Ordering;

use super::evaluate::Evaluation;
use super::{Evidence, Judgement, Margin};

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

/// The comparison and its variables, and where and how its sides lie furthest apart.
#[derive(PartialEq)]
struct Way {
    sides: Vec<String>,
    places: Vec<i128>,
    furthest: Option<(usize, Ordering)>,
}

impl Way {
    fn of(evidence: &Evidence) -> Self {
        let numbers = |side: usize| Some(evidence.sides.get(side)?.1.array().ok()?.floats());
        let furthest = numbers(0).zip(numbers(1)).and_then(|(left, right)| {
            let gaps =
                left.iter().cycle().zip(right.iter().cycle()).take(left.len().max(right.len())).map(|(a, b)| a - b);
            let (at, gap) = gaps.enumerate().max_by(|a, b| a.1.abs().total_cmp(&b.1.abs()))?;
            Some((at, gap.partial_cmp(&0.0)?))
        });
        Self {
            sides: evidence.sides.iter().map(|(text, _)| text.clone()).collect(),
            // Other variables may hold noisy results, which differ from run to run.
            places: evidence.variables.iter().filter_map(|(_, value)| value.as_int()).collect(),
            furthest,
        }
    }
}

impl Evaluation<'_> {
    /// Stops as soon as the case can't fail. One that fails gets all its runs, to show their spread.
    pub(super) async fn repeated(&mut self, Repeats { runs, needed }: Repeats) -> Judgement {
        let mut ways: Vec<(Way, u32, Box<Evidence>)> = Vec::new();
        let mut seen: Vec<(u32, Evidence)> = Vec::new();
        let (mut margin, mut skipped): (Option<Margin>, _) = (None, None);
        for run in 0..runs {
            (self.run, self.decisive, self.involved) = (run, None, Default::default());
            self.turning.clear();
            match self.once().await {
                Judgement::Held(own) => {
                    margin = Some(own);
                    seen.push((run, self.evidence()));
                }
                Judgement::Violated(evidence) => {
                    seen.push((run, Evidence::clone(&evidence)));
                    match (Way::of(&evidence), &mut ways) {
                        (way, ways) if let Some(at) = ways.iter().position(|it| it.0 == way) => ways[at].1 += 1,
                        (way, ways) => ways.push((way, 1, evidence)),
                    }
                }
                Judgement::Skipped(reason) => skipped = Some(reason),
                other => return other,
            }
            if ways.iter().map(|it| it.1).max().unwrap_or(0) + (runs - run - 1) < needed {
                break;
            }
        }
        let Some((way, count, mut evidence)) = ways.into_iter().max_by_key(|it| it.1).filter(|it| it.1 >= needed)
        else {
            return skipped
                .filter(|_| seen.is_empty())
                .map_or(Judgement::Held(margin.unwrap_or_default()), Judgement::Skipped);
        };
        evidence.driven = self.driven.clone();
        evidence.summary += &format!("; it failed in this way in {count} of {runs} runs");
        let values = |(side, text): (usize, String)| {
            let point = |(run, it): &(u32, Evidence)| {
                let numbers = it.sides.get(side).filter(|own| own.0 == text)?.1.array().ok()?.floats();
                Some([f64::from(run + 1), *numbers.get(way.furthest?.0.checked_rem(numbers.len())?)?])
            };
            let points = Vec::from_iter(seen.iter().filter_map(point));
            (!points.is_empty()).then_some((text, points))
        };
        evidence.spread = way.sides.iter().cloned().enumerate().filter_map(values).collect();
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
