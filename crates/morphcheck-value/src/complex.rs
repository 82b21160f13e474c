//! Complex numbers, and arrays of them.

pub use num_complex::Complex64 as Complex;

use super::{Array, DType, Value};
use crate::stop::Outcome;

impl Array {
    /// The elements, of any dtype.
    pub fn complexes(&self) -> Vec<Complex> {
        self.elements().read()
    }

    pub fn real(&self) -> Outcome<Self> {
        if self.dtype().is_complex() { self.part(|value| value.re) } else { Ok(self.clone()) }
    }

    pub fn imag(&self) -> Outcome<Self> {
        self.part(|value| value.im)
    }

    /// A real number from each element, such as its modulus.
    pub fn part(&self, take: impl Fn(Complex) -> f64) -> Outcome<Self> {
        let block = |positions| Ok(self.elements().block(positions).into_iter().map(&take).collect());
        let mut part = Self::from_blocks(self.dtype().real(), self.shape().to_vec(), block)?.derived_from(self);
        part.home = self.home.map(DType::real);
        Ok(part)
    }
}

impl Value {
    /// Any single number, real or not.
    pub fn as_complex(&self) -> Option<Complex> {
        match self.plain() {
            Self::Complex(number) => Some(*number),
            Self::Array(array) if array.shape().is_empty() => Some(array.complexes()[0]),
            other => other.as_float().map(Complex::from),
        }
    }

    /// Whether it is a complex number or an array of them.
    pub fn is_complex(&self) -> bool {
        match self.plain() {
            Self::Array(array) => array.dtype().is_complex(),
            other => matches!(other, Self::Complex(_)),
        }
    }
}
