//! A space whose type names only its cases.

use std::any::Any;
use std::fmt;
use std::sync::Arc;

use super::{Choices, Dice, Reader, Space};
use crate::shrink::{Edits, Stage, within};

pub type AnyPoint = Arc<dyn Any + Send + Sync>;

/// Any space of `T`, for branches, lists and recursion. Made by [`Space::boxed`].
pub struct BoxedSpace<T> {
    inner: Arc<dyn Erased<T>>,
    /// Kept, since a recursive space would take exponential time to count.
    total: u128,
}

impl<T> BoxedSpace<T> {
    pub(super) fn new(space: impl Space<Case = T>) -> Self {
        Self { total: space.total(), inner: Arc::new(Holder(space)) }
    }
}

impl<T> Clone for BoxedSpace<T> {
    fn clone(&self) -> Self {
        Self { inner: Arc::clone(&self.inner), total: self.total }
    }
}

impl<T> fmt::Debug for BoxedSpace<T> {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.debug_tuple("BoxedSpace").field(&self.inner.describe()).finish()
    }
}

/// The part of [`Space`] that a trait object can have.
trait Erased<T>: Send + Sync {
    fn point(&self, index: u64) -> AnyPoint;
    fn draw(&self, dice: &mut Dice) -> AnyPoint;
    fn build(&self, point: &AnyPoint) -> Option<T>;
    fn case(&self, index: u64) -> Option<T>;
    fn reductions<'a>(&'a self, point: &'a AnyPoint, stage: Stage) -> Edits<'a, AnyPoint>;
    fn fit(&self, point: &AnyPoint) -> AnyPoint;
    fn save(&self, point: &AnyPoint, choices: &mut Choices);
    fn load(&self, reader: &mut Reader) -> Option<AnyPoint>;
    fn describe(&self) -> String;
    fn completed(&self, count: u128) -> Option<usize>;
    fn share(&self) -> u64;
    fn simplest(&self) -> Vec<AnyPoint>;
}

struct Holder<S>(S);

fn erase(point: impl Any + Send + Sync) -> AnyPoint {
    Arc::new(point)
}

fn own<P: 'static>(point: &AnyPoint) -> &P {
    point.downcast_ref().expect("only `fit` is given the points of other spaces")
}

impl<S: Space> Erased<S::Case> for Holder<S> {
    fn point(&self, index: u64) -> AnyPoint {
        erase(self.0.point(index))
    }

    fn draw(&self, dice: &mut Dice) -> AnyPoint {
        erase(self.0.draw(dice))
    }

    fn build(&self, point: &AnyPoint) -> Option<S::Case> {
        self.0.build(own(point))
    }

    fn case(&self, index: u64) -> Option<S::Case> {
        self.0.case(index)
    }

    fn reductions<'a>(&'a self, point: &'a AnyPoint, stage: Stage) -> Edits<'a, AnyPoint> {
        within(self.0.reductions(own(point), stage), |point| Some(erase(point)))
    }

    fn fit(&self, point: &AnyPoint) -> AnyPoint {
        erase(point.downcast_ref().map_or_else(|| self.0.point(0), |point| self.0.fit(point)))
    }

    fn save(&self, point: &AnyPoint, choices: &mut Choices) {
        self.0.save(own(point), choices);
    }

    fn load(&self, reader: &mut Reader) -> Option<AnyPoint> {
        self.0.load(reader).map(erase)
    }

    fn describe(&self) -> String {
        self.0.describe()
    }

    fn completed(&self, count: u128) -> Option<usize> {
        self.0.completed(count)
    }

    fn share(&self) -> u64 {
        self.0.share()
    }

    fn simplest(&self) -> Vec<AnyPoint> {
        self.0.simplest().into_iter().map(erase).collect()
    }
}

impl<T: 'static> Space for BoxedSpace<T> {
    type Case = T;
    type Point = AnyPoint;

    fn total(&self) -> u128 {
        self.total
    }

    fn point(&self, index: u64) -> AnyPoint {
        self.inner.point(index)
    }

    fn draw(&self, dice: &mut Dice) -> AnyPoint {
        self.inner.draw(dice)
    }

    fn build(&self, point: &AnyPoint) -> Option<T> {
        self.inner.build(point)
    }

    #[inline]
    fn case(&self, index: u64) -> Option<T> {
        self.inner.case(index)
    }

    fn reductions<'a>(&'a self, point: &'a AnyPoint, stage: Stage) -> Edits<'a, AnyPoint> {
        self.inner.reductions(point, stage)
    }

    fn fit(&self, point: &AnyPoint) -> AnyPoint {
        self.inner.fit(point)
    }

    fn save(&self, point: &AnyPoint, choices: &mut Choices) {
        self.inner.save(point, choices);
    }

    fn load(&self, reader: &mut Reader) -> Option<AnyPoint> {
        self.inner.load(reader)
    }

    fn describe(&self) -> String {
        self.inner.describe()
    }

    fn completed(&self, count: u128) -> Option<usize> {
        self.inner.completed(count)
    }

    fn share(&self) -> u64 {
        self.inner.share()
    }

    fn simplest(&self) -> Vec<AnyPoint> {
        self.inner.simplest()
    }
}
