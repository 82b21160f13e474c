//! Ranges of floats, with their edge values.

use std::fmt::{Debug, LowerExp};
use std::ops::{Bound, RangeBounds};
use std::str::FromStr;
use std::sync::Arc;

use super::rounder::rounder;
use super::{Choices, Dice, Reader, Space};
use crate::shrink::{Edits, Stage, edits, no_edits};
use crate::space::distinct;

/// `f32` or `f64`.
pub trait Float: Copy + Debug + LowerExp + FromStr + Send + Sync + 'static {
    /// The least above zero, the least normal, the epsilon, and the first whose successor is two away.
    const EDGES: [f64; 4];
    fn widen(self) -> f64;
    fn narrow(wide: f64) -> Self;
    /// Its place among the floats in order: 0 for zero, and -1 for negative zero.
    fn rank(self) -> i128;
    /// `None` if the type has no such rank.
    fn ranked(rank: i128) -> Option<Self>;
}

macro_rules! float {
    ($type:ident $bits:ident) => {
        impl Float for $type {
            const EDGES: [f64; 4] = [
                Self::from_bits(1) as f64,
                Self::MIN_POSITIVE as f64,
                Self::EPSILON as f64,
                (1_u64 << Self::MANTISSA_DIGITS) as f64,
            ];
            #[inline]
            fn widen(self) -> f64 {
                self.into()
            }
            #[inline]
            fn narrow(wide: f64) -> Self {
                wide as Self
            }
            #[inline]
            fn rank(self) -> i128 {
                let bits = self.to_bits() as $bits;
                (if bits < 0 { bits ^ $bits::MAX } else { bits }).into()
            }
            #[inline]
            fn ranked(rank: i128) -> Option<Self> {
                let rank = $bits::try_from(rank).ok()?;
                Some(Self::from_bits((if rank < 0 { rank ^ $bits::MAX } else { rank }) as _))
            }
        }
    };
}
float!(f32 i32);
float!(f64 i64);

/// A step that visits each of `count` places on a circle once, and spreads them evenly from the start.
fn stride(count: u128) -> u128 {
    fn gcd(a: u128, b: u128) -> u128 {
        if b == 0 { a } else { gcd(b, a % b) }
    }
    let golden = (count as f64 * 0.618_033_988_749_895) as u128;
    (golden..count).find(|&step| gcd(step, count) == 1).unwrap_or(1)
}

/// The floats in a range. They shrink to round numbers.
///
/// Samples mix the range's ends, zeros, subnormals, whole numbers, evenly spread values and values of every magnitude.
/// An open end stops at the largest finite float. `0.0..` has no negative zero.
///
/// ```
/// use morphcheck::{check, floats};
///
/// let report = check(floats(-1e6..1e6)).relation("small", |&x| x < 1234.5).run();
/// assert_eq!(report.failures()[0].case(), Some(&2000.0));
/// ```
///
/// # Panics
///
/// If an end is NaN.
#[track_caller]
pub fn floats<T: Float>(range: impl RangeBounds<T>) -> Floats<T> {
    let ends = [range.start_bound(), range.end_bound()];
    let is_nan = |end: &Bound<&T>| matches!(end, Bound::Included(end) | Bound::Excluded(end) if end.widen().is_nan());
    assert!(!ends.iter().any(is_nan), "a range of floats can't end at NaN; `with_nan()` adds one");
    let rank = |wide| T::narrow(wide).rank();
    let end = |bound: Bound<&T>, inwards: i128| match bound {
        Bound::Included(end) => end.rank(),
        // The zeros are equal, so both are left out.
        Bound::Excluded(end) if end.widen() == 0.0 => rank(0.0_f64.copysign(inwards as f64)) + inwards,
        Bound::Excluded(end) => end.rank() + inwards,
        Bound::Unbounded => rank(-f64::INFINITY * inwards as f64) + inwards,
    };
    let (first, last) = (end(ends[0], 1), end(ends[1], -1));
    let (low, high) = (first.max(rank(f64::NEG_INFINITY) + 1), last.min(rank(f64::INFINITY) - 1));

    let signed = |sizes: &[f64]| Vec::from_iter(sizes.iter().flat_map(|&size| [rank(size), rank(-size)]));
    let round = [0.0, 1.0, -1.0, 2.0, 0.5, 0.1, 10.0].map(rank);
    let edges = [&round[..], &[low, high, rank(-0.0), low + 1, high - 1], &signed(&T::EDGES)].concat();
    let edges = distinct(edges.into_iter().filter(|rank| (low..=high).contains(rank)));
    let mut ascending = edges.clone();
    ascending.sort_unstable();
    let infinities = signed(&[f64::INFINITY]).into_iter().filter(|rank| (first..=last).contains(rank));
    let specials = infinities.filter_map(T::ranked).collect();
    let stride = stride((high - low + 1).max(0) as u128 - edges.len() as u128);
    Floats { low, high, stride, edges: edges.into(), ascending: ascending.into(), specials }
}

/// A range of floats. Made by [`floats`].
#[derive(Clone, Debug)]
pub struct Floats<T> {
    /// The ranks of the finite ends.
    low: i128,
    high: i128,
    stride: u128,
    /// The ranks of the values that come first, and the same in order.
    edges: Arc<[i128]>,
    ascending: Arc<[i128]>,
    /// The infinities and NaN, if they were asked for.
    specials: Vec<T>,
}

