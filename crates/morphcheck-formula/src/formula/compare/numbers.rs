//! Comparing numbers and arrays, element by element.

use std::iter::once;
use std::ops::Range;
use std::sync::Arc;

use super::{Leeway, Walk};
use crate::formula::expr::Comparison;
use crate::formula::rounding::{Precision, Scale};
use crate::formula::sensitivity::Doubt;
use crate::formula::{Margin, Tolerance};
use crate::stop::{Outcome, error};
use morphcheck_value::arithmetic::{leading, pairwise};
use morphcheck_value::promotion::operands;
use morphcheck_value::selection::{broadcast_shape, unravel};
use morphcheck_value::{Array, Complex, DType, Value, shape_text};

/// A comparison where a value is wanted: exact, and an array of answers.
pub fn elementwise(comparison: Comparison, a: &Value, b: &Value) -> Outcome<Value> {
    let ([a, b], _) = operands(a, b)?;
    let shape = broadcast_shape(a.shape(), b.shape())?;
    let flags = if a.dtype().is_complex() || b.dtype().is_complex() {
        refuse_order(comparison)?;
        pairwise(&shape, [&a, &b], Array::complexes, |a, b| Ok((a == b) != (comparison == Comparison::NotEqual)))?
    } else if a.dtype().is_float() || b.dtype().is_float() {
        pairwise(&shape, [&a, &b], Array::floats, |a, b| Ok(comparison.exactly(a, b)))?
    } else {
        pairwise(&shape, [&a, &b], Array::ints, |a, b| Ok(comparison.exactly(a, b)))?
    };
    Ok(Array::from_bools(shape, flags).derived_from(leading(&a, &b)).into())
}

fn refuse_order(comparison: Comparison) -> Outcome<()> {
    if comparison.is_order() {
        return error("complex numbers have no order; compare abs(z), z.real or z.imag");
    }
    Ok(())
}

/// The elements of two arrays side by side, without end: one that has no axes goes with each of the other's.
fn paired<T: Copy>(a: impl Iterator<Item = Vec<T>>, b: impl Iterator<Item = Vec<T>>) -> impl Iterator<Item = (T, T)> {
    fn held<T: Copy>(mut items: impl Iterator<Item = T>) -> impl Iterator<Item = T> {
        std::iter::successors(items.next(), move |&last| items.next().or(Some(last)))
    }
    held(a.flatten()).zip(held(b.flatten()))
}

/// Numbers that are compared in one go: an array, or a single pair.
struct Run<'r> {
    shape: &'r [usize],
    /// Their places in a trace.
    places: Range<usize>,
    precision: Precision,
    arrays: Option<[&'r Arc<Array>; 2]>,
    /// The largest magnitude in those, once it was needed.
    magnitude: Option<f64>,
}

/// Two floats or complex numbers that fail exactly.
struct Pair {
    nans: [bool; 2],
    error: f64,
    /// The larger magnitude.
    size: f64,
    /// The default tolerance that follows from these two numbers alone.
    own: f64,
    are_whole: bool,
    /// The sign of their product: 0 if either is zero, and below that if they lie on opposite sides of it.
    sides: f64,
    /// Their places in their run.
    at: Range<usize>,
}

