//! Functions that build arrays or move their elements.

use std::sync::Arc;

use super::Function as F;
use super::numpy::joined;
use super::sequences::{length, parts, range, reorder};
use crate::Problem;
use crate::stop::{Outcome, error};
use morphcheck_value::arithmetic::map;
use morphcheck_value::index::{axis, nonzero};
use morphcheck_value::selection::Selection;
use morphcheck_value::{Array, DType, Layout, Value, checked_len};

pub const FUNCTIONS: &[F] = &[
    F::new("rot90(x, k=1, axes=None)", "turned anticlockwise by k right angles", |a| {
        geometric(&a[0], &|x| rot90(x, &a[1], &a[2]))
    }),
    F::new("transpose(x, axes=None)", "rows and columns swapped, or all axes in the order given", |a| {
        geometric(&a[0], &|x| transpose(x, &a[1]))
    }),
    F::new("swapaxes(x, one, other)", "two axes swapped", |a| {
        geometric(&a[0], &|x| Ok(x.select(&Selection::whole(x).swap(axis(&a[1], x)?, axis(&a[2], x)?))))
    }),
    F::new("moveaxis(x, source, destination)", "with one axis moved to another place", |a| {
        geometric(&a[0], &|x| {
            let mut selection = Selection::whole(x);
            let moved = selection.axes.remove(axis(&a[1], x)?);
            selection.axes.insert(axis(&a[2], x)?, moved);
            Ok(x.select(&selection))
        })
    }),
    F::new("fliplr(x)", "mirrored left to right", |a| geometric(&a[0], &|x| mirrored(x, 'W'))),
    F::new("flipud(x)", "mirrored top to bottom", |a| geometric(&a[0], &|x| mirrored(x, 'H'))),
    F::new("flip(x, axis=None)", "reversed along some axes, or all", |a| geometric(&a[0], &|x| flip(x, &a[1]))),
    F::new("roll(x, shift, axis=None)", "shifted, with what falls off coming back in", roll),
    F::new(
        "pad(x, width, mode='constant', constant_values=0)",
        "with a border: constant, edge, reflect, symmetric or wrap",
        |a| geometric(&a[0], &|x| pad(x, &a[1], a[2].str()?, &a[3])),
    ),
    F::new("tile(x, reps)", "repeated as a whole; reps may give a number for each axis", tile),
    F::new("repeat(x, times, axis=None)", "each item repeated; times may give a number for each", repeat),
    F::new("stack(*parts)", "arrays of one shape, along a new first axis", |a| {
        Value::list(parts(&a[0])?).numbers().map(Value::Array)
    }),
    F::new("vstack(*parts)", "joined top to bottom", |a| joined(&parts(&a[0])?, 2, |first| first.axis_of('H'))),
    F::new("hstack(*parts)", "joined left to right", |a| {
        joined(&parts(&a[0])?, 1, |first| if first.shape().len() == 1 { Ok(0) } else { first.axis_of('W') })
    }),
    F::new("reshape(x, *shape)", "the same elements in another shape; one length may be -1", reshape),
    F::new("ravel|flatten(x)", "all the elements in one row", |a| {
        a[0].numbers().map(|x| x.reshaped(vec![x.len()]).into())
    }),
    F::new("nonzero(x)", "for each axis, the indices of the elements that are not zero", |a| {
        Ok(Value::tuple(nonzero(&*a[0].numbers()?)?.into_iter().map(Value::from)))
    }),
    F::new("array|asarray(xs, dtype=None)", "nested lists as an array", |a| match a[0].as_sequence() {
        _ if !a[1].is_none() => astype(a),
        Some([]) => Ok(Array::zeros(DType::F64, vec![0])?.constant().into()),
        _ => a[0].numbers().map(Value::Array),
    }),
    F::new(
        "astype(x, dtype)",
        "in another dtype, floats rounded towards zero; skips the case rather than wrap",
        astype,
    ),
    F::new("tolist(x)", "an array as nested lists", |a| Ok(a[0].to_lists())),
    F::new("copy(x)", "x as it is: values never change", |a| Ok(a[0].clone())),
    F::new("zeros(shape, dtype='float64')", "an array of zeros", |a| full(&a[0], &Value::Int(0), &a[1])),
    F::new("ones(shape, dtype='float64')", "an array of ones", |a| full(&a[0], &Value::Int(1), &a[1])),
    F::new("full(shape, value, dtype=None)", "an array of one value", |a| full(&a[0], &a[1], &a[2])),
    F::new("zeros_like(x)", "zeros, shaped and typed like x", |a| full_like(&a[0], &Value::Int(0))),
    F::new("ones_like(x)", "ones, shaped and typed like x", |a| full_like(&a[0], &Value::Int(1))),
    F::new("full_like(x, value)", "one value, shaped and typed like x", |a| full_like(&a[0], &a[1])),
    F::new("arange(*bounds)", "a range of integers, as an array", |a| range(&a[0])?.array().map(Value::Array)),
    F::new("eye(n)", "the identity matrix", |a| {
        let size = a[0].count()?;
        let diagonal = (0..checked_len(&[size, size])?).map(|at| at % (size + 1) == 0);
        Ok(Array::from_bools(vec![size, size], diagonal).cast(DType::F64)?.constant().into())
    }),
    F::new(
        "view(x, layout)",
        "the same values, given to Python as fortran, strided, reversed, byte-swapped or read-only",
        |a| {
            let name = a[1].str()?;
            let named = Layout::NAMED.iter().find(|(other, _)| *other == name);
            let mut array = Array::clone(&*a[0].numbers()?);
            array.layout =
                named.ok_or_else(|| Problem::unknown("layout", name, Layout::NAMED.map(|(name, _)| name)))?.1;
            Ok(array.into())
        },
    ),
];

