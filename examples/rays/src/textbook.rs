//! Möller and Trumbore's test, without culling.

use crate::{Triangle, Vector};

fn minus(a: Vector, b: Vector) -> Vector {
    [a[0] - b[0], a[1] - b[1], a[2] - b[2]]
}

fn dot(a: Vector, b: Vector) -> f32 {
    a[0] * b[0] + a[1] * b[1] + a[2] * b[2]
}

fn cross(a: Vector, b: Vector) -> Vector {
    [a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]]
}

pub fn hits([a, b, c]: Triangle, origin: Vector, direction: Vector) -> bool {
    let (first_edge, second_edge) = (minus(b, a), minus(c, a));
    let p = cross(direction, second_edge);
    let determinant = dot(first_edge, p);
    if determinant.abs() < f32::EPSILON {
        return false;
    }
    let (inverse, offset) = (1.0 / determinant, minus(origin, a));
    let u = dot(offset, p) * inverse;
    if !(0.0..=1.0).contains(&u) {
        return false;
    }
    let q = cross(offset, first_edge);
    let v = dot(direction, q) * inverse;
    v >= 0.0 && u + v <= 1.0 && dot(second_edge, q) * inverse >= 0.0
}
