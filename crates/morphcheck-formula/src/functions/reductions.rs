//! Functions that sum up many numbers, over everything or along an axis.

use super::Function as F;
use super::maths::absolute;
use super::sequences::check_orderable;
use crate::stop::{Outcome, error, skip};
use morphcheck_value::index::axis;
use morphcheck_value::selection::Selection;
use morphcheck_value::{Array, Complex, DType, Operator, Value};

pub const FUNCTIONS: &[F] = &[
    F::new("sum(xs, axis=None)", "the total", |a| match a[0].as_sequence() {
        // Python adds the arrays of a list to each other.
        Some(items) if a[1].is_none() && items.iter().any(|item| item.as_array().is_some()) => {
            fold(Operator::Add, 0, items)
        }
        Some(_) if a[1].as_sequence().is_some_and(<[Value]>::is_empty) => {
            error("the second argument of `sum` is an axis; join lists with concatenate")
        }
        _ => reduce(&a[0], &a[1], &sum),
    }),
    F::new("prod(xs, axis=None)", "the product", |a| reduce(&a[0], &a[1], &|xs| fold(Operator::Multiply, 1, xs))),
    F::new("min(*xs, axis=None)", "the least of one collection, or of several values", |a| extreme(a, least)),
    F::new("max(*xs, axis=None)", "the greatest of one collection, or of several values", |a| extreme(a, greatest)),
    F::new("argmin(xs, axis=None)", "the position of the first least", |a| counts(a, |xs| best(xs, false))),
    F::new("argmax(xs, axis=None)", "the position of the first greatest", |a| counts(a, |xs| best(xs, true))),
    F::new("mean(xs, axis=None)", "the average", |a| reduce(&a[0], &a[1], &|xs| by_parts(xs, mean))),
    F::new("median(xs, axis=None)", "the middle value", |a| reduce(&a[0], &a[1], &median)),
    F::new("var(xs, axis=None)", "the population variance", |a| {
        reduce(&a[0], &a[1], &|xs| variance(xs).map(Value::Float))
    }),
    F::new("std(xs, axis=None)", "the population standard deviation", |a| {
        reduce(&a[0], &a[1], &|xs| Ok(Value::Float(variance(xs)?.sqrt())))
    }),
    F::new("norm(xs, *, ord=None, axis=None)", "the Euclidean length, or another norm", norm),
    F::new("count_nonzero(xs, axis=None)", "how many are not zero", |a| {
        counts(a, |xs| Ok(complexes(xs)?.into_iter().filter(|&x| x != Complex::ZERO).count()))
    }),
    F::new("cumsum(xs)", "the running totals", |a| {
        let (array, mut total) = (a[0].numbers()?, Value::Int(0));
        let totals = array.items().map(|item| Operator::Add.apply(&total, &item).inspect(|next| total = next.clone()));
        gathered(totals.collect::<Outcome<_>>()?, vec![array.len()], &array).map(Value::from)
    }),
    F::new("diff(xs, *, n=1, axis=-1)", "the steps between neighbours, n times over", diff),
    F::new("dot|matmul(a, b)", "the product of vectors or matrices; also a @ b", product),
];

type Reducer<'a> = &'a dyn Fn(&[Value]) -> Outcome<Value>;

/// The items to reduce: every number of an array or of nested lists, or the items of anything else.
fn flat(value: &Value) -> Outcome<Vec<Value>> {
    match value.numbers() {
        Ok(array) if !value.parts().any(|part| part.as_complex().is_some()) => Ok(array.items().collect()),
        _ => value.items(),
    }
}

/// Results that were computed from `source`, in its precision.
fn gathered(results: Vec<Value>, shape: Vec<usize>, source: &Array) -> Outcome<Array> {
    let wide = Value::list(results).numbers()?;
    let mut array = match wide.dtype() {
        DType::F64 => Array::rounded(source.dtype(), shape, &wide.floats())?,
        DType::C128 => Array::rounded_complexes(source.dtype(), shape, &wide.complexes())?,
        _ => wide.reshaped(shape),
    }
    .derived_from(source);
    if !array.dtype().is_complex() {
        array.home = array.home.map(DType::real);
    }
    Ok(array)
}

