//! Vectors, shortest first, and the reductions of any row of items.

use std::iter::successors;
use std::ops::{Range, RangeInclusive};

use super::layers::Layers;
use super::{Choices, Dice, Reader, Space, power, span, take_digit};
use crate::shrink::{Edits, Stage, edits, within};

#[derive(Clone)]
pub struct Vecs<S> {
    item: S,
    lengths: RangeInclusive<usize>,
    layers: Layers,
}

impl<S: Space> Vecs<S> {
    pub fn new(item: S, mut lengths: RangeInclusive<usize>) -> Self {
        if item.total() == 0 {
            lengths = *lengths.start()..=0;
        }
        Self { layers: Layers::new(lengths.clone().map(|length| power(item.total(), length))), item, lengths }
    }
}

impl<S: Space> Space for Vecs<S> {
    type Case = Vec<S::Case>;
    type Point = Vec<S::Point>;

    fn total(&self) -> u128 {
        self.layers.total()
    }

    fn point(&self, index: u64) -> Self::Point {
        let (layer, index) = self.layers.locate(index);
        row(&self.item, self.lengths.start() + layer, index)
    }

    fn draw(&self, dice: &mut Dice) -> Self::Point {
        (0..dice.size(&self.lengths)).map(|_| self.item.draw(dice)).collect()
    }

    fn build(&self, point: &Self::Point) -> Option<Self::Case> {
        build_row(&self.item, point)
    }

    fn reductions<'a>(&'a self, point: &'a Self::Point, stage: Stage) -> Edits<'a, Self::Point> {
        Box::new(removals(point, *self.lengths.start(), stage).chain(item_reductions(&self.item, point, stage)))
    }

    fn fit(&self, point: &Self::Point) -> Self::Point {
        let length = point.len().clamp(*self.lengths.start(), *self.lengths.end());
        (0..length).map(|at| point.get(at).map_or_else(|| self.item.point(0), |item| self.item.fit(item))).collect()
    }

    fn save(&self, point: &Self::Point, choices: &mut Choices) {
        choices.push_index(point.len());
        point.iter().for_each(|item| self.item.save(item, choices));
    }

    fn load(&self, reader: &mut Reader) -> Option<Self::Point> {
        (0..reader.size(&self.lengths)?).map(|_| self.item.load(reader)).collect()
    }

    fn describe(&self) -> String {
        format!("vectors, length {}, of {}", span(&self.lengths), self.item.describe())
    }

    fn completed(&self, count: u128) -> Option<usize> {
        self.layers.completed(*self.lengths.start(), count)
    }
}

pub fn row<S: Space>(item: &S, length: usize, mut index: u64) -> Vec<S::Point> {
    let radix = item.total();
    (0..length).map(|_| item.point(take_digit(&mut index, radix))).collect()
}

pub fn build_row<S: Space>(item: &S, points: &[S::Point]) -> Option<Vec<S::Case>> {
    // Collecting options would lose the length, and grow the vector in steps.
    let mut cases = Vec::with_capacity(points.len());
    for point in points {
        cases.push(item.build(point)?);
    }
    Some(cases)
}

/// Runs to cut from `length` items so that `least` stay, longest first.
pub fn cuts(length: usize, least: usize, stage: Stage) -> impl Iterator<Item = Range<usize>> {
    let spare = if stage == Stage::Size { length - least } else { 0 };
    let widths = successors(Some(spare), |width| Some(width / 2)).take_while(|&width| width > 0);
    widths.flat_map(move |width| (0..length / width).map(move |run| length - (run + 1) * width..length - run * width))
}

pub fn removals<T: Clone>(items: &[T], least: usize, stage: Stage) -> Edits<'_, Vec<T>> {
    edits(cuts(items.len(), least, stage), |cut| Some([&items[..cut.start], &items[cut.end..]].concat()))
}

pub fn item_reductions<'a, S: Space>(item: &'a S, points: &'a [S::Point], stage: Stage) -> Edits<'a, Vec<S::Point>> {
    Box::new((0..points.len()).flat_map(move |at| {
        within(item.reductions(&points[at], stage), move |reduced| {
            let mut points = points.to_vec();
            points[at] = reduced;
            Some(points)
        })
    }))
}
