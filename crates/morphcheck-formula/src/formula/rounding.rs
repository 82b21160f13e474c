//! What the default tolerance can tell from two numbers alone. `sensitivity.rs` settles the rest.

use std::sync::Arc;

use morphcheck_value::{Array, DType, Object, Value};

/// Finer ones come first.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Precision {
    #[default]
    Double,
    Single,
    Half,
    /// bfloat16, and anything coarser.
    Brain,
}

impl Precision {
    pub const ALL: [Self; 4] = [Self::Double, Self::Single, Self::Half, Self::Brain];

    /// Arithmetic in a formula widens an array, so its home counts too.
    pub fn of(array: &Array) -> Self {
        let own = |dtype: DType| match dtype.real() {
            DType::F16 => Self::Half,
            DType::F32 => Self::Single,
            _ => Self::Double,
        };
        own(array.dtype()).max(array.home.map_or(Self::Double, own))
    }

    pub fn of_object(object: &Object) -> Self {
        object.epsilon.map_or(Self::Double, |_| Self::Brain)
    }

    /// The distance from 1 to the next number.
    pub fn epsilon(self) -> f64 {
        [f64::EPSILON, f32::EPSILON.into(), 1.0 / 1024.0, 1.0 / 128.0][self as usize]
    }

    /// The share of their own size by which two numbers may differ.
    pub fn share(self) -> f64 {
        [1e-12, 1e-5, 1e-2, 3e-2][self as usize]
    }

    /// What a few operations lose, as a share of their operands.
    pub fn few_roundings(self) -> f64 {
        [16.0, 8.0, 2.0, 2.0][self as usize] * self.epsilon()
    }

    /// Below this, numbers have lost digits or were flushed to zero.
    fn underflow(self) -> f64 {
        [f64::MIN_POSITIVE, f32::MIN_POSITIVE.into(), 2.4e-7, f32::MIN_POSITIVE.into()][self as usize]
    }

    /// Terms larger than this are not believed to have cancelled unless a measurement shows it.
    pub fn usual_terms(self) -> f64 {
        [65536.0, 16.0, 0.25, 0.25][self as usize]
    }

    /// How many times its largest element the terms of a result may add up to, where there is room to allow for it.
    pub fn many_terms(self) -> f64 {
        if self == Self::Double { 16.0 } else { 1.0 }
    }

    /// What cancellation among terms of this size leaves behind.
    pub fn residue(self, terms: f64) -> f64 {
        [16.0, 16.0, 4.0, 2.0][self as usize] * self.epsilon() * terms
    }

    /// The tolerance that two numbers earn by themselves. `size` is the larger magnitude.
    pub fn plain_tolerance(self, a: f64, b: f64, size: f64) -> f64 {
        // Counts and timestamps are often kept in floats, and there a difference of 1 is no rounding.
        let are_whole = is_whole(a) && is_whole(b);
        let own = size * if are_whole { self.few_roundings() } else { self.share() };
        // `cos(t) - 1` is a multiple of the last digit of 1, however small it is: its own last digits are all zero.
        let (finer, coarser) = (grain(a).min(grain(b)), grain(a).max(grain(b)));
        let is_in = |grain: f64, terms: f64| (self.epsilon() / 4.0..=self.epsilon() * terms).contains(&grain);
        let cancelled = match self {
            _ if is_in(finer, if self == Self::Double { 64.0 } else { 1.0 }) => {
                self.few_roundings() * (finer / self.epsilon()).max(1.0)
            }
            // So is `(x + 273.15) - 273.15` beside `x`. Unlike a short number, it has many digits that aren't zero.
            Self::Double if is_in(coarser, 4096.0) && size >= 64.0 * coarser => 2.0 * coarser,
            _ => 0.0,
        };
        // `float(loss)` widens a `float32` without a trace, but for its digits: they end where a `float32`'s do.
        let is_widened = |number: f64| f64::from(number as f32) == number && finer <= (size / 5e5).min(2.5e-4);
        let widened = if self == Self::Double && is_widened(a) && is_widened(b) { Self::Single.share() } else { 0.0 };
        own.max(cancelled).max(widened * size).max(self.underflow())
    }

