//! The sizes and shapes in `args`, and what follows from them: which pointers lead to many, to text or to pixels.

use morphcheck_formula::keys::names;
use morphcheck_formula::{Content, Problem, Setting};

use super::declared::Known;
use super::keys::{C_NAMES, CHANNEL_AXIS, ROLES};
use super::signature::{Buffer, Data, Object, Parameter, Signature};
use super::size::{MEASURES, Measure, Size};
use super::types::{Passing, Type};

impl Known<'_> {
    /// Sizes may name what comes after them, so they are resolved once everything has its name.
    pub(super) fn resolve_sizes(self, signature: &mut Signature, args: &[Setting]) -> Result<(), Problem> {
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
pub fn pack_pixels(signature: &mut Signature) {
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