/// Applies a transform to each array in a value. Single numbers stay as they are, so that a relation about turning an
/// image also serves a function that counts something.
pub fn geometric(value: &Value, transform: &dyn Fn(&Array) -> Outcome<Array>) -> Outcome<Value> {
    match value.plain() {
        Value::Array(array) if !array.shape().is_empty() => transform(array).map(Value::from),
        Value::List(items)
            if !items.iter().any(|item| item.as_array().is_some())
                && let Ok(array) = value.numbers() =>
        {
            Ok(Value::from(transform(&array)?).to_lists())
        }
        Value::None | Value::Text(_) | Value::Bytes(_) | Value::Object(_) => value.expected("an array or a number"),
        Value::List(_) | Value::Tuple(_) | Value::Set(_) | Value::Record(_) => value.plain().map_parts(|part| {
            if part.is_none() || part.as_text().is_some() { Ok(part.clone()) } else { geometric(part, transform) }
        }),
        _ => Ok(value.clone()),
    }
}

fn axes(value: &Value, array: &Array) -> Outcome<Vec<usize>> {
    let axes = value.one_or_more()?.iter().map(|each| axis(each, array)).collect::<Outcome<Vec<_>>>()?;
    let is_repeated = |at: usize| axes[..at].contains(&axes[at]);
    if (0..axes.len()).any(is_repeated) { error(format!("{value} names an axis twice")) } else { Ok(axes) }
}

fn mirrored(array: &Array, letter: char) -> Outcome<Array> {
    Ok(array.select(&Selection::whole(array).flip(array.axis_of(letter)?)))
}

/// A single number as an array of one.
fn as_row(value: &Value) -> Outcome<Value> {
    Ok(if value.as_complex().is_some() { value.numbers()?.reshaped(vec![1]).into() } else { value.clone() })
}

pub(super) fn rot90(array: &Array, turns: &Value, plane: &Value) -> Outcome<Array> {
    let plane = if plane.is_none() { array.plane()?.into() } else { axes(plane, array)? };
    let [first, second] = plane[..] else { return error("a rotation needs two axes") };
    let turn = |selection: Selection, _| selection.flip(second).swap(first, second);
    Ok(array.select(&(0..turns.int()?.rem_euclid(4)).fold(Selection::whole(array), turn)))
}

pub(super) fn transpose(array: &Array, order: &Value) -> Outcome<Array> {
    let mut selection = Selection::whole(array);
    if order.is_none() {
        let [rows, columns] = if array.shape().len() == 1 { [0, 0] } else { array.plane()? };
        return Ok(array.select(&selection.swap(rows, columns)));
    }
    selection.axes = axes(order, array)?.into_iter().map(|axis| selection.axes[axis]).collect();
    if selection.axes.len() != array.shape().len() {
        return error("`axes` must name every axis");
    }
    Ok(array.select(&selection))
}

