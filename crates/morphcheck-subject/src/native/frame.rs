//! One call's arguments, fitted to a signature: their dtypes, their sizes and their rows.

use morphcheck_formula::{Answer, Call, Extent};
use morphcheck_value::{Array, DType, Value, checked_len};

use super::signature::{Buffer, Measure, Parameter, Signature, Size};

/// Rows are padded to this, and always by something, when a stride is passed and no `row-align` is stated.
pub const DEFAULT_ALIGN: usize = 16;

/// An array as it will lie in memory.
pub struct Rows {
    pub array: Array,
    extent: Extent,
    /// Elements from one row to the next.
    stride: usize,
}

pub enum Argument {
    Rows(Rows),
    Int(i128),
    Float(f64),
}

impl Rows {
    fn row_bytes(&self) -> (usize, usize) {
        let size = self.array.dtype().size();
        (self.extent.width * self.extent.channels * size, self.stride * size)
    }

    pub fn bytes(&self) -> usize {
        self.extent.height * self.extent.depth * self.row_bytes().1
    }

    fn measure(&self, measure: Measure) -> usize {
        match measure {
            Measure::Width => self.extent.width,
            Measure::Height => self.extent.height,
            Measure::Depth => self.extent.depth,
            Measure::Channels => self.extent.channels,
            Measure::Length => self.array.len(),
            Measure::Stride => self.stride,
            Measure::StrideBytes => self.row_bytes().1,
        }
    }

    /// The padding differs from byte to byte and from row to row, so that no symmetry can hide a read of it.
    pub fn store(&self, memory: &mut [u8]) {
        let (used, stride) = self.row_bytes();
        for (index, row) in memory.chunks_exact_mut(stride.max(1)).enumerate() {
            row[..used].copy_from_slice(&self.array.bytes()[index * used..][..used]);
            for (column, byte) in row[used..].iter_mut().enumerate() {
                *byte = match self.array.dtype() {
                    DType::Bool => 1,
                    // All ones is a NaN.
                    dtype if dtype.is_float() => 0xff,
                    _ => 0x21 + ((index * 29 + column * 11) % 64) as u8,
                };
            }
        }
    }

    pub fn load(&self, memory: &[u8]) -> Value {
        let (used, stride) = self.row_bytes();
        let rows: Vec<_> = memory.chunks_exact(stride.max(1)).map(|row| &row[..used]).collect();
        self.array.with_bytes(self.array.shape().to_vec(), rows.concat()).into()
    }
}

struct Frame<'a> {
    signature: &'a Signature,
    arguments: Vec<Option<Argument>>,
}

/// One argument for each parameter.
pub fn fit(signature: &Signature, call: &Call) -> Result<Vec<Argument>, Answer> {
    let given: Vec<_> = signature.given().collect();
    let is_keyword = |key: &str| given.iter().skip(call.args.len()).any(|&(_, name)| name == key);
    if let Some((key, _)) = call.keywords.iter().find(|(key, _)| !is_keyword(key)) {
        return Err(Answer::Misused(format!("has no argument `{key}` left in its `args`")));
    }
    if call.values().count() != given.len() {
        let wanted = morphcheck::words::counted(given.len() as u64, "argument");
        return Err(Answer::Misused(format!("takes {wanted} by its `args`, and was given {}", call.values().count())));
    }
    let mut frame = Frame { signature, arguments: signature.parameters.iter().map(|_| None).collect() };
    for (index, &(position, name)) in given.iter().enumerate() {
        let by_name = || call.keywords.iter().find(|(key, _)| **key == *name).map(|(_, value)| value);
        let value = call.args.get(index).or_else(by_name).unwrap_or(&Value::None);
        frame.arguments[position] = Some(match &signature.parameters[position] {
            Parameter::Scalar { dtype, .. } => scalar(value, *dtype)?,
            Parameter::Array(buffer) => Argument::Rows(frame.input(position, buffer, value)?),
            _ => unreachable!("only arrays and scalars are given"),
        });
    }
    for (position, buffer) in signature.buffers().filter(|(_, buffer)| !buffer.is_read) {
        frame.arguments[position] = Some(Argument::Rows(frame.output(position, buffer)?));
    }
    for (position, parameter) in signature.parameters.iter().enumerate() {
        match parameter {
            Parameter::Size(size) => frame.arguments[position] = Some(Argument::Int(frame.size(*size)? as i128)),
            Parameter::Constant { value, dtype } => frame.arguments[position] = Some(scalar(value, *dtype)?),
            _ => {}
        }
    }
    Ok(frame.arguments.into_iter().flatten().collect())
}