    /// No rounding among values of this magnitude is larger, so a larger error needs no measuring.
    pub fn ceiling(self, magnitude: f64) -> f64 {
        let of_usual_terms = if self == Self::Double { 64.0 * f64::EPSILON } else { 0.0 };
        ([100.0, 10.0, 1.0, 1.0][self as usize] * self.share() * magnitude).max(of_usual_terms)
    }
}

/// As `fract() == 0.0`, which is a call to the C library on most processors.
pub(super) fn is_whole(number: f64) -> bool {
    if number.abs() < 1e18 { number as i64 as f64 == number } else { number.is_finite() }
}

/// The value of a number's last binary digit that isn't zero.
fn grain(number: f64) -> f64 {
    let digits = number.to_bits() & ((1 << 52) - 1) | 1 << 52;
    let leading = f64::from_bits(number.to_bits() & (0x7ff << 52));
    if number == 0.0 { f64::INFINITY } else { leading / (1_u64 << (52 - digits.trailing_zeros())) as f64 }
}

/// The largest finite magnitude among some values, and the precisions of their floats.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Scale {
    pub magnitude: f64,
    /// A single integer that isn't 0. It may be a count or a seed, so it has no magnitude.
    pub has_integer: bool,
    /// A table or the like, whose numbers no nudge moves.
    pub has_fixed: bool,
    has: [bool; 4],
}

impl Scale {
    pub fn include(&mut self, value: &Value) {
        let size = |number: f64| if number.is_finite() { number.abs() } else { 0.0 };
        match value {
            Value::Array(array) => {
                self.magnitude = self.magnitude.max(array.elements().magnitude());
                self.has[Precision::of(array) as usize] = true;
            }
            Value::Object(object) => {
                self.has[Precision::of_object(object) as usize] = true;
                self.has_fixed |= !object.is_plain();
                self.include(if object.plain.is_none() { &object.content } else { &object.plain });
            }
            _ => match value.as_complex() {
                Some(number) => self.magnitude = self.magnitude.max(size(number.norm())),
                None => value.parts().for_each(|part| self.include(part)),
            },
        }
    }

    pub fn precisions(self) -> impl DoubleEndedIterator<Item = Precision> {
        Precision::ALL.into_iter().filter(move |&it| self.has[it as usize])
    }

    /// Whether some of the values may have digits that this precision can't hold.
    pub fn is_finer(self, precision: Precision) -> bool {
        self.precisions().any(|it| it < precision) || self.magnitude * precision.epsilon() >= 16.0
    }

    pub fn coarsest(self) -> Precision {
        self.precisions().next_back().unwrap_or_default()
    }
}

/// The values that went into a relation so far. Arrays are measured only if a tolerance is ever needed.
#[derive(Default)]
pub(super) struct Involved {
    measured: Scale,
    waiting: Vec<Value>,
    /// The latest collections that were measured, which a comprehension may use again on every turn.
    latest: Vec<Value>,
}

impl Involved {
    pub fn note(&mut self, value: &Value) {
        match value {
            Value::Int(number) => self.measured.has_integer |= *number != 0,
            Value::Float(_) | Value::Complex(_) => self.measured.include(value),
            Value::Array(_) | Value::List(_) | Value::Tuple(_) | Value::Record(_) | Value::Object(_)
                if !self.waiting.iter().chain(&self.latest).any(|known| known.is(value)) =>
            {
                self.waiting.push(value.clone())
            }
            _ => {}
        }
        if self.waiting.len() > 32 {
            self.scale();
        }
    }

    /// Measures the large arrays that nothing else holds any more, so that they are freed.
    pub fn release(&mut self) {
        let is_spent =
            |value: &mut Value| matches!(value, Value::Array(it) if Arc::strong_count(it) == 1) && value.is_large();
        self.waiting.extract_if(.., is_spent).for_each(|value| self.measured.include(&value));
    }

    pub fn scale(&mut self) -> Scale {
        self.waiting.iter().for_each(|value| self.measured.include(value));
        self.latest.extend(self.waiting.drain(..).filter(|value| !matches!(value, Value::Array(_) | Value::Object(_))));
        self.latest.drain(..self.latest.len().saturating_sub(64));
        self.measured
    }
}
