//! Typed n-dimensional arrays, always stored in row-major order.

use std::sync::Arc;

use half::f16;

use super::complex::complexes;
use super::{Complex, DType, Header, Value};
use crate::stop::{Outcome, error, skip};

/// The most elements that an array may have.
pub const MOST_ELEMENTS: usize = 1 << 30;
const MOST_AXES: usize = 32;
const BLOCK: usize = 4096;

/// How an array lies in memory when it reaches a Python subject.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Layout {
    #[default]
    Plain,
    Fortran,
    Strided,
    Reversed,
    ByteSwapped,
    ReadOnly,
}

impl Layout {
    pub const NAMED: [(&str, Self); 5] = [
        ("fortran", Self::Fortran),
        ("strided", Self::Strided),
        ("reversed", Self::Reversed),
        ("byte-swapped", Self::ByteSwapped),
        ("read-only", Self::ReadOnly),
    ];

    pub fn name(self) -> Option<&'static str> {
        Self::NAMED.iter().find(|(_, layout)| *layout == self).map(|&(name, _)| name)
    }
}

#[derive(Clone, Debug)]
pub struct Array {
    dtype: DType,
    shape: Vec<usize>,
    bytes: Vec<u8>,
    /// Arithmetic widens; this is the dtype in which the result reaches a subject. Constants have none.
    pub home: Option<DType>,
    pub layout: Layout,
    pub header: Option<Arc<Header>>,
}

/// Runs `$body` with `$T` as the Rust type of an integer dtype, or `$float` for the others.
macro_rules! with_int_type {
    ($dtype:expr, $T:ident => $body:expr, $float:expr) => {
        with_int_type!(@ $dtype, $T, $body, $float; Bool u8, U8 u8, I8 i8, U16 u16, I16 i16, U32 u32, I32 i32, U64 u64, I64 i64)
    };
    (@ $dtype:expr, $T:ident, $body:expr, $float:expr; $($variant:ident $type:ty),*) => {
        match $dtype {
            $(DType::$variant => { type $T = $type; $body })*
            DType::F16 | DType::F32 | DType::F64 | DType::C64 | DType::C128 => $float,
        }
    };
}

/// The number of elements in an array of this shape, if it is within the limits.
pub fn checked_len(shape: &[usize]) -> Outcome<usize> {
    // Empty axes count as 1, or their neighbours' lengths could overflow a stride.
    let extent = shape.iter().try_fold(1_usize, |total, &length| total.checked_mul(length.max(1)));
    match extent {
        Some(extent) if extent <= MOST_ELEMENTS && shape.len() <= MOST_AXES => Ok(shape.iter().product()),
        _ => error(format!("an array of shape {shape:?} is past the limit of 2^30 elements and {MOST_AXES} axes")),
    }
}

impl Array {
    /// `bytes` holds the elements in the machine's byte order.
    pub fn from_bytes(dtype: DType, shape: Vec<usize>, mut bytes: Vec<u8>) -> Self {
        assert_eq!(bytes.len(), shape.iter().product::<usize>() * dtype.size(), "the bytes must fill the shape");
        if dtype == DType::Bool {
            bytes.iter_mut().for_each(|byte| *byte = u8::from(*byte != 0));
        }
        Self { dtype, shape, bytes, home: Some(dtype), layout: Layout::Plain, header: None }
    }

    pub fn from_bools(shape: Vec<usize>, flags: impl IntoIterator<Item = bool>) -> Self {
        Self::from_bytes(DType::Bool, shape, flags.into_iter().map(u8::from).collect())
    }

    pub fn zeros(dtype: DType, shape: Vec<usize>) -> Outcome<Self> {
        let bytes = vec![0; checked_len(&shape)? * dtype.size()];
        Ok(Self::from_bytes(dtype, shape, bytes))
    }

