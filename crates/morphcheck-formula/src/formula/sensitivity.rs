//! Whether a difference that is large beside two numbers is rounding all the same, because their terms have cancelled.
//!
//! The sizes of the other values can't say: they may have had no part in these two. So the work is done again on inputs
//! that are nudged by a known share, and each number shows how far it follows them. That slope is the size of its own
//! terms, and the tolerance is some last digits of it.
//!
//! Two things spoil a slope, and a second, smaller nudge in the same direction reveals both. At a threshold or a tie a
//! number jumps as far for either nudge; that is no slope. And a running sum or an FFT leaves in a number the rounding
//! of terms that don't belong to it; then it moves at random, and that noise is what it may differ by.
//!
//! A result may be coarser than its terms, as when gaps between timestamps are returned as `float32`. Probes come
//! first, which move such inputs by less than the result's precision holds. A number that follows them exactly was not
//! computed in that precision, and its slope earns it only the inputs' own last digits.

use std::ops::Range;

use super::Tolerance;
use super::nudge::{FINER, INTEGER_STEP, Moved, Nudge};
use super::rounding::{Precision, Scale};
use super::trace::Trace;
use morphcheck_value::kernels::zip;
use morphcheck_value::magnitude;

/// Noise may happen to be zero, so a difference that stays in doubt is measured this often.
const ROUNDS: u64 = 8;
/// The noise of a few terms takes only a few values, and may pass for a jump many times in a row.
const ROUNDS_FOR_NOISE: u64 = 64;
/// Noise may pass for a slope once.
const PROBES: u64 = 2;
/// Past this an integer is a timestamp or an id, and no level of a signal or product of two.
const LARGE_INTEGER: f64 = (1_u64 << 32) as f64;

/// Two numbers that differ by more than their own size allows for. Cancellation may yet explain it.
#[derive(Clone, Debug)]
pub(super) struct Doubt {
    /// Its places in a `Trace`: two if it is complex.
    pub at: Range<usize>,
    /// Those of the array that it stands in.
    pub array: Range<usize>,
    pub error: f64,
    pub precision: Precision,
    pub are_whole: bool,
    /// A zero follows no nudge, so the terms that were meant to cancel in it may not show.
    pub has_zero: bool,
    /// The tolerance where the two don't follow the inputs, so that nothing can be measured.
    pub unmeasured: f64,
}

/// What the nudges have shown of one doubt.
#[derive(Clone, Copy, Default)]
struct Estimate {
    tolerance: f64,
    /// Well above any tolerance that a further nudge could give.
    bound: Option<f64>,
    /// The two followed the arguments smoothly, and stayed as far apart.
    was_steady: bool,
    /// How far apart they are has changed.
    gap_varied: bool,
    /// The gap varied, and is small enough to be rounding noise.
    may_be_noise: bool,
    is_refuted: bool,
    /// By side: how many probes it has followed exactly, and what they allow it.
    probes: [(u64, f64); 2],
}

/// Asks for one nudge after another, until no doubt is left or the rounds are over.
pub(super) struct Measurement {
    doubts: Vec<Doubt>,
    estimates: Vec<Estimate>,
    base: Trace,
    /// The last is the next.
    plan: Vec<Nudge>,
    /// What the latest coarse nudge gave, while its fine one is awaited.
    coarse: Option<(Trace, Moved)>,
    /// One element that differs fails the comparison.
    needs_all: bool,
}

impl Measurement {
    /// `involved` has the values that went into the two sides.
    pub fn new(doubts: Vec<Doubt>, base: Trace, involved: Scale, tolerance: &Tolerance) -> Self {
        let own = Precision::ALL.into_iter().filter(|&it| doubts.iter().any(|doubt| doubt.precision == it));
        let finest = own.clone().next().unwrap_or_default();
        let coarser = involved.precisions().filter(|&it| it > finest).map(|it| (it, false));
        let kinds = Vec::from_iter(coarser.chain(own.map(|it| (it, true))));
        let round = |round| {
            let first = Nudge { round, ..Nudge::default() };
            kinds.iter().map(move |&(precision, takes_finer)| Nudge { precision, takes_finer, ..first })
        };
        let probes =
            (0..PROBES).flat_map(|it| round(2 * it)).filter(|it| it.takes_finer && involved.is_finer(it.precision));
        let probes = probes.map(|it| Nudge { is_probe: true, ..it });
        let mut plan = Vec::from_iter(probes.chain((0..ROUNDS_FOR_NOISE).flat_map(round)));
        plan.reverse();
        let (estimates, needs_all) = (vec![Estimate::default(); doubts.len()], tolerance.fraction == 0.0);
        Self { doubts, estimates, base, plan, coarse: None, needs_all }
    }