impl<T: Float> Floats<T> {
    /// Adds NaN.
    pub fn with_nan(self) -> Self {
        self.with(f64::NAN)
    }

    /// Adds both infinities. A range such as `0.0..=f64::INFINITY` has just the one.
    pub fn with_infinities(self) -> Self {
        self.with(f64::INFINITY).with(f64::NEG_INFINITY)
    }

    fn with(mut self, special: f64) -> Self {
        let special = T::narrow(special);
        if !self.has(special) {
            self.specials.push(special);
        }
        self
    }

    fn has(&self, value: T) -> bool {
        (self.low..=self.high).contains(&value.rank()) || self.specials.iter().any(|it| it.rank() == value.rank())
    }

    fn finite(&self) -> u128 {
        (self.high - self.low + 1).max(0) as u128
    }

    fn at(&self, rank: i128) -> T {
        T::ranked(rank.clamp(self.low, self.high)).expect("the ends are floats")
    }

    fn sample(&self, dice: &mut Dice) -> T {
        if self.finite() == 0 || (!self.specials.is_empty() && dice.rng.u8(..10) == 0) {
            return self.specials[dice.rng.usize(..self.specials.len())];
        }
        let reach = [10.0, 1e3, 1e6][dice.rng.usize(..3)];
        let wide = match dice.rng.u8(..16) {
            0..2 => return self.at(self.edges[dice.rng.usize(..self.edges.len())]),
            2..4 => return self.at(dice.rng.i128(self.low..=self.high)),
            4 => self.spread(reach, dice).round(),
            5 => (self.spread(reach, dice) * 4.0).round() / 4.0,
            6..9 => self.spread(reach, dice),
            // Evenly spread over all floats, nearly every value would be huge.
            _ if self.at(self.low).widen().abs().max(self.at(self.high).widen()) > 1e30 => {
                let reach = if dice.rng.u8(..4) == 0 { f64::INFINITY } else { reach * reach };
                self.spread(reach, dice)
            }
            _ => self.spread(f64::INFINITY, dice),
        };
        self.at(T::narrow(wide).rank())
    }

    /// Evenly spread over the part of the range that is within `reach` of its value nearest zero.
    fn spread(&self, reach: f64, dice: &mut Dice) -> f64 {
        let origin = self.at(0).widen();
        let reach = reach * origin.abs().max(1.0);
        let low = self.at(self.low).widen().max(origin - reach);
        let high = self.at(self.high).widen().min(origin + reach);
        // The width of a range may overflow, which this never computes.
        let share = dice.rng.f64();
        low * (1.0 - share) + high * share
    }
}

impl<T: Float> Space for Floats<T> {
    type Case = T;
    type Point = T;

    fn total(&self) -> u128 {
        self.finite() + self.specials.len() as u128
    }

    /// The edges come first, and the rest are shuffled: in order, a walk would never get past the subnormals.
    fn point(&self, index: u64) -> T {
        let (index, edges) = (u128::from(index), self.edges.len() as u128);
        let Some(later) = index.checked_sub(edges) else { return self.at(self.edges[index as usize]) };
        let Some(later) = later.checked_sub(self.specials.len() as u128) else { return self.specials[later as usize] };
        let rest = self.finite() - edges;
        let rank = self.low + ((later + 1) * self.stride % rest) as i128;
        self.at(self.ascending.iter().fold(rank, |rank, &edge| rank + i128::from(edge <= rank)))
    }

    fn draw(&self, dice: &mut Dice) -> T {
        let value = dice.repeating(|dice| self.sample(dice));
        // Where values repeat, they should also cancel.
        let opposite = T::narrow(-value.widen());
        if !dice.pool.is_empty() && dice.rng.u8(..4) == 0 && self.has(opposite) { opposite } else { value }
    }

    #[inline]
    fn build(&self, &point: &T) -> Option<T> {
        Some(point)
    }

    fn reductions(&self, &point: &T, stage: Stage) -> Edits<'_, T> {
        if stage == Stage::Size {
            return no_edits();
        }
        let known = self.edges.iter().map(|&rank| self.at(rank)).chain(self.specials.iter().copied());
        edits(rounder(point, known).into_iter().filter(|&value| self.has(value)), Some)
    }

    fn fit(&self, &point: &T) -> T {
        match self.finite() {
            _ if self.has(point) => point,
            0 => self.point(0),
            _ => self.at(point.rank()),
        }
    }

    fn save(&self, point: &T, choices: &mut Choices) {
        choices.push(point.rank());
    }

    fn load(&self, reader: &mut Reader) -> Option<T> {
        T::ranked(reader.word()?).filter(|&value| self.has(value))
    }

    fn describe(&self) -> String {
        let range = (self.finite() > 0).then(|| format!("{:?} to {:?}", self.at(self.low), self.at(self.high)));
        let parts = Vec::from_iter(range.into_iter().chain(self.specials.iter().map(|it| format!("{it:?}"))));
        if parts.is_empty() { "no floats".into() } else { crate::words::listed(parts, "or") }
    }
}
