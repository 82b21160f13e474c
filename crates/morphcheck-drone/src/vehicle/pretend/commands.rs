//! Commands and changes of mode, each with the answer that ArduCopter gives.

use mavlink::MessageData;
use mavlink::dialects::ardupilotmega::MavCmd::*;
use mavlink::dialects::ardupilotmega::MavResult::*;
use mavlink::dialects::ardupilotmega::*;

use super::Pretend;
use super::autopilot::Heading;
use crate::mavlink::Packet;
use crate::mavlink::frames::{swapped_yaw, whole_degrees};
use crate::mavlink::mode::{AUTO, GUIDED, LAND, LOITER, RETURN, STABILIZE};
use crate::mission::{FURTHEST, TOP_SPEED};

/// Altitude hold, loiter, position hold and brake. With no pilot, each stands still.
const STILL_MODES: [u32; 4] = [2, LOITER, 16, 17];
/// The flag of `base_mode` without which ArduPilot changes no mode.
const CUSTOM_MODE: u8 = 1;
const BY_FORCE: f32 = 21196.0;
/// The bit of `AUTO_OPTIONS` that allows arming in auto mode.
const ARMS_IN_AUTO: u32 = 1;

pub struct Refusal(MavResult, pub String);

impl<T: Into<String>> From<T> for Refusal {
    fn from(reason: T) -> Self {
        Self(MAV_RESULT_FAILED, reason.into())
    }
}

fn denied(reason: &str) -> Result<(), Refusal> {
    Err(Refusal(MAV_RESULT_DENIED, reason.into()))
}

impl Pretend {
    pub(super) fn obey_long(&mut self, sender: (u8, u8), it: &COMMAND_LONG_DATA) {
        if it.command == MAV_CMD_DO_REPOSITION {
            let refusal = Refusal(MAV_RESULT_UNSUPPORTED, "it must come as COMMAND_INT".into());
            return self.acknowledge(sender, it.command, Err(refusal));
        }
        let COMMAND_LONG_DATA { command, param1, param2, param3, param4, param7: z, .. } = *it;
        let (frame, x, y) =
            (MavFrame::MAV_FRAME_GLOBAL_RELATIVE_ALT, whole_degrees(it.param5), whole_degrees(it.param6));
        self.obey_int(
            sender,
            &COMMAND_INT_DATA { command, frame, param1, param2, param3, param4, x, y, z, ..Default::default() },
        );
    }

    pub(super) fn obey_int(&mut self, sender: (u8, u8), it: &COMMAND_INT_DATA) {
        let outcome = self.command(it);
        self.acknowledge(sender, it.command, outcome);
    }

    /// ArduPilot acknowledges it as if its message's id were a command, which the definitions have no name for.
    pub(super) fn obey_set_mode(&mut self, packet: &Packet, mode: u32) {
        let outcome = self.set_custom_mode(packet.base_mode(), mode);
        let (result, (target_system, target_component)) = (self.result("SET_MODE", outcome), packet.sender());
        let answer = COMMAND_ACK_DATA { result, target_system, target_component, ..Default::default() };
        let id = (SET_MODE_DATA::ID as u16).to_le_bytes();
        self.outbox.push(self.sender.packet(&MavMessage::COMMAND_ACK(answer)).beginning_with(&id));
    }

    fn result(&mut self, name: &str, outcome: Result<(), Refusal>) -> MavResult {
        let Err(Refusal(result, reason)) = outcome else { return MAV_RESULT_ACCEPTED };
        self.complain(format!("refused {name}: {reason}"));
        result
    }

    fn acknowledge(
        &mut self,
        (target_system, target_component): (u8, u8),
        command: MavCmd,
        outcome: Result<(), Refusal>,
    ) {
        let result = self.result(&format!("{command:?}"), outcome);
        let answer = COMMAND_ACK_DATA { command, result, target_system, target_component, ..Default::default() };
        self.send(MavMessage::COMMAND_ACK(answer));
    }

    fn set_custom_mode(&mut self, base_mode: u8, mode: u32) -> Result<(), Refusal> {
        if base_mode & CUSTOM_MODE == 0 {
            return denied("its base mode lacks MAV_MODE_FLAG_CUSTOM_MODE_ENABLED");
        }
        self.set_mode(mode)
    }

    fn set_mode(&mut self, mode: u32) -> Result<(), Refusal> {
        if ![STABILIZE, AUTO, GUIDED, RETURN, LAND].contains(&mode) && !STILL_MODES.contains(&mode) {
            return Err(format!("mode {mode} is not simulated").into());
        }
        if mode != self.autopilot.mode {
            if mode == AUTO {
                self.enter_auto()?;
            }
            self.autopilot.set_mode(mode);
        }
        Ok(())
    }

    fn arm(&mut self, arms: bool, is_forced: bool) -> Result<(), Refusal> {
        let autopilot = &mut self.autopilot;
        let is_barred = [RETURN, LAND, 17].contains(&autopilot.mode)
            || (autopilot.mode == AUTO && autopilot.parameters.get("AUTO_OPTIONS") as u32 & ARMS_IN_AUTO == 0);
        match arms {
            _ if arms == autopilot.is_armed => return Ok(()),
            true if is_barred => return Err("this mode can't be armed".into()),
            false if !autopilot.is_on_ground() && !is_forced => return Err("it is flying".into()),
            true => self.telemetry.ask_for(HOME_POSITION_DATA::ID)?,
            false => autopilot.aim(Default::default()),
        }
        (autopilot.is_armed, autopilot.arming_time) = (arms, autopilot.clock);
        Ok(())
    }

