//! What sort of thing a function returns.

use morphcheck_value::{Array, DType, Value};

use super::kind::Form;
use super::profile::Returns;

/// Its shape doesn't depend on the content, as that of a list of points does.
fn are_pictures(results: &[Value], form: Form) -> bool {
    let shape = |value: &Value| value.as_array().map(|array| array.shape().to_vec());
    let is_flat = |shape: Vec<usize>| shape.len() >= 2 && shape[0] > 2 && shape[1] > 2;
    form.is_image()
        && shape(&results[0]).is_some_and(is_flat)
        && results.iter().all(|it| shape(it) == shape(&results[0]))
}

/// The first part of a record that is a picture, or else the results as they are.
pub fn picture_part(results: &[Value], form: Form) -> (Option<String>, Vec<Value>) {
    let subscripts: Vec<_> = match results[0].plain() {
        Value::Record(record) => {
            record.fields.iter().take(8).map(|(key, _)| format!("[{key}]").replace('"', "'")).collect()
        }
        Value::Tuple(items) => (0..items.len().min(8)).map(|at| format!("[{at}]")).collect(),
        _ => Vec::new(),
    };
    let is_plain = |subscript: &String| subscript.chars().all(|it| it.is_ascii_alphanumeric() || "[]'_ ".contains(it));
    for (at, subscript) in subscripts.into_iter().enumerate().filter(|(_, subscript)| is_plain(subscript)) {
        let parts = Vec::from_iter(results.iter().map(|it| it.plain().parts().nth(at).cloned().unwrap_or_default()));
        if are_pictures(&parts, form) {
            return (Some(subscript), parts);
        }
    }
    (None, results.to_vec())
}

fn levels(array: &Array) -> Vec<f64> {
    let mut levels = array.floats();
    levels.sort_by(f64::total_cmp);
    levels.dedup();
    levels
}

pub fn is_numbered(array: &Array) -> bool {
    let levels = levels(array);
    !array.dtype().is_float()
        && array.dtype() != DType::Bool
        && levels.first().is_some_and(|&first| first == 0.0 || first == 1.0)
        && levels.windows(2).all(|pair| pair[1] == pair[0] + 1.0)
}

/// Labels are numbered as they first appear, or never touch each other along a row.
fn is_labelling(array: &Array) -> bool {
    let (numbers, mut highest) = (array.floats(), 0.0_f64);
    let are_apart = |row: &[f64]| row.windows(2).all(|pair| pair[0] == pair[1] || pair[0] * pair[1] == 0.0);
    let is_next = |&label: &f64| {
        let is_next = label <= highest + 1.0;
        highest = highest.max(label);
        is_next
    };
    numbers.iter().all(is_next) || numbers.chunks(array.shape()[array.shape().len() - 1]).all(are_apart)
}

pub fn returns(results: &[Value], form: Form, is_numbered: bool) -> Returns {
    let arrays = || results.iter().filter_map(Value::as_array);
    match &results[0] {
        _ if are_pictures(results, form) && arrays().all(|it| levels(it).len() <= 2) => Returns::Mask,
        _ if are_pictures(results, form) && is_numbered && arrays().all(|it| is_labelling(it)) => Returns::Labels,
        _ if are_pictures(results, form) => Returns::Image,
        first if first.as_float().is_some() => Returns::Scalar,
        first if first.as_array().is_some() => Returns::Array,
        _ => Returns::Record,
    }
}
