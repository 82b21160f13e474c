//! One call's arguments, fitted to a signature: their types, their sizes and their rows.

use morphcheck::words::counted;
use morphcheck_formula::{Answer, Call, Extent};
use morphcheck_value::{Array, DType, Value, checked_len};

use super::packing::{self, Likeness};
use super::rows::Rows;
use super::signature::{Buffer, Data, Object, Parameter, Signature};
use super::size::{Measure, Size};
use super::types::Type;

/// Rows are padded to this, and always by something, when a stride is passed and no `row-align` is stated.
pub const DEFAULT_ALIGN: usize = 16;

pub enum Argument {
    Rows(Rows),
    /// An object's bytes, and the shape of the sequence that it is.
    Packed(Vec<u8>, Vec<usize>),
    Int(i128),
    Float(f64),
}

pub struct Arguments {
    /// One for each parameter, up to those that are left to their defaults.
    pub all: Vec<Argument>,
    pub likeness: Likeness,
}

struct Frame<'a> {
    signature: &'a Signature,
    arguments: Vec<Option<Argument>>,
}

/// Values, each with its parameter's position.
type Bound<'a> = Vec<(usize, &'a Value)>;

/// The value for each parameter that has one, and how many parameters are passed.
fn bind<'a>(signature: &'a Signature, call: &'a Call) -> Result<(Bound<'a>, usize), Answer> {
    let given: Vec<_> = signature.given().collect();
    let is_keyword = |key: &str| given.iter().skip(call.args.len()).any(|&(_, name)| name == key);
    let args = || signature.inferred.as_ref().map_or("its `args`".into(), |it| format!("its prototype's args = {it}"));
    if let Some((key, _)) = call.keywords.iter().find(|(key, _)| !is_keyword(key)) {
        return Err(Answer::Misused(format!("has no argument `{key}` left in {}", args())));
    }
    let value = |(index, &(position, name)): (usize, &(usize, &str))| {
        let by_name = || call.keywords.iter().find(|(key, _)| **key == *name).map(|(_, value)| value);
        Some((position, call.args.get(index).or_else(by_name)?))
    };
    let mut bound = Vec::from_iter(given.iter().enumerate().map_while(value));
    let passed = given.get(bound.len()).map_or(signature.parameters.len(), |it| it.0);
    if bound.len() != call.values().count() || passed < signature.required {
        let (wanted, count) = (counted(given.len() as u64, "argument"), call.values().count());
        return Err(Answer::Misused(format!("takes {wanted} by {}, and was given {count}", args())));
    }
    for (position, parameter) in signature.parameters.iter().enumerate() {
        if let Parameter::Constant(value, _) = parameter {
            bound.push((position, value));
        }
    }
    Ok((bound, passed))
}

pub fn fit(signature: &Signature, call: &Call) -> Result<Arguments, Answer> {
    let (bound, passed) = bind(signature, call)?;
    let mut frame = Frame { signature, arguments: signature.parameters.iter().map(|_| None).collect() };
    let mut has_byte_strings = false;
    for &(position, value) in &bound {
        let (argument, is_string) = match signature.parameters[position].passed() {
            Parameter::Scalar { dtype, kind, .. } => (scalar(value, kind, *dtype)?, false),
            Parameter::Array(buffer) => (Argument::Rows(frame.input(position, buffer, value)?), buffer.is_chars),
            Parameter::Object(object) => (packed(object, value)?, object.kind == Type::String),
            _ => unreachable!("only arrays, objects and scalars are given"),
        };
        has_byte_strings |= is_string && matches!(value, Value::Bytes(_));
        frame.arguments[position] = Some(argument);
    }
    let parameters = || signature.parameters[..passed].iter().enumerate();
    for (position, parameter) in parameters() {
        frame.arguments[position] = Some(match parameter {
            Parameter::Array(it) if !it.data.is_read => Argument::Rows(frame.output(position, it)?),
            Parameter::Object(it) if !it.data.is_read => frame.blank(it)?,
            Parameter::Null => Argument::Int(0),
            other => {
                other.data().map_or(Ok(()), |data| frame.check_shape(position, data))?;
                continue;
            }
        });
    }
    for (position, parameter) in parameters() {
        if let Parameter::Size(size, dtype) = parameter {
            frame.arguments[position] = Some(scalar(&Value::Int(frame.size(size)?), &Type::Void, *dtype)?);
        }
    }
    let all = frame.arguments.into_iter().take(passed).flatten().collect();
    Ok(Arguments { all, likeness: Likeness::of(call, has_byte_strings) })
}

