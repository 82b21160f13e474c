//! The vehicles of one flight: they take off, are flown and judged together, and are then released.

use morphcheck_formula::driver::{Outside, Start};
use morphcheck_formula::{Blame, Problem};
use morphcheck_subject::{Limits, Network};

use crate::flight::{Flight, Steering};
use crate::mavlink::sectors::Sectors;
use crate::mission::Mission;
use crate::vector::{ZERO, bearing, distance, level_length, minus, wrapped};
use crate::vehicle::firmware::{Firmware, Setup};
use crate::vehicle::pretend::Pretend;
use crate::vehicle::{Abort, Equipment, Phase, STILL, Vehicle};
use crate::world::{Command, GAZEBO};

/// A manoeuvre begins when the wanted course is so many degrees off the waypoint, and ends when it is under half that.
const OFF_COURSE: f64 = 15.0;
/// Within so many metres of a waypoint the course says nothing.
const NEAR: f64 = 3.0;
/// A take-off that is cut short counts once there are so many metres under the body.
const ALOFT: f64 = 0.1;
/// One that goes on so many metres past the start of its route is flown and judged from there.
const OVERSHOOT: f64 = 0.5;
/// A landing is over so many seconds before the ground, which would else count as a collision.
const TOUCHDOWN: f64 = 0.5;
/// The simulated seconds that a program gets to land and end, once its drone has finished.
const GRACE: f64 = 20.0;

pub struct Member {
    pub vehicle: Box<dyn Vehicle>,
    pub phase: Phase,
    /// When that began, by the fleet's clock.
    since: f64,
    pub ranges: Vec<f64>,
    pub sectors: Sectors,
    /// Its program has ended.
    pub is_abandoned: bool,
    is_avoiding: bool,
    was_armed: bool,
}

pub struct Fleet {
    pub members: Vec<Member>,
    pub flight: Flight,
    pub steps: u64,
    /// One for all the drones, or one for each.
    networks: Vec<Network>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Company {
    /// The programs can reach each other.
    Together,
    /// Each program has a network to itself.
    Apart,
    /// There are no programs.
    None,
}

pub fn needs_namespace(what: &str) -> Abort {
    let problem = Problem::new(format!("{what} needs a network namespace, and this system allows none"))
        .help("allow unprivileged user namespaces; in a container, add --security-opt seccomp=unconfined");
    Problem { blame: Blame::System, ..problem }.into()
}

impl Fleet {
    pub fn new(start: &Start, program: &Outside, equipment: &Equipment, company: Company) -> Result<Self, Abort> {
        let mission = Mission::given(start)?;
        if equipment.autopilot.is_some() && start.simulator == Some(GAZEBO) {
            return Err(Abort::misused(
                "has an `autopilot`, whose physics are morphcheck's own, so it can't fly in Gazebo",
            ));
        }
        let count = if company == Company::Apart { mission.drones.len() } else { 1 };
        let networks = (0..count).map(|_| Network::open(program.surroundings)).collect::<Result<_, _>>()?;
        let mut fleet = Self { members: Vec::new(), flight: Flight::new(mission, start)?, steps: 0, networks };
        for (at, drone) in fleet.flight.mission.drones.iter().enumerate() {
            let ((network, instance), settings) = (fleet.network(at), &fleet.flight.mission.settings);
            let vehicle: Box<dyn Vehicle> = match &equipment.autopilot {
                None => Box::new(Pretend::new(drone, settings, equipment)?),
                Some(_) if !network.is_private() => return Err(needs_namespace("the firmware")),
                Some(path) => {
                    let firmware = &if path.components().count() > 1 { start.folder.join(path) } else { path.clone() };
                    let (avoids, patience) =
                        (company == Company::None, Limits { timeout: start.timeout, memory: None }.startup());
                    let setup = Setup { firmware, equipment, program, network, instance, avoids, patience };
                    Box::new(Firmware::start(drone, settings, &setup)?)
                }
            };
            let (phase, sectors) = (Phase::Starting, Sectors::clear(&settings.lidar));
            let (since, ranges, is_abandoned, is_avoiding, was_armed) = Default::default();
            fleet.members.push(Member { vehicle, phase, since, ranges, sectors, is_abandoned, is_avoiding, was_armed });
        }
        (0..fleet.members.len()).for_each(|at| fleet.scan(at));
        Ok(fleet)
    }

    /// A drone's network, and its number there.
    pub fn network(&self, at: usize) -> (&Network, usize) {
        if self.networks.len() == 1 { (&self.networks[0], at) } else { (&self.networks[at], 0) }
    }

    /// The simulated seconds since the programs were started. The flight's own begin when all have taken off.
    pub fn clock(&self) -> f64 {
        self.steps as f64 / self.flight.mission.settings.rate
    }

    pub fn is_judged(&self) -> bool {
        self.members.iter().all(|it| it.phase == Phase::Released)
    }

