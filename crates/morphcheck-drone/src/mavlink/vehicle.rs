//! Answers a program's messages as an ArduPilot copter does.

use mavlink::dialects::ardupilotmega::*;
use mavlink::{MavHeader, Message};

use super::autopilot::{Autopilot, GUIDED, LAND, RETURN, STABILIZE, STILL_MODES, Stage, Target};
use super::frames::{GROUND, at_coordinates, swapped, swapped_yaw};
use super::link::SYSTEM;
use super::telemetry::Telemetry;
use crate::mission::{Drone, FURTHEST, TOP_SPEED};
use crate::vector::{Vector, ZERO, plus, turned};

const SPEED: &str = "WPNAV_SPEED";
const MOST_PARAMETERS: usize = 2000;
const MOST_COMPLAINTS: usize = 20;

#[derive(Default)]
pub struct Vehicle {
    pub autopilot: Autopilot,
    pub telemetry: Telemetry,
    pub outbox: Vec<MavMessage>,
    /// What it refused or ignored, each once.
    pub complaints: Vec<String>,
    parameters: Vec<(String, f32)>,
}

/// The fields that local and global setpoints share, as they were sent.
struct Setpoint {
    mask: PositionTargetTypemask,
    /// In the scene, unless its frame is unknown.
    place: Option<Vector>,
    velocity: [f32; 3],
    yaw: f32,
    yaw_rate: f32,
    is_in_body_frame: bool,
}

fn global_place(frame: MavFrame, latitude: f64, longitude: f64, altitude: f32) -> Option<Vector> {
    use MavFrame::*;
    let ground = match frame {
        MAV_FRAME_GLOBAL | MAV_FRAME_GLOBAL_INT => GROUND,
        MAV_FRAME_GLOBAL_RELATIVE_ALT | MAV_FRAME_GLOBAL_RELATIVE_ALT_INT => 0.0,
        MAV_FRAME_GLOBAL_TERRAIN_ALT | MAV_FRAME_GLOBAL_TERRAIN_ALT_INT => 0.0,
        _ => return None,
    };
    Some(at_coordinates([latitude, longitude, f64::from(altitude) - ground]))
}

fn whole_place(frame: MavFrame, latitude: i32, longitude: i32, altitude: f32) -> Option<Vector> {
    global_place(frame, f64::from(latitude) / 1e7, f64::from(longitude) / 1e7, altitude)
}

impl Vehicle {
    pub fn new(drone: &Drone) -> Self {
        let parameters = vec![(SPEED.into(), 100.0 * drone.speed as f32), ("SYSID_THISMAV".into(), SYSTEM.into())];
        Self { autopilot: Autopilot::new(drone), parameters, ..Self::default() }
    }

    pub fn complain(&mut self, words: String) {
        if self.complaints.len() < MOST_COMPLAINTS && !self.complaints.contains(&words) {
            let (severity, text) = (MavSeverity::MAV_SEVERITY_WARNING, &words[..words.floor_char_boundary(50)]);
            let status = STATUSTEXT_DATA { severity, text: text.into(), ..Default::default() };
            self.outbox.push(MavMessage::STATUSTEXT(status));
            self.complaints.push(words);
        }
    }

    pub fn receive(&mut self, sender: MavHeader, message: &MavMessage) {
        if let Some(other) = message.target_system_id().filter(|it| ![0, SYSTEM].contains(it)) {
            return self.complain(format!("ignored a message for system {other}; this is {SYSTEM}"));
        }
        let name = message.message_name();
        if let Err(reason) = self.obey(sender, message) {
            self.complain(format!("ignored {name}: {reason}"));
        }
    }

