//! Moves elements about without looking at them: slices, flips, transposes, gathers and joins.

use std::ops::Range;
use std::sync::Arc;

use super::array::checked_len;
use super::{Array, DType};
use crate::stop::{Outcome, error};

/// One axis of a result.
#[derive(Clone, Copy, Debug)]
pub struct Axis {
    /// The axis that it walks along, or `None` to repeat.
    pub source: Option<usize>,
    pub length: usize,
    pub step: isize,
}

/// A regular walk over an array.
#[derive(Clone, Debug)]
pub struct Selection {
    /// The index of the first element, on each axis of the source.
    pub starts: Vec<isize>,
    pub axes: Vec<Axis>,
}

impl Selection {
    pub fn whole(array: &Array) -> Self {
        let axes = array.shape().iter().enumerate().map(|(axis, &length)| Axis { source: Some(axis), length, step: 1 });
        Self { starts: vec![0; array.shape().len()], axes: axes.collect() }
    }

    /// Keeps `length` positions of `axis`, `step` apart from `start` on.
    pub fn slice(mut self, axis: usize, start: isize, length: usize, step: isize) -> Self {
        let axis = &mut self.axes[axis];
        if let Some(source) = axis.source {
            self.starts[source] += start * axis.step;
        }
        (axis.length, axis.step) = (length, axis.step * step);
        self
    }

    pub fn crop(self, axis: usize, kept: Range<usize>) -> Self {
        self.slice(axis, kept.start as isize, kept.len(), 1)
    }

    /// Keeps one position of `axis`, and drops the axis.
    pub fn pick(self, axis: usize, position: usize) -> Self {
        let mut picked = self.crop(axis, position..position + 1);
        picked.axes.remove(axis);
        picked
    }

    pub fn flip(self, axis: usize) -> Self {
        let length = self.axes[axis].length;
        self.slice(axis, length as isize - 1, length, -1)
    }

    pub fn swap(mut self, one: usize, other: usize) -> Self {
        self.axes.swap(one, other);
        self
    }
}

/// Elements between neighbours on each axis.
pub fn strides(shape: &[usize]) -> Vec<usize> {
    (0..shape.len()).map(|axis| shape[axis + 1..].iter().product()).collect()
}

/// The index on each axis of a position in row-major order.
pub fn unravel(position: usize, shape: &[usize]) -> Vec<usize> {
    strides(shape).iter().zip(shape).map(|(stride, length)| position / stride % length).collect()
}

/// The shape that NumPy's broadcasting gives.
pub fn broadcast_shape(one: &[usize], other: &[usize]) -> Outcome<Vec<usize>> {
    let axes = one.len().max(other.len());
    let length = |shape: &[usize], axis: usize| (axis + shape.len()).checked_sub(axes).map_or(1, |own| shape[own]);
    let lengths = (0..axes).map(|axis| match (length(one, axis), length(other, axis)) {
        (a, b) if a == b || b == 1 => Ok(a),
        (1, b) => Ok(b),
        _ => error(format!("arrays of shapes {one:?} and {other:?} can't be combined")),
    });
    let shape = lengths.collect::<Outcome<Vec<_>>>()?;
    checked_len(&shape).map(|_| shape)
}

impl Array {
    pub fn select(&self, selection: &Selection) -> Self {
        let stride = |axis: usize| self.shape()[axis + 1..].iter().product::<usize>() as isize;
        let start = selection.starts.iter().enumerate().map(|(axis, start)| start * stride(axis)).sum();
        let walk: Vec<_> =
            selection.axes.iter().map(|axis| (axis.length, axis.source.map_or(0, stride) * axis.step)).collect();
        let shape: Vec<_> = walk.iter().map(|&(length, _)| length).collect();
        let bytes = match self.dtype().size() {
            1 => walked::<1>(self.bytes(), start, &walk),
            2 => walked::<2>(self.bytes(), start, &walk),
            4 => walked::<4>(self.bytes(), start, &walk),
            8 => walked::<8>(self.bytes(), start, &walk),
            _ => walked::<16>(self.bytes(), start, &walk),
        };
        let header = self.header.as_ref().and_then(|header| header.after(selection)).map(Arc::new);
        self.with_bytes(shape, bytes).with_header(header)
    }

