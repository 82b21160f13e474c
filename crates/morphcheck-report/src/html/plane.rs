//! One slice of an array, as rows and columns of pixels.

use std::cmp::Ordering;

use morphcheck_value::{Array, DType};

/// How an array's axes are read: the last two that aren't channels make a plane, and those before them count slices.
/// A volume is cut across its third axis instead, unless that is longer than its first.
#[derive(Clone, Copy, PartialEq)]
pub struct Axes {
    pub leading: usize,
    pub is_depth_last: bool,
    pub slices: usize,
    pub rows: usize,
    pub columns: usize,
    pub channels: usize,
}

impl Axes {
    /// None for what makes no picture. Among volumes, a short third axis is depth and not colour.
    pub fn of(array: &Array, among_volumes: bool) -> Option<Self> {
        let (channels, spatial) = match array.shape().split_last()? {
            (&last @ 1..=4, rest) if rest.len() >= 2 + usize::from(among_volumes) => (last, rest),
            _ => (1, array.shape()),
        };
        let (leading, rows, columns, is_depth_last) = match *spatial {
            [rows, columns, depth] if depth <= rows => (&spatial[2..], rows, columns, true),
            [ref leading @ .., rows, columns] => (leading, rows, columns, false),
            _ => return None,
        };
        let slices = leading.iter().product();
        (!array.is_empty()).then_some(Self { leading: leading.len(), is_depth_last, slices, rows, columns, channels })
    }
}

pub struct Plane {
    pub axes: Axes,
    /// The slice's own elements, exactly.
    pub array: Array,
    pub values: Vec<f64>,
}

impl Plane {
    pub fn cut(array: &Array, axes: Axes, slice: usize) -> Self {
        let run = if axes.is_depth_last { axes.channels } else { array.len() / axes.slices };
        let runs = array.bytes().chunks(run * array.dtype().size()).skip(slice).step_by(axes.slices);
        let shape = vec![axes.rows, axes.columns, axes.channels];
        let array = array.with_bytes(shape, Vec::from_iter(runs).concat());
        Self { axes, values: array.floats(), array }
    }

    /// The shorter of the two is a single number. A NaN differs from everything, and if `blames_nan` from a NaN too.
    /// Differences of the `allowed` sign count as none.
    pub fn difference(axes: Axes, left: &Array, right: &Array, allowed: Ordering, blames_nan: bool) -> Self {
        fn pairs<T: Copy>(left: Vec<T>, right: Vec<T>, minus: impl Fn(T, T) -> f64) -> Vec<f64> {
            let length = left.len().max(right.len());
            left.iter().cycle().zip(right.iter().cycle()).take(length).map(|(&a, &b)| minus(a, b)).collect()
        }
        let is_same = |a: f64, b: f64| a == b || (!blames_nan && a.is_nan() && b.is_nan());
        let mut values = if left.dtype().is_float() || right.dtype().is_float() {
            pairs(left.floats(), right.floats(), |a, b| if is_same(a, b) { 0.0 } else { a - b })
        } else {
            pairs(left.ints(), right.ints(), |a, b| (a - b) as f64)
        };
        // Beside a NaN or an infinity, the largest finite difference may itself be rounding.
        if values.iter().any(|it| !it.is_finite()) {
            let noise = if [left, right].iter().any(|it| it.dtype() == DType::F32) { 1e-6 } else { 1e-12 };
            let noise = pairs(left.floats(), right.floats(), |a, b| noise * a.abs().max(b.abs()));
            values.iter_mut().zip(noise).filter(|(it, noise)| it.abs() < *noise).for_each(|(it, _)| *it = 0.0);
        }
        values.iter_mut().filter(|it| (**it).partial_cmp(&0.0) == Some(allowed)).for_each(|it| *it = 0.0);
        let bytes = values.iter().flat_map(|value| value.to_ne_bytes()).collect();
        Self { axes, array: Array::from_bytes(DType::F64, vec![axes.rows, axes.columns, axes.channels], bytes), values }
    }

    pub fn pixels(&self) -> impl Iterator<Item = &[f64]> {
        self.values.chunks(self.axes.channels)
    }

    pub fn pixel(&self, at: usize) -> &[f64] {
        &self.values[at * self.axes.channels..][..self.axes.channels]
    }

    /// The first pixel that lies furthest from zero, and how far.
    pub fn peak(&self) -> (usize, f64) {
        let sizes = self.pixels().map(|pixel| size(extreme(pixel))).enumerate();
        sizes.fold((0, 0.0), |best, next| if next.1 > best.1 { next } else { best })
    }
}

/// A NaN counts as infinite.
pub fn size(value: f64) -> f64 {
    if value.is_nan() { f64::INFINITY } else { value.abs() }
}

/// The channel that lies furthest from zero.
pub fn extreme(pixel: &[f64]) -> f64 {
    pixel.iter().fold(0.0, |best, &next| if size(next) > size(best) { next } else { best })
}

/// The least and the greatest finite value. A flat image is set against zero.
pub fn range<'a>(values: impl Iterator<Item = &'a f64>) -> (f64, f64) {
    let finite = values.filter(|value| value.is_finite());
    match finite.fold((f64::MAX, f64::MIN), |(low, high), &value| (low.min(value), high.max(value))) {
        (low, high) if low < high => (low, high),
        (low, high) if low == high && low != 0.0 => (low.min(0.0), high.max(0.0)),
        _ => (0.0, 1.0),
    }
}

/// The slice with the most to see: values that aren't finite, or else the widest range.
pub fn richest_slice(array: &Array, axes: Axes) -> usize {
    best_slice(axes, |slice| {
        let plane = Plane::cut(array, axes, slice);
        let (low, high) = range(plane.values.iter());
        match plane.peak().1 {
            peak if peak == 0.0 || peak.is_infinite() => peak,
            _ => high - low,
        }
    })
}

/// Of equally good slices, the one nearest the middle.
pub fn best_slice(axes: Axes, worth: impl Fn(usize) -> f64) -> usize {
    if axes.slices == 1 {
        return 0;
    }
    let off_centre = |slice: usize| slice.abs_diff(axes.slices / 2);
    let rated = (0..axes.slices).map(|slice| (worth(slice), slice));
    rated.max_by(|a, b| a.0.total_cmp(&b.0).then(off_centre(b.1).cmp(&off_centre(a.1)))).map_or(0, |best| best.1)
}
