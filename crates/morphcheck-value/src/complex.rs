//! Complex numbers, and arrays of them.

pub use num_complex::Complex64 as Complex;

use super::{Array, DType, Value};
use crate::stop::Outcome;

impl Array {
    /// Rounds to a complex dtype. Skips the case if a value overflows it.
    pub fn from_complexes(dtype: DType, shape: Vec<usize>, values: &[Complex]) -> Outcome<Self> {
        let parts = Vec::from_iter(values.iter().flat_map(|value| [value.re, value.im]));
        Ok(Self::from_bytes(dtype, shape, Self::from_floats(dtype.real(), vec![parts.len()], &parts)?.bytes().into()))
    }

    /// The elements, of any dtype.
    pub fn complexes(&self) -> Vec<Complex> {
        match self.dtype().is_complex() {
            true => complexes(self.dtype(), self.bytes()),
            false => self.floats().into_iter().map(Complex::from).collect(),
        }
    }

    pub fn real(&self) -> Outcome<Self> {
        if self.dtype().is_complex() { self.part(|value| value.re) } else { Ok(self.clone()) }
    }

    pub fn imag(&self) -> Outcome<Self> {
        self.part(|value| value.im)
    }

    /// A real number from each element, such as its modulus.
    pub fn part(&self, take: impl Fn(Complex) -> f64) -> Outcome<Self> {
        let values = Vec::from_iter(self.complexes().into_iter().map(take));
        let mut part = Self::from_floats(self.dtype().real(), self.shape().to_vec(), &values)?.derived_from(self);
        part.home = self.home.map(DType::real);
        Ok(part)
    }
}

pub(super) fn complexes(dtype: DType, bytes: &[u8]) -> Vec<Complex> {
    super::array::floats(dtype.real(), bytes).as_chunks().0.iter().map(|&[re, im]| Complex::new(re, im)).collect()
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
