//! A point as a row of whole numbers, in which form it is saved, and edited without knowing its space.

use std::ops::{Range, RangeInclusive};

use super::Space;
use crate::shrink::{Edits, edits, towards};
use crate::space::distinct;

#[derive(Clone, Debug, Default)]
pub struct Choices {
    pub(crate) words: Vec<i128>,
    /// Where the words stand that are integers of the case, rather than lengths or alternatives.
    integers: Vec<usize>,
    /// The words of each value of a recursive space.
    pub(super) nested: Vec<Range<usize>>,
}

impl Choices {
    pub(crate) fn of<S: Space>(space: &S, point: &S::Point) -> Self {
        let mut choices = Self::default();
        space.save(point, &mut choices);
        choices
    }

    pub(super) fn push(&mut self, word: i128) {
        self.words.push(word);
    }

    pub(super) fn push_index(&mut self, index: usize) {
        self.push(index as i128);
    }

    pub(super) fn push_integer(&mut self, integer: i128) {
        self.integers.push(self.words.len());
        self.push(integer);
    }
}

/// The words that are still to be read. They may come from a file, so nothing about them is trusted.
#[derive(Debug)]
pub struct Reader<'a>(&'a [i128]);

impl Reader<'_> {
    pub(super) fn word(&mut self) -> Option<i128> {
        self.0.split_off_first().copied()
    }

    pub(super) fn index(&mut self, count: usize) -> Option<usize> {
        usize::try_from(self.word()?).ok().filter(|&index| index < count)
    }

    pub(super) fn size(&mut self, sizes: &RangeInclusive<usize>) -> Option<usize> {
        usize::try_from(self.word()?).ok().filter(|size| sizes.contains(size))
    }
}

/// The point that just these words stand for, if the space has one.
pub fn read<S: Space>(space: &S, words: &[i128]) -> Option<S::Point> {
    let mut reader = Reader(words);
    space.load(&mut reader).filter(|_| reader.0.is_empty())
}

/// Reduces equal integers together, since a failure often needs them to stay equal, as with a key put and then got.
pub fn joint_reductions<'a, S: Space>(space: &'a S, point: &S::Point) -> Edits<'a, S::Point> {
    let Choices { words, integers, .. } = Choices::of(space, point);
    let mut sorted = Vec::from_iter(integers.iter().map(|&at| words[at]));
    sorted.sort_unstable();
    let repeated = distinct(sorted.windows(2).filter(|pair| pair[0] == pair[1]).map(|pair| pair[0]));
    let moves = repeated.into_iter().flat_map(|from| towards(from, 0).into_iter().map(move |to| (from, to)));
    let shared = std::rc::Rc::new((words, integers));
    edits(moves, move |(from, to)| {
        let (mut words, integers) = (shared.0.clone(), &shared.1);
        for &at in integers {
            if words[at] == from {
                words[at] = to;
            }
        }
        read(space, &words)
    })
}
