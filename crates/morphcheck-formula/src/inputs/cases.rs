//! The space of cases over some of a suite's inputs.

use std::sync::Arc;

use morphcheck::random::Stream;
use morphcheck::shrink::{Edits, Shrink, Stage, edits, within};
use morphcheck::space::{Plan, Space, product, scale, take_digit};

use super::reduce::stretches;
use super::{Draw, Input};
use crate::problem::Problem;
use crate::value::Value;

/// Past this many combinations of sizes the cases are not counted.
const MOST_BLOCKS: u128 = 10_000;

/// A value for each of the suite's inputs, by index; `None` for those that play no part.
pub type Case = Vec<Value>;

pub struct NamedInput {
    pub name: String,
    pub input: Box<dyn Input>,
}

/// The cases that share one combination of sizes.
struct Block {
    start: u128,
    sizes: Case,
    /// The size of each of the other inputs.
    radices: Vec<u128>,
}

pub struct Cases {
    inputs: Arc<[NamedInput]>,
    /// The inputs that others take their sizes from, and the rest.
    sizers: Vec<usize>,
    others: Vec<usize>,
    counted: Option<(Vec<Block>, u128)>,
}

impl Cases {
    /// Ranges over `mentioned` and the inputs that they take sizes from.
    pub fn new(inputs: Arc<[NamedInput]>, mentioned: &[usize]) -> Self {
        let mut sizers: Vec<_> = mentioned.iter().flat_map(|&input| inputs[input].input.depends()).collect();
        sizers.sort_unstable();
        sizers.dedup();
        let others = mentioned.iter().copied().filter(|input| !sizers.contains(input)).collect();
        let mut cases = Self { inputs, sizers, others, counted: None };
        cases.counted = cases.count();
        cases
    }

    fn count(&self) -> Option<(Vec<Block>, u128)> {
        let combinations =
            product(self.sizers.iter().map(|&sizer| self.input(sizer).size(&[]))).filter(|&n| n <= MOST_BLOCKS)?;
        let (mut blocks, mut total) = (Vec::new(), 0_u128);
        for mut combination in 0..combinations {
            let mut sizes = self.blank();
            for &sizer in &self.sizers {
                sizes[sizer] =
                    self.input(sizer).nth(take_digit(&mut combination, self.input(sizer).size(&[])?), &[]).ok()?;
            }
            let radices: Vec<_> =
                self.others.iter().map(|&other| self.input(other).size(&sizes)).collect::<Option<_>>()?;
            let start = total;
            total = total.checked_add(product(radices.iter().copied().map(Some))?)?;
            blocks.push(Block { start, sizes, radices });
        }
        Some((blocks, total))
    }

    fn blank(&self) -> Case {
        vec![Value::None; self.inputs.len()]
    }

    fn input(&self, index: usize) -> &dyn Input {
        self.inputs[index].input.as_ref()
    }

    /// The inputs that play a part, sizes first.
    pub fn members(&self) -> impl Iterator<Item = (usize, &NamedInput)> + Clone {
        self.sizers.iter().chain(&self.others).map(|&index| (index, &self.inputs[index]))
    }

    pub fn admits(&self, case: &Case) -> bool {
        self.members().all(|(index, named)| named.input.admits(&case[index], case))
    }

    /// The block that holds an index, and the index of each other input's value.
    fn digits(&self, index: u128) -> (&Block, impl Iterator<Item = (usize, u128)>) {
        let blocks = &self.counted.as_ref().expect("only a counted space is walked").0;
        let block = &blocks[blocks.partition_point(|block| block.start <= index) - 1];
        let mut rest = index - block.start;
        (
            block,
            self.others.iter().zip(&block.radices).map(move |(&other, &radix)| (other, take_digit(&mut rest, radix))),
        )
    }

    /// The files that the case at `index` comes from.
    pub fn origins(&self, plan: &Plan, index: u64) -> Vec<String> {
        match plan.exhaustive {
            true => {
                self.digits(index.into()).1.filter_map(|(other, digit)| self.input(other).origin(digit, true)).collect()
            }
            false => self.members().filter_map(|(_, named)| named.input.origin(index.into(), false)).collect(),
        }
    }

    /// A case with which to test an explanation. It is fresh, or if `near` is given, keeps much of that.
    pub fn probe(&self, stream: Stream, index: u64, near: Option<&Case>) -> Result<Case, Problem> {
        let mut case = self.blank();
        let mut is_resized = false;
        for (member, named) in self.members() {
            let mut draw = Draw {
                rng: stream.named(&named.name).at(index),
                index: None,
                scale: 1.0,
                is_probe: true,
                sizes: &case,
            };
            let old = near.map(|near| &near[member]).filter(|old| !is_resized || named.input.admits(old, &case));
            let keeps = self.members().count() > 1 && draw.rng.bool();
            case[member] = match old {
                Some(old) if keeps => old.clone(),
                Some(old) => named.input.vary(old, &mut draw)?,
                None => named.input.sample(&mut draw)?,
            };
            is_resized |= self.sizers.contains(&member);
        }
        Ok(case)
    }

    /// Takes the same positions out of every input that is sized by `sizer`.
    fn cuts<'a>(&'a self, case: &'a Case, sizer: usize) -> Edits<'a, Case> {
        let length = case[sizer].count().unwrap_or(0);
        edits(stretches(length), move |gone| {
            let mut cut = case.clone();
            cut[sizer] = (length - gone.len()).into();
            for &other in &self.others {
                cut[other] = self.input(other).without(&case[other], sizer, &gone)?;
            }
            self.admits(&cut).then_some(cut)
        })
    }
}

impl Space for Cases {
    type Case = Result<Case, Problem>;

    fn size(&self) -> Option<u128> {
        self.counted.as_ref().map(|&(_, total)| total)
    }

    fn nth(&self, index: u128) -> Self::Case {
        let (block, digits) = self.digits(index);
        let mut case = block.sizes.clone();
        for (other, digit) in digits {
            case[other] = self.input(other).nth(digit, &block.sizes)?;
        }
        Ok(case)
    }

    fn sample(&self, stream: Stream, index: u64) -> Self::Case {
        let mut case = self.blank();
        for (member, named) in self.members() {
            let (rng, scale) = (stream.named(&named.name).at(index), scale(index.saturating_sub(named.input.listed())));
            case[member] =
                named.input.sample(&mut Draw { rng, index: Some(index), scale, is_probe: false, sizes: &case })?;
        }
        Ok(case)
    }

    fn listed(&self) -> u64 {
        self.members().map(|(_, named)| named.input.listed()).max().unwrap_or(0)
    }
}

impl Shrink<Case> for Cases {
    fn edits<'a>(&'a self, case: &'a Case, stage: Stage) -> Edits<'a, Case> {
        let cuts = self.sizers.iter().filter(move |_| stage == Stage::Size).flat_map(|&sizer| self.cuts(case, sizer));
        let own = self.others.iter().flat_map(move |&other| {
            within(self.input(other).edits(&case[other], stage), move |value| {
                let fits = value != case[other] && self.input(other).admits(&value, case);
                fits.then(|| [&case[..other], &[value], &case[other + 1..]].concat())
            })
        });
        Box::new(cuts.chain(own))
    }
}