    fn obey(&mut self, sender: MavHeader, message: &MavMessage) -> Result<(), String> {
        match message {
            MavMessage::COMMAND_LONG(it) => {
                let place = global_place(MavFrame::MAV_FRAME_GLOBAL, it.param5.into(), it.param6.into(), it.param7);
                let outcome = self.command(it.command, [it.param1, it.param2, it.param3, it.param4, it.param7], place);
                self.acknowledge(sender, it.command, outcome);
            }
            MavMessage::COMMAND_INT(it) => {
                let place = whole_place(it.frame, it.x, it.y, it.z);
                let is_relative = it.frame == MavFrame::MAV_FRAME_GLOBAL_RELATIVE_ALT;
                let outcome = if it.command == MavCmd::MAV_CMD_NAV_TAKEOFF && !is_relative {
                    Err("its frame must be MAV_FRAME_GLOBAL_RELATIVE_ALT".into())
                } else {
                    self.command(it.command, [it.param1, it.param2, it.param3, it.param4, it.z], place)
                };
                self.acknowledge(sender, it.command, outcome);
            }
            MavMessage::SET_MODE(it) => self.set_mode(it.custom_mode)?,
            MavMessage::SET_POSITION_TARGET_LOCAL_NED(it) => self.follow(self.local_setpoint(it))?,
            MavMessage::SET_POSITION_TARGET_GLOBAL_INT(it) => self.follow(Ok(Setpoint {
                mask: it.type_mask,
                place: whole_place(it.coordinate_frame, it.lat_int, it.lon_int, it.alt),
                velocity: [it.vx, it.vy, it.vz],
                yaw: it.yaw,
                yaw_rate: it.yaw_rate,
                is_in_body_frame: false,
            }))?,
            // A `current` of 2 makes an item a guided waypoint.
            MavMessage::MISSION_ITEM(it) if it.current == 2 => {
                self.go_to(global_place(it.frame, it.x.into(), it.y.into(), it.z))?;
            }
            MavMessage::MISSION_ITEM_INT(it) if it.current == 2 => {
                self.go_to(whole_place(it.frame, it.x, it.y, it.z))?;
            }
            MavMessage::MISSION_REQUEST_LIST(it) => self.outbox.push(MavMessage::MISSION_COUNT(MISSION_COUNT_DATA {
                target_system: sender.system_id as u8,
                target_component: sender.component_id,
                mission_type: it.mission_type,
                ..Default::default()
            })),
            MavMessage::PARAM_REQUEST_LIST(_) => (0..self.parameters.len()).for_each(|at| self.tell_parameter(at)),
            MavMessage::PARAM_REQUEST_READ(it) => {
                let name = it.param_id.to_str().unwrap_or_default();
                let at = usize::try_from(it.param_index).ok().or(self.parameter(name));
                self.tell_parameter(at.ok_or(format!("there is no {name}"))?);
            }
            MavMessage::PARAM_SET(it) => {
                self.set_parameter(it.param_id.to_str().unwrap_or_default(), it.param_value)?
            }
            MavMessage::MISSION_COUNT(_) | MavMessage::SET_ATTITUDE_TARGET(_) | MavMessage::RC_CHANNELS_OVERRIDE(_) => {
                return Err("it is not simulated".into());
            }
            _ => {}
        }
        Ok(())
    }

    fn parameter(&self, name: &str) -> Option<usize> {
        self.parameters.iter().position(|it| it.0 == name)
    }

    fn set_parameter(&mut self, name: &str, value: f32) -> Result<(), String> {
        if name == SPEED {
            self.set_speed(value / 100.0)?;
        } else {
            self.complain(format!("{name} is kept, and has no effect"));
        }
        if self.parameter(name).is_none() && self.parameters.len() < MOST_PARAMETERS {
            self.parameters.push((name.into(), value));
        }
        let at = self.parameter(name).ok_or("there are too many")?;
        self.parameters[at].1 = value;
        self.tell_parameter(at);
        Ok(())
    }

    fn tell_parameter(&mut self, at: usize) {
        let Some((name, value)) = self.parameters.get(at) else { return };
        self.outbox.push(MavMessage::PARAM_VALUE(PARAM_VALUE_DATA {
            param_id: name.as_str().into(),
            param_value: *value,
            param_type: MavParamType::MAV_PARAM_TYPE_REAL32,
            param_count: self.parameters.len() as u16,
            param_index: at as u16,
        }));
    }