impl Walk<'_, '_> {
    fn run<'r>(&mut self, shape: &'r [usize], width: usize, arrays: Option<[&'r Arc<Array>; 2]>) -> Run<'r> {
        let start = self.places;
        self.places += width * shape.iter().product::<usize>();
        let precision = arrays.iter().flatten().map(|it| Precision::of(it)).fold(self.least, Precision::max);
        Run { shape, places: start..self.places, precision, arrays, magnitude: None }
    }

    pub(super) fn integers(&mut self, a: i128, b: i128) {
        self.run(&[], 1, None);
        match &mut self.trace {
            Some(trace) => trace.push([a as f64, b as f64]),
            None => self.ints(once((a, b)), &[]),
        }
    }

    pub(super) fn reals(&mut self, a: f64, b: f64) {
        let run = self.run(&[], 1, None);
        match &mut self.trace {
            Some(trace) => trace.push([a, b]),
            None => self.floats(once((a, b)), run),
        }
    }

    pub(super) fn arrays(&mut self, a: &Arc<Array>, b: &Arc<Array>) -> Outcome<()> {
        let shape = if a.shape().is_empty() { b.shape() } else { a.shape() };
        let [own, other] = [a.nominal(), b.nominal()];
        if !b.shape().is_empty() && b.shape() != shape {
            self.mismatch(format!("the shapes differ: {} and {}", shape_text(a.shape()), shape_text(b.shape())));
            return Ok(());
        } else if self.comparison == Comparison::Identical && own != other {
            self.mismatch(format!("the dtypes differ: {own} and {other}"));
            return Ok(());
        }
        let is_complex = a.dtype().is_complex() || b.dtype().is_complex();
        let run = self.run(shape, 1 + usize::from(is_complex), Some([a, b]));
        let complexes = || paired(once(a.complexes()), once(b.complexes()));
        if is_complex {
            refuse_order(self.comparison)?;
        }
        if let Some(trace) = &mut self.trace {
            let count = run.places.len();
            match is_complex {
                true => trace.extend(complexes().flat_map(|(a, b)| [[a.re, b.re], [a.im, b.im]]).take(count)),
                false => trace.extend(paired(a.float_blocks(), b.float_blocks()).map(<[f64; 2]>::from).take(count)),
            }
        } else if !self.comparison.is_strict() && a.dtype() == b.dtype() && a.bytes() == b.bytes() && !a.has_nan() {
            self.found.compared += a.len() as u64;
        } else if is_complex {
            self.complexes(complexes(), run);
        } else if a.dtype().is_float() || b.dtype().is_float() {
            self.floats(paired(a.float_blocks(), b.float_blocks()), run);
        } else if (a.dtype(), b.dtype()) == (DType::Bool, DType::Bool) {
            // A tolerance of one grey level must not make True equal False.
            self.each(paired(a.int_blocks(), b.int_blocks()), shape, Self::exactly, |_, _, _, _| Some((1.0, 0.0)));
        } else {
            self.ints(paired(a.int_blocks(), b.int_blocks()), shape);
        }
        Ok(())
    }

    fn ints(&mut self, pairs: impl Iterator<Item = (i128, i128)>, shape: &[usize]) {
        let Tolerance { abs, rel, levels, .. } = *self.tolerance;
        let allowed =
            |a: i128, b: i128| abs.unwrap_or(0.0).max(levels) + rel * a.unsigned_abs().max(b.unsigned_abs()) as f64;
        self.each(pairs, shape, Self::exactly, |_, _, a, b| Some((a.abs_diff(b) as f64, allowed(a, b))));
    }

    fn floats(&mut self, pairs: impl Iterator<Item = (f64, f64)>, mut run: Run) {
        self.each(pairs, run.shape, Self::exactly, |walk, position, a, b| {
            let (error, size) = ((a - b).abs(), a.abs().max(b.abs()));
            let own = run.precision.plain_tolerance(a, b, size);
            let (nans, are_whole) = ([a.is_nan(), b.is_nan()], a.fract() == 0.0 && b.fract() == 0.0);
            let sides = if a == 0.0 || b == 0.0 { 0.0 } else { a.signum() * b.signum() };
            walk.measure(Pair { nans, error, size, own, are_whole, sides, at: position..position + 1 }, &mut run)
        });
    }

    fn complexes(&mut self, pairs: impl Iterator<Item = (Complex, Complex)>, mut run: Run) {
        // Complex numbers have no order, so `exactly` can't take them.
        let are_equal = |_: &Self, a, b| a == b;
        let precision = run.precision;
        self.each(pairs, run.shape, are_equal, |walk, position, a, b| {
            let size = a.norm().max(b.norm());
            let own = precision.plain_tolerance(a.re, b.re, size).max(precision.plain_tolerance(a.im, b.im, size));
            let (nans, error, at) = ([a.is_nan(), b.is_nan()], (a - b).norm(), 2 * position..2 * position + 2);
            let sides = if a == Complex::ZERO || b == Complex::ZERO { 0.0 } else { 1.0 };
            walk.measure(Pair { nans, error, size, own, are_whole: false, sides, at }, &mut run)
        });
    }

    fn measure(&mut self, pair: Pair, run: &mut Run) -> Option<(f64, f64)> {
        let Pair { nans, error, size, own, .. } = pair;
        if nans == [true; 2] && self.comparison.matches_nan() {
            return None;
        }
        self.found.has_nan |= nans.contains(&true);
        let stated = self.tolerance.rel * size;
        let allowed = match self.tolerance.abs {
            _ if !error.is_finite() => return Some((error, 0.0)),
            Some(abs) => abs,
            None if error <= own + stated || self.comparison.is_strict() => own,
            None => own.max(self.for_cancellation(Pair { error: error - stated, ..pair }, run)),
        };
        Some((error, allowed + stated))
    }

    fn for_cancellation(&mut self, Pair { error, size, are_whole, sides, at, .. }: Pair, run: &mut Run) -> f64 {
        let at = run.places.start + at.start..run.places.start + at.end;
        match self.leeway {
            Leeway::None => return 0.0,
            Leeway::Measured(known) => {
                return known.binary_search_by_key(&at.start, |it| it.0).map_or(0.0, |it| known[it].1);
            }
            Leeway::Doubting | Leeway::Unmeasured => {}
        }
        let mut scale = *self.scale.get_or_insert_with(|| {
            let mut scale = self.context.involved.scale();
            self.sides.iter().for_each(|side| scale.include(side));
            scale
        });
        let precision = run.precision;
        // `cos(radians(90))` has no float among its arguments to show that its terms are about 1.
        let is_about_zero = sides <= 0.0 || size <= 4.0 * f64::EPSILON;
        if scale.has_integer && is_about_zero && precision == Precision::Double && error >= f64::EPSILON / 16.0 {
            scale.magnitude = scale.magnitude.max(1.0);
        }
        if error > scale.coarsest().ceiling(scale.magnitude) {
            return 0.0;
        }
        // With nothing to measure, only a residue that terms of a usual size would leave is excused. Those are the
        // numbers of its own array or list, or else about 1.
        let own = *run.magnitude.get_or_insert_with(|| {
            let mut own = Scale::default();
            run.arrays.iter().flatten().for_each(|&it| own.include(&Value::Array(it.clone())));
            self.lists.iter().flatten().filter(|_| run.shape.is_empty()).for_each(|it| own.include(it));
            own.magnitude
        });
        let trusts_whole_scale =
            self.context.is_driven || (scale.has_fixed && sides == 0.0 && precision == Precision::Double);
        let terms = if trusts_whole_scale { scale.magnitude } else { own.max(scale.magnitude.min(1.0)) };
        let residue = match self.context.is_driven {
            true => 256.0 * precision.residue(terms.min(precision.usual_terms())),
            false => precision.residue((precision.many_terms() * terms).min(precision.usual_terms())),
        };
        let could_be_residue = error >= precision.residue(terms.min(1.0)) / 1e6 || error <= precision.residue(own);
        let unmeasured = if could_be_residue { residue } else { 0.0 };
        if matches!(self.leeway, Leeway::Unmeasured) {
            return unmeasured;
        }
        let has_zero = sides == 0.0;
        self.doubts.push(Doubt { at, array: run.places.clone(), error, precision, are_whole, has_zero, unmeasured });
        error * (1.0 + 4.0 * f64::EPSILON)
    }

    /// `measure` gives the error and the tolerance of a pair that fails exactly, or `None` to excuse it.
    fn each<T: Copy>(
        &mut self,
        pairs: impl Iterator<Item = (T, T)>,
        shape: &[usize],
        holds: impl Fn(&Self, T, T) -> bool,
        mut measure: impl FnMut(&mut Self, usize, T, T) -> Option<(f64, f64)>,
    ) {
        let (count, is_strict) = (shape.iter().product::<usize>(), self.comparison.is_strict());
        self.found.compared += count as u64;
        for (position, (a, b)) in (0..count).zip(pairs) {
            if holds(self, a, b) {
                continue;
            }
            let (error, tolerance) = measure(self, position, a, b).unwrap_or_default();
            if error <= tolerance && !is_strict {
                self.found.excused += 1;
                self.found.margin.widen(Margin { error, tolerance });
                continue;
            }
            if error > self.found.largest {
                (self.found.largest, self.found.tolerance) = (error, if is_strict { 0.0 } else { tolerance });
            }
            self.differs(|| if shape.is_empty() { String::new() } else { format!("{:?}", unravel(position, shape)) });
        }
    }
}
