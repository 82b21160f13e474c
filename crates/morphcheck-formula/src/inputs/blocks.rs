//! Numbers the cases of a space: all of them, or those within one bound after another.
//!
//! A block fixes the inputs that others depend on, and gives each other input a stretch of its values. Every input lists
//! its values smallest first, so those within a bound are a start of that list.

use std::ops::Range;

use morphcheck::space::{product, take_digit};

use super::{Case, Cases, Dependence};
use crate::Problem;

/// Past this many blocks the cases are not numbered.
const MOST_BLOCKS: usize = 100_000;
const MOST_GROWN: u128 = 1 << 62;
/// Bounds grow by one up to here, and then by a quarter.
const LAST_SMALL_BOUND: usize = 32;

struct Block {
    start: u128,
    sizes: Case,
    stretches: Vec<Range<u128>>,
}

#[derive(Default)]
pub struct Blocks {
    blocks: Vec<Block>,
    size: u128,
}

/// A bound on the inputs that grow, by index.
type Bound<'a> = Option<(usize, &'a [usize])>;

fn within(cases: &Cases, input: usize, sizes: &Case, bound: Bound) -> Option<u128> {
    match bound {
        Some((bound, growing)) if growing.contains(&input) => cases.input(input).within(bound, sizes),
        _ => cases.input(input).size(sizes),
    }
}

/// The combinations of the inputs that others depend on, each with the positions of their values.
pub(super) fn sizings(cases: &Cases, bound: Bound) -> Option<Vec<(Case, Vec<u128>)>> {
    let mut all = vec![(cases.blank(), Vec::new())];
    for &sizer in &cases.sizers {
        let mut longer = Vec::new();
        for (sizes, positions) in &all {
            let count = within(cases, sizer, sizes, bound).filter(|&it| it <= (MOST_BLOCKS - longer.len()) as u128)?;
            for position in 0..count {
                let mut sizes = sizes.clone();
                sizes[sizer] = cases.input(sizer).nth(position, &sizes).ok()?;
                if !sizes[sizer].is_none() || cases.input(sizer).admits(&sizes[sizer], &sizes) {
                    longer.push((sizes, [&positions[..], &[position]].concat()));
                }
            }
        }
        all = longer;
    }
    Some(all)
}

impl Blocks {
    pub(super) fn of_all(cases: &Cases) -> Option<Self> {
        let mut all = Self::default();
        for (sizes, _) in sizings(cases, None)? {
            let stretches =
                cases.others.iter().map(|&other| Some(0..cases.input(other).size(&sizes)?)).collect::<Option<_>>()?;
            all.push(sizes, stretches)?;
        }
        Some(all)
    }

    fn push(&mut self, sizes: Case, stretches: Vec<Range<u128>>) -> Option<()> {
        let count = product(stretches.iter().map(|stretch| Some(stretch.end - stretch.start)))?;
        if count > 0 {
            self.blocks.push(Block { start: self.size, sizes, stretches });
        }
        self.size = self.size.checked_add(count)?;
        Some(())
    }

    pub fn size(&self) -> u128 {
        self.size
    }

    /// The fixed inputs at an index, and the position of each other input's value.
    pub(super) fn digits(&self, index: u128) -> (&Case, impl Iterator<Item = u128>) {
        let block = &self.blocks[self.blocks.partition_point(|block| block.start <= index) - 1];
        let mut rest = index - block.start;
        (&block.sizes, block.stretches.iter().map(move |it| it.start + take_digit(&mut rest, it.end - it.start)))
    }

    pub fn nth(&self, cases: &Cases, index: u128) -> Result<Case, Problem> {
        let (sizes, digits) = self.digits(index);
        let mut case = sizes.clone();
        for (&other, digit) in cases.others.iter().zip(digits) {
            case[other] = cases.input(other).nth(digit, sizes)?;
        }
        cases.completed(case)
    }
}