    fn set_speed(&mut self, speed: f32) -> Result<(), String> {
        self.autopilot.speed = Some(f64::from(speed)).filter(|it| *it > 0.0).ok_or("the speed is not over 0")?;
        self.autopilot.speed = self.autopilot.speed.min(TOP_SPEED);
        Ok(())
    }

    fn set_mode(&mut self, mode: u32) -> Result<(), String> {
        if ![STABILIZE, GUIDED, RETURN, LAND].contains(&mode) && !STILL_MODES.contains(&mode) {
            return Err(format!("mode {mode} is not simulated"));
        }
        if std::mem::replace(&mut self.autopilot.mode, mode) != mode {
            self.autopilot.aim(Target::default());
        }
        Ok(())
    }

    fn acknowledge(&mut self, sender: MavHeader, command: MavCmd, outcome: Result<bool, String>) {
        let (result, reason) = match outcome {
            Ok(true) => (MavResult::MAV_RESULT_ACCEPTED, None),
            Ok(false) => (MavResult::MAV_RESULT_UNSUPPORTED, Some("it is not simulated".into())),
            Err(reason) => (MavResult::MAV_RESULT_FAILED, Some(reason)),
        };
        let (target_system, target_component) = (sender.system_id as u8, sender.component_id);
        let answer = COMMAND_ACK_DATA { command, result, target_system, target_component, ..Default::default() };
        self.outbox.push(MavMessage::COMMAND_ACK(answer));
        reason.into_iter().for_each(|reason: String| self.complain(format!("refused {command:?}: {reason}")));
    }

    /// Whether it knows the command. `numbers` are its first four parameters and its last.
    fn command(&mut self, command: MavCmd, numbers: [f32; 5], place: Option<Vector>) -> Result<bool, String> {
        use MavCmd::*;
        const BY_FORCE: f32 = 21196.0;
        let ([first, second, third, fourth, last], autopilot) = (numbers, &mut self.autopilot);
        match command {
            MAV_CMD_DO_SET_MODE => self.set_mode(second as u32)?,
            MAV_CMD_NAV_LAND => self.set_mode(LAND)?,
            MAV_CMD_NAV_RETURN_TO_LAUNCH => self.set_mode(RETURN)?,
            MAV_CMD_COMPONENT_ARM_DISARM => match first == 1.0 {
                true if [RETURN, LAND].contains(&autopilot.mode) => return Err("this mode can't be armed".into()),
                false if !autopilot.is_on_ground() && second != BY_FORCE => return Err("it is flying".into()),
                is_armed => autopilot.is_armed = is_armed,
            },
            MAV_CMD_NAV_TAKEOFF => {
                let needs = [
                    (autopilot.mode == GUIDED, "it is not in guided mode"),
                    (autopilot.is_armed, "it is not armed"),
                    (autopilot.stage == Stage::Grounded, "it has taken off already"),
                    (last > 0.0 && f64::from(last) <= FURTHEST, "the height is not over 0"),
                ];
                needs.iter().find(|need| !need.0).map_or(Ok(()), |need| Err(need.1))?;
                autopilot.stage = Stage::Climbing;
                let place = Some(plus(autopilot.home.0, [0.0, 0.0, last.into()]));
                autopilot.aim(Target { place, ..Target::default() });
            }
            MAV_CMD_DO_CHANGE_SPEED if first <= 1.0 => self.set_speed(second)?,
            MAV_CMD_DO_REPOSITION => {
                if second as u32 & 1 == 1 {
                    self.set_mode(GUIDED)?;
                }
                self.go_to(place)?;
            }
            MAV_CMD_CONDITION_YAW if !(0.0..=360.0).contains(&first) || ![0.0, 1.0].contains(&fourth) => {
                return Err("the angle must be from 0 to 360, and `relative` 0 or 1".into());
            }
            MAV_CMD_CONDITION_YAW => {
                let angle = f64::from(first).to_radians();
                let turned = autopilot.body.yaw - angle.copysign(if third < 0.0 { -1.0 } else { 1.0 });
                autopilot.target.yaw = Some(if fourth == 1.0 { turned } else { swapped_yaw(angle) });
            }
            MAV_CMD_SET_MESSAGE_INTERVAL => self.telemetry.set_interval(first as u32, f64::from(second) / 1e6)?,
            MAV_CMD_REQUEST_MESSAGE => self.telemetry.ask_for(first as u32)?,
            MAV_CMD_REQUEST_AUTOPILOT_CAPABILITIES => self.telemetry.ask_for(Telemetry::VERSION)?,
            MAV_CMD_GET_HOME_POSITION => self.telemetry.ask_for(Telemetry::HOME)?,
            _ => return Ok(false),
        }
        Ok(true)
    }

