//! What each reduction makes of one run of items.

use std::borrow::Cow;
use std::ops::Range;

use super::sequences::check_orderable;
use crate::stop::{Outcome, skip};
use morphcheck_value::elements::{BLOCK, blocks};
use morphcheck_value::{Complex, Elements, Operator, Value};

/// A list's items, or real elements of an array, which are read a block at a time.
#[derive(Clone, Copy)]
pub enum Run<'a> {
    Items(&'a [Value]),
    Real(Elements<'a>),
}

/// Gives real numbers by their positions.
type Reals<'a> = &'a dyn Fn(Range<usize>) -> Outcome<Vec<f64>>;

impl<'a> Run<'a> {
    fn len(self) -> usize {
        match self {
            Self::Items(items) => items.len(),
            Self::Real(elements) => elements.len(),
        }
    }

    fn items(self, positions: Range<usize>) -> Cow<'a, [Value]> {
        match self {
            Self::Items(items) => Cow::Borrowed(&items[positions]),
            Self::Real(elements) => elements.part(positions).items().collect(),
        }
    }

    fn floats(self, positions: Range<usize>) -> Outcome<Vec<f64>> {
        match self {
            Self::Items(items) => items[positions].iter().map(Value::float).collect(),
            Self::Real(elements) => Ok(elements.part(positions).read()),
        }
    }

    fn has_nan(self) -> bool {
        match self {
            Self::Items(items) => items.iter().any(Value::has_nan),
            Self::Real(elements) => elements.has_nan(),
        }
    }
}

pub fn fold(operator: Operator, start: i128, run: Run) -> Outcome<Value> {
    blocks(run.len()).try_fold(Value::Int(start), |total, positions| {
        run.items(positions).iter().try_fold(total, |total, item| operator.apply(&total, item))
    })
}

pub fn sum(run: Run) -> Outcome<Value> {
    match run {
        Run::Items(items) if items.iter().all(|item| item.as_int().is_some()) => fold(Operator::Add, 0, run),
        Run::Real(elements) if elements.is_empty() || !elements.dtype.is_float() => {
            Ok(Value::Int(match elements.dtype.size() {
                8 => elements.blocks::<i128>().flatten().sum(),
                _ => elements.blocks::<i64>().map(|block| i128::from(block.iter().sum::<i64>())).sum(),
            }))
        }
        _ => by_parts(run, |length, numbers| total(0..length, numbers)),
    }
}

/// Summed by halves, so that the formula's own rounding stays far below the tolerance.
fn total(positions: Range<usize>, numbers: Reals) -> Outcome<f64> {
    /// The upper half is added to the lower, side by side, which vectorises.
    fn of_block(mut numbers: Vec<f64>) -> f64 {
        while numbers.len() > 16 {
            let kept = numbers.len().div_ceil(2);
            let (low, high) = numbers.split_at_mut(kept);
            low.iter_mut().zip(high).for_each(|(sum, number)| *sum += *number);
            numbers.truncate(kept);
        }
        numbers.iter().sum()
    }
    let middle = positions.start + positions.len() / 2;
    match positions.len() <= BLOCK {
        true => Ok(of_block(numbers(positions)?)),
        false => Ok(total(positions.start..middle, numbers)? + total(middle..positions.end, numbers)?),
    }
}

fn total_of(length: usize, numbers: Reals, term: impl Fn(f64) -> f64) -> Outcome<f64> {
    total(0..length, &|positions| Ok(numbers(positions)?.into_iter().map(&term).collect()))
}

fn complexes(items: &[Value]) -> Outcome<Vec<Complex>> {
    items.iter().map(|item| item.as_complex().map_or_else(|| item.expected("a number"), Ok)).collect()
}

/// Reduces so many real numbers, or the real and the imaginary parts of complex ones apart.
fn by_parts(run: Run, reducer: fn(usize, Reals) -> Outcome<f64>) -> Outcome<Value> {
    match run {
        Run::Items(items) if items.iter().any(Value::is_complex) => {
            let part = |take: fn(&Complex) -> f64| {
                reducer(items.len(), &|positions| Ok(complexes(&items[positions])?.iter().map(take).collect()))
            };
            Ok(Value::Complex(Complex::new(part(|it| it.re)?, part(|it| it.im)?)))
        }
        _ => reducer(run.len(), &|positions| run.floats(positions)).map(Value::Float),
    }
}