fn scalar(value: &Value, kind: &Type, dtype: DType) -> Result<Argument, Answer> {
    if let (Value::Int(number), Some((low, high)), Type::Void | Type::Number(_)) = (value, dtype.int_range(), kind) {
        return if (low..=high).contains(number) { Ok(Argument::Int(*number)) } else { Err(packing::unfit(dtype)) };
    }
    let fitted = packing::number(value, kind, dtype)?;
    Ok(if dtype.is_float() { Argument::Float(fitted.floats()[0]) } else { Argument::Int(fitted.ints()[0]) })
}

fn packed(object: &Object, value: &Value) -> Result<Argument, Answer> {
    let (mut bytes, whole) = (Vec::new(), object.whole());
    let count = match object.is_many {
        true => packing::pack_each(value, &object.kind, &whole, &mut bytes)?,
        false => {
            packing::pack(value, &whole, &mut bytes)?;
            match whole {
                Type::Vector(_) | Type::String => bytes.first_chunk().map_or(0, |it| u64::from_ne_bytes(*it) as usize),
                Type::Array(_, length) => length,
                _ => 1,
            }
        }
    };
    let flattened = value.as_array().filter(|it| it.len() == count && !object.is_many);
    Ok(Argument::Packed(bytes, flattened.map_or(vec![count], |it| it.shape().to_vec())))
}

fn too_large() -> Answer {
    Answer::Declined("would have an output past the limit of 2^30 elements".into())
}

/// A value of zeros and empty sequences.
fn pack_blank(kind: &Type, into: &mut Vec<u8>) {
    match kind {
        _ if let Some(size) = kind.plain_size() => into.resize(into.len() + size, 0),
        Type::Array(item, length) => (0..*length).for_each(|_| pack_blank(item, into)),
        Type::Struct { fields, .. } => fields.iter().for_each(|it| pack_blank(&it.kind, into)),
        Type::Tuple(parts) => parts.iter().for_each(|it| pack_blank(it, into)),
        _ => into.extend(0_u64.to_ne_bytes()),
    }
}

