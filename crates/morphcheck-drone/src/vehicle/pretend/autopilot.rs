//! What an ArduPilot copter does with its mode and its target, reduced to a velocity and a turn for each step.

use super::parameters::Parameters;
use crate::mavlink::frames::{Home, Origin};
use crate::mavlink::mode::{GUIDED, LAND, RETURN, STABILIZE};
use crate::mission::{Drone, TOP_SPEED};
use crate::vector::{Vector, ZERO, bearing, length, level_length, minus, no_longer_than, plus, times, wrapped};
use crate::vehicle::Phase;
use crate::world::{Body, Command};

/// In metres a second squared.
const BRAKING: f64 = 1.0;
const CLIMB_ACCELERATION: f64 = 1.0;
/// The seconds for which the motors idle after arming, and then spin up for a take-off.
const ARMING_DELAY: f64 = 2.0;
const SPIN_UP: f64 = 0.8;
/// Under so many metres it lands slowly.
const LOW: f64 = 10.0;
/// A return climbs at most so many metres for each that it is from home.
const RETURN_SLOPE: f64 = 3.0;
/// In metres.
const NEAR: f64 = 0.2;

/// What guided mode is doing. Its speeds go back to the parameters' whenever this changes.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Guidance {
    TakeOff,
    Position,
    #[default]
    Velocity,
    Both,
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Heading {
    /// Where it is going, unless `WP_YAW_BEHAVIOR` is 0.
    #[default]
    Course,
    /// Anticlockwise from east, at so many radians a second.
    Fixed {
        yaw: f64,
        rate: f64,
    },
    Turning(f64),
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Target {
    pub guidance: Guidance,
    pub place: Option<Vector>,
    pub velocity: Vector,
    pub heading: Heading,
}

/// In metres a second.
#[derive(Clone, Copy)]
pub struct Speeds {
    pub level: f64,
    pub up: f64,
    pub down: f64,
}

pub struct Autopilot {
    pub origin: Origin,
    pub home: Home,
    pub parameters: Parameters,
    pub body: Body,
    pub mode: u32,
    pub is_armed: bool,
    pub arming_time: f64,
    /// Its stored mission has come to a landing or a return, in this mode.
    pub plan_ending: Option<u32>,
    pub speeds: Speeds,
    /// Seconds since it was switched on.
    pub clock: f64,
    pub target: Target,
    target_time: f64,
    is_climbing: bool,
    start: Vector,
}

impl Autopilot {
    pub fn new(drone: &Drone, origin: Origin, parameters: Parameters) -> Self {
        let (start, home, speeds) = (drone.route[0], Home::below(drone.route[0]), parameters.speeds());
        let body = Body { position: home.0, velocity: ZERO, yaw: drone.heading() };
        let (is_armed, arming_time, plan_ending, clock, target, target_time, is_climbing) = Default::default();
        Self {
            origin,
            home,
            parameters,
            body,
            mode: STABILIZE,
            is_armed,
            arming_time,
            plan_ending,
            speeds,
            clock,
            target,
            target_time,
            is_climbing,
            start,
        }
    }

    pub fn lift(&mut self) {
        (self.mode, self.is_armed, self.body.position) = (GUIDED, true, self.start);
        self.aim(Target::default());
    }

    pub fn is_on_ground(&self) -> bool {
        self.body.position[2] <= 0.0
    }

    pub fn is_taking_off(&self) -> bool {
        self.is_climbing
    }

    pub fn is_coming_down(&self) -> bool {
        [RETURN, LAND].contains(&self.plan_ending.unwrap_or(self.mode)) && self.is_armed
    }

    pub fn set_mode(&mut self, mode: u32) {
        (self.mode, self.plan_ending, self.speeds) = (mode, None, self.parameters.speeds());
        self.aim(Target::default());
    }

    /// Any new target ends a take-off.
    pub fn aim(&mut self, target: Target) {
        if self.mode == GUIDED && target.guidance != self.target.guidance {
            self.speeds = self.parameters.speeds();
        }
        (self.target, self.target_time, self.is_climbing) = (target, self.clock, false);
    }

    pub fn take_off(&mut self, height: f64) {
        let place = Some([self.body.position[0], self.body.position[1], height]);
        self.aim(Target { guidance: Guidance::TakeOff, place, velocity: ZERO, heading: Heading::Turning(0.0) });
        self.is_climbing = true;
    }

    fn towards(&self, place: Vector, speed: f64) -> Vector {
        let offset = minus(place, self.body.position);
        let [east, north, up] = no_longer_than(offset, speed.min((2.0 * BRAKING * length(offset)).sqrt()));
        [east, north, up.clamp(-self.speeds.down, self.speeds.up)]
    }

    fn descent(&self) -> Vector {
        let slow = self.parameters.get("LAND_SPEED").max(30.0) / 100.0;
        [0.0, 0.0, -if self.body.position[2] < LOW { slow } else { self.speeds.down }]
    }

    /// It climbs, the less the nearer home it is, then flies there, and then lands.
    fn way_home(&self) -> Vector {
        let ([east, north, up], away) = (self.body.position, level_length(minus(self.home.0, self.body.position)));
        let height = (self.parameters.get("RTL_ALT") / 100.0).min(RETURN_SLOPE * away);
        let level = self.towards([self.home.0[0], self.home.0[1], up], self.speeds.level);
        match away {
            ..NEAR => plus(level, self.descent()),
            _ if up < height - NEAR => self.towards([east, north, height], self.speeds.up),
            _ => level,
        }
    }

    pub fn wanted_velocity(&self) -> Vector {
        match self.plan_ending.unwrap_or(self.mode) {
            _ if self.is_on_ground() => return ZERO,
            _ if !self.is_armed => return [0.0, 0.0, -TOP_SPEED],
            RETURN => return self.way_home(),
            LAND => return self.descent(),
            _ => {}
        }
        let speed = if self.is_climbing { self.speeds.up } else { self.speeds.level };
        let velocity = if self.is_target_stale() { ZERO } else { self.target.velocity };
        let pull = self.target.place.map_or(ZERO, |it| self.towards(it, speed));
        no_longer_than(plus(velocity, pull), TOP_SPEED)
    }

    fn is_target_stale(&self) -> bool {
        self.clock - self.target_time > self.parameters.get("GUID_TIMEOUT").max(0.1) + 1e-9
    }

    /// The fastest that it turns to a heading, in radians a second.
    pub fn slew(&self) -> f64 {
        (self.parameters.get("ATC_SLEW_YAW") / 100.0).to_radians()
    }

    fn wanted_yaw_rate(&self, velocity: Vector, step: f64) -> f64 {
        let towards = |yaw: f64, rate: f64| (wrapped(yaw - self.body.yaw) / step).clamp(-rate, rate);
        let is_on_course =
            level_length(velocity) > 0.05 * self.speeds.level && self.parameters.get("WP_YAW_BEHAVIOR") != 0.0;
        match self.target.heading {
            _ if self.is_on_ground() || self.is_coming_down() => 0.0,
            Heading::Course if is_on_course => towards(bearing(ZERO, velocity), self.slew()),
            Heading::Fixed { yaw, rate } => towards(yaw, rate),
            Heading::Turning(rate) if !self.is_target_stale() => rate,
            _ => 0.0,
        }
    }

    /// Of a take-off, which the simulator has no part in.
    fn climb(&mut self, step: f64) {
        let left = self.target.place.map_or(0.0, |it| it[2]) - self.body.position[2];
        if self.clock - self.target_time.max(self.arming_time + ARMING_DELAY) > SPIN_UP {
            let fastest = self.speeds.up.min((2.0 * CLIMB_ACCELERATION * left).sqrt());
            let rate = fastest.min(self.body.velocity[2] + CLIMB_ACCELERATION * step);
            self.is_climbing = rate * step < left;
            self.body.position[2] += left.min(rate * step);
            self.body.velocity[2] = if self.is_climbing { rate } else { 0.0 };
        }
    }

    /// Lets `step` seconds pass. Before and after its flight it moves just as it is told.
    pub fn pass(&mut self, step: f64, phase: Phase) -> Command {
        let velocity = self.wanted_velocity();
        let yaw_rate = self.wanted_yaw_rate(velocity, step);
        self.clock += step;
        match phase {
            Phase::Waiting => {}
            Phase::Flying => {
                self.is_climbing &= self.target.place.is_some_and(|it| it[2] - self.body.position[2] > NEAR)
            }
            _ if self.is_climbing => self.climb(step),
            _ => {
                let [east, north, up] = plus(self.body.position, times(velocity, step));
                let yaw = if yaw_rate == 0.0 { self.body.yaw } else { wrapped(self.body.yaw + yaw_rate * step) };
                self.body = Body { position: [east, north, up.max(0.0)], velocity, yaw };
                self.is_armed &= !(self.is_coming_down() && self.is_on_ground());
            }
        }
        let patience = Some(self.parameters.get("DISARM_DELAY")).filter(|it| *it > 0.0).unwrap_or(f64::INFINITY);
        self.is_armed &= !self.is_on_ground() || self.is_climbing || self.clock - self.arming_time < patience;
        Command { velocity, yaw_rate }
    }
}
