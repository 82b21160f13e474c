//! How a native function is called: what each parameter gets, and what makes the result.

use morphcheck_value::{DType, Value};
use serde::{Deserialize, Serialize};

use super::keys::ROLES;
use super::size::{Measure, Size};
use super::types::Type;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Signature {
    pub parameters: Vec<Parameter>,
    /// How many of them have no default.
    pub required: usize,
    pub returns: Option<Returns>,
    /// Bytes, both.
    pub row_align: Option<usize>,
    pub align: Option<usize>,
    /// Those of a pixel, where no parameter passes them.
    pub channels: Option<usize>,
    /// `channels` comes from the suite's inputs, so grey images may be meant too.
    pub are_channels_implied: bool,
    /// The `args` that the prototype stands for, if the suite has none.
    pub inferred: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Returns {
    Number(DType),
    /// The shim packs it.
    Packed(Type),
    /// It packs what the pointer leads to, if that isn't null.
    Pointer(Type),
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Parameter {
    Array(Buffer),
    Object(Object),
    Scalar {
        name: String,
        dtype: DType,
        kind: Type,
    },
    Size(Size, DType),
    /// It stands for the argument of a formula that this parameter would take.
    Constant(Value, Box<Parameter>),
    Null,
}

/// What arrays and objects have in common.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Data {
    pub name: String,
    pub is_read: bool,
    pub is_written: bool,
    /// Without one an output is shaped like the first input.
    pub shape: Option<Vec<Size>>,
    /// The shape goes on with the first input's channels.
    pub has_channel_axis: bool,
}

/// Numbers that the function reaches through a pointer or a span.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Buffer {
    pub data: Data,
    /// None for any.
    pub dtype: Option<DType>,
    pub is_dtype_stated: bool,
    /// The size of what the pointer points to, which may be a whole pixel.
    pub pointee_bytes: Option<usize>,
    /// It points to `char`, and so may be text.
    pub is_chars: bool,
    /// It is a C string.
    pub is_text: bool,
    /// It has the first input's size, and shares its stride.
    pub is_like_first: bool,
}

/// A struct, a container, or a number by reference.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Object {
    pub data: Data,
    pub kind: Type,
    /// There are any number of them, side by side.
    pub is_many: bool,
}

impl Data {
    /// `role` is one of `ROLES`.
    pub fn new(role: &str, name: &str) -> Self {
        let (is_read, is_written) = (role != "output", role != "input");
        Self { name: name.into(), is_read, is_written, shape: None, has_channel_axis: false }
    }
}

impl Buffer {
    pub fn new(data: Data, dtype: Option<DType>) -> Self {
        let (is_dtype_stated, pointee_bytes) = (dtype.is_some(), None);
        Self { data, dtype, is_dtype_stated, pointee_bytes, is_chars: false, is_text: false, is_like_first: false }
    }

    pub fn fixed_shape(&self) -> Option<Vec<usize>> {
        self.data.shape.as_ref()?.iter().map(|it| it.value(&|_| None)?.try_into().ok()).collect()
    }
}

impl Object {
    /// The type of the value that stands for it.
    pub fn whole(&self) -> Type {
        if self.is_many { Type::Vector(self.kind.clone().into()) } else { self.kind.clone() }
    }

    /// Whether the function works on our bytes, and not on an object that the shim builds from them.
    pub fn is_in_place(&self) -> bool {
        self.kind.plain_size().is_some()
    }
}

impl Parameter {
    pub fn data(&self) -> Option<&Data> {
        match self {
            Self::Array(Buffer { data, .. }) | Self::Object(Object { data, .. }) => Some(data),
            _ => None,
        }
    }

    pub fn data_mut(&mut self) -> Option<&mut Data> {
        match self {
            Self::Array(Buffer { data, .. }) | Self::Object(Object { data, .. }) => Some(data),
            _ => None,
        }
    }

    /// What decides how it is passed.
    pub fn passed(&self) -> &Self {
        if let Self::Constant(_, inner) = self { inner } else { self }
    }

    /// Whether it has a length, from which sizes can be taken.
    pub fn is_sequence(&self) -> bool {
        match self {
            Self::Object(it) => matches!(it.whole(), Type::Vector(_) | Type::Array(..) | Type::String),
            other => matches!(other, Self::Array(_)),
        }
    }
}

impl Signature {
    pub fn of_step() -> Self {
        let buffer = |name: &str| {
            let data = Data::new(if name == "event" { "input" } else { "inout" }, name);
            Parameter::Array(Buffer { dtype: Some(DType::U8), ..Buffer::new(data, None) })
        };
        Self { parameters: ["state", "event", "output"].map(buffer).into(), required: 3, ..Self::default() }
    }

    pub fn buffers(&self) -> impl Iterator<Item = (usize, &Buffer)> {
        let numbered = self.parameters.iter().enumerate();
        numbered.filter_map(|(at, it)| if let Parameter::Array(buffer) = it { Some((at, buffer)) } else { None })
    }

    /// The arrays and the objects.
    pub fn data(&self) -> impl Iterator<Item = (usize, &Data)> {
        self.parameters.iter().enumerate().filter_map(|(at, it)| Some((at, it.data()?)))
    }

    pub fn first_input(&self) -> Option<usize> {
        self.data().find(|(at, data)| data.is_read && self.parameters[*at].is_sequence()).map(|(at, _)| at)
    }

    /// Whether the function is given addresses in our memory.
    pub fn has_addresses(&self) -> bool {
        let is_address = |it: &Parameter| match it {
            Parameter::Object(object) => object.is_many,
            other => matches!(other, Parameter::Array(_)),
        };
        self.parameters.iter().any(is_address)
    }

    /// The parameters that a formula's arguments go to, in order, with the names by which it may pass them.
    pub fn given(&self) -> impl Iterator<Item = (usize, &str)> {
        self.parameters.iter().enumerate().filter_map(|(position, parameter)| {
            let name = match parameter {
                Parameter::Scalar { name, .. } => name,
                other => &other.data().filter(|it| it.is_read)?.name,
            };
            Some((position, if ROLES.contains(&name.as_str()) { "" } else { name.as_str() }))
        })
    }

    pub fn passes_measure(&self, array: usize, measures: &[Measure]) -> bool {
        self.parameters.iter().any(|it| matches!(it, Parameter::Size(size, _) if size.mentions(array, measures)))
    }

    /// Whether a vector of this type is an image like the first input, as far as its length allows. Its length alone
    /// would make an image of a histogram now and then.
    pub fn is_image(&self, kind: &Type) -> bool {
        let first = self.first_input().filter(|&it| self.passes_measure(it, &[Measure::Width]));
        first.is_some_and(|at| match &self.parameters[at] {
            Parameter::Array(it) => it.dtype.is_some_and(|dtype| *kind == Type::Vector(Type::Number(dtype).into())),
            other => matches!(other, Parameter::Object(it) if it.kind == *kind),
        })
    }

    /// Where arrays start.
    pub fn alignment(&self) -> usize {
        self.align.unwrap_or(1).max(self.row_align.filter(|it| it.is_power_of_two()).unwrap_or(1))
    }
}
