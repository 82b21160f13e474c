//! Flies programs that speak MAVLink, one for each drone, by the clock. We play the vehicle, and never command one.
#![allow(deprecated, reason = "ArduPilot still takes these messages, and its clients still send them")]

mod autopilot;
mod frames;
mod link;
mod telemetry;
mod vehicle;

use std::time::{Duration, Instant};

use morphcheck::results::FailureKind;
use morphcheck::words::brief;
use morphcheck_formula::driver::{Outside, OutsideForm, Start};
use morphcheck_formula::{Answer, Fault, Halt, Reply};
use morphcheck_subject::{Launch, Limits, Process, interrupt, system_error};
use serde_json::json;

use crate::flight::{Flight, Steering};
use crate::mission::{Drone, Mission, Settings};
use crate::vector::{ZERO, bearing, length, minus};
use autopilot::Stage;
use frames::{Home, coordinates, wrapped};
use link::Link;
use telemetry::Sectors;
use vehicle::Vehicle;

pub const FORM: OutsideForm = OutsideForm {
    key: "mavlink",
    placeholders: &["address", "port", "waypoints", "coordinates", "height", "id", "params"],
    run,
};

/// A manoeuvre begins when the wanted course is so many degrees off the waypoint, and ends when it is under half that.
const OFF_COURSE: f64 = 15.0;
/// Within so many metres of a waypoint the course says nothing.
const NEAR: f64 = 3.0;
/// In metres a second.
const STILL: f64 = 0.05;
/// The simulated seconds that a program gets to land and end, once its drone has finished.
const GRACE: f64 = 20.0;

struct Pilot {
    id: u32,
    process: Process,
    link: Link,
    vehicle: Vehicle,
    sectors: Sectors,
    is_avoiding: bool,
    /// When it was released.
    released: Option<f64>,
}

fn argument(name: &str, drone: &Drone, settings: &Settings, home: Home, port: u16) -> String {
    let waypoints = drone.route[1..].iter().copied();
    match name {
        "address" => format!("tcp:127.0.0.1:{port}"),
        "port" => port.to_string(),
        "waypoints" => json!(Vec::from_iter(waypoints.map(|it| home.local(it)))).to_string(),
        "coordinates" => json!(Vec::from_iter(waypoints.map(coordinates))).to_string(),
        "height" => drone.route[0][2].to_string(),
        "id" => drone.id.to_string(),
        _ => json!(drone.all_params(settings)).to_string(),
    }
}

impl Pilot {
    fn start(flight: &Flight, at: usize, start: &Start, program: &Outside) -> Result<Self, Halt> {
        let (drone, settings) = (&flight.mission.drones[at], &flight.mission.settings);
        let (vehicle, link) = (Vehicle::new(drone), Link::open().map_err(system_error)?);
        let words = (program.words)(&|name| argument(name, drone, settings, vehicle.autopilot.home, link.port));
        let launch = Launch {
            memory: program.memory,
            surroundings: program.surroundings,
            merges_errors: true,
            environment: &[("PYTHONUNBUFFERED", "1"), ("PYTHONDONTWRITEBYTECODE", "1")],
            ..Launch::new(words, start.folder)
        };
        let (process, sectors) = (Process::start(launch)?, Sectors::new(&settings.lidar, &[], 0.0));
        Ok(Self { id: drone.id, process, link, vehicle, sectors, is_avoiding: false, released: None })
    }

    fn listen(&mut self) -> Result<(), Halt> {
        self.process.look()?;
        let printed = std::mem::take(&mut self.process.received);
        self.process.print(&printed);
        if self.link.accept() {
            self.vehicle.telemetry.greet();
        }
        for received in self.link.receive() {
            match received {
                Ok((sender, message)) => self.vehicle.receive(sender, &message),
                Err(cause) => self.vehicle.complain(cause),
            }
        }
        Ok(())
    }

    fn tell(&mut self, flight: &mut Flight, at: usize) {
        let autopilot = &mut self.vehicle.autopilot;
        if flight.is_flying(at) {
            let body = flight.body(at);
            if autopilot.stage == Stage::Simulated {
                (autopilot.body.position, autopilot.body.velocity) = (body.position, body.velocity);
            }
            let lidar = flight.mission.settings.lidar.clone();
            self.sectors = Sectors::new(&lidar, flight.scan(at), autopilot.body.yaw - body.yaw);
        } else if autopilot.stage == Stage::Simulated {
            (autopilot.stage, self.released) = (Stage::Released, Some(autopilot.clock));
            let lidar = &flight.mission.settings.lidar;
            self.sectors = Sectors::new(lidar, &vec![f64::INFINITY; lidar.ray_count()], 0.0);
        }
        let due = self.vehicle.telemetry.due(autopilot, &self.sectors);
        self.link.send(self.vehicle.outbox.drain(..).chain(due));
    }

