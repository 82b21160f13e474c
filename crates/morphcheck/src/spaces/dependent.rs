//! Spaces that depend on a case of another, or on a size.

use std::ops::RangeBounds;
use std::sync::Arc;

use super::layers::Layers;
use super::{Choices, Dice, Reader, Space, inclusive, span};
use crate::shrink::{Edits, Stage, edits, towards, within};

const MOST_PARTS: u128 = 1 << 20;

/// The cases of `space(size)` for each size in turn. This says what size means where several inputs grow together.
///
/// ```
/// use morphcheck::{Space, bools, by_size};
///
/// let equally_long = by_size(0..=2, |n| (bools().vecs(n..=n), bools().vecs(n..=n)));
/// assert_eq!(equally_long.count(), Some(1 + 4 + 16));
/// ```
///
/// # Panics
///
/// If there are more than 2²⁰ sizes, since `space` is called at once for each.
#[track_caller]
pub fn by_size<S: Space>(sizes: impl RangeBounds<usize>, space: impl Fn(usize) -> S) -> impl Space<Case = S::Case> {
    let sizes = inclusive(sizes);
    assert!(sizes.end().saturating_sub(*sizes.start()) < MOST_PARTS as usize, "by_size takes at most 2^20 sizes");
    Dependent::new(format!("size {}", span(&sizes)), sizes.map(|size| (Some(size), space(size))))
}

#[derive(Clone)]
pub struct Dependent<S> {
    outer: String,
    /// The parts that aren't empty, each with the largest size that is complete once it is.
    parts: Arc<[(Option<usize>, S)]>,
    layers: Layers,
}

impl<S: Space> Dependent<S> {
    fn new(outer: String, parts: impl Iterator<Item = (Option<usize>, S)>) -> Self {
        let mut kept: Vec<(Option<usize>, S)> = Vec::new();
        for (size, part) in parts {
            if part.total() > 0 {
                kept.push((size, part));
            } else if let Some(last) = kept.last_mut() {
                last.0 = size;
            }
        }
        Self { outer, layers: Layers::new(kept.iter().map(|(_, part)| part.total())), parts: kept.into() }
    }

    #[track_caller]
    pub fn over<O: Space>(outer: &O, inner: impl Fn(O::Case) -> S) -> Self {
        let (total, words) = (outer.total(), outer.describe());
        assert!(
            total <= MOST_PARTS,
            "flat_map needs a space of at most 2^20 cases, and {words} has more; try `filter`"
        );
        Self::new(words, (0..total).filter_map(|at| Some((outer.completed(at + 1), inner(outer.nth(at as u64)?)))))
    }
}

impl<S: Space> Space for Dependent<S> {
    type Case = S::Case;
    type Point = (usize, S::Point);

    fn total(&self) -> u128 {
        self.layers.total()
    }

    fn point(&self, index: u64) -> Self::Point {
        let (part, index) = self.layers.locate(index);
        (part, self.parts[part].1.point(index))
    }

    fn draw(&self, dice: &mut Dice) -> Self::Point {
        let part = dice.size(&(0..=self.parts.len() - 1));
        (part, self.parts[part].1.draw(dice))
    }

    fn build(&self, (part, point): &Self::Point) -> Option<S::Case> {
        self.parts[*part].1.build(point)
    }

    fn reductions<'a>(&'a self, (part, point): &'a Self::Point, stage: Stage) -> Edits<'a, Self::Point> {
        let earlier = if stage == Stage::Size { towards(*part as i128, 0) } else { Vec::new() };
        let moves = edits(earlier, |to| Some((to as usize, self.parts[to as usize].1.fit(point))));
        Box::new(moves.chain(within(self.parts[*part].1.reductions(point, stage), |point| Some((*part, point)))))
    }

    fn fit(&self, (part, point): &Self::Point) -> Self::Point {
        let part = (*part).min(self.parts.len() - 1);
        (part, self.parts[part].1.fit(point))
    }

    fn save(&self, (part, point): &Self::Point, choices: &mut Choices) {
        choices.push_index(*part);
        self.parts[*part].1.save(point, choices);
    }

    fn load(&self, reader: &mut Reader) -> Option<Self::Point> {
        let part = reader.index(self.parts.len())?;
        Some((part, self.parts[part].1.load(reader)?))
    }

    fn describe(&self) -> String {
        let last = self.parts.last().map_or("nothing".into(), |(_, part)| part.describe());
        format!("a space for each of {}, the last being {last}", self.outer)
    }

    fn completed(&self, count: u128) -> Option<usize> {
        self.parts[self.layers.within(count).checked_sub(1)?].0
    }
}
