//! Subscripts and attributes.

use std::ops::Range;
use std::sync::Arc;

use super::axes::is_spatial;
use super::selection::{Axis, Selection, broadcast_shape, strides};
use super::{Array, DType, Header, Value};
use crate::problem::Problem;
use crate::stop::{Outcome, error};

/// One item between square brackets.
#[derive(Clone, Debug)]
pub enum Subscript<T = Value> {
    At(T),
    /// Start, stop and step, each of which may be `None`.
    Slice([T; 3]),
    Ellipsis,
}

/// A position among `length`, counted from the end if negative.
pub fn position(index: i128, length: usize, what: &str) -> Outcome<usize> {
    let position = if index < 0 { index + length as i128 } else { index };
    let position = usize::try_from(position).ok().filter(|&position| position < length);
    position.map_or_else(|| error(format!("{what} {index} is out of range: there are {length}")), Ok)
}

pub fn axis(value: &Value, array: &Array) -> Outcome<usize> {
    position(value.int()?, array.shape().len(), "axis")
}

/// The start, number and step of the positions that a slice takes.
fn resolve([start, stop, step]: &[Value; 3], length: usize) -> Outcome<(isize, usize, isize)> {
    let length = length as i128;
    let step = if step.is_none() { 1 } else { step.int()?.clamp(-length - 1, length + 1) };
    if step == 0 {
        return error("a slice's step can't be zero");
    }
    let (low, high) = if step > 0 { (0, length) } else { (-1, length - 1) };
    let bound = |value: &Value, default| match value.is_none() {
        true => Ok(default),
        false => value.int().map(|index| if index < 0 { index + length } else { index }.clamp(low, high)),
    };
    let (start, stop) =
        if step > 0 { (bound(start, low)?, bound(stop, high)?) } else { (bound(start, high)?, bound(stop, low)?) };
    let count = ((stop - start + step - step.signum()) / step).max(0);
    Ok((start as isize, count as usize, step as isize))
}

pub fn index(value: &Value, subscripts: &[Subscript]) -> Outcome<Value> {
    let value = value.plain();
    match (value, subscripts) {
        // A tuple has an index for each axis, as what `nonzero` gives does.
        (Value::Array(array), [Subscript::At(at)]) if let Some(each) = tuple_items(at) => {
            index_array(array, &Vec::from_iter(each.into_iter().map(Subscript::At)))
        }
        (Value::Array(array), _) => index_array(array, subscripts),
        (Value::Record(record), [_, _, ..]) if record.class.is_none() => {
            let part =
                |it: &Subscript| if let Subscript::At(at) = it { Ok(at.clone()) } else { value.expected("an array") };
            index(value, &[Subscript::At(Value::Tuple(subscripts.iter().map(part).collect::<Outcome<_>>()?))])
        }
        (Value::Record(record), [Subscript::At(key)]) if record.class.is_none() || key.as_text().is_some() => {
            let keys = || Vec::from_iter(record.fields.iter().map(|(key, _)| plain_text(key)));
            let unknown = || Problem::unknown("field", &plain_text(key), keys().iter().map(String::as_str)).into();
            record.get(key).cloned().ok_or_else(unknown)
        }
        (Value::Set(_), _) => error("a set has no order; index sorted(...) instead"),
        (Value::List(items) | Value::Tuple(items), [Subscript::At(Value::Int(index))]) => {
            Ok(items[position(*index, items.len(), "index")?].clone())
        }
        (_, [subscript]) => index_sequence(value, subscript),
        _ => index_array(&*value.numbers()?, subscripts),
    }
}

fn tuple_items(value: &Value) -> Option<Vec<Value>> {
    match value.plain() {
        Value::Tuple(items) => Some(items.to_vec()),
        Value::Record(record) if record.is_tuple => value.items().ok(),
        _ => None,
    }
}

fn plain_text(value: &Value) -> String {
    value.as_text().map_or_else(|| value.to_string(), String::from)
}

