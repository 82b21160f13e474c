//! Functions that sum up many numbers, over everything or along an axis.

use super::Function as F;
use crate::stop::{Outcome, error, skip};
use morphcheck_value::arithmetic::{Operator, map};
use morphcheck_value::index::axis;
use morphcheck_value::selection::Selection;
use morphcheck_value::{Array, Value};

pub const FUNCTIONS: &[F] = &[
    F::new("sum(xs, axis=None)", "the total", |a| reduce(&a[0], &a[1], sum)),
    F::new("prod(xs, axis=None)", "the product", |a| reduce(&a[0], &a[1], |xs| fold(Operator::Multiply, 1, xs))),
    F::new("min|amin(*xs, axis=None)", "the least of one collection, or of several values", |a| {
        extreme(a, |xs| Ok(xs[best(xs, false)?].clone()))
    }),
    F::new("max|amax(*xs, axis=None)", "the greatest of one collection, or of several values", |a| {
        extreme(a, |xs| Ok(xs[best(xs, true)?].clone()))
    }),
    F::new("argmin(xs, axis=None)", "the position of the first least", |a| {
        counts(a, |xs| best(xs, false).map(Value::from))
    }),
    F::new("argmax(xs, axis=None)", "the position of the first greatest", |a| {
        counts(a, |xs| best(xs, true).map(Value::from))
    }),
    F::new("mean(xs, axis=None)", "the average", |a| reduce(&a[0], &a[1], |xs| mean(&floats(xs)?).map(Value::Float))),
    F::new("median(xs, axis=None)", "the middle value", |a| reduce(&a[0], &a[1], median)),
    F::new("var(xs, axis=None)", "the population variance", |a| {
        reduce(&a[0], &a[1], |xs| variance(xs).map(Value::Float))
    }),
    F::new("std(xs, axis=None)", "the population standard deviation", |a| {
        reduce(&a[0], &a[1], |xs| Ok(Value::Float(variance(xs)?.sqrt())))
    }),
    F::new("norm(xs, axis=None)", "the Euclidean length", |a| {
        reduce(&a[0], &a[1], |xs| Ok(Value::Float(floats(xs)?.into_iter().fold(0.0, f64::hypot))))
    }),
    F::new("count_nonzero(xs, axis=None)", "how many are not zero", |a| {
        counts(a, |xs| Ok(floats(xs)?.into_iter().filter(|&x| x != 0.0).count().into()))
    }),
    F::new("cumsum(xs)", "the running totals", |a| {
        let (array, mut total) = (a[0].array()?, Value::Int(0));
        let totals = array.items().map(|item| Operator::Add.apply(&total, &item).inspect(|next| total = next.clone()));
        Ok(Array::clone(&*Value::List(totals.collect::<Outcome<_>>()?).array()?).derived_from(&array).into())
    }),
    F::new("diff(xs, axis=-1)", "the steps between neighbours", |a| {
        let array = a[0].array()?;
        let axis = axis(&a[1], &array)?;
        let steps = array.shape()[axis].saturating_sub(1);
        let part = |start| {
            map(&array.select(&Selection::whole(&array).crop(axis, start..start + steps)).into(), Some(&Some), &|x| x)
        };
        Operator::Subtract.apply(&part(1)?, &part(0)?)
    }),
    F::new("dot|matmul(a, b)", "the product of vectors or matrices; also a @ b", product),
];

/// The items to reduce: every number of an array or of nested lists, or the items of anything else.
fn flat(value: &Value) -> Outcome<Vec<Value>> {
    match value.array() {
        Ok(array) if !value.parts().any(|part| part.as_float().is_some()) => Ok(array.items().collect()),
        _ => value.items(),
    }
}

fn reduce(value: &Value, along: &Value, reducer: fn(&[Value]) -> Outcome<Value>) -> Outcome<Value> {
    if along.is_none() {
        return reducer(&flat(value)?);
    }
    let array = value.array()?;
    let mut axes = along.one_or_more()?.iter().map(|each| axis(each, &array)).collect::<Outcome<Vec<_>>>()?;
    axes.sort_unstable();
    axes.dedup();
    let mut selection = Selection::whole(&array);
    let reduced: Vec<_> = axes.iter().rev().map(|&axis| selection.axes.remove(axis)).collect();
    let shape: Vec<_> = selection.axes.iter().map(|axis| axis.length).collect();
    let lane: usize = reduced.iter().map(|axis| axis.length).product();
    selection.axes.extend(reduced.into_iter().rev());
    let items: Vec<_> = array.select(&selection).items().collect();
    let results = (0..shape.iter().product()).map(|at: usize| reducer(&items[at * lane..][..lane]));
    Ok(Value::List(results.collect::<Outcome<_>>()?).array()?.reshaped(shape).derived_from(&array).into())
}

