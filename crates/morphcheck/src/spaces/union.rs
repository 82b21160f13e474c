//! Alternatives: one space after another, each sampled by its weight.

use std::sync::Arc;

use super::layers::Layers;
use super::{Choices, Dice, Reader, Space};
use crate::shrink::{Edits, Stage, edits, within};

/// How many of an earlier alternative's first cases shrinking tries.
const SIMPLEST: u64 = 8;

pub fn simplest<S: Space>(space: &S) -> Vec<S::Point> {
    (0..space.total().min(SIMPLEST.into()) as u64).map(|index| space.point(index)).collect()
}

/// An empty alternative is never drawn.
fn share_of(space: &impl Space) -> u64 {
    if space.total() == 0 { 0 } else { space.share() }
}

#[derive(Clone)]
pub struct Union<A, B> {
    first: A,
    second: B,
    shares: [u64; 2],
}

impl<A: Space, B: Space> Union<A, B> {
    pub fn new(first: A, second: B) -> Self {
        Self { shares: [share_of(&first), share_of(&second)], first, second }
    }
}

#[derive(Clone)]
pub enum Side<A, B> {
    First(A),
    Second(B),
}

impl<A: Space, B: Space<Case = A::Case>> Space for Union<A, B> {
    type Case = A::Case;
    type Point = Side<A::Point, B::Point>;

    #[inline]
    fn total(&self) -> u128 {
        self.first.total().saturating_add(self.second.total())
    }

    #[inline]
    fn point(&self, index: u64) -> Self::Point {
        match u128::from(index).checked_sub(self.first.total()) {
            None => Side::First(self.first.point(index)),
            Some(index) => Side::Second(self.second.point(index as u64)),
        }
    }

    /// Sizes don't count, so that a few special values aren't lost beside a large range.
    fn draw(&self, dice: &mut Dice) -> Self::Point {
        if dice.rng.u64(..self.share()) < self.shares[0] {
            Side::First(self.first.draw(dice))
        } else {
            Side::Second(self.second.draw(dice))
        }
    }

    #[inline]
    fn build(&self, point: &Self::Point) -> Option<A::Case> {
        match point {
            Side::First(point) => self.first.build(point),
            Side::Second(point) => self.second.build(point),
        }
    }

    fn reductions<'a>(&'a self, point: &'a Self::Point, stage: Stage) -> Edits<'a, Self::Point> {
        match point {
            Side::First(point) => within(self.first.reductions(point, stage), |point| Some(Side::First(point))),
            Side::Second(point) => {
                let earlier = if stage == Stage::Size { self.first.simplest() } else { Vec::new() };
                let own = within(self.second.reductions(point, stage), |point| Some(Side::Second(point)));
                Box::new(edits(earlier, |point| Some(Side::First(point))).chain(own))
            }
        }
    }

    fn fit(&self, point: &Self::Point) -> Self::Point {
        match point {
            Side::First(point) if self.first.total() > 0 => Side::First(self.first.fit(point)),
            Side::Second(point) if self.second.total() > 0 => Side::Second(self.second.fit(point)),
            _ => self.point(0),
        }
    }

    fn save(&self, point: &Self::Point, choices: &mut Choices) {
        choices.push(matches!(point, Side::Second(_)).into());
        match point {
            Side::First(point) => self.first.save(point, choices),
            Side::Second(point) => self.second.save(point, choices),
        }
    }

    fn load(&self, reader: &mut Reader) -> Option<Self::Point> {
        match reader.index(2)? {
            0 => self.first.load(reader).map(Side::First),
            _ => self.second.load(reader).map(Side::Second),
        }
    }

    fn describe(&self) -> String {
        format!("{} or {}", self.first.describe(), self.second.describe())
    }

    fn share(&self) -> u64 {
        self.shares[0] + self.shares[1]
    }

    fn simplest(&self) -> Vec<Self::Point> {
        let second = self.second.simplest().into_iter().map(Side::Second);
        self.first.simplest().into_iter().map(Side::First).chain(second).collect()
    }
}

/// The cases of each space in turn, as with [`or`](Space::or), for any number of spaces of one type.
///
/// ```
/// use morphcheck::{Space, ints, just, one_of};
///
/// assert!(one_of([ints(0..2), ints(10..12)]).iter().eq([0, 1, 10, 11]));
/// assert!(one_of([just(7).boxed(), ints(0..2).boxed()]).iter().eq([7, 0, 1]));
/// ```
pub fn one_of<S: Space>(spaces: impl IntoIterator<Item = S>) -> impl Space<Case = S::Case> {
    let parts: Arc<[S]> = spaces.into_iter().collect();
    let shares = Layers::new(parts.iter().map(|part| share_of(part).into()));
    OneOf { layers: Layers::new(parts.iter().map(Space::total)), shares, parts }
}

#[derive(Clone)]
struct OneOf<S> {
    parts: Arc<[S]>,
    layers: Layers,
    shares: Layers,
}

impl<S: Space> OneOf<S> {
    fn simplest_before(&self, end: usize) -> Vec<(usize, S::Point)> {
        (0..end).flat_map(|part| self.parts[part].simplest().into_iter().map(move |point| (part, point))).collect()
    }
}

impl<S: Space> Space for OneOf<S> {
    type Case = S::Case;
    type Point = (usize, S::Point);

    fn total(&self) -> u128 {
        self.layers.total()
    }

    fn point(&self, index: u64) -> Self::Point {
        let (part, index) = self.layers.locate(index);
        (part, self.parts[part].point(index))
    }

    fn draw(&self, dice: &mut Dice) -> Self::Point {
        let (part, _) = self.shares.locate(dice.rng.u64(..self.share()));
        (part, self.parts[part].draw(dice))
    }

    fn build(&self, (part, point): &Self::Point) -> Option<S::Case> {
        self.parts[*part].build(point)
    }

    fn reductions<'a>(&'a self, (part, point): &'a Self::Point, stage: Stage) -> Edits<'a, Self::Point> {
        let earlier = self.simplest_before(if stage == Stage::Size { *part } else { 0 });
        let own = within(self.parts[*part].reductions(point, stage), |point| Some((*part, point)));
        Box::new(edits(earlier, Some).chain(own))
    }

    fn fit(&self, (part, point): &Self::Point) -> Self::Point {
        match self.parts.get(*part) {
            Some(space) if space.total() > 0 => (*part, space.fit(point)),
            _ => self.point(0),
        }
    }

    fn save(&self, (part, point): &Self::Point, choices: &mut Choices) {
        choices.push_index(*part);
        self.parts[*part].save(point, choices);
    }

    fn load(&self, reader: &mut Reader) -> Option<Self::Point> {
        let part = reader.index(self.parts.len())?;
        Some((part, self.parts[part].load(reader)?))
    }

    fn describe(&self) -> String {
        let parts = Vec::from_iter(self.parts.iter().map(Space::describe));
        if parts.is_empty() { "nothing".into() } else { parts.join(" or ") }
    }

    fn share(&self) -> u64 {
        self.shares.total() as u64
    }

    fn simplest(&self) -> Vec<Self::Point> {
        self.simplest_before(self.parts.len())
    }
}
