//! The topics that MAVROS makes of a vehicle's telemetry.

use std::collections::BTreeMap;

use glam::{DQuat, DVec3, EulerRot};
use mavlink::dialects::ardupilotmega::*;
use mavlink::{Message, MessageData};
use serde_json::{Value as Json, json};

use crate::mavlink::frames::{flipped, swapped, swapped_yaw};
use crate::mavlink::mode;
use crate::ros::messages::{BODY_FRAME, header, odometry, point, quaternion, twist};
use crate::vector::ZERO;

const FRAME: &str = "map";
pub const EVERY_STEP: [u32; 4] =
    [ATTITUDE_DATA::ID, LOCAL_POSITION_NED_DATA::ID, GLOBAL_POSITION_INT_DATA::ID, EXTENDED_SYS_STATE_DATA::ID];
const GRAVITY: f64 = 9.80665;

/// The latest of each message.
#[derive(Default)]
pub struct Telemetry {
    heartbeat: HEARTBEAT_DATA,
    landed: EXTENDED_SYS_STATE_DATA,
    attitude: ATTITUDE_DATA,
    local: LOCAL_POSITION_NED_DATA,
    global: GLOBAL_POSITION_INT_DATA,
    reached: u16,
    /// How many have come, by id.
    counts: BTreeMap<u32, u64>,
}

impl Telemetry {
    pub fn note(&mut self, message: MavMessage) {
        *self.counts.entry(message.message_id()).or_default() += 1;
        match message {
            MavMessage::HEARTBEAT(it) => self.heartbeat = it,
            MavMessage::EXTENDED_SYS_STATE(it) => self.landed = it,
            MavMessage::ATTITUDE(it) => self.attitude = it,
            MavMessage::LOCAL_POSITION_NED(it) => self.local = it,
            MavMessage::GLOBAL_POSITION_INT(it) => self.global = it,
            MavMessage::MISSION_ITEM_REACHED(it) => self.reached = it.seq,
            _ => {}
        }
    }

    /// A number that changes whenever the topic has news. None until it has any.
    pub fn edition(&self, key: &str) -> Option<u64> {
        let id = match key.split('/').nth(1)? {
            "state" => HEARTBEAT_DATA::ID,
            "extended_state" => EXTENDED_SYS_STATE_DATA::ID,
            "mission" => MISSION_ITEM_REACHED_DATA::ID,
            "imu" => ATTITUDE_DATA::ID,
            "global_position" => GLOBAL_POSITION_INT_DATA::ID,
            _ => LOCAL_POSITION_NED_DATA::ID,
        };
        self.counts.get(&id).copied()
    }

    pub fn has_position(&self) -> bool {
        EVERY_STEP.iter().all(|id| self.counts.contains_key(id))
    }

    fn state(&self, header: Json) -> Json {
        let HEARTBEAT_DATA { base_mode, custom_mode, system_status, .. } = self.heartbeat;
        let name = mode::NAMES.iter().find(|it| it.1 == custom_mode);
        json!({
            "header": header,
            "connected": true,
            "armed": base_mode.contains(MavModeFlag::MAV_MODE_FLAG_SAFETY_ARMED),
            "guided": base_mode.contains(MavModeFlag::MAV_MODE_FLAG_GUIDED_ENABLED),
            "manual_input": base_mode.contains(MavModeFlag::MAV_MODE_FLAG_MANUAL_INPUT_ENABLED),
            "mode": name.map_or_else(|| format!("CMODE({custom_mode})"), |it| it.0.into()),
            "system_status": system_status as u8,
        })
    }

    pub fn message(&self, key: &str, seconds: f64) -> Json {
        let (Self { attitude, local, global, .. }, [header, in_body]) =
            (self, [FRAME, BODY_FRAME].map(|it| header(seconds, it)));
        let angles @ [roll, pitch, yaw] =
            [attitude.roll.into(), (-attitude.pitch).into(), swapped_yaw(attitude.yaw.into())];
        let (turn, orientation) = (DQuat::from_euler(EulerRot::ZYX, yaw, pitch, roll), quaternion(angles));
        let spin = flipped([attitude.rollspeed, attitude.pitchspeed, attitude.yawspeed].map(f64::from));
        let [place, velocity] =
            [[local.x, local.y, local.z], [local.vx, local.vy, local.vz]].map(|it| swapped(it.map(f64::from)));
        let pose = |place| json!({ "position": point(place), "orientation": orientation });
        let body_twist = || twist((turn.inverse() * DVec3::from(velocity)).into(), spin);
        let height = f64::from(global.relative_alt) / 1e3;
        match key.trim_start_matches("mavros/") {
            "state" => self.state(header),
            "extended_state" => {
                json!({ "header": header, "vtol_state": self.landed.vtol_state as u8, "landed_state": self.landed.landed_state as u8 })
            }
            "mission/reached" => json!({ "header": header, "wp_seq": self.reached }),
            "imu/data" => json!({
                "header": in_body,
                "orientation": orientation,
                "angular_velocity": point(spin),
                "linear_acceleration": point((turn.inverse() * DVec3::Z * GRAVITY).into()),
            }),
            "global_position/compass_hdg" => json!({ "data": f64::from(global.hdg) / 100.0 }),
            "global_position/rel_alt" => json!({ "data": height }),
            "global_position/global" => json!({
                "header": in_body,
                "status": { "service": 1 },
                "latitude": f64::from(global.lat) / 1e7,
                "longitude": f64::from(global.lon) / 1e7,
                "altitude": f64::from(global.alt) / 1e3,
            }),
            "global_position/local" => {
                // MAVROS gives this velocity as east, north and down.
                let velocity = [global.vy, global.vx, global.vz].map(|it| f64::from(it) / 100.0);
                odometry(header, pose([place[0], place[1], height]), twist(velocity, ZERO))
            }
            "local_position/velocity_local" => {
                json!({ "header": header, "twist": twist(velocity, (turn * DVec3::from(spin)).into()) })
            }
            "local_position/velocity_body" => json!({ "header": in_body, "twist": body_twist() }),
            "local_position/odom" => odometry(header, pose(place), body_twist()),
            _ => json!({ "header": header, "pose": pose(place) }),
        }
    }
}
