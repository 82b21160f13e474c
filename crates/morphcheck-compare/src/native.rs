//! Calls for a C or C++ function, which has `args` in place of a signature.

use std::ops::RangeInclusive;

use morphcheck::random::Stream;
use morphcheck_discover::{Arguments, Signature};
use morphcheck_subject::NativeParameter;
use morphcheck_value::{Array, DType, Value};

use crate::signatures::Binding;

const NATIVE_SIDES: [usize; 8] = [3, 1, 2, 4, 5, 8, 13, 17];
const FIRST_CALLS: usize = 64;
/// A changed constant of this size may be the length of a block. So many of them are taken for one.
const BLOCK_LENGTHS: RangeInclusive<i128> = 17..=100_000;
const MOST_BLOCK_LENGTHS: usize = 3;

/// As a native function takes them: cast to its types, and each there, since it has no defaults. None if they don't fit.
pub fn fitted(
    arguments: &Arguments,
    signature: &Signature,
    binding: &Binding,
    native: &[NativeParameter],
) -> Option<Arguments> {
    let one = |(at, value): (usize, &Option<Value>)| {
        let Some(wanted) = binding.0[at].map(|it| &native[it]) else { return Some(None) };
        if !wanted.takes_any_numbers() {
            return Some(Some(value.as_ref().or(signature.parameters[at].default.as_ref())?.clone()));
        }
        let array = value
            .as_ref()
            .or(signature.parameters[at].default.as_ref())?
            .numbers()
            .ok()
            .filter(|it| it.shape().len() == wanted.rank)?;
        let cast = Array::from_bytes(array.dtype(), array.shape().to_vec(), array.bytes().to_vec())
            .cast(wanted.dtype.unwrap_or(array.dtype()))
            .ok()?;
        Some(Some(match value {
            Some(Value::List(_)) => Value::from(cast).to_lists(),
            _ if wanted.rank == 0 => cast.item(0),
            _ => cast.into(),
        }))
    };
    arguments.iter().enumerate().map(one).collect()
}

/// Calls for a native function, from its `args` and the constants of the changed lines.
pub fn of_native(native: &[NativeParameter], literals: &[Value], seed: u64) -> Vec<Arguments> {
    let call = |turn: usize, long: Option<usize>| {
        let mut rng = Stream::new(seed).named("native").at(turn as u64);
        let sides = [0, 1, 2]
            .map(|_| if turn < 4 { NATIVE_SIDES[turn] } else { NATIVE_SIDES[rng.usize(..NATIVE_SIDES.len())] });
        let argument = |it: &NativeParameter| {
            let sides = long.filter(|_| it.rank == 1).map_or(sides, |length| [length; 3]);
            if let Some(value) = it.sample(&mut rng, sides[0]) {
                return Some(value);
            }
            let (dtype, shape) =
                (it.dtype.unwrap_or(DType::U8), Vec::from_iter(sides.iter().cycle().take(it.rank).copied()));
            let (low, high) = dtype
                .int_range()
                .map_or((-4.0, 4.0), |(low, high)| ((low as f64).max(-99.0), (high as f64).min(255.0)));
            // A number may be a size, and the first calls should be ones that any function takes.
            let (low, high) = if it.rank == 0 || (turn.is_multiple_of(2) && long.is_none()) {
                (low.max(1.0).min(high), high.min(4.0 + turn as f64))
            } else if turn.is_multiple_of(2) {
                // A sum over a block overflows first so.
                (high, high)
            } else {
                (low, high)
            };
            let number =
                |_| Some(low + rng.f64() * (high - low)).map(|it| if dtype.is_float() { it } else { it.round() });
            let numbers = Vec::from_iter((0..shape.iter().product()).filter_map(number));
            let array = Array::from_floats(dtype, shape, &numbers).ok()?;
            Some(if it.rank == 0 { array.item(0) } else { array.into() })
        };
        native.iter().map(argument).collect()
    };
    let has_sequence = native.iter().any(|it| it.rank == 1);
    let lengths = literals.iter().filter_map(Value::as_int).filter(|it| has_sequence && BLOCK_LENGTHS.contains(it));
    let long = lengths.take(MOST_BLOCK_LENGTHS).flat_map(|it| [0, 1].map(|turn| call(turn, Some(it as usize + 1))));
    (0..FIRST_CALLS).map(|turn| call(turn, None)).chain(long).collect()
}
