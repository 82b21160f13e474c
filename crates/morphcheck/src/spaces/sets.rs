//! Subsets, smallest first, numbered by the combinatorial number system.

use std::collections::BTreeSet;
use std::ops::RangeInclusive;

use super::layers::Layers;
use super::vecs::removals;
use super::{Choices, Dice, Reader, Space, span};
use crate::shrink::{Edits, Stage, edits, towards};
use crate::space::{binomial, combination};

#[derive(Clone)]
pub struct Sets<S> {
    item: S,
    sizes: RangeInclusive<usize>,
    layers: Layers,
}

impl<S: Space> Sets<S> {
    #[track_caller]
    pub fn new(item: S, sizes: RangeInclusive<usize>) -> Self {
        let items = item.total();
        assert!(items <= 1 << 64, "sets need a space of at most 2^64 items, and {} has more", item.describe());
        let sizes = *sizes.start()..=items.min(*sizes.end() as u128) as usize;
        Self { layers: Layers::new(sizes.clone().map(|size| binomial(items, size).unwrap_or(u128::MAX))), item, sizes }
    }
}

impl<S: Space> Space for Sets<S> {
    type Case = Vec<S::Case>;
    /// The members' indices, ascending.
    type Point = Vec<u64>;

    fn total(&self) -> u128 {
        self.layers.total()
    }

    fn point(&self, index: u64) -> Vec<u64> {
        let (layer, index) = self.layers.locate(index);
        combination(index.into(), self.sizes.start() + layer).into_iter().map(|it| it as u64).collect()
    }

    /// Floyd's algorithm, which needs no second tries.
    fn draw(&self, dice: &mut Dice) -> Vec<u64> {
        let (items, mut members) = (self.item.total(), BTreeSet::new());
        for last in items - dice.size(&self.sizes) as u128..items {
            if !members.insert(dice.up_to(last as u64)) {
                members.insert(last as u64);
            }
        }
        members.into_iter().collect()
    }

    fn build(&self, members: &Vec<u64>) -> Option<Self::Case> {
        members.iter().map(|&index| self.item.build(&self.item.point(index))).collect()
    }

    fn reductions<'a>(&'a self, members: &'a Vec<u64>, stage: Stage) -> Edits<'a, Vec<u64>> {
        if stage == Stage::Size {
            return removals(members, *self.sizes.start(), stage);
        }
        let moves =
            (0..members.len()).flat_map(|at| towards(members[at].into(), 0).into_iter().map(move |to| (at, to)));
        edits(moves.filter(|&(_, to)| !members.contains(&(to as u64))), |(at, to)| {
            let mut members = members.clone();
            members[at] = to as u64;
            members.sort_unstable();
            Some(members)
        })
    }

    fn fit(&self, members: &Vec<u64>) -> Vec<u64> {
        let inside = members.iter().copied().filter(|&index| u128::from(index) < self.item.total());
        let mut kept: BTreeSet<_> = inside.take(*self.sizes.end()).collect();
        let missing = self.sizes.start().saturating_sub(kept.len());
        kept.extend((0..).filter(|index| !kept.contains(index)).take(missing).collect::<Vec<_>>());
        kept.into_iter().collect()
    }

    fn save(&self, members: &Vec<u64>, choices: &mut Choices) {
        choices.push_index(members.len());
        members.iter().for_each(|&index| choices.push(index.into()));
    }

    fn load(&self, reader: &mut Reader) -> Option<Self::Point> {
        let size = reader.size(&self.sizes)?;
        let mut member = || u64::try_from(reader.word()?).ok().filter(|&index| u128::from(index) < self.item.total());
        let members: Vec<_> = (0..size).map(|_| member()).collect::<Option<_>>()?;
        members.is_sorted_by(|a, b| a < b).then_some(members)
    }

    fn describe(&self) -> String {
        format!("sets, size {}, of {}", span(&self.sizes), self.item.describe())
    }

    fn completed(&self, count: u128) -> Option<usize> {
        self.layers.completed(*self.sizes.start(), count)
    }
}
