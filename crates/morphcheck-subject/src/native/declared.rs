//! From a subject's `args` to its signature, with the prototype to fill them in and to contradict them.

use morphcheck_formula::{Content, Problem, Setting};
use morphcheck_value::DType;

use super::inference;
use super::keys::{KINDS, MOST_ALIGNMENT, ROLES, STRING, types};
use super::shapes::pack_pixels;
use super::signature::{Buffer, Data, Object, Parameter, Signature};
use super::size::Size;
use super::types::{Declaration, Passing, Prototype, Type};

/// What the compiler has said of a function. A library has no prototype, and overloads have no single one.
#[derive(Clone, Copy, Default)]
pub struct Known<'a> {
    pub function: &'a str,
    pub prototype: Option<&'a Prototype>,
    /// There the compiler is left to say whether the parameters that `args` leaves out have defaults.
    pub is_cpp: bool,
}

pub fn scalar_type(setting: &Setting) -> Result<DType, Problem> {
    setting.choice("type", &types())
}

/// A parameter as a message names it.
fn label(position: usize, own: &Declaration) -> String {
    if own.name.is_empty() { (position + 1).to_string() } else { format!("`{}`", own.name) }
}

impl Known<'_> {
    /// All but what it returns. `table` is the subject's.
    pub fn signature(self, table: &Setting) -> Result<Signature, Problem> {
        // Inferred `args` stand nowhere in the file.
        self.read(table)
            .map_err(|it| if it.span == Some(0..0) { Problem { span: Some(table.span.clone()), ..it } } else { it })
    }

    fn read(self, table: &Setting) -> Result<Signature, Problem> {
        let (list, inferred) = match (table.get("args"), self.prototype) {
            (None, Some(prototype)) => {
                let args = inference::args(prototype, self.function).map_err(|it| it.at(&table.span))?;
                (args.clone(), Some(args.to_string()))
            }
            _ => (table.require("args")?.clone(), None),
        };
        let (args, size) = (list.list()?, |key, most| table.optional(key, |it| Ok(it.count(1, most)? as usize)));
        let mut signature = Signature {
            required: self.required(&list, inferred.is_some())?,
            parameters: args.iter().enumerate().map(|(at, arg)| self.parameter(at, arg)).collect::<Result<_, _>>()?,
            row_align: size("row-align", MOST_ALIGNMENT)?,
            align: size("align", MOST_ALIGNMENT)?,
            channels: size("channels", 4)?,
            inferred,
            ..Signature::default()
        };
        if signature.align.is_some_and(|it| !it.is_power_of_two()) {
            return Err(table.require("align")?.expected("a power of two, such as 16"));
        }
        self.resolve_sizes(&mut signature, args)?;
        pack_pixels(&mut signature);
        Ok(signature)
    }

    pub(super) fn declaration(&self, position: usize) -> Option<&Declaration> {
        self.prototype?.parameters.get(position)
    }

    fn required(self, list: &Setting, is_inferred: bool) -> Result<usize, Problem> {
        let count = list.list()?.len();
        let Some(Prototype { parameters, .. }) = self.prototype else { return Ok(count) };
        let least = parameters.iter().rposition(|it| !it.has_default).map_or(0, |last| last + 1);
        let least = if self.is_cpp && !is_inferred { 0 } else { least };
        if !(least..=parameters.len()).contains(&count) {
            let own = morphcheck::words::counted(parameters.len() as u64, "parameter");
            let help = inference::args(self.prototype.expect("it was just read"), self.function)
                .map_or("write one item for each".into(), |args| format!("without `args` it is taken for {args}"));
            return Err(list.problem(format!("`{}` has {own}, and `args` lists {count}", self.function)).help(help));
        }
        Ok(if is_inferred { least } else { count })
    }

    fn contradiction(self, position: usize, arg: &Setting, says: &str) -> Problem {
        let Some(own) = self.declaration(position) else { return arg.problem(format!("`args` can't say {says}")) };
        let name = label(position, own);
        arg.problem(format!("parameter {name} of `{}` is {own}, and `args` says {says}", self.function))
    }

    fn parameter(self, position: usize, arg: &Setting) -> Result<Parameter, Problem> {
        if let Some(word) = arg.as_text() {
            return match scalar_type(arg) {
                Ok(dtype) => self.scalar(position, arg, "", Some(dtype)),
                Err(_) if ROLES.contains(&word) => self.data(position, arg, Data::new(word, word)),
                Err(_) => match self.declaration(position).map(Declaration::scalar) {
                    // 64 bits also serve a library that takes an `int`.
                    None => Ok(Parameter::Size(Size::Fixed(0), DType::I64)),
                    Some(Some(dtype)) => Ok(Parameter::Size(Size::Fixed(0), dtype)),
                    Some(None) => Err(self.contradiction(position, arg, &format!("{arg}, a size"))),
                },
            };
        }
        arg.entries().map_err(|_| arg.expected("a word such as \"input\" or \"width\", or a table"))?;
        let kind = arg.kind("kind of argument", KINDS)?;
        let (named, stated) = (arg.require(kind)?, arg.optional("type", scalar_type)?);
        match (kind, self.declaration(position)) {
            ("scalar", _) => self.scalar(position, arg, named.text()?, stated),
            ("value", Some(own)) if own.passing == Passing::Pointer && matches!(named.content, Content::Int(0)) => {
                Ok(Parameter::Null)
            }
            ("value", own) => {
                let natural = if matches!(named.content, Content::Float(_)) { DType::F64 } else { DType::I64 };
                let mut inner = match own {
                    Some(own) if own.scalar().is_none() => self.data(position, arg, Data::new("input", "value"))?,
                    Some(_) => self.scalar(position, arg, "", None)?,
                    None => named.float().and_then(|_| self.scalar(position, arg, "", stated.or(Some(natural))))?,
                };
                if let Parameter::Array(buffer) = &mut inner {
                    (buffer.is_text, buffer.is_like_first) = (buffer.is_chars, false);
                }
                let is_number = named.float().is_ok();
                let is_unfit = match &inner {
                    Parameter::Scalar { dtype, kind, .. } => {
                        super::packing::number(&named.to_value(), kind, *dtype).is_err()
                    }
                    _ => is_number,
                };
                match is_unfit {
                    true => Err(self.contradiction(position, arg, &named.to_string())),
                    false => Ok(Parameter::Constant(named.to_value(), inner.into())),
                }
            }
            _ => self.data(position, arg, Data::new(kind, named.text()?)),
        }
    }

    /// An integer that is stated narrower than it is loses nothing, since each value is checked against the real type.
    fn scalar(self, position: usize, arg: &Setting, name: &str, stated: Option<DType>) -> Result<Parameter, Problem> {
        let Some(own) = self.declaration(position) else {
            let dtype = stated.map_or_else(|| scalar_type(arg.require("type")?), Ok)?;
            return Ok(Parameter::Scalar { name: name.into(), dtype, kind: Type::Number(dtype) });
        };
        let agrees = |real: &DType| {
            stated.is_none_or(|stated| match (stated.is_float() || real.is_float(), &own.kind) {
                (true, _) => stated == *real,
                (false, Type::Number(_)) => *real == DType::Bool || stated.size() <= real.size(),
                (false, _) => true,
            })
        };
        let says = || stated.map_or("a number".into(), |it| Type::Number(it).to_string());
        let dtype = own.scalar().filter(agrees).ok_or_else(|| self.contradiction(position, arg, &says()))?;
        Ok(Parameter::Scalar { name: name.into(), dtype, kind: own.kind.clone() })
    }

    fn data(self, position: usize, arg: &Setting, data: Data) -> Result<Parameter, Problem> {
        let is_text = arg.get("dtype").and_then(Setting::as_text) == Some(STRING);
        let stated = if is_text { Some(DType::U8) } else { arg.optional("dtype", scalar_type)? };
        let is_like_first = arg.as_text().is_some() || (!data.is_read && arg.get("shape").is_none());
        let buffer = Buffer { is_text, is_chars: is_text, is_like_first, ..Buffer::new(data.clone(), stated) };
        let Some(own) = self.declaration(position) else { return Ok(Parameter::Array(buffer)) };
        let refuse = |says: &str| Err(self.contradiction(position, arg, says));
        if own.scalar().is_some() {
            return refuse("an array");
        } else if data.is_written && !own.is_writable {
            return refuse("that the function writes to it");
        }
        let (real, pointee_bytes) = (own.kind.innermost_dtype(), own.kind.plain_size());
        if own.is_address() && (real.is_some() || stated.is_some() || own.kind == Type::Void) {
            let is_byte = |stated: DType| own.kind == Type::Char && stated.size() == 1;
            return match stated.zip(real) {
                Some((stated, real)) if stated != real && !is_byte(stated) => refuse(stated.name()),
                _ => {
                    let (dtype, is_chars) = (stated.or(real), is_text || own.kind == Type::Char);
                    let pointee_bytes = real.map(DType::size).or(pointee_bytes);
                    Ok(Parameter::Array(Buffer { dtype, is_chars, pointee_bytes, ..buffer }))
                }
            };
        }
        if let Some(obstacle) = own.kind.obstacle() {
            let help = "numbers, enums, strings, vectors, spans, arrays, tuples and structs of those can be passed. For \
                        a pointer, state a `dtype` in `args` to pass an array all the same, or { value = 0 } for null";
            let name = label(position, own);
            let problem = format!("parameter {name} of `{}` can't be passed: it needs {obstacle}", self.function);
            return Err(arg.problem(problem).help(help));
        }
        let element = if let Type::Vector(item) = &own.kind { item.innermost_dtype() } else { real };
        if let Some(stated) = stated.filter(|&it| Some(it) != element && !(is_text && own.kind == Type::String)) {
            return refuse(stated.name());
        }
        let is_many = matches!(own.passing, Passing::Span(_));
        if is_many && own.kind.plain_size().is_none() {
            return Err(arg.problem(format!("a span of {} can't be passed", own.kind)));
        }
        Ok(Parameter::Object(Object { data, kind: own.kind.clone(), is_many }))
    }
}
