//! The floats to which a float shrinks: those that are easier to read.

use super::floats::Float;
use crate::shrink::towards;

/// The shortest decimal that reads back as a finite float, without its sign: 120.0 has digits 12 and exponent 2.
struct Decimal {
    digits: String,
    exponent: i32,
}

impl Decimal {
    fn of(value: impl Float) -> Option<Self> {
        let text = format!("{value:e}");
        let (digits, exponent) = text.split_once('e')?;
        Some(Self { digits: digits.replace(['-', '.'], ""), exponent: exponent.parse().ok()? })
    }
}

/// Less is simpler, field by field. Every step of shrinking lowers it, so shrinking ends.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Complexity {
    is_nan: bool,
    is_infinite: bool,
    has_fraction: bool,
    digits: usize,
    exponent: u32,
    magnitude: u64,
    is_negative: bool,
}

fn complexity(value: impl Float) -> Complexity {
    let (wide, decimal) = (value.widen(), Decimal::of(value));
    Complexity {
        is_nan: wide.is_nan(),
        is_infinite: wide.is_infinite(),
        has_fraction: wide.fract() != 0.0,
        digits: decimal.as_ref().map_or(0, |it| it.digits.len()),
        exponent: decimal.map_or(0, |it| it.exponent.unsigned_abs()),
        magnitude: wide.abs().to_bits(),
        is_negative: wide.is_sign_negative(),
    }
}

/// Simpler floats than `value`, from near it and from `known`, the simplest first.
pub fn rounder<T: Float>(value: T, known: impl Iterator<Item = T>) -> Vec<T> {
    let wide = value.widen();
    let mut found = Vec::from_iter(known.chain([-wide, wide.floor(), wide.ceil()].map(T::narrow)));
    if let Some(Decimal { digits, exponent }) = Decimal::of(value) {
        let sign = if wide.is_sign_negative() { "-" } else { "" };
        let mut add = |number: i128, power: i128| found.extend(format!("{sign}{number}e{power}").parse::<T>().ok());
        let exponent = i128::from(exponent);
        let nearer = towards(exponent, 0);
        for kept in 1..=digits.len() {
            let (number, places): (i128, _) = (digits[..kept].parse().expect("they are digits"), kept as i128 - 1);
            add(number, exponent - places);
            add(number + 1, exponent - places);
            if kept == digits.len() {
                towards(number, 0).into_iter().for_each(|less| add(less, exponent - places));
                nearer.iter().for_each(|power| add(number, power - places));
            }
        }
        for power in nearer {
            [1, 9].into_iter().for_each(|digit| add(digit, power));
        }
    }
    let own = complexity(value);
    found.retain(|&other| complexity(other) < own);
    found.sort_by_cached_key(|&other| complexity(other));
    found.dedup_by_key(|other| other.rank());
    found
}