fn flip(array: &Array, along: &Value) -> Outcome<Array> {
    let axes = if along.is_none() { (0..array.shape().len()).collect() } else { axes(along, array)? };
    Ok(array.select(&axes.into_iter().fold(Selection::whole(array), Selection::flip)))
}

/// Picks positions along an axis; without one, among a list's items or all of an array's elements.
fn along(value: &Value, which: &Value, positions: impl Fn(usize) -> Outcome<Vec<usize>>) -> Outcome<Value> {
    match (value.as_array(), which) {
        (None, Value::None) if value.as_complex().is_none() => reorder(value, positions(length(value)?)?),
        (_, Value::None) => geometric(value, &|x| x.reshaped(vec![x.len()]).gather(0, positions(x.len())?)),
        _ => geometric(value, &|x| axis(which, x).and_then(|axis| x.gather(axis, positions(x.shape()[axis])?))),
    }
}

fn roll(args: &[Value]) -> Outcome<Value> {
    let (shifts, axes) = (args[1].one_or_more()?, args[2].one_or_more()?);
    if shifts.len() != 1 && shifts.len() != axes.len() {
        return error("roll needs one shift, or one for each axis");
    }
    let mut rolled = args[0].clone();
    for (axis, shift) in axes.iter().zip(shifts.iter().cycle()) {
        let shift = shift.int()?;
        let source = |at: usize, length: usize| (at + length - shift.rem_euclid(length as i128) as usize) % length;
        rolled = along(&rolled, axis, |length| Ok((0..length).map(|at| source(at, length)).collect()))?;
    }
    Ok(match (args[0].as_array(), rolled.as_array()) {
        (Some(original), Some(rolled)) => rolled.reshaped(original.shape().to_vec()).derived_from(original).into(),
        _ => rolled,
    })
}

fn repeat(args: &[Value]) -> Outcome<Value> {
    let times = shape_of(&args[1])?;
    along(&as_row(&args[0])?, &args[2], |length| {
        if times.len() != 1 && times.len() != length {
            return error(format!("repeat needs one number, or one for each of the {length} items"));
        }
        let counts = || times.iter().cycle().take(length);
        checked_len(&[counts().sum()])?;
        Ok(counts().enumerate().flat_map(|(at, &count)| std::iter::repeat_n(at, count)).collect())
    })
}

fn tile(args: &[Value]) -> Outcome<Value> {
    let (counts, value) = (shape_of(&args[1])?, as_row(&args[0])?);
    let repeated =
        |length: usize, times| checked_len(&[length, times]).map(|total| (0..total).map(move |at| at % length));
    if let ([times], None) = (&counts[..], value.as_array()) {
        return reorder(&value, repeated(length(&value)?, *times)?.collect());
    }
    let mut array = Array::clone(&*value.numbers()?);
    if let Some(missing @ 1..) = counts.len().checked_sub(array.shape().len()) {
        array = array.reshaped([&vec![1; missing], array.shape()].concat());
    }
    for (axis, times) in (0..array.shape().len()).rev().zip(counts.into_iter().rev()) {
        array = array.gather(axis, repeated(array.shape()[axis], times)?)?;
    }
    Ok(array.into())
}

/// A single width pads an image's spatial axes, and leaves its channels alone.
pub fn pad(array: &Array, width: &Value, mode: &str, filler: &Value) -> Outcome<Array> {
    let axes = if width.array()?.shape().len() == 2 { (0..array.shape().len()).collect() } else { array.space()? };
    pad_axes(array, &axes, width, mode, filler)
}