    fn go_to(&mut self, place: Option<Vector>) -> Result<(), String> {
        let mask = PositionTargetTypemask::from_bits_retain(0b1101_1111_1000);
        self.follow(Ok(Setpoint { mask, place, velocity: [0.0; 3], yaw: 0.0, yaw_rate: 0.0, is_in_body_frame: false }))
    }

    /// From ahead, right and down, or from north, east and down.
    fn in_scene(&self, numbers: [f32; 3], is_in_body_frame: bool) -> Vector {
        let [x, y, z] = numbers.map(f64::from);
        if is_in_body_frame { turned([x, -y, -z], self.autopilot.body.yaw) } else { swapped([x, y, z]) }
    }

    fn local_setpoint(&self, it: &SET_POSITION_TARGET_LOCAL_NED_DATA) -> Result<Setpoint, String> {
        use MavFrame::*;
        let is_in_body_frame = matches!(it.coordinate_frame, MAV_FRAME_BODY_NED | MAV_FRAME_BODY_OFFSET_NED);
        let place = match it.coordinate_frame {
            MAV_FRAME_LOCAL_NED => self.autopilot.home.place([it.x, it.y, it.z].map(f64::from)),
            frame if is_in_body_frame || frame == MAV_FRAME_LOCAL_OFFSET_NED => {
                plus(self.autopilot.body.position, self.in_scene([it.x, it.y, it.z], is_in_body_frame))
            }
            frame => return Err(format!("ArduPilot takes no {frame:?} here")),
        };
        let (mask, velocity, yaw, yaw_rate) = (it.type_mask, [it.vx, it.vy, it.vz], it.yaw, it.yaw_rate);
        Ok(Setpoint { mask, place: Some(place), velocity, yaw, yaw_rate, is_in_body_frame })
    }

    /// A setpoint that makes no sense stops the vehicle.
    fn follow(&mut self, setpoint: Result<Setpoint, String>) -> Result<(), String> {
        if self.autopilot.mode != GUIDED || self.autopilot.is_on_ground() {
            return Err("it is not flying in guided mode".into());
        }
        let target = setpoint.and_then(|it| Ok(self.target(&it)?));
        self.autopilot.aim(target.clone().unwrap_or_default());
        target.map(|_| ())
    }

    fn target(&self, setpoint: &Setpoint) -> Result<Target, &'static str> {
        // One ignored axis makes ArduPilot ignore all three.
        let has = |bits: u16| setpoint.mask.bits() & bits == 0;
        let (has_place, has_velocity, yaw) = (has(0b111), has(0b111 << 3), f64::from(setpoint.yaw));
        let target = Target {
            place: has_place.then(|| setpoint.place.ok_or("its frame is not a global one")).transpose()?,
            velocity: if has_velocity { self.in_scene(setpoint.velocity, setpoint.is_in_body_frame) } else { ZERO },
            yaw: has(1 << 10)
                .then(|| if setpoint.is_in_body_frame { self.autopilot.body.yaw - yaw } else { swapped_yaw(yaw) }),
            turn: if has(1 << 11) { -f64::from(setpoint.yaw_rate) } else { 0.0 },
        };
        let numbers = [target.place.unwrap_or(ZERO), target.velocity, [target.yaw.unwrap_or(0.0), target.turn, 0.0]];
        match numbers.as_flattened().iter().all(|it| it.is_finite()) {
            false => Err("a number in it is not finite"),
            true if !has_velocity && has(0b111 << 6) => Err("its mask asks for an acceleration"),
            true if !has_velocity && !has_place => Err("its mask leaves no position or velocity"),
            true => Ok(target),
        }
    }
}