    /// The unsettled doubts that this nudge can tell something about.
    fn open(&self, nudge: Nudge) -> impl Iterator<Item = usize> {
        (0..self.doubts.len()).filter(move |&at| {
            let (Doubt { precision, error, .. }, estimate) = (&self.doubts[at], self.estimates[at]);
            let applies = if nudge.takes_finer { *precision == nudge.precision } else { *precision < nudge.precision };
            let has_rounds = match nudge.is_probe {
                true => estimate.probes.iter().any(|it| 2 * it.0 == nudge.round),
                false => nudge.round < ROUNDS || estimate.may_be_noise,
            };
            applies && has_rounds && *error > estimate.tolerance && !estimate.is_refuted
        })
    }

    pub fn next_nudge(&mut self) -> Option<Nudge> {
        if self.estimates.iter().zip(&self.doubts).all(|(it, doubt)| it.is_refuted || doubt.error <= it.tolerance) {
            return None;
        }
        while self.plan.last().is_some_and(|&nudge| self.open(nudge).next().is_none()) {
            self.plan.pop();
        }
        self.plan.last().map(|&nudge| Nudge { is_fine: self.coarse.is_some(), ..nudge })
    }

    /// What the latest nudge gave. None if the work failed under it, or took another course.
    pub fn record(&mut self, outcome: Option<(Trace, Moved)>) {
        let Some(&nudge) = self.plan.last() else { return };
        match (self.coarse.take(), outcome.filter(|(trace, _)| trace.len() == self.base.len())) {
            (Some((coarse, _)), Some((fine, _))) if nudge.is_probe => self.probe(nudge, &coarse, &fine),
            (None, Some((coarse, moved))) if nudge.is_probe && coarse != self.base => {
                self.coarse = Some((coarse, moved));
                return;
            }
            (None, Some(_)) if nudge.is_probe => {}
            (Some((coarse, moved)), Some((fine, _))) => self.weigh(nudge, &coarse, Some(&fine), moved),
            (None, Some((coarse, moved))) => {
                self.weigh(nudge, &coarse, None, moved);
                if nudge.takes_finer && nudge.moves_operands() && self.refute(nudge) && self.needs_all {
                    return self.plan.clear();
                }
                let has_moved = coarse != self.base;
                if self.open(nudge).any(|at| has_moved || self.estimates[at].may_be_noise) {
                    self.coarse = Some((coarse, moved));
                    return;
                }
            }
            (_, None) => {}
        }
        self.plan.pop();
    }

    /// Gives up the doubts that are plainly no rounding, so that a real failure costs few calls.
    fn refute(&mut self, nudge: Nudge) -> bool {
        let is_beyond_bound = |&at: &usize| self.estimates[at].bound.is_some_and(|bound| self.doubts[at].error > bound);
        let refuted = Vec::from_iter(self.open(nudge).filter(is_beyond_bound));
        refuted.iter().for_each(|&at| self.estimates[at].is_refuted = true);
        !refuted.is_empty()
    }

    fn probe(&mut self, nudge: Nudge, coarse: &Trace, fine: &Trace) {
        for open in Vec::from_iter(self.open(nudge)) {
            for (side, (count, allowed)) in self.estimates[open].probes.iter_mut().enumerate() {
                let (mut far, mut noise) = (0.0, 0.0);
                for at in self.doubts[open].at.clone() {
                    let shift = |trace: &Trace| trace.at(at, side) - self.base.at(at, side);
                    far += shift(coarse).abs();
                    noise += (shift(fine) - shift(coarse) / FINER).abs();
                }
                if far > 0.0 && noise <= far / 1024.0 {
                    let last_digits = if nudge.precision == Precision::Double { 0.0 } else { 256.0 * f64::EPSILON };
                    (*count, *allowed) = (*count + 1, allowed.max(16.0 * noise + last_digits * far / nudge.step()));
                }
            }
        }
    }

