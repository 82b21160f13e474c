//! The Rust types in which elements are computed, and the way between them and each dtype's bytes.
//!
//! Arrays are worked on a block at a time. A block stays in the processor's cache, so widening it costs little, and an
//! operation needs one loop for each type here, not one for each pair of dtypes. The loops have no early exit, which
//! lets them vectorise, and `multiversion` compiles them a second time for processors with wider vectors.

use half::f16;
use multiversion::multiversion;

use super::{Complex, DType};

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
pub(crate) use with_int_type;

pub trait Number: Copy {
    /// As `as` converts: an integer type must be wide enough, and truncates floats. A real type takes moduli.
    fn read(dtype: DType, bytes: &[u8]) -> Vec<Self>;

    /// Appends them in a dtype, rounded if that is of floats. False if one overflows it, or is no whole number of it.
    fn write(numbers: &[Self], dtype: DType, bytes: &mut Vec<u8>) -> bool;
}

#[multiversion(targets("x86_64+avx+avx2"))]
fn decode<const N: usize, T: Copy + Default>(bytes: &[u8], number: impl Fn([u8; N]) -> T) -> Vec<T> {
    // `collect` would be compiled apart, without the wider vectors.
    let mut numbers = vec![T::default(); bytes.len() / N];
    for (place, &element) in numbers.iter_mut().zip(bytes.as_chunks().0) {
        *place = number(element);
    }
    numbers
}

#[multiversion(targets("x86_64+avx+avx2"))]
fn encode<const N: usize, T: Copy>(numbers: &[T], bytes: &mut Vec<u8>, element: impl Fn(T) -> [u8; N]) {
    let start = bytes.len();
    bytes.resize(start + N * numbers.len(), 0);
    for (place, &number) in bytes[start..].as_chunks_mut().0.iter_mut().zip(numbers) {
        *place = element(number);
    }
}

/// `Iterator::all` without its early exit.
#[multiversion(targets("x86_64+avx+avx2"))]
pub fn all<T>(items: impl IntoIterator<Item = T>, test: impl Fn(T) -> bool) -> bool {
    let mut failed = 0_u32;
    for item in items {
        failed |= u32::from(!test(item));
    }
    failed == 0
}

impl Number for f64 {
    fn read(dtype: DType, bytes: &[u8]) -> Vec<Self> {
        with_int_type!(
            dtype,
            T => decode(bytes, |element| T::from_ne_bytes(element) as f64),
            match dtype {
                DType::F16 => decode(bytes, |element| f16::from_ne_bytes(element).to_f64()),
                DType::F32 => decode(bytes, |element| f32::from_ne_bytes(element).into()),
                DType::F64 => decode(bytes, f64::from_ne_bytes),
                _ => Complex::read(dtype, bytes).into_iter().map(Complex::norm).collect(),
            }
        )
    }

    fn write(numbers: &[Self], dtype: DType, bytes: &mut Vec<u8>) -> bool {
        match dtype {
            DType::F16 => encode(numbers, bytes, |number| f16::from_f64(number).to_ne_bytes()),
            DType::F32 => encode(numbers, bytes, |number| (number as f32).to_ne_bytes()),
            DType::F64 => encode(numbers, bytes, f64::to_ne_bytes),
            DType::C64 | DType::C128 => {
                return Complex::write(&Vec::from_iter(numbers.iter().map(Complex::from)), dtype, bytes);
            }
            _ if all(numbers, |number| number.abs() < 9e18) => {
                let whole = Vec::from_iter(numbers.iter().map(|&number| number as i64));
                return all(whole.iter().zip(numbers), |(&a, &b)| a as f64 == b) && i64::write(&whole, dtype, bytes);
            }
            _ => {
                let whole = Vec::from_iter(numbers.iter().map(|&number| number as i128));
                return all(numbers, |number| number.fract() == 0.0) && i128::write(&whole, dtype, bytes);
            }
        }
        let largest = if dtype == DType::F16 { f16::MAX.to_f64() } else { f32::MAX.into() };
        dtype == DType::F64
            || all(numbers, |number| number.abs() <= largest)
            || all(numbers, |&number| !number.is_finite() || dtype.round(number).is_finite())
    }
}

impl Number for Complex {
    fn read(dtype: DType, bytes: &[u8]) -> Vec<Self> {
        let parts = f64::read(dtype.real(), bytes);
        match dtype.is_complex() {
            true => parts.as_chunks().0.iter().map(|&[re, im]| Self::new(re, im)).collect(),
            false => parts.into_iter().map(Self::from).collect(),
        }
    }

    fn write(numbers: &[Self], dtype: DType, bytes: &mut Vec<u8>) -> bool {
        let parts: Vec<_> = match dtype.is_complex() {
            true => numbers.iter().flat_map(|number| [number.re, number.im]).collect(),
            false => numbers.iter().map(|number| number.re).collect(),
        };
        (dtype.is_complex() || all(numbers, |number| number.im == 0.0)) && f64::write(&parts, dtype.real(), bytes)
    }
}

macro_rules! integers {
    ($($type:ty),*) => {$(
        #[allow(clippy::unnecessary_cast, reason = "only for one of the dtypes")]
        impl Number for $type {
            fn read(dtype: DType, bytes: &[u8]) -> Vec<Self> {
                with_int_type!(
                    dtype,
                    T => decode(bytes, |element| T::from_ne_bytes(element) as Self),
                    f64::read(dtype, bytes).into_iter().map(|number| number as Self).collect()
                )
            }

            fn write(numbers: &[Self], dtype: DType, bytes: &mut Vec<u8>) -> bool {
                with_int_type!(dtype, T => encode(numbers, bytes, |number| (number as T).to_ne_bytes()), {
                    return f64::write(&Vec::from_iter(numbers.iter().map(|&number| number as f64)), dtype, bytes);
                });
                // The highest value is all ones, so the bits above it tell: none may be set, or all in a signed dtype.
                let (low, high) = dtype.int_range().unwrap_or_default();
                let above = !Self::try_from(high).unwrap_or(Self::MAX);
                let sign = if low < 0 { -1 } else { 0 };
                numbers.iter().fold(0, |bits, number| bits | number ^ (sign & number >> (Self::BITS - 1))) & above == 0
            }
        }
    )*};
}
integers!(i16, i32, i64, i128);
