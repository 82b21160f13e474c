//! Sequences of operations, each of which a model allows where it stands.

use std::ops::RangeInclusive;

use super::vecs::{Vecs, cuts, item_reductions};
use super::{Choices, Dice, Reader, Space, span};
use crate::model::Model;
use crate::panics::catch;
use crate::random::Stream;
use crate::shrink::{Edits, Stage, edits, within};

/// How often an operation is drawn again before the sequence ends there.
const TRIES: usize = 100;
/// Pairs are many, so they are dropped only from a sequence that is already this short.
const LONGEST_FOR_PAIRS: usize = 24;
/// A shorter failure may need other operations. So shrinking ends by trying this many of the shortest sequences...
const SHORTEST: u128 = 1000;
/// ...and this many that have one operation fewer, and another changed or moved.
const VARIATIONS: u64 = 500;

pub struct Sequences<S: Space, M, R> {
    operation: S,
    lengths: RangeInclusive<usize>,
    all: Vecs<S>,
    model: Model<M, S::Case, R>,
}

impl<S: Space, M: Clone, R> Clone for Sequences<S, M, R> {
    fn clone(&self) -> Self {
        Self::new(self.operation.clone(), self.lengths.clone(), self.model.clone())
    }
}

impl<S: Space, M: Clone, R> Sequences<S, M, R> {
    pub fn new(operation: S, lengths: RangeInclusive<usize>, model: Model<M, S::Case, R>) -> Self {
        Self { all: Vecs::new(operation.clone(), lengths.clone()), operation, lengths, model }
    }

    /// Applies the operation to `state` if it is allowed there.
    fn admit(&self, state: &mut M, point: &S::Point) -> bool {
        self.operation.build(point).is_some_and(|operation| self.model.advance(state, &operation))
    }

    /// Drops the operations that an edit has left without their precondition, such as a pop after its push has gone.
    fn repaired(&self, mut points: Vec<S::Point>) -> Option<Vec<S::Point>> {
        if self.model.has_precondition() {
            let mut state = self.model.start();
            catch(|| points.retain(|point| self.admit(&mut state, point))).ok()?;
        }
        self.lengths.contains(&points.len()).then_some(points)
    }

    fn variation(&self, points: &[S::Point], index: u64) -> Option<Vec<S::Point>> {
        let (mut points, mut dice) = (points.to_vec(), Dice::new(Stream::new(0), index));
        let dropped = points.remove(dice.rng.usize(..points.len()));
        let (at, other) = (dice.rng.usize(..points.len()), dice.rng.usize(..points.len()));
        match dice.rng.u8(..8) {
            0 => points.swap(at, other),
            1 => points[at] = dropped,
            2 => points[at] = points[other].clone(),
            _ => points[at] = catch(|| self.operation.draw(&mut dice)).ok()?,
        }
        Some(points)
    }
}

impl<S: Space, M: Clone + Send + Sync + 'static, R: 'static> Space for Sequences<S, M, R> {
    type Case = Vec<S::Case>;
    type Point = Vec<S::Point>;

    fn total(&self) -> u128 {
        self.all.total()
    }

    fn point(&self, index: u64) -> Self::Point {
        self.all.point(index)
    }

    fn draw(&self, dice: &mut Dice) -> Self::Point {
        if !self.model.has_precondition() || self.operation.total() == 0 {
            return self.all.draw(dice);
        }
        let (length, scale) = (dice.size(&self.lengths), dice.scale);
        let (mut points, mut state, mut tries) = (Vec::new(), self.model.start(), 0);
        while points.len() < length && tries < TRIES {
            let point = self.operation.draw(dice);
            if self.admit(&mut state, &point) {
                points.push(point);
                (tries, dice.scale) = (0, scale);
            } else {
                // The precondition may accept no small operation.
                (tries, dice.scale) = (tries + 1, (dice.scale * 2.0).min(1.0));
            }
        }
        dice.scale = scale;
        points
    }

    fn build(&self, points: &Self::Point) -> Option<Self::Case> {
        let operations = self.all.build(points).filter(|it| self.lengths.contains(&it.len()))?;
        if !self.model.has_precondition() {
            return Some(operations);
        }
        let mut state = self.model.start();
        operations.iter().all(|operation| self.model.advance(&mut state, operation)).then_some(operations)
    }

    fn reductions<'a>(&'a self, points: &'a Self::Point, stage: Stage) -> Edits<'a, Self::Point> {
        let (length, least) = (points.len(), *self.lengths.start());
        let items = item_reductions(&self.operation, points, stage);
        let candidates: Edits<_> = if stage == Stage::Size {
            let runs =
                edits(cuts(length, least, stage), |cut| Some([&points[..cut.start], &points[cut.end..]].concat()));
            let ends = if length <= LONGEST_FOR_PAIRS { 0..length } else { 0..0 };
            let pairs =
                edits(ends.flat_map(|second| (0..second).map(move |first| (first, second))), |(first, second)| {
                    Some([&points[..first], &points[first + 1..second], &points[second + 1..]].concat())
                });
            Box::new(runs.chain(pairs).chain(items))
        } else {
            let shorter =
                if length > least { Vecs::new(self.operation.clone(), least..=length - 1).total() } else { 0 };
            let shortest = edits(0..shorter.min(SHORTEST) as u64, |index| Some(self.point(index)));
            let variations = if shorter > SHORTEST { VARIATIONS } else { 0 };
            Box::new(items.chain(shortest).chain(edits(0..variations, |index| self.variation(points, index))))
        };
        within(candidates, |points| self.repaired(points))
    }

    fn fit(&self, points: &Self::Point) -> Self::Point {
        let fitted = self.all.fit(points);
        self.repaired(fitted.clone()).unwrap_or(fitted)
    }

    fn save(&self, points: &Self::Point, choices: &mut Choices) {
        self.all.save(points, choices);
    }

    fn load(&self, reader: &mut Reader) -> Option<Self::Point> {
        self.all.load(reader)
    }

    fn describe(&self) -> String {
        format!("sequences, length {}, of {}", span(&self.lengths), self.operation.describe())
    }

    fn completed(&self, count: u128) -> Option<usize> {
        self.all.completed(count)
    }
}
