//! Moves values by a small, known share, for `sensitivity.rs`.

use std::sync::Arc;

use morphcheck::random::{Rng, Stream};
use morphcheck_value::{Array, Complex, DType, Object, Value};

use super::rounding::Precision;

/// How many times smaller the fine nudge is.
pub(super) const FINER: f64 = 16.0;
/// Whole numbers have no last digits, and move by up to this share.
pub(super) const INTEGER_STEP: f64 = 1.0 / 16.0;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) struct Nudge {
    pub precision: Precision,
    /// Finer floats and arrays of integers move too, since the result has rounded them to this precision.
    pub takes_finer: bool,
    pub round: u64,
    pub is_fine: bool,
    /// It moves only what is finer than its precision, and by less than that holds.
    pub is_probe: bool,
    /// For `noise.rs`, in place of all that: every fraction moves by up to so many hundredths of itself.
    pub percent: i8,
}

/// What a nudge has changed among the subjects' arguments.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Moved {
    pub integers: bool,
    pub largest: f64,
}

impl Nudge {
    /// Far above the last digit, so that rounding doesn't hide the slope.
    pub fn step(self) -> f64 {
        if self.is_probe {
            return self.precision.epsilon();
        }
        [1.0 / f64::from(1 << 24), 1.0 / 1024.0, 1.0 / 32.0, 1.0 / 8.0][self.precision as usize]
    }

    /// How many last digits of a slope are rounding.
    pub fn digits(self) -> f64 {
        [256.0, 16.0, 4.0, 2.0][self.precision as usize]
    }

    /// Without that, a number that moves has followed the subject's arguments.
    pub fn moves_operands(self) -> bool {
        self.round.is_multiple_of(2) && self.percent == 0
    }

    /// An argument of a call. `salt` tells it from the others.
    pub fn argument(self, value: &Value, salt: u64, moved: &mut Moved) -> Value {
        Mover::new(self, salt, 1.0, true, moved).value(value, Precision::Double)
    }

    /// What a formula computes with. A result is off by more than an input, so it moves further.
    pub fn operand(self, value: &Value, salt: u64, is_result: bool) -> Value {
        if !self.moves_operands() {
            return value.clone();
        }
        let gain = if is_result && !self.is_probe { [16.0, 4.0, 2.0, 1.0][self.precision as usize] } else { 1.0 };
        Mover::new(self, salt + 1000, gain, false, &mut Moved::default()).value(value, Precision::Double)
    }
}

struct Mover<'a> {
    nudge: Nudge,
    stream: Stream,
    rng: Rng,
    gain: f64,
    moves_integers: bool,
    moved: &'a mut Moved,
}

impl<'a> Mover<'a> {
    fn new(nudge: Nudge, salt: u64, gain: f64, moves_integers: bool, moved: &'a mut Moved) -> Self {
        let stream = Stream::new(nudge.round);
        Self { nudge, stream, rng: stream.at(salt), gain, moves_integers, moved }
    }

    /// From a quarter to one. In odd rounds equal numbers stay equal, for a subject that needs a tie or a symmetry.
    fn draw(&mut self, number: f64) -> f64 {
        let unit =
            if self.nudge.round % 2 == 1 { self.stream.at(number.abs().to_bits()).f64() } else { self.rng.f64() };
        (0.25 + 0.75 * unit) / if self.nudge.is_fine { FINER } else { 1.0 }
    }

    /// Mostly towards zero, which leaves fewer ranges.
    fn float(&mut self, number: f64) -> f64 {
        if self.nudge.percent != 0 {
            // By its digits alone, so that both sides of a relation move alike. Labels and counts stay.
            let unit = 2.0 * self.stream.at(number.to_bits() << 12).f64() - 1.0;
            return if number.fract() == 0.0 {
                number
            } else {
                number * (1.0 + unit * f64::from(self.nudge.percent) / 100.0)
            };
        }
        let direction = if self.nudge.round % 4 == 2 { 1.0 } else { -1.0 };
        let moved = number * (1.0 + direction * self.gain * self.nudge.step() * self.draw(number));
        if !moved.is_finite() {
            return number;
        }
        self.moved.largest = self.moved.largest.max(number.abs());
        moved
    }

    fn takes(&self, precision: Precision) -> bool {
        self.nudge.percent != 0
            || (precision == self.nudge.precision && !self.nudge.is_probe)
            || (self.nudge.takes_finer && precision < self.nudge.precision)
    }

    fn value(&mut self, value: &Value, least: Precision) -> Value {
        match value {
            Value::Float(number) if self.takes(least) => Value::Float(self.float(*number)),
            Value::Complex(z) if self.takes(least) => Value::Complex(Complex::new(self.float(z.re), self.float(z.im))),
            Value::Array(array) => {
                self.array(array, least).map_or_else(|| value.clone(), |it| Value::Array(Arc::new(it)))
            }
            Value::Object(object) if object.is_built() => {
                Object { content: self.value(&object.content, least), ..Object::clone(object) }.into()
            }
            Value::Object(object) if object.is_remade() => {
                object.holding(self.value(&object.plain, Precision::of_object(object))).into()
            }
            _ => value.map_parts(|part| Ok(self.value(part, least))).unwrap_or_else(|_| value.clone()),
        }
    }

    fn array(&mut self, array: &Array, least: Precision) -> Option<Array> {
        let (dtype, shape, elements) = (array.dtype(), array.shape().to_vec(), array.elements());
        let moved = if dtype.int_range().is_some() {
            let takes = self.moves_integers && self.nudge.takes_finer && dtype != DType::Bool;
            let largest = takes.then(|| array.reach())?;
            self.moved.largest = self.moved.largest.max(largest as f64);
            Array::from_blocks(dtype, shape, |at| Ok(self.integers(elements.block(at), largest)))
        } else if !self.takes(Precision::of(array).max(least)) {
            return None;
        } else if dtype.is_complex() {
            let mut moved = |z: Complex| Complex::new(self.float(z.re), self.float(z.im));
            Array::from_blocks(dtype, shape, |at| Ok(elements.block(at).into_iter().map(&mut moved).collect()))
        } else {
            Array::from_blocks(dtype, shape, |at| Ok(elements.block(at).into_iter().map(|it| self.float(it)).collect()))
        };
        let mut moved = moved.ok()?.derived_from(array);
        moved.layout = array.layout;
        Some(moved)
    }

    /// The fine nudge takes 1 from some of the largest alone, so that what doesn't depend on them shows its noise.
    fn integers(&mut self, mut numbers: Vec<i128>, largest: i128) -> Vec<i128> {
        for number in &mut numbers {
            let draw = self.draw(*number as f64);
            let step = match self.nudge.is_fine {
                is_fine if self.nudge.is_probe => {
                    let times = if is_fine { 1.0 } else { FINER };
                    ((number.abs() as f64 * self.nudge.step() * draw / times).floor() * times) as i128
                }
                true => i128::from(2 * number.abs() > largest && draw * FINER > 0.625),
                false if number.abs() == largest && largest < 16 => self.rng.bool().into(),
                false => (number.abs() as f64 * INTEGER_STEP * draw + self.rng.f64()) as i128,
            };
            self.moved.integers |= *number != 0 && step != 0;
            *number -= number.signum() * step;
        }
        numbers
    }
}
