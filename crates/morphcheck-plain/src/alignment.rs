//! Undoes a rearrangement of the input in a result, where it isn't known whether the result has followed it. An array as
//! long as a graph has nodes may go by node, or be a sorted spectrum.

use morphcheck_formula::formula::mismatch;
use morphcheck_value::{Array, Value};

/// The first of those that lie nearest to `like`. There must be one.
pub fn closest(readings: impl IntoIterator<Item = Value>, like: &Value) -> Value {
    let distance = |reading: &Value| match mismatch([reading, like]) {
        Ok(None) => 0.0,
        Ok(Some(found)) => found.largest.unwrap_or(f64::INFINITY),
        Err(_) => f64::INFINITY,
    };
    let measured = readings.into_iter().map(|it| (distance(&it), it));
    measured.min_by(|a, b| a.0.total_cmp(&b.0)).map(|it| it.1).unwrap_or_default()
}

/// Each item of a tuple and each field of a record is read by itself. `readings` gets a part and its counterpart.
pub fn by_parts(value: &Value, like: &Value, readings: &impl Fn(&Value, &Value) -> Vec<Value>) -> Value {
    match (value.bare(), like.bare()) {
        (Value::Tuple(own), Value::Tuple(other)) if own.len() == other.len() => {
            Value::tuple(own.iter().zip(other.iter()).map(|(own, other)| by_parts(own, other, readings)))
        }
        (Value::Record(own), Value::Record(other)) => {
            let field = |(key, part): &(Value, Value)| {
                (key.clone(), other.get(key).map_or_else(|| part.clone(), |it| by_parts(part, it, readings)))
            };
            Value::Record(own.with_fields(own.fields.iter().map(field).collect()).into())
        }
        (own, other) => closest([own.clone()].into_iter().chain(readings(&own, &other)), &other),
    }
}

/// The value with these positions taken along its first axis, its last, or both, where those have this length.
pub fn gathered(value: &Value, length: usize, positions: &[usize]) -> Vec<Value> {
    let along = |array: &Array, axis: usize| {
        (array.shape()[axis] == length).then(|| array.gather(axis, positions.iter().copied()).ok()).flatten()
    };
    match (value.as_array(), value.as_sequence()) {
        (Some(array), _) => {
            let last = array.shape().len() - 1;
            let first = along(array, 0);
            let both = first.as_ref().filter(|_| last > 0).and_then(|it| along(it, last));
            [both, first, along(array, last)].into_iter().flatten().map(Value::from).collect()
        }
        (_, Some(items)) if items.len() == length => vec![Value::list(positions.iter().map(|&at| items[at].clone()))],
        _ => Vec::new(),
    }
}

/// For each position that `origins` names, the first item that came from there.
pub fn inverse(origins: &[usize]) -> Vec<usize> {
    let mut items = Vec::from_iter(0..origins.len());
    items.sort_by_key(|&at| origins[at]);
    items.dedup_by_key(|at| origins[*at]);
    items
}
