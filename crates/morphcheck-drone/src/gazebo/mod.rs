//! Gazebo as a world. It runs in a supervised process for each flight, so the binary doesn't link it.

mod bridge;
mod plan;
mod raster;
mod sdf;

use std::time::Duration;

use morphcheck_formula::Halt;
use serde::Serialize;
use serde_json::json;

use crate::mission::Mission;
use crate::world::{Body, Command, World};
use bridge::Bridge;
use plan::Plan;

/// How long Gazebo may take, unless the suite's timeout is longer.
const TIME_TO_START: Duration = Duration::from_secs(120);
const TIME_TO_STEP: Duration = Duration::from_secs(30);
/// Position, velocity and yaw.
const BODY_NUMBERS: usize = 7;

pub struct Gazebo {
    bridge: Bridge,
    bodies: Vec<Body>,
    scans: Vec<Vec<f64>>,
    /// By drone: where it is to be set down, as the next step begins.
    put: Vec<Option<Body>>,
    timeout: Duration,
}

impl Gazebo {
    pub fn start(mission: &Mission, timeout: Duration) -> Result<Self, Halt> {
        let (plan, count) = (Plan::new(mission)?, mission.drones.len());
        let mut gazebo = Self {
            bridge: Bridge::start()?,
            bodies: vec![Body::default(); count],
            scans: vec![vec![f64::INFINITY; mission.settings.lidar.ray_count()]; count],
            put: vec![None; count],
            timeout,
        };
        gazebo.exchange(&plan, &Vec::from_iter(0..count), TIME_TO_START)?;
        Ok(gazebo)
    }

    fn exchange(&mut self, line: &impl Serialize, present: &[usize], timeout: Duration) -> Result<(), Halt> {
        let each = BODY_NUMBERS + self.scans[0].len();
        let answer = self.bridge.ask(line, each * present.len(), timeout.max(self.timeout))?;
        for (&drone, numbers) in present.iter().zip(answer.chunks(each)) {
            let vector = |at: usize| [numbers[at], numbers[at + 1], numbers[at + 2]];
            self.bodies[drone] = Body { position: vector(0), velocity: vector(3), yaw: numbers[6] };
            // What is too near to measure comes as minus infinity.
            self.scans[drone] = numbers[BODY_NUMBERS..].iter().map(|range| range.max(0.0)).collect();
        }
        Ok(())
    }
}

impl World for Gazebo {
    fn body(&self, drone: usize) -> Body {
        self.bodies[drone]
    }

    fn scan(&mut self, drone: usize, ranges: &mut [f64]) {
        ranges.copy_from_slice(&self.scans[drone]);
    }

    fn advance(&mut self, commands: &[Option<Command>]) -> Result<(), Halt> {
        let present = Vec::from_iter((0..commands.len()).filter(|&drone| commands[drone].is_some()));
        let order = |(command, put): (&Option<Command>, &mut Option<Body>)| {
            let put = put.take().map(|it| (it.position, it.yaw));
            command.map(|it| json!({ "velocity": it.velocity, "yaw_rate": it.yaw_rate, "put": put }))
        };
        let orders = Vec::from_iter(commands.iter().zip(&mut self.put).map(order));
        self.exchange(&orders, &present, TIME_TO_STEP)
    }

    fn put(&mut self, drone: usize, body: Body) {
        (self.bodies[drone], self.put[drone]) = (body, Some(body));
    }
}
