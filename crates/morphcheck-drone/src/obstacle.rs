//! Upright prisms: how far a body is from one, and where a ray meets it.

use serde::{Deserialize, Serialize};

use crate::vector::{Vector, ZERO, filled_in, minus, plus, times, turned};

/// Of a drone's body, which is an upright cylinder around its position.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Size {
    pub width: f64,
    pub height: f64,
}

impl Default for Size {
    fn default() -> Self {
        Self { width: 0.7, height: 0.4 }
    }
}

/// The simplest comes first. A wall is a thin box.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Shape {
    Cylinder,
    Box,
    Wall,
}

pub const SHAPES: [(&str, Shape); 3] = [("cylinder", Shape::Cylinder), ("box", Shape::Box), ("wall", Shape::Wall)];
pub const WALL_THICKNESS: f64 = 0.4;

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Obstacle {
    pub shape: Shape,
    /// The middle of its base, at the start.
    pub at: Vector,
    /// East, north and up, before it is turned. A cylinder's diameter is the first.
    pub size: Vector,
    /// Anticlockwise.
    #[serde(default)]
    pub degrees: f64,
    #[serde(default)]
    pub velocity: Vector,
}

impl Obstacle {
    pub fn cylinder(at: Vector, diameter: f64, height: f64) -> Self {
        Self { shape: Shape::Cylinder, at, size: [diameter, diameter, height], degrees: 0.0, velocity: ZERO }
    }

    pub fn body(position: Vector, size: Size) -> Self {
        Self::cylinder(minus(position, [0.0, 0.0, size.height / 2.0]), size.width, size.height)
    }

    pub fn noun(&self) -> &'static str {
        SHAPES.iter().find(|it| it.1 == self.shape).map_or("", |it| it.0)
    }

    pub fn name(&self) -> String {
        format!("{}{}", if self.moves() { "moving " } else { "" }, self.noun())
    }

    pub fn moves(&self) -> bool {
        self.velocity != ZERO
    }

    pub fn after(&self, seconds: f64) -> Self {
        Self { at: plus(self.at, times(self.velocity, seconds)), ..*self }
    }

    pub fn top(&self) -> f64 {
        self.at[2] + self.size[2]
    }

    /// Of the least circle around its footprint.
    pub fn radius(&self) -> f64 {
        let [length, width, _] = self.size;
        if self.shape == Shape::Cylinder { length / 2.0 } else { (length * length + width * width).sqrt() / 2.0 }
    }

    /// A point as seen from its middle, along its sides.
    pub fn local(&self, point: Vector) -> Vector {
        let offset = minus(point, self.at);
        if self.degrees == 0.0 { offset } else { turned(offset, -self.degrees.to_radians()) }
    }

    /// From a point to its footprint; negative inside.
    pub fn level_distance(&self, point: Vector) -> f64 {
        let [x, y, _] = self.local(point);
        match self.shape {
            Shape::Cylinder => (x * x + y * y).sqrt() - self.size[0] / 2.0,
            _ => beyond(x.abs() - self.size[0] / 2.0, y.abs() - self.size[1] / 2.0),
        }
    }

    /// From the surface of a drone's body to its own; zero or less where they touch.
    pub fn clearance(&self, position: Vector, body: Size) -> f64 {
        let upright = (self.at[2] - position[2]).max(position[2] - self.top()) - body.height / 2.0;
        beyond(self.level_distance(position) - body.width / 2.0, upright)
    }

    /// The stretch of a level ray that lies over its footprint. Both arguments are local, and the direction is a unit.
    pub fn crossing(&self, origin: Vector, direction: [f64; 2]) -> Option<(f64, f64)> {
        if self.shape == Shape::Cylinder {
            let nearest = -(origin[0] * direction[0] + origin[1] * direction[1]);
            let aside = origin[0] * direction[1] - origin[1] * direction[0];
            let half = self.size[0] * self.size[0] / 4.0 - aside * aside;
            return (half >= 0.0).then(|| (nearest - half.sqrt(), nearest + half.sqrt()));
        }
        let along = |axis: usize| slab(origin[axis], direction[axis], -self.size[axis] / 2.0, self.size[axis] / 2.0);
        let (first, second) = (along(0)?, along(1)?);
        Some((first.0.max(second.0), first.1.min(second.1))).filter(|(enter, leave)| enter <= leave)
    }

    /// Its footprint, as a closed line.
    pub fn outline(&self) -> Vec<Vector> {
        let [x, y, _] = times(self.size, 0.5);
        let corners = match self.shape {
            Shape::Cylinder => {
                Vec::from_iter((0..=32).map(|at| turned([x, 0.0, 0.0], f64::from(at * 360).to_radians() / 32.0)))
            }
            _ => vec![[x, y, 0.0], [-x, y, 0.0], [-x, -y, 0.0], [x, -y, 0.0], [x, y, 0.0]],
        };
        corners.into_iter().map(|corner| plus(self.at, turned(corner, self.degrees.to_radians()))).collect()
    }

    /// Between two footprints, to a few centimetres.
    pub fn gap(&self, other: &Self) -> f64 {
        let one_way =
            |a: &Self, b: &Self| filled_in(&a.outline(), 0.5).map(|it| b.level_distance(it)).fold(f64::MAX, f64::min);
        one_way(self, other).min(one_way(other, self))
    }
}

/// The distance to a corner, from how far a point lies beyond each of its two sides.
fn beyond(first: f64, second: f64) -> f64 {
    if first > 0.0 && second > 0.0 { (first * first + second * second).sqrt() } else { first.max(second) }
}

/// When something that starts at `start` and changes at `rate` lies between `low` and `high`.
pub fn slab(start: f64, rate: f64, low: f64, high: f64) -> Option<(f64, f64)> {
    if rate == 0.0 {
        return (low..=high).contains(&start).then_some((f64::NEG_INFINITY, f64::INFINITY));
    }
    let (first, second) = ((low - start) / rate, (high - start) / rate);
    Some((first.min(second), first.max(second)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_body_has_a_width_and_a_height() {
        let beam =
            Obstacle { shape: Shape::Box, at: [0.0, 0.0, 2.1], size: [2.0, 10.0, 1.0], degrees: 90.0, velocity: ZERO };
        assert!((beam.clearance([0.0, 3.0, 2.5], Size::default()) - 1.65).abs() < 1e-12);
        assert!(
            beam.clearance([4.0, 0.0, 2.0], Size::default()) < 0.0,
            "the beam is above the lidar, and not above the body"
        );
        assert!((beam.clearance([4.0, 0.0, 1.0], Size::default()) - 0.9).abs() < 1e-12);
        assert!((beam.clearance([0.0, 3.0, 2.5], Size { width: 2.0, height: 0.4 }) - 1.0).abs() < 1e-12);
    }

    #[test]
    fn crossed_walls_have_no_gap() {
        let wall = Obstacle { shape: Shape::Wall, at: ZERO, size: [0.4, 20.0, 5.0], degrees: 0.0, velocity: ZERO };
        assert!(wall.gap(&Obstacle { degrees: 90.0, ..wall }) < 0.1);
        assert!((wall.gap(&Obstacle { at: [5.0, 0.0, 0.0], ..wall }) - 4.6).abs() < 1e-9);
    }
}
