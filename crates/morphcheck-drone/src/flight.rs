//! One flight of a mission, in any simulator and for any sort of controller: it adds wind, noise and latency, and judges.

use std::collections::VecDeque;
use std::f64::consts::TAU;

use morphcheck::random::{Rng, Stream};
use morphcheck_formula::Halt;
use morphcheck_formula::driver::Start;
use morphcheck_value::Value;

use crate::log::{Ending, Log};
use crate::mission::{Mission, TOP_SPEED};
use crate::obstacle::{BODY_HEIGHT, Obstacle};
use crate::vector::{Vector, ZERO, between, distance, length, no_longer_than, plus, times, turned};
use crate::world::{self, Body, World};

/// Contact is looked for at least this often along a step, in metres, which is less than a body is high.
const CONTACT_SPACING: f64 = 0.2;
/// How long a gust lasts, in seconds.
const GUST_TIME: f64 = 2.0;

/// What a controller asks for in one step.
#[derive(Clone, Copy, Debug, Default)]
pub struct Steering {
    pub velocity: Vector,
    pub avoiding: bool,
    /// Whether the waypoint is reached. If the controller doesn't say, the simulator decides.
    pub reached: Option<bool>,
}

struct Disturbance {
    for_scans: Rng,
    for_gusts: Rng,
    /// Ahead, left and up, so that it turns with the scene.
    gust: Vector,
    /// The commands that are on their way, oldest first.
    delayed: VecDeque<Vector>,
}

pub struct Flight {
    pub mission: Mission,
    world: Box<dyn World>,
    logs: Vec<Log>,
    disturbances: Vec<Disturbance>,
    steerings: Vec<Steering>,
    ranges: Vec<f64>,
    steps: u32,
}

fn normal(rng: &mut Rng) -> f64 {
    (-2.0 * (1.0 - rng.f64()).ln()).sqrt() * (TAU * rng.f64()).cos()
}

impl Flight {
    pub fn new(mission: Mission, start: &Start) -> Result<Self, Halt> {
        let settings = &mission.settings;
        let stream = Stream::new(u64::from(start.turn) << 32 | u64::from(settings.seed));
        let disturbance = |id: u32| Disturbance {
            for_scans: stream.named("scans").at(id.into()),
            for_gusts: stream.named("gusts").at(id.into()),
            gust: ZERO,
            delayed: vec![ZERO; (settings.latency * settings.rate).round() as usize].into(),
        };
        let mut flight = Self {
            world: world::open(&mission, start)?,
            logs: mission.drones.iter().map(|drone| Log::new(drone, settings)).collect(),
            disturbances: mission.drones.iter().map(|drone| disturbance(drone.id)).collect(),
            steerings: vec![Steering::default(); mission.drones.len()],
            ranges: vec![0.0; settings.lidar.ray_count()],
            steps: 0,
            mission,
        };
        flight.observe();
        Ok(flight)
    }

    pub fn time(&self) -> f64 {
        f64::from(self.steps) / self.mission.settings.rate
    }

    pub fn is_flying(&self, drone: usize) -> bool {
        self.logs[drone].ending.is_none()
    }

    pub fn flying(&self) -> impl Iterator<Item = usize> {
        (0..self.logs.len()).filter(|&drone| self.is_flying(drone))
    }

    pub fn body(&self, drone: usize) -> Body {
        self.world.body(drone)
    }

    pub fn goal(&self, drone: usize) -> Vector {
        self.logs[drone].goal()
    }

    pub fn scan(&mut self, drone: usize) -> &[f64] {
        self.world.scan(drone, &mut self.ranges);
        let noise = self.mission.settings.noise;
        if noise > 0.0 {
            // Each ray has a draw of its own, so that what one meets doesn't change the others' noise.
            let stream = Stream::new(self.disturbances[drone].for_scans.u64(..));
            for (ray, range) in self.ranges.iter_mut().enumerate().filter(|(_, range)| range.is_finite()) {
                *range = (*range + noise * normal(&mut stream.at(ray as u64))).max(0.0);
            }
        }
        &self.ranges
    }

    /// The steering stays in force until the next call.
    pub fn steer(&mut self, drone: usize, steering: Steering) {
        self.steerings[drone] = steering;
        let time = self.time();
        self.logs[drone].record_steering(&steering, time);
    }

    pub fn advance(&mut self) -> Result<(), Halt> {
        let velocities = Vec::from_iter((0..self.logs.len()).map(|it| self.is_flying(it).then(|| self.disturbed(it))));
        self.world.advance(&velocities)?;
        self.steps += 1;
        self.observe();
        Ok(())
    }

    fn disturbed(&mut self, drone: usize) -> Vector {
        let (settings, own) = (&self.mission.settings, &mut self.disturbances[drone]);
        own.delayed.push_back(no_longer_than(self.steerings[drone].velocity, TOP_SPEED));
        let calm = plus(own.delayed.pop_front().unwrap_or(ZERO), settings.wind);
        if settings.gusts == 0.0 {
            return calm;
        }
        let kept = (-1.0 / (settings.rate * GUST_TIME)).exp();
        let fresh = [normal(&mut own.for_gusts), normal(&mut own.for_gusts), 0.0];
        own.gust = plus(times(own.gust, kept), times(fresh, settings.gusts * (1.0 - kept * kept).sqrt()));
        plus(calm, turned(own.gust, self.mission.drones[drone].heading()))
    }

    /// Logs the step that has just ended.
    fn observe(&mut self) {
        let moves = Vec::from_iter(self.flying().map(|it| (it, self.logs[it].position, self.body(it).position)));
        let (now, step) = (self.time(), 1.0 / self.mission.settings.rate);
        let speeds = self.mission.obstacles.iter().map(|it| length(it.velocity) * step);
        let furthest = moves.iter().map(|&(_, from, to)| distance(from, to)).chain(speeds).fold(0.0, f64::max);
        let parts = (2.0 * furthest / CONTACT_SPACING).ceil().clamp(1.0, 1000.0);
        for &(drone, from, to) in &moves {
            let clearance_at = |part: u32| {
                let share = f64::from(part) / parts;
                let (position, time) = (between(from, to, share), (now - (1.0 - share) * step).max(0.0));
                let others =
                    moves.iter().filter(|it| it.0 != drone).map(|it| Obstacle::body(between(it.1, it.2, share)));
                let all = self.mission.obstacles.iter().map(|it| it.after(time)).chain(others);
                let is_grounded = position[2] <= BODY_HEIGHT / 2.0;
                all.map(|it| it.clearance(position)).fold(if is_grounded { 0.0 } else { f64::INFINITY }, f64::min)
            };
            let clearance = (1..=parts as u32).map(clearance_at).fold(f64::INFINITY, f64::min).max(0.0);
            self.logs[drone].record_position(now, to, clearance, self.steerings[drone].reached.is_none());
        }
    }

    pub fn result(&self) -> Value {
        let mut logs = Vec::from_iter(&self.logs);
        logs.sort_by_key(|log| log.id);
        Log::summary(&logs)
    }

    pub fn has_finished(&self, drone: usize) -> bool {
        self.logs[drone].ending == Some(Ending::Finished)
    }

    /// Whether it is within so many metres of the point of its route that it has left behind.
    pub fn is_near_last(&self, drone: usize, metres: f64) -> bool {
        distance(self.logs[drone].last_point(), self.logs[drone].position) < metres
    }
}