    /// Skips the case if a value doesn't fit.
    pub fn from_ints(dtype: DType, shape: Vec<usize>, values: &[i128]) -> Outcome<Self> {
        if dtype.int_range().is_some_and(|(low, high)| values.iter().any(|value| !(low..=high).contains(value))) {
            return skip(format!("a value doesn't fit {dtype}"));
        }
        let bytes = with_int_type!(dtype, T => values.iter().flat_map(|&value| (value as T).to_ne_bytes()).collect(), {
            return Self::from_floats(dtype, shape, &values.iter().map(|&value| value as f64).collect::<Vec<_>>());
        });
        Ok(Self::from_bytes(dtype, shape, bytes))
    }

    /// Rounds to a float dtype. Skips the case if a value overflows it, or isn't a whole number of an integer dtype.
    pub fn from_floats(dtype: DType, shape: Vec<usize>, values: &[f64]) -> Outcome<Self> {
        if dtype.is_complex() {
            return Self::from_complexes(dtype, shape, &Vec::from_iter(values.iter().map(Complex::from)));
        }
        let fits = |value: &f64| match dtype.is_float() {
            true => !value.is_finite() || dtype.round(*value).is_finite(),
            false => value.fract() == 0.0,
        };
        if dtype != DType::F64 && !values.iter().all(fits) {
            return skip(format!("a value doesn't fit {dtype}"));
        }
        let bytes = match dtype {
            DType::F16 => values.iter().flat_map(|&value| f16::from_f64(value).to_ne_bytes()).collect(),
            DType::F32 => values.iter().flat_map(|&value| (value as f32).to_ne_bytes()).collect(),
            DType::F64 => values.iter().flat_map(|value| value.to_ne_bytes()).collect(),
            _ => return Self::from_ints(dtype, shape, &values.iter().map(|&value| value as i128).collect::<Vec<_>>()),
        };
        Ok(Self::from_bytes(dtype, shape, bytes))
    }

    /// From scalars, under the same rules.
    pub fn from_scalars(dtype: DType, shape: Vec<usize>, values: &[Value]) -> Outcome<Self> {
        if dtype.is_complex() {
            let number = |value: &Value| value.as_complex().map_or_else(|| value.expected("a number"), Ok);
            return Self::from_complexes(dtype, shape, &values.iter().map(number).collect::<Outcome<Vec<_>>>()?);
        }
        match values.iter().map(Value::as_int).collect::<Option<Vec<_>>>() {
            Some(ints) => Self::from_ints(dtype, shape, &ints),
            None => Self::from_floats(dtype, shape, &values.iter().map(Value::float).collect::<Outcome<Vec<_>>>()?),
        }
    }

    /// Whole numbers in the widest dtype that holds them.
    pub fn from_wide_ints(shape: Vec<usize>, values: &[i128]) -> Outcome<Self> {
        let large = values.iter().any(|&value| value > i64::MAX.into());
        Self::from_ints(if large { DType::U64 } else { DType::I64 }, shape, values)
    }

    pub fn dtype(&self) -> DType {
        self.dtype
    }

    pub fn shape(&self) -> &[usize] {
        &self.shape
    }

    pub fn bytes(&self) -> &[u8] {
        &self.bytes
    }

    pub fn len(&self) -> usize {
        self.bytes.len() / self.dtype.size()
    }

    pub fn is_empty(&self) -> bool {
        self.bytes.is_empty()
    }

    /// The elements; floats are truncated.
    pub fn ints(&self) -> Vec<i128> {
        ints(self.dtype, &self.bytes)
    }

    /// The same a block at a time, since a large image in 128 bits would be many times its own size.
    pub fn int_blocks(&self) -> impl Iterator<Item = Vec<i128>> {
        self.bytes.chunks(BLOCK * self.dtype.size()).map(|bytes| ints(self.dtype, bytes))
    }

    pub fn float_blocks(&self) -> impl Iterator<Item = Vec<f64>> {
        self.bytes.chunks(BLOCK * self.dtype.size()).map(|bytes| floats(self.dtype, bytes))
    }

    /// The elements; of complex numbers, the moduli.
    pub fn floats(&self) -> Vec<f64> {
        floats(self.dtype, &self.bytes)
    }

