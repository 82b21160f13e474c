//! Recursive spaces, built level by level from an empty one.

use super::choices::read;
use super::{BoxedSpace, Choices, Dice, Labelled, Reader, Space, one_of};
use crate::shrink::{Edits, Stage, edits, within};

/// After so many nodes, a sample's further nodes are leaves. Depth alone would let wide trees grow to millions.
const MOST_NODES: u32 = 64;

/// Trees: the cases of `leaf`, and those that `branch` makes of smaller trees, up to `depth` branches deep.
///
/// A failure shrinks to its subtrees too.
///
/// ```
/// use morphcheck::{Space, just, recursive};
///
/// let sums = recursive(just("1".to_string()), 2, |sum| (sum.clone(), sum).map(|(a, b)| format!("({a}+{b})")));
/// assert!(sums.iter().eq(["1", "(1+1)", "(1+(1+1))", "((1+1)+1)", "((1+1)+(1+1))"]));
/// ```
pub fn recursive<T: 'static, B: Space<Case = T>>(
    leaf: impl Space<Case = T>,
    depth: usize,
    branch: impl Fn(BoxedSpace<T>) -> B,
) -> BoxedSpace<T> {
    let name = format!("trees, depth 0-{depth}, of {}", leaf.describe());
    // A branch of no subtrees, such as an empty list, is at depth 0 too.
    let level = |smaller| leaf.clone().or(branch(smaller)).boxed();
    let leaves = level(nothing());
    (0..depth)
        .fold(node(leaves.clone(), leaves.clone(), &name), |smaller, _| node(level(smaller), leaves.clone(), &name))
}

pub fn nothing<T: 'static>() -> BoxedSpace<T> {
    one_of(Vec::<BoxedSpace<T>>::new()).boxed()
}

pub fn node<T: 'static>(inner: BoxedSpace<T>, leaves: BoxedSpace<T>, name: &str) -> BoxedSpace<T> {
    Labelled::described(Node { inner, leaves }, name).boxed()
}

/// One level. All levels write their points alike, so a point moves between them by way of its choices.
struct Node<T> {
    inner: BoxedSpace<T>,
    leaves: BoxedSpace<T>,
}

impl<T> Clone for Node<T> {
    fn clone(&self) -> Self {
        Self { inner: self.inner.clone(), leaves: self.leaves.clone() }
    }
}

impl<T: 'static> Space for Node<T> {
    type Case = T;
    type Point = <BoxedSpace<T> as Space>::Point;

    fn total(&self) -> u128 {
        self.inner.total()
    }

    fn point(&self, index: u64) -> Self::Point {
        self.inner.point(index)
    }

    fn draw(&self, dice: &mut Dice) -> Self::Point {
        if dice.nodes >= MOST_NODES
            && self.leaves.total() > 0
            && let Some(leaf) = read(self, &Choices::of(&self.leaves, &self.leaves.draw(dice)).words)
        {
            return leaf;
        }
        let is_root = dice.nodes == 0;
        dice.nodes += 1;
        let point = self.inner.draw(dice);
        if is_root {
            dice.nodes = 0;
        }
        point
    }

    fn build(&self, point: &Self::Point) -> Option<T> {
        self.inner.build(point)
    }

    fn reductions<'a>(&'a self, point: &'a Self::Point, stage: Stage) -> Edits<'a, Self::Point> {
        let own = self.inner.reductions(point, stage);
        if stage == Stage::Values {
            return own;
        }
        let Choices { words, nested, .. } = Choices::of(&self.inner, point);
        let nodes = nested.len();
        let subtrees = Vec::from_iter(nested.into_iter().map(|span| words[span].to_vec()));
        // An earlier alternative may have more nodes, and its subtree would lead back here for ever.
        let no_larger = move |point| (Choices::of(&self.inner, &point).nested.len() <= nodes).then_some(point);
        Box::new(edits(subtrees, |words| read(self, &words)).chain(within(own, no_larger)))
    }

    fn fit(&self, point: &Self::Point) -> Self::Point {
        self.inner.fit(point)
    }

    fn save(&self, point: &Self::Point, choices: &mut Choices) {
        let start = choices.words.len();
        self.inner.save(point, choices);
        choices.nested.push(start..choices.words.len());
    }

    fn load(&self, reader: &mut Reader) -> Option<Self::Point> {
        self.inner.load(reader)
    }

    fn describe(&self) -> String {
        self.inner.describe()
    }

    fn simplest(&self) -> Vec<Self::Point> {
        self.inner.simplest()
    }
}
