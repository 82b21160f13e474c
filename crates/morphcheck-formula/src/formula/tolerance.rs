//! How far apart two numbers may be and still count as equal.

use crate::keys::{Key, Takes};
use crate::problem::Problem;
use crate::setting::Setting;
use morphcheck_value::{DType, Value};

/// What a suite states. Without `abs`, floats get a default from [`Scale`].
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Tolerance {
    pub abs: Option<f64>,
    /// A share of the larger of the two numbers.
    pub rel: f64,
    /// The share of the elements that may differ by any amount.
    pub fraction: f64,
    /// Like `abs`, but for integers alone: room for a subject's rounding that leaves floats their default.
    pub levels: f64,
}

impl Tolerance {
    pub const EXACT: Self = Self { abs: Some(0.0), rel: 0.0, fraction: 0.0, levels: 0.0 };

    pub const KEYS: &[Key] = &[
        Key::new("abs", Takes::Below(f64::INFINITY), "The largest difference; it replaces the default for floats"),
        Key::new("rel", Takes::Below(1.0), "Adds this share of the larger of each pair"),
        Key::new("fraction", Takes::Below(1.0), "This share of the elements may differ by any amount"),
        Key::new("levels", Takes::Below(f64::INFINITY), "Like abs, for integers alone"),
    ];

    pub fn parse(setting: &Setting) -> Result<Self, Problem> {
        setting.entries().map_err(|_| setting.expected("a table such as { abs = 1e-9 }"))?;
        setting.within(Self::KEYS)?;
        let read = |key, limit: f64, wanted| {
            setting.optional(key, |number| {
                number.float().ok().filter(|n| (0.0..limit).contains(n)).ok_or_else(|| number.expected(wanted))
            })
        };
        Ok(Self {
            abs: read("abs", f64::INFINITY, "a number from 0 up")?,
            levels: read("levels", f64::INFINITY, "a number from 0 up")?.unwrap_or(0.0),
            rel: read("rel", 1.0, "a share from 0 up to, but not, 1")?.unwrap_or(0.0),
            fraction: read("fraction", 1.0, "a share from 0 up to, but not, 1")?.unwrap_or(0.0),
        })
    }
}

/// The largest error that a tolerance let pass, and that tolerance.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Margin {
    pub error: f64,
    pub tolerance: f64,
    /// The tolerance was larger than the values compared, so that any of that size would have passed.
    pub swamped: bool,
}

impl Margin {
    pub fn widen(&mut self, other: Self) {
        let swamped = self.swamped || other.swamped;
        // Ties go to the tighter tolerance, so that the order of the cases doesn't count.
        if other.error > self.error || (other.error == self.error && other.tolerance < self.tolerance) {
            *self = other;
        }
        self.swamped = swamped;
    }
}

/// The largest finite magnitude among some values, and their coarsest float type.
#[derive(Clone, Copy, Debug)]
pub struct Scale {
    pub magnitude: f64,
    precision: DType,
}

impl Default for Scale {
    fn default() -> Self {
        Self { magnitude: 0.0, precision: DType::F64 }
    }
}

impl Scale {
    pub fn include(&mut self, value: &Value) {
        let size = |number: f64| if number.is_finite() { number.abs() } else { 0.0 };
        match value {
            Value::Array(array) => {
                self.magnitude = array.float_blocks().flatten().map(size).fold(self.magnitude, f64::max);
                let floats = [Some(array.dtype()), array.home].into_iter().flatten().filter(|dtype| dtype.is_float());
                self.precision = floats.fold(self.precision, DType::min);
            }
            // An integer in a field is a seed, a time or an id far more often than it is data.
            Value::Record(_) => {
                value.parts().filter(|part| part.as_int().is_none()).for_each(|part| self.include(part))
            }
            _ => match value.as_float() {
                Some(number) => self.magnitude = self.magnitude.max(size(number)),
                None => value.parts().for_each(|part| self.include(part)),
            },
        }
    }

    /// The default tolerance for these sides of a comparison, which were computed from `involved`.
    ///
    /// Rounding follows the size of the terms, not of their sum: `sin(pi)` is 1e-16 because `pi` is 3. Those values
    /// count for a tenth, since a result is often on a smaller scale than its input for good reason.
    pub fn tolerance(self, involved: Self) -> f64 {
        let share = match self.precision.min(involved.precision) {
            DType::F16 => 1e-2,
            DType::F32 => 1e-5,
            _ => 1e-12,
        };
        share * self.magnitude.max(involved.magnitude / 10.0)
    }
}

/// The values that went into a relation so far. Arrays are measured only if a tolerance is ever needed.
#[derive(Default)]
pub struct Involved {
    measured: Scale,
    waiting: Vec<Value>,
}

impl Involved {
    pub fn note(&mut self, value: &Value) {
        match value {
            Value::Float(_) => self.measured.include(value),
            // A short tuple of integers is a shape or a pair of axes.
            Value::Tuple(items) if items.len() <= 4 && items.iter().all(|item| item.as_int().is_some()) => {}
            Value::Array(_) | Value::List(_) | Value::Tuple(_) | Value::Record(_) => self.waiting.push(value.clone()),
            _ => {}
        }
        if self.waiting.len() > 32 {
            self.scale();
        }
    }

    pub fn scale(&mut self) -> Scale {
        self.waiting.drain(..).for_each(|value| self.measured.include(&value));
        self.measured
    }
}
