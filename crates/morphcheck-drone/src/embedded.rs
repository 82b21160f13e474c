//! The built-in simulator: each drone is a point that follows its commanded velocity with a lag and a limit.

use morphcheck_formula::Halt;

use crate::lidar::Scanner;
use crate::mission::Mission;
use crate::obstacle::{Obstacle, Size};
use crate::vector::{ZERO, minus, no_longer_than, plus, times, wrapped};
use crate::world::{Body, Command, World};

/// The time constant of the velocity, in seconds. Gazebo's gains follow from this and from the limit.
pub const LAG: f64 = 0.4;
pub const MOST_ACCELERATION: f64 = 2.5;

pub struct Embedded {
    bodies: Vec<Body>,
    is_present: Vec<bool>,
    obstacles: Vec<Obstacle>,
    scanner: Scanner,
    size: Size,
    step: f64,
    /// The share of the velocity's error that one step takes away.
    response: f64,
    steps: u32,
}

impl Embedded {
    pub fn new(mission: &Mission) -> Self {
        let step = 1.0 / mission.settings.rate;
        let bodies = mission.drones.iter().map(|it| Body { position: it.route[0], velocity: ZERO, yaw: it.heading() });
        Self {
            bodies: bodies.collect(),
            is_present: vec![true; mission.drones.len()],
            obstacles: mission.obstacles.clone(),
            scanner: Scanner::new(&mission.settings.lidar),
            size: mission.settings.body,
            step,
            response: -(-step / LAG).exp_m1(),
            steps: 0,
        }
    }
}

impl World for Embedded {
    fn body(&self, drone: usize) -> Body {
        self.bodies[drone]
    }

    fn scan(&mut self, drone: usize, ranges: &mut [f64]) {
        let (Body { position, yaw, .. }, time) = (self.bodies[drone], f64::from(self.steps) * self.step);
        let others = (0..self.bodies.len()).filter(|&other| other != drone && self.is_present[other]);
        let others = others.map(|other| Obstacle::body(self.bodies[other].position, self.size));
        ranges.fill(f64::INFINITY);
        for obstacle in self.obstacles.iter().map(|it| it.after(time)).chain(others) {
            self.scanner.cast(position, yaw, &obstacle, ranges);
        }
    }

    fn advance(&mut self, commands: &[Option<Command>]) -> Result<(), Halt> {
        for ((body, is_present), wanted) in self.bodies.iter_mut().zip(&mut self.is_present).zip(commands) {
            *is_present = wanted.is_some();
            let Some(Command { velocity: wanted, yaw_rate }) = *wanted else { continue };
            let change =
                no_longer_than(times(minus(wanted, body.velocity), self.response), MOST_ACCELERATION * self.step);
            body.position = plus(body.position, times(plus(body.velocity, times(change, 0.5)), self.step));
            body.velocity = plus(body.velocity, change);
            if yaw_rate != 0.0 {
                body.yaw = wrapped(body.yaw + yaw_rate * self.step);
            }
        }
        self.steps += 1;
        Ok(())
    }

    fn put(&mut self, drone: usize, body: Body) {
        self.bodies[drone] = body;
    }
}