fn scalar(value: &Value, dtype: DType) -> Result<Argument, Answer> {
    value.float().map_err(|_| Answer::Misused(format!("takes a number, and was given {}", value.kind())))?;
    let fitted = Array::from_scalars(dtype, vec![], std::slice::from_ref(value));
    let fitted = fitted.map_err(|_| Answer::Declined(format!("takes {dtype}, which a value doesn't fit")))?;
    Ok(if dtype.is_float() { Argument::Float(fitted.floats()[0]) } else { Argument::Int(fitted.ints()[0]) })
}

impl Frame<'_> {
    fn rows(&self, position: usize) -> Option<&Rows> {
        if let Some(Argument::Rows(rows)) = &self.arguments[position] { Some(rows) } else { None }
    }

    fn first(&self) -> Option<&Rows> {
        self.rows(self.signature.first_input()?)
    }

    fn size(&self, size: Size) -> Result<usize, Answer> {
        let found = match size {
            Size::Fixed(count) => Some(count),
            Size::Of(array, measure) => self.rows(array).map(|rows| rows.measure(measure)),
            Size::Scalar(at) if let Some(Argument::Int(count)) = self.arguments[at] => count.try_into().ok(),
            Size::Scalar(_) => None,
        };
        found.ok_or_else(|| Answer::Declined("can't have an output of negative size".into()))
    }

    fn input(&self, position: usize, buffer: &Buffer, value: &Value) -> Result<Rows, Answer> {
        let array = match value {
            Value::Bytes(bytes) => Array::from_bytes(DType::U8, vec![bytes.len()], bytes.to_vec()).into(),
            _ => {
                value.array().map_err(|_| Answer::Misused(format!("takes an array, and was given {}", value.kind())))?
            }
        };
        let dtype = buffer.dtypes.first().copied().unwrap_or(array.dtype());
        let unfit = |_| Answer::Declined(format!("takes {dtype}, which the {} values don't fit", array.dtype()));
        let array = array.cast(dtype).map_err(unfit)?;
        let (extent, passes_measure) =
            (Extent::of(&array), |measure| self.signature.passes_measure(position, &[measure]));
        let is_flat = passes_measure(Measure::Length) || !passes_measure(Measure::Width);
        let hidden = [(extent.channels, Measure::Channels, "channels"), (extent.depth, Measure::Depth, "depth")];
        if let Some((_, _, name)) =
            hidden.into_iter().find(|&(count, measure, _)| count > 1 && !is_flat && !passes_measure(measure))
        {
            return Err(Answer::Declined(format!("was given an image with {name}, and its `args` pass no \"{name}\"")));
        }
        if buffer.is_like_first && self.first().is_some_and(|first| first.array.shape() != array.shape()) {
            return Err(Answer::Declined("takes inputs of one shape".into()));
        }
        Ok(self.lay_out(position, buffer, array))
    }

    fn output(&self, position: usize, buffer: &Buffer) -> Result<Rows, Answer> {
        let first = self.first().map(|first| &first.array);
        let dtype = buffer.dtypes.first().copied().or(first.map(Array::dtype));
        let dtype =
            dtype.ok_or_else(|| Answer::Misused(format!("needs a `dtype` for `{}` in its `args`", buffer.name)))?;
        let (shape, header) = match (&buffer.shape, first) {
            (None, Some(first)) => (first.shape().to_vec(), first.header.clone()),
            (sizes, _) => (sizes.iter().flatten().map(|&size| self.size(size)).collect::<Result<_, _>>()?, None),
        };
        let array = checked_len(&shape).and_then(|_| Array::zeros(dtype, shape));
        let array =
            array.map_err(|_| Answer::Declined("would have an output past the limit of 2^30 elements".into()))?;
        Ok(self.lay_out(position, buffer, array.with_header(header)))
    }

    fn lay_out(&self, position: usize, buffer: &Buffer, array: Array) -> Rows {
        let (extent, size) = (Extent::of(&array), array.dtype().size());
        let row = extent.width * extent.channels;
        let has_own_stride = self.signature.passes_measure(position, &[Measure::Stride, Measure::StrideBytes]);
        let aligned = |elements: usize, align: usize| {
            (elements..).find(|count| (count * size).is_multiple_of(align)).unwrap_or(elements)
        };
        let stride = match (self.first(), self.signature.row_align) {
            (Some(first), _) if buffer.is_like_first && !has_own_stride => first.stride,
            (first, Some(align)) if has_own_stride || (first.is_none() && array.shape().len() > 1) => {
                aligned(row, align)
            }
            (_, None) if has_own_stride => aligned(row + 1, DEFAULT_ALIGN),
            _ => row,
        };
        Rows { array, extent, stride }
    }
}
