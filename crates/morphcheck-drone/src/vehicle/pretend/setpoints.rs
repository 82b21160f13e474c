//! Guided mode's setpoints, in their frames and under their masks.

use mavlink::dialects::ardupilotmega::*;

use super::Pretend;
use super::autopilot::{Guidance, Heading, Target};
use crate::mavlink::frames::{flipped, swapped, swapped_yaw};
use crate::mavlink::ignore;
use crate::mavlink::mode::GUIDED;
use crate::vector::{Vector, ZERO, plus, turned};

/// The fields that local and global setpoints share, as they were sent.
#[derive(Default)]
struct Setpoint {
    ignored: u16,
    /// In the scene, unless its frame is unknown.
    place: Option<Vector>,
    velocity: [f32; 3],
    yaw: f32,
    yaw_rate: f32,
    is_in_body_frame: bool,
}

impl Pretend {
    pub(super) fn go_to(&mut self, place: Option<Vector>) -> Result<(), String> {
        self.follow(Ok(Setpoint { ignored: !ignore::POSITION, place, ..Setpoint::default() }))
    }

    pub(super) fn follow_global(&mut self, it: &SET_POSITION_TARGET_GLOBAL_INT_DATA) -> Result<(), String> {
        let place = self.autopilot.origin.place(it.coordinate_frame, it.lat_int, it.lon_int, it.alt);
        let (ignored, velocity, yaw, yaw_rate) = (it.type_mask.bits(), [it.vx, it.vy, it.vz], it.yaw, it.yaw_rate);
        self.follow(Ok(Setpoint { ignored, place, velocity, yaw, yaw_rate, is_in_body_frame: false }))
    }

    pub(super) fn follow_local(&mut self, it: &SET_POSITION_TARGET_LOCAL_NED_DATA) -> Result<(), String> {
        use MavFrame::*;
        let is_in_body_frame = matches!(it.coordinate_frame, MAV_FRAME_BODY_NED | MAV_FRAME_BODY_OFFSET_NED);
        let place = match it.coordinate_frame {
            MAV_FRAME_LOCAL_NED => self.autopilot.home.place([it.x, it.y, it.z].map(f64::from)),
            frame if is_in_body_frame || frame == MAV_FRAME_LOCAL_OFFSET_NED => {
                plus(self.autopilot.body.position, self.in_scene([it.x, it.y, it.z], is_in_body_frame))
            }
            frame => return self.follow(Err(format!("ArduPilot takes no {frame:?} here"))),
        };
        let (ignored, velocity, yaw, yaw_rate) = (it.type_mask.bits(), [it.vx, it.vy, it.vz], it.yaw, it.yaw_rate);
        self.follow(Ok(Setpoint { ignored, place: Some(place), velocity, yaw, yaw_rate, is_in_body_frame }))
    }

    /// From ahead, right and down, or from north, east and down.
    fn in_scene(&self, numbers: [f32; 3], is_in_body_frame: bool) -> Vector {
        let vector = numbers.map(f64::from);
        if is_in_body_frame { turned(flipped(vector), self.autopilot.body.yaw) } else { swapped(vector) }
    }

    /// A setpoint that makes no sense stops the vehicle.
    fn follow(&mut self, setpoint: Result<Setpoint, String>) -> Result<(), String> {
        if self.autopilot.mode != GUIDED {
            return Err("it is not in guided mode".into());
        }
        if self.autopilot.is_taking_off() && self.autopilot.is_on_ground() {
            self.complain("a setpoint ended the take-off before it had left the ground".into());
        }
        let target = setpoint.and_then(|it| Ok(self.target(&it)?));
        self.autopilot.aim(target.clone().unwrap_or_default());
        target.map(|_| ())
    }

    fn target(&self, setpoint: &Setpoint) -> Result<Target, &'static str> {
        // One ignored axis makes ArduPilot ignore all three.
        let has = |bits: u16| setpoint.ignored & bits == 0;
        let guidance = match (has(ignore::POSITION), has(ignore::VELOCITY), has(ignore::ACCELERATION)) {
            (true, true, _) => Guidance::Both,
            (false, true, _) => Guidance::Velocity,
            (true, false, false) => Guidance::Position,
            (_, false, true) => return Err("its mask asks for an acceleration"),
            (false, false, false) => return Err("its mask leaves no position or velocity"),
        };
        let given = |bits: u16, number: f32| if has(bits) { f64::from(number) } else { 0.0 };
        let (yaw, yaw_rate) = (given(ignore::YAW, setpoint.yaw), given(ignore::YAW_RATE, setpoint.yaw_rate));
        let heading = match (has(ignore::YAW), has(ignore::YAW_RATE)) {
            (true, _) => {
                let yaw = if setpoint.is_in_body_frame { self.autopilot.body.yaw - yaw } else { swapped_yaw(yaw) };
                Heading::Fixed { yaw, rate: self.autopilot.slew() }
            }
            (false, true) => Heading::Turning(0.0 - yaw_rate),
            (false, false) => Heading::Course,
        };
        let place = has(ignore::POSITION).then(|| setpoint.place.ok_or("its frame is not a global one")).transpose()?;
        let velocity =
            if has(ignore::VELOCITY) { self.in_scene(setpoint.velocity, setpoint.is_in_body_frame) } else { ZERO };
        match [place.unwrap_or(ZERO), velocity, [yaw, yaw_rate, 0.0]].as_flattened().iter().all(|it| it.is_finite()) {
            true => Ok(Target { guidance, place, velocity, heading }),
            false => Err("a number in it is not finite"),
        }
    }
}
