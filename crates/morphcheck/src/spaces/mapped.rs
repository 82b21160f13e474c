//! A space whose cases pass through a function, which may reject them.

use std::sync::Arc;

use super::{Choices, Dice, Reader, Space};
use crate::shrink::{Edits, Stage};

/// How often a sample is drawn again before it is given up as rejected.
const TRIES: usize = 100;

pub struct Mapped<S, F> {
    pub inner: S,
    pub convert: Arc<F>,
    pub filters: bool,
}

impl<S: Clone, F> Clone for Mapped<S, F> {
    fn clone(&self) -> Self {
        Self { inner: self.inner.clone(), convert: Arc::clone(&self.convert), filters: self.filters }
    }
}

impl<S: Space, T: 'static, F: Fn(S::Case) -> Option<T> + Send + Sync + 'static> Space for Mapped<S, F> {
    type Case = T;
    type Point = S::Point;

    #[inline]
    fn total(&self) -> u128 {
        self.inner.total()
    }

    #[inline]
    fn point(&self, index: u64) -> S::Point {
        self.inner.point(index)
    }

    fn draw(&self, dice: &mut Dice) -> S::Point {
        let (mut point, scale) = (self.inner.draw(dice), dice.scale);
        for _ in 0..TRIES {
            if !self.filters || self.build(&point).is_some() {
                break;
            }
            // The filter may accept no small case.
            dice.scale = (dice.scale * 2.0).min(1.0);
            point = self.inner.draw(dice);
        }
        dice.scale = scale;
        point
    }

    #[inline]
    fn build(&self, point: &S::Point) -> Option<T> {
        (self.convert)(self.inner.build(point)?)
    }

    #[inline]
    fn case(&self, index: u64) -> Option<T> {
        (self.convert)(self.inner.case(index)?)
    }

    fn reductions<'a>(&'a self, point: &'a S::Point, stage: Stage) -> Edits<'a, S::Point> {
        self.inner.reductions(point, stage)
    }

    fn fit(&self, point: &S::Point) -> S::Point {
        self.inner.fit(point)
    }

    fn save(&self, point: &Self::Point, choices: &mut Choices) {
        self.inner.save(point, choices);
    }

    fn load(&self, reader: &mut Reader) -> Option<Self::Point> {
        self.inner.load(reader)
    }

    fn describe(&self) -> String {
        self.inner.describe() + if self.filters { ", filtered" } else { "" }
    }

    fn completed(&self, count: u128) -> Option<usize> {
        self.inner.completed(count)
    }

    fn share(&self) -> u64 {
        self.inner.share()
    }

    fn simplest(&self) -> Vec<S::Point> {
        self.inner.simplest()
    }
}