/// The cases in order of their bound.
pub struct Growth {
    pub blocks: Blocks,
    /// Each bound, and the number of cases within it.
    pub bounds: Vec<(usize, u128)>,
    /// The last bound takes in every case.
    pub is_whole: bool,
    /// What the bound limits, such as "the length of xs", each with the most that it can be.
    pub measures: Vec<(String, usize)>,
}

impl Growth {
    /// None if no input has a size that can grow, or not even the smallest cases can be numbered.
    pub fn new(cases: &Cases) -> Option<Self> {
        let growth = |input: usize| cases.input(input).growth();
        let all = Vec::from_iter(cases.sizers.iter().chain(&cases.others).copied().filter(|&it| growth(it).is_some()));
        // A plain number is data, unless nothing else has a size.
        let has_size = |input: &usize| {
            cases.sizers.contains(input)
                || growth(*input).is_some_and(|(measure, _)| !["", "magnitude"].contains(&measure))
        };
        let growing = if all.iter().any(has_size) { all.into_iter().filter(has_size).collect() } else { all };
        let measure = |(input, named): (usize, &super::NamedInput)| {
            let (measure, most) = growth(input).filter(|_| growing.contains(&input))?;
            let name = if measure.is_empty() { named.name.clone() } else { format!("the {measure} of {}", named.name) };
            Some((name, most))
        };
        let measures = Vec::from_iter(cases.members().filter_map(measure));
        let last = measures.iter().map(|(_, most)| *most).max()?;
        let mut grown = Self { blocks: Blocks::default(), bounds: Vec::new(), is_whole: false, measures };
        let mut previous = None;
        while !grown.is_whole {
            let bound = previous
                .map_or(0, |it: usize| it.saturating_add(if it < LAST_SMALL_BOUND { 1 } else { it / 4 }).min(last));
            let (kept, size) = (grown.blocks.blocks.len(), grown.blocks.size);
            if grown.add(cases, &growing, previous, bound).is_none()
                || grown.blocks.size > MOST_GROWN
                || grown.blocks.blocks.len() > MOST_BLOCKS
            {
                grown.blocks.blocks.truncate(kept);
                grown.blocks.size = size;
                break;
            }
            // A bound below the least size means that size.
            grown.bounds.retain(|&(_, count)| count < grown.blocks.size);
            grown.bounds.push((bound, grown.blocks.size));
            (previous, grown.is_whole) = (Some(bound), bound == last);
        }
        let has_files =
            cases.members().any(|(_, it)| it.input.listed() > 0 || it.input.dependence() == Dependence::Sparse);
        (grown.blocks.size > 0 && !has_files).then_some(grown)
    }

    /// Adds the cases that lie within `bound` and not within `previous`.
    fn add(&mut self, cases: &Cases, growing: &[usize], previous: Option<usize>, bound: usize) -> Option<()> {
        let (now, before) = (Some((bound, growing)), previous.map(|previous| (previous, growing)));
        for (sizes, positions) in sizings(cases, now)? {
            let counts = |bound| {
                cases.others.iter().map(|&other| within(cases, other, &sizes, bound)).collect::<Option<Vec<_>>>()
            };
            let was_there =
                |(&sizer, &position): (&usize, &u128)| within(cases, sizer, &sizes, before) > Some(position);
            let new = counts(now)?;
            if before.is_none() || !cases.sizers.iter().zip(&positions).all(was_there) {
                self.blocks.push(sizes.clone(), new.into_iter().map(|count| 0..count).collect())?;
                continue;
            }
            // One block for each input that is the first to have a new value.
            let old = counts(before)?;
            for first in 0..new.len() {
                let stretch = |at: usize| match at.cmp(&first) {
                    std::cmp::Ordering::Less => 0..old[at],
                    std::cmp::Ordering::Equal => old[at]..new[at],
                    std::cmp::Ordering::Greater => 0..new[at],
                };
                self.blocks.push(sizes.clone(), (0..new.len()).map(stretch).collect())?;
            }
        }
        Some(())
    }
}