    pub fn has_nan(&self) -> bool {
        // Without an early exit the loops vectorise.
        match self.dtype {
            DType::F64 => self.bytes.as_chunks().0.iter().fold(false, |nan, &b| nan | f64::from_ne_bytes(b).is_nan()),
            DType::F32 => self.bytes.as_chunks().0.iter().fold(false, |nan, &b| nan | f32::from_ne_bytes(b).is_nan()),
            DType::F16 => self.floats().iter().any(|value| value.is_nan()),
            DType::C64 | DType::C128 => self.complexes().iter().any(|value| value.is_nan()),
            _ => false,
        }
    }

    /// The element at a position in row-major order, as a plain scalar.
    pub fn item(&self, position: usize) -> Value {
        let bytes = &self.bytes[position * self.dtype.size()..][..self.dtype.size()];
        match self.dtype {
            DType::Bool => Value::Bool(bytes[0] != 0),
            DType::C64 | DType::C128 => Value::Complex(complexes(self.dtype, bytes)[0]),
            dtype => with_int_type!(
                dtype,
                T => Value::Int(T::from_ne_bytes(bytes.as_chunks().0[0]).into()),
                Value::Float(floats(dtype, bytes)[0])
            ),
        }
    }

    pub fn items(&self) -> impl Iterator<Item = Value> {
        (0..self.len()).map(|position| self.item(position))
    }

    /// The same values in another dtype; skips the case if one doesn't fit.
    pub fn cast(&self, dtype: DType) -> Outcome<Self> {
        let cast = match self.dtype {
            same if same == dtype => Self::from_bytes(dtype, self.shape.clone(), self.bytes.clone()),
            _ if dtype.is_complex() => Self::from_complexes(dtype, self.shape.clone(), &self.complexes())?,
            from if from.is_complex() => match self.complexes().iter().all(|value| value.im == 0.0) {
                true => self.real()?.cast(dtype)?,
                false => return skip(format!("a value doesn't fit {dtype}")),
            },
            from if from.is_float() => Self::from_floats(dtype, self.shape.clone(), &self.floats())?,
            _ => Self::from_ints(dtype, self.shape.clone(), &self.ints())?,
        };
        Ok(Self { layout: self.layout, header: self.header.clone(), ..cast })
    }

    /// Other elements of the same dtype and home.
    pub fn with_bytes(&self, shape: Vec<usize>, bytes: Vec<u8>) -> Self {
        Self { home: self.home, ..Self::from_bytes(self.dtype, shape, bytes) }
    }

    pub fn reshaped(&self, shape: Vec<usize>) -> Self {
        self.with_bytes(shape, self.bytes.clone())
    }

    /// Takes the home of the array that this one was computed from, and its header if the shapes agree.
    pub fn derived_from(self, source: &Self) -> Self {
        let header = source.header.clone().filter(|_| source.shape == self.shape);
        Self { home: source.home, header, ..self }
    }

    pub fn with_header(self, header: Option<Arc<Header>>) -> Self {
        Self { header, ..self }
    }

    /// Marks an array that comes from no input.
    pub fn constant(self) -> Self {
        Self { home: None, ..self }
    }
}

fn ints(dtype: DType, bytes: &[u8]) -> Vec<i128> {
    with_int_type!(
        dtype,
        T => bytes.as_chunks().0.iter().map(|&bytes| T::from_ne_bytes(bytes).into()).collect(),
        floats(dtype, bytes).into_iter().map(|value| value as i128).collect()
    )
}

pub(super) fn floats(dtype: DType, bytes: &[u8]) -> Vec<f64> {
    with_int_type!(
        dtype,
        T => bytes.as_chunks().0.iter().map(|&bytes| T::from_ne_bytes(bytes) as f64).collect(),
        match dtype {
            DType::F16 => bytes.as_chunks().0.iter().map(|&bytes| f16::from_ne_bytes(bytes).to_f64()).collect(),
            DType::F32 => bytes.as_chunks().0.iter().map(|&bytes| f32::from_ne_bytes(bytes).into()).collect(),
            DType::C64 | DType::C128 => complexes(dtype, bytes).into_iter().map(Complex::norm).collect(),
            _ => bytes.as_chunks().0.iter().map(|&bytes| f64::from_ne_bytes(bytes)).collect(),
        }
    )
}
