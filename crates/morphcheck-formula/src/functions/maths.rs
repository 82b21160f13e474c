//! Functions of each number on its own.

use super::Function as F;
use crate::stop::{Outcome, error};
use morphcheck_value::arithmetic::{Operator, leading, map, pairwise};
use morphcheck_value::selection::broadcast_shape;
use morphcheck_value::{Array, DType, Value};

pub const FUNCTIONS: &[F] =
    &[
        F::new("abs|absolute|fabs(x)", "absolute value", |a| map(&a[0], Some(&i128::checked_abs), &f64::abs)),
        F::new("sign(x)", "-1, 0 or 1", |a| {
            map(&a[0], Some(&|n| Some(n.signum())), &|x| if x == 0.0 { x } else { x.signum() })
        }),
        F::new("sqrt(x)", "square root", |a| real(a, f64::sqrt)),
        F::new("exp(x)", "e to the power x", |a| real(a, f64::exp)),
        F::new("log(x)", "natural logarithm", |a| real(a, f64::ln)),
        F::new("log2(x)", "logarithm to base 2", |a| real(a, f64::log2)),
        F::new("log10(x)", "logarithm to base 10", |a| real(a, f64::log10)),
        F::new("sin(x)", "sine, of radians", |a| real(a, f64::sin)),
        F::new("cos(x)", "cosine, of radians", |a| real(a, f64::cos)),
        F::new("tan(x)", "tangent, of radians", |a| real(a, f64::tan)),
        F::new("asin|arcsin(x)", "inverse sine", |a| real(a, f64::asin)),
        F::new("acos|arccos(x)", "inverse cosine", |a| real(a, f64::acos)),
        F::new("atan|arctan(x)", "inverse tangent", |a| real(a, f64::atan)),
        F::new("sinh(x)", "hyperbolic sine", |a| real(a, f64::sinh)),
        F::new("cosh(x)", "hyperbolic cosine", |a| real(a, f64::cosh)),
        F::new("tanh(x)", "hyperbolic tangent", |a| real(a, f64::tanh)),
        F::new("radians(x)", "degrees to radians", |a| real(a, f64::to_radians)),
        F::new("degrees(x)", "radians to degrees", |a| real(a, f64::to_degrees)),
        F::new("atan2|arctan2(y, x)", "the angle of the point (x, y)", |a| real_pair(a, f64::atan2)),
        F::new("hypot(x, y)", "the length of the vector (x, y)", |a| real_pair(a, f64::hypot)),
        F::new("pow|power(x, y)", "x ** y", |a| Operator::Power.apply(&a[0], &a[1])),
        F::new("floor(x)", "round down; a single number becomes an integer", |a| whole(&a[0], f64::floor)),
        F::new("ceil(x)", "round up; a single number becomes an integer", |a| whole(&a[0], f64::ceil)),
        F::new("round|rint(x, digits=None)", "round to the nearest, halves to even", round),
        F::new("int(x)", "a number or text as an integer, rounded towards zero", |a| match a[0].as_text() {
            Some(text) => text.trim().parse().map(Value::Int).or_else(|_| error(format!("{text:?} is not an integer"))),
            None => {
                whole(&Value::Float(a[0].float()?), f64::trunc).map(|whole| a[0].as_int().map_or(whole, Value::Int))
            }
        }),
        F::new("float(x)", "a number or text as a float", |a| match a[0].as_text() {
            Some(text) => text.trim().parse().map(Value::Float).or_else(|_| error(format!("{text:?} is not a number"))),
            None => a[0].float().map(Value::Float),
        }),
        F::new("gcd(a, b)", "greatest common divisor", |a| {
            let (mut a, mut b) = (a[0].int()?.saturating_abs(), a[1].int()?.saturating_abs());
            while b != 0 {
                (a, b) = (b, a % b);
            }
            Ok(Value::Int(a))
        }),
        F::new("minimum(a, b)", "the smaller, element by element", |a| Operator::Minimum.apply(&a[0], &a[1])),
        F::new("maximum(a, b)", "the larger, element by element", |a| Operator::Maximum.apply(&a[0], &a[1])),
        F::new("clip(x, low, high)", "x limited to a range; either end may be None", |a| {
            let limit =
                |operator: Operator, x: Value, end: &Value| if end.is_none() { Ok(x) } else { operator.apply(&x, end) };
            limit(Operator::Minimum, limit(Operator::Maximum, a[0].clone(), &a[1])?, &a[2])
        }),
        F::new("where(mask, a, b)", "a where the mask is true, else b", choose),
        F::new("numbers(x)", "every number in a value, however it nests, in one row", |a| {
            let numbers = numbers(&a[0]);
            Ok(Array::from_floats(DType::F64, vec![numbers.len()], &numbers)?.constant().into())
        }),
        F::new("quantum(x)", "the step between x's possible values: 1 for integers, 0 for floats", |a| {
            Ok(Value::Int((!has_floats(&a[0])).into()))
        }),
        F::new("limits(x)", "the least and the greatest value of x's dtype; infinite for floats", |a| {
            let range = a[0].as_array().and_then(|array| array.home.unwrap_or(array.dtype()).int_range());
            Ok(Value::tuple(range.map_or([f64::NEG_INFINITY, f64::INFINITY].map(Value::Float), |(low, high)| {
                [low, high].map(Value::Int)
            })))
        }),
        F::new("let(assignment)", "True; let(y := f(x)) in `when` names a value for the rest of the relation", |_| {
            Ok(Value::Bool(true))
        }),
        F::new("require(condition, reason)", "True; or if the condition is false, the relation is inapplicable", |a| {
            match a[0].flag()? {
                true => Ok(Value::Bool(true)),
                false => Err(crate::stop::Stop::Inapplicable(a[1].str()?.into())),
            }
        }),
        F::new("isnan(x)", "which numbers are NaN", |a| test(&a[0], f64::is_nan)),
        F::new("isinf(x)", "which numbers are infinite", |a| test(&a[0], f64::is_infinite)),
        F::new("isfinite(x)", "which numbers are neither NaN nor infinite", |a| test(&a[0], f64::is_finite)),
    ];