pub(super) fn reduce(value: &Value, along: &Value, reducer: Reducer) -> Outcome<Value> {
    if along.is_none() {
        let result = reducer(&flat(value)?)?;
        return match value.plain() {
            Value::Array(array) if array.dtype().is_narrow() => gathered(vec![result], vec![], array).map(Value::from),
            _ => Ok(result),
        };
    }
    let array = value.numbers()?;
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
    let result = gathered(results.collect::<Outcome<_>>()?, shape, &array)?;
    let letters = array.stated_layout().unwrap_or_default().chars().enumerate();
    let layout = String::from_iter(letters.filter(|(axis, _)| !axes.contains(axis)).map(|(_, letter)| letter));
    Ok(if layout.len() > 1 { result.with_layout(&layout) } else { result }.into())
}

/// Positions and counts are not in the dtype of what they count.
fn counts(args: &[Value], reducer: fn(&[Value]) -> Outcome<usize>) -> Outcome<Value> {
    let counted = reduce(&args[0], &args[1], &|items| reducer(items).map(Value::from))?;
    Ok(counted.as_array().map_or(counted.clone(), |array| Array::clone(array).constant().into()))
}

fn extreme(args: &[Value], reducer: fn(&[Value]) -> Outcome<Value>) -> Outcome<Value> {
    match args[0].as_sequence().unwrap_or_default() {
        // Python orders lists and tuples as wholes; NumPy looks inside arrays.
        [only] if args[1].is_none() && only.parts().any(|part| part.as_sequence().is_some()) => reducer(&only.items()?),
        [only] => reduce(only, &args[1], &reducer),
        several if !args[1].is_none() || several.iter().any(|value| value.as_array().is_some()) => {
            error("to compare arrays element by element use minimum or maximum; for an axis write axis=0")
        }
        several => reducer(several),
    }
}

pub(super) fn least(items: &[Value]) -> Outcome<Value> {
    Ok(items[best(items, false)?].clone())
}

pub(super) fn greatest(items: &[Value]) -> Outcome<Value> {
    Ok(items[best(items, true)?].clone())
}

fn fold(operator: Operator, start: i128, items: &[Value]) -> Outcome<Value> {
    items.iter().try_fold(Value::Int(start), |total, item| operator.apply(&total, item))
}

