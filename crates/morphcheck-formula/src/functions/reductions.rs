//! Functions that sum up many numbers, over everything or along an axis.

use std::sync::Arc;

use super::Function as F;
use super::maths::absolute;
use super::reducers::{self, Run, best, count_nonzero, fold, mean, median, sum, variance};
use crate::stop::{Outcome, error};
use morphcheck_value::elements::blocks;
use morphcheck_value::index::axis;
use morphcheck_value::selection::Selection;
use morphcheck_value::{Array, DType, Elements, Operator, Value};

pub const FUNCTIONS: &[F] = &[
    F::new("sum(xs, axis=None)", "the total", |a| match a[0].as_sequence() {
        // Python adds the arrays of a list to each other.
        Some(items) if a[1].is_none() && items.iter().any(|item| item.as_array().is_some()) => {
            fold(Operator::Add, 0, Run::Items(items))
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
    F::new("mean(xs, axis=None)", "the average", |a| reduce(&a[0], &a[1], &mean)),
    F::new("median(xs, axis=None)", "the middle value", |a| reduce(&a[0], &a[1], &median)),
    F::new("var(xs, axis=None)", "the population variance", |a| {
        reduce(&a[0], &a[1], &|xs| variance(xs).map(Value::Float))
    }),
    F::new("std(xs, axis=None)", "the population standard deviation", |a| {
        reduce(&a[0], &a[1], &|xs| Ok(Value::Float(variance(xs)?.sqrt())))
    }),
    F::new("norm(xs, *, ord=None, axis=None)", "the Euclidean length, or another norm", norm),
    F::new("count_nonzero(xs, axis=None)", "how many are not zero", |a| counts(a, count_nonzero)),
    F::new("cumsum(xs)", "the running totals", |a| {
        let (array, mut total) = (a[0].numbers()?, Value::Int(0));
        let next = |at| Operator::Add.apply(&total, &array.item(at)).inspect(|next| total = next.clone());
        gathered(next, vec![array.len()], &array).map(Value::from)
    }),
    F::new("diff(xs, *, n=1, axis=-1)", "the steps between neighbours, n times over", diff),
    F::new("dot|matmul(a, b)", "the product of vectors or matrices; also a @ b", product),
];

type Reducer<'a> = &'a dyn Fn(Run) -> Outcome<Value>;

fn of_elements(elements: Elements, reducer: Reducer) -> Outcome<Value> {
    match elements.dtype.is_complex() {
        true => reducer(Run::Items(&Vec::from_iter(elements.items()))),
        false => reducer(Run::Real(elements)),
    }
}

/// Pieces of one result, along its first axis.
fn joined(mut parts: Vec<Arc<Array>>) -> Outcome<Array> {
    // Signed and unsigned ones together would become floats.
    if parts.iter().any(|part| part.dtype() == DType::U64) {
        let unsigned = |part: &Arc<Array>| Ok(Arc::new(part.cast(DType::U64)?.derived_from(part)));
        parts = parts.iter().map(unsigned).collect::<Outcome<_>>()?;
    }
    Array::concatenate(&parts, 0)
}

/// Results that are computed from `source`, each by its position, in the source's precision.
fn gathered(mut result: impl FnMut(usize) -> Outcome<Value>, shape: Vec<usize>, source: &Array) -> Outcome<Array> {
    let block = |positions: std::ops::Range<usize>| {
        let wide = Value::list(positions.map(&mut result).collect::<Outcome<Vec<_>>>()?).numbers()?;
        Ok(match wide.dtype() {
            DType::F64 => Arc::new(Array::rounded(source.dtype(), wide.shape(), &wide.floats())?),
            DType::C128 => Arc::new(Array::rounded(source.dtype(), wide.shape(), &wide.complexes())?),
            _ => wide,
        })
    };
    let length = shape.iter().product();
    let parts = blocks(length).chain((length == 0).then_some(0..0)).map(block).collect::<Outcome<Vec<_>>>()?;
    let mut array = joined(parts)?.reshaped(shape).derived_from(source);
    if !array.dtype().is_complex() {
        array.home = array.home.map(DType::real);
    }
    Ok(array)
}

pub(super) fn reduce(value: &Value, along: &Value, reducer: Reducer) -> Outcome<Value> {
    if along.is_none() {
        // Every number of an array or of nested lists, or the items of anything else.
        let result = match value.numbers() {
            Ok(array) if !value.parts().any(|part| part.as_complex().is_some()) => {
                of_elements(array.elements(), reducer)
            }
            _ => reducer(Run::Items(&value.items()?)),
        };
        return match value.plain() {
            Value::Array(array) if array.dtype().is_narrow() => {
                gathered(|_| result.clone(), vec![], array).map(Value::from)
            }
            _ => result,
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
    let lanes = array.select(&selection);
    let result = gathered(|at| of_elements(lanes.elements().part(at * lane..(at + 1) * lane), reducer), shape, &array)?;
    let letters = array.stated_layout().unwrap_or_default().chars().enumerate();
    let layout = String::from_iter(letters.filter(|(axis, _)| !axes.contains(axis)).map(|(_, letter)| letter));
    Ok(if layout.len() > 1 { result.with_layout(&layout) } else { result }.into())
}

/// Positions and counts are not in the dtype of what they count.
fn counts(args: &[Value], reducer: fn(Run) -> Outcome<usize>) -> Outcome<Value> {
    let counted = reduce(&args[0], &args[1], &|items| reducer(items).map(Value::from))?;
    Ok(counted.as_array().map_or(counted.clone(), |array| Array::clone(array).constant().into()))
}

fn extreme(args: &[Value], reducer: fn(Run) -> Outcome<Value>) -> Outcome<Value> {
    match args[0].as_sequence().unwrap_or_default() {
        // Python orders lists and tuples as wholes; NumPy looks inside arrays.
        [only] if args[1].is_none() && only.parts().any(|part| part.as_sequence().is_some()) => {
            reducer(Run::Items(&only.items()?))
        }
        [only] => reduce(only, &args[1], &reducer),
        several if !args[1].is_none() || several.iter().any(|value| value.as_array().is_some()) => {
            error("to compare arrays element by element use minimum or maximum; for an axis write axis=0")
        }
        several => reducer(Run::Items(several)),
    }
}

pub(super) fn least(run: Run) -> Outcome<Value> {
    reducers::extreme(run, false)
}

pub(super) fn greatest(run: Run) -> Outcome<Value> {
    reducers::extreme(run, true)
}

/// Of the values, the order and the axis.
pub(super) fn norm(args: &[Value]) -> Outcome<Value> {
    let (sizes, order, along) = (absolute(&args[0])?, &args[1], &args[2]);
    let axes = if along.is_none() { sizes.array()?.shape().len() } else { along.one_or_more()?.len() };
    match (order.as_float(), axes) {
        _ if order.is_none() || (axes == 2 && order.as_text() == Some("fro")) => {
            reduce(&sizes, along, &|items| reducers::norm(items, 2.0))
        }
        (Some(order), 1) => reduce(&sizes, along, &|items| reducers::norm(items, order)),
        (Some(order), 2) if along.is_none() && [1.0, f64::INFINITY].contains(&order.abs()) => {
            let sums = reduce(&sizes, &usize::from(order.is_infinite()).into(), &sum)?;
            reduce(&sums, along, &|items| reducers::norm(items, f64::INFINITY.copysign(order)))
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
    if a.shape().len() == 1 || b.shape().len() == 1 || a.is_empty() {
        return summed_terms(&a, &b);
    }
    // All the terms at once would take memory with the cube of a side.
    let rows = (0..a.shape()[0]).map(|row| {
        crate::interrupt::heed()?;
        summed_terms(&a.select(&Selection::whole(&a).crop(0, row..row + 1)), &b)?.numbers()
    });
    joined(rows.collect::<Outcome<_>>()?).map(Value::from)
}

fn summed_terms(a: &Array, b: &Arc<Array>) -> Outcome<Value> {
    let columns = if b.shape().len() == 2 { a.reshaped([a.shape(), &[1]].concat()) } else { a.clone() };
    let terms = Operator::Multiply.apply(&columns.into(), &Value::Array(b.clone()))?;
    let along = (a.shape().len() - 1).into();
    match terms.numbers()?.dtype() {
        DType::Bool => reduce(&terms, &along, &|flags| Ok(Value::Bool(count_nonzero(flags)? > 0))),
        _ => reduce(&terms, &along, &sum),
    }
}
