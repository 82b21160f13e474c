//! One flight of a mission, in any simulator and for any sort of controller: it adds wind, noise and latency, and judges.

use std::collections::VecDeque;
use std::f64::consts::{PI, TAU};

use morphcheck::random::{Rng, Stream};
use morphcheck_formula::Halt;
use morphcheck_formula::driver::Start;
use morphcheck_value::Value;

use crate::log::{Ending, Log};
use crate::mission::{Mission, TOP_SPEED};
use crate::obstacle::Obstacle;
use crate::vector::{Vector, ZERO, between, distance, length, no_longer_than, plus, times, turned};
use crate::world::{self, Body, Command, World};

/// Contact is looked for at least this often along a step, in metres, and twice in a body's height or width.
const CONTACT_SPACING: f64 = 0.2;
/// In radians a second.
const TOP_YAW_RATE: f64 = PI;
/// How long a gust lasts, in seconds.
const GUST_TIME: f64 = 2.0;

/// What a controller asks for in one step.
#[derive(Clone, Copy, Debug, Default)]
pub struct Steering {
    pub velocity: Vector,
    pub yaw_rate: f64,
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
    delayed: VecDeque<Command>,
}

pub struct Flight {
    pub mission: Mission,
    world: Box<dyn World>,
    logs: Vec<Log>,
    disturbances: Vec<Disturbance>,
    steerings: Vec<Steering>,
    /// Where physics of their own have brought drones in this step.
    carried: Vec<(usize, Body)>,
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
            delayed: vec![Command::default(); settings.latency_steps()].into(),
        };
        let mut flight = Self {
            world: world::open(&mission, start)?,
            logs: mission.drones.iter().map(|drone| Log::new(drone, settings)).collect(),
            disturbances: mission.drones.iter().map(|drone| disturbance(drone.id)).collect(),
            steerings: vec![Steering::default(); mission.drones.len()],
            carried: Vec::new(),
            ranges: vec![0.0; settings.lidar.ray_count()],
            steps: 0,
            mission,
        };
        flight.observe();
        Ok(flight)
    }

    /// Begins again from where the drones' take-offs have ended.
    pub fn begin_at(&mut self, bodies: &[Body]) {
        for (at, (drone, body)) in self.mission.drones.iter().zip(bodies).enumerate() {
            self.world.put(at, *body);
            self.logs[at] = Log::new(drone, &self.mission.settings);
            self.logs[at].position = body.position;
        }
        self.observe();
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

    pub fn leg(&self, drone: usize) -> usize {
        self.logs[drone].leg()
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

    /// The next step ends with the drone there, however it is steered.
    pub fn carry(&mut self, drone: usize, body: Body) {
        self.carried.push((drone, body));
    }

    /// The wind and the present gust.
    pub fn air(&self, drone: usize) -> Vector {
        plus(self.mission.settings.wind, turned(self.disturbances[drone].gust, self.mission.drones[drone].heading()))
    }

    pub fn advance(&mut self) -> Result<(), Halt> {
        let commands = Vec::from_iter((0..self.logs.len()).map(|it| self.is_flying(it).then(|| self.disturbed(it))));
        self.world.advance(&commands)?;
        self.carried.drain(..).for_each(|(drone, body)| self.world.put(drone, body));
        self.steps += 1;
        self.observe();
        Ok(())
    }

    fn disturbed(&mut self, drone: usize) -> Command {
        let (settings, own) = (&self.mission.settings, &mut self.disturbances[drone]);
        let Steering { velocity, yaw_rate, .. } = self.steerings[drone];
        let (velocity, yaw_rate) = (no_longer_than(velocity, TOP_SPEED), yaw_rate.clamp(-TOP_YAW_RATE, TOP_YAW_RATE));
        own.delayed.push_back(Command { velocity, yaw_rate });
        let Command { velocity, yaw_rate } = own.delayed.pop_front().unwrap_or_default();
        let calm = plus(velocity, settings.wind);
        if settings.gusts == 0.0 {
            return Command { velocity: calm, yaw_rate };
        }
        let kept = (-1.0 / (settings.rate * GUST_TIME)).exp();
        let fresh = [normal(&mut own.for_gusts), normal(&mut own.for_gusts), 0.0];
        own.gust = plus(times(own.gust, kept), times(fresh, settings.gusts * (1.0 - kept * kept).sqrt()));
        Command { velocity: plus(calm, turned(own.gust, self.mission.drones[drone].heading())), yaw_rate }
    }

    /// Logs the step that has just ended.
    fn observe(&mut self) {
        let moves = Vec::from_iter(self.flying().map(|it| (it, self.logs[it].position, self.body(it).position)));
        let (now, step) = (self.time(), 1.0 / self.mission.settings.rate);
        let speeds = self.mission.obstacles.iter().map(|it| length(it.velocity) * step);
        let furthest = moves.iter().map(|&(_, from, to)| distance(from, to)).chain(speeds).fold(0.0, f64::max);
        let size = self.mission.settings.body;
        let spacing = CONTACT_SPACING.min(size.width.min(size.height) / 2.0);
        let parts = (2.0 * furthest / spacing).ceil().clamp(1.0, 1000.0);
        for &(drone, from, to) in &moves {
            let (mut clearance, mut hit) = (f64::INFINITY, None);
            for part in 1..=parts as u32 {
                let share = f64::from(part) / parts;
                let (position, time) = (between(from, to, share), (now - (1.0 - share) * step).max(0.0));
                let mut meet = |gap: f64, noun: &dyn Fn() -> &'static str| {
                    clearance = clearance.min(gap.max(0.0));
                    if gap <= 0.0 {
                        hit.get_or_insert_with(noun);
                    }
                };
                for it in &self.mission.obstacles {
                    meet(it.after(time).clearance(position, size), &|| it.noun());
                }
                for &(_, from, to) in moves.iter().filter(|it| it.0 != drone) {
                    meet(Obstacle::body(between(from, to, share), size).clearance(position, size), &|| "drone");
                }
                if position[2] <= size.height / 2.0 {
                    meet(0.0, &|| "ground");
                }
            }
            let (body, simulator_decides) = (self.world.body(drone), self.steerings[drone].reached.is_none());
            self.logs[drone].record_position(now, body, clearance, hit, simulator_decides);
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

    /// The point of its route that it has left behind.
    pub fn last_point(&self, drone: usize) -> Vector {
        self.logs[drone].last_point()
    }
}