    fn take_off(&mut self, it: &COMMAND_INT_DATA) -> Result<(), Refusal> {
        if it.frame != MavFrame::MAV_FRAME_GLOBAL_RELATIVE_ALT {
            return denied("its frame must be MAV_FRAME_GLOBAL_RELATIVE_ALT");
        }
        let autopilot = &mut self.autopilot;
        let needs = [
            (autopilot.mode == GUIDED, "it is not in guided mode"),
            (autopilot.is_armed, "it is not armed"),
            (autopilot.is_on_ground(), "it has taken off already"),
            (it.z > 0.0 && f64::from(it.z) <= FURTHEST, "the height is not over 0"),
        ];
        needs.iter().find(|need| !need.0).map_or(Ok(()), |need| Err(need.1))?;
        autopilot.take_off(it.z.into());
        Ok(())
    }

    fn reposition(&mut self, it: &COMMAND_INT_DATA) -> Result<(), Refusal> {
        let Some(place) = self.autopilot.origin.place(it.frame, it.x, it.y, it.z) else {
            return denied("its frame is not a global one");
        };
        if self.autopilot.mode != GUIDED && it.param2 as u32 & 1 == 0 {
            return denied("it is not in guided mode");
        }
        self.set_mode(GUIDED)?;
        Ok(self.go_to(Some(place))?)
    }

    /// A stored mission can hold these two as well.
    pub(super) fn change_speed(&mut self, kind: f32, speed: f32) -> Result<(), Refusal> {
        let speed = Some(f64::from(speed)).filter(|it| *it > 0.0).ok_or("the speed is not over 0")?.min(TOP_SPEED);
        if ![GUIDED, AUTO].contains(&self.autopilot.mode) {
            return Err("this mode has no speed to change".into());
        }
        let speeds = &mut self.autopilot.speeds;
        *match kind {
            2.9.. => &mut speeds.down,
            1.9.. => &mut speeds.up,
            _ => &mut speeds.level,
        } = speed;
        Ok(())
    }

    pub(super) fn turn(&mut self, [degrees, speed, direction, relative]: [f32; 4]) -> Result<(), Refusal> {
        if !(0.0..=360.0).contains(&degrees) || ![0.0, 1.0].contains(&relative) {
            return Err("the angle must be from 0 to 360, and `relative` 0 or 1".into());
        }
        let (angle, autopilot) = (f64::from(degrees).to_radians(), &mut self.autopilot);
        let turned = autopilot.body.yaw - if direction < 0.0 { -angle } else { angle };
        let rate = if speed > 0.0 { autopilot.slew().min(f64::from(speed).to_radians()) } else { autopilot.slew() };
        autopilot.target.heading =
            Heading::Fixed { yaw: if relative == 1.0 { turned } else { swapped_yaw(angle) }, rate };
        Ok(())
    }

    fn command(&mut self, it: &COMMAND_INT_DATA) -> Result<(), Refusal> {
        let (first, second) = (it.param1, it.param2);
        match it.command {
            MAV_CMD_DO_SET_MODE => self.set_custom_mode(first as u8, second as u32),
            MAV_CMD_NAV_LAND => self.set_mode(LAND),
            MAV_CMD_NAV_RETURN_TO_LAUNCH => self.set_mode(RETURN),
            MAV_CMD_NAV_LOITER_UNLIM => self.set_mode(LOITER),
            MAV_CMD_MISSION_START => self.set_mode(AUTO).map(|()| self.plan.is_started = true),
            MAV_CMD_DO_SET_MISSION_CURRENT => Ok(self.set_current(first as usize)?),
            MAV_CMD_COMPONENT_ARM_DISARM => self.arm(first == 1.0, second == BY_FORCE),
            MAV_CMD_NAV_TAKEOFF => self.take_off(it),
            MAV_CMD_DO_CHANGE_SPEED => self.change_speed(first, second),
            MAV_CMD_DO_REPOSITION => self.reposition(it),
            MAV_CMD_CONDITION_YAW => self.turn([first, second, it.param3, it.param4]),
            MAV_CMD_SET_MESSAGE_INTERVAL => Ok(self.telemetry.set_interval(first as u32, f64::from(second) / 1e6)?),
            MAV_CMD_REQUEST_MESSAGE => Ok(self.telemetry.ask_for(first as u32)?),
            MAV_CMD_REQUEST_AUTOPILOT_CAPABILITIES => Ok(self.telemetry.ask_for(AUTOPILOT_VERSION_DATA::ID)?),
            MAV_CMD_GET_HOME_POSITION => Ok(self.telemetry.ask_for(HOME_POSITION_DATA::ID)?),
            _ => Err(Refusal(MAV_RESULT_UNSUPPORTED, "it is not simulated".into())),
        }
    }
}
