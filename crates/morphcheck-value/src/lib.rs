//! The values that formulas and subjects exchange.
//!
//! This crate is internal to morphcheck and may change in any release.

pub mod arithmetic;
mod array;
pub mod axes;
mod complex;
mod display;
mod dtype;
pub mod elements;
mod header;
pub mod index;
pub mod json;
pub mod kernels;
mod meaning;
pub mod number;
mod object;
mod order;
pub mod problem;
pub mod promotion;
mod reading;
mod schema;
pub mod selection;
pub mod stop;

use std::borrow::Cow;
use std::sync::Arc;

pub use arithmetic::Operator;
pub use array::{Array, Layout, MOST_ELEMENTS, checked_len};
pub use complex::Complex;
pub use display::shape_text;
pub use dtype::DType;
pub use elements::Elements;
pub use header::Header;
pub use index::Subscript;
pub use meaning::{Levels, Meaning, World};
pub use object::{ARRAY_KINDS, Equality, Object, PART, PYTHON_SOURCES, class_name};

use crate::stop::{Outcome, error};
use selection::Selection;

/// How deep values may nest.
pub const MOST_NESTING: usize = 40;
/// The elements of an image of 512×512.
const LARGE: usize = 1 << 18;

/// `==` on values is identity, bit for bit: two calls with equal arguments may share one result.
#[derive(Clone, Debug, Default)]
pub enum Value {
    #[default]
    None,
    Bool(bool),
    Int(i128),
    Float(f64),
    Complex(Complex),
    Text(Arc<str>),
    Bytes(Arc<[u8]>),
    List(Arc<[Value]>),
    Tuple(Arc<[Value]>),
    /// Sorted, without repeats.
    Set(Arc<[Value]>),
    Record(Arc<Record>),
    /// It has no axes only if it is a float16, float32 or complex64, whose precision a plain number would forget.
    Array(Arc<Array>),
    Object(Arc<Object>),
}

#[derive(Clone, Debug, PartialEq)]
pub struct Record {
    /// The Python class of a dataclass or named tuple, as `module:name`. A dict has none.
    pub class: Option<Arc<str>>,
    /// A named tuple, which equals any tuple of the same items.
    pub is_tuple: bool,
    pub fields: Vec<(Value, Value)>,
}

impl Record {
    pub fn with_fields(&self, fields: Vec<(Value, Value)>) -> Self {
        Self { class: self.class.clone(), is_tuple: self.is_tuple, fields }
    }

    pub fn get(&self, key: &Value) -> Option<&Value> {
        self.fields.iter().find(|(other, _)| other.order(key).is_eq()).map(|(_, value)| value)
    }

    pub fn field(&self, name: &str) -> Option<&Value> {
        self.fields.iter().find(|(key, _)| key.as_text() == Some(name)).map(|(_, value)| value)
    }

    pub fn sorted_fields(&self) -> Vec<&(Value, Value)> {
        let mut fields: Vec<_> = self.fields.iter().collect();
        fields.sort_by(|(a, _), (b, _)| a.order(b));
        fields
    }
}

impl From<Array> for Value {
    fn from(array: Array) -> Self {
        match array.shape().is_empty() && !array.dtype().is_narrow() {
            true => array.item(0),
            false => Self::Array(Arc::new(array)),
        }
    }
}

impl From<usize> for Value {
    fn from(count: usize) -> Self {
        Self::Int(count as i128)
    }
}

impl Value {
    pub fn text(text: &str) -> Self {
        Self::Text(text.into())
    }

    pub fn list(items: impl IntoIterator<Item = Self>) -> Self {
        Self::List(items.into_iter().collect())
    }

    pub fn tuple(items: impl IntoIterator<Item = Self>) -> Self {
        Self::Tuple(items.into_iter().collect())
    }

    pub fn set(mut items: Vec<Self>) -> Self {
        items.sort_by(Self::order);
        items.dedup_by(|a, b| a.order(b).is_eq());
        Self::Set(items.into())
    }

