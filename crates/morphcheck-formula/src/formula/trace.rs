//! The numbers that a comparison sets side by side, in order. Arrays are shared with it, not copied.

use std::ops::Range;
use std::sync::Arc;

use morphcheck_value::elements::blocks;
use morphcheck_value::{Array, DType, Elements};

#[derive(Clone)]
enum Pairs {
    Listed(Vec<[f64; 2]>),
    /// One may be a single element, which goes with each of the other's. Complex numbers take two places.
    Arrays([Arc<Array>; 2]),
}

#[derive(Clone, Default)]
pub(super) struct Trace {
    /// Each with its places.
    runs: Vec<(Range<usize>, Pairs)>,
}

impl Pairs {
    fn side(&self, side: usize, places: Range<usize>) -> Vec<f64> {
        match self {
            Self::Listed(pairs) => pairs[places].iter().map(|pair| pair[side]).collect(),
            Self::Arrays(arrays) => {
                Elements { dtype: arrays[side].dtype().real(), bytes: arrays[side].bytes() }.block(places)
            }
        }
    }
}

impl Trace {
    pub fn len(&self) -> usize {
        self.runs.last().map_or(0, |(places, _)| places.end)
    }

    pub fn push(&mut self, pair: [f64; 2]) {
        match self.runs.last_mut() {
            Some((places, Pairs::Listed(pairs))) => {
                pairs.push(pair);
                places.end += 1;
            }
            _ => self.add(1, Pairs::Listed(vec![pair])),
        }
    }

    /// Two arrays that are compared in this shape.
    pub fn push_arrays(&mut self, arrays: [&Arc<Array>; 2], shape: &[usize]) {
        let count = shape.iter().product();
        if !arrays.iter().any(|array| array.dtype().is_complex()) {
            return self.add(count, Pairs::Arrays(arrays.map(Arc::clone)));
        }
        let whole = |array: &Arc<Array>| match array.dtype().is_complex() && array.shape() == shape {
            true => array.clone(),
            false => Arc::new(array.cast(DType::C128).expect("it holds any number").broadcast(shape)),
        };
        self.add(2 * count, Pairs::Arrays(arrays.map(whole)));
    }

    fn add(&mut self, count: usize, pairs: Pairs) {
        self.runs.push((self.len()..self.len() + count, pairs));
    }

    /// The runs from the one that has this place on.
    fn runs_from(&self, place: usize) -> &[(Range<usize>, Pairs)] {
        &self.runs[self.runs.partition_point(|(places, _)| places.end <= place)..]
    }

    pub fn at(&self, place: usize, side: usize) -> f64 {
        let (places, pairs) = &self.runs_from(place)[0];
        pairs.side(side, place - places.start..place - places.start + 1)[0]
    }

    fn side(&self, side: usize, wanted: Range<usize>) -> Vec<f64> {
        let runs = self.runs_from(wanted.start).iter().take_while(|(places, _)| places.start < wanted.end);
        let part = |(places, pairs): &(Range<usize>, Pairs)| {
            pairs.side(side, wanted.start.max(places.start) - places.start..wanted.end.min(places.end) - places.start)
        };
        runs.map(part)
            .reduce(|mut all, more| {
                all.extend(more);
                all
            })
            .unwrap_or_default()
    }

    pub fn pairs(&self) -> Vec<[f64; 2]> {
        let [left, right] = [0, 1].map(|side| self.side(side, 0..self.len()));
        left.into_iter().zip(right).map(<[f64; 2]>::from).collect()
    }

    /// Its numbers at some places and another's at the same, a block of one side at a time.
    pub fn beside<'a>(&'a self, other: &'a Self, places: Range<usize>) -> impl Iterator<Item = [Vec<f64>; 2]> + 'a {
        let blocks = blocks(places.len()).map(move |block| places.start + block.start..places.start + block.end);
        blocks.flat_map(move |block| [0, 1].map(|side| [self, other].map(|trace| trace.side(side, block.clone()))))
    }
}

impl PartialEq for Trace {
    fn eq(&self, other: &Self) -> bool {
        self.len() == other.len() && self.beside(other, 0..self.len()).all(|[a, b]| a == b)
    }
}
