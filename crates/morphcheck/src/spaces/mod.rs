//! The spaces of the library: sets of typed cases that can be counted, indexed, sampled and shrunk.

mod dependent;
mod grids;
mod layers;
mod mapped;
mod permutations;
mod products;
mod scalars;
mod sets;
mod union;
mod vecs;

use std::ops::{Bound, RangeBounds, RangeInclusive};
use std::sync::Arc;

pub use dependent::by_size;
pub use grids::Grid;
pub use permutations::permutations;
pub use scalars::{bools, ints, values};

use crate::random::{Rng, Stream};
use crate::shrink::{Edits, Stage};

/// A finite set of cases in a fixed order, small ones first.
///
/// Start from [`ints`], [`bools`], [`values`] or [`permutations`], and combine them with the methods here. A tuple of
/// up to eight spaces is their product; its first part changes slowest, and gives the product its sizes.
///
/// ```
/// use morphcheck::{Space, bools, ints};
///
/// let space = (ints(0..10).vecs(0..=3), bools());
/// assert_eq!(space.count(), Some(2_222));
/// assert_eq!(space.nth(5), Some((vec![1], true)));
/// ```
///
/// The trait is sealed. For a type of your own, [`map`](Space::map) a space of its parts; it then shrinks as they do.
pub trait Space: Clone + Send + Sync + 'static {
    /// The type of a member.
    type Case: 'static;

    /// The choices that make a case. Shrinking edits these, and so sees through `map`.
    #[doc(hidden)]
    type Point: Clone + Send + Sync + 'static;

    /// The number of points, saturating. Since an index has 64 bits, arithmetic on a saturated total still finds it.
    #[doc(hidden)]
    fn total(&self) -> u128;

    /// `index` is below the total.
    #[doc(hidden)]
    fn point(&self, index: u64) -> Self::Point;

    /// The total is not zero.
    #[doc(hidden)]
    fn draw(&self, dice: &mut Dice) -> Self::Point;

    /// `None` when a filter rejects the point.
    #[doc(hidden)]
    fn build(&self, point: &Self::Point) -> Option<Self::Case>;

    #[doc(hidden)]
    fn reductions<'a>(&'a self, point: &'a Self::Point, stage: Stage) -> Edits<'a, Self::Point>;

    /// The nearest point here to one of another space of this type. The total is not zero.
    #[doc(hidden)]
    fn fit(&self, point: &Self::Point) -> Self::Point;

    #[doc(hidden)]
    fn describe(&self) -> String;

    /// The largest size whose points are all among the first `count`, for a space that has sizes.
    #[doc(hidden)]
    fn completed(&self, _count: u128) -> Option<usize> {
        None
    }

    /// How many cases there are, without walking them; `None` from 2¹²⁸ − 1 up. With a filter, an upper bound.
    fn count(&self) -> Option<u128> {
        Some(self.total()).filter(|&total| total != u128::MAX)
    }

    /// The case at `index`, built without those before it; `None` past the end, or where a filter rejects it.
    fn nth(&self, index: u64) -> Option<Self::Case> {
        if u128::from(index) < self.total() { self.build(&self.point(index)) } else { None }
    }

    /// Every case, in order.
    fn iter(&self) -> impl Iterator<Item = Self::Case> {
        (0..=u64::MAX).take_while(|&index| u128::from(index) < self.total()).filter_map(|index| self.nth(index))
    }

    /// Each case, passed through `convert`.
    fn map<T: 'static>(self, convert: impl Fn(Self::Case) -> T + Send + Sync + 'static) -> impl Space<Case = T> {
        mapped::Mapped { inner: self, convert: Arc::new(move |case| Some(convert(case))), filters: false }
    }

    /// The cases that `keep` accepts. The others keep their indices, and no relation sees or counts them.
    fn filter(self, keep: impl Fn(&Self::Case) -> bool + Send + Sync + 'static) -> impl Space<Case = Self::Case> {
        mapped::Mapped { inner: self, convert: Arc::new(move |case| keep(&case).then_some(case)), filters: true }
    }

    /// These cases, then those of `other`. A case that is in both occurs twice.
    fn or(self, other: impl Space<Case = Self::Case>) -> impl Space<Case = Self::Case> {
        union::Union(self, other)
    }

    /// For each case, the cases of a space that depends on it.
    ///
    /// ```
    /// use morphcheck::{Space, bools, ints};
    ///
    /// let with_a_position = ints(1..=3).flat_map(|n| (bools().vecs(n..=n), ints(0..n)));
    /// assert_eq!(with_a_position.count(), Some(2 + 4 * 2 + 8 * 3));
    /// ```
    ///
    /// # Panics
    ///
    /// If this space has more than 2²⁰ cases, since `inner` is called at once for each.
    #[track_caller]
    fn flat_map<S: Space>(self, inner: impl Fn(Self::Case) -> S) -> impl Space<Case = S::Case> {
        dependent::Dependent::over(&self, inner)
    }

    /// Every array of `N` cases: `bools().array::<16>()` is every `[bool; 16]`.
    fn array<const N: usize>(self) -> impl Space<Case = [Self::Case; N]> {
        products::Array::<Self, N>(self)
    }

    /// Every vector of cases with one of these lengths. Its size is its length.
    ///
    /// # Panics
    ///
    /// Here and wherever sizes are given, if the range has no end.
    #[track_caller]
    fn vecs(self, lengths: impl RangeBounds<usize>) -> impl Space<Case = Vec<Self::Case>> {
        vecs::Vecs::new(self, inclusive(lengths))
    }

    /// Every set of so many cases, as a vector in this space's order. Its size is its length.
    ///
    /// # Panics
    ///
    /// If this space has more than 2⁶⁴ cases.
    #[track_caller]
    fn sets(self, sizes: impl RangeBounds<usize>) -> impl Space<Case = Vec<Self::Case>> {
        sets::Sets::new(self, inclusive(sizes))
    }

    /// Every [`Grid`] of cases with one of these widths and heights. Its size is its longer side.
    #[track_caller]
    fn grids(
        self,
        widths: impl RangeBounds<usize>,
        heights: impl RangeBounds<usize>,
    ) -> impl Space<Case = Grid<Self::Case>> {
        grids::Grids::new(self, inclusive(widths), inclusive(heights))
    }
}

