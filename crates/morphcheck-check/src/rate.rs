//! Judges a claim about a rate: exactly where every case ran, and by Clopper and Pearson's interval on a sample.

use morphcheck::results::Verdict;
use morphcheck_report::Rate;
use morphcheck_run::RelationTally;
use morphcheck_run::suite_summary::Allowance;

/// It misses the true share with at most this chance, half on each side.
fn interval(failed: u64, checked: u64, chance: f64) -> [f64; 2] {
    let least = |count: u64| match count {
        0 => 0.0,
        _ => puruspe::invbetai(chance / 2.0, count as f64, (checked - count + 1) as f64),
    };
    [least(failed), 1.0 - least(checked - failed)]
}

/// `left` is the number of cases that were to run and didn't. None if no case was checked.
pub fn rate(tally: &RelationTally, Allowance { share, false_alarm }: Allowance, left: u64) -> Option<Rate> {
    let (failed, checked) = (tally.failed.min(tally.checked), Some(tally.checked).filter(|&it| it > 0)?);
    let [low, high] = match false_alarm {
        Some(chance) => interval(failed, checked, chance),
        None => [failed, failed.saturating_add(left)].map(|count| count as f64 / (checked as f64 + left as f64)),
    };
    let failing = tally.failing.iter().map(|(_, name)| name.clone()).collect();
    Some(Rate { failed, checked, may_fail: share, low, high, confidence: false_alarm.map(|it| 1.0 - it), failing })
}

pub fn verdict(rate: &Rate) -> Verdict {
    match rate {
        _ if rate.high <= rate.may_fail => Verdict::Held,
        _ if rate.low > rate.may_fail => Verdict::Failed,
        _ => Verdict::Inconclusive,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The figures are those of SciPy's `binomtest(...).proportion_ci(0.99)`.
    #[test]
    fn the_interval_is_the_exact_one() {
        for (failed, checked, expected) in [
            (0, 100, [0.0, 0.051604]),
            (30, 1000, [0.017868, 0.046802]),
            (7, 7, [0.469117, 1.0]),
            (500_000, 10_000_000, [0.049823, 0.050178]),
        ] {
            let found = interval(failed, checked, 0.01);
            assert!((0..2).all(|end| (found[end] - expected[end]).abs() < 2e-6), "{failed} of {checked}: {found:?}");
        }
    }
}
