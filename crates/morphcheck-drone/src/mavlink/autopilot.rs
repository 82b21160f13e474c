//! What an ArduPilot copter does with its mode and its target, reduced to a velocity for each step.

use std::f64::consts::FRAC_PI_2;

use super::frames::{Home, wrapped};
use crate::mission::{Drone, TOP_SPEED};
use crate::vector::{Vector, ZERO, distance, length, minus, no_longer_than, plus, times};
use crate::world::Body;

pub const STABILIZE: u32 = 0;
pub const GUIDED: u32 = 4;
pub const RETURN: u32 = 6;
pub const LAND: u32 = 9;
/// Altitude hold, loiter, position hold and brake. With no pilot, each stands still.
pub const STILL_MODES: [u32; 4] = [2, 5, 16, 17];

/// In metres or radians a second.
const CLIMB: f64 = 2.5;
const DESCENT: f64 = 1.5;
const TURN: f64 = FRAC_PI_2;
const BRAKING: f64 = 1.0;
/// The seconds for which a velocity holds.
const VELOCITY_LIFE: f64 = 3.0;

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Stage {
    #[default]
    Grounded,
    /// On its way to the start of its route, where the simulator takes over.
    Climbing,
    Simulated,
    /// Its flight is judged, and it moves just as it is told, so that the program can finish.
    Released,
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Target {
    pub place: Option<Vector>,
    pub velocity: Vector,
    /// Anticlockwise from east, like the turn.
    pub yaw: Option<f64>,
    pub turn: f64,
}

#[derive(Default)]
pub struct Autopilot {
    pub home: Home,
    pub body: Body,
    pub mode: u32,
    pub is_armed: bool,
    pub stage: Stage,
    /// Towards a place.
    pub speed: f64,
    /// Seconds since it was switched on.
    pub clock: f64,
    pub target: Target,
    target_time: f64,
    start: Vector,
}

impl Autopilot {
    pub fn new(drone: &Drone) -> Self {
        let (start, home) = (drone.route[0], Home([drone.route[0][0], drone.route[0][1], 0.0]));
        let body = Body { position: home.0, velocity: ZERO, yaw: drone.heading() };
        Self { home, body, mode: STABILIZE, speed: drone.speed, start, ..Self::default() }
    }

    pub fn is_on_ground(&self) -> bool {
        self.stage != Stage::Climbing && self.body.position[2] <= 0.0
    }

    pub fn is_coming_down(&self) -> bool {
        [RETURN, LAND].contains(&self.mode) || !self.is_armed
    }

    pub fn aim(&mut self, target: Target) {
        (self.target, self.target_time) = (target, self.clock);
    }

    fn towards(&self, place: Vector, speed: f64) -> Vector {
        let offset = minus(place, self.body.position);
        let [east, north, up] = no_longer_than(offset, speed.min((2.0 * BRAKING * length(offset)).sqrt()));
        [east, north, up.clamp(-DESCENT, CLIMB)]
    }

    pub fn wanted_velocity(&self) -> Vector {
        if self.is_on_ground() || (self.is_coming_down() && self.stage != Stage::Released) {
            return ZERO;
        }
        let over_home = [self.home.0[0], self.home.0[1], self.body.position[2]];
        if self.mode == RETURN && self.is_armed && distance(over_home, self.body.position) > 0.2 {
            return self.towards(over_home, TOP_SPEED);
        }
        if self.is_coming_down() {
            return [0.0, 0.0, -DESCENT];
        }
        let velocity = if self.is_target_stale() { ZERO } else { self.target.velocity };
        no_longer_than(plus(velocity, self.target.place.map_or(ZERO, |it| self.towards(it, self.speed))), TOP_SPEED)
    }

    fn is_target_stale(&self) -> bool {
        self.clock - self.target_time > VELOCITY_LIFE
    }

    /// Lets `step` seconds pass. Drones climb together, so a climb waits until `may_climb`.
    pub fn pass(&mut self, step: f64, may_climb: bool) {
        self.clock += step;
        if !self.is_on_ground() {
            let turn = if self.is_target_stale() { 0.0 } else { self.target.turn * step };
            let turn = self.target.yaw.map_or(turn, |yaw| wrapped(yaw - self.body.yaw));
            self.body.yaw = wrapped(self.body.yaw + turn.clamp(-TURN * step, TURN * step));
        }
        let position = match self.stage {
            Stage::Climbing if may_climb => {
                [self.start[0], self.start[1], (self.body.position[2] + CLIMB * step).min(self.start[2])]
            }
            Stage::Released => {
                let [east, north, up] = plus(self.body.position, times(self.wanted_velocity(), step));
                [east, north, up.max(0.0)]
            }
            _ => return,
        };
        (self.body.position, self.body.velocity) = (position, times(minus(position, self.body.position), 1.0 / step));
        self.is_armed &= !(self.is_coming_down() && self.is_on_ground());
    }

    pub fn is_at_start(&self) -> bool {
        self.stage == Stage::Climbing && self.body.position == self.start
    }
}
