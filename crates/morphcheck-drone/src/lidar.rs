//! Casts a lidar's rays at obstacles. A scan lists one ring after another, each anticlockwise.

use std::f64::consts::TAU;

use crate::mission::Lidar;
use crate::obstacle::{Obstacle, slab};
use crate::vector::{Vector, bearing, distance, plus, turned};

pub struct Scanner {
    range: f64,
    offset: Vector,
    /// Where the first ray points, if the rays go all round.
    circle_from: Option<f64>,
    /// Of one ring's rays, from the nose.
    directions: Vec<[f64; 2]>,
    /// Each ring's rise, and its length, for a metre over the ground.
    rings: Vec<(f64, f64)>,
}

impl Lidar {
    pub fn ray_count(&self) -> usize {
        self.rays * self.elevations.len()
    }

    /// From where the lidar faces. A circle begins there; any other field of view lies evenly to both sides.
    pub fn own_angle(&self, ray: usize) -> f64 {
        match self.fov {
            None => TAU * ray as f64 / self.rays as f64,
            Some(_) if self.rays == 1 => 0.0,
            Some(degrees) => degrees.to_radians() * (ray as f64 / (self.rays - 1) as f64 - 0.5),
        }
    }

    /// From the nose.
    pub fn ray_angles(&self) -> impl Iterator<Item = f64> {
        (0..self.ray_count()).map(|ray| self.mount.to_radians() + self.own_angle(ray % self.rays))
    }

    /// The part of a scan that is its most level ring.
    pub fn level_ring<'a>(&self, ranges: &'a [f64]) -> &'a [f64] {
        let rings = self.elevations.iter().zip(ranges.chunks(self.rays));
        rings.min_by(|a, b| a.0.abs().total_cmp(&b.0.abs())).map_or(&[], |ring| ring.1)
    }

    /// Whether it sees more to one side than to the other.
    pub fn is_lopsided(&self) -> bool {
        // A circle's rays need only fall between their mirror images.
        let period = if self.fov.is_some() { 180.0 } else { 180.0 / self.rays as f64 };
        let turns = self.mount / period;
        self.offset[1] != 0.0 || (turns - turns.round()).abs() > 1e-9
    }

    pub fn ray_elevations(&self) -> impl Iterator<Item = f64> {
        (0..self.ray_count()).map(|ray| self.elevations[ray / self.rays].to_radians())
    }
}

impl Scanner {
    pub fn new(lidar: &Lidar) -> Self {
        let ring = |degrees: &f64| (degrees.to_radians().tan(), 1.0 / degrees.to_radians().cos());
        Self {
            range: lidar.range,
            offset: lidar.offset,
            circle_from: lidar.fov.is_none().then(|| lidar.mount.to_radians()),
            directions: lidar.ray_angles().take(lidar.rays).map(|angle| [angle.cos(), angle.sin()]).collect(),
            rings: lidar.elevations.iter().map(ring).collect(),
        }
    }

    /// Shortens the ranges of those rays that meet the obstacle.
    pub fn cast(&self, position: Vector, yaw: f64, obstacle: &Obstacle, ranges: &mut [f64]) {
        let position = if self.offset == [0.0; 3] { position } else { plus(position, turned(self.offset, yaw)) };
        let (away, radius) = (distance(position, [obstacle.at[0], obstacle.at[1], position[2]]), obstacle.radius());
        if away - radius > self.range {
            return;
        }
        // Only the rays towards the circle around it can meet it.
        let count = self.directions.len();
        let rays = |radians: f64| radians * count as f64 / TAU;
        let middle = rays(bearing(position, obstacle.at) - yaw - self.circle_from.unwrap_or(0.0));
        let half = rays((radius / away).asin()) + 1.0;
        let (first, span) = match away > radius && self.circle_from.is_some() {
            true => (((middle - half) as i64 - 1).rem_euclid(count as i64) as usize, (2.0 * half) as usize + 3),
            false => (0, count),
        };
        let (origin, (sin, cos)) = (obstacle.local(position), (yaw - obstacle.degrees.to_radians()).sin_cos());
        for (ring, &(rise, stretch)) in ranges.chunks_mut(count).zip(&self.rings) {
            let Some((above_base, below_top)) = slab(origin[2], rise, 0.0, obstacle.size[2]) else { continue };
            for ray in (first..count).chain(0..first).take(span) {
                let [x, y] = self.directions[ray];
                let Some((enter, leave)) = obstacle.crossing(origin, [x * cos - y * sin, x * sin + y * cos]) else {
                    continue;
                };
                let hit = enter.max(above_base).max(0.0);
                if hit <= leave.min(below_top) && hit * stretch <= self.range {
                    ring[ray] = ring[ray].min(hit * stretch);
                }
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use morphcheck::random::Rng;

    use super::*;
    use crate::obstacle::SHAPES;
    use crate::vector::{ZERO, times};

    /// Creeps along the ray in steps that can't pass through the obstacle.
    fn marched(position: Vector, direction: Vector, obstacle: &Obstacle) -> f64 {
        let mut travelled = 0.0;
        while travelled <= 30.0 {
            let point = plus(position, times(direction, travelled));
            let gap = obstacle.level_distance(point).max(obstacle.at[2] - point[2]).max(point[2] - obstacle.top());
            if gap < 1e-7 {
                return travelled;
            }
            travelled += gap;
        }
        f64::INFINITY
    }

    #[test]
    fn every_ray_agrees_with_a_march_along_it() {
        let plain = Lidar { rays: 90, elevations: vec![-20.0, 0.0, 35.0], ..Lidar::default() };
        let mounted = Lidar { mount: -70.0, offset: [0.2, -0.1, 0.15], ..plain.clone() };
        let lidars = [plain.clone(), plain, mounted.clone(), Lidar { fov: Some(200.0), ..mounted }];
        let (mut rng, mut hits) = (Rng::with_seed(1), 0);
        for round in 0..300 {
            let lidar = &lidars[round % 4];
            let mut draw = |low: f64, high: f64| low + (high - low) * rng.f64();
            let (at, size) =
                ([draw(-20.0, 20.0), draw(-20.0, 20.0), draw(0.0, 3.0)], [(); 3].map(|()| draw(0.3, 15.0)));
            let obstacle =
                Obstacle { shape: SHAPES[round % 3].1, at, size, degrees: draw(-400.0, 400.0), velocity: ZERO };
            let (position, yaw) = ([0.0, 0.0, draw(1.0, 6.0)], draw(-7.0, 7.0));
            let mut ranges = vec![f64::INFINITY; lidar.ray_count()];
            Scanner::new(lidar).cast(position, yaw, &obstacle, &mut ranges);
            for ((range, angle), up) in ranges.into_iter().zip(lidar.ray_angles()).zip(lidar.ray_elevations()) {
                let direction = [(yaw + angle).cos() * up.cos(), (yaw + angle).sin() * up.cos(), up.sin()];
                let expected = marched(plus(position, turned(lidar.offset, yaw)), direction, &obstacle);
                assert!(range == expected || (range - expected).abs() < 1e-3, "{range} for {expected}: {obstacle:?}");
                hits += usize::from(range.is_finite());
            }
        }
        assert!(hits > 3000);
    }
}
