//! Operators, with NumPy's broadcasting and without its wrapping.

use std::ops::Range;
use std::sync::Arc;

use super::kernels::{holding, try_zip};
use super::number::Number;
use super::promotion::operands;
use super::selection::broadcast_shape;
use super::{Array, Complex, DType, Value};
use crate::problem::Problem;
use crate::stop::{Outcome, Stop, error, skip};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Operator {
    Add,
    Subtract,
    Multiply,
    Divide,
    FloorDivide,
    Modulo,
    Power,
    And,
    Or,
    Xor,
    ShiftLeft,
    ShiftRight,
    Minimum,
    Maximum,
}

pub fn overflow() -> Stop {
    Stop::Skip("an integer outgrew 128 bits".into())
}

impl Operator {
    pub(crate) fn on_ints(self, a: i128, b: i128) -> Outcome<i128> {
        let rounds_down = || a.wrapping_rem(b) != 0 && (a < 0) != (b < 0);
        let result = match self {
            Self::FloorDivide | Self::Modulo if b == 0 => return skip("the formula divided by zero"),
            Self::Power | Self::ShiftLeft | Self::ShiftRight if b < 0 => {
                return error("an integer array's exponent, or a shift, can't be negative");
            }
            Self::Add => a.checked_add(b),
            Self::Subtract => a.checked_sub(b),
            Self::Multiply => a.checked_mul(b),
            Self::Divide | Self::FloorDivide => a.checked_div(b).map(|quotient| quotient - i128::from(rounds_down())),
            Self::Modulo => Some(a.wrapping_rem(b) + if rounds_down() { b } else { 0 }),
            Self::Power => u32::try_from(b).ok().and_then(|b| a.checked_pow(b)),
            Self::And => Some(a & b),
            Self::Or => Some(a | b),
            Self::Xor => Some(a ^ b),
            Self::ShiftLeft => u32::try_from(b).ok().and_then(|b| a.checked_mul(2_i128.checked_pow(b)?)),
            Self::ShiftRight => Some(a >> b.min(127)),
            Self::Minimum => Some(a.min(b)),
            Self::Maximum => Some(a.max(b)),
        };
        result.ok_or_else(overflow)
    }

    pub(crate) fn on_floats(self, a: f64, b: f64) -> Outcome<f64> {
        let rounds_down = || a % b != 0.0 && (a < 0.0) != (b < 0.0);
        Ok(match self {
            Self::Divide | Self::FloorDivide | Self::Modulo if b == 0.0 => return skip("the formula divided by zero"),
            Self::Minimum | Self::Maximum if a.is_nan() || b.is_nan() => f64::NAN,
            Self::Add => a + b,
            Self::Subtract => a - b,
            Self::Multiply => a * b,
            Self::Divide => a / b,
            Self::FloorDivide => ((a - a % b) / b).round() - f64::from(rounds_down()),
            Self::Modulo => (if rounds_down() { a % b + b } else { a % b }).copysign(b),
            Self::Power => a.powf(b),
            Self::Minimum => a.min(b),
            Self::Maximum => a.max(b),
            Self::And | Self::Or | Self::Xor | Self::ShiftLeft | Self::ShiftRight => {
                return error("bitwise operators need integers or booleans, not floats");
            }
        })
    }

    fn on_complexes(self, a: Complex, b: Complex) -> Outcome<Complex> {
        Ok(match self {
            Self::Divide if b == Complex::ZERO => return skip("the formula divided by zero"),
            Self::Add => a + b,
            Self::Subtract => a - b,
            Self::Multiply => a * b,
            Self::Divide => a.fdiv(b),
            // Whole powers by multiplying, so that 1j ** 2 is -1 exactly.
            Self::Power if b.im == 0.0 && b.re.fract() == 0.0 && b.re.abs() <= 100.0 => a.powi(b.re as i32),
            Self::Power => a.powc(b),
            _ => return error("this operation doesn't apply to complex numbers; take abs(z), z.real or z.imag"),
        })
    }

    fn keeps_booleans(self) -> bool {
        matches!(self, Self::And | Self::Or | Self::Xor | Self::Minimum | Self::Maximum)
    }