pub(super) fn pad_axes(array: &Array, along: &[usize], width: &Value, mode: &str, filler: &Value) -> Outcome<Array> {
    const MODES: [&str; 5] = ["constant", "edge", "reflect", "symmetric", "wrap"];
    if !MODES.contains(&mode) {
        return Err(Problem::unknown("mode", mode, MODES).into());
    }
    let (given, axes) = (width.array()?, along.len());
    if morphcheck_value::selection::broadcast_shape(given.shape(), &[axes, 2]) != Ok(vec![axes, 2]) {
        return error(format!("{width} is no width for {axes} axes: give one number, a pair, or a pair for each axis"));
    }
    let widths = given.broadcast(&[axes, 2]).items().map(|width| width.count()).collect::<Outcome<Vec<_>>>()?;
    let array = &if filler.as_int() == Some(0) { array.clone() } else { array.widened()? };
    let filler = element(filler, array.dtype())?;
    let (mut padded, mut origin) = (array.clone(), vec![0; array.shape().len()]);
    for (&axis, ends) in along.iter().zip(widths.chunks(2)) {
        origin[axis] = -(ends[0] as isize);
        let length = array.shape()[axis] as isize;
        let source = |at: isize| match mode {
            _ if (0..length).contains(&at) => Some(at),
            _ if length == 0 => None,
            "edge" => Some(at.clamp(0, length - 1)),
            "wrap" => Some(at.rem_euclid(length)),
            "reflect" => Some(length - 1 - (at.rem_euclid((2 * length - 2).max(1)) - (length - 1)).abs()),
            "symmetric" => Some(at.rem_euclid(2 * length)).map(|at| at.min(2 * length - 1 - at)),
            _ => None,
        };
        checked_len(&[ends[0] + ends[1], padded.len() / array.shape()[axis].max(1)])?;
        let positions: Vec<_> =
            (-(ends[0] as isize)..length + ends[1] as isize).map(|at| source(at).map(|at| at as usize)).collect();
        padded = padded.take(axis, &positions, filler.bytes())?;
    }
    Ok(padded.with_header(array.header.as_ref().map(|header| Arc::new(header.moved(&origin)))))
}

pub fn shape_of(value: &Value) -> Outcome<Vec<usize>> {
    value.one_or_more()?.iter().map(Value::count).collect()
}

fn reshape(args: &[Value]) -> Outcome<Value> {
    let array = args[0].numbers()?;
    let lengths = match args[1].as_sequence() {
        Some([only]) => only.one_or_more()?,
        _ => args[1].items()?,
    };
    let is_free = |length: &Value| *length == Value::Int(-1);
    let known = checked_len(&shape_of(&Value::list(lengths.iter().filter(|length| !is_free(length)).cloned()))?)?;
    let free = array.len().checked_div(known).unwrap_or(0);
    let resolved = |length: &Value| if is_free(length) { Ok(free) } else { length.count() };
    let shape = lengths.iter().map(resolved).collect::<Outcome<Vec<_>>>()?;
    match checked_len(&shape)? == array.len() {
        true => Ok(array.reshaped(shape).into()),
        false => error(format!("an array of shape {:?} can't take the shape {}", array.shape(), Value::list(lengths))),
    }
}

fn dtype_of(name: &Value) -> Outcome<DType> {
    let name = name.str()?;
    Ok(DType::spelled(name).map_or_else(|| DType::named(name), Ok)?)
}

fn astype(args: &[Value]) -> Outcome<Value> {
    converted(args[0].numbers()?, dtype_of(&args[1])?).map(Value::from)
}

fn converted(array: Arc<Array>, dtype: DType) -> Outcome<Array> {
    if dtype == DType::Bool {
        array.mask(|x| x != 0.0).derived_from(&array).cast(dtype)
    } else if array.dtype().is_complex() && !dtype.is_complex() {
        error(format!("{dtype} can't hold complex numbers; take abs(z), z.real or z.imag"))
    } else if array.dtype().is_float() && !dtype.is_inexact() {
        map(&Value::Array(array), None, f64::trunc)?.array()?.cast(dtype)
    } else {
        array.cast(dtype)
    }
}

/// One number in a dtype.
fn element(value: &Value, dtype: DType) -> Outcome<Array> {
    if value.as_complex().is_some() { converted(value.numbers()?, dtype) } else { value.expected("a number") }
}

fn full(shape: &Value, value: &Value, dtype: &Value) -> Outcome<Value> {
    let (shape, dtype) = (shape_of(shape)?, if dtype.is_none() { value.numbers()?.dtype() } else { dtype_of(dtype)? });
    checked_len(&shape)?;
    Ok(element(value, dtype)?.broadcast(&shape).constant().into())
}

fn full_like(model: &Value, value: &Value) -> Outcome<Value> {
    let model = model.numbers()?;
    Ok(element(value, model.nominal())?.broadcast(model.shape()).derived_from(&model).into())
}