fn index_sequence(value: &Value, subscript: &Subscript) -> Outcome<Value> {
    let items = value.items()?;
    let positions = match subscript {
        Subscript::At(at) if let Some(index) = at.as_int() => {
            return Ok(items[position(index, items.len(), "index")?].clone());
        }
        Subscript::At(indices) if indices.array()?.shape().len() > 1 => {
            return index_array(&*value.numbers()?, std::slice::from_ref(subscript));
        }
        Subscript::At(indices) => {
            let lists = index_lists(&*indices.array()?, &[items.len()])?;
            lists[0].ints().into_iter().map(|index| position(index, items.len(), "index")).collect::<Outcome<_>>()?
        }
        Subscript::Slice(slice) => {
            let (start, count, step) = resolve(slice, items.len())?;
            (0..count as isize).map(|n| (start + n * step) as usize).collect()
        }
        Subscript::Ellipsis => (0..items.len()).collect::<Vec<_>>(),
    };
    Ok(like(value, positions.into_iter().map(|position| items[position].clone()).collect()))
}

/// A sequence of the same kind as `model`, from some of its items.
pub fn like(model: &Value, items: Vec<Value>) -> Value {
    match model.plain() {
        Value::Text(_) => Value::text(&items.iter().filter_map(Value::as_text).collect::<String>()),
        Value::Bytes(_) => Value::Bytes(items.iter().filter_map(Value::as_int).map(|byte| byte as u8).collect()),
        Value::Tuple(_) => Value::tuple(items),
        _ => Value::list(items),
    }
}

/// An index array as it is, or a mask over the first of `lengths` as one list of indices for each of its axes.
fn index_lists(indices: &Array, lengths: &[usize]) -> Outcome<Vec<Array>> {
    match indices.dtype() {
        dtype if dtype.is_float() => error("indices must be integers or booleans, not floats"),
        DType::Bool if indices.shape().is_empty() || !lengths.starts_with(indices.shape()) => {
            error(format!("a mask of shape {:?} doesn't fit axes of lengths {lengths:?}", indices.shape()))
        }
        DType::Bool => nonzero(indices),
        _ => Ok(vec![indices.clone()]),
    }
}

/// For each axis, the indices of the elements that aren't zero.
pub fn nonzero(array: &Array) -> Outcome<Vec<Array>> {
    let mask = array.mask(|number| number != 0.0);
    let places = Vec::from_iter((0..mask.len()).filter(|&position| mask.bytes()[position] != 0));
    let indices = |(stride, length): (usize, &usize)| {
        let block = |at: Range<usize>| Ok(places[at].iter().map(|place| (place / stride % length) as i64).collect());
        Array::from_blocks(DType::I64, vec![places.len()], block).map(Array::constant)
    };
    strides(array.shape()).into_iter().zip(array.shape()).map(indices).collect()
}

fn index_array(array: &Array, subscripts: &[Subscript]) -> Outcome<Value> {
    if let [Subscript::At(Value::Array(mask))] = subscripts
        && mask.dtype() == DType::Bool
        && mask.shape().len() > usize::from(array.stated_layout().is_some())
        && array.shape().starts_with(mask.shape())
    {
        return Ok(array.masked(mask).into());
    }
    let consumed = |subscript: &Subscript| match subscript {
        Subscript::Ellipsis | Subscript::At(Value::None) => 0,
        Subscript::At(at @ (Value::Array(_) | Value::List(_) | Value::Tuple(_))) => {
            at.array().ok().filter(|mask| mask.dtype() == DType::Bool).map_or(1, |mask| mask.shape().len())
        }
        _ => 1,
    };
    let Some(mut spare) = array.shape().len().checked_sub(subscripts.iter().map(consumed).sum()) else {
        return error(format!("too many indices for an array of shape {:?}", array.shape()));
    };
    let is_fancy = subscripts
        .iter()
        .any(|subscript| matches!(subscript, Subscript::At(at) if !at.is_none() && !matches!(at, Value::Int(_))));
    let mut selection = Selection::whole(array);
    let mut lists: Vec<(usize, Array)> = Vec::new();
    let mut axis = 0;
    for subscript in subscripts {
        match subscript {
            Subscript::Ellipsis => axis += std::mem::take(&mut spare),
            Subscript::At(Value::None) => {
                selection.axes.insert(axis, Axis { source: None, length: 1, step: 1 });
                axis += 1;
            }
            Subscript::At(Value::Int(index)) if !is_fancy => {
                let position = position(*index, selection.axes[axis].length, "index")?;
                selection = selection.pick(axis, position);
            }
            Subscript::At(indices) => {
                let lengths: Vec<_> = selection.axes[axis..].iter().map(|axis| axis.length).collect();
                for list in index_lists(&*indices.array()?, &lengths)? {
                    lists.push((axis, list));
                    axis += 1;
                }
            }
            Subscript::Slice(slice) => {
                let (start, count, step) = resolve(slice, selection.axes[axis].length)?;
                selection = selection.slice(axis, start, count, step);
                axis += 1;
            }
        }
        if axis > selection.axes.len() {
            return error(format!("too many indices for an array of shape {:?}", array.shape()));
        }
    }
    if lists.is_empty() {
        return Ok(array.select(&selection).into());
    }
    let is_list = |subscript: &&Subscript| matches!(subscript, Subscript::At(at) if !at.is_none());
    let are_neighbours = !subscripts.iter().skip_while(|it| !is_list(it)).skip_while(is_list).any(|it| is_list(&it));
    gather(array, selection, &lists, are_neighbours).map(Value::from)
}