    /// Whether a drone is judged, and its program has had the time to end.
    pub fn is_done(&self, at: usize) -> bool {
        let member = &self.members[at];
        member.phase == Phase::Released
            && (member.is_abandoned || self.clock() - member.since > GRACE || !self.flight.has_finished(at))
    }

    /// What a drone's program has yet to do for it to leave the ground.
    pub fn missing_step(&self, at: usize) -> Option<&'static str> {
        let (member, status) = (&self.members[at], self.members[at].vehicle.status());
        let is_grounded = member.phase == Phase::Starting && !status.is_taking_off;
        is_grounded.then_some(match (status.is_armed, member.was_armed) {
            (true, _) => "take off",
            (false, true) => "keep its vehicle armed and take off",
            (false, false) => "arm its vehicle",
        })
    }

    pub fn remarks(&self, at: usize) -> String {
        let id = self.flight.mission.drones[at].id;
        self.members[at].vehicle.remarks().0.iter().map(|it| format!("vehicle of drone {id}: {it}\n")).collect()
    }

    fn enter(&mut self, at: usize, phase: Phase) {
        (self.members[at].phase, self.members[at].since) = (phase, self.clock());
    }

    /// Before its flight a lidar looks from the start of the route, and after it sees nothing.
    fn scan(&mut self, at: usize) {
        let member = &mut self.members[at];
        match member.phase {
            Phase::Released => member.ranges.fill(f64::INFINITY),
            _ => self.flight.scan(at).clone_into(&mut member.ranges),
        }
        member.sectors = Sectors::new(&self.flight.mission.settings.lidar, &member.ranges);
    }

    /// The flight begins once every drone has taken off.
    fn await_take_offs(&mut self) {
        let lowest = self.flight.mission.settings.body.height / 2.0 + ALOFT;
        for at in 0..self.members.len() {
            let (member, status) = (&self.members[at], self.members[at].vehicle.status());
            let needed =
                if status.is_taking_off { self.flight.mission.drones[at].route[0][2] + OVERSHOOT } else { lowest };
            if member.phase == Phase::Starting && status.body.position[2] >= needed - 1e-9 {
                self.enter(at, Phase::Waiting);
            }
        }
        if self.members.iter().all(|it| it.phase == Phase::Waiting) {
            self.flight.begin_at(&Vec::from_iter(self.members.iter().map(|it| it.vehicle.status().body)));
            (0..self.members.len()).for_each(|at| self.enter(at, Phase::Flying));
        }
    }

    fn steer(&mut self, at: usize, command: Option<Command>) {
        let (member, flight) = (&mut self.members[at], &mut self.flight);
        let (status, position) = (member.vehicle.status(), flight.body(at).position);
        let way = minus(flight.goal(at), position);
        if !status.is_coming_down
            && level_length(status.course) > STILL
            && level_length(way) > NEAR
            && distance(flight.last_point(at), position) >= NEAR
        {
            let off = wrapped(bearing(ZERO, status.course) - bearing(ZERO, way)).abs().to_degrees();
            member.is_avoiding = off > if member.is_avoiding { OFF_COURSE / 2.0 } else { OFF_COURSE };
        }
        let Command { velocity, yaw_rate } = command.unwrap_or_default();
        let steering = Steering { velocity, yaw_rate, avoiding: member.is_avoiding, reached: None };
        flight.steer(at, steering);
        // To land or to end is to claim that the route is flown.
        let settings = &flight.mission.settings;
        let is_low = position[2] + (TOUCHDOWN + 1.0 / settings.rate) * flight.body(at).velocity[2].min(0.0)
            < settings.body.height;
        let has_ended = member.is_abandoned && status.is_armed && status.is_idle && status.has_stopped;
        while ((status.is_coming_down && is_low) || has_ended) && flight.is_flying(at) {
            flight.steer(at, Steering { reached: Some(true), ..steering });
        }
        if command.is_none() {
            flight.carry(at, status.body);
        }
    }

    pub fn step(&mut self) -> Result<(), Abort> {
        if self.members.iter().any(|it| matches!(it.phase, Phase::Starting | Phase::Waiting)) {
            self.await_take_offs();
        }
        let mut is_moved = Vec::new();
        for at in 0..self.members.len() {
            let member = &mut self.members[at];
            let command = member.vehicle.pass(member.phase, self.flight.air(at))?;
            member.was_armed |= member.vehicle.status().is_armed;
            is_moved.push(command.is_some());
            if member.phase == Phase::Flying && self.flight.is_flying(at) {
                self.steer(at, command);
            }
        }
        if self.flight.flying().any(|at| self.members[at].phase == Phase::Flying) {
            self.flight.advance()?;
        }
        self.steps += 1;
        for (at, is_moved) in is_moved.into_iter().enumerate() {
            if self.members[at].phase == Phase::Flying && !self.flight.is_flying(at) {
                self.enter(at, Phase::Released);
            }
            self.scan(at);
            let member = &mut self.members[at];
            member.vehicle.sense(is_moved.then(|| self.flight.body(at)), &member.sectors);
        }
        Ok(())
    }
}