fn sum(items: &[Value]) -> Outcome<Value> {
    match items.iter().all(|item| item.as_int().is_some()) {
        true => fold(Operator::Add, 0, items),
        false => by_parts(items, |numbers| Ok(total(numbers))),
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

fn complexes(items: &[Value]) -> Outcome<Vec<Complex>> {
    items.iter().map(|item| item.as_complex().map_or_else(|| item.expected("a number"), Ok)).collect()
}

/// Reduces real numbers, or the real and the imaginary parts of complex ones apart.
fn by_parts(items: &[Value], reducer: fn(&[f64]) -> Outcome<f64>) -> Outcome<Value> {
    if !items.iter().any(Value::is_complex) {
        return reducer(&floats(items)?).map(Value::Float);
    }
    let (real, imaginary): (Vec<_>, Vec<_>) = complexes(items)?.into_iter().map(|it| (it.re, it.im)).unzip();
    Ok(Value::Complex(Complex::new(reducer(&real)?, reducer(&imaginary)?)))
}

fn nothing<T>() -> Outcome<T> {
    skip("there was nothing to take an extreme or an average of")
}

fn mean(numbers: &[f64]) -> Outcome<f64> {
    if numbers.is_empty() { nothing() } else { Ok(total(numbers) / numbers.len() as f64) }
}

fn variance(items: &[Value]) -> Outcome<f64> {
    let of_part = |numbers: &[f64]| {
        let centre = mean(numbers)?;
        mean(&numbers.iter().map(|number| (number - centre).powi(2)).collect::<Vec<_>>())
    };
    Ok(by_parts(items, of_part)?.as_complex().map_or(0.0, |parts| parts.re + parts.im))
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
    check_orderable(items)?;
    let better = |&a: &usize, &b: &usize| if greatest { items[b].order(&items[a]) } else { items[a].order(&items[b]) };
    items.iter().position(Value::has_nan).or_else(|| (0..items.len()).min_by(better)).map_or_else(nothing, Ok)
}

/// Of the values, the order and the axis.
pub(super) fn norm(args: &[Value]) -> Outcome<Value> {
    let (sizes, order, along) = (absolute(&args[0])?, &args[1], &args[2]);
    let axes = if along.is_none() { sizes.array()?.shape().len() } else { along.one_or_more()?.len() };
    let of_vector = |items: &[Value], order: f64| {
        let numbers = floats(items)?;
        Ok(Value::Float(match order {
            0.0 => numbers.iter().filter(|&&number| number != 0.0).count() as f64,
            _ if numbers.iter().any(|number| number.is_nan()) => f64::NAN,
            2.0 => numbers.into_iter().fold(0.0, f64::hypot),
            f64::INFINITY => numbers.into_iter().fold(0.0, f64::max),
            f64::NEG_INFINITY => least(items)?.float()?,
            _ => total(&Vec::from_iter(numbers.iter().map(|number| number.powf(order)))).powf(1.0 / order),
        }))
    };
    match (order.as_float(), axes) {
        _ if order.is_none() || (axes == 2 && order.as_text() == Some("fro")) => {
            reduce(&sizes, along, &|items| of_vector(items, 2.0))
        }
        (Some(order), 1) => reduce(&sizes, along, &|items| of_vector(items, order)),
        (Some(order), 2) if along.is_none() && [1.0, f64::INFINITY].contains(&order.abs()) => {
            let sums = reduce(&sizes, &usize::from(order.is_infinite()).into(), &sum)?;
            reduce(&sums, along, &|items| of_vector(items, f64::INFINITY.copysign(order)))
        }
        _ => error(format!("formulas have no norm of order {order} over {axes} axes")),
    }
}

/// Of the values, how many times, and the axis.
pub(super) fn diff(args: &[Value]) -> Outcome<Value> {
    let first = args[0].numbers()?;
    let axis = axis(&args[2], &first)?;
    let operator = if first.dtype() == DType::Bool { Operator::Xor } else { Operator::Subtract };
    (0..args[1].count()?.min(first.shape()[axis])).try_fold(Value::Array(first.clone()), |value, _| {
        let array = value.numbers()?;
        let steps = array.shape()[axis] - 1;
        let part = |start| Value::from(array.select(&Selection::whole(&array).crop(axis, start..start + steps)));
        operator.apply(&part(1), &part(0))
    })
}

fn product(args: &[Value]) -> Outcome<Value> {
    let (a, b) = (args[0].numbers()?, args[1].numbers()?);
    let fits =
        [&a, &b].iter().all(|side| (1..=2).contains(&side.shape().len())) && a.shape().last() == b.shape().first();
    if !fits {
        return error(format!("can't multiply arrays of shapes {:?} and {:?}", a.shape(), b.shape()));
    }
    let columns = if b.shape().len() == 2 { a.reshaped([a.shape(), &[1]].concat()) } else { Array::clone(&a) };
    let (terms, along) = (Operator::Multiply.apply(&columns.into(), &Value::Array(b))?, (a.shape().len() - 1).into());
    match terms.numbers()?.dtype() {
        DType::Bool => reduce(&terms, &along, &|flags| Ok(Value::Bool(flags.contains(&Value::Bool(true))))),
        _ => reduce(&terms, &along, &sum),
    }
}
