//! Whether a difference is an iterative solver's noise, for a tolerance that allows that.
//!
//! A solver stops near the answer, so two runs on one problem may differ by far more than rounding. Such a gap has two
//! marks, and both are measured by moving the arguments a few percent each way, alike on both sides. It is small: no more
//! than the results themselves move. And it is rough: it jumps with the number of steps, or falls steeply with the rate
//! of convergence, where a fault's gap follows the data smoothly.

use super::compare::{Difference, trace};
use super::evaluate::Evaluation;
use super::expr::{Comparison, Expr};
use super::nudge::Nudge;
use super::tolerance::Margin;
use crate::stop::{Outcome, skip};
use morphcheck_value::Value;

const PERCENTS: [i8; 10] = [2, 2, 4, 1, 4, 4, 2, 6, 6, 6];
/// Results may differ by as much as moving the data by this percentage moves them.
const ALLOWED_PERCENT: f64 = 2.0;
/// A gap that is still far beyond that after so many rounds is a fault.
const FEWEST_ROUNDS: usize = 4;
const FAR: f64 = 3.0;
/// A gap is rough if its second difference is this share of it.
const ROUGH: f64 = 0.05;
/// A gap within this share of the results is not measured: a solver that ends after a fixed step or two is smooth too.
const NEGLIGIBLE: f64 = 1e-5;
/// A gap beyond this share of the results would hide a fault.
const LOUD: f64 = 0.05;

type Trace = Vec<[f64; 2]>;

fn gap([a, b]: [f64; 2]) -> f64 {
    if a == b || (a.is_nan() && b.is_nan()) { 0.0 } else { a - b }
}

struct Noise {
    base: Trace,
    /// The places of all but pairs of whole numbers.
    fractions: Vec<usize>,
    /// Whole numbers that differ, such as predicted classes. Each is excused once a nudge has changed it.
    labels: Vec<usize>,
    size: f64,
    largest_gap: f64,
    allowed: f64,
    is_rough: bool,
}

impl Noise {
    fn new(base: Trace) -> Self {
        let (mut labels, fractions): (Vec<_>, Vec<_>) =
            (0..base.len()).partition(|&at| base[at].iter().all(|it| it.fract() == 0.0));
        labels.retain(|&at| gap(base[at]) != 0.0);
        let largest_gap = fractions.iter().map(|&at| gap(base[at]).abs()).fold(0.0, f64::max);
        let size = morphcheck_value::magnitude(&Vec::from_iter(fractions.iter().map(|&at| base[at][0])));
        let allowed = NEGLIGIBLE * size;
        Self { size, base, fractions, labels, largest_gap, allowed, is_rough: largest_gap <= allowed }
    }

    fn record(&mut self, percent: i8, [up, down]: [Trace; 2]) {
        let base = &self.base;
        self.labels.retain(|&at| up[at] == base[at] && down[at] == base[at]);
        for &at in &self.fractions {
            let shifts =
                [up[at], down[at]].into_iter().flat_map(|moved| [0, 1].map(|side| moved[side] - base[at][side]));
            let shift = shifts.map(f64::abs).filter(|it| it.is_finite()).fold(0.0, f64::max);
            self.allowed = self.allowed.max(shift * ALLOWED_PERCENT / f64::from(percent));
            self.is_rough |= (gap(up[at]) + gap(down[at]) - 2.0 * gap(base[at])).abs() > ROUGH * self.largest_gap;
        }
    }

    fn explains_all(&self) -> bool {
        self.is_rough && self.largest_gap <= self.allowed && self.labels.is_empty()
    }
}

impl<'a> Evaluation<'a> {
    /// The difference as it was, unless all of it is noise. Noise that is too loud leaves the case undecided.
    pub async fn excuse_noise(
        &mut self,
        comparison: Comparison,
        (expr, sides): (&'a Expr, [&Value; 2]),
        found: Difference,
    ) -> Outcome<Difference> {
        let is_measurable = |base: &Trace| {
            base.iter().all(|&pair| gap(pair).is_finite())
                && found.differing <= base.iter().filter(|&&pair| gap(pair) != 0.0).count() as u64
        };
        let base =
            trace(comparison, sides).map(|it| it.pairs()).filter(|it| found.mismatch.is_none() && is_measurable(it));
        let Some(mut noise) = base.filter(|_| !comparison.is_order()).map(Noise::new) else { return Ok(found) };
        for (round, percent) in PERCENTS.into_iter().enumerate() {
            if noise.explains_all() || (round >= FEWEST_ROUNDS && noise.largest_gap > FAR * noise.allowed) {
                break;
            }
            let mut traces = Vec::new();
            for percent in [percent, -percent] {
                let nudge = Nudge { round: round as u64, percent, ..Nudge::default() };
                let trace = self.nudged_trace(comparison, expr, nudge).await.map(|it| it.0.pairs());
                traces.extend(trace.filter(|it| it.len() == noise.base.len()));
            }
            if let Ok(both) = traces.try_into() {
                noise.record(percent, both);
            }
        }
        match noise.explains_all() {
            true if noise.largest_gap > LOUD * noise.size => skip("the results are too noisy to tell"),
            true => {
                Ok(Difference::excused(found.compared, Margin { error: noise.largest_gap, tolerance: noise.allowed }))
            }
            false => Ok(found),
        }
    }
}