/// NumPy's advanced indexing: the indexed axes give way to the lists' common shape, which stands in their place if they
/// are neighbours and first if not.
fn gather(array: &Array, mut selection: Selection, lists: &[(usize, Array)], are_neighbours: bool) -> Outcome<Array> {
    let common = lists.iter().try_fold(Vec::new(), |shape, (_, list)| broadcast_shape(&shape, list.shape()))?;
    let first = if are_neighbours { lists[0].0 } else { 0 };
    for (offset, &(axis, _)) in lists.iter().enumerate() {
        let moved = selection.axes.remove(axis);
        selection.axes.insert(first + offset, moved);
    }
    let source = array.select(&selection);
    let (before, rest) = source.shape().split_at(first);
    let (indexed, after) = rest.split_at(lists.len());
    let mut positions = vec![0; common.iter().product()];
    for (((_, list), &length), stride) in lists.iter().zip(indexed).zip(strides(indexed)) {
        for (flat, index) in positions.iter_mut().zip(list.broadcast(&common).ints()) {
            *flat += position(index, length, "index")? * stride;
        }
    }
    let flat = source.reshaped([before, &[indexed.iter().product()], after].concat());
    let gathered = flat.gather(first, positions)?.reshaped([before, &common, after].concat());
    Ok(match source.stated_layout().filter(|_| lists.len() == 1 && common.len() == 1) {
        Some(layout) => gathered.with_layout(layout),
        None => gathered,
    })
}

pub fn attribute(value: &Value, name: &str) -> Outcome<Value> {
    const OF_ARRAYS: [&str; 9] = ["shape", "dtype", "ndim", "size", "T", "real", "imag", "spacing", "affine"];
    let value = value.plain();
    if let Value::Record(_) = value {
        return index(value, &[Subscript::At(Value::text(name))]);
    }
    let Ok(array) = value.numbers() else { return error(format!("{} has no attribute `{name}`", value.kind())) };
    let header = array.header.as_ref();
    Ok(match name {
        "shape" => Value::tuple(array.shape().iter().map(|&length| length.into())),
        "dtype" => Value::text(array.nominal().name()),
        "ndim" => array.shape().len().into(),
        "size" => array.len().into(),
        "real" => array.real()?.into(),
        "imag" => array.imag()?.into(),
        "T" => {
            let mut selection = Selection::whole(&array);
            selection.axes.reverse();
            array.select(&selection).into()
        }
        "spacing" => {
            let spacing = header.map_or_else(|| vec![1.0; array.shape().len().min(2)], |header| header.spacing.clone());
            let letters = array.stated_layout().unwrap_or_default().as_bytes();
            let is_kept = |&(axis, _): &(usize, f64)| letters.get(axis).is_none_or(|&it| is_spatial(it.into()));
            Value::tuple(spacing.into_iter().enumerate().filter(is_kept).map(|(_, step)| Value::Float(step)))
        }
        "affine" => {
            let upright = || Header::upright(header.map(|header| header.spacing.clone()).unwrap_or_default()).affine;
            let affine = header.and_then(|header| header.affine).or_else(upright).unwrap_or_default();
            Value::Array(Arc::new(Array::from_floats(DType::F64, vec![4, 4], affine.as_flattened())?))
        }
        _ => return Err(Problem::unknown("attribute", name, OF_ARRAYS).into()),
    })
}
