//! Batches, whose first axis counts samples. A second, if they are sequences, counts steps.

use morphcheck_formula::stop::{Outcome, error};
use morphcheck_value::index::like;
use morphcheck_value::{Array, Value};

/// A result with too few rows keeps them, so that a comparison says so.
pub fn samples(batch: &Value, rows: &[usize]) -> Outcome<Value> {
    let has_all = |length: usize| rows.iter().all(|&row| row < length);
    match batch.plain() {
        Value::Array(array) if array.shape().first().is_some_and(|&it| has_all(it)) => {
            Ok(array.gather(0, rows.iter().copied())?.into())
        }
        Value::List(items) if has_all(items.len()) => Ok(Value::list(rows.iter().map(|&row| items[row].clone()))),
        own @ (Value::Tuple(_) | Value::Record(_)) => own.map_parts(|part| samples(part, rows)),
        other => Ok(other.clone()),
    }
}

/// A subject that pads a list's items to the longest has to pad the others further.
pub fn padded(batch: &Value) -> Outcome<Value> {
    if let Some(array) = batch.as_array() {
        let rows = Vec::from_iter((0..array.shape()[0]).map(Some).chain([None]));
        return Ok(array.take(0, &rows, &vec![0; array.dtype().size()])?.into());
    }
    let mut items = batch.items()?;
    let length = |item: &&Value| item.items().map_or(0, |it| it.len());
    let are_even =
        items.iter().all(|it| it.as_text().is_none() && Some(length(&it)) == items.first().as_ref().map(length));
    let more = items.iter().max_by_key(length).map(|longest| match longest.items() {
        Ok(own) if !are_even && longest.as_array().is_none() => like(longest, [&own[..], &own, &own].concat()),
        _ => longest.clone(),
    });
    items.extend(more);
    Ok(Value::list(items))
}

pub fn pad_steps(batch: &Array, steps: usize, value: &Value) -> Outcome<Array> {
    let Some(&length) = batch.shape().get(1) else { return error("a batch of sequences has at least two axes") };
    let filler = Array::from_scalars(batch.dtype(), vec![], std::slice::from_ref(value))?;
    batch.take(1, &Vec::from_iter((0..length + steps).map(|at| (at < length).then_some(at))), filler.bytes())
}

pub fn cropped(result: &Value, model: &Value) -> Outcome<Value> {
    let steps = |value: &Value| value.as_array()?.shape().get(1).copied();
    match (result.as_array(), steps(result), steps(model)) {
        (Some(array), Some(own), Some(fewer)) if fewer < own => Ok(array.gather(1, 0..fewer)?.into()),
        _ => {
            let mut others = model.plain().parts();
            result.plain().map_parts(|part| others.next().map_or(Ok(part.clone()), |it| cropped(part, it)))
        }
    }
}
