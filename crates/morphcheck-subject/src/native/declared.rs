//! From a subject's `args` and `returns` to its signature, with the prototype to fill them in and to contradict them.

use morphcheck_formula::keys::names;
use morphcheck_formula::{Content, Problem, Setting};
use morphcheck_value::DType;

use super::inference;
use super::keys::{C_NAMES, CHANNEL_AXIS, IGNORED, KINDS, MOST_ALIGNMENT, ROLES, STRING, types};
use super::signature::{Buffer, Data, Object, Parameter, Returns, Signature};
use super::size::{MEASURES, Measure, Size};
use super::types::{Declaration, Passing, Prototype, Type};

/// What the compiler has said of a function. A library has no prototype, and overloads have no single one.
#[derive(Clone, Copy, Default)]
pub struct Known<'a> {
    pub function: &'a str,
    pub prototype: Option<&'a Prototype>,
}

fn scalar_type(setting: &Setting) -> Result<DType, Problem> {
    setting.choice("type", &types())
}

/// Whether every value of one integer type is one of another.
fn holds(wide: DType, narrow: DType) -> bool {
    wide.int_range().zip(narrow.int_range()).is_some_and(|(wide, narrow)| wide.0 <= narrow.0 && narrow.1 <= wide.1)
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

    fn declaration(&self, position: usize) -> Option<&Declaration> {
        self.prototype?.parameters.get(position)
    }

    fn required(self, list: &Setting, is_inferred: bool) -> Result<usize, Problem> {
        let count = list.list()?.len();
        let Some(Prototype { parameters, .. }) = self.prototype else { return Ok(count) };
        let least = parameters.iter().rposition(|it| !it.has_default).map_or(0, |last| last + 1);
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
        let name = if own.name.is_empty() { (position + 1).to_string() } else { format!("`{}`", own.name) };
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
            let name = if own.name.is_empty() { (position + 1).to_string() } else { format!("`{}`", own.name) };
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

    /// Sizes may name what comes after them, so they are resolved once everything has its name.
    fn resolve_sizes(self, signature: &mut Signature, args: &[Setting]) -> Result<(), Problem> {
        let is_pointer = |at: usize| self.declaration(at).is_some_and(|it| it.passing == Passing::Pointer);
        let is_inferred = signature.inferred.is_some();
        // Until the sizes show otherwise, a pointer to a plain struct may lead to many.
        for (at, parameter) in signature.parameters.iter_mut().enumerate() {
            if let Parameter::Object(object) = parameter {
                object.is_many |= is_pointer(at) && object.is_in_place();
            }
        }
        for (position, arg) in args.iter().enumerate() {
            if let Parameter::Size(_, dtype) = signature.parameters[position] {
                let size = Size::parse(arg, &|array, name| self.lookup(signature, array, name, Some(position)))?;
                signature.parameters[position] = Parameter::Size(size, dtype);
            }
        }
        let mut shapes = Vec::new();
        for (at, arg) in args.iter().enumerate() {
            let fixed =
                self.declaration(at).and_then(|it| if let Passing::Span(length) = it.passing { length } else { None });
            let Some(shape) = arg.get("shape") else {
                shapes.push(fixed.map(|length| (vec![Size::Fixed(length as i64)], false)));
                continue;
            };
            let axes = if let Content::List(axes) = &shape.content { axes } else { std::slice::from_ref(shape) };
            let open = axes.split_last().filter(|it| it.0.as_text() == Some(CHANNEL_AXIS)).map(|it| it.1);
            let size = |axis| Size::parse(axis, &|array, name| self.lookup(signature, array, name, None));
            shapes.push(Some((open.unwrap_or(axes).iter().map(size).collect::<Result<_, _>>()?, open.is_some())));
        }
        let all = MEASURES.map(|it| it.1);
        let is_measured = Vec::from_iter((0..args.len()).map(|at| signature.passes_measure(at, &all)));
        let first = signature.first_input();
        let is_first_measured = first.is_some_and(|it| is_measured[it]);
        let are_first_many =
            is_first_measured && first.is_some_and(|it| matches!(signature.parameters[it], Parameter::Object(_)));
        for (at, (parameter, shape)) in signature.parameters.iter_mut().zip(shapes).enumerate() {
            let is_sized = is_measured[at] || shape.is_some();
            match parameter {
                Parameter::Object(object) if is_pointer(at) => {
                    object.is_many &= is_sized || (are_first_many && object.data.is_written && !is_inferred);
                }
                Parameter::Array(buffer) => {
                    let is_span = self.declaration(at).is_some_and(|it| it.passing != Passing::Pointer);
                    let is_counted = is_span || is_sized || (buffer.is_like_first && is_first_measured);
                    buffer.is_text |= buffer.is_chars && buffer.data.is_read && !is_counted;
                    buffer.is_like_first &= !buffer.data.is_read || !(buffer.is_text || is_span);
                    if !buffer.data.is_read && shape.is_none() && first.is_none() {
                        return Err(args[at].problem("with no input to take after, an output needs a `shape`"));
                    }
                }
                _ => {}
            }
            let Some(data) = parameter.data_mut() else { continue };
            if let Some((shape, has_channel_axis)) = shape {
                (data.shape, data.has_channel_axis) = (Some(shape), has_channel_axis);
            }
            if let Some(own) = self.declaration(at).filter(|it| is_inferred && !it.name.is_empty()) {
                data.name.clone_from(&own.name);
            }
        }
        Ok(())
    }

    /// What a name in a size stands for. `passed` is the parameter that the size goes to, unless it is in a shape.
    fn lookup(
        self,
        signature: &Signature,
        array: Option<&str>,
        name: &str,
        passed: Option<usize>,
    ) -> Result<Size, Problem> {
        let is_called = |at: usize, name: &str| self.declaration(at).is_some_and(|it| it.name == name);
        let measure = MEASURES.iter().find(|it| it.0 == name).map(|it| it.1);
        if array.is_none() {
            // A measure's own word comes before the prototype's names, and in `args` before the scalars' too.
            let is_meant = |at: usize, own: &str| {
                (own == name && (passed.is_none() || measure.is_none())) || (measure.is_none() && is_called(at, name))
            };
            for (at, parameter) in signature.parameters.iter().enumerate() {
                match parameter {
                    Parameter::Scalar { name: own, dtype, .. } if !dtype.is_float() && is_meant(at, own) => {
                        return Ok(Size::Scalar(at));
                    }
                    Parameter::Size(size, _) if passed.is_none_or(|it| at < it) && is_meant(at, "") => {
                        return Ok(size.clone());
                    }
                    Parameter::Constant(value, _) if let Some(count) = value.as_int().filter(|_| is_meant(at, "")) => {
                        return Ok(Size::Fixed(count as i64));
                    }
                    _ => {}
                }
            }
        }
        let is_usable =
            |(at, data): &(usize, &Data)| signature.parameters[*at].is_sequence() && (data.is_read || passed.is_some());
        let arrays = || signature.data().filter(is_usable);
        let position = match array {
            Some(array) => {
                let found = arrays().find(|it| it.1.name == array).or(arrays().find(|it| is_called(it.0, array)));
                Some(found.ok_or_else(|| Problem::unknown("array", array, arrays().map(|it| it.1.name.as_str())))?.0)
            }
            None => signature.first_input(),
        };
        let Some(measure) = measure.or((name == "n").then_some(Measure::Length)) else {
            let others = ROLES.into_iter().chain(C_NAMES.map(|(name, _)| name)).filter(|_| passed.is_some());
            let scalars = signature.given().filter(|it| signature.parameters[it.0].data().is_none()).map(|it| it.1);
            let valid = names(MEASURES).into_iter().chain(others).chain(scalars.filter(|it| !it.is_empty()));
            return Err(Problem::unknown("argument", name, valid));
        };
        let position = position.ok_or_else(|| Problem::new(format!("there is no input to take the {name} of")))?;
        Ok(Size::Of(position, measure))
    }
}

/// Structs of like numbers, in rows, are the pixels of an image.
fn pack_pixels(signature: &mut Signature) {
    let passes = |measure| signature.first_input().is_some_and(|it| signature.passes_measure(it, &[measure]));
    if !passes(Measure::Width) || !passes(Measure::Height) {
        return;
    }
    let Some(Parameter::Object(Object { kind: pixel, is_many: true, .. })) =
        signature.first_input().map(|it| signature.parameters[it].clone())
    else {
        return;
    };
    let Type::Struct { size, fields, .. } = &pixel else { return };
    let dtype = fields[0].kind.dtype().filter(|it| it.size() * fields.len() == *size);
    if dtype.is_none() || fields.len() > 4 || fields.iter().any(|it| it.kind != fields[0].kind) {
        return;
    }
    signature.channels = Some(fields.len());
    for parameter in &mut signature.parameters {
        if let Parameter::Object(object) = parameter
            && object.kind == pixel
            && (object.is_many || object.data.is_written)
        {
            let (is_like_first, buffer) = (object.data.is_written, Buffer::new(object.data.clone(), dtype));
            *parameter = Parameter::Array(Buffer { pointee_bytes: Some(*size), is_like_first, ..buffer });
        }
    }
}

/// `real` is the prototype's result, if known. Beside the outputs of stated `args`, it counts only if `returns` is stated.
pub fn returns(
    table: &Setting,
    function: &str,
    real: Option<&Declaration>,
    signature: &Signature,
) -> Result<Option<Returns>, Problem> {
    let writes = signature.data().any(|(_, data)| data.is_written);
    let is_wanted = !writes || signature.inferred.is_some();
    let own = real.and_then(|real| match (real.passing, &real.kind) {
        (_, kind) if kind.obstacle().is_some() => None,
        (Passing::Pointer, Type::Char) => Some(Returns::Pointer(Type::String)),
        (Passing::Pointer, kind) => kind.dtype().is_none().then(|| Returns::Pointer(kind.clone())),
        (Passing::Span(_), Type::Char) => Some(Returns::Packed(Type::String)),
        (Passing::Span(_), kind) => Some(Returns::Packed(Type::Vector(kind.clone().into()))),
        (_, kind) => {
            Some(kind.dtype().filter(|it| !it.is_complex()).map_or(Returns::Packed(kind.clone()), Returns::Number))
        }
    });
    let found = match table.get("returns").map(|it| (it, it.as_text())) {
        Some((_, Some(IGNORED))) => None,
        Some((stated, text)) => {
            let said = if text == Some(STRING) {
                Returns::Pointer(Type::String)
            } else {
                Returns::Number(scalar_type(stated)?)
            };
            let Some(real) = real else { return Ok(Some(said)) };
            let is_loose = matches!(real.kind, Type::Char | Type::Enum(..));
            Some(match (said, own) {
                (Returns::Number(said), Some(Returns::Number(own)))
                    if is_loose && !said.is_float() && said.size() >= own.size() =>
                {
                    Returns::Number(said)
                }
                (Returns::Number(said), Some(Returns::Number(own)))
                    if said == own || holds(said, own) || (said, own) == (DType::F64, DType::F32) =>
                {
                    Returns::Number(said)
                }
                (Returns::Pointer(_), Some(own @ (Returns::Pointer(Type::String) | Returns::Packed(Type::String)))) => {
                    own
                }
                _ => {
                    let problem = stated.problem(format!("`{function}` returns {real}, and `returns` says {stated}"));
                    let word = real.scalar().map_or(STRING, DType::name);
                    let instead = if writes { format!("write \"{word}\"") } else { "leave `returns` out".into() };
                    return Err(problem.help(format!("{instead}: the prototype settles it")));
                }
            })
        }
        // A function that writes through a pointer and returns one mostly returns the same.
        None => own.filter(|own| is_wanted && !(writes && matches!(own, Returns::Pointer(_)))),
    };
    if found.is_some() || writes {
        return Ok(found);
    }
    let place = table.get("args").unwrap_or(table);
    Err(match real.filter(|it| it.kind != Type::Void && table.get("returns").is_none()) {
        Some(real) => place
            .problem(format!("`{function}` returns {real}, of which no value can be made"))
            .help("it can return numbers, enums, strings, vectors, spans, arrays, tuples and structs of those"),
        None => place
            .problem("this function has no result")
            .help("add \"output\" to `args`, or state `returns = \"double\"`"),
    })
}
