//! Operators on whole arrays of real numbers. The common ones have loops without a branch; the rest go number by number.

use std::borrow::Cow;

use multiversion::multiversion;
use num_traits::{Euclid, Float, FromBytes, PrimInt, ToBytes};

use super::arithmetic::Pair;
use super::elements::{BLOCK, blocks};
use super::number::{Number, all};
use super::{Array, DType, Operator};
use crate::stop::Outcome;

pub fn zip<T: Copy, R>([a, b]: &[Vec<T>; 2], combine: impl Fn(T, T) -> R) -> Vec<R> {
    a.iter().zip(b).map(|(&a, &b)| combine(a, b)).collect()
}

/// The sum of a term for each pair.
#[multiversion(targets("x86_64+avx+avx2"))]
pub fn total<T: Copy>([a, b]: &[Vec<T>; 2], term: impl Fn(T, T) -> u64) -> u64 {
    let mut sum = 0_u64;
    for (&a, &b) in a.iter().zip(b) {
        sum = sum.wrapping_add(term(a, b));
    }
    sum
}

/// A float as its array stores it.
trait Stored<const N: usize>: Float + FromBytes<Bytes = [u8; N]> + ToBytes<Bytes = [u8; N]> {}
impl Stored<4> for f32 {}
impl Stored<8> for f64 {}

/// Whether all the results are finite.
#[multiversion(targets("x86_64+avx+avx2"))]
fn combine_into<const N: usize, T: Stored<N>>(
    results: &mut [[u8; N]],
    [a, b]: [&[[u8; N]]; 2],
    combine: impl Fn(T, T) -> T,
) -> bool {
    let mut failed = 0_u32;
    for ((place, a), b) in results.iter_mut().zip(a).zip(b) {
        let result = combine(T::from_ne_bytes(a), T::from_ne_bytes(b));
        failed |= u32::from(!result.is_finite());
        *place = result.to_ne_bytes();
    }
    failed == 0
}

pub fn try_zip<T: Copy, R>([a, b]: &[Vec<T>; 2], combine: impl Fn(T, T) -> Outcome<R>) -> Outcome<Vec<R>> {
    a.iter().zip(b).map(|(&a, &b)| combine(a, b)).collect()
}

impl Array {
    /// Of integers: the largest, whatever its sign.
    pub fn reach(&self) -> i128 {
        self.elements()
            .extremes()
            .into_iter()
            .flatten()
            .filter_map(|end| end.as_int())
            .map(i128::abs)
            .max()
            .unwrap_or(0)
    }
}

/// The dtype for computed integers that stay within `reach` of zero, if one of up to 64 bits will do. Only a large
/// array is worth a narrow one. That is wider than its home, so it is known for a computed one and never shows.
pub(crate) fn holding(reach: i128, length: usize, home: Option<DType>) -> Option<DType> {
    let home = home.filter(|&home| length > BLOCK && home != DType::Bool && !home.is_inexact());
    let suits = |dtype: &DType| *dtype == DType::I64 || home.is_some_and(|home| dtype.size() > home.size());
    let holds = |dtype: &DType| dtype.int_range().is_some_and(|(_, high)| reach <= high);
    [DType::I16, DType::I32, DType::I64].into_iter().filter(suits).find(holds)
}

impl Operator {
    /// In the dtype itself, which rounds these four operators just as computing in `f64` does. None unless both sides
    /// are of that dtype or one number of it, and all results are finite.
    fn directly<const N: usize, T: Stored<N>>(self, pair: &Pair, dtype: DType) -> Option<Array> {
        let repeated = |side: &Array| {
            let number = side.item(0).as_float()?;
            T::from(number).filter(|it| it.to_f64() == Some(number)).map(|it| vec![it.to_ne_bytes(); BLOCK])
        };
        let [a, b] = pair.sides.each_ref().map(|side| match side.len() {
            1 => repeated(side).map(Cow::Owned),
            _ => (side.dtype() == dtype).then(|| Cow::Borrowed(side.bytes().as_chunks().0)),
        });
        let (sides, length) = ([a?, b?], pair.shape.iter().product());
        let mut results = Vec::with_capacity(length);
        for positions in blocks(length) {
            let sides = sides.each_ref().map(|side| match side {
                Cow::Owned(repeated) => &repeated[..],
                Cow::Borrowed(elements) => &elements[positions.clone()],
            });
            results.resize(positions.end, [0; N]);
            let block = &mut results[positions];
            let is_finite = match self {
                Self::Add => combine_into(block, sides, T::add),
                Self::Subtract => combine_into(block, sides, T::sub),
                Self::Multiply => combine_into(block, sides, T::mul),
                Self::Divide => combine_into(block, sides, T::div),
                _ => false,
            };
            if !is_finite {
                return None;
            }
        }
        Some(Array::from_bytes(dtype, pair.shape.clone(), results.into_flattened()))
    }