    /// Repeats the array to fill `shape`, which it must broadcast to.
    pub fn broadcast(&self, shape: &[usize]) -> Self {
        let axes = shape.iter().enumerate().map(|(axis, &length)| {
            let own = (axis + self.shape().len()).checked_sub(shape.len());
            Axis { source: own.filter(|&own| self.shape()[own] == length), length, step: 1 }
        });
        self.select(&Selection { starts: vec![0; self.shape().len()], axes: axes.collect() })
    }

    /// The given positions along `axis`, with `filler`, one element's bytes, where there is none.
    pub fn take(&self, axis: usize, positions: &[Option<usize>], filler: &[u8]) -> Outcome<Self> {
        let mut shape = self.shape().to_vec();
        let length = std::mem::replace(&mut shape[axis], positions.len());
        let inner: usize = shape[axis + 1..].iter().product();
        let block = inner * self.dtype().size();
        let mut bytes = Vec::with_capacity(checked_len(&shape)? * self.dtype().size());
        // Neighbours are copied in one go.
        let runs = Vec::from_iter(positions.chunk_by(|a, b| a.map(|at| at + 1) == *b));
        let gap =
            filler.repeat(inner * runs.iter().filter(|run| run[0].is_none()).map(|run| run.len()).max().unwrap_or(0));
        for outer in 0..shape[..axis].iter().product() {
            for run in &runs {
                let source = run[0].map_or(&gap[..], |at| &self.bytes()[(outer * length + at) * block..]);
                bytes.extend_from_slice(&source[..run.len() * block]);
            }
        }
        Ok(self.with_bytes(shape, bytes).with_header(self.header.clone()))
    }

    pub fn gather(&self, axis: usize, positions: impl IntoIterator<Item = usize>) -> Outcome<Self> {
        self.take(axis, &positions.into_iter().map(Some).collect::<Vec<_>>(), &[])
    }

    /// What a mask over its first axes selects, along one axis in their place.
    pub fn masked(&self, mask: &Self) -> Self {
        let rest = &self.shape()[mask.shape().len()..];
        let (block, mut start) = (rest.iter().product::<usize>() * self.dtype().size(), 0);
        let count = mask.bytes().iter().map(|&flag| usize::from(flag)).sum();
        let mut bytes = Vec::with_capacity(count * block);
        for run in mask.bytes().chunk_by(|a, b| a == b) {
            bytes.extend_from_slice(&self.bytes()[start..][..usize::from(run[0]) * run.len() * block]);
            start += run.len() * block;
        }
        self.with_bytes([&[count], rest].concat(), bytes)
    }

    /// Elements of `yes` where it is true, and else of `no`. The two have one dtype, and its shape or a single element.
    pub fn choose(&self, yes: &Self, no: &Self) -> Self {
        let (flags, sides) = (self.bytes(), [no.bytes(), yes.bytes()]);
        let bytes = match yes.dtype().size() {
            1 => chosen::<1>(flags, sides),
            2 => chosen::<2>(flags, sides),
            4 => chosen::<4>(flags, sides),
            8 => chosen::<8>(flags, sides),
            _ => chosen::<16>(flags, sides),
        };
        Self::from_bytes(yes.dtype(), self.shape().into(), bytes)
    }

