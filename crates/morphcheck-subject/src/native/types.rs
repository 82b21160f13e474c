//! The types of C and C++, as far as values can be made of them, and a function's prototype.

use std::fmt;

use morphcheck_value::DType;
use serde::{Deserialize, Serialize};

/// It has no dtype, but a single one is passed and returned as a `double`.
pub const LONG_DOUBLE: &str = "long double";

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Type {
    Void,
    Number(DType),
    /// Plain `char`, which may be a number or a part of a text.
    Char,
    Enum(DType, Vec<(String, i64)>),
    /// A C array or a `std::array`.
    Array(Box<Type>, usize),
    Struct {
        name: String,
        size: usize,
        fields: Vec<Field>,
    },
    Vector(Box<Type>),
    String,
    /// A `std::pair` or a `std::tuple`.
    Tuple(Vec<Type>),
    Optional(Box<Type>),
    /// No value can be made of it. This says what it is.
    Other(String),
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Field {
    pub name: String,
    pub offset: usize,
    pub kind: Type,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Passing {
    Value,
    Reference,
    Pointer,
    /// A `std::span` or a `std::string_view`, with its length if that is fixed.
    Span(Option<usize>),
}

/// A parameter or a result.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Declaration {
    /// Empty if it has none.
    pub name: String,
    /// For a pointer, a reference or a span, that of what it leads to.
    pub kind: Type,
    pub passing: Passing,
    /// Whether the caller can see what the function writes to it.
    pub is_writable: bool,
    /// `kind` as C names it.
    pub spelling: String,
    /// As in `float m[3][3]`.
    pub extents: Vec<usize>,
    pub has_default: bool,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Prototype {
    pub parameters: Vec<Declaration>,
    pub result: Declaration,
}

impl Type {
    /// Its size, if its bytes are all there is to it.
    pub fn plain_size(&self) -> Option<usize> {
        match self {
            Self::Array(item, count) => Some(item.plain_size()? * count),
            Self::Struct { size, fields, .. } => {
                fields.iter().all(|it| it.kind.plain_size().is_some()).then_some(*size)
            }
            _ => self.dtype().map(DType::size),
        }
    }

    /// As an element of an array.
    pub fn dtype(&self) -> Option<DType> {
        match self {
            Self::Number(dtype) | Self::Enum(dtype, _) => Some(*dtype),
            Self::Char => Some(DType::U8),
            _ => None,
        }
    }

    /// The dtype of a number, or of nested C arrays of numbers.
    pub fn innermost_dtype(&self) -> Option<DType> {
        if let Self::Array(item, _) = self { item.innermost_dtype() } else { self.dtype() }
    }

    /// The part of it of which no value can be made, if there is one.
    pub fn obstacle(&self) -> Option<&str> {
        match self {
            Self::Other(what) => Some(what),
            Self::Void => Some("void"),
            Self::Array(item, _) | Self::Vector(item) | Self::Optional(item) => item.obstacle(),
            Self::Struct { fields, .. } => fields.iter().find_map(|it| it.kind.obstacle()),
            Self::Tuple(parts) => parts.iter().find_map(Self::obstacle),
            _ => None,
        }
    }
}

impl Declaration {
    /// The dtype of a real number that the function gets a copy of.
    pub fn scalar(&self) -> Option<DType> {
        let is_copy = matches!(self.passing, Passing::Value | Passing::Reference) && !self.is_writable;
        let dtype = match &self.kind {
            Type::Char => Some(DType::I8),
            Type::Other(name) if name == LONG_DOUBLE => Some(DType::F64),
            kind => kind.dtype(),
        };
        dtype.filter(|it| is_copy && !it.is_complex())
    }

    /// Whether it leads to the first of any number of elements.
    pub fn is_address(&self) -> bool {
        matches!(self.passing, Passing::Pointer | Passing::Span(_))
    }
}

impl fmt::Display for Type {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Void => out.write_str("void"),
            Self::Number(DType::F32) => out.write_str("float"),
            Self::Number(DType::F64) => out.write_str("double"),
            Self::Number(DType::I32) => out.write_str("int"),
            Self::Number(dtype) => write!(out, "{dtype}"),
            Self::Char => out.write_str("char"),
            Self::Enum(..) => out.write_str("an enum"),
            Self::Array(item, count) => write!(out, "an array of {count} × {item}"),
            Self::Struct { name, .. } => write!(out, "the struct {name}"),
            Self::Vector(item) => write!(out, "a vector of {item}"),
            Self::String => out.write_str("a string"),
            Self::Tuple(parts) => write!(out, "a tuple of {}", parts.len()),
            Self::Optional(item) => write!(out, "an optional {item}"),
            Self::Other(what) => out.write_str(what),
        }
    }
}

impl fmt::Display for Declaration {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let fixed = if self.is_writable { "" } else { "const " };
        match self.passing {
            Passing::Pointer => write!(out, "a {fixed}pointer to {}", self.kind),
            Passing::Span(_) => write!(out, "a {fixed}span of {}", self.kind),
            Passing::Reference if self.is_writable => write!(out, "a reference to {}", self.kind),
            _ => write!(out, "{}", self.kind),
        }
    }
}
