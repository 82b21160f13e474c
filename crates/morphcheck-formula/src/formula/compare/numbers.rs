//! Comparing numbers and arrays, element by element.

use std::ops::Range;
use std::sync::Arc;

use super::{Leeway, Walk};
use crate::formula::expr::Comparison;
use crate::formula::rounding::{Precision, Scale, is_whole};
use crate::formula::sensitivity::Doubt;
use crate::formula::{Margin, Tolerance};
use crate::stop::{Outcome, error};
use morphcheck_value::arithmetic::{Pair, leading};
use morphcheck_value::elements::blocks;
use morphcheck_value::kernels::{total, zip};
use morphcheck_value::number::all;
use morphcheck_value::promotion::operands;
use morphcheck_value::selection::unravel;
use morphcheck_value::{Array, Complex, DType, Value, shape_text};

/// A comparison where a value is wanted: exact, and an array of answers.
pub fn elementwise(comparison: Comparison, a: &Value, b: &Value) -> Outcome<Value> {
    let ([a, b], _) = operands(a, b)?;
    let pair = Pair::new(&a, &b)?;
    let is_complex = a.dtype().is_complex() || b.dtype().is_complex();
    if is_complex {
        refuse_order(comparison)?;
    }
    let mut flags = Vec::new();
    for positions in blocks(pair.shape.iter().product()) {
        flags.extend(
            match is_complex {
                true => zip(&pair.block::<Complex>(positions), |a, b| (a == b) != (comparison == Comparison::NotEqual)),
                false => exactly(comparison, &pair, positions),
            }
            .into_iter()
            .map(u8::from),
        );
    }
    Ok(Array::from_bytes(DType::Bool, pair.shape, flags).derived_from(leading(&a, &b)).into())
}

/// Which of some pairs of real numbers hold without any tolerance.
fn exactly(comparison: Comparison, pair: &Pair, positions: Range<usize>) -> Vec<bool> {
    match pair.int_bits() {
        _ if pair.sides.iter().any(|side| side.dtype().is_float()) => each::<f64>(comparison, &pair.block(positions)),
        16 => each::<i16>(comparison, &pair.block(positions)),
        64 => each::<i64>(comparison, &pair.block(positions)),
        _ => each::<i128>(comparison, &pair.block(positions)),
    }
}

/// `Comparison::exactly` with the choice outside the loop, which then vectorises.
fn each<T: Copy + PartialOrd>(comparison: Comparison, sides: &[Vec<T>; 2]) -> Vec<bool> {
    match comparison {
        Comparison::Less => zip(sides, |a, b| a < b),
        Comparison::AtMost => zip(sides, |a, b| a <= b),
        Comparison::Greater => zip(sides, |a, b| a > b),
        Comparison::AtLeast => zip(sides, |a, b| a >= b),
        Comparison::NotEqual => zip(sides, |a, b| a != b),
        _ => zip(sides, |a, b| a == b),
    }
}