    pub(crate) fn on_float_arrays(self, pair: &Pair, dtype: DType) -> Outcome<Array> {
        let direct = match dtype {
            _ if pair.shape.iter().product::<usize>() <= BLOCK => None,
            DType::F32 => self.directly::<4, f32>(pair, dtype),
            DType::F64 => self.directly::<8, f64>(pair, dtype),
            _ => None,
        };
        if let Some(result) = direct {
            return Ok(result);
        }
        Array::rounded_blocks(dtype, &pair.shape, |positions| {
            let sides = pair.block::<f64>(positions);
            Ok(match self {
                Self::Add => zip(&sides, |a, b| a + b),
                Self::Subtract => zip(&sides, |a, b| a - b),
                Self::Multiply => zip(&sides, |a, b| a * b),
                Self::Divide if all(&sides[1], |&b| b != 0.0) => zip(&sides, |a, b| a / b),
                Self::Power if all(&sides[1], |&b| b == 2.0) => zip(&sides, |a, _| a * a),
                Self::Minimum => zip(&sides, |a, b| if a <= b || a.is_nan() { a } else { b }),
                Self::Maximum => zip(&sides, |a, b| if a >= b || a.is_nan() { a } else { b }),
                _ => try_zip(&sides, |a, b| self.on_floats(a, b))?,
            })
        })
    }

    /// The operands' extremes show beforehand how wide the result must be, so no number needs a check of its own.
    pub(crate) fn on_int_arrays(self, pair: &Pair, home: Option<DType>) -> Outcome<Array> {
        let [a, b] = pair.sides.each_ref().map(|side| side.reach());
        let reach = match self {
            Self::Add | Self::Subtract | Self::Multiply | Self::Power | Self::ShiftLeft => {
                let growing = if self == Self::Subtract { Self::Add } else { self };
                growing.on_ints(a, b).unwrap_or(i128::MAX)
            }
            _ => 2 * a.max(b),
        };
        match holding(reach.max(a).max(b), pair.shape.iter().product(), home) {
            Some(DType::I16) => self.within::<i16>(pair, DType::I16),
            Some(DType::I32) => self.within::<i32>(pair, DType::I32),
            Some(_) => self.within::<i64>(pair, DType::I64),
            None => Array::from_wide_blocks(&pair.shape, |at| try_zip(&pair.block(at), |a, b| self.on_ints(a, b))),
        }
    }

    /// As NumPy does it: adding is `or`, and multiplying is `and`.
    pub(crate) fn on_masks(self, pair: &Pair) -> Option<Outcome<Array>> {
        let logical = match self {
            Self::And | Self::Minimum | Self::Multiply => Self::And,
            Self::Or | Self::Maximum | Self::Add => Self::Or,
            Self::Xor => self,
            _ => return None,
        };
        Some(logical.within::<i16>(pair, DType::Bool))
    }

    /// `T` holds the operands and the result.
    fn within<T: Number + PrimInt + Euclid + Into<i128>>(self, pair: &Pair, dtype: DType) -> Outcome<Array> {
        Array::from_blocks(dtype, pair.shape.clone(), |positions| {
            let sides = pair.block::<T>(positions);
            let is_positive = || all(&sides[1], |&b| b > T::zero());
            Ok(match self {
                Self::Add => zip(&sides, |a, b| a + b),
                Self::Subtract => zip(&sides, |a, b| a - b),
                Self::Multiply => zip(&sides, |a, b| a * b),
                Self::And => zip(&sides, |a, b| a & b),
                Self::Or => zip(&sides, |a, b| a | b),
                Self::Xor => zip(&sides, |a, b| a ^ b),
                Self::Minimum => zip(&sides, T::min),
                Self::Maximum => zip(&sides, T::max),
                Self::FloorDivide if is_positive() => zip(&sides, |a, b| a.div_euclid(&b)),
                Self::Modulo if is_positive() => zip(&sides, |a, b| a.rem_euclid(&b)),
                _ => try_zip(&sides, |a, b| {
                    let result = self.on_ints(a.into(), b.into())?;
                    Ok(T::from(result).expect("its reach was worked out"))
                })?,
            })
        })
    }
}
