//! A node's setpoints, from ROS's axes to MAVLink's.

use mavlink::dialects::ardupilotmega::MavFrame::*;
use mavlink::dialects::ardupilotmega::*;
use num_traits::FromPrimitive;
use serde_json::Value as Json;

use crate::mavlink::frames::{flipped, swapped, swapped_yaw, whole_degrees};
use crate::mavlink::{AUTOPILOT, SYSTEM, ignore, local_setpoint};
use crate::ros::messages::{read_number, read_point, read_twist, read_yaw};
use crate::vector::{Vector, ZERO};

const ONLY_POSE: u16 = ignore::VELOCITY | ignore::ACCELERATION | ignore::YAW_RATE;
const ONLY_TWIST: u16 = ignore::POSITION | ignore::ACCELERATION | ignore::YAW;

/// Ahead, left and up, and anticlockwise.
pub fn body_velocity(velocity: Vector, yaw_rate: f64) -> MavMessage {
    local_setpoint(MAV_FRAME_BODY_NED, ONLY_TWIST, [ZERO, flipped(velocity), ZERO], 0.0, -yaw_rate)
}

pub fn read_frame(number: &Json) -> Result<MavFrame, String> {
    number
        .as_u64()
        .and_then(MavFrame::from_u64)
        .ok_or_else(|| format!("names the frame {number}, which MAVLink doesn't have"))
}

/// `place` has the fields `latitude`, `longitude` and `altitude`.
fn global_setpoint(
    frame: MavFrame,
    ignored: u16,
    place: &Json,
    vectors: [Vector; 2],
    [yaw, yaw_rate]: [f64; 2],
) -> MavMessage {
    let [[vx, vy, vz], [afx, afy, afz]] = vectors.map(|vector| swapped(vector).map(|it| it as f32));
    MavMessage::SET_POSITION_TARGET_GLOBAL_INT(SET_POSITION_TARGET_GLOBAL_INT_DATA {
        time_boot_ms: 0,
        target_system: SYSTEM,
        target_component: AUTOPILOT,
        coordinate_frame: frame,
        type_mask: PositionTargetTypemask::from_bits_retain(ignored),
        lat_int: whole_degrees(read_number(&place["latitude"])),
        lon_int: whole_degrees(read_number(&place["longitude"])),
        alt: read_number(&place["altitude"]) as f32,
        vx,
        vy,
        vz,
        afx,
        afy,
        afz,
        yaw: swapped_yaw(yaw) as f32,
        yaw_rate: -yaw_rate as f32,
    })
}

fn raw(key: &str, message: &Json) -> Result<MavMessage, String> {
    let (frame, ignored) = (read_frame(&message["coordinate_frame"])?, read_number(&message["type_mask"]) as u16);
    let vectors = ["position", "velocity", "acceleration_or_force"].map(|name| read_point(&message[name]));
    let [yaw, yaw_rate] = ["yaw", "yaw_rate"].map(|name| read_number(&message[name]));
    Ok(match frame {
        _ if key.ends_with("global") => {
            global_setpoint(frame, ignored, message, [vectors[1], vectors[2]], [yaw, yaw_rate])
        }
        MAV_FRAME_BODY_NED | MAV_FRAME_BODY_OFFSET_NED => {
            local_setpoint(frame, ignored, vectors.map(flipped), -yaw, -yaw_rate)
        }
        _ => local_setpoint(frame, ignored, vectors.map(swapped), swapped_yaw(yaw), -yaw_rate),
    })
}

pub fn translate(key: &str, message: &Json) -> Result<MavMessage, String> {
    let (place, yaw) = (&message["pose"]["position"], read_yaw(&message["pose"]["orientation"]));
    Ok(match key.trim_start_matches("mavros/setpoint_") {
        "position/local" => local_setpoint(
            MAV_FRAME_LOCAL_NED,
            ONLY_POSE,
            [swapped(read_point(place)), ZERO, ZERO],
            swapped_yaw(yaw),
            0.0,
        ),
        "position/global" => global_setpoint(MAV_FRAME_GLOBAL_INT, ONLY_POSE, place, [ZERO; 2], [yaw, 0.0]),
        "raw/local" | "raw/global" => raw(key, message)?,
        _ => {
            let (velocity, yaw_rate) = read_twist(message);
            local_setpoint(MAV_FRAME_LOCAL_NED, ONLY_TWIST, [ZERO, swapped(velocity), ZERO], 0.0, -yaw_rate)
        }
    })
}