fn refuse_order(comparison: Comparison) -> Outcome<()> {
    if comparison.is_order() {
        return error("complex numbers have no order; compare abs(z), z.real or z.imag");
    }
    Ok(())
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
struct Gap {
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
            None => {
                self.found.compared += 1;
                if !self.exactly(a, b) {
                    self.ints(a, b, 0, &[]);
                }
            }
        }
    }

    pub(super) fn reals(&mut self, a: f64, b: f64) {
        let mut run = self.run(&[], 1, None);
        match &mut self.trace {
            Some(trace) => trace.push([a, b]),
            None => {
                self.found.compared += 1;
                if !self.exactly(a, b) {
                    self.floats(a, b, 0, &mut run);
                }
            }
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
        let mut run = self.run(shape, 1 + usize::from(is_complex), Some([a, b]));
        if is_complex {
            refuse_order(self.comparison)?;
        }
        if let Some(trace) = &mut self.trace {
            trace.push_arrays([a, b], shape);
            return Ok(());
        }
        let count = shape.iter().product();
        self.found.compared += count as u64;
        if !self.comparison.is_strict() && a.dtype() == b.dtype() && a.has_bytes_of(b) && !a.has_nan() {
            return Ok(());
        }
        let pair = Pair::new(a, b)?;
        for positions in blocks(count) {
            if is_complex {
                let [a, b] = pair.block::<Complex>(positions.clone());
                let unequal = positions.zip(a.into_iter().zip(b)).filter(|(_, (a, b))| a != b);
                unequal.for_each(|(position, (a, b))| self.complexes(a, b, position, &mut run));
            } else if a.dtype().is_float() || b.dtype().is_float() {
                self.float_block(&pair.block(positions.clone()), positions.start, &mut run);
            } else {
                self.int_block(&pair, positions);
            }
        }
        Ok(())
    }

    fn int_block(&mut self, pair: &Pair, positions: Range<usize>) {
        let holds = exactly(self.holding(), pair, positions.clone());
        if all(&holds, |&it| it) {
            return;
        }
        let [a, b] = pair.block::<i128>(positions.clone());
        for (at, position) in positions.enumerate().filter(|&(at, _)| !holds[at]) {
            match pair.sides.iter().all(|side| side.dtype() == DType::Bool) {
                // A tolerance of one grey level must not make True equal False.
                true => self.weigh(Margin { error: 1.0, tolerance: 0.0 }, position, &pair.shape),
                false => self.ints(a[at], b[at], position, &pair.shape),
            }
        }
    }

    /// Most pairs that differ are plainly within the tolerance, and can't widen the margin. Those are only counted.
    fn float_block(&mut self, sides: &[Vec<f64>; 2], start: usize, run: &mut Run) {
        let comparison = self.holding();
        let [if_less, if_equal, if_greater] = [-1, 0, 1].map(|a| comparison.exactly(a, 0));
        let holds = |a: f64, b: f64| (a < b) & if_less | (a == b) & if_equal | (a > b) & if_greater;
        let (Tolerance { abs, rel, .. }, margin) = (*self.tolerance, self.found.margin);
        let [fine, whole] =
            if abs.is_some() { [0.0; 2] } else { [run.precision.share(), run.precision.few_roundings()] };
        let abs = if comparison.is_strict() { f64::NAN } else { abs.unwrap_or(0.0) };
        let is_plain = |a: f64, b: f64| {
            let (error, size) = ((a - b).abs(), if a.abs() > b.abs() { a.abs() } else { b.abs() });
            // No more than the pair's tolerance. Two whole numbers differ by 1 at least.
            let least = abs + size * if error < 1.0 { fine } else { whole } + rel * size;
            (error <= least) & ((error < margin.error) | (error == margin.error) & (least >= margin.tolerance))
        };
        // One pass counts both sorts, in the two halves of a word.
        let counts = total(sides, |a, b| match (holds(a, b), is_plain(a, b)) {
            (true, _) => 0,
            (false, true) => 1,
            (false, false) => 1 << 32,
        });
        self.found.excused += u64::from(counts as u32);
        if counts >> 32 > 0 {
            for (at, (&a, &b)) in sides[0].iter().zip(&sides[1]).enumerate() {
                if !(holds(a, b) | is_plain(a, b)) {
                    self.floats(a, b, start + at, run);
                }
            }
        }
    }

    /// This and the next two take a pair that fails exactly.
    fn ints(&mut self, a: i128, b: i128, position: usize, shape: &[usize]) {
        let Tolerance { abs, rel, levels, .. } = *self.tolerance;
        let tolerance = abs.unwrap_or(0.0).max(levels) + rel * a.unsigned_abs().max(b.unsigned_abs()) as f64;
        self.weigh(Margin { error: a.abs_diff(b) as f64, tolerance }, position, shape);
    }

    fn floats(&mut self, a: f64, b: f64, position: usize, run: &mut Run) {
        let (error, size) = ((a - b).abs(), a.abs().max(b.abs()));
        let own = run.precision.plain_tolerance(a, b, size);
        let (nans, are_whole) = ([a.is_nan(), b.is_nan()], is_whole(a) && is_whole(b));
        let sides = if a == 0.0 || b == 0.0 { 0.0 } else { a.signum() * b.signum() };
        let measured = self.measure(Gap { nans, error, size, own, are_whole, sides, at: position..position + 1 }, run);
        self.weigh(measured, position, run.shape);
    }

    fn complexes(&mut self, a: Complex, b: Complex, position: usize, run: &mut Run) {
        let (size, precision) = (a.norm().max(b.norm()), run.precision);
        let own = precision.plain_tolerance(a.re, b.re, size).max(precision.plain_tolerance(a.im, b.im, size));
        let (nans, error, at) = ([a.is_nan(), b.is_nan()], (a - b).norm(), 2 * position..2 * position + 2);
        let sides = if a == Complex::ZERO || b == Complex::ZERO { 0.0 } else { 1.0 };
        let measured = self.measure(Gap { nans, error, size, own, are_whole: false, sides, at }, run);
        self.weigh(measured, position, run.shape);
    }

    fn measure(&mut self, gap: Gap, run: &mut Run) -> Margin {
        let Gap { nans, error, size, own, .. } = gap;
        if nans == [true; 2] && self.comparison.matches_nan() {
            return Margin::default();
        }
        self.found.has_nan |= nans.contains(&true);
        let stated = self.tolerance.rel * size;
        let allowed = match self.tolerance.abs {
            _ if !error.is_finite() => return Margin { error, tolerance: 0.0 },
            Some(abs) => abs,
            None if error <= own + stated || self.comparison.is_strict() => own,
            None => own.max(self.for_cancellation(Gap { error: error - stated, ..gap }, run)),
        };
        Margin { error, tolerance: allowed + stated }
    }

    fn for_cancellation(&mut self, Gap { error, size, are_whole, sides, at, .. }: Gap, run: &mut Run) -> f64 {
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

    /// Counts a pair that fails exactly as excused, or as differing.
    fn weigh(&mut self, Margin { error, tolerance }: Margin, position: usize, shape: &[usize]) {
        let is_strict = self.comparison.is_strict();
        if error <= tolerance && !is_strict {
            self.found.excused += 1;
            return self.found.margin.widen(Margin { error, tolerance });
        }
        if error > self.found.largest {
            (self.found.largest, self.found.tolerance) = (error, if is_strict { 0.0 } else { tolerance });
        }
        self.differs(|| if shape.is_empty() { String::new() } else { format!("{:?}", unravel(position, shape)) });
    }
}