impl Frame<'_> {
    fn first(&self) -> Option<&Rows> {
        if let Some(Argument::Rows(rows)) = &self.arguments[self.signature.first_input()?] { Some(rows) } else { None }
    }

    fn shape_of(&self, position: usize) -> Option<&[usize]> {
        match self.arguments[position].as_ref()? {
            Argument::Rows(rows) => Some(rows.array.shape()),
            Argument::Packed(_, shape) => Some(shape),
            _ => None,
        }
    }

    fn size(&self, size: &Size) -> Result<i128, Answer> {
        let leaf = |leaf: &Size| match *leaf {
            Size::Scalar(at) if let Some(Argument::Int(count)) = self.arguments[at] => Some(count),
            Size::Of(at, measure) if let Some(Argument::Rows(rows)) = &self.arguments[at] => {
                Some(rows.measure(measure) as i128)
            }
            Size::Of(at, measure) => {
                let shape = self.shape_of(at)?;
                let extent = Extent::of_shape(shape, if matches!(shape, [_, _, 1..=4]) { 2 } else { shape.len() });
                let element =
                    if let Parameter::Object(it) = &self.signature.parameters[at] { it.whole() } else { Type::Void };
                let bytes = if let Type::Vector(item) = element { item.plain_size() } else { Some(1) };
                Some(match measure {
                    Measure::Width => extent.width,
                    Measure::Height => extent.height,
                    Measure::Depth => extent.depth,
                    Measure::Channels => extent.channels,
                    Measure::Length => shape.iter().product(),
                    Measure::LengthBytes => shape.iter().product::<usize>() * bytes?,
                    Measure::Stride => extent.width * extent.channels,
                    Measure::StrideBytes => extent.width * extent.channels * bytes?,
                } as i128)
            }
            _ => None,
        };
        size.value(&leaf).ok_or_else(|| Answer::Declined("has a size in its `args` that can't be computed".into()))
    }

    /// The one that is stated for it.
    fn shape(&self, data: &Data) -> Result<Option<Vec<usize>>, Answer> {
        let Some(sizes) = &data.shape else { return Ok(None) };
        let negative = |_| Answer::Declined("can't have an output of negative size".into());
        let mut shape =
            sizes.iter().map(|it| self.size(it)?.try_into().map_err(negative)).collect::<Result<Vec<_>, _>>()?;
        if data.has_channel_axis {
            let first = self.signature.first_input().and_then(|it| self.shape_of(it)).unwrap_or_default();
            shape.extend(first.iter().skip(sizes.len()));
        }
        checked_len(&shape).map_err(|_| too_large())?;
        Ok(Some(shape))
    }

    fn check_shape(&self, position: usize, data: &Data) -> Result<(), Answer> {
        let count = |shape: &[usize]| shape.iter().product::<usize>();
        match self.shape(data)?.zip(self.shape_of(position)) {
            Some((wanted, own)) if count(&wanted) != count(own) => {
                Err(Answer::Declined(format!("takes another number of elements for `{}`", data.name)))
            }
            _ => Ok(()),
        }
    }

    /// An object that is written to. A container starts empty, unless it has a shape.
    fn blank(&self, object: &Object) -> Result<Argument, Answer> {
        let like_first = || Some(self.shape_of(self.signature.first_input()?)?.to_vec()).filter(|_| object.is_many);
        let (mut bytes, shape) = (Vec::new(), self.shape(&object.data)?.or_else(like_first));
        let count = shape.as_ref().map(|it| it.iter().product::<usize>());
        let (item, count) = match (&object.kind, count) {
            (item, Some(count)) if object.is_many => (item, count),
            (Type::Vector(item), Some(count)) => (&**item, count),
            (Type::String, Some(count)) => (&Type::Char, count),
            (kind, _) => (kind, 1),
        };
        if *item != object.kind {
            bytes.extend((count as u64).to_ne_bytes());
        }
        (0..count).for_each(|_| pack_blank(item, &mut bytes));
        Ok(Argument::Packed(bytes, vec![count]))
    }

    fn text(&self, position: usize, buffer: &Buffer, mut bytes: Vec<u8>) -> Result<Rows, Answer> {
        if buffer.is_text && bytes.contains(&0) {
            return Err(Answer::Declined("takes a C string, which can't hold a NUL".into()));
        }
        bytes.extend(buffer.is_text.then_some(0));
        let array = Array::from_bytes(DType::U8, vec![bytes.len()], bytes);
        Ok(Rows { is_text: true, is_terminated: buffer.is_text, ..self.lay_out(position, buffer, array, 1)? })
    }

    fn input(&self, position: usize, buffer: &Buffer, value: &Value) -> Result<Rows, Answer> {
        let takes_bytes = buffer.dtype.is_none_or(|it| it.size() == 1 && it != DType::Bool);
        let array = match value {
            Value::Text(text) if takes_bytes => return self.text(position, buffer, packing::text_bytes(text)),
            Value::Bytes(bytes) if buffer.is_text => return self.text(position, buffer, bytes.to_vec()),
            Value::Bytes(bytes) => Array::from_bytes(DType::U8, vec![bytes.len()], bytes.to_vec()).into(),
            // Stated `args` may mean a block of a fixed size.
            _ if buffer.is_text && self.signature.inferred.is_some() => {
                return Err(Answer::Misused(format!("takes a C string, and was given {}", value.kind())));
            }
            _ => {
                let numbers = if buffer.dtype.is_some_and(DType::is_complex) { value.numbers() } else { value.array() };
                numbers.map_err(|_| Answer::Misused(format!("takes an array, and was given {}", value.kind())))?
            }
        };
        let (signature, extent) = (self.signature, Extent::of(&array));
        let measured = signature.first_input().filter(|_| buffer.is_like_first).unwrap_or(position);
        let passes = |measure| signature.passes_measure(measured, &[measure]);
        let pixel = signature.channels.filter(|_| !passes(Measure::Channels));
        let is_packed = pixel == Some(extent.channels);
        if let Some(count) =
            pixel.filter(|_| !is_packed && !signature.are_channels_implied && Some(measured) == signature.first_input())
        {
            return Err(Answer::Declined(format!("takes pixels of {count} channels")));
        }
        let is_word = is_packed && (buffer.dtype, array.dtype(), extent.channels) == (Some(DType::U32), DType::U8, 4);
        let dtype = buffer.dtype.filter(|_| !is_word).unwrap_or(array.dtype());
        let unfit = |_| Answer::Declined(format!("takes {dtype}, which the {} values don't fit", array.dtype()));
        let array = array.cast(dtype).map_err(unfit)?;
        let is_flat = passes(Measure::Length) || passes(Measure::LengthBytes) || !passes(Measure::Width);
        if extent.channels > 1 && !is_flat && !is_packed && !passes(Measure::Channels) {
            let reason = "was given an image with channels, and its `args` pass no \"channels\"";
            return Err(Answer::Declined(format!("{reason}; if its pixels are packed, state `channels`")));
        } else if extent.depth > 1 && !is_flat && !passes(Measure::Depth) {
            return Err(Answer::Declined("was given an image with depth, and its `args` pass no \"depth\"".into()));
        }
        let is_pixel = is_packed && buffer.pointee_bytes == Some(extent.channels * dtype.size());
        self.lay_out(position, buffer, array, if is_pixel { extent.channels } else { 1 })
    }

    fn output(&self, position: usize, buffer: &Buffer) -> Result<Rows, Answer> {
        let first = self.first();
        let pixels = first
            .filter(|it| it.per_pointee > 1 && buffer.pointee_bytes == Some(it.per_pointee * it.array.dtype().size()));
        let dtype = buffer.dtype.filter(|_| pixels.is_none()).or(first.map(|it| it.array.dtype()));
        let dtype = dtype
            .ok_or_else(|| Answer::Misused(format!("needs a `dtype` for `{}` in its `args`", buffer.data.name)))?;
        let (shape, header) = match self.shape(&buffer.data)? {
            Some(shape) => (shape, None),
            None => {
                let shape = self.signature.first_input().and_then(|it| self.shape_of(it)).unwrap_or_default();
                (shape.to_vec(), first.and_then(|it| it.array.header.clone()))
            }
        };
        let mut array = Array::zeros(dtype, shape).map_err(|_| too_large())?.with_header(header);
        // Zeros would end a string that the function hasn't ended.
        if buffer.is_text
            || (buffer.is_chars && self.signature.returns.is_none() && first.is_some_and(|it| it.is_terminated))
        {
            array = array.with_bytes(array.shape().to_vec(), vec![b'?'; array.len()]);
        }
        let rows = self.lay_out(position, buffer, array, pixels.map_or(1, |it| it.per_pointee))?;
        Ok(Rows { is_text: buffer.is_text || (buffer.is_chars && first.is_some_and(|it| it.is_text)), ..rows })
    }

    fn lay_out(&self, position: usize, buffer: &Buffer, array: Array, per_pointee: usize) -> Result<Rows, Answer> {
        let (extent, size) = (Extent::of(&array), array.dtype().size());
        let first = self.first().filter(|_| buffer.is_like_first && buffer.data.shape.is_none());
        if buffer.data.is_read && first.is_some_and(|first| first.array.shape() != array.shape()) {
            return Err(Answer::Declined("takes inputs of one shape".into()));
        }
        let row = extent.width * extent.channels;
        let has_own_stride = self.signature.passes_measure(position, &[Measure::Stride, Measure::StrideBytes]);
        let aligned = |elements: usize, align: usize| {
            let fits = |count: &usize| (count * size).is_multiple_of(align) && count.is_multiple_of(per_pointee);
            (elements..).find(fits).unwrap_or(elements)
        };
        let is_first = self.signature.first_input() == Some(position);
        // Each stride differs from the others, so that taking one for another shows.
        let has_stride = |at: &usize| self.signature.passes_measure(*at, &[Measure::Stride, Measure::StrideBytes]);
        let others = (0..position).filter(has_stride).count();
        let aligned = |least: usize, align| (0..others).fold(aligned(least, align), |it, _| aligned(it + 1, align));
        let stride = match (first, self.signature.row_align) {
            (Some(first), _) if !has_own_stride => first.stride,
            (_, Some(align)) if has_own_stride || (is_first && array.shape().len() > 1) => aligned(row, align),
            (_, None) if has_own_stride => aligned(row + 1, DEFAULT_ALIGN.max(self.signature.alignment())),
            _ => row,
        };
        Ok(Rows { array, extent, stride, per_pointee, is_text: false, is_terminated: false })
    }
}