    fn steer(&mut self, flight: &mut Flight, at: usize) {
        let autopilot = &self.vehicle.autopilot;
        let (velocity, way) = (autopilot.wanted_velocity(), minus(flight.goal(at), autopilot.body.position));
        if velocity[0].hypot(velocity[1]) > STILL && way[0].hypot(way[1]) > NEAR && !flight.is_near_last(at, NEAR) {
            let off = wrapped(bearing(ZERO, velocity) - bearing(ZERO, way)).abs().to_degrees();
            self.is_avoiding = off > if self.is_avoiding { OFF_COURSE / 2.0 } else { OFF_COURSE };
        }
        // A position controller leans into a steady wind.
        let Settings { wind, gusts, .. } = flight.mission.settings;
        let drift = if autopilot.target.place.is_some() && !autopilot.is_coming_down() { wind } else { ZERO };
        flight.steer(at, Steering { velocity: minus(velocity, drift), avoiding: self.is_avoiding, reached: None });
        // To land or to end is to claim that the route is flown.
        let is_over = autopilot.is_coming_down() || (self.process.exit.is_some() && length(velocity) < STILL);
        let has_stopped = length(minus(autopilot.body.velocity, minus(wind, drift))) < STILL + 3.0 * gusts;
        while is_over && has_stopped && flight.is_flying(at) {
            flight.steer(at, Steering { velocity, avoiding: self.is_avoiding, reached: Some(true) });
        }
    }

    fn is_done(&self, flight: &Flight, at: usize) -> bool {
        let has_waited = |since: f64| self.vehicle.autopilot.clock - since > GRACE;
        self.released.is_some_and(|since| self.process.exit.is_some() || has_waited(since) || !flight.has_finished(at))
    }

    fn fault(&mut self, is_late: bool, limits: &Limits) -> Option<Fault> {
        let autopilot = &self.vehicle.autopilot;
        let missing_step = match (self.link.was_used, autopilot.is_armed) {
            _ if autopilot.stage != Stage::Grounded => None,
            (false, _) => Some("connect to its vehicle"),
            (true, false) => Some("arm its vehicle"),
            (true, true) => Some("take off"),
        };
        match (self.process.exit, missing_step) {
            (Some(exit), _) if !exit.status.success() => {
                let printed = self.process.take_prints();
                self.process.print(printed.as_bytes());
                Some(exit.fault(&printed, limits))
            }
            (Some(_), Some(step)) => Some(Fault::new(FailureKind::Crash, step, format!("ended, and did not {step}"))),
            (None, Some(step)) if is_late => {
                let seconds = brief(limits.startup().as_secs_f64());
                Some(Fault::new(FailureKind::Timeout, step, format!("did not {step} within {seconds} s")))
            }
            _ => None,
        }
    }

    fn printed(&mut self) -> String {
        let complaints = self.vehicle.complaints.iter().map(|it| format!("vehicle of drone {}: {it}\n", self.id));
        self.process.take_prints() + &String::from_iter(complaints)
    }
}

fn run(start: &Start, program: &Outside) -> Result<Reply, Halt> {
    let mut flight = Flight::new(Mission::given(start)?, start)?;
    let pilots = (0..flight.mission.drones.len()).map(|at| Pilot::start(&flight, at, start, program));
    let mut pilots = pilots.collect::<Result<Vec<_>, _>>()?;
    let reply: Reply = match fly(&mut flight, &mut pilots, start, program)? {
        Some(fault) => fault.into(),
        None => Answer::Returned(flight.result()).into(),
    };
    Ok(Reply { printed: pilots.iter_mut().map(Pilot::printed).collect(), ..reply })
}

fn fly(flight: &mut Flight, pilots: &mut [Pilot], start: &Start, program: &Outside) -> Result<Option<Fault>, Halt> {
    let (step, limits) =
        (1.0 / flight.mission.settings.rate, Limits { timeout: start.timeout, memory: program.memory });
    let (began, pause) = (Instant::now(), Duration::from_secs_f64(step / program.speedup));
    let mut next = began;
    while !pilots.iter().enumerate().all(|(at, pilot)| pilot.is_done(flight, at)) {
        // After a delay it doesn't hurry, since the program would get no time to answer.
        next = (next + pause).max(Instant::now() + pause / 2);
        while let Some(left) = next.checked_duration_since(Instant::now()) {
            interrupt::check()?;
            std::thread::sleep(left.min(Duration::from_millis(50)));
        }
        for pilot in pilots.iter_mut() {
            pilot.listen()?;
            if let Some(fault) = pilot.fault(began.elapsed() > limits.startup(), &limits) {
                let traceback = format!("flying drone {}, at {} s", pilot.id, brief(flight.time()));
                return Ok(Some(Fault { traceback, ..fault }));
            }
        }
        if pilots.iter().all(|pilot| pilot.vehicle.autopilot.is_at_start()) {
            pilots.iter_mut().for_each(|pilot| pilot.vehicle.autopilot.stage = Stage::Simulated);
        }
        for (at, pilot) in pilots.iter_mut().enumerate() {
            if pilot.vehicle.autopilot.stage == Stage::Simulated && flight.is_flying(at) {
                pilot.steer(flight, at);
            }
        }
        if flight.flying().any(|at| pilots[at].vehicle.autopilot.stage == Stage::Simulated) {
            flight.advance()?;
        }
        let may_climb = pilots.iter().all(|pilot| pilot.vehicle.autopilot.stage != Stage::Grounded);
        for (at, pilot) in pilots.iter_mut().enumerate() {
            pilot.vehicle.autopilot.pass(step, may_climb);
            pilot.tell(flight, at);
        }
    }
    Ok(None)
}