    /// Raises each open doubt's tolerance by what a nudge has shown: a share of its slope, plus its noise.
    /// It is called after the coarse nudge, and again with `fine` if that was needed too.
    fn weigh(&mut self, nudge: Nudge, coarse: &Trace, fine: Option<&Trace>, moved: Moved) {
        let (step, precision) = (if moved.integers { INTEGER_STEP } else { nudge.step() }, nudge.precision);
        let shift = |trace: &Trace, at: usize, side: usize| {
            Some(trace.at(at, side) - self.base.at(at, side)).filter(|it| it.is_finite()).unwrap_or(0.0)
        };
        let steepest = |places: Range<usize>| {
            let shifts = coarse.beside(&self.base, places).map(|sides| magnitude(&zip(&sides, |a, b| a - b)));
            shifts.fold(0.0, f64::max) / step
        };
        let mut reach: Option<(Range<usize>, f64)> = None;
        for open in Vec::from_iter(self.open(nudge)) {
            let (doubt, estimate) = (&self.doubts[open], &mut self.estimates[open]);
            let (mut slope, mut noise, mut probed, mut is_smooth) = (0.0, 0.0, 0.0, false);
            for (at, side) in doubt.at.clone().flat_map(|at| [(at, 0), (at, 1)]) {
                let (far, near) = (shift(coarse, at, side), fine.map(|fine| shift(fine, at, side)));
                if estimate.probes[side].0 == PROBES && nudge.takes_finer {
                    (probed, is_smooth) = (probed + estimate.probes[side].1, true);
                    continue;
                }
                if near.is_none_or(|near| near.abs() <= far.abs() / 4.0) {
                    slope += far.abs() / step;
                }
                // `log(1 + tiny)` moves in stairs of the last digit of 1, so the fine nudge may leave it where it is.
                is_smooth |= far != 0.0 && near.map_or(moved.integers, |near| near != 0.0 && near != far);
                noise += near.map_or(0.0, |near| near.abs().min((near - far / FINER).abs()).min((near - far).abs()));
            }
            // A step of 1 is too large to tell noise from a curve, so only the slopes in its own array count.
            let (places, mut most) = match moved.integers {
                true => (doubt.array.clone(), precision.residue(64.0 * precision.usual_terms())),
                false => (0..self.base.len(), f64::INFINITY),
            };
            let known = reach.take().filter(|(known, _)| *known == places);
            let (_, steepest) = reach.insert(known.unwrap_or_else(|| (places.clone(), steepest(places))));
            let mut of_neighbours = Precision::Double.residue(steepest.min(LARGE_INTEGER));
            // A determinant that should be zero has no neighbours, and its terms are products of the integers.
            if doubt.has_zero && precision == Precision::Double && moved.integers && moved.largest >= 16.0 {
                of_neighbours = of_neighbours.max(most);
            }
            if noise <= of_neighbours {
                most = most.max(of_neighbours);
            }
            // A residual follows nothing, so the size of its terms shows only in the arguments.
            let terms = steepest.max(match moved.integers {
                false if precision == Precision::Double => (precision.many_terms() * moved.largest / 10.0).max(1.0),
                false => moved.largest / 10.0,
                true if precision == Precision::Double => moved.largest / 10.0,
                true => 0.0,
            });
            let are_whole = doubt.are_whole || (moved.integers && moved.largest > LARGE_INTEGER);
            let share = if are_whole { precision.few_roundings() } else { nudge.digits() * precision.epsilon() };
            let (of_slope, most_noise) = (share * slope + probed, most.min(precision.share() * terms));
            let mut tolerance = of_slope + most_noise.min(16.0 * noise);
            if fine.is_none() {
                // It may be a jump, so it excuses only what usual terms leave.
                tolerance = tolerance.min(precision.residue(precision.usual_terms()));
                let is_still = moved.integers && slope * step <= of_neighbours;
                let least = if is_still { of_neighbours.max(doubt.unmeasured) } else { doubt.unmeasured };
                let bound = least.max(16.0 * of_slope + 4.0 * most_noise);
                estimate.bound = Some(estimate.bound.map_or(bound, |known| known.max(bound)));
                let widening: f64 =
                    doubt.at.clone().map(|at| (shift(coarse, at, 0) - shift(coarse, at, 1)).abs()).sum();
                // Integers have few fine nudges, so the coarse ones have to show an FFT's noise in a zero.
                if is_still {
                    estimate.may_be_noise |= doubt.error <= of_neighbours;
                    if widening >= doubt.error / 2.0 {
                        tolerance = tolerance.max(of_neighbours.min(16.0 * widening));
                    }
                }
                if !nudge.moves_operands() {
                    estimate.gap_varied |= widening >= doubt.error / 2.0;
                    estimate.may_be_noise |= estimate.gap_varied && doubt.error <= most_noise;
                }
            }
            estimate.was_steady |= is_smooth && !nudge.moves_operands();
            let residue = if estimate.gap_varied { doubt.unmeasured } else { 0.0 };
            estimate.tolerance = estimate.tolerance.max(tolerance).max(residue);
        }
    }

    /// For each doubt: its first place, and its tolerance.
    pub fn tolerances(self) -> Vec<(usize, f64)> {
        let has_failed = self.needs_all && self.estimates.iter().any(|it| it.is_refuted);
        let own = |(doubt, estimate): (&Doubt, &Estimate)| {
            // Those that an early failure has left open are not counted in it.
            let is_unsettled = has_failed && !estimate.is_refuted;
            let least = if estimate.was_steady && !doubt.has_zero { 0.0 } else { doubt.unmeasured };
            (doubt.at.start, estimate.tolerance.max(if is_unsettled { estimate.bound.unwrap_or(least) } else { least }))
        };
        self.doubts.iter().zip(&self.estimates).map(own).collect()
    }
}
