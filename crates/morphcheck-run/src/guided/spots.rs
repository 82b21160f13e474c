//! The parts of a value that an edit can replace, each by its path.

use std::sync::Arc;

use morphcheck_value::index::like;
use morphcheck_value::{Array, Value};

/// The position at each level. That of an array's element is its place in row-major order.
pub type Path = Vec<usize>;

/// A dict's keys are parts too, each before its value. Letters count as their numbers.
pub fn part_count(value: &Value) -> usize {
    match value {
        Value::Array(array) => array.len(),
        Value::Text(text) => text.chars().count(),
        Value::Bytes(bytes) => bytes.len(),
        Value::Record(record) if record.class.is_none() => 2 * record.fields.len(),
        Value::Record(record) => record.fields.len(),
        Value::List(items) | Value::Tuple(items) | Value::Set(items) => items.len(),
        Value::Object(object) => object.is_remade().into(),
        _ => 0,
    }
}

/// `at` is below their count.
pub fn part(value: &Value, at: usize) -> Value {
    match value {
        Value::Array(array) => array.item(at),
        Value::Text(text) => Value::Int(text.chars().nth(at).map_or(0, u32::from).into()),
        Value::Bytes(bytes) => Value::Int(bytes[at].into()),
        Value::Record(record) if record.class.is_some() => record.fields[at].1.clone(),
        Value::Record(record) if at.is_multiple_of(2) => record.fields[at / 2].0.clone(),
        Value::Record(record) => record.fields[at / 2].1.clone(),
        Value::List(items) | Value::Tuple(items) | Value::Set(items) => items[at].clone(),
        _ => value.plain().clone(),
    }
}

/// The last of two entries with one key counts.
pub fn dict(mut fields: Vec<(Value, Value)>) -> Value {
    let all = fields.clone();
    let mut positions = 1..;
    fields.retain(|(key, _)| all[positions.next().unwrap_or(0)..].iter().all(|(other, _)| other.order(key).is_ne()));
    Value::dict(fields)
}

/// One of the same kind as `model`, with these items.
pub fn collection(model: &Value, items: Vec<Value>) -> Value {
    if let Value::Set(_) = model { Value::set(items) } else { like(model, items) }
}

/// Other elements in an array that is otherwise the same.
pub fn with_bytes(array: &Array, shape: Vec<usize>, bytes: Vec<u8>) -> Value {
    let mut changed = array.with_bytes(shape, bytes).with_header(array.header.clone());
    changed.layout = array.layout;
    changed.into()
}

/// None if the value can't hold it.
fn with_part(value: &Value, at: usize, new: Value) -> Option<Value> {
    Some(match value {
        Value::Array(array) => {
            let (element, mut bytes) =
                (Array::from_scalars(array.dtype(), vec![], &[new]).ok()?, array.bytes().to_vec());
            bytes[at * array.dtype().size()..][..array.dtype().size()].copy_from_slice(element.bytes());
            with_bytes(array, array.shape().to_vec(), bytes)
        }
        Value::Text(text) => {
            let letter = char::from_u32(new.as_int()?.try_into().ok()?)?;
            Value::text(&String::from_iter(
                text.chars().enumerate().map(|(own, it)| if own == at { letter } else { it }),
            ))
        }
        Value::Bytes(bytes) => {
            Value::Bytes([&bytes[..at], &[new.as_int()?.try_into().ok()?], &bytes[at + 1..]].concat().into())
        }
        Value::Record(record) => {
            let mut fields = record.fields.clone();
            match record.class {
                Some(_) => fields[at].1 = new,
                None if at.is_multiple_of(2) => fields[at / 2].0 = new,
                None => fields[at / 2].1 = new,
            }
            if record.class.is_none() && at.is_multiple_of(2) {
                dict(fields)
            } else {
                Value::Record(Arc::new(record.with_fields(fields)))
            }
        }
        Value::List(items) | Value::Tuple(items) | Value::Set(items) => {
            collection(value, [&items[..at], &[new], &items[at + 1..]].concat())
        }
        Value::Object(object) => {
            // A NumPy scalar's form is its dtype.
            let dtype = morphcheck_value::DType::named(&object.form).ok().filter(|_| new.as_float().is_some());
            let fits = dtype.is_none_or(|dtype| Array::from_scalars(dtype, vec![], std::slice::from_ref(&new)).is_ok());
            fits.then(|| object.holding(new))?.into()
        }
        _ => return None,
    })
}

