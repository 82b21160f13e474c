//! Functions of each number on its own.

use std::sync::Arc;

use super::Function as F;
use crate::stop::{Outcome, Stop, error};
use morphcheck_value::arithmetic::{Pair, leading, map, map_complexes};
use morphcheck_value::kernels::zip;
use morphcheck_value::promotion::operands;
use morphcheck_value::selection::broadcast_shape;
use morphcheck_value::{Array, Complex, DType, Operator, Value};

pub const FUNCTIONS: &[F] =
    &[
        F::new("abs|absolute|fabs(x)", "absolute value", |a| absolute(&a[0])),
        F::new("real(z)", "the real part; also z.real", |a| a[0].numbers()?.real().map(Value::from)),
        F::new("imag(z)", "the imaginary part; also z.imag", |a| a[0].numbers()?.imag().map(Value::from)),
        F::new("conj|conjugate(z)", "with the imaginary part negated", |a| match is_complex(&a[0]) {
            true => map_complexes(&a[0], &|z| z.conj()),
            false => a[0].numbers().map(|real| Array::clone(&real).into()),
        }),
        F::new("angle(z)", "the angle from the real axis, in radians", |a| match is_complex(&a[0]) {
            true => a[0].numbers()?.part(Complex::arg).map(Value::from),
            false => real(a, |x| 0_f64.atan2(x)),
        }),
        F::new("complex(real, imag=0)", "a complex number from its parts", |a| {
            Ok(Value::Complex(Complex::new(a[0].float()?, a[1].float()?)))
        }),
        F::new("sign(x)", "-1, 0 or 1", |a| {
            map(&a[0], Some(&|n| Some(n.signum())), |x| if x == 0.0 { x } else { x.signum() })
        }),
        F::new("sqrt(x)", "square root", |a| analytic(a, f64::sqrt, Complex::sqrt)),
        F::new("exp(x)", "e to the power x", |a| analytic(a, f64::exp, Complex::exp)),
        F::new("log(x)", "natural logarithm", |a| analytic(a, f64::ln, Complex::ln)),
        F::new("log2(x)", "logarithm to base 2", |a| real(a, f64::log2)),
        F::new("log10(x)", "logarithm to base 10", |a| real(a, f64::log10)),
        F::new("sin(x)", "sine, of radians", |a| analytic(a, f64::sin, Complex::sin)),
        F::new("cos(x)", "cosine, of radians", |a| analytic(a, f64::cos, Complex::cos)),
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
        F::new("round(x, digits=None)", "round to the nearest, halves to even", round),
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
            Ok(numbers(&a[0])?.constant().into())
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
                false => Err(Stop::Inapplicable(a[1].str()?.into())),
            }
        }),
        F::new("isnan(x)", "which numbers are NaN", |a| test(&a[0], f64::is_nan, Complex::is_nan)),
        F::new("isinf(x)", "which numbers are infinite", |a| {
            test(&a[0], f64::is_infinite, |z| z.re.is_infinite() || z.im.is_infinite())
        }),
        F::new("isfinite(x)", "which numbers are neither NaN nor infinite", |a| {
            test(&a[0], f64::is_finite, Complex::is_finite)
        }),
    ];

fn real(args: &[Value], function: fn(f64) -> f64) -> Outcome<Value> {
    map(&args[0], None, function)
}

/// Whether it is a complex number, or an array or list with one.
fn is_complex(value: &Value) -> bool {
    value.is_complex() || value.plain().parts().any(is_complex)
}

fn analytic(args: &[Value], on_real: fn(f64) -> f64, on_complex: fn(Complex) -> Complex) -> Outcome<Value> {
    if is_complex(&args[0]) { map_complexes(&args[0], &on_complex) } else { real(args, on_real) }
}

pub(super) fn absolute(value: &Value) -> Outcome<Value> {
    match is_complex(value) {
        true => value.numbers()?.part(Complex::norm).map(Value::from),
        false => map(value, Some(&i128::checked_abs), f64::abs),
    }
}

fn real_pair(args: &[Value], function: fn(f64, f64) -> f64) -> Outcome<Value> {
    let ([a, b], dtype) = operands(&args[0], &args[1])?;
    if dtype.is_complex() {
        return error("expected real numbers, found complex ones");
    }
    let pair = Pair::new(&a, &b)?;
    Ok(Array::rounded_blocks(dtype, &pair.shape, |positions| Ok(zip(&pair.block(positions), function)))?
        .derived_from(leading(&a, &b))
        .into())
}

