//! A vehicle that answers as ArduCopter 4.5 does, and leaves the flying to the simulator.

mod autopilot;
mod commands;
mod parameters;
mod plan;
mod reports;
mod setpoints;
mod telemetry;
mod transfer;

use mavlink::Message;
use mavlink::dialects::ardupilotmega::*;

use super::{Abort, Equipment, Phase, Remarks, STILL, Status, Vehicle};
use crate::mavlink::sectors::Sectors;
use crate::mavlink::{Packet, SYSTEM, Sender, mode};
use crate::mission::{Drone, Settings};
use crate::vector::{Vector, ZERO, length, minus};
use crate::world::{Body, Command};
use autopilot::Autopilot;
use parameters::Parameters;
use plan::Plan;
use telemetry::Telemetry;
use transfer::Upload;

pub struct Pretend {
    autopilot: Autopilot,
    plan: Plan,
    upload: Option<Upload>,
    telemetry: Telemetry,
    sender: Sender,
    outbox: Vec<Packet>,
    remarks: Remarks,
    step: f64,
    wind: Vector,
    gusts: f64,
}

impl Pretend {
    pub fn new(drone: &Drone, settings: &Settings, equipment: &Equipment) -> Result<Self, Abort> {
        let mut vehicle = Self {
            autopilot: Autopilot::new(drone, equipment.origin, Parameters::new(drone.speed)),
            plan: Plan::default(),
            upload: None,
            telemetry: Telemetry::default(),
            sender: Sender::new(MavComponent::MAV_COMP_ID_AUTOPILOT1),
            outbox: Vec::new(),
            remarks: Remarks::default(),
            step: 1.0 / settings.rate,
            wind: settings.wind,
            gusts: settings.gusts,
        };
        for (name, value) in &equipment.parameters {
            if !Parameters::has_effect(name) {
                let reason =
                    format!("sets {name}, which has no effect without the firmware; remove it, or add `autopilot`");
                return Err(Abort::misused(reason));
            }
            vehicle
                .set_parameter(name, *value as f32)
                .map_err(|cause| Abort::misused(format!("sets {name}, but {cause}")))?;
        }
        vehicle.outbox.clear();
        Ok(vehicle)
    }

    fn send(&mut self, message: MavMessage) {
        self.outbox.push(self.sender.packet(&message));
    }

    fn complain(&mut self, words: String) {
        let (severity, text) = (MavSeverity::MAV_SEVERITY_WARNING, words[..words.floor_char_boundary(50)].into());
        if self.remarks.add(words) {
            self.send(MavMessage::STATUSTEXT(STATUSTEXT_DATA { severity, text, ..Default::default() }));
        }
    }

    fn obey(&mut self, packet: &Packet, message: &MavMessage) -> Result<(), String> {
        use MavMessage::*;
        let sender = packet.sender();
        match message {
            COMMAND_LONG(it) => self.obey_long(sender, it),
            COMMAND_INT(it) => self.obey_int(sender, it),
            SET_MODE(it) => self.obey_set_mode(packet, it.custom_mode),
            SET_POSITION_TARGET_LOCAL_NED(it) => self.follow_local(it)?,
            SET_POSITION_TARGET_GLOBAL_INT(it) => self.follow_global(it)?,
            REQUEST_DATA_STREAM(it) => {
                self.telemetry
                    .set_rate(it.req_stream_id as u8, f64::from(it.req_message_rate * u16::from(it.start_stop != 0)));
            }
            PARAM_REQUEST_LIST(_) | PARAM_REQUEST_READ(_) | PARAM_SET(_) => self.serve_parameters(message)?,
            SET_ATTITUDE_TARGET(_) | RC_CHANNELS_OVERRIDE(_) | MANUAL_CONTROL(_) => {
                return Err("it is not simulated".into());
            }
            _ => self.serve_plan(sender, message)?,
        }
        Ok(())
    }

    /// A position controller leans into a steady wind.
    fn lean(&self) -> Vector {
        if self.autopilot.target.place.is_some() || self.autopilot.is_coming_down() { self.wind } else { ZERO }
    }
}

impl Vehicle for Pretend {
    fn receive(&mut self, packet: Packet) {
        let message = match packet.message() {
            Ok(message) => message,
            Err(cause) => return self.complain(cause),
        };
        if let Some(other) = message.target_system_id().filter(|it| ![0, SYSTEM].contains(it)) {
            return self.complain(format!("ignored a message for system {other}; this is {SYSTEM}"));
        }
        if let Err(reason) = self.obey(&packet, &message) {
            self.complain(format!("ignored {}: {reason}", message.message_name()));
        }
    }

    fn take_sent(&mut self) -> Vec<Packet> {
        std::mem::take(&mut self.outbox)
    }

    fn status(&self) -> Status {
        let (autopilot, course) = (&self.autopilot, self.autopilot.wanted_velocity());
        let drift = minus(self.wind, self.lean());
        Status {
            body: autopilot.body,
            is_armed: autopilot.is_armed,
            is_taking_off: autopilot.is_taking_off(),
            is_coming_down: autopilot.is_coming_down(),
            is_idle: length(course) < STILL && !(autopilot.mode == mode::AUTO && self.plan.is_running()),
            has_stopped: length(minus(autopilot.body.velocity, drift)) < STILL + 3.0 * self.gusts,
            course,
        }
    }

    fn lift(&mut self) -> Result<(), Abort> {
        self.autopilot.lift();
        Ok(())
    }

    fn pass(&mut self, phase: Phase, _: Vector) -> Result<Option<Command>, Abort> {
        if phase != Phase::Waiting {
            self.fly_plan();
        }
        let Command { velocity, yaw_rate } = self.autopilot.pass(self.step, phase);
        Ok((phase == Phase::Flying).then(|| Command { velocity: minus(velocity, self.lean()), yaw_rate }))
    }

    fn sense(&mut self, body: Option<Body>, sectors: &Sectors) {
        self.autopilot.body = body.unwrap_or(self.autopilot.body);
        for id in self.telemetry.due(&self.autopilot) {
            self.report(id, sectors);
        }
    }

    fn remarks(&self) -> &Remarks {
        &self.remarks
    }
}
