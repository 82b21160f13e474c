//! Typed n-dimensional arrays, always stored in row-major order.

use std::cell::Cell;
use std::ops::Range;
use std::sync::Arc;

use super::elements::blocks;
use super::number::Number;
use super::{Complex, DType, Elements, Header, Value};
use crate::stop::{Outcome, error, skip};

/// The most elements that an array may have.
pub const MOST_ELEMENTS: usize = 1 << 30;
const MOST_AXES: usize = 32;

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
    /// Shared with its clones, and with the same elements in another shape.
    bytes: Arc<Vec<u8>>,
    /// Arithmetic widens; this is the dtype in which the result reaches a subject. Constants have none.
    pub home: Option<DType>,
    pub layout: Layout,
    pub header: Option<Arc<Header>>,
}

/// Appends the elements at some positions, and says whether they fit.
type Write<'a> = dyn FnMut(Range<usize>, &mut Vec<u8>) -> Outcome<bool> + 'a;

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
        Self { dtype, shape, bytes: Arc::new(bytes), home: Some(dtype), layout: Layout::Plain, header: None }
    }

    pub fn from_bools(shape: Vec<usize>, flags: impl IntoIterator<Item = bool>) -> Self {
        Self::from_bytes(DType::Bool, shape, flags.into_iter().map(u8::from).collect())
    }

    pub fn zeros(dtype: DType, shape: Vec<usize>) -> Outcome<Self> {
        let bytes = vec![0; checked_len(&shape)? * dtype.size()];
        Ok(Self::from_bytes(dtype, shape, bytes))
    }

    /// Asks for its elements in order, a block at a time, and rounds them to a float dtype. Skips the case if one
    /// overflows the dtype, or isn't a whole number of an integer dtype.
    pub fn from_blocks<T: Number>(
        dtype: DType,
        shape: Vec<usize>,
        mut block: impl FnMut(Range<usize>) -> Outcome<Vec<T>>,
    ) -> Outcome<Self> {
        Self::written(dtype, shape, &mut |positions, bytes| Ok(T::write(&block(positions)?, dtype, bytes)))
    }

    fn written(dtype: DType, shape: Vec<usize>, write: &mut Write) -> Outcome<Self> {
        let length = shape.iter().product();
        let mut bytes = Vec::with_capacity(length * dtype.size());
        for positions in blocks(length) {
            if !write(positions, &mut bytes)? {
                return skip(format!("a value doesn't fit {dtype}"));
            }
        }
        Ok(Self::from_bytes(dtype, shape, bytes))
    }

    /// Under the same rules, as are the next three.
    pub fn from_ints(dtype: DType, shape: Vec<usize>, values: &[i128]) -> Outcome<Self> {
        Self::from_numbers(dtype, shape, values)
    }

    pub fn from_floats(dtype: DType, shape: Vec<usize>, values: &[f64]) -> Outcome<Self> {
        Self::from_numbers(dtype, shape, values)
    }

    pub fn from_complexes(dtype: DType, shape: Vec<usize>, values: &[Complex]) -> Outcome<Self> {
        Self::from_numbers(dtype, shape, values)
    }

    pub fn from_numbers<T: Number>(dtype: DType, shape: Vec<usize>, values: &[T]) -> Outcome<Self> {
        assert_eq!(values.len(), shape.iter().product::<usize>(), "the values must fill the shape");
        Self::written(dtype, shape, &mut |positions, bytes| Ok(T::write(&values[positions], dtype, bytes)))
    }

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
        Self::from_wide_blocks(&shape, |positions| Ok(values[positions].to_vec()))
    }

    pub fn from_wide_blocks(shape: &[usize], block: impl Fn(Range<usize>) -> Outcome<Vec<i128>>) -> Outcome<Self> {
        let is_large = Cell::new(false);
        let note = |numbers: &Vec<i128>| is_large.set(numbers.iter().any(|&number| number > i64::MAX.into()));
        match Self::from_blocks(DType::I64, shape.into(), |positions| block(positions).inspect(note)) {
            Err(_) if is_large.get() => Self::from_blocks(DType::U64, shape.into(), block),
            signed => signed,
        }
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

    pub fn elements(&self) -> Elements<'_> {
        Elements { dtype: self.dtype, bytes: &self.bytes }
    }

    /// The elements; floats are truncated. A large array is better read in `elements().blocks()`.
    pub fn ints(&self) -> Vec<i128> {
        self.elements().read()
    }

    /// The elements; of complex numbers, the moduli.
    pub fn floats(&self) -> Vec<f64> {
        self.elements().read()
    }

    pub fn has_nan(&self) -> bool {
        self.elements().has_nan()
    }

    /// The element at a position in row-major order, as a plain scalar.
    pub fn item(&self, position: usize) -> Value {
        self.elements().item(position)
    }

    pub fn items(&self) -> impl Iterator<Item = Value> {
        self.elements().items()
    }

    /// Whether the two have the same bytes, which is quick to tell if they share them.
    pub fn has_bytes_of(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.bytes, &other.bytes) || self.bytes == other.bytes
    }

    /// Lets go of its own bytes, if the other's are the same.
    pub fn share_with(&mut self, other: &Self) {
        if self.has_bytes_of(other) {
            self.bytes = other.bytes.clone();
        }
    }

    /// The same values in another dtype; skips the case if one doesn't fit.
    pub fn cast(&self, dtype: DType) -> Outcome<Self> {
        fn through<T: Number>(array: &Array, dtype: DType) -> Outcome<Array> {
            Array::from_blocks::<T>(dtype, array.shape.clone(), |positions| Ok(array.elements().block(positions)))
        }
        let cast = match self.dtype {
            same if same == dtype => Self { home: Some(dtype), ..self.clone() },
            from if from.is_complex() => through::<Complex>(self, dtype)?,
            from if from.is_float() || dtype.is_inexact() => through::<f64>(self, dtype)?,
            DType::U64 => through::<i128>(self, dtype)?,
            DType::U32 | DType::I64 => through::<i64>(self, dtype)?,
            _ => through::<i32>(self, dtype)?,
        };
        Ok(Self { layout: self.layout, header: self.header.clone(), ..cast })
    }

    /// Which of its elements pass a test, as floats.
    pub fn mask(&self, test: impl Fn(f64) -> bool) -> Self {
        let mut flags = Vec::with_capacity(self.len());
        for block in self.elements().blocks() {
            flags.extend(block.iter().map(|&number| u8::from(test(number))));
        }
        Self::from_bytes(DType::Bool, self.shape.clone(), flags)
    }

    /// Other elements of the same dtype and home.
    pub fn with_bytes(&self, shape: Vec<usize>, bytes: Vec<u8>) -> Self {
        Self { home: self.home, ..Self::from_bytes(self.dtype, shape, bytes) }
    }

    pub fn reshaped(&self, shape: Vec<usize>) -> Self {
        assert_eq!(self.len(), shape.iter().product::<usize>(), "the elements must fill the shape");
        Self { shape, layout: Layout::Plain, header: None, ..self.clone() }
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