fn whole(value: &Value, round: fn(f64) -> f64) -> Outcome<Value> {
    let rounded = map(value, Some(&Some), round)?;
    Ok(match rounded.as_float().filter(|number| rounded.as_int().is_none() && number.abs() < 1e38) {
        Some(number) => Value::Int(number as i128),
        None => rounded,
    })
}

fn round(args: &[Value]) -> Outcome<Value> {
    match (args[0].plain(), args[1].as_int()) {
        _ if args[1].is_none() && !is_complex(&args[0]) => whole(&args[0], f64::round_ties_even),
        // Python rounds a float's exact decimal value, and NumPy a multiple of it.
        (&Value::Float(number), Some(digits @ 0..=400)) => {
            Ok(Value::Float(format!("{number:.0$}", digits as usize).parse().unwrap_or(number)))
        }
        _ => round_elements(&args[0], if args[1].is_none() { 0 } else { args[1].int()? }),
    }
}

pub(super) fn round_elements(value: &Value, decimals: i128) -> Outcome<Value> {
    let dtype = if let Value::Array(array) = value.plain() { array.dtype().real() } else { DType::F64 };
    let factor = dtype.round(10_f64.powi(decimals.abs().min(300) as i32));
    let on_float = |x: f64| match dtype.round(if decimals < 0 { x / factor } else { x * factor }) {
        scaled if !scaled.is_finite() => x,
        scaled if decimals < 0 => scaled.round_ties_even() * factor,
        scaled => scaled.round_ties_even() / factor,
    };
    let on_int = |number: i128| {
        let step = 10_i128.pow((-decimals).clamp(0, 38) as u32);
        let (below, rest) = (number.div_euclid(step), number.rem_euclid(step));
        (below + i128::from(rest > step - rest || (rest == step - rest && below % 2 != 0))).checked_mul(step)
    };
    match is_complex(value) {
        true => map_complexes(value, &|z| Complex::new(on_float(z.re), on_float(z.im))),
        false => map(value, Some(&on_int), on_float),
    }
}

/// The regular arrays of numbers that a value is made of.
fn arrays(value: &Value) -> Vec<Arc<Array>> {
    match (value.numbers(), value.plain()) {
        (Ok(array), _) => vec![array],
        (_, Value::Object(object)) => arrays(&object.content),
        (_, Value::Int(huge)) => arrays(&Value::Float(*huge as f64)),
        (_, plain) => plain.parts().flat_map(arrays).collect(),
    }
}

fn numbers(value: &Value) -> Outcome<Array> {
    let arrays = arrays(value);
    let dtype = if arrays.iter().any(|array| array.dtype().is_complex()) { DType::C128 } else { DType::F64 };
    let row = |array: &Array| array.reshaped(vec![array.len()]).cast(dtype);
    match &arrays[..] {
        [] => Array::zeros(dtype, vec![0]),
        [only] => row(only),
        _ => Array::concatenate(&arrays.iter().map(|it| row(it).map(Arc::new)).collect::<Outcome<Vec<_>>>()?, 0),
    }
}

fn has_floats(value: &Value) -> bool {
    arrays(value).iter().any(|array| array.dtype().is_inexact())
}

/// Numbers of a regular shape give a mask of that shape; records and ragged lists give one flat mask.
fn test(value: &Value, on_real: impl Fn(f64) -> bool, on_complex: fn(Complex) -> bool) -> Outcome<Value> {
    let array = value.numbers().or_else(|_| numbers(value).map(Arc::new))?;
    let mask = match array.dtype().is_complex() {
        true => Array::from_bools(array.shape().to_vec(), array.complexes().into_iter().map(on_complex)),
        false => array.mask(on_real),
    };
    Ok(mask.with_header(array.header.clone()).into())
}

fn choose(args: &[Value]) -> Outcome<Value> {
    let (mask, ([a, b], dtype)) = (args[0].numbers()?, operands(&args[1], &args[2])?);
    let shape = broadcast_shape(mask.shape(), &broadcast_shape(a.shape(), b.shape())?)?;
    let spread = |side: Array| if side.len() == 1 || side.shape() == shape { side } else { side.broadcast(&shape) };
    let both = |dtype| Ok((dtype, spread(a.cast(dtype)?), spread(b.cast(dtype)?)));
    let (dtype, yes, no) = both(dtype).or_else(|_: Stop| both(a.widened()?.dtype().promote(b.widened()?.dtype())))?;
    let source = Some(leading(&a, &b)).filter(|source| source.home.is_some()).unwrap_or(&mask);
    let mut chosen = mask.mask(|flag| flag != 0.0).broadcast(&shape).choose(&yes, &no).derived_from(source);
    chosen.home = chosen.home.map(|home| if dtype.is_complex() { home.complex() } else { home });
    Ok(chosen.into())
}
