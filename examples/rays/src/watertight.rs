//! Woop, Benthin and Wald's watertight test, without culling.
//!
//! Each vertex is moved into a frame where the ray is the z axis. Triangles that share an edge then compute its edge
//! function from the same rounded numbers, so a ray can't be outside both.

use crate::{Triangle, Vector};

pub fn hits(triangle: Triangle, origin: Vector, direction: Vector) -> bool {
    let longer = |best: usize, axis: usize| if direction[axis].abs() > direction[best].abs() { axis } else { best };
    let z = longer(longer(0, 1), 2);
    let (x, y) = ((z + 1) % 3, (z + 2) % 3);
    let shear = [direction[x] / direction[z], direction[y] / direction[z], 1.0 / direction[z]];
    let [a, b, c] = triangle.map(|vertex| {
        let moved = [x, y, z].map(|axis| vertex[axis] - origin[axis]);
        [moved[0] - shear[0] * moved[2], moved[1] - shear[1] * moved[2], shear[2] * moved[2]]
    });

    let edges = [(c, b), (a, c), (b, a)];
    let mut weights = edges.map(|(p, q)| p[0] * q[1] - p[1] * q[0]);
    // A zero may be rounding's doing. In double precision the products are exact, and so is the sign.
    if weights.contains(&0.0) {
        weights = edges.map(|(p, q)| (f64::from(p[0]) * f64::from(q[1]) - f64::from(p[1]) * f64::from(q[0])) as f32);
    }
    if weights.iter().any(|&weight| weight < 0.0) && weights.iter().any(|&weight| weight > 0.0) {
        return false;
    }
    let [u, v, w] = weights;
    let determinant = u + v + w;
    determinant != 0.0 && (u * a[2] + v * b[2] + w * c[2]) * determinant.signum() >= 0.0
}
