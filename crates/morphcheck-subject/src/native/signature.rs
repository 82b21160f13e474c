//! The `args`, `returns` and `row-align` of a native subject.

use morphcheck_formula::keys::names;
use morphcheck_formula::{Content, Key, Problem, Setting, Takes};
use morphcheck_value::DType;
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Signature {
    pub parameters: Vec<Parameter>,
    pub returns: Option<DType>,
    /// Bytes.
    pub row_align: Option<usize>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Parameter {
    Array(Buffer),
    Scalar {
        name: String,
        dtype: DType,
    },
    Size(Size),
    /// An integer or a float, in JSON.
    Constant {
        value: morphcheck_value::Value,
        dtype: DType,
    },
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Buffer {
    pub name: String,
    pub is_read: bool,
    pub is_written: bool,
    /// The dtypes that it may have; none means any.
    pub dtypes: Vec<DType>,
    pub is_dtype_stated: bool,
    /// An output's own shape. Without one it is shaped like the first input.
    pub shape: Option<Vec<Size>>,
    /// It has the first input's size, and shares its stride.
    pub is_like_first: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Size {
    Fixed(usize),
    /// The value of the scalar at this position.
    Scalar(usize),
    /// A measure of the array at this position.
    Of(usize, Measure),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Measure {
    Width,
    Height,
    Depth,
    Channels,
    Length,
    Stride,
    StrideBytes,
}

const MEASURES: [(&str, Measure); 7] = [
    ("width", Measure::Width),
    ("height", Measure::Height),
    ("depth", Measure::Depth),
    ("channels", Measure::Channels),
    ("length", Measure::Length),
    ("stride", Measure::Stride),
    ("stride-bytes", Measure::StrideBytes),
];
const ROLES: [&str; 3] = ["input", "output", "inout"];
const C_NAMES: [(&str, DType); 6] = [
    ("int", DType::I32),
    ("unsigned", DType::U32),
    ("long", DType::I64),
    ("size_t", DType::U64),
    ("float", DType::F32),
    ("double", DType::F64),
];

const MOST_ALIGNMENT: u64 = 4096;

const TYPE: Takes = Takes::Shared("c-type", &Takes::Choice(|_| names(types())));
const WORD: Takes = Takes::Choice(|_| [ROLES.into(), names(MEASURES), names(types())].concat());
const DTYPE: Key = Key::new("dtype", TYPE, "The type of its elements");
const KINDS: &[&[Key]] = &[
    &[Key::required("input", Takes::Text, "The name of a further array that is read"), DTYPE],
    &[
        Key::required("output", Takes::Text, "The name of an array that is written"),
        DTYPE,
        Key::new(
            "shape",
            Takes::OneOrMore(&Takes::Either(&[Takes::Count(0, 1 << 30), Takes::Text])),
            "For each axis a number, a measure such as \"width\", or a scalar's name. Default: the first input's",
        ),
    ],
    &[Key::required("inout", Takes::Text, "The name of an array that is changed into a result"), DTYPE],
    &[
        Key::required("scalar", Takes::Text, "The name of a number that a formula passes"),
        Key::required("type", TYPE, "Its type in C"),
    ],
    &[Key::required("value", Takes::Number, "A constant"), Key::new("type", TYPE, "Its type in C")],
];
pub const ARGS: Key = Key::required(
    "args",
    Takes::Either(&[
        Takes::List(&Takes::Shared("argument", &Takes::Either(&[WORD, Takes::Matching("\\."), Takes::Kinds(KINDS)]))),
        Takes::Choice(|vocabulary| vocabulary.drivers().map(|it| it.native.name).collect()),
    ]),
    "The function's parameters, in order. \"kernel.width\" is a measure of the array of that name. Or \"controller\"",
);
pub const RETURNS: Key = Key::new("returns", TYPE, "The type of the return value, if it is part of the result");
pub const ROW_ALIGN: Key =
    Key::new("row-align", Takes::Count(1, MOST_ALIGNMENT), "Rows start at multiples of this many bytes");

fn types() -> Vec<(&'static str, DType)> {
    let dtypes = DType::REAL.into_iter().filter(|&dtype| dtype != DType::F16);
    C_NAMES.into_iter().chain(dtypes.map(|dtype| (dtype.name(), dtype))).collect()
}

fn scalar_type(setting: &Setting) -> Result<DType, Problem> {
    setting.choice("type", &types())
}

impl Buffer {
    /// `role` is one of `ROLES`.
    fn new(role: &str, name: &str, dtype: Option<DType>) -> Self {
        Self {
            name: name.into(),
            is_read: role != "output",
            is_written: role != "input",
            dtypes: Vec::from_iter(dtype),
            is_dtype_stated: dtype.is_some(),
            shape: None,
            is_like_first: false,
        }
    }
}

impl Signature {
    pub fn parse(setting: &Setting) -> Result<Self, Problem> {
        let list = setting.require("args")?;
        let args = list.list()?;
        let parameters = args.iter().map(declared).collect::<Result<_, _>>()?;
        let row_align = setting.optional("row-align", |it| it.count(1, MOST_ALIGNMENT))?.map(|bytes| bytes as usize);
        let mut signature = Self { parameters, returns: setting.optional("returns", scalar_type)?, row_align };
        // Sizes may name what comes after them, so they are resolved once everything has its name.
        for (position, arg) in args.iter().enumerate() {
            let shape = arg.optional("shape", |shape| {
                shape.one_or_more()?.iter().map(|size| signature.size(size, true)).collect()
            })?;
            match &signature.parameters[position] {
                Parameter::Size(_) => signature.parameters[position] = Parameter::Size(signature.size(arg, false)?),
                Parameter::Array(buffer) if !buffer.is_read && shape.is_none() && signature.first_input().is_none() => {
                    return Err(arg.problem("with no input to take after, an output needs a `shape`"));
                }
                Parameter::Array(buffer) => {
                    signature.parameters[position] = Parameter::Array(Buffer { shape, ..buffer.clone() })
                }
                _ => {}
            }
        }
        match signature.returns.is_some() || signature.buffers().any(|(_, buffer)| buffer.is_written) {
            true => Ok(signature),
            false => Err(list
                .problem("this function has no result")
                .help("add \"output\" to `args`, or state `returns = \"double\"`")),
        }
    }

    pub fn of_step() -> Self {
        let buffer = |name: &str| {
            let role = if name == "event" { "input" } else { "inout" };
            Parameter::Array(Buffer { dtypes: vec![DType::U8], ..Buffer::new(role, name, None) })
        };
        Self { parameters: ["state", "event", "output"].map(buffer).into(), returns: None, row_align: None }
    }

    pub fn buffers(&self) -> impl Iterator<Item = (usize, &Buffer)> {
        let numbered = self.parameters.iter().enumerate();
        numbered.filter_map(|(at, it)| if let Parameter::Array(buffer) = it { Some((at, buffer)) } else { None })
    }

    pub fn first_input(&self) -> Option<usize> {
        self.buffers().find(|(_, buffer)| buffer.is_read).map(|(position, _)| position)
    }

    /// The parameters that a formula's arguments go to, in order, with the names that the suite gave them.
    pub fn given(&self) -> impl Iterator<Item = (usize, &str)> {
        self.parameters.iter().enumerate().filter_map(|(position, parameter)| match parameter {
            Parameter::Array(Buffer { name, is_read: true, .. }) | Parameter::Scalar { name, .. } => {
                Some((position, if ROLES.contains(&name.as_str()) { "" } else { name.as_str() }))
            }
            _ => None,
        })
    }

    pub fn passes_measure(&self, array: usize, measures: &[Measure]) -> bool {
        let tells = |parameter: &Parameter| matches!(parameter, Parameter::Size(Size::Of(of, measure)) if *of == array && measures.contains(measure));
        self.parameters.iter().any(tells)
    }

    /// A number, a scalar's name, a measure of the first input, or `name.measure`.
    fn size(&self, setting: &Setting, is_in_shape: bool) -> Result<Size, Problem> {
        let Some(text) = setting.as_text() else {
            return setting.count(0, 1 << 30).map(|count| Size::Fixed(count as usize));
        };
        let is_named = |parameter: &Parameter| matches!(parameter, Parameter::Scalar { name, dtype } if name == text && !dtype.is_float());
        if let Some(position) = self.parameters.iter().position(is_named).filter(|_| is_in_shape) {
            return Ok(Size::Scalar(position));
        }
        let arrays = || self.buffers().filter(|(_, buffer)| buffer.is_read || !is_in_shape);
        let (array, name) = match text.split_once('.') {
            Some((owner, name)) => {
                let unknown = || {
                    Problem::unknown("array", owner, arrays().map(|(_, buffer)| buffer.name.as_str())).at(&setting.span)
                };
                (Some(arrays().find(|(_, buffer)| buffer.name == owner).ok_or_else(unknown)?.0), name)
            }
            None => (self.first_input(), text),
        };
        let Some(&(_, measure)) = MEASURES.iter().find(|(other, _)| *other == name) else {
            if name.contains(['*', '+', '-', '/']) && !name.starts_with("stride") {
                let problem = setting.problem("a size is one number or one name, with no arithmetic");
                return Err(problem.help("for a result of varying length, give the greatest, and return the real one"));
            }
            let others = ROLES.into_iter().chain(C_NAMES.map(|(name, _)| name)).filter(|_| !is_in_shape);
            return Err(Problem::unknown("argument", name, MEASURES.map(|(name, _)| name).into_iter().chain(others))
                .at(&setting.span));
        };
        let array = array.ok_or_else(|| setting.problem(format!("there is no input to take the {name} of")))?;
        Ok(Size::Of(array, measure))
    }
}

fn declared(arg: &Setting) -> Result<Parameter, Problem> {
    let buffer =
        |role, name, dtype, is_like_first| Parameter::Array(Buffer { is_like_first, ..Buffer::new(role, name, dtype) });
    if let Some(word) = arg.as_text() {
        return Ok(match scalar_type(arg) {
            Ok(dtype) => Parameter::Scalar { name: String::new(), dtype },
            Err(_) if ROLES.contains(&word) => buffer(word, word, None, true),
            Err(_) => Parameter::Size(Size::Fixed(0)),
        });
    }
    arg.entries().map_err(|_| arg.expected("a word such as \"input\" or \"width\", or a table"))?;
    let kind = arg.kind("kind of argument", KINDS)?;
    let named = arg.require(kind)?;
    match kind {
        "scalar" => Ok(Parameter::Scalar { name: named.text()?.into(), dtype: scalar_type(arg.require("type")?)? }),
        "value" => {
            let natural = if matches!(named.content, Content::Float(_)) { DType::F64 } else { DType::I64 };
            named.float()?;
            let dtype = arg.optional("type", scalar_type)?.unwrap_or(natural);
            Ok(Parameter::Constant { value: named.to_value(), dtype })
        }
        _ => {
            let is_like_first = kind == "output" && arg.get("shape").is_none();
            Ok(buffer(kind, named.text()?, arg.optional("dtype", scalar_type)?, is_like_first))
        }
    }
}
