//! Finds the simplest condition that separates failing cases from passing ones, and confirms it on fresh cases.

use crate::condition::{Condition, FeatureName, Features, Measure, Test, passes};

pub const MODULI: [i128; 10] = [2, 3, 4, 5, 7, 8, 10, 16, 32, 64];
const MOST_TESTS: usize = 3;
const MOST_OPTIONS: usize = 4;
/// Rounds of probes: one to guess from, and the rest to confirm or correct the guess.
const ROUNDS: u64 = 4;
/// With fewer cases on a side, a clean split may be luck.
const FEWEST_PER_SIDE: u64 = 8;
/// How likely it may be that all the failures pass a test by chance.
const MOST_CHANCE: f64 = 0.002;

/// The calls that a case made, and whether it failed.
#[derive(Clone, Debug)]
pub struct Observation {
    pub calls: Vec<Features>,
    pub failed: bool,
}

/// How a condition splits a set of cases.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[cfg_attr(feature = "internal", derive(serde::Serialize, serde::Deserialize))]
#[cfg_attr(feature = "internal", derive(schemars::JsonSchema))]
pub struct Split {
    pub inside: u64,
    pub inside_failed: u64,
    pub outside: u64,
    pub outside_failed: u64,
}

impl Split {
    fn of(condition: &Condition, cases: &[Observation]) -> Self {
        let mut split = Self::default();
        for case in cases {
            let (count, failed) = match condition.accepts(&case.calls) {
                true => (&mut split.inside, &mut split.inside_failed),
                false => (&mut split.outside, &mut split.outside_failed),
            };
            *count += 1;
            *failed += u64::from(case.failed);
        }
        split
    }