fn real(args: &[Value], function: fn(f64) -> f64) -> Outcome<Value> {
    map(&args[0], None, &function)
}

fn real_pair(args: &[Value], function: fn(f64, f64) -> f64) -> Outcome<Value> {
    let (a, b) = (args[0].array()?, args[1].array()?);
    let shape = broadcast_shape(a.shape(), b.shape())?;
    let values = pairwise(&shape, [&a, &b], Array::floats, |a, b| Ok(function(a, b)))?;
    Ok(Array::from_floats(DType::F64, shape, &values)?.derived_from(leading(&a, &b)).into())
}

fn whole(value: &Value, round: fn(f64) -> f64) -> Outcome<Value> {
    match map(value, Some(&Some), &round)? {
        Value::Float(number) if number.abs() < 1e38 => Ok(Value::Int(number as i128)),
        other => Ok(other),
    }
}

fn round(args: &[Value]) -> Outcome<Value> {
    if args[1].is_none() {
        return whole(&args[0], f64::round_ties_even);
    }
    let factor = 10_f64.powi(args[1].int()?.clamp(-300, 300) as i32);
    let keeps_ints: Option<&dyn Fn(i128) -> Option<i128>> = if factor >= 1.0 { Some(&Some) } else { None };
    map(&args[0], keeps_ints, &|x| if (x * factor).is_finite() { (x * factor).round_ties_even() / factor } else { x })
}

fn numbers(value: &Value) -> Vec<f64> {
    value.array().map_or_else(|_| value.parts().flat_map(numbers).collect(), |array| array.floats())
}

fn has_floats(value: &Value) -> bool {
    value.array().map_or_else(|_| value.parts().any(has_floats), |array| array.dtype().is_float())
}

/// Numbers of a regular shape give a mask of that shape; records and ragged lists give one flat mask.
fn test(value: &Value, test: fn(f64) -> bool) -> Outcome<Value> {
    let numbers = numbers(value);
    let shape = value.array().map_or(vec![numbers.len()], |array| array.shape().to_vec());
    Ok(Array::from_bools(shape, numbers.into_iter().map(test)).into())
}

fn choose(args: &[Value]) -> Outcome<Value> {
    let (mask, a, b) = (args[0].array()?, args[1].array()?, args[2].array()?);
    let shape = broadcast_shape(mask.shape(), &broadcast_shape(a.shape(), b.shape())?)?;
    let dtype = a.dtype().promote(b.dtype());
    let (yes, no) = (a.cast(dtype)?.broadcast(&shape), b.cast(dtype)?.broadcast(&shape));
    let pairs = yes.bytes().chunks(dtype.size()).zip(no.bytes().chunks(dtype.size()));
    let bytes =
        pairs.zip(mask.broadcast(&shape).floats()).flat_map(|((yes, no), flag)| if flag != 0.0 { yes } else { no });
    let source = Some(leading(&a, &b)).filter(|source| source.home.is_some()).unwrap_or(&mask);
    Ok(Array::from_bytes(dtype, shape, bytes.copied().collect()).derived_from(source).into())
}