fn nothing<T>() -> Outcome<T> {
    skip("there was nothing to take an extreme or an average of")
}

fn average(length: usize, numbers: Reals) -> Outcome<f64> {
    if length == 0 { nothing() } else { Ok(total(0..length, numbers)? / length as f64) }
}

pub fn mean(run: Run) -> Outcome<Value> {
    by_parts(run, average)
}

pub fn variance(run: Run) -> Outcome<f64> {
    let of_part = |length: usize, numbers: Reals| {
        let centre = average(length, numbers)?;
        Ok(total_of(length, numbers, |number| (number - centre).powi(2))? / length as f64)
    };
    Ok(by_parts(run, of_part)?.as_complex().map_or(0.0, |parts| parts.re + parts.im))
}

pub fn median(run: Run) -> Outcome<Value> {
    let (mut numbers, length) = (run.floats(0..run.len())?, run.len());
    if length == 0 {
        return nothing();
    } else if run.has_nan() {
        return Ok(Value::Float(f64::NAN));
    }
    let (below, &mut middle, _) = numbers.select_nth_unstable_by(length / 2, f64::total_cmp);
    let lower = below.iter().copied().max_by(f64::total_cmp).filter(|_| length % 2 == 0);
    Ok(Value::Float(lower.map_or(middle, |lower| (lower + middle) / 2.0)))
}

pub fn count_nonzero(run: Run) -> Outcome<usize> {
    Ok(match run {
        Run::Items(items) => complexes(items)?.into_iter().filter(|&number| number != Complex::ZERO).count(),
        Run::Real(elements) => elements.blocks::<f64>().map(|it| it.iter().filter(|&&it| it != 0.0).count()).sum(),
    })
}

/// A NaN wins, as in NumPy, so that it can't hide.
pub fn extreme(run: Run, greatest: bool) -> Outcome<Value> {
    match run {
        Run::Items(items) => Ok(items[best(run, greatest)?].clone()),
        Run::Real(_) if run.has_nan() => Ok(Value::Float(f64::NAN)),
        Run::Real(elements) => elements.extremes().map_or_else(nothing, |ends| Ok(ends[usize::from(greatest)].clone())),
    }
}

/// The first position of that.
pub fn best(run: Run, greatest: bool) -> Outcome<usize> {
    let Run::Real(elements) = run else {
        let items = run.items(0..run.len());
        check_orderable(&items)?;
        let order = |a: usize, b: usize| items[a].order(&items[b]);
        let better = |&a: &usize, &b: &usize| if greatest { order(b, a) } else { order(a, b) };
        let nan = items.iter().position(Value::has_nan);
        return nan.or_else(|| (0..items.len()).min_by(better)).map_or_else(nothing, Ok);
    };
    let sought = extreme(run, greatest)?;
    let has_it = |positions: &Range<usize>| {
        extreme(Run::Real(elements.part(positions.clone())), greatest).is_ok_and(|it| it.order(&sought).is_eq())
    };
    let found =
        blocks(run.len()).find(has_it).into_iter().flatten().find(|&at| elements.item(at).order(&sought).is_eq());
    found.map_or_else(nothing, Ok)
}

/// Of sizes, which aren't negative.
pub fn norm(run: Run, order: f64) -> Outcome<Value> {
    let numbers = |positions| run.floats(positions);
    Ok(Value::Float(match order {
        0.0 => count_nonzero(run)? as f64,
        _ if run.has_nan() => f64::NAN,
        2.0 => match total_of(run.len(), &numbers, |number| number * number)? {
            squares @ 1e-280..f64::INFINITY => squares.sqrt(),
            // The squares have overflowed or vanished, though the length may not.
            _ => blocks(run.len()).flat_map(numbers).flatten().fold(0.0, f64::hypot),
        },
        f64::INFINITY if run.len() == 0 => 0.0,
        _ if order.is_infinite() => extreme(run, order > 0.0)?.float()?,
        _ => total_of(run.len(), &numbers, |number| number.powf(order))?.powf(1.0 / order),
    }))
}