/// Positions and counts are not in the dtype of what they count.
fn counts(args: &[Value], reducer: fn(&[Value]) -> Outcome<Value>) -> Outcome<Value> {
    reduce(&args[0], &args[1], reducer)
        .map(|value| value.as_array().map_or(value.clone(), |array| Array::clone(array).constant().into()))
}

fn extreme(args: &[Value], reducer: fn(&[Value]) -> Outcome<Value>) -> Outcome<Value> {
    match args[0].as_sequence().unwrap_or_default() {
        // Python orders tuples as wholes; NumPy looks inside arrays and nested lists.
        [only] if args[1].is_none() && only.parts().any(|part| matches!(part, Value::Tuple(_))) => {
            reducer(&only.items()?)
        }
        [only] => reduce(only, &args[1], reducer),
        several if several.iter().any(|value| value.as_array().is_some()) => {
            error("to compare arrays element by element use minimum or maximum; for an axis write axis=0")
        }
        several => reducer(several),
    }
}

fn fold(operator: Operator, start: i128, items: &[Value]) -> Outcome<Value> {
    items.iter().try_fold(Value::Int(start), |total, item| operator.apply(&total, item))
}

fn sum(items: &[Value]) -> Outcome<Value> {
    match items.iter().all(|item| item.as_int().is_some()) {
        true => fold(Operator::Add, 0, items),
        false => Ok(Value::Float(total(&floats(items)?))),
    }
}

/// Summed by halves, so that the formula's own rounding stays far below the tolerance.
fn total(numbers: &[f64]) -> f64 {
    let (low, high) = numbers.split_at(numbers.len() / 2);
    if numbers.len() <= 16 { numbers.iter().sum() } else { total(low) + total(high) }
}

fn floats(items: &[Value]) -> Outcome<Vec<f64>> {
    items.iter().map(Value::float).collect()
}

fn nothing<T>() -> Outcome<T> {
    skip("there was nothing to take an extreme or an average of")
}

fn mean(numbers: &[f64]) -> Outcome<f64> {
    if numbers.is_empty() { nothing() } else { Ok(total(numbers) / numbers.len() as f64) }
}

fn variance(items: &[Value]) -> Outcome<f64> {
    let numbers = floats(items)?;
    let centre = mean(&numbers)?;
    mean(&numbers.iter().map(|number| (number - centre).powi(2)).collect::<Vec<_>>())
}

fn median(items: &[Value]) -> Outcome<Value> {
    let mut numbers = floats(items)?;
    if numbers.iter().any(|number| number.is_nan()) {
        return Ok(Value::Float(f64::NAN));
    }
    numbers.sort_by(f64::total_cmp);
    let outer = numbers.len().saturating_sub(1) / 2;
    mean(&numbers[outer..numbers.len() - outer]).map(Value::Float)
}

/// A NaN wins, as in NumPy, so that it can't hide.
fn best(items: &[Value], greatest: bool) -> Outcome<usize> {
    super::sequences::check_orderable(items)?;
    let better = |&a: &usize, &b: &usize| if greatest { items[b].order(&items[a]) } else { items[a].order(&items[b]) };
    items.iter().position(Value::has_nan).or_else(|| (0..items.len()).min_by(better)).map_or_else(nothing, Ok)
}

fn product(args: &[Value]) -> Outcome<Value> {
    let (a, b) = (args[0].array()?, args[1].array()?);
    let fits =
        [&a, &b].iter().all(|side| (1..=2).contains(&side.shape().len())) && a.shape().last() == b.shape().first();
    if !fits {
        return error(format!("can't multiply arrays of shapes {:?} and {:?}", a.shape(), b.shape()));
    }
    let columns = if b.shape().len() == 2 { a.reshaped([a.shape(), &[1]].concat()) } else { Array::clone(&a) };
    reduce(&Operator::Multiply.apply(&columns.into(), &Value::Array(b))?, &(a.shape().len() - 1).into(), sum)
}
