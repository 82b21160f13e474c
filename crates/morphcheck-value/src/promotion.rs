//! The precision in which NumPy would compute.

use std::ops::Range;

use super::number::Number;
use super::{Array, Complex, DType, Value};
use crate::stop::Outcome;

impl DType {
    /// A float or a complex type.
    pub fn is_inexact(self) -> bool {
        self.int_range().is_none()
    }

    /// It is less precise than Python's own numbers.
    pub fn is_narrow(self) -> bool {
        matches!(self, Self::F16 | Self::F32 | Self::C64)
    }

    /// From any of NumPy's spellings, such as `float`, `f4` or `<u2`.
    pub fn spelled(text: &str) -> Option<Self> {
        let code = text.trim_start_matches(['<', '=', '|']);
        let is_code = |dtype: &Self| code.strip_prefix(dtype.letter()) == Some(&dtype.size().to_string());
        match code {
            "?" | "bool_" => Some(Self::Bool),
            "B" | "ubyte" => Some(Self::U8),
            "i" | "intc" => Some(Self::I32),
            "int" | "int_" | "intp" | "l" | "long" => Some(Self::I64),
            "uint" => Some(Self::U64),
            "e" | "half" => Some(Self::F16),
            "f" | "single" => Some(Self::F32),
            "d" | "float" | "double" => Some(Self::F64),
            "D" | "complex" => Some(Self::C128),
            _ => Self::ALL.into_iter().find(|dtype| dtype.name() == text || is_code(dtype)),
        }
    }
}

impl Array {
    /// Its dtype, but for the widening that keeps integers from wrapping.
    pub fn nominal(&self) -> DType {
        let is_integer = |dtype: DType| dtype != DType::Bool && !dtype.is_inexact();
        self.home.filter(|&home| is_integer(home) && is_integer(self.dtype())).unwrap_or(self.dtype())
    }

    /// Computed integers in the dtype that a small array would have them in, for whatever goes by their dtype.
    pub fn widened(&self) -> Outcome<Self> {
        let is_narrowed = self.nominal() != self.dtype() && self.dtype().size() < 8;
        Ok(if is_narrowed { self.cast(DType::I64)?.derived_from(self) } else { self.clone() })
    }

    /// Computed floats or complex numbers in the precision of `dtype`. They stay wide rather than overflow it.
    pub fn rounded_blocks<T: Inexact>(
        dtype: DType,
        shape: &[usize],
        block: impl Fn(Range<usize>) -> Outcome<Vec<T>>,
    ) -> Outcome<Self> {
        let within = |dtype| Self::from_blocks(T::dtype(dtype), shape.into(), &block);
        if dtype.is_narrow() { within(dtype).or_else(|_| within(DType::F64)) } else { within(DType::F64) }
    }

    pub fn rounded<T: Inexact>(dtype: DType, shape: &[usize], values: &[T]) -> Outcome<Self> {
        Self::rounded_blocks(dtype, shape, |positions| Ok(values[positions].to_vec()))
    }
}

pub trait Inexact: Number {
    /// The one of its own kind that is as precise as this.
    fn dtype(precision: DType) -> DType;
}

impl Inexact for f64 {
    fn dtype(precision: DType) -> DType {
        precision.real()
    }
}

impl Inexact for Complex {
    fn dtype(precision: DType) -> DType {
        precision.complex()
    }
}

impl Value {
    /// One of Python's own numbers, which takes the type of the array that it meets.
    fn is_weak(&self) -> bool {
        matches!(self.plain(), Self::Bool(_) | Self::Int(_) | Self::Float(_) | Self::Complex(_))
    }

    /// A plain number in the precision of the float32 or float16 that it is to meet, as 0.1 is in `x > 0.1`.
    pub fn beside(&self, other: &Self) -> Option<Self> {
        let Self::Array(array) = other.plain() else { return None };
        let round = |number: f64| Some(array.dtype().real().round(number)).filter(|it| it.is_finite());
        match *self.plain() {
            _ if !array.dtype().is_narrow() => None,
            Self::Float(number) => round(number).map(Self::Float),
            Self::Int(number) => round(number as f64).filter(|&it| it != number as f64).map(Self::Float),
            Self::Complex(number) => Some(Self::Complex(Complex::new(round(number.re)?, round(number.im)?))),
            _ => None,
        }
    }
}

/// Two values that are combined element by element, and the dtype that NumPy would combine them in.
pub fn operands(a: &Value, b: &Value) -> Outcome<([std::sync::Arc<Array>; 2], DType)> {
    let array = |own: &Value, other: &Value| own.beside(other).as_ref().unwrap_or(own).numbers();
    let arrays = [array(a, b)?, array(b, a)?];
    let [left, right] = [arrays[0].nominal(), arrays[1].nominal()];
    let yielding = |weak: DType, strong: DType| match weak {
        DType::C128 if strong.is_inexact() => strong.complex(),
        _ if strong.is_inexact() || (strong != DType::Bool && !weak.is_inexact()) => strong,
        _ => strong.promote(weak),
    };
    let dtype = match (a.is_weak(), b.is_weak()) {
        (true, false) => yielding(left, right),
        (false, true) => yielding(right, left),
        _ => left.promote(right),
    };
    Ok((arrays, dtype))
}
