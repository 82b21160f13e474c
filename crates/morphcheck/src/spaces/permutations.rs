//! Permutations, numbered by their Lehmer codes.

use std::collections::BTreeSet;
use std::ops::{RangeBounds, RangeInclusive};

use super::layers::Layers;
use super::vecs::removals;
use super::{Choices, Dice, Reader, Space, inclusive, span, take_digit};
use crate::shrink::{Edits, Stage, edits, within};

/// Every order of `0..n`, for each `n` in `lengths`. Its size is `n`, and it shrinks towards the sorted order.
///
/// ```
/// use morphcheck::{Space, permutations};
///
/// let orders = permutations(3..=3).map(|order| order.iter().map(|&at| ['a', 'b', 'c'][at]).collect::<String>());
/// assert!(orders.iter().eq(["abc", "acb", "bac", "bca", "cab", "cba"]));
/// ```
#[track_caller]
pub fn permutations(lengths: impl RangeBounds<usize>) -> impl Space<Case = Vec<usize>> {
    let lengths = inclusive(lengths);
    let layers = Layers::new(lengths.clone().map(|length| (1..=length as u128).fold(1, u128::saturating_mul)));
    Permutations { lengths, layers }
}

#[derive(Clone)]
struct Permutations {
    lengths: RangeInclusive<usize>,
    layers: Layers,
}

/// Renumbers distinct numbers from 0, keeping their order.
fn ranks(numbers: &[usize]) -> Vec<usize> {
    let mut sorted = numbers.to_vec();
    sorted.sort_unstable();
    numbers.iter().map(|number| sorted.partition_point(|other| other < number)).collect()
}

impl Space for Permutations {
    type Case = Vec<usize>;
    type Point = Vec<usize>;

    fn total(&self) -> u128 {
        self.layers.total()
    }

    fn point(&self, index: u64) -> Vec<usize> {
        let (layer, mut index) = self.layers.locate(index);
        let mut order = vec![0; self.lengths.start() + layer];
        for at in (0..order.len()).rev() {
            let rank = take_digit(&mut index, (order.len() - at) as u128) as usize;
            order[at + 1..].iter_mut().for_each(|later| *later += usize::from(*later >= rank));
            order[at] = rank;
        }
        order
    }

    fn draw(&self, dice: &mut Dice) -> Vec<usize> {
        let mut order: Vec<_> = (0..dice.size(&self.lengths)).collect();
        dice.rng.shuffle(&mut order);
        order
    }

    fn build(&self, order: &Vec<usize>) -> Option<Vec<usize>> {
        Some(order.clone())
    }

    fn reductions<'a>(&'a self, order: &'a Vec<usize>, stage: Stage) -> Edits<'a, Vec<usize>> {
        if stage == Stage::Size {
            return within(removals(order, *self.lengths.start(), stage), |rest| Some(ranks(&rest)));
        }
        let pairs = (0..order.len()).flat_map(|first| (first + 1..order.len()).map(move |second| (first, second)));
        edits(pairs.filter(|&(first, second)| order[first] > order[second]), |(first, second)| {
            let mut order = order.clone();
            order.swap(first, second);
            Some(order)
        })
    }

    fn fit(&self, order: &Vec<usize>) -> Vec<usize> {
        let kept = order.iter().copied().filter(|number| number < self.lengths.end());
        kept.chain(order.len()..*self.lengths.start()).collect()
    }

    fn save(&self, order: &Vec<usize>, choices: &mut Choices) {
        choices.push_index(order.len());
        order.iter().for_each(|&number| choices.push_index(number));
    }

    fn load(&self, reader: &mut Reader) -> Option<Self::Point> {
        let length = reader.size(&self.lengths)?;
        let order: Vec<_> = (0..length).map(|_| reader.index(length)).collect::<Option<_>>()?;
        (BTreeSet::from_iter(&order).len() == length).then_some(order)
    }

    fn describe(&self) -> String {
        format!("permutations, length {}", span(&self.lengths))
    }

    fn completed(&self, count: u128) -> Option<usize> {
        self.layers.completed(*self.lengths.start(), count)
    }
}
