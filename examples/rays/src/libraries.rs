//! The ray-triangle tests of two published crates.

use parry3d::query::RayCast;

use crate::{Triangle, Vector};

pub fn parry([a, b, c]: Triangle, origin: Vector, direction: Vector) -> bool {
    let ray = parry3d::query::Ray::new(origin.into(), direction.into());
    parry3d::shape::Triangle::new(a.into(), b.into(), c.into()).intersects_local_ray(&ray, f32::MAX)
}

/// bvh normalises the direction itself, and takes only hits at `t > f32::EPSILON`.
pub fn bvh(triangle: Triangle, origin: Vector, direction: Vector) -> bool {
    let ray = bvh::ray::Ray::<f32, 3>::new(origin.into(), direction.into());
    let [a, b, c] = triangle.map(nalgebra::Point3::from);
    // It culls back faces, so each winding is tried.
    ray.intersects_triangle(&a, &b, &c).distance.is_finite() || ray.intersects_triangle(&a, &c, &b).distance.is_finite()
}
