//! Places and directions: east, north and up.

use std::f64::consts::{PI, TAU};

pub type Vector = [f64; 3];

pub const ZERO: Vector = [0.0; 3];

pub fn plus(a: Vector, b: Vector) -> Vector {
    [a[0] + b[0], a[1] + b[1], a[2] + b[2]]
}

pub fn minus(a: Vector, b: Vector) -> Vector {
    [a[0] - b[0], a[1] - b[1], a[2] - b[2]]
}

pub fn times(a: Vector, factor: f64) -> Vector {
    a.map(|it| it * factor)
}

pub fn dot(a: Vector, b: Vector) -> f64 {
    a[0] * b[0] + a[1] * b[1] + a[2] * b[2]
}

pub fn length(a: Vector) -> f64 {
    dot(a, a).sqrt()
}

pub fn distance(a: Vector, b: Vector) -> f64 {
    length(minus(a, b))
}

pub fn between(a: Vector, b: Vector, share: f64) -> Vector {
    plus(a, times(minus(b, a), share))
}

pub fn no_longer_than(a: Vector, most: f64) -> Vector {
    if length(a) > most { times(a, most / length(a)) } else { a }
}

/// Anticlockwise about the vertical.
pub fn turned([x, y, z]: Vector, radians: f64) -> Vector {
    let (sin, cos) = radians.sin_cos();
    [x * cos - y * sin, x * sin + y * cos, z]
}

/// The same direction, within half a turn either way.
pub fn wrapped(radians: f64) -> f64 {
    (radians + PI).rem_euclid(TAU) - PI
}

/// Over the ground.
pub fn level_length(a: Vector) -> f64 {
    a[0].hypot(a[1])
}

pub fn bearing(from: Vector, to: Vector) -> f64 {
    (to[1] - from[1]).atan2(to[0] - from[0])
}

pub fn path_length(path: &[Vector]) -> f64 {
    path.windows(2).map(|leg| distance(leg[0], leg[1])).sum()
}

/// The path's own points, and enough between them that none lie further apart than `spacing`.
pub fn filled_in(path: &[Vector], spacing: f64) -> impl Iterator<Item = Vector> {
    let along = move |leg: &[Vector]| {
        let (from, to) = (leg[0], leg[1]);
        let steps = (distance(from, to) / spacing).ceil().clamp(1.0, 1e5);
        (0..steps as usize).map(move |step| between(from, to, step as f64 / steps))
    };
    path.windows(2).flat_map(along).chain(path.last().copied())
}

/// To a millimetre, and never minus zero.
pub fn tidy(number: f64) -> f64 {
    (number * 1000.0).round() / 1000.0 + 0.0
}