    pub fn apply(self, a: &Value, b: &Value) -> Outcome<Value> {
        let (a, b) = (a.plain(), b.plain());
        let is_plain = |value: &Value| matches!(value, Value::Bool(_) | Value::Int(_) | Value::Float(_));
        match (a, b) {
            (Value::Bool(a), Value::Bool(b)) if self.keeps_booleans() => {
                Ok(Value::Bool(self.on_ints((*a).into(), (*b).into())? != 0))
            }
            _ if is_plain(a) && is_plain(b) => match (a.as_int(), b.as_int()) {
                (Some(a), Some(b)) if self != Self::Divide && (self != Self::Power || b >= 0) => {
                    self.on_ints(a, b).map(Value::Int)
                }
                _ => self.on_floats(a.float()?, b.float()?).map(Value::Float),
            },
            _ if a.as_array().is_some() || b.as_array().is_some() || a.as_complex().and(b.as_complex()).is_some() => {
                self.on_arrays(a, b)
            }
            _ if matches!(self, Self::Minimum | Self::Maximum) => self.on_arrays(a, b),
            _ => self.on_collections(a, b),
        }
    }

    fn on_arrays(self, a: &Value, b: &Value) -> Outcome<Value> {
        let ([a, b], dtype) = operands(a, b)?;
        let pair = Pair::new(&a, &b)?;
        if a.dtype().is_complex() || b.dtype().is_complex() {
            let block = |positions| try_zip(&pair.block(positions), |a, b| self.on_complexes(a, b));
            let mut result = Array::rounded_blocks(dtype, &pair.shape, block)?.derived_from(leading(&a, &b));
            result.home = result.home.map(DType::complex);
            return Ok(result.into());
        }
        let result = match dtype {
            _ if self == Self::Divide || a.dtype().is_float() || b.dtype().is_float() => {
                self.on_float_arrays(&pair, dtype)
            }
            DType::Bool if let Some(mask) = self.on_masks(&pair) => mask,
            _ => self.on_int_arrays(&pair, leading(&a, &b).home),
        }?;
        let mut result = result.derived_from(leading(&a, &b));
        if a.home.and(b.home).is_some() && result.home.is_some_and(DType::is_float) {
            result.home =
                result.home.map(|home| [&a, &b].into_iter().filter_map(|it| it.home).fold(home, DType::promote));
        }
        if result.header.is_none() {
            result.header = [a, b].iter().filter(|it| it.shape() == result.shape()).find_map(|it| it.header.clone());
        }
        Ok(result.into())
    }

    fn on_collections(self, a: &Value, b: &Value) -> Outcome<Value> {
        let has = |set: &[Value], item: &Value| set.binary_search_by(|other| other.order(item)).is_ok();
        Ok(match (self, a, b) {
            (Self::Add, Value::Text(a), Value::Text(b)) => Value::text(&format!("{a}{b}")),
            (Self::Add, Value::Bytes(a), Value::Bytes(b)) => Value::Bytes([&**a, b].concat().into()),
            (Self::Add, Value::List(a), Value::List(b) | Value::Tuple(b)) => Value::List([&**a, b].concat().into()),
            (Self::Add, Value::Tuple(a), Value::List(b) | Value::Tuple(b)) => Value::Tuple([&**a, b].concat().into()),
            (Self::Multiply, Value::Text(text), Value::Int(times))
            | (Self::Multiply, Value::Int(times), Value::Text(text)) => {
                let times = Value::Int((*times).max(0)).count()?;
                super::checked_len(&[times, text.len()])?;
                Value::text(&text.repeat(times))
            }
            (Self::And | Self::Or | Self::Xor | Self::Subtract, Value::Set(a), Value::Set(b)) => {
                let kept = a.iter().chain(b.iter()).filter(|item| match self {
                    Self::And => has(a, item) && has(b, item),
                    Self::Xor => has(a, item) != has(b, item),
                    Self::Subtract => !has(b, item),
                    _ => true,
                });
                Value::set(kept.cloned().collect())
            }
            (Self::Or, Value::Record(a), Value::Record(b)) => {
                Value::dict_of_latest([&a.fields[..], &b.fields].concat())
            }
            _ => {
                let problem = Problem::new(format!("this operator doesn't apply to {} and {}", a.kind(), b.kind()));
                // Python repeats a list that NumPy would scale; guessing would check the wrong thing in silence.
                let help =
                    "write array(xs) * 2 or [v * 2 for v in xs] to compute with each item, tile(xs, 2) to repeat";
                let has_sequence = a.as_sequence().or(b.as_sequence()).is_some();
                return Err(if has_sequence { problem.help(help) } else { problem }.into());
            }
        })
    }
}

/// The operand whose home and header a result takes.
pub fn leading<'a>(a: &'a Array, b: &'a Array) -> &'a Array {
    let claim = |array: &Array| {
        (array.home.is_some(), array.home != Some(DType::Bool), array.len(), array.home.is_some_and(DType::is_float))
    };
    if claim(b) > claim(a) { b } else { a }
}

/// Two arrays that are combined element by element.
pub struct Pair {
    pub shape: Vec<usize>,
    /// Each has that shape, or a single element.
    pub sides: [Arc<Array>; 2],
}

