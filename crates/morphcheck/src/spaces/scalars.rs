//! Booleans, integers and listed values.

use std::marker::PhantomData;
use std::ops::{Bound, RangeBounds};
use std::sync::Arc;

use super::{Choices, Dice, Reader, Space};
use crate::shrink::{Edits, Stage, edits, no_edits, towards};

/// `false` and `true`.
pub fn bools() -> impl Space<Case = bool> + Copy {
    Bools
}

#[derive(Clone, Copy)]
struct Bools;

impl Space for Bools {
    type Case = bool;
    type Point = bool;

    #[inline]
    fn total(&self) -> u128 {
        2
    }

    #[inline]
    fn point(&self, index: u64) -> bool {
        index != 0
    }

    #[inline]
    fn draw(&self, dice: &mut Dice) -> bool {
        dice.rng.bool()
    }

    #[inline]
    fn build(&self, &point: &bool) -> Option<bool> {
        Some(point)
    }

    fn reductions(&self, &point: &bool, stage: Stage) -> Edits<'_, bool> {
        edits((point && stage == Stage::Values).then_some(false), Some)
    }

    fn fit(&self, &point: &bool) -> bool {
        point
    }

    fn save(&self, &point: &bool, choices: &mut Choices) {
        choices.push(point.into());
    }

    fn load(&self, reader: &mut Reader) -> Option<Self::Point> {
        Some(reader.index(2)? == 1)
    }

    fn describe(&self) -> String {
        "bool".into()
    }
}

/// A primitive integer of up to 64 bits.
pub trait Integer: Copy + Send + Sync + 'static {
    const LIMITS: (i128, i128);
    fn widen(self) -> i128;
    fn narrow(wide: i128) -> Self;
}

macro_rules! integers {
    ($($type:ty)*) => {$(
        impl Integer for $type {
            const LIMITS: (i128, i128) = (Self::MIN as i128, Self::MAX as i128);
            #[inline]
            fn widen(self) -> i128 {
                self as i128
            }
            #[inline]
            fn narrow(wide: i128) -> Self {
                wide as Self
            }
        }
    )*};
}
integers!(i8 i16 i32 i64 isize u8 u16 u32 u64 usize);

/// The integers in a range, of any primitive type of up to 64 bits, from the one nearest zero outwards.
///
/// ```
/// use morphcheck::{Space, ints};
///
/// assert!(ints(-1..=3).iter().eq([0, 1, -1, 2, 3]));
/// assert_eq!(ints::<u8>(..).count(), Some(256));
/// ```
pub fn ints<T: Integer>(range: impl RangeBounds<T>) -> impl Space<Case = T> + Copy {
    let end = |bound: Bound<&T>, inwards, limit| match bound {
        Bound::Included(end) => end.widen(),
        Bound::Excluded(end) => end.widen() + inwards,
        Bound::Unbounded => limit,
    };
    let (low, high) = (end(range.start_bound(), 1, T::LIMITS.0), end(range.end_bound(), -1, T::LIMITS.1));
    Ints { low, high, origin: low.max(0).min(high), of: PhantomData }
}

#[derive(Clone, Copy)]
struct Ints<T> {
    low: i128,
    high: i128,
    origin: i128,
    of: PhantomData<T>,
}

impl<T: Integer> Space for Ints<T> {
    type Case = T;
    type Point = T;

    #[inline]
    fn total(&self) -> u128 {
        (self.high - self.low + 1).max(0) as u128
    }

    #[inline]
    fn point(&self, index: u64) -> T {
        let (index, above, below) = (i128::from(index), self.high - self.origin, self.origin - self.low);
        let step = match index {
            _ if index > 2 * below => index - below,
            _ if index > 2 * above => above - index,
            _ if index & 1 == 1 => (index + 1) >> 1,
            _ => -(index >> 1),
        };
        T::narrow(self.origin + step)
    }

    fn draw(&self, dice: &mut Dice) -> T {
        let last = (self.high - self.low) as u64;
        dice.repeating(|dice| {
            // The last indices are all at one end of a lopsided range, and every signed type's is lopsided.
            if last >= 16 && dice.rng.u8(..16) == 0 {
                return T::narrow([self.low, self.high, self.origin][dice.rng.usize(..3)]);
            }
            self.point(dice.up_to(last))
        })
    }

    #[inline]
    fn build(&self, &point: &T) -> Option<T> {
        Some(point)
    }

    fn reductions(&self, point: &T, stage: Stage) -> Edits<'_, T> {
        if stage == Stage::Size {
            return no_edits();
        }
        let value = point.widen();
        let positive = (value < 0 && -value <= self.high).then_some(-value);
        edits(towards(value, self.origin).into_iter().chain(positive), |wide| Some(T::narrow(wide)))
    }

    fn fit(&self, point: &T) -> T {
        T::narrow(point.widen().clamp(self.low, self.high))
    }

    fn save(&self, point: &T, choices: &mut Choices) {
        choices.push_integer(point.widen());
    }

    fn load(&self, reader: &mut Reader) -> Option<Self::Point> {
        reader.word().filter(|word| (self.low..=self.high).contains(word)).map(T::narrow)
    }

    fn describe(&self) -> String {
        format!("{} to {}", self.low, self.high)
    }
}

/// One value.
pub fn just<T: Clone + Send + Sync + 'static>(value: T) -> impl Space<Case = T> {
    values([value])
}

/// The listed values. They shrink towards the first.
pub fn values<T: Clone + Send + Sync + 'static>(values: impl IntoIterator<Item = T>) -> impl Space<Case = T> {
    Values(values.into_iter().collect())
}

#[derive(Clone)]
struct Values<T>(Arc<[T]>);

impl<T: Clone + Send + Sync + 'static> Space for Values<T> {
    type Case = T;
    type Point = usize;

    #[inline]
    fn total(&self) -> u128 {
        self.0.len() as u128
    }

    #[inline]
    fn point(&self, index: u64) -> usize {
        index as usize
    }

    fn draw(&self, dice: &mut Dice) -> usize {
        dice.rng.usize(..self.0.len())
    }

    #[inline]
    fn build(&self, &at: &usize) -> Option<T> {
        Some(self.0[at].clone())
    }

    fn reductions(&self, &at: &usize, stage: Stage) -> Edits<'_, usize> {
        if stage == Stage::Size { no_edits() } else { edits(towards(at as i128, 0), |at| Some(at as usize)) }
    }

    fn fit(&self, &at: &usize) -> usize {
        at.min(self.0.len() - 1)
    }

    fn save(&self, &at: &usize, choices: &mut Choices) {
        choices.push_index(at);
    }

    fn load(&self, reader: &mut Reader) -> Option<Self::Point> {
        reader.index(self.0.len())
    }

    fn describe(&self) -> String {
        crate::words::counted(self.0.len() as u64, "listed value")
    }
}
