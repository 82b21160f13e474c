//! A run of an array's elements, and what can be read from it without a copy of the whole.

use std::ops::Range;

use multiversion::multiversion;

use super::number::{Number, all, with_int_type};
use super::{Complex, DType, Value};

/// A few blocks of the widest numbers fit the nearest cache.
pub const BLOCK: usize = 1024;

/// `0..length`, a block at a time.
pub fn blocks(length: usize) -> impl Iterator<Item = Range<usize>> {
    (0..length).step_by(BLOCK).map(move |start| start..length.min(start + BLOCK))
}

#[derive(Clone, Copy)]
pub struct Elements<'a> {
    pub dtype: DType,
    pub bytes: &'a [u8],
}

impl<'a> Elements<'a> {
    pub fn len(self) -> usize {
        self.bytes.len() / self.dtype.size()
    }

    pub fn is_empty(self) -> bool {
        self.bytes.is_empty()
    }

    pub fn part(self, positions: Range<usize>) -> Self {
        let size = self.dtype.size();
        Self { bytes: &self.bytes[positions.start * size..positions.end * size], ..self }
    }

    pub fn read<T: Number>(self) -> Vec<T> {
        T::read(self.dtype, self.bytes)
    }

    /// Those at some positions. A single element stands at every position.
    pub fn block<T: Number>(self, positions: Range<usize>) -> Vec<T> {
        if self.len() == 1 { vec![self.read()[0]; positions.len()] } else { self.part(positions).read() }
    }

    pub fn blocks<T: Number>(self) -> impl Iterator<Item = Vec<T>> + use<'a, T> {
        blocks(self.len()).map(move |positions| self.part(positions).read())
    }

    /// The element at a position, as a plain scalar.
    pub fn item(self, position: usize) -> Value {
        let one = self.part(position..position + 1);
        match self.dtype {
            DType::Bool => Value::Bool(one.bytes[0] != 0),
            DType::F32 => Value::Float(f32::from_ne_bytes(one.bytes.as_chunks().0[0]).into()),
            DType::F64 => Value::Float(f64::from_ne_bytes(one.bytes.as_chunks().0[0])),
            DType::C64 | DType::C128 => Value::Complex(one.read::<Complex>()[0]),
            dtype => with_int_type!(
                dtype,
                T => Value::Int(T::from_ne_bytes(one.bytes.as_chunks().0[0]).into()),
                Value::Float(one.read()[0])
            ),
        }
    }

    pub fn items(self) -> impl Iterator<Item = Value> + use<'a> {
        (0..self.len()).map(move |position| self.item(position))
    }

    pub fn has_nan(self) -> bool {
        match self.dtype.real() {
            DType::F64 => !all(self.bytes.as_chunks().0, |&element| !f64::from_ne_bytes(element).is_nan()),
            DType::F32 => !all(self.bytes.as_chunks().0, |&element| !f32::from_ne_bytes(element).is_nan()),
            DType::F16 => self.blocks().flatten().any(f64::is_nan),
            _ => false,
        }
    }

    /// The least and the greatest that is no NaN, if there is one; of complex numbers, the moduli.
    pub fn extremes(self) -> Option<[Value; 2]> {
        let floats = |ends: [f64; 2]| (ends[0] <= ends[1]).then(|| ends.map(Value::Float));
        let start = [f64::INFINITY, f64::NEG_INFINITY];
        with_int_type!(
            self.dtype,
            T => {
                let ends = extremes(self.bytes.as_chunks().0, T::from_ne_bytes, [T::MAX, T::MIN]);
                let plain = |end: T| if self.dtype == DType::Bool { Value::Bool(end != 0) } else { Value::Int(end.into()) };
                (!self.is_empty()).then(|| ends.map(plain))
            },
            floats(match self.dtype {
                DType::F32 => extremes(self.bytes.as_chunks().0, f32::from_ne_bytes, start.map(|it| it as f32)).map(f64::from),
                DType::F64 => extremes(self.bytes.as_chunks().0, f64::from_ne_bytes, start),
                _ => self.blocks().fold(start, |ends, block| extremes(&block, |number| number, ends)),
            })
        )
    }

    /// The same as floats. With none, the least is infinite and the greatest below all.
    pub fn range(self) -> [f64; 2] {
        let ends = self.extremes().map(|ends| ends.map(|end| end.as_float().unwrap_or_default()));
        ends.unwrap_or([f64::INFINITY, f64::NEG_INFINITY])
    }

    /// The largest that is finite, whatever its sign.
    pub fn magnitude(self) -> f64 {
        let [low, high] = self.range();
        match low.abs().max(high.abs()) {
            f64::INFINITY => self.blocks().map(|block| super::magnitude(&block)).fold(0.0, f64::max),
            most => most,
        }
    }
}

/// It keeps several of each side by side, since the compiler may not reorder comparisons of floats to vectorise them.
#[multiversion(targets("x86_64+avx+avx2"))]
pub(crate) fn extremes<E: Copy, T: Copy + PartialOrd>(
    elements: &[E],
    number: impl Fn(E) -> T,
    [low, high]: [T; 2],
) -> [T; 2] {
    const ABREAST: usize = 16;
    let (lower, higher) = (|a: T, b: T| if b < a { b } else { a }, |a: T, b: T| if b > a { b } else { a });
    let (rows, rest) = elements.as_chunks::<ABREAST>();
    let (mut lows, mut highs) = ([low; ABREAST], [high; ABREAST]);
    for row in rows {
        for at in 0..ABREAST {
            (lows[at], highs[at]) = (lower(lows[at], number(row[at])), higher(highs[at], number(row[at])));
        }
    }
    let rest = || rest.iter().map(|&element| number(element));
    [lows.into_iter().chain(rest()).fold(low, lower), highs.into_iter().chain(rest()).fold(high, higher)]
}