/// The randomness of one sample. Other crates can't name this type, which seals [`Space`].
#[derive(Debug)]
pub struct Dice {
    rng: Rng,
    scale: f64,
}

impl Dice {
    pub(crate) fn new(stream: Stream, index: u64) -> Self {
        Self { rng: stream.at(index), scale: crate::space::scale(index) }
    }

    /// One of `sizes`, small for an early sample.
    fn size(&mut self, sizes: &RangeInclusive<usize>) -> usize {
        let span = sizes.end() - sizes.start();
        sizes.start() + self.rng.usize(..=span.min((span as f64 * self.scale).ceil() as usize))
    }

    /// A number up to `last`. Uniform draws from a wide range would never be small, equal or at an end.
    fn up_to(&mut self, last: u64) -> u64 {
        match self.rng.u8(..16) {
            _ if last < 16 => self.rng.u64(..=last),
            0 => last - self.rng.u64(..2),
            1..=4 => self.rng.u64(..=last) >> self.rng.u32(..=last.ilog2()),
            _ => self.rng.u64(..=last.min((last as f64 * self.scale).ceil() as u64)),
        }
    }
}

#[track_caller]
fn inclusive(sizes: impl RangeBounds<usize>) -> RangeInclusive<usize> {
    let first = match sizes.start_bound() {
        Bound::Included(&first) => first,
        Bound::Excluded(&before) => before + 1,
        Bound::Unbounded => 0,
    };
    match sizes.end_bound() {
        Bound::Included(&last) => first..=last,
        Bound::Excluded(0) => RangeInclusive::new(1, 0),
        Bound::Excluded(&end) => first..=end - 1,
        Bound::Unbounded => panic!("a range of sizes needs an end, as in `{first}..={}`", first + 8),
    }
}

fn span(sizes: &RangeInclusive<usize>) -> String {
    if sizes.start() == sizes.end() { sizes.end().to_string() } else { format!("{}-{}", sizes.start(), sizes.end()) }
}

/// Takes the lowest digit off an index, in 64 bits because wider division is several times slower.
#[inline]
fn take_digit(index: &mut u64, radix: u128) -> u64 {
    let Ok(radix) = u64::try_from(radix) else { return std::mem::take(index) };
    let digit = *index % radix;
    *index /= radix;
    digit
}

#[inline]
fn power(base: u128, exponent: usize) -> u128 {
    base.saturating_pow(exponent.min(128) as u32)
}
