//! The user's own ArduCopter as the vehicle. We are its physics and its lidar, and pass its program's packets on.

mod airframe;
mod packets;
mod physics;
mod startup;

use std::collections::VecDeque;
use std::net::{SocketAddr, UdpSocket};
use std::rc::Rc;

use mavlink::MessageData;
use mavlink::dialects::ardupilotmega::*;
use morphcheck_subject::Processor;

use super::{Abort, Phase, Remarks, Status, Vehicle};
use crate::mavlink::frames::{Home, swapped, swapped_yaw};
use crate::mavlink::link::read_datagrams;
use crate::mavlink::sectors::Sectors;
use crate::mavlink::{AUTOPILOT, Packet, Sender, mode};
use crate::vector::{Vector, ZERO, length, level_length};
use crate::world::{Body, Command};
use physics::{FRAME_RATE, Physics};
pub use startup::Setup;

/// The frames between two looks at the firmware's ports, whose buffers would else overflow.
const FRAMES_AT_ONCE: u64 = 40;
/// The seconds between two scans at most. The firmware takes its lidar for dead after half a second.
const SCAN_LIFE: f64 = 0.3;
/// Under this many metres a second it only wanders, and after so many seconds of that it has nothing left to do.
const WANDERING: f64 = 0.15;
const IDLE: f64 = 5.0;

/// One of the firmware's serial ports, which it reaches us through.
struct Port {
    socket: UdpSocket,
    firmware: Option<SocketAddr>,
}

impl Port {
    fn receive(&mut self) -> Vec<Packet> {
        let mut packets = Vec::new();
        self.firmware = read_datagrams(&self.socket, &mut packets).or(self.firmware);
        packets
    }

    fn send(&self, packet: &Packet) {
        self.firmware.iter().for_each(|address| _ = self.socket.send_to(packet.bytes(), address));
    }
}

/// What the firmware has told on our own port.
#[derive(Default)]
struct Told {
    mode: u32,
    is_armed: bool,
    landed_state: MavLandedState,
    passes_checks: bool,
    knows_position: bool,
    parameters: Vec<String>,
}

pub struct Firmware {
    physics: Physics,
    processor: Rc<Processor>,
    for_program: Port,
    own: Port,
    sender: Sender,
    told: Told,
    /// The program's packets by step, oldest first, for the mission's latency.
    delayed: VecDeque<Vec<Packet>>,
    outbox: Vec<Packet>,
    remarks: Remarks,
    home: Home,
    start_height: f64,
    step: f64,
    /// The seconds that it should have run for, and when it last had a scan, and last moved.
    clock: f64,
    scanned: f64,
    moved: f64,
    sectors: Sectors,
}

impl Firmware {
    fn tell(&mut self, message: &MavMessage) {
        self.own.send(&self.sender.packet(message));
    }

    fn tell_scan(&mut self) {
        self.scanned = self.physics.seconds();
        self.tell(&self.sectors.obstacle_distance(self.scanned));
    }

    fn note(&mut self, message: MavMessage) {
        let told = &mut self.told;
        match message {
            MavMessage::HEARTBEAT(it) => {
                (told.mode, told.is_armed) =
                    (it.custom_mode, it.base_mode.contains(MavModeFlag::MAV_MODE_FLAG_SAFETY_ARMED));
            }
            MavMessage::EXTENDED_SYS_STATE(it) => told.landed_state = it.landed_state,
            MavMessage::SYS_STATUS(it) => {
                let checks = MavSysStatusSensor::MAV_SYS_STATUS_PREARM_CHECK;
                told.passes_checks = it.onboard_control_sensors_health.contains(checks)
                    || !it.onboard_control_sensors_enabled.contains(checks);
            }
            MavMessage::EKF_STATUS_REPORT(it) => {
                told.knows_position = it.flags.contains(EkfStatusFlags::EKF_POS_HORIZ_ABS)
            }
            MavMessage::PARAM_VALUE(it) => told.parameters.extend(it.param_id.to_str().ok().map(String::from)),
            MavMessage::STATUSTEXT(it) if it.severity as u8 <= MavSeverity::MAV_SEVERITY_WARNING as u8 => {
                self.remarks.add(it.text.to_str().unwrap_or_default().into());
            }
            _ => {}
        }
    }