    pub fn concatenate(parts: &[Arc<Self>], axis: usize) -> Outcome<Self> {
        let Some(first) = parts.first() else { return error("there is nothing to join") };
        let others = |part: &Self| [&part.shape()[..axis], &part.shape()[axis + 1..]].concat();
        if let Some(odd) =
            parts.iter().find(|part| part.shape().len() != first.shape().len() || others(part) != others(first))
        {
            return error(format!("shapes {:?} and {:?} can't be joined on axis {axis}", first.shape(), odd.shape()));
        }
        let mut shape = first.shape().to_vec();
        shape[axis] = parts.iter().map(|part| part.shape()[axis]).sum();
        let dtype = parts.iter().map(|part| part.dtype()).fold(first.dtype(), DType::promote);
        let mut bytes = Vec::with_capacity(checked_len(&shape)? * dtype.size());
        let cast = parts.iter().map(|part| part.cast(dtype)).collect::<Outcome<Vec<_>>>()?;
        let outers = shape[..axis].iter().product();
        for outer in 0..outers {
            for part in &cast {
                let block = part.bytes().len() / outers;
                bytes.extend_from_slice(&part.bytes()[outer * block..][..block]);
            }
        }
        let mut joined = Self::from_bytes(dtype, shape, bytes).with_header(first.header.clone());
        joined.home = parts.iter().filter_map(|part| part.home).reduce(DType::promote);
        Ok(joined)
    }
}

fn chosen<const N: usize>(flags: &[u8], sides: [&[u8]; 2]) -> Vec<u8> {
    let sides = sides.map(|side| side.as_chunks::<N>().0);
    let element = |(at, &flag): (usize, &u8)| {
        let side = sides[usize::from(flag & 1)];
        side[at.min(side.len() - 1)]
    };
    Vec::from_iter(flags.iter().enumerate().map(element)).into_flattened()
}

/// The elements of `N` bytes that a walk meets; `walk` has each axis's length and step.
fn walked<const N: usize>(source: &[u8], start: isize, walk: &[(usize, isize)]) -> Vec<u8> {
    let count = walk.iter().map(|&(length, _)| length).product();
    let mut target = Vec::with_capacity(count);
    if count > 0 {
        append::<N>(source.as_chunks().0, start, walk, &mut target);
    }
    target.into_flattened()
}

fn append<const N: usize>(source: &[[u8; N]], start: isize, walk: &[(usize, isize)], target: &mut Vec<[u8; N]>) {
    /// A transpose goes in tiles, so that each cache line that it reads or writes is used up before it is evicted.
    const TILE: usize = 16;
    let at = start as usize;
    match *walk {
        [] => target.push(source[at]),
        [(length, 1)] => target.extend_from_slice(&source[at..at + length]),
        [(length, 0)] => target.resize(target.len() + length, source[at]),
        [(length, -1)] => target.extend(source[at + 1 - length..=at].iter().rev()),
        [(length, step)] => target.extend((0..length as isize).map(|n| source[(start + n * step) as usize])),
        [(height, down @ (1 | -1)), (width, across)] if height >= TILE && across.abs() > 1 => {
            let mut tile = [[[0; N]; TILE]; TILE];
            for band in 0..height / TILE {
                let top = start + (band * TILE) as isize * down - if down < 0 { TILE as isize - 1 } else { 0 };
                let done = target.len();
                target.resize(done + TILE * width, [0; N]);
                for left in (0..width).step_by(TILE) {
                    let columns = TILE.min(width - left);
                    for (column, run) in tile.iter_mut().enumerate().take(columns) {
                        run.copy_from_slice(&source[(top + (left + column) as isize * across) as usize..][..TILE]);
                    }
                    for (row, cells) in target[done..].chunks_exact_mut(width).enumerate() {
                        let row = if down < 0 { TILE - 1 - row } else { row };
                        cells[left..left + columns].iter_mut().zip(&tile).for_each(|(cell, run)| *cell = run[row]);
                    }
                }
            }
            let rest = height % TILE;
            append(source, start + (height - rest) as isize * down, &[(rest, down), (width, across)], target);
        }
        [(length, step), ref inner @ ..] => {
            (0..length as isize).for_each(|n| append(source, start + n * step, inner, target))
        }
    }
}
