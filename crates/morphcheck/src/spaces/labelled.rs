//! The same cases as another space, described or sampled in another way.

use std::sync::Arc;

use super::{Choices, Dice, Reader, Space};
use crate::shrink::{Edits, Stage};

#[derive(Clone)]
pub struct Labelled<S> {
    inner: S,
    weight: u32,
    description: Option<Arc<str>>,
    repeats: bool,
}

impl<S> Labelled<S> {
    pub fn weighted(inner: S, weight: u32) -> Self {
        Self { inner, weight, description: None, repeats: false }
    }

    /// It counts as one alternative, whatever it is made of.
    pub fn described(inner: S, description: impl Into<Arc<str>>) -> Self {
        Self { inner, weight: 1, description: Some(description.into()), repeats: false }
    }

    /// Its cases come again within a sample, as numbers do.
    pub fn repeating(self) -> Self {
        Self { repeats: true, ..self }
    }
}

impl<S: Space> Space for Labelled<S> {
    type Case = S::Case;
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
        if self.repeats { dice.repeating(|dice| self.inner.draw(dice)) } else { self.inner.draw(dice) }
    }

    #[inline]
    fn build(&self, point: &S::Point) -> Option<S::Case> {
        self.inner.build(point)
    }

    #[inline]
    fn case(&self, index: u64) -> Option<S::Case> {
        self.inner.case(index)
    }

    fn reductions<'a>(&'a self, point: &'a S::Point, stage: Stage) -> Edits<'a, S::Point> {
        self.inner.reductions(point, stage)
    }

    fn fit(&self, point: &S::Point) -> S::Point {
        self.inner.fit(point)
    }

    fn save(&self, point: &S::Point, choices: &mut Choices) {
        self.inner.save(point, choices);
    }

    fn load(&self, reader: &mut Reader) -> Option<S::Point> {
        self.inner.load(reader)
    }

    fn describe(&self) -> String {
        self.description.as_deref().map_or_else(|| self.inner.describe(), String::from)
    }

    fn completed(&self, count: u128) -> Option<usize> {
        self.inner.completed(count)
    }

    fn share(&self) -> u64 {
        self.weight.into()
    }

    fn simplest(&self) -> Vec<S::Point> {
        self.inner.simplest()
    }
}