pub fn get(value: &Value, path: &[usize]) -> Option<Value> {
    path.iter().try_fold(value.clone(), |value, &at| (at < part_count(&value)).then(|| part(&value, at)))
}

pub fn put(value: &Value, path: &[usize], new: Value) -> Option<Value> {
    let Some((&at, rest)) = path.split_first() else { return Some(new) };
    with_part(value, at, put(&get(value, &[at])?, rest, new)?)
}

/// The value's parts, and theirs, the outer ones first; at most so many.
pub fn all(value: &Value, most: usize) -> Vec<(Path, Value)> {
    let (mut found, mut next) = (vec![(Path::new(), value.clone())], 0);
    while let Some((path, value)) = found.get(next).cloned().filter(|_| found.len() < most) {
        // A long array must leave room for what stands beside it.
        let count = part_count(&value).min((most - found.len()).div_ceil(2));
        found.extend((0..count).map(|at| ([&path[..], &[at]].concat(), part(&value, at))));
        next += 1;
    }
    found.split_off(1)
}

/// Those of text, bytes, or a row of numbers that all are bytes.
pub fn bytes_of(value: &Value) -> Option<Vec<u8>> {
    match value {
        Value::Text(text) => Some(text.as_bytes().into()),
        Value::Bytes(bytes) => Some(bytes.to_vec()),
        Value::Array(array) if array.dtype().size() == 1 => Some(array.bytes().into()),
        Value::List(items) if !items.is_empty() => {
            items.iter().map(|it| if let Value::Int(number) = *it { number.try_into().ok() } else { None }).collect()
        }
        _ => None,
    }
}

/// The reverse of that, for a value like `model`.
pub fn from_bytes(model: &Value, bytes: Vec<u8>) -> Option<Value> {
    Some(match model {
        Value::Text(_) => Value::text(str::from_utf8(&bytes).ok()?),
        Value::Array(array) if array.len() == bytes.len() => with_bytes(array, array.shape().to_vec(), bytes),
        Value::Array(array) if array.shape().len() == 1 => with_bytes(array, vec![bytes.len()], bytes),
        Value::Array(_) => return None,
        Value::List(_) => Value::list(bytes.into_iter().map(|it| Value::Int(it.into()))),
        _ => Value::Bytes(bytes.into()),
    })
}

/// Cut, or continued from its start. `axis` is an array's.
pub fn resized(value: &Value, axis: usize, length: usize) -> Option<Value> {
    if let Value::Array(array) = value {
        let old = *array.shape().get(axis).filter(|&&old| old > 0)?;
        let changed = array.gather(axis, (0..length).map(|at| at % old)).ok()?;
        return Some(with_bytes(array, changed.shape().to_vec(), changed.bytes().to_vec()));
    }
    let items = match value {
        Value::Text(text) if text.is_empty() => vec![Value::text("a")],
        Value::Bytes(bytes) if bytes.is_empty() => vec![Value::Int(0)],
        Value::Text(_) | Value::Bytes(_) | Value::List(_) | Value::Tuple(_) => value.items().ok()?,
        _ => return None,
    };
    Some(like(value, items.into_iter().cycle().take(length).collect()))
}

/// By axis.
pub fn lengths(value: &Value) -> Vec<usize> {
    match value {
        Value::Array(array) => array.shape().into(),
        Value::Text(_) | Value::Bytes(_) | Value::List(_) | Value::Tuple(_) => vec![part_count(value)],
        _ => Vec::new(),
    }
}