    /// Nothing fails outside, most cases fail inside, and the condition accounts for a good share of the passes. The
    /// last keeps out truths such as "the image is not all zeros".
    fn separates(&self) -> bool {
        let inside_passed = self.inside - self.inside_failed;
        self.outside_failed == 0
            && self.inside_failed > 0
            && self.outside > 0
            && self.inside_failed >= 3 * inside_passed
            && 2 * self.outside >= inside_passed
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct Explanation {
    pub condition: Condition,
    /// Counted on cases that played no part in choosing the condition.
    pub split: Split,
}

/// `known` holds the failure and its shrunk form; `probe` gives fresh cases for each round.
pub fn explain(mut known: Vec<Observation>, mut probe: impl FnMut(u64) -> Vec<Observation>) -> Option<Explanation> {
    known.extend(probe(0));
    let (mut condition, mut fresh) = (simplest(&known)?, Vec::new());
    for round in 1..ROUNDS {
        fresh.extend(probe(round));
        let split = Split::of(&condition, &fresh);
        if !split.separates() {
            known.append(&mut fresh);
            condition = simplest(&known)?;
        } else if split.inside_failed.min(split.outside) >= FEWEST_PER_SIDE {
            return Some(Explanation { condition, split });
        }
    }
    None
}

/// The simplest condition that separates these very cases, which is enough when they are all the cases there are.
pub fn explain_all(cases: &[Observation]) -> Option<Explanation> {
    let condition = simplest(cases)?;
    let split = Split::of(&condition, cases);
    (split.inside == split.inside_failed).then_some(Explanation { condition, split })
}

/// What all the failures among these cases have in common, and most of the passes don't. It may have no tests. No fresh
/// cases confirm it, so it has none of the tests that would fit any few failures, such as a list of their sizes.
pub fn in_common(cases: &[Observation]) -> Explanation {
    let is_general = |test: &Test| match test {
        Test::OneOf(options) => matches!(options[0], Measure::Label(_) | Measure::Present),
        Test::Remainder { .. } => false,
        Test::AtLeast(bound) | Test::AtMost(bound) | Test::Above(bound) | Test::Below(bound) => {
            !matches!(bound, Measure::Float(bound) if *bound != 0.0)
        }
        Test::Not(_) | Test::NotMultiple(_) => true,
    };
    let (mut condition, mut inside) = (Condition(Vec::new()), cases.to_vec());
    let failed = cases.iter().filter(|case| case.failed).count();
    while condition.0.len() < 2
        && let Some((left, name, test)) = best_test(&inside, is_general)
    {
        let chance = ((left + failed) as f64 / inside.len() as f64).powi(failed as i32);
        let is_exact = left == 0 && inside.len() >= 20 + failed && test.complexity() <= 2;
        if !is_exact && (chance > MOST_CHANCE || 2 * left > inside.len() - failed) {
            break;
        }
        condition.0.push((name, test));
        inside.retain(|case| condition.accepts(&case.calls));
    }
    let condition = tidied(condition, cases);
    Explanation { split: Split::of(&condition, cases), condition }
}

/// Bounds that leave one value are written as that value. `<= 1` is such a bound where no case has less.
fn tidied(condition: Condition, cases: &[Observation]) -> Condition {
    let mut tidy = condition.clone();
    for (name, test) in &condition.0 {
        let Test::AtMost(bound) = test else { continue };
        let (lower, below) = ((name.clone(), Test::AtLeast(bound.clone())), Test::Below(bound.clone()));
        let is_least = || !cases.iter().flat_map(|case| &case.calls).any(|call| passes(call, name, &below));
        if condition.0.contains(&lower) || (*bound == Measure::Int(1) && is_least()) {
            tidy.0.retain(|other| *other != lower);
            let own = tidy.0.iter_mut().filter(|other| (&other.0, &other.1) == (name, test));
            own.for_each(|own| own.1 = Test::OneOf(vec![bound.clone()]));
        }
    }
    tidy
}

/// Adds tests one at a time, each the one that excludes the most passes while keeping every failure in.
fn simplest(cases: &[Observation]) -> Option<Condition> {
    let mut condition = Condition(Vec::new());
    let mut inside = cases.to_vec();
    while condition.0.len() < MOST_TESTS {
        let passed = inside.iter().filter(|case| !case.failed).count();
        let (left, name, test) = best_test(&inside, |_| true)?;
        // A further test has to earn its place: trimming a few stray passes would only fit the sample.
        let earns = left * 2 <= passed && (passed - left) * 20 >= inside.len();
        if !condition.0.is_empty() && !earns && Split::of(&condition, cases).separates() {
            break;
        }
        for case in &mut inside {
            case.calls.retain(|call| passes(call, &name, &test));
        }
        inside.retain(|case| !case.calls.is_empty());
        condition.0.push((name, test));
        if left == 0 || best_test(&inside, |_| true).is_none() {
            break;
        }
    }
    // A later test can make an earlier one redundant.
    for position in (0..condition.0.len()).rev() {
        let mut shorter = condition.clone();
        shorter.0.remove(position);
        if Split::of(&shorter, cases) == Split::of(&condition, cases) {
            condition = shorter;
        }
    }
    condition = tidied(condition, cases);
    let example = cases.iter().find(|case| case.failed)?.calls.concat();
    condition.0.sort_by_key(|(name, _)| example.iter().position(|(other, _)| other == name));
    Split::of(&condition, cases).separates().then_some(condition)
}

/// Of the tests that every failure passes, the one that leaves the fewest passing cases in, and their number.
fn best_test(cases: &[Observation], is_allowed: impl Fn(&Test) -> bool) -> Option<(usize, FeatureName, Test)> {
    let passed = cases.iter().filter(|case| !case.failed).count();
    let first_failure = cases.iter().find(|case| case.failed)?;
    let names = crate::space::distinct(first_failure.calls.iter().flatten().map(|(name, _)| name));
    let mut found = Vec::new();
    for name in names {
        let measures = |failed: bool| -> Vec<Vec<&Measure>> {
            let cases = cases.iter().filter(|case| case.failed == failed);
            cases.map(|case| case.calls.iter().flatten().filter(|(n, _)| n == name).map(|(_, m)| m).collect()).collect()
        };
        let (failing, passing) = (measures(true), measures(false));
        for test in candidate_tests(name, &failing, &passing) {
            let accepted = |case: &&Vec<&Measure>| case.iter().any(|measure| test.accepts(measure));
            let left = passing.iter().filter(accepted).count();
            if left < passed && is_allowed(&test) && failing.iter().all(|case| accepted(&case)) {
                found.push((left, name.clone(), test));
            }
        }
    }
    found.into_iter().min_by_key(|(left, name, test)| 2 * left + test.complexity() + usize::from(name.summary))
}

fn candidate_tests(name: &FeatureName, failing: &[Vec<&Measure>], passing: &[Vec<&Measure>]) -> Vec<Test> {
    let order = |a: &&Measure, b: &&Measure| a.partial_cmp(b).unwrap_or(std::cmp::Ordering::Equal);
    let lowest = failing.iter().filter_map(|case| case.iter().copied().max_by(order)).min_by(order);
    let highest = failing.iter().filter_map(|case| case.iter().copied().min_by(order)).max_by(order);
    let (Some(lowest), Some(highest)) = (lowest, highest) else { return Vec::new() };
    let passes = || passing.iter().flatten().copied();
    let mut tests = Vec::new();
    let zero = match lowest {
        Measure::Present => return vec![Test::OneOf(vec![Measure::Present])],
        Measure::Label(_) => None,
        Measure::Int(_) => Some(Measure::Int(0)),
        Measure::Float(_) => Some(Measure::Float(0.0)),
    };
    if let Some(zero) = zero {
        tests.extend([Test::AtLeast(lowest.clone()), Test::AtMost(highest.clone())]);
        tests.extend([Test::Above(zero.clone()), Test::Below(zero)]);
        // Between floats there is no next value, so the last one that passes may be the true bound.
        if let Measure::Float(_) = lowest {
            let below = passes().filter(|&m| m < lowest).max_by(order);
            let above = passes().filter(|&m| m > highest).min_by(order);
            tests.extend(below.filter(|m| is_round(m)).cloned().map(Test::Above));
            tests.extend(above.filter(|m| is_round(m)).cloned().map(Test::Below));
        }
    }
    if name.summary {
        // Shrinking pins a lower bound down. An upper one, such as "minimum <= 238", only marks where the sample ended.
        tests.retain(|test| !matches!(test, Test::AtMost(Measure::Int(9..))));
        return tests;
    }
    tests.extend(failing[0].iter().map(|&measure| Test::OneOf(vec![measure.clone()])));
    let mut options: Vec<Measure> = Vec::new();
    for &measure in failing.iter().flatten() {
        if options.len() <= MOST_OPTIONS && !options.contains(measure) && !passes().any(|m| m == measure) {
            options.push(measure.clone());
        }
    }
    if (2..=MOST_OPTIONS).contains(&options.len()) {
        options.sort_by(|a, b| order(&a, &b));
        tests.push(Test::OneOf(options));
    }
    if let Measure::Label(_) = lowest {
        tests.extend(passing.iter().flatten().take(16).map(|&measure| Test::Not(measure.clone())));
    }
    for &measure in &failing[0] {
        if let Measure::Int(number) = measure {
            tests.extend(MODULI.map(|modulus| Test::Remainder { modulus, remainder: number.rem_euclid(modulus) }));
            tests.extend(MODULI.map(Test::NotMultiple));
        }
    }
    tests
}

fn is_round(measure: &Measure) -> bool {
    measure.to_string().len() <= 6
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::random::Stream;

    fn call(width: i128, height: i128) -> Features {
        let name = |name: &str| FeatureName {
            callee: "f".into(),
            owner: "an image".into(),
            name: name.into(),
            summary: false,
        };
        vec![(name("width"), Measure::Int(width)), (name("height"), Measure::Int(height))]
    }

    /// Each case calls `f` on an image and, if `turned`, on its rotation.
    fn explained(turned: bool, broken: impl Fn(i128, i128, u8) -> bool) -> Option<String> {
        let probe = |round: u64| {
            let case = |index| {
                let mut rng = Stream::new(round).at(index);
                let (width, height, luck) = (rng.i128(1..=24), rng.i128(1..=24), rng.u8(..));
                let sizes = &[(width, height), (height, width)][..1 + usize::from(turned)];
                let calls = sizes.iter().map(|&(width, height)| call(width, height)).collect();
                Observation { calls, failed: sizes.iter().any(|&(width, height)| broken(width, height, luck)) }
            };
            (0..400).map(case).collect()
        };
        explain(Vec::new(), probe).map(|found| found.condition.to_string().replace("f is given an image with ", ""))
    }

    #[test]
    fn a_remainder_is_found_through_a_rotation_and_some_lucky_passes() {
        assert_eq!(explained(true, |width, _, luck| width % 4 != 0 && luck > 12).unwrap(), "width % 4 != 0");
    }

    #[test]
    fn thresholds_sets_and_pairs_are_found() {
        assert_eq!(explained(false, |_, height, _| height > 16).unwrap(), "height >= 17");
        assert_eq!(explained(false, |width, _, _| [5, 11, 14].contains(&width)).unwrap(), "width == 5, 11 or 14");
        assert_eq!(explained(false, |w, h, _| w > 12 && h % 2 == 0).unwrap(), "width >= 13 and height % 2 == 0");
    }

    #[test]
    fn what_failures_have_in_common_need_not_be_enough_to_fail_and_is_never_luck() {
        let common = |broken: fn(i128, i128) -> bool| {
            let sizes = (1..=24).flat_map(|width| (1..=24).map(move |height| (width, height)));
            let cases = sizes.map(|(w, h)| Observation { calls: vec![call(w, h)], failed: broken(w, h) });
            in_common(&Vec::from_iter(cases)).condition.to_string()
        };
        assert_eq!(common(|w, h| w % 2 == 1 && (w + h) % 3 == 0), "f is given an image with width % 2 != 0");
        assert_eq!(common(|w, h| (w, h) == (17, 5)), "");
        assert_eq!(common(|_, h| h == 7), "f is given an image with height == 7");
        assert_eq!(common(|w, _| w == 1), "f is given an image with width == 1");
        assert_eq!(common(|w, _| w <= 2), "f is given an image with width <= 2");
    }

    #[test]
    fn nothing_is_said_when_no_feature_separates() {
        assert_eq!(explained(true, |_, _, luck| luck > 128), None);
        assert_eq!(explained(true, |_, _, luck| luck > 10), None);
        assert_eq!(explained(true, |_, _, _| true), None);
    }
}
