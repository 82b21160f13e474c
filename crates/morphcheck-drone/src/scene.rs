//! Missions that are made from other missions.

use crate::mission::{Drone, Mission};
use crate::obstacle::Obstacle;
use crate::vector::{Vector, ZERO, distance, filled_in, minus, plus, turned};

/// North is mirrored to south, then the scene is turned about the origin, and then it is moved.
#[derive(Clone, Copy, Default)]
pub struct Motion {
    pub mirrors: bool,
    pub degrees: f64,
    pub offset: Vector,
}

/// The routes go ahead and to the left, in metres, and each obstacle turns by degrees, since a face may be met head-on.
/// The largest are wider than the gap between two rays at 10 m.
const NUDGES: [[f64; 3]; 6] = [
    [0.0, 0.3, 0.0],
    [0.0, -0.3, 0.0],
    [0.04, 0.05, 1.7],
    [-0.07, -0.05, -1.7],
    [0.013, 1e-3, 0.0],
    [-0.021, -1e-3, 0.0],
];

impl Motion {
    fn direction(&self, [x, y, z]: Vector) -> Vector {
        turned([x, if self.mirrors { -y } else { y }, z], self.degrees.to_radians())
    }

    pub fn point(&self, point: Vector) -> Vector {
        plus(self.direction(point), self.offset)
    }

    pub fn mission(&self, mut mission: Mission) -> Mission {
        mission.drones.iter_mut().flat_map(|drone| &mut drone.route).for_each(|point| *point = self.point(*point));
        for obstacle in &mut mission.obstacles {
            (obstacle.at, obstacle.velocity) = (self.point(obstacle.at), self.direction(obstacle.velocity));
            obstacle.degrees = self.degrees + if self.mirrors { -obstacle.degrees } else { obstacle.degrees };
        }
        mission.settings.wind = self.direction(mission.settings.wind);
        mission
    }
}

impl Mission {
    pub fn with_each_drone(mut self, change: impl FnMut(&mut Drone)) -> Self {
        self.drones.iter_mut().for_each(change);
        self
    }

    pub fn nudged(&self) -> impl Iterator<Item = Self> {
        NUDGES.into_iter().map(|[ahead, left, degrees]| {
            let mut nudged = self.clone();
            nudged.obstacles.iter_mut().for_each(|it| it.degrees += degrees);
            nudged.with_each_drone(|drone| {
                // Drones that fly abreast must not move alike.
                let share = 1.0 / (1.0 + 0.4 * f64::from(drone.id % 4));
                let shift = turned([ahead * share, left * share, 0.0], drone.heading());
                drone.route.iter_mut().for_each(|point| *point = plus(*point, shift));
            })
        })
    }

    /// Whether the scene is symmetric about the line of the first leg. A drone that goes round must break that symmetry.
    pub fn is_symmetric(&self) -> bool {
        let (start, heading) = (self.drones[0].route[0], self.drones[0].heading().to_degrees());
        let turn = Motion { mirrors: true, degrees: 2.0 * heading, offset: ZERO };
        let image = Motion { offset: minus(start, turn.point(start)), ..turn }.mission(self.clone());
        let is_near = |a: Vector, b: Vector| distance(a, b) < 0.01;
        let is_alike = |a: &Obstacle, b: &Obstacle| {
            is_near(a.velocity, b.velocity)
                && a.top() == b.top()
                && is_near(a.at, b.at)
                && a.outline().into_iter().all(|it| b.level_distance(it).abs() < 0.01)
        };
        self.points().zip(image.points()).all(|(a, b)| is_near(a, b))
            && is_near(self.settings.wind, image.settings.wind)
            && self.obstacles.iter().all(|own| image.obstacles.iter().any(|it| is_alike(own, it)))
    }

    /// The first drone on its first leg, with no obstacles, and a twin `apart` to its left.
    pub fn side_by_side(mut self, apart: f64) -> Self {
        let first = Drone { id: 0, route: self.drones[0].route[..2].into(), ..self.drones[0].clone() };
        let shift = turned([0.0, apart, 0.0], first.heading());
        let twin = Drone { id: 1, route: first.route.iter().map(|&it| plus(it, shift)).collect(), ..first.clone() };
        (self.drones, self.obstacles) = (vec![first, twin], Vec::new());
        self
    }

    /// Whether a straight route would run into a fixed obstacle that a planar lidar sees.
    pub fn is_blocked(&self) -> bool {
        let is_within =
            |point: Vector, it: &Obstacle| (it.at[2]..=it.top()).contains(&point[2]) && it.level_distance(point) <= 0.0;
        let mut points = self.drones.iter().flat_map(|drone| filled_in(&drone.route, 0.2));
        points.any(|point| self.obstacles.iter().any(|it| !it.moves() && is_within(point, it)))
    }

    /// With a post near the first drone's start, in sight of it but half as far again as any influence reaches.
    pub fn with_far_obstacle(mut self, paths: &[Vec<Vector>]) -> Option<Self> {
        const DIAMETER: f64 = 2.0;
        let influence = self.drones.iter().map(|drone| drone.influence[1]).fold(0.0, f64::max);
        let (first, away) = (&self.drones[0], 1.5 * influence + DIAMETER);
        let places = [1.0, 1.5, 3.0].into_iter().flat_map(|further| {
            [180.0, 135.0, 225.0, 90.0, 270.0_f64].map(|degrees| {
                plus(first.route[0], turned([further * away + 0.5, 0.0, 0.0], first.heading() + degrees.to_radians()))
            })
        });
        let is_far =
            |&at: &Vector| paths.iter().flatten().all(|&point| distance([point[0], point[1], at[2]], at) >= away);
        let at = places.into_iter().find(is_far)?;
        self.obstacles.push(Obstacle::cylinder([at[0], at[1], 0.0], DIAMETER, at[2] + 5.0));
        Some(self)
    }
}