    pub fn dict(fields: Vec<(Self, Self)>) -> Self {
        Self::Record(Arc::new(Record { class: None, is_tuple: false, fields }))
    }

    /// As in Python, a key that comes again keeps its first place and takes its last value.
    pub fn dict_of_latest(pairs: Vec<(Self, Self)>) -> Self {
        let by_key = |&a: &usize, &b: &usize| pairs[a].0.order(&pairs[b].0);
        let mut positions = Vec::from_iter(0..pairs.len());
        positions.sort_by(by_key);
        let mut kept = Vec::from_iter(positions.chunk_by(|a, b| by_key(a, b).is_eq()));
        kept.sort_unstable();
        Self::dict(kept.iter().map(|run| (pairs[run[0]].0.clone(), pairs[run[run.len() - 1]].1.clone())).collect())
    }

    pub fn record<'a>(fields: impl IntoIterator<Item = (&'a str, Self)>) -> Self {
        Self::dict(fields.into_iter().map(|(name, value)| (Self::text(name), value)).collect())
    }

    /// With its article, for messages.
    pub fn kind(&self) -> Cow<'static, str> {
        Cow::Borrowed(match self {
            Self::Object(object) if object.is_plain() => return object.plain.kind(),
            Self::Object(object) => return format!("an object of type {}", object.name()).into(),
            Self::Complex(_) => "a complex number",
            Self::None => "None",
            Self::Bool(_) => "a boolean",
            Self::Int(_) => "an integer",
            Self::Float(_) => "a float",
            Self::Text(_) => "text",
            Self::Bytes(_) => "bytes",
            Self::List(_) => "a list",
            Self::Tuple(_) => "a tuple",
            Self::Set(_) => "a set",
            Self::Record(_) => "a record",
            Self::Array(array) if array.shape().is_empty() && self.is_complex() => "a complex number",
            Self::Array(array) if array.shape().is_empty() => "a float",
            Self::Array(_) => "an array",
        })
    }

    pub fn expected<T>(&self, what: &str) -> Outcome<T> {
        error(format!("expected {what}, found {}", self.kind()))
    }

    /// Of a record, or of an object that has fields.
    pub fn field(&self, name: &str) -> Option<&Self> {
        match self {
            Self::Record(record) => record.field(name),
            Self::Object(object) => object.plain.field(name).or_else(|| object.content.field(name)),
            _ => None,
        }
    }

    pub fn is_none(&self) -> bool {
        matches!(self, Self::None)
    }

    pub fn as_int(&self) -> Option<i128> {
        match *self.plain() {
            Self::Bool(flag) => Some(flag.into()),
            Self::Int(number) => Some(number),
            _ => None,
        }
    }

    /// Any single real number.
    pub fn as_float(&self) -> Option<f64> {
        match self.plain() {
            Self::Float(number) => Some(*number),
            Self::Array(array) if array.shape().is_empty() && !array.dtype().is_complex() => array.item(0).as_float(),
            _ => self.as_int().map(|number| number as f64),
        }
    }

    pub fn as_text(&self) -> Option<&str> {
        if let Self::Text(text) = self.plain() { Some(text) } else { None }
    }

    /// An array with at least one axis.
    pub fn as_array(&self) -> Option<&Arc<Array>> {
        match self.plain() {
            Self::Array(array) if !array.shape().is_empty() => Some(array),
            _ => None,
        }
    }

    /// The items of a list or tuple.
    pub fn as_sequence(&self) -> Option<&[Self]> {
        if let Self::List(items) | Self::Tuple(items) = self.plain() { Some(items) } else { None }
    }

    pub fn int(&self) -> Outcome<i128> {
        self.as_int().map_or_else(|| self.expected("an integer"), Ok)
    }

    pub fn float(&self) -> Outcome<f64> {
        self.as_float().map_or_else(|| self.expected("a number"), Ok)
    }

    pub fn str(&self) -> Outcome<&str> {
        self.as_text().map_or_else(|| self.expected("text"), Ok)
    }

    pub fn flag(&self) -> Outcome<bool> {
        if let Self::Bool(flag) = *self.plain() { Ok(flag) } else { self.expected("True or False") }
    }

    /// A length or a number of repeats.
    pub fn count(&self) -> Outcome<usize> {
        let count = usize::try_from(self.int()?).ok().filter(|&count| count <= MOST_ELEMENTS);
        count.map_or_else(|| error(format!("expected a count from 0 to 2^30, found {self}")), Ok)
    }

    /// The items of a list, tuple or array, or this value alone.
    pub fn one_or_more(&self) -> Outcome<Vec<Self>> {
        if self.as_sequence().is_some() || self.as_array().is_some() { self.items() } else { Ok(vec![self.clone()]) }
    }

    /// What a `for` over this value gives.
    pub fn items(&self) -> Outcome<Vec<Self>> {
        Ok(match self.plain() {
            Self::List(items) | Self::Tuple(items) | Self::Set(items) => items.to_vec(),
            Self::Text(text) => text.chars().map(|letter| Self::text(letter.encode_utf8(&mut [0; 4]))).collect(),
            Self::Bytes(bytes) => bytes.iter().map(|&byte| Self::Int(byte.into())).collect(),
            Self::Record(record) if record.class.is_some() => {
                record.fields.iter().map(|(_, value)| value.clone()).collect()
            }
            Self::Record(record) => record.fields.iter().map(|(key, _)| key.clone()).collect(),
            Self::Array(array) if array.shape().len() == 1 && !array.dtype().is_narrow() => array.items().collect(),
            Self::Array(array) if !array.shape().is_empty() => {
                (0..array.shape()[0]).map(|row| array.select(&Selection::whole(array).pick(0, row)).into()).collect()
            }
            _ => return self.expected("a list, an array or text"),
        })
    }

    /// Real numbers, arrays and regular nested lists of them.
    pub fn array(&self) -> Outcome<Arc<Array>> {
        let array = self.numbers()?;
        match array.dtype().is_complex() {
            true => error("expected real numbers, found complex ones; take abs(z), z.real or z.imag"),
            false => Ok(array),
        }
    }

    /// The same, where complex numbers will do too.
    pub fn numbers(&self) -> Outcome<Arc<Array>> {
        let array = match self.plain() {
            Self::Complex(number) => Array::from_complexes(DType::C128, vec![], &[*number])?,
            Self::Array(array) => return Ok(array.clone()),
            Self::Bool(flag) => Array::from_bools(vec![], [*flag]),
            Self::Int(number) => Array::from_wide_ints(vec![], &[*number])?,
            Self::Float(number) => Array::from_floats(DType::F64, vec![], &[*number])?,
            Self::List(items) | Self::Tuple(items) => return stack(items).map(Arc::new),
            _ => return self.expected("numbers"),
        };
        Ok(Arc::new(array.constant()))
    }

    /// Nested lists in place of each array.
    pub fn to_lists(&self) -> Self {
        match self {
            Self::Array(array) if array.shape().is_empty() => array.item(0),
            Self::Array(_) => Self::list(self.items().unwrap_or_default().iter().map(Self::to_lists)),
            _ => self.map_parts(|part| Ok(part.to_lists())).unwrap_or_default(),
        }
    }

    /// The values directly inside a list, tuple, set or record.
    pub fn parts(&self) -> impl Iterator<Item = &Self> {
        let (items, fields): (&[Self], &[(Self, Self)]) = match self {
            Self::List(items) | Self::Tuple(items) | Self::Set(items) => (items, &[]),
            Self::Record(record) => (&[], &record.fields),
            _ => (&[], &[]),
        };
        items.iter().chain(fields.iter().map(|(_, value)| value))
    }

    /// Replaces each of the parts; a value without any stays as it is.
    pub fn map_parts(&self, mut change: impl FnMut(&Self) -> Outcome<Self>) -> Outcome<Self> {
        Ok(match self {
            Self::List(items) => Self::List(items.iter().map(change).collect::<Outcome<_>>()?),
            Self::Tuple(items) => Self::Tuple(items.iter().map(change).collect::<Outcome<_>>()?),
            Self::Set(items) => Self::set(items.iter().map(change).collect::<Outcome<_>>()?),
            Self::Record(record) => {
                let fields = record.fields.iter().map(|(key, value)| Ok((key.clone(), change(value)?)));
                Self::Record(Arc::new(record.with_fields(fields.collect::<Outcome<_>>()?)))
            }
            _ => self.clone(),
        })
    }

    /// Whether it holds an array that is worth letting go of early.
    pub fn is_large(&self) -> bool {
        self.has_array(&|array| array.len() >= LARGE)
    }

    /// Whether any array in this value passes `test`.
    pub fn has_array(&self, test: &impl Fn(&Array) -> bool) -> bool {
        match self {
            Self::Array(array) => test(array),
            Self::Object(object) => object.is_remade() && object.plain.has_array(test),
            _ => self.parts().any(|part| part.has_array(test)),
        }
    }

    /// Every number in it, however it nests. A complex one gives its two parts.
    pub fn all_numbers(&self) -> Vec<f64> {
        match (self.plain(), self.as_float()) {
            (Self::Array(array), _) if array.dtype().is_complex() => {
                array.complexes().into_iter().flat_map(|number| [number.re, number.im]).collect()
            }
            (Self::Array(array), _) => array.floats(),
            (_, Some(number)) => vec![number],
            (Self::Complex(number), _) => vec![number.re, number.im],
            (Self::Object(object), _) => object.content.all_numbers(),
            (plain, _) => plain.parts().flat_map(Self::all_numbers).collect(),
        }
    }

    /// Whether it is an array of several elements, all the same.
    pub fn is_uniform(&self) -> bool {
        self.as_array().is_some_and(|array| {
            let size = array.dtype().size();
            array.len() != 1 && array.bytes().chunks(size).all(|item| item == &array.bytes()[..size])
        })
    }

    pub fn has_nan(&self) -> bool {
        match self {
            Self::Float(number) => number.is_nan(),
            Self::Complex(number) => number.is_nan(),
            Self::Object(object) => object.plain.has_nan() || object.content.has_nan(),
            Self::Array(array) => array.has_nan(),
            _ => self.parts().any(Self::has_nan),
        }
    }

    /// How many scalars, letters and containers it holds.
    pub fn weight(&self) -> usize {
        1 + match self {
            Self::Array(array) => array.len(),
            Self::Text(text) => text.len(),
            Self::Bytes(bytes) => bytes.len(),
            Self::Object(object) => object.plain.weight().max(object.content.weight()),
            _ => self.parts().map(Self::weight).sum(),
        }
    }
}

/// Joins equal-shaped items along a new first axis.
fn stack(items: &[Value]) -> Outcome<Array> {
    let shape = vec![items.len()];
    if items.iter().all(|item| matches!(item.plain(), Value::Bool(_) | Value::Int(_) | Value::Float(_))) {
        let array = match items.iter().map(Value::as_int).collect::<Option<Vec<_>>>() {
            Some(ints) if ints.is_empty() || items.iter().any(|item| item.flag().is_err()) => {
                Array::from_wide_ints(shape, &ints)
            }
            Some(ints) => Array::from_ints(DType::Bool, shape, &ints),
            None => Array::from_scalars(DType::F64, shape, items),
        };
        return array.map(Array::constant);
    }
    let rows = items.iter().map(|item| item.numbers().map(|row| Arc::new(row.reshaped([&[1], row.shape()].concat()))));
    Array::concatenate(&rows.collect::<Outcome<Vec<_>>>()?, 0)
}

/// The largest that is finite, whatever its sign.
pub fn magnitude(numbers: &[f64]) -> f64 {
    let size = |number: f64| if number.abs() < f64::INFINITY { number.abs() } else { 0.0 };
    elements::extremes(numbers, size, [0.0; 2])[1]
}
