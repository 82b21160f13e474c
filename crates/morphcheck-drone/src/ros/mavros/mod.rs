//! What MAVROS does between a node and its vehicle: it turns topics and services into MAVLink, and back.

mod services;
mod setpoints;
mod topics;

use mavlink::dialects::ardupilotmega::*;
use serde_json::Value as Json;

use crate::mavlink::{AUTOPILOT, Sender, mode, set_interval, set_mode};
use crate::vehicle::Vehicle;
use services::Call;
pub use setpoints::body_velocity;
use topics::Telemetry;

pub struct Mavros {
    sender: Sender,
    outbox: Vec<MavMessage>,
    pub telemetry: Telemetry,
    calls: Vec<Call>,
    /// The first thing that the node asked for and can't be given. It reads after the subject's name.
    pub unknown: Option<String>,
}

impl Mavros {
    /// A node waits for a person to select guided mode, so that is done at once.
    pub fn new(step: f64) -> Self {
        let outbox =
            topics::EVERY_STEP.into_iter().map(|id| set_interval(id, step)).chain([set_mode(mode::GUIDED)]).collect();
        let (telemetry, calls, unknown) = Default::default();
        Self { sender: Sender::new(MavComponent::MAV_COMP_ID_ONBOARD_COMPUTER), outbox, telemetry, calls, unknown }
    }

    pub fn take_setpoint(&mut self, key: &str, message: &Json) {
        match setpoints::translate(key, message) {
            Ok(setpoint) => self.outbox.push(setpoint),
            Err(reason) => _ = self.unknown.get_or_insert(reason),
        }
    }

    /// Passes packets both ways, until neither side has more to say.
    pub fn talk(&mut self, vehicle: &mut dyn Vehicle) {
        loop {
            self.outbox.drain(..).for_each(|message| vehicle.receive(self.sender.packet(&message)));
            let packets = vehicle.take_sent();
            for message in packets.iter().filter(|it| it.sender().1 == AUTOPILOT).filter_map(|it| it.message().ok()) {
                self.continue_calls(&message);
                self.telemetry.note(message);
            }
            if self.outbox.is_empty() {
                return;
            }
        }
    }
}