impl Pair {
    pub fn new(a: &Arc<Array>, b: &Arc<Array>) -> Outcome<Self> {
        let shape = broadcast_shape(a.shape(), b.shape())?;
        let spread = |side: &Arc<Array>| match side.shape() == shape || side.len() == 1 {
            true => side.clone(),
            false => Arc::new(side.broadcast(&shape)),
        };
        Ok(Self { sides: [a, b].map(spread), shape })
    }

    pub fn block<T: Number>(&self, positions: Range<usize>) -> [Vec<T>; 2] {
        self.sides.each_ref().map(|side| side.elements().block(positions.clone()))
    }

    /// The narrowest of 16, 64 and 128 bits in which both sides' integers can be read.
    pub fn int_bits(&self) -> u32 {
        let bits = |side: &Arc<Array>| match side.dtype() {
            _ if side.len() == 1 && side.reach() <= i16::MAX.into() => 16,
            DType::Bool | DType::U8 | DType::I8 | DType::I16 => 16,
            DType::U64 => 128,
            _ => 64,
        };
        bits(&self.sides[0]).max(bits(&self.sides[1]))
    }
}

/// Applies a function to each number. Without `on_int`, integers become floats first.
pub fn map(value: &Value, on_int: Option<OnInt>, on_float: impl Fn(f64) -> f64) -> Outcome<Value> {
    match (value.plain(), on_int) {
        (Value::Bool(_) | Value::Int(_), Some(on_int)) => on_int(value.int()?).map(Value::Int).ok_or_else(overflow),
        (Value::Bool(_) | Value::Int(_) | Value::Float(_), _) => Ok(Value::Float(on_float(value.float()?))),
        _ => {
            let array = value.array()?;
            let floats = |positions| Ok(array.elements().block(positions).into_iter().map(&on_float).collect());
            let mapped = match on_int.filter(|_| !array.dtype().is_float()) {
                Some(on_int) => map_ints(&array, on_int)?,
                None => Array::rounded_blocks::<f64>(array.dtype(), array.shape(), floats)?,
            };
            Ok(mapped.derived_from(&array).into())
        }
    }
}

/// It gives None if the result overflows.
type OnInt<'a> = &'a dyn Fn(i128) -> Option<i128>;

fn map_ints(array: &Array, on_int: OnInt) -> Outcome<Array> {
    let mapped = |numbers: Vec<i128>| numbers.into_iter().map(on_int).collect::<Option<Vec<_>>>().ok_or_else(overflow);
    let elements = array.elements();
    // An image has far fewer levels than pixels, so each level is worked out once.
    if let Some([Value::Int(low), Value::Int(high)]) = elements.extremes()
        && high - low < array.len() as i128 / 4
        && let Ok(low) = i64::try_from(low).and_then(|low| i64::try_from(high).map(|_| low))
        && let Ok(levels) = mapped(Vec::from_iter(low.into()..=high))
        && let Some(dtype) =
            holding(levels.iter().map(|it| it.saturating_abs()).max().unwrap_or(0), array.len(), array.home)
    {
        let level = |number: i64| levels[(number - low) as usize] as i64;
        let block = |positions| Ok(elements.block(positions).into_iter().map(level).collect());
        return Array::from_blocks(dtype, array.shape().into(), block);
    }
    Array::from_wide_blocks(array.shape(), |positions| mapped(elements.block(positions)))
}

pub fn map_complexes(value: &Value, change: &dyn Fn(Complex) -> Complex) -> Outcome<Value> {
    let array = value.numbers()?;
    let block = |positions| Ok(array.elements().block(positions).into_iter().map(change).collect());
    Ok(Array::rounded_blocks(array.dtype(), array.shape(), block)?.derived_from(&array).into())
}

pub fn negate(value: &Value) -> Outcome<Value> {
    if value.is_complex() {
        return map_complexes(value, &|number| -number);
    }
    map(value, Some(&i128::checked_neg), |number| -number)
}

/// `~`: as in NumPy, a boolean is negated and an unsigned integer is taken from its dtype's maximum.
pub fn invert(value: &Value) -> Outcome<Value> {
    let array = value.array()?;
    if array.dtype().is_float() {
        return error("`~` needs integers or booleans, not floats");
    }
    if array.dtype() == DType::Bool {
        return Operator::Xor.apply(&Value::Array(array), &Value::Bool(true));
    }
    let ones = array.nominal().int_range().map_or(-1, |(low, high)| low + high);
    let ones = if value.as_int().is_some() { -1 } else { ones };
    map(value, Some(&|number| ones.checked_sub(number)), |number| number)
}
