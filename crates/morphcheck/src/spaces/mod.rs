//! The spaces of the library: sets of typed cases that can be counted, indexed, sampled and shrunk.

mod boxed;
mod chars;
mod choices;
mod dependent;
mod floats;
mod grids;
mod labelled;
mod layers;
mod mapped;
#[cfg(feature = "pattern")]
mod pattern;
mod permutations;
mod products;
mod recursive;
mod rounder;
mod scalars;
mod sequences;
mod sets;
mod union;
mod vecs;
mod wide;

use std::ops::{Bound, Range, RangeBounds, RangeInclusive};
use std::sync::Arc;

pub use boxed::{AnyPoint, BoxedSpace};
pub use chars::{alphabet, chars, strings};
pub use choices::{Choices, Reader, joint_reductions, read};
pub use dependent::by_size;
pub use floats::{Floats, floats};
pub use grids::Grid;
pub use labelled::Labelled;
#[cfg(feature = "pattern")]
pub use pattern::pattern;
pub use permutations::permutations;
pub use recursive::recursive;
#[cfg(feature = "derive")]
pub use recursive::{node, nothing};
pub use scalars::{bools, ints, just, values};
pub use sequences::Sequences;
pub use union::one_of;
pub use wide::Wide;

use crate::random::{Rng, Stream};
use crate::shrink::{Edits, Stage};

/// A finite set of cases in a fixed order, small ones first.
///
/// Start from [`any`](crate::any), [`ints`], [`floats`], [`chars`] or [`values`], and combine them with the methods
/// here. A tuple of up to twelve spaces is their product; its first part changes slowest, and gives it its sizes.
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

    /// `index` is below the total. A boxed space does this in one call, and allocates no point.
    #[doc(hidden)]
    #[inline]
    fn case(&self, index: u64) -> Option<Self::Case> {
        self.build(&self.point(index))
    }

    #[doc(hidden)]
    fn reductions<'a>(&'a self, point: &'a Self::Point, stage: Stage) -> Edits<'a, Self::Point>;

    /// The nearest point here to one of another space of this type. The total is not zero.
    #[doc(hidden)]
    fn fit(&self, point: &Self::Point) -> Self::Point;

    /// Saved failures hold these choices, so a change to them needs a new format.
    #[doc(hidden)]
    fn save(&self, point: &Self::Point, choices: &mut Choices);

    /// `None` unless the next choices are those of a point of this space.
    #[doc(hidden)]
    fn load(&self, reader: &mut Reader) -> Option<Self::Point>;

    #[doc(hidden)]
    fn describe(&self) -> String;

    /// Its weight as an alternative. A union's is the sum of its parts', which keeps nested unions even.
    #[doc(hidden)]
    fn share(&self) -> u64 {
        1
    }

    /// The first few points of each alternative.
    #[doc(hidden)]
    fn simplest(&self) -> Vec<Self::Point> {
        union::simplest(self)
    }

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
        if u128::from(index) < self.total() { self.case(index) } else { None }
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

    /// What `convert` makes of each case, where it makes anything: a [`map`](Space::map) and a filter in one.
    fn filter_map<T: 'static>(
        self,
        convert: impl Fn(Self::Case) -> Option<T> + Send + Sync + 'static,
    ) -> impl Space<Case = T> {
        mapped::Mapped { inner: self, convert: Arc::new(convert), filters: true }
    }

    /// These cases, then those of `other`. A case that is in both occurs twice.
    ///
    /// Each alternative is sampled equally often, however they are chained, nested or mapped, unless it has a
    /// [`weight`](Space::weight). They shrink towards the first.
    fn or(self, other: impl Space<Case = Self::Case>) -> impl Space<Case = Self::Case> {
        union::Union::new(self, other)
    }

    /// Makes this one alternative, which is sampled `weight` times as often as a plain one.
    ///
    /// `a.weight(3).or(b)` samples 3:1. `a.or(b).weight(1).or(c)` samples 1:1:2.
    ///
    /// # Panics
    ///
    /// If the weight is 0.
    #[track_caller]
    fn weight(self, weight: u32) -> impl Space<Case = Self::Case> {
        assert!(weight > 0, "a weight must be at least 1; leave the alternative out instead");
        Labelled::weighted(self, weight)
    }

    /// `None`, then `Some` of each case. A quarter of the samples are `None`.
    fn options(self) -> impl Space<Case = Option<Self::Case>> {
        Labelled::described(just(()).map(|()| None), "None").or(self.map(Some).weight(3)).weight(1)
    }

    /// The same space, as a type that names only its cases.
    fn boxed(self) -> BoxedSpace<Self::Case> {
        BoxedSpace::new(self)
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

    /// Every string of these characters with one of these lengths, in characters. Its size is that length.
    #[track_caller]
    fn strings(self, lengths: impl RangeBounds<usize>) -> impl Space<Case = String>
    where
        Self: Space<Case = char>,
    {
        let lengths = inclusive(lengths);
        let description = format!("strings, length {}, of {}", span(&lengths), self.describe());
        Labelled::described(self.vecs(lengths).map(String::from_iter), description).repeating()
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
    /// How many nodes the tree that is being drawn has so far.
    nodes: u32,
    /// The seeds from which this sample takes most of its numbers and strings; none in most samples.
    pool: Range<u64>,
}

impl Dice {
    pub(crate) fn new(stream: Stream, index: u64) -> Self {
        let mut rng = stream.at(index);
        let first = rng.u64(..u64::MAX - 4);
        let seeds = if index % 3 == 2 { rng.u64(1..=4) } else { 0 };
        Self { rng, scale: crate::space::scale(index), nodes: 0, pool: first..first + seeds }
    }

    /// Draws a number or a string that may well occur elsewhere in the sample, as one seed gives one value. Many bugs
    /// need a key to come again, which it never would from a large space.
    fn repeating<T>(&mut self, draw: impl FnOnce(&mut Self) -> T) -> T {
        if self.pool.is_empty() || self.rng.u8(..4) == 0 {
            return draw(self);
        }
        let rng = Stream::new(self.rng.u64(self.pool.clone())).at(0);
        draw(&mut Self { rng, scale: self.scale, nodes: self.nodes, pool: 0..0 })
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
pub fn inclusive(sizes: impl RangeBounds<usize>) -> RangeInclusive<usize> {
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
