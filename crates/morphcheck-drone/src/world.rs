//! What a simulator does: it moves bodies and takes scans. Noise, latency and judging lie outside it, in `flight`.

use morphcheck_formula::Halt;
use morphcheck_formula::driver::{Simulator, Start};

use crate::embedded::Embedded;
use crate::gazebo::Gazebo;
use crate::mission::Mission;
use crate::vector::Vector;

pub const GAZEBO: Simulator = Simulator { name: "gazebo", is_slow: true };
pub const SIMULATORS: &[Simulator] = &[Simulator { name: "embedded", is_slow: false }, GAZEBO];

#[derive(Clone, Copy, Debug, Default)]
pub struct Body {
    pub position: Vector,
    pub velocity: Vector,
    pub yaw: f64,
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Command {
    pub velocity: Vector,
    /// In radians a second, anticlockwise.
    pub yaw_rate: f64,
}

/// Drones go by their positions in the mission's list. Each starts at rest at the start of its route.
pub trait World {
    fn body(&self, drone: usize) -> Body;

    /// Fills in the present scan, which sees the obstacles and the other drones, and not the ground.
    fn scan(&mut self, drone: usize, ranges: &mut [f64]);

    /// Runs for one step of the mission's rate. A drone without a command has left the scene for good.
    fn advance(&mut self, commands: &[Option<Command>]) -> Result<(), Halt>;

    /// Sets a drone down where something else has brought it.
    fn put(&mut self, drone: usize, body: Body);
}

pub fn open(mission: &Mission, start: &Start) -> Result<Box<dyn World>, Halt> {
    Ok(match start.simulator {
        Some(GAZEBO) => Box::new(Gazebo::start(mission, start.timeout)?),
        _ => Box::new(Embedded::new(mission)),
    })
}
