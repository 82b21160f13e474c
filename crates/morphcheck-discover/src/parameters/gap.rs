//! Tells a real difference between two sides from rounding.

use morphcheck_suite::catalog::arguments::Trial;
use morphcheck_value::{Array, DType, Value, magnitude};

use crate::signature::Arguments;

/// By the precision that went into a result: the share of its size that rounding may take, however a solver or a long
/// sum amplifies it, and the share of the data's size that is left where terms cancel.
const DOUBLE: [f64; 2] = [1e-5, 1e-12];
const SINGLE: [f64; 2] = [2e-3, 4e-6];
const HALF: [f64; 2] = [3e-2, 4e-3];
/// Each pass of a separable filter may round once.
pub const MOST_LEVELS: f64 = 2.0;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Gap {
    /// The largest difference.
    Numbers(f64),
    /// One side has a NaN or an infinity where the other has not.
    Undefined,
    Shapes,
    Other,
}

/// What the arguments of a call say of its rounding.
#[derive(Clone, Copy)]
pub struct Rounding {
    coarsest: DType,
    /// The largest magnitude in the data.
    terms: f64,
    /// Integer results are levels of a signal, which may be rounded one way or the other.
    has_levels: bool,
    is_gross: bool,
}

impl Gap {
    pub fn size(self) -> f64 {
        if let Self::Numbers(size) = self { size } else { f64::INFINITY }
    }
}

impl Rounding {
    pub const NONE: Self = Self { coarsest: DType::Bool, terms: 0.0, has_levels: false, is_gross: false };

    pub fn of(arguments: &Arguments, x: usize, trial: &Trial) -> Self {
        let arrays = arguments.iter().flatten().filter_map(Value::as_array);
        let floats = arrays.map(|it| it.dtype().real()).filter(|it| it.is_float());
        let data = arguments[x].as_ref().and_then(Value::as_array);
        Self {
            // NumPy works on narrow integers in narrow floats.
            coarsest: floats
                .chain(data.filter(|_| !trial.same_work).map(|it| it.dtype().real().promote(DType::F16)))
                .min()
                .unwrap_or(DType::F64),
            terms: data.map_or(0.0, |it| magnitude(&it.floats())),
            is_gross: trial.gross,
            has_levels: !trial.same_work
                && data.is_some_and(|it| it.dtype().int_range().is_some_and(|(_, top)| top > 1)),
        }
    }

    /// Whether a result is so small that it would pass for rounding, whatever it is.
    pub fn hides(self, result: &Value) -> bool {
        let numbers = result.all_numbers();
        !numbers.is_empty() && magnitude(&numbers) < DOUBLE[1] / DOUBLE[0] * self.terms.min(1.0)
    }

    fn between_arrays(self, one: &Array, other: &Array) -> Option<Gap> {
        if one.shape() != other.shape() {
            return (!one.is_empty() || !other.is_empty()).then_some(Gap::Shapes);
        }
        let (mut largest, mut scale) = (0.0_f64, 0.0_f64);
        for (a, b) in one.complexes().into_iter().zip(other.complexes()) {
            match (a.is_finite(), b.is_finite()) {
                (true, true) => (largest, scale) = (largest.max((a - b).norm()), scale.max(a.norm()).max(b.norm())),
                (false, false) => {}
                _ => return Some(Gap::Undefined),
            }
        }
        let floats = [one.dtype().real(), other.dtype().real()].into_iter().filter(|it| it.is_float());
        let allowed = match floats.clone().chain([self.coarsest]).min() {
            _ if self.coarsest == DType::Bool => 0.0,
            _ if floats.count() == 0 => MOST_LEVELS * f64::from(self.has_levels && scale > 8.0 * MOST_LEVELS),
            _ if self.is_gross => HALF[0] * scale + SINGLE[1] * self.terms,
            Some(DType::F16) => HALF[0] * scale + HALF[1] * self.terms,
            Some(DType::F32) => SINGLE[0] * scale + SINGLE[1] * self.terms,
            _ => DOUBLE[0] * scale + DOUBLE[1] * self.terms.max(1.0),
        };
        (largest > allowed).then_some(Gap::Numbers(largest))
    }

    pub fn between(self, one: &Value, other: &Value) -> Option<Gap> {
        if let (Some(a), Some(b)) = (one.as_object(), other.as_object())
            && !(a.content.is_none() || b.content.is_none())
        {
            return if a.labels.order(&b.labels).is_eq() {
                self.between(&a.content, &b.content)
            } else {
                Some(Gap::Other)
            };
        }
        let (one, other) = (one.plain(), other.plain());
        let is_leaf = |it: &Value| it.as_complex().is_some() || it.as_array().is_some();
        if is_leaf(one) || is_leaf(other) {
            let (Ok(one), Ok(other)) = (one.numbers(), other.numbers()) else { return Some(Gap::Other) };
            return self.between_arrays(&one, &other);
        }
        match (one, other) {
            (Value::Object(_), Value::Object(_)) => None,
            (Value::Record(a), Value::Record(b)) if a.fields.len() == b.fields.len() => {
                a.fields.iter().find_map(|(key, own)| b.get(key).map_or(Some(Gap::Other), |it| self.between(own, it)))
            }
            _ => match (one.as_sequence(), other.as_sequence()) {
                (Some(a), Some(b)) if a.len() == b.len() => a.iter().zip(b).find_map(|(a, b)| self.between(a, b)),
                _ => one.order(other).is_ne().then_some(Gap::Other),
            },
        }
    }
}
