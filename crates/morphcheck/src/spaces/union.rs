//! One space after another.

use super::{Dice, Space};
use crate::shrink::{Edits, Stage, edits, within};

#[derive(Clone)]
pub struct Union<A, B>(pub A, pub B);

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
        self.0.total().saturating_add(self.1.total())
    }

    #[inline]
    fn point(&self, index: u64) -> Self::Point {
        match u128::from(index).checked_sub(self.0.total()) {
            None => Side::First(self.0.point(index)),
            Some(index) => Side::Second(self.1.point(index as u64)),
        }
    }

    /// Each side is as likely, so that a few special values aren't lost beside a large range.
    fn draw(&self, dice: &mut Dice) -> Self::Point {
        if self.1.total() == 0 || (self.0.total() > 0 && dice.rng.bool()) {
            Side::First(self.0.draw(dice))
        } else {
            Side::Second(self.1.draw(dice))
        }
    }

    #[inline]
    fn build(&self, point: &Self::Point) -> Option<A::Case> {
        match point {
            Side::First(point) => self.0.build(point),
            Side::Second(point) => self.1.build(point),
        }
    }

    fn reductions<'a>(&'a self, point: &'a Self::Point, stage: Stage) -> Edits<'a, Self::Point> {
        match point {
            Side::First(point) => within(self.0.reductions(point, stage), |point| Some(Side::First(point))),
            Side::Second(point) => {
                let simplest = if stage == Stage::Size { self.0.total().min(8) as u64 } else { 0 };
                let own = within(self.1.reductions(point, stage), |point| Some(Side::Second(point)));
                Box::new(edits(0..simplest, |index| Some(self.point(index))).chain(own))
            }
        }
    }

    fn fit(&self, point: &Self::Point) -> Self::Point {
        match point {
            Side::First(point) if self.0.total() > 0 => Side::First(self.0.fit(point)),
            Side::Second(point) if self.1.total() > 0 => Side::Second(self.1.fit(point)),
            _ => self.point(0),
        }
    }

    fn describe(&self) -> String {
        format!("{} or {}", self.0.describe(), self.1.describe())
    }
}
