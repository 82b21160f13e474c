//! Edits that aim at one comparison: its other operand put where the first came from, or a number moved to close the gap.

use morphcheck_value::Value;

use super::edits::{LONGEST, number_like};
use super::spots::{self, Path};

/// Of each sort, so many places in a case are tried.
const MOST_PLACES: usize = 16;

/// Numbers of a case, each with how far it has moved.
pub type Moves = Vec<(Path, f64)>;

pub fn is_number(value: &Value) -> bool {
    matches!(value, Value::Int(_) | Value::Float(_))
}

/// The first number less the second. Large integers may differ by less than floats can tell.
pub fn difference([a, b]: &[Value; 2]) -> Option<f64> {
    match (a, b) {
        (Value::Int(a), Value::Int(b)) => a.checked_sub(*b).map(|it| it as f64),
        _ if is_number(a) && is_number(b) => Some(a.as_float()? - b.as_float()?).filter(|it| it.is_finite()),
        _ => None,
    }
}

/// How far two unequal operands are from being equal.
pub fn gap(pair: &[Value; 2]) -> f64 {
    match (difference(pair), spots::bytes_of(&pair[0]), spots::bytes_of(&pair[1])) {
        (Some(difference), ..) => difference.abs(),
        (_, Some(a), Some(b)) => (a.len().max(b.len()) - a.iter().zip(&b).filter(|(a, b)| a == b).count()) as f64,
        _ => f64::MAX,
    }
}

/// The number itself, and the next on each side: an ordering is true of only one of them.
fn around(number: &Value) -> Vec<Value> {
    match *number {
        Value::Int(it) => [0, 1, -1].map(|step| Value::Int(it.saturating_add(step))).into(),
        // The nearest steps would be lost in a float32.
        Value::Float(it) => {
            [it, it.next_up(), it.next_down(), it * (1.0 + 2e-7), it * (1.0 - 2e-7)].map(Value::Float).into()
        }
        _ => Vec::new(),
    }
}

/// As C's bits may be read: signed, and not.
fn readings(number: &Value, bits: u32) -> Vec<Value> {
    let unsigned = number.as_int().filter(|&it| it < 0 && bits > 0).map(|it| Value::Int(it + (1 << bits)));
    [number.clone()].into_iter().chain(unsigned).collect()
}

/// The ways in which two operands may stand among bytes.
fn encodings(from: &Value, to: &Value) -> Vec<[Vec<u8>; 2]> {
    let (Value::Int(a), Value::Int(b)) = (from, to) else {
        return Vec::from_iter(spots::bytes_of(from).zip(spots::bytes_of(to)).map(Into::into));
    };
    let mut found = vec![[a, b].map(|it| it.to_string().into_bytes())];
    let fits = |size: &usize| [a, b].iter().all(|it| (-(1 << (8 * size - 1))..1 << (8 * size)).contains(*it));
    for size in [2, 4, 8].into_iter().filter(fits).take(2) {
        found.push([a, b].map(|it| it.to_le_bytes()[..size].to_vec()));
        found.push([a, b].map(|it| it.to_be_bytes()[16 - size..].to_vec()));
    }
    found
}

fn spliced(spot: &Value, encodings: &[[Vec<u8>; 2]], are_numbers: bool) -> Vec<Value> {
    let (Some(bytes), mut found) = (spots::bytes_of(spot), Vec::new()) else { return Vec::new() };
    // Text holds a number only in digits.
    for [from, to] in encodings.iter().take(if are_numbers && spot.as_text().is_some() { 1 } else { usize::MAX }) {
        let is_there = |&at: &usize| bytes[at..].get(..from.len()).is_some_and(|it| it.eq_ignore_ascii_case(from));
        let places = match from.len() {
            0 => vec![0, bytes.len()],
            _ => (0..bytes.len()).filter(is_there).take(MOST_PLACES).collect(),
        };
        found.extend(
            places
                .into_iter()
                .flat_map(|at| spots::from_bytes(spot, [&bytes[..at], to, &bytes[at + from.len()..]].concat())),
        );
    }
    found
}

/// Cases with `to` wherever `from` is: as a value, as a length, or among bytes. `all` are the case's spots.
pub fn replacements(case: &Value, all: &[(Path, Value)], [from, to]: [&Value; 2], bits: u32) -> Vec<Value> {
    let (olds, news, encodings) = (readings(from, bits), readings(to, bits), encodings(from, to));
    let (mut exact, mut near, mut matched) = (Vec::new(), Vec::new(), 0);
    for (path, spot) in all {
        let is_same = |old: &Value| {
            spot.order(old).is_eq() || matches!(spot, Value::Float(it) if old.as_float() == Some((*it as f32).into()))
        };
        if is_number(spot) && matched < MOST_PLACES && olds.iter().any(is_same) {
            matched += 1;
            for new in news.iter().filter_map(|it| number_like(spot, it)) {
                let mut all = around(&new).into_iter().map(|it| (path, it));
                exact.extend(all.next());
                near.extend(all);
            }
        } else if spot == from && std::mem::discriminant(from) == std::mem::discriminant(to) && !is_number(from) {
            exact.push((path, to.clone()));
        } else if !is_number(spot) {
            exact.extend(
                spliced(spot, &encodings, is_number(from)).into_iter().take(4 * MOST_PLACES).map(|it| (path, it)),
            );
            let axes = spots::lengths(spot).into_iter().enumerate().filter(|it| Value::from(it.1) == *from);
            let lengths =
                Vec::from_iter(around(to).iter().filter_map(|it| it.count().ok()).filter(|&it| it <= 4 * LONGEST));
            for (axis, _) in axes {
                let longer = lengths.iter().filter(|&&it| it * spot.weight() <= 1 << 18);
                exact.extend(longer.filter_map(|&length| Some((path, spots::resized(spot, axis, length)?))));
            }
        }
    }
    exact.into_iter().chain(near).filter_map(|(path, new)| spots::put(case, path, new)).collect()
}

/// The case after so many times these moves, and the moves that this took once integers were rounded.
pub fn moved(case: &Value, moves: &Moves, times: f64) -> Option<(Value, Moves)> {
    let (mut case, mut made) = (case.clone(), Moves::new());
    for (path, step) in moves {
        let (old, step) = (spots::get(&case, path)?, Some(step * times).filter(|it| it.abs() < 1e30)?);
        let new = match old {
            Value::Int(number) => {
                Value::Int(number.checked_add(step.round() as i128).filter(|it| it.unsigned_abs() < 1 << 120)?)
            }
            Value::Float(number) => Value::Float(number + step),
            _ => return None,
        };
        made.push((path.clone(), difference(&[new.clone(), old]).filter(|it| *it != 0.0)?));
        case = spots::put(&case, path, new)?;
    }
    Some((case, made))
}

/// With the bits of a moved integer flipped in which the operands differ, as for `k ^ mask == key`.
pub fn flipped(case: &Value, moves: &Moves, [a, b]: &[Value; 2]) -> Option<Value> {
    let ([(path, _)], Value::Int(a), Value::Int(b)) = (&moves[..], a, b) else { return None };
    let Value::Int(old) = spots::get(case, path)? else { return None };
    spots::put(case, path, Value::Int(old ^ a ^ b))
}