    fn listen(&mut self) {
        for packet in self.own.receive().iter().filter(|it| it.sender().1 == AUTOPILOT) {
            packet.message().into_iter().for_each(|message| self.note(message));
        }
        // It passes our scans on, which the program gets from the lidar itself.
        for packet in self.for_program.receive().into_iter().filter(|it| it.id() != OBSTACLE_DISTANCE_DATA::ID) {
            if packet.id() == COMMAND_ACK_DATA::ID
                && let Ok(MavMessage::COMMAND_ACK(it)) = packet.message()
                && it.result != MavResult::MAV_RESULT_ACCEPTED
            {
                self.remarks.add(format!("answered {:?} with {:?}", it.command, it.result));
            }
            self.outbox.push(packet);
        }
    }

    /// Its ports are served only while it waits for a frame, so that what it hears doesn't depend on our speed.
    fn run_for(&mut self, seconds: f64, air: Vector) -> Result<(), Abort> {
        self.processor.clone().run(|| self.run_frames(seconds, air))
    }

    fn run_frames(&mut self, seconds: f64, air: Vector) -> Result<(), Abort> {
        self.clock += seconds;
        let frames = ((self.clock - self.physics.seconds()) * FRAME_RATE).round() as u64;
        for frame in 1..=frames {
            if self.physics.seconds() - self.scanned > SCAN_LIFE {
                self.tell_scan();
            }
            self.physics.advance(air)?;
            if frame == frames || frame.is_multiple_of(FRAMES_AT_ONCE) {
                self.listen();
            }
        }
        if self.physics.airframe.velocity.length() > WANDERING {
            self.moved = self.clock;
        }
        self.physics.listen()
    }
}

impl Vehicle for Firmware {
    fn receive(&mut self, packet: Packet) {
        self.delayed.back_mut().expect("there is a list for this step").push(packet);
    }

    fn take_sent(&mut self) -> Vec<Packet> {
        std::mem::take(&mut self.outbox)
    }

    fn status(&self) -> Status {
        use MavLandedState::*;
        let (airframe, told) = (&self.physics.airframe, &self.told);
        let (position, velocity) = (self.home.place(airframe.position.into()), swapped(airframe.velocity.into()));
        let lands = [mode::RETURN, mode::LAND].contains(&told.mode) || told.landed_state == MAV_LANDED_STATE_LANDING;
        Status {
            body: Body { position, velocity, yaw: swapped_yaw(airframe.yaw()) },
            is_armed: told.is_armed,
            is_taking_off: told.landed_state == MAV_LANDED_STATE_TAKEOFF,
            is_coming_down: lands && told.is_armed,
            is_idle: !lands && self.clock - self.moved > IDLE,
            has_stopped: level_length(velocity) < WANDERING,
            course: if length(velocity) > WANDERING { velocity } else { ZERO },
        }
    }

    fn lift(&mut self) -> Result<(), Abort> {
        self.take_off()
    }

    fn pass(&mut self, phase: Phase, air: Vector) -> Result<Option<Command>, Abort> {
        if phase != Phase::Waiting {
            self.delayed.pop_front().iter().flatten().for_each(|packet| self.for_program.send(packet));
            self.delayed.push_back(Vec::new());
            self.run_for(self.step, if phase == Phase::Flying { air } else { ZERO })?;
        }
        Ok(None)
    }

    fn sense(&mut self, _: Option<Body>, sectors: &Sectors) {
        self.sectors = sectors.clone();
        if self.physics.seconds() > self.scanned {
            self.tell_scan();
        }
    }

    fn remarks(&self) -> &Remarks {
        &self.remarks
    }
}
