//! The user's program for one drone, as a process.

use morphcheck::results::FailureKind;
use morphcheck::words::brief;
use morphcheck_formula::driver::{Outside, Start};
use morphcheck_formula::{Fault, Halt};
use morphcheck_subject::{Launch, Limits, Process};
use serde_json::json;

use super::fleet::Fleet;
use crate::vehicle::Equipment;

/// The simulated seconds for which an armed vehicle may still take off, after its program has ended.
const LATE_TAKE_OFF: f64 = 10.0;
const SHOWN_LINES: usize = 12;

pub struct Pilot {
    pub process: Process,
    at: usize,
    limits: Limits,
    /// When it ended, by the fleet's clock.
    ended: Option<f64>,
}

/// The end of what was printed, to follow a message.
pub fn last_lines(printed: &str) -> String {
    let lines = Vec::from_iter(printed.lines().filter(|it| !it.trim().is_empty()));
    lines[lines.len().saturating_sub(SHOWN_LINES)..].iter().map(|line| format!("\nprinted: {line}")).collect()
}

/// How a drone's program is started. `own` fills in the placeholders that depend on the protocol.
pub fn launch<'a>(
    start: &Start<'a>,
    program: &Outside<'a>,
    equipment: &Equipment,
    (fleet, at): (&'a Fleet, usize),
    own: &dyn Fn(&str) -> String,
) -> Launch<'a> {
    let (drone, settings) = (&fleet.flight.mission.drones[at], &fleet.flight.mission.settings);
    let fill = |name: &str| match name {
        "coordinates" => {
            json!(Vec::from_iter(drone.route[1..].iter().map(|&it| equipment.origin.coordinates(it)))).to_string()
        }
        "height" => drone.route[0][2].to_string(),
        "speed" => json!(drone.speed).to_string(),
        "id" => drone.id.to_string(),
        "params" => json!(drone.all_params(settings)).to_string(),
        _ => own(name),
    };
    Launch {
        memory: program.memory,
        surroundings: program.surroundings,
        merges_errors: true,
        environment: &[("PYTHONUNBUFFERED", "1"), ("PYTHONDONTWRITEBYTECODE", "1")],
        network: Some(fleet.network(at).0),
        ..Launch::new((program.words)(&fill), start.folder)
    }
}

impl Pilot {
    pub fn start(launch: Launch, at: usize, start: &Start) -> Result<Self, Halt> {
        let limits = Limits { timeout: start.timeout, memory: launch.memory };
        Ok(Self { process: Process::start(launch)?, at, limits, ended: None })
    }

    pub fn fault(&self, fleet: &Fleet, kind: FailureKind, site: &str, message: String) -> Fault {
        let (id, time) = (fleet.flight.mission.drones[self.at].id, brief(fleet.flight.time()));
        Fault { traceback: format!("flying drone {id}, at {time} s"), ..Fault::new(kind, site, message) }
    }

    /// Tells the fleet if it has ended. That is a fault if it crashed, or left `missing_step` undone.
    pub fn check_ending(&mut self, fleet: &mut Fleet, missing_step: Option<&str>) -> Result<(), Fault> {
        let Some(exit) = self.process.exit else { return Ok(()) };
        if !exit.status.success() {
            let printed = self.process.take_prints();
            self.process.print(printed.as_bytes());
            let Fault { kind, site, message, signal, .. } = exit.fault(&printed, &self.limits);
            return Err(Fault { signal, ..self.fault(fleet, kind, &site, message) });
        }
        fleet.members[self.at].is_abandoned = true;
        let waited = fleet.clock() - *self.ended.get_or_insert(fleet.clock());
        match missing_step {
            Some("take off") if waited < LATE_TAKE_OFF => Ok(()),
            Some(step) => Err(self.fault(fleet, FailureKind::Crash, step, format!("ended, and did not {step}"))),
            None => Ok(()),
        }
    }

    pub fn printed(&mut self, fleet: &Fleet) -> String {
        self.process.take_prints() + &fleet.remarks(self.at)
    }
}
